//! Puts the models of hooks into a pattern's graph.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::access::{ACCESS_FIELDS, SCRATCH_BASE};
use super::import::{Importer, not_modelled};
use super::instruction::ResultSide;
use super::models::{Case, Model};
use super::records::Record;
use super::translate::constant_result;
use crate::tablegen::builder::{Builder, Front};
use crate::tablegen::dag::Dag;
use crate::tablegen::graph::{Id, Op, Problem, Result};
use crate::tablegen::inference::Constraint;
use crate::tablegen::nodes::Role;
use crate::tablegen::value_type::ValueType;

/// Fields of a fragment that have no bearing on which values it matches in SelectionDAG.
const NEUTRAL_FIELDS: [&str; 13] = [
    "Properties",
    "Operands",
    "Fragments",
    "HasOneUse",
    "HasNoUse",
    "GISelPredicateCode",
    "GIIgnoreCopies",
    "GISelShouldIgnore",
    "FastIselShouldIgnore",
    "PredicateCodeUsesOperands",
    "IsAPInt",
    "IsAPFloat",
    // It applies where a result names the fragment.
    "OperandTransform",
];

/// Whether SelectionDAG never matches the fragment, while GlobalISel always does.
pub fn is_for_global_isel(fragment: &Record) -> bool {
    constant_result(fragment.text("PredicateCode")) == Some(false)
        && constant_result(fragment.text("GISelPredicateCode")) == Some(true)
}

