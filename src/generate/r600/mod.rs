//! Well-formed Evergreen and Cayman code, with states to run it from.
//!
//! Most of what these instructions change is in no register: the previous results, the predicate,
//! the LDS queue, the stack. So each case sets such state up before the instruction, and copies it
//! to registers after it.

mod alu;
mod draft;
mod flow;
mod machine;
mod memory;

use super::{Dice, Program};
use crate::codec::{Form, Isa};
pub use alu::stands_alone;
use draft::Draft;

/// Code that runs these forms. `None` if the spec lacks an opcode or a field that it needs.
pub fn case(isa: &Isa, forms: &[&Form], dice: &mut impl Dice) -> Option<Program> {
    let mut draft = Draft::new(isa, dice);
    forms.iter().try_for_each(|form| draft.exercise(form))?;
    draft.finish(forms.first().copied())
}

/// For the opcodes that have more behaviours than a few cases reach: a RAT's operations, the
/// formats of a fetch, and the paths of control flow.
pub fn further_cases(isa: &Isa, form: &Form, dice: &mut impl Dice) -> Vec<Program> {
    let count = match form.opcode.id.as_str() {
        "MEM_RAT" => 240,
        "VTX_FETCH" => 120,
        _ if form.clause == "cf" && !form.opcode.is_vector => 24,
        _ => 0,
    };
    let is_richest =
        |other: &&Form| other.opcode.id == form.opcode.id && other.name == "rat_atomic";
    let form = isa.forms().find(is_richest).unwrap_or(form);
    (0..count)
        .filter_map(|_| case(isa, &[form], dice))
        .collect()
}

/// A program with nested control flow around some of these forms.
pub fn mixed_case(isa: &Isa, forms: &[&Form], dice: &mut impl Dice) -> Option<Program> {
    let mut draft = Draft::new(isa, dice);
    // A barrier needs every wave, and several waves would race in all else.
    let is_wanted = |form: &&Form| form.opcode.id != "GROUP_BARRIER";
    let chosen = (0..4).map(|_| draft.dice.pick(forms));
    let chosen = chosen.filter(is_wanted).collect();
    draft.pending = chosen;
    while let Some(form) = draft.pending.pop() {
        draft.random_construct()?;
        draft.exercise(form)?;
    }
    draft.finish(None)
}

impl<'a, D: Dice> Draft<'a, D> {
    fn exercise(&mut self, form: &'a Form) -> Option<()> {
        match (form.clause.as_str(), form.opcode.is_vector) {
            ("alu", _) => self.exercise_alu(form),
            ("fetch", _) => self.exercise_fetch(form),
            (_, true) => self.exercise_write(form),
            (_, false) => self.exercise_flow(form),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::spec::Spec;
    use crate::symbolic::{Evaluator, Semantics};

    /// Only the cache has atomics, and no manual says what a kill does to the active mask.
    fn is_modelled(form: &&Form) -> bool {
        let id = &form.opcode.id;
        let is_uncached_atomic = id.ends_with("CACHELESS") && !form.name.contains("store");
        !(is_uncached_atomic || id.starts_with("KILL") && form.name == "op2_exec")
    }

    /// The engines would also agree on a program that faults, and that would test nothing.
    #[test]
    fn every_case_runs_to_its_end() {
        let mut problems = BTreeMap::new();
        for processor in ["cypress", "cayman"] {
            let spec = Spec::embedded();
            let isa = Isa::new(spec.clone(), spec.target(processor, "").unwrap()).unwrap();
            let semantics = Semantics::new(&isa).unwrap();
            let forms = Vec::from_iter(isa.forms().filter(|form| semantics.meaning(form).is_ok()));
            let dice = &mut fastrand::Rng::with_seed(1);
            for form in forms.iter().copied().filter(is_modelled) {
                let cases = [case(&isa, &[form], dice), mixed_case(&isa, &[form], dice)];
                for case in cases {
                    let ending = case.ok_or("no case".to_owned()).and_then(|case| {
                        let Program {
                            code,
                            mut machine,
                            choices,
                        } = case.thinned(dice);
                        let ending =
                            semantics.run(Evaluator::Folding, &code, &mut machine, &choices, 2048);
                        ending.map_err(|stop| stop.to_string())
                    });
                    problems.extend(
                        ending
                            .err()
                            .map(|why| (format!("{processor} {}", form.opcode.id), why)),
                    );
                }
            }
        }
        assert!(problems.is_empty(), "{problems:#?}");
    }
}
