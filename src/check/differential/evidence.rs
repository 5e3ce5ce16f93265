//! A cause and its input as a finding, with what each party made of it.

use serde_json::Value;

use super::cause::Cause;
use super::interview::Interview;
use super::symptom::{self, Sign, Symptom};
use crate::codec::{Inst, Isa, MAIN_CLAUSE};
use crate::finding::{Case, Disagreement, Evidence, Finding, Input, Probe, Reading};
use crate::oracle::{Answer, Reply};

const CRASHES: &str = "crashes: ";
const HANGS: &str = "hangs";

/// `sign` is what `original` has shrunk to, and `root` what that has been traced to.
pub fn finding(
    interview: &Interview<'_>,
    original: &Input,
    sign: &Sign<'_>,
    root: &Sign<'_>,
    mut cause: Cause,
) -> Finding {
    let smallest = match sign.symptom {
        Symptom::Crashed if root.input != sign.input => {
            cause.title += ", and crashes on some values";
            &sign.input
        }
        Symptom::Changed(_) => &sign.input,
        _ => &root.input,
    };
    let (isa, target) = (interview.isa, interview.isa.target());
    let case = |input: &Input| {
        Case::Oracle(Probe {
            target: target.processor.to_string(),
            mattr: target.attributes(),
            input: input.clone(),
        })
    };
    let mut evidence = evidence(interview, smallest);
    evidence.input("field", &cause.field);
    let mnemonics = evidence
        .instructions
        .iter()
        .flat_map(|text| text.split("::"));
    let opcode = |text: &str| {
        let mnemonic = text.split_whitespace().next()?;
        let known = interview.form_called(mnemonic);
        Some(known.map_or(mnemonic, |form| &form.opcode.id).to_owned())
    };
    let mut opcodes: Vec<String> = mnemonics.filter_map(opcode).collect();
    if opcodes.is_empty() || *smallest != sign.input {
        let inst = symptom::read(isa, &sign.input);
        opcodes.extend(inst.map(|inst| inst.opcode().to_owned()));
    }
    opcodes.dedup();
    Finding {
        disagreement: Disagreement {
            cause: cause.key,
            severity: cause.severity,
            title: cause.title,
            opcodes,
            evidence,
        },
        smallest: case(smallest),
        original: case(original),
        hits: 1,
    }
}

/// What the oracle did, without its version and the wording of its complaints.
pub fn conduct(evidence: &Evidence) -> ([&Option<Reading>; 2], bool) {
    let mut results = evidence.results.values().filter_map(Value::as_str);
    let has_died = results.any(|result| result.starts_with(CRASHES) || result == HANGS);
    ([&evidence.actual, &evidence.reassembled], has_died)
}

pub fn evidence(interview: &Interview<'_>, input: &Input) -> Evidence {
    let (isa, oracle, reply) = (interview.isa, interview.oracle, interview.reply(input));
    let own = match input {
        Input::Text(text) => isa.parse(text).map_err(|why| why.to_string()),
        Input::Bytes(bytes) => isa
            .decode_in(MAIN_CLAUSE, bytes)
            .map_err(|why| why.to_string()),
    };
    let expected = own.as_ref().ok().map(|inst: &Inst<'_>| Reading {
        text: inst.to_string(),
        bytes: inst.bytes(),
    });
    let reading = |answer: &Answer| Reading {
        text: answer.text.clone(),
        bytes: answer.bytes.clone(),
    };
    let actual = interview.answer(input).map(reading);
    let either = expected.clone().or(actual.clone());
    let mut evidence = Evidence {
        target: isa.target().to_string(),
        expected,
        actual,
        ..Evidence::default()
    };
    let refusal = |why| format!("refuses: {why}");
    match input {
        Input::Text(text) => {
            evidence.input("assemble", text);
            evidence.instructions.push(text.clone());
            evidence.bytes = hex::encode(either.map(|either| either.bytes).unwrap_or_default());
            let bytes = |inst: Inst<'_>| Input::Bytes(inst.bytes()).to_string();
            evidence.result("spec", own.map_or_else(refusal, bytes));
            evidence.result(oracle, encoding(isa, reply));
        }
        Input::Bytes(bytes) => {
            evidence.input("disassemble", input);
            evidence
                .instructions
                .extend(either.map(|either| either.text));
            evidence.bytes = hex::encode(bytes);
            evidence.result("spec", own.map_or_else(refusal, |inst| inst.to_string()));
            evidence.result(oracle, wording(reply));
            if let Some(answer) = interview.answer(input) {
                let text = Input::Text(answer.text.clone());
                evidence.reassembled = interview.answer(&text).map(reading);
                let again = interview.reply(&text);
                evidence.result(format_args!("{oracle}, reassembled"), encoding(isa, again));
            }
        }
    }
    evidence
}

/// The oracle's bytes, and what the spec reads in them.
fn encoding(isa: &Isa, reply: &Reply) -> String {
    let (Reply::Accepted(answer) | Reply::SoftFail(answer)) = reply else {
        return wording(reply);
    };
    let bytes = Input::Bytes(answer.bytes.clone());
    match isa.decode_in(MAIN_CLAUSE, &answer.bytes) {
        _ if answer.has_fixup => "takes a word for a symbol".to_owned(),
        Ok(inst) => format!("{bytes}, which is {inst}"),
        Err(error) => format!("{bytes}: {error}"),
    }
}

fn wording(reply: &Reply) -> String {
    match reply {
        Reply::Accepted(answer) | Reply::SoftFail(answer) => answer.text.clone(),
        Reply::Refused(why) => format!("refuses: {why}"),
        Reply::Crashed(how) => format!("{CRASHES}{how}"),
        Reply::TimedOut => HANGS.to_owned(),
        Reply::Unsupported(why) => why.clone(),
    }
}
