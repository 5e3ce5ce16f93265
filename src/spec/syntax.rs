//! The syntax tree. Tables and semantics share one kind of expression.

use compact_str::CompactString;

use super::line::{Line, Result, Span};
use crate::diagnostic::Diagnostic;

pub type Name = CompactString;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Number(u64),
    /// `0b0110`: a number whose digits also give its width.
    Bits {
        value: u64,
        width: u32,
    },
    Name(Name),
    Text(Name),
    /// `[a b 7:0]`
    List(Vec<Expr>),
    /// `high:low`, inside brackets.
    Range(Box<[Expr; 2]>),
    /// `value[3]` or `value[7:0]`
    Slice(Box<[Expr; 2]>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Call(Name, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Invert,
    Negate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
}

impl Expr {
    /// The text of a bare or quoted word.
    pub fn word(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(word) | ExprKind::Text(word) => Some(word),
            _ => None,
        }
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }
}

/// A line of a table: `KEYWORD ARGUMENT... KEY=VALUE... if GUARD`.
#[derive(Clone, Debug)]
pub struct Directive {
    pub line: Line,
    pub keyword: Name,
    pub keyword_span: Span,
    pub arguments: Vec<Expr>,
    pub options: Vec<Setting>,
    pub guard: Option<Box<Expr>>,
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub key: Name,
    pub key_span: Span,
    pub value: Expr,
}

impl Directive {
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        self.line.error(&self.keyword_span, message)
    }

    pub fn error_at(&self, expr: &Expr, message: impl Into<String>) -> Box<Diagnostic> {
        self.line.error(&expr.span, message)
    }

    pub fn argument(&self, index: usize) -> Result<&Expr> {
        self.arguments.get(index).ok_or_else(|| {
            self.error(format!(
                "`{}` needs {} argument(s)",
                self.keyword,
                index + 1
            ))
        })
    }

    pub fn word(&self, index: usize) -> Result<&str> {
        self.word_of(self.argument(index)?)
    }

    pub fn words(&self) -> impl Iterator<Item = Result<&str>> {
        self.arguments.iter().map(|expr| self.word_of(expr))
    }

    pub fn word_of<'e>(&self, expr: &'e Expr) -> Result<&'e str> {
        expr.word()
            .ok_or_else(|| self.error_at(expr, "expected a name"))
    }

    pub fn option(&self, key: &str) -> Option<&Expr> {
        let setting = self.options.iter().find(|setting| setting.key == key)?;
        Some(&setting.value)
    }

    /// Refuses what the reader of this line would otherwise pass over in silence.
    pub fn allow_only(&self, arguments: usize, keys: &[&str]) -> Result<()> {
        if let Some(surplus) = self.arguments.get(arguments) {
            return Err(self.error_at(surplus, "unexpected argument"));
        }
        let mut settings = self.options.iter();
        match settings.find(|setting| !keys.contains(&setting.key.as_str())) {
            Some(setting) => Err(self.line.error(&setting.key_span, "unknown option")),
            None => Ok(()),
        }
    }
}

/// A line of semantics.
#[derive(Clone, Debug)]
pub enum Statement {
    Let(Name, Expr),
    Assign {
        place: Expr,
        value: Expr,
        guard: Option<Expr>,
    },
    /// A call that is made for its effect.
    Call {
        call: Expr,
        guard: Option<Expr>,
    },
    Return(Expr),
    EveryLane,
    /// With a guard that the target decides.
    Once(Option<Expr>),
    /// The opcode changes no modelled state. Said outright, since no statement means `unsupported`.
    Nothing,
}

/// `name: type class` in a signature.
#[derive(Clone, Debug)]
pub struct ParameterSyntax {
    pub name: Name,
    pub type_name: Option<(Name, Span)>,
    pub class: Option<Name>,
    pub span: Span,
}
