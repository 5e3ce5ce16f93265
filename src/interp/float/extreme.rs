//! Minima, maxima and medians. In all of them -0 is less than +0.
//! Vega §12.7, RDNA3 §16.7, RDNA4 §16.7 and §16.12.

use super::{first_nan, is_signalling, quieted};

/// What a minimum or a maximum makes of NaNs.
#[derive(Clone, Copy)]
pub enum Nans {
    /// A number wins, unless a NaN signals in IEEE mode. Of two NaNs, the second does.
    BeforeGfx11,
    /// Likewise, but of two NaNs the first wins.
    Gfx11,
    /// A number always wins, as in IEEE 754's minimumNumber.
    Lose,
    /// A NaN always wins, as in IEEE 754's minimum.
    Win,
}

#[derive(Clone, Copy)]
pub struct Extremes {
    pub nans: Nans,
    pub is_ieee: bool,
}

impl Extremes {
    pub fn min(self, a: f64, b: f64) -> f64 {
        self.given_nan(a, b)
            .unwrap_or(std::cmp::min_by(a, b, f64::total_cmp))
    }

    pub fn max(self, a: f64, b: f64) -> f64 {
        self.given_nan(a, b)
            .unwrap_or(std::cmp::max_by(a, b, f64::total_cmp))
    }

    /// Drops the first source that equals the greatest, for which the two zeros are equal.
    pub fn median(self, a: f64, b: f64, c: f64) -> f64 {
        if a.is_nan() || b.is_nan() || c.is_nan() {
            return self.min(self.min(a, b), c);
        }
        match self.max(self.max(a, b), c) {
            greatest if greatest == a => self.max(b, c),
            greatest if greatest == b => self.max(a, c),
            _ => self.max(a, b),
        }
    }

    fn given_nan(self, a: f64, b: f64) -> Option<f64> {
        let nan = first_nan(&[a, b])?;
        let signalled = [a, b].into_iter().find(|x| is_signalling(*x)).map(quieted);
        Some(match (self.nans, signalled) {
            (Nans::Win, _) => signalled.unwrap_or(nan),
            (Nans::BeforeGfx11 | Nans::Gfx11, Some(signalled)) if self.is_ieee => signalled,
            (Nans::Lose, _) if a.is_nan() && b.is_nan() => nan,
            (Nans::Gfx11, _) if b.is_nan() => a,
            _ if a.is_nan() => b,
            _ => a,
        })
    }
}
