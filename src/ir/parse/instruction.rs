//! Instructions.

use super::{Parsed, Parser};
use crate::ir::token::{Kind, unquote};
use crate::ir::*;

/// Calls that only inform the optimiser or the debugger.
const IDLE_CALLS: [&str; 5] = [
    "llvm.dbg.",
    "llvm.lifetime.",
    "llvm.experimental.noalias.scope.decl",
    "llvm.donothing",
    "llvm.sideeffect",
];
const ORDERINGS: [&str; 6] = [
    "unordered",
    "monotonic",
    "acquire",
    "release",
    "acq_rel",
    "seq_cst",
];

impl Parser<'_, '_> {
    /// After its name. `None` for one that does nothing.
    pub(super) fn instruction(&mut self) -> Parsed<Option<Instruction>> {
        if self.peek().starts_with("#dbg_") {
            self.advance();
            self.skip_brackets("(");
            return Ok(None);
        }
        let _ = self.eat("tail") || self.eat("musttail") || self.eat("notail");
        let keyword = self.take(Kind::Word, "an instruction")?;
        self.eat("atomic");
        let mut flags = Flags::NONE;
        while let Some(flag) = Flags::from_keyword(self.peek()) {
            flags = flags | flag;
            self.advance();
        }
        let found = match keyword {
            "call" => self.call()?,
            "br" | "switch" | "ret" | "unreachable" | "phi" => Some(self.control(keyword)?),
            "load" | "store" | "atomicrmw" | "cmpxchg" | "fence" | "alloca" | "getelementptr" => {
                Some(self.memory(keyword)?)
            }
            _ => Some(self.computation(keyword)?),
        };
        let is_idle = found.is_none();
        let nothing = || Instruction::new(Op::Unreachable, Type::Void, Vec::new());
        let mut instruction = found.unwrap_or_else(nothing);
        instruction.flags = flags;
        self.trailer(&mut instruction)?;
        Ok((!is_idle).then_some(instruction))
    }

