//! The types of operands and values, and an opcode's signature.

use std::fmt;

use super::line::{Line, Result, Span};
use super::parser::Parser;
use super::syntax::{Name, ParameterSyntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
    BrainFloat,
    /// A scalar register with one bit for each lane. A lane sees its own bit.
    Mask,
}

/// `u32`, `i24`, `f16x2`, `bool` (which is `u1`) or `mask`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub element_bits: u32,
    pub elements: u32,
}

impl Type {
    pub const BOOL: Type = Type::unsigned(1);

    pub const fn unsigned(bits: u32) -> Type {
        Type::scalar(Kind::Unsigned, bits)
    }

    pub const fn scalar(kind: Kind, bits: u32) -> Type {
        Type {
            kind,
            element_bits: bits,
            elements: 1,
        }
    }

    pub fn parse(name: &str) -> Option<Type> {
        match name {
            "bool" => return Some(Type::BOOL),
            "mask" => return Some(Type::scalar(Kind::Mask, 1)),
            _ => {}
        }
        let (element, elements) = name.split_once('x').unwrap_or((name, "1"));
        let (prefix, bits) = element.split_at(element.find(|c: char| c.is_ascii_digit())?);
        let (element_bits, elements): (u32, u32) = (bits.parse().ok()?, elements.parse().ok()?);
        let kind = match (prefix, element_bits) {
            ("u", 1..=128) => Kind::Unsigned,
            ("i", 1..=128) => Kind::Signed,
            ("f", 16 | 32 | 64) => Kind::Float,
            ("bf", 16) => Kind::BrainFloat,
            _ => return None,
        };
        (1..=1024 / element_bits)
            .contains(&elements)
            .then_some(Type {
                kind,
                element_bits,
                elements,
            })
    }

    pub fn named(line: &Line, name: &str, span: &Span) -> Result<Type> {
        Type::parse(name).ok_or_else(|| line.error(span, format!("unknown type `{name}`")))
    }

    pub fn bits(self) -> u32 {
        self.element_bits * self.elements
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::BrainFloat)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.kind {
            _ if *self == Type::BOOL => return out.write_str("bool"),
            Kind::Mask => return out.write_str("mask"),
            Kind::Unsigned => "u",
            Kind::Signed => "i",
            Kind::Float => "f",
            Kind::BrainFloat => "bf",
        };
        write!(out, "{prefix}{}", self.element_bits)?;
        if self.elements > 1 {
            write!(out, "x{}", self.elements)?;
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    /// Its place among its like: `out0`, `in2`, `mask_out` or `mask_in`.
    pub role: Name,
    pub ty: Type,
    pub is_output: bool,
    /// An operand class that replaces the one that the form would give it.
    pub class: Option<Name>,
    pub span: Span,
}

/// The outputs, then the inputs.
pub fn read_signature(header: &Line) -> Result<Vec<Parameter>> {
    let [outputs, inputs] = Parser::new(header).parameter_lists()?;
    let mut signature: Vec<Parameter> = Vec::new();
    for (list, direction) in [(outputs, "out"), (inputs, "in")] {
        let mut positions = 0;
        for syntax in list {
            let ParameterSyntax { name, span, .. } = syntax;
            let Some((type_name, type_span)) = syntax.type_name else {
                return Err(header.error(&span, "an operand needs a type, as in `a: u32`"));
            };
            let ty = Type::named(header, &type_name, &type_span)?;
            let role = if ty.kind == Kind::Mask {
                compact_str::format_compact!("mask_{direction}")
            } else {
                positions += 1;
                compact_str::format_compact!("{direction}{}", positions - 1)
            };
            if signature.iter().any(|p| p.name == name || p.role == role) {
                return Err(header.error(&span, "this operand is declared twice"));
            }
            signature.push(Parameter {
                name,
                role,
                ty,
                is_output: direction == "out",
                class: syntax.class,
                span,
            });
        }
    }
    Ok(signature)
}
