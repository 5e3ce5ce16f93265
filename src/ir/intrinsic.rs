//! The intrinsics that have a meaning here, and their signatures.
//!
//! A signature is a letter for the result, a colon, and a letter for each operand.
//!
//! | Letter | Type |
//! |---|---|
//! | `T`, `F` | The first operand's: integers or floats, alone or in a vector |
//! | `I`, `B` | Any integer, or `i1`, with as many lanes |
//! | `O` | `{ T, B }` |
//! | `e` | `T`'s element |
//! | `w`, `b`, `h`, `f` | `i32`, `i1`, `<2 x i16>`, `float` |
//! | `W` | `i32` or `i64` |
//! | `p`, `i`, `v` | A pointer, an integer, void |
//! | `k`, `c` | A constant: `i32` or `i1` |

use super::{Operand, Type};
use crate::term::Format;

macro_rules! intrinsics {
    ($($Variant:ident $keyword:literal $signature:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic { $($Variant),* }

        impl Intrinsic {
            /// Without `llvm.` and the types.
            pub fn keyword(self) -> &'static str {
                match self { $(Intrinsic::$Variant => $keyword),* }
            }

            pub fn from_keyword(word: &str) -> Option<Intrinsic> {
                match word { $($keyword => Some(Intrinsic::$Variant),)* _ => None }
            }

            fn signature(self) -> &'static str {
                match self { $(Intrinsic::$Variant => $signature),* }
            }
        }
    };
}

intrinsics!(
    Abs "abs" "T:Tc", SMin "smin" "T:TT", SMax "smax" "T:TT", UMin "umin" "T:TT", UMax "umax" "T:TT",
    SCmp "scmp" "I:TT", UCmp "ucmp" "I:TT",
    Ctpop "ctpop" "T:T", Ctlz "ctlz" "T:Tc", Cttz "cttz" "T:Tc",
    BitReverse "bitreverse" "T:T", Bswap "bswap" "T:T", Fshl "fshl" "T:TTT", Fshr "fshr" "T:TTT",
    UAddSat "uadd.sat" "T:TT", SAddSat "sadd.sat" "T:TT", USubSat "usub.sat" "T:TT",
    SSubSat "ssub.sat" "T:TT", UShlSat "ushl.sat" "T:TT", SShlSat "sshl.sat" "T:TT",
    UAddO "uadd.with.overflow" "O:TT", SAddO "sadd.with.overflow" "O:TT",
    USubO "usub.with.overflow" "O:TT", SSubO "ssub.with.overflow" "O:TT",
    UMulO "umul.with.overflow" "O:TT", SMulO "smul.with.overflow" "O:TT",
    ReduceAdd "vector.reduce.add" "e:T", ReduceMul "vector.reduce.mul" "e:T",
    ReduceAnd "vector.reduce.and" "e:T", ReduceOr "vector.reduce.or" "e:T",
    ReduceXor "vector.reduce.xor" "e:T",
    ReduceSMin "vector.reduce.smin" "e:T", ReduceSMax "vector.reduce.smax" "e:T",
    ReduceUMin "vector.reduce.umin" "e:T", ReduceUMax "vector.reduce.umax" "e:T",
    Assume "assume" "v:b", Expect "expect" "T:TT", PtrMask "ptrmask" "p:pi",
    MemCpy "memcpy" "v:ppic", MemMove "memmove" "v:ppic", MemSet "memset" "v:piic",

    FAbs "fabs" "F:F", CopySign "copysign" "F:FF", Canonicalize "canonicalize" "F:F",
    Fma "fma" "F:FFF", FMulAdd "fmuladd" "F:FFF", Sqrt "sqrt" "F:F", Ldexp "ldexp" "F:FI",
    Floor "floor" "F:F", Ceil "ceil" "F:F", Trunc "trunc" "F:F", Rint "rint" "F:F",
    NearbyInt "nearbyint" "F:F", RoundEven "roundeven" "F:F", Round "round" "F:F",
    MinNum "minnum" "F:FF", MaxNum "maxnum" "F:FF", Minimum "minimum" "F:FF",
    Maximum "maximum" "F:FF", MinimumNum "minimumnum" "F:FF", MaximumNum "maximumnum" "F:FF",
    IsFpClass "is.fpclass" "B:Fk", FpToSiSat "fptosi.sat" "I:F", FpToUiSat "fptoui.sat" "I:F",
    Class "amdgcn.class" "B:Fw",

    Ubfe "amdgcn.ubfe" "w:www", Sbfe "amdgcn.sbfe" "w:www", Sffbh "amdgcn.sffbh" "w:w",
    MulU24 "amdgcn.mul.u24" "W:ww", MulI24 "amdgcn.mul.i24" "W:ww",
    MulHiU24 "amdgcn.mulhi.u24" "w:ww", MulHiI24 "amdgcn.mulhi.i24" "w:ww",
    Perm "amdgcn.perm" "w:www", AlignByte "amdgcn.alignbyte" "w:www",
    AlignBit "amdgcn.alignbit" "w:www", Lerp "amdgcn.lerp" "w:www", BitOp3 "amdgcn.bitop3" "T:TTTk",
    SadU8 "amdgcn.sad.u8" "w:www", SadHiU8 "amdgcn.sad.hi.u8" "w:www",
    SadU16 "amdgcn.sad.u16" "w:www", MsadU8 "amdgcn.msad.u8" "w:www",
    CvtPkI16 "amdgcn.cvt.pk.i16" "h:ww", CvtPkU16 "amdgcn.cvt.pk.u16" "h:ww",
    UDot2 "amdgcn.udot2" "w:hhwc", SDot2 "amdgcn.sdot2" "w:hhwc",
    UDot4 "amdgcn.udot4" "w:wwwc", SDot4 "amdgcn.sdot4" "w:wwwc",
    UDot8 "amdgcn.udot8" "w:wwwc", SDot8 "amdgcn.sdot8" "w:wwwc",
    SuDot4 "amdgcn.sudot4" "w:cwcwwc", SuDot8 "amdgcn.sudot8" "w:cwcwwc",

    ItemX "amdgcn.workitem.id.x" "w:", ItemY "amdgcn.workitem.id.y" "w:",
    ItemZ "amdgcn.workitem.id.z" "w:", GroupX "amdgcn.workgroup.id.x" "w:",
    GroupY "amdgcn.workgroup.id.y" "w:", GroupZ "amdgcn.workgroup.id.z" "w:",
    R600ItemX "r600.read.tidig.x" "w:", R600ItemY "r600.read.tidig.y" "w:",
    R600ItemZ "r600.read.tidig.z" "w:", R600GroupX "r600.read.tgid.x" "w:",
    R600GroupY "r600.read.tgid.y" "w:", R600GroupZ "r600.read.tgid.z" "w:",
);

