//! Assembles a file: comments, labels and instructions.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::field::low_bits;
use super::inst::Inst;
use super::isa::Isa;
use super::parse::LabelUse;
use super::scanner::{Parsed, Reject, Scanner};

#[derive(Default)]
pub struct Assembly<'t> {
    pub code: Vec<u8>,
    /// One for each line that gives bytes or is wrong.
    pub statements: Vec<Statement<'t>>,
}

pub struct Statement<'t> {
    /// Counted from 1.
    pub line: usize,
    pub text: &'t str,
    /// Its place in the code.
    pub result: Parsed<Range<usize>>,
}

struct Fixup<'a, 't> {
    statement: usize,
    inst: Inst<'a>,
    label: LabelUse<'a, 't>,
}

impl Isa {
    /// Goes on after a bad line.
    pub fn assemble<'t>(&self, source: &'t str) -> Assembly<'t> {
        let mut assembly = Assembly::default();
        let mut labels = FxHashMap::default();
        let mut fixups = Vec::new();
        for (index, text) in source.lines().enumerate() {
            let start = assembly.code.len();
            let result =
                define_labels(without_comment(text), start, &mut labels).and_then(|rest| {
                    if rest.is_at_end() {
                        return Ok(None);
                    }
                    let shift = |reject: Reject| Reject {
                        at: reject.at + rest.position(),
                        ..reject
                    };
                    let (inst, label) = self.parse_with_label(rest.rest()).map_err(shift)?;
                    inst.encode(&mut assembly.code);
                    fixups.extend(label.map(|label| Fixup {
                        statement: assembly.statements.len(),
                        inst,
                        label: LabelUse {
                            at: label.at + rest.position(),
                            ..label
                        },
                    }));
                    Ok(Some(start..assembly.code.len()))
                });
            let line = index + 1;
            assembly
                .statements
                .extend(
                    result
                        .transpose()
                        .map(|result| Statement { line, text, result }),
                );
        }
        for fixup in fixups {
            let statement = &mut assembly.statements[fixup.statement];
            if let Ok(range) = statement.result.clone() {
                match fixup.resolve(range.end, &labels) {
                    Ok(inst) => assembly.code[range].copy_from_slice(&inst.bytes()),
                    Err(reject) => statement.result = Err(reject),
                }
            }
        }
        assembly
    }

    /// The code of a program that must have no bad line.
    pub fn assemble_all(&self, source: &str) -> anyhow::Result<Vec<u8>> {
        let assembly = self.assemble(source);
        for Statement { line, text, result } in &assembly.statements {
            if let Err(reject) = result {
                anyhow::bail!("line {line}, `{}`: {reject}", text.trim());
            }
        }
        Ok(assembly.code)
    }
}

impl<'a> Fixup<'a, '_> {
    fn resolve(&self, end: usize, labels: &FxHashMap<&str, usize>) -> Parsed<Inst<'a>> {
        let LabelUse { slot, label, at } = self.label;
        let reject = |problem: &str| Reject {
            at,
            message: format!("the label `{label}` {problem}").into(),
        };
        let target = labels.get(label).ok_or_else(|| reject("is not defined"))?;
        let (distance, width) = ((*target as i64 - end as i64) / 4, slot.field.width());
        if !matches!(distance >> (width - 1), 0 | -1) {
            return Err(reject("is too far away (offset-range)"));
        }
        let mut inst = self.inst;
        slot.field
            .set(&mut inst.words, distance as u32 & low_bits(width));
        Ok(inst)
    }
}

/// Gives what follows the labels.
fn define_labels<'t>(
    text: &'t str,
    offset: usize,
    labels: &mut FxHashMap<&'t str, usize>,
) -> Parsed<Scanner<'t>> {
    let mut rest = Scanner::new(text);
    loop {
        let mut ahead = rest;
        let label = ahead.symbol();
        if label.is_empty() || !ahead.eat(b':') {
            return Ok(rest);
        }
        if labels.insert(label, offset).is_some() {
            return Err(rest.reject(format!("the label `{label}` is already defined")));
        }
        rest = ahead;
    }
}

fn without_comment(text: &str) -> &str {
    let mut starts = memchr::memchr3_iter(b';', b'/', b'#', text.as_bytes());
    let is_comment = |&at: &usize| match text.as_bytes()[at] {
        b'/' => text[at..].starts_with("//"),
        b'#' => text[..at].trim().is_empty(),
        _ => true,
    };
    &text[..starts.find(is_comment).unwrap_or(text.len())]
}
