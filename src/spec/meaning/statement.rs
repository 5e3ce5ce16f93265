//! Statements: names for values, assignments, and calls that are made for their effect.

use super::place::word_parts;
use super::{Lanes, Lowering, Place};
use crate::spec::syntax::Statement;
use crate::spec::{Expr, ExprKind, Line, Result, Type};
use crate::term::{MAX_WIDTH, Term};

impl Lowering<'_> {
    pub(super) fn statement(&mut self, line: &Line, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Nothing => {}
            Statement::EveryLane => self.lanes = Lanes::Every,
            Statement::Once(guard) => match (self.condition(line, guard.as_ref())?, guard) {
                (Term::FALSE, _) => {}
                (Term::TRUE, _) | (_, None) => self.lanes = Lanes::Once,
                (_, Some(guard)) => {
                    return Err(line.error(&guard.span, "only the target can decide this"));
                }
            },
            Statement::Let(name, value) => {
                let value = self.expr(line, value, None)?;
                self.locals.push((name.clone(), value));
            }
            Statement::Return(value) => {
                return Err(line.error(&value.span, "only a function's last line returns"));
            }
            Statement::Assign {
                place,
                value,
                guard,
            } => {
                let condition = self.condition(line, guard.as_ref())?;
                if condition != Term::FALSE {
                    self.guarded(condition, |this| this.assign(line, place, value))?;
                } else if self.operand(place).is_some() {
                    self.assign(line, place, place)?;
                }
            }
            Statement::Call { call, guard } => {
                let condition = self.condition(line, guard.as_ref())?;
                if condition != Term::FALSE {
                    self.guarded(condition, |this| this.effect(line, call))?;
                }
            }
        }
        Ok(())
    }

    /// Lowers what happens only if the condition holds.
    pub(super) fn guarded<T>(&mut self, condition: Term, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.guard;
        self.guard = self.terms.and(outer, condition);
        let result = lower(self);
        self.guard = outer;
        result
    }

    fn condition(&mut self, line: &Line, guard: Option<&Expr>) -> Result<Term> {
        guard.map_or(Ok(Term::TRUE), |guard| {
            self.of_width(line, guard, Type::BOOL)
        })
    }

    /// `d = ...` or `d[7:0] = ...`. The other bits keep their value.
    fn assign(&mut self, line: &Line, left: &Expr, right: &Expr) -> Result<()> {
        let (whole, bits) = match &left.kind {
            ExprKind::Slice(parts) => (&parts[0], Some(&parts[1])),
            ExprKind::Call(name, arguments) if name == "relative" && arguments.len() == 2 => {
                return self.assign_relative(line, arguments, right);
            }
            _ => (left, None),
        };
        let found = self.place(whole)?;
        let (place, ty) = (found.filter(|(place, _)| self.is_writable(place)))
            .ok_or_else(|| line.error(&whole.span, "this cannot be assigned"))?;
        let (high, low) = match bits {
            Some(bits) => self.bit_range(line, bits, ty)?,
            None => (ty.bits() - 1, 0),
        };
        let parts = word_parts(line, left, high, low)?;
        let value_type = bits.map_or(ty, |_| Type::unsigned(high - low + 1));
        let value = self.of_width(line, right, value_type)?;
        let Some(operand) = place.operand().filter(|_| ty.bits() > MAX_WIDTH) else {
            return self.write(line, whole, (place, ty), value, low);
        };
        for (word, from, to) in parts {
            let first = 32 * word + from - low;
            let part = self.terms.extract(value, first + to - from, first);
            let place = (Place::Word(operand, word), Type::unsigned(32));
            self.write(line, whole, place, part, from)?;
        }
        Ok(())
    }

    fn write(
        &mut self,
        line: &Line,
        at: &Expr,
        (place, ty): (Place, Type),
        mut new: Term,
        low: u32,
    ) -> Result<()> {
        let old = self.read(line, at, &place, ty)?;
        if low > 0 {
            let below = self.terms.extract(old, low - 1, 0);
            new = self.terms.concat(new, below);
        }
        if new.width() < ty.bits() {
            let above = self.terms.extract(old, ty.bits() - 1, new.width());
            new = self.terms.concat(above, new);
        }
        let new = self.terms.ite(self.guard, new, old);
        self.writes.retain(|(written, _)| *written != place);
        self.writes.push((place, new));
        Ok(())
    }

    fn assign_relative(&mut self, line: &Line, arguments: &[Expr], right: &Expr) -> Result<()> {
        let (operand, ty) = self.whole_registers(line, &arguments[0])?;
        if !self.signature[operand].is_output || self.guard != Term::TRUE {
            let message = "expected an output, which is assigned with no condition";
            return Err(line.error(&arguments[0].span, message));
        }
        let offset = self.of_width(line, &arguments[1], Type::unsigned(32))?;
        let value = self.of_width(line, right, ty)?;
        self.relative_writes.push((operand, [offset, value]));
        Ok(())
    }
}
