//! Calls: conversions, the built-in functions, and the spec's own `fn` declarations.

use std::sync::OnceLock;

use super::action::value_type;
use super::expression::{require_integer, settle};
use super::{Fact, Lowering, Place, Value};
use crate::spec::line::Block;
use crate::spec::parser::Parser;
use crate::spec::syntax::Statement;
use crate::spec::{Expr, Kind, Line, Name, Result, Section, Type};
use crate::term::{MAX_WIDTH, Term, Terms};

/// Calls are expanded in place; these end recursion.
const DEEPEST_CALL: u32 = 24;
const MOST_CALLS: u32 = 100_000;

/// A `fn`, which is parsed when it is first called.
#[derive(Debug)]
pub struct Function {
    name: Name,
    block: Block,
    parsed: OnceLock<Result<Parsed>>,
}

#[derive(Debug)]
struct Parsed {
    parameters: Vec<(Name, Option<Type>)>,
    statements: Vec<Statement>,
}

impl Function {
    pub fn new(name: Name, block: Block) -> Function {
        let parsed = OnceLock::new();
        Function {
            name,
            block,
            parsed,
        }
    }

    pub fn lines(&self) -> &[Line] {
        &self.block.body
    }

    fn parsed(&self) -> Result<&Parsed> {
        let parsed = self.parsed.get_or_init(|| self.parse());
        parsed.as_ref().map_err(Clone::clone)
    }

