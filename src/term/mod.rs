//! Bit-vector terms: hash-consed, simplified as they are built, and evaluated.
//!
//! Constants live in the [`Term`] itself, not in the pool. The same builders therefore serve for
//! proofs and for concrete runs, and a concrete run of any length allocates nothing.

mod array;
mod decision;
mod float;
mod fold;
#[cfg(test)]
pub mod random;
mod schedule;
mod shorthand;
mod simplify;
mod template;

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

pub use array::Array;
pub use decision::{Decision, Decisions};
pub use float::{Float, FloatOp, Format, Function, Rounding};
pub use fold::{mask, signed};
pub use template::Template;

pub const MAX_WIDTH: u32 = 128;

/// A bit-vector of 1 to 128 bits: a constant, or a handle into the [`Terms`] that built it.
/// A boolean is one bit wide.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    /// First, so that constants sort last.
    node: u32,
    width: u32,
    /// Two halves, because a `u128` would pad the struct from 24 bytes to 32.
    value: [u64; 2],
}

impl Term {
    const CONSTANT: u32 = u32::MAX;
    pub const FALSE: Term = Term::bool(false);
    pub const TRUE: Term = Term::bool(true);

    /// The low `width` bits of `value`.
    #[inline]
    pub const fn constant(value: u128, width: u32) -> Term {
        assert!(1 <= width && width <= MAX_WIDTH);
        let value = value & mask(width);
        Term {
            node: Term::CONSTANT,
            width,
            value: [value as u64, (value >> 64) as u64],
        }
    }

    #[inline]
    pub const fn bool(value: bool) -> Term {
        Term::constant(value as u128, 1)
    }

    #[inline]
    pub const fn zero(width: u32) -> Term {
        Term::constant(0, width)
    }

    #[inline]
    pub const fn ones(width: u32) -> Term {
        Term::constant(u128::MAX, width)
    }

    #[inline]
    pub fn width(self) -> u32 {
        self.width
    }

    #[inline]
    pub fn as_constant(self) -> Option<u128> {
        (self.node == Term::CONSTANT)
            .then(|| u128::from(self.value[0]) | u128::from(self.value[1]) << 64)
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_constant() {
            Some(value) => write!(out, "{value:#x}:{}", self.width),
            None => write!(out, "%{}:{}", self.node, self.width),
        }
    }
}

/// The result is as wide as the operand. The zero counts give that width for 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Not,
    Neg,
    Popcount,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
}

/// As in SMT-LIB: the operands are equally wide, and every operation is total.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
}

impl Binary {
    #[inline]
    fn result_width(self, operand_width: u32) -> u32 {
        match self {
            Binary::Eq | Binary::Ult | Binary::Slt => 1,
            _ => operand_width,
        }
    }
}

/// How a term was made. Zero extension is a `Concat` with zeros. `T` names an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node<T = Term> {
    /// Variables are numbered in order of creation.
    Variable(u32),
    Unary(Unary, T),
    Binary(Binary, T, T),
    Ite(T, T, T),
    Extract {
        from: T,
        low: u32,
    },
    Concat {
        high: T,
        low: T,
    },
    SignExtend(T),
    Float(Float<T>),
    /// A byte of an [`Array`]'s first contents.
    Select {
        array: &'static str,
        address: T,
    },
}

impl<T: Copy> Node<T> {
    #[inline]
    pub fn map<U>(self, mut f: impl FnMut(T) -> U) -> Node<U> {
        match self {
            Node::Variable(number) => Node::Variable(number),
            Node::Unary(op, a) => Node::Unary(op, f(a)),
            Node::Binary(op, a, b) => Node::Binary(op, f(a), f(b)),
            Node::Ite(c, a, b) => Node::Ite(f(c), f(a), f(b)),
            Node::Extract { from, low } => Node::Extract { from: f(from), low },
            Node::Concat { high, low } => Node::Concat {
                high: f(high),
                low: f(low),
            },
            Node::SignExtend(a) => Node::SignExtend(f(a)),
            Node::Float(float) => Node::Float(float.map(f)),
            Node::Select { array, address } => Node::Select {
                array,
                address: f(address),
            },
        }
    }
}

