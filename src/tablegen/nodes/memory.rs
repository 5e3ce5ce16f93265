//! The nodes that reach memory: loads, stores, atomics and the buffer intrinsics.
//!
//! They say which bytes of a value move, and what an atomic makes of them. Where a pointer's bytes
//! are is the target's business, and is left to [`Memories`].

use crate::tablegen::value_type::ValueType;
use crate::term::{Term, Terms};

/// One node, with what its pattern's fragments say of it.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub node: &'static MemoryNode,
    pub space: AddressSpace,
    /// `None` if memory has all of the value.
    pub memory_bits: Option<u32>,
    pub extension: Extension,
    /// In bytes. Legalisation may promise more.
    pub alignment: u32,
    /// False for a store, and for an atomic whose result nothing uses.
    pub has_value: bool,
}

#[derive(Debug)]
pub struct MemoryNode {
    pub name: &'static str,
    opcode: &'static str,
    pub action: Action,
}

/// See also [`AddressSpace::has_setting`].
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Of a pointer.
    Load,
    /// Of a value and a pointer.
    Store,
    /// Of a pointer and data, from whose words and the old value it gives the new one.
    Update(fn(&mut Terms, Term, &[Term]) -> Term),
    /// Of four words and a pointer. The last word is a mask to clear, and the first is ORed in.
    MaskedStore,
    /// Of a pointer and a pair, one half of which it replaces.
    LoadHalf {
        is_high: bool,
        bits: u32,
        extension: Extension,
    },
    /// LLVM defines these by the instruction that they name. This gives the spec's name for that
    /// one, from the type of the data.
    Buffer(fn(ValueType) -> Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Any,
    Zero,
    Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AddressSpace {
    Global,
    Local,
    Region,
    Private,
    /// A flat pointer to local memory. One to global memory is a global pointer.
    FlatLocal,
    FlatPrivate,
    /// A buffer of R600's, by where it starts.
    Bound {
        window: u64,
        is_by_words: bool,
    },
    /// One of R600's, whose pointers count 16 bytes.
    ConstantBuffer,
}

pub struct Location {
    pub space: AddressSpace,
    pub pointer: Term,
    pub size: u32,
    pub alignment: u32,
    pub setting: Option<Term>,
}

/// A buffer intrinsic's operands, as words.
pub struct BufferAccess {
    pub opcode: String,
    pub data: Vec<Term>,
    pub resource: Vec<Term>,
    pub index: Option<Term>,
    pub vector_offset: Term,
    pub scalar_offset: Term,
    pub offset: Term,
    pub format: Option<Term>,
    pub result_words: u32,
}

/// The memory that a source sees. Bytes and words are lowest first.
pub trait Memories {
    fn read(&mut self, terms: &mut Terms, location: &Location) -> Vec<Term>;
    fn write(&mut self, terms: &mut Terms, location: &Location, bytes: &[Term]);
    fn issue(&mut self, terms: &mut Terms, access: &BufferAccess) -> Vec<Term>;
}

impl AddressSpace {
    pub fn pointer_bits(self) -> u32 {
        match self {
            AddressSpace::Local | AddressSpace::Region | AddressSpace::Private => 32,
            AddressSpace::Bound { .. } | AddressSpace::ConstantBuffer => 32,
            AddressSpace::Global | AddressSpace::FlatLocal | AddressSpace::FlatPrivate => 64,
        }
    }

    /// Whether an access has one more operand, the last: where the wave's scratch is, how much GDS
    /// the function has, or which constant buffer it is.
    pub fn has_setting(self) -> bool {
        self.is_scratch() || matches!(self, AddressSpace::Region | AddressSpace::ConstantBuffer)
    }

    pub fn is_scratch(self) -> bool {
        matches!(self, AddressSpace::Private | AddressSpace::FlatPrivate)
    }
}

impl MemoryNode {
    pub fn of_opcode(opcode: &str) -> Option<&'static MemoryNode> {
        NODES.iter().find(|node| node.opcode == opcode)
    }

    pub fn is_typed(&self) -> bool {
        self.opcode.contains("TBUFFER")
    }

    /// Whether only the low half of each 32-bit element of its result means anything.
    pub fn is_d16(&self) -> bool {
        self.opcode.ends_with("FORMAT_D16")
    }

    pub fn is_store(&self) -> bool {
        self.opcode.contains("STORE")
    }
}

