//! Lane masks, seen from one lane.
//!
//! A mask that a vector instruction writes is a new variable, of which only this lane's bit is
//! known. Scalar code combines masks bit by bit, so the lane's bit of the result is a boolean
//! formula, and no shift by the lane's number reaches the solver.

use rustc_hash::FxHashMap;

use crate::symbolic::operand::bit;
use crate::term::{Binary, Decisions, Node, Term, Terms, Unary};

#[derive(Clone, Copy)]
struct Source {
    own: Term,
    /// Its other bits are among these.
    lanes: Term,
    /// Each of `lanes` has the bit `own`.
    is_uniform: bool,
}

/// A whole mask, or the word of it with this number.
type Part = (Term, Option<u32>);

/// One lane's bit of each mask that it has been asked for.
struct View {
    /// `None` for some lane other than the one that is modelled.
    lane: Option<Term>,
    bits: FxHashMap<Part, Term>,
}

pub struct Masks {
    wave_size: u32,
    sources: FxHashMap<Term, Source>,
    own: View,
    are_masks: FxHashMap<Term, bool>,
    are_empty: FxHashMap<Term, Term>,
}

impl Masks {
    pub fn new(lane: Term, wave_size: u32) -> Masks {
        Masks {
            wave_size,
            sources: FxHashMap::default(),
            own: View::of(Some(lane)),
            are_masks: FxHashMap::default(),
            are_empty: FxHashMap::default(),
        }
    }

    pub fn fresh(&mut self, terms: &mut Terms, own: Term, lanes: Term, is_uniform: bool) -> Term {
        let mask = terms.fresh("mask", self.wave_size);
        let source = Source {
            own,
            lanes,
            is_uniform,
        };
        self.sources.insert(mask, source);
        mask
    }

    pub fn own_bit(&mut self, terms: &mut Terms, mask: Term) -> Term {
        let mask = terms.resize(mask, self.wave_size);
        self.own.bit(terms, &self.sources, (mask, None))
    }

    /// With each test of a mask against zero put in terms of lanes.
    pub fn with_tests_by_lane(
        &mut self,
        terms: &mut Terms,
        decisions: &mut Decisions,
        root: Term,
    ) -> Term {
        let no_lanes = Term::zero(self.wave_size);
        terms.replace(root, |terms, _, node| match node {
            Node::Binary(Binary::Eq, mask, zero)
                if zero == no_lanes && self.is_mask(terms, mask) =>
            {
                Some(self.is_empty(terms, decisions, mask))
            }
            _ => None,
        })
    }

    /// Whether the boolean is such a test, or its negation.
    pub fn is_test(&mut self, terms: &Terms, boolean: Term) -> bool {
        match terms.node(boolean) {
            Some(Node::Unary(Unary::Not, opposite)) => self.is_test(terms, opposite),
            Some(Node::Binary(Binary::Eq, mask, _)) => self.is_mask(terms, mask),
            _ => false,
        }
    }

    /// If any other lane's bit is set, one such lane shows it. Nothing more is known of that lane.
    fn is_empty(&mut self, terms: &mut Terms, decisions: &mut Decisions, mask: Term) -> Term {
        if let Some(known) = self.are_empty.get(&mask) {
            return *known;
        }
        let own = self.own_bit(terms, mask);
        let other = View::of(None).bit(terms, &self.sources, (mask, None));
        let either = terms.or(own, other);
        let has_lane = match decisions.of(terms, either) == decisions.of(terms, own) {
            true => own,
            false => either,
        };
        let is_empty = terms.not(has_lane);
        self.are_empty.insert(mask, is_empty);
        is_empty
    }

    fn is_mask(&mut self, terms: &Terms, term: Term) -> bool {
        if let Some(known) = self.are_masks.get(&term) {
            return *known;
        }
        let is_mask = match terms.node(term) {
            Some(Node::Unary(Unary::Not, a) | Node::Extract { from: a, .. }) => {
                self.is_mask(terms, a)
            }
            Some(
                Node::Binary(Binary::And | Binary::Or | Binary::Xor, a, b)
                | Node::Ite(_, a, b)
                | Node::Concat { high: a, low: b },
            ) => self.is_mask(terms, a) || self.is_mask(terms, b),
            _ => self.sources.contains_key(&term),
        };
        self.are_masks.insert(term, is_mask);
        is_mask
    }
}

impl View {
    fn of(lane: Option<Term>) -> View {
        View {
            lane,
            bits: FxHashMap::default(),
        }
    }

    /// Of a word, it is the lane's bit if the lane is in that word.
    fn bit(&mut self, terms: &mut Terms, sources: &FxHashMap<Term, Source>, part: Part) -> Term {
        if let Some(known) = self.bits.get(&part) {
            return *known;
        }
        let (mask, word) = part;
        let result = match (terms.node(mask), sources.get(&mask)) {
            _ if mask == Term::zero(mask.width()) => Term::FALSE,
            _ if mask == Term::ones(mask.width()) => Term::TRUE,
            (_, Some(source)) if self.lane.is_some() => source.own,
            (_, Some(source)) => {
                let takes_part = self.bit(terms, sources, (source.lanes, None));
                let value = match source.is_uniform {
                    true => source.own,
                    false => terms.fresh("other_lane", 1),
                };
                terms.and(takes_part, value)
            }
            (Some(Node::Unary(Unary::Not, a)), _) => {
                let a = self.bit(terms, sources, (a, word));
                terms.not(a)
            }
            (Some(Node::Binary(op @ (Binary::And | Binary::Or | Binary::Xor), a, b)), _) => {
                let [a, b] = [a, b].map(|operand| self.bit(terms, sources, (operand, word)));
                terms.binary(op, a, b)
            }
            (Some(Node::Ite(condition, a, b)), _) => {
                let [a, b] = [a, b].map(|operand| self.bit(terms, sources, (operand, word)));
                terms.ite(condition, a, b)
            }
            (Some(Node::SignExtend(sign)), _) if sign.width() == 1 => sign,
            (Some(Node::Extract { from, low }), _)
                if from.width() == 64 && word.is_some_and(|word| low == 32 * word) =>
            {
                self.bit(terms, sources, (from, None))
            }
            (Some(Node::Concat { high, low }), _) if (high.width(), low.width()) == (32, 32) => {
                let high = self.bit(terms, sources, (high, Some(1)));
                let low = self.bit(terms, sources, (low, Some(0)));
                let is_high = match self.lane {
                    Some(lane) => terms.extract(lane, 5, 5),
                    None => terms.fresh("other_lane", 1),
                };
                terms.ite(is_high, high, low)
            }
            _ => match self.lane {
                Some(lane) => {
                    let place = terms.resize(lane, mask.width().ilog2());
                    bit(terms, mask, place)
                }
                None => terms.fresh("other_lane", 1),
            },
        };
        self.bits.insert(part, result);
        result
    }
}
