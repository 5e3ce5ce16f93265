//! One alternative of a pattern, as typed rewrites.
//!
//! Whatever is not understood makes the pattern unsupported. To ignore a guard would give false
//! alarms, and to ignore a transform would give false proofs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cpp::Expression;
use super::instruction::ResultSide;
use super::pseudo::Pseudo;
use super::records::{Kind, Record, Records};
use super::variant::{NOT_EVERY_COMBINATION, Picks, Variant};
use super::{Backend, Tree};
use crate::tablegen::builder::{Builder, Constraints, Front};
use crate::tablegen::dag::{Dag, Head};
use crate::tablegen::graph::{Id, Op, Problem, Result, Rewrite};
use crate::tablegen::inference::{Candidates, Constraint, Property, Relation};
use crate::tablegen::nodes::{Condition, Definition, Role};
use crate::tablegen::value_type::ValueType;

const MAX_TYPINGS: usize = 64;

pub struct Importer<'a> {
    pub tree: &'a Tree,
    pub builder: Builder,
    pub picks: Picks,
    /// Inputs such as `timm:$c`, which are never put in a register.
    pub target_constants: Vec<Id>,
    /// The types for which the nodes and hooks are modelled. These are checked after inference:
    /// as constraints they would hide typings that LLVM can match.
    pub checks: Constraints,
    /// The nodes of predicates and transforms, each with its hook.
    pub modelled: FxHashMap<Id, String>,
    /// For each node that a hook asks about: whether it is divergent.
    pub divergence: FxHashMap<Id, Id>,
    /// What each matcher has matched, by its function and the names of its operands.
    pub matched: FxHashMap<(String, Vec<Option<String>>), Id>,
    /// What is left for a subtarget to settle: see [`Variant`].
    pub conditions: Vec<Expression>,
    pub facts: Vec<(Id, Expression)>,
    pub pseudos: Vec<(Id, Arc<Pseudo>)>,
    /// The operands that a matcher gives under its one name.
    pub compound: FxHashMap<String, Vec<Id>>,
    /// Where the wave's scratch is, if the pattern reaches it.
    pub scratch_base: Option<Id>,
}

/// Empty if no types satisfy its constraints.
pub fn import(tree: &Tree, source: &Dag, result: &Dag) -> Result<Vec<Result<Variant>>> {
    let mut first = Importer::new(tree, Picks::default());
    let mut variants = first.variants(source, result)?;
    // A case that has no typing is for other types, as negation is for floats.
    for picks in first.picks.others() {
        let mut importer = Importer::new(tree, picks);
        if !first.picks.has_every_combination() {
            importer.builder.notes.push(NOT_EVERY_COMBINATION.into());
        }
        variants.extend(importer.variants(source, result)?);
    }
    Ok(variants)
}

impl<'a> Importer<'a> {
    fn new(tree: &'a Tree, picks: Picks) -> Self {
        Importer {
            tree,
            builder: Builder::default(),
            picks,
            target_constants: Vec::new(),
            checks: Constraints::default(),
            modelled: FxHashMap::default(),
            divergence: FxHashMap::default(),
            matched: FxHashMap::default(),
            conditions: Vec::new(),
            facts: Vec::new(),
            pseudos: Vec::new(),
            compound: FxHashMap::default(),
            scratch_base: None,
        }
    }

    /// One for each typing.
    fn variants(&mut self, source: &Dag, result: &Dag) -> Result<Vec<Result<Variant>>> {
        let source = self.value(source)?;
        self.builder.expect_role(source, Role::Value)?;
        self.builder.inputs_are_closed = true;
        let result = ResultSide::new(self).root(result)?;
        let same_type = Constraint::Related(source, Relation::Same, result);
        self.builder.constraints.add(result, [same_type]);

        let constraints = &self.builder.constraints.list;
        let mut own_nodes = self.builder.source_values();
        own_nodes.retain(|id| !self.modelled.contains_key(id));
        let candidates = Candidates::new(
            self.builder.nodes.len(),
            &self.tree.legal_types,
            constraints,
        );
        let typings = self.typings(candidates, constraints, &own_nodes)?;
        let all = [constraints.as_slice(), &self.checks.list].concat();
        let variant = |mut typing: Candidates| {
            (typing.clone().narrow(&self.checks.list))
                .map_err(|at| self.misfit(&typing, at, source))?;
            typing = match &self.typings(typing, &all, &self.builder.source_values())?[..] {
                [only] => only.clone(),
                _ => {
                    return Err(Problem::unsupported(
                        "a hook's model does not settle its types",
                    ));
                }
            };
            Ok(Variant {
                rewrite: Rewrite {
                    divergence: self.divergence.get(&source).copied(),
                    has_lane_masks: self.tree.backend == Backend::Amdgpu,
                    ..self.builder.finish(&typing, source, result)?
                },
                conditions: self.conditions.clone(),
                facts: self.facts.clone(),
                pseudos: self.pseudos.clone(),
            })
        };
        Ok(typings.into_iter().map(variant).collect())
    }

