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
    let (mut bytes, mut text) = (Vec::with_capacity(inst.size()), String::with_capacity(128));
    inst.encode(&mut bytes);
    inst.print(&mut text);
    let (stage, came_back) = match isa.decode_in(&inst.form.clause, &bytes) {
        Ok(decoded) if decoded == *inst => match isa.parse(&text) {
            Ok(parsed) if parsed.words() == inst.canonical().words() => return Outcome::Agreed,
            parsed => (
                "printed and parsed",
                parsed.map_err(|reject| reject.to_string()),
            ),
        },
        decoded => (
            "encoded and decoded",
            decoded.map_err(|error| error.to_string()),
        ),
    };
    let (change, severity) = match &came_back {
        Ok(other) => (difference(&inst.canonical(), other), Severity::High),
        Err(_) => ("is refused".to_owned(), Severity::Medium),
    };
    let mut evidence = Evidence {
        target: isa.target().to_string(),
        instructions: vec![text],
        bytes: hex::encode(bytes),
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
