//! The causes for illegal text of which the oracle makes a legal instruction.

use super::cause::Cause;
use super::constant::Constant;
use super::excess;
use super::interview::Interview;
use super::naming::{family, kin, unit};
use super::symptom::Observation;
use crate::codec::{Difference, Inst, Reject, Violation, keyword, pieces};
use crate::finding::Severity;

impl<'a> Interview<'a> {
    /// The oracle has made the legal instruction `theirs` of illegal text.
    pub fn misread(
        &self,
        text: &str,
        reject: &Reject,
        theirs: &Inst<'a>,
    ) -> Result<Cause, Observation<'a>> {
        if reject.is_about_syntax() {
            return Err(Observation::unsupported(format!(
                "the spec cannot read this: {reject}"
            )));
        }
        if self.implies_vcc(text, theirs) {
            return Err(Observation::benign(
                "the oracle takes a leading VCC for a source",
            ));
        }
        let excess = excess::find(self.isa, text);
        if let Some(cause) = altered(reject) {
            return Ok(cause.such_as(excess.as_ref().map_or("", |(edit, _)| &edit.name)));
        }
        let piece = piece_at(text, reject.at);
        if reject.is_about_range() {
            return Ok(out_of_range(theirs, keyword(piece)));
        }
        let needs_literal = reject.rule() == Some(Violation::OPERAND_CLASS.rule)
            && is_number(piece)
            && is_number(&counterpart(text, reject.at, theirs));
        if needs_literal
            && theirs
                .form
                .signature
                .iter()
                .any(|it| it.ty.elements > 1 && it.ty.bits() > 64)
        {
            return Err(Observation::benign(
                "the number is the bits of one element of a matrix",
            ));
        }
        if let Some(cause) = needs_literal.then(|| inlined(theirs)).flatten() {
            return Ok(cause);
        }
        // A modifier of the opcode's own can change how many registers it takes, and is not at fault.
        let is_resizing =
            |name| reject.rule() == Some("register-count") && theirs.form.slot(name).is_some();
        if let Some((edit, own)) = excess.as_ref().filter(|(edit, _)| !is_resizing(&edit.name)) {
            let differences = own.differences(theirs);
            match &differences[..] {
                [] if edit.asks_nothing => {
                    return Err(Observation::benign("the extra modifier asks for nothing"));
                }
                [only] if kin(&edit.name) == kin("neg") && only.is_of_constant() => {
                    return Err(Observation::benign(
                        "the oracle folds a sign into a constant",
                    ));
                }
                _ if edit.asks_nothing => {}
                all if all.iter().any(Difference::is_of_constant)
                    && own.literal_words() > theirs.literal_words() =>
                {
                    if let Some(cause) = inlined(theirs) {
                        return Ok(cause);
                    }
                }
                _ => return Ok(stray_modifier(&edit.name, reject, own, theirs)),
            }
        }
        // Constants are read alike in every format.
        let place = reject.rule().map(|_| format!("{}: ", unit(theirs.form)));
        let (place, complaint) = (place.unwrap_or_default(), complaint(reject));
        let key = format!("{place}assembles illegal text as other code: {complaint}");
        Ok(Cause::new(Severity::Medium, &complaint, key).such_as(piece))
    }

    /// The spec reads a leading VCC as the result, though the text may leave that out.
    fn implies_vcc(&self, text: &str, theirs: &Inst<'a>) -> bool {
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        let with_result = |vcc| self.isa.parse(&format!("{mnemonic} {vcc}, {operands}"));
        ["vcc", "vcc_lo"]
            .into_iter()
            .any(|vcc| with_result(vcc).is_ok_and(|own| own == *theirs))
    }
}

/// `own` is the instruction without the modifier, and `theirs` what the oracle made of it with.
fn stray_modifier(name: &str, reject: &Reject, own: &Inst<'_>, theirs: &Inst<'_>) -> Cause {
    let (unit, kin) = (unit(theirs.form), kin(name));
    let is_dropped = own.differences(theirs).is_empty() && theirs.ignored_bits().is_none();
    let (severity, key) = if reject.is_about_list_length() {
        (
            Severity::Medium,
            "accepts and drops a surplus entry of a list".to_owned(),
        )
    } else if theirs.form.slot(name).is_some() {
        return out_of_range(theirs, name);
    } else if is_dropped {
        (Severity::High, format!("{unit}: accepts and drops {kin}"))
    } else {
        (
            Severity::Medium,
            format!("{unit}: encodes {kin} on an opcode that has none"),
        )
    };
    Cause::new(severity, name, key).such_as(name)
}

/// The text needs a literal where none can go, and `theirs` has an inline constant in its place.
fn inlined(theirs: &Inst<'_>) -> Option<Cause> {
    let mut slots = theirs.form.register_slots();
    let inline = slots.find_map(|(slot, _)| Constant::of(theirs, theirs.form, slot))?;
    let severity = if inline.is_uncertain() {
        Severity::Medium
    } else {
        Severity::High
    };
    let literal = Constant {
        kind: "literal".to_owned(),
        ..inline.clone()
    };
    (theirs.literal_words() == 0).then(|| literal.changed(severity, &inline.kind))
}

/// The piece of `theirs` in the same place as that of the text.
fn counterpart(text: &str, at: usize, theirs: &Inst<'_>) -> String {
    let place = pieces(text)
        .iter()
        .take_while(|piece| piece.end <= at)
        .count();
    let printed = theirs.to_string();
    let piece = pieces(&printed).into_iter().nth(place);
    piece.map_or(String::new(), |piece| printed[piece].to_owned())
}

pub fn is_number(piece: &str) -> bool {
    piece
        .trim_start_matches(['-', '|'])
        .starts_with(|c: char| c.is_ascii_digit())
}

/// `word` starts the piece of text that holds the value.
fn out_of_range(theirs: &Inst<'_>, word: &str) -> Cause {
    let name = if word.starts_with(char::is_alphabetic) {
        word
    } else {
        "an immediate"
    };
    let key = format!(
        "{}: accepts {} out of its range",
        family(theirs.form),
        kin(name)
    );
    Cause::new(Severity::Medium, name, key).such_as(name)
}

/// The rules of the spec's own, and that of the one literal, say what an instruction cannot mean.
/// A tool that makes legal code of such text has dropped a part of it.
fn altered(reject: &Reject) -> Option<Cause> {
    let is_about_one_operand = |rule: &str| {
        rule == Violation::OPERAND_CLASS.rule
            || rule.starts_with("register-")
            || rule.ends_with("-range")
    };
    let rule = reject.rule().filter(|rule| !is_about_one_operand(rule))?;
    let key = format!("accepts text that breaks {rule}, and drops a part of it");
    Some(Cause::new(Severity::High, rule, key))
}

/// Its rule, or else its message without the names and the numbers of this one line.
pub fn complaint(reject: &Reject) -> String {
    if let Some(rule) = reject.rule() {
        return rule.to_owned();
    }
    let unquoted = reject.message.split('`').step_by(2).collect::<Vec<_>>();
    let text = unquoted.join("a name");
    let words = text.split(' ').filter(|w| !w.contains(char::is_numeric));
    words.collect::<Vec<_>>().join(" ")
}

pub fn piece_at(text: &str, at: usize) -> &str {
    let piece = pieces(text).into_iter().find(|piece| at < piece.end);
    piece.map_or("", |piece| &text[piece])
}