const fn node(name: &'static str, opcode: &'static str, action: Action) -> MemoryNode {
    MemoryNode {
        name,
        opcode,
        action,
    }
}

const fn half(is_high: bool, bits: u32, extension: Extension) -> Action {
    Action::LoadHalf {
        is_high,
        bits,
        extension,
    }
}

use Action::{Buffer, Load, Store, Update};

#[rustfmt::skip]
const NODES: &[MemoryNode] = &[
    node("load", "ISD::LOAD", Load),
    node("atomic_load", "ISD::ATOMIC_LOAD", Load),
    node("store", "ISD::STORE", Store),
    node("atomic_store", "ISD::ATOMIC_STORE", Store),
    node("AMDGPUstore_mskor", "AMDGPUISD::STORE_MSKOR", Action::MaskedStore),
    node("CONST_ADDRESS", "AMDGPUISD::CONST_ADDRESS", Load),

    node("load_d16_lo", "AMDGPUISD::LOAD_D16_LO", half(false, 16, Extension::Zero)),
    node("load_d16_lo_u8", "AMDGPUISD::LOAD_D16_LO_U8", half(false, 8, Extension::Zero)),
    node("load_d16_lo_i8", "AMDGPUISD::LOAD_D16_LO_I8", half(false, 8, Extension::Sign)),
    node("load_d16_hi", "AMDGPUISD::LOAD_D16_HI", half(true, 16, Extension::Zero)),
    node("load_d16_hi_u8", "AMDGPUISD::LOAD_D16_HI_U8", half(true, 8, Extension::Zero)),
    node("load_d16_hi_i8", "AMDGPUISD::LOAD_D16_HI_I8", half(true, 8, Extension::Sign)),

    node("atomic_swap", "ISD::ATOMIC_SWAP", Update(|_, _, x| x[0])),
    node("atomic_load_add", "ISD::ATOMIC_LOAD_ADD", Update(|t, old, x| t.add(old, x[0]))),
    node("atomic_load_sub", "ISD::ATOMIC_LOAD_SUB", Update(|t, old, x| t.sub(old, x[0]))),
    node("atomic_load_and", "ISD::ATOMIC_LOAD_AND", Update(|t, old, x| t.and(old, x[0]))),
    node("atomic_load_or", "ISD::ATOMIC_LOAD_OR", Update(|t, old, x| t.or(old, x[0]))),
    node("atomic_load_xor", "ISD::ATOMIC_LOAD_XOR", Update(|t, old, x| t.xor(old, x[0]))),
    node("atomic_load_min", "ISD::ATOMIC_LOAD_MIN", Update(|t, old, x| data_if(t, Terms::slt, [x[0], old], old, x))),
    node("atomic_load_max", "ISD::ATOMIC_LOAD_MAX", Update(|t, old, x| data_if(t, Terms::slt, [old, x[0]], old, x))),
    node("atomic_load_umin", "ISD::ATOMIC_LOAD_UMIN", Update(|t, old, x| data_if(t, Terms::ult, [x[0], old], old, x))),
    node("atomic_load_umax", "ISD::ATOMIC_LOAD_UMAX", Update(|t, old, x| data_if(t, Terms::ult, [old, x[0]], old, x))),
    node("atomic_load_uinc_wrap", "ISD::ATOMIC_LOAD_UINC_WRAP", Update(wrapping_increment)),
    node("atomic_load_udec_wrap", "ISD::ATOMIC_LOAD_UDEC_WRAP", Update(wrapping_decrement)),
    node("atomic_cmp_swap", "ISD::ATOMIC_CMP_SWAP", Update(|t, old, x| data_if(t, Terms::eq, [old, x[0]], old, &x[1..]))),
    // Its one operand is a vector: the new value, then the expected one.
    node("AMDGPUatomic_cmp_swap", "AMDGPUISD::ATOMIC_CMP_SWAP", Update(|t, old, x| data_if(t, Terms::eq, [old, x[1]], old, x))),

    node("buffer_load", "AMDGPUISD::BUFFER_LOAD", Buffer(|of| dwords("buffer_load", of))),
    node("buffer_load_ubyte", "AMDGPUISD::BUFFER_LOAD_UBYTE", Buffer(|of| word("buffer_load_ubyte", of))),
    node("buffer_load_byte", "AMDGPUISD::BUFFER_LOAD_BYTE", Buffer(|of| word("buffer_load_sbyte", of))),
    node("buffer_load_ushort", "AMDGPUISD::BUFFER_LOAD_USHORT", Buffer(|of| word("buffer_load_ushort", of))),
    node("buffer_load_short", "AMDGPUISD::BUFFER_LOAD_SHORT", Buffer(|of| word("buffer_load_sshort", of))),
    node("buffer_store", "AMDGPUISD::BUFFER_STORE", Buffer(|of| dwords("buffer_store", of))),
    node("buffer_store_byte", "AMDGPUISD::BUFFER_STORE_BYTE", Buffer(|of| word("buffer_store_byte", of))),
    node("buffer_store_short", "AMDGPUISD::BUFFER_STORE_SHORT", Buffer(|of| word("buffer_store_short", of))),
    node("buffer_load_format", "AMDGPUISD::BUFFER_LOAD_FORMAT", Buffer(|of| components("buffer_load_format", of))),
    node("buffer_load_format_d16", "AMDGPUISD::BUFFER_LOAD_FORMAT_D16", Buffer(|of| components("buffer_load_format_d16", of))),
    node("buffer_store_format", "AMDGPUISD::BUFFER_STORE_FORMAT", Buffer(|of| components("buffer_store_format", of))),
    node("buffer_store_format_d16", "AMDGPUISD::BUFFER_STORE_FORMAT_D16", Buffer(|of| components("buffer_store_format_d16", of))),
    node("tbuffer_load", "AMDGPUISD::TBUFFER_LOAD_FORMAT", Buffer(|of| components("tbuffer_load_format", of))),
    node("tbuffer_load_d16", "AMDGPUISD::TBUFFER_LOAD_FORMAT_D16", Buffer(|of| components("tbuffer_load_format_d16", of))),
    node("tbuffer_store", "AMDGPUISD::TBUFFER_STORE_FORMAT", Buffer(|of| components("tbuffer_store_format", of))),
    node("tbuffer_store_d16", "AMDGPUISD::TBUFFER_STORE_FORMAT_D16", Buffer(|of| components("tbuffer_store_format_d16", of))),

    node("buffer_atomic_swap", "AMDGPUISD::BUFFER_ATOMIC_SWAP", Buffer(|of| atomic("swap", of))),
    node("buffer_atomic_cmpswap", "AMDGPUISD::BUFFER_ATOMIC_CMPSWAP", Buffer(|of| atomic("cmpswap", of))),
    node("buffer_atomic_add", "AMDGPUISD::BUFFER_ATOMIC_ADD", Buffer(|of| atomic("add", of))),
    node("buffer_atomic_sub", "AMDGPUISD::BUFFER_ATOMIC_SUB", Buffer(|of| atomic("sub", of))),
    node("buffer_atomic_smin", "AMDGPUISD::BUFFER_ATOMIC_SMIN", Buffer(|of| atomic("smin", of))),
    node("buffer_atomic_umin", "AMDGPUISD::BUFFER_ATOMIC_UMIN", Buffer(|of| atomic("umin", of))),
    node("buffer_atomic_smax", "AMDGPUISD::BUFFER_ATOMIC_SMAX", Buffer(|of| atomic("smax", of))),
    node("buffer_atomic_umax", "AMDGPUISD::BUFFER_ATOMIC_UMAX", Buffer(|of| atomic("umax", of))),
    node("buffer_atomic_and", "AMDGPUISD::BUFFER_ATOMIC_AND", Buffer(|of| atomic("and", of))),
    node("buffer_atomic_or", "AMDGPUISD::BUFFER_ATOMIC_OR", Buffer(|of| atomic("or", of))),
    node("buffer_atomic_xor", "AMDGPUISD::BUFFER_ATOMIC_XOR", Buffer(|of| atomic("xor", of))),
    node("buffer_atomic_inc", "AMDGPUISD::BUFFER_ATOMIC_INC", Buffer(|of| atomic("inc", of))),
    node("buffer_atomic_dec", "AMDGPUISD::BUFFER_ATOMIC_DEC", Buffer(|of| atomic("dec", of))),
    node("buffer_atomic_csub", "AMDGPUISD::BUFFER_ATOMIC_CSUB", Buffer(|of| atomic("csub", of))),
    node("buffer_atomic_cond_sub_u32", "AMDGPUISD::BUFFER_ATOMIC_COND_SUB_U32", Buffer(|of| atomic("cond_sub_u32", of))),
    node("buffer_atomic_fmin", "AMDGPUISD::BUFFER_ATOMIC_FMIN", Buffer(|of| atomic("fmin", of))),
    node("buffer_atomic_fmax", "AMDGPUISD::BUFFER_ATOMIC_FMAX", Buffer(|of| atomic("fmax", of))),
    node("buffer_atomic_fadd", "AMDGPUISD::BUFFER_ATOMIC_FADD", Buffer(float_addition)),
];

