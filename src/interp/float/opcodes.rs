//! The float opcodes, whatever their unit and their types. An entry is a function of the sources in
//! the order of the text. Vega §12.7, §12.8 and §12.12, RDNA4 §16.7, §16.8 and §16.12.

use super::approximate::segment_of_two_over_pi;
use super::extreme::{Extremes, Nans};
use super::{Approximation, Arithmetic, Format, INVALID, Rounding, division, first_nan};
use crate::codec::Kind;
use crate::interp::operation::Operation;

pub struct Entry {
    /// It rounds a float result itself.
    pub function: Box<dyn Fn(Arithmetic, [f64; 4]) -> f64>,
    pub denormals: Denormals,
    /// It gets its sources as they are, and its result is not flushed for it.
    pub flushes_for_itself: bool,
    /// In place of MODE's.
    pub rounding: Option<Rounding>,
    /// The manuals say which NaN it gives.
    pub has_exact_nans: bool,
}

#[derive(Clone, Copy)]
pub enum Denormals {
    ByMode,
    /// Whatever MODE says, if they are of this format.
    FlushedIn(Format),
    Kept,
    KeptInSources,
    KeptInResult,
}

/// `format` is the result's, or the first source's if the result is an integer.
pub fn entry(op: &Operation<'_>, stem: &str, format: Format) -> Option<Entry> {
    arithmetic(op, stem, format)
        .or_else(|| extreme(op, stem))
        .or_else(|| conversion(op, stem))
        .or_else(|| approximation(op, stem, format))
        .or_else(|| cube(stem))
}

fn arithmetic(op: &Operation<'_>, stem: &str, format: Format) -> Option<Entry> {
    let flushed = Denormals::FlushedIn(format);
    let is_f16 = format == Format::F16;
    Some(match stem {
        "add" => new(|f, [a, b, ..]| f.add(a, b)),
        "sub" => new(|f, [a, b, ..]| f.subtract(a, b)),
        "subrev" => new(|f, [a, b, ..]| f.subtract(b, a)),
        "mul" => new(|f, [a, b, ..]| f.multiply(a, b)),
        "mul_legacy" => new(|f, [a, b, ..]| legacy_product(f, a, b)),
        "mullit" => new(|f, [a, b, c, _]| lit_product(f, a, b, c)),

        // On f16, `legacy` is only about the other half of the register.
        "fma_legacy" | "fmac_legacy" if !is_f16 => {
            new(|f, [a, b, c, _]| legacy_fused(f, a, b, c)).with(flushed)
        }
        "mad_legacy" | "mac_legacy" if !is_f16 => {
            new(|f, [a, b, c, _]| legacy_multiply_add(f, a, b, c)).with(flushed)
        }
        "fma" | "fmac" | "fmaak" | "fmamk" | "fma_legacy" => {
            new(|f, [a, b, c, _]| f.fused(a, b, c))
        }
        "mad" | "mac" | "madak" | "madmk" | "mad_legacy" => {
            new(|f, [a, b, c, _]| multiply_add(f, a, b, c)).with(flushed)
        }

        "trunc" => integral(Rounding::TowardZero),
        "ceil" => integral(Rounding::Up),
        "floor" => integral(Rounding::Down),
        "rndne" => integral(Rounding::NearestEven),
        // LLVM's `hasFractBug`.
        "fract" if !op.since("gfx7") => new(|f, [a, ..]| f.subtract(a, a.floor())),
        "fract" => new(|f, [a, ..]| fraction(f, a)),
        "ldexp" => new(|f, [a, power, ..]| f.scale(a, power as i32)),
        // CLRX's notes on GFX6, where LLVM works around the same.
        "frexp_exp" if !op.since("gfx7") => new(|_, [a, ..]| {
            if a.is_finite() {
                split(a).1.into()
            } else {
                -1.0
            }
        }),
        "frexp_mant" if !op.since("gfx7") => {
            new(|_, [a, ..]| if a.is_infinite() { INVALID } else { split(a).0 })
        }
        "frexp_exp" => new(|_, [a, ..]| split(a).1.into()),
        "frexp_mant" => new(|_, [a, ..]| split(a).0),

        "div_scale" => new(|f, [a, below, above, _]| division::scale(f, a, below, above)),
        "div_fmas" => new(|f, [a, b, c, flag]| division::fused(f, [a, b, c], flag != 0.0))
            .with(Denormals::KeptInSources),
        "div_fixup" | "div_fixup_legacy" => {
            new(|f, [a, below, above, _]| division::fix_up(f, a, below, above))
                .flushing_for_itself()
                .exact()
        }
        "trig_preop" => new(|_, [a, segment, ..]| segment_of_two_over_pi(a, segment as u32)),
        _ => return None,
    })
}

