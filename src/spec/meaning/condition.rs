//! A boolean in the spec's notation, over values that its user names.

use super::{Lowering, Value};
use crate::spec::parser::Parser;
use crate::spec::{Expr, ExprKind, Line, Result, Spec, Target, Type};
use crate::term::{Template, Term, Terms};

#[derive(Debug)]
pub struct Condition(Template);

impl Spec {
    /// `width` gives the bits of each name that the condition may use. They are unsigned.
    pub fn condition(
        &self,
        line: &Line,
        target: &Target,
        width: impl Fn(&str) -> Option<u32>,
    ) -> Result<Condition> {
        let expr = Parser::new(line).whole_expr()?;
        let mut lowering = Lowering::new(self, target, &[], false, None);
        let mut pending = vec![&expr];
        while let Some(part) = pending.pop() {
            pending.extend(part.operands());
            if let ExprKind::Name(name) = &part.kind
                && let Some(bits) = width(name)
            {
                let value = lowering.terms.var(name, bits);
                (lowering.locals).push((name.clone(), Value::Typed(value, Type::unsigned(bits))));
            }
        }
        let holds = lowering.of_width(line, &expr, Type::BOOL)?;
        if !lowering.reads.is_empty() || !lowering.requests.is_empty() {
            return Err(line.whole_error("a condition can use only registers and constants"));
        }
        Ok(Condition(Template::new(&lowering.terms, &[holds])))
    }
}

impl Condition {
    pub fn apply(
        &self,
        terms: &mut Terms,
        mut value: impl FnMut(&mut Terms, &str) -> Term,
    ) -> Term {
        let names = self.0.variables().iter();
        let arguments = Vec::from_iter(names.map(|(name, _)| value(terms, name)));
        let mut results = Vec::new();
        self.0.apply(terms, &arguments, &mut results);
        results[0]
    }
}

impl Expr {
    fn operands(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::List(items) | ExprKind::Call(_, items) => items,
            ExprKind::Range(pair) | ExprKind::Slice(pair) | ExprKind::Binary(_, pair) => &pair[..],
            ExprKind::Unary(_, operand) => std::slice::from_ref(operand),
            ExprKind::If(arms) => &arms[..],
            _ => &[],
        }
    }
}
