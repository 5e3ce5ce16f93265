//! The types in a rule.

use crate::tablegen::builder::Builder;
use crate::tablegen::graph::{Op, Problem, Result};
use crate::tablegen::inference::{Candidates, Constraint};
use crate::tablegen::value_type::ValueType;

/// Unlike a pattern of LLVM's, a rule must have exactly one typing.
pub fn infer(builder: &Builder) -> Result<Candidates> {
    let mut constraints = builder.constraints.list.clone();
    let mut candidates =
        Candidates::new(builder.nodes.len(), &universe(&constraints), &constraints);
    if candidates.narrow(&constraints).is_err() {
        return Err(conflict(builder));
    }

    let results = (builder.nodes.iter().enumerate()).filter_map(|(id, node)| match node.op {
        Op::Source(definition) => definition.profile.default_result(id, &node.operands),
        _ => None,
    });
    // An input must never get its type from a default, so this holds only for lone constants.
    let constants =
        (builder.lone_constants()).map(|id| Constraint::OneOf(id, vec![ValueType::I32]));
    for default in results.chain(constants) {
        let mut narrowed = candidates.clone();
        constraints.push(default);
        match narrowed.narrow(&constraints) {
            Ok(()) => candidates = narrowed,
            Err(_) => drop(constraints.pop()),
        }
    }

    let mut open = builder.source_values();
    open.retain(|&id| candidates.of(id).len() > 1);
    let nodes = open.iter().map(|&id| &builder.nodes[id]);
    match nodes.min_by_key(|node| !matches!(node.op, Op::Input { .. })) {
        None => Ok(candidates),
        Some(node) => {
            let example = match (&node.op, &node.name) {
                (
                    Op::Input {
                        is_immediate: false,
                    },
                    Some(name),
                ) => format!("i32:${name}"),
                _ => "(i32 ...)".into(),
            };
            let message = format!("nothing settles the type of this; give one, as in `{example}`");
            Err(Problem::invalid(&node.span, message))
        }
    }
}

/// A clash between a node's operands is the node's fault, though it may surface further on.
fn conflict(builder: &Builder) -> Problem {
    let all = &builder.constraints.list;
    let universe = universe(all);
    let clashes = |&count: &usize| {
        let mut candidates = Candidates::new(builder.nodes.len(), &universe, &all[..count]);
        candidates.narrow(&all[..count]).is_err()
    };
    let counts: Vec<usize> = (1..=all.len()).collect();
    let first = counts.partition_point(|count| !clashes(count));
    let node = &builder.nodes[builder.constraints.owners[first]];
    let message = match (&node.op, &node.name) {
        (Op::Source(definition), _) => format!("`{}` does not have these types", definition.name),
        (_, Some(name)) => format!("`${name}` is given two different types"),
        _ => "this cannot have the type that its place requires".into(),
    };
    Problem::invalid(&node.span, message)
}

/// The usual types, and any other that the rule names.
fn universe(constraints: &[Constraint]) -> Vec<ValueType> {
    let usual = "i1 i8 i16 i32 i64 i128 f16 bf16 f32 f64 v2i1 v4i1 v2i8 v4i8 v2i16 v4i16 v2f16 \
        v4f16 v2bf16 v2i32 v3i32 v4i32 v2f32 v3f32 v4f32 v2i64 v2f64";
    let mut types: Vec<ValueType> = usual.split(' ').filter_map(ValueType::parse).collect();
    for constraint in constraints {
        if let Constraint::OneOf(_, named) = constraint {
            types.extend(named.iter().flat_map(|&of| [of, of.element()]));
        }
    }
    types.sort_unstable();
    types.dedup();
    types
}
