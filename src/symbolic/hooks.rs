//! The functions of `spec/operands.isa` that apply to the operands of every opcode.

use crate::codec::{Form, Isa};
use crate::spec::{self, Fault, Meaning};

/// What a spec lacks, the engines refuse.
pub struct Hooks {
    dpp16_fetch: Option<Meaning>,
    dpp8_fetch: Option<Meaning>,
    sdwa_source: Option<Meaning>,
    sdwa_result: Option<Meaning>,
    pub register_index: Option<Meaning>,
}

impl Hooks {
    pub fn new(isa: &Isa, fault: Option<&Fault<'_>>) -> spec::Result<Hooks> {
        let hook = |name: &str, widths: &[u32], result: u32| {
            isa.spec().hook(name, isa.target(), widths, result, fault)
        };
        Ok(Hooks {
            dpp16_fetch: hook("dpp16_fetch", &[], 8)?,
            dpp8_fetch: hook("dpp8_fetch", &[], 8)?,
            sdwa_source: hook("sdwa_source", &[32, 1, 1], 32)?,
            sdwa_result: hook("sdwa_result", &[32, 32], 32)?,
            register_index: hook("register_index", &[], 12)?,
        })
    }

    pub fn dpp_fetch(&self, form: &Form) -> Option<&Meaning> {
        form.slot("dpp")?;
        match form.slot("dpp8") {
            Some(_) => self.dpp8_fetch.as_ref(),
            None => self.dpp16_fetch.as_ref(),
        }
    }

    pub fn sdwa_source(&self, form: &Form) -> Option<&Meaning> {
        form.slot("sdwa").and(self.sdwa_source.as_ref())
    }

    pub fn sdwa_result(&self, form: &Form) -> Option<&Meaning> {
        form.slot("dst_sel").and(self.sdwa_result.as_ref())
    }

    /// Those that the form's modifiers call for.
    pub fn of(&self, form: &Form) -> impl Iterator<Item = &Meaning> + use<'_> {
        let hooks = [
            self.dpp_fetch(form),
            self.sdwa_source(form),
            self.sdwa_result(form),
        ];
        hooks.into_iter().flatten()
    }
}
