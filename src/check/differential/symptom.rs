//! What is wrong with the oracle's replies to one input, before anything is known of why.

use super::cause::Cause;
use super::interview::Interview;
use super::{Verdict, illegal};
use crate::codec::{DecodeError, Difference, Inst, Isa, MAIN_CLAUSE};
use crate::finding::Input;
use crate::oracle::{Answer, Reply};

const AGREE: Observation<'static> = Observation::Clear(Verdict::Agree);
const SPELLING: &str = "the oracle spells it another way";
const WARNING: &str = "the oracle takes it with a warning";
const UNUSED_BITS: &str = "they differ in bits that mean nothing";

pub enum Observation<'a> {
    Clear(Verdict),
    Sign(Sign<'a>),
}

#[derive(Clone)]
pub struct Sign<'a> {
    /// The input that shows it best, which may be the other side's spelling of the one given.
    pub input: Input,
    pub symptom: Symptom<'a>,
}

#[derive(Clone)]
pub enum Symptom<'a> {
    /// An illegal input is accepted. The broken rule is the cause.
    Settled(Cause),
    /// An illegal input ends the oracle.
    Fatal(Cause),
    /// The rest are for legal inputs.
    Crashed,
    Refused,
    /// It decodes, and its own assembler refuses the text.
    TextRefused,
    Changed(Vec<Difference<'a>>),
    /// It is printed or encoded as something that breaks this rule.
    Corrupted(String),
    WrongLength,
    /// A constant keeps its value, and gains or loses its literal.
    Reencoded {
        has_grown: bool,
    },
}

impl<'a> Observation<'a> {
    pub fn sign_mut(&mut self) -> Option<&mut Sign<'a>> {
        match self {
            Observation::Sign(sign) => Some(sign),
            Observation::Clear(_) => None,
        }
    }

    pub fn benign(why: &'static str) -> Self {
        Observation::Clear(Verdict::Benign(why))
    }

    pub fn unsupported(why: impl Into<String>) -> Self {
        Observation::Clear(Verdict::Unsupported(why.into()))
    }

    pub fn of(input: &Input, symptom: Symptom<'a>) -> Self {
        let input = input.clone();
        Observation::Sign(Sign { input, symptom })
    }
}

impl Symptom<'_> {
    pub fn is_same(&self, other: &Symptom<'_>) -> bool {
        use Symptom::{Changed, Corrupted, Fatal, Refused, Settled, TextRefused};
        match (self, other) {
            (Settled(own), Settled(other)) | (Fatal(own), Fatal(other)) => own.key == other.key,
            (Changed(own), Changed(other)) => {
                own.len() == other.len() && own.iter().zip(other).all(|(a, b)| a.is_like(b))
            }
            (Corrupted(own), Corrupted(other)) => own == other,
            (Refused, TextRefused) => true,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// It gives other code, or a word that no opcode has.
    pub fn is_misencoding(&self) -> bool {
        match self {
            Symptom::Corrupted(rule) => rule == illegal::UNDECODABLE,
            other => matches!(other, Symptom::Changed(_)),
        }
    }

    /// Whether an input has the `other` symptom because a part of it has this one.
    pub fn underlies(&self, other: &Symptom<'_>) -> bool {
        use Symptom::{
            Changed, Corrupted, Fatal, Reencoded, Refused, Settled, TextRefused, WrongLength,
        };
        match (self, other) {
            // One field in the wrong place garbles instructions in many ways.
            (Changed(_), Changed(_) | Corrupted(_) | WrongLength) => true,
            (_, Refused) => self.is_misencoding(),
            // A constant that becomes a literal is one too many beside another.
            (Reencoded { has_grown }, TextRefused) => *has_grown,
            (Reencoded { has_grown }, Changed(differences)) => {
                *has_grown && differences.iter().all(Difference::is_of_constant)
            }
            // What else is illegal in an input can change how its culprit shows.
            (Settled(own), Settled(other)) => own.field == other.field,
            (Fatal(_), Fatal(_)) => true,
            _ => false,
        }
    }
}

/// The instruction as the same sort of input.
pub fn write(inst: &Inst<'_>, like: &Input) -> Input {
    match like {
        Input::Text(_) => Input::Text(inst.to_string()),
        Input::Bytes(_) => Input::Bytes(inst.bytes()),
    }
}

/// The instruction that the spec reads in an input. That of bytes may be illegal.
pub fn read<'a>(isa: &'a Isa, input: &Input) -> Option<Inst<'a>> {
    match input {
        Input::Text(text) => isa.parse(text).ok(),
        Input::Bytes(bytes) => match isa.decode_in(MAIN_CLAUSE, bytes) {
            Ok(inst) | Err(DecodeError::Illegal { inst, .. }) => Some(inst),
            Err(_) => None,
        },
    }
}

