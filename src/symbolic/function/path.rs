//! One way in which the lane can have come to an instruction, and its state there.

use std::collections::BTreeMap;

use super::Run;
use super::order::LOOP;
use crate::state::{EXEC, Stop};
use crate::symbolic::Cell;
use crate::symbolic::r600::Sequencer;
use crate::term::{Decision, Term, Terms};

/// A register, or a word of the lane's scratch by its address in the first lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Cell(Cell),
    Scratch(u64),
}

/// Paths are merged only if they agree in this, so each knows whether its lane is active.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Activity {
    pub at_entry: bool,
    pub now: bool,
    /// Unlike `now`, it stays as it is while a spill turns all lanes on.
    pub outside_spills: bool,
}

#[derive(Clone)]
pub struct Path<'a> {
    pub condition: Decision,
    pub activity: Activity,
    pub written: BTreeMap<Place, Term>,
    /// Only on R600.
    pub sequencer: Option<Sequencer<'a>>,
}

impl<'a> Run<'_, 'a> {
    pub(super) fn value(&mut self, terms: &mut Terms, path: &Path, place: Place) -> Term {
        match (path.written.get(&place), place) {
            (Some(value), _) => *value,
            (None, Place::Cell(cell)) => self.entry.get(terms, cell),
            (None, Place::Scratch(address)) => terms.var(&format!("scratch{address:x}"), 32),
        }
    }

    pub(super) fn exec(&mut self, terms: &mut Terms, path: &Path) -> Term {
        let [low, high] =
            [EXEC, EXEC + 1].map(|half| self.value(terms, path, Place::Cell(Cell::Scalar(half))));
        match self.entry.wave_size {
            32 => low,
            _ => terms.concat(high, low),
        }
    }

    /// Those of its two parts that are possible, each with the value that the boolean has there.
    pub(super) fn split(
        &mut self,
        terms: &Terms,
        path: Path<'a>,
        boolean: Term,
    ) -> Vec<(Path<'a>, bool)> {
        let holds = self.decisions.of(terms, boolean);
        if let Some(value) = self.decisions.value(holds, path.condition) {
            return vec![(path, value)];
        }
        let fails = self.decisions.not(holds);
        let part = |(mut path, decision, value): (Path<'a>, _, _)| {
            path.condition = self.decisions.and(path.condition, decision);
            (path, value)
        };
        Vec::from([(path.clone(), holds, true), (path, fails, false)].map(part))
    }

    /// After EXEC has been written.
    pub(super) fn split_by_activity(&mut self, terms: &mut Terms, path: Path<'a>) -> Vec<Path<'a>> {
        let exec = self.exec(terms, &path);
        let is_active = self.masks.own_bit(terms, exec);
        let parts = self.split(terms, path, is_active).into_iter();
        Vec::from_iter(parts.map(|(mut path, is_active)| {
            path.activity.now = is_active;
            if exec != Term::ones(exec.width()) {
                path.activity.outside_spills = is_active;
            }
            path
        }))
    }

    /// No state satisfies both paths' conditions.
    pub(super) fn merge(
        &mut self,
        terms: &mut Terms,
        path: &mut Path<'a>,
        mut other: Path<'a>,
    ) -> Result<(), Stop> {
        let either = self.decisions.or(path.condition, other.condition);
        let is_first = self.decisions.restricted(path.condition, either);
        let is_first = self.decisions.term(terms, is_first);
        let places = Vec::from_iter(path.written.keys().chain(other.written.keys()).copied());
        let select = |place: Place| {
            let [a, b] = [&*path, &other].map(|path| self.value(terms, path, place));
            (place, self.spills.select(terms, is_first, a, b))
        };
        path.written = places.into_iter().map(select).collect();
        path.condition = either;
        if let (Some(own), Some(other)) = (&mut path.sequencer, &mut other.sequencer) {
            let pair = own.values().zip(other.values());
            let (own, other) = (pair.filter(|(own, other)| own.len() == other.len()))
                .ok_or_else(|| Stop::Unsupported(LOOP.into()))?;
            for (own, other) in own.into_iter().zip(other) {
                *own = terms.ite(is_first, *own, *other);
            }
        }
        Ok(())
    }
}
