//! Operands: names and constants.

use super::{Parsed, Parser};
use crate::ir::token::Kind;
use crate::ir::{Operand, Source, Type};
use crate::term::{FloatOp, Format, Rounding, Term, Terms, mask};

impl Parser<'_, '_> {
    pub(super) fn typed_operand(&mut self) -> Parsed<Operand> {
        let ty = self.value_type()?;
        self.operand(&ty)
    }

    pub(super) fn operand(&mut self, ty: &Type) -> Parsed<Operand> {
        let source = match self.is_at(Kind::Local) {
            true => Source::Local(self.local()?),
            false => self.constant(ty)?,
        };
        let ty = ty.clone();
        Ok(Operand { ty, source })
    }

    pub(super) fn integer(&mut self, width: u32) -> Parsed<u128> {
        let word = self.peek();
        let value = match word {
            "true" => Some(1),
            "false" => Some(0),
            _ if word.starts_with('-') => word.parse::<i128>().ok().map(|value| value as u128),
            _ if word.starts_with("u0x") => u128::from_str_radix(&word[3..], 16).ok(),
            _ => word.parse().ok(),
        };
        let value = value.ok_or_else(|| self.unexpected("an integer"))?;
        self.advance();
        Ok(value & mask(width))
    }

    /// It recurs no deeper than the type does.
    fn constant(&mut self, ty: &Type) -> Parsed<Source> {
        let word = self.peek();
        let whole = match (word, ty) {
            ("undef", _) => Source::Undef,
            ("poison", _) => Source::Poison,
            ("zeroinitializer", _) | ("null", Type::Pointer(_)) => Source::Zero,
            _ if self.is_at(Kind::Global) => return Err(format!("the global {word:.80}")),
            ("splat", Type::Vector(count, element)) => {
                self.advance();
                self.expect("(")?;
                let member = self.member(Some(element))?;
                self.expect(")")?;
                return Ok(Source::Members(vec![member; *count as usize]));
            }
            ("<" | "[" | "{", Type::Vector(..) | Type::Array(..) | Type::Struct(..)) => {
                return self.members(ty);
            }
            _ if [1, 2].iter().any(|&at| self.ahead(at) == "(") && is_keyword(word) => {
                return Err(format!("a constant `{word:.80}` expression"));
            }
            (_, Type::Int(width)) => return self.integer(*width).map(Source::Bits),
            (_, Type::Float(format)) => {
                Source::Bits(float(word, *format).ok_or_else(|| self.unexpected("a float"))?)
            }
            _ => return Err(self.unexpected("a constant")),
        };
        self.advance();
        Ok(whole)
    }

    fn members(&mut self, ty: &Type) -> Parsed<Source> {
        let is_packed = matches!(ty, Type::Struct(_, true)) && self.eat("<");
        let end = match self.advance() {
            "<" => ">",
            "[" => "]",
            _ => "}",
        };
        let mut count = 0;
        let members = self.list(end, |parser| {
            count += 1;
            parser.member(ty.member(count - 1))
        })?;
        if is_packed {
            self.expect(">")?;
        }
        match ty.member(count) {
            None => Ok(Source::Members(members)),
            Some(_) => Err(format!("a constant with too few elements for {ty}")),
        }
    }

    fn member(&mut self, wanted: Option<&Type>) -> Parsed<Operand> {
        let ty = self.value_type()?;
        if wanted != Some(&ty) {
            return Err("a constant whose elements do not fit its type".to_owned());
        }
        let source = self.constant(&ty)?;
        Ok(Operand { ty, source })
    }
}

fn is_keyword(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase()) && !matches!(word, "true" | "false")
}

/// All but the 16-bit formats are written as the double of the same value.
fn float(word: &str, format: Format) -> Option<u128> {
    if let Some(digits) = word.strip_prefix("0xH").or(word.strip_prefix("0xR")) {
        return u16::from_str_radix(digits, 16).ok().map(u128::from);
    }
    let double = match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => word.parse::<f64>().ok()?.to_bits(),
    };
    let bits = u128::from(double);
    if f64::from_bits(double).is_nan() {
        let payload = (bits & mask(52)) >> (52 - format.mantissa_bits());
        return Some(((bits >> 63) * format.sign_bit()) | format.infinity() | payload);
    }
    let (op, nearest) = (FloatOp::Convert(format), Rounding::NearestEven.term());
    let narrow = Terms::new().float(op, Format::F64, &[Term::constant(bits, 64)], nearest);
    narrow.as_constant()
}
