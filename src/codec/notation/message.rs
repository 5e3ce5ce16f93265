//! The message that `s_sendmsg` sends.

use super::Notation;
use super::choice::{name_of, parse_name_or_number};
use crate::codec::draft::Draft;
use crate::codec::field::low_bits;
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::print::push_decimal;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

const OPERATION_SHIFT: u32 = 4;
const STREAM_SHIFT: u32 = 8;

/// `sendmsg(MSG_GS, GS_OP_EMIT, 1)`, or `sendmsg(2, 2, 1)`.
#[derive(Debug)]
pub struct Message {
    names: Vec<(Name, u32)>,
    /// In the order of `names`.
    details: Vec<Details>,
    /// The largest value of each part. An id of more than four bits leaves room for no other.
    largest: Parts,
}

/// The end of a line `NAME ID`, `NAME ID OPERATIONS` or `NAME ID OPERATIONS streams`.
#[derive(Debug)]
struct Details {
    operations: Vec<(Name, u32)>,
    has_streams: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Parts {
    id: u32,
    operation: u32,
    stream: u32,
}

impl Parts {
    fn encode(self) -> u32 {
        self.id | self.operation << OPERATION_SHIFT | self.stream << STREAM_SHIFT
    }
}

impl Details {
    /// Operation 0 does nothing, so it has no stream.
    fn takes_stream(&self, operation: u32) -> bool {
        self.has_streams && operation != 0
    }

    fn allows(&self, parts: Parts) -> bool {
        let is_known = match self.operations.as_slice() {
            [] => parts.operation == 0,
            operations => name_of(operations, parts.operation).is_some(),
        };
        is_known && (parts.stream == 0 || self.takes_stream(parts.operation))
    }
}

impl Message {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let (scope, mut details) = (&options.scope, Vec::new());
        for line in &options.table("names")?.body {
            if scope.selected(line, 0)?.is_some() {
                details.push(Details {
                    operations: options.names_in(line, 1)?.unwrap_or_default(),
                    has_streams: line.word(2).is_ok_and(|word| word == "streams"),
                });
            }
        }
        let id_bits = options.number("id_bits")?.unwrap_or(0).min(16);
        let has_details = id_bits <= OPERATION_SHIFT;
        Ok(Message {
            names: options.names("names")?,
            details,
            largest: Parts {
                id: low_bits(id_bits),
                operation: if has_details { 7 } else { 0 },
                stream: if has_details { 3 } else { 0 },
            },
        })
    }

    fn decode(&self, value: u32) -> Parts {
        Parts {
            id: value & self.largest.id,
            operation: value >> OPERATION_SHIFT & self.largest.operation,
            stream: value >> STREAM_SHIFT & self.largest.stream,
        }
    }

    fn known(&self, id: u32) -> Option<(&str, &Details)> {
        let index = self.names.iter().position(|(_, known)| *known == id)?;
        Some((&self.names[index].0, &self.details[index]))
    }

    fn named(&self, parts: Parts) -> Option<(&str, &Details)> {
        self.known(parts.id)
            .filter(|(_, details)| details.allows(parts))
    }

    /// A message given by its number need only fit. One given by name must make sense.
    fn parse_call(&self, text: &mut Scanner<'_>) -> Parsed<Parts> {
        let start = *text;
        let is_by_name = text.peek().is_some_and(|byte| byte.is_ascii_alphabetic());
        let mut parts = Parts {
            id: parse_name_or_number(&self.names, self.largest.id, "message", text)?,
            ..Parts::default()
        };
        let operations = self.known(parts.id).map_or(&[][..], |(_, d)| &d.operations);
        let has_operation = text.eat(b',');
        if has_operation {
            let largest = self.largest.operation;
            parts.operation = parse_name_or_number(operations, largest, "operation", text)?;
            if text.eat(b',') {
                parts.stream = text.integer_in(0, self.largest.stream.into())? as u32;
            }
        }
        text.expect(b')')?;
        if is_by_name && !has_operation && !operations.is_empty() {
            return Err(start.reject("this message needs an operation"));
        }
        if is_by_name && self.named(parts).is_none() {
            return Err(start.reject("this message has no such operation or stream"));
        }
        Ok(parts)
    }
}

impl Notation for Message {
    fn print(&self, value: u32, _: &Inst<'_>, out: &mut String) {
        let parts = self.decode(value);
        let push_part = |out: &mut String, part: u32| {
            out.push_str(", ");
            push_decimal(out, part.into());
        };
        if let Some((name, details)) = self.named(parts) {
            out.extend(["sendmsg(", name]);
            if let Some(operation) = name_of(&details.operations, parts.operation) {
                out.extend([", ", operation]);
            }
            if details.takes_stream(parts.operation) {
                push_part(out, parts.stream);
            }
        } else if parts.encode() == value {
            out.push_str("sendmsg(");
            push_decimal(out, parts.id.into());
            push_part(out, parts.operation);
            push_part(out, parts.stream);
        } else {
            return push_decimal(out, value.into());
        }
        out.push(')');
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if !text.eat_keyword("sendmsg", b'(') {
            return super::parse_plain_16(text);
        }
        Ok(Some(self.parse_call(text)?.encode()))
    }

    /// Only of a known message can it be said which bits it ignores.
    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        let parts = self.decode(value);
        Some(self.named(parts).map_or(value, |_| parts.encode()))
    }
}
