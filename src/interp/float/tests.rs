use fastrand::Rng;
use half::{bf16, f16};

use super::small::narrow;
use super::*;

const CASES: usize = 20_000;

/// Mostly near each other or near the ends of the range, where rounding has most to do.
fn number(rng: &mut Rng, format: Format) -> f64 {
    let top = format.infinity_bits() >> format.fraction_bits;
    let exponent = match rng.u8(..4) {
        0 => rng.u64(..3),
        1 => top - 1 - rng.u64(..2),
        2 => top / 2 + rng.u64(..3),
        _ => rng.u64(..top),
    };
    let fraction = (rng.u64(..) << rng.u32(..format.fraction_bits)) % format.normal_bits();
    let sign = format.sign_bit() * rng.u64(..2);
    format.decode(sign | exponent << format.fraction_bits | fraction)
}

fn rounding(rounding: Rounding, format: Format) -> Arithmetic {
    Arithmetic {
        rounding,
        ..Arithmetic::nearest(format)
    }
}

#[test]
fn every_half_is_decoded_as_a_library_does_it() {
    for bits in 0..=u16::MAX {
        let values = [
            f16::from_bits(bits).to_f64(),
            bf16::from_bits(bits).to_f64(),
        ];
        for (format, expected) in [Format::F16, Format::BF16].into_iter().zip(values) {
            let value = format.decode(bits.into());
            assert!(value.to_bits() == expected.to_bits() || value.is_nan() && expected.is_nan());
            assert_eq!(format.encode(value), u64::from(bits));
        }
    }
}

#[test]
fn small_formats_have_the_ranges_of_the_manuals() {
    for (format, greatest, least) in [
        (Format::FP8, 448.0, 0.001953125),
        (Format::BF8, 57344.0, 1.0 / 65536.0),
        (Format::CDNA3_FP8, 240.0, 0.0009765625),
        (Format::CDNA3_BF8, 57344.0, 1.0 / 131072.0),
        (Format::FP6, 7.5, 0.125),
        (Format::BF6, 28.0, 0.0625),
        (Format::FP4, 6.0, 0.5),
    ] {
        assert_eq!((format.greatest(), format.decode(1)), (greatest, least));
        for bits in (0..1 << format.bits()).filter(|bits| !format.decode(*bits).is_nan()) {
            let value = format.decode(bits);
            assert_eq!(narrow(format, value, 0, Rounding::NearestEven, false), bits);
        }
    }
}

#[test]
fn rounding_to_nearest_agrees_with_the_host() {
    let mut rng = Rng::with_seed(1);
    let [single, double] = [Format::F32, Format::F64].map(Arithmetic::nearest);
    for _ in 0..CASES {
        let [a, b, c] = [(); 3].map(|()| number(&mut rng, Format::F64));
        let ours = [
            double.add(a, b),
            double.multiply(a, b),
            double.fused(a, b, c),
            single.convert(a),
        ];
        let hosts = [a + b, a * b, a.mul_add(b, c), (a as f32).into()];
        assert_eq!(
            ours.map(f64::to_bits),
            hosts.map(f64::to_bits),
            "{a:e} {b:e} {c:e}"
        );

        let [a, b, c] = [(); 3].map(|()| number(&mut rng, Format::F32));
        let host = (a as f32).mul_add(b as f32, c as f32);
        assert_eq!(
            single.write(single.fused(a, b, c)),
            u64::from(host.to_bits()),
            "{a:e} {b:e} {c:e}"
        );
    }
}

#[test]
fn directed_roundings_give_the_neighbours_of_the_exact_result() {
    let mut rng = Rng::with_seed(2);
    let directions = [Rounding::Down, Rounding::Up, Rounding::TowardZero];
    for _ in 0..CASES {
        // An f64 holds the product of two f32s.
        let [a, b] = [(); 2].map(|()| number(&mut rng, Format::F32));
        let [down, up, inward] = directions.map(|way| rounding(way, Format::F32).multiply(a, b));
        let next = if down == a * b {
            down
        } else {
            (down as f32).next_up().into()
        };
        assert!(down <= a * b && a * b <= up && up == next, "{a:e} {b:e}");
        assert_eq!(inward, if a * b < 0.0 { up } else { down });
    }
}

#[test]
fn a_term_too_small_to_keep_still_directs_the_rounding() {
    let tiny = f64::MIN_POSITIVE;
    assert_eq!(
        rounding(Rounding::Up, Format::F64).add(1.0, tiny),
        1f64.next_up()
    );
    assert_eq!(
        rounding(Rounding::Down, Format::F64).add(1.0, -tiny),
        1f64.next_down()
    );
    assert!(
        rounding(Rounding::Down, Format::F64)
            .add(1.0, -1.0)
            .is_sign_negative()
    );
}
