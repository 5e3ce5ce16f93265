//! An operand that a selector names: which selectors it takes, and what each means there.

use super::constant::ConstantType;
use super::field::{Field, Words};
use super::form::Slot;
use super::formula::Formula;
use super::inst::{Argument, Inst, Operand};
use super::legality::Violation;
use super::options::Options;
use super::registers::{Kinds, Meaning, Registers};
use crate::spec::{Declaration, Result, Type};

/// In the short vector formats, this bit of a VGPR's number picks its upper half.
pub const HALF_BIT: u32 = 0x80;

#[derive(Debug)]
pub struct RegisterSlot {
    pub kinds: Kinds,
    pub constant_type: ConstantType,
    /// Registers in the tuple. With none, the operand is `off`.
    pub count: Formula,
    /// A longer tuple, up to this many registers, is read as the same operand.
    pub longest: Option<Formula>,
    pub neg: Option<Field>,
    pub abs: Option<Field>,
    pub sext: Option<Field>,
    pub half: Half,
    /// When `.l` and `.h` are printed. Without it they are not read either.
    pub shows_half: Option<Formula>,
    /// The selector that stands for `off`.
    pub off: Option<u32>,
    /// An ordinary selector that may be written as `off`, though it is never printed so.
    pub off_alias: Option<u32>,
    /// A bit that is clear when the operand is `off`.
    pub enable: Option<Field>,
    pub uses_constant_bus: bool,
    /// The tuple may start at any register, whatever its file asks of others.
    is_unaligned: bool,
    is_output: bool,
    /// A literal from -16 to 64 is printed in decimal.
    pub prints_small_decimals: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Half {
    Whole,
    InSelector,
    InField(Field),
}

/// What a slot holds in one instruction.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub selector: u32,
    pub count: u32,
    pub is_high: bool,
}

#[inline]
pub fn is_set(bit: &Option<Field>, words: &Words) -> bool {
    bit.as_ref().is_some_and(|bit| bit.get(words) != 0)
}

impl RegisterSlot {
    pub fn read(class: &Declaration, ty: Type, options: &Options<'_>) -> Result<RegisterSlot> {
        let scope = &options.scope;
        let mut kinds = Kinds::NONE;
        for line in &class.body {
            if scope.applies(line)? {
                let named = scope.kinds(line, &line.arguments)?;
                kinds = match line.keyword.as_str() {
                    "allow" => kinds.with(named),
                    "deny" => kinds.without(named),
                    _ => return Err(line.error("expected `allow` or `deny`")),
                };
            }
        }
        if let Some((line, allowed)) = options.get("allow") {
            kinds = kinds.with(scope.kinds(line, allowed.items())?);
        }
        if let Some((line, denied)) = options.get("deny") {
            kinds = kinds.without(scope.kinds(line, denied.items())?);
        }
        let half = match options.get("half") {
            None => Half::Whole,
            Some((_, place)) if place.word() == Some("selector") => Half::InSelector,
            Some((line, place)) => Half::InField(scope.field(line, place)?),
        };
        let bits = scope.bits(ty);
        let is_output = scope.this.is_some_and(|this| this.is_output);
        Ok(RegisterSlot {
            kinds,
            constant_type: ConstantType::read(ty, bits, options)?,
            count: options
                .formula("count")?
                .unwrap_or(Formula::Constant(bits.div_ceil(32).into())),
            longest: options.formula("longest")?,
            neg: options.field("neg")?,
            abs: options.field("abs")?,
            sext: options.field("sext")?,
            half,
            shows_half: options.formula("show_half")?,
            off: options.number("off")?,
            off_alias: options.number("off_alias")?,
            enable: options.field("enable")?,
            is_output,
            is_unaligned: options.flag("unaligned")?,
            uses_constant_bus: options.number("bus")?.map_or(!is_output, |bus| bus != 0),
            prints_small_decimals: options.flag("small_decimals")?,
        })
    }

    /// Whether the size that is written can be judged only once the whole line is read.
    #[inline]
    pub fn has_varying_size(&self) -> bool {
        self.count.as_constant().is_none() || self.longest.is_some()
    }

