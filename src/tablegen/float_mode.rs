//! The float mode of the function that a rewrite is applied in.

use std::fmt;

use super::graph::{Op, Rewrite};
use crate::term::Format;

/// By default, that of a compute kernel. It always rounds to nearest even and has DX10's clamp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    pub flushes_f32: bool,
    pub flushes_f16_and_f64: bool,
    pub is_not_ieee: bool,
}

impl FloatMode {
    /// The mode changed so that a `Predicate`'s C++ holds, if that is about the mode.
    pub fn satisfying(mut self, condition: &str) -> Option<FloatMode> {
        let text: String = condition.split_whitespace().collect();
        let (negation, test) =
            text.split_once("MF->getInfo<SIMachineFunctionInfo>()->getMode().")?;
        let flushes = |field: &str| match test.strip_prefix(field)? {
            "==DenormalMode::getPreserveSign()" => Some(true),
            "!=DenormalMode::getPreserveSign()" => Some(false),
            _ => None,
        };
        match (
            negation,
            flushes("FP32Denormals"),
            flushes("FP64FP16Denormals"),
        ) {
            ("" | "!", ..) if test == "IEEE" => self.is_not_ieee = negation == "!",
            ("", Some(flushes), _) => self.flushes_f32 = flushes,
            ("", _, Some(flushes)) => self.flushes_f16_and_f64 = flushes,
            _ => return None,
        }
        Some(self)
    }

    pub fn flushes(self, format: Format) -> bool {
        match format {
            Format::F32 => self.flushes_f32,
            Format::BF16 => false,
            _ => self.flushes_f16_and_f64,
        }
    }

    /// As LLVM programs the MODE register for it.
    pub fn register(self) -> u32 {
        let unless = |is_clear: bool, bits: u32| if is_clear { 0 } else { bits };
        0x100
            | unless(self.flushes_f32, 0x30)
            | unless(self.flushes_f16_and_f64, 0xc0)
            | unless(self.is_not_ieee, 0x200)
    }
}

impl fmt::Display for FloatMode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let denormals = match (self.flushes_f32, self.flushes_f16_and_f64) {
            (false, false) => "keeps denormals",
            (true, false) => "flushes only f32",
            (false, true) => "flushes only f16 and f64",
            (true, true) => "flushes denormals",
        };
        let ieee = if self.is_not_ieee { "without" } else { "with" };
        write!(
            out,
            "MODE rounds to nearest even and {denormals}, {ieee} IEEE mode"
        )
    }
}

impl Rewrite {
    /// `None` if it does no arithmetic on floats, and so has to hold in every mode.
    pub fn float_mode(&self) -> Option<FloatMode> {
        let (mut mode, mut is_needed) = (self.asked_mode, false);
        for (node, of) in self.nodes.iter().zip(&self.types) {
            let Op::Source(definition) = node.op else {
                continue;
            };
            let first = node.operands.first().and_then(|&first| self.types[first]);
            let compares_floats =
                definition.profile.compares() && first.is_some_and(|of| !of.is_integer());
            is_needed |= definition.is_float_arithmetic() || compares_floats;
            // LLVM makes this node only where its type is flushed.
            match of
                .and_then(|of| of.format())
                .filter(|_| definition.name == "fmad")
            {
                Some(Format::F32) => mode.flushes_f32 = true,
                Some(_) => mode.flushes_f16_and_f64 = true,
                None => {}
            }
        }
        is_needed.then_some(mode)
    }
}
