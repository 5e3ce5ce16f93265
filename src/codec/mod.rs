//! Bytes, instructions and text, each to the others, from the spec's tables.

mod assembler;
mod bundle;
mod constant;
mod decode;
mod disassembler;
mod draft;
mod expression;
mod field;
mod form;
mod formula;
mod group;
mod hex_text;
mod inst;
mod instantiate;
mod isa;
mod legality;
mod notation;
mod options;
mod pair;
mod parse;
mod print;
mod register_slot;
mod register_text;
mod registers;
mod scanner;
mod scope;
mod symbols;

pub use assembler::Statement;
pub use bundle::Bundle;
pub use decode::DecodeError;
pub use disassembler::Decoded;
pub use field::{MOST_WORDS, Pattern, Words};
pub use form::{Content, Form, Slot};
pub use hex_text::read_hex_text;
pub use inst::{Argument, Inst, Operand};
pub use isa::Isa;
