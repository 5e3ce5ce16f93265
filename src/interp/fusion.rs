//! Joins two simple vector instructions into one step, where the second uses the first's result.
//!
//! On a host with wide vectors an instruction costs little beyond its call and its store. A pair has
//! one call, and the value between the two is not stored if a later instruction replaces it unread.

use std::ops::{BitAnd, BitOr, BitXor};

use super::frame::{Content, Frame, LANES, Lanes, Layout, Row, ZERO};
use super::operation::Translation;
use super::scalar::operand::Source;
use super::simd::{Kernel, Level, Step};
use super::vector::merge;
use crate::codec::{Argument, Inst, Operand};
use crate::state::EXEC;

/// A bundle's steps, and what it is if it can be part of a pair.
pub struct Part {
    translation: Translation,
    simple: Option<Simple>,
}

/// A 32-bit operator with no modifiers.
#[derive(Clone, Copy)]
struct Simple {
    operator: Operator,
    sources: [Value; 2],
    result: u16,
}

#[derive(Clone, Copy)]
enum Operator {
    And,
    Or,
    Xor,
    Add,
    Multiply,
    Subtract,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy)]
enum Value {
    Vector(u16),
    Scalar(Source),
}

/// `second(first(a, b), c)` on half a wave.
struct Pair<F, G, B, C> {
    first: F,
    second: G,
    b: B,
    c: C,
    rows: Rows,
}

#[derive(Clone, Copy)]
struct Rows {
    a: Row,
    between: Option<Row>,
    result: Row,
    active: u8,
}

trait Binary: Fn(u32, u32) -> u32 + 'static {}

impl<F: Fn(u32, u32) -> u32 + 'static> Binary for F {}

/// A row, or a scalar, which is read as it is and needs no row.
trait Fetch: 'static {
    fn fetch(&self, frame: &Frame<'_>) -> Lanes;
}

/// Evaluates `$body` with the operator as a function of a type of its own, so that it is inlined.
macro_rules! with_function {
    ($operator:expr, |$function:ident| $body:expr) => {
        with_function!($operator, $function, $body;
            And => u32::bitand,
            Or => u32::bitor,
            Xor => u32::bitxor,
            Add => u32::wrapping_add,
            Multiply => u32::wrapping_mul,
            Subtract => u32::wrapping_sub,
            ShiftLeft => u32::wrapping_shl,
            ShiftRight => u32::wrapping_shr
        )
    };
    ($operator:expr, $function:ident, $body:expr; $($name:ident => $meaning:expr),*) => {
        match $operator {
            $(Operator::$name => {
                let $function = $meaning;
                $body
            })*
        }
    };
}

/// The steps of a block that runs whole.
pub fn fuse(mut parts: Vec<Part>, layout: &mut Layout, level: Level) -> Vec<Step> {
    // Hints have no steps, and may stand between the two of a pair.
    parts.retain(|part| !part.translation.steps.is_empty());
    let (mut steps, mut rest) = (Vec::with_capacity(parts.len()), parts.into_iter());
    while let Some(part) = rest.next() {
        let pair = part.simple.and_then(|first| {
            let mut later = rest.as_slice().iter().map_while(|part| part.simple);
            let second = later.next()?;
            let (a, b) = first.operands(|_| true)?;
            let (_, c) = second.operands(|register| register == first.result)?;
            let is_kept = second.result != first.result && !is_replaced(first.result, later);
            (!c.is(first.result)).then_some((first, second, (a, b, c), is_kept))
        });
        let Some((first, second, (a, b, c), is_kept)) = pair else {
            steps.extend(part.translation.steps);
            continue;
        };
        rest.next();
        for half in 0..layout.halves {
            let mut row = |register| layout.row(Content::Register(register)).in_half(half);
            let rows = Rows {
                a: row(a),
                between: is_kept.then(|| row(first.result)),
                result: row(second.result),
                active: EXEC + half as u8,
            };
            let operators = [first.operator, second.operator];
            steps.push(match (b, c) {
                (Value::Vector(b), Value::Vector(c)) => {
                    compile(level, operators, rows, row(b), row(c))
                }
                (Value::Vector(b), Value::Scalar(c)) => compile(level, operators, rows, row(b), c),
                (Value::Scalar(b), Value::Vector(c)) => compile(level, operators, rows, b, row(c)),
                (Value::Scalar(b), Value::Scalar(c)) => compile(level, operators, rows, b, c),
            });
        }
    }
    steps
}

fn compile(
    level: Level,
    [first, second]: [Operator; 2],
    rows: Rows,
    b: impl Fetch,
    c: impl Fetch,
) -> Step {
    with_function!(first, |first| with_function!(second, |second| {
        level.compile(Pair {
            first,
            second,
            b,
            c,
            rows,
        })
    }))
}

