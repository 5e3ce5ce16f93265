//! Builds a rewrite's graph from DAGs, and gathers the constraints on its types.

use rustc_hash::FxHashMap;

use super::dag::{Dag, Head};
use super::float_mode::FloatMode;
use super::graph::{Id, Node, Op, Problem, Result, Rewrite, Subregister};
use super::inference::{Candidates, Constraint, Property};
use super::nodes::{self, Condition, Definition, Flag, Role};
use super::value_type::ValueType;
use crate::term::MAX_WIDTH;

/// Constraints, each with the node that imposed it.
#[derive(Default)]
pub struct Constraints {
    pub list: Vec<Constraint>,
    pub owners: Vec<Id>,
}

impl Constraints {
    pub fn add(&mut self, owner: Id, constraints: impl IntoIterator<Item = Constraint>) {
        self.list.extend(constraints);
        self.owners.resize(self.list.len(), owner);
    }
}

#[derive(Default)]
pub struct Builder {
    pub nodes: Vec<Node>,
    pub names: FxHashMap<String, Id>,
    /// Once set, a new name is an error and not a new input.
    pub inputs_are_closed: bool,
    pub constraints: Constraints,
    pub guards: Vec<Id>,
    pub hooks: Vec<String>,
    pub notes: Vec<String>,
}

impl Builder {
    pub fn push(&mut self, op: Op, operands: Vec<Id>, dag: &Dag) -> Id {
        self.nodes.push(Node {
            op,
            operands,
            flags: Vec::new(),
            name: None,
            span: dag.span.clone(),
        });
        self.nodes.len() - 1
    }

    pub fn restrict(&mut self, id: Id, types: Vec<ValueType>) {
        self.constraints.add(id, [Constraint::OneOf(id, types)]);
    }

    /// Gives the node the DAG's name, if it has one.
    pub fn bind(&mut self, id: Id, dag: &Dag) -> Result<Id> {
        if let Some(name) = &dag.name {
            if self
                .names
                .insert(name.clone(), id)
                .is_some_and(|other| other != id)
            {
                let message = format!("`${name}` already names another value");
                return Err(Problem::invalid(&dag.span, message));
            }
            self.nodes[id].name.get_or_insert_with(|| name.clone());
        }
        Ok(id)
    }

    /// The value that a leaf names, which is a new input if the name is new.
    pub fn variable(&mut self, dag: &Dag, is_immediate: bool) -> Result<Id> {
        if let Some(&id) = dag.name.as_ref().and_then(|name| self.names.get(name)) {
            if let Op::Input { is_immediate: was } = &mut self.nodes[id].op {
                *was |= is_immediate && !self.inputs_are_closed;
            }
            return Ok(id);
        }
        if self.inputs_are_closed {
            let name = dag.name.as_deref().unwrap_or_default();
            let message = format!("the source pattern has no `${name}`");
            return Err(Problem::invalid(&dag.span, message));
        }
        let id = self.push(Op::Input { is_immediate }, Vec::new(), dag);
        self.bind(id, dag)
    }

    pub fn constant(&mut self, value: i128, dag: &Dag) -> Result<Id> {
        let id = self.push(Op::Constant(value), Vec::new(), dag);
        self.constraints
            .add(id, [Constraint::Is(id, Property::Integer)]);
        self.bind(id, dag)
    }

    /// The forms that start with a type: `i8` as an operand, `i32:$x` and `(i32 ...)`.
    pub fn typed<F: Front>(front: &mut F, of: ValueType, dag: &Dag) -> Result<Id> {
        let id = match &dag.operands[..] {
            [inner] => front.value(inner)?,
            [] if !dag.is_applied && dag.name.is_some() => front.builder().variable(dag, false)?,
            [] if !dag.is_applied => front.builder().push(Op::Type(of), Vec::new(), dag),
            _ => return Err(Problem::invalid(&dag.span, "a type takes one operand")),
        };
        front.builder().restrict(id, vec![of]);
        front.builder().bind(id, dag)
    }

    /// A source node, with the constraints under which it is defined.
    pub fn apply(
        &mut self,
        definition: &'static Definition,
        operands: Vec<Id>,
        dag: &Dag,
    ) -> Result<(Id, Vec<Constraint>)> {
        let roles = definition.profile.roles(operands.len());
        if roles.len() != operands.len() {
            return Err(wrong_count(dag, roles.len(), operands.len()));
        }
        for (&operand, role) in operands.iter().zip(roles) {
            self.expect_role(operand, role)?;
        }
        let mut constraints = definition.profile.constraints(self.nodes.len(), &operands);
        if let Some(Op::Condition(condition)) = operands.last().map(|&last| &self.nodes[last].op)
            && condition.is_only_for_floats()
        {
            constraints.push(Constraint::Is(operands[0], Property::Float));
        }
        let id = self.push(Op::Source(definition), operands, dag);
        Ok((self.bind(id, dag)?, constraints))
    }

