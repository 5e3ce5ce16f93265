//! Types, and where the two back ends' data layouts put them.

use std::fmt;

use crate::term::Format;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u32),
    Float(Format),
    /// In this address space.
    Pointer(u32),
    Vector(u32, Box<Type>),
    Array(u32, Box<Type>),
    /// The fields, and whether they are packed.
    Struct(Vec<Type>, bool),
}

impl Type {
    pub const BOOL: Type = Type::Int(1);

    /// A vector's element, or else the type itself.
    pub fn element(&self) -> &Type {
        match self {
            Type::Vector(_, element) => element,
            _ => self,
        }
    }

    pub fn lanes(&self) -> Option<u32> {
        match self {
            Type::Vector(count, _) => Some(*count),
            _ => None,
        }
    }

    /// A vector of as many of `element` if this is a vector, or else `element`.
    pub fn with_element(&self, element: Type) -> Type {
        match self.lanes() {
            Some(count) => Type::Vector(count, Box::new(element)),
            None => element,
        }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array(..) | Type::Struct(..))
    }

    pub fn member(&self, index: u32) -> Option<&Type> {
        match self {
            Type::Vector(count, element) | Type::Array(count, element) => {
                (index < *count).then_some(element)
            }
            Type::Struct(fields, _) => fields.get(index as usize),
            _ => None,
        }
    }

    /// How many scalars it holds.
    pub fn leaves(&self) -> u32 {
        match self {
            Type::Void => 0,
            Type::Vector(count, element) | Type::Array(count, element) => {
                count.saturating_mul(element.leaves())
            }
            Type::Struct(fields, _) => fields.iter().map(Type::leaves).fold(0, u32::saturating_add),
            _ => 1,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => out.write_str("void"),
            Type::Int(bits) => write!(out, "i{bits}"),
            Type::Float(format) => out.write_str(match format {
                Format::F16 => "half",
                Format::BF16 => "bfloat",
                Format::F32 => "float",
                Format::F64 => "double",
                Format::F128 => "fp128",
            }),
            Type::Pointer(0) => out.write_str("ptr"),
            Type::Pointer(space) => write!(out, "ptr addrspace({space})"),
            Type::Vector(count, element) => write!(out, "<{count} x {element}>"),
            Type::Array(count, element) => write!(out, "[{count} x {element}]"),
            Type::Struct(fields, is_packed) => {
                let fields: Vec<String> = fields.iter().map(Type::to_string).collect();
                match is_packed {
                    true => write!(out, "<{{ {} }}>", fields.join(", ")),
                    false => write!(out, "{{ {} }}", fields.join(", ")),
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub is_r600: bool,
}

impl Layout {
    /// An array's or a struct's include its padding.
    pub fn bits(&self, ty: &Type) -> u32 {
        match ty {
            Type::Void => 0,
            Type::Int(bits) => *bits,
            Type::Float(format) => format.width(),
            Type::Pointer(0 | 1 | 4) if !self.is_r600 => 64,
            Type::Pointer(_) => 32,
            Type::Vector(count, element) => count.saturating_mul(self.bits(element)),
            Type::Array(..) | Type::Struct(..) => self.size(ty).saturating_mul(8),
        }
    }

    /// In bytes, from one element of an array to the next.
    pub fn size(&self, ty: &Type) -> u32 {
        let unpadded = match ty {
            Type::Array(count, element) => count.saturating_mul(self.size(element)),
            Type::Struct(fields, is_packed) => self.offsets(fields, *is_packed)[fields.len()],
            _ => self.bits(ty).div_ceil(8),
        };
        round_up(unpadded, self.alignment(ty))
    }

    /// In bytes.
    pub fn alignment(&self, ty: &Type) -> u32 {
        match ty {
            Type::Array(_, element) => self.alignment(element),
            Type::Struct(_, true) => 1,
            Type::Struct(fields, false) => {
                let alignments = fields.iter().map(|field| self.alignment(field));
                alignments.max().unwrap_or(1)
            }
            Type::Int(65..) => 8,
            _ => self.bits(ty).div_ceil(8).next_power_of_two(),
        }
    }

    /// Each leaf, with its offset in bits.
    pub fn scalars(&self, ty: &Type) -> Vec<(u32, Type)> {
        let members: Vec<(u32, &Type)> = match ty {
            _ if ty.leaves() == 0 => Vec::new(),
            Type::Vector(count, element) | Type::Array(count, element) => {
                let stride = match ty {
                    Type::Vector(..) => self.bits(element),
                    _ => self.size(element) * 8,
                };
                (0..*count).map(|at| (at * stride, &**element)).collect()
            }
            Type::Struct(fields, is_packed) => {
                let offsets = self.offsets(fields, *is_packed).into_iter();
                offsets.map(|offset| offset * 8).zip(fields).collect()
            }
            _ => return vec![(0, ty.clone())],
        };
        let within = |(base, member): (u32, &Type)| {
            let leaves = self.scalars(member).into_iter();
            leaves.map(move |(offset, leaf)| (base + offset, leaf))
        };
        members.into_iter().flat_map(within).collect()
    }

    /// Where each field starts, in bytes, and then where the last ends.
    pub(super) fn offsets(&self, fields: &[Type], is_packed: bool) -> Vec<u32> {
        let mut offsets = Vec::with_capacity(fields.len() + 1);
        let mut end = 0;
        for field in fields {
            let start = round_up(end, if is_packed { 1 } else { self.alignment(field) });
            offsets.push(start);
            end = start.saturating_add(self.size(field));
        }
        offsets.push(end);
        offsets
    }
}

fn round_up(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}