impl<'a> Interview<'a> {
    pub fn observe(&self, input: &Input) -> Observation<'a> {
        let reply = self.reply(input);
        let own = match input {
            Input::Text(text) => self.isa.parse(text).ok(),
            Input::Bytes(bytes) => self.isa.decode_in(MAIN_CLAUSE, bytes).ok(),
        };
        match (reply, own, input) {
            (Reply::Unsupported(why), ..) => Observation::unsupported(why),
            (Reply::Crashed(_) | Reply::TimedOut, Some(_), _) => {
                Observation::of(input, Symptom::Crashed)
            }
            (Reply::Crashed(_) | Reply::TimedOut, None, _) => {
                Observation::of(input, Symptom::Fatal(self.crash_on_illegal(input)))
            }
            (Reply::Refused(_), None, _) => AGREE,
            (Reply::Refused(_), Some(_), Input::Bytes(_)) => self.refused_bytes(input),
            (Reply::Refused(_), Some(inst), Input::Text(_)) => self.refused_text(input, &inst),
            (Reply::Accepted(answer) | Reply::SoftFail(answer), own, _) => match (own, input) {
                (Some(inst), Input::Text(_)) if answer.has_fixup => self.refused_text(input, &inst),
                (Some(inst), Input::Text(_)) => self.encoded(input, &inst, answer),
                (Some(inst), Input::Bytes(_)) => self.decoded(input, &inst, answer),
                (None, _) if matches!(reply, Reply::SoftFail(_)) => Observation::benign(WARNING),
                (None, Input::Text(text)) => self.accepted_text(text, answer),
                (None, Input::Bytes(bytes)) => self.decoded_bytes(bytes, answer),
            },
        }
    }

    /// A field that the oracle's tables lack is refused here and dropped from text, which is worse.
    fn refused_bytes(&self, input: &Input) -> Observation<'a> {
        let text = self.own_text(input).filter(|text| !self.is_refused(text));
        match text.map(|text| self.observe(&text)) {
            Some(Observation::Sign(sign)) if sign.symptom.is_misencoding() => {
                Observation::Sign(sign)
            }
            _ => Observation::of(input, Symptom::Refused),
        }
    }

    /// The text may only be newer than the oracle. What that makes of the bytes tells.
    fn refused_text(&self, input: &Input, inst: &Inst<'a>) -> Observation<'a> {
        match self.observe(&Input::Bytes(inst.bytes())) {
            Observation::Clear(Verdict::Unsupported(_)) => Observation::of(input, Symptom::Refused),
            Observation::Sign(sign) if !matches!(sign.symptom, Symptom::Reencoded { .. }) => {
                Observation::Sign(sign)
            }
            _ => Observation::benign(SPELLING),
        }
    }

    /// `answer` is the oracle's encoding of what should be `inst`.
    fn encoded(&self, input: &Input, inst: &Inst<'a>, answer: &Answer) -> Observation<'a> {
        let theirs = match self.isa.decode_in(MAIN_CLAUSE, &answer.bytes) {
            Ok(theirs) if theirs == *inst && theirs.size() == answer.bytes.len() => return AGREE,
            Ok(theirs) => theirs,
            Err(error) => {
                let rule = illegal::broken_rule(&error).to_owned();
                return Observation::of(input, Symptom::Corrupted(rule));
            }
        };
        let differences = inst.differences(&theirs);
        let symptom = if !differences.is_empty() {
            Symptom::Changed(differences)
        } else if theirs.size() != answer.bytes.len() {
            Symptom::WrongLength
        } else if theirs.literal_words() != inst.literal_words() {
            let has_grown = theirs.literal_words() > inst.literal_words();
            Symptom::Reencoded { has_grown }
        } else if theirs.canonical() != inst.canonical() {
            return Observation::benign("the oracle picks another encoding of the same");
        } else if theirs.ignored_bits().is_some() {
            return Observation::benign(UNUSED_BITS);
        } else {
            return AGREE;
        };
        Observation::of(input, symptom)
    }

    /// The text must mean what the bytes do: to the spec, and to the oracle's own assembler.
    fn decoded(&self, input: &Input, inst: &Inst<'a>, answer: &Answer) -> Observation<'a> {
        let sign = |symptom| Observation::of(input, symptom);
        let has_unused_bits = inst.ignored_bits().is_some();
        let printed = self.isa.parse(&answer.text);
        let differences = printed.as_ref().map(|printed| inst.differences(printed));
        match differences {
            Ok(differences) if !differences.is_empty() => {
                return sign(Symptom::Changed(differences));
            }
            _ if answer.length.is_some_and(|length| length != inst.size()) => {
                return sign(Symptom::WrongLength);
            }
            _ => {}
        }
        let text = Input::Text(answer.text.clone());
        let again = match (self.reply(&text), self.answer(&text)) {
            (Reply::Crashed(_) | Reply::TimedOut, _) => return self.observe(&text),
            (Reply::Unsupported(_), _) => AGREE,
            (_, Some(again)) if !again.has_fixup => self.encoded(input, inst, again),
            _ => sign(Symptom::TextRefused),
        };
        let rule = printed.as_ref().err().map(|reject| reject.rule());
        match (again, rule) {
            (Observation::Clear(_), Some(_)) if has_unused_bits => Observation::benign(UNUSED_BITS),
            (Observation::Sign(seen), _) if matches!(seen.symptom, Symptom::Changed(_)) => {
                Observation::Sign(seen)
            }
            (_, Some(Some(rule))) => sign(Symptom::Corrupted(rule.to_owned())),
            (Observation::Clear(_), Some(None)) => Observation::benign(SPELLING),
            (Observation::Clear(_), None) if matches!(self.reply(input), Reply::SoftFail(_)) => {
                Observation::benign(WARNING)
            }
            (again, _) => again,
        }
    }
}