    pub fn expect_role(&self, id: Id, role: Role) -> Result<Id> {
        let node = &self.nodes[id];
        let (fits, wanted) = match role {
            Role::Value => (node.op.is_source_value(), "a value, such as `i32:$x`"),
            Role::Type => (matches!(node.op, Op::Type(_)), "a type, such as `i8`"),
            Role::Condition => (
                matches!(node.op, Op::Condition(_)),
                "a condition, such as `SETEQ`",
            ),
        };
        match fits {
            true => Ok(id),
            false => Err(Problem::invalid(&node.span, format!("expected {wanted}"))),
        }
    }

    /// An expression in the notation of rule files, which needs none of LLVM's records.
    pub fn expression(&mut self, dag: &Dag) -> Result<Id> {
        let word = match &dag.head {
            Head::Integer(value) => return self.constant(*value, dag),
            Head::Unset => return self.variable(dag, false),
            Head::Word(word) => word.as_str(),
        };
        if let Some(of) = ValueType::parse(word) {
            return Builder::typed(self, of, dag);
        }
        if matches!(word, "imm" | "timm" | "fpimm") && dag.operands.is_empty() {
            return self.variable(dag, true);
        }
        if word == "node" && !dag.is_applied {
            return self.variable(dag, false);
        }
        if let Some(condition) = Condition::named(word).filter(|_| !dag.is_applied) {
            return Ok(self.push(Op::Condition(condition), Vec::new(), dag));
        }
        let (word, flags) = dag.operator();
        // `(setult a, b)` is short for `(setcc a, b, SETULT)`.
        let condition = Condition::named(&word.to_ascii_uppercase());
        let name = if condition.is_some() { "setcc" } else { word };
        let definition = Definition::named(name).ok_or_else(|| unknown_node(dag))?;
        let operands = dag.operands.iter().map(|operand| self.expression(operand));
        let mut operands = operands.collect::<Result<Vec<Id>>>()?;
        if let Some(condition) = condition {
            if operands.len() != 2 {
                return Err(wrong_count(dag, 2, operands.len()));
            }
            operands.push(self.push(Op::Condition(condition), Vec::new(), dag));
        }
        let (id, constraints) = self.apply(definition, operands, dag)?;
        self.constraints.add(id, constraints);
        for name in flags {
            let flag = Flag::of(definition, name).ok_or_else(|| {
                Problem::invalid(&dag.span, format!("`{word}` has no flag `{name}`"))
            })?;
            if flag.doubles_width {
                let is_narrow = Property::ElementWidth(|width| 2 * width <= MAX_WIDTH);
                self.constraints.add(id, [Constraint::Is(id, is_narrow)]);
            }
            self.nodes[id].flags.push(flag);
        }
        Ok(id)
    }

    pub fn source_values(&self) -> Vec<Id> {
        (0..self.nodes.len())
            .filter(|&id| self.nodes[id].op.is_source_value())
            .collect()
    }

    /// Those that are only shift amounts or indices, so that their type decides no other.
    pub fn lone_constants(&self) -> impl Iterator<Item = Id> {
        let is_lone = |&id: &Id| {
            let mut users = self.nodes.iter().filter(|user| user.operands.contains(&id));
            users.all(|user| match user.op {
                Op::Source(definition) => {
                    definition.profile.ends_in_amount() && user.operands.last() == Some(&id)
                }
                _ => true,
            })
        };
        let is_constant = |&id: &Id| matches!(self.nodes[id].op, Op::Constant(_));
        (0..self.nodes.len()).filter(is_constant).filter(is_lone)
    }

    /// `typing` has one type for each of [`Builder::source_values`].
    pub fn finish(&self, typing: &Candidates, source: Id, result: Id) -> Result<Rewrite> {
        let mut types = vec![None; self.nodes.len()];
        for id in self.source_values() {
            let (node, of) = (&self.nodes[id], typing.of(id)[0]);
            if of.element_width > MAX_WIDTH {
                return Err(Problem::unsupported(format!(
                    "{of} is over {MAX_WIDTH} bits wide"
                )));
            }
            let is_ballot = |&id: &Id| matches!(self.nodes[id].op, Op::Source(d) if d.is_ballot());
            if node.operands.iter().any(is_ballot) {
                let message = "a comparison of all lanes is modelled only as the whole source";
                return Err(Problem::unsupported(message));
            }
            if let Op::Constant(value) = node.op
                && !fits(value, of.element_width)
            {
                return Err(Problem::invalid(
                    &node.span,
                    format!("{value} does not fit in {of}"),
                ));
            }
            types[id] = Some(of);
        }
        let rewrite = Rewrite {
            nodes: self.nodes.clone(),
            types,
            source,
            guards: self.guards.clone(),
            result,
            hooks: self.hooks.clone(),
            notes: self.notes.clone(),
            divergence: None,
            has_lane_masks: false,
            asked_mode: FloatMode::default(),
        };
        for (id, node) in rewrite.nodes.iter().enumerate() {
            if let Op::Access(access) = &node.op {
                access.check(&rewrite, id)?;
            }
        }
        Ok(rewrite)
    }
}

