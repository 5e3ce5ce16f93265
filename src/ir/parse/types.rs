//! Types. A typed pointer is read as an opaque one.

use super::{Parsed, Parser};
use crate::ir::token::Kind;
use crate::ir::{Layout, Name, Type};
use crate::term::{Format, MAX_WIDTH};

const DEEPEST: u32 = 24;
/// With its named types written out.
const MOST_PARTS: u32 = 512;
const LARGEST_SIZE: u32 = 1 << 28;
/// Of a type that values have.
const MOST_LEAVES: u32 = 256;
/// Later ones hold buffer resources, not addresses.
const LAST_ADDRESS_SPACE: u32 = 6;

impl Parser<'_, '_> {
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let (ty, _) = self.counted_type(0)?;
        match Layout::default().size(&ty) < LARGEST_SIZE {
            true => Ok(ty),
            false => Err("a type of 256 MiB or more".to_owned()),
        }
    }

    pub(super) fn value_type(&mut self) -> Parsed<Type> {
        let ty = self.ty()?;
        match ty.leaves() <= MOST_LEAVES {
            true => Ok(ty),
            false => Err(format!("a value of more than {MOST_LEAVES} elements")),
        }
    }

    pub(super) fn address_space(&mut self) -> Parsed<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.expect("(")?;
        let space = self.number()?;
        self.expect(")")?;
        match space <= LAST_ADDRESS_SPACE {
            true => Ok(space),
            false => Err(format!("address space {space}")),
        }
    }

    fn counted_type(&mut self, depth: u32) -> Parsed<(Type, u32)> {
        if depth > DEEPEST {
            return Err("a type that nests too deeply".to_owned());
        }
        let mut ty = match self.is_at(Kind::Local) {
            true => {
                let name = self.local()?;
                // What a pointer points to may be opaque, or the type itself.
                match matches!(self.peek(), "*" | "addrspace") {
                    true => (Type::Void, 1),
                    false => self.named_type(name, depth)?,
                }
            }
            false => self.literal_type(depth)?,
        };
        while matches!(self.peek(), "*" | "addrspace") {
            ty = (Type::Pointer(self.address_space()?), 1);
            self.expect("*")?;
        }
        match ty.1 <= MOST_PARTS {
            true => Ok(ty),
            false => Err(format!("a type of more than {MOST_PARTS} parts")),
        }
    }

    fn named_type(&mut self, name: Name, depth: u32) -> Parsed<(Type, u32)> {
        if let Some(known) = self.tables.types.get(&name) {
            return known.clone();
        }
        let undefined = || format!("the type %{name:.80}, which has no definition");
        let text = *self.tables.type_texts.get(&name).ok_or_else(undefined)?;
        let endless = Err("a type that holds itself".to_owned());
        self.tables.types.insert(name.clone(), endless);
        let ty = Parser::new(self.tables, text).counted_type(depth + 1);
        self.tables.types.insert(name, ty.clone());
        ty
    }

    fn literal_type(&mut self, depth: u32) -> Parsed<(Type, u32)> {
        if !self.is_at(Kind::Word) && !self.is_at(Kind::Open) {
            return Err(self.unexpected("a type"));
        }
        let scalar = match self.advance() {
            "void" if depth == 0 => Type::Void,
            "half" => Type::Float(Format::F16),
            "bfloat" => Type::Float(Format::BF16),
            "float" => Type::Float(Format::F32),
            "double" => Type::Float(Format::F64),
            "ptr" => Type::Pointer(self.address_space()?),
            "{" => return self.fields(false, depth),
            "<" if self.eat("{") => {
                let packed = self.fields(true, depth)?;
                return self.expect(">").map(|()| packed);
            }
            open @ ("<" | "[") => return self.sequence(open == "<", depth),
            word => match word.strip_prefix('i').and_then(|bits| bits.parse().ok()) {
                Some(bits @ 1..=MAX_WIDTH) => Type::Int(bits),
                _ => return Err(format!("the type `{word:.80}`")),
            },
        };
        Ok((scalar, 1))
    }

    fn fields(&mut self, is_packed: bool, depth: u32) -> Parsed<(Type, u32)> {
        let fields = self.list("}", |parser| parser.counted_type(depth + 1))?;
        let parts = (fields.iter().map(|field| field.1)).fold(1, u32::saturating_add);
        let fields = fields.into_iter().map(|field| field.0).collect();
        Ok((Type::Struct(fields, is_packed), parts))
    }

    fn sequence(&mut self, is_vector: bool, depth: u32) -> Parsed<(Type, u32)> {
        let count = self.number()?;
        self.expect("x")?;
        let (element, parts) = self.counted_type(depth + 1)?;
        self.expect(if is_vector { ">" } else { "]" })?;
        let is_scalar = matches!(element, Type::Int(_) | Type::Float(_) | Type::Pointer(_));
        let ty = match is_vector {
            true if count == 0 || !is_scalar => return Err("a malformed vector type".to_owned()),
            true => Type::Vector(count, Box::new(element)),
            false => Type::Array(count, Box::new(element)),
        };
        Ok((ty, parts + 1))
    }
}
