//! `wavecheck serve`: the answering side of the protocol in docs/oracles.md.

use std::io::{self, BufRead, BufReader, Read, Stdin};

use anyhow::Result;
use serde::Serialize;

use super::options::Global;
use super::{Output, Status};
use crate::check::{self, DEFAULT_MAX_STEPS, Engine};
use crate::codec::{Inst, Isa};
use crate::input::LONGEST_LINE;
use crate::oracle::protocol::{self, FinalState, Hello, Question, Response, Translation};
use crate::oracle::{Abilities, Execution};
use crate::spec::Spec;
use crate::state::{Choices, Register, Stop, Value};
use crate::symbolic::Semantics;

struct Conversation {
    input: BufReader<Stdin>,
    output: Output,
}

pub fn run(global: &Global) -> Result<Status> {
    let spec = global.spec()?;
    let mut conversation = Conversation {
        input: BufReader::with_capacity(1 << 16, io::stdin()),
        output: Output::new(true),
    };
    let mut next = conversation.listen()?;
    while let Some(question) = &next {
        let Some(processor) = question.processor().cloned() else {
            conversation.say(hello(&spec))?;
            next = conversation.listen()?;
            continue;
        };
        // The tables take a while to build, and serve until another target is asked about.
        let isa = match spec.target(&processor.mcpu, &processor.mattr) {
            Ok(target) => Ok(Isa::new(spec.clone(), target)?),
            Err(unknown) => Err(unknown.to_string()),
        };
        let semantics = match &isa {
            Ok(isa) => Ok(Semantics::new(isa)?),
            Err(unknown) => Err(unknown.as_str()),
        };
        while let Some(question) = next.take_if(|next| next.processor() == Some(&processor)) {
            conversation.answer(question, semantics.as_ref().map_err(|unknown| *unknown))?;
            next = conversation.listen()?;
        }
    }
    Ok(Status::Clean)
}

impl Conversation {
    /// The next question that makes sense. Those that do not are answered here.
    fn listen(&mut self) -> io::Result<Option<Question>> {
        loop {
            if self.input.buffer().is_empty() {
                self.output.flush()?;
            }
            let mut line = Vec::new();
            let mut input = self.input.by_ref().take(LONGEST_LINE as u64 + 1);
            match input.read_until(b'\n', &mut line)? {
                0 => return Ok(None),
                1..=LONGEST_LINE => {}
                _ => return Err(io::Error::other("a line is over the limit of 16 MiB")),
            }
            match serde_json::from_slice(&line) {
                Ok(question) => return Ok(Some(question)),
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(error) => self.say(unsupported::<()>(error))?,
            }
        }
    }

    fn answer(
        &mut self,
        question: Question,
        semantics: Result<&Semantics<'_>, &str>,
    ) -> io::Result<()> {
        match (question, semantics) {
            (Question::Assemble { text, .. }, Ok(semantics)) => {
                let parsed = semantics.isa().parse(&text);
                self.say(parsed.map_or_else(refused, |inst| translation(&inst, None)))
            }
            (Question::Disassemble { bytes, .. }, Ok(semantics)) => {
                let isa = semantics.isa();
                let decoded = isa.decode_in(isa.executable_clause(), &bytes);
                self.say(decoded.map_or_else(refused, |inst| translation(&inst, Some(inst.size()))))
            }
            (Question::Execute { execution, .. }, Ok(semantics)) => {
                self.say(execute(semantics, &execution))
            }
            (Question::Probe { .. } | Question::Hello { .. }, semantics) => self.say(Abilities {
                assemble: semantics.is_ok(),
                disassemble: semantics.is_ok(),
                execute: semantics.is_ok(),
            }),
            (_, Err(unknown)) => self.say(unsupported::<()>(unknown)),
        }
    }

    fn say(&mut self, response: impl Serialize) -> io::Result<()> {
        self.output.record(response)
    }
}

fn hello(spec: &Spec) -> Hello {
    Hello {
        protocol: protocol::VERSION,
        name: env!("CARGO_PKG_NAME").to_owned(),
        version: format!("{}+{:.8}", env!("CARGO_PKG_VERSION"), spec.hash()),
    }
}

fn translation(inst: &Inst<'_>, length: Option<usize>) -> Response<Translation> {
    Response::Accepted(Translation {
        text: inst.to_string(),
        bytes: inst.canonical().bytes(),
        length,
    })
}

fn execute(semantics: &Semantics<'_>, execution: &Execution) -> Response<FinalState> {
    let vector = check::vector_of(semantics.isa().target(), execution);
    if let Err(problem) = vector.validate() {
        return refused(problem);
    }
    let (mut machine, choices) = (vector.start(), Choices::default());
    match Engine::Spec.run(
        semantics,
        &vector.code,
        &mut machine,
        &choices,
        DEFAULT_MAX_STEPS,
    ) {
        Ok(()) => {}
        Err(Stop::Unsupported(reason)) => return unsupported(reason),
        Err(stop) => return refused(stop),
    }
    let value = |&register: &Register| {
        let in_lane = |lane| Some(machine.waves[0].get(register, lane));
        let value = match register {
            Register::Vector(_) => Value::Lanes((0..vector.lanes).map(in_lane).collect()),
            _ => Value::Whole(machine.waves[0].get(register, 0)),
        };
        (register, value)
    };
    Response::Accepted(FinalState {
        state: execution.read.iter().map(value).collect(),
    })
}

fn refused<T>(reason: impl ToString) -> Response<T> {
    Response::Refused {
        reason: reason.to_string(),
    }
}

fn unsupported<T>(reason: impl ToString) -> Response<T> {
    Response::Unsupported {
        reason: reason.to_string(),
    }
}
