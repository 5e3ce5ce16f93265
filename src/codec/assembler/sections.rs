//! The sections of an assembly file, and how far each has got.

use rustc_hash::FxHashMap;

use crate::codec::symbols::{Base, Value};

pub const DEFAULT_SECTION: &str = ".text";

pub struct Sections<'t> {
    all: Vec<Section<'t>>,
    by_name: FxHashMap<&'t str, usize>,
    current: usize,
    previous: usize,
    pushed: Vec<(usize, usize)>,
}

pub struct Section<'t> {
    pub name: &'t str,
    pub holds_code: bool,
    pub size: usize,
}

impl<'t> Sections<'t> {
    pub fn new() -> Self {
        let mut sections = Sections {
            all: Vec::new(),
            by_name: FxHashMap::default(),
            current: 0,
            previous: 0,
            pushed: Vec::new(),
        };
        sections.enter(DEFAULT_SECTION, false);
        sections
    }

    #[inline]
    pub fn current(&mut self) -> &mut Section<'t> {
        &mut self.all[self.current]
    }

    /// Data is not laid out, so only code has addresses.
    #[inline]
    pub fn here(&self) -> Value {
        match self.all[self.current] {
            Section {
                holds_code: true,
                size,
                ..
            } => Value::new(size as i64, Base::Section(self.current)),
            _ => Value::LINKER,
        }
    }

    pub fn enter(&mut self, name: &'t str, is_flagged_executable: bool) {
        let index = *self.by_name.entry(name).or_insert_with(|| {
            let is_text = name == DEFAULT_SECTION || name.starts_with(".text.");
            self.all.push(Section {
                name,
                holds_code: is_flagged_executable || is_text,
                size: 0,
            });
            self.all.len() - 1
        });
        self.previous = std::mem::replace(&mut self.current, index);
    }

    pub fn enter_previous(&mut self) {
        std::mem::swap(&mut self.current, &mut self.previous);
    }

    pub fn push(&mut self) {
        self.pushed.push((self.current, self.previous));
    }

    /// `None` if nothing was pushed.
    pub fn pop(&mut self) -> Option<()> {
        (self.current, self.previous) = self.pushed.pop()?;
        Some(())
    }
}
