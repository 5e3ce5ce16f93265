//! A node that reaches memory, with what its fragments ask of its size, its space and its alignment.

use super::Backend;
use super::import::{Importer, not_modelled, profile_constraints};
use super::records::{Kind, Record};
use crate::tablegen::builder::Front;
use crate::tablegen::dag::Dag;
use crate::tablegen::graph::{Id, Op, Problem, Result};
use crate::tablegen::nodes::memory::{Access, Action, AddressSpace, Extension, MemoryNode};
use crate::tablegen::reader::Reader;
use crate::tablegen::value_type::ValueType;

/// The fields of a fragment that are accounted for here.
pub const ACCESS_FIELDS: [&str; 12] = [
    "IsLoad",
    "IsStore",
    "IsAtomic",
    "IsUnindexed",
    "IsNonExtLoad",
    "IsAnyExtLoad",
    "IsZeroExtLoad",
    "IsSignExtLoad",
    "IsTruncStore",
    "MemoryVT",
    "AddressSpaces",
    "MinAlignment",
];

/// The name under which a matcher's model finds where the wave's scratch is.
pub const SCRATCH_BASE: &str = "scratch_base";

/// Each of `AMDGPUAS`, and where its pointers lead. Constant memory is global.
const SPACES: [(&str, &[AddressSpace]); 7] = {
    use AddressSpace::*;
    [
        ("0", &[Global, FlatLocal, FlatPrivate]),
        ("1", &[Global]),
        ("2", &[Region]),
        ("3", &[Local]),
        ("4", &[Global]),
        ("5", &[Private]),
        ("6", &[Global]),
    ]
};

impl Importer<'_> {
    /// The node that the DAG applies, if it reaches memory.
    pub fn memory_node(&self, dag: &Dag) -> Option<&'static MemoryNode> {
        let record = self.tree.records.get_kind(dag.word(), Kind::Node)?;
        MemoryNode::of_opcode(record.text("Opcode"))
    }

    pub fn access(&mut self, node: &'static MemoryNode, record: &Record, dag: &Dag) -> Result<Id> {
        if (self.builder.nodes.iter()).any(|node| matches!(node.op, Op::Access(_))) {
            return Err(Problem::unsupported("it reaches memory more than once"));
        }
        let records = &self.tree.records;
        let fragments = (dag.fragments.iter()).map(|name| records.expect(name, Kind::Fragment));
        let fragments = fragments.collect::<Result<Vec<&Record>>>()?;
        let mut access = described(node, &fragments)?;
        if self.tree.backend == Backend::R600 {
            access = self.r600_access(access, &fragments)?;
        } else {
            let spaces = spaces(&access, &fragments)?;
            access.space = spaces[self.picks.next(spaces.len())];
        }

        let scratch_base = (access.space.is_scratch())
            .then(|| self.own_expression(&format!("(i64 (zext i48:${SCRATCH_BASE}))")))
            .transpose()?;
        self.scratch_base = scratch_base;
        let operands = dag.operands.iter().map(|operand| self.value(operand));
        let mut operands = operands.collect::<Result<Vec<Id>>>()?;
        let m0 = self.supply_m0(access.space)?;
        let id = self.builder.nodes.len();
        let result = (!node.is_store()).then_some(id);
        let slots = Vec::from_iter(result.iter().chain(&operands).copied().map(Some));
        let constraints =
            profile_constraints(records, record, &slots, usize::from(result.is_some()))?;
        let pointer = operands.get(usize::from(node.is_store())).copied();
        let pointer = pointer.ok_or_else(|| not_modelled("the profile of", &record.name))?;
        let policy = operands.len().checked_sub(2).map(|at| operands[at]);
        operands.extend(scratch_base.or(m0).filter(|_| access.space.has_setting()));
        self.builder.push(Op::Access(access), operands, dag);
        self.builder.constraints.add(id, constraints);
        if node.is_store() {
            // It has no value, so any one legal type will do.
            let is_r600 = self.tree.backend == Backend::R600;
            let of = if is_r600 {
                ValueType::I32
            } else {
                ValueType::I1
            };
            self.builder.restrict(id, vec![of]);
        }
        match (node.action, policy) {
            (Action::Buffer(_), Some(policy)) if node.name.contains("atomic") => {
                self.without_return_bit(policy)?
            }
            (Action::Buffer(_), _) => {}
            _ => (self.builder).restrict(
                pointer,
                vec![ValueType::integer(access.space.pointer_bits())],
            ),
        }
        if let (Action::Update(_), Some(of)) = (node.action, memory_type(&fragments)?) {
            self.builder.restrict(id, vec![of]);
        }
        self.builder.bind(id, dag)
    }

    /// Ties what is said of some C++ here to the text that it was said of.
    pub fn trust(&mut self, name: &str) -> Result<()> {
        let model = self.tree.named_hook("inserter", name)?;
        self.builder.hooks.extend(model.trusts.iter().cloned());
        Ok(())
    }

    fn own_expression(&mut self, text: &str) -> Result<Id> {
        self.builder.expression(&Reader::new(text).dag()?)
    }

    /// What LLVM copies to M0 before it selects the node: no limit for LDS, and for GDS its size.
    fn supply_m0(&mut self, space: AddressSpace) -> Result<Option<Id>> {
        let value = match space {
            _ if self.tree.backend == Backend::R600 => return Ok(None),
            AddressSpace::Local => "(i32 -1)",
            AddressSpace::Region => "(i32 (zext i16:$gds_size))",
            _ => return Ok(None),
        };
        self.trust("glueCopyToM0LDSInit")?;
        let m0 = self.own_expression(value)?;
        self.builder.names.insert("M0".into(), m0);
        Ok(Some(m0))
    }

    /// The lowest bit of a buffer atomic's cache policy would ask for the old value. It is LLVM's
    /// to set, so the intrinsic's is taken to be clear.
    fn without_return_bit(&mut self, policy: Id) -> Result<()> {
        let Some(name) = self.builder.nodes[policy].name.clone() else {
            return Ok(());
        };
        let cleared = self.own_expression(&format!("(and ${name}, -2)"))?;
        self.builder.names.insert(name, cleared);
        self.target_constants.push(cleared);
        self.builder
            .notes
            .push("a buffer atomic's cache policy does not itself ask for the old value".into());
        Ok(())
    }
}

