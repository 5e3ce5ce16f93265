//! `noalias` and the metadata like it: an overlap that was promised not to happen is undefined.

use super::memory::{Pointer, is_global};
use super::value::Origin;
use super::{Outcome, Run};
use crate::ir::Aliasing;
use crate::term::Term;

const CONSTANT_SPACES: [u32; 2] = [4, 6];

#[derive(Clone, Copy)]
pub struct Footprint<'a> {
    reached: Term,
    pointer: Pointer,
    bytes: u32,
    writes: bool,
    aliasing: Option<&'a Aliasing>,
}

impl<'a> Run<'a> {
    pub(super) fn record(
        &mut self,
        pointer: Pointer,
        bytes: u32,
        writes: bool,
        aliasing: Option<&'a Aliasing>,
    ) -> Outcome<()> {
        let later = Footprint {
            reached: self.reached,
            pointer,
            bytes,
            writes,
            aliasing,
        };
        self.spend(self.footprints.len())?;
        for at in 0..self.footprints.len() {
            let earlier = self.footprints[at];
            if (earlier.writes || writes)
                && self.are_promised_apart(&earlier, &later)
                && let Some(overlap) =
                    self.overlap((earlier.pointer, earlier.bytes), (pointer, bytes))
            {
                let happens = self.t.and(earlier.reached, overlap);
                self.forbid(happens);
            }
        }
        self.footprints.push(later);
        Ok(())
    }

    /// `None` if they cannot be compared.
    pub(super) fn overlap(
        &mut self,
        (a, a_bytes): (Pointer, u32),
        (b, b_bytes): (Pointer, u32),
    ) -> Option<Term> {
        let is_shared = a.space == b.space || is_global(a.space) && is_global(b.space);
        if !is_shared || a.leaf.stays_inside().and(b.leaf.stays_inside()).is_err() {
            return None;
        }
        let within = [(a, b, b_bytes), (b, a, a_bytes)].map(|(inner, outer, bytes)| {
            let distance = self.t.sub(inner.leaf.bits, outer.leaf.bits);
            self.t
                .ult(distance, Term::constant(bytes.into(), distance.width()))
        });
        Some(self.t.any(within))
    }

    /// One of them writes.
    fn are_promised_apart(&self, earlier: &Footprint, later: &Footprint) -> bool {
        let is_noalias = |index: usize| self.function.parameters[index].noalias;
        let by_parameter = matches!((earlier.pointer.leaf.origin, later.pointer.leaf.origin),
            (Origin::Parameter(a), Origin::Parameter(b)) if a != b && (is_noalias(a) || is_noalias(b)));
        let is_constant = |access: &Footprint| {
            CONSTANT_SPACES.contains(&access.pointer.space)
                || access.aliasing.is_some_and(|said| said.is_invariant)
        };
        let by_metadata = earlier.aliasing.zip(later.aliasing).is_some_and(|(a, b)| {
            differ_in_type(&a.type_path, &b.type_path) || excludes(a, b) || excludes(b, a)
        });
        by_parameter
            || by_metadata
            || is_constant(earlier)
            || is_constant(later)
            || later.aliasing.is_some_and(|said| said.is_unclobbered)
    }
}

/// They may alias if one's outermost type is on the other's path, at the same offset.
fn differ_in_type(a: &[(u32, u64)], b: &[(u32, u64)]) -> bool {
    let root = |path: &[(u32, u64)]| path.last().map(|step| step.0);
    root(a).is_some() && root(a) == root(b) && !a.contains(&b[0]) && !b.contains(&a[0])
}

/// In some domain, `a` excludes every scope that `b` is in.
fn excludes(a: &Aliasing, b: &Aliasing) -> bool {
    b.scopes.iter().any(|&(_, domain)| {
        let mut in_domain = b.scopes.iter().filter(|scope| scope.1 == domain);
        in_domain.all(|scope| a.excluded_scopes.contains(scope))
    })
}
