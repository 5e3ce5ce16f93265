//! The source nodes: their types and their meaning.
//!
//! Each is defined from LLVM's own account of it (`ISDOpcodes.h`, the LangRef, the back end's
//! constant folding), never from the instruction that it selects, or the proof would be circular.

mod amdgpu;
mod flags;
pub(super) mod float;
mod generic;
mod intrinsics;
pub mod memory;
mod profile;
#[cfg(test)]
mod tests;

use super::graph::Class;
use super::meaning::{Call, Element};
use crate::term::{Term, Terms};

pub use flags::Flag;
pub(super) use flags::Test;
pub use profile::{Profile, Role};

#[derive(Debug)]
pub struct Definition {
    /// What rule files call it, which is what LLVM's `.td` files do.
    pub name: &'static str,
    /// What identifies it in LLVM's records: an `SDNode`'s `Opcode`, or an intrinsic's name.
    pub opcodes: &'static [&'static str],
    pub profile: Profile,
    pub class: Class,
    pub(super) semantics: Semantics,
}

/// From one element of each operand, and the width of the result's elements.
pub(super) type Formula = fn(&mut Terms, &[Term], u32) -> Term;

#[derive(Clone, Copy, Debug)]
pub(super) enum Semantics {
    /// Element by element. Poison in any operand gives poison.
    Total(Formula),
    /// Likewise, but the result is also poison where the first formula is true.
    PoisonIf(Formula, Formula),
    /// Likewise, but the behaviour is undefined where the first formula is true or the second
    /// operand is poison.
    Division(Formula, Formula),
    /// Element by element, in the float mode.
    Float(float::Formula),
    Custom(fn(&mut Call) -> Vec<Element>),
}

const fn node(
    name: &'static str,
    opcodes: &'static [&'static str],
    profile: Profile,
    semantics: Semantics,
) -> Definition {
    Definition {
        name,
        opcodes,
        profile,
        class: Class::Integer,
        semantics,
    }
}

impl Definition {
    const fn class(self, class: Class) -> Definition {
        Definition { class, ..self }
    }

    pub fn all() -> impl Iterator<Item = &'static Definition> {
        generic::NODES
            .iter()
            .chain(amdgpu::NODES)
            .chain(intrinsics::NODES)
            .chain(float::NODES)
    }

    /// The number of a node's users has no bearing on its value, so `shl_oneuse` is `shl`.
    pub fn named(name: &str) -> Option<&'static Definition> {
        let name = name.strip_suffix("_oneuse").unwrap_or(name);
        Definition::all()
            .find(|node| node.name == name)
            .or_else(|| Definition::of_opcode(name))
    }

    /// Its value is the whole wave's, so it has one even in a lane that is not active.
    pub fn is_ballot(&self) -> bool {
        matches!(self.profile, Profile::Ballot)
    }

    /// Its value may depend on the float mode, unlike that of a node that only sets a sign.
    pub fn is_float_arithmetic(&self) -> bool {
        self.class == Class::Float && !matches!(self.semantics, Semantics::Total(_))
    }

    pub fn is_associative(&self) -> bool {
        [
            "add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax",
        ]
        .contains(&self.name)
    }

    /// In its first two operands.
    pub fn is_commutative(&self) -> bool {
        let families = [
            "mulh", "abd", "addsat", "mul_", "mad_", "min3", "max3", "med3",
        ];
        self.is_associative() || families.iter().any(|family| self.name.contains(family))
    }

    pub fn of_opcode(opcode: &str) -> Option<&'static Definition> {
        Definition::all().find(|node| node.opcodes.contains(&opcode))
    }
}

/// The class of a name that LLVM has and that has no definition here. Others are taken for typos.
pub fn unmodelled(name: &str) -> Option<Class> {
    const FLOAT: &str = "frem fsin fcos fpow fround fp_to_f16";
    const INTEGER: &str = "addc adde subc sube uaddo usubo saddo ssubo umullohi smullohi \
        AMDGPUurecip";
    let is_in = |list: &str| list.split(' ').any(|word| word == name);
    if ["load", "store", "atomic_"]
        .iter()
        .any(|part| name.contains(part))
    {
        Some(Class::Memory)
    } else if name.starts_with("int_") {
        Some(Class::Intrinsic)
    } else if is_in(FLOAT) {
        Some(Class::Float)
    } else {
        is_in(INTEGER).then_some(Class::Integer)
    }
}

/// A `CondCode`. The two other fields say what it is for integers, if it is for them too.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub name: &'static str,
    holds: Option<fn(&mut Terms, Term, Term) -> Term>,
    is_negated: bool,
}

impl Condition {
    /// From a `CondCode` such as `SETULT`.
    pub fn named(wanted: &str) -> Option<Condition> {
        type Test = fn(&mut Terms, Term, Term) -> Term;
        const CODES: [(&str, &str, Test); 6] = [
            ("SETEQ", "SETNE", |t, a, b| t.eq(a, b)),
            // Integers are never unordered, and LLVM's own fragments list these beside the above.
            ("SETUEQ", "SETUNE", |t, a, b| t.eq(a, b)),
            ("SETLT", "SETGE", |t, a, b| t.slt(a, b)),
            ("SETGT", "SETLE", |t, a, b| t.slt(b, a)),
            ("SETULT", "SETUGE", |t, a, b| t.ult(a, b)),
            ("SETUGT", "SETULE", |t, a, b| t.ult(b, a)),
        ];
        const FOR_FLOATS: [&str; 8] = [
            "SETOEQ", "SETONE", "SETOLT", "SETOLE", "SETOGT", "SETOGE", "SETO", "SETUO",
        ];
        if let Some(name) = FOR_FLOATS.into_iter().find(|&name| name == wanted) {
            return Some(Condition {
                name,
                holds: None,
                is_negated: false,
            });
        }
        CODES.into_iter().find_map(|(plain, negated, holds)| {
            let name = [plain, negated].into_iter().find(|&name| name == wanted)?;
            Some(Condition {
                name,
                holds: Some(holds),
                is_negated: name == negated,
            })
        })
    }

    pub fn is_only_for_floats(self) -> bool {
        self.holds.is_none()
    }

    fn test(self, terms: &mut Terms, a: Term, b: Term) -> Term {
        let holds = self.holds.expect("its operands are integers")(terms, a, b);
        terms.xor(holds, Term::bool(self.is_negated))
    }
}
