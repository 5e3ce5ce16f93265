//! What a float opcode does around its own function: it reads its sources, and then flushes, scales
//! and clamps its result. Vega §6.2.2, RDNA3 §7.2.3.1, RDNA4 §7.2.3.1.

use smallvec::SmallVec;

use super::opcodes::{self, Denormals, Entry};
use super::{Arithmetic, Format, is_signalling};
use crate::codec::{Kind, Type};
use crate::interp::integer;
use crate::interp::operation::{Operation, Refusal};

const DX10_CLAMP: u32 = 1 << 8;

/// An opcode with its modifiers: a function from MODE and the bits of the sources to those of the
/// result.
pub struct Formula {
    entry: Entry,
    sources: SmallVec<[Number; 4]>,
    result: Number,
    /// The result has two halves, one from each of two sources.
    is_pair: bool,
    /// The opcode computes in f32, whatever its result is.
    is_rounded_twice: bool,
    /// A bf16 source is widened first, and so flushed as an f32. CDNA5's formula of `v_fma_mixhi_bf16`.
    is_mixed: bool,
    /// GFX6 and GFX7 only convert to and from f16, by the rounding of f32 and with no flushing.
    has_f16_mode: bool,
    finish: Finish,
}

/// How an operand's bits stand for a value. Integers have at most 32 bits, so an f64 holds them.
#[derive(Clone, Copy)]
enum Number {
    Float(Format),
    Integer { bits: u32, is_signed: bool },
}

/// What happens to a float result once it is rounded.
#[derive(Clone, Copy)]
pub struct Finish {
    /// The choice for the freedom `nan_bits`.
    nan_bits: u64,
    /// The power of two that `omod` stands for.
    power: i32,
    pub clamps: bool,
    /// GFX12 drops MODE's IEEE and DX10_CLAMP bits.
    is_gfx12: bool,
    /// GFX9 adds FP16_OVFL.
    can_saturate: bool,
}

/// An opcode's name without its unit and its types: `frexp_exp` for `v_frexp_exp_i32_f32`.
pub fn stem(opcode: &str) -> &str {
    let mut units = ["v_s_", "v_pk_", "v_", "s_"].into_iter();
    let name = units.find_map(|unit| opcode.strip_prefix(unit));
    let mut name = name.unwrap_or(opcode);
    while let Some((rest, last)) = name.rsplit_once('_')
        && (Type::parse(last).is_some() || last == "b32")
    {
        name = rest;
    }
    name
}

impl Formula {
    /// For the types that the operation has now. A source beyond them has the result's.
    pub fn new(op: &mut Operation<'_>, stem: &str) -> Result<Formula, Refusal> {
        let result = op.result_type.ok_or(Refusal::Opcode)?;
        let source = |index| op.input_types.get(index).copied().unwrap_or(result);
        if !result.is_float() && !source(0).is_float() {
            return Err(Refusal::Opcode);
        }
        let sources = (0..op.inputs.len())
            .map(|index| Number::of(source(index)))
            .collect();
        let format = Format::of(result).or(Format::of(source(0)));
        let entry = format.and_then(|format| opcodes::entry(op, stem, format));
        let entry = entry.ok_or(Refusal::Opcode)?;
        let (is_pair, mut finish) = (result.elements == 2, Finish::claim(op));
        // CDNA5 §7.2.3.1 says which results ignore the modifiers.
        if is_pair || op.name.starts_with("v_pk_") || format == Some(Format::BF16) {
            finish.power = 0;
        }
        let is_bf16_transcendental = format == Some(Format::BF16) && op.inputs.len() == 1;
        if is_bf16_transcendental || stem.starts_with("cvt_pk") && op.since("gfx1250") {
            finish.clamps = false;
        }
        if entry.has_exact_nans {
            finish.nan_bits = 0;
        }
        let result = match result.elements {
            1 | 2 => result,
            _ => Type::unsigned(result.bits()),
        };
        Ok(Formula {
            entry,
            sources,
            result: Number::of(result),
            is_pair,
            is_rounded_twice: false,
            is_mixed: op.name.contains("_mix"),
            has_f16_mode: op.since("gfx8"),
            finish,
        })
    }

    /// Converts its f32 result to a 16-bit format.
    pub fn narrowed_to(self, format: Format) -> Formula {
        Formula {
            result: Number::Float(format),
            is_rounded_twice: true,
            ..self
        }
    }

    /// Whether a result that is a normal number is left as it was rounded.
    pub fn is_unmodified(&self) -> bool {
        self.finish.power == 0 && !self.finish.clamps
    }

    pub fn evaluate(&self, mode: u32, bits: [u64; 4]) -> u64 {
        self.of_values(mode, self.read(mode, bits))
    }

    pub fn of_values(&self, mode: u32, sources @ [_, second, ..]: [f64; 4]) -> u64 {
        let low = self.element(mode, sources);
        if self.is_pair {
            low | self.element(mode, [second; 4]) << 16
        } else {
            low
        }
    }