    fn parse(&self) -> Result<Parsed> {
        let Block { header, body } = &self.block;
        let [list] = Parser::new(header).parameter_lists()?;
        let mut parameters = Vec::new();
        for parameter in list {
            let ty =
                parameter
                    .type_name
                    .map(|(name, span)| match Type::named(header, &name, &span)? {
                        ty if ty.bits() <= MAX_WIDTH => Ok(ty),
                        _ => Err(header.error(&span, "this type is too wide for a value")),
                    });
            parameters.push((parameter.name, ty.transpose()?));
        }
        let statements = body.iter().map(|line| Parser::new(line).statement());
        Ok(Parsed {
            parameters,
            statements: statements.collect::<Result<_>>()?,
        })
    }
}

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        line: &Line,
        call: &Expr,
        name: &str,
        arguments: &[Expr],
    ) -> Result<Value> {
        if let Some(function) = self.spec.functions.get(name) {
            let value = self.expand(line, call, function, arguments)?;
            let header = &function.block.header;
            return value.ok_or_else(|| header.whole_error("this function has no `return`"));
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
            ("bits", [value]) => {
                let (_, ty) = match self.operand(value) {
                    Some((_, ty)) => (Term::FALSE, ty),
                    None => self.typed(line, value)?,
                };
                Ok(Value::Untyped(ty.bits().into()))
            }
            ("as_type", [ty, value]) => self.reinterpret(line, value, value_type(line, ty)?),
            ("as_like", [model, value]) => {
                let (_, ty) = self.typed(line, model)?;
                self.reinterpret(line, value, ty)
            }
            ("choose", [freedom]) => self.choose(line, freedom, Type::BOOL),
            ("choose", [freedom, ty]) => self.choose(line, freedom, value_type(line, ty)?),
            ("modifier", [name, ty]) => {
                let word = name.word().map(Name::from);
                let word = word.ok_or_else(|| line.error(&name.span, "expected a name"))?;
                self.value_of(line, call, &Place::Modifier(word), value_type(line, ty)?)
            }
            ("size_of", [operand]) => self.fact(line, operand, Fact::Size, Type::unsigned(32)),
            ("is_constant", [operand]) => self.fact(line, operand, Fact::IsConstant, Type::BOOL),
            ("has_neg", [operand]) => self.fact(line, operand, Fact::HasNeg, Type::BOOL),
            ("has_abs", [operand]) => self.fact(line, operand, Fact::HasAbs, Type::BOOL),
            ("load", [space, address, ty]) => self.load(line, [space, address, ty]),
            ("in_lane", [operand, lane]) => self.in_lane(line, operand, lane),
            ("relative", [operand, offset]) => self.relative(line, operand, offset),
            _ => self.float_call(line, name, arguments).unwrap_or_else(|| {
                let message = format!("no function `{name}` takes {} argument(s)", arguments.len());
                Err(line.error(&call.span, message))
            }),
        }
    }

    pub(super) fn value_of(
        &mut self,
        line: &Line,
        at: &Expr,
        place: &Place,
        ty: Type,
    ) -> Result<Value> {
        Ok(Value::Typed(self.read(line, at, place, ty)?, ty))
    }

    fn reinterpret(&mut self, line: &Line, value: &Expr, ty: Type) -> Result<Value> {
        Ok(Value::Typed(self.of_width(line, value, ty)?, ty))
    }

    fn choose(&mut self, line: &Line, freedom: &Expr, ty: Type) -> Result<Value> {
        let known = (freedom.word()).and_then(|name| self.spec.find(Section::Freedom, name));
        let known = known.ok_or_else(|| line.error(&freedom.span, "unknown freedom"))?;
        if ty.bits() > 64 {
            return Err(line.error(&freedom.span, "a choice has at most 64 bits"));
        }
        self.value_of(line, freedom, &Place::Choice(known.name.clone()), ty)
    }

    fn fact(&mut self, line: &Line, operand: &Expr, fact: Fact, ty: Type) -> Result<Value> {
        let (index, _) = self.expect_operand(line, operand)?;
        self.value_of(line, operand, &Place::Fact(index, fact), ty)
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
    pub(super) fn expand(
        &mut self,
        line: &Line,
        call: &Expr,
        function: &Function,
        arguments: &[Expr],
    ) -> Result<Option<Value>> {
        self.calls += 1;
        if self.depth == DEEPEST_CALL || self.calls > MOST_CALLS {
            return Err(line.error(
                &call.span,
                "calls nest too deeply; a function cannot call itself",
            ));
        }
        let parameters = &function.parsed()?.parameters;
        if parameters.len() != arguments.len() {
            return Err(line.error(
                &call.span,
                format!("expected {} argument(s)", parameters.len()),
            ));
        }
        let mut locals = Vec::new();
        for ((name, ty), argument) in parameters.iter().zip(arguments) {
            let value = match *ty {
                Some(ty) => Value::Typed(self.of_width(line, argument, ty)?, ty),
                None => self.expr(line, argument, None)?,
            };
            locals.push((name.clone(), value));
        }
        self.body(function, locals)
    }

    pub(super) fn hook(
        &mut self,
        function: &Function,
        widths: &[u32],
        result: u32,
    ) -> Result<Term> {
        let misfit = || {
            let message = format!("the engines give this {widths:?} bits, and take {result} back");
            function.block.header.whole_error(message)
        };
        let parameters = &function.parsed()?.parameters;
        let declared = parameters.iter().map(|(_, ty)| ty.map(Type::bits));
        if !declared.eq(widths.iter().copied().map(Some)) {
            return Err(misfit());
        }
        let mut locals = Vec::new();
        for (index, (name, ty)) in parameters.iter().enumerate() {
            let value = self.new_read(Place::Operand(index), widths[index]);
            locals.extend(ty.map(|ty| (name.clone(), Value::Typed(value, ty))));
        }
        match self.body(function, locals)? {
            Some(Value::Typed(value, _)) if value.width() == result => Ok(value),
            _ => Err(misfit()),
        }
    }

    fn body(&mut self, function: &Function, locals: Vec<(Name, Value)>) -> Result<Option<Value>> {
        let statements = &function.parsed()?.statements;
        if !self.functions.contains(&function.name) {
            self.functions.push(function.name.clone());
        }
        let outer = std::mem::replace(&mut self.locals, locals);
        self.depth += 1;
        let mut result = Ok(None);
        for (index, (line, statement)) in function.block.body.iter().zip(statements).enumerate() {
            let changed = self
                .planted(line)
                .map(|line| Parser::new(line).statement())
                .transpose()?;
            let (line, statement) = (
                self.planted(line).unwrap_or(line),
                changed.as_ref().unwrap_or(statement),
            );
            result = match statement {
                Statement::Return(value) if index + 1 == statements.len() => {
                    self.expr(line, value, None).map(Some)
                }
                _ => self.statement(line, statement).map(|()| None),
            };
            if result.is_err() {
                break;
            }
        }
        self.depth -= 1;
        self.locals = outer;
        result
    }
}
