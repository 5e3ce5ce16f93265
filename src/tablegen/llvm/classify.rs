//! What a pattern is about, from the nodes in its source.

use super::records::{Kind, Record, Records};
use crate::tablegen::dag::Dag;
use crate::tablegen::graph::Class;
use crate::tablegen::nodes::Definition;
use crate::tablegen::value_type::ValueType;

/// An intrinsic is often listed as an alternative to a node, and then the node decides.
pub fn classify(records: &Records, alternatives: &[Dag]) -> Class {
    let classes = alternatives
        .iter()
        .map(|source| of_alternative(records, source));
    classes.min().unwrap_or(Class::Other)
}

fn of_alternative(records: &Records, source: &Dag) -> Class {
    let class_of = |dag: &Dag| {
        let record = records.get(dag.word())?;
        match record.kind {
            Kind::Node => Some(of_node(records, record)),
            Kind::Intrinsic if record.name.contains("_image_") => Some(Class::Image),
            Kind::Intrinsic => Some(Class::Intrinsic),
            _ => None,
        }
    };
    let is_float = |dag: &Dag| ValueType::parse(dag.word()).is_some_and(|of| !of.is_integer());
    match source
        .walk()
        .filter_map(class_of)
        .max()
        .unwrap_or(Class::Move)
    {
        Class::Integer if source.walk().any(is_float) => Class::Float,
        class => class,
    }
}

fn of_node(records: &Records, node: &Record) -> Class {
    let opcode = node.text("Opcode");
    if let Some(definition) = Definition::of_opcode(opcode) {
        return definition.class;
    }
    let has = |wanted: &[&str]| wanted.iter().any(|name| node.has_property(name));
    let profile = records.get(node.field("TypeProfile"));
    let mut constraints = profile
        .into_iter()
        .flat_map(|profile| profile.items("Constraints"));
    let is_float = |name| {
        records
            .get(name)
            .is_some_and(|constraint| constraint.class == "SDTCisFP")
    };
    match opcode.rsplit("::").next().unwrap_or_default() {
        "TEXTURE_FETCH" => Class::Image,
        // A read of a constant buffer, which LLVM does not mark as a load.
        "CONST_ADDRESS" => Class::Memory,
        "Constant"
        | "TargetConstant"
        | "ConstantFP"
        | "TargetConstantFP"
        | "TargetGlobalAddress"
        | "CONST_DATA_PTR" => Class::Move,
        _ if has(&["SDNPMayLoad", "SDNPMayStore", "SDNPMemOperand"]) => Class::Memory,
        _ if has(&["SDNPHasChain"]) => Class::Other,
        _ if constraints.any(is_float) => Class::Float,
        _ => Class::Integer,
    }
}