    pub fn read(&self, mode: u32, bits: [u64; 4]) -> [f64; 4] {
        let mut values = [0.0; 4];
        for ((value, source), word) in values.iter_mut().zip(&self.sources).zip(bits) {
            *value = match *source {
                Number::Float(Format::BF16) if self.is_mixed => {
                    (self.arithmetic(Format::F32, mode)).read((word & 0xffff) << 16)
                }
                Number::Float(format) => self.at_edge(self.arithmetic(format, mode)).read(word),
                Number::Integer { bits, is_signed } => {
                    integer::element(word as u32, 0, bits, is_signed) as f64
                }
            };
        }
        values
    }

    fn element(&self, mode: u32, sources: [f64; 4]) -> u64 {
        match self.result {
            Number::Float(format) => {
                let mut float = self.arithmetic(format, mode);
                let finish = self.finish.in_mode(float, mode);
                float.flushes_results |= finish.power != 0;
                let value = if self.is_rounded_twice {
                    float.convert((self.entry.function)(
                        self.arithmetic(Format::F32, mode),
                        sources,
                    ))
                } else {
                    (self.entry.function)(float, sources)
                };
                finish.write(self.at_edge(float), mode, value)
            }
            // It is truncated and saturated, and a NaN gives 0.
            Number::Integer { bits, is_signed } => {
                let value = (self.entry.function)(self.arithmetic(Format::F32, mode), sources);
                let (least, greatest) = integer::range(bits, is_signed);
                ((value as i64).clamp(least, greatest) & (greatest - least)) as u64
            }
        }
    }

    /// For reading the sources and writing the result.
    fn at_edge(&self, float: Arithmetic) -> Arithmetic {
        if self.entry.flushes_for_itself {
            float.keeping_denormals()
        } else {
            float
        }
    }

    #[inline(always)]
    fn arithmetic(&self, format: Format, mode: u32) -> Arithmetic {
        let mut float = self.finish.arithmetic(format, mode);
        if format == Format::F16 && !self.has_f16_mode {
            float.rounding = Arithmetic::in_mode(Format::F32, mode).rounding;
            float = float.keeping_denormals();
        }
        let (flushes_sources, flushes_results) = match self.entry.denormals {
            Denormals::FlushedIn(flushed) if flushed == format => (true, true),
            Denormals::ByMode | Denormals::FlushedIn(_) => {
                (float.flushes_sources, float.flushes_results)
            }
            Denormals::Kept => (false, false),
            Denormals::KeptInSources => (false, float.flushes_results),
            Denormals::KeptInResult => (float.flushes_sources, false),
        };
        Arithmetic {
            rounding: self.entry.rounding.unwrap_or(float.rounding),
            flushes_sources,
            flushes_results,
            ..float
        }
    }
}

impl Number {
    fn of(ty: Type) -> Number {
        let integer = Number::Integer {
            bits: ty.element_bits.min(32),
            is_signed: ty.kind == Kind::Signed,
        };
        Format::of(ty).map_or(integer, Number::Float)
    }
}

impl Finish {
    pub fn claim(op: &mut Operation<'_>) -> Finish {
        Finish {
            nan_bits: op.choice("nan_bits"),
            power: match op.claim_field("omod") {
                Some(3) => -1,
                omod => omod.unwrap_or(0) as i32,
            },
            clamps: op.claim("clamp"),
            is_gfx12: op.since("gfx12"),
            can_saturate: op.since("gfx9"),
        }
    }

    /// As MODE has it on this target.
    #[inline(always)]
    pub fn arithmetic(self, format: Format, mode: u32) -> Arithmetic {
        let float = Arithmetic::in_mode(format, mode);
        Arithmetic {
            is_ieee: float.is_ieee || self.is_gfx12,
            saturates: float.saturates && self.can_saturate,
            ..float
        }
    }

    /// Before GFX12, `omod` acts only outside IEEE mode, and where denormal results are flushed.
    pub fn in_mode(self, float: Arithmetic, mode: u32) -> Finish {
        let flushes =
            float.flushes_results || Arithmetic::in_mode(float.format, mode).flushes_results;
        let obeys = self.is_gfx12 || !float.is_ieee && flushes;
        let power = if obeys { self.power } else { 0 };
        Finish { power, ..self }
    }

    pub fn write(self, float: Arithmetic, mode: u32, mut value: f64) -> u64 {
        if value.is_nan() {
            value = self.chosen_nan(float, value);
        } else if self.power != 0 {
            let flushing = Arithmetic {
                flushes_results: true,
                ..float
            };
            value = match float.format.flushed(value) {
                0.0 => 0.0,
                _ => flushing.scale(value, self.power),
            };
        }
        if self.clamps && (!value.is_nan() || self.is_gfx12 || mode & DX10_CLAMP != 0) {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        float.write(value)
    }

    fn chosen_nan(self, float: Arithmetic, nan: f64) -> f64 {
        let format = float.format;
        let chosen = format.decode(format.encode(nan) ^ self.nan_bits);
        if chosen.is_nan() && !(float.is_ieee && is_signalling(chosen)) {
            chosen
        } else {
            nan
        }
    }
}
