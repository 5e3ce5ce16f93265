//! Turns a rewrite's result into machine code, with registers allocated.
//!
//! The code is there to be proved, not to be fast. No register is used twice, and an input is put
//! wherever an instruction wants it before the code starts.

mod gcn;
mod parts;
mod r600;
mod r600_memory;
mod real;

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::codec::{Clause, Form, Isa};
use crate::state::Register;
use crate::symbolic::Semantics;
use crate::tablegen::{Id, Instruction, Op, Problem, Result, Rewrite, fits};

const VECTOR_REGISTERS: u16 = 120;
const SCALAR_REGISTERS: u16 = 100;

pub struct Program {
    pub code: Vec<u8>,
    /// What the registers hold before the code starts. The others may hold anything.
    pub loads: Vec<(Register, Word)>,
    /// Lane masks whose bit for the lane is a source value.
    pub mask_loads: Vec<(u8, Id)>,
    pub open_bits: Vec<OpenBit>,
    pub steps: Vec<Step>,
    pub result: Place,
}

impl Program {
    pub fn writes_scc(&self) -> bool {
        let mut outputs = self.steps.iter().flat_map(|step| &step.outputs);
        outputs.any(|place| matches!(place, Place::Registers(all) if all == &[Register::Scc]))
    }
}

/// A bit of the code that is a bit of one of the source's immediates. The code has 0 there.
#[derive(Clone, Copy)]
pub struct OpenBit {
    /// The instruction's first byte, and the bit's place in the instruction.
    pub start: usize,
    pub place: usize,
    pub value: Id,
    /// Past the value's width, it is the sign.
    pub index: u32,
}

/// One instruction, or one R600 group.
pub struct Step {
    pub bytes: Range<usize>,
    pub outputs: Vec<Place>,
    /// For an R600 instruction that is not the ALU's.
    pub clause: Option<Clause>,
}

#[derive(Clone, Debug)]
pub enum Place {
    /// The lowest first.
    Registers(Vec<Register>),
    /// The lane's bit of the mask that starts in this scalar register.
    MaskBit(u8),
}

/// 32 bits of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    In(Register),
    /// Of a source value, by its position in it.
    Source(Id, u32),
    /// Likewise, of an immediate with its sign extended.
    Signed(Id, u32),
    Constant(u32),
    Undefined,
}

#[derive(Clone, Debug)]
enum Value {
    Words(Vec<Word>),
    /// Goes on with undefined words for as far as its user wants.
    Partial(Vec<Word>),
    /// One bit for each lane.
    Mask(Vec<Word>),
    Literal(i128),
    /// A source value as a number in the code.
    Immediate(Id),
    /// As this instruction sets it.
    Scc(Id),
    /// A source that is not a general register, by its encoding in LLVM.
    Special(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum File {
    Scalar,
    Vector,
}

struct Compiler<'a> {
    semantics: &'a Semantics<'a>,
    isa: &'a Isa,
    rewrite: &'a Rewrite,
    program: Program,
    values: FxHashMap<Id, Value>,
    /// The one-bit results of instructions.
    flags: FxHashMap<Id, Value>,
    /// The instruction that last wrote SCC.
    scc_writer: Option<Id>,
    placed: FxHashMap<(Vec<Word>, File), Vec<Register>>,
    registers_used: [u16; 2],
}

pub fn compile(semantics: &Semantics, rewrite: &Rewrite) -> Result<Program> {
    let mut compiler = Compiler {
        semantics,
        isa: semantics.isa(),
        rewrite,
        program: Program {
            code: Vec::new(),
            loads: Vec::new(),
            mask_loads: Vec::new(),
            open_bits: Vec::new(),
            steps: Vec::new(),
            result: Place::Registers(Vec::new()),
        },
        values: FxHashMap::default(),
        flags: FxHashMap::default(),
        scc_writer: None,
        placed: FxHashMap::default(),
        registers_used: [0; 2],
    };
    compiler.program.result = compiler.result()?;
    compiler.link()?;
    Ok(compiler.program)
}

impl<'a> Compiler<'a> {
    fn result(&mut self) -> Result<Place> {
        let (root, width) = (self.rewrite.result, self.rewrite.width(self.rewrite.source));
        match self.value(root)? {
            _ if !self.rewrite.has_value() => Ok(Place::Registers(Vec::new())),
            Value::Scc(_) if width == 1 => {
                self.restore_scc(root)?;
                Ok(Place::Registers(vec![Register::Scc]))
            }
            Value::Mask(_) if width == 1 => Ok(Place::MaskBit(self.mask(root)?)),
            _ if width == 1 && self.rewrite.has_lane_masks => Ok(Place::MaskBit(self.mask(root)?)),
            _ => {
                let mut registers = Vec::new();
                for word in self.words(root, width)? {
                    registers.push(match word {
                        Word::In(register) => register,
                        _ => self.place(&[word], File::Vector)?[0],
                    });
                }
                Ok(Place::Registers(registers))
            }
        }
    }

