//! What a source that reaches memory asks of the machine, besides its value: the same memory
//! afterwards, and no fault of the machine's own.

mod pairing;
mod r600;
mod replay;
mod source;

pub use source::SourceMemory;

use super::refine::Obligation;
use crate::smt::Answer;
use crate::symbolic::Memory;
use crate::tablegen::Action;
use crate::term::Term;
use pairing::Pairing;

/// What the source did to memory.
pub struct Effects {
    pub memory: Memory,
    pub is_valid: Term,
    pub assumptions: Vec<&'static str>,
    /// The sizes of LDS and GDS.
    pub sizes: [Term; 2],
}

impl Obligation<'_> {
    /// When the machine fails the source, given when its result is wrong. A source that faults
    /// asks for nothing.
    pub fn with_effects(&mut self, is_wrong_result: Term) -> Term {
        let (Some(effects), Some(machine)) = (&self.effects, &self.machine.memory) else {
            return is_wrong_result;
        };
        let terms = &mut self.terms;
        let [own, other] = [&effects.memory, machine].map(|memory| {
            let is_refused = memory.is_refused(terms);
            terms.or(is_refused, memory.faults())
        });
        let differs = effects.memory.differs(terms, machine);
        let stops = if own == other { Term::FALSE } else { other };
        let is_wrong = terms.any([is_wrong_result, differs, stops]);
        let goes_on = terms.not(own);
        terms.and(is_wrong, goes_on)
    }

    /// Whether pairing the bytes shows that the machine never goes wrong where `context` holds.
    pub fn is_proved_by_pairing(&mut self, id: &str, context: Term, is_wrong_result: Term) -> bool {
        // Which bytes a buffer intrinsic reaches depends on its resource.
        if self
            .rewrite
            .access()
            .is_none_or(|access| matches!(access.node.action, Action::Buffer(_)))
        {
            return false;
        }
        let Answer::Sat(example) = self.can_hold(context) else {
            return false;
        };
        let (Some(effects), Some(machine)) = (&self.effects, &self.machine.memory) else {
            return false;
        };
        let terms = &mut self.terms;
        let Some(pairing) = Pairing::guess(terms, [&effects.memory, machine], &example) else {
            return false;
        };
        let (is_atypical, is_refused) = (terms.not(pairing.holds), machine.is_refused(terms));
        let strays = terms.or(is_atypical, is_refused);
        let goes_wrong = pairing.goes_wrong(terms, is_wrong_result);
        let [strays, goes_wrong_here] = [strays, goes_wrong].map(|bad| terms.and(context, bad));
        // Without the context, more patterns share the query.
        self.is_impossible(id, strays)
            && (self.is_impossible(id, goes_wrong) || self.is_impossible(id, goes_wrong_here))
    }
}
