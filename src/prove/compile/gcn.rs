//! GCN and RDNA: each instruction is written as text and assembled.

use super::{Compiler, File, Place, Value, Word};
use crate::codec::{Form, Operand};
use crate::spec::{self, Kind, Parameter};
use crate::state::Register;
use crate::tablegen::{Id, Problem, Result};

enum Argument {
    Registers(Vec<Register>),
    Constant(u64),
}

/// An instruction's operands in the DAG, sorted by what they are to the opcode.
struct Sources<'a> {
    old_destination: Option<Id>,
    inputs: Vec<(&'a Parameter, Id)>,
    scc: Option<Id>,
}

impl Compiler<'_> {
    pub(super) fn gcn(&mut self, id: Id, form: &Form) -> Result<Value> {
        let meaning = self.semantics.meaning(form).map_err(Problem::unsupported)?;
        let writes = |wanted: fn(&spec::Place) -> bool| {
            meaning.writes.iter().any(|(place, _)| wanted(place))
        };
        if writes(|place| !matches!(place, spec::Place::Operand(_) | spec::Place::Scc)) {
            return Err(Problem::unsupported(format!(
                "{} changes EXEC or branches",
                form.opcode.mnemonic
            )));
        }
        let sources = self.sources(id, form, meaning)?;
        let mut reads_a_mask = false;
        for &operand in &self.rewrite.nodes[id].operands {
            reads_a_mask |= matches!(self.value(operand)?, Value::Mask(_));
        }

        let file = if form.opcode.is_vector {
            File::Vector
        } else {
            File::Scalar
        };
        let mut inputs = self.inputs(&sources, file, true)?;
        let (mut arguments, mut places, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for output in form
            .signature
            .iter()
            .filter(|parameter| parameter.is_output)
        {
            let is_mask = output.ty.kind == Kind::Mask;
            let (registers, words) = match is_mask {
                true => self.destination(File::Scalar, self.mask_words())?,
                false => self.destination(file, output.ty.bits().div_ceil(32) as usize)?,
            };
            if let Some(old) = sources.old_destination.filter(|_| values.is_empty()) {
                for (&register, word) in
                    registers
                        .iter()
                        .zip(self.words_for(old, output.ty.bits(), file)?)
                {
                    self.fill(register, word)?;
                }
            }
            // Scalar logic on lane masks gives a lane mask.
            let is_like_mask =
                reads_a_mask && file == File::Scalar && words.len() == self.mask_words();
            let value = if is_mask || is_like_mask {
                Value::Mask(words)
            } else {
                Value::Words(words)
            };
            if is_mask {
                self.flags.insert(id, value.clone());
            }
            values.push(value);
            places.push(match (is_mask, registers[0]) {
                (true, Register::Scalar(first)) => Place::MaskBit(first),
                _ => Place::Registers(registers.clone()),
            });
            arguments.push(Argument::Registers(registers));
        }

        let mnemonic = &form.opcode.mnemonic;
        let mut bytes = self.assemble(mnemonic, arguments.iter().chain(&inputs));
        if bytes.is_err() {
            inputs = self.inputs(&sources, file, false)?;
            bytes = bytes.or_else(|first| {
                self.assemble(mnemonic, arguments.iter().chain(&inputs))
                    .or(Err(first))
            });
        }
        if let Some(scc) = sources.scc {
            self.restore_scc(scc)?;
        }
        if writes(|place| *place == spec::Place::Scc) {
            self.scc_writer = Some(id);
            self.flags.insert(id, Value::Scc(id));
            values.push(Value::Scc(id));
            places.push(Place::Registers(vec![Register::Scc]));
        }
        self.push(&bytes?, places);
        values
            .into_iter()
            .next()
            .ok_or_else(|| self.invalid(id, "this instruction gives no value"))
    }

    fn sources<'f>(&self, id: Id, form: &'f Form, meaning: &spec::Meaning) -> Result<Sources<'f>> {
        let inputs: Vec<&Parameter> = form.signature.iter().filter(|p| !p.is_output).collect();
        let reads_scc = meaning.reads(&spec::Place::Scc);
        let has_output = inputs.len() < form.signature.len();
        let reads_destination = has_output && meaning.reads(&spec::Place::Operand(0));

        let mut operands = self.rewrite.nodes[id].operands.iter().copied();
        let required = inputs.len() + usize::from(reads_scc);
        let old_destination = (reads_destination && operands.len() > required)
            .then(|| operands.next())
            .flatten();
        if operands.len() != required {
            let names = inputs.iter().map(|input| input.name.as_str());
            let names = reads_destination
                .then_some("old destination")
                .into_iter()
                .chain(names);
            return Err(self.wrong_count(
                id,
                form,
                &names.chain(reads_scc.then_some("scc")).collect::<Vec<_>>(),
            ));
        }
        Ok(Sources {
            old_destination,
            inputs: inputs.into_iter().zip(&mut operands).collect(),
            scc: operands.next(),
        })
    }

    /// With `is_direct`, constants and scalars are used where they are. Not every instruction can
    /// encode that, and then they go to registers of its own file.
    fn inputs(&mut self, sources: &Sources, file: File, is_direct: bool) -> Result<Vec<Argument>> {
        let mut arguments = Vec::new();
        for &(parameter, operand) in &sources.inputs {
            if parameter.ty.kind == Kind::Mask {
                let first = self.mask(operand)?;
                let registers = (first..).take(self.mask_words()).map(Register::Scalar);
                arguments.push(Argument::Registers(registers.collect()));
                continue;
            }
            let words = self.words_for(operand, parameter.ty.bits(), file)?;
            let is_scalar = words
                .iter()
                .all(|word| matches!(word, Word::In(Register::Scalar(_))));
            arguments.push(match self.value(operand)? {
                Value::Literal(value) if is_direct && words.len() <= 2 => {
                    Argument::Constant(value as u64)
                }
                _ if is_direct && is_scalar => {
                    Argument::Registers(self.place(&words, File::Scalar)?)
                }
                _ => Argument::Registers(self.place(&words, file)?),
            });
        }
        Ok(arguments)
    }

    pub(super) fn words_for(&mut self, id: Id, bits: u32, file: File) -> Result<Vec<Word>> {
        let words = self.words(id, bits)?;
        if file == File::Scalar
            && words
                .iter()
                .any(|word| matches!(word, Word::In(Register::Vector(_))))
        {
            return Err(self.invalid(id, "a scalar instruction cannot read a vector register"));
        }
        Ok(words)
    }

    pub(super) fn mask_words(&self) -> usize {
        self.isa.target().wave_size as usize / 32
    }

    /// The first register of the value as a lane mask.
    pub(super) fn mask(&mut self, id: Id) -> Result<u8> {
        let source = self.boolean_source(id)?;
        let registers = match source {
            Some(_) => self.allocate(File::Scalar, self.mask_words())?,
            None => {
                let words = self.words_for(id, self.isa.target().wave_size, File::Scalar)?;
                self.place(&words, File::Scalar)?
            }
        };
        let Register::Scalar(first) = registers[0] else {
            unreachable!("masks are in scalar registers");
        };
        self.program
            .mask_loads
            .extend(source.map(|source| (first, source)));
        Ok(first)
    }

    pub(super) fn boolean_source(&mut self, id: Id) -> Result<Option<Id>> {
        Ok(match self.value(id)? {
            Value::Words(words) => match words[..] {
                [Word::Source(source, _)] if self.rewrite.width(source) == 1 => Some(source),
                _ => None,
            },
            _ => None,
        })
    }

    /// Makes SCC hold the value. If it has been overwritten, its instruction is issued again.
    pub(super) fn restore_scc(&mut self, id: Id) -> Result<()> {
        match self.value(id)? {
            Value::Scc(writer) if self.scc_writer == Some(writer) => Ok(()),
            Value::Scc(writer) => self.compute(writer).map(drop),
            value if matches!(value, Value::Literal(_)) || self.boolean_source(id)?.is_some() => {
                let words = self.words(id, 1)?;
                let holder = Argument::Registers(self.place(&words, File::Scalar)?);
                let bytes =
                    self.assemble("s_bitcmp1_b32", [holder, Argument::Constant(0)].iter())?;
                self.push(&bytes, vec![Place::Registers(vec![Register::Scc])]);
                self.scc_writer = None;
                Ok(())
            }
            _ => Err(self.invalid(
                id,
                "SCC is needed here: a scalar compare, a `FLAG` or an `i1` input",
            )),
        }
    }

    pub(super) fn copy(&mut self, to: Register, from: Register) -> Result<()> {
        let mnemonic = if matches!(to, Register::Scalar(_)) {
            "s_mov_b32"
        } else {
            "v_mov_b32"
        };
        self.emit(mnemonic, &[to, from])
    }

    /// An instruction whose operands are single registers, with its destination first.
    pub(super) fn emit(&mut self, mnemonic: &str, registers: &[Register]) -> Result<()> {
        let arguments = registers.iter().map(|&r| Argument::Registers(vec![r]));
        let bytes = self.assemble(mnemonic, Vec::from_iter(arguments).iter())?;
        self.push(&bytes, vec![Place::Registers(vec![registers[0]])]);
        Ok(())
    }

    fn assemble<'x>(
        &self,
        mnemonic: &str,
        arguments: impl Iterator<Item = &'x Argument> + Clone,
    ) -> Result<Vec<u8>> {
        let texts: Vec<String> = arguments.clone().map(Argument::text).collect();
        let line = format!("{mnemonic} {}", texts.join(", "));
        let problem = |why: &dyn std::fmt::Display| {
            Problem::unsupported(format!("cannot assemble `{line}`: {why}"))
        };
        let assembly = self.isa.assemble(&line);
        if let Some(Err(reject)) = assembly
            .statements
            .first()
            .map(|statement| &statement.result)
        {
            return Err(problem(reject));
        }
        // A literal is 32 bits, and a wider operand extends it in a way of its own.
        let inst = self
            .isa
            .fetch(&assembly.code)
            .map_err(|error| problem(&error))?
            .insts[0];
        let is_kept = |(wanted, decoded): (&Argument, crate::codec::Argument)| match (
            wanted,
            decoded.operand,
        ) {
            (Argument::Constant(wanted), Operand::Constant(value)) => {
                (wanted ^ value) << (64 - decoded.bits.min(64)) == 0
            }
            _ => true,
        };
        match arguments.zip(inst.arguments()).all(is_kept) {
            true => Ok(assembly.code),
            false => Err(problem(&"a literal cannot give that value")),
        }
    }
}

impl Argument {
    fn text(&self) -> String {
        match self {
            Argument::Constant(value) => (*value as i64).to_string(),
            Argument::Registers(registers) => match registers[..] {
                [Register::Scalar(first), .., Register::Scalar(last)] => {
                    format!("s[{first}:{last}]")
                }
                [Register::Vector(first), .., Register::Vector(last)] => {
                    format!("v[{first}:{last}]")
                }
                _ => registers[0].to_string(),
            },
        }
    }
}
