//! The state that semantics read and assign.

use super::action::value_type;
use super::{Lowering, Space};
use crate::spec::{Expr, ExprKind, Kind, Line, Name, Result, Section, Type};
use crate::term::{MAX_WIDTH, Term};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// By its position in the signature. Reading an output gives its old value.
    Operand(usize),
    /// One register of an operand that is too wide for a value.
    Word(usize, u32),
    /// How the instruction gives an operand.
    Fact(usize, Fact),
    /// What a `state` declares.
    State(Name),
    Scc,
    /// EXEC's low bits, this many. A lane of a vector opcode sees its own bit.
    Exec(u32),
    /// A bit for each lane of the wave, and zeros above.
    ExecMask,
    Vcc,
    M0,
    Mode,
    FlatScratch,
    /// The address of the next instruction to run.
    NextPc,
    Halt,
    /// The wave arrives at its workgroup's barrier.
    Arrives,
    /// It waits there for the others.
    Waits,
    Lane,
    Size(Space),
    Modifier(Name),
    /// A freedom's choice.
    Choice(Name),
    /// What the action of this number gives.
    Answer(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Size,
    IsConstant,
    /// Semantics that read either of these apply both modifiers themselves.
    HasNeg,
    HasAbs,
}

impl Place {
    pub fn operand(&self) -> Option<usize> {
        match self {
            Place::Operand(index) | Place::Word(index, _) => Some(*index),
            _ => None,
        }
    }
}

impl Lowering<'_> {
    /// The operand that the expression names. Functions see none.
    pub(super) fn operand(&self, expr: &Expr) -> Option<(usize, Type)> {
        let name = expr.word().filter(|_| self.depth == 0)?;
        if self.locals.iter().any(|(local, _)| local == name) {
            return None;
        }
        let index = self.signature.iter().position(|p| p.name == name)?;
        match self.signature[index].ty {
            ty if ty.kind == Kind::Mask => Some((index, Type::BOOL)),
            ty => Some((index, ty)),
        }
    }

    pub(super) fn expect_operand(&self, line: &Line, expr: &Expr) -> Result<(usize, Type)> {
        let operand = self.operand(expr);
        operand.ok_or_else(|| line.error(&expr.span, "expected one of the opcode's operands"))
    }

    pub(super) fn place(&self, expr: &Expr) -> Result<Option<(Place, Type)>> {
        if let Some((index, ty)) = self.operand(expr) {
            return Ok(Some((Place::Operand(index), ty)));
        }
        let name = match &expr.kind {
            ExprKind::Name(name) if self.locals.iter().all(|(local, _)| local != name) => name,
            _ => return Ok(None),
        };
        let (place, bits) = match (name.as_str(), self.is_vector) {
            ("exec", true) => (Place::Exec(self.target.wave_size), 1),
            ("scc", false) => (Place::Scc, 1),
            ("exec", false) => (Place::Exec(64), 64),
            ("exec_lo", false) => (Place::Exec(32), 32),
            ("vcc", false) => (Place::Vcc, 64),
            ("next_pc", false) => (Place::NextPc, 64),
            ("halt", false) => (Place::Halt, 1),
            ("arrives", false) => (Place::Arrives, 1),
            ("waits", false) => (Place::Waits, 1),
            ("lane", _) => (Place::Lane, 6),
            ("clamp", _) => (Place::Modifier(name.clone()), 1),
            ("exec_mask", _) => (Place::ExecMask, 64),
            ("m0", _) => (Place::M0, 32),
            ("mode", _) => (Place::Mode, 32),
            ("flat_scratch", _) => (Place::FlatScratch, 64),
            ("lds_size", _) => (Place::Size(Space::Lds), 32),
            ("gds_size", _) => (Place::Size(Space::Gds), 32),
            _ => {
                let Some(state) = self.spec.find(Section::State, name) else {
                    return Ok(None);
                };
                let ty = value_type(&state.header.line, state.header.argument(1)?)?;
                return Ok(Some((Place::State(name.clone()), ty)));
            }
        };
        Ok(Some((place, Type::unsigned(bits))))
    }

    pub(super) fn is_writable(&self, place: &Place) -> bool {
        use Place::*;
        match place {
            Operand(index) | Word(index, _) => self.signature[*index].is_output,
            State(_) | Scc | Exec(_) | NextPc | Halt | Arrives | Waits => true,
            M0 | Mode | FlatScratch => !self.is_vector,
            _ => false,
        }
    }

    /// What was last assigned to the place, or else its value before the instruction.
    pub(super) fn read(&mut self, line: &Line, at: &Expr, place: &Place, ty: Type) -> Result<Term> {
        if ty.bits() > MAX_WIDTH {
            return Err(line.error(&at.span, format!("a value has at most {MAX_WIDTH} bits")));
        }
        let is_other_exec = |(other, _): &(Place, Term)| matches!((other, place), (Place::Exec(a), Place::Exec(b)) if a != b);
        if self.writes.iter().any(is_other_exec) {
            return Err(line.error(&at.span, "use either `exec` or `exec_lo` in one opcode"));
        }
        let is_it = |(known, value): &&(Place, Term)| known == place && value.width() == ty.bits();
        let known = self.writes.iter().chain(&self.reads).find(is_it);
        Ok(match known.filter(|_| !matches!(place, Place::Choice(_))) {
            Some((_, value)) => *value,
            None => self.new_read(place.clone(), ty.bits()),
        })
    }

    pub(super) fn new_read(&mut self, place: Place, width: u32) -> Term {
        let variable = self.terms.var(&self.reads.len().to_string(), width);
        self.reads.push((place, variable));
        variable
    }

    /// Some bits of an operand that is too wide for a value.
    pub(super) fn read_words(
        &mut self,
        line: &Line,
        at: &Expr,
        operand: usize,
        (high, low): (u32, u32),
    ) -> Result<Term> {
        let mut value: Option<Term> = None;
        for (word, from, to) in word_parts(line, at, high, low)? {
            let whole = self.read(line, at, &Place::Word(operand, word), Type::unsigned(32))?;
            let part = self.terms.extract(whole, to, from);
            value = Some(value.map_or(part, |below| self.terms.concat(part, below)));
        }
        Ok(value.expect("a range has a bit"))
    }
}

/// Each register that the bits lie in, with the lowest and the highest of them there.
pub(super) fn word_parts(
    line: &Line,
    at: &Expr,
    high: u32,
    low: u32,
) -> Result<impl Iterator<Item = (u32, u32, u32)> + use<>> {
    if high - low >= MAX_WIDTH {
        return Err(line.error(&at.span, format!("a value has at most {MAX_WIDTH} bits")));
    }
    Ok((low / 32..=high / 32).map(move |word| {
        let first = 32 * word;
        (word, low.max(first) - first, high.min(first + 31) - first)
    }))
}
