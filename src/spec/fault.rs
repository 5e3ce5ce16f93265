//! Small faults to plant in the semantics, to learn whether the checks would see them.

use super::parser::Parser;
use super::syntax::Statement;
use super::{BinaryOp, Expr, ExprKind, Line, Span, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FaultKind {
    Operator,
    Constant,
    Range,
    Swap,
}

/// One line of the spec, with one change.
#[derive(Debug)]
pub struct Fault<'a> {
    pub kind: FaultKind,
    pub original: &'a Line,
    pub changed: Line,
}

impl Spec {
    pub fn function_lines(&self, name: &str) -> &[Line] {
        self.functions
            .get(name)
            .map_or(&[], |function| function.lines())
    }
}

impl<'a> Fault<'a> {
    /// The changed line, if this is the one that it replaces.
    pub(super) fn instead_of(&self, line: &Line) -> Option<&Line> {
        std::ptr::eq(self.original, line).then_some(&self.changed)
    }

    /// Some of them may not type-check. A line that says what is not modelled has none, since the
    /// checks pass over what it refuses.
    pub fn all_in(line: &'a Line) -> Vec<Fault<'a>> {
        let mut search = Search {
            line,
            faults: Vec::new(),
        };
        let parts = match Parser::new(line).statement() {
            Ok(Statement::Let(_, value) | Statement::Return(value)) => vec![value],
            Ok(Statement::Assign {
                place,
                value,
                guard,
            }) => [place, value].into_iter().chain(guard).collect(),
            Ok(Statement::Call { call, guard }) if !is_call_of(&call, "unmodelled") => {
                [call].into_iter().chain(guard).collect()
            }
            _ => Vec::new(),
        };
        parts.iter().for_each(|part| search.visit(part));
        search.faults
    }
}

fn is_call_of(expr: &Expr, function: &str) -> bool {
    matches!(&expr.kind, ExprKind::Call(name, _) if name == function)
}

struct Search<'a> {
    line: &'a Line,
    faults: Vec<Fault<'a>>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, expr: &Expr) {
        let operands: &[Expr] = match &expr.kind {
            ExprKind::Number(value) => {
                for other in [value.checked_add(1), value.checked_sub(1)]
                    .into_iter()
                    .flatten()
                {
                    self.plant(FaultKind::Constant, &expr.span, &format!("{other:#x}"));
                }
                &[]
            }
            ExprKind::Bits { value, width } => {
                let other = format!("0b{:0width$b}", value ^ 1, width = *width as usize);
                self.plant(FaultKind::Constant, &expr.span, &other);
                &[]
            }
            ExprKind::Slice(parts) => {
                self.move_range(&parts[1]);
                &parts[..1]
            }
            ExprKind::Unary(_, operand) => {
                self.plant(FaultKind::Operator, &expr.span, self.text(operand));
                std::slice::from_ref(operand)
            }
            ExprKind::Binary(op, pair) => {
                for other in neighbours(*op) {
                    let text = format!(
                        "(({}) {other} ({}))",
                        self.text(&pair[0]),
                        self.text(&pair[1])
                    );
                    self.plant(FaultKind::Operator, &expr.span, &text);
                }
                if !commutes(*op) {
                    self.swap_neighbours(&pair[..]);
                }
                &pair[..]
            }
            ExprKind::If(arms) => {
                self.swap_neighbours(&arms[1..]);
                &arms[..]
            }
            ExprKind::List(items) | ExprKind::Call(_, items) => {
                self.swap_neighbours(items);
                items
            }
            ExprKind::Name(_) | ExprKind::Text(_) | ExprKind::Range(_) => &[],
        };
        operands.iter().for_each(|operand| self.visit(operand));
    }

    /// One bit up or down, or with an end moved.
    fn move_range(&mut self, bits: &Expr) {
        for step in ["+1", "-1"] {
            let texts = match &bits.kind {
                ExprKind::Range(ends) => {
                    let [high, low] = [0, 1].map(|end| self.text(&ends[end]));
                    vec![
                        format!("{high}{step}:{low}{step}"),
                        format!("{high}{step}:{low}"),
                    ]
                }
                _ => vec![format!("{}{step}", self.text(bits))],
            };
            for text in texts {
                self.plant(FaultKind::Range, &bits.span, &text);
            }
        }
    }

    fn swap_neighbours(&mut self, items: &[Expr]) {
        for (first, second) in items.iter().zip(items.iter().skip(1)) {
            let between = &self.line.text[first.span.end as usize..second.span.start as usize];
            let text = format!("{}{between}{}", self.enclosed(second), self.enclosed(first));
            self.plant(FaultKind::Swap, &(first.span.start..second.span.end), &text);
        }
    }

    fn enclosed(&self, expr: &Expr) -> String {
        match expr.kind {
            ExprKind::Binary(..) | ExprKind::If(_) => format!("({})", self.text(expr)),
            _ => self.text(expr).to_owned(),
        }
    }

    fn text(&self, expr: &Expr) -> &'a str {
        &self.line.text[expr.span.start as usize..expr.span.end as usize]
    }

    fn plant(&mut self, kind: FaultKind, span: &Span, replacement: &str) {
        let mut text = self.line.text.to_string();
        text.replace_range(span.start as usize..span.end as usize, replacement);
        self.faults.push(Fault {
            kind,
            original: self.line,
            changed: self.line.with_text(&text),
        });
    }
}

/// What one might write for it by mistake.
fn neighbours(op: BinaryOp) -> &'static [&'static str] {
    match op {
        BinaryOp::Or => &["&&"],
        BinaryOp::And => &["||"],
        BinaryOp::Equal => &["!="],
        BinaryOp::NotEqual => &["=="],
        BinaryOp::Less => &["<=", ">"],
        BinaryOp::LessEqual => &["<", ">="],
        BinaryOp::Greater => &[">=", "<"],
        BinaryOp::GreaterEqual => &[">", "<="],
        BinaryOp::BitOr => &["^", "&"],
        BinaryOp::BitXor | BinaryOp::BitAnd => &["|"],
        BinaryOp::ShiftLeft => &[">>"],
        BinaryOp::ShiftRight => &["<<"],
        BinaryOp::Add => &["-", "|"],
        BinaryOp::Subtract | BinaryOp::Multiply => &["+"],
    }
}

fn commutes(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(
        op,
        Or | And | Equal | NotEqual | BitOr | BitXor | BitAnd | Add | Multiply
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(text: &str, kind: FaultKind) -> Vec<String> {
        let line = Line {
            file: "x.isa".into(),
            number: 1,
            text: text.into(),
        };
        let faults = Fault::all_in(&line)
            .into_iter()
            .filter(|fault| fault.kind == kind);
        faults.map(|fault| fault.changed.text.to_string()).collect()
    }

    #[test]
    fn each_kind_changes_one_thing() {
        assert_eq!(
            faults("d = a << b", FaultKind::Operator),
            ["d = ((a) >> (b))"]
        );
        assert_eq!(
            faults("d = a[3] + 0", FaultKind::Constant),
            ["d = a[3] + 0x1"]
        );
        assert_eq!(
            faults("d = a[3]", FaultKind::Range),
            ["d = a[3+1]", "d = a[3-1]"]
        );
        assert_eq!(
            faults("d = f(a + b, c)", FaultKind::Swap),
            ["d = f(c, (a + b))"]
        );
        assert!(faults("unmodelled(\"x\") if a > 1", FaultKind::Constant).is_empty());
    }
}
