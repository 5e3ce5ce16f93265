//! Whether a vector's float results differ from an engine's only as far as the spec leaves open.
//!
//! An approximation's error and a NaN's bits depend on the operands, so each work-item may need a
//! choice of its own. A run has one choice for all lanes, so the vector is run once for each.

use std::collections::BTreeSet;

use crate::state::Mismatch;

/// The freedoms that have a value for each work-item.
pub const FREEDOMS: [&str; 3] = ["approximation", "nan_bits", "dot_error"];

/// Whether each work-item is right under some choice. `mismatches` are those with no choice made,
/// and `run` gives those under a choice, or `None` if something else is wrong then.
pub fn is_within(
    freedom: &str,
    mismatches: &[Mismatch],
    mut run: impl FnMut(u64) -> Option<Vec<Mismatch>>,
) -> bool {
    let mut wrong: BTreeSet<Option<usize>> = mismatches.iter().map(|miss| miss.lane).collect();
    let mut tried = BTreeSet::from([0]);
    while let Some(&lane) = wrong.first() {
        let own = Vec::from_iter(mismatches.iter().filter(|miss| miss.lane == lane));
        let mut untried = candidates(freedom, &own).into_iter();
        let Some(choice) = untried.find(|&choice| tried.insert(choice)) else {
            return false;
        };
        if let Some(left) = run(choice) {
            wrong.retain(|lane| left.iter().any(|miss| miss.lane == *lane));
        }
    }
    true
}

/// The choices that could mend one work-item's registers, whichever part of them is the float.
fn candidates(freedom: &str, mismatches: &[&Mismatch]) -> Vec<u64> {
    let (first, last) = (mismatches[0], mismatches[mismatches.len() - 1]);
    let flips = |miss: &Mismatch| miss.expected ^ miss.found;
    let error = i64::from(first.expected.wrapping_sub(first.found) as i32);
    match freedom {
        "nan_bits" => {
            let (low, high) = (flips(first), flips(last) << 32);
            vec![low, low >> 16, high, high | low]
        }
        // The small ones are also for an error that later instructions have changed.
        _ => ([error, error >> 16].into_iter().chain(-4..=4))
            .map(i64::cast_unsigned)
            .collect(),
    }
}
