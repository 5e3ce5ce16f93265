//! The relations that compare opcodes name.

use std::hint::select_unpredictable;

use super::float::{Arithmetic, Format};

#[derive(Clone, Copy)]
pub struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
    /// It holds if either side is a NaN.
    unordered: bool,
}

impl Relation {
    /// Splits a name such as `v_cmpx_lt_i32` into its stem, its relation and its type.
    pub fn in_name(opcode: &str) -> Option<(&str, Relation, &str)> {
        let (rest, ty) = opcode.rsplit_once('_')?;
        let (stem, relation) = rest.rsplit_once('_')?;
        Some((stem, Relation::named(relation)?, ty))
    }

    fn named(name: &str) -> Option<Relation> {
        let opposite = match name {
            "t" | "tru" => Some("f"),
            "u" => Some("o"),
            "ne" => None,
            _ => name.strip_prefix('n'),
        };
        let (less, equal, greater) = match opposite.unwrap_or(name) {
            "f" => (false, false, false),
            "lt" => (true, false, false),
            "eq" => (false, true, false),
            "le" => (true, true, false),
            "gt" => (false, false, true),
            "ne" | "lg" => (true, false, true),
            "ge" => (false, true, true),
            "o" => (true, true, true),
            _ => return None,
        };
        let is_negated = opposite.is_some();
        Some(Relation {
            less: less != is_negated,
            equal: equal != is_negated,
            greater: greater != is_negated,
            unordered: is_negated,
        })
    }

    /// Without branches, so that it vectorises.
    #[inline(always)]
    pub fn holds<T: Ord>(self, a: T, b: T) -> bool {
        (self.less & (a < b)) | (self.equal & (a == b)) | (self.greater & (a > b))
    }

    /// `a` and `b` are the bits of floats, which `mode` may flush.
    #[inline(always)]
    pub fn holds_for_floats(self, format: Format, mode: u32, a: u64, b: u64) -> bool {
        let flushes = Arithmetic::in_mode(format, mode).flushes_sources;
        let if_ordered = self.holds(format.rank(a, flushes), format.rank(b, flushes));
        let is_unordered = format.is_nan(a) | format.is_nan(b);
        select_unpredictable(is_unordered, self.unordered, if_ordered)
    }
}
