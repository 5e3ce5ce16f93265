//! A function as it grows: its instructions, its parameters, and the values that may be used again.

use compact_str::format_compact;
use fastrand::Rng;

use super::shapes::Weighted;
use super::{Repertoire, Wrapper};
use crate::generate::Dice;
use crate::ir::*;
use crate::term::Format;

const MOST_PARAMETERS: usize = 5;
/// How many shapes are tried for a hole before it gets a parameter.
const TRIES: usize = 12;
pub const WORD: Type = Type::Int(32);

pub struct Draft<'a> {
    pub dice: &'a mut Rng,
    pub repertoire: &'a Repertoire,
    pub wrapper: Wrapper,
    /// It gets only what is asked for: no flag at random, and no input twice.
    pub is_literal: bool,
    shapes: Vec<Weighted>,
    parameters: Vec<Parameter>,
    pub blocks: Vec<Block>,
    /// The values whose definitions dominate the end of the last block.
    pub available: Vec<Operand>,
    /// The constants so far. Combines look for equal and neighbouring ones.
    pub numbers: Vec<u128>,
    names: usize,
    depth: u32,
    deepest: u32,
    /// Past this many names, every hole gets a parameter.
    longest: usize,
}

pub fn width(ty: &Type) -> u32 {
    Layout::default().bits(ty.element())
}

impl<'a> Draft<'a> {
    pub fn new(
        wrapper: Wrapper,
        repertoire: &'a Repertoire,
        shapes: Vec<Weighted>,
        dice: &'a mut Rng,
    ) -> Self {
        let mut draft = Draft {
            deepest: if repertoire.is_plain {
                5
            } else {
                dice.pick(&[1, 2, 2, 2, 3, 3, 4])
            },
            longest: dice.pick(&[10, 16, 24]),
            dice,
            repertoire,
            wrapper,
            is_literal: false,
            shapes,
            parameters: Vec::new(),
            blocks: Vec::new(),
            available: Vec::new(),
            numbers: Vec::new(),
            names: 0,
            depth: 0,
        };
        let entry = draft.name();
        draft.start(entry);
        draft
    }

    pub fn name(&mut self) -> Name {
        self.names += 1;
        format_compact!("n{}", self.names)
    }

    pub fn start(&mut self, label: Name) {
        let instructions = Vec::new();
        self.blocks.push(Block {
            label,
            instructions,
        });
    }

    /// Gives its result, or poison if it has none.
    pub fn push(&mut self, mut instruction: Instruction) -> Operand {
        instruction.name = (instruction.ty != Type::Void).then(|| self.name());
        let result = instruction.result();
        self.available.extend(result.clone());
        let block = self.blocks.last_mut().expect("there is an entry");
        block.instructions.push(instruction);
        result.unwrap_or(poison(&Type::Void))
    }

    pub fn emit(&mut self, op: Op, operands: &[&Operand]) -> Operand {
        let operands: Vec<Operand> = operands.iter().map(|&operand| operand.clone()).collect();
        let ty = op.result_type(&operands).expect("shapes are well typed");
        self.push(Instruction::new(op, ty, operands))
    }

    /// Now and then gives the last instruction one of the flags.
    pub fn perhaps_flag(&mut self, flags: &[Flags]) {
        if !flags.is_empty()
            && !self.repertoire.is_plain
            && !self.is_literal
            && self.dice.one_in(12)
        {
            let flag = self.dice.pick(flags);
            self.flag_last(flag);
        }
    }

    pub fn flag_last(&mut self, flag: Flags) {
        if let Some(last) = self
            .blocks
            .last_mut()
            .and_then(|block| block.instructions.last_mut())
        {
            last.flags = last.flags | flag;
        }
    }

    pub fn binary(&mut self, op: IntegerOp, a: &Operand, b: &Operand) -> Operand {
        use IntegerOp::*;
        let commutes = matches!(op, Add | Mul | And | Or | Xor) && b.name().is_some();
        let operands = if commutes && self.dice.bool() {
            [b, a]
        } else {
            [a, b]
        };
        let result = self.emit(Op::Integer(op), &operands);
        self.perhaps_flag(match op {
            // No term is wide enough to say whether this overflows.
            Mul if width(&a.ty) > 64 => &[],
            Add | Sub | Mul | Shl => &[Flags::NUW, Flags::NSW],
            LShr | AShr => &[Flags::EXACT],
            Or => &[Flags::DISJOINT],
            _ => &[],
        });
        result
    }

    pub fn with(&mut self, op: IntegerOp, a: &Operand, number: u128) -> Operand {
        self.numbers.push(number);
        self.binary(op, a, &Operand::constant(&a.ty, number))
    }