fn extreme(op: &Operation<'_>, stem: &str) -> Option<Entry> {
    let pick: fn(Extremes, [f64; 4]) -> f64 = match stem.trim_end_matches("_num") {
        "min" | "minimum" => |e, [a, b, ..]| e.min(a, b),
        "max" | "maximum" => |e, [a, b, ..]| e.max(a, b),
        "min3" | "minimum3" => |e, [a, b, c, _]| e.min(e.min(a, b), c),
        "max3" | "maximum3" => |e, [a, b, c, _]| e.max(e.max(a, b), c),
        "minmax" | "minimummaximum" => |e, [a, b, c, _]| e.max(e.min(a, b), c),
        "maxmin" | "maximumminimum" => |e, [a, b, c, _]| e.min(e.max(a, b), c),
        "med3" => |e, [a, b, c, _]| e.median(a, b, c),
        "min_legacy" => |_, [a, b, ..]| if a < b { a } else { b },
        "max_legacy" => |_, [a, b, ..]| if a >= b { a } else { b },
        _ => return None,
    };
    let nans = match () {
        () if stem.contains("imum") => Nans::Win,
        () if op.since("gfx12") => Nans::Lose,
        () if op.since("gfx11") => Nans::Gfx11,
        () => Nans::BeforeGfx11,
    };
    // LLVM's `supportsMinMaxDenormModes`.
    let denormals = if op.since("gfx9") {
        Denormals::KeptInResult
    } else {
        Denormals::Kept
    };
    let function =
        move |Arithmetic { is_ieee, .. }, sources| pick(Extremes { nans, is_ieee }, sources);
    Some(new(function).with(denormals).exact())
}

/// One with a pair for its result is applied to each source in turn.
fn conversion(op: &Operation<'_>, stem: &str) -> Option<Entry> {
    let convert = || new(|f, [a, ..]| f.convert(a));
    let result = op.result_type?;
    Some(match stem {
        "cvt_pk" | "cvt_pkaccum" if result.element_bits == 8 => new(|f, [a, byte, rest, _]| {
            let mut bytes = (rest as u32).to_le_bytes();
            bytes[byte as usize % 4] = f.rounding.to_integer(a) as u8;
            u32::from_le_bytes(bytes).into()
        }),
        "cvt" | "cvt_pk" if !result.is_float() => new(|_, [a, ..]| a),
        // It is only a shift (CDNA4 §12.8).
        "cvt" if op.name == "v_cvt_f32_bf16" => new(|_, [a, ..]| a).with(Denormals::Kept).exact(),
        "cvt" => convert(),
        "cvt_pk" => convert().rounding(Rounding::NearestEven),
        "cvt_pkrtz" | "cvt_pk_rtz" => convert().rounding(Rounding::TowardZero),
        "pack" => new(|f, [a, ..]| f.copy(a))
            .with(Denormals::KeptInResult)
            .exact(),
        "cvt_flr" => new(|_, [a, ..]| floor_or_limit(a)),
        "cvt_rpi" => new(|_, [a, ..]| floor_or_limit(if a.is_nan() { a } else { a + 0.5 })),
        "cvt_norm" | "cvt_pknorm" => {
            let one = f64::from(u16::MAX >> u8::from(result.kind == Kind::Signed));
            new(move |_, [a, ..]| (a.clamp(-1.0, 1.0) * one).round_ties_even())
        }
        "cvt_off" => new(|_, [a, ..]| f64::from((a as u32 as i32) << 28 >> 28) / 16.0),
        _ => return None,
    })
}

/// In place of an infinity, `clamp` gives the greatest number and `legacy` gives zero, which is
/// +0 for either zero (Southern Islands §11.8).
fn approximation(op: &Operation<'_>, stem: &str, format: Format) -> Option<Entry> {
    let (name, limit) = match stem.rsplit_once('_') {
        Some((name, "clamp")) => (name, format.greatest()),
        Some((name @ ("rcp" | "rsq"), "legacy")) => (name, 0.0),
        Some((name, "legacy")) => (name, f64::INFINITY),
        _ => (stem, f64::INFINITY),
    };
    let error = op.choice("approximation") as i64;
    let approximation = Approximation::named(name, format, error, op.since("gfx9"))?;
    let entry = new(move |f, [a, ..]| match approximation.of(f, a) {
        _ if a == 0.0 && limit == 0.0 => 0.0,
        value if value.is_infinite() => limit.copysign(value),
        value => value,
    });
    Some(match name {
        "sin" | "tanh" => entry,
        _ => entry.with(Denormals::FlushedIn(Format::F32)),
    })
}

