//! The causes for inputs that the spec refuses and the oracle does not: one for each rule.

use super::Verdict;
use super::cause::Cause;
use super::excess;
use super::interview::Interview;
use super::misread::{complaint, piece_at};
use super::naming::{family, kin, stem, unit};
use super::symptom::{Observation, Symptom};
use crate::codec::{
    DecodeError, Form, Inst, MAIN_CLAUSE, OperandClass, Reject, Violation, keyword,
};
use crate::finding::{Input, Severity};
use crate::oracle::Answer;

const TRUNCATED: &str = "truncated";
const MISSING_WORDS: &str = "a truncated instruction or a missing literal";
pub const UNDECODABLE: &str = "opcode";

pub fn broken_rule<'a>(error: &DecodeError<'a>) -> &'a str {
    match error {
        DecodeError::Truncated { .. } => TRUNCATED,
        DecodeError::Undecodable { .. } => UNDECODABLE,
        DecodeError::Illegal { violation, .. } => violation.rule,
    }
}

/// What is out of place in an illegal instruction, beyond the rule that it breaks.
enum Culprit {
    /// The rule is about several fields.
    Whole,
    /// A field with a reserved value.
    Value(String),
    /// A selector that the target does not have.
    Reserved,
    Literal(String),
    Operand {
        is_scalar: bool,
    },
}

impl<'a> Interview<'a> {
    /// How the oracle ends is left out of the key, since that differs between builds.
    pub fn crash_on_illegal(&self, input: &Input) -> Cause {
        let crash = |field: &str, what: &str| {
            Cause::new(Severity::High, field, format!("crashes on {what}"))
        };
        let cause = match input {
            Input::Text(text) => {
                let reject = self.isa.parse(text).expect_err("the text is illegal");
                let name = excess::find(self.isa, text).map(|(edit, _)| edit.name);
                let name = name.unwrap_or_else(|| complaint(&reject));
                crash(&name, &format!("illegal text ({name})"))
            }
            Input::Bytes(bytes) => match self.decode_error(bytes) {
                DecodeError::Truncated { .. } => crash(TRUNCATED, MISSING_WORDS),
                DecodeError::Undecodable { .. } => {
                    crash(UNDECODABLE, "bytes that are no instruction")
                }
                // A long format that takes no literal ends where that would start.
                DecodeError::Illegal { inst, .. }
                    if inst.form.words > 1 && matches!(Culprit::of(&inst), Culprit::Literal(_)) =>
                {
                    crash(TRUNCATED, MISSING_WORDS)
                }
                DecodeError::Illegal { inst, violation } => {
                    let (family, what) =
                        (family(inst.form), Culprit::of(&inst).describe(violation));
                    self.naming_field(
                        &inst,
                        crash(violation.rule, &format!("{family} with {what}")),
                    )
                }
            },
        };
        cause.worded_for(self.reply(input))
    }