/// A pool of terms. Its builders panic on operands of the wrong width: callers check types first.
#[derive(Clone, Default)]
pub struct Terms {
    nodes: Vec<Node>,
    interned: FxHashMap<(Node, u32), u32>,
    names: Vec<String>,
    by_name: FxHashMap<String, Term>,
    /// Lent to [`Template::apply`], so that it need not allocate.
    scratch: template::Scratch,
}

impl Terms {
    pub fn new() -> Terms {
        Terms::default()
    }

    /// The variable of this name, which has one width for the life of the pool.
    pub fn var(&mut self, name: &str, width: u32) -> Term {
        if let Some(&known) = self.by_name.get(name) {
            assert_eq!(known.width, width, "variable {name} has two widths");
            return known;
        }
        let variable = self.intern(Node::Variable(self.names.len() as u32), width);
        self.names.push(name.to_owned());
        self.by_name.insert(name.to_owned(), variable);
        variable
    }

    /// A variable unlike any other, named `prefix!N`.
    pub fn fresh(&mut self, prefix: &str, width: u32) -> Term {
        let mut number = self.names.len();
        loop {
            let name = format!("{prefix}!{number}");
            if !self.by_name.contains_key(&name) {
                return self.var(&name, width);
            }
            number += 1;
        }
    }

    /// `None` unless the term is a variable.
    pub fn name(&self, term: Term) -> Option<&str> {
        match self.node(term)? {
            Node::Variable(number) => Some(&self.names[number as usize]),
            _ => None,
        }
    }

    /// `None` for a constant.
    #[inline]
    pub fn node(&self, term: Term) -> Option<Node> {
        (term.node != Term::CONSTANT).then(|| self.nodes[term.node as usize])
    }

    /// Every term that the roots are built from, except constants, each after its operands.
    pub fn reachable(&self, roots: &[Term]) -> Vec<(Term, Node)> {
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        let mut pending = roots.to_vec();
        while let Some(term) = pending.pop() {
            if let Some(node) = self.node(term)
                && seen.insert(term.node)
            {
                found.push((term, node));
                node.map(|operand| pending.push(operand));
            }
        }
        found.sort_unstable_by_key(|(term, _)| term.node);
        found
    }

    /// The variables that the roots depend on, in order of creation.
    pub fn variables(&self, roots: &[Term]) -> Vec<Term> {
        self.reachable(roots)
            .into_iter()
            .filter_map(|(term, node)| matches!(node, Node::Variable(_)).then_some(term))
            .collect()
    }

    /// The roots, with each variable replaced by what `replace` gives for it.
    pub fn substitute(&mut self, roots: &[Term], replace: impl FnMut(Term) -> Term) -> Vec<Term> {
        let arguments: Vec<Term> = self.variables(roots).into_iter().map(replace).collect();
        let mut results = Vec::new();
        Template::new(self, roots).apply(self, &arguments, &mut results);
        results
    }

    /// Rebuilds the root from the bottom up. `replace` sees each term, and its node with the operands
    /// already rebuilt, and may give another term to take its place.
    pub fn replace(
        &mut self,
        root: Term,
        mut replace: impl FnMut(&mut Terms, Term, Node) -> Option<Term>,
    ) -> Term {
        let mut rebuilt = FxHashMap::default();
        for (term, node) in self.reachable(&[root]) {
            let node = node.map(|operand| *rebuilt.get(&operand).unwrap_or(&operand));
            let new = replace(self, term, node).unwrap_or_else(|| match node {
                Node::Variable(_) => term,
                _ => self.build(node, term.width),
            });
            rebuilt.insert(term, new);
        }
        *rebuilt.get(&root).unwrap_or(&root)
    }

    fn intern(&mut self, node: Node, width: u32) -> Term {
        assert!((1..=MAX_WIDTH).contains(&width));
        let node = *self.interned.entry((node, width)).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        });
        Term {
            node,
            width,
            value: [0; 2],
        }
    }
}
