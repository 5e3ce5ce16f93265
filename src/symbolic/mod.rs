//! Runs instructions through the spec, giving terms.
//!
//! [`Semantics::step`] is the only place that says how operands are fetched and how EXEC masks a
//! write. Its users differ only in where values come from: constants, variables that z3 then
//! evaluates, or the unknown inputs of a proof.

mod concrete;
mod evaluation;
pub mod function;
mod hooks;
mod inputs;
mod lane;
mod memory;
mod operand;
mod paths;
mod r600;
mod refusal;
mod start;
mod step;
mod values;

use std::collections::BTreeSet;
use std::sync::OnceLock;

pub use inputs::{Access, Cell};
pub use lane::LaneMachine;
pub use memory::{Byte, Memory};
pub use paths::{Ending, Exit};
pub use start::{Extent, Start};
pub use values::Evaluator;

use crate::codec::{Argument, Bundle, Clause, DecodeError, Form, Isa, Operand};
use crate::spec::{self, Fault, Meaning};
use crate::state::{Register, Stop};
use hooks::Hooks;
use operand::HalfWrite;

/// The registers that an operand names, lowest first.
pub fn registers_of(argument: Argument<'_>) -> impl Iterator<Item = Register> {
    (0..argument.bits.div_ceil(32)).filter_map(move |word| match argument.operand {
        Operand::Scalar(first) => Some(Register::Scalar(first + word as u8)),
        Operand::Vector(first) => Some(Register::Vector(first + word as u16)),
        _ => None,
    })
}

/// The freedom that orders the lanes of an instruction that stores.
const LANE_ORDER: &str = "lane_order";

/// The meanings of a target's opcodes, each lowered when it is first used.
pub struct Semantics<'a> {
    isa: &'a Isa,
    meanings: Vec<OnceLock<spec::Result<Option<Meaning>>>>,
    half_writes: Vec<OnceLock<Option<HalfWrite>>>,
    hooks: OnceLock<spec::Result<Hooks>>,
    fault: Option<&'a Fault<'a>>,
}

impl<'a> Semantics<'a> {
    /// Type-checks an edited spec at once, so that its errors are not met halfway through a run.
    pub fn new(isa: &'a Isa) -> spec::Result<Semantics<'a>> {
        let semantics = Semantics::unchecked(isa);
        if !isa.spec().is_embedded() {
            semantics.validate(|_| true)?;
        }
        Ok(semantics)
    }

    /// An opcode whose semantics have an error is `unsupported`.
    pub fn unchecked(isa: &'a Isa) -> Semantics<'a> {
        let opcodes = isa.spec().opcodes();
        Semantics {
            isa,
            meanings: opcodes.iter().map(|_| OnceLock::new()).collect(),
            half_writes: opcodes.iter().map(|_| OnceLock::new()).collect(),
            hooks: OnceLock::new(),
            fault: None,
        }
    }

    pub fn with_fault(isa: &'a Isa, fault: &'a Fault<'a>) -> Semantics<'a> {
        Semantics {
            fault: Some(fault),
            ..Semantics::unchecked(isa)
        }
    }

    pub fn isa(&self) -> &'a Isa {
        self.isa
    }

    pub fn validate(&self, is_wanted: impl Fn(&Form) -> bool) -> spec::Result<()> {
        let mut wanted = self.isa.forms().filter(|form| is_wanted(form));
        wanted.try_for_each(|form| self.validate_opcode(form))
    }

    pub fn validate_opcode(&self, form: &Form) -> spec::Result<()> {
        self.hooks()?;
        self.lowered(form).as_ref().map(drop).map_err(Clone::clone)
    }

    /// The error is the reason why the opcode is unsupported.
    pub fn meaning(&self, form: &Form) -> Result<&Meaning, String> {
        let (spec, mnemonic) = (self.isa.spec(), &form.opcode.mnemonic);
        match self.lowered(form) {
            Ok(Some(meaning)) => match meaning.never_modelled() {
                Some(what) => Err(format!("{mnemonic}: the spec does not model {what}")),
                None => Ok(meaning),
            },
            Err(error) => Err(error.to_string()),
            Ok(None) => {
                let reason = spec.reason_unsupported(&spec.opcodes()[form.opcode.declaration]);
                Err(format!("{mnemonic}: {reason}"))
            }
        }
    }

    /// The meaning of the opcode that has these forms, and the hooks that they call for.
    pub fn meanings_behind(&self, forms: &[&Form]) -> Vec<&Meaning> {
        let mut meanings = Vec::from_iter(self.meaning(forms[0]));
        // R600 fetches its operands in its own way.
        if let (Ok(hooks), false) = (self.hooks(), self.isa.is_r600()) {
            let indexes = hooks
                .register_index
                .iter()
                .filter(|_| forms[0].opcode.is_vector);
            for hook in forms.iter().flat_map(|form| hooks.of(form)).chain(indexes) {
                if !meanings.iter().any(|known| std::ptr::eq(*known, hook)) {
                    meanings.push(hook);
                }
            }
        }
        meanings
    }

    /// Those that can bear on an instruction of this form.
    pub fn freedoms(&self, form: &Form) -> BTreeSet<&str> {
        let Ok(meaning) = self.meaning(form) else {
            return BTreeSet::new();
        };
        let own = (self.meanings_behind(&[form]).into_iter()).flat_map(Meaning::freedoms);
        let has_order = form.opcode.is_vector && !meaning.stores.is_empty();
        own.chain(has_order.then_some(LANE_ORDER)).collect()
    }

    fn lowered(&self, form: &Form) -> &spec::Result<Option<Meaning>> {
        let (spec, opcode) = (self.isa.spec(), &form.opcode);
        self.meanings[opcode.declaration].get_or_init(|| {
            spec.meaning(
                &spec.opcodes()[opcode.declaration],
                self.isa.target(),
                opcode.is_vector,
                self.fault,
            )
        })
    }

    fn hooks(&self) -> spec::Result<&Hooks> {
        let hooks = self.hooks.get_or_init(|| Hooks::new(self.isa, self.fault));
        hooks.as_ref().map_err(Clone::clone)
    }

    /// `None` if the spec does not say.
    fn half_write(&self, form: &Form) -> Option<HalfWrite> {
        *self.half_writes[form.opcode.declaration].get_or_init(|| {
            Some(HalfWrite {
                keeps_other: self.isa.has_trait(form, "keeps_other_half")?,
                is_upper: self.isa.has_trait(form, "writes_upper_half")?,
            })
        })
    }

    /// `pc` must be inside the code.
    fn fetch(&self, code: &[u8], pc: u64) -> Result<Bundle<'a>, Stop> {
        if !pc.is_multiple_of(4) {
            return Err(Stop::Fault(format!(
                "a jump to {pc:#x}, which is not a multiple of 4"
            )));
        }
        let bundle = self.isa.fetch(&code[pc as usize..]);
        bundle.map_err(|error| undecoded(error, pc))
    }

    fn fetch_in(&self, clause: Clause, code: &[u8], pc: u64) -> Result<Bundle<'a>, Stop> {
        let bundle = self.isa.fetch_in(clause, &code[pc as usize..]);
        bundle.map_err(|error| undecoded(error, pc))
    }
}

fn undecoded(error: DecodeError<'_>, pc: u64) -> Stop {
    match error {
        DecodeError::Undecodable { .. } => Stop::Unsupported(format!("at {pc:#x}: {error}")),
        _ => Stop::Fault(format!("at {pc:#x}: {error}")),
    }
}