/// The first datum if the relation holds of the pair, and otherwise the old value.
fn data_if(
    terms: &mut Terms,
    relation: fn(&mut Terms, Term, Term) -> Term,
    [a, b]: [Term; 2],
    old: Term,
    data: &[Term],
) -> Term {
    let holds = relation(terms, a, b);
    terms.ite(holds, data[0], old)
}

fn wrapping_increment(terms: &mut Terms, old: Term, data: &[Term]) -> Term {
    let next = terms.add(old, Term::constant(1, old.width()));
    let is_below = terms.ult(old, data[0]);
    terms.ite(is_below, next, Term::zero(old.width()))
}

/// Zero wraps to the largest value, which is not below the limit.
fn wrapping_decrement(terms: &mut Terms, old: Term, data: &[Term]) -> Term {
    let previous = terms.sub(old, Term::constant(1, old.width()));
    let is_below = terms.ult(previous, data[0]);
    terms.ite(is_below, previous, data[0])
}

fn word(opcode: &str, of: ValueType) -> Option<String> {
    (of.width() <= 32).then(|| opcode.into())
}

fn dwords(stem: &str, of: ValueType) -> Option<String> {
    match of.width() {
        32 => Some(format!("{stem}_dword")),
        width @ (64 | 96 | 128) => Some(format!("{stem}_dwordx{}", width / 32)),
        _ => None,
    }
}

fn components(stem: &str, of: ValueType) -> Option<String> {
    Some(format!("{stem}_{}", "xyzw".get(..of.elements() as usize)?))
}

fn atomic(name: &str, of: ValueType) -> Option<String> {
    match of.width() {
        32 => Some(format!("buffer_atomic_{name}")),
        64 => Some(format!("buffer_atomic_{name}_x2")),
        _ => None,
    }
}

fn float_addition(of: ValueType) -> Option<String> {
    let packed = if of.elements() == 2 { "pk_" } else { "" };
    (of.elements() <= 2).then(|| format!("buffer_atomic_{packed}add_{}", of.element()))
}
