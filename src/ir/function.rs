//! A function as plain data. Values and blocks go by their names, so it is easy to edit.

use std::ops::BitOr;
use std::sync::Arc;

use compact_str::CompactString;

use super::{Intrinsic, Type};

/// Without its `%`, and with its quotes if it needs them.
pub type Name = CompactString;

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// As its symbol is spelt.
    pub name: String,
    pub convention: Convention,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub result_extension: Extension,
    pub result_inreg: bool,
    pub result_promises: Promises,
    /// Those written as strings. `!reqd_work_group_size` is among them, as `"64,1,1"`.
    pub attributes: Vec<(Arc<str>, Arc<str>)>,
    pub blocks: Vec<Block>,
}

impl Function {
    pub fn attribute(&self, key: &str) -> Option<&str> {
        let found = self.attributes.iter().rfind(|(name, _)| &**name == key);
        found.map(|(_, value)| &**value)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Convention {
    Default,
    Gfx,
    Kernel,
    /// The whole keyword, such as `amdgpu_ps`.
    Shader(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    None,
    Zero,
    Sign,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    pub ty: Type,
    pub inreg: bool,
    pub extension: Extension,
    pub noalias: bool,
    pub promises: Promises,
}

impl Parameter {
    pub fn new(name: Name, ty: Type, inreg: bool) -> Parameter {
        Parameter {
            name,
            ty,
            inreg,
            extension: Extension::None,
            noalias: false,
            promises: Promises::default(),
        }
    }
}

/// What attributes and metadata say of a value. One that breaks them is poison.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Promises {
    /// Poison is undefined behaviour.
    pub noundef: bool,
    /// It lies in one of these, each from its first number up to its second, perhaps wrapping.
    pub ranges: Vec<(u128, u128)>,
    pub nonnull: bool,
    /// Memory that is not used may be loaded through it.
    pub dereferenceable: bool,
    pub alignment: Option<u64>,
    /// A mask, as for `llvm.is.fpclass`.
    pub nofpclass: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub label: Name,
    /// The last ends the block.
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// `None` if its type is void.
    pub name: Option<Name>,
    pub ty: Type,
    pub op: Op,
    pub flags: Flags,
    /// In the order of the text. A switch has its condition and then its cases.
    pub operands: Vec<Operand>,
    /// A branch's targets, with a switch's default first, or where a phi's operands come from.
    pub labels: Vec<Name>,
    pub promises: Promises,
    /// For a call, of each operand. It may be empty.
    pub operand_promises: Vec<Promises>,
}

impl Instruction {
    pub fn new(op: Op, ty: Type, operands: Vec<Operand>) -> Instruction {
        Instruction {
            name: None,
            ty,
            op,
            flags: Flags::NONE,
            operands,
            labels: Vec::new(),
            promises: Promises::default(),
            operand_promises: Vec::new(),
        }
    }

    /// The operand by which others use it.
    pub fn result(&self) -> Option<Operand> {
        Some(Operand::local(self.ty.clone(), self.name.clone()?))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub ty: Type,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Local(Name),
    /// An integer, a float's bits, or a null pointer.
    Bits(u128),
    Zero,
    Undef,
    Poison,
    Members(Vec<Operand>),
}

impl Operand {
    pub fn local(ty: Type, name: Name) -> Operand {
        let source = Source::Local(name);
        Operand { ty, source }
    }

    /// The low bits of `bits`, in each lane of a vector.
    pub fn constant(ty: &Type, bits: u128) -> Operand {
        let source = match ty {
            Type::Vector(count, element) => {
                Source::Members(vec![Operand::constant(element, bits); *count as usize])
            }
            Type::Int(width) => Source::Bits(bits & crate::term::mask(*width)),
            Type::Float(format) => Source::Bits(bits & crate::term::mask(format.width())),
            _ => Source::Zero,
        };
        let ty = ty.clone();
        Operand { ty, source }
    }

    pub fn name(&self) -> Option<&Name> {
        match &self.source {
            Source::Local(name) => Some(name),
            _ => None,
        }
    }

    /// Of a scalar constant.
    pub fn bits(&self) -> Option<u128> {
        match self.source {
            Source::Bits(bits) => Some(bits),
            Source::Zero if self.ty.member(0).is_none() => Some(0),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Integer(IntegerOp),
    Float(FloatOperator),
    Cast(Cast),
    ICmp(Predicate),
    /// A mask of the outcomes that give true: equal, greater, less and unordered, from bit 0 up.
    FCmp(u8),
    Select,
    Freeze,
    Phi,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue(Vec<u32>),
    InsertValue(Vec<u32>),
    /// The type that its first index counts.
    GetElementPtr(Type),
    Alloca(Type, Option<u64>),
    Load(Access),
    Store(Access),
    AtomicRmw(Update, Access),
    CmpXchg(Access),
    /// Its scope and ordering, as written.
    Fence(String),
    /// With the callee's whole name.
    Call(Intrinsic, String),
    Br,
    Switch,
    Ret,
    Unreachable,
}

impl Op {
    pub fn ends_block(&self) -> bool {
        matches!(self, Op::Br | Op::Switch | Op::Ret | Op::Unreachable)
    }

    pub fn access(&self) -> Option<&Access> {
        match self {
            Op::Load(access) | Op::Store(access) => Some(access),
            Op::AtomicRmw(_, access) | Op::CmpXchg(access) => Some(access),
            _ => None,
        }
    }

    /// As the text has it, and for a call the intrinsic's name without its types.
    pub fn keyword(&self) -> &'static str {
        match self {
            Op::Integer(op) => op.keyword(),
            Op::Float(op) => op.keyword(),
            Op::Cast(op) => op.keyword(),
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Phi => "phi",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector => "shufflevector",
            Op::ExtractValue(_) => "extractvalue",
            Op::InsertValue(_) => "insertvalue",
            Op::GetElementPtr(_) => "getelementptr",
            Op::Alloca(..) => "alloca",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::AtomicRmw(..) => "atomicrmw",
            Op::CmpXchg(_) => "cmpxchg",
            Op::Fence(_) => "fence",
            Op::Call(intrinsic, _) => intrinsic.keyword(),
            Op::Br => "br",
            Op::Switch => "switch",
            Op::Ret => "ret",
            Op::Unreachable => "unreachable",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Access {
    /// `None` for the type's own.
    pub alignment: Option<u64>,
    /// An atomic's scope and orderings, as written. One work-item cannot tell them apart.
    pub ordering: Option<String>,
    pub aliasing: Aliasing,
}

/// What metadata says that an access does not overlap. Nodes go by their numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Aliasing {
    /// No store changes what it loads.
    pub is_invariant: bool,
    /// No earlier store has.
    pub is_unclobbered: bool,
    /// From `!tbaa`: each type with the offset in it, from the outermost object down to the root.
    pub type_path: Vec<(u32, u64)>,
    /// Each is a scope and its domain.
    pub scopes: Vec<(u32, u32)>,
    pub excluded_scopes: Vec<(u32, u32)>,
}

macro_rules! keywords {
    ($Type:ident: $($Variant:ident $keyword:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $Type { $($Variant),* }

        impl $Type {
            pub const ALL: &[$Type] = &[$($Type::$Variant),*];

            pub fn keyword(self) -> &'static str {
                match self { $($Type::$Variant => $keyword),* }
            }

            pub fn from_keyword(word: &str) -> Option<$Type> {
                $Type::ALL.iter().copied().find(|known| known.keyword() == word)
            }
        }
    };
}

keywords!(IntegerOp: Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem",
    SRem "srem", And "and", Or "or", Xor "xor", Shl "shl", LShr "lshr", AShr "ashr");
keywords!(FloatOperator: Neg "fneg", Add "fadd", Sub "fsub", Mul "fmul", Div "fdiv");
keywords!(Cast: Trunc "trunc", ZExt "zext", SExt "sext", Bit "bitcast", PtrToInt "ptrtoint",
    IntToPtr "inttoptr", AddrSpace "addrspacecast", FpTrunc "fptrunc", FpExt "fpext",
    FpToUi "fptoui", FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp");
keywords!(Predicate: Eq "eq", Ne "ne", Ult "ult", Ule "ule", Ugt "ugt", Uge "uge", Slt "slt",
    Sle "sle", Sgt "sgt", Sge "sge");
keywords!(Update: Xchg "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor",
    Max "max", Min "min", UMax "umax", UMin "umin", UIncWrap "uinc_wrap", UDecWrap "udec_wrap",
    USubCond "usub_cond", USubSat "usub_sat");

/// By the mask of [`Op::FCmp`].
pub const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u32);

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const INBOUNDS: Flags = Flags(1);
    pub const NUSW: Flags = Flags(1 << 1);
    pub const NUW: Flags = Flags(1 << 2);
    pub const NSW: Flags = Flags(1 << 3);
    pub const EXACT: Flags = Flags(1 << 4);
    pub const DISJOINT: Flags = Flags(1 << 5);
    pub const NNEG: Flags = Flags(1 << 6);
    pub const SAMESIGN: Flags = Flags(1 << 7);
    pub const NNAN: Flags = Flags(1 << 8);
    pub const NINF: Flags = Flags(1 << 9);
    pub const NSZ: Flags = Flags(1 << 10);
    pub const CONTRACT: Flags = Flags(1 << 11);
    pub const ARCP: Flags = Flags(1 << 12);
    pub const AFN: Flags = Flags(1 << 13);
    pub const REASSOC: Flags = Flags(1 << 14);
    pub const VOLATILE: Flags = Flags(1 << 16);
    const FAST: Flags = Flags(0x7f << 8);

    /// From bit 0 up.
    const KEYWORDS: [&str; 17] = [
        "inbounds", "nusw", "nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "nnan", "ninf",
        "nsz", "contract", "arcp", "afn", "reassoc", "weak", "volatile",
    ];

    pub fn from_keyword(word: &str) -> Option<Flags> {
        let bit = Flags::KEYWORDS.iter().position(|&known| known == word);
        (bit.map(|bit| Flags(1 << bit))).or((word == "fast").then_some(Flags::FAST))
    }

    /// Any of them.
    pub fn has(self, flags: Flags) -> bool {
        self.0 & flags.0 != 0
    }

    pub fn each(self) -> impl Iterator<Item = (Flags, &'static str)> {
        let all = (0..).map(|bit| Flags(1 << bit)).zip(Flags::KEYWORDS);
        all.take(Flags::KEYWORDS.len())
            .filter(move |(flag, _)| self.has(*flag))
    }
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}
