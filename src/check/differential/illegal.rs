//! The causes for inputs that the spec refuses and the oracle does not: one for each rule.

use super::cause::{Cause, family, kin, stem, unit};
use super::excess;
use super::interview::Interview;
use super::symptom::{Observation, Symptom};
use crate::codec::{
    DecodeError, Form, Inst, Isa, MAIN_CLAUSE, OperandClass, Reject, Violation, keyword, pieces,
};
use crate::finding::{Input, Severity};
use crate::oracle::{Answer, Reply};

const TRUNCATED: &str = "truncated";
pub const UNDECODABLE: &str = "opcode";

pub fn broken_rule<'a>(error: &DecodeError<'a>) -> &'a str {
    match error {
        DecodeError::Truncated { .. } => TRUNCATED,
        DecodeError::Undecodable { .. } => UNDECODABLE,
        DecodeError::Illegal { violation, .. } => violation.rule,
    }
}

/// The key of the finding that an illegal input becomes if it ends an oracle. How it ends is left
/// out, since that differs between builds.
fn crash_cause(isa: &Isa, input: &Input) -> Option<String> {
    let what = match input {
        Input::Text(text) => {
            let reject = isa.parse(text).err()?;
            match excess::find(isa, text) {
                Some((edit, _)) => format!("text with a stray {}", edit.name),
                None => format!("illegal text ({})", complaint(&reject)),
            }
        }
        Input::Bytes(bytes) => match isa.decode_in(MAIN_CLAUSE, bytes).err()? {
            DecodeError::Truncated { .. } => "a truncated instruction or literal".to_owned(),
            DecodeError::Undecodable { .. } => "bytes that are no instruction".to_owned(),
            DecodeError::Illegal { inst, violation } => {
                let culprit = culprit(&inst).map(|culprit| format!(" {culprit}"));
                let (family, rule) = (family(inst.form), violation.rule);
                format!("illegal {family} ({rule}{})", culprit.unwrap_or_default())
            }
        },
    };
    Some(format!("crashes on {what}"))
}

pub fn crash(interview: &Interview<'_>, input: &Input) -> Cause {
    let key = crash_cause(interview.isa, input).expect("the input is illegal");
    let mut cause = Cause::new(Severity::High, &key["crashes on ".len()..], key.clone());
    if *interview.reply(input) == Reply::TimedOut {
        cause.title = key.replacen("crashes", "hangs", 1);
    }
    if let Some(inst) = super::symptom::read(interview.isa, input)
        && let Some((form, slot)) = inst.illegal_slot()
    {
        cause.field = form.name_of(slot).to_string();
        cause.title += &format!(": {}", cause.field);
    }
    cause
}

pub fn accepted_text<'a>(
    interview: &Interview<'a>,
    text: &str,
    answer: &Answer,
) -> Observation<'a> {
    let isa = interview.isa;
    let reject = isa.parse(text).expect_err("the text is illegal");
    if answer.has_fixup {
        return Observation::benign("the oracle takes a word for a symbol");
    }
    let theirs = isa.decode_in(MAIN_CLAUSE, &answer.bytes);
    let mnemonic = keyword(text.trim_start());
    let cause = match (theirs, interview.form_called(mnemonic)) {
        (Ok(_), None) => return Observation::benign("the oracle has another name for it"),
        (Err(DecodeError::Illegal { inst, violation }), _) => {
            let what = breach(&inst, violation, None);
            let mut cause = Cause::new(
                Severity::Medium,
                violation.rule,
                format!("assembles {what}"),
            );
            cause.title += &format!(": {}", violation.message);
            cause
        }
        (Err(_), None) => return foreign_opcode(interview, &Input::Text(text.into()), mnemonic),
        (Err(_), Some(form)) => foreign_form("assembles", form, keyword(&answer.text)),
        (Ok(theirs), Some(_)) => match excess::find(isa, text) {
            Some((edit, _)) if edit.asks_nothing => {
                return Observation::benign("the extra modifier asks for nothing");
            }
            Some((edit, own)) => stray_modifier(&edit.name, &reject, &own, &theirs),
            None if reject.message.starts_with("expected") => {
                return Observation::unsupported(format!("the spec cannot read this: {reject}"));
            }
            None => {
                let (unit, complaint) = (unit(theirs.form), complaint(&reject));
                let key = format!("assembles illegal {unit} text as other code ({complaint})");
                let mut cause = Cause::new(Severity::Medium, &complaint, key);
                cause.title += &format!(": {}", piece_at(text, reject.at));
                cause
            }
        },
    };
    Observation::of(&Input::Text(text.to_owned()), Symptom::Settled(cause))
}

