//! One alternative of a pattern, as typed rewrites.
//!
//! Whatever is not understood makes the pattern unsupported. To ignore a guard would give false
//! alarms, and to ignore a transform would give false proofs.

use rustc_hash::FxHashMap;

use super::Tree;
use super::instruction::ResultSide;
use super::records::{Kind, Record, Records};
use crate::tablegen::builder::{Builder, Constraints, Front};
use crate::tablegen::dag::{Dag, Head};
use crate::tablegen::graph::{Id, Op, Problem, Result, Rewrite};
use crate::tablegen::inference::{Candidates, Constraint, Property, Relation};
use crate::tablegen::nodes::{Condition, Definition, Role};
use crate::tablegen::value_type::ValueType;

const MAX_TYPINGS: usize = 64;

/// Fields of a fragment that have no bearing on which values it matches in SelectionDAG.
const NEUTRAL_FIELDS: [&str; 9] = [
    "Properties",
    "Operands",
    "Fragments",
    "HasOneUse",
    "HasNoUse",
    "GISelPredicateCode",
    "GIIgnoreCopies",
    "GISelShouldIgnore",
    "FastIselShouldIgnore",
];

pub struct Importer<'a> {
    pub tree: &'a Tree,
    pub builder: Builder,
    /// Inputs such as `timm:$c`, which are never put in a register.
    pub target_constants: Vec<Id>,
    /// The types for which the nodes and hooks are modelled. These are checked after inference:
    /// as constraints they would hide typings that LLVM can match.
    checks: Constraints,
}

pub fn import(tree: &Tree, source: &Dag, result: &Dag) -> Result<Vec<Result<Rewrite>>> {
    let mut importer = Importer {
        tree,
        builder: Builder::default(),
        target_constants: Vec::new(),
        checks: Constraints::default(),
    };
    let source = importer.value(source)?;
    importer.builder.expect_role(source, Role::Value)?;
    importer.builder.inputs_are_closed = true;
    let result = ResultSide::new(&mut importer).root(result)?;

    let Importer {
        mut builder,
        checks,
        ..
    } = importer;
    builder.constraints.add(
        result,
        [Constraint::Related(source, Relation::Same, result)],
    );
    let constraints = &builder.constraints.list;
    let typings = Candidates::new(builder.nodes.len(), &tree.legal_types, constraints)
        .typings(constraints, &builder.source_values(), MAX_TYPINGS)
        .ok_or_else(|| Problem::unsupported(format!("it has over {MAX_TYPINGS} typings")))?;
    if typings.is_empty() {
        return Err(Problem::unsupported("no types satisfy its constraints"));
    }
    let finish = |typing: Candidates| match typing.clone().narrow(&checks.list) {
        Ok(()) => builder.finish(&typing, source, result),
        Err(index) => {
            let node = &builder.nodes[checks.owners[index]];
            let what = match node.op {
                Op::Source(definition) => format!("the node `{}`", definition.name),
                _ => format!("a hook ({})", builder.hooks.join(", ")),
            };
            let of = typing.of(node.operands.first().copied().unwrap_or(source))[0];
            Err(Problem::unsupported(format!(
                "{what} is not modelled for {of}"
            )))
        }
    };
    Ok(typings.into_iter().map(finish).collect())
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
            (_, "OtherVT" | "iPTR", [inner]) if dag.name.is_none() => return self.value(inner),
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
            Kind::ComplexPattern => Err(not_modelled("the matcher", record.text("SelectFunc"))),
            _ => Err(not_modelled("the operator", word)),
        }
    }

    fn node(&mut self, record: &Record, dag: &Dag) -> Result<Id> {
        let opcode = if record.kind == Kind::Node {
            record.text("Opcode")
        } else {
            &record.name
        };
        let id = if record.is_constant() && dag.operands.is_empty() {
            let id = self.builder.variable(dag, true)?;
            self.target_constants
                .extend(opcode.contains("Target").then_some(id));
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
            Kind::Node => profile_constraints(&self.tree.records, record, &slots)?,
            _ => intrinsic_constraints(&self.tree.records, record, &slots)?,
        };
        self.builder.constraints.add(id, constraints);
        Ok(id)
    }

    fn guard(&mut self, id: Id, fragment: &Record, dag: &Dag) -> Result<()> {
        for (field, value) in &fragment.fields {
            match field.as_str() {
                "PredicateCode" | "ImmediateCode" => {
                    let code = fragment.text(field);
                    let model = self.tree.models.find("predicate", &fragment.name, code)?;
                    let holds = self.apply_model(&fragment.name, model, id, dag)?;
                    self.builder.restrict(holds, vec![ValueType::I1]);
                    self.builder.guards.push(holds);
                }
                "OperandTransform" if value == "NOOP_SDNodeXForm" => {}
                _ if NEUTRAL_FIELDS.contains(&field.as_str()) => {}
                _ => {
                    return Err(not_modelled(
                        "the field",
                        &format!("{}.{field}", fragment.name),
                    ));
                }
            }
        }
        Ok(())
    }

    /// A predicate's or a transform's model, with `argument` as its `$value`.
    pub fn apply_model(&mut self, hook: &str, model: &Dag, argument: Id, dag: &Dag) -> Result<Id> {
        let value = self.alias(argument, dag)?;
        let names = FxHashMap::from_iter([("value".to_owned(), value)]);
        let result = self.in_model(hook, names, |importer| {
            let result = importer.builder.expression(model)?;
            importer.builder.expect_role(result, Role::Value)
        })?;
        // A model may compute with booleans even where no register holds one.
        let mut types = self.tree.legal_types.clone();
        types.extend(Some(ValueType::I1).filter(|i1| !types.contains(i1)));
        for id in value + 1..self.builder.nodes.len() {
            self.builder.restrict(id, types.clone());
        }
        Ok(result)
    }

    /// The same value, with a type that is checked against its own and not inferred from it.
    pub fn alias(&mut self, id: Id, dag: &Dag) -> Result<Id> {
        self.builder.expect_role(id, Role::Value)?;
        let alias = self.builder.push(Op::Alias, vec![id], dag);
        self.checks
            .add(alias, [Constraint::Related(alias, Relation::Same, id)]);
        Ok(alias)
    }

    /// Builds a hook's model, in which only `names` are visible.
    pub fn in_model(
        &mut self,
        hook: &str,
        names: FxHashMap<String, Id>,
        build: impl FnOnce(&mut Self) -> Result<Id>,
    ) -> Result<Id> {
        self.builder.hooks.push(hook.into());
        let outer_names = std::mem::replace(&mut self.builder.names, names);
        let were_closed = std::mem::replace(&mut self.builder.inputs_are_closed, true);
        let built = build(self);
        (self.builder.names, self.builder.inputs_are_closed) = (outer_names, were_closed);
        built.map_err(|problem| {
            Problem::unsupported(format!("in the model of {hook}: {}", problem.message))
        })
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

/// `slots` has the result, then each operand; `None` for one that is not a value.
fn profile_constraints(
    records: &Records,
    node: &Record,
    slots: &[Option<Id>],
) -> Result<Vec<Constraint>> {
    let profile = records.expect(node.field("TypeProfile"), Kind::TypeProfile)?;
    if profile.integer("NumResults") != 1 {
        return Err(Problem::unsupported(format!(
            "{} does not have exactly one result",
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
            _ => return Err(not_modelled("the intrinsic type", name)),
        });
    }
    Ok(constraints)
}
