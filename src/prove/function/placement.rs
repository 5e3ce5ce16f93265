//! Which registers a value of each type takes, as an argument or a result.

use crate::ir::{Layout, Type};
use crate::symbolic::Cell;
use crate::term::Format;

/// Where one scalar is.
#[derive(Clone)]
pub struct Slot {
    /// The lowest first.
    pub cells: Vec<Cell>,
    pub low: u32,
    pub ty: Type,
}

/// Hands out registers in order.
pub struct Registers {
    /// From GFX8 on, the 16-bit elements of a vector go two to a register.
    pub packs_halves: bool,
    pub scalars: u8,
    pub vectors: u16,
}

impl Registers {
    /// `is_scalar` says of each scalar's type whether it goes in an SGPR.
    pub fn place(
        &mut self,
        ty: &Type,
        is_scalar: &dyn Fn(&Type) -> bool,
    ) -> Result<Vec<Slot>, String> {
        let mut slots: Vec<Slot> = Vec::new();
        let bits = Layout::default().bits(ty);
        match ty {
            _ if ty.leaves() > 128 => return Err(format!("an argument or result of type {ty}")),
            Type::Void => {}
            Type::Vector(..) | Type::Array(..) | Type::Struct(..) => {
                let is_packed =
                    self.packs_halves && ty.lanes().is_some_and(|lanes| bits == 16 * lanes);
                let members = (0..).map_while(|index| Some((index, ty.member(index)?)));
                for (index, member) in members {
                    match slots.last().filter(|_| is_packed && index % 2 == 1) {
                        Some(first) => slots.push(Slot {
                            low: 16,
                            ..first.clone()
                        }),
                        None => slots.extend(self.place(member, is_scalar)?),
                    }
                }
            }
            // How these are passed changes from one release to the next.
            Type::Float(format) if *format == Format::BF16 || bits == 16 && !self.packs_halves => {
                return Err(format!("an argument or result of type {ty} on this target"));
            }
            _ => {
                let words = 0..bits.div_ceil(32).next_power_of_two();
                slots.push(Slot {
                    cells: words.map(|_| self.next(is_scalar(ty))).collect(),
                    low: 0,
                    ty: ty.clone(),
                });
            }
        }
        Ok(slots)
    }

    fn next(&mut self, is_scalar: bool) -> Cell {
        if is_scalar {
            self.scalars = self.scalars.saturating_add(1);
            return Cell::Scalar(self.scalars - 1);
        }
        self.vectors = self.vectors.saturating_add(1);
        Cell::Vector(self.vectors - 1, 0)
    }
}
