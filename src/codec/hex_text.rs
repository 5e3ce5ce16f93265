//! Machine code written as text, as `llvm-mc -disassemble` reads it, or as plain bytes or words.

/// Bytes that are decoded together.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub bytes: Vec<u8>,
    first_line: usize,
    /// Where each line after the first starts in `bytes`.
    starts: Vec<usize>,
    /// A `[...]` block is one case: an error drops the rest of it.
    pub is_block: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct BadText {
    pub line: usize,
    pub message: String,
}

enum Unit {
    Byte(u8),
    Word(u32),
}

/// The length of `0x01,0x02,0x03,0x04,`.
const USUAL_WORD: usize = 20;
const FOLLOWS_WORD: [bool; 256] = {
    let mut follows = [false; 256];
    (follows[b',' as usize], follows[b' ' as usize]) = (true, true);
    (follows[b'\n' as usize], follows[b']' as usize]) = (true, true);
    follows
};
const NOT_A_DIGIT: u16 = 0x100;
const DIGITS: [u16; 256] = {
    let mut digits = [NOT_A_DIGIT; 256];
    let mut byte = 0;
    while byte < 256 {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            digits[byte] = digit as u16;
        }
        byte += 1;
    }
    digits
};

impl Run {
    /// Gives the line of each offset, for offsets that never go back.
    pub fn line_finder(&self) -> impl FnMut(usize) -> usize {
        let mut passed = 0;
        move |offset| {
            while self
                .starts
                .get(passed)
                .is_some_and(|start| *start <= offset)
            {
                passed += 1;
            }
            self.first_line + passed
        }
    }

    /// The number of bytes on the line, if one starts at this offset.
    pub fn length_of_line_at(&self, offset: usize) -> Option<usize> {
        let next = self.starts.partition_point(|start| *start <= offset);
        let start = next.checked_sub(1).map_or(0, |own| self.starts[own]);
        let end = self.starts.get(next).copied().unwrap_or(self.bytes.len());
        (start == offset).then_some(end - start)
    }

    #[inline]
    fn push<const N: usize>(&mut self, bytes: [u8; N], line: usize) {
        if self.bytes.is_empty() {
            self.first_line = line;
        }
        while self.first_line + self.starts.len() < line {
            self.starts.push(self.bytes.len());
        }
        self.bytes.extend_from_slice(&bytes);
    }
}

/// Calls `each` with the runs and the errors in order. A bad byte ends its run, and drops the
/// rest of its line or its block.
pub fn read_hex_text<E>(
    text: &str,
    mut each: impl FnMut(Result<&Run, BadText>) -> Result<(), E>,
) -> Result<(), E> {
    let mut finish = |run: &mut Run, problem: Option<(usize, String)>| {
        if !run.bytes.is_empty() && (problem.is_none() || !run.is_block) {
            each(Ok(run))?;
        }
        if let Some((line, message)) = problem {
            each(Err(BadText { line, message }))?;
        }
        run.bytes.clear();
        run.starts.clear();
        Ok(())
    };
    let (mut run, mut is_spoilt) = (Run::default(), false);
    // Growing them would touch twice the memory, which shows in so short a run.
    run.bytes.reserve(text.len() / 5);
    run.starts.reserve(text.len() / USUAL_WORD);
    let (mut line, mut block_line, mut word_line) = (1, 0, 0);
    let mut rest = text.as_bytes();
    loop {
        while let (false, Some((word, after))) = (is_spoilt || word_line == line, usual_word(rest))
        {
            run.push(word, line);
            line += usize::from(after == b'\n');
            rest = &rest[USUAL_WORD - usize::from(after == b']')..];
        }
        let length = match rest {
            [] => break,
            [b'\n', ..] => {
                (line, is_spoilt) = (line + 1, is_spoilt && run.is_block);
                1
            }
            [b'#' | b';', ..] | [b'/', b'/', ..] => {
                memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
            }
            &[bracket @ (b'[' | b']'), ..] => {
                let opens = bracket == b'[';
                let misplaced = || (line, format!("unexpected `{}`", bracket as char));
                let problem = (opens == run.is_block).then(misplaced);
                finish(&mut run, problem)?;
                (run.is_block, is_spoilt, block_line) = (opens, false, line);
                1
            }
            [first, ..] if is_spoilt || ends_token(*first) && *first != b'/' => 1,
            [_, after @ ..] => {
                let length = 1 + after.iter().take_while(|byte| !ends_token(**byte)).count();
                let token = &text[text.len() - rest.len()..][..length];
                match parse_unit(token) {
                    Some(Unit::Byte(byte)) if word_line != line => run.push([byte], line),
                    Some(Unit::Word(word)) => {
                        run.push(word.to_le_bytes(), line);
                        word_line = line;
                    }
                    _ => {
                        finish(&mut run, Some((line, complaint_about(token))))?;
                        is_spoilt = true;
                    }
                }
                length
            }
        };
        rest = &rest[length..];
    }
    let unclosed = (block_line, "this `[` is never closed".to_owned());
    let problem = run.is_block.then_some(unclosed);
    finish(&mut run, problem)
}

