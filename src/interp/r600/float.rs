//! The ALU opcodes on 32-bit floats. §9.2.

use super::formula::{Formula, Lane, all_if, bits, moved, single};
use super::predicate::relation;
use crate::codec::FIFTH_SLOT;
use crate::interp::float::{Approximation, Arithmetic, Face, Format, Rounding};
use crate::interp::float::{legacy_product, lit_product};

const GREATEST: f64 = f32::MAX as f64;
const MOST_TURNS: f64 = 256.0;

type Product = fn(Arithmetic, f64, f64) -> f64;

pub fn formula(name: &str, slot: usize) -> Option<Formula> {
    // Without IEEE in its name, a product with a zero is zero.
    let product: Product = match name.contains("_IEEE") {
        true => Arithmetic::multiply,
        false => legacy_product,
    };
    let multiply_add = move |f: Arithmetic, [a, b, c]: [f64; 3]| sum(f, product(f, a, b), c);
    // The scale acts as an output modifier does, so the sum is no input that could be flushed.
    let written = move |f: Arithmetic, all| f.format.decode(f.write(multiply_add(f, all)));
    let scaled = move |power| of(move |f, all| f.scale(written(f, all), power));
    Some(match name {
        "ADD" => of(|f, [a, b]| f.add(a, b)),
        "MUL" | "MUL_IEEE" => of(move |f, [a, b]| product(f, a, b)),
        "MULADD" | "MULADD_IEEE" => of(multiply_add),
        "MULADD_M2" => scaled(1),
        "MULADD_M4" => scaled(2),
        "MULADD_D2" => scaled(-1),
        "FMA" => of(|f, [a, b, c]| f.fused(a, b, c)),
        "MUL_LIT" => of(|f, [a, b, c]| lit_product(f, a, b, c)),

        "MAX" => of(|_, [a, b]| greater(a, b)),
        "MIN" => of(|_, [a, b]| if a < b { a } else { b }),
        "MAX_DX10" => of(|_, [a, b]| if a >= b || is_only_number(a, b) { a } else { b }),
        "MIN_DX10" => of(|_, [a, b]| if a < b || is_only_number(a, b) { a } else { b }),

        "TRUNC" => of(|f, [a]| f.convert(a.trunc())),
        "CEIL" => of(|f, [a]| f.convert(a.ceil())),
        "FLOOR" => of(|f, [a]| f.convert(a.floor())),
        "RNDNE" => of(|f, [a]| f.convert(a.round_ties_even())),
        "FRACT" => of(|f, [a]| f.subtract(a, a.floor())),

        "ADD_PREV" => chained(|f, [a, _], later| f.add(a, later)),
        "MULADD_PREV" | "MULADD_IEEE_PREV" => {
            chained(move |f, [a, b], later| multiply_add(f, [a, b, later]))
        }
        "MUL_PREV" | "MUL_IEEE_PREV" => single(move |lane| {
            let factor = lane.singles::<2>()[usize::from(lane.choice("previous_factor") == 0)];
            product(lane.inputs.single, factor, later_single(lane, 2))
        }),
        "DOT" | "DOT_IEEE" => single(move |lane| {
            let [a, b] = lane.singles();
            let total = multiply_add(lane.inputs.single, [a, b, later_single(lane, 1)]);
            erring(lane, total)
        }),
        "DOT4" | "DOT4_IEEE" => single(move |lane| {
            let f = lane.inputs.single;
            let products = from_w_down(lane).map(|[a, b]| kept(f, product(f, a, b)));
            let [w, rest @ ..] = products;
            erring(
                lane,
                (rest.into_iter()).fold(w, |total, term| sum(f, total, term)),
            )
        }),
        "MAX4" => single(|lane| {
            let [w, rest @ ..] = from_w_down(lane).map(|[a]| a);
            rest.into_iter().fold(w, greater)
        }),
        "CUBE" => single(move |lane| {
            let [[y], [x], _, [z]] = from_w_down(lane);
            let face = Face::toward(x, y, z);
            let twice_major = lane.inputs.single.scale(face.major, 1);
            [face.t, face.s, twice_major, face.number][slot]
        }),
        _ => {
            return (comparison(name).or_else(|| conversion(name, slot)))
                .or_else(|| approximate(name));
        }
    })
}

fn comparison(name: &str) -> Option<Formula> {
    if let Some(holds) = name.strip_prefix("CND").and_then(relation::<f64>) {
        // llc selects integers with these too, so they cannot flush what they select.
        return Some(moved(move |lane| {
            let ([test], [_, a, b]) = (lane.singles(), lane.words());
            if holds(&test, &0.0) { a } else { b }
        }));
    }
    let test = name.strip_prefix("SET")?;
    let holds = relation::<f64>(test.strip_suffix("_DX10").unwrap_or(test))?;
    let decide = move |[a, b]: [f64; 2]| holds(&a, &b);
    Some(match test.ends_with("_DX10") {
        true => bits(move |lane| all_if(decide(lane.singles()))),
        false => of(move |_, sources| f64::from(decide(sources))),
    })
}

