//! The labels and named values of an assembly file.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub number: i64,
    pub base: Base,
}

/// What a value's number is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Constant,
    /// A number that comes from labels. It is always encoded as a literal, so that an
    /// instruction's length never depends on where the labels fall.
    Distance,
    /// The start of this section.
    Section(usize),
    /// Only a linker can give the value.
    Linker,
    /// It rests on a symbol that a later line may define.
    Pending,
}

/// llc names these without declaring them, and the driver fills them in.
const DRIVER_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];

#[derive(Default)]
pub struct Symbols<'t> {
    /// With their lines, in order: `.set` and numbered labels may define a name many times.
    definitions: FxHashMap<&'t str, SmallVec<[(usize, Value); 1]>>,
    /// Declared by `.globl` and the like, and perhaps defined in another file.
    declared: FxHashSet<&'t str>,
    is_complete: bool,
}

/// Which names a statement may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Nothing,
    Constants,
    Addresses,
}

/// The symbols as one statement sees them.
pub struct View<'s> {
    symbols: &'s Symbols<'s>,
    line: usize,
    /// The statement's own address, which is written `.`.
    pub here: Value,
    pub sight: Sight,
    /// The base of the address that the statement used, and where its text starts and ends.
    pub used: Cell<Option<(Base, usize, usize)>>,
}

impl Value {
    pub const PENDING: Value = Value::new(0, Base::Pending);
    pub const LINKER: Value = Value::new(0, Base::Linker);

    pub const fn new(number: i64, base: Base) -> Value {
        Value { number, base }
    }

    pub fn is_number(self) -> bool {
        matches!(self.base, Base::Constant | Base::Distance)
    }
}

impl<'t> Symbols<'t> {
    pub fn is_defined(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    pub fn define(&mut self, name: &'t str, line: usize, value: Value) {
        let definitions = self.definitions.entry(name).or_default();
        match definitions.binary_search_by_key(&line, |(line, _)| *line) {
            Ok(known) => definitions[known].1 = value,
            Err(place) => definitions.insert(place, (line, value)),
        }
    }

    pub fn declare(&mut self, name: &'t str) {
        self.declared.insert(name);
    }

    /// From now on, a symbol that is not known never will be.
    pub fn complete(&mut self) {
        self.is_complete = true;
    }

    pub fn view(&self, line: usize, here: Value, sight: Sight) -> View<'_> {
        View {
            symbols: self,
            line,
            here,
            sight,
            used: Cell::new(None),
        }
    }
}

impl View<'_> {
    pub fn allows_addresses(&self) -> bool {
        self.sight == Sight::Addresses
    }

    pub fn named(&self, name: &str) -> Option<Value> {
        if self.sight == Sight::Nothing {
            return None;
        }
        if name == "." {
            return Some(self.here);
        }
        let is_foreign = || self.symbols.declared.contains(name) || DRIVER_SYMBOLS.contains(&name);
        match self.around(name) {
            (Some(value), _) => self.unless_stuck(value),
            // The first pass left room for a literal.
            (None, Some(value)) if value.is_number() => {
                Some(Value::new(value.number, Base::Distance))
            }
            (None, Some(value)) => self.unless_stuck(value),
            _ if !self.symbols.is_complete => Some(Value::PENDING),
            _ => is_foreign().then_some(Value::LINKER),
        }
    }

    /// `1b` is the last label `1:` so far, and `1f` the next.
    pub fn numbered(&self, digits: &str, is_forward: bool) -> Option<Value> {
        match (self.around(digits), is_forward) {
            ((before, _), false) => before,
            ((_, after), true) => after.or_else(|| self.unless_stuck(Value::PENDING)),
        }
    }

    fn unless_stuck(&self, value: Value) -> Option<Value> {
        Some(value).filter(|value| value.base != Base::Pending || !self.symbols.is_complete)
    }

    /// The last definition up to this statement, and the first one after it.
    fn around(&self, name: &str) -> (Option<Value>, Option<Value>) {
        let Some(definitions) = self.symbols.definitions.get(name) else {
            return (None, None);
        };
        let after = definitions.partition_point(|(line, _)| *line <= self.line);
        let value = |index: usize| definitions.get(index).map(|(_, value)| *value);
        (after.checked_sub(1).and_then(value), value(after))
    }
}