/// Whether `later` write the register before they read it. They all have the same active lanes.
fn is_replaced(register: u16, mut later: impl Iterator<Item = Simple>) -> bool {
    let reads = |it: &Simple| it.sources.iter().any(|source| source.is(register));
    let next_use = later.find(|it| reads(it) || it.result == register);
    next_use.is_some_and(|it| !reads(&it))
}

impl Part {
    pub fn new(translation: Translation, insts: &[Inst<'_>]) -> Part {
        let simple = match insts {
            [inst] => Simple::of(inst),
            _ => None,
        };
        Part {
            translation,
            simple,
        }
    }
}

impl Simple {
    fn of(inst: &Inst<'_>) -> Option<Simple> {
        let (operator, is_reversed) = match inst.opcode() {
            "v_and_b32" => (Operator::And, false),
            "v_or_b32" => (Operator::Or, false),
            "v_xor_b32" => (Operator::Xor, false),
            "v_add_nc_u32" => (Operator::Add, false),
            "v_mul_lo_u32" => (Operator::Multiply, false),
            "v_sub_nc_u32" => (Operator::Subtract, false),
            "v_subrev_nc_u32" => (Operator::Subtract, true),
            "v_lshlrev_b32" => (Operator::ShiftLeft, true),
            "v_lshrrev_b32" => (Operator::ShiftRight, true),
            _ => return None,
        };
        if !matches!(inst.form.name.as_str(), "vop2" | "vop3") || inst.modifiers().count() != 0 {
            return None;
        }
        let mut values = inst.arguments().map(Value::of);
        let (Value::Vector(result), a, b) = (values.next()??, values.next()??, values.next()??)
        else {
            return None;
        };
        Some(Simple {
            operator,
            sources: if is_reversed { [b, a] } else { [a, b] },
            result,
        })
    }

    /// Its sources, if a vector register that is `wanted` can come first.
    fn operands(self, wanted: impl Fn(u16) -> bool) -> Option<(u16, Value)> {
        use Operator::*;
        let commutes = matches!(self.operator, And | Or | Xor | Add | Multiply);
        match self.sources {
            [Value::Vector(a), b] if wanted(a) => Some((a, b)),
            [a, Value::Vector(b)] if commutes && wanted(b) => Some((b, a)),
            _ => None,
        }
    }
}

impl Value {
    fn is(self, register: u16) -> bool {
        matches!(self, Value::Vector(own) if own == register)
    }

    fn of(argument: Argument<'_>) -> Option<Value> {
        match argument.operand {
            _ if argument.neg || argument.abs || argument.sext || argument.high => None,
            Operand::Vector(register) => Some(Value::Vector(register)),
            Operand::Scalar(register) => Some(Value::Scalar(Source::words([register, ZERO]))),
            Operand::Constant(value) => Some(Value::Scalar(Source::constant(value))),
            _ => None,
        }
    }
}

impl Fetch for Row {
    #[inline(always)]
    fn fetch(&self, frame: &Frame<'_>) -> Lanes {
        frame.vectors[self.0]
    }
}

impl Fetch for Source {
    #[inline(always)]
    fn fetch(&self, frame: &Frame<'_>) -> Lanes {
        Lanes([self.read(frame) as u32; LANES])
    }
}

impl<F: Binary, G: Binary, B: Fetch, C: Fetch> Kernel for Pair<F, G, B, C> {
    /// With a path of their own, the values of a full wave stay in the host's registers. One wave has
    /// another, since preparing the loop would take a sixth of its time.
    #[inline(always)]
    fn run(&self, cohort: &mut [Frame<'_>]) {
        if let [frame] = cohort
            && frame.word(self.rows.active) == u32::MAX
        {
            return self.apply(frame, u32::MAX);
        }
        for frame in cohort {
            match frame.word(self.rows.active) {
                u32::MAX => self.apply(frame, u32::MAX),
                active => self.apply(frame, active),
            }
        }
    }
}

impl<F: Binary, G: Binary, B: Fetch, C: Fetch> Pair<F, G, B, C> {
    #[inline(always)]
    fn apply(&self, frame: &mut Frame<'_>, active: u32) {
        let between = in_each_lane(&self.first, &self.rows.a.fetch(frame), &self.b.fetch(frame));
        let result = in_each_lane(&self.second, &between, &self.c.fetch(frame));
        if let Some(row) = self.rows.between {
            merge(&mut frame.vectors[row.0], &between, active);
        }
        merge(&mut frame.vectors[self.rows.result.0], &result, active);
    }
}

#[inline(always)]
fn in_each_lane(function: &impl Binary, a: &Lanes, b: &Lanes) -> Lanes {
    let mut results = Lanes([0; LANES]);
    for lane in 0..LANES {
        results[lane] = function(a[lane], b[lane]);
    }
    results
}
