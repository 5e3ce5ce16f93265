//! The selectors of a target: the numbers by which operand fields name registers and constants.
//!
//! All fields share one numbering, that of a 9-bit source, with a tenth bit for AGPRs.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::constant::InlineFloat;
use super::inst::Operand;
use super::legality::Violation;
use super::options::Options;
use super::scope::Scope;
use super::tuples::Tuples;
use crate::spec::{Directive, Name, Result, Section};

pub const SELECTORS: usize = 1024;
pub const LONGEST_TUPLE: u32 = 32;

/// A set of kinds of selector, such as `sgpr` and `literal`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u32);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);

    pub fn with(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    pub fn without(self, other: Kinds) -> Kinds {
        Kinds(self.0 & !other.0)
    }

    pub fn contains(self, kind: Kinds) -> bool {
        self.0 & kind.0 != 0
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Selector {
    pub kind: Kinds,
    pub meaning: Meaning,
    pub uses_constant_bus: bool,
}

/// Numbers index the lists in [`Registers`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Meaning {
    #[default]
    Reserved,
    InFile {
        file: u8,
        index: u16,
    },
    Named(u16),
    Integer(i8),
    Float(u16),
    Literal {
        words: u8,
    },
}

#[derive(Debug)]
pub struct RegisterFile {
    pub prefix: Name,
    alias: Option<Name>,
    pub first: u32,
    pub count: u32,
    /// How many registers it has for a tuple to run on into, beyond those that selectors name.
    pub reach: u32,
    /// A tuple starts at a multiple of its size rounded up to a power of two, or of this.
    pub alignment: u32,
    /// Its first register, as the engines know it.
    pub state: Option<Operand<'static>>,
    /// The engines do not model a write to it.
    pub is_read_only: bool,
}

impl RegisterFile {
    #[inline]
    pub fn is_called(&self, prefix: &str) -> bool {
        let is_prefix = |name: &Name| name.eq_ignore_ascii_case(prefix);
        is_prefix(&self.prefix) || self.alias.as_ref().is_some_and(is_prefix)
    }
}

#[derive(Debug)]
pub struct NamedRegister {
    pub name: Name,
    /// The name of this register and the next together.
    pub pair: Option<Name>,
    pub has_any_size: bool,
    pub state: Option<Operand<'static>>,
}

#[derive(Debug)]
pub struct Registers {
    selectors: Box<[Selector]>,
    /// By their size, less one.
    tuples: [OnceLock<Arc<Tuples>>; LONGEST_TUPLE as usize],
    kind_names: Vec<Name>,
    pub files: Vec<RegisterFile>,
    /// The first selector and the size of the file whose prefix is this one ASCII letter.
    pub files_by_letter: [(u16, u16); 128],
    pub named: Vec<NamedRegister>,
    pub floats: Vec<InlineFloat>,
    /// To the selector and the number of registers, which is 0 if any will do.
    by_name: FxHashMap<Name, (u32, u32)>,
    /// The selectors of 0 and of -1.
    pub integers: [u32; 2],
    /// The selectors of literals of one and of two words.
    pub literals: [Option<u32>; 2],
}

impl Registers {
    pub fn new(scope: &Scope<'_>) -> Result<Registers> {
        let mut registers = Registers {
            selectors: vec![Selector::default(); SELECTORS].into(),
            tuples: Default::default(),
            kind_names: Vec::new(),
            files: Vec::new(),
            files_by_letter: [(0, 0); 128],
            named: Vec::new(),
            floats: Vec::new(),
            by_name: FxHashMap::default(),
            integers: [0; 2],
            literals: [None; 2],
        };
        for declaration in scope.spec.section(Section::Registers) {
            if registers.kind_names.len() == 32 {
                return Err(declaration
                    .header
                    .error("there are at most 32 kinds of register"));
            }
            let kind = Kinds(1 << registers.kind_names.len());
            registers.kind_names.push(declaration.name.clone());
            if !scope.applies(&declaration.header)? {
                continue;
            }
            for line in &declaration.body {
                if scope.applies(line)? {
                    let options = Options::new(scope.clone(), line, &[&declaration.header, line]);
                    registers.declare(kind, &options)?;
                    options.finish()?;
                }
            }
        }
        for file in registers.files.iter().rev() {
            if let &[letter] = file.prefix.as_bytes() {
                registers.files_by_letter[usize::from(letter)] =
                    (file.first as u16, file.count as u16);
            }
        }
        Ok(registers)
    }

    #[inline]
    pub fn selector(&self, number: u32) -> Selector {
        self.selectors
            .get(number as usize)
            .copied()
            .unwrap_or_default()
    }

    /// Those of these kinds that the target has.
    pub fn names_of(&self, kinds: Kinds) -> impl Iterator<Item = &str> {
        let present = self
            .selectors
            .iter()
            .fold(0, |all, selector| all | selector.kind.0);
        let names = self.kind_names.iter().enumerate();
        let named = names.filter(move |(index, _)| (kinds.0 & present) >> index & 1 != 0);
        named.map(|(_, name)| name.as_str())
    }

    /// `count` is from 1 to [`LONGEST_TUPLE`].
    #[inline]
    pub fn tuples(&self, count: u32) -> &Arc<Tuples> {
        self.tuples[count as usize - 1].get_or_init(|| Arc::new(Tuples::new(self, count)))
    }

    /// Whether the target has `count` registers from `selector` on.
    #[inline]
    pub fn check_tuple(
        &self,
        selector: u32,
        count: u32,
        is_aligned: bool,
    ) -> std::result::Result<(), Violation<'static>> {
        match self.selector(selector).meaning {
            _ if count == 1 => Ok(()),
            Meaning::InFile { file, index } => {
                let (file, index) = (&self.files[file as usize], u32::from(index));
                let alignment = count.next_power_of_two().min(file.alignment);
                if count > file.reach - index {
                    Err(Violation::REGISTER_RANGE)
                } else if is_aligned && !index.is_multiple_of(alignment) {
                    Err(Violation::ALIGNMENT)
                } else {
                    Ok(())
                }
            }
            Meaning::Named(index) => {
                let named = &self.named[index as usize];
                let fits = named.has_any_size || count == 2 && named.pair.is_some();
                fits.then_some(()).ok_or(Violation::REGISTER_RANGE)
            }
            _ => Ok(()),
        }
    }

    /// Of a named register, or of the pair that it starts.
    pub fn name(&self, index: u16, count: u32) -> &str {
        let named = &self.named[usize::from(index)];
        let pair = named.pair.as_ref().filter(|_| count == 2);
        pair.unwrap_or(&named.name)
    }

    pub fn kind(&self, name: &str) -> Option<Kinds> {
        let position = self.kind_names.iter().position(|known| known == name)?;
        Some(Kinds(1 << position))
    }

    pub fn named(&self, name: &str) -> Option<(u32, u32)> {
        let found = self.by_name.get(name);
        found
            .or_else(|| self.by_name.get(name.to_ascii_lowercase().as_str()))
            .copied()
    }

    fn declare(&mut self, kind: Kinds, options: &Options<'_>) -> Result<()> {
        let (line, scope) = (options.line, &options.scope);
        let first = scope.unsigned(line, line.argument(0)?)?;
        let count = options.number("count")?.unwrap_or(1).min(SELECTORS as u32);
        let meanings: Vec<Meaning> = match line.keyword.as_str() {
            "file" if self.files.len() < 256 => {
                let file = self.files.len() as u8;
                self.files.push(RegisterFile {
                    prefix: line.word(1)?.into(),
                    alias: options.word("alias")?,
                    first,
                    count,
                    reach: options.number("reach")?.unwrap_or(0).max(count),
                    alignment: options.number("align")?.unwrap_or(1).max(1),
                    is_read_only: options.flag("read_only")?,
                    state: read_state(options)?,
                });
                (0..count as u16)
                    .map(|index| Meaning::InFile { file, index })
                    .collect()
            }
            "named" => vec![self.declare_named(first, options)?],
            "naturals" => {
                self.integers[0] = first;
                (0..count)
                    .map(|value| Meaning::Integer(value as i8))
                    .collect()
            }
            "negatives" => {
                self.integers[1] = first;
                (0..count)
                    .map(|value| Meaning::Integer(!(value as i8)))
                    .collect()
            }
            "float" => {
                self.floats.push(InlineFloat::read(first, options)?);
                vec![Meaning::Float(self.floats.len() as u16 - 1)]
            }
            "literal" => {
                let is_wide = options.flag("wide")?;
                self.literals[usize::from(is_wide)] = Some(first);
                vec![Meaning::Literal {
                    words: 1 + u8::from(is_wide),
                }]
            }
            _ => return Err(line.error("unknown kind of selector")),
        };
        let uses_constant_bus = options.flag("bus")?;
        for (offset, meaning) in meanings.into_iter().enumerate() {
            let number = first as usize + offset;
            let free = self.selectors.get_mut(number);
            let free = free.filter(|selector| selector.meaning == Meaning::Reserved);
            *free.ok_or_else(|| line.error(format!("selector {number} is not free")))? = Selector {
                kind,
                meaning,
                uses_constant_bus,
            };
        }
        Ok(())
    }

    fn declare_named(&mut self, number: u32, options: &Options<'_>) -> Result<Meaning> {
        let line = options.line;
        let register = NamedRegister {
            name: line.word(1)?.into(),
            pair: options.word("pair")?,
            has_any_size: options.flag("any_size")?,
            state: read_state(options)?,
        };
        let size = u32::from(!register.has_any_size);
        for name in line.words().skip(1) {
            self.by_name.insert(name?.into(), (number, size));
        }
        if let Some(pair) = &register.pair {
            self.by_name.insert(pair.clone(), (number, 2));
        }
        self.named.push(register);
        Ok(Meaning::Named(self.named.len() as u16 - 1))
    }
}

fn read_state(options: &Options<'_>) -> Result<Option<Operand<'static>>> {
    if let Some(high) = options.number("high_word")? {
        let low = options.number("low_word")?.unwrap_or(0);
        return Ok(Some(Operand::Constant(
            u64::from(high) << 32 | u64::from(low),
        )));
    }
    let Some((line, value)): Option<(&Directive, _)> = options.get("state") else {
        return Ok(None);
    };
    Ok(Some(match value.word() {
        Some("vector") => Operand::Vector(0),
        Some("accumulator") => Operand::Vector(256),
        Some("null") => Operand::Null,
        Some("scc") => Operand::Scc,
        Some("vccz") => Operand::Vccz,
        Some("execz") => Operand::Execz,
        _ => match options.scope.unsigned(line, value)? {
            index @ ..130 => Operand::Scalar(index as u8),
            _ => return Err(line.error_at(value, "scalar state is numbered below 130")),
        },
    }))
}
