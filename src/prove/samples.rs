//! Values that are worth trying before a solver is asked.

use fastrand::Rng;

use crate::term::mask;

pub fn interesting(rng: &mut Rng, width: u32) -> u128 {
    let power = 1u128 << rng.u32(..width);
    let small = rng.u128(..=u128::from(width) + 1);
    let choices = [
        0,
        1,
        u128::MAX,
        1 << (width - 1),
        power,
        power - 1,
        small,
        small,
        rng.u128(..),
        rng.u128(..),
    ];
    choices[rng.usize(..choices.len())] & mask(width)
}