    pub fn cast(&mut self, cast: Cast, a: &Operand, to: &Type) -> Operand {
        match a.ty == *to {
            true => a.clone(),
            false => self.push(Instruction::new(
                Op::Cast(cast),
                to.clone(),
                vec![a.clone()],
            )),
        }
    }

    pub fn resize(&mut self, a: &Operand, to: &Type, is_signed: bool) -> Operand {
        let (cast, flags): (_, &[Flags]) = match width(&a.ty).cmp(&width(to)) {
            std::cmp::Ordering::Equal => return a.clone(),
            std::cmp::Ordering::Greater => (Cast::Trunc, &[Flags::NUW, Flags::NSW]),
            std::cmp::Ordering::Less if is_signed => (Cast::SExt, &[]),
            std::cmp::Ordering::Less => (Cast::ZExt, &[Flags::NNEG]),
        };
        let result = self.cast(cast, a, to);
        self.perhaps_flag(flags);
        result
    }

    pub fn resize_somehow(&mut self, a: &Operand, to: &Type) -> Operand {
        let is_signed = self.dice.bool();
        self.resize(a, to, is_signed)
    }

    /// `None` if the target lacks it.
    pub fn call(
        &mut self,
        intrinsic: Intrinsic,
        ty: &Type,
        operands: &[&Operand],
    ) -> Option<Operand> {
        let operands: Vec<Operand> = operands.iter().map(|&operand| operand.clone()).collect();
        let op = Op::Call(intrinsic, intrinsic.callee(ty, &operands));
        (self.repertoire.has(intrinsic))
            .then(|| self.push(Instruction::new(op, ty.clone(), operands)))
    }

    /// Fills a hole.
    pub fn value(&mut self, ty: &Type) -> Operand {
        if self.dice.one_in(7)
            && let Some(earlier) = self.earlier(ty)
        {
            return earlier;
        }
        let is_full = self.depth >= self.deepest || self.names >= self.longest;
        if is_full || self.depth > 0 && self.dice.one_in(4) {
            return self.input(ty);
        }
        self.depth += 1;
        let total = self.shapes.iter().map(|shape| shape.0).sum();
        let made = (0..TRIES).find_map(|_| {
            let mut lot = self.dice.below(total);
            let is_drawn = |(weight, ..): &&Weighted| {
                lot.checked_sub(*weight).map(|rest| lot = rest).is_none()
            };
            let &(_, fits, shape) = self.shapes.iter().find(is_drawn)?;
            fits(ty).then(|| shape(self, ty))?
        });
        self.depth -= 1;
        made.unwrap_or_else(|| self.input(ty))
    }

    pub fn value_or_constant(&mut self, ty: &Type) -> Operand {
        match self.dice.one_in(3) {
            true => self.constant(ty),
            false => self.value(ty),
        }
    }

    /// A recent one is likeliest.
    pub fn earlier(&mut self, ty: &Type) -> Option<Operand> {
        let fitting: Vec<&Operand> = self
            .available
            .iter()
            .filter(|value| value.ty == *ty)
            .collect();
        let last = fitting.len().checked_sub(1)?;
        Some(fitting[self.dice.usize(..=last).max(self.dice.usize(..=last))].clone())
    }

    /// A value about which the compiler knows nothing.
    pub fn input(&mut self, ty: &Type) -> Operand {
        if *ty.element() == Type::BOOL {
            let compared = ty.with_element(WORD);
            let (a, predicate) = (self.input(&compared), self.dice.pick(Predicate::ALL));
            let b = self.other_input(&a);
            return self.emit(Op::ICmp(predicate), &[&a, &b]);
        }
        let bits = Layout::default().bits(ty);
        let is_usual = matches!(width(ty), 8 | 16 | 32 | 64);
        if !is_usual && ty.lanes().is_some() {
            let wide =
                self.input(&ty.with_element(Type::Int(width(ty).next_multiple_of(32).min(64))));
            return self.resize_somehow(&wide, ty);
        }
        let is_whole = matches!(ty, Type::Int(32 | 64)) || width(ty) == 32;
        let is_passed = is_usual && self.wrapper == Wrapper::Function && !self.dice.one_in(4);
        if is_whole || is_passed || bits > 64 && is_usual {
            return self.argument(ty);
        }
        let whole = self.argument(&Type::Int(if bits > 32 { 64 } else { 32 }));
        let narrow = self.resize_somehow(&whole, &Type::Int(bits));
        self.cast(Cast::Bit, &narrow, ty)
    }

    fn other_input(&mut self, a: &Operand) -> Operand {
        let b = self.input(&a.ty);
        if b == *a { self.constant(&a.ty) } else { b }
    }