    pub fn accepted_text(&self, text: &str, answer: &Answer) -> Observation<'a> {
        if answer.has_fixup {
            return Observation::benign("the oracle takes a word for a symbol");
        }
        // A line with an expression or a label is not one that the generator writes, but a user may.
        let assembly = self.isa.assemble(text);
        if assembly
            .statements
            .iter()
            .all(|statement| statement.result.is_ok())
        {
            return match assembly.code == answer.bytes {
                true => Observation::Clear(Verdict::Agree),
                false => Observation::unsupported("the line is more than a plain instruction"),
            };
        }
        let (input, mnemonic) = (Input::Text(text.to_owned()), keyword(text.trim_start()));
        let reject = self.isa.parse(text).expect_err("the text is illegal");
        let theirs = self.isa.decode_in(MAIN_CLAUSE, &answer.bytes);
        let cause = match (theirs, self.form_called(mnemonic)) {
            (Ok(_), None) => return Observation::benign("the oracle has another name for it"),
            (Ok(theirs), Some(_)) => match self.misread(text, &reject, &theirs) {
                Ok(cause) => cause,
                Err(observation) => return observation,
            },
            (Err(DecodeError::Illegal { inst, violation }), _) => {
                let culprit = Culprit::of(&inst);
                let key = match culprit {
                    Culprit::Reserved => foreign_register("assembles", text, &reject),
                    Culprit::Whole | Culprit::Literal(_) => {
                        format!("assembles {}", culprit.describe(violation))
                    }
                    _ => format!(
                        "{}: assembles {}",
                        unit(inst.form),
                        culprit.describe(violation)
                    ),
                };
                self.breach(&inst, violation, key)
            }
            (Err(_), Some(form)) => foreign_form(form, keyword(&answer.text)),
            (Err(_), None) => return self.foreign_opcode(&input, mnemonic),
        };
        Observation::of(&input, Symptom::Settled(cause))
    }

    pub fn decoded_bytes(&self, bytes: &[u8], answer: &Answer) -> Observation<'a> {
        let (input, text) = (
            Input::Bytes(bytes.to_vec()),
            Input::Text(answer.text.clone()),
        );
        let (printed, mnemonic) = (self.isa.parse(&answer.text), keyword(&answer.text));
        // If its assembler goes along with this, the two share a table, and the fault is one.
        let again = self.answer(&text);
        if let Some(again) = again
            && let Observation::Sign(sign) = self.observe(&text)
            && (printed.is_err()
                || bytes.starts_with(&again.bytes)
                || sign.symptom.is_misencoding())
        {
            return Observation::Sign(sign);
        }
        let named = self.form_called(mnemonic);
        let is_of_other_unit =
            |inst: &Inst<'_>| named.is_some_and(|form| unit(form) != unit(inst.form));
        let cause = match (self.decode_error(bytes), printed) {
            (_, Ok(printed)) if printed.form.is_vector_nop() => loose_nop(),
            (DecodeError::Illegal { inst, .. }, Ok(printed))
                if inst.opcode() != printed.opcode() =>
            {
                no_instruction(printed.form)
            }
            (DecodeError::Illegal { inst, .. }, Err(_)) if is_of_other_unit(&inst) => {
                no_instruction(named.expect("it has a unit"))
            }
            (DecodeError::Illegal { inst, violation }, printed) => {
                let culprit = Culprit::of(&inst);
                let is_tuple =
                    [Violation::ALIGNMENT, Violation::REGISTER_RANGE].contains(&violation);
                let key = match (culprit.unless_short_literal(), printed) {
                    // A disassembler looks at the banks of all ports, or of none.
                    _ if violation.rule.ends_with("-bank") => {
                        "decodes a pair that breaks the rules of VGPR banks".to_owned()
                    }
                    (Culprit::Operand { is_scalar: true }, _) if is_tuple => {
                        return Observation::benign("the oracle rounds a misaligned tuple down");
                    }
                    (Culprit::Reserved, Err(reject)) => {
                        foreign_register("decodes", &answer.text, &reject)
                    }
                    (culprit @ Culprit::Whole, _) | (culprit, Err(_)) => {
                        format!("decodes {}", culprit.describe(violation))
                    }
                    (culprit, Ok(_)) => {
                        let what = culprit.describe(violation);
                        format!("{}: prints {what} as legal code", family(inst.form))
                    }
                };
                self.breach(&inst, violation, key)
            }
            (DecodeError::Truncated { .. }, _) => {
                let key = "decodes a truncated instruction".to_owned();
                Cause::new(Severity::Medium, TRUNCATED, key)
            }
            (DecodeError::Undecodable { .. }, Ok(printed)) => no_instruction(printed.form),
            (DecodeError::Undecodable { .. }, Err(_)) => match named {
                Some(form) if form.mnemonic == mnemonic => no_instruction(form),
                Some(form) => foreign_form(form, mnemonic),
                None => return self.foreign_opcode(&input, mnemonic),
            },
        };
        Observation::of(&input, Symptom::Settled(cause))
    }

    /// One of another target is a fault. Of any other, the spec cannot say.
    fn foreign_opcode(&self, input: &Input, mnemonic: &str) -> Observation<'a> {
        let suffixes = ["_sdwa", "_dpp", "_e32", "_e64"];
        let bare = suffixes
            .iter()
            .fold(mnemonic, |name, suffix| name.trim_end_matches(suffix));
        if !self
            .isa
            .spec()
            .opcodes()
            .iter()
            .any(|opcode| opcode.id == bare)
        {
            return Observation::unsupported(format!("the spec has no instruction `{bare}`"));
        }
        let prefix = bare.split('_').next().unwrap_or_default();
        let key = format!("has a {prefix}_ opcode of another target");
        let cause = Cause::new(Severity::Medium, UNDECODABLE, key).such_as(bare);
        Observation::of(input, Symptom::Settled(cause))
    }

    fn breach(&self, inst: &Inst<'a>, violation: Violation<'a>, key: String) -> Cause {
        let cause = Cause::new(Severity::Medium, violation.rule, key);
        match inst.illegal_slot() {
            Some(_) => self.naming_field(inst, cause),
            None => cause.such_as(violation.message),
        }
    }

    fn naming_field(&self, inst: &Inst<'a>, mut cause: Cause) -> Cause {
        if let Some((form, slot)) = inst.illegal_slot() {
            cause.field = self.field_of(form, slot);
        }
        let field = cause.field.clone();
        cause.such_as(&field)
    }

    fn decode_error(&self, bytes: &[u8]) -> DecodeError<'a> {
        let decoded = self.isa.decode_in(MAIN_CLAUSE, bytes);
        decoded.expect_err("the bytes are illegal")
    }
}

