//! Runs instructions through the spec, giving terms.
//!
//! [`Semantics::step`] is the only place that says how operands are fetched and how EXEC masks a
//! write. Its users differ only in where values come from: constants, variables that z3 then
//! evaluates, or the unknown inputs of a proof.

mod concrete;
mod lane;
mod step;

use std::sync::OnceLock;

pub use concrete::Evaluator;
pub use lane::LaneMachine;

use crate::codec::{Argument, Bundle, DecodeError, Form, Isa, Operand};
use crate::spec::{self, Meaning};
use crate::state::{Register, Stop};

/// The registers that an operand names, lowest first.
pub fn registers_of(argument: Argument<'_>) -> impl Iterator<Item = Register> {
    (0..argument.bits.div_ceil(32)).filter_map(move |word| match argument.operand {
        Operand::Scalar(first) => Some(Register::Scalar(first + word as u8)),
        Operand::Vector(first) => Some(Register::Vector(first + word as u16)),
        _ => None,
    })
}

/// The meanings of a target's opcodes, each lowered when it is first used.
pub struct Semantics<'a> {
    isa: &'a Isa,
    meanings: Vec<OnceLock<spec::Result<Option<Meaning>>>>,
}

impl<'a> Semantics<'a> {
    /// Type-checks an edited spec at once, so that its errors are not met halfway through a run.
    pub fn new(isa: &'a Isa) -> spec::Result<Semantics<'a>> {
        let meanings = isa
            .spec()
            .opcodes()
            .iter()
            .map(|_| OnceLock::new())
            .collect();
        let semantics = Semantics { isa, meanings };
        if !isa.spec().is_embedded() {
            semantics.validate()?;
        }
        Ok(semantics)
    }

    pub fn isa(&self) -> &'a Isa {
        self.isa
    }

    pub fn validate(&self) -> spec::Result<()> {
        self.isa.forms().try_for_each(|form| {
            self.lowered(form)
                .as_ref()
                .map(|_| ())
                .map_err(Clone::clone)
        })
    }

    /// The error is the reason why the opcode is unsupported.
    pub fn meaning(&self, form: &Form) -> Result<&Meaning, String> {
        match self.lowered(form) {
            Ok(Some(meaning)) => Ok(meaning),
            Err(error) => Err(error.to_string()),
            Ok(None) => {
                let spec = self.isa.spec();
                let reason = spec.reason_unsupported(&spec.opcodes()[form.opcode.declaration]);
                Err(format!("{}: {reason}", form.opcode.mnemonic))
            }
        }
    }

    fn lowered(&self, form: &Form) -> &spec::Result<Option<Meaning>> {
        let (spec, opcode) = (self.isa.spec(), &form.opcode);
        self.meanings[opcode.declaration].get_or_init(|| {
            spec.meaning(
                &spec.opcodes()[opcode.declaration],
                self.isa.target(),
                opcode.is_vector,
            )
        })
    }

    /// `pc` must be inside the code.
    fn fetch(&self, code: &[u8], pc: u64) -> Result<Bundle<'a>, Stop> {
        if !pc.is_multiple_of(4) {
            return Err(Stop::Fault(format!(
                "a jump to {pc:#x}, which is not a multiple of 4"
            )));
        }
        self.isa
            .fetch(&code[pc as usize..])
            .map_err(|error| match error {
                DecodeError::Undecodable { .. } => {
                    Stop::Unsupported(format!("at {pc:#x}: {error}"))
                }
                _ => Stop::Fault(format!("at {pc:#x}: {error}")),
            })
    }
}