fn conversion(name: &str, slot: usize) -> Option<Formula> {
    let from_word = |value: Box<dyn Fn(u32) -> f64>| {
        single(move |lane| lane.inputs.single.convert(value(lane.words::<1>()[0])))
    };
    let byte = |number: u32| from_word(Box::new(move |a| ((a >> (8 * number)) as u8).into()));
    Some(match name {
        "INT_TO_FLT" => from_word(Box::new(|a| (a as i32).into())),
        "UINT_TO_FLT" => from_word(Box::new(f64::from)),
        "OFFSET_TO_FLT" => from_word(Box::new(|a| f64::from((a as i32) << 28 >> 28) / 16.0)),
        "FLT16_TO_FLT32" => from_word(Box::new(|a| Format::F16.decode(a.into()))),
        "UBYTE0_FLT" => byte(0),
        "UBYTE1_FLT" => byte(1),
        "UBYTE2_FLT" => byte(2),
        "UBYTE3_FLT" => byte(3),

        "FLT32_TO_FLT16" => bits(|lane| to_half(lane, lane.inputs.single.rounding)),
        "FLT32_TO_FLT16_RTZ" => bits(|lane| to_half(lane, Rounding::TowardZero)),
        "FLT_TO_INT" if slot == FIFTH_SLOT => bits(|lane| to_integer(lane, Rounding::TowardZero)),
        "FLT_TO_INT" => bits(|lane| to_integer(lane, lane.inputs.single.rounding)),
        "FLT_TO_INT_FLOOR" => bits(|lane| floor_to_integer(lane, 0.0)),
        "FLT_TO_INT_RPI" => bits(|lane| floor_to_integer(lane, 0.5)),
        "FLT_TO_UINT" => bits(|lane| lane.singles::<1>()[0] as u32),
        "FLT_TO_UINT4" => {
            bits(|lane| u32::from_be_bytes(from_w_down(lane).map(|[a]| a as u32 as u8)))
        }
        _ => return None,
    })
}

fn approximate(name: &str) -> Option<Formula> {
    let (stem, infinity) = name.split_once('_').unwrap_or((name, "IEEE"));
    let (function, fixed_point) = match stem {
        "EXP" => ("exp", 0.0),
        "LOG" => ("log", 1.0),
        "RECIP" => ("rcp", 1.0),
        "RECIPSQRT" => ("rsq", 1.0),
        "SQRT" => ("sqrt", 1.0),
        "SIN" => ("sin", f64::NAN),
        "COS" => ("cos", f64::NAN),
        _ => return None,
    };
    let is_angle = fixed_point.is_nan();
    let infinity = match infinity {
        "IEEE" => f64::INFINITY,
        "CLAMPED" => GREATEST,
        "FF" => 0.0,
        _ => return None,
    };
    let keeps_positive_infinity = stem == "LOG";
    let reference = Approximation::named(function, Format::F32, 0, true)?;
    Some(single(move |lane| {
        let (f, [a]) = (lane.inputs.single, lane.singles());
        if is_angle && a.abs() > MOST_TURNS {
            return reference.of(f, 0.0);
        }
        match reference.of(f, a) {
            f64::INFINITY if keeps_positive_infinity => f64::INFINITY,
            value if value.is_infinite() => infinity.copysign(value),
            value if a == fixed_point => value,
            value => erring(lane, value),
        }
    }))
}

fn of<const N: usize>(function: impl Fn(Arithmetic, [f64; N]) -> f64 + 'static) -> Formula {
    single(move |lane| function(lane.inputs.single, lane.singles()))
}

/// It also takes the result of Z if it is in X, or of W if it is in Y.
fn chained(function: impl Fn(Arithmetic, [f64; 2], f64) -> f64 + 'static) -> Formula {
    single(move |lane| function(lane.inputs.single, lane.singles(), later_single(lane, 2)))
}

fn later_single(lane: &Lane<'_>, distance: usize) -> f64 {
    lane.inputs.single.read(lane.later(distance).into())
}

fn from_w_down<const N: usize>(lane: &Lane<'_>) -> [[f64; N]; 4] {
    [3, 2, 1, 0].map(|slot| lane.in_slot(slot).singles())
}

/// As one instruction would write it, and the next would read it.
fn kept(f: Arithmetic, value: f64) -> f64 {
    f.read(f.write(value))
}

fn sum(f: Arithmetic, earlier_result: f64, term: f64) -> f64 {
    f.add(kept(f, earlier_result), term)
}

fn greater(a: f64, b: f64) -> f64 {
    if a >= b { a } else { b }
}

fn is_only_number(a: f64, other: f64) -> bool {
    !a.is_nan() && other.is_nan()
}

fn erring(lane: &Lane<'_>, value: f64) -> f64 {
    let (exact, error) = (value as f32, lane.choice("r600_approximation") as u32);
    match exact.is_normal() {
        true => Format::F32.decode(exact.to_bits().wrapping_add(error).into()),
        false => value,
    }
}

fn to_half(lane: &Lane<'_>, rounding: Rounding) -> u32 {
    let half = Arithmetic {
        rounding,
        ..Arithmetic::nearest(Format::F16)
    };
    half.write(half.convert(lane.singles::<1>()[0])) as u32
}

fn to_integer(lane: &Lane<'_>, rounding: Rounding) -> u32 {
    let whole = rounding.to_integer(lane.singles::<1>()[0]);
    let fits = whole.is_nan() || f64::from(whole as i32) == whole;
    match lane.choice("r600_conversion_overflow") {
        chosen @ 1.. if !fits => chosen as u32,
        _ => whole as i32 as u32,
    }
}

/// A NaN counts as the infinity of its sign.
fn floor_to_integer(lane: &Lane<'_>, addend: f64) -> u32 {
    let [a] = lane.singles();
    let number = if a.is_nan() {
        f64::INFINITY.copysign(a)
    } else {
        a
    };
    (number + addend).floor() as i32 as u32
}
