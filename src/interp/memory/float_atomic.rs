//! Float atomics. They round to nearest even whatever MODE says, and what they do with denormals
//! depends on where they run. CDNA4 §9.2, RDNA3 §13, RDNA4 §13.

use super::access::Access;
use super::atomic::{Combine, Operands};
use crate::interp::float::{Arithmetic, Format, is_signalling, quieted};
use crate::interp::operation::Refusal;
use crate::state::Space;

#[derive(Clone, Copy)]
enum Denormals {
    Kept,
    Flushed,
    ByMode,
    /// Only MODE's bit for sources counts.
    SourcesByMode,
}

#[derive(Clone, Copy)]
struct Rules {
    format: Format,
    in_share: Denormals,
    in_memory: Denormals,
    /// Of two NaNs, whether the datum is the one that is left.
    is_data_first: bool,
    /// From GFX12 on a number wins over any NaN, and what was flushed to compare it stays flushed.
    is_modern: bool,
}

pub fn named(stem: &str, ty: &str, size: u32, access: &Access<'_>) -> Result<Combine, Refusal> {
    let format = match (ty, size) {
        ("f16", _) => Format::F16,
        ("bf16", _) => Format::BF16,
        (_, 4) => Format::F32,
        _ => Format::F64,
    };
    let rules = Rules::new(format, stem.ends_with("add"), access);
    Ok(match stem {
        "add" => Box::new(move |it| rules.add(it, 0)),
        "pk_add" => Box::new(move |it| rules.add(it, 16) << 16 | rules.add(it, 0)),
        "min" | "fmin" => Box::new(move |it| rules.extreme(it, std::cmp::Ordering::Less)),
        "max" | "fmax" => Box::new(move |it| rules.extreme(it, std::cmp::Ordering::Greater)),
        "cmpst" | "cmpstore" | "fcmpswap" => Box::new(move |it| rules.compare_and_swap(it)),
        _ => return Err(Refusal::Opcode),
    })
}

impl Rules {
    fn new(format: Format, is_sum: bool, access: &Access<'_>) -> Rules {
        let is_modern = access.since("gfx12");
        let may_keep = access.since("gfx942") || access.since("gfx11");
        let in_share = match access.name.starts_with("ds_") {
            _ if is_sum && format == Format::F64 => Denormals::Kept,
            false if is_modern => Denormals::Kept,
            false if access.since("gfx10") => Denormals::SourcesByMode,
            _ => Denormals::ByMode,
        };
        let in_memory = match (is_sum, format) {
            _ if is_modern => Denormals::Kept,
            (true, Format::F32) if may_keep && access.takes_freedom("atomic_add_denormals") => {
                Denormals::Kept
            }
            (true, Format::F32) => Denormals::Flushed,
            _ if access.since("gfx908") => Denormals::Kept,
            _ => Denormals::SourcesByMode,
        };
        Rules {
            format,
            in_share,
            in_memory,
            is_data_first: access.takes_freedom("atomic_nan_order"),
            is_modern,
        }
    }

    fn arithmetic(self, operands: Operands) -> Arithmetic {
        // Unlike the ALU, LDS flushes a bf16 when it would flush an f16.
        let governing = if self.format == Format::BF16 {
            Format::F16
        } else {
            self.format
        };
        let mode = Arithmetic::in_mode(governing, operands.mode);
        let is_shared = operands.space != Space::Global;
        let (flushes_sources, flushes_results) = match if is_shared {
            self.in_share
        } else {
            self.in_memory
        } {
            Denormals::Kept => (false, false),
            Denormals::Flushed => (true, true),
            Denormals::ByMode => (mode.flushes_sources, mode.flushes_results),
            Denormals::SourcesByMode => (mode.flushes_sources, false),
        };
        Arithmetic {
            flushes_sources,
            flushes_results,
            ..Arithmetic::nearest(self.format)
        }
    }

    fn ordered(self, operands: Operands) -> [u64; 2] {
        match self.is_data_first {
            true => [operands.data, operands.old],
            false => [operands.old, operands.data],
        }
    }

    /// Of the elements that start at bit `low`.
    fn add(self, operands: Operands, low: u32) -> u64 {
        let arithmetic = self.arithmetic(operands);
        let [a, b] = self.ordered(operands).map(|it| arithmetic.read(it >> low));
        arithmetic.write(arithmetic.add(a, b))
    }

    fn extreme(self, operands: Operands, wanted: std::cmp::Ordering) -> u64 {
        let (arithmetic, bits) = (self.arithmetic(operands), self.ordered(operands));
        let [a, b] = bits.map(|it| arithmetic.read(it));
        let poison = match self.is_modern {
            true => (a.is_nan() && b.is_nan()).then_some(a),
            false => [a, b].into_iter().find(|it| is_signalling(*it)),
        };
        if let Some(nan) = poison {
            return self.format.encode(quieted(nan));
        }
        let [old, data] = [operands.old, operands.data].map(|it| arithmetic.read(it));
        let chosen = match (old.is_nan(), data.is_nan()) {
            (true, true) => bits[0],
            (true, false) => operands.data,
            (false, false) if data.total_cmp(&old) == wanted => operands.data,
            (false, _) => operands.old,
        };
        match self.is_modern {
            true => self.format.encode(arithmetic.read(chosen)),
            false => chosen,
        }
    }

    fn compare_and_swap(self, operands: Operands) -> u64 {
        let arithmetic = self.arithmetic(operands);
        let [old, data, other] =
            [operands.old, operands.data, operands.other].map(|it| arithmetic.read(it));
        self.format.encode(if old == other { data } else { old })
    }
}
