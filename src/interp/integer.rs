//! The arithmetic that several families share.

/// What a search for a bit gives when there is none.
pub const NOT_FOUND: u32 = u32::MAX;
pub const BYTE_SHIFTS: [u32; 4] = [0, 8, 16, 24];

/// `width` ones from `offset` up, by the low five bits of each.
#[inline(always)]
pub fn mask(width: u32, offset: u32) -> u32 {
    (1u32.wrapping_shl(width) - 1).wrapping_shl(offset)
}

/// By the low five bits of `offset` and `width`.
#[inline(always)]
pub fn extract_unsigned(a: u32, offset: u32, width: u32) -> u32 {
    a.wrapping_shr(offset) & mask(width, 0)
}

/// A field that runs past bit 31 is filled with the sign of `a`.
#[inline(always)]
pub fn extract_signed(a: i32, offset: u32, width: u32) -> i32 {
    let unused = width.wrapping_neg();
    let field = a.wrapping_shr(offset).wrapping_shl(unused);
    if width.is_multiple_of(32) {
        0
    } else {
        field.wrapping_shr(unused)
    }
}

#[inline(always)]
pub fn insert(selector: u32, chosen: u32, rest: u32) -> u32 {
    selector & chosen | !selector & rest
}

#[inline(always)]
pub fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The word that starts at bit `count` of the pair, by the count's low five bits.
#[inline(always)]
pub fn align(high: u32, low: u32, count: u32) -> u32 {
    low.wrapping_shr(count) | (high << 1).wrapping_shl(!count)
}

/// Counted from the top.
#[inline(always)]
pub fn highest_one(a: u32) -> u32 {
    if a == 0 { NOT_FOUND } else { a.leading_zeros() }
}

#[inline(always)]
pub fn lowest_one(a: u32) -> u32 {
    if a == 0 {
        NOT_FOUND
    } else {
        a.trailing_zeros()
    }
}

/// The first bit from the top that differs from the sign.
#[inline(always)]
pub fn highest_significant(a: i32) -> u32 {
    highest_one((a ^ a >> 31) as u32)
}

/// How many of the lowest `bits` bits are set.
#[inline(always)]
pub fn count_below(a: u32, bits: u32) -> u32 {
    (a & !u32::MAX.unbounded_shl(bits)).count_ones()
}

/// One step of the shift register of `v_prng_b32`.
#[inline(always)]
pub fn next_random(seed: u32) -> u32 {
    seed << 1 ^ ((seed >> 31) * 197)
}

/// Element `index` of `bits` bits each, lowest first.
#[inline(always)]
pub fn element(a: u32, index: u32, bits: u32, is_signed: bool) -> i64 {
    let top = a << (32 - bits * (index + 1));
    if is_signed {
        (top as i32 >> (32 - bits)).into()
    } else {
        (top >> (32 - bits)).into()
    }
}

/// The least and the greatest integer of at most 32 bits.
pub fn range(bits: u32, is_signed: bool) -> (i64, i64) {
    let least = if is_signed { -1 << (bits - 1) } else { 0 };
    (least, least + (1 << bits) - 1)
}

#[inline(always)]
pub fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

#[inline(always)]
pub fn multiply_high_unsigned(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

#[inline(always)]
pub fn multiply_high_signed(a: i32, b: i32) -> i32 {
    ((i64::from(a) * i64::from(b)) >> 32) as i32
}

/// The whole product of the low 24 bits of each.
#[inline(always)]
pub fn multiply_u24(a: u32, b: u32) -> u64 {
    u64::from(a & 0xff_ffff) * u64::from(b & 0xff_ffff)
}

#[inline(always)]
pub fn multiply_i24(a: i32, b: i32) -> i64 {
    i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8)
}

#[inline(always)]
pub fn multiply_high_u24(a: u32, b: u32) -> u32 {
    (multiply_u24(a, b) >> 32) as u32
}

#[inline(always)]
pub fn multiply_high_i24(a: i32, b: i32) -> i32 {
    (multiply_i24(a, b) >> 32) as i32
}

#[inline(always)]
pub fn multiply_add_u24(a: u32, b: u32, c: u32) -> u32 {
    (multiply_u24(a, b) as u32).wrapping_add(c)
}

#[inline(always)]
pub fn multiply_add_i24(a: i32, b: i32, c: i32) -> i32 {
    (multiply_i24(a, b) as i32).wrapping_add(c)
}

#[inline(always)]
pub fn add_with_carry(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let partial = a.wrapping_add(b);
    let sum = partial.wrapping_add(carry.into());
    (sum, (partial < a) | (sum < partial))
}

#[inline(always)]
pub fn subtract_with_borrow(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    let difference = a.wrapping_sub(b).wrapping_sub(borrow.into());
    (difference, (a < b) | ((a == b) & borrow))
}
