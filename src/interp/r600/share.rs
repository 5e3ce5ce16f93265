//! The operations that LDS and GDS have in common. §9.7, §10.2, §10.6.

use super::step::{Row, Step, Trouble};
use crate::state::Space;

/// The new value, from the old one and two data.
pub type Update = fn(u32, u32, u32) -> u32;

#[derive(Clone, Copy)]
pub struct Access {
    shape: Shape,
    returns: bool,
}

#[derive(Clone, Copy)]
enum Shape {
    Update(Update),
    /// Of this many bytes.
    Write(usize),
    Read {
        size: usize,
        is_signed: bool,
    },
    /// The second dword is this many dwords on for each unit of the offset.
    ExchangeTwo {
        stride: u32,
    },
    ReadWithOffset,
    ReadTwo,
    ReadAndWrite,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub space: Space,
    /// Above this a read gives 0 and a write is dropped, as they are past the share's end.
    pub size: u32,
    pub offset: u32,
}

/// The atomics that a RAT has too.
pub fn update(name: &str) -> Option<Update> {
    Some(match name {
        "ADD" => |old, data, _| old.wrapping_add(data),
        "SUB" => |old, data, _| old.wrapping_sub(data),
        "RSUB" => |old, data, _| data.wrapping_sub(old),
        "INC" => |old, most, _| if old >= most { 0 } else { old + 1 },
        "DEC" => |old, most, _| old.wrapping_sub(1).min(most),
        "MIN_INT" => |old, data, _| (old as i32).min(data as i32) as u32,
        "MAX_INT" => |old, data, _| (old as i32).max(data as i32) as u32,
        "MIN_UINT" => |old, data, _| old.min(data),
        "MAX_UINT" => |old, data, _| old.max(data),
        "AND" => |old, data, _| old & data,
        "OR" => |old, data, _| old | data,
        "XOR" => |old, data, _| old ^ data,
        "XCHG" => |_, data, _| data,
        "MSKOR" => |old, cleared, data| old & !cleared | data,
        "CMP_STORE" | "CMP_XCHG" => |old, expected, data| if old == expected { data } else { old },
        "CMP_STORE_SPF" | "CMP_XCHG_SPF" => |old, expected, data| {
            let is_equal = f32::from_bits(old) == f32::from_bits(expected);
            if is_equal { data } else { old }
        },
        _ => return None,
    })
}

impl Access {
    /// `name` is without its `LDS_` or `GDS_`.
    pub fn named(name: &str) -> Option<Access> {
        let stem = name.strip_suffix("_RET").unwrap_or(name);
        let read = |size, is_signed| Shape::Read { size, is_signed };
        let shape = match stem {
            "WRITE" => Shape::Write(4),
            "SHORT_WRITE" => Shape::Write(2),
            "BYTE_WRITE" => Shape::Write(1),
            "READ" => read(4, false),
            "SHORT_READ" => read(2, true),
            "USHORT_READ" => read(2, false),
            "BYTE_READ" => read(1, true),
            "UBYTE_READ" => read(1, false),
            "WRITE_REL" | "XCHG_REL" => Shape::ExchangeTwo { stride: 1 },
            "WRITE2" | "XCHG2" => Shape::ExchangeTwo { stride: 64 },
            "READ_REL" => Shape::ReadWithOffset,
            "READ2" => Shape::ReadTwo,
            "READWRITE" => Shape::ReadAndWrite,
            _ => Shape::Update(update(stem)?),
        };
        let returns = stem != name;
        Some(Access { shape, returns })
    }

    /// Gives sides A and B, if it returns anything.
    pub fn run(
        &self,
        step: &mut Step<'_, '_>,
        request: Request,
        lanes: u64,
        sources: &[Row; 3],
    ) -> Result<Option<[Row; 2]>, Trouble> {
        let mut returned: [Row; 2] = [[step.undefined(); _]; _];
        for lane in step.in_order(lanes) {
            let sources = sources.each_ref().map(|row| row[lane]);
            let (a, b) = self.run_lane(step, request, sources)?;
            returned[0][lane] = a;
            returned[1][lane] = b.unwrap_or(returned[1][lane]);
        }
        Ok(self.returns.then_some(returned))
    }

    fn run_lane(
        &self,
        step: &mut Step<'_, '_>,
        request: Request,
        [address, x, y]: [u32; 3],
    ) -> Result<(u32, Option<u32>), Trouble> {
        let size = match self.shape {
            Shape::Write(size) | Shape::Read { size, .. } => size,
            _ => 4,
        };
        let further = |stride: u32| address.wrapping_add(4 * stride * request.offset);
        let second_address = match self.shape {
            Shape::ExchangeTwo { stride } => Some(further(stride)),
            Shape::ReadWithOffset => Some(further(1)),
            Shape::ReadTwo => Some(x),
            _ => None,
        };
        let a = request.read(step, address, size)?;
        let b = second_address.map(|address| request.read(step, address, size));
        match self.shape {
            Shape::Update(update) => request.write(step, address, size, update(a, x, y))?,
            Shape::Write(_) => request.write(step, address, size, x)?,
            Shape::ExchangeTwo { stride } => {
                request.write(step, address, size, x)?;
                request.write(step, further(stride), size, y)?;
            }
            Shape::ReadAndWrite => request.write(step, x, size, y)?,
            Shape::Read {
                is_signed: true, ..
            } => {
                let unused = 32 - 8 * size;
                return Ok((((a << unused) as i32 >> unused) as u32, None));
            }
            Shape::Read { .. } | Shape::ReadWithOffset | Shape::ReadTwo => {}
        }
        Ok((a, b.transpose()?))
    }
}

impl Request {
    fn read(self, step: &mut Step<'_, '_>, address: u32, size: usize) -> Result<u32, Trouble> {
        let mut value = [0; 4];
        if let Some(bytes) = self.bytes(step, address, size)? {
            value[..size].copy_from_slice(bytes);
        }
        Ok(u32::from_le_bytes(value))
    }

    fn write(
        self,
        step: &mut Step<'_, '_>,
        address: u32,
        size: usize,
        value: u32,
    ) -> Result<(), Trouble> {
        let value = &value.to_le_bytes()[..size];
        if let Some(bytes) = self.bytes(step, address, size)? {
            bytes.copy_from_slice(value);
            step.memory.note(self.space, address.into(), value);
        }
        Ok(())
    }

    fn bytes<'s>(
        self,
        step: &'s mut Step<'_, '_>,
        address: u32,
        size: usize,
    ) -> Result<Option<&'s mut [u8]>, Trouble> {
        if !address.is_multiple_of(size as u32) {
            return Err(Trouble::lacks("unaligned access to a data share"));
        }
        let is_allowed = u64::from(address) + size as u64 <= self.size.into();
        let bytes = step.memory.shared(self.space, address, size);
        Ok(bytes.filter(|_| is_allowed))
    }
}
