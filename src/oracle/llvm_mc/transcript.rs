//! What llvm-mc printed, as a reply for each request.

use super::script::{LABEL, MOST_TRACED, Place, Script, byte_at};
use crate::oracle::blame::Attempt;
use crate::oracle::ending::Finished;
use crate::oracle::{Answer, Reply, Request};

/// It exits with 1 if it refused anything.
const USUAL_EXITS: [i32; 2] = [0, 1];

/// An error or a warning.
#[derive(Clone, Copy)]
struct Message<'a> {
    line: usize,
    column: usize,
    is_error: bool,
    text: &'a str,
}

/// The output between two sentinels.
#[derive(Default)]
struct Printed<'a> {
    instructions: Vec<Answer>,
    /// The first line that is not one.
    stray: Option<&'a str>,
}

pub fn read(script: &Script<'_>, finished: &Finished) -> Attempt<Answer> {
    let count = script.requests.len();
    let mut messages = vec![Vec::new(); count];
    let mut passed = 0;
    for message in finished.stderr.lines().filter_map(Message::parse) {
        match script.place(message.line) {
            Place::Request(index) if index < count => messages[index].push(message),
            Place::Request(_) => {}
            Place::SentinelAfter(index) => passed = index + 1,
        }
    }

    let mut lines = finished.stdout.lines().map(str::trim);
    let mut replies = Vec::with_capacity(count);
    let mut stray = None;
    for (index, (request, messages)) in script.requests.iter().zip(&messages).enumerate() {
        let (printed, is_complete) = Printed::up_to_sentinel(script, index, &mut lines);
        stray = printed.stray;
        // An error may swallow the sentinel, and with it what follows.
        let is_excused =
            script.is_open_ended() || count == 1 && messages.iter().any(|m| m.is_error);
        let reply = match request {
            _ if !is_complete && !is_excused => None,
            Request::Assemble(_) => assembled(printed, messages, script.is_open_ended()),
            Request::Disassemble(bytes) => disassembled(printed, messages, bytes.len()),
        };
        match reply {
            Some(reply) => replies.push(reply),
            None => break,
        }
    }

    let answered = replies.len();
    let death = finished.failure(&USUAL_EXITS);
    let suspects = if script.is_traced() && passed < count {
        passed..passed + 1
    } else if death.is_none() {
        answered..answered + 1
    } else {
        answered..answered + MOST_TRACED
    };
    Attempt {
        replies,
        failure: death.or_else(|| (answered < count).then(|| finished.nonsense(stray))),
        suspects,
    }
}

/// `None` if it neither printed an instruction nor said why not.
fn assembled(printed: Printed<'_>, messages: &[Message<'_>], may_be_empty: bool) -> Option<Reply> {
    if let Some(error) = messages.iter().find(|message| message.is_error) {
        return Some(Reply::Refused(error.text.to_owned()));
    }
    let whole = printed.instructions.into_iter().reduce(|mut whole, next| {
        whole.text.extend(["\n", &next.text]);
        whole.bytes.extend(next.bytes);
        whole.has_fixup |= next.has_fixup;
        whole
    });
    match whole {
        Some(answer) if messages.is_empty() => Some(Reply::Accepted(answer)),
        Some(answer) => Some(Reply::SoftFail(answer)),
        None => may_be_empty.then(|| Reply::Refused("not an instruction".to_owned())),
    }
}

/// Only the first instruction of the block is the answer. The rest show how long it was.
fn disassembled(printed: Printed<'_>, messages: &[Message<'_>], given: usize) -> Option<Reply> {
    let is_soft = |message: &&Message<'_>| message.text.contains("potentially undefined");
    let refusal = messages.iter().find(|message| !is_soft(message));
    let read = refusal.map_or(given, |message| byte_at(message.column));
    let count = printed.instructions.len();
    let encoded: usize = printed.instructions.iter().map(|i| i.bytes.len()).sum();
    let Some(mut answer) = printed.instructions.into_iter().next() else {
        let why = refusal.map(|message| message.text);
        let why = why.or((given == 0).then_some("no bytes"))?;
        return Some(Reply::Refused(why.to_owned()));
    };
    // As in `s1/*Invalid register*/`.
    if answer.text.contains("/*") {
        return Some(Reply::Refused(answer.text));
    }
    answer.length = match count {
        1 => Some(read),
        _ if read == 4 * count => Some(4),
        _ => (encoded == read).then_some(answer.bytes.len()),
    };
    let mut soft_fails = messages.iter().filter(is_soft);
    Some(if soft_fails.any(|message| byte_at(message.column) == 0) {
        Reply::SoftFail(answer)
    } else {
        Reply::Accepted(answer)
    })
}

impl<'a> Printed<'a> {
    /// Also says whether the sentinel of that request was there.
    fn up_to_sentinel(
        script: &Script<'_>,
        index: usize,
        lines: &mut impl Iterator<Item = &'a str>,
    ) -> (Self, bool) {
        let mut printed = Printed::default();
        for line in lines.filter(|line| !line.is_empty()) {
            if let Some(number) = line.strip_prefix(LABEL) {
                return (printed, number.trim_end_matches(':').parse() == Ok(index));
            }
            match instruction(line) {
                Some(found) if script.sentinel.is_some_and(|word| found.bytes == word) => {
                    return (printed, true);
                }
                Some(found) => printed.instructions.push(found),
                None if line.starts_with(['.', ';']) => {}
                None => printed.stray = printed.stray.or(Some(line)),
            }
        }
        (printed, false)
    }
}

/// From `s_branch x   ; encoding: [A,A,0xa0,0xbf]`.
fn instruction(line: &str) -> Option<Answer> {
    let (before, list) = line.strip_suffix(']')?.rsplit_once('[')?;
    let mut answer = Answer {
        text: before.strip_suffix("; encoding: ")?.trim_end().to_owned(),
        ..Answer::default()
    };
    for byte in list.split(',') {
        let is_fixup = byte.contains(|c: char| c.is_ascii_uppercase());
        answer.has_fixup |= is_fixup;
        answer.bytes.push(if is_fixup {
            0
        } else {
            u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok()?
        });
    }
    Some(answer)
}

impl<'a> Message<'a> {
    /// From `<stdin>:3:22: warning: invalid instruction encoding`. A wrapper may use a file.
    fn parse(line: &'a str) -> Option<Self> {
        let (place, rest) = line.split_once(": ")?;
        let (kind, text) = rest.split_once(": ")?;
        let mut numbers = place.rsplit(':').map(str::parse);
        let (column, line) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
        matches!(kind, "error" | "warning").then_some(Message {
            line,
            column,
            is_error: kind == "error",
            text,
        })
    }
}
