//! The back end's integer intrinsics. Each means what its instruction does in AMD's manuals.

use super::integer::{extend, extreme, funnel, saturate};
use crate::ir::{Intrinsic, Predicate};
use crate::term::{Binary, Term, Terms};

/// A vector operand is given as one word. `None` if it is not one of these.
pub fn meaning(t: &mut Terms, intrinsic: Intrinsic, x: &[Term], width: u32) -> Option<Term> {
    use Intrinsic::*;
    Some(match intrinsic {
        Ubfe => bit_field(t, Binary::LShr, x),
        Sbfe => bit_field(t, Binary::AShr, x),
        Sffbh => {
            let signs = t.ashr(x[0], word(31));
            let unlike = t.xor(x[0], signs);
            let (is_none, count) = (t.eq(unlike, word(0)), t.leading_zeros(unlike));
            t.ite(is_none, Term::ones(32), count)
        }
        MulU24 | MulI24 => product24(t, x, intrinsic == MulI24, width),
        MulHiU24 | MulHiI24 => {
            let product = product24(t, x, intrinsic == MulHiI24, 64);
            t.extract(product, 63, 32)
        }
        Perm => pick_bytes(t, x),
        AlignBit => funnel(t, false, x),
        AlignByte => {
            let bits = t.shl(x[2], word(3));
            funnel(t, false, &[x[0], x[1], bits])
        }
        Lerp => by_field(t, x, 8, |t, bytes| {
            let [a, b] = [0, 1].map(|at| t.zero_extend(bytes[at], 9));
            let rounds_up = t.resize(bytes[2], 1);
            let (sum, carry) = (t.add(a, b), t.zero_extend(rounds_up, 9));
            let sum = t.add(sum, carry);
            t.extract(sum, 8, 1)
        }),
        BitOp3 => look_up(t, &x[..3], x[3].as_constant()?, width),
        SadU8 | SadHiU8 | SadU16 | MsadU8 => distances(t, intrinsic, x),
        UDot2 | SDot2 => dot(t, x, 16, [intrinsic == SDot2; 3]),
        UDot4 | SDot4 => dot(t, x, 8, [intrinsic == SDot4; 3]),
        UDot8 | SDot8 => dot(t, x, 4, [intrinsic == SDot8; 3]),
        SuDot4 | SuDot8 => {
            let signs = [x[0] == Term::TRUE, x[2] == Term::TRUE, true];
            let each = if intrinsic == SuDot4 { 8 } else { 4 };
            dot(t, &[x[1], x[3], x[4], x[5]], each, signs)
        }
        _ => return None,
    })
}

fn word(value: u128) -> Term {
    Term::constant(value, 32)
}

/// From the lowest.
pub fn fields(t: &mut Terms, whole: Term, each: u32) -> Vec<Term> {
    let field = |at| t.extract(whole, (at + 1) * each - 1, at * each);
    (0..whole.width() / each).map(field).collect()
}

pub fn join(t: &mut Terms, fields: &[Term]) -> Term {
    let joined = fields
        .iter()
        .copied()
        .reduce(|low, high| t.concat(high, low));
    joined.expect("there is a field")
}

fn by_field(t: &mut Terms, x: &[Term], each: u32, f: impl Fn(&mut Terms, &[Term]) -> Term) -> Term {
    let x: Vec<Vec<Term>> = x.iter().map(|&whole| fields(t, whole, each)).collect();
    let result = |at: usize| f(t, &x.iter().map(|fields| fields[at]).collect::<Vec<_>>());
    let results: Vec<Term> = (0..x[0].len()).map(result).collect();
    join(t, &results)
}

/// The offset and the width count modulo 32.
fn bit_field(t: &mut Terms, shift: Binary, x: &[Term]) -> Term {
    let [offset, width] = [x[1], x[2]].map(|count| {
        let low = t.resize(count, 5);
        t.zero_extend(low, 32)
    });
    let (lowered, spare) = (t.binary(shift, x[0], offset), t.sub(word(32), width));
    let raised = t.shl(lowered, spare);
    t.binary(shift, raised, spare)
}

fn product24(t: &mut Terms, x: &[Term], is_signed: bool, width: u32) -> Term {
    let [a, b] = [x[0], x[1]].map(|factor| {
        let low = t.resize(factor, 24);
        extend(t, low, width, is_signed)
    });
    t.mul(a, b)
}

/// Selectors 0 to 7 pick a byte, 8 to 11 the sign of a half, 12 zeros, and the rest ones.
fn pick_bytes(t: &mut Terms, x: &[Term]) -> Term {
    let pair = t.concat(x[0], x[1]);
    by_field(t, &x[2..], 8, |t, selector| {
        (0..=12).fold(Term::ones(8), |others, index| {
            let byte = match index {
                0..8 => t.extract(pair, index * 8 + 7, index * 8),
                8..12 => t.extract(pair, (index - 8) * 16 + 15, (index - 8) * 16 + 15),
                _ => Term::FALSE,
            };
            let is_picked = t.eq(selector[0], Term::constant(index.into(), 8));
            let byte = t.sign_extend(byte, 8);
            t.ite(is_picked, byte, others)
        })
    })
}

/// The first input selects the upper half of the table.
fn look_up(t: &mut Terms, inputs: &[Term], table: u128, width: u32) -> Term {
    let [first, others @ ..] = inputs else {
        return t.sign_extend(Term::constant(table, 1), width);
    };
    let [clear, set] =
        [table, table >> (1 << others.len())].map(|half| look_up(t, others, half, width));
    let opposite = t.not(*first);
    let (set, clear) = (t.and(*first, set), t.and(opposite, clear));
    t.or(set, clear)
}

fn distances(t: &mut Terms, intrinsic: Intrinsic, x: &[Term]) -> Term {
    let each = if intrinsic == Intrinsic::SadU16 {
        16
    } else {
        8
    };
    let apart = by_field(t, &x[..2], each, |t, pair| {
        let [high, low] =
            [Predicate::Ugt, Predicate::Ult].map(|side| extreme(t, side, pair[0], pair[1]));
        let (apart, is_blank) = (t.sub(high, low), t.eq(pair[1], Term::zero(each)));
        let is_masked = t.and(is_blank, Term::bool(intrinsic == Intrinsic::MsadU8));
        t.ite(is_masked, Term::zero(each), apart)
    });
    let sum = fields(t, apart, each)
        .into_iter()
        .fold(word(0), |sum, field| {
            let field = t.zero_extend(field, 32);
            t.add(sum, field)
        });
    let placed = t.shl(
        sum,
        word(if intrinsic == Intrinsic::SadHiU8 {
            16
        } else {
            0
        }),
    );
    t.add(placed, x[2])
}

/// The operands are two words, an addend, and whether to saturate.
fn dot(t: &mut Terms, x: &[Term], each: u32, is_signed: [bool; 3]) -> Term {
    let width = if x[3] == Term::TRUE { 35 } else { 32 };
    let mut sum = extend(t, x[2], width, is_signed[2]);
    for (a, b) in fields(t, x[0], each).into_iter().zip(fields(t, x[1], each)) {
        let (a, b) = (
            extend(t, a, width, is_signed[0]),
            extend(t, b, width, is_signed[1]),
        );
        let product = t.mul(a, b);
        sum = t.add(sum, product);
    }
    match width {
        32 => sum,
        _ => saturate(t, sum, 32, is_signed[2]),
    }
}
