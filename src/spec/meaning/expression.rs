//! The types and the terms of expressions.
//!
//! Both sides of an operator have one type, which says whether it is signed. Nothing is widened
//! or narrowed unless the text says so.

use super::{Lowering, Value};
use crate::spec::{BinaryOp, Expr, ExprKind, Kind, Line, Result, Type, UnaryOp};
use crate::term::{Binary, MAX_WIDTH, Term, Unary};

impl Lowering<'_> {
    /// `hint` is the type for numbers that nothing nearer gives one.
    pub(super) fn expr(&mut self, line: &Line, expr: &Expr, hint: Option<Type>) -> Result<Value> {
        match &expr.kind {
            ExprKind::Number(value) => Ok(Value::Untyped((*value).into())),
            ExprKind::Bits {
                value,
                width: width @ ..=MAX_WIDTH,
            } => Ok(Value::Typed(
                Term::constant((*value).into(), *width),
                Type::unsigned(*width),
            )),
            ExprKind::Name(name) => self.name(line, expr, name),
            ExprKind::List(items) => self.concatenation(line, expr, items),
            ExprKind::Slice(parts) => self.slice(line, &parts[0], &parts[1]),
            ExprKind::Unary(op, operand) => self.unary(line, *op, operand, hint),
            ExprKind::Binary(op @ (BinaryOp::ShiftLeft | BinaryOp::ShiftRight), pair) => {
                self.shift(line, *op, pair, hint)
            }
            ExprKind::Binary(op, pair) => self.binary(line, *op, pair, hint),
            ExprKind::If(arms) => self.conditional(line, arms, hint),
            ExprKind::Call(name, arguments) => self.call(line, expr, name, arguments),
            _ => Err(line.error(&expr.span, "expected a value")),
        }
    }

    /// A value that must have a type of its own.
    pub(super) fn typed(&mut self, line: &Line, expr: &Expr) -> Result<(Term, Type)> {
        let value = self.expr(line, expr, None)?;
        settle(line, expr, value, None)
    }

    /// A value for a place of type `ty`. Only the width must agree, since the bits are kept.
    pub(super) fn of_width(&mut self, line: &Line, expr: &Expr, ty: Type) -> Result<Term> {
        let value = self.expr(line, expr, Some(ty))?;
        match settle(line, expr, value, Some(ty))? {
            (term, found) if found.bits() == ty.bits() => Ok(term),
            (_, found) => Err(line.error(&expr.span, format!("expected {ty}, found {found}"))),
        }
    }

    /// Two values of one type. Either may take it from the other.
    pub(super) fn unify(
        &self,
        line: &Line,
        [(left, a), (right, b)]: [(&Expr, Value); 2],
        hint: Option<Type>,
    ) -> Result<(Term, Term, Type)> {
        let (a, ty) = settle(line, left, a, type_of(b).or(hint))?;
        match settle(line, right, b, Some(ty))? {
            (b, found) if found == ty => Ok((a, b, ty)),
            (_, found) => Err(line.error(&right.span, format!("expected {ty}, found {found}"))),
        }
    }

    pub(super) fn bit_range(&mut self, line: &Line, bits: &Expr, ty: Type) -> Result<(u32, u32)> {
        let ends = match &bits.kind {
            ExprKind::Range(ends) => [&ends[0], &ends[1]],
            _ => [bits, bits],
        };
        match (
            self.expr(line, ends[0], None)?,
            self.expr(line, ends[1], None)?,
        ) {
            (Value::Untyped(high), Value::Untyped(low))
                if 0 <= low && low <= high && high < ty.bits().into() =>
            {
                Ok((high as u32, low as u32))
            }
            _ => Err(line.error(
                &bits.span,
                format!("expected constant bits of {ty}, highest first"),
            )),
        }
    }

    pub(super) fn less(&mut self, a: Term, b: Term, ty: Type) -> Term {
        let op = if ty.kind == Kind::Signed {
            Binary::Slt
        } else {
            Binary::Ult
        };
        self.terms.binary(op, a, b)
    }

    fn name(&mut self, line: &Line, expr: &Expr, name: &str) -> Result<Value> {
        if let Some((_, value)) = self.locals.iter().rfind(|(local, _)| local == name) {
            return Ok(*value);
        }
        if let Some((place, ty)) = self.place(expr)? {
            return self.value_of(line, expr, &place, ty);
        }
        let constant = match name {
            "true" | "false" => return Ok(Value::Typed(Term::bool(name == "true"), Type::BOOL)),
            _ => self.spec.target_fact(self.target, name),
        };
        let unknown = || line.error(&expr.span, format!("unknown name `{name}`"));
        Ok(Value::Untyped(constant.ok_or_else(unknown)?.into()))
    }

    fn concatenation(&mut self, line: &Line, whole: &Expr, items: &[Expr]) -> Result<Value> {
        let mut joined: Option<Term> = None;
        for item in items {
            let (low, _) = self.typed(line, item)?;
            if joined.map_or(0, Term::width) + low.width() > MAX_WIDTH {
                return Err(line.error(&item.span, format!("a value has at most {MAX_WIDTH} bits")));
            }
            joined = Some(joined.map_or(low, |high| self.terms.concat(high, low)));
        }
        let joined = joined.ok_or_else(|| line.error(&whole.span, "expected a value"))?;
        Ok(Value::Typed(joined, Type::unsigned(joined.width())))
    }

    fn slice(&mut self, line: &Line, whole: &Expr, bits: &Expr) -> Result<Value> {
        if let Some((operand, ty)) = self.operand(whole).filter(|(_, ty)| ty.bits() > MAX_WIDTH) {
            let range = self.bit_range(line, bits, ty)?;
            let term = self.read_words(line, bits, operand, range)?;
            return Ok(Value::Typed(term, Type::unsigned(term.width())));
        }
        let (term, ty) = self.typed(line, whole)?;
        let (high, low) = self.bit_range(line, bits, ty)?;
        Ok(Value::Typed(
            self.terms.extract(term, high, low),
            Type::unsigned(high - low + 1),
        ))
    }

    fn unary(
        &mut self,
        line: &Line,
        op: UnaryOp,
        operand: &Expr,
        hint: Option<Type>,
    ) -> Result<Value> {
        if op == UnaryOp::Not {
            let term = self.of_width(line, operand, Type::BOOL)?;
            return Ok(Value::Typed(self.terms.unary(Unary::Not, term), Type::BOOL));
        }
        let is_negation = op == UnaryOp::Negate;
        Ok(match self.expr(line, operand, hint)? {
            Value::Untyped(value) => Value::Untyped(if is_negation {
                value.wrapping_neg()
            } else {
                !value
            }),
            Value::Typed(term, ty) => {
                require_integer(line, operand, ty)?;
                let op = if is_negation { Unary::Neg } else { Unary::Not };
                Value::Typed(self.terms.unary(op, term), ty)
            }
        })
    }

    fn binary(
        &mut self,
        line: &Line,
        op: BinaryOp,
        pair: &[Expr; 2],
        hint: Option<Type>,
    ) -> Result<Value> {
        use BinaryOp::*;
        if let Or | And = op {
            let a = self.of_width(line, &pair[0], Type::BOOL)?;
            let goes_on = if op == Or { self.terms.not(a) } else { a };
            if goes_on == Term::FALSE {
                return Ok(Value::Typed(a, Type::BOOL));
            }
            let b = self.guarded(goes_on, |this| this.of_width(line, &pair[1], Type::BOOL))?;
            let op = if op == Or { Binary::Or } else { Binary::And };
            return Ok(Value::Typed(self.terms.binary(op, a, b), Type::BOOL));
        }
        let is_comparison = matches!(
            op,
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual
        );
        let hint = hint.filter(|_| !is_comparison);
        let a = self.expr(line, &pair[0], hint)?;
        let b = self.expr(line, &pair[1], type_of(a).or(hint))?;
        if let (Value::Untyped(a), Value::Untyped(b)) = (a, b) {
            let folded = fold(op, a, b).ok_or_else(|| line.error(&pair[1].span, "this overflows"));
            return folded.map(Value::Untyped);
        }
        let (a, b, ty) = self.unify(line, [(&pair[0], a), (&pair[1], b)], None)?;
        require_integer(line, &pair[0], ty)?;
        let mut term = match op {
            Less | GreaterEqual => self.less(a, b, ty),
            Greater | LessEqual => self.less(b, a, ty),
            Equal | NotEqual => self.terms.binary(Binary::Eq, a, b),
            BitOr => self.terms.binary(Binary::Or, a, b),
            BitXor => self.terms.binary(Binary::Xor, a, b),
            BitAnd => self.terms.binary(Binary::And, a, b),
            Add => self.terms.binary(Binary::Add, a, b),
            Subtract => self.terms.binary(Binary::Sub, a, b),
            Multiply => self.terms.binary(Binary::Mul, a, b),
            Or | And | ShiftLeft | ShiftRight => unreachable!("these have their own rules"),
        };
        if let NotEqual | GreaterEqual | LessEqual = op {
            term = self.terms.unary(Unary::Not, term);
        }
        Ok(Value::Typed(
            term,
            if is_comparison { Type::BOOL } else { ty },
        ))
    }

    /// The count is unsigned and no wider than the value. Every bit may be shifted out.
    fn shift(
        &mut self,
        line: &Line,
        op: BinaryOp,
        pair: &[Expr; 2],
        hint: Option<Type>,
    ) -> Result<Value> {
        let value = self.expr(line, &pair[0], hint)?;
        let (term, ty) = settle(line, &pair[0], value, hint)?;
        require_integer(line, &pair[0], ty)?;
        let count = self.expr(line, &pair[1], None)?;
        let (count, count_type) = settle(line, &pair[1], count, Some(Type::unsigned(ty.bits())))?;
        if count_type.kind != Kind::Unsigned || count_type.bits() > ty.bits() {
            let message = format!("{count_type} cannot count the shift of {ty}");
            return Err(line.error(&pair[1].span, message));
        }
        let count = self.terms.zero_extend(count, ty.bits());
        let op = match (op, ty.kind) {
            (BinaryOp::ShiftLeft, _) => Binary::Shl,
            (_, Kind::Signed) => Binary::AShr,
            _ => Binary::LShr,
        };
        Ok(Value::Typed(self.terms.binary(op, term, count), ty))
    }

    fn conditional(&mut self, line: &Line, arms: &[Expr; 3], hint: Option<Type>) -> Result<Value> {
        let condition = self.of_width(line, &arms[0], Type::BOOL)?;
        if let Some(holds) = condition.as_constant() {
            let [taken, other] = if holds != 0 { [1, 2] } else { [2, 1] }.map(|arm| &arms[arm]);
            return self.only_branch(line, taken, other, hint);
        }
        let then = self.guarded(condition, |this| this.expr(line, &arms[1], hint))?;
        let fails = self.terms.not(condition);
        let like_then = type_of(then).or(hint);
        let otherwise = self.guarded(fails, |this| this.expr(line, &arms[2], like_then))?;
        let (then, otherwise, ty) =
            self.unify(line, [(&arms[1], then), (&arms[2], otherwise)], hint)?;
        Ok(Value::Typed(self.terms.ite(condition, then, otherwise), ty))
    }

    /// The branch that is never taken need not make sense here, which lets a function be generic.
    /// It only lends its type to a number.
    fn only_branch(
        &mut self,
        line: &Line,
        taken: &Expr,
        other: &Expr,
        hint: Option<Type>,
    ) -> Result<Value> {
        let value = self.expr(line, taken, hint);
        if let Ok(Value::Typed(..)) = value {
            return value;
        }
        let lent = self.guarded(Term::FALSE, |this| this.expr(line, other, hint));
        match lent.ok().and_then(type_of) {
            Some(ty) => {
                let value = value.or_else(|_| self.expr(line, taken, Some(ty)))?;
                let (term, ty) = settle(line, taken, value, Some(ty))?;
                Ok(Value::Typed(term, ty))
            }
            None => value,
        }
    }
}