impl Culprit {
    fn of(inst: &Inst<'_>) -> Culprit {
        let Some((form, slot)) = inst.illegal_slot() else {
            return Culprit::Whole;
        };
        if slot.register().is_none() {
            return Culprit::Value(kin(form.name_of(slot)).to_owned());
        }
        match inst.operand_class(form, slot) {
            OperandClass::Constant { kind, .. } if kind.contains("literal") => {
                Culprit::Literal(kind.trim_start_matches("forced ").to_owned())
            }
            OperandClass::Register(kind) if kind.starts_with("reserved") => Culprit::Reserved,
            _ => Culprit::Operand {
                is_scalar: slot.field.get(&inst.all_words()) < 256,
            },
        }
    }

    /// A tool that misreads selectors does so for that of a literal too. A wide one is apart,
    /// since it changes the length.
    fn unless_short_literal(self) -> Culprit {
        match self {
            Culprit::Literal(kind) if kind == "literal" => Culprit::Operand { is_scalar: true },
            other => other,
        }
    }

    fn describe(&self, violation: Violation<'_>) -> String {
        let rule = violation.rule;
        match self {
            _ if violation == Violation::REGISTER_RANGE => format!("a tuple that breaks {rule}"),
            Culprit::Value(name) => format!("a value of {name} that breaks {rule}"),
            Culprit::Literal(kind) => format!("a {kind} that breaks {rule}"),
            Culprit::Reserved | Culprit::Operand { .. } => format!("a selector that breaks {rule}"),
            Culprit::Whole => format!("code that breaks {rule}"),
        }
    }
}

/// It takes the mark of DPP or SDWA for an unused operand, and the next word for an instruction.
pub fn loose_nop() -> Cause {
    let key = "ignores the extension word of a vector opcode with no operands".to_owned();
    Cause::new(Severity::Medium, "length", key).such_as("length")
}

fn no_instruction(printed: &Form) -> Cause {
    let unit = unit(printed);
    let key = format!("{unit}: prints bytes that are no instruction as legal code");
    Cause::new(Severity::Medium, UNDECODABLE, key)
}

/// By its name, without the number or the half.
fn foreign_register(verb: &str, text: &str, reject: &Reject) -> String {
    let piece = piece_at(text, reject.at).trim_start_matches(['-', '|']);
    let name = stem(keyword(piece.rsplit('(').next().unwrap_or(piece)));
    let name = name.trim_end_matches("_lo").trim_end_matches("_hi");
    format!("{verb} a register of another target: {name}")
}

/// The spec has the opcode, but not in the form that `mnemonic` names.
fn foreign_form(form: &Form, mnemonic: &str) -> Cause {
    let extension = ["dpp", "sdwa"].into_iter().find(|e| mnemonic.ends_with(e));
    let name = extension.unwrap_or(family(form));
    let mut types = form.signature.iter().map(|parameter| parameter.ty);
    let opcodes = if extension.is_some() && types.clone().any(|ty| ty.bits() > 32) {
        "an opcode with 64-bit operands"
    } else if types.any(|ty| ty.elements > 1) {
        "a packed opcode"
    } else {
        "an opcode"
    };
    let key = format!("has a {name} form that {opcodes} lacks");
    Cause::new(Severity::Medium, name, key)
}
