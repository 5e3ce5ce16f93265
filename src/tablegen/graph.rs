//! A rewrite as one graph: the source, its guards, and the machine instructions.

use std::sync::Arc;

use serde::Serialize;

use super::dag::Span;
use super::float_mode::FloatMode;
use super::llvm::{Encoding, Real};
use super::nodes::memory::Access;
use super::nodes::{Condition, Definition, Flag};
use super::reader::is_line_end;
use super::value_type::ValueType;
use crate::diagnostic::Diagnostic;

/// An index into the nodes. Operands come before their users.
pub type Id = usize;

#[derive(Clone, Debug)]
pub struct Rewrite {
    pub nodes: Vec<Node>,
    /// Known for every node that the source side gives a value.
    pub types: Vec<Option<ValueType>>,
    pub source: Id,
    /// Booleans that are true wherever the rewrite is applied.
    pub guards: Vec<Id>,
    pub result: Id,
    /// The hooks whose models were used.
    pub hooks: Vec<String>,
    /// What a proof of it leaves out.
    pub notes: Vec<String>,
    /// Whether the source differs between lanes, if a guard asks.
    pub divergence: Option<Id>,
    /// Every `i1` in a register is a lane mask, as it is to LLVM's AMDGPU back end.
    pub has_lane_masks: bool,
    /// What its predicates ask for. See [`Rewrite::float_mode`].
    pub asked_mode: FloatMode,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub operands: Vec<Id>,
    pub flags: Vec<&'static Flag>,
    pub name: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Op {
    /// An immediate is any constant, so the compiler can compute with it.
    Input {
        is_immediate: bool,
    },
    Constant(i128),
    Source(&'static Definition),
    /// It reaches memory. A rewrite has at most one.
    Access(Access),
    /// Something that only the compiler knows, such as how many users a node has.
    Unknown,
    /// Operands of `setcc` and `sext_inreg` that are not values.
    Condition(Condition),
    Type(ValueType),

    Instruction(Instruction),
    /// The one-bit output of its operand, an instruction: SCC, or a carry.
    Flag,
    /// An integer in the machine's code, as wide as the operand that it fills.
    Literal(i128),
    /// Its operand as a number in the code, and not in a register.
    Immediate,
    /// One that an LLVM pattern names, by its `HWEncoding`.
    Register(u64),
    /// Its operand's bits, whatever their type.
    Copy,
    Undefined,
    Extract(Subregister),
    Insert(Subregister),
    /// One place for each operand.
    Sequence(Vec<Subregister>),
}

#[derive(Clone, Debug)]
pub enum Instruction {
    /// The spec's name for it. The operands are the opcode's inputs.
    Mnemonic(String),
    /// An R600 record's bits, whatever the spec takes them to mean.
    Encoded(Encoding),
    /// Likewise for the AMDGPU back end.
    Real(Arc<Real>),
}

/// In bits.
#[derive(Clone, Copy, Debug)]
pub struct Subregister {
    pub offset: u32,
    pub size: u32,
}

impl Op {
    /// Whether the source side gives it a type and a value.
    pub fn is_source_value(&self) -> bool {
        matches!(
            self,
            Op::Input { .. } | Op::Constant(_) | Op::Source(_) | Op::Access(_) | Op::Unknown
        )
    }
}

impl Rewrite {
    /// The root and every node below it, in the graph's order.
    pub fn below(&self, root: Id) -> Vec<Id> {
        let mut is_used = vec![false; root + 1];
        is_used[root] = true;
        for id in (0..=root).rev() {
            if is_used[id] {
                self.nodes[id]
                    .operands
                    .iter()
                    .for_each(|&operand| is_used[operand] = true);
            }
        }
        (0..=root).filter(|&id| is_used[id]).collect()
    }

    pub fn access(&self) -> Option<&Access> {
        self.nodes.iter().find_map(|node| match &node.op {
            Op::Access(access) => Some(access),
            _ => None,
        })
    }

    /// False if all that the source does is to change memory.
    pub fn has_value(&self) -> bool {
        !matches!(self.nodes[self.source].op, Op::Access(access) if !access.has_value)
    }

    /// Of a source value.
    pub fn width(&self, id: Id) -> u32 {
        self.types[id].expect("source values have types").width()
    }

    /// Whether it puts at most one instruction for at most one node.
    pub fn is_one_node(&self) -> bool {
        let count = |root, is_counted: fn(&Op) -> bool| {
            let nodes = self.below(root).into_iter();
            nodes.filter(|&id| is_counted(&self.nodes[id].op)).count()
        };
        count(self.source, |op| {
            matches!(op, Op::Source(_) | Op::Access(_))
        }) <= 1
            && count(self.result, |op| matches!(op, Op::Instruction(_))) <= 1
    }

    /// Whether the compiler knows the node's value.
    pub fn is_known_early(&self, id: Id) -> bool {
        let varies = |&id: &Id| {
            matches!(
                self.nodes[id].op,
                Op::Input {
                    is_immediate: false
                }
            )
        };
        self.nodes[id].op.is_source_value() && !self.below(id).iter().any(varies)
    }
}

/// What a pattern is about. Of two classes that both fit, the later one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Move,
    Integer,
    Float,
    Other,
    Intrinsic,
    Memory,
    Image,
}

impl Class {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn named(name: &str) -> Option<Class> {
        use Class::*;
        let all = [Move, Integer, Float, Other, Intrinsic, Memory, Image];
        all.into_iter().find(|class| class.name() == name)
    }
}

pub type Result<T> = std::result::Result<T, Problem>;

/// Why a rewrite cannot be put to the prover.
#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    /// Where the author went wrong. `None` if the text is right but is beyond the model.
    pub fault: Option<Span>,
}

impl Problem {
    pub fn invalid(span: &Span, message: impl Into<String>) -> Problem {
        Problem {
            message: message.into(),
            fault: Some(span.clone()),
        }
    }

    pub fn unsupported(message: impl Into<String>) -> Problem {
        Problem {
            message: message.into(),
            fault: None,
        }
    }

    /// `text` is the whole file that the span refers to.
    pub fn diagnostic(&self, file: &str, text: &str) -> Diagnostic {
        let Span { start, end } = self.fault.clone().unwrap_or_default();
        let line_start = text[..start].rfind(is_line_end).map_or(0, |at| at + 1);
        let line = text[line_start..]
            .split(is_line_end)
            .next()
            .unwrap_or_default();
        Diagnostic {
            file: file.into(),
            line: line_number(text, start),
            text: line.into(),
            span: start - line_start..line.len().min(end - line_start),
            message: self.message.clone(),
        }
    }
}

pub(super) fn line_number(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(is_line_end).count() - before.matches("\r\n").count()
}
