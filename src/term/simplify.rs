//! The builders. Each folds constants inline, and otherwise applies local rewrites.
//!
//! Every proof trusts these rewrites, so they are few, and `smt`'s tests check them against z3.
//! Any recursion narrows a term or strips a negation, which bounds its depth.

use super::{Binary, MAX_WIDTH, Node, Term, Terms, Unary, fold};

impl Terms {
    #[inline]
    pub fn unary(&mut self, op: Unary, a: Term) -> Term {
        match a.as_constant() {
            Some(value) => Term::constant(fold::unary(op, value, a.width), a.width),
            None => self.symbolic_unary(op, a),
        }
    }

    #[inline]
    pub fn binary(&mut self, op: Binary, a: Term, b: Term) -> Term {
        assert_eq!(a.width, b.width, "operands of {op:?}");
        match (a.as_constant(), b.as_constant()) {
            (Some(x), Some(y)) => {
                Term::constant(fold::binary(op, x, y, a.width), op.result_width(a.width))
            }
            _ => self.symbolic_binary(op, a, b),
        }
    }

    #[inline]
    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        assert!(condition.width == 1 && then.width == otherwise.width);
        match condition.as_constant() {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.symbolic_ite(condition, then, otherwise),
        }
    }

    /// Bits `high` down to `low`, both included.
    #[inline]
    pub fn extract(&mut self, a: Term, high: u32, low: u32) -> Term {
        assert!(low <= high && high < a.width);
        match a.as_constant() {
            Some(value) => Term::constant(value >> low, high - low + 1),
            None => self.symbolic_extract(a, high, low),
        }
    }

    #[inline]
    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        let width = high.width + low.width;
        assert!(width <= MAX_WIDTH);
        match (high.as_constant(), low.as_constant()) {
            (Some(x), Some(y)) => Term::constant(x << low.width | y, width),
            _ => self.symbolic_concat(high, low),
        }
    }

    #[inline]
    pub fn zero_extend(&mut self, a: Term, width: u32) -> Term {
        assert!(width >= a.width);
        match a.as_constant() {
            Some(value) => Term::constant(value, width),
            None if width == a.width => a,
            None => self.concat(Term::zero(width - a.width), a),
        }
    }

    #[inline]
    pub fn sign_extend(&mut self, a: Term, width: u32) -> Term {
        assert!(width >= a.width);
        match (a.as_constant(), self.node(a)) {
            (Some(value), _) => Term::constant(fold::signed(value, a.width) as u128, width),
            _ if width == a.width => a,
            (_, Some(Node::SignExtend(inner))) => self.intern(Node::SignExtend(inner), width),
            _ => self.intern(Node::SignExtend(a), width),
        }
    }

    fn symbolic_unary(&mut self, op: Unary, a: Term) -> Term {
        let undoes_itself = matches!(op, Unary::Not | Unary::Neg | Unary::ReverseBits);
        match self.node(a) {
            Some(Node::Unary(inner, x)) if inner == op && undoes_itself => x,
            // Code counts a word at a time, and a solver cannot match two orders of adding bits.
            _ if op == Unary::Popcount && a.width > 32 => {
                let [high, low] = [(a.width - 1, 32), (31, 0)].map(|(high, low)| {
                    let part = self.extract(a, high, low);
                    let count = self.popcount(part);
                    self.zero_extend(count, a.width)
                });
                self.add(high, low)
            }
            _ => self.intern(Node::Unary(op, a), a.width),
        }
    }

    fn symbolic_binary(&mut self, op: Binary, a: Term, b: Term) -> Term {
        use Binary::*;
        let commutes = matches!(op, Add | Mul | And | Or | Xor | Eq);
        let (a, b) = if commutes && b < a { (b, a) } else { (a, b) };
        let width = a.width;
        match op {
            And | Or if a == b => return a,
            Sub | Xor if a == b => return Term::zero(width),
            Eq | Ult | Slt if a == b => return Term::bool(op == Eq),
            And if self.are_complements(a, b) => return Term::zero(width),
            Or | Xor if self.are_complements(a, b) => return Term::ones(width),
            Shl | LShr | AShr if a == Term::zero(width) => return a,
            _ => {}
        }
        b.as_constant()
            .and_then(|value| self.with_constant_operand(op, a, value))
            .unwrap_or_else(|| self.intern(Node::Binary(op, a, b), op.result_width(width)))
    }

    fn are_complements(&self, a: Term, b: Term) -> bool {
        self.node(a.max(b)) == Some(Node::Unary(Unary::Not, a.min(b)))
    }

    /// A simpler form of `a op value`.
    fn with_constant_operand(&mut self, op: Binary, a: Term, value: u128) -> Option<Term> {
        use Binary::*;
        let width = a.width;
        let all_ones = value == fold::mask(width);
        Some(match (op, value) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv, 1) => a,
            (Mul | And, 0) => Term::zero(width),
            (Ult, 0) => Term::FALSE,
            (And, _) if all_ones => a,
            (Or, _) if all_ones => Term::ones(width),
            (Xor, _) if all_ones => self.not(a),
            // However a float's sign is changed, it then looks the same, and its magnitude is plain to see.
            (And, _) if width > 1 && value == fold::mask(width - 1) => {
                self.with_sign(a, Term::FALSE)
            }
            (Or, _) if value == 1 << (width - 1) => self.with_sign(a, Term::TRUE),
            (Xor, _) if value == 1 << (width - 1) => {
                let sign = self.sign(a);
                let opposite = self.not(sign);
                self.with_sign(a, opposite)
            }
            (Shl | LShr, _) if value >= width.into() => Term::zero(width),
            (Eq, 1) if width == 1 => a,
            (Eq, 0) if width == 1 => self.not(a),
            (Eq, _) => match self.node(a)? {
                Node::Ite(condition, x, y) => {
                    let (x, y) = (x.as_constant()? == value, y.as_constant()? == value);
                    self.ite(condition, Term::bool(x), Term::bool(y))
                }
                Node::Concat { high, low } if high.as_constant()? == value >> low.width => {
                    self.eq(low, Term::constant(value, low.width))
                }
                Node::Concat { .. } => Term::FALSE,
                _ => return None,
            },
            _ => return None,
        })
    }

    fn symbolic_ite(&mut self, condition: Term, mut then: Term, mut otherwise: Term) -> Term {
        if let Some(Node::Unary(Unary::Not, opposite)) = self.node(condition) {
            return self.ite(opposite, otherwise, then);
        }
        if let Some(Node::Ite(same, x, _)) = self.node(then)
            && same == condition
        {
            then = x;
        }
        if let Some(Node::Ite(same, _, y)) = self.node(otherwise)
            && same == condition
        {
            otherwise = y;
        }
        match (then, otherwise) {
            _ if then == otherwise => then,
            (Term::FALSE, Term::TRUE) => self.not(condition),
            (_, Term::FALSE) => self.and(condition, then),
            (Term::TRUE, _) => self.or(condition, otherwise),
            _ => self.intern(Node::Ite(condition, then, otherwise), then.width),
        }
    }

    fn symbolic_extract(&mut self, a: Term, high: u32, low: u32) -> Term {
        let width = high - low + 1;
        match self.node(a) {
            _ if width == a.width => a,
            Some(Node::Extract { from, low: base }) => self.extract(from, base + high, base + low),
            Some(Node::Concat { high: x, low: y }) => {
                let seam = y.width;
                if high < seam {
                    self.extract(y, high, low)
                } else if low >= seam {
                    self.extract(x, high - seam, low - seam)
                } else {
                    let upper = self.extract(x, high - seam, 0);
                    let lower = self.extract(y, seam - 1, low);
                    self.concat(upper, lower)
                }
            }
            Some(Node::SignExtend(inner)) => {
                let sign = inner.width - 1;
                let kept = self.extract(inner, high.min(sign), low.min(sign));
                self.sign_extend(kept, width)
            }
            _ => self.intern(Node::Extract { from: a, low }, width),
        }
    }

    fn symbolic_concat(&mut self, high: Term, low: Term) -> Term {
        if let Some(joined) = self.join(high, low) {
            return joined;
        }
        if let Some(Node::Concat { high: x, low: y }) = self.node(low)
            && let Some(joined) = self.join(high, x)
        {
            return self.concat(joined, y);
        }
        if let Some(Node::Concat { high: x, low: y }) = self.node(high)
            && let Some(joined) = self.join(y, low)
        {
            return self.concat(x, joined);
        }
        self.intern(Node::Concat { high, low }, high.width + low.width)
    }

    /// Two constants as one, or two neighbouring slices of a term as one.
    fn join(&mut self, high: Term, low: Term) -> Option<Term> {
        match (self.node(high), self.node(low)) {
            (None, None) => Some(self.concat(high, low)),
            (
                Some(Node::Extract { from, low: seam }),
                Some(Node::Extract {
                    from: same,
                    low: base,
                }),
            ) if from == same && seam == base + low.width => {
                Some(self.extract(from, seam + high.width - 1, base))
            }
            _ => None,
        }
    }
}
