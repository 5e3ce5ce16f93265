//! Takes one path through one instruction, or on R600 through one clause.

use super::path::{Path, Place};
use super::view::View;
use super::{HALTED, Run};
use crate::codec::{Inst, Operand};
use crate::spec;
use crate::state::{EXEC, Stop};
use crate::symbolic::Cell;
use crate::term::{Node, Term, Terms};

/// What the paths at one instruction have in common.
pub struct Front {
    pub pc: u64,
    pub active_paths: usize,
    /// The vector registers and the scratch that only the active lanes have written.
    pub places: Vec<Place>,
}

/// A path, and where it goes next.
pub type Successor<'a> = (Path<'a>, Term);

fn address(value: u64) -> Term {
    Term::constant(value.into(), 64)
}

impl<'r, 'a> Run<'r, 'a> {
    fn view<'v>(&'v mut self, path: &'v mut Path<'a>, front: &'v mut Front) -> View<'v, 'r, 'a> {
        View {
            run: self,
            has_all_active_lanes: path.activity.now && front.active_paths == 1,
            path,
            reads_first_lane: false,
            places: &mut front.places,
            has_read_scratch: false,
            undecided: None,
        }
    }

    pub(super) fn instruction(
        &mut self,
        terms: &mut Terms,
        mut path: Path<'a>,
        front: &mut Front,
    ) -> Result<Vec<Successor<'a>>, Stop> {
        let (semantics, pc) = (self.semantics, front.pc);
        let bundle = semantics.fetch(self.code, pc)?;
        let (inst, next) = (bundle.insts[0], address(pc + bundle.size as u64));
        let meaning = semantics.meaning(inst.form).map_err(Stop::Unsupported)?;
        let mut writes = meaning.writes.iter();
        if meaning.reads(&spec::Place::NextPc) && writes.any(|(to, _)| to.operand().is_some()) {
            return Err(Stop::Unsupported(format!(
                "`{inst}`: a call, or an address in the code"
            )));
        }
        if self.spill(terms, &mut path, &inst) {
            return Ok(vec![(path, next)]);
        }
        let mut view = self.view(&mut path, front);
        view.reads_first_lane = inst.opcode() == "v_readfirstlane_b32";
        let mut changes = Vec::new();
        semantics.step(&bundle, pc, terms, &mut view, &mut changes)?;
        let has_read_scratch = view.has_read_scratch;
        for (cell, value) in &mut changes {
            *value = match *cell {
                Cell::Vector(..) if has_read_scratch => {
                    self.entry.dependence.settled(terms, *value)
                }
                Cell::Vector(..) => self.upper_half(terms, &inst, *value),
                Cell::Scc if !self.masks.is_test(terms, *value) => continue,
                Cell::Scc | Cell::NextPc => {
                    (self.masks).with_tests_by_lane(terms, &mut self.decisions, *value)
                }
                _ => continue,
            };
        }
        self.commit(terms, path, front, changes, next)
    }

    /// A control flow instruction, with the clause that it starts.
    pub(super) fn clause(
        &mut self,
        terms: &mut Terms,
        start: Path<'a>,
        front: &mut Front,
    ) -> Result<Vec<Successor<'a>>, Stop> {
        let (mut path, mut pc) = (start.clone(), front.pc);
        let mut sequencer = path.sequencer.take().expect("the code is R600's");
        let (semantics, code, mut changes) = (self.semantics, self.code, Vec::new());
        loop {
            let (is_first, mut view) = (pc == front.pc, self.view(&mut path, front));
            pc = match sequencer.step(semantics, (code, pc), terms, &mut view, &mut changes) {
                Ok(next) => next,
                Err(stop) => {
                    let boolean = view.undecided.filter(|_| is_first).ok_or(stop)?;
                    let parts = self.split(terms, start, boolean).into_iter();
                    let ways = parts.map(|(path, _)| self.clause(terms, path, front));
                    return Ok(ways.collect::<Result<Vec<_>, _>>()?.concat());
                }
            };
            if !sequencer.is_in_clause() {
                path.sequencer = Some(sequencer);
                return self.commit(terms, path, front, changes, address(pc));
            }
            let registers = changes.extract_if(.., |(cell, _)| matches!(cell, Cell::Vector(..)));
            (path.written).extend(registers.map(|(cell, value)| (Place::Cell(cell), value)));
        }
    }

    fn commit(
        &mut self,
        terms: &mut Terms,
        mut path: Path<'a>,
        front: &mut Front,
        changes: Vec<(Cell, Term)>,
        mut next: Term,
    ) -> Result<Vec<Successor<'a>>, Stop> {
        let mut writes_exec = false;
        for (cell, value) in changes {
            match cell {
                Cell::NextPc => next = value,
                Cell::Halt if value == Term::TRUE => next = address(HALTED),
                Cell::Halt | Cell::Arrives | Cell::Waits if value == Term::FALSE => {}
                Cell::Halt | Cell::Arrives | Cell::Waits => {
                    let what = "the machine code has a barrier, or may halt";
                    return Err(Stop::Unsupported(what.into()));
                }
                Cell::Scalar(_) | Cell::Scc | Cell::Vector(..) => {
                    writes_exec |= matches!(cell, Cell::Scalar(index) if index & !1 == EXEC);
                    let place = Place::Cell(cell);
                    (front.places).extend(matches!(cell, Cell::Vector(..)).then_some(place));
                    path.written.insert(place, value);
                }
            }
        }
        let paths = match writes_exec {
            true => self.split_by_activity(terms, path),
            false => vec![path],
        };
        let Some(Node::Ite(condition, taken, otherwise)) = terms.node(next) else {
            return Ok(paths.into_iter().map(|path| (path, next)).collect());
        };
        let ways = (paths.into_iter()).flat_map(|path| self.split(terms, path, condition));
        Ok(Vec::from_iter(ways.map(|(path, is_taken)| {
            (path, if is_taken { taken } else { otherwise })
        })))
    }

    /// Runs the instruction if it puts a scalar register in a lane that it names.
    fn spill(&mut self, terms: &mut Terms, path: &mut Path<'a>, inst: &Inst<'_>) -> bool {
        if inst.opcode() != "v_writelane_b32" || inst.modifiers().next().is_some() {
            return false;
        }
        let operands = Vec::from_iter(inst.arguments().map(|argument| argument.operand));
        let [
            Operand::Vector(to),
            Operand::Scalar(from),
            Operand::Constant(lane),
            ..,
        ] = operands[..]
        else {
            return false;
        };
        let [to, from] = [Cell::Vector(to, 0), Cell::Scalar(from)].map(Place::Cell);
        let [old, value] = [to, from].map(|place| self.value(terms, path, place));
        let lane = lane as u32 % self.entry.wave_size;
        (path.written).insert(to, self.spills.write(terms, old, lane, value));
        true
    }

    /// Notes an opcode that keeps the upper half of a register whose halves its text does not name.
    fn upper_half(&mut self, terms: &mut Terms, inst: &Inst<'_>, value: Term) -> Term {
        let is_low_half = (inst.outputs().next()).is_some_and(|d| d.bits == 16 && !d.high);
        if !is_low_half || inst.to_string().contains(".l") {
            return value;
        }
        let low = terms.resize(value, 16);
        let cleared = terms.zero_extend(low, 32);
        if cleared != value {
            self.ending.half_writers.insert(inst.opcode().into());
        }
        match self.entry.clears_upper_halves {
            true => cleared,
            false => value,
        }
    }
}
