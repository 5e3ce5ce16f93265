//! Evergreen and Cayman: each instruction becomes an ALU group of its own.

use super::{Compiler, File, Place, Value, Word};
use crate::codec::{DecodeError, Form, Inst};
use crate::state::Register;
use crate::tablegen::llvm::{Encoding, Unit};
use crate::tablegen::{Id, Problem, Result};

/// Source selectors. Those from `ZERO` up to the literal are the inline constants.
const ZERO: u64 = 248;
const LITERAL: u64 = 253;

impl Compiler<'_> {
    /// An instruction of a rule, by the spec's own form.
    pub(super) fn alu(&mut self, id: Id, form: &Form) -> Result<Value> {
        self.semantics.meaning(form).map_err(Problem::unsupported)?;
        let operands = &self.rewrite.nodes[id].operands;
        let (outputs, inputs): (Vec<_>, Vec<_>) = form.signature.iter().partition(|p| p.is_output);
        if operands.len() != inputs.len() {
            let names: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
            return Err(self.wrong_count(id, form, &names));
        }
        let (mut fields, mut literals) = (Vec::new(), [0; 4]);
        let mut literal_count = 0;
        for (&operand, input) in operands.iter().zip(inputs) {
            let selector = match self.words(operand, 32)?[0] {
                Word::Constant(0) => 4 * ZERO as u32,
                Word::Constant(value) => {
                    literals[literal_count] = value;
                    literal_count += 1;
                    4 * LITERAL as u32 + literal_count as u32 - 1
                }
                word => number(self.place(&[word], File::Vector)?[0]),
            };
            fields.push((&input.role, selector));
        }
        let (registers, words) = self.destination(File::Vector, 1)?;
        fields.extend(
            outputs
                .iter()
                .map(|output| (&output.role, number(registers[0]))),
        );
        let blank = Inst::new(form, form.blank);
        let inst = fields
            .into_iter()
            .try_fold(blank, |inst, (slot, value)| inst.with_value(slot, value));
        let inst = inst.ok_or_else(|| {
            Problem::unsupported(format!("{} is not an ALU instruction", form.mnemonic))
        })?;
        self.push(
            &inst.standalone(literals),
            vec![Place::Registers(registers)],
        );
        Ok(Value::Words(words))
    }

    /// An instruction of LLVM's, as its emitter would write it from the record. The record's name
    /// plays no part, so a wrong opcode number or a misplaced field shows.
    pub(super) fn encoded(
        &mut self,
        id: Id,
        encoding: &Encoding,
        operands: &[Id],
    ) -> Result<Value> {
        if matches!(encoding.unit, Unit::Fetch | Unit::Rat) {
            return self.transfer(id, encoding, operands);
        }
        let position = |name: &str| encoding.inputs.iter().position(|input| input.name == name);
        let odd = |name: &str| {
            Problem::unsupported(format!(
                "the operand `{name}` of {} is not modelled",
                encoding.record
            ))
        };
        let misfit = |name: &str, wanted: &str| {
            let record = &encoding.record;
            Problem::unsupported(format!("the operand `{name}` of {record} must be {wanted}"))
        };
        let mut literal = None;
        let mut fields = Vec::new();
        for (input, &operand) in encoding.inputs.iter().zip(operands) {
            let field = match (self.value(operand)?, input.is_register) {
                (Value::Special(LITERAL), true) => {
                    let at = position("literal").ok_or_else(|| odd(&input.name))?;
                    let word = match self.value(operands[at])? {
                        Value::Literal(_) => self.words(operands[at], 32)?[0],
                        Value::Immediate(id) => Word::Source(id, 0),
                        _ => return Err(misfit("literal", "an immediate")),
                    };
                    match word {
                        Word::Constant(value) => {
                            literal = Some(value);
                            LITERAL
                        }
                        // Bytes cannot hold an unknown constant, so a register stands in.
                        Word::Source(id, _) if self.rewrite.is_known_early(id) => {
                            self.source(word)?
                        }
                        _ => return Err(misfit("literal", "an immediate")),
                    }
                }
                (Value::Special(selector @ ZERO..LITERAL), true)
                | (Value::Special(selector), false) => selector,
                (Value::Literal(value), false) => value as u64,
                (Value::Special(_), true) => return Err(odd(&input.name)),
                // The emitter would take the number for that of a register.
                (Value::Literal(_) | Value::Immediate(_), true) => {
                    return Err(misfit(&input.name, "a register"));
                }
                (_, true) => {
                    let word = self.words(operand, 32)?[0];
                    self.source(word)?
                }
                (_, false) if input.name == "literal" && !encoding.has_bits_of(fields.len()) => 0,
                (_, false) => return Err(odd(&input.name)),
            };
            fields.push(field);
        }

        if encoding.unit == Unit::Lds {
            let bytes = encoding.encode(0, &fields);
            self.check_group(encoding, &bytes)?;
            if encoding.has_output {
                return self.popped(bytes);
            }
            self.push(&bytes, Vec::new());
            return Ok(Value::Words(Vec::new()));
        }
        let (registers, words) = self.destination(File::Vector, 1)?;
        let own = number(registers[0]);
        let slots = if encoding.fills_every_slot {
            own & !3..(own | 3) + 1
        } else {
            own..own + 1
        };
        let mut bytes = Vec::new();
        for slot in slots.clone() {
            let mut fields = fields.clone();
            for (name, is_kept) in [("write", slot == own), ("last", slot + 1 == slots.end)] {
                if !is_kept {
                    fields[position(name).ok_or_else(|| odd(name))?] = 0;
                }
            }
            bytes.extend(encoding.encode(llvm_encoding(slot), &fields));
        }
        bytes.extend(
            literal
                .into_iter()
                .flat_map(|value| u64::from(value).to_le_bytes()),
        );
        self.check_group(encoding, &bytes)?;
        self.push(&bytes, vec![Place::Registers(registers)]);
        Ok(Value::Words(words))
    }

    fn check_group(&self, encoding: &Encoding, bytes: &[u8]) -> Result<()> {
        match self.isa.fetch(bytes) {
            Ok(group) if group.size == bytes.len() => Ok(()),
            Ok(_) => Err(Problem::unsupported(format!(
                "the operand `last` of {} is not modelled",
                encoding.record
            ))),
            Err(error) => Err(self.unrunnable(encoding, bytes, &error)),
        }
    }

    pub(super) fn unrunnable(
        &self,
        encoding: &Encoding,
        bytes: &[u8],
        error: &DecodeError<'_>,
    ) -> Problem {
        let (record, bytes) = (&encoding.record, hex::encode(bytes));
        let processor = &self.isa.target().processor;
        Problem::unsupported(format!(
            "{record} encodes as {bytes}, which {processor} cannot run: {error}"
        ))
    }

    fn source(&mut self, word: Word) -> Result<u64> {
        Ok(llvm_encoding(number(self.place(&[word], File::Vector)?[0])))
    }
}

/// Four times the index, plus the channel.
pub(super) fn number(register: Register) -> u32 {
    match register {
        Register::Vector(number) => number.into(),
        _ => unreachable!("R600 has only vector registers"),
    }
}

/// LLVM has the channel above a selector of nine bits.
fn llvm_encoding(number: u32) -> u64 {
    u64::from(number >> 2 | (number & 3) << 9)
}
