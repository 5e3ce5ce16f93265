//! TableGen's DAG notation, as written.

use std::ops::Range;

/// Byte offsets into the text that was parsed.
pub type Span = Range<usize>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    Word(String),
    Integer(i128),
    /// `?:$x`, or plain `$x`.
    Unset,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dag {
    pub head: Head,
    /// Of the head.
    pub span: Span,
    /// Without its `$`.
    pub name: Option<String>,
    pub operands: Vec<Dag>,
    /// `(op)` as against `op`.
    pub is_applied: bool,
    /// The `PatFrags` whose expansion gave this node. Their predicates apply to it.
    pub fragments: Vec<String>,
}

impl Dag {
    pub fn leaf(head: Head, name: Option<String>) -> Dag {
        Dag {
            head,
            span: 0..0,
            name,
            operands: Vec::new(),
            is_applied: false,
            fragments: Vec::new(),
        }
    }

    /// Empty unless the head is a word.
    pub fn word(&self) -> &str {
        match &self.head {
            Head::Word(word) => word,
            _ => "",
        }
    }

    /// The word's first part, and the flags that follow it, as in `add nuw nsw`.
    pub fn operator(&self) -> (&str, impl Iterator<Item = &str>) {
        let mut parts = self.word().split(' ');
        (parts.next().unwrap_or_default(), parts)
    }

    /// This node and all below it, parents first.
    pub fn walk(&self) -> impl Iterator<Item = &Dag> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let dag = pending.pop()?;
            pending.extend(dag.operands.iter().rev());
            Some(dag)
        })
    }
}