impl Intrinsic {
    /// From a callee's whole name.
    pub fn find(callee: &str) -> Option<Intrinsic> {
        let mut name = callee.strip_prefix("llvm.")?;
        // None is overloaded on more than three types.
        for _ in 0..4 {
            if let Some(known) = Intrinsic::from_keyword(name) {
                return Some(known);
            }
            let (rest, suffix) = name.rsplit_once('.')?;
            let digits = suffix.trim_start_matches(['i', 'f', 'v', 'p', 'b']);
            name = (digits.starts_with(|c: char| c.is_ascii_digit())).then_some(rest)?;
        }
        None
    }

    /// The whole name, for these types.
    pub fn callee(self, result: &Type, operands: &[Operand]) -> String {
        let operand = |at: usize| &operands[at].ty;
        let overloaded = match self.signature().as_bytes() {
            [b'I', ..] => vec![result, operand(0)],
            [b'F', b':', b'F', b'I'] | [b'p', ..] => vec![operand(0), operand(1)],
            [b'v', b':', b'p', b'p', ..] => vec![operand(0), operand(1), operand(2)],
            [b'v', b':', b'p', ..] => vec![operand(0), operand(2)],
            [_, b':', b'T' | b'F', ..] => vec![operand(0)],
            // Releases that have only the narrow form know it by this name, and later ones rename it.
            [b'W', ..] if *result == Type::Int(32) => Vec::new(),
            [b'W', ..] => vec![result],
            _ if matches!(self, Intrinsic::Ubfe | Intrinsic::Sbfe | Intrinsic::Sffbh) => {
                vec![result]
            }
            _ => Vec::new(),
        };
        let suffixes: String = overloaded
            .iter()
            .map(|ty| format!(".{}", mangle(ty)))
            .collect();
        format!("llvm.{}{suffixes}", self.keyword())
    }

    /// Whether this operand has to be a constant.
    pub fn is_immediate(self, operand: usize) -> bool {
        matches!(
            self.signature().as_bytes().get(operand + 2),
            Some(b'k' | b'c')
        )
    }

    pub fn accepts(self, result: &Type, operands: &[Operand]) -> bool {
        let letters = self.signature().as_bytes();
        let first = operands.first().map_or(&Type::Void, |operand| &operand.ty);
        let fits = |letter: u8, ty: &Type| match letter {
            b'T' => ty == first && matches!(ty.element(), Type::Int(_)),
            b'F' => ty == first && matches!(ty.element(), Type::Float(_)),
            b'I' => ty.lanes() == first.lanes() && matches!(ty.element(), Type::Int(_)),
            b'B' => *ty == first.with_element(Type::BOOL),
            b'O' => *ty == Type::Struct(vec![first.clone(), first.with_element(Type::BOOL)], false),
            b'e' => ty == first.element(),
            b'w' | b'k' => *ty == Type::Int(32),
            b'b' | b'c' => *ty == Type::BOOL,
            b'h' => *ty == Type::Vector(2, Box::new(Type::Int(16))),
            b'f' => *ty == Type::Float(Format::F32),
            b'W' => matches!(ty, Type::Int(32 | 64)),
            b'p' => matches!(ty, Type::Pointer(_)),
            b'i' => matches!(ty, Type::Int(_)),
            _ => *ty == Type::Void,
        };
        let is_whole = match self {
            Intrinsic::Bswap => matches!(first.element(), Type::Int(bits) if bits % 16 == 0),
            Intrinsic::PtrMask => result == first,
            Intrinsic::MemSet => operands.get(1).is_some_and(|byte| byte.ty == Type::Int(8)),
            _ => true,
        };
        is_whole
            && operands.len() + 2 == letters.len()
            && fits(letters[0], result)
            && operands.iter().enumerate().all(|(at, operand)| {
                fits(letters[at + 2], &operand.ty)
                    && (!self.is_immediate(at) || operand.bits().is_some())
            })
    }
}

fn mangle(ty: &Type) -> String {
    match ty {
        Type::Vector(count, element) => format!("v{count}{}", mangle(element)),
        Type::Float(Format::BF16) => "bf16".to_owned(),
        Type::Float(format) => format!("f{}", format.width()),
        Type::Pointer(space) => format!("p{space}"),
        _ => ty.to_string(),
    }
}