    /// The bits beside the selector that belong to this operand.
    pub fn modifier_bits(&self) -> impl Iterator<Item = &Field> {
        let half = match &self.half {
            Half::InField(bit) => Some(bit),
            _ => None,
        };
        [&self.neg, &self.abs, &self.sext]
            .into_iter()
            .flatten()
            .chain(half)
    }

    /// `None` if the operand is `off`.
    #[inline]
    pub fn selection(&self, slot: &Slot, inst: &Inst<'_>) -> Option<Selection> {
        let (mut selector, count) = (slot.field.get(&inst.words), self.count.value(inst));
        let is_disabled = self
            .enable
            .as_ref()
            .is_some_and(|bit| bit.get(&inst.words) == 0);
        if count <= 0 || is_disabled || self.off == Some(selector) {
            return None;
        }
        let is_high = match &self.half {
            Half::Whole => false,
            Half::InField(bit) => bit.get(&inst.words) != 0,
            Half::InSelector => {
                let is_high = is_vector(selector) && selector & HALF_BIT != 0;
                selector -= if is_high { HALF_BIT } else { 0 };
                is_high
            }
        };
        Some(Selection {
            selector,
            count: count as u32,
            is_high,
        })
    }

    /// Whether the slot can hold `count` registers from `selector` on.
    #[inline]
    pub fn check(
        &self,
        registers: &Registers,
        selector: u32,
        count: u32,
    ) -> std::result::Result<(), Violation<'static>> {
        if !self.kinds.contains(registers.selector(selector).kind) {
            return Err(Violation::OPERAND_CLASS);
        }
        registers.check_tuple(selector, count, !self.is_unaligned)
    }

    /// The value of the literal that follows the instruction, as this operand reads it.
    pub fn literal_value(&self, inst: &Inst<'_>, words: u8) -> u64 {
        let literal = inst.literal();
        match words {
            1 => self.constant_type.widen(literal as u32),
            _ => literal,
        }
    }

    pub fn resolve<'a>(&self, slot: &Slot, inst: &Inst<'a>, argument: &mut Argument<'a>) {
        let Some(selection) = self.selection(slot, inst) else {
            return;
        };
        let (registers, ty) = (&*inst.form.registers, self.constant_type);
        let meaning = registers.selector(selection.selector).meaning;
        argument.operand = match meaning {
            Meaning::Reserved => Operand::Unmodelled("a reserved selector"),
            Meaning::InFile { file, index } => {
                let file = &registers.files[file as usize];
                match file.state {
                    _ if u32::from(index) + selection.count > file.count => {
                        Operand::Unmodelled("registers that no selector names")
                    }
                    _ if file.is_read_only && self.is_output => Operand::Unmodelled(&file.prefix),
                    Some(Operand::Vector(first)) => Operand::Vector(first + index),
                    Some(Operand::Scalar(first)) if u32::from(first) + file.count <= 128 => {
                        Operand::Scalar(first + index as u8)
                    }
                    _ => Operand::Unmodelled(&file.prefix),
                }
            }
            Meaning::Named(index) => {
                let named = &registers.named[index as usize];
                match named.state {
                    Some(Operand::Constant(value)) => {
                        Operand::Constant(value & u64::MAX >> 64u32.saturating_sub(argument.bits))
                    }
                    Some(Operand::Scalar(first)) if selection.count > 2 - u32::from(first % 2) => {
                        Operand::Unmodelled(&named.name)
                    }
                    state => state.unwrap_or(Operand::Unmodelled(&named.name)),
                }
            }
            Meaning::Integer(value) => Operand::Constant(ty.integer(value)),
            Meaning::Float(index) => match ty.float(&registers.floats[index as usize]) {
                Some(bits) => Operand::Constant(bits),
                None => Operand::Unmodelled("an inline float on a 16-bit integer operand"),
            },
            Meaning::Literal { words } => Operand::Constant(self.literal_value(inst, words)),
        };
        if selection.count != argument.bits.div_ceil(32) {
            argument.bits = 32 * selection.count;
        }
        argument.neg = is_set(&self.neg, &inst.words);
        argument.abs = is_set(&self.abs, &inst.words);
        argument.sext = is_set(&self.sext, &inst.words);
        argument.high = selection.is_high;
    }
}

/// Scalar registers and constants take the first 256 selectors.
pub fn is_vector(selector: u32) -> bool {
    selector >= 256
}
