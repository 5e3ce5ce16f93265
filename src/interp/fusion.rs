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
    result: Value,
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Vector(u16),
    Scalar(u8),
    Constant(u32),
}

/// `second(first(a, b), c)` on half a wave.
struct Pair<F, G> {
    first: F,
    second: G,
    rows: Rows,
}

trait Binary: Fn(u32, u32) -> u32 + 'static {}

impl<F: Fn(u32, u32) -> u32 + 'static> Binary for F {}

struct Rows {
    /// The sources that are the same in each lane, and have no row until it is filled.
    spreads: Vec<(Source, Row)>,
    sources: [Row; 3],
    between: Option<Row>,
    result: Row,
    active: u8,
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
            let other = second.other_source(first.result)?;
            let is_kept = second.result != first.result && !is_replaced(first.result, later);
            Some((first, second, other, is_kept))
        });
        let Some((first, second, other, is_kept)) = pair else {
            steps.extend(part.translation.steps);
            continue;
        };
        rest.next();
        for half in 0..layout.halves {
            let sources = [first.sources[0], first.sources[1], other];
            let between = is_kept.then_some(first.result);
            let rows = Rows::new(sources, between, second.result, half, layout);
            steps.push(with_function!(first.operator, |first| {
                with_function!(second.operator, |second| level.compile(Pair {
                    first,
                    second,
                    rows
                }))
            }));
        }
    }
    steps
}

/// Whether `later` write the register before they read it. They all have the same active lanes.
fn is_replaced(register: Value, mut later: impl Iterator<Item = Simple>) -> bool {
    let next_use = later.find(|it| it.sources.contains(&register) || it.result == register);
    next_use.is_some_and(|it| !it.sources.contains(&register))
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
        let (result, a, b) = (values.next()??, values.next()??, values.next()??);
        Some(Simple {
            operator,
            sources: if is_reversed { [b, a] } else { [a, b] },
            result,
        })
    }

    /// Its other source, if it can take `value` as its first.
    fn other_source(self, value: Value) -> Option<Value> {
        use Operator::*;
        let commutes = matches!(self.operator, And | Or | Xor | Add | Multiply);
        match self.sources {
            [a, b] if a == b => None,
            [a, b] if a == value => Some(b),
            [a, b] if b == value && commutes => Some(a),
            _ => None,
        }
    }
}

impl Value {
    fn of(argument: Argument<'_>) -> Option<Value> {
        match argument.operand {
            _ if argument.neg || argument.abs || argument.sext || argument.high => None,
            Operand::Vector(register) => Some(Value::Vector(register)),
            Operand::Scalar(register) => Some(Value::Scalar(register)),
            Operand::Constant(value) => Some(Value::Constant(value as u32)),
            _ => None,
        }
    }
}

impl Rows {
    fn new(
        sources: [Value; 3],
        between: Option<Value>,
        result: Value,
        half: usize,
        layout: &mut Layout,
    ) -> Rows {
        let mut spreads = Vec::new();
        let mut row = |value| {
            let source = match value {
                Value::Vector(register) => {
                    return layout.row(Content::Register(register)).in_half(half);
                }
                Value::Scalar(register) => Source::words([register, ZERO]),
                Value::Constant(value) => match layout.constant_row(value) {
                    Some(row) => return row,
                    None => Source::constant(value.into()),
                },
            };
            let row = layout.row(Content::Source(spreads.len()));
            spreads.push((source, row));
            row
        };
        Rows {
            sources: sources.map(&mut row),
            between: between.map(&mut row),
            result: row(result),
            spreads,
            active: EXEC + half as u8,
        }
    }
}

impl<F: Binary, G: Binary> Kernel for Pair<F, G> {
    #[inline(always)]
    fn run(&self, cohort: &mut [Frame<'_>]) {
        for (source, row) in &self.rows.spreads {
            for frame in cohort.iter_mut() {
                frame.vectors[row.0] = Lanes([source.read(frame) as u32; LANES]);
            }
        }
        // Preparing the loop would take one wave a sixth of its time.
        if let [frame] = cohort {
            return self.run_wave(frame);
        }
        for frame in cohort {
            self.run_wave(frame);
        }
    }
}

impl<F: Binary, G: Binary> Pair<F, G> {
    /// With a path of their own, the values of a full wave stay in the host's registers.
    #[inline(always)]
    fn run_wave(&self, frame: &mut Frame<'_>) {
        match frame.word(self.rows.active) {
            u32::MAX => self.apply(&mut frame.vectors, u32::MAX),
            active => self.apply(&mut frame.vectors, active),
        }
    }

    #[inline(always)]
    fn apply(&self, vectors: &mut [Lanes], active: u32) {
        let [a, b, c] = self.rows.sources;
        let between = in_each_lane(&self.first, &vectors[a.0], &vectors[b.0]);
        let result = in_each_lane(&self.second, &between, &vectors[c.0]);
        if let Some(row) = self.rows.between {
            merge(&mut vectors[row.0], &between, active);
        }
        merge(&mut vectors[self.rows.result.0], &result, active);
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
