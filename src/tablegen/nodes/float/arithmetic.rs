//! LLVM's float arithmetic, on one element of each operand.

use crate::tablegen::float_mode::FloatMode;
use crate::tablegen::meaning::{Call, Element};
use crate::tablegen::value_type::ValueType;
use crate::term::{FloatOp, Format, Rounding, Term, Terms};

const NEAREST: Term = Rounding::NearestEven.term();

pub type Formula = fn(&mut Arithmetic, &[Term]) -> Term;
type Extreme<'a> = fn(&mut Arithmetic<'a>, Term, Term) -> Term;

pub struct Arithmetic<'a> {
    pub terms: &'a mut Terms,
    pub mode: FloatMode,
    /// That of the first operand if it is a float, or else of the result.
    pub format: Format,
    pub result: ValueType,
    poison: Term,
    choices: &'a mut Vec<Term>,
    nans: &'a mut Vec<Term>,
}

/// Applies the formula to each element of the first `count` operands, and passes poison on.
pub fn each(
    call: &mut Call,
    count: usize,
    formula: impl Fn(&mut Arithmetic, &[Term]) -> Term,
) -> Vec<Element> {
    let format = (call.types[0].and_then(ValueType::format)).or(call.result.format());
    let format = format.expect("the profile has a float");
    let indices = 0..call.operands[0].len();
    let element = |index: usize| {
        let column = call.operands[..count].iter().map(|operand| operand[index]);
        let (bits, poisons): (Vec<Term>, Vec<Term>) = column.map(|x| (x.bits, x.poison)).unzip();
        let mut arithmetic = Arithmetic::new(call, format);
        let bits = formula(&mut arithmetic, &bits);
        let poison = arithmetic
            .terms
            .any(poisons.into_iter().chain([arithmetic.poison]));
        Element { bits, poison }
    };
    indices.map(element).collect()
}

impl<'a> Arithmetic<'a> {
    pub fn new(call: &'a mut Call, format: Format) -> Self {
        Arithmetic {
            terms: call.terms,
            mode: call.float_mode,
            format,
            result: call.result,
            poison: Term::FALSE,
            choices: call.choices,
            nans: call.nans,
        }
    }

    pub fn result_format(&self) -> Format {
        self.result.format().expect("the profile gives a float")
    }

    pub fn flushing(&mut self) -> &mut Self {
        (self.mode.flushes_f32, self.mode.flushes_f16_and_f64) = (true, true);
        self
    }

    /// A boolean that the source may settle as it likes.
    pub fn either_way(&mut self) -> Term {
        let choice = self.terms.fresh("choice", 1);
        self.choices.push(choice);
        choice
    }

    fn any_nan(&mut self) -> Term {
        let (format, choice) = (self.format, self.terms.fresh("nan", self.format.width()));
        self.choices.push(choice);
        self.nans.push(choice);
        let is_nan = self.terms.is_nan(format, choice);
        (self.terms).ite(is_nan, choice, Term::constant(format.nan(), format.width()))
    }

    pub fn with_any_nan(&mut self, result: Term) -> Term {
        let (is_nan, nan) = (self.has_nan(&[result]), self.any_nan());
        self.terms.ite(is_nan, nan, result)
    }

    pub fn number(&mut self, number: i128) -> Term {
        self.bound(number, Rounding::NearestEven)
    }

    fn bound(&mut self, number: i128, rounding: Rounding) -> Term {
        let integer = Term::constant(number as u128, 128);
        (self.terms).integer_to_float(integer, true, self.format, rounding.term())
    }

    pub fn negated(&mut self, x: Term) -> Term {
        (self.terms).xor(x, Term::constant(self.format.sign_bit(), x.width()))
    }

    /// A magnitude, as a multiple of the least normal one.
    fn normals(&self, count: u128) -> Term {
        Term::constant(
            count << self.format.mantissa_bits(),
            self.format.width() - 1,
        )
    }

    fn zero_if(&mut self, condition: Term, x: Term) -> Term {
        let sign = self.terms.sign(x);
        let zero = self.terms.concat(sign, self.normals(0));
        self.terms.ite(condition, zero, x)
    }

    /// Flushed, if the mode says so.
    pub fn source(&mut self, x: Term) -> Term {
        let exponent = (self.terms).extract(x, x.width() - 2, self.format.mantissa_bits());
        let is_denormal = self.terms.eq(exponent, Term::zero(exponent.width()));
        let is_flushed = (self.terms).and(is_denormal, Term::bool(self.mode.flushes(self.format)));
        self.zero_if(is_flushed, x)
    }

    pub fn rounded(&mut self, op: FloatOp, x: &[Term]) -> Term {
        let (from, mut operands) = (self.format, x.to_vec());
        let floats = if op == FloatOp::Scale { 1 } else { x.len() };
        (operands[..floats].iter_mut()).for_each(|operand| *operand = self.source(*operand));
        let mut result = self.terms.float(op, from, &operands, NEAREST);
        if let FloatOp::Convert(to) = op {
            self.format = to;
        }
        if self.mode.flushes(self.format) {
            let is_tiny = self.terms.rounds_up_to_normal(op, from, &operands);
            result = self.zero_if(is_tiny, result);
        }
        let result = self.source(result);
        self.with_any_nan(result)
    }

    pub fn integral(&mut self, x: Term, rounding: Rounding) -> Term {
        let (op, x) = (FloatOp::RoundToIntegral, self.source(x));
        let result = self.terms.float(op, self.format, &[x], rounding.term());
        self.with_any_nan(result)
    }