pub fn decoded_bytes<'a>(
    interview: &Interview<'a>,
    bytes: &[u8],
    answer: &Answer,
) -> Observation<'a> {
    let (isa, input) = (interview.isa, Input::Bytes(bytes.to_vec()));
    let error = isa
        .decode_in(MAIN_CLAUSE, bytes)
        .expect_err("it is illegal");
    let (printed, mnemonic) = (isa.parse(&answer.text), keyword(&answer.text));
    // If its assembler goes along with that, the two share a table, and the fault is one.
    if let Observation::Sign(sign) = match interview.answer(&Input::Text(answer.text.clone())) {
        Some(again) if printed.is_err() || bytes.starts_with(&again.bytes) => {
            interview.observe(&Input::Text(answer.text.clone()))
        }
        _ => Observation::benign(""),
    } {
        return Observation::Sign(sign);
    }
    let cause = match (error, printed) {
        (DecodeError::Truncated { .. }, _) => {
            let key = "decodes a truncated instruction".to_owned();
            Cause::new(Severity::Medium, TRUNCATED, key)
        }
        (DecodeError::Illegal { violation, .. }, Ok(_)) if violation == Violation::ALIGNMENT => {
            return Observation::benign("the oracle rounds a misaligned tuple down");
        }
        (DecodeError::Illegal { inst, violation }, Ok(_)) => disguise(&inst, violation),
        (DecodeError::Illegal { inst, violation }, Err(reject)) => {
            let what = breach(&inst, violation, Some(piece_at(&answer.text, reject.at)));
            let mut cause = Cause::new(Severity::Medium, violation.rule, format!("decodes {what}"));
            cause.title += &format!(": {}", violation.message);
            cause
        }
        (DecodeError::Undecodable { .. }, Ok(printed)) => {
            let family = family(printed.form);
            let key = format!("decodes bytes that are no instruction as legal {family}");
            Cause::new(Severity::Low, UNDECODABLE, key)
        }
        (DecodeError::Undecodable { .. }, Err(_)) => match interview.form_called(mnemonic) {
            Some(form) => foreign_form("decodes", form, mnemonic),
            None => return foreign_opcode(interview, &input, mnemonic),
        },
    };
    Observation::of(&input, Symptom::Settled(cause))
}

/// `own` is the instruction without the modifier, and `theirs` what the oracle made of it with.
fn stray_modifier(name: &str, reject: &Reject, own: &Inst<'_>, theirs: &Inst<'_>) -> Cause {
    let (family, kin) = (family(own.form), kin(name));
    let what = match (reject.rule(), own.form.slot(name)) {
        (Some(rule), _) => format!("{kin} that breaks {rule}"),
        (None, Some(_)) => format!("a value of {kin} that no bits hold"),
        (None, None) => format!("{kin} where there is none"),
    };
    if own.differences(theirs).is_empty() && theirs.ignored_bits().is_none() {
        let key = format!("{family}: accepts and drops {what}");
        return Cause::new(Severity::High, name, key);
    }
    let key = format!("{family}: accepts and encodes {what}");
    Cause::new(Severity::Medium, name, key)
}

/// Illegal bytes are printed as an instruction that they are not.
fn disguise(inst: &Inst<'_>, violation: Violation<'_>) -> Cause {
    let (family, rule) = (family(inst.form), violation.rule);
    let culprit = culprit(inst).map(|culprit| format!(" {culprit}"));
    let culprit = culprit.unwrap_or_default();
    let key = format!("{family}: prints illegal bytes as a legal instruction ({rule}{culprit})");
    let mut cause = Cause::new(Severity::Medium, rule, key);
    if let Some((form, slot)) = inst.illegal_slot() {
        cause.field = form.name_of(slot).to_string();
        cause.title += &format!(": {}", cause.field);
    }
    cause
}

