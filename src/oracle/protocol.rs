//! The JSON Lines protocol of docs/oracles.md: its messages, and the side that asks.

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::blame::Attempt;
use super::ending::{Failure, Finished};
use super::process::Program;
use super::{Abilities, Answer, Reply, Request};
use crate::spec::Target;
use crate::state::{Register, Value, Values};

pub const VERSION: u32 = 1;
const NO_ARGUMENTS: &[&str] = &[];

#[derive(Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Question {
    Hello {
        protocol: u32,
    },
    Probe {
        #[serde(flatten)]
        processor: Processor,
    },
    Assemble {
        #[serde(flatten)]
        processor: Processor,
        text: String,
    },
    Disassemble {
        #[serde(flatten)]
        processor: Processor,
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
    Execute {
        #[serde(flatten)]
        processor: Processor,
        #[serde(flatten)]
        execution: Execution,
    },
}

/// Code to run on one wave, in which all that `init` leaves out is zero.
#[derive(Clone, Serialize, Deserialize)]
pub struct Execution {
    #[serde(with = "hex")]
    pub code: Vec<u8>,
    pub init: Values,
    /// The registers whose final values are wanted.
    pub read: Vec<Register>,
}

#[derive(Serialize, Deserialize)]
pub struct FinalState {
    pub state: Values,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Processor {
    pub mcpu: String,
    #[serde(default)]
    pub mattr: String,
}

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    pub name: String,
    pub version: String,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Response<T> {
    Accepted(T),
    SoftFail(T),
    Refused {
        #[serde(default)]
        reason: String,
    },
    Unsupported {
        #[serde(default)]
        reason: String,
    },
}

/// An encoder need give only `bytes`, and a decoder only `text` and `length`.
#[derive(Serialize, Deserialize)]
pub struct Translation {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, with = "hex", skip_serializing_if = "Vec::is_empty")]
    pub bytes: Vec<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<usize>,
}

impl Question {
    pub fn processor(&self) -> Option<&Processor> {
        match self {
            Question::Hello { .. } => None,
            Question::Probe { processor }
            | Question::Assemble { processor, .. }
            | Question::Disassemble { processor, .. }
            | Question::Execute { processor, .. } => Some(processor),
        }
    }
}

impl From<&Target> for Processor {
    fn from(target: &Target) -> Processor {
        Processor {
            mcpu: target.processor.to_string(),
            mattr: target.attributes(),
        }
    }
}

pub(super) fn greet(program: &Program) -> Result<Result<Hello, Failure>> {
    let hello = ask_briefly::<Hello>(program, Question::Hello { protocol: VERSION })?;
    if let Ok(Hello { protocol, .. }) = hello
        && protocol != VERSION
    {
        bail!("it speaks version {protocol} of the protocol, and wavecheck version {VERSION}");
    }
    Ok(hello)
}

pub(super) fn probe(program: &Program, target: &Target) -> Result<Abilities> {
    let processor = target.into();
    Ok(ask_briefly(program, Question::Probe { processor })??)
}

pub(super) fn translate(
    program: &Program,
    target: &Target,
    batch: &[&Request],
) -> Result<Attempt<Answer>> {
    let question = |request: &&Request| match (target.into(), (*request).clone()) {
        (processor, Request::Assemble(text)) => Question::Assemble { processor, text },
        (processor, Request::Disassemble(bytes)) => Question::Disassemble { processor, bytes },
    };
    let questions: Vec<Question> = batch.iter().map(question).collect();
    attempt(program, &questions, |index, translation: Translation| {
        translation.into_answer(batch[index])
    })
}

pub(super) fn execute(
    program: &Program,
    target: &Target,
    batch: &[&Execution],
) -> Result<Attempt<Values>> {
    let question = |execution: &&Execution| Question::Execute {
        processor: target.into(),
        execution: (*execution).clone(),
    };
    let questions: Vec<Question> = batch.iter().map(question).collect();
    attempt(program, &questions, |index, FinalState { mut state }| {
        let is_whole = |register: &Register, value: &Value| match (register, value) {
            (_, Value::Whole(_)) => true,
            (Register::Vector(_), Value::Lanes(lanes)) => lanes.len() == target.wave_size as usize,
            (_, Value::Lanes(_)) => false,
        };
        state.retain(|register, value| is_whole(register, value));
        let wanted = batch[index].read.iter();
        wanted
            .map(|register| state.remove_entry(register))
            .collect()
    })
}

/// `complete` gives `None` for a response that lacks something.
fn attempt<Wire: DeserializeOwned, T>(
    program: &Program,
    questions: &[Question],
    complete: impl Fn(usize, Wire) -> Option<T>,
) -> Result<Attempt<T>> {
    let finished = program.run(NO_ARGUMENTS, &to_lines(questions)?, questions.len())?;
    let lines: Vec<&str> = lines_of(&finished).collect();
    let reply = |(index, line): (usize, &&str)| {
        Some(match serde_json::from_str(line).ok()? {
            Response::Accepted(wire) => Reply::Accepted(complete(index, wire)?),
            Response::SoftFail(wire) => Reply::SoftFail(complete(index, wire)?),
            Response::Refused { reason } => Reply::Refused(reason),
            Response::Unsupported { reason } => Reply::Unsupported(reason),
        })
    };
    let expected = lines.iter().take(questions.len()).enumerate();
    let mut replies: Vec<Reply<T>> = expected.map_while(reply).collect();
    let answered = replies.len();
    let mut failure = finished.failure(&[0]);
    if failure.is_none() && (answered, lines.len()) != (questions.len(), questions.len()) {
        failure = Some(finished.nonsense(lines.get(answered).copied()));
        // With a line too many or too few, any response may belong to another question.
        replies.clear();
    }
    Ok(Attempt {
        replies,
        failure,
        suspects: answered..answered + 1,
    })
}

fn ask_briefly<T: DeserializeOwned>(
    program: &Program,
    question: Question,
) -> Result<Result<T, Failure>> {
    let finished = program.run_briefly(NO_ARGUMENTS, &to_lines(&[question])?)?;
    let line = lines_of(&finished).next();
    let response = line.and_then(|line| serde_json::from_str(line).ok());
    Ok(match finished.failure(&[0]) {
        Some(failure) => Err(failure),
        None => response.ok_or_else(|| finished.nonsense(line)),
    })
}

fn to_lines(questions: &[Question]) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for question in questions {
        serde_json::to_writer(&mut lines, question)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

fn lines_of(finished: &Finished) -> impl Iterator<Item = &str> {
    let lines = finished.stdout.lines();
    lines.filter(|line| !line.trim().is_empty())
}

impl Translation {
    fn into_answer(mut self, request: &Request) -> Option<Answer> {
        match request {
            Request::Assemble(text) if self.text.is_empty() => self.text.clone_from(text),
            Request::Assemble(_) => {}
            Request::Disassemble(given) => {
                let read = given.get(..self.length?)?;
                if self.bytes.is_empty() {
                    self.bytes = read.to_vec();
                }
            }
        }
        (!self.text.is_empty() && !self.bytes.is_empty()).then_some(Answer {
            text: self.text,
            bytes: self.bytes,
            length: self.length,
            has_fixup: false,
        })
    }
}
