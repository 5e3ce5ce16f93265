//! Straight-line code on one lane of a wave about which nothing is known.

use rustc_hash::FxHashMap;

use super::inputs::{Access, Cell, Inputs, Obstacle};
use super::r600::Sequencer;
use super::start::float_mode;
use super::{Memory, Semantics};
use crate::state::{Choices, EXEC, MODE, Register, Stop, Wave};
use crate::term::{Binary, Term, Terms};

/// MODE is taken to have only its float settings, and so no register indexing.
///
/// What is not given with [`LaneMachine::set`] is a variable, as are the lane's number and each
/// choice. The other lanes' bits of a lane mask are left free, so a proof holds for the whole
/// wave, while a counterexample may rest on bits that no wave gives and has to be replayed.
pub struct LaneMachine<'a> {
    semantics: &'a Semantics<'a>,
    lane: Term,
    /// The values before the code ran.
    initial: FxHashMap<Cell, Term>,
    written: FxHashMap<Cell, Term>,
    choices: Vec<(String, u64, Term)>,
    /// Modifiers and constant operands that are terms, with their instructions' addresses.
    slots: Vec<(u64, String, Term)>,
    /// Another machine's choices, each of which this one makes too, once.
    borrowed: Vec<(String, Term)>,
    /// A condition that the proof takes to hold, such as that the lane is active.
    pub assumption: Term,
    /// The freedom that is the error of an approximate function.
    pub error_freedom: &'static str,
    /// Code that reaches memory is refused unless the proof gives it one, and so looks at it after.
    /// No other lane is taken to reach the same bytes.
    pub memory: Option<Memory>,
}

impl Inputs for LaneMachine<'_> {
    fn read(&mut self, terms: &mut Terms, cell: Cell) -> Term {
        let unknown = |terms: &mut Terms| match cell {
            Cell::Scc => terms.fresh("register", 1),
            Cell::Scalar(MODE) => float_mode(terms),
            _ => terms.fresh("register", 32),
        };
        match self.written.get(&cell) {
            Some(value) => *value,
            None => *self.initial.entry(cell).or_insert_with(|| unknown(terms)),
        }
    }

    fn choice(&mut self, terms: &mut Terms, freedom: &str, pc: u64, width: u32) -> Term {
        // To the solver, an approximate function is already any function: the hardware's, error and all.
        if freedom == self.error_freedom {
            return Term::zero(width);
        }
        let is_like = |(name, choice): &(String, Term)| name == freedom && choice.width() == width;
        let choice = match self.borrowed.iter().position(is_like) {
            Some(at) => self.borrowed.remove(at).1,
            None => terms.fresh(freedom, width),
        };
        self.choices.push((freedom.to_owned(), pc, choice));
        choice
    }

    fn slot(&mut self, terms: &mut Terms, pc: u64, name: &str, width: u32) -> Option<Term> {
        let (.., value) = self.slots.iter().find(|s| s.0 == pc && s.1 == name)?;
        Some(terms.resize(*value, width))
    }

    fn is_assumed(&self, condition: Term) -> bool {
        condition == self.assumption
    }

    fn only_lane(&self) -> Option<Term> {
        Some(self.lane)
    }

    fn load(&mut self, terms: &mut Terms, access: Access, bits: u32) -> Result<Term, Obstacle> {
        Ok(self.given_memory()?.load(terms, access, bits))
    }

    fn store(&mut self, terms: &mut Terms, access: Access, value: Term) -> Result<(), Obstacle> {
        self.given_memory()?.store(terms, access, value);
        Ok(())
    }

    fn stop_if(
        &mut self,
        terms: &mut Terms,
        condition: Term,
        obstacle: Obstacle,
    ) -> Result<(), Obstacle> {
        match (&mut self.memory, obstacle) {
            _ if condition == Term::FALSE => {}
            (Some(memory), obstacle) if condition != Term::TRUE => {
                memory.stop_if(terms, condition, obstacle);
            }
            (_, Obstacle::Fault(why)) => {
                return Err(Obstacle::Unmodelled(format!("a fault: {why}")));
            }
            (_, obstacle) => return Err(obstacle),
        }
        Ok(())
    }
}

impl<'a> LaneMachine<'a> {
    pub fn new(semantics: &'a Semantics<'a>, terms: &mut Terms) -> Self {
        let lane = terms.fresh("lane", semantics.isa.target().wave_size.ilog2());
        LaneMachine {
            semantics,
            lane: terms.zero_extend(lane, 6),
            initial: FxHashMap::default(),
            written: FxHashMap::default(),
            choices: Vec::new(),
            slots: Vec::new(),
            borrowed: Vec::new(),
            assumption: Term::TRUE,
            error_freedom: "approximation",
            memory: None,
        }
    }

    /// Another machine in the same lane, with the same EXEC and MODE.
    pub fn twin(&mut self, terms: &mut Terms) -> Self {
        let mut twin = LaneMachine {
            lane: self.lane,
            assumption: self.assumption,
            ..LaneMachine::new(self.semantics, terms)
        };
        for register in [Register::Pair(EXEC), Register::Scalar(MODE)] {
            let value = self.get(terms, register);
            twin.set(terms, register, value);
        }
        twin
    }

    /// Settles its freedoms as the source did. Each of its choices is still any, so this only
    /// names the source's best reply.
    pub fn choose_as(&mut self, source: &LaneMachine) {
        let choices = source.choices.iter();
        self.borrowed = choices
            .map(|(name, _, choice)| (name.clone(), *choice))
            .collect();
    }