    fn value(&mut self, id: Id) -> Result<Value> {
        if let Some(known) = self.values.get(&id) {
            return Ok(known.clone());
        }
        let value = self.compute(id)?;
        self.values.insert(id, value.clone());
        Ok(value)
    }

    fn compute(&mut self, id: Id) -> Result<Value> {
        let node = &self.rewrite.nodes[id];
        let operands = &node.operands[..];
        Ok(match &node.op {
            Op::Instruction(Instruction::Encoded(encoding)) => {
                self.encoded(id, encoding, operands)?
            }
            Op::Instruction(Instruction::Real(real)) => self.real(id, real)?,
            Op::Instruction(Instruction::Mnemonic(name)) if self.isa.is_r600() => {
                self.alu(id, self.form(name)?)?
            }
            Op::Instruction(Instruction::Mnemonic(name)) => self.gcn(id, self.form(name)?)?,
            Op::Flag => {
                self.value(operands[0])?;
                let flag = self.flags.get(&operands[0]).cloned();
                flag.ok_or_else(|| {
                    self.invalid(operands[0], "this gives neither a lane mask nor SCC")
                })?
            }
            &Op::Literal(value) => Value::Literal(value),
            Op::Immediate => match self.value(operands[0])? {
                number @ (Value::Literal(_) | Value::Immediate(_)) => number,
                _ => match self.at_least(operands[0], 1)?[0] {
                    Word::Source(value, 0) => Value::Immediate(value),
                    _ => return Err(self.invalid(id, "an immediate is needed here")),
                },
            },
            &Op::Register(encoding) => Value::Special(encoding),
            Op::Copy => self.value(operands[0])?,
            Op::Undefined => Value::Partial(Vec::new()),
            &Op::Extract(at) => self.extract(operands[0], at)?,
            &Op::Insert(at) => self.insert(operands[0], operands[1], at)?,
            Op::Sequence(places) => self.sequence(operands, places)?,
            Op::Condition(_) | Op::Type(_) => return Err(self.invalid(id, "expected a value")),
            Op::Source(_) if id == self.rewrite.source && !self.rewrite.is_known_early(id) => {
                return Err(self.invalid(id, "the result uses the very value that it replaces"));
            }
            _ if id > self.rewrite.source && !self.rewrite.is_known_early(id) => {
                return Err(self.invalid(
                    id,
                    "this is not an instruction, and its inputs are not all `imm`",
                ));
            }
            _ => Value::Words(
                (0..self.rewrite.width(id).div_ceil(32))
                    .map(|n| Word::Source(id, n))
                    .collect(),
            ),
        })
    }

    /// The value as an operand of `bits` bits.
    fn words(&mut self, id: Id, bits: u32) -> Result<Vec<Word>> {
        let count = bits.div_ceil(32) as usize;
        let words = match self.value(id)? {
            Value::Literal(value) if fits(value, bits) => {
                let word = |index: usize| Word::Constant((value >> (32 * index).min(127)) as u32);
                (0..count).map(word).collect()
            }
            Value::Literal(value) => {
                return Err(self.invalid(id, format!("{value} does not fit in {bits} bits")));
            }
            _ => self.at_least(id, count)?,
        };
        match words.len() == count {
            true => Ok(words),
            false => Err(self.wrong_size(id, words.len(), count)),
        }
    }

    fn at_least(&mut self, id: Id, count: usize) -> Result<Vec<Word>> {
        match self.value(id)? {
            Value::Words(words) | Value::Mask(words) if words.len() >= count => Ok(words),
            Value::Words(words) | Value::Mask(words) => {
                Err(self.wrong_size(id, words.len(), count))
            }
            Value::Partial(mut words) => {
                words.resize(words.len().max(count), Word::Undefined);
                Ok(words)
            }
            Value::Scc(_) => Err(self.invalid(id, "this gives SCC, where a register is needed")),
            Value::Immediate(value) => {
                let count = (count as u32).max(self.rewrite.width(value).div_ceil(32));
                Ok((0..count).map(|index| Word::Signed(value, index)).collect())
            }
            Value::Literal(_) | Value::Special(_) => {
                Err(self.invalid(id, "a register is needed here"))
            }
        }
    }