    /// In a kernel, some are made to differ by lane.
    fn argument(&mut self, ty: &Type) -> Operand {
        let parameter = self.parameter(ty);
        let may_vary = self.wrapper == Wrapper::Kernel
            && !self.repertoire.is_r600
            && !self.repertoire.is_plain;
        if !may_vary || !matches!(ty, Type::Int(_)) || !self.dice.one_in(3) {
            return parameter;
        }
        let id = self.call(Intrinsic::ItemX, &WORD, &[]).expect("GCN has it");
        let id = self.resize(&id, ty, false);
        self.binary(IntegerOp::Xor, &parameter, &id)
    }

    pub fn parameter(&mut self, ty: &Type) -> Operand {
        let fitting: Vec<&Parameter> = self.parameters.iter().filter(|it| it.ty == *ty).collect();
        let is_full = self.parameters.len() >= MOST_PARAMETERS;
        if !fitting.is_empty()
            && !self.is_literal
            && (is_full || self.dice.below(4) < fitting.len() as u32)
        {
            return Operand::local(ty.clone(), self.dice.pick(&fitting).name.clone());
        }
        self.new_parameter(ty)
    }

    pub fn new_parameter(&mut self, ty: &Type) -> Operand {
        let name = format_compact!("in{}", self.parameters.len());
        let inreg = self.wrapper == Wrapper::Shader;
        self.parameters
            .push(Parameter::new(name.clone(), ty.clone(), inreg));
        Operand::local(ty.clone(), name)
    }

    pub fn integer_width(&mut self) -> u32 {
        let width = match !self.repertoire.is_plain && self.dice.one_in(12) {
            true => self
                .dice
                .pick(&[2, 4, 7, 12, 17, 23, 24, 24, 25, 31, 33, 40, 48, 48, 63]),
            false => self.dice.pick(&[8, 16, 16, 32, 32, 32, 32, 64, 64]),
        };
        width.min(self.repertoire.widest)
    }

    pub fn result_type(&mut self) -> Type {
        match self.dice.below(20) {
            0..8 => WORD,
            8..12 => Type::Int(64),
            12..14 => Type::Int(16),
            14 => Type::Int(self.dice.pick(&[1, 8])),
            15..17 => self.float_type(),
            _ => self.vector_type(),
        }
    }

    pub fn float_type(&mut self) -> Type {
        match self.dice.pick(self.repertoire.formats()) {
            Format::F16 if self.dice.one_in(3) => {
                Type::Vector(2, Box::new(Type::Float(Format::F16)))
            }
            format => Type::Float(format),
        }
    }

    pub fn vector_type(&mut self) -> Type {
        let shapes = [
            (2, 16),
            (2, 16),
            (2, 16),
            (4, 8),
            (4, 8),
            (2, 32),
            (2, 32),
            (4, 16),
            (2, 8),
            (3, 16),
            (2, 64),
            (4, 32),
            (8, 8),
            (3, 8),
        ];
        let (count, bits) = self.dice.pick(&shapes);
        Type::Vector(count, Box::new(Type::Int(bits)))
    }

    /// A shader gives whole words.
    fn as_words(&mut self, result: &Operand) -> Operand {
        let bits = Layout::default().bits(&result.ty);
        if bits > 64 && bits.is_multiple_of(32) {
            return self.cast(Cast::Bit, result, &Type::Vector(bits / 32, Box::new(WORD)));
        }
        let integer = self.cast(Cast::Bit, result, &Type::Int(bits));
        self.resize_somehow(&integer, &Type::Int(bits.next_multiple_of(32)))
    }

    pub fn finish(mut self, name: &str, mut result: Operand) -> Function {
        let is_odd = !matches!(width(&result.ty), 8 | 16 | 32 | 64);
        if self.wrapper == Wrapper::Shader || is_odd && self.wrapper == Wrapper::Kernel {
            result = self.as_words(&result);
        }
        let mut returned = vec![result];
        if self.wrapper == Wrapper::Kernel {
            let out = self.new_parameter(&Type::Pointer(1));
            self.parameters.rotate_right(1);
            self.emit(Op::Store(Access::default()), &[&returned.remove(0), &out]);
        }
        let result = returned
            .first()
            .map_or(Type::Void, |value| value.ty.clone());
        self.push(Instruction::new(Op::Ret, Type::Void, returned));
        let mut function = Function {
            name: name.to_owned(),
            convention: match self.wrapper {
                Wrapper::Function => Convention::Default,
                Wrapper::Shader => Convention::Shader("amdgpu_ps".to_owned()),
                Wrapper::Kernel => Convention::Kernel,
            },
            parameters: self.parameters,
            result,
            result_extension: Extension::None,
            result_inreg: false,
            result_promises: Promises::default(),
            attributes: Vec::new(),
            blocks: self.blocks,
        };
        function.sweep();
        function.rename();
        function
    }
}

pub fn poison(ty: &Type) -> Operand {
    Operand {
        ty: ty.clone(),
        source: Source::Poison,
    }
}
