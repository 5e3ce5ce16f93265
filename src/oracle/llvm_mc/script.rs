//! A batch as llvm-mc's input.
//!
//! A request may print no instruction, one or several, so each is followed by a sentinel: a label
//! in assembly, and among bytes an instruction that no request holds. A crash loses the buffered
//! output, but not the messages. So in a small batch each sentinel also draws a warning, and the
//! last of these shows where the tool died.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use crate::oracle::Request;

/// More requests than the output that a crash can lose.
pub const MOST_TRACED: usize = 512;
pub const LABEL: &str = "wavecheck.end.";
/// A request, an empty line for a syntax error to swallow, and the sentinel.
const LINES_FOR_REQUEST: usize = 3;
/// `s_movk_i32 s0, 0` on every processor. The low bits are its constant and its register.
const FIRST_SENTINEL: u32 = 0xb000_0000;
/// Of `0x12,`.
const COLUMNS_FOR_BYTE: usize = 5;

pub struct Script<'a> {
    pub requests: &'a [&'a Request],
    pub text: String,
    /// When disassembling.
    pub sentinel: Option<[u8; 4]>,
}

/// What a line of the script holds.
pub enum Place {
    Request(usize),
    SentinelAfter(usize),
}

/// Whether the text is one statement that cannot change the meaning of later ones, as a
/// directive, a label, an assignment or an open quote or comment can.
pub fn is_plain(text: &str) -> bool {
    let text = text.trim_start();
    let after_name = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && (after_name.is_empty() || after_name.starts_with([' ', '\t']))
        && !after_name.trim_start().starts_with([':', '='])
        && !text.contains(['\n', '\r', '\0', '"', '\''])
        && !text.contains("/*")
}

impl<'a> Script<'a> {
    pub fn new(requests: &'a [&'a Request]) -> Self {
        let is_bytes = matches!(requests.first(), Some(Request::Disassemble(_)));
        let mut script = Script {
            requests,
            text: String::new(),
            sentinel: is_bytes.then(|| unused_sentinel(requests)),
        };
        for (index, request) in requests.iter().enumerate() {
            script.push(index, request);
        }
        script
    }

    pub fn arguments(&self, mut flags: Vec<String>) -> Vec<String> {
        flags.push("-show-encoding".to_owned());
        flags.extend(self.sentinel.map(|_| "-disassemble".to_owned()));
        flags
    }

    pub fn is_traced(&self) -> bool {
        (2..=MOST_TRACED).contains(&self.requests.len())
    }

    /// Text that is not plain is alone, and has no sentinel.
    pub fn is_open_ended(&self) -> bool {
        matches!(self.requests, [Request::Assemble(text)] if !is_plain(text))
    }

    /// Lines count from 1.
    pub fn place(&self, line: usize) -> Place {
        let index = line.saturating_sub(1) / LINES_FOR_REQUEST;
        if self.is_open_ended() {
            Place::Request(0)
        } else if line.is_multiple_of(LINES_FOR_REQUEST) {
            Place::SentinelAfter(index)
        } else {
            Place::Request(index)
        }
    }

    fn push(&mut self, index: usize, request: &Request) {
        match request {
            Request::Assemble(text) => self.text.push_str(text),
            Request::Disassemble(bytes) => push_block(&mut self.text, bytes),
        }
        self.text.push_str("\n\n");
        let warning = match self.sentinel {
            None if self.is_open_ended() => return,
            None => {
                write!(self.text, "{LABEL}{index}:").expect("a string takes any text");
                " .warning"
            }
            Some(sentinel) => {
                push_block(&mut self.text, &sentinel);
                " [0x00]"
            }
        };
        if self.is_traced() {
            self.text.push_str(warning);
        }
        self.text.push('\n');
    }
}

/// Which byte of its block a message points at. Columns count from 1.
pub fn byte_at(column: usize) -> usize {
    column.saturating_sub(1) / COLUMNS_FOR_BYTE
}

fn push_block(out: &mut String, bytes: &[u8]) {
    let digit = |value: u8| char::from(b"0123456789abcdef"[usize::from(value)]);
    out.push('[');
    for (index, byte) in bytes.iter().enumerate() {
        out.push_str(if index == 0 { "0x" } else { ",0x" });
        out.extend([digit(byte >> 4), digit(byte & 15)]);
    }
    out.push(']');
}

fn unused_sentinel(requests: &[&Request]) -> [u8; 4] {
    let words = requests.iter().flat_map(|request| match request {
        Request::Disassemble(bytes) => bytes.as_chunks::<4>().0,
        Request::Assemble(_) => &[],
    });
    let is_like_sentinel = |word: &&[u8; 4]| word[3] == FIRST_SENTINEL.to_le_bytes()[3];
    let taken: FxHashSet<&[u8; 4]> = words.filter(is_like_sentinel).collect();
    let mut candidates = (FIRST_SENTINEL..).map(u32::to_le_bytes);
    let unused = candidates.find(|word| !taken.contains(word));
    unused.expect("a batch is finite")
}
