//! An instruction's bit fields, with the bits marked on which two parties differ.

use std::collections::HashMap;
use std::sync::Arc;

use maud::{Markup, html};

use crate::codec::{BitRun, DecodeError, Isa, Purpose};
use crate::corpus::Entry;
use crate::finding::Case;
use crate::spec::Spec;

/// Keeps the instruction sets that it has needed.
pub struct Diagrams<'a> {
    spec: &'a Arc<Spec>,
    isas: HashMap<(String, String), Option<Isa>>,
}

/// One party's encoding.
struct Row {
    party: String,
    bytes: Vec<u8>,
}

impl<'a> Diagrams<'a> {
    pub fn new(spec: &'a Arc<Spec>) -> Self {
        let isas = HashMap::new();
        Diagrams { spec, isas }
    }

    /// `None` unless the finding is about one instruction whose form the spec knows.
    pub fn draw(&mut self, entry: &Entry) -> Option<Markup> {
        if entry.evidence.instructions.len() > 1 {
            return None;
        }
        let (mcpu, mattr) = entry.case.target();
        let slot = self.isas.entry((mcpu.to_owned(), mattr.clone()));
        let new = || Isa::new(self.spec.clone(), self.spec.target(mcpu, &mattr).ok()?).ok();
        let isa = slot.or_insert_with(new).as_ref()?;

        let rows = rows(isa, entry);
        let clause = match &entry.case {
            Case::RoundTrip(encoded) | Case::Ambiguity(encoded) => &encoded.clause,
            _ => isa.executable_clause(),
        };
        let form = match isa.decode_in(clause, &rows.first()?.bytes) {
            Ok(inst) | Err(DecodeError::Illegal { inst, .. }) => inst.form,
            Err(_) => return None,
        };
        let mut runs = isa.bit_runs(form).ok()?;
        let words = rows.iter().map(|row| row.bytes.len().div_ceil(4)).max()?;
        runs.extend((form.words as u32..words as u32).map(|word| BitRun {
            high: 32 * word + 31,
            low: 32 * word,
            field: None,
            purpose: Purpose::Holds("literal".into()),
        }));
        Some(html! {
            figure.diagram {
                figcaption { "The form " (form.name.as_str()) }
                @for word in runs.chunk_by(|a, b| a.low / 32 == b.low / 32) {
                    (draw_word(word, &rows))
                }
            }
        })
    }
}

/// The right bits and then the wrong ones, or those alone that there are.
fn rows(isa: &Isa, entry: &Entry) -> Vec<Row> {
    let (evidence, tool) = (&entry.evidence, &entry.tool);
    let row = |party: String, bytes: &[u8]| Row {
        party,
        bytes: bytes.to_owned(),
    };
    let (expected, actual) = match (&evidence.expected, &evidence.actual) {
        (Some(expected), Some(actual)) => (expected, actual),
        _ => {
            let bytes = hex::decode(&evidence.bytes).unwrap_or_default();
            return vec![row(String::new(), &bytes)];
        }
    };
    let mut wrong = vec![row(tool.to_string(), &actual.bytes)];
    // A disassembler may keep a bit in its encoding, and still lose it in its text.
    if let Ok(printed) = isa.parse(&actual.text) {
        wrong.push(row(format!("{tool}, as printed"), &printed.bytes()));
    }
    if let Some(again) = &evidence.reassembled {
        wrong.push(row(format!("{tool}, reassembled"), &again.bytes));
    }
    let wrong = wrong.into_iter().find(|row| row.bytes != expected.bytes);
    let right = row("spec".to_owned(), &expected.bytes);
    [right].into_iter().chain(wrong).collect()
}

fn draw_word(runs: &[BitRun], rows: &[Row]) -> Markup {
    let differs = |bit: u32| rows.iter().any(|row| row.bit(bit) != rows[0].bit(bit));
    html! {
        table {
            tr.range {
                td {}
                @for run in runs {
                    td { (run.high) @if run.high != run.low { ":" (run.low) } }
                }
            }
            tr {
                td {}
                @for run in runs {
                    th.differs[(run.low..=run.high).any(differs)] { (name(run)) }
                }
            }
            @for row in rows {
                tr.bits {
                    th { (row.party) }
                    @for run in runs {
                        td.ignored[run.purpose == Purpose::Ignored] {
                            @for bit in (run.low..=run.high).rev() {
                                @if differs(bit) {
                                    mark title={ "bit " (bit) } { (row.bit(bit)) }
                                } @else {
                                    (row.bit(bit))
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn name(run: &BitRun) -> &str {
    match (&run.field, &run.purpose) {
        (Some(name), _) | (None, Purpose::Holds(name)) => name,
        (None, Purpose::Fixed | Purpose::Ignored) => "",
    }
}

impl Row {
    fn bit(&self, bit: u32) -> char {
        match self.bytes.get(bit as usize / 8) {
            Some(byte) => char::from(b'0' + (byte >> (bit % 8) & 1)),
            None => '·',
        }
    }
}