/// The field with a reserved value, or else the sort of operand that is out of place.
fn culprit(inst: &Inst<'_>) -> Option<String> {
    let (form, slot) = inst.illegal_slot()?;
    if slot.register().is_none() {
        let name = form.name_of(slot);
        // SDWA's three selects are one table of names.
        let is_select = name.ends_with("_sel") && form.slot("sdwa").is_some();
        return Some(if is_select {
            "dst_sel/src_sel".into()
        } else {
            stem(name)
        });
    }
    Some(match inst.operand_class(form, slot) {
        OperandClass::Constant { kind, .. } if kind.contains("literal") => {
            kind.trim_start_matches("forced ").to_owned()
        }
        _ => "selector".to_owned(),
    })
}

/// `word` is the oracle's name for the operand at fault, if it gave one.
fn breach(inst: &Inst<'_>, violation: Violation<'_>, word: Option<&str>) -> String {
    let rule = violation.rule;
    let Some((form, slot)) = inst.illegal_slot() else {
        return format!("code that breaks {rule}");
    };
    match slot.register().map(|_| inst.operand_class(form, slot)) {
        None => format!("a reserved {} ({rule})", culprit(inst).unwrap_or_default()),
        Some(OperandClass::Register(kind)) if kind.starts_with("reserved") => {
            let word = word.unwrap_or_default().trim_start_matches(['-', '|']);
            let word = word.rsplit('(').next().unwrap_or(word);
            let name = stem(keyword(word));
            let name = name.trim_end_matches("_lo").trim_end_matches("_hi");
            format!("a register of another target ({rule} {name})")
        }
        Some(_) if violation != Violation::OPERAND_CLASS => format!("code that breaks {rule}"),
        Some(_) => {
            let culprit = culprit(inst).unwrap_or_default();
            format!("a {culprit} that {} cannot take ({rule})", unit(form))
        }
    }
}

/// The spec has the opcode, but not in the form that `mnemonic` names.
fn foreign_form(verb: &str, form: &Form, mnemonic: &str) -> Cause {
    let extension = ["dpp", "sdwa"].into_iter().find(|e| mnemonic.ends_with(e));
    let form_name = extension.unwrap_or(family(form));
    let mut types = form.signature.iter().map(|parameter| parameter.ty);
    let opcodes = if types.clone().any(|ty| ty.bits() > 32) {
        "an opcode with 64-bit operands"
    } else if types.any(|ty| ty.elements > 1) {
        "a packed opcode"
    } else {
        "an opcode"
    };
    let key = format!("{verb} a {form_name} form that {opcodes} lacks");
    Cause::new(Severity::Medium, form_name, key)
}

/// One of another target is a fault. Of any other, the spec cannot say.
fn foreign_opcode<'a>(interview: &Interview<'a>, input: &Input, mnemonic: &str) -> Observation<'a> {
    let spec = interview.isa.spec();
    let mut bare = mnemonic;
    for suffix in ["_sdwa", "_dpp", "_e32", "_e64"] {
        bare = bare.trim_end_matches(suffix);
    }
    let Some(opcode) = spec.opcodes().iter().find(|opcode| opcode.id == bare) else {
        return Observation::unsupported(format!("the spec has no instruction `{bare}`"));
    };
    let prefix = opcode.id.split('_').next().unwrap_or_default();
    let key = format!("has a {prefix}_ opcode of another target");
    let mut cause = Cause::new(Severity::Medium, UNDECODABLE, key);
    cause.title += &format!(": {bare}");
    Observation::of(input, Symptom::Settled(cause))
}

/// Its rule, or else its message without the names and the numbers of this one line.
fn complaint(reject: &Reject) -> String {
    if let Some(rule) = reject.rule() {
        return rule.to_owned();
    }
    let unquoted = reject.message.split('`').step_by(2).collect::<Vec<_>>();
    let text = unquoted.join("a name");
    let words = text.split(' ').filter(|w| !w.contains(char::is_numeric));
    words.collect::<Vec<_>>().join(" ")
}

fn piece_at(text: &str, at: usize) -> &str {
    let piece = pieces(text).into_iter().find(|piece| at < piece.end);
    piece.map_or("", |piece| &text[piece])
}
