//! The built-in functions on floats. They are plain IEEE 754: what AMD's hardware adds, such as
//! flushing and the bits of a NaN, is stated in `spec/float/`.

use super::expression::require_integer;
use super::{Lowering, Value};
use crate::spec::{Expr, Kind, Line, Result, Type};
use crate::term::{FloatOp, Format, Function, MAX_WIDTH, Rounding, Term};

const NEAREST: Term = Rounding::NearestEven.term();

impl Lowering<'_> {
    /// `None` if no such function takes these arguments.
    pub(super) fn float_call(
        &mut self,
        line: &Line,
        name: &str,
        arguments: &[Expr],
    ) -> Option<Result<Value>> {
        Some(match (name, arguments) {
            ("ieee_add", [_, _, _]) => self.arithmetic(line, FloatOp::Add, arguments),
            ("ieee_mul", [_, _, _]) => self.arithmetic(line, FloatOp::Mul, arguments),
            ("ieee_div", [_, _, _]) => self.arithmetic(line, FloatOp::Div, arguments),
            ("ieee_fma", [_, _, _, _]) => self.arithmetic(line, FloatOp::Fma, arguments),
            ("ieee_sqrt", [_, _]) => self.arithmetic(line, FloatOp::Sqrt, arguments),
            ("ieee_scale", [_, _, _]) => self.arithmetic(line, FloatOp::Scale, arguments),
            ("ieee_integral", [_, _]) => self.arithmetic(line, FloatOp::RoundToIntegral, arguments),
            ("ieee_convert", [to, value, rounding]) => self.conversion(line, to, value, rounding),
            ("ieee_less" | "ieee_equal" | "precedes", [a, b]) => self.relation(line, name, a, b),
            ("approximate", [function, value]) => self.approximation(line, function, value),
            ("widened", [value]) => self.widened(line, value),
            ("is_nan", [value]) => (self.float(line, value))
                .map(|(term, format)| Value::Typed(self.terms.is_nan(format, term), Type::BOOL)),
            ("mantissa_bits", [value]) => (self.float(line, value))
                .map(|(_, format)| Value::Untyped(format.mantissa_bits().into())),
            _ => return None,
        })
    }

    fn float(&mut self, line: &Line, expr: &Expr) -> Result<(Term, Format)> {
        let (term, ty) = self.typed(line, expr)?;
        let wrong = || line.error(&expr.span, format!("expected a float, found {ty}"));
        Ok((term, format_of(ty).ok_or_else(wrong)?))
    }

    fn float_of(&mut self, line: &Line, expr: &Expr, format: Format) -> Result<Term> {
        match self.float(line, expr)? {
            (term, found) if found == format => Ok(term),
            (_, found) => {
                let message = format!("expected {}, found {}", type_of(format), type_of(found));
                Err(line.error(&expr.span, message))
            }
        }
    }

    fn rounding(&mut self, line: &Line, expr: &Expr) -> Result<Term> {
        self.of_width(line, expr, Type::unsigned(Rounding::WIDTH))
    }

    /// The last argument is the rounding.
    fn arithmetic(&mut self, line: &Line, op: FloatOp, arguments: &[Expr]) -> Result<Value> {
        let (first, format) = self.float(line, &arguments[0])?;
        if op == FloatOp::Sqrt {
            require_narrow(line, &arguments[0], format)?;
        }
        let mut operands = vec![first];
        for argument in &arguments[1..op.arity()] {
            operands.push(match op {
                FloatOp::Scale => self.of_width(line, argument, Type::scalar(Kind::Signed, 32))?,
                _ => self.float_of(line, argument, format)?,
            });
        }
        let rounding = self.rounding(line, &arguments[op.arity()])?;
        let result = self.terms.float(op, format, &operands, rounding);
        Ok(Value::Typed(result, type_of(format)))
    }

    /// `to` is a type, or a value of that type.
    fn conversion(
        &mut self,
        line: &Line,
        to: &Expr,
        value: &Expr,
        rounding: &Expr,
    ) -> Result<Value> {
        let ty = match to.word().and_then(Type::parse) {
            Some(ty) => ty,
            None => self.typed(line, to)?.1,
        };
        let (term, from) = self.typed(line, value)?;
        let rounding = self.rounding(line, rounding)?;
        let converted = match (format_of(from), format_of(ty)) {
            (Some(from), Some(to)) => {
                self.terms
                    .float(FloatOp::Convert(to), from, &[term], rounding)
            }
            (Some(from), None) => {
                let integer = (ty.bits(), is_signed(line, to, ty)?);
                self.terms.float_to_integer(from, term, integer, rounding)
            }
            (None, Some(to)) => {
                let is_signed = is_signed(line, value, from)?;
                self.terms.integer_to_float(term, is_signed, to, rounding)
            }
            (None, None) => return Err(line.error(&value.span, "neither type is a float")),
        };
        Ok(Value::Typed(converted, ty))
    }

    fn relation(&mut self, line: &Line, name: &str, a: &Expr, b: &Expr) -> Result<Value> {
        let (a, format) = self.float(line, a)?;
        let b = self.float_of(line, b, format)?;
        let holds = match name {
            "ieee_less" => self.terms.float_lt(format, a, b),
            "ieee_equal" => self.terms.float_eq(format, a, b),
            _ => self.terms.float_precedes(a, b),
        };
        Ok(Value::Typed(holds, Type::BOOL))
    }

    fn approximation(&mut self, line: &Line, name: &Expr, value: &Expr) -> Result<Value> {
        let is_named = |function: &Function| name.word() == Some(function.name());
        let function = Function::ALL.into_iter().find(is_named).ok_or_else(|| {
            let names = Function::ALL.map(Function::name).join(", ");
            line.error(&name.span, format!("expected one of {names}"))
        })?;
        let (term, format) = self.float(line, value)?;
        require_narrow(line, value, format)?;
        let result = (self.terms).float(FloatOp::Approximate(function), format, &[term], NEAREST);
        Ok(Value::Typed(result, type_of(format)))
    }

    /// The same number in twice the bits.
    fn widened(&mut self, line: &Line, value: &Expr) -> Result<Value> {
        let (term, from) = self.float(line, value)?;
        require_narrow(line, value, from)?;
        let to = match from {
            Format::F16 | Format::BF16 => Format::F32,
            Format::F32 => Format::F64,
            Format::F64 | Format::F128 => Format::F128,
        };
        let wide = self
            .terms
            .float(FloatOp::Convert(to), from, &[term], NEAREST);
        Ok(Value::Typed(wide, type_of(to)))
    }
}

fn type_of(format: Format) -> Type {
    match format {
        Format::BF16 => Type::scalar(Kind::BrainFloat, 16),
        _ => Type::scalar(Kind::Float, format.width()),
    }
}

fn format_of(ty: Type) -> Option<Format> {
    use Format::*;
    [F16, BF16, F32, F64, F128]
        .into_iter()
        .find(|&format| type_of(format) == ty)
}

fn require_narrow(line: &Line, at: &Expr, format: Format) -> Result<()> {
    match format {
        Format::F128 => Err(line.error(&at.span, "expected a float of at most 64 bits")),
        _ => Ok(()),
    }
}

fn is_signed(line: &Line, at: &Expr, ty: Type) -> Result<bool> {
    require_integer(line, at, ty)?;
    if ty.bits() >= MAX_WIDTH {
        return Err(line.error(&at.span, format!("{ty} is too wide for a conversion")));
    }
    Ok(ty.kind == Kind::Signed)
}
