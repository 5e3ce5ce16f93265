//! Calls: conversions, the built-in functions, and the spec's own `fn` declarations.

use super::expression::{require_integer, settle};
use super::{Lowering, Place, Value};
use crate::spec::line::Block;
use crate::spec::parser::Parser;
use crate::spec::syntax::Statement;
use crate::spec::{Expr, Kind, Line, Result, Section, Type};
use crate::term::{MAX_WIDTH, Term, Terms};

/// Calls are expanded in place; these end recursion.
const DEEPEST_CALL: u32 = 8;
const MOST_CALLS: u32 = 10_000;

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        line: &Line,
        call: &Expr,
        name: &str,
        arguments: &[Expr],
    ) -> Result<Value> {
        if let Some(function) = self.spec.functions.get(name) {
            return self.expand(line, call, function, arguments);
        }
        if let (Some(ty), [value]) = (Type::parse(name), arguments) {
            return self.convert(line, value, ty);
        }
        match (name, arguments) {
            ("like", [model, value]) => {
                let (_, ty) = self.typed(line, model)?;
                self.convert(line, value, ty)
            }
            ("signed" | "unsigned", [value]) => {
                let (term, ty) = self.typed(line, value)?;
                let kind = if name == "signed" {
                    Kind::Signed
                } else {
                    Kind::Unsigned
                };
                Ok(Value::Typed(term, Type::scalar(kind, ty.bits())))
            }
            ("popcount", [value]) => self.count(line, value, Terms::popcount),
            ("leading_zeros", [value]) => self.count(line, value, Terms::leading_zeros),
            ("trailing_zeros", [value]) => self.count(line, value, Terms::trailing_zeros),
            ("reverse", [value]) => {
                let (term, ty) = self.typed(line, value)?;
                Ok(Value::Typed(self.terms.reverse_bits(term), ty))
            }
            ("choose", [freedom]) => {
                let known = freedom
                    .word()
                    .and_then(|name| self.spec.find(Section::Freedom, name));
                let known = known.ok_or_else(|| line.error(&freedom.span, "unknown freedom"))?;
                let place = Place::Choice(known.name.clone());
                Ok(Value::Typed(
                    self.read(line, call, &place, Type::BOOL)?,
                    Type::BOOL,
                ))
            }
            _ => {
                let message = format!("no function `{name}` takes {} argument(s)", arguments.len());
                Err(line.error(&call.span, message))
            }
        }
    }

    /// Narrows, or widens by the sign of the value's own type.
    fn convert(&mut self, line: &Line, value: &Expr, ty: Type) -> Result<Value> {
        if ty.bits() > MAX_WIDTH || ty.kind == Kind::Mask {
            return Err(line.error(&value.span, format!("nothing converts to {ty}")));
        }
        let found = self.expr(line, value, Some(ty))?;
        let (term, from) = settle(line, value, found, Some(ty))?;
        require_integer(line, value, from)?;
        require_integer(line, value, ty)?;
        let is_sign_extended = from.kind == Kind::Signed && ty.bits() > from.bits();
        let convert = if is_sign_extended {
            Terms::sign_extend
        } else {
            Terms::resize
        };
        Ok(Value::Typed(convert(&mut self.terms, term, ty.bits()), ty))
    }

    fn count(
        &mut self,
        line: &Line,
        value: &Expr,
        count: fn(&mut Terms, Term) -> Term,
    ) -> Result<Value> {
        let (term, _) = self.typed(line, value)?;
        let counted = count(&mut self.terms, term);
        Ok(Value::Typed(
            self.terms.resize(counted, 32),
            Type::unsigned(32),
        ))
    }

    /// A parameter with no type takes its argument's, so the body is checked at each call.
    fn expand(
        &mut self,
        line: &Line,
        call: &Expr,
        function: &Block,
        arguments: &[Expr],
    ) -> Result<Value> {
        self.calls += 1;
        if self.depth == DEEPEST_CALL || self.calls > MOST_CALLS {
            return Err(line.error(
                &call.span,
                "calls nest too deeply; a function cannot call itself",
            ));
        }
        let [parameters] = Parser::new(&function.header).parameter_lists()?;
        if parameters.len() != arguments.len() {
            return Err(line.error(
                &call.span,
                format!("expected {} argument(s)", parameters.len()),
            ));
        }
        let mut locals = Vec::new();
        for (parameter, argument) in parameters.into_iter().zip(arguments) {
            let value = match &parameter.type_name {
                Some((name, span)) => {
                    let ty = Type::named(&function.header, name, span)?;
                    if ty.bits() > MAX_WIDTH {
                        return Err(function
                            .header
                            .error(span, "this type is too wide for a value"));
                    }
                    Value::Typed(self.of_width(line, argument, ty)?, ty)
                }
                None => self.expr(line, argument, None)?,
            };
            locals.push((parameter.name, value));
        }
        let outer = std::mem::replace(&mut self.locals, locals);
        self.depth += 1;
        let result = self.body(function);
        self.depth -= 1;
        self.locals = outer;
        result
    }

    fn body(&mut self, function: &Block) -> Result<Value> {
        for (index, line) in function.body.iter().enumerate() {
            match Parser::new(line).statement()? {
                Statement::Let(name, value) => self.bind(line, name, &value)?,
                Statement::Return(value) if index + 1 == function.body.len() => {
                    return self.expr(line, &value, None);
                }
                _ => {
                    return Err(line.whole_error("a function is `let` lines and then one `return`"));
                }
            }
        }
        Err(function.header.whole_error("this function has no `return`"))
    }
}
