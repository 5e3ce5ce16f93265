//! An instruction survives being encoded and decoded, and being printed and parsed.

use crate::codec::{Inst, Isa};
use crate::finding::{Disagreement, Encoded, Evidence, Outcome, Reading, Severity};

pub fn encoded(isa: &Isa, clause: &str, bytes: Vec<u8>) -> Encoded {
    Encoded {
        target: isa.target().processor.to_string(),
        mattr: isa.target().attributes(),
        clause: clause.to_owned(),
        bytes,
    }
}

pub fn round_trip_bytes(isa: &Isa, clause: &str, bytes: &[u8]) -> Outcome {
    match isa.decode_in(clause, bytes) {
        Ok(inst) => round_trip(isa, &inst),
        Err(error) => Outcome::Declined(error.to_string()),
    }
}

pub fn round_trip(isa: &Isa, inst: &Inst<'_>) -> Outcome {
    RoundTrip::default().check(isa, inst, &[])
}

/// Keeps its buffers from one instruction to the next.
#[derive(Default)]
pub struct RoundTrip {
    bytes: Vec<u8>,
    text: String,
}

impl RoundTrip {
    /// `code` is what `inst` was decoded from, if anything. That need not be decoded again.
    #[inline]
    pub fn check(&mut self, isa: &Isa, inst: &Inst<'_>, code: &[u8]) -> Outcome {
        self.bytes.clear();
        inst.encode(&mut self.bytes);
        if self.bytes != code {
            let decoded = isa.decode_in(&inst.form.clause, &self.bytes);
            if decoded != Ok(*inst) {
                let decoded = decoded.map_err(|error| error.to_string());
                return failure(isa, inst, "encoded and decoded", decoded);
            }
        }
        self.text.clear();
        inst.print(&mut self.text);
        match isa.parse(&self.text) {
            Ok(parsed)
                if parsed.size() == inst.size()
                    && parsed.all_words() == inst.canonical().all_words() =>
            {
                Outcome::Agreed
            }
            parsed => {
                let parsed = parsed.map_err(|reject| reject.to_string());
                failure(isa, inst, "printed and parsed", parsed)
            }
        }
    }
}

#[cold]
fn failure(
    isa: &Isa,
    inst: &Inst<'_>,
    stage: &str,
    came_back: Result<Inst<'_>, String>,
) -> Outcome {
    let (change, severity) = match &came_back {
        Ok(other) => (difference(&inst.canonical(), other), Severity::High),
        Err(_) => ("is refused".to_owned(), Severity::Medium),
    };
    let mut evidence = Evidence {
        target: isa.target().to_string(),
        instructions: vec![inst.to_string()],
        bytes: hex::encode(inst.bytes()),
        expected: Some(reading(&inst.canonical())),
        actual: came_back.as_ref().ok().map(reading),
        ..Evidence::default()
    };
    evidence.result(
        "comes back",
        came_back.map_or_else(|error| error, |other| format!("{other:?}")),
    );
    let title = format!("{} {change} when {stage}", inst.form.name);
    Disagreement {
        cause: title.clone(),
        severity,
        title,
        opcodes: vec![inst.opcode().to_owned()],
        evidence,
    }
    .into()
}

fn reading(inst: &Inst<'_>) -> Reading {
    let (text, bytes) = (inst.to_string(), inst.bytes());
    Reading { text, bytes }
}

fn difference(inst: &Inst<'_>, other: &Inst<'_>) -> String {
    if !std::ptr::eq(inst.form, other.form) {
        return format!("becomes another {}", other.form.name);
    }
    let mut names = inst.form.slots.iter().map(|slot| slot.name.as_str());
    let changed = names.find(|name| inst.value(name) != other.value(name));
    format!(
        "changes its {}",
        changed.unwrap_or("literal or source modifiers")
    )
}