/// Whether `width` bits hold the value, as either signed or unsigned.
pub fn fits(value: i128, width: u32) -> bool {
    width >= 128 || matches!(value >> (width - 1), -1..=1)
}

pub fn wrong_count(dag: &Dag, wanted: usize, given: usize) -> Problem {
    let plural = if wanted == 1 { "" } else { "s" };
    let message = format!(
        "`{}` takes {wanted} operand{plural}, not {given}",
        dag.word()
    );
    Problem::invalid(&dag.span, message)
}

fn unknown_node(dag: &Dag) -> Problem {
    let (word, _) = dag.operator();
    if !dag.is_applied && dag.name.is_some() {
        let message = format!("expected a type such as `i32`, or `imm`, not `{word}`");
        return Problem::invalid(&dag.span, message);
    }
    if nodes::unmodelled(word).is_some() {
        return Problem::unsupported(format!("the node `{word}` is not modelled"));
    }
    let names = Definition::all().map(|node| node.name);
    let distance = |name: &&str| strsim::damerau_levenshtein(name, word);
    let nearest = names.min_by_key(distance);
    let hint = match nearest.filter(|name| 2 * distance(name) <= word.len()) {
        Some(name) => format!("; the nearest is `{name}`"),
        None => String::new(),
    };
    Problem::invalid(&dag.span, format!("no node is called `{word}`{hint}"))
}

/// A notation's way of turning one side of a rewrite into nodes.
pub trait Front {
    fn builder(&mut self) -> &mut Builder;
    fn value(&mut self, dag: &Dag) -> Result<Id>;
}

impl Front for Builder {
    fn builder(&mut self) -> &mut Builder {
        self
    }

    fn value(&mut self, dag: &Dag) -> Result<Id> {
        self.expression(dag)
    }
}

/// The machine side, which can also rename parts of registers.
pub trait MachineFront: Front {
    fn subregister(&self, dag: &Dag) -> Result<Subregister>;

    /// The types that a register class holds, if they are known.
    fn class_types(&self, class: &Dag) -> Option<Vec<ValueType>>;

    /// LLVM's target-independent pseudo-instructions. `None` if the DAG is not one.
    fn generic_instruction(&mut self, dag: &Dag) -> Result<Option<Id>> {
        let (op, values, class): (Op, Vec<&Dag>, _) = match (dag.word(), &dag.operands[..]) {
            ("IMPLICIT_DEF", []) => (Op::Undefined, vec![], None),
            ("COPY", [value]) => (Op::Copy, vec![value], None),
            ("COPY_TO_REGCLASS", [value, class]) => (Op::Copy, vec![value], Some(class)),
            ("EXTRACT_SUBREG", [whole, at]) => {
                (Op::Extract(self.subregister(at)?), vec![whole], None)
            }
            ("INSERT_SUBREG", [whole, part, at]) => {
                (Op::Insert(self.subregister(at)?), vec![whole, part], None)
            }
            ("REG_SEQUENCE", all @ [_, _, ..]) => {
                let (class, pairs) = all.split_at(all.len() % 2);
                let places = pairs.chunks(2).map(|pair| self.subregister(&pair[1]));
                let op = Op::Sequence(places.collect::<Result<_>>()?);
                (op, pairs.iter().step_by(2).collect(), class.first())
            }
            (word, given) => {
                return match word {
                    "IMPLICIT_DEF" => Err(wrong_count(dag, 0, given.len())),
                    "COPY" => Err(wrong_count(dag, 1, given.len())),
                    "INSERT_SUBREG" => Err(wrong_count(dag, 3, given.len())),
                    "COPY_TO_REGCLASS" | "EXTRACT_SUBREG" | "REG_SEQUENCE" => {
                        Err(wrong_count(dag, 2, given.len()))
                    }
                    _ => Ok(None),
                };
            }
        };
        let operands = values
            .into_iter()
            .map(|value| self.value(value))
            .collect::<Result<_>>()?;
        let id = self.builder().push(op, operands, dag);
        if let Some(types) = class.and_then(|class| self.class_types(class)) {
            self.builder().restrict(id, types);
        }
        self.builder().bind(id, dag).map(Some)
    }
}
