//! C++ expressions on integers, and the few statements that short hooks are made of.
//!
//! Every parser here gives `None` for text that it does not wholly understand.

/// Longer code needs a model. The limit also bounds every recursion over the result.
const MOST_TOKENS: usize = 300;

/// The loosest first.
const BINARY_OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub bits: u32,
    pub is_signed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expression {
    Number(u64, Integer),
    /// With its qualifiers, as in `SISrcMods::NEG`.
    Name(String),
    Call(Call),
    Cast(Integer, Box<Expression>),
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    Conditional(Box<[Expression; 3]>),
}

/// `receiver->name<template>(arguments)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub receiver: Option<Box<Expression>>,
    pub name: String,
    pub template: Option<String>,
    pub arguments: Vec<Expression>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    /// With no type, it is `auto`.
    Declare(Option<Integer>, String, Expression),
    Assign(String, Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    Return(Expression),
}

impl Integer {
    pub const BOOL: Integer = Integer::new(1, false);
    pub const INT: Integer = Integer::new(32, true);
    pub const UNSIGNED: Integer = Integer::new(32, false);
    pub const I64: Integer = Integer::new(64, true);
    pub const U64: Integer = Integer::new(64, false);

    pub const fn new(bits: u32, is_signed: bool) -> Integer {
        Integer { bits, is_signed }
    }

    pub fn named(name: &str) -> Option<Integer> {
        let sized = || {
            let sized = name.strip_suffix("_t")?;
            let bits = sized.trim_start_matches('u').strip_prefix("int")?;
            let bits = bits.parse().ok().filter(|n| [8, 16, 32, 64].contains(n))?;
            Some(Integer::new(bits, !sized.starts_with('u')))
        };
        match name {
            "bool" => Some(Integer::BOOL),
            "int" => Some(Integer::INT),
            "unsigned" => Some(Integer::UNSIGNED),
            _ => sized(),
        }
    }

    /// The type in which C++ computes with the two.
    pub fn common(self, other: Integer) -> Integer {
        let all = [Integer::INT, self, other].into_iter();
        all.max_by_key(|of| (of.bits, !of.is_signed))
            .unwrap_or(Integer::INT)
    }
}

impl Expression {
    pub fn parse(tokens: &[&str]) -> Option<Expression> {
        let mut parser = Parser::new(tokens)?;
        parser.expression().filter(|_| parser.0.is_empty())
    }

    pub fn is_name(&self, wanted: &str) -> bool {
        matches!(self, Expression::Name(name) if name == wanted)
    }
}

impl Call {
    pub fn is_on(&self, receiver: &str) -> bool {
        self.receiver.as_ref().is_some_and(|r| r.is_name(receiver))
    }
}

impl Statement {
    pub fn parse_all(tokens: &[&str]) -> Option<Vec<Statement>> {
        let (mut parser, mut statements) = (Parser::new(tokens)?, Vec::new());
        while !parser.0.is_empty() {
            statements.extend(parser.statement()?);
        }
        Some(statements)
    }
}

