//! LLVM's machine value types.

use std::fmt;

use crate::term::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Scalar {
    Integer,
    Float,
    BrainFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValueType {
    scalar: Scalar,
    pub element_width: u32,
    /// `None` for a scalar.
    count: Option<u32>,
}

const PREFIXES: [(&str, Scalar); 3] = [
    ("i", Scalar::Integer),
    ("f", Scalar::Float),
    ("bf", Scalar::BrainFloat),
];

impl ValueType {
    pub const I1: ValueType = ValueType::integer(1);
    pub const I32: ValueType = ValueType::integer(32);

    pub const fn integer(element_width: u32) -> ValueType {
        ValueType {
            scalar: Scalar::Integer,
            element_width,
            count: None,
        }
    }

    /// From a name such as `i32` or `v2f16`.
    pub fn parse(name: &str) -> Option<ValueType> {
        let number = |digits: &str| digits.parse::<u8>().ok().filter(|&n| n > 0).map(u32::from);
        let (count, element) = match name.strip_prefix('v') {
            Some(rest) => {
                let (digits, element) = rest.split_at(rest.find(char::is_alphabetic)?);
                (Some(number(digits)?), element)
            }
            None => (None, name),
        };
        PREFIXES.into_iter().find_map(|(prefix, scalar)| {
            let element_width = number(element.strip_prefix(prefix)?)?;
            let of = ValueType {
                scalar,
                element_width,
                count,
            };
            (of.is_integer() || of.format().is_some()).then_some(of)
        })
    }

    pub fn is_integer(self) -> bool {
        self.scalar == Scalar::Integer
    }

    /// That of its elements, if they are floats.
    pub fn format(self) -> Option<Format> {
        match (self.scalar, self.element_width) {
            (Scalar::BrainFloat, 16) => Some(Format::BF16),
            (Scalar::Float, 16) => Some(Format::F16),
            (Scalar::Float, 32) => Some(Format::F32),
            (Scalar::Float, 64) => Some(Format::F64),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        self.count.is_some()
    }

    pub fn elements(self) -> u32 {
        self.count.unwrap_or(1)
    }

    pub fn element(self) -> ValueType {
        ValueType {
            count: None,
            ..self
        }
    }

    /// Of a vector, as many elements as there are in that many bits.
    pub fn shortened(self, bits: u32) -> ValueType {
        ValueType {
            count: (self.count).map(|count| count.min(bits.div_ceil(self.element_width))),
            ..self
        }
    }

    pub fn has_shape_of(self, other: ValueType) -> bool {
        self.count == other.count
    }

    pub fn width(self) -> u32 {
        self.elements() * self.element_width
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(count) = self.count {
            write!(out, "v{count}")?;
        }
        let (prefix, _) = PREFIXES[self.scalar as usize];
        write!(out, "{prefix}{}", self.element_width)
    }
}
