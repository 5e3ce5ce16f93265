//! Loads, float operations and divisions, of which it is only known that they are functions.

use super::gates::Bit;
use super::{Circuit, Word};
use crate::term::{Binary, Float, FloatOp, Format};

/// Keeps the number of pairs small.
const MOST_RELATED: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    Array(&'static str),
    Float(FloatOp, Format),
    Division(Binary),
}

#[derive(Clone)]
pub struct Application {
    pub function: Function,
    pub operands: Vec<Word>,
    pub result: Word,
}

impl Function {
    fn commutes(self) -> bool {
        matches!(
            self,
            Function::Float(FloatOp::Add | FloatOp::Mul | FloatOp::Fma, _)
        )
    }

    fn orders(self, operands: &[Word]) -> Vec<Vec<Word>> {
        let mut orders = vec![operands.to_vec(); 1 + usize::from(self.commutes())];
        orders[1..].iter_mut().for_each(|order| order.swap(0, 1));
        orders
    }
}

impl Circuit<'_> {
    pub(super) fn apply(&mut self, function: Function, operands: Vec<Word>, width: u32) -> Word {
        let orders = function.orders(&operands);
        let is_it =
            |known: &&Application| known.function == function && orders.contains(&known.operands);
        if let Some(known) = self.applications.iter().find(is_it) {
            return known.result.clone();
        }
        let result = self.input_word(width);
        self.applications.push(Application {
            function,
            operands,
            result: result.clone(),
        });
        result
    }

    /// An exact operation does not tell one NaN from another.
    pub(super) fn float(&mut self, float: Float<&Word>, width: u32) -> Word {
        let floats = match float.op {
            FloatOp::FromSigned | FloatOp::Approximate(_) => 0,
            FloatOp::Scale => 1,
            op => op.arity(),
        };
        let mut operands = Vec::from_iter(float.operands.into_iter().cloned());
        for operand in &mut operands[..floats] {
            let (mantissa, rest) = operand.split_at(float.format.mantissa_bits() as usize);
            let is_extreme = self.gates.all_of(rest[..rest.len() - 1].iter().copied());
            let is_whole = self.gates.all_of(mantissa.iter().map(|bit| !*bit));
            let is_nan = self.gates.and(is_extreme, !is_whole);
            let one_nan = operand.iter().map(|bit| self.gates.or(is_nan, *bit));
            let one_nan = one_nan.collect();
            *operand = self.merged(one_nan);
        }
        operands.push(float.rounding.clone());
        self.apply(Function::Float(float.op, float.format), operands, width)
    }

    pub(super) fn rename_applications(&mut self) {
        for index in 0..self.applications.len() {
            let operands = std::mem::take(&mut self.applications[index].operands);
            self.applications[index].operands =
                operands.into_iter().map(|w| self.merged(w)).collect();
        }
    }

    pub(super) fn relate_applications(&mut self) {
        let all = self.applications.clone();
        for (index, first) in all.iter().enumerate().take(MOST_RELATED) {
            let widths = |it: &Application| Vec::from_iter(it.operands.iter().map(Vec::len));
            let is_alike =
                |it: &&Application| it.function == first.function && widths(it) == widths(first);
            for second in all[..index].iter().filter(is_alike) {
                for order in first.function.orders(&first.operands) {
                    let agree = self.equal(&order.concat(), &second.operands.concat());
                    self.require_equal_if(agree, &first.result, &second.result);
                }
            }
        }
    }

    pub(super) fn require_equal_if(&mut self, condition: Bit, a: &[Bit], b: &[Bit]) {
        let pairs = a.iter().zip(b);
        for (&x, &y) in pairs.filter(|(x, y)| x != y && condition != Bit::FALSE) {
            self.sat.require_any(&self.gates, &[!condition, x, !y]);
            self.sat.require_any(&self.gates, &[!condition, !x, y]);
        }
    }
}
