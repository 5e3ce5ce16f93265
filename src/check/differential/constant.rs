//! The causes for constants that go wrong. Tools read and print a constant by its operand's type,
//! whatever the format.

use super::cause::Cause;
use super::naming::{join, unit};
use crate::codec::{Form, Inst, OperandClass, Slot};
use crate::finding::Severity;
use crate::spec::{Kind, Type};

pub const INLINE_FLOAT: &str = "inline float";

/// A constant in an instruction.
#[derive(Clone)]
pub struct Constant<'a> {
    pub form: &'a Form,
    /// That of its selector, such as `inline integer` or `forced literal`.
    pub kind: String,
    pub ty: Type,
    /// Its operand can be nothing but a literal, and so has no selector to be decoded from.
    pub is_fixed: bool,
}

impl<'a> Constant<'a> {
    /// `None` if the slot holds a register.
    pub fn of(inst: &Inst<'a>, form: &'a Form, slot: &Slot) -> Option<Self> {
        let OperandClass::Constant { kind, ty } = inst.operand_class(form, slot) else {
            return None;
        };
        let is_fixed = !slot.field.fits(0);
        Some(Constant {
            form,
            kind,
            ty,
            is_fixed,
        })
    }

    /// `new` is the kind of operand that it becomes.
    pub fn changed(&self, severity: Severity, new: &str) -> Cause {
        let [kind, new] = [&self.kind, new].map(|kind| kind.trim_start_matches("forced "));
        let what = |operand| format!("changes the value of a constant on {operand}: {kind}");
        let mut cause = Cause::new(severity, kind, what(self.operand(self.reading())));
        cause.title = format!("{} to {new}", what(self.operand(self.ty)));
        cause
    }

    /// An inline float is spelt by the type of one element.
    pub fn refused_float(&self) -> Cause {
        let element = Type {
            elements: 1,
            ..self.reading()
        };
        let key = format!("refuses legal code with {INLINE_FLOAT} on {element}");
        let mut cause = Cause::new(Severity::Medium, INLINE_FLOAT, key);
        // A tool that takes it for no such operand prints a literal where it can.
        if self.is_uncertain() {
            cause.key = self.changed(Severity::Medium, "literal").key;
        }
        cause
    }

    /// The spec does not know what an inline float is worth to a 16-bit integer.
    pub fn is_uncertain(&self) -> bool {
        self.ty.bits() == 16 && !self.ty.is_float()
    }

    /// One type for all that read such a constant alike. Signs matter only where a literal is
    /// widened, and a literal is the same bits to any pair of floats.
    fn reading(&self) -> Type {
        let kind = match self.ty.kind {
            Kind::Signed if self.ty.element_bits < 64 => Kind::Unsigned,
            Kind::BrainFloat if self.ty.elements > 1 && self.kind != INLINE_FLOAT => Kind::Float,
            kind => kind,
        };
        Type { kind, ..self.ty }
    }

    /// What a packed constant is worth depends on whether `op_sel` can spread it.
    fn operand(&self, ty: Type) -> String {
        match self.is_fixed {
            true if ty.is_float() => "a fixed float".to_owned(),
            true => "a fixed integer".to_owned(),
            false => format!(
                "{ty}{}",
                join(" in ", (ty.elements > 1).then(|| unit(self.form)))
            ),
        }
    }
}
