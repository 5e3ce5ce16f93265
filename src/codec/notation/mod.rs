//! The ways in which a field that is not a register is written.

mod address_list;
mod alu;
mod attribute;
mod buffer_format;
mod choice;
mod clause;
mod flag_set;
mod hardware_register;
mod lane_control;
mod message;
mod number;
mod offset;
mod subfields;
mod swizzle;
mod temporal_hint;

use std::fmt::Debug;

pub use clause::CacheLock;

use super::draft::Draft;
use super::field::Field;
use super::initials::Initials;
use super::inst::{Inst, Operand};
use super::legality::Violation;
use super::options::Options;
use super::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

pub trait Notation: Debug + Send + Sync {
    fn print(&self, value: u32, inst: &Inst<'_>, out: &mut String);

    /// `None`, with nothing consumed, if the text is not in this notation. The caller stores the
    /// value; `draft` is for notations that own further fields.
    fn parse(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<Option<u32>>;

    /// The words that its text can start with, which saves trying it on others. It must be `ANY` if
    /// a further keyword can follow.
    fn initials(&self) -> Initials {
        Initials::ANY
    }

    /// Whether what is written must agree with fields that may come later in the text.
    fn depends_on_other_fields(&self) -> bool {
        false
    }

    /// Judges such a value's text again, once the whole instruction has been read.
    fn confirm(&self, _text: Scanner<'_>, _inst: &Inst<'_>) -> Parsed<()> {
        Ok(())
    }

    /// The value with its ignored bits cleared, or `None` if it is reserved.
    fn canonical(&self, value: u32, _inst: &Inst<'_>) -> Option<u32> {
        Some(value)
    }

    /// Whether [`Notation::canonical`] has an answer for every value of this width, which saves
    /// asking it.
    fn takes_every_value(&self, _width: u32) -> bool {
        false
    }

    /// Whether [`Notation::canonical`] changes no value and there are no further fields, which saves
    /// asking.
    fn is_verbatim(&self) -> bool {
        false
    }

    /// The same for all values that do the same, though each is kept as it was written.
    fn effect(&self, value: u32) -> u32 {
        value
    }

    /// The rule that a value breaks if it has no canonical form.
    fn violation(&self) -> Violation<'static> {
        Violation::RESERVED_VALUE
    }

    /// The fields beside the slot's own that hold a part of the value in this instruction.
    fn further_fields(&self, _inst: &Inst<'_>) -> &[Field] {
        &[]
    }

    fn operand<'a>(&'a self, value: u32, _inst: &Inst<'a>) -> Operand<'a> {
        Operand::Constant(value.into())
    }

    /// Whether a label can stand for the distance to it, in words after the instruction.
    fn takes_label(&self) -> bool {
        false
    }

    /// A distance that the hardware mishandles, and that the assembler therefore avoids.
    fn erratic_distance(&self) -> Option<u32> {
        None
    }

    /// Which of its R600 group's four literals this value selects.
    fn group_literal(&self, _value: u32) -> Option<u32> {
        None
    }
}

/// A modifier's `keyword` is its name, unless `keyword=` gives another, or an empty one.
pub fn read(
    name: &str,
    keyword: Option<&str>,
    width: u32,
    options: &Options<'_>,
) -> Result<Box<dyn Notation>> {
    let keyword = match options.word("keyword")? {
        Some(given) => Some(given).filter(|given| !given.is_empty()),
        None => keyword.map(Name::from),
    };
    Ok(match name {
        "number" => Box::new(number::Integer::read(keyword, width, options)?),
        "list" => Box::new(number::List::read(keyword, width, options)?),
        "flag" => Box::new(choice::Flag::new(keyword.unwrap_or_default())),
        "choice" => Box::new(choice::Choice::read(keyword, options)?),
        "address_list" => Box::new(address_list::AddressList::read(options)?),
        "flag_set" => Box::new(flag_set::FlagSet::read(
            keyword.unwrap_or_default(),
            options,
        )?),
        "version" => Box::new(flag_set::Version::read(options)?),
        "subfields" => Box::new(subfields::Subfields::read(options)?),
        "hardware_register" => Box::new(hardware_register::HardwareRegister::read(options)?),
        "message" => Box::new(message::Message::read(options)?),
        "lane_control" => Box::new(lane_control::LaneControl::read(options)?),
        "attribute" => Box::new(attribute::Attribute),
        "offset" => Box::new(offset::Offset::read(keyword, width, options)?),
        "temporal_hint" => Box::new(temporal_hint::TemporalHint::read(options)?),
        "buffer_format" => Box::new(buffer_format::BufferFormat::read(options)?),
        "swizzle" => Box::new(swizzle::Swizzle::read(options)?),
        "alu_source" => Box::new(alu::Source::read(options)?),
        "alu_destination" => Box::new(alu::Destination::read(options)?),
        "alu_literal" => Box::new(alu::Literal),
        "prefix" => Box::new(alu::Prefix::read(options)?),
        "gpr" => Box::new(clause::Gpr { keyword }),
        "letters" => Box::new(clause::Letters::read(keyword, width, options)?),
        "components" => Box::new(clause::Components::read(options)?),
        "locked_constants" => Box::new(clause::LockedConstants),
        _ => {
            return Err(options
                .line
                .error(format!("no class or notation is called `{name}`")));
        }
    })
}

fn print_keyword(keyword: &Option<Name>, out: &mut String) {
    if let Some(keyword) = keyword {
        out.push_str(keyword);
        out.push(':');
    }
}

fn initials_of(keyword: &Option<Name>) -> Initials {
    keyword.as_ref().map_or(Initials::ANY, Initials::of)
}

#[inline]
fn eat_keyword(keyword: &Option<Name>, text: &mut Scanner<'_>) -> bool {
    keyword
        .as_ref()
        .is_none_or(|keyword| text.eat_keyword(keyword, b':'))
}

/// The number that may stand in place of a symbolic operand of 16 bits, with or without a sign.
fn parse_plain_16(text: &mut Scanner<'_>) -> Parsed<Option<u32>> {
    if text.is_at_end() {
        return Ok(None);
    }
    let value = text.integer_in(i16::MIN.into(), u16::MAX.into())?;
    Ok(Some((value as u16).into()))
}
