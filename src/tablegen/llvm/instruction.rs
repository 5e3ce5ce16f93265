//! The result side of a pattern: instruction records, their operands and their defaults.

use rustc_hash::FxHashMap;

use super::Backend;
use super::encoding::{Encoding, Operand, Unit};
use super::import::{Importer, not_modelled};
use super::r600::memory_unit;
use super::records::{Kind, Record, Records};
use crate::tablegen::builder::{Builder, Front, MachineFront};
use crate::tablegen::dag::{Dag, Head};
use crate::tablegen::graph::{Id, Instruction, Op, Problem, Result, Subregister};
use crate::tablegen::inference::{Constraint, Relation};
use crate::tablegen::nodes::Definition;
use crate::tablegen::value_type::ValueType;

/// Fields that make an R600 instruction more than its `Inst` bits.
pub(super) const UNMODELLED_FIELDS: [&str; 6] = [
    "hasPostISelHook",
    "Constraints",
    "PostEncoderMethod",
    "EncodingInfos",
    "Uses",
    "Defs",
];

/// An instruction's own `(set $dst, ...)`, as a source and a result.
pub fn own_pattern(records: &Records, instruction: &Record) -> Result<(Dag, Dag)> {
    let mut parts = instruction.dags("Pattern")?;
    parts.retain(|part| part.word() != "implicit");
    let [pattern] = &parts[..] else {
        return Err(Problem::unsupported("its pattern has several parts"));
    };
    let source = match (pattern.word(), &pattern.operands[..]) {
        ("set", [output, source]) if ValueType::parse(output.word()).is_some() => Dag {
            operands: vec![source.clone()],
            is_applied: true,
            ..Dag::leaf(output.head.clone(), None)
        },
        ("set", [.., source]) => source.clone(),
        _ => pattern.clone(),
    };
    // The source's own leaf, because that says whether the operand is an immediate.
    let operand = |input: Dag| {
        let mut leaves = source.walk().filter(|dag| dag.operands.is_empty());
        let leaf = leaves.find(|leaf| leaf.name.is_some() && leaf.name == input.name);
        let has_default = (records.get(input.word())).is_some_and(|r| r.has("DefaultOps"));
        (leaf.cloned()).or((!has_default).then(|| Dag::leaf(Head::Unset, input.name)))
    };
    let inputs = instruction.dag("InOperandList")?.operands;
    let result = Dag {
        operands: inputs.into_iter().filter_map(operand).collect(),
        is_applied: true,
        ..Dag::leaf(Head::Word(instruction.name.clone()), None)
    };
    Ok((source, result))
}

pub struct ResultSide<'a, 'b> {
    pub(super) importer: &'a mut Importer<'b>,
    records: &'b Records,
    /// A model's instructions must be real ones, and it may compute with constants.
    is_in_model: bool,
}

impl Front for ResultSide<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.importer.builder
    }

    fn value(&mut self, dag: &Dag) -> Result<Id> {
        let mut id = self.untransformed(dag)?;
        for name in &dag.fragments {
            match (self.records.expect(name, Kind::Fragment)?).field("OperandTransform") {
                "" | "NOOP_SDNodeXForm" => {}
                name => {
                    id = self.transform(self.records.expect(name, Kind::Transform)?, id, dag)?
                }
            }
        }
        Ok(match self.importer.target_constants.contains(&id) {
            true => self.immediate(id, dag),
            false => id,
        })
    }
}

impl ResultSide<'_, '_> {
    fn untransformed(&mut self, dag: &Dag) -> Result<Id> {
        let word = dag.word();
        // `imm:$c` gives the number itself, where a bare `$c` gives a register that holds it.
        if dag.name.is_some() && self.is_constant(dag) {
            let id = self.builder().variable(dag, false)?;
            return Ok(self.immediate(id, dag));
        }
        if let Some(id) = self.generic_instruction(dag)? {
            return Ok(id);
        }
        if let Some(of) = ValueType::parse(word) {
            let id = Builder::typed(self, of, dag)?;
            // LLVM extends an immediate's sign, whatever operand it is for.
            if let Op::Literal(value) = &mut self.builder().nodes[id].op {
                let spare = 128 - of.width().min(128);
                *value = *value << spare >> spare;
            }
            return Ok(id);
        }
        if self.is_in_model && dag.is_applied {
            if let ("FLAG", [instruction]) = (word, &dag.operands[..]) {
                let instruction = self.value(instruction)?;
                return Ok(self.builder().push(Op::Flag, vec![instruction], dag));
            }
            if Definition::named(word).is_some() {
                let computed = self.builder().expression(dag)?;
                return Ok(self.immediate(computed, dag));
            }
        }
        let record = self.records.get(word);
        match (
            &dag.head,
            record.map(|record| (record.kind, record)),
            &dag.operands[..],
        ) {
            (&Head::Integer(value), ..) => {
                Ok(self.builder().push(Op::Literal(value), Vec::new(), dag))
            }
            (_, Some((Kind::Instruction, record)), _) => self.instruction(record, dag),
            (_, Some((Kind::Transform, record)), [argument]) => {
                let value = self.value(argument)?;
                self.transform(record, value, argument)
            }
            (_, Some((Kind::Register, record)), []) => {
                // `null` and `m0` have their encodings in a record for each range of generations.
                let lowered = self.records.get(&format!("{word}_gfxpre11"));
                let bits = lowered.unwrap_or(record).items("HWEncoding");
                let op =
                    Op::Register(bits.fold(0, |value, bit| value << 1 | u64::from(bit == "1")));
                Ok(self.builder().push(op, Vec::new(), dag))
            }
            // A leaf here only repeats what the source says of it, or adds a register class.
            (_, record, []) if dag.name.is_some() => {
                let id = self.builder().variable(dag, false)?;
                if let Some((_, record)) = record {
                    self.importer.restrict_to_operand(id, record);
                }
                Ok(id)
            }
            _ => Err(not_modelled("the result operator", word)),
        }
    }

