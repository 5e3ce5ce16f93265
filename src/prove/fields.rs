//! Fields of an instruction that hold an immediate of the source, such as an offset.
//!
//! Bytes cannot hold an unknown. So the code has zeros there, the codec says which modifier or
//! operand each such bit belongs to, and the machine is given a term in its place.

use super::compile::{OpenBit, Program};
use crate::codec::{Content, Inst, Operand, Slot};
use crate::symbolic::{LaneMachine, Semantics};
use crate::tablegen::{Meaning, Problem, Result};
use crate::term::{Binary, Node, Term, Terms, Unary};

/// The program's code, with a term for each of its open bits.
pub struct Code {
    /// It has those of them that are constants.
    pub bytes: Vec<u8>,
    unknown: Vec<(OpenBit, Term)>,
}

impl Code {
    pub fn new(program: &Program, meaning: &Meaning, terms: &mut Terms) -> Code {
        let mut code = Code {
            bytes: program.code.clone(),
            unknown: Vec::new(),
        };
        for &open in &program.open_bits {
            let value = meaning.values[open.value].bits(terms);
            match bit_of(terms, value, open.index.min(value.width() - 1)) {
                Term::FALSE => {}
                Term::TRUE => set(&mut code.bytes, open),
                bit => code.unknown.push((open, bit)),
            }
        }
        code
    }

    /// The bytes, given the value of any term.
    pub fn settled(&self, value: impl Fn(Term) -> u128) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        let ones = self.unknown.iter().filter(|&&(_, bit)| value(bit) == 1);
        ones.for_each(|&(open, _)| set(&mut bytes, open));
        bytes
    }

    pub fn install(
        &self,
        semantics: &Semantics,
        program: &Program,
        machine: &mut LaneMachine,
        terms: &mut Terms,
    ) -> Result<()> {
        for bits in self.unknown.chunk_by(|a, b| a.0.start == b.0.start) {
            let start = bits[0].0.start;
            let bundle = program.fetch(semantics.isa(), &self.bytes, start);
            let inst = bundle
                .map_err(|e| Problem::unsupported(e.to_string()))?
                .insts[0];
            let meaning = semantics.meaning(inst.form).map_err(Problem::unsupported)?;
            let refusal = |what: &str| {
                let mnemonic = &inst.form.opcode.mnemonic;
                Problem::unsupported(format!("{mnemonic}: {what} is not a constant"))
            };
            let probes = bits
                .iter()
                .map(|&(open, bit)| (flipped(inst, open.place), bit));
            let probes: Vec<(Inst, Term)> = probes.collect();
            if !probes
                .iter()
                .all(|(probe, _)| keeps_registers(inst, *probe))
            {
                return Err(refusal("what selects its form or its operands"));
            }
            for slot in inst.form.slots.iter().filter(|slot| !slot.is_inert) {
                let Some(value) = term_of(terms, inst, slot, &probes) else {
                    continue;
                };
                let name = match slot.parameter {
                    Some(index) => &inst.form.signature[index].name,
                    None if meaning.reads_modifier(&slot.name) => &slot.name,
                    None => {
                        return Err(refusal(&format!("`{}`, which the spec lacks,", slot.name)));
                    }
                };
                machine.set_slot(start as u64, name, value);
            }
        }
        Ok(())
    }
}

fn set(bytes: &mut [u8], open: OpenBit) {
    bytes[open.start + open.place / 8] |= 1 << (open.place % 8);
}

/// Looks through bitwise operations, so that a bit that a transform forces is seen to be constant.
fn bit_of(terms: &mut Terms, value: Term, index: u32) -> Term {
    match terms.node(value) {
        Some(Node::Binary(op @ (Binary::And | Binary::Or | Binary::Xor), a, b)) => {
            let (a, b) = (bit_of(terms, a, index), bit_of(terms, b, index));
            terms.binary(op, a, b)
        }
        Some(Node::Unary(Unary::Not, a)) => {
            let a = bit_of(terms, a, index);
            terms.not(a)
        }
        Some(Node::Ite(condition, a, b)) => {
            let (a, b) = (bit_of(terms, a, index), bit_of(terms, b, index));
            terms.ite(condition, a, b)
        }
        Some(Node::Extract { from, low }) => bit_of(terms, from, low + index),
        Some(Node::Concat { low, .. }) if index < low.width() => bit_of(terms, low, index),
        Some(Node::Concat { high, low }) => bit_of(terms, high, index - low.width()),
        Some(Node::SignExtend(a)) => bit_of(terms, a, index.min(a.width() - 1)),
        _ => terms.extract(value, index, index),
    }
}

fn flipped(inst: Inst, place: usize) -> Inst {
    let mut words = inst.form.blank;
    words[..inst.words().len()].copy_from_slice(inst.words());
    words[place / 32] ^= 1 << (place % 32);
    Inst::new(inst.form, words)
}

fn keeps_registers(inst: Inst, probe: Inst) -> bool {
    let is_number = |index| {
        let mut slots = inst.form.slots.iter();
        slots.any(|s| s.parameter == Some(index) && matches!(s.content, Content::Value(_)))
    };
    let mut words = inst.form.blank;
    words[..probe.words().len()].copy_from_slice(probe.words());
    let mut pairs = inst.arguments().zip(probe.arguments()).enumerate();
    inst.form.matches(&words) && pairs.all(|(index, (a, b))| a == b || is_number(index))
}

/// The slot's number, of 64 bits, if an open bit bears on it. A probe has one such bit set, and
/// so shows which bits of the number are copies of that one.
fn term_of(terms: &mut Terms, inst: Inst, slot: &Slot, probes: &[(Inst, Term)]) -> Option<Term> {
    let number = |inst: Inst| match slot.parameter.and_then(|at| inst.arguments().nth(at)) {
        Some(argument) => match argument.operand {
            Operand::Constant(value) => value,
            _ => 0,
        },
        None => inst.number(&slot.name).unwrap_or(0) as u64,
    };
    let base = number(inst);
    let mut bits: Vec<Term> = (0..64).map(|at| Term::bool(base >> at & 1 == 1)).collect();
    for &(probe, open) in probes {
        let changed = number(probe) ^ base;
        for at in (0..64).filter(|at| changed >> at & 1 == 1) {
            bits[at] = terms.xor(bits[at], open);
        }
    }
    while bits.len() > 1 && bits[bits.len() - 1] == bits[bits.len() - 2] {
        bits.pop();
    }
    // A field with no sign then gives the very term that a source's `zext` does.
    let is_unsigned = bits.len() > 1 && bits.pop_if(|top| *top == Term::FALSE).is_some();
    let extend = if is_unsigned {
        Terms::zero_extend
    } else {
        Terms::sign_extend
    };
    let value = (bits[1..].iter()).fold(bits[0], |low, &high| terms.concat(high, low));
    (value.as_constant().is_none()).then(|| extend(terms, value, 64))
}
