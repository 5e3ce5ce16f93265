//! An instruction of the AMDGPU back end, as LLVM's emitter would write it from its record. The
//! record's name plays no part, so a wrong opcode number or a misplaced field shows.

use super::{Compiler, File, OpenBit, Place, Value, Word};
use crate::state::{M0, Register, VCC};
use crate::tablegen::llvm::{Holds, Port, Real};
use crate::tablegen::{Id, Problem, Result};

/// The selectors of `v0`, of the constant 0, and of the constant before -1.
const FIRST_VECTOR: u64 = 256;
const ZERO: i128 = 128;
const NEGATIVES: i128 = 192;

impl Compiler<'_> {
    pub(super) fn real(&mut self, id: Id, real: &Real) -> Result<Value> {
        let (interface, operands) = (&real.interface, &self.rewrite.nodes[id].operands);
        let (explicit, implicit) = operands.split_at(interface.inputs.len());
        for &operand in operands {
            self.value(operand)?;
        }
        let (mut outputs, mut values, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for port in &interface.outputs {
            let (file, count) = self.shape(real, port)?;
            let (registers, words) = self.destination(file, count)?;
            values.push(match (port.holds, registers[0]) {
                (Holds::LaneMask, Register::Scalar(first)) => {
                    places.push(Place::MaskBit(first));
                    self.flags.insert(id, Value::Mask(words.clone()));
                    Value::Mask(words)
                }
                _ => {
                    places.push(Place::Registers(registers.clone()));
                    Value::Words(words)
                }
            });
            outputs.push(registers);
        }
        // LLVM moves to VGPRs what the constant bus cannot carry.
        let bytes = (self.encode(real, explicit, &outputs, true))
            .or_else(|_| self.encode(real, explicit, &outputs, false))?;
        for (register, &operand) in interface.reads.iter().zip(implicit) {
            self.supply(register, operand)?;
        }
        self.open_fields(real, explicit)?;
        for register in &interface.writes {
            match register.as_str() {
                "VCC" => {}
                "SCC" => {
                    self.scc_writer = Some(id);
                    self.flags.insert(id, Value::Scc(id));
                    values.push(Value::Scc(id));
                    places.push(Place::Registers(vec![Register::Scc]));
                }
                _ => return Err(misfit(real, &format!("writes {register}"))),
            }
        }
        self.push(&bytes, places);
        Ok((values.into_iter().next()).unwrap_or(Value::Words(Vec::new())))
    }

    /// The registers that the operand takes if nothing else settles that.
    fn shape(&self, real: &Real, port: &Port) -> Result<(File, usize)> {
        match port.holds {
            Holds::LaneMask => Ok((File::Scalar, self.mask_words())),
            Holds::Registers {
                bits, takes_vector, ..
            } => {
                let file = if takes_vector {
                    File::Vector
                } else {
                    File::Scalar
                };
                Ok((file, bits.div_ceil(32) as usize))
            }
            Holds::Number => Err(misfit(
                real,
                &format!("has no register for `{}`", port.name),
            )),
        }
    }

    /// With `is_direct`, a scalar is used where it is.
    fn encode(
        &mut self,
        real: &Real,
        operands: &[Id],
        outputs: &[Vec<Register>],
        is_direct: bool,
    ) -> Result<Vec<u8>> {
        let mut fields: Vec<u64> = outputs.iter().map(|all| selector(all[0])).collect();
        for (port, &operand) in real.interface.inputs.iter().zip(operands) {
            fields.push(match (port.holds, self.value(operand)?, port.tied_to) {
                (Holds::Number, Value::Literal(value), _) => value as u64,
                (Holds::Number, ..) => 0,
                (.., Some(output)) => {
                    let (file, count) = self.shape(real, port)?;
                    let words = self.words_for(operand, 32 * count as u32, file)?;
                    for (&register, word) in outputs[output].iter().zip(words) {
                        self.fill(register, word)?;
                    }
                    fields[output]
                }
                (
                    Holds::Registers {
                        takes_constant: true,
                        ..
                    },
                    Value::Literal(value @ -16..=64),
                    _,
                ) => {
                    (if value < 0 {
                        NEGATIVES - value
                    } else {
                        ZERO + value
                    }) as u64
                }
                (_, Value::Special(encoding), _) => self.named_register(real, encoding)?,
                _ => selector(self.source_register(real, port, operand, is_direct)?),
            });
        }
        let bytes = real.layout.encode(&fields);
        let why = match self.isa.fetch(&bytes) {
            Ok(bundle) if bundle.size == bytes.len() => return Ok(bytes),
            Ok(_) => "it is of another length".into(),
            Err(error) => error.to_string(),
        };
        let (bytes, processor) = (hex::encode(&bytes), &self.isa.target().processor);
        let what = format!("encodes as {bytes}, which {processor} cannot run: {why}");
        Err(misfit(real, &what))
    }

    /// LLVM's registers for `null` and `m0` change places on GFX11, as it lowers them.
    fn named_register(&self, real: &Real, encoding: u64) -> Result<u64> {
        let name = match encoding & 0x1ff {
            124 => "m0",
            125 => "null",
            _ => return Ok(encoding & 0x1ff),
        };
        let found = self
            .isa
            .forms()
            .next()
            .and_then(|form| form.registers.named(name));
        let missing = || misfit(real, &format!("is given `{name}`, which the target lacks"));
        found
            .map(|(selector, _)| selector.into())
            .ok_or_else(missing)
    }

    fn source_register(
        &mut self,
        real: &Real,
        port: &Port,
        id: Id,
        is_direct: bool,
    ) -> Result<Register> {
        let (file, count) = self.shape(real, port)?;
        if port.holds == Holds::LaneMask || self.boolean_source(id)?.is_some() {
            if count != self.mask_words() {
                return Err(misfit(real, "is given a lane mask of another size"));
            }
            return Ok(Register::Scalar(self.mask(id)?));
        }
        let words = self.words_for(id, 32 * count as u32, file)?;
        let is_scalar = |word: &Word| matches!(word, Word::In(Register::Scalar(_)));
        let takes_scalar = matches!(
            port.holds,
            Holds::Registers {
                takes_scalar: true,
                ..
            }
        );
        match is_direct && takes_scalar && words.iter().all(is_scalar) {
            true => Ok(self.place(&words, File::Scalar)?[0]),
            false => Ok(self.place(&words, file)?[0]),
        }
    }

    /// Puts a value where an instruction reads it without naming it.
    fn supply(&mut self, register: &str, id: Id) -> Result<()> {
        match (register, self.boolean_source(id)?) {
            ("SCC", _) => self.restore_scc(id),
            ("VCC", Some(source)) => {
                self.program.mask_loads.push((VCC, source));
                Ok(())
            }
            ("M0", None) => {
                let word = self.words_for(id, 32, File::Scalar)?[0];
                self.fill(Register::Scalar(M0), word)
            }
            _ => Err(Problem::unsupported(format!(
                "a value in {register} is not modelled"
            ))),
        }
    }

    /// Notes the bits of the next instruction that hold the source's immediates.
    fn open_fields(&mut self, real: &Real, operands: &[Id]) -> Result<()> {
        let ports = real.interface.inputs.iter().zip(operands);
        for (position, (port, &operand)) in (real.interface.outputs.len()..).zip(ports) {
            let value = match (port.holds, self.value(operand)?) {
                (Holds::Number, Value::Immediate(value)) if self.rewrite.is_known_early(value) => {
                    value
                }
                (Holds::Number, Value::Literal(_))
                | (Holds::LaneMask | Holds::Registers { .. }, _) => continue,
                _ => {
                    return Err(misfit(
                        real,
                        &format!("needs an immediate for `{}`", port.name),
                    ));
                }
            };
            let start = self.program.code.len();
            let open = |(place, index)| OpenBit {
                start,
                place,
                value,
                index,
            };
            (self.program.open_bits).extend(real.layout.places_of(position).map(open));
        }
        Ok(())
    }

    /// A word made of two halves, each the upper or the lower one of a word. The code has to join
    /// them, so that a counterexample can be run.
    pub(super) fn join_halves(&mut self, halves: [(Word, bool); 2]) -> Result<Word> {
        let (mut sources, mut selector) = (Vec::new(), 0);
        for (position, (word, is_upper)) in (0..).zip(halves) {
            sources.push(match word {
                Word::Undefined => self.allocate(File::Vector, 1)?[0],
                _ => self.place(&[word], File::Vector)?[0],
            });
            let first_byte = 4 * position + 2 * u32::from(is_upper);
            selector |= ((first_byte + 1) << 8 | first_byte) << (16 * position);
        }
        let selector = self.place(&[Word::Constant(selector)], File::Scalar)?[0];
        let (result, words) = self.destination(File::Vector, 1)?;
        self.emit("v_perm_b32", &[result[0], sources[1], sources[0], selector])?;
        Ok(words[0])
    }
}

fn selector(register: Register) -> u64 {
    match register {
        Register::Vector(number) => FIRST_VECTOR + u64::from(number),
        Register::Scalar(number) | Register::Pair(number) => number.into(),
        Register::Scc => unreachable!("no operand is allocated to SCC"),
    }
}

fn misfit(real: &Real, what: &str) -> Problem {
    Problem::unsupported(format!("{} {what}", real.record))
}
