//! Runs both sides from one state, and says what must agree.

use super::Subject;
use super::convention::Call;
use super::world::World;
use crate::ir::{self, Extension, Layout, Scalar, Type};
use crate::spec::Space;
use crate::symbolic::Cell;
use crate::symbolic::function::{Ending, LaneMemory, Touch};
use crate::term::{Format, Term, Terms};

pub const PAGE_BITS: u32 = 12;
const MOST_ACCESSES: usize = 256;

#[derive(Clone)]
pub enum Place {
    /// The cells, lowest first, from this bit on.
    Result(Vec<Cell>, u32),
    Memory(Space, Term),
    /// With whether the lane was active at the entry.
    Kept(Cell, bool),
    Activity(bool),
    Exit,
}

/// Something that the caller can see.
#[derive(Clone)]
pub struct Observation {
    pub place: Place,
    pub source: Scalar,
    pub format: Option<Format>,
    pub target: Term,
}

/// The code is wrong if both can hold.
#[derive(Clone)]
pub struct Obligation {
    pub premise: Term,
    pub claim: Term,
    /// The claim is only that the code meets this, which is not modelled.
    pub obstacle: Option<String>,
}

pub struct Comparison {
    pub call: Call,
    pub machine: Ending,
    pub source: ir::Meaning,
    pub source_memory: LaneMemory,
    /// The IR's behaviour is defined, and stays within the memory that there is.
    pub is_defined: Term,
    /// The IR says that more memory exists than it uses.
    pub may_load_anywhere: bool,
    pub observations: Vec<Observation>,
    pub obligations: Vec<Obligation>,
    /// The addresses at which the obligations compare memory. Each is any.
    pub probes: Vec<Term>,
    /// Without probes or obstacles. It is false where the IR may allow more than its terms say.
    pub is_wrong: Term,
    /// Values of the IR, each with what the machine gives for it.
    pub counterparts: Vec<[Term; 2]>,
}

impl Observation {
    pub fn differs(&self, terms: &mut Terms, target: Term) -> Term {
        let differs = terms.ne(self.source.bits, target);
        let Some(format) = self.format else {
            return differs;
        };
        let is_nan = terms.is_nan(format, target);
        let is_number = terms.not(is_nan);
        terms.ite(self.source.any_nan, is_number, differs)
    }
}

impl Comparison {
    /// The error says what is not modelled.
    pub fn new(terms: &mut Terms, subject: &Subject, mut call: Call) -> Result<Comparison, String> {
        let (semantics, function) = (subject.semantics, subject.function);
        let is_r600 = semantics.isa().is_r600();
        let machine = semantics.call(terms, &mut call.entry, &subject.routine.code);
        let nothing = LaneMemory::default();
        let mut world = World {
            is_r600,
            ids: call.ids,
            theirs: machine.as_ref().map_or(&nothing, |ending| &ending.memory),
            memory: LaneMemory::default(),
            is_outside: Term::FALSE,
            poisons: Vec::new(),
            may_load_poison: Term::FALSE,
            counterparts: Vec::new(),
        };
        // What the IR has is the better reason.
        let source = function.meaning(terms, &Layout { is_r600 }, &call.arguments, &mut world)?;
        let World {
            memory: source_memory,
            is_outside,
            mut poisons,
            may_load_poison,
            counterparts,
            ..
        } = world;
        let machine = machine.map_err(|stop| stop.to_string())?;
        if source_memory.touches.len() + machine.memory.touches.len() > MOST_ACCESSES {
            return Err(format!("over {MOST_ACCESSES} accesses to memory"));
        }
        let is_undefined = terms.or(source.undefined, is_outside);
        let mut comparison = Comparison {
            call,
            machine,
            source,
            source_memory,
            is_defined: terms.not(is_undefined),
            may_load_anywhere: (function.parameters.iter()).any(|it| it.promises.dereferenceable),
            observations: Vec::new(),
            obligations: Vec::new(),
            probes: Vec::new(),
            is_wrong: Term::FALSE,
            counterparts,
        };
        for (condition, what) in comparison.machine.obstacles.clone() {
            comparison.obligations.push(Obligation {
                premise: comparison.is_defined,
                claim: condition,
                obstacle: Some(what),
            });
        }
        comparison.compare_results(terms, function.result_extension);
        poisons.retain(|poison| *poison != Term::FALSE);
        poisons.dedup();
        comparison.compare_memory(terms, &poisons);
        if !comparison.may_load_anywhere {
            comparison.compare_pages(terms);
        }
        comparison.compare_frames(terms);
        let obstacles = comparison.machine.obstacles.iter().map(|(met, _)| *met);
        let is_excused = terms.any(obstacles.chain([may_load_poison, is_undefined]));
        comparison.is_wrong = terms.ite(is_excused, Term::FALSE, comparison.is_wrong);
        Ok(comparison)
    }