    fn given_memory(&mut self) -> Result<&mut Memory, Obstacle> {
        (self.memory.as_mut()).ok_or_else(|| Obstacle::Unmodelled("memory in this proof".into()))
    }

    /// The lane's number, of 6 bits.
    pub fn lane(&self) -> Term {
        self.lane
    }

    /// Gives a register its value before the code runs.
    pub fn set(&mut self, terms: &mut Terms, register: Register, value: Term) {
        for (word, cell) in (0..).zip(cells(register)) {
            let high = (32 * word + 31).min(value.width() - 1);
            self.initial
                .insert(cell, terms.extract(value, high, 32 * word));
        }
    }

    /// Puts a term of 64 bits in place of a modifier or a constant operand.
    pub fn set_slot(&mut self, pc: u64, name: &str, value: Term) {
        self.slots.push((pc, name.into(), value));
    }

    /// The register's value now.
    pub fn get(&mut self, terms: &mut Terms, register: Register) -> Term {
        let words: Vec<Term> = cells(register).map(|cell| self.read(terms, cell)).collect();
        words[1..]
            .iter()
            .fold(words[0], |low, high| terms.concat(*high, low))
    }

    /// This lane's bit of the lane mask that starts in that scalar register.
    pub fn mask_bit(&mut self, terms: &mut Terms, first: u8) -> Term {
        let is_wide = self.semantics.isa.target().wave_size == 64;
        let mask = self.get(
            terms,
            if is_wide {
                Register::Pair(first)
            } else {
                Register::Scalar(first)
            },
        );
        let lane = terms.zero_extend(self.lane, mask.width());
        let shifted = terms.binary(Binary::LShr, mask, lane);
        terms.extract(shifted, 0, 0)
    }

    pub fn is_active(&mut self, terms: &mut Terms) -> Term {
        self.mask_bit(terms, EXEC)
    }

    /// Runs all of `code`, which may not branch.
    pub fn run(&mut self, terms: &mut Terms, code: &[u8]) -> Result<(), Stop> {
        if self.semantics.isa.is_r600() {
            return self.run_r600(terms, code, false);
        }
        let (semantics, mut pc, mut changes) = (self.semantics, 0, Vec::new());
        while pc < code.len() as u64 {
            let bundle = semantics.fetch(code, pc)?;
            semantics.step(&bundle, pc, terms, self, &mut changes)?;
            if changes
                .iter()
                .any(|(cell, _)| matches!(cell, Cell::NextPc | Cell::Halt | Cell::Waits))
            {
                let inst = bundle.insts[0];
                return Err(Stop::Unsupported(format!(
                    "`{inst}`: a proof cannot follow a branch or a barrier"
                )));
            }
            self.written.extend(changes.iter().copied());
            pc += bundle.size as u64;
        }
        Ok(())
    }

    /// Bare ALU groups, or a program that only goes forward, on a path that no input changes.
    pub fn run_r600(
        &mut self,
        terms: &mut Terms,
        code: &[u8],
        is_program: bool,
    ) -> Result<(), Stop> {
        let (semantics, mut sequencer, mut pc) = (self.semantics, Sequencer::new(is_program), 0);
        // No instruction is shorter than 8 bytes.
        for _ in 0..=code.len() / 8 {
            if pc >= code.len() as u64 {
                return Ok(());
            }
            let mut changes = Vec::new();
            pc = sequencer.step(semantics, (code, pc), terms, self, &mut changes)?;
            if changes.iter().any(|(cell, _)| *cell == Cell::Waits) {
                break;
            }
            if changes.pop_if(|(cell, _)| *cell == Cell::Halt).is_some() {
                pc = u64::MAX;
            }
            self.written.extend(changes);
        }
        Err(Stop::Unsupported(
            "a proof cannot follow a loop or a barrier".into(),
        ))
    }

    /// A state from which to replay the code, given the value of any term. Every lane gets the
    /// vector registers of the one that was modelled.
    pub fn witness(&self, mut value: impl FnMut(Term) -> u128) -> (Wave, Choices) {
        let mut wave = Wave::new(self.semantics.isa.target().wave_size);
        for (cell, term) in &self.initial {
            let bits = value(*term) as u32;
            match *cell {
                Cell::Scalar(index) => wave.scalars[usize::from(index)] = bits,
                Cell::Vector(register, _) => drop(wave.vectors.insert(register, [bits; 64])),
                Cell::Scc => wave.scc = bits != 0,
                Cell::NextPc | Cell::Halt | Cell::Arrives | Cell::Waits => {}
            }
        }
        let mut choices = Choices::default();
        for (freedom, pc, term) in &self.choices {
            match value(*term) {
                0 => {}
                chosen => choices.set(freedom, Some(*pc), chosen as u64),
            }
        }
        (wave, choices)
    }
}

fn cells(register: Register) -> impl Iterator<Item = Cell> {
    let (first, second) = match register {
        Register::Scalar(index) => (Cell::Scalar(index), None),
        Register::Pair(first) => (Cell::Scalar(first), Some(Cell::Scalar(first + 1))),
        Register::Vector(index) => (Cell::Vector(index, 0), None),
        Register::Scc => (Cell::Scc, None),
    };
    std::iter::once(first).chain(second)
}