    /// Consecutive registers that hold the words.
    fn place(&mut self, words: &[Word], file: File) -> Result<Vec<Register>> {
        let key = (words.to_vec(), file);
        if let Some(registers) = self.placed.get(&key) {
            return Ok(registers.clone());
        }
        let registers = self.allocate(file, words.len())?;
        for (&register, &word) in registers.iter().zip(words) {
            self.fill(register, word)?;
        }
        self.placed.insert(key, registers.clone());
        Ok(registers)
    }

    fn fill(&mut self, register: Register, word: Word) -> Result<()> {
        match word {
            Word::In(from) => self.copy(register, from)?,
            Word::Undefined => {}
            _ => self.program.loads.push((register, word)),
        }
        Ok(())
    }

    /// Registers for an instruction's result, which later users can then find in place.
    fn destination(&mut self, file: File, count: usize) -> Result<(Vec<Register>, Vec<Word>)> {
        let registers = self.allocate(file, count)?;
        let words: Vec<Word> = registers
            .iter()
            .map(|&register| Word::In(register))
            .collect();
        for (&register, &word) in registers.iter().zip(&words) {
            self.placed.insert((vec![word], file), vec![register]);
        }
        self.placed.insert((words.clone(), file), registers.clone());
        Ok((registers, words))
    }

    fn allocate(&mut self, file: File, count: usize) -> Result<Vec<Register>> {
        let used = &mut self.registers_used[file as usize];
        let first = used.next_multiple_of(count.next_power_of_two().min(4) as u16);
        *used = first + count as u16;
        let limit = if file == File::Vector {
            VECTOR_REGISTERS
        } else {
            SCALAR_REGISTERS
        };
        if *used > limit {
            return Err(Problem::unsupported(format!(
                "it needs more than {limit} registers"
            )));
        }
        let register = |number: u16| match file {
            File::Scalar => Register::Scalar(number as u8),
            // T0.X, T1.Y, T2.Z and so on, so that a record's channel bits are put to the test.
            File::Vector if self.isa.is_r600() => Register::Vector(4 * number + number % 4),
            File::Vector => Register::Vector(number),
        };
        Ok((first..*used).map(register).collect())
    }

    fn push(&mut self, bytes: &[u8], outputs: Vec<Place>) {
        let start = self.program.code.len();
        self.program.code.extend(bytes);
        let bytes = start..self.program.code.len();
        self.program.steps.push(Step {
            bytes,
            outputs,
            clause: None,
        });
    }

    /// The choice between the short and the long encoding is left to the assembler.
    fn form(&self, name: &str) -> Result<&'a Form> {
        let (mut forms, length) = self.isa.forms_named(name);
        let is_whole = ["", "_e32", "_e64"]
            .iter()
            .any(|suffix| name[length..].eq_ignore_ascii_case(suffix));
        forms.next().filter(|_| is_whole).ok_or_else(|| {
            let mnemonics = self.isa.forms().map(|form| form.opcode.mnemonic.as_str());
            let nearest = mnemonics.min_by_key(|known| strsim::levenshtein(known, name));
            let hint = nearest
                .map(|known| format!("; the nearest is `{known}`"))
                .unwrap_or_default();
            let processor = &self.isa.target().processor;
            Problem::unsupported(format!(
                "in the spec, {processor} has no instruction `{name}`{hint}"
            ))
        })
    }

    fn invalid(&self, id: Id, message: impl Into<String>) -> Problem {
        Problem::invalid(&self.rewrite.nodes[id].span, message)
    }

    fn wrong_size(&self, id: Id, has: usize, wanted: usize) -> Problem {
        let subject = self.rewrite.nodes[id]
            .name
            .as_ref()
            .map_or("this".into(), |name| format!("`${name}`"));
        self.invalid(
            id,
            format!(
                "{subject} takes up {} bits, where {} are needed",
                32 * has,
                32 * wanted
            ),
        )
    }

    fn wrong_count(&self, id: Id, form: &Form, wanted: &[&str]) -> Problem {
        let given = self.rewrite.nodes[id].operands.len();
        let (mnemonic, wanted) = (&form.opcode.mnemonic, wanted.join(", "));
        self.invalid(
            id,
            format!("`{mnemonic}` takes the operands ({wanted}), but is given {given}"),
        )
    }
}
