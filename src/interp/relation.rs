//! The relations that compare opcodes name.

#[derive(Clone, Copy)]
pub struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
}

impl Relation {
    /// Splits a name such as `v_cmpx_lt_i32` into its stem, its relation and its type.
    pub fn in_name(opcode: &str) -> Option<(&str, Relation, &str)> {
        let (rest, ty) = opcode.rsplit_once('_')?;
        let (stem, relation) = rest.rsplit_once('_')?;
        Some((stem, Relation::named(relation)?, ty))
    }

    fn named(name: &str) -> Option<Relation> {
        let (less, equal, greater) = match name {
            "f" => (false, false, false),
            "lt" => (true, false, false),
            "eq" => (false, true, false),
            "le" => (true, true, false),
            "gt" => (false, false, true),
            "ne" | "lg" => (true, false, true),
            "ge" => (false, true, true),
            "t" => (true, true, true),
            _ => return None,
        };
        Some(Relation {
            less,
            equal,
            greater,
        })
    }

    /// Without branches, so that it vectorises.
    #[inline(always)]
    pub fn holds<T: Ord>(self, a: T, b: T) -> bool {
        (self.less & (a < b)) | (self.equal & (a == b)) | (self.greater & (a > b))
    }
}