    fn register(&mut self, terms: &mut Terms, cell: Cell, was_active: bool) -> Term {
        let written = self.machine.lanes[usize::from(was_active)]
            .registers
            .get(&cell);
        (written.copied()).unwrap_or_else(|| self.call.entry.get(terms, cell))
    }

    fn compare_results(&mut self, terms: &mut Terms, extension: Extension) {
        for (slot, mut source) in self
            .call
            .results
            .clone()
            .into_iter()
            .zip(self.source.result.clone())
        {
            let words = Vec::from_iter(
                slot.cells
                    .iter()
                    .map(|cell| self.register(terms, *cell, true)),
            );
            let whole = (words[1..].iter()).fold(words[0], |low, high| terms.concat(*high, low));
            source.bits = match extension {
                Extension::None => source.bits,
                Extension::Zero => terms.zero_extend(source.bits, whole.width()),
                Extension::Sign => terms.sign_extend(source.bits, whole.width()),
            };
            let target = terms.extract(whole, slot.low + source.bits.width() - 1, slot.low);
            self.counterparts.push([source.bits, target]);
            let format = match slot.ty {
                Type::Float(format) => Some(format),
                _ => None,
            };
            let observation = Observation {
                place: Place::Result(slot.cells, slot.low),
                source,
                format,
                target,
            };
            let (premise, claim) = self.observe(terms, observation);
            self.require(terms, premise, claim);
        }
    }

    fn compare_memory(&mut self, terms: &mut Terms, poisons: &[Term]) {
        for space in [Space::Global, Space::Lds] {
            let memories = [&self.source_memory, &self.machine.memory];
            let stores = Vec::from_iter(memories.iter().flat_map(|it| it.stores(space)).copied());
            let Some(first) = stores.first() else {
                continue;
            };
            let probe = terms.fresh("probe", first.access.address.width());
            self.probes.push(probe);
            let [ours, theirs] = memories.map(|memory| memory.peek(terms, space, probe, 8));
            let differs = terms.ne(ours, theirs);
            // Apart, because the two sides compute alike only where there is no poison.
            let has_poison = terms.any(poisons.iter().copied());
            for value in [false, true] {
                let premise = terms.eq(has_poison, Term::bool(value));
                let is_settled =
                    |term: &Term| poisons.contains(term) && (!value || poisons.len() == 1);
                let claim = terms.replace(differs, |_, term, _| {
                    is_settled(&term).then_some(Term::bool(value))
                });
                self.require(terms, premise, claim);
            }
            for Touch { access, bytes, .. } in stores {
                let [ours, target] = [&self.source_memory, &self.machine.memory]
                    .map(|memory| memory.peek(terms, space, access.address, 8 * bytes));
                let source = Scalar {
                    poison: terms.not(access.guard),
                    ..Scalar::defined(ours)
                };
                let observation = Observation {
                    place: Place::Memory(space, access.address),
                    source,
                    format: None,
                    target,
                };
                self.observe(terms, observation);
            }
        }
    }

