//! Evergreen's and Cayman's instructions that reach memory. A fetch or a write needs control flow
//! around it, so code that has one becomes a whole program.

use super::r600::number;
use super::{Compiler, File, OpenBit, Place, Program, Value, Word};
use crate::codec::{Bundle, Clause, DecodeError, Inst, Isa};
use crate::state::Register;
use crate::tablegen::llvm::{Encoding, Unit};
use crate::tablegen::{Id, Problem, Result};

const WORD: usize = 8;
const QUEUE_A_POP: u32 = 221 << 2;
/// In a fetch's third doubleword, which LLVM's emitter writes by hand.
const OFFSET_BITS: std::ops::Range<usize> = 64..80;
const MEGA_FETCH: usize = 83;

impl Compiler<'_> {
    /// The value that an LDS instruction has put in the queue, as a step with that instruction.
    pub(super) fn popped(&mut self, mut bytes: Vec<u8>) -> Result<Value> {
        let (registers, words) = self.destination(File::Vector, 1)?;
        bytes.extend(self.moved(registers[0], QUEUE_A_POP)?);
        self.push(&bytes, vec![Place::Registers(registers)]);
        Ok(Value::Words(words))
    }

    /// Its registers are whole, and are encoded without their channels.
    pub(super) fn transfer(
        &mut self,
        id: Id,
        encoding: &Encoding,
        operands: &[Id],
    ) -> Result<Value> {
        let is_fetch = encoding.unit == Unit::Fetch;
        let (mut fields, mut open, mut tied) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (input, &operand)) in encoding.inputs.iter().zip(operands).enumerate() {
            fields.push(match (self.value(operand)?, input.is_register) {
                (Value::Literal(value), false) => value as u64,
                (Value::Immediate(value), false) if is_fetch => {
                    let by_hand = OFFSET_BITS.zip(0..).filter(|_| input.name == "offset");
                    let places = encoding.places_of(position).chain(by_hand);
                    open.extend(places.map(|(place, index)| (place, value, index)));
                    0
                }
                (_, false) => return Err(self.invalid(operand, "an immediate is needed here")),
                (_, true) => {
                    let is_returning = !is_fetch && encoding.has_output && position == 0;
                    let registers = self.whole_register(operand, is_returning)?;
                    let field = (number(registers[0]) / 4).into();
                    tied.push(registers);
                    field
                }
            });
        }
        let result = match (encoding.has_output, is_fetch) {
            (false, _) => Vec::new(),
            (true, false) => tied.into_iter().next().unwrap_or_default(),
            (true, true) => {
                // An instruction's type is known only where it is the whole result.
                let is_root = id == self.rewrite.result;
                let bits = if is_root {
                    self.rewrite.width(self.rewrite.source)
                } else {
                    128
                };
                self.channels(bits.div_ceil(32) as usize)?
            }
        };
        let output = result.first().map_or(0, |first| number(*first) / 4);
        let mut bytes = encoding.encode(output.into(), &fields);
        if is_fetch {
            let offset = encoding
                .inputs
                .iter()
                .position(|input| input.name == "offset");
            let is_mega = !self.isa.target().descends_from("cayman");
            let rest = offset.map_or(0, |at| fields[at] as u32 as u64)
                | u64::from(is_mega) << (MEGA_FETCH - 64);
            bytes.extend(rest.to_le_bytes());
        }
        let clause = if is_fetch {
            Clause::Fetch
        } else {
            Clause::ControlFlow
        };
        if let Err(error) = self.isa.fetch_in(clause, &bytes) {
            return Err(self.unrunnable(encoding, &bytes, &error));
        }
        let start = self.program.code.len();
        let open_bit = |(place, value, index)| OpenBit {
            start,
            place,
            value,
            index,
        };
        self.program
            .open_bits
            .extend(open.into_iter().map(open_bit));
        let outputs = is_fetch.then(|| Place::Registers(result.clone()));
        self.push(&bytes, Vec::from_iter(outputs));
        self.program
            .steps
            .last_mut()
            .expect("it was just pushed")
            .clause = Some(clause);
        Ok(Value::Words(result.into_iter().map(Word::In).collect()))
    }

    /// The first channels of a register that nothing else uses.
    fn channels(&mut self, count: usize) -> Result<Vec<Register>> {
        let first = number(self.allocate(File::Vector, 1)?[0]) as u16 & !3;
        Ok((first..first + 4)
            .take(count)
            .map(Register::Vector)
            .collect())
    }

    /// An atomic's return address, in Y, is LLVM's to leave undefined: no pointer reaches the return
    /// buffer. It is put past that buffer's end, so that only the memory of the source is compared.
    fn whole_register(&mut self, id: Id, is_returning: bool) -> Result<Vec<Register>> {
        let mut words = self.at_least(id, if is_returning { 4 } else { 1 })?;
        if is_returning && words[1] == Word::Undefined {
            words[1] = Word::Constant(u32::MAX);
        }
        if words.len() > 4 {
            return Err(self.wrong_size(id, words.len(), 4));
        }
        let registers = self.channels(words.len())?;
        for (&register, word) in registers.iter().zip(words) {
            match word {
                Word::In(from) => {
                    let copy = self.moved(register, number(from))?;
                    self.push(&copy, vec![Place::Registers(vec![register])]);
                }
                _ => self.fill(register, word)?,
            }
        }
        Ok(registers)
    }

    fn moved(&self, to: Register, source: u32) -> Result<Vec<u8>> {
        let inst = self.plain("MOV", &[("out0", number(to)), ("in0", source)])?;
        Ok(inst.standalone([0; 4]))
    }

    fn plain(&self, mnemonic: &str, fields: &[(&str, u32)]) -> Result<Inst<'_>> {
        let form = self.form(mnemonic)?;
        let mut inst = Inst::new(form, form.blank);
        for (slot, value) in fields {
            let misfit =
                || Problem::unsupported(format!("{value} does not fit in {mnemonic}'s `{slot}`"));
            inst = inst.with_value(slot, *value).ok_or_else(misfit)?;
        }
        Ok(inst)
    }

    /// Gives each step one word of control flow: itself, or the start of a clause that holds it.
    pub(super) fn link(&mut self) -> Result<()> {
        if !self.program.is_whole() {
            return Ok(());
        }
        let mut code = vec![0; WORD * (self.program.steps.len() + 1)];
        let mut places = Vec::new();
        for (index, step) in self.program.steps.iter().enumerate() {
            let bytes = &self.program.code[step.bytes.clone()];
            code.resize(code.len().next_multiple_of(2 * WORD), 0);
            let (opcode, count) = match step.clause {
                Some(Clause::ControlFlow) => {
                    code[WORD * index..][..WORD].copy_from_slice(bytes);
                    places.push(WORD * index);
                    continue;
                }
                Some(_) => ("TEX", 0),
                None => ("ALU", bytes.len() / WORD - 1),
            };
            let fields = [
                ("count", count as u32),
                ("address", (code.len() / WORD) as u32),
            ];
            code[WORD * index..][..WORD].copy_from_slice(&self.plain(opcode, &fields)?.bytes());
            places.push(code.len());
            code.extend(bytes);
        }
        code[WORD * places.len()..][..WORD].copy_from_slice(&self.plain("CF_END", &[])?.bytes());

        let Program {
            steps, open_bits, ..
        } = &mut self.program;
        for bit in open_bits {
            bit.start = places[steps.partition_point(|step| step.bytes.start < bit.start)];
        }
        for (step, start) in steps.iter_mut().zip(places) {
            step.bytes = start..start + step.bytes.len();
        }
        self.program.code = code;
        Ok(())
    }
}

impl Program {
    /// Whether it is an R600 program with control flow.
    pub fn is_whole(&self) -> bool {
        self.steps.iter().any(|step| step.clause.is_some())
    }

    /// What starts at that place of `code`, which is its own with the open bits filled.
    pub fn fetch<'a>(
        &self,
        isa: &'a Isa,
        code: &[u8],
        start: usize,
    ) -> std::result::Result<Bundle<'a>, DecodeError<'a>> {
        let step = self.steps.iter().find(|step| step.bytes.start == start);
        match step.and_then(|step| step.clause) {
            Some(clause) => isa.fetch_in(clause, &code[start..]),
            None => isa.fetch(&code[start..]),
        }
    }

    /// The same code, ended after so many steps.
    pub fn cut(&self, code: &[u8], steps: usize) -> Vec<u8> {
        if !self.is_whole() {
            let end = self.steps[..steps].last().map_or(0, |last| last.bytes.end);
            return code[..end].to_vec();
        }
        let (mut code, end) = (code.to_vec(), WORD * self.steps.len());
        code.copy_within(end..end + WORD, WORD * steps);
        code
    }
}
