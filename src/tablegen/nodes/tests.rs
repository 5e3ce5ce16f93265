//! The definitions against Rust's own arithmetic, which shares no code with them.

use super::{Definition, float};
use crate::tablegen::{Input, Lane, Meaning, rules};
use crate::term::{Template, Term, Terms};

/// `None` is poison or undefined behaviour.
type Reference = fn(u32, u32, u32) -> Option<u32>;

fn s(x: u32) -> i32 {
    x as i32
}

fn u24(x: u32) -> i64 {
    (x & 0xff_ffff).into()
}

fn i24(x: u32) -> i64 {
    (s(x << 8) >> 8).into()
}

fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn median<T: Ord + Copy>(mut three: [T; 3]) -> T {
    three.sort();
    three[1]
}

fn signed_field(a: u32, offset: u32, width: u32) -> u32 {
    let shifted = i64::from(s(a)) >> (offset % 32);
    (shifted << 32 << (32 - width % 32))
        .checked_shr(64 - width % 32)
        .unwrap_or(0) as u32
}

fn halves([low, high]: [u16; 2]) -> u32 {
    u32::from(high) << 16 | u32::from(low)
}

fn selected(bytes: u64, selector: u8) -> u8 {
    match selector {
        0..8 => bytes.to_le_bytes()[usize::from(selector)],
        8..12 => (bytes.to_le_bytes()[usize::from(selector - 8) * 2 + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }
}

/// Over the bytes that are at least `least` in `b`.
fn byte_distance(a: u32, b: u32, least: u8) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    let counted = pairs.filter(|&(_, b)| b >= least);
    counted.map(|(a, b)| u32::from(a.abs_diff(b))).sum()
}

fn dot(words: [u32; 2], width: u32, is_signed: bool) -> i64 {
    let field = |word: u32, above: u32| match is_signed {
        true => i64::from(s(word << above) >> (32 - width)),
        false => i64::from(word << above >> (32 - width)),
    };
    let places = (0..32).step_by(width as usize);
    places
        .map(|at| field(words[0], at) * field(words[1], at))
        .sum()
}

fn saturated(value: i64) -> u32 {
    value.clamp(i32::MIN.into(), i32::MAX.into()) as u32
}

#[rustfmt::skip]
const CASES: &[(&str, Reference)] = &[
    ("(add A, (ineg (mul B, C)))", |a, b, c| Some(a.wrapping_sub(b.wrapping_mul(c)))),
    ("(sub (xor A, B), (or (and A, C), (not B)))", |a, b, c| Some((a ^ b).wrapping_sub(a & c | !b))),
    ("(mulhu A, B)", |a, b, _| Some(((u64::from(a) * u64::from(b)) >> 32) as u32)),
    ("(mulhs A, B)", |a, b, _| Some(((i64::from(s(a)) * i64::from(s(b))) >> 32) as u32)),
    ("(udiv A, B)", |a, b, _| a.checked_div(b)),
    ("(urem A, B)", |a, b, _| a.checked_rem(b)),
    ("(sdiv A, B)", |a, b, _| s(a).checked_div(s(b)).map(|x| x as u32)),
    ("(srem A, B)", |a, b, _| s(a).checked_rem(s(b)).map(|x| x as u32)),
    ("(select (seteq B, 0), 0, (udiv A, B))", |a, b, _| a.checked_div(b)),
    ("(shl A, B)", |a, b, _| a.checked_shl(b)),
    ("(srl A, B)", |a, b, _| a.checked_shr(b)),
    ("(sra A, B)", |a, b, _| s(a).checked_shr(b).map(|x| x as u32)),
    ("(zext (shl (i8 (trunc A)), B))", |a, b, _| (a as u8).checked_shl(b).map(u32::from)),
    ("(shl A, (i4 (trunc B)))", |a, b, _| Some(a << (b % 16))),
    ("(and (shl A, B), 0)", |_, b, _| (b < 32).then_some(0)),
    ("(rotl A, B)", |a, b, _| Some(a.rotate_left(b))),
    ("(rotr A, B)", |a, b, _| Some(a.rotate_right(b))),
    ("(fshl A, B, C)", |a, b, c| Some((pair(a, b) << (c % 32) >> 32) as u32)),
    ("(fshr A, B, C)", |a, b, c| Some((pair(a, b) >> (c % 32)) as u32)),
    ("(smin (smax A, B), C)", |a, b, c| Some(s(a).max(s(b)).min(s(c)) as u32)),
    ("(umin (umax A, B), C)", |a, b, c| Some(a.max(b).min(c))),
    ("(abs A)", |a, _, _| Some(s(a).unsigned_abs())),
    ("(abds A, B)", |a, b, _| Some(s(a).abs_diff(s(b)))),
    ("(abdu A, B)", |a, b, _| Some(a.abs_diff(b))),
    ("(uaddsat A, B)", |a, b, _| Some(a.saturating_add(b))),
    ("(usubsat A, B)", |a, b, _| Some(a.saturating_sub(b))),
    ("(saddsat A, B)", |a, b, _| Some(s(a).saturating_add(s(b)) as u32)),
    ("(ssubsat A, B)", |a, b, _| Some(s(a).saturating_sub(s(b)) as u32)),
    ("(bswap A)", |a, _, _| Some(a.swap_bytes())),
    ("(bitreverse A)", |a, _, _| Some(a.reverse_bits())),
    ("(ctpop (i64 (sext A)))", |a, _, _| Some(i64::from(s(a)).count_ones())),
    ("(ctlz A)", |a, _, _| Some(a.leading_zeros())),
    ("(cttz A)", |a, _, _| Some(a.trailing_zeros())),
    ("(ctlz_zero_undef A)", |a, _, _| (a != 0).then(|| a.leading_zeros())),
    ("(cttz_zero_undef A)", |a, _, _| (a != 0).then(|| a.trailing_zeros())),
    ("(trunc (i64 (anyext A)))", |a, _, _| Some(a)),
    ("(sext_inreg A, i8)", |a, _, _| Some(a as i8 as u32)),
    ("(zext (setcc A, B, SETLE))", |a, b, _| Some((s(a) <= s(b)).into())),
    ("(zext (setlt A, B))", |a, b, _| Some((s(a) < s(b)).into())),
    ("(zext (setuge A, B))", |a, b, _| Some((a >= b).into())),
    ("(zext (setugt A, B))", |a, b, _| Some((a > b).into())),
    ("(selectcc A, B, (shl A, C), B, SETNE)", |a, b, c| if a != b { a.checked_shl(c) } else { Some(b) }),
    ("(select (seteq (shl A, B), 0), C, C)", |_, b, c| (b < 32).then_some(c)),
    ("(and (freeze (shl A, B)), (and (undef), 0))", |_, _, _| Some(0)),
    ("(extractelt (v2i32 (build_vector A, (shl A, C))), B)", |a, b, c| [Some(a), a.checked_shl(c)].get(b as usize).copied()?),
    ("(bitconvert (insertelt (v4i8 (bitconvert A)), (trunc B), C))", |a, b, c| {
        let mut bytes = a.to_le_bytes();
        *bytes.get_mut(c as usize)? = b as u8;
        Some(u32::from_le_bytes(bytes))
    }),
    ("(bitconvert (shl (v2i16 (bitconvert A)), (v2i32 (build_vector B, 0))))",
        |a, b, _| (a as u16).checked_shl(b).map(|low| a & !0xffff | u32::from(low))),
    ("(bitconvert (fneg (fabs (f32 (bitconvert A)))))", |a, _, _| Some((-f32::from_bits(a).abs()).to_bits())),
    ("(bitconvert (fcopysign (f32 (bitconvert A)), (f32 (bitconvert B))))",
        |a, b, _| Some(f32::from_bits(a).copysign(f32::from_bits(b)).to_bits())),
    ("(AMDGPUbfe_u32 A, B, C)", |a, b, c| Some(a >> (b % 32) & ((1 << (c % 32)) - 1))),
    ("(AMDGPUbfe_i32 A, B, C)", |a, b, c| Some(if c % 32 == 0 { 0 } else { signed_field(a, b, c) })),
    ("(AMDGPUbfi A, B, C)", |a, b, c| Some(c ^ (a & (b ^ c)))),
    ("(AMDGPUbfm A, B)", |a, b, _| (1u32.checked_shl(a)? - 1).checked_shl(b)),
    ("(AMDGPUcarry A, B)", |a, b, _| Some(a.overflowing_add(b).1.into())),
    ("(AMDGPUborrow A, (AMDGPUdwordaddr B))", |a, b, _| Some(a.overflowing_sub(b).1.into())),
    ("(AMDGPUffbh_u32 A)", |a, _, _| Some(if a == 0 { !0 } else { a.leading_zeros() })),
    ("(AMDGPUffbh_u32 (i64 (zext A)))", |a, _, _| Some(if a == 0 { !0 } else { 32 + a.leading_zeros() })),
    ("(AMDGPUffbl_b32 A)", |a, _, _| Some(if a == 0 { !0 } else { a.trailing_zeros() })),
    ("(AMDGPUffbh_i32 A)", |a, _, _| Some(if a == 0 || a == !0 { !0 } else { a.leading_zeros() + a.leading_ones() })),
    ("(AMDGPUmul_u24 A, B)", |a, b, _| Some((u24(a) * u24(b)) as u32)),
    ("(trunc (srl (i64 (AMDGPUmul_i24 A, B)), 24))", |a, b, _| Some(((i24(a) * i24(b)) >> 24) as u32)),
    ("(AMDGPUmulhi_u24 A, B)", |a, b, _| Some(((u24(a) * u24(b)) >> 32) as u32)),
    ("(AMDGPUmulhi_i24 A, B)", |a, b, _| Some(((i24(a) * i24(b)) >> 32) as u32)),
    ("(AMDGPUmad_u24 A, B, C)", |a, b, c| Some((u24(a) * u24(b) + i64::from(c)) as u32)),
    ("(AMDGPUmad_i24 A, B, C)", |a, b, c| Some((i24(a) * i24(b) + i64::from(c)) as u32)),
    ("(AMDGPUsmin3 A, B, C)", |a, b, c| Some(s(a).min(s(b)).min(s(c)) as u32)),
    ("(AMDGPUsmax3 A, B, C)", |a, b, c| Some(s(a).max(s(b)).max(s(c)) as u32)),
    ("(AMDGPUumin3 A, B, C)", |a, b, c| Some(a.min(b).min(c))),
    ("(AMDGPUumax3 A, B, C)", |a, b, c| Some(a.max(b).max(c))),
    ("(AMDGPUsmed3 A, B, C)", |a, b, c| Some(median([s(a), s(b), s(c)]) as u32)),
    ("(AMDGPUumed3 A, B, C)", |a, b, c| Some(median([a, b, c]))),
    ("(AMDGPUsetcc A, B, SETLT)", |a, b, _| Some(u32::from(s(a) < s(b)) << 3)),
    ("(sext_or_trunc (i16 (zext_or_trunc (f32 (bitconvert A)))))", |a, _, _| Some(a as i16 as u32)),
    ("(extractelt (v2i32 (scalar_to_vector A)), 0)", |a, _, _| Some(a)),
    ("(extractelt (v8i32 (bitconvert (v4i64 (build_vector 0, 1, (zext A), 3)))), 4)", |a, _, _| Some(a)),
    ("(AMDGPUperm A, B, C)", |a, b, c| Some(u32::from_le_bytes(c.to_le_bytes().map(|x| selected(pair(a, b), x))))),
    ("(bitconvert (AMDGPUpk_i16_i32 A, B))", |a, b, _| Some(halves([a, b].map(|x| s(x).clamp(-0x8000, 0x7fff) as u16)))),
    ("(bitconvert (AMDGPUpk_u16_u32 A, B))", |a, b, _| Some(halves([a, b].map(|x| x.min(0xffff) as u16)))),
    ("(int_amdgcn_alignbyte A, B, C)", |a, b, c| Some((pair(a, b) >> (c % 4 * 8)) as u32)),
    ("(int_amdgcn_lerp A, B, C)", |a, b, c| {
        let [a, b, c] = [a, b, c].map(|x| x.to_le_bytes().map(u16::from));
        Some(u32::from_le_bytes([0, 1, 2, 3].map(|i| ((a[i] + b[i] + c[i] % 2) / 2) as u8)))
    }),
    ("(int_amdgcn_sad_u8 A, B, C)", |a, b, c| Some(c.wrapping_add(byte_distance(a, b, 0)))),
    ("(int_amdgcn_sad_hi_u8 A, B, C)", |a, b, c| Some(c.wrapping_add(byte_distance(a, b, 0) << 16))),
    ("(int_amdgcn_msad_u8 A, B, C)", |a, b, c| Some(c.wrapping_add(byte_distance(a, b, 1)))),
    ("(int_amdgcn_sad_u16 A, B, C)",
        |a, b, c| Some(c.wrapping_add((a >> 16).abs_diff(b >> 16) + (a & 0xffff).abs_diff(b & 0xffff)))),
    ("(int_amdgcn_udot2 (bitconvert A), (bitconvert B), C, 0)", |a, b, c| Some((dot([a, b], 16, false) + i64::from(c)) as u32)),
    ("(int_amdgcn_sdot2 (bitconvert A), (bitconvert B), C, 1)", |a, b, c| Some(saturated(dot([a, b], 16, true) + i64::from(s(c))))),
    ("(int_amdgcn_udot4 A, B, C, 1)", |a, b, c| Some(c.saturating_add(dot([a, b], 8, false) as u32))),
    ("(int_amdgcn_sdot4 A, B, C, 0)", |a, b, c| Some(c.wrapping_add(dot([a, b], 8, true) as u32))),
    ("(int_amdgcn_udot8 A, B, C, 0)", |a, b, c| Some(c.wrapping_add(dot([a, b], 4, false) as u32))),
    ("(int_amdgcn_sdot8 A, B, C, 1)", |a, b, c| Some(saturated(dot([a, b], 4, true) + i64::from(s(c))))),
    ("(int_amdgcn_bitop3 A, B, C, 0xca)", |a, b, c| Some(a & b | !a & c)),
];

const VALUES: [u32; 14] = [
    0,
    1,
    2,
    3,
    8,
    31,
    32,
    33,
    0x100,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    0x0080_1234,
    0xdead_beef,
];

#[test]
fn each_node_agrees_with_native_arithmetic() {
    for &(source, reference) in CASES {
        let mut text = source.to_owned();
        for name in ["A", "B", "C"] {
            for end in [",", ")"] {
                text = text.replace(&format!(" {name}{end}"), &format!(" i32:${name}{end}"));
            }
        }
        let rules = rules::parse(&format!("rule r\ntarget t\nmatch (i32 {text})\nemit 0"));
        let rewrite = rules.expect(source).remove(0).rewrite.expect(source);
        let terms = &mut Terms::new();
        let lane = Lane {
            number: Term::constant(3, 6),
            is_active: Term::TRUE,
            wave_size: 32,
        };
        let meaning = Meaning::new(&rewrite, terms, lane, None);
        let value = &meaning.values[rewrite.source];
        let roots = [value.bits(terms), value.matters(terms)];
        let variables = terms.variables(&roots);
        let template = Template::new(terms, &roots);

        let position = |variable: &Term| {
            let Input { id, .. } = meaning
                .inputs
                .iter()
                .find(|input| input.variable == *variable)
                .unwrap();
            "ABC"
                .find(rewrite.nodes[*id].name.as_deref().unwrap())
                .unwrap()
        };
        let positions: Vec<usize> = variables.iter().map(position).collect();
        let mut results = Vec::new();
        for index in 0..VALUES.len().pow(3) {
            let x = [0, 1, 2].map(|digit| VALUES[index / VALUES.len().pow(digit) % VALUES.len()]);
            let arguments: Vec<Term> = positions
                .iter()
                .map(|&at| Term::constant(x[at].into(), 32))
                .collect();
            template.apply(terms, &arguments, &mut results);
            let actual = results[0]
                .as_constant()
                .filter(|_| results[1] == Term::TRUE);
            assert_eq!(
                actual,
                reference(x[0], x[1], x[2]).map(u128::from),
                "{source} on {x:x?}"
            );
        }
    }
}

#[test]
fn every_node_has_a_case() {
    // Those that compute with floats are tested by proofs against the spec, in tests/cli/floats.rs.
    let is_float = |node: &Definition| float::NODES.iter().any(|other| other.name == node.name);
    for Definition { name, .. } in Definition::all().filter(|node| !is_float(node)) {
        let uses =
            |case: &(&str, Reference)| case.0.split(['(', ' ', ')']).any(|word| word == *name);
        assert!(CASES.iter().any(uses), "{name}");
    }
}
