//! The result side of a pattern: instruction records, their operands and their defaults.

use rustc_hash::FxHashMap;

use super::encoding::{Encoding, Operand};
use super::import::{Importer, not_modelled};
use super::records::{Kind, Record, Records};
use crate::tablegen::builder::{Builder, Front, MachineFront};
use crate::tablegen::dag::{Dag, Head};
use crate::tablegen::graph::{Id, Instruction, Op, Problem, Result, Subregister};
use crate::tablegen::inference::{Constraint, Relation};
use crate::tablegen::value_type::ValueType;

/// Fields that make an instruction more than its `Inst` bits.
const UNMODELLED_FIELDS: [&str; 6] = [
    "hasPostISelHook",
    "Constraints",
    "PostEncoderMethod",
    "EncodingInfos",
    "Uses",
    "Defs",
];

/// An instruction's own `(set $dst, ...)`, as a source and a result.
pub fn own_pattern(records: &Records, instruction: &Record) -> Result<(Dag, Dag)> {
    let [pattern] = &instruction.dags("Pattern")?[..] else {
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
    let mut inputs = instruction.dag("InOperandList")?.operands;
    inputs.retain(|input| {
        !records
            .get(input.word())
            .is_some_and(|r| r.has("DefaultOps"))
    });
    // The source's own leaf, because that says whether the operand is an immediate.
    let operand = |input: Dag| {
        let mut leaves = source.walk().filter(|dag| dag.operands.is_empty());
        let leaf = leaves.find(|leaf| leaf.name.is_some() && leaf.name == input.name);
        leaf.cloned().unwrap_or(Dag::leaf(Head::Unset, input.name))
    };
    let result = Dag {
        operands: inputs.into_iter().map(operand).collect(),
        is_applied: true,
        ..Dag::leaf(Head::Word(instruction.name.clone()), None)
    };
    Ok((source, result))
}

pub struct ResultSide<'a, 'b> {
    importer: &'a mut Importer<'b>,
    records: &'b Records,
    /// An inserter's model must be made of real instructions.
    is_in_model: bool,
}

impl Front for ResultSide<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.importer.builder
    }

    fn value(&mut self, dag: &Dag) -> Result<Id> {
        for name in &dag.fragments {
            let fragment = self.records.expect(name, Kind::Fragment)?;
            if !matches!(fragment.field("OperandTransform"), "" | "NOOP_SDNodeXForm") {
                return Err(not_modelled("the transform of", name));
            }
        }
        let id = self.untransformed(dag)?;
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
            return Builder::typed(self, of, dag);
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
            (_, Some((Kind::Transform, record)), [argument]) => self.transform(record, argument),
            (_, Some((Kind::Register, record)), []) => {
                let bits = record.items("HWEncoding");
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

    fn transform(&mut self, record: &Record, argument: &Dag) -> Result<Id> {
        let models = &self.importer.tree.models;
        let model = models.find("transform", &record.name, record.text("XFormFunction"))?;
        let mut value = self.value(argument)?;
        if let Op::Immediate = self.builder().nodes[value].op {
            value = self.builder().nodes[value].operands[0];
        }
        let result = self
            .importer
            .apply_model(&record.name, model, value, argument)?;
        Ok(self.immediate(result, argument))
    }

    fn instruction(&mut self, record: &Record, dag: &Dag) -> Result<Id> {
        if let Some(field) = UNMODELLED_FIELDS.iter().find(|field| record.has(field)) {
            return Err(not_modelled(
                "the field",
                &format!("{}.{field}", record.name),
            ));
        }
        let [output] = &record.dag("OutOperandList")?.operands[..] else {
            return Err(Problem::unsupported(format!(
                "{} does not have exactly one output",
                record.name
            )));
        };
        let (operands, inputs): (Vec<Operand>, Vec<Id>) =
            self.inputs(record, dag)?.into_iter().unzip();
        let id = if record.has("usesCustomInserter") && !self.is_in_model {
            self.inserted(record, &operands, &inputs, dag)?
        } else if record.has("isPseudo") || record.has("usesCustomInserter") {
            return Err(not_modelled("the pseudo-instruction", &record.name));
        } else {
            let encoding =
                Encoding::new(record, output.name.as_deref().unwrap_or_default(), operands)?;
            self.builder()
                .push(Op::Instruction(Instruction::Encoded(encoding)), inputs, dag)
        };
        let class = self.operand_record(output)?;
        self.importer.restrict_to_operand(id, class);
        self.builder().bind(id, dag)
    }

    /// As in TableGen, an operand with a default can be given only if all after it have one too.
    fn inputs(&mut self, record: &Record, dag: &Dag) -> Result<Vec<(Operand, Id)>> {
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
        let mut given = dag.operands.iter();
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

    fn operand_record(&self, declared: &Dag) -> Result<&'b Record> {
        let record = self.records.get(declared.word());
        let is_plain = |record: &&Record| {
            matches!(
                record.kind,
                Kind::Operand | Kind::RegisterClass | Kind::RegisterOperand
            ) && !record.has("EncoderMethod")
        };
        record
            .filter(is_plain)
            .ok_or_else(|| not_modelled("the operand", declared.word()))
    }

    /// What the custom inserter puts in the pseudo-instruction's place. Inserters work on bits,
    /// so copies keep the model's types apart from the pattern's.
    fn inserted(
        &mut self,
        record: &Record,
        operands: &[Operand],
        inputs: &[Id],
        dag: &Dag,
    ) -> Result<Id> {
        let tree = self.importer.tree;
        let model = tree.models.find("inserter", &record.name, "")?;
        let mut names = FxHashMap::default();
        for (operand, &input) in operands.iter().zip(inputs) {
            names.insert(
                operand.name.clone(),
                self.builder().push(Op::Copy, vec![input], dag),
            );
        }
        let id = self.importer.in_model(&record.name, names, |importer| {
            let mut side = ResultSide::new(importer);
            side.is_in_model = true;
            side.value(model)
        })?;
        Ok(self.builder().push(Op::Copy, vec![id], dag))
    }
}