    /// Compilers widen loads, so only a page that the IR does not reach may be absent.
    fn compare_pages(&mut self, terms: &mut Terms) {
        let [ours, theirs] = [&self.source_memory, &self.machine.memory].map(|it| pages(terms, it));
        for (guard, page) in theirs {
            let absent = Vec::from_iter(ours.iter().map(|&(is_reached, own)| {
                let is_other = terms.ne(own, page);
                terms.ite(is_reached, is_other, Term::TRUE)
            }));
            let faults = terms.all(absent.into_iter().chain([guard]));
            self.is_wrong = terms.or(self.is_wrong, faults);
            self.require(terms, Term::TRUE, faults);
        }
    }

    /// Where the function leaves, and what it keeps for its caller.
    fn compare_frames(&mut self, terms: &mut Terms) {
        let exit = Term::constant(self.call.exit.into(), 64);
        let mut pairs = vec![(Place::Exit, exit, self.machine.lanes[1].exit, Term::TRUE)];
        let has_caller = self.call.returns();
        for was_active in [true, false].into_iter().filter(|_| has_caller) {
            let lane = &self.machine.lanes[usize::from(was_active)];
            let returns = terms.eq(lane.exit, exit);
            pairs.push((
                Place::Activity(was_active),
                Term::bool(was_active),
                lane.is_active,
                returns,
            ));
            for (&cell, &value) in &lane.registers {
                let is_result =
                    was_active && self.call.results.iter().any(|it| it.cells.contains(&cell));
                if self.call.keeps(cell, was_active) && !is_result {
                    let first = self.call.entry.get(terms, cell);
                    pairs.push((Place::Kept(cell, was_active), first, value, returns));
                }
            }
        }
        for (place, bits, target, counts) in pairs.into_iter().filter(|pair| pair.1 != pair.2) {
            let source = Scalar {
                poison: terms.not(counts),
                ..Scalar::defined(bits)
            };
            let observation = Observation {
                place,
                source,
                format: None,
                target,
            };
            let (counts, differs) = self.observe(terms, observation);
            let claim = terms.and(counts, differs);
            self.require(terms, Term::TRUE, claim);
        }
    }

    /// Gives when it counts, and when it differs.
    fn observe(&mut self, terms: &mut Terms, observation: Observation) -> (Term, Term) {
        let counts = terms.not(observation.source.poison);
        let differs = observation.differs(terms, observation.target);
        let is_wrong = terms.and(counts, differs);
        self.is_wrong = terms.or(self.is_wrong, is_wrong);
        self.observations.push(observation);
        (counts, differs)
    }

    /// Claims with one premise are decided together, as they share most of their terms.
    fn require(&mut self, terms: &mut Terms, premise: Term, claim: Term) {
        let premise = terms.and(self.is_defined, premise);
        let is_alike = |it: &&mut Obligation| it.premise == premise && it.obstacle.is_none();
        match self.obligations.iter_mut().find(is_alike) {
            Some(alike) => alike.claim = terms.or(alike.claim, claim),
            None => self.obligations.push(Obligation {
                premise,
                claim,
                obstacle: None,
            }),
        }
    }
}

/// Those of global memory that it reaches, each with when it does.
pub fn pages(terms: &mut Terms, memory: &LaneMemory) -> Vec<(Term, Term)> {
    let mut pages = Vec::new();
    for Touch { access, bytes, .. } in &memory.touches {
        for offset in [0, bytes - 1]
            .into_iter()
            .filter(|_| access.space == Space::Global)
        {
            let address = terms.add(access.address, Term::constant(offset.into(), 64));
            pages.push((access.guard, terms.extract(address, 63, PAGE_BITS)));
        }
    }
    pages.sort_unstable();
    pages.dedup();
    pages
}
