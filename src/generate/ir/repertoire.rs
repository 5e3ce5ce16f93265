//! What one release of llc can compile for one processor. Anything else would only make it give up.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Seeds;
use crate::codec::Isa;
use crate::ir::Intrinsic::{self, *};
use crate::tablegen::Rewrite;
use crate::term::Format;

/// Each with the first release that has it, and the opcodes of which a processor needs one.
#[rustfmt::skip]
const LIMITED: &[(Intrinsic, u32, &[&str])] = &[
    (SCmp, 19, &[]), (UCmp, 19, &[]), (IsFpClass, 16, &["v_nop"]), (Ldexp, 17, &["v_nop"]),
    (Minimum, 19, &["v_nop"]), (Maximum, 19, &["v_nop"]), (MinimumNum, 21, &["v_nop"]),
    (MaximumNum, 21, &["v_nop"]), (Canonicalize, 13, &["v_nop"]), (Fma, 13, &["v_nop"]),
    (RoundEven, 16, &["v_nop"]), (FpToSiSat, 13, &["v_nop"]), (FpToUiSat, 13, &["v_nop"]),
    (Class, 13, &["v_nop"]), (Ubfe, 13, &["v_nop"]), (Sbfe, 13, &["v_nop"]), (Sffbh, 13, &["v_nop"]),
    (MulU24, 13, &["v_nop"]), (MulI24, 13, &["v_nop"]), (MulHiU24, 14, &["v_nop"]),
    (MulHiI24, 14, &["v_nop"]), (AlignByte, 13, &["v_nop"]), (Lerp, 13, &["v_lerp_u8"]),
    (SadU8, 13, &["v_sad_u8"]), (SadHiU8, 13, &["v_sad_hi_u8"]), (SadU16, 13, &["v_sad_u16"]),
    (MsadU8, 13, &["v_msad_u8"]), (CvtPkI16, 13, &["v_nop"]), (CvtPkU16, 13, &["v_nop"]),
    (Perm, 13, &["v_perm_b32"]), (BitOp3, 20, &["v_bitop3_b32"]),
    (UDot2, 13, &["v_dot2_u32_u16"]), (SDot2, 13, &["v_dot2_i32_i16"]),
    (UDot4, 13, &["v_dot4_u32_u8"]), (UDot8, 13, &["v_dot8_u32_u4"]),
    (SDot4, 18, &["v_dot4_i32_i8", "v_dot4_i32_iu8"]), (SDot8, 18, &["v_dot8_i32_i4", "v_dot8_i32_iu4"]),
    (SuDot4, 15, &["v_dot4_i32_iu8"]), (SuDot8, 15, &["v_dot8_i32_iu4"]),
];

pub struct Repertoire {
    pub is_r600: bool,
    /// Only scalar integers of the usual widths, and no flags.
    pub(super) is_plain: bool,
    pub(super) widest: u32,
    pub(super) seeds: Arc<Vec<Rewrite>>,
    lacking: FxHashSet<Intrinsic>,
}

impl Repertoire {
    pub fn new(isa: &Isa, release: u32) -> Repertoire {
        let has_opcode = |name: &&str| isa.forms_named(name).0.next().is_some();
        let lacking = LIMITED.iter().filter(|(_, since, opcodes)| {
            release < *since || !opcodes.is_empty() && !opcodes.iter().any(has_opcode)
        });
        Repertoire {
            lacking: lacking.map(|limited| limited.0).collect(),
            ..Repertoire::whole(isa.target().descends_from("evergreen"))
        }
    }

    pub fn seeded(self, seeds: &Seeds) -> Repertoire {
        let seeds = Arc::clone(if self.is_r600 {
            &seeds.r600
        } else {
            &seeds.gcn
        });
        Repertoire { seeds, ..self }
    }

    pub(super) fn whole(is_r600: bool) -> Repertoire {
        Repertoire {
            is_r600,
            is_plain: false,
            widest: 64,
            seeds: Arc::default(),
            lacking: FxHashSet::default(),
        }
    }

    /// For any processor and any release.
    pub(super) fn plain(has_wide: bool) -> Repertoire {
        Repertoire {
            is_plain: true,
            widest: if has_wide { 64 } else { 32 },
            lacking: LIMITED.iter().map(|limited| limited.0).collect(),
            ..Repertoire::whole(false)
        }
    }

    pub fn has(&self, intrinsic: Intrinsic) -> bool {
        !self.lacking.contains(&intrinsic)
    }

    pub(super) fn formats(&self) -> &'static [Format] {
        match self.is_r600 {
            true => &[Format::F32],
            false => &[
                Format::F32,
                Format::F32,
                Format::F32,
                Format::F16,
                Format::F16,
                Format::F64,
            ],
        }
    }
}