/// Four bytes as every tool writes them, and the character that follows.
#[inline(always)]
fn usual_word(text: &[u8]) -> Option<([u8; 4], u8)> {
    let text: &[u8; USUAL_WORD] = text.first_chunk()?;
    let (mut word, mut wrong) = ([0; 4], 0);
    for (byte, &[zero, x, high, low, _]) in word.iter_mut().zip(text.as_chunks().0) {
        let value = DIGITS[usize::from(high)] << 4 | DIGITS[usize::from(low)];
        *byte = value as u8;
        wrong |= value >> 8 | (u16::from_le_bytes([zero, x]) ^ u16::from_le_bytes(*b"0x"));
    }
    let separates = |at: usize| text[at] == b',' || text[at] == b' ';
    let is_spaced = separates(4) && separates(9) && separates(14);
    (wrong == 0 && is_spaced && FOLLOWS_WORD[usize::from(text[19])]).then_some((word, text[19]))
}

fn ends_token(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b',' | b'[' | b']' | b'#' | b';' | b'/')
}

/// Whether the text is bytes or words, and nothing else.
pub(super) fn is_code(text: &str) -> bool {
    let mut tokens = text
        .split([' ', '\t', ','])
        .filter(|token| !token.is_empty());
    let is_unit = |token| parse_unit(token).is_some();
    tokens.next().is_some_and(is_unit) && tokens.all(is_unit)
}

/// Without `0x` a byte needs both its digits, since llvm-mc would read `7` or `126` as decimal.
fn parse_unit(token: &str) -> Option<Unit> {
    let digits = hex_digits(token)?;
    match digits.len() {
        8 => u32::from_str_radix(digits, 16).ok().map(Unit::Word),
        length if length != 2 && length == token.len() => None,
        _ => u8::from_str_radix(digits, 16).ok().map(Unit::Byte),
    }
}

fn hex_digits(token: &str) -> Option<&str> {
    let digits = token.strip_prefix("0x").or(token.strip_prefix("0X"));
    Some(digits.unwrap_or(token)).filter(|it| it.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

fn complaint_about(token: &str) -> String {
    let hint = match (token, hex_digits(token).map(str::len)) {
        _ if parse_unit(token).is_some() => {
            return "bytes follow a word on this line; if that is an address, put `:` after it"
                .into();
        }
        ("A" | "B", _) => ": a fixup, whose bytes are not known until the code is linked",
        ("*", _) => ": rows are left out here, which `hexdump -v` would show",
        (_, Some(9..)) => ": put spaces between the bytes or the words, to show their order",
        (_, Some(_)) => ": in hex, a byte has 2 digits and a word has 8",
        _ if token.contains('_') => ", which looks like assembly",
        _ => "",
    };
    let token: String = token.escape_default().take(40).collect();
    format!("expected a byte such as 0x7e or a word such as 7e000301, found `{token}`{hint}")
}