/// The face of a cube map that a direction points at.
pub struct Face {
    pub number: f64,
    pub s: f64,
    pub t: f64,
    pub major: f64,
}

fn cube(stem: &str) -> Option<Entry> {
    let part: fn(Arithmetic, Face) -> f64 = match stem {
        "cubeid" => |_, face| face.number,
        "cubesc" => |f, face| f.copy(face.s),
        "cubetc" => |f, face| f.copy(face.t),
        "cubema" => |f, face| match face.major {
            nan if nan.is_nan() => f.copy(nan),
            major => f.fused(major, 2.0, 0.0),
        },
        _ => return None,
    };
    let entry = new(move |f, [x, y, z, _]| part(f, Face::toward(x, y, z)));
    Some(
        entry
            .with(Denormals::FlushedIn(Format::F32))
            .flushing_for_itself()
            .exact(),
    )
}

impl Face {
    /// Denormals are zeros to the comparisons, but a coordinate is copied as it is.
    pub fn toward(x: f64, y: f64, z: f64) -> Face {
        let flushed = |axis| Format::F32.flushed(axis);
        let along = |axis, value: f64| if flushed(axis) < 0.0 { -value } else { value };
        let reaches = |axis, other| flushed(axis).abs() >= flushed(other).abs();
        let (positive, s, t, major) = if reaches(z, x) && reaches(z, y) {
            (4, along(z, x), -y, flushed(z))
        } else if reaches(y, x) {
            (2, x, along(y, z), flushed(y))
        } else {
            (0, along(x, -z), -y, flushed(x))
        };
        Face {
            number: (positive + u8::from(major < 0.0)).into(),
            s,
            t,
            major,
        }
    }
}

fn new(function: impl Fn(Arithmetic, [f64; 4]) -> f64 + 'static) -> Entry {
    Entry {
        function: Box::new(function),
        denormals: Denormals::ByMode,
        flushes_for_itself: false,
        rounding: None,
        has_exact_nans: false,
    }
}

impl Entry {
    fn with(self, denormals: Denormals) -> Entry {
        Entry { denormals, ..self }
    }

    fn rounding(self, rounding: Rounding) -> Entry {
        let rounding = Some(rounding);
        Entry { rounding, ..self }
    }

    fn flushing_for_itself(self) -> Entry {
        Entry {
            flushes_for_itself: true,
            ..self
        }
    }

    fn exact(self) -> Entry {
        Entry {
            has_exact_nans: true,
            ..self
        }
    }
}

/// Zero times anything is +0.
pub fn legacy_product(float: Arithmetic, a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 {
        0.0
    } else {
        float.multiply(a, b)
    }
}

/// The formula from RDNA3 on gives `c` itself. RDNA2 and LLVM add +0, which changes a -0.
fn legacy_fused(float: Arithmetic, a: f64, b: f64, c: f64) -> f64 {
    if a == 0.0 || b == 0.0 {
        float.add(0.0, c)
    } else {
        float.fused(a, b, c)
    }
}

pub fn lit_product(float: Arithmetic, a: f64, b: f64, c: f64) -> f64 {
    let least = -float.format.greatest();
    if b > least && c > 0.0 {
        legacy_product(float, a, b)
    } else {
        least
    }
}

/// The product is rounded, and flushed, before it is added.
fn multiply_add(float: Arithmetic, a: f64, b: f64, c: f64) -> f64 {
    first_nan(&[a, b, c]).unwrap_or_else(|| float.add(float.multiply(a, b), c))
}

fn legacy_multiply_add(float: Arithmetic, a: f64, b: f64, c: f64) -> f64 {
    float.add(legacy_product(float, a, b), c)
}

fn integral(rounding: Rounding) -> Entry {
    new(move |_, [a, ..]| first_nan(&[a]).unwrap_or_else(|| rounding.to_integer(a)))
}

/// Against the manuals, a NaN saturates by its sign, as CLRX and AMD's rocjitsu found.
fn floor_or_limit(a: f64) -> f64 {
    if a.is_nan() {
        f64::INFINITY.copysign(a)
    } else {
        a.floor()
    }
}

/// Rounding never takes it to 1.
fn fraction(float: Arithmetic, a: f64) -> f64 {
    let format = float.format;
    match float.subtract(a, a.floor()) {
        1.0 => format.decode(format.encode(1.0) - 1),
        fraction => fraction,
    }
}

/// As C's `frexp`.
fn split(a: f64) -> (f64, i32) {
    if a.is_finite() {
        libm::frexp(a)
    } else {
        (first_nan(&[a]).unwrap_or(a), 0)
    }
}