fn type_of(value: Value) -> Option<Type> {
    match value {
        Value::Untyped(_) => None,
        Value::Typed(_, ty) => Some(ty),
    }
}

/// Gives a number the type `hint`, in which it must fit as either signed or unsigned.
pub(super) fn settle(
    line: &Line,
    at: &Expr,
    value: Value,
    hint: Option<Type>,
) -> Result<(Term, Type)> {
    match (value, hint) {
        (Value::Typed(term, ty), _) => Ok((term, ty)),
        (Value::Untyped(value), Some(ty)) => {
            if value.unbounded_shr(ty.bits()) != 0 && value >> (ty.bits() - 1) != -1 {
                return Err(line.error(&at.span, format!("this does not fit in {ty}")));
            }
            Ok((Term::constant(value as u128, ty.bits()), ty))
        }
        (Value::Untyped(_), None) => Err(line.error(&at.span, "give this a type, as in `u32(1)`")),
    }
}

pub(super) fn require_integer(line: &Line, at: &Expr, ty: Type) -> Result<()> {
    if ty.is_float() || ty.elements > 1 {
        return Err(line.error(&at.span, format!("expected an integer, found {ty}")));
    }
    Ok(())
}

fn fold(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    Some(match op {
        BinaryOp::Add => a.checked_add(b)?,
        BinaryOp::Subtract => a.checked_sub(b)?,
        BinaryOp::Multiply => a.checked_mul(b)?,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::BitAnd => a & b,
        BinaryOp::Equal => (a == b).into(),
        BinaryOp::NotEqual => (a != b).into(),
        BinaryOp::Less => (a < b).into(),
        BinaryOp::LessEqual => (a <= b).into(),
        BinaryOp::Greater => (a > b).into(),
        BinaryOp::GreaterEqual => (a >= b).into(),
        BinaryOp::Or | BinaryOp::And | BinaryOp::ShiftLeft | BinaryOp::ShiftRight => return None,
    })
}
