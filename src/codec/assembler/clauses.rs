//! What only R600's assembly has: clause headings, and rules that span instructions.

use super::Assembly;
use crate::codec::isa::Isa;
use crate::codec::program::Reading;
use crate::codec::scanner::{Reject, Scanner};

/// `ALU clause starting at 4:`
pub fn is_heading(mut text: Scanner<'_>) -> bool {
    (text.eat_phrase("ALU") || text.eat_phrase("Fetch"))
        && text.eat_phrase("clause starting at")
        && text.integer().is_ok()
        && text.eat(b':')
        && text.is_at_end()
}

/// Refuses each statement that breaks a rule of its group, its clause or its program.
pub fn check_programs(isa: &Isa, assembly: &mut Assembly) {
    // A bad line leaves a hole, and everything after it is out of place.
    if assembly.statements.iter().any(|s| s.result.is_err()) {
        return;
    }
    let Some(map) = isa.map_code(&assembly.code, Reading::Guess) else {
        return;
    };
    for statement in &mut assembly.statements {
        let range = statement.result.clone().unwrap_or_default();
        if let Some((_, violation)) = map.faults.range(range).next() {
            let message = violation.to_string().into();
            statement.result = Err(Reject { at: 0, message });
        }
    }
}