    fn is_constant(&self, dag: &Dag) -> bool {
        match &dag.operands[..] {
            [] => self
                .records
                .get(dag.word())
                .is_some_and(Record::is_constant),
            [inner] => ValueType::parse(dag.word()).is_some() && self.is_constant(inner),
            _ => false,
        }
    }

    fn immediate(&mut self, value: Id, dag: &Dag) -> Id {
        let builder = self.builder();
        let id = builder.push(Op::Immediate, vec![value], dag);
        let same_type = Constraint::Related(id, Relation::Same, value);
        builder.constraints.add(id, [same_type]);
        id
    }
}

impl MachineFront for ResultSide<'_, '_> {
    fn subregister(&self, dag: &Dag) -> Result<Subregister> {
        let record = self.records.expect(dag.word(), Kind::SubregisterIndex)?;
        match ["Offset", "Size"].map(|field| u16::try_from(record.integer(field))) {
            [Ok(offset), Ok(size @ 1..)] => Ok(Subregister {
                offset: offset.into(),
                size: size.into(),
            }),
            _ => Err(not_modelled("the subregister", dag.word())),
        }
    }

    fn class_types(&self, class: &Dag) -> Option<Vec<ValueType>> {
        self.records
            .get_kind(class.word(), Kind::RegisterClass)
            .map(Record::register_types)
    }
}

impl<'a, 'b> ResultSide<'a, 'b> {
    pub fn new(importer: &'a mut Importer<'b>) -> Self {
        ResultSide {
            records: &importer.tree.records,
            importer,
            is_in_model: false,
        }
    }

    pub fn in_model(importer: &'a mut Importer<'b>) -> Self {
        ResultSide {
            is_in_model: true,
            ..ResultSide::new(importer)
        }
    }

    /// A result that is only a register, as in a bit cast, may have a type of its own.
    pub fn root(&mut self, dag: &Dag) -> Result<Id> {
        match (ValueType::parse(dag.word()), &dag.operands[..]) {
            (Some(of), [leaf]) if leaf.operands.is_empty() && self.class_types(leaf).is_some() => {
                let value = self.builder().variable(leaf, false)?;
                let copy = self.builder().push(Op::Copy, vec![value], dag);
                self.builder().restrict(copy, vec![of]);
                Ok(copy)
            }
            _ => self.value(dag),
        }
    }

    /// The result's type is left open: LLVM takes it from the C++, and not from the pattern.
    fn transform(&mut self, record: &Record, mut value: Id, dag: &Dag) -> Result<Id> {
        let model = self.importer.tree.hook(record, "XFormFunction", false)?;
        let builder = self.builder();
        while let Op::Immediate | Op::Copy = builder.nodes[value].op {
            value = builder.nodes[value].operands[0];
        }
        if let Op::Literal(number) = builder.nodes[value].op {
            value = builder.constant(number, &Dag::leaf(Head::Unset, None))?;
        }
        let result = self.importer.apply_model(&model, value, dag)?;
        Ok(self.builder().push(Op::Immediate, vec![result], dag))
    }

