//! Expands `PatFrags` into every alternative that they allow.

use super::hooks::is_for_global_isel;
use super::records::{Kind, Record, Records};
use super::translate::constant_result;
use crate::tablegen::builder::wrong_count;
use crate::tablegen::dag::{Dag, Head};
use crate::tablegen::graph::{Problem, Result};
use crate::tablegen::nodes::Definition;
use crate::tablegen::reader::MAX_DEPTH;

const MAX_ALTERNATIVES: usize = 1024;

/// Empty if the DAG holds `null_frag` or a fragment that is never true.
pub fn expand(records: &Records, dag: &Dag) -> Result<Vec<Dag>> {
    expand_at(records, dag, 0)
}

fn expand_at(records: &Records, dag: &Dag, depth: usize) -> Result<Vec<Dag>> {
    if depth > MAX_DEPTH {
        return Err(Problem::unsupported("its fragments are nested too deeply"));
    }
    if dag.word() == "null_frag" {
        return Ok(Vec::new());
    }
    let mut alternatives = Vec::new();
    if let Some(fragment) = records.get_kind(dag.word(), Kind::Fragment) {
        let is_never_true = constant_result(fragment.text("PredicateCode")) == Some(false);
        if is_never_true && !is_for_global_isel(fragment) {
            return Ok(Vec::new());
        }
        for body in instantiate(fragment, dag)? {
            alternatives.extend(expand_at(records, &body, depth + 1)?);
            check_count(alternatives.len())?;
        }
        return Ok(alternatives);
    }
    alternatives.push(Dag {
        // Only GlobalISel tells a pointer from an integer.
        head: match records.get_kind(dag.word(), Kind::PointerType) {
            Some(pointer) => Head::Word(format!("i{}", pointer.integer("Size"))),
            None => dag.head.clone(),
        },
        span: dag.span.clone(),
        name: dag.name.clone(),
        operands: Vec::new(),
        is_applied: dag.is_applied,
        fragments: dag.fragments.clone(),
    });
    for operand in &dag.operands {
        let choices = expand_at(records, operand, depth + 1)?;
        check_count(alternatives.len() * choices.len())?;
        let pairs = alternatives
            .iter()
            .flat_map(|parent| choices.iter().map(move |c| (parent, c)));
        let extend = |(parent, choice): (&Dag, &Dag)| {
            let mut parent = parent.clone();
            parent.operands.push(choice.clone());
            parent
        };
        alternatives = pairs.map(extend).collect();
    }
    match records.get_kind(dag.word(), Kind::Node) {
        Some(node) => with_variants(node, alternatives),
        None => Ok(alternatives),
    }
}

/// TableGen also matches a node reordered and regrouped, if its record allows that. Where the
/// record is right, such a variant has the same value and needs no proof of its own.
fn with_variants(node: &Record, mut dags: Vec<Dag>) -> Result<Vec<Dag>> {
    let Some(definition) = Definition::of_opcode(node.text("Opcode")) else {
        return Ok(dags);
    };
    // An operand may be wrapped in its type.
    let is_same = |operand: &Dag| operand.walk().take(2).any(|dag| dag.word() == node.name);
    if node.has_property("SDNPAssociative")
        && !definition.is_associative()
        && dags.iter().any(|dag| dag.operands.iter().any(is_same))
    {
        return Err(Problem::unsupported(format!(
            "TableGen regroups {}, which is not associative",
            node.name
        )));
    }
    if node.has_property("SDNPCommutative") && !definition.is_commutative() {
        let mut swapped = dags.clone();
        swapped.retain(|dag| dag.operands.len() >= 2);
        swapped.iter_mut().for_each(|dag| dag.operands.swap(0, 1));
        dags.extend(swapped);
    }
    Ok(dags)
}

fn check_count(count: usize) -> Result<()> {
    match count > MAX_ALTERNATIVES {
        true => Err(Problem::unsupported(format!(
            "it has over {MAX_ALTERNATIVES} alternatives"
        ))),
        false => Ok(()),
    }
}

/// The fragment's bodies, with the operands of `call` in place of its parameters.
fn instantiate(fragment: &Record, call: &Dag) -> Result<Vec<Dag>> {
    let parameters = fragment.dag("Operands")?.operands;
    if parameters.len() != call.operands.len() {
        return Err(wrong_count(call, parameters.len(), call.operands.len()));
    }
    let mut bodies = fragment.dags("Fragments")?;
    for body in &mut bodies {
        // As in TableGen, a name that is no parameter becomes one of the pattern's own.
        substitute(body, &parameters, &call.operands);
        if call.name.is_some() {
            if body.name.is_some() && body.name != call.name {
                let message = format!("the fragment {} gives one value two names", fragment.name);
                return Err(Problem::unsupported(message));
            }
            body.name.clone_from(&call.name);
        }
        body.fragments
            .extend(call.fragments.iter().chain([&fragment.name]).cloned());
    }
    Ok(bodies)
}

fn substitute(body: &mut Dag, parameters: &[Dag], arguments: &[Dag]) {
    let position = parameters
        .iter()
        .position(|p| p.name.is_some() && p.name == body.name);
    match position.filter(|_| body.operands.is_empty()) {
        Some(index) if body.head == Head::Unset || body.word() == "node" => {
            *body = arguments[index].clone();
        }
        // `i32:$x` keeps its type, as `(i32 argument)`. The importer refuses any other head.
        Some(index) => {
            body.name = None;
            body.is_applied = true;
            body.operands.push(arguments[index].clone());
        }
        None => {
            for operand in &mut body.operands {
                substitute(operand, parameters, arguments);
            }
        }
    }
}