fn memory_type(fragments: &[&Record]) -> Result<Option<ValueType>> {
    let mut names = Vec::from_iter(fragments.iter().map(|fragment| fragment.field("MemoryVT")));
    names.retain(|name| !name.is_empty());
    names.dedup();
    match names[..] {
        [] => Ok(None),
        [name] => ValueType::parse(name)
            .map(Some)
            .ok_or_else(|| not_modelled("the type", name)),
        _ => Err(Problem::unsupported(
            "its fragments ask for several types in memory",
        )),
    }
}

/// All but its space.
fn described(node: &'static MemoryNode, fragments: &[&Record]) -> Result<Access> {
    let has = |field: &str| fragments.iter().any(|fragment| fragment.has(field));
    let memory_bits = memory_type(fragments)?.map(ValueType::width);
    let resizes = [
        "IsAnyExtLoad",
        "IsZeroExtLoad",
        "IsSignExtLoad",
        "IsTruncStore",
    ];
    if memory_bits.is_none() && resizes.into_iter().any(has) {
        return Err(Problem::unsupported(
            "it extends or truncates, and no fragment gives the type in memory",
        ));
    }
    let alignments = fragments
        .iter()
        .map(|fragment| fragment.integer("MinAlignment") as u32);
    Ok(Access {
        node,
        space: AddressSpace::Global,
        memory_bits,
        extension: match (has("IsSignExtLoad"), has("IsZeroExtLoad")) {
            (true, _) => Extension::Sign,
            (false, true) => Extension::Zero,
            (false, false) => Extension::Any,
        },
        alignment: alignments.fold(1, u32::max),
        has_value: !node.is_store() && !has("HasNoUse"),
    })
}

/// The spaces that every fragment allows.
fn spaces(access: &Access, fragments: &[&Record]) -> Result<Vec<AddressSpace>> {
    let allows = |fragment: &&Record, number: &str| {
        // Its model is tied to its text, so this cannot outlive it.
        let is_scalar = fragment.text("PredicateCode").contains("isUniformLoad(N)");
        let is_listed = fragment.items("AddressSpaces").any(|item| item == number);
        (is_listed || !fragment.has("AddressSpaces")) && (!is_scalar || number == "4")
    };
    let mut spaces = Vec::new();
    for (number, reached) in SPACES {
        if fragments.iter().all(|fragment| allows(fragment, number)) {
            spaces.extend(reached);
        }
    }
    spaces.sort_unstable();
    spaces.dedup();
    match access.node.action {
        Action::Buffer(_) => spaces = vec![AddressSpace::Global],
        // LLVM expands the wide atomics that may reach scratch, before it selects any.
        _ if access.node.name.contains("atomic")
            && access.memory_bits.is_none_or(|bits| bits > 32) =>
        {
            spaces.retain(|space| *space != AddressSpace::FlatPrivate);
        }
        _ => {}
    }
    match spaces.is_empty() {
        true => Err(Problem::unsupported("its address spaces are not modelled")),
        false => Ok(spaces),
    }
}