    /// A NaN may change, but it has to be quiet.
    pub fn canonical(&mut self, x: Term) -> Term {
        let (is_nan, nan, number) = (self.has_nan(&[x]), self.any_nan(), self.source(x));
        let quiet = self
            .terms
            .or(nan, Term::constant(self.format.nan(), x.width()));
        self.terms.ite(is_nan, quiet, number)
    }

    pub fn of_integer(&mut self, x: Term, is_signed: bool) -> Term {
        (self.terms).integer_to_float(x, is_signed, self.format, NEAREST)
    }

    /// Poison if it does not fit.
    pub fn truncated(&mut self, x: Term, is_signed: bool) -> Term {
        let width = self.result.element_width;
        let least = if is_signed { -1 << (width - 1) } else { 0 };
        let below = self.bound(least - 1, Rounding::Down);
        let above = self.bound(least + (1 << width), Rounding::Up);
        let limits = [self.less(below, x), self.less(x, above)];
        let fits = self.terms.all(limits);
        self.poison = self.terms.not(fits);
        (self.terms).float_to_integer(
            self.format,
            x,
            (width, is_signed),
            Rounding::TowardZero.term(),
        )
    }

    /// Poison past 256 turns, where the generations differ and LLVM promises nothing.
    pub fn limit_turns(&mut self, angle: Term) {
        let (most, magnitude) = (self.number(256), self.terms.magnitude(angle));
        let (most, is_nan) = (self.terms.magnitude(most), self.has_nan(&[angle]));
        let is_far = self.terms.ult(most, magnitude);
        self.poison = self.terms.ite(is_nan, Term::FALSE, is_far);
    }

    pub fn less(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (self.source(a), self.source(b));
        self.terms.float_lt(self.format, a, b)
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (self.source(a), self.source(b));
        self.terms.float_eq(self.format, a, b)
    }

    pub fn has_nan(&mut self, x: &[Term]) -> Term {
        let nans = Vec::from_iter(x.iter().map(|&x| self.terms.is_nan(self.format, x)));
        self.terms.any(nans)
    }

    pub fn is_infinite(&mut self, x: Term) -> Term {
        let magnitude = self.terms.magnitude(x);
        (self.terms).eq(
            magnitude,
            Term::constant(self.format.infinity(), magnitude.width()),
        )
    }

    fn is_signalling(&mut self, x: Term) -> Term {
        let quiet_bit = self.format.mantissa_bits() - 1;
        let (is_quiet, is_nan) = (
            self.terms.extract(x, quiet_bit, quiet_bit),
            self.has_nan(&[x]),
        );
        self.terms.ite(is_quiet, Term::FALSE, is_nan)
    }

    /// The classes are signalling and quiet NaNs, and then the numbers from -∞ up to +∞.
    pub fn is_in_class(&mut self, x: Term, classes: Term) -> Term {
        let (sign, magnitude) = (self.terms.sign(x), self.terms.magnitude(x));
        let [signalling, quiet, bits @ ..] =
            [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(|bit| self.terms.extract(classes, bit, bit));
        let [infinite, normal, denormal, zero] =
            [0, 1, 2, 3].map(|rank| self.terms.ite(sign, bits[rank], bits[7 - rank]));
        let cases = [
            (self.terms.ult(magnitude, self.normals(1)), denormal),
            (self.terms.eq(magnitude, self.normals(0)), zero),
            (self.is_infinite(x), infinite),
            (self.has_nan(&[x]), quiet),
            (self.is_signalling(x), signalling),
        ];
        (cases.into_iter()).fold(normal, |rest, (is_it, wanted)| {
            self.terms.ite(is_it, wanted, rest)
        })
    }

    /// Of two numbers, where -0 is less than +0.
    pub fn lesser(&mut self, a: Term, b: Term) -> Term {
        let is_first = self.terms.float_precedes(a, b);
        self.terms.ite(is_first, a, b)
    }

    pub fn greater(&mut self, a: Term, b: Term) -> Term {
        let is_first = self.terms.float_precedes(a, b);
        self.terms.ite(is_first, b, a)
    }

    /// A NaN only if both are.
    pub fn insist_on_number(&mut self, a: Term, b: Term, extreme: Extreme<'a>) -> Term {
        let (a, b) = (self.source(a), self.source(b));
        let (nans, picked) = ([a, b].map(|x| self.has_nan(&[x])), extreme(self, a, b));
        let picked = self.terms.ite(nans[1], a, picked);
        let picked = self.terms.ite(nans[0], b, picked);
        self.with_any_nan(picked)
    }

    /// A signalling NaN wins, or counts as a quiet one: the LangRef lets any operation do either.
    pub fn prefer_number(&mut self, x: &[Term], extreme: Extreme<'a>) -> Term {
        x[1..].iter().fold(x[0], |a, &b| {
            let signals = [a, b].map(|x| self.is_signalling(x));
            let (signals, is_heeded) = (self.terms.any(signals), self.either_way());
            let wins = self.terms.and(signals, is_heeded);
            let (nan, number) = (self.any_nan(), self.insist_on_number(a, b, extreme));
            self.terms.ite(wins, nan, number)
        })
    }

    pub fn prefer_nan(&mut self, x: &[Term], extreme: Extreme<'a>) -> Term {
        let sources = Vec::from_iter(x.iter().map(|&x| self.source(x)));
        let picked = (sources[1..].iter()).fold(sources[0], |a, &b| extreme(self, a, b));
        let (has_nan, nan) = (self.has_nan(x), self.any_nan());
        self.terms.ite(has_nan, nan, picked)
    }
}