    /// The type of a constant shift amount or index changes nothing, so one is enough.
    fn typings(
        &self,
        mut candidates: Candidates,
        constraints: &[Constraint],
        nodes: &[Id],
    ) -> Result<Vec<Candidates>> {
        if candidates.narrow(constraints).is_err() {
            return Ok(Vec::new());
        }
        for id in self
            .builder
            .lone_constants()
            .filter(|id| nodes.contains(id))
        {
            candidates.prefer(id, ValueType::I32, constraints);
        }
        let typings = candidates.typings(constraints, nodes, MAX_TYPINGS);
        typings.ok_or_else(|| Problem::unsupported(format!("it has over {MAX_TYPINGS} typings")))
    }

    /// Why a typing fails the check at this index.
    fn misfit(&self, typing: &Candidates, check: usize, source: Id) -> Problem {
        let id = self.checks.owners[check];
        let node = &self.builder.nodes[id];
        let what = match (self.modelled.get(&id), &node.op) {
            (Some(hook), _) => format!("the hook {hook}"),
            (None, Op::Source(definition)) => format!("the node `{}`", definition.name),
            _ => format!("a hook ({})", self.builder.hooks.join(", ")),
        };
        let mut own = node.operands.iter().chain([&id]).copied();
        let typed = own.find(|id| !self.modelled.contains_key(id));
        let of = typing.of(typed.unwrap_or(source))[0];
        Problem::unsupported(format!("{what} is not modelled for {of}"))
    }
}

impl Front for Importer<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn value(&mut self, dag: &Dag) -> Result<Id> {
        let id = self.unguarded(dag)?;
        for fragment in &dag.fragments {
            self.guard(id, self.tree.records.expect(fragment, Kind::Fragment)?, dag)?;
        }
        Ok(id)
    }
}

impl Importer<'_> {
    fn unguarded(&mut self, dag: &Dag) -> Result<Id> {
        let word = dag.word();
        if let Some(of) = ValueType::parse(word) {
            return Builder::typed(self, of, dag);
        }
        let is_leaf = dag.operands.is_empty();
        let record = match (&dag.head, word, &dag.operands[..]) {
            (&Head::Integer(value), ..) => return self.builder.constant(value, dag),
            (Head::Unset, ..) | (_, "node" | "srcvalue", []) => {
                return self.builder.variable(dag, false);
            }
            (_, "immAllOnesV", []) => return self.builder.constant(-1, dag),
            (_, "immAllZerosV", []) => return self.builder.constant(0, dag),
            (_, "OtherVT" | "iPTR", [inner]) if dag.name.is_none() => return self.value(inner),
            (_, "fAny", [inner]) => {
                let id = self.value(inner)?;
                (self.builder.constraints).add(id, [Constraint::Is(id, Property::Float)]);
                return self.builder.bind(id, dag);
            }
            _ => self
                .tree
                .records
                .get(word)
                .ok_or_else(|| not_modelled("the operator", word))?,
        };
        match record.kind {
            Kind::Node | Kind::Intrinsic => self.node(record, dag),
            Kind::RegisterClass | Kind::RegisterOperand if is_leaf => {
                let id = self.builder.variable(dag, false)?;
                self.restrict_to_operand(id, record);
                Ok(id)
            }
            Kind::ConditionCode => {
                let condition =
                    Condition::named(word).ok_or_else(|| not_modelled("the condition", word))?;
                Ok(self.builder.push(Op::Condition(condition), Vec::new(), dag))
            }
            // LLVM copies the value to that register, for the instruction to find it there.
            Kind::Register if is_leaf && dag.name.is_none() => {
                let named = Dag::leaf(Head::Unset, Some(word.into()));
                let id = self.builder.variable(&named, false)?;
                let of = if word == "M0" {
                    ValueType::I32
                } else {
                    ValueType::I1
                };
                self.builder.restrict(id, vec![of]);
                Ok(id)
            }
            Kind::ComplexPattern => self.matcher(record, dag),
            _ => Err(not_modelled("the operator", word)),
        }
    }

    fn node(&mut self, record: &Record, dag: &Dag) -> Result<Id> {
        if let Some(node) = self.memory_node(dag) {
            return self.access(node, record, dag);
        }
        let opcode = if record.kind == Kind::Node {
            record.text("Opcode")
        } else {
            &record.name
        };
        let id = if record.is_constant() && dag.operands.is_empty() {
            let id = self.builder.variable(dag, true)?;
            self.target_constants
                .extend(opcode.contains("Target").then_some(id));
            (self.builder.constraints).add(id, [Constraint::Is(id, Property::Scalar)]);
            id
        } else {
            let definition =
                Definition::of_opcode(opcode).ok_or_else(|| not_modelled("the node", opcode))?;
            let operands = dag.operands.iter().map(|operand| self.value(operand));
            let operands = operands.collect::<Result<_>>()?;
            let (id, checks) = self.builder.apply(definition, operands, dag)?;
            self.checks.add(id, checks);
            id
        };
        let slots = [&[id], &self.builder.nodes[id].operands[..]].concat();
        let is_value = |id: Id| self.builder.nodes[id].op.is_source_value();
        let slots: Vec<Option<Id>> = slots
            .into_iter()
            .map(|id| is_value(id).then_some(id))
            .collect();
        let constraints = match record.kind {
            Kind::Node => profile_constraints(&self.tree.records, record, &slots, 1)?,
            _ => intrinsic_constraints(&self.tree.records, record, &slots)?,
        };
        self.builder.constraints.add(id, constraints);
        Ok(id)
    }

    /// Limits a value to the types of a register class or an operand.
    pub fn restrict_to_operand(&mut self, id: Id, record: &Record) {
        let class = self
            .tree
            .records
            .get(record.field("RegClass"))
            .unwrap_or(record);
        let mut types = class.register_types();
        types.extend(ValueType::parse(record.field("Type")));
        if !types.is_empty() {
            self.builder.restrict(id, types);
        }
    }
}