    /// The alignment, an alloca's address space, and metadata.
    fn trailer(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        let (mut alignment, mut aliasing) = (None, Aliasing::default());
        while self.eat(",") {
            match self.peek() {
                _ if self.eat("align") => alignment = Some(self.alignment()?),
                "addrspace" if matches!(instruction.op, Op::Alloca(..)) => {
                    instruction.ty = Type::Pointer(self.address_space()?);
                }
                _ if self.is_at(Kind::Metadata) => self.attachment(instruction, &mut aliasing)?,
                _ => return Err(self.unexpected("metadata")),
            }
        }
        match &mut instruction.op {
            Op::Alloca(_, own) => *own = alignment,
            Op::Load(access)
            | Op::Store(access)
            | Op::AtomicRmw(_, access)
            | Op::CmpXchg(access) => {
                (access.alignment, access.aliasing) = (alignment, aliasing);
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether a comma comes next that does not start the trailer. It passes over such a comma.
    fn continues(&mut self) -> bool {
        let next = self.ahead(1);
        !next.starts_with('!') && next != "align" && next != "addrspace" && self.eat(",")
    }

    fn typed_operands(&mut self) -> Parsed<Vec<Operand>> {
        let mut operands = vec![self.typed_operand()?];
        while !self.ahead(1).starts_with(|c: char| c.is_ascii_digit()) && self.continues() {
            operands.push(self.typed_operand()?);
        }
        Ok(operands)
    }

    fn pair(&mut self) -> Parsed<Vec<Operand>> {
        let first = self.typed_operand()?;
        self.expect(",")?;
        let second = self.operand(&first.ty)?;
        Ok(vec![first, second])
    }

    fn computation(&mut self, keyword: &str) -> Parsed<Instruction> {
        if let Some(cast) = Cast::from_keyword(keyword) {
            let operand = self.typed_operand()?;
            self.expect("to")?;
            return Ok(Instruction::new(
                Op::Cast(cast),
                self.value_type()?,
                vec![operand],
            ));
        }
        let arithmetic = IntegerOp::from_keyword(keyword).map(Op::Integer);
        let arithmetic = arithmetic.or(FloatOperator::from_keyword(keyword).map(Op::Float));
        let unknown = |predicate: &str| format!("the predicate `{predicate:.80}`");
        let (op, operands) = match (keyword, arithmetic) {
            ("fneg", Some(op)) => (op, self.typed_operands()?),
            (_, Some(op)) => (op, self.pair()?),
            ("icmp", _) => {
                let word = self.advance();
                let predicate = Predicate::from_keyword(word).ok_or_else(|| unknown(word))?;
                (Op::ICmp(predicate), self.pair()?)
            }
            ("fcmp", _) => {
                let word = self.advance();
                let mask = FLOAT_PREDICATES.iter().position(|&known| known == word);
                (
                    Op::FCmp(mask.ok_or_else(|| unknown(word))? as u8),
                    self.pair()?,
                )
            }
            ("select", _) => (Op::Select, self.typed_operands()?),
            ("freeze", _) => (Op::Freeze, self.typed_operands()?),
            ("extractelement", _) => (Op::ExtractElement, self.typed_operands()?),
            ("insertelement", _) => (Op::InsertElement, self.typed_operands()?),
            ("shufflevector", _) => (Op::ShuffleVector, self.typed_operands()?),
            ("extractvalue" | "insertvalue", _) => {
                let (operands, mut indices) = (self.typed_operands()?, Vec::new());
                while self.continues() {
                    indices.push(self.number()?);
                }
                match keyword {
                    "extractvalue" => (Op::ExtractValue(indices), operands),
                    _ => (Op::InsertValue(indices), operands),
                }
            }
            _ => return Err(format!("the instruction `{keyword:.80}`")),
        };
        let ty = op.result_type(&operands);
        let ty = ty.ok_or_else(|| format!("a malformed `{keyword}`"))?;
        Ok(Instruction::new(op, ty, operands))
    }

    fn label(&mut self) -> Parsed<Name> {
        self.expect("label")?;
        self.local()
    }

    fn control(&mut self, keyword: &str) -> Parsed<Instruction> {
        let (mut ty, mut operands, mut labels) = (Type::Void, Vec::new(), Vec::new());
        let op = match keyword {
            "unreachable" => Op::Unreachable,
            "ret" if self.eat("void") => Op::Ret,
            "ret" => {
                operands.push(self.typed_operand()?);
                Op::Ret
            }
            "br" => {
                if self.peek() != "label" {
                    operands.push(self.typed_operand()?);
                    self.expect(",")?;
                    labels.push(self.label()?);
                    self.expect(",")?;
                }
                labels.push(self.label()?);
                Op::Br
            }
            "switch" => {
                while operands.is_empty() || !self.eat("]") {
                    operands.push(self.typed_operand()?);
                    self.expect(",")?;
                    labels.push(self.label()?);
                    if labels.len() == 1 {
                        self.expect("[")?;
                    }
                }
                Op::Switch
            }
            _ => {
                ty = self.value_type()?;
                while operands.is_empty() || self.continues() {
                    self.expect("[")?;
                    operands.push(self.operand(&ty)?);
                    self.expect(",")?;
                    labels.push(self.local()?);
                    self.expect("]")?;
                }
                Op::Phi
            }
        };
        Ok(Instruction {
            labels,
            ..Instruction::new(op, ty, operands)
        })
    }

    fn ordering(&mut self) -> Option<String> {
        let mut words = Vec::new();
        if self.eat("syncscope") {
            words.push(format!("syncscope({})", self.ahead(1)));
            self.skip_brackets("(");
        }
        while ORDERINGS.contains(&self.peek()) {
            words.push(self.advance().to_owned());
        }
        (!words.is_empty()).then(|| words.join(" "))
    }

    fn memory(&mut self, keyword: &str) -> Parsed<Instruction> {
        let (mut ty, mut update) = (Type::Void, Update::Xchg);
        match keyword {
            "fence" => {
                let op = Op::Fence(self.ordering().unwrap_or_default());
                return Ok(Instruction::new(op, ty, Vec::new()));
            }
            "alloca" => {
                ty = self.ty()?;
                if self.continues() && self.typed_operand()?.bits() != Some(1) {
                    return Err("an `alloca` with a count".to_owned());
                }
                return Ok(Instruction::new(
                    Op::Alloca(ty, None),
                    Type::Pointer(0),
                    Vec::new(),
                ));
            }
            "atomicrmw" => {
                let word = self.advance();
                update = Update::from_keyword(word).ok_or(format!("`atomicrmw {word:.80}`"))?;
            }
            "load" | "getelementptr" => {
                ty = if keyword == "load" {
                    self.value_type()?
                } else {
                    self.ty()?
                };
                self.expect(",")?;
            }
            _ => {}
        }
        let operands = self.typed_operands()?;
        let access = Access {
            ordering: self.ordering(),
            ..Access::default()
        };
        let op = match keyword {
            "load" => return Ok(Instruction::new(Op::Load(access), ty, operands)),
            "store" => Op::Store(access),
            "atomicrmw" => Op::AtomicRmw(update, access),
            "cmpxchg" => Op::CmpXchg(access),
            _ if operands.iter().any(|operand| operand.ty.lanes().is_some()) => {
                return Err("`getelementptr` on vectors".to_owned());
            }
            _ => Op::GetElementPtr(ty),
        };
        let ty = op.result_type(&operands);
        let ty = ty.ok_or_else(|| format!("a malformed `{keyword}`"))?;
        Ok(Instruction::new(op, ty, operands))
    }

    fn call(&mut self) -> Parsed<Option<Instruction>> {
        self.convention()?;
        let promises = self.value_attributes()?.promises;
        self.address_space()?;
        let ty = self.value_type()?;
        self.skip_brackets("(");
        let callee = match self.peek() {
            "asm" => return Err("inline assembly".to_owned()),
            _ if self.is_at(Kind::Global) => unquote(&self.advance()[1..]),
            _ => return Err("an indirect call".to_owned()),
        };
        if IDLE_CALLS.iter().any(|prefix| callee.starts_with(prefix)) {
            self.skip_brackets("(");
            return self.function_attributes().map(|_| None);
        }
        let intrinsic =
            Intrinsic::find(&callee).ok_or_else(|| match callee.starts_with("llvm.") {
                true => format!("the intrinsic `{callee:.80}`"),
                false => format!("a call of `{callee:.80}`"),
            })?;
        self.expect("(")?;
        let arguments = self.list(")", |parser| {
            let ty = parser.value_type()?;
            let promises = parser.value_attributes()?.promises;
            Ok((parser.operand(&ty)?, promises))
        })?;
        self.function_attributes()?;
        if self.peek() == "[" {
            return Err("an operand bundle".to_owned());
        }
        let (operands, mut operand_promises): (_, Vec<_>) = arguments.into_iter().unzip();
        if operand_promises
            .iter()
            .all(|promises| *promises == Promises::default())
        {
            operand_promises.clear();
        }
        Ok(Some(Instruction {
            promises,
            operand_promises,
            ..Instruction::new(Op::Call(intrinsic, callee), ty, operands)
        }))
    }
}
