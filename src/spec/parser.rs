//! One line of the spec to its syntax tree.

use logos::{Lexer, Logos};

use super::line::{Line, Result, Span};
use super::syntax::{
    BinaryOp, Directive, Expr, ExprKind, Name, ParameterSyntax, Setting, Statement, UnaryOp,
};
use super::token::Token;
use crate::diagnostic::Diagnostic;

/// Bounds the depth of the tree, and so the recursion of everything that walks it.
const MOST_OPERATORS: u32 = 200;

pub struct Parser<'a> {
    line: &'a Line,
    lexer: Lexer<'a, Token>,
    token: Token,
    previous_end: u32,
    operators: u32,
}

impl<'a> Parser<'a> {
    pub fn new(line: &'a Line) -> Self {
        let mut parser = Parser {
            line,
            lexer: Token::lexer(&line.text),
            token: Token::End,
            previous_end: 0,
            operators: 0,
        };
        parser.advance();
        parser
    }

    pub fn directive(mut self) -> Result<Directive> {
        let head = self.primary()?;
        let Some(keyword) = head.word() else {
            return Err(self.line.error(&head.span, "expected a name"));
        };
        let mut directive = Directive {
            line: self.line.clone(),
            keyword: keyword.into(),
            keyword_span: head.span.clone(),
            arguments: Vec::new(),
            options: Vec::new(),
            guard: None,
        };
        while self.token != Token::End && self.text() != "if" {
            let item = self.unary()?;
            if !self.eat("=") {
                directive.arguments.push(item);
                continue;
            }
            let ExprKind::Name(key) = item.kind else {
                return Err(self.line.error(&item.span, "expected a name before `=`"));
            };
            if directive.option(&key).is_some() {
                return Err(self.line.error(&item.span, "this is given twice"));
            }
            directive.options.push(Setting {
                key,
                key_span: item.span,
                value: self.unary()?,
            });
        }
        directive.guard = self.guard()?.map(Box::new);
        self.end()?;
        Ok(directive)
    }

    /// The value that starts at this offset in the line.
    pub fn value_at(line: &'a Line, offset: usize) -> Result<Expr> {
        let mut parser = Parser::new(line);
        parser.lexer.bump(offset - parser.lexer.span().end);
        parser.advance();
        parser.unary()
    }

    pub fn whole_expr(mut self) -> Result<Expr> {
        let expr = self.expr()?;
        self.end()?;
        Ok(expr)
    }

    pub fn statement(mut self) -> Result<Statement> {
        let statement = if self.eat("nothing") {
            Statement::Nothing
        } else if self.eat("every_lane") {
            Statement::EveryLane
        } else if self.eat("once") {
            Statement::Once(self.guard()?)
        } else if self.eat("return") {
            Statement::Return(self.expr()?)
        } else if self.eat("let") {
            let (name, _) = self.name()?;
            self.expect("=")?;
            Statement::Let(name, self.expr()?)
        } else {
            let place = self.unary()?;
            if matches!(place.kind, ExprKind::Call(..)) && self.text() != "=" {
                let (call, guard) = (place, self.guard()?);
                Statement::Call { call, guard }
            } else {
                self.expect("=")?;
                Statement::Assign {
                    place,
                    value: self.expr()?,
                    guard: self.guard()?,
                }
            }
        };
        self.end()?;
        Ok(statement)
    }

    /// The parenthesised lists after `op NAME` or `fn NAME`.
    pub fn parameter_lists<const N: usize>(mut self) -> Result<[Vec<ParameterSyntax>; N]> {
        self.name()?;
        self.name()?;
        let mut lists = [const { Vec::new() }; N];
        for list in &mut lists {
            self.expect("(")?;
            *list = self.separated(Self::parameter)?;
        }
        self.end()?;
        Ok(lists)
    }

    fn parameter(&mut self) -> Result<ParameterSyntax> {
        let (name, span) = self.name()?;
        let type_name = self.eat(":").then(|| self.name()).transpose()?;
        let class = (self.token == Token::Name).then(|| self.name());
        Ok(ParameterSyntax {
            name,
            type_name,
            class: class.transpose()?.map(|(class, _)| class),
            span,
        })
    }

    /// Items up to the closing parenthesis.
    fn separated<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn guard(&mut self) -> Result<Option<Expr>> {
        self.eat("if").then(|| self.expr()).transpose()
    }

    fn expr(&mut self) -> Result<Expr> {
        let start = self.span().start;
        self.count_operator()?;
        if !self.eat("if") {
            return self.binary(0);
        }
        let condition = self.expr()?;
        self.expect("then")?;
        let then = self.expr()?;
        self.expect("else")?;
        let otherwise = self.expr()?;
        Ok(self.node(start, ExprKind::If(Box::new([condition, then, otherwise]))))
    }

