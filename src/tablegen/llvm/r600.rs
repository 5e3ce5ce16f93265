//! The R600 back end's accesses to memory, and the instructions that it selects for them.
//!
//! Its fragments say in C++ what AMDGPU's say in fields. Each has a model in `r600.models`, which
//! ties it to its text, and what it says is here under that model's name.

use super::encoding::{Encoding, Operand, Unit};
use super::import::{Importer, not_modelled};
use super::instruction::{ResultSide, UNMODELLED_FIELDS};
use super::records::{Kind, Record};
use crate::state::r600::{ARGUMENTS, GLOBAL, TEXT};
use crate::tablegen::builder::Front;
use crate::tablegen::dag::Dag;
use crate::tablegen::graph::{Id, Instruction, Op, Problem, Result};
use crate::tablegen::nodes::memory::{Access, AddressSpace, Extension};

/// The classes whose first register is in the channel X, which is all that these instructions can name.
const FROM_X: [&str; 3] = ["R600_TReg32_X", "R600_Reg64", "R600_Reg128"];

const fn by_bytes(window: u64) -> AddressSpace {
    AddressSpace::Bound {
        window,
        is_by_words: false,
    }
}

impl Importer<'_> {
    /// Completes what the fragments' fields have said of the access.
    pub fn r600_access(&mut self, mut access: Access, fragments: &[&Record]) -> Result<Access> {
        let mut space =
            (access.node.name == "CONST_ADDRESS").then_some(AddressSpace::ConstantBuffer);
        for fragment in fragments {
            match Vec::from_iter(fragment.items("AddressSpaces"))[..] {
                [] => {}
                ["1"] | ["1", "4", "6"] => space = Some(by_bytes(GLOBAL)),
                ["3"] => space = Some(AddressSpace::Local),
                ["5"] => {
                    let why = "private memory is registers, which LLVM indexes after it has allocated them";
                    return Err(Problem::unsupported(why));
                }
                _ => return Err(not_modelled("the address space of", &fragment.name)),
            }
            if !fragment.has("PredicateCode") {
                continue;
            }
            match self
                .tree
                .hook(fragment, "PredicateCode", false)?
                .name
                .as_str()
            {
                "az_extload" => access.extension = Extension::Zero,
                "az_extloadi8" => access.memory_bits = Some(8),
                "az_extloadi16" => access.memory_bits = Some(16),
                "vtx_id1_load" | "mskor_global" => space = Some(by_bytes(GLOBAL)),
                "vtx_id2_load" => space = Some(by_bytes(TEXT)),
                "vtx_id3_load" => space = Some(by_bytes(ARGUMENTS)),
                "atomic_cmp_swap_global_noret" => {
                    (space, access.has_value) = (Some(by_bytes(GLOBAL)), false)
                }
                _ => {}
            }
        }
        access.space =
            space.ok_or_else(|| Problem::unsupported("no fragment gives its address space"))?;
        if let AddressSpace::Bound { is_by_words, .. } = &mut access.space
            && access.node.is_store()
        {
            self.trust("LowerSTORE")?;
            *is_by_words = true;
        }
        Ok(access)
    }
}

/// What runs the record, if not the ALU alone.
pub(super) fn memory_unit(record: &Record) -> Option<Unit> {
    let is_lds = ["LDS_1A", "LDS_1A1D", "LDS_1A2D"]
        .iter()
        .any(|flag| record.has(flag));
    let is_rat = record.items("rat_inst").next().is_some();
    let units = [
        (is_lds, Unit::Lds),
        (is_rat, Unit::Rat),
        (record.has("VTXInst"), Unit::Fetch),
    ];
    units
        .into_iter()
        .find(|(is_it, _)| *is_it)
        .map(|(_, unit)| unit)
}

impl ResultSide<'_, '_> {
    pub(super) fn memory_instruction(
        &mut self,
        record: &Record,
        unit: Unit,
        dag: &Dag,
    ) -> Result<Id> {
        self.check_record(record, unit)?;
        let (operands, inputs) = match unit {
            Unit::Fetch => self.fetch_inputs(record, dag)?,
            _ => self.inputs(record, &dag.operands)?,
        }
        .into_iter()
        .unzip();
        let outputs = record.dag("OutOperandList")?.operands;
        match unit {
            Unit::Fetch => self.importer.trust("encodeInstruction")?,
            Unit::Lds if !outputs.is_empty() => self.importer.trust("isLDSRetInstr")?,
            Unit::Rat if !outputs.is_empty() => self
                .importer
                .builder
                .notes
                .push("the old value goes to a return buffer that nothing else uses".into()),
            Unit::Rat if record.has("usesCustomInserter") => self.on_evergreen_only(dag)?,
            _ => {}
        }
        let output = outputs.first().and_then(|output| output.name.as_deref());
        let encoding = Encoding::new(record, unit, output, operands)?;
        let id =
            (self.builder()).push(Op::Instruction(Instruction::Encoded(encoding)), inputs, dag);
        if let Some(output) = outputs.first() {
            let class = self.operand_record(output)?;
            self.importer.restrict_to_operand(id, class);
        }
        self.builder().bind(id, dag)
    }

    /// Its model says where LLVM selects it, which is fewer processors than its predicates allow.
    fn on_evergreen_only(&mut self, dag: &Dag) -> Result<()> {
        let model = self
            .importer
            .tree
            .named_hook("inserter", "RAT_WRITE_CACHELESS")?;
        let names = Default::default();
        self.importer
            .in_model(&model, names, dag, |_, _| Ok(0))
            .map(drop)
    }

    /// Every operand gets a register of its own, so a constraint that ties two changes nothing.
    fn check_record(&self, record: &Record, unit: Unit) -> Result<()> {
        let mut fields = UNMODELLED_FIELDS.into_iter().chain(["isPseudo"]);
        if let Some(field) = fields.find(|field| *field != "Constraints" && record.has(field)) {
            return Err(not_modelled(
                "the field",
                &format!("{}.{field}", record.name),
            ));
        }
        let operands = [record.dag("InOperandList")?, record.dag("OutOperandList")?];
        let records = &self.importer.tree.records;
        let mut classes = operands
            .iter()
            .flat_map(|list| &list.operands)
            .map(Dag::word);
        let has_any_channel = |name: &&str| {
            records.get_kind(name, Kind::RegisterClass).is_some() && !FROM_X.contains(name)
        };
        match classes.find(has_any_channel).filter(|_| unit != Unit::Lds) {
            Some(class) => Err(not_modelled("a fetch or a write with the class", class)),
            None => Ok(()),
        }
    }

    /// A matcher gives the register and the offset, under one name. The buffer's number follows.
    fn fetch_inputs(&mut self, record: &Record, dag: &Dag) -> Result<Vec<(Operand, Id)>> {
        let miscounted = || not_modelled("the address of", &record.name);
        let [address, buffer] = &dag.operands[..] else {
            return Err(miscounted());
        };
        let parts = address
            .name
            .as_ref()
            .and_then(|name| self.importer.compound.get(name));
        let &[register, offset] = &parts.ok_or_else(miscounted)?[..] else {
            return Err(miscounted());
        };
        let inputs = [
            ("src_gpr", register),
            ("offset", offset),
            ("buffer_id", self.value(buffer)?),
        ];
        let described = |(name, id): (&str, Id)| {
            let is_register = name == "src_gpr";
            (
                Operand {
                    name: name.into(),
                    is_register,
                },
                id,
            )
        };
        Ok(inputs.map(described).into())
    }
}