    fn instruction(&mut self, record: &Record, dag: &Dag) -> Result<Id> {
        let mut given = dag.operands.as_slice();
        let is_gcn = self.importer.tree.backend == Backend::Amdgpu;
        if let Some(unit) = memory_unit(record).filter(|_| !is_gcn) {
            return self.memory_instruction(record, unit, dag);
        }
        let has_reals = self.records.reals_of(record).next().is_some();
        let is_plain_buffer =
            record.text("PseudoInstr").starts_with("buffer_") && record.has("usesCustomInserter");
        if is_plain_buffer {
            self.importer.trust("isMUBUF")?;
        }
        let is_expanded = !is_plain_buffer
            && (record.has("usesCustomInserter") || record.has("isPseudo") && !has_reals);
        // A model gives the value of an implicit operand after the others.
        let mut implicit = None;
        if self.is_in_model && record.items("Uses").any(|name| name == "SCC") {
            implicit = given.split_off_last();
        }
        let (operands, mut inputs): (Vec<Operand>, Vec<Id>) =
            self.inputs(record, given)?.into_iter().unzip();
        let outputs = record.dag("OutOperandList")?.operands;
        let id = if is_expanded && !self.is_in_model {
            self.inserted(record, &operands, &inputs, dag)?
        } else if is_gcn && (has_reals || is_plain_buffer) {
            let pseudo = self.importer.tree.pseudo(record)?;
            for register in &pseudo.interface.reads {
                inputs.push(match implicit {
                    Some(value) => self.value(value)?,
                    None => self.implicit_operand(record, register)?,
                });
            }
            let placeholder = Op::Instruction(Instruction::Mnemonic(record.name.clone()));
            let id = self.builder().push(placeholder, inputs, dag);
            self.importer.pseudos.push((id, pseudo));
            id
        } else if is_gcn || is_expanded {
            return Err(not_modelled("the pseudo-instruction", &record.name));
        } else {
            let encoding = r600_encoding(record, &outputs, operands)?;
            let op = Op::Instruction(Instruction::Encoded(encoding));
            self.builder().push(op, inputs, dag)
        };
        match outputs.first() {
            Some(output) => {
                let class = self.operand_record(output)?;
                self.importer.restrict_to_operand(id, class);
            }
            None if record.items("Defs").next() == Some("SCC") => {
                self.builder().restrict(id, vec![ValueType::I1]);
            }
            None => {}
        }
        self.builder().bind(id, dag)
    }

    /// What the source put in a register that the instruction reads without naming it.
    fn implicit_operand(&mut self, record: &Record, register: &str) -> Result<Id> {
        self.builder().names.get(register).copied().ok_or_else(|| {
            let message = format!(
                "{} reads {register}, which the pattern does not set",
                record.name
            );
            Problem::unsupported(message)
        })
    }

    /// As in TableGen, an operand with a default can be given only if all after it have one too.
    pub(super) fn inputs(&mut self, record: &Record, given: &[Dag]) -> Result<Vec<(Operand, Id)>> {
        let declared = record.dag("InOperandList")?.operands;
        let records = declared.iter().map(|input| self.operand_record(input));
        let records = records.collect::<Result<Vec<&Record>>>()?;
        let last_required = records
            .iter()
            .rposition(|operand| !operand.has("DefaultOps"));
        let miscounted = || {
            Problem::unsupported(format!(
                "the operands of {} do not match its record",
                record.name
            ))
        };
        let mut given = given.iter();
        let mut inputs = Vec::new();
        for (index, (input, operand)) in declared.into_iter().zip(records).enumerate() {
            let id =
                if operand.has("DefaultOps") && (Some(index) < last_required || given.len() == 0) {
                    match &operand.dag("DefaultOps")?.operands[..] {
                        [default] => self.value(default)?,
                        _ => return Err(not_modelled("the compound operand", &operand.name)),
                    }
                } else {
                    self.value(given.next().ok_or_else(miscounted)?)?
                };
            self.importer.restrict_to_operand(id, operand);
            let described = Operand {
                name: input.name.unwrap_or_default(),
                is_register: operand.kind != Kind::Operand,
            };
            inputs.push((described, id));
        }
        match given.next() {
            None => Ok(inputs),
            Some(_) => Err(miscounted()),
        }
    }

    pub(super) fn operand_record(&self, declared: &Dag) -> Result<&'b Record> {
        let record = self.records.get(declared.word());
        let is_gcn = self.importer.tree.backend == Backend::Amdgpu;
        let is_plain = |record: &&Record| {
            matches!(
                record.kind,
                Kind::Operand | Kind::RegisterClass | Kind::RegisterOperand
            ) && (is_gcn || !record.has("EncoderMethod"))
        };
        record
            .filter(is_plain)
            .ok_or_else(|| not_modelled("the operand", declared.word()))
    }

    /// What C++ puts in the pseudo-instruction's place, at once or later. It works on bits,
    /// so copies keep the model's types apart from the pattern's.
    fn inserted(
        &mut self,
        record: &Record,
        operands: &[Operand],
        inputs: &[Id],
        dag: &Dag,
    ) -> Result<Id> {
        let model = self.importer.tree.named_hook("inserter", &record.name)?;
        let mut names = FxHashMap::default();
        for (operand, &input) in operands.iter().zip(inputs) {
            names.insert(
                operand.name.clone(),
                self.builder().push(Op::Copy, vec![input], dag),
            );
        }
        let id = self
            .importer
            .in_model(&model, names, dag, |importer, case| {
                ResultSide::in_model(importer).value(&case.dag)
            })?;
        Ok(self.builder().push(Op::Copy, vec![id], dag))
    }
}

fn r600_encoding(record: &Record, outputs: &[Dag], inputs: Vec<Operand>) -> Result<Encoding> {
    if let Some(field) = UNMODELLED_FIELDS.iter().find(|field| record.has(field)) {
        let field = format!("{}.{field}", record.name);
        return Err(not_modelled("the field", &field));
    }
    let [output] = outputs else {
        let message = format!("{} does not have exactly one output", record.name);
        return Err(Problem::unsupported(message));
    };
    Encoding::new(record, Unit::Alu, output.name.as_deref(), inputs)
}