struct Parser<'a>(&'a [&'a str]);

impl<'a> Parser<'a> {
    fn new(tokens: &'a [&'a str]) -> Option<Self> {
        (tokens.len() <= MOST_TOKENS).then_some(Parser(tokens))
    }

    /// A block gives its statements, and one that computes nothing gives none.
    fn statement(&mut self) -> Option<Vec<Statement>> {
        if self.eat(&["{"]) {
            let mut statements = Vec::new();
            while !self.eat(&["}"]) {
                statements.extend(self.statement()?);
            }
            return Some(statements);
        }
        if self.eat(&["if"]) {
            let (condition, then) = (self.parenthesised()?, self.statement()?);
            let otherwise = match self.eat(&["else"]) {
                true => self.statement()?,
                false => Vec::new(),
            };
            return Some(vec![Statement::If(condition, then, otherwise)]);
        }
        let statement = if self.eat(&["(", "void", ")"]) || self.eat(&["SDLoc"]) {
            self.expression().map(|_| None)?
        } else if self.eat(&["return"]) {
            Some(Statement::Return(self.expression()?))
        } else {
            Some(self.assignment()?)
        };
        self.eat(&[";"]).then(|| Vec::from_iter(statement))
    }

    fn assignment(&mut self) -> Option<Statement> {
        self.eat(&["const"]);
        let declared = match self.eat(&["auto"]) {
            true => Some(None),
            false => self.integer_type().map(Some),
        };
        let name = self.name()?;
        let compound = self.any_of(&["|", "&", "^", "+", "-", "*", "<<", ">>"]);
        let value = self.eat(&["="]).then(|| self.expression())??;
        match (declared, compound) {
            (Some(of), None) => Some(Statement::Declare(of, name, value)),
            (None, None) => Some(Statement::Assign(name, value)),
            (None, Some(operator)) => {
                let operands = Box::new([Expression::Name(name.clone()), value]);
                Some(Statement::Assign(
                    name,
                    Expression::Binary(operator, operands),
                ))
            }
            (Some(_), Some(_)) => None,
        }
    }

    fn expression(&mut self) -> Option<Expression> {
        let condition = self.binary(0)?;
        if !self.eat(&["?"]) {
            return Some(condition);
        }
        let then = self.expression()?;
        let otherwise = self.eat(&[":"]).then(|| self.expression())??;
        Some(Expression::Conditional(Box::new([
            condition, then, otherwise,
        ])))
    }

    /// An expression whose operators are all of this level or tighter.
    fn binary(&mut self, loosest: usize) -> Option<Expression> {
        let mut left = self.unary()?;
        while let Some((level, operator)) = (loosest..BINARY_OPERATORS.len())
            .find_map(|level| Some((level, self.any_of(BINARY_OPERATORS[level])?)))
        {
            left = Expression::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Expression> {
        if let Some(operator) = self.any_of(&["!", "~", "-"]) {
            return Some(Expression::Unary(operator, Box::new(self.unary()?)));
        }
        if let ["(", name, ")", rest @ ..] = self.0
            && let Some(to) = Integer::named(name)
        {
            self.0 = rest;
            return Some(Expression::Cast(to, Box::new(self.unary()?)));
        }
        let mut value = self.primary()?;
        while self.any_of(&["->", "."]).is_some() {
            let name = self.name()?;
            value = self.call(Some(value), name)?;
        }
        Some(value)
    }

    fn primary(&mut self) -> Option<Expression> {
        let first = *self.0.first()?;
        if first == "(" {
            return self.parenthesised();
        }
        if let Some(number) = number(first) {
            self.0 = &self.0[1..];
            return Some(number);
        }
        let is_static_cast = self.eat(&["static_cast", "<"]);
        if let Some(to) = self.integer_type() {
            (!is_static_cast || self.eat(&[">"])).then_some(())?;
            return Some(Expression::Cast(to, Box::new(self.parenthesised()?)));
        }
        let name = self.name().filter(|_| !is_static_cast)?;
        match self.0 {
            ["(", ..] | ["<", _, ">", "(", ..] => self.call(None, name),
            _ => Some(Expression::Name(name)),
        }
    }

    fn call(&mut self, receiver: Option<Expression>, name: String) -> Option<Expression> {
        let mut template = None;
        if let ["<", argument, ">", rest @ ..] = self.0 {
            (template, self.0) = (Some((*argument).to_owned()), rest);
        }
        self.eat(&["("]).then_some(())?;
        let mut arguments = Vec::new();
        while !self.eat(&[")"]) {
            (arguments.is_empty() || self.eat(&[","])).then_some(())?;
            arguments.push(self.expression()?);
        }
        Some(Expression::Call(Call {
            receiver: receiver.map(Box::new),
            name,
            template,
            arguments,
        }))
    }

    fn parenthesised(&mut self) -> Option<Expression> {
        let inside = self.eat(&["("]).then(|| self.expression())??;
        self.eat(&[")"]).then_some(inside)
    }

    fn integer_type(&mut self) -> Option<Integer> {
        let of = Integer::named(self.0.first()?)?;
        self.0 = &self.0[1..];
        Some(of)
    }

    fn name(&mut self) -> Option<String> {
        let is_name = |word: &&&str| word.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let mut name = (*self.0.split_off_first().filter(is_name)?).to_owned();
        while self.eat(&["::"]) {
            name = format!("{name}::{}", self.0.split_off_first().filter(is_name)?);
        }
        Some(name)
    }

    fn any_of(&mut self, wanted: &[&'static str]) -> Option<&'static str> {
        wanted.iter().copied().find(|token| self.eat(&[token]))
    }

    fn eat(&mut self, wanted: &[&str]) -> bool {
        let is_next = self.0.starts_with(wanted);
        if is_next {
            self.0 = &self.0[wanted.len()..];
        }
        is_next
    }
}

/// A literal has the first type that holds it, of those that its base and its suffix allow.
fn number(token: &str) -> Option<Expression> {
    if let "true" | "false" = token {
        return Some(Expression::Number((token == "true").into(), Integer::BOOL));
    }
    let token = token.to_ascii_lowercase();
    let digits = token.trim_end_matches(['u', 'l']);
    let suffix = &token[digits.len()..];
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ if digits.starts_with('0') => (8, digits),
        _ => (10, digits),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let is_allowed = |of: &Integer| {
        let has_sign_allowed = match suffix.contains('u') {
            true => !of.is_signed,
            false => of.is_signed || radix != 10,
        };
        let fits = value.leading_zeros() >= 64 - of.bits + u32::from(of.is_signed);
        has_sign_allowed && fits && (of.bits == 64 || !suffix.contains('l'))
    };
    let types = [Integer::INT, Integer::UNSIGNED, Integer::I64, Integer::U64];
    Some(Expression::Number(
        value,
        types.into_iter().find(is_allowed)?,
    ))
}