    fn binary(&mut self, weakest: u8) -> Result<Expr> {
        let start = self.span().start;
        let mut left = self.unary()?;
        while let Some((op, strength)) = binary_operator(self.text()).filter(|o| o.1 >= weakest) {
            self.count_operator()?;
            self.advance();
            let right = self.binary(strength + 1)?;
            left = self.node(start, ExprKind::Binary(op, Box::new([left, right])));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.span().start;
        let op = match self.text() {
            "!" => UnaryOp::Not,
            "~" => UnaryOp::Invert,
            "-" => UnaryOp::Negate,
            _ => return self.postfix(),
        };
        self.count_operator()?;
        self.advance();
        let operand = self.unary()?;
        Ok(self.node(start, ExprKind::Unary(op, Box::new(operand))))
    }

    /// A call or a slice touches what it applies to: in `a [1]` they are two arguments.
    fn postfix(&mut self) -> Result<Expr> {
        let start = self.span().start;
        let mut value = self.primary()?;
        while self.span().start == self.previous_end {
            let kind = if let (ExprKind::Name(name), "(") = (&value.kind, self.text()) {
                self.advance();
                ExprKind::Call(name.clone(), self.separated(Self::expr)?)
            } else if self.eat("[") {
                let bits = self.range(Self::expr)?;
                self.expect("]")?;
                ExprKind::Slice(Box::new([value, bits]))
            } else {
                break;
            };
            value = self.node(start, kind);
        }
        Ok(value)
    }

    fn range(&mut self, bound: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let start = self.span().start;
        let high = bound(self)?;
        if !self.eat(":") {
            return Ok(high);
        }
        let low = bound(self)?;
        Ok(self.node(start, ExprKind::Range(Box::new([high, low]))))
    }

    fn primary(&mut self) -> Result<Expr> {
        let (start, text) = (self.span().start, self.text());
        if self.eat("(") {
            let inner = self.expr()?;
            self.expect(")")?;
            return Ok(self.node(start, inner.kind));
        }
        if self.eat("[") {
            self.count_operator()?;
            let mut items = Vec::new();
            while !self.eat("]") {
                items.push(self.range(Self::unary)?);
            }
            return Ok(self.node(start, ExprKind::List(items)));
        }
        let kind = match self.token {
            Token::Name => ExprKind::Name(text.into()),
            Token::Text => ExprKind::Text(text[1..text.len() - 1].into()),
            Token::Number => number(text).ok_or_else(|| self.unexpected("a 64-bit number"))?,
            _ => return Err(self.unexpected("a value")),
        };
        self.advance();
        Ok(self.node(start, kind))
    }

    fn name(&mut self) -> Result<(Name, Span)> {
        if self.token != Token::Name {
            return Err(self.unexpected("a name"));
        }
        let name = (self.text().into(), self.span());
        self.advance();
        Ok(name)
    }

    fn node(&self, start: u32, kind: ExprKind) -> Expr {
        let span = start..self.previous_end;
        Expr { kind, span }
    }

    fn count_operator(&mut self) -> Result<()> {
        self.operators += 1;
        if self.operators > MOST_OPERATORS {
            let message = format!("a line has at most {MOST_OPERATORS} operators; use `let`");
            return Err(self.line.error(&self.span(), message));
        }
        Ok(())
    }

    fn advance(&mut self) {
        self.previous_end = self.span().end;
        self.token = match self.lexer.next() {
            Some(token) => token.unwrap_or(Token::Invalid),
            None => Token::End,
        };
    }

    fn text(&self) -> &'a str {
        self.lexer.slice()
    }

    fn span(&self) -> Span {
        let span = self.lexer.span();
        span.start as u32..span.end as u32
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.text() == text;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            return Ok(());
        }
        Err(self.unexpected(&format!("`{text}`")))
    }

    fn end(&self) -> Result<()> {
        match self.token {
            Token::End => Ok(()),
            _ => Err(self.unexpected("the end of the line")),
        }
    }

    fn unexpected(&self, wanted: &str) -> Box<Diagnostic> {
        let message = match self.token {
            Token::End => format!("expected {wanted}, but the line ends"),
            _ => format!("expected {wanted}, found `{}`", self.text()),
        };
        self.line.error(&self.span(), message)
    }
}

fn number(text: &str) -> Option<ExprKind> {
    Some(if let Some(digits) = text.strip_prefix("0b") {
        ExprKind::Bits {
            value: u64::from_str_radix(digits, 2).ok()?,
            width: digits.len() as u32,
        }
    } else if let Some(digits) = text.strip_prefix("0x") {
        ExprKind::Number(u64::from_str_radix(digits, 16).ok()?)
    } else {
        ExprKind::Number(text.parse().ok()?)
    })
}

/// Precedence is Rust's.
fn binary_operator(text: &str) -> Option<(BinaryOp, u8)> {
    Some(match text {
        "||" => (BinaryOp::Or, 1),
        "&&" => (BinaryOp::And, 2),
        "==" => (BinaryOp::Equal, 3),
        "!=" => (BinaryOp::NotEqual, 3),
        "<" => (BinaryOp::Less, 3),
        "<=" => (BinaryOp::LessEqual, 3),
        ">" => (BinaryOp::Greater, 3),
        ">=" => (BinaryOp::GreaterEqual, 3),
        "|" => (BinaryOp::BitOr, 4),
        "^" => (BinaryOp::BitXor, 5),
        "&" => (BinaryOp::BitAnd, 6),
        "<<" => (BinaryOp::ShiftLeft, 7),
        ">>" => (BinaryOp::ShiftRight, 7),
        "+" => (BinaryOp::Add, 8),
        "-" => (BinaryOp::Subtract, 8),
        "*" => (BinaryOp::Multiply, 9),
        _ => return None,
    })
}