pub fn not_modelled(what: &str, name: &str) -> Problem {
    Problem::unsupported(format!("{what} `{name}` is not modelled"))
}

/// `slots` has the results, then each operand; `None` for one that is not a value.
pub fn profile_constraints(
    records: &Records,
    node: &Record,
    slots: &[Option<Id>],
    results: usize,
) -> Result<Vec<Constraint>> {
    let profile = records.expect(node.field("TypeProfile"), Kind::TypeProfile)?;
    if profile.integer("NumResults") != results as i64 {
        return Err(Problem::unsupported(format!(
            "{} has another number of results than its model",
            node.name
        )));
    }
    let mut constraints = Vec::new();
    for name in profile.items("Constraints") {
        let record = records.expect(name, Kind::TypeConstraint)?;
        let slot = |field| slots.get(record.integer(field) as usize).copied().flatten();
        let Some(id) = slot("OperandNum") else {
            continue;
        };
        let is = |property| Some(Constraint::Is(id, property));
        let related =
            |relation, other| slot(other).map(|other| Constraint::Related(id, relation, other));
        let named = ValueType::parse(record.field("VT"));
        constraints.extend(match record.class.as_str() {
            "SDTCisVT" => named.map(|of| Constraint::OneOf(id, vec![of])),
            "SDTCisInt" => is(Property::Integer),
            "SDTCisFP" => is(Property::Float),
            "SDTCisVec" => is(Property::Vector),
            "SDTCisPtrTy" => is(Property::Scalar),
            "SDTCVecEltisVT" => named.and_then(|of| is(Property::Element(of))),
            "SDTCisSameAs" => related(Relation::Same, "OtherOperandNum"),
            "SDTCisOpSmallerThanOp" => related(Relation::Narrower, "BigOperandNum"),
            "SDTCisEltOfVec" => related(Relation::ElementOf, "OtherOpNum"),
            "SDTCisSameNumEltsAs" => related(Relation::SameShape, "OtherOperandNum"),
            "SDTCisSameSizeAs" => related(Relation::SameWidth, "OtherOperandNum"),
            other => return Err(not_modelled("the type constraint", other)),
        });
    }
    Ok(constraints)
}

fn intrinsic_constraints(
    records: &Records,
    intrinsic: &Record,
    slots: &[Option<Id>],
) -> Result<Vec<Constraint>> {
    let names = intrinsic
        .items("RetTypes")
        .chain(intrinsic.items("ParamTypes"));
    let (mut constraints, mut overloaded) = (Vec::new(), Vec::new());
    for (name, &id) in names.zip(slots.iter().flatten()) {
        let record = records.expect(name, Kind::IntrinsicType)?;
        let like = overloaded.get(record.integer("Number") as usize);
        constraints.push(match (ValueType::parse(record.field("VT")), like) {
            (Some(of), _) => Constraint::OneOf(id, vec![of]),
            (_, Some(&other)) if record.class == "LLVMMatchType" => {
                Constraint::Related(id, Relation::Same, other)
            }
            _ if record.field("VT") == "iAny" => {
                overloaded.push(id);
                Constraint::Is(id, Property::Integer)
            }
            _ if record.field("VT") == "fAny" => {
                overloaded.push(id);
                Constraint::Is(id, Property::Float)
            }
            _ => return Err(not_modelled("the intrinsic type", name)),
        });
    }
    Ok(constraints)
}