impl Importer<'_> {
    /// Adds what the fragment asks of the node that it expanded to.
    pub fn guard(&mut self, id: Id, fragment: &Record, dag: &Dag) -> Result<()> {
        for (field, _) in &fragment.fields {
            match field.as_str() {
                "PredicateCode" if is_for_global_isel(fragment) => {
                    self.builder.notes.push("only GlobalISel selects it".into());
                }
                "PredicateCode" | "ImmediateCode" => {
                    let is_float = dag.walk().any(|leaf| leaf.word() == "fpimm");
                    let model = self.tree.hook(fragment, field, is_float)?;
                    let holds = self.apply_model(&model, id, dag)?;
                    let is_boolean = Constraint::OneOf(holds, vec![ValueType::I1]);
                    self.checks.add(holds, [is_boolean]);
                    self.builder.guards.push(holds);
                }
                field if NEUTRAL_FIELDS.contains(&field) => {}
                field if ACCESS_FIELDS.contains(&field) && self.memory_node(dag).is_some() => {}
                _ => {
                    let field = format!("{}.{field}", fragment.name);
                    return Err(not_modelled("the field", &field));
                }
            }
        }
        Ok(())
    }

    /// A predicate's or a transform's model, with `subject` as its `$value`. What it says of types
    /// is only checked: as a constraint it would hide typings that LLVM can match.
    pub fn apply_model(&mut self, model: &Model, subject: Id, dag: &Dag) -> Result<Id> {
        let first = self.builder.nodes.len();
        std::mem::swap(&mut self.builder.constraints, &mut self.checks);
        let result = self.in_model(model, FxHashMap::default(), dag, |importer, case| {
            for (name, step) in &model.steps {
                let value = importer.expression_about(subject, step)?;
                importer.builder.names.insert(name.clone(), value);
            }
            importer.expression_about(subject, &case.dag)
        });
        std::mem::swap(&mut self.builder.constraints, &mut self.checks);
        for id in first..self.builder.nodes.len() {
            self.builder.restrict(id, self.tree.model_types.clone());
            self.modelled.insert(id, model.name.clone());
        }
        result
    }

    fn expression_about(&mut self, subject: Id, dag: &Dag) -> Result<Id> {
        for name in dag.walk().filter_map(|leaf| leaf.name.as_ref()) {
            if !self.builder.names.contains_key(name)
                && let Some(id) = self.predefined(name, subject, dag)
            {
                self.builder.names.insert(name.clone(), id);
            }
        }
        let value = self.builder.expression(dag)?;
        self.builder.expect_role(value, Role::Value)
    }

    /// `$value`, an operand such as `$value_0_1`, `$divergent`, or one of `$unknown...`.
    fn predefined(&mut self, name: &str, subject: Id, dag: &Dag) -> Option<Id> {
        let builder = &mut self.builder;
        let mut unknown = || builder.push(Op::Unknown, Vec::new(), dag);
        match name.split_once('_') {
            Some(("value", path)) => path.split('_').try_fold(subject, |id, index| {
                let operands = &builder.nodes[id].operands;
                operands.get(index.parse::<usize>().ok()?).copied()
            }),
            _ if name == "value" => Some(subject),
            _ if name == "divergent" => {
                let id = *self.divergence.entry(subject).or_insert_with(unknown);
                builder.restrict(id, vec![ValueType::I1]);
                Some(id)
            }
            _ => name.starts_with("unknown").then(&mut unknown),
        }
    }

    /// A `ComplexPattern`: the expression that one of its cases matches. Its operands name what
    /// that case gives.
    pub fn matcher(&mut self, record: &Record, dag: &Dag) -> Result<Id> {
        let function = record.text("SelectFunc");
        let names = dag.operands.iter().map(|operand| {
            let mut names = operand.walk().filter_map(|leaf| leaf.name.clone());
            names.next()
        });
        let key = (function.to_owned(), names.collect::<Vec<_>>());
        if let Some(&same) = self.matched.get(&key) {
            return Ok(same);
        }
        let model: Arc<Model> = self.tree.named_hook("matcher", function)?;
        let mut given = Vec::new();
        let names = self
            .scratch_base
            .iter()
            .map(|&id| (SCRATCH_BASE.into(), id))
            .collect();
        let id = self.in_model(&model, names, dag, |importer, case| {
            let first = importer.builder.nodes.len();
            importer.builder.inputs_are_closed = false;
            let matched = importer.builder.expression(&case.dag)?;
            importer.builder.inputs_are_closed = true;
            for guard in &case.guards {
                let holds = importer.expression_about(matched, guard)?;
                importer.builder.restrict(holds, vec![ValueType::I1]);
                importer.builder.guards.push(holds);
            }
            for operand in &case.gives {
                given.push(ResultSide::in_model(importer).value(operand)?);
            }
            importer.admit_named_types(first);
            // The pattern's own names are the ones to show.
            let nodes = &mut importer.builder.nodes[first..];
            nodes.iter_mut().for_each(|node| node.name = None);
            Ok(matched)
        })?;
        if given.len() < dag.operands.len() {
            let message = format!("the model of {function} gives too few operands");
            return Err(Problem::unsupported(message));
        }
        if let (Some(name), []) = (&dag.name, &dag.operands[..]) {
            self.compound.insert(name.clone(), given.clone());
        }
        for ((value, name), declared) in given.into_iter().zip(&key.1).zip(&dag.operands) {
            let Some(name) = name else { continue };
            self.name_inputs(value, name);
            if let (Op::Input { .. }, Some(of)) = (
                &self.builder.nodes[value].op,
                ValueType::parse(declared.word()),
            ) {
                self.builder.restrict(value, vec![of]);
            }
            // Of what C++ computes, the declared type says nothing.
            let operand = self.builder.push(Op::Copy, vec![value], dag);
            if self.builder.names.insert(name.clone(), operand).is_some() {
                let message =
                    format!("`${name}` is both an operand of {function} and another value");
                return Err(Problem::unsupported(message));
            }
        }
        self.matched.insert(key, id);
        self.builder.bind(id, dag)
    }

    /// A constant beside a model's `i12` has that type too, though no register does.
    fn admit_named_types(&mut self, first: Id) {
        let mut types = self.tree.legal_types.clone();
        for constraint in &self.builder.constraints.list {
            if let Constraint::OneOf(id, named) = constraint
                && *id >= first
                && let [named] = named[..]
                && !types.contains(&named)
            {
                types.push(named);
            }
        }
        if types.len() > self.tree.legal_types.len() {
            let mut own = self.builder.source_values();
            own.retain(|&id| id >= first);
            (own.into_iter()).for_each(|id| self.builder.restrict(id, types.clone()));
        }
    }

    fn name_inputs(&mut self, id: Id, name: &str) {
        let node = &mut self.builder.nodes[id];
        match (&node.op, node.operands.first().copied()) {
            (Op::Input { .. }, _) => drop(node.name.get_or_insert_with(|| name.into())),
            (_, Some(operand)) => self.name_inputs(operand, name),
            _ => {}
        }
    }

    /// Builds one case of a model, in which only `names` and the model's facts are visible.
    pub fn in_model(
        &mut self,
        model: &Model,
        mut names: FxHashMap<String, Id>,
        dag: &Dag,
        build: impl FnOnce(&mut Self, &Case) -> Result<Id>,
    ) -> Result<Id> {
        let case = &model.cases[self.picks.next(model.cases.len())];
        self.conditions.extend(case.conditions.iter().cloned());
        let builder: &mut Builder = &mut self.builder;
        builder.hooks.extend(model.trusts.iter().cloned());
        builder.notes.extend(model.notes.iter().cloned());
        for (name, fact) in &model.facts {
            let uses = |dag: &Dag| dag.walk().any(|leaf| leaf.name.as_ref() == Some(name));
            let steps = model.steps.iter().map(|(_, step)| step);
            let mut dags = steps
                .chain([&case.dag])
                .chain(&case.guards)
                .chain(&case.gives);
            if dags.any(uses) {
                let id = builder.push(Op::Constant(0), Vec::new(), dag);
                self.facts.push((id, fact.clone()));
                names.insert(name.clone(), id);
            }
        }
        let outer_names = std::mem::replace(&mut builder.names, names);
        let were_closed = std::mem::replace(&mut builder.inputs_are_closed, true);
        let built = build(self, case);
        (self.builder.names, self.builder.inputs_are_closed) = (outer_names, were_closed);
        built.map_err(|problem| {
            let message = format!("in the model of {}: {}", model.name, problem.message);
            Problem::unsupported(message)
        })
    }
}
