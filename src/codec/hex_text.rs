//! Machine code written as text, as `llvm-mc -disassemble` reads it.

/// Bytes that are decoded together.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub bytes: Vec<u8>,
    /// Where each line starts in `bytes`, and its number.
    lines: Vec<(usize, usize)>,
    /// A `[...]` block is one case: an error drops the rest of it.
    pub is_block: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct BadText {
    pub line: usize,
    pub message: String,
}

impl Run {
    pub fn line_at(&self, offset: usize) -> usize {
        let after = self.lines.partition_point(|(start, _)| *start <= offset);
        self.lines[after.saturating_sub(1)].1
    }
}

/// Calls `each` with the runs and the errors in order.
pub fn read_hex_text<E>(
    text: &str,
    mut each: impl FnMut(Result<&Run, BadText>) -> Result<(), E>,
) -> Result<(), E> {
    let mut run = Run::default();
    let mut is_spoilt = false;
    let mut finish = |run: &mut Run, problem: Option<(usize, String)>| {
        if !run.bytes.is_empty() && (problem.is_none() || !run.is_block) {
            each(Ok(run))?;
        }
        if let Some((line, message)) = problem {
            each(Err(BadText { line, message }))?;
        }
        run.bytes.clear();
        run.lines.clear();
        Ok(())
    };
    let mut block_line = 0;
    for (index, text) in text.lines().enumerate() {
        let line = index + 1;
        let text = text.split(['#', ';']).next().unwrap_or_default();
        let mut rest = text.split("//").next().unwrap_or_default();
        is_spoilt &= run.is_block;
        loop {
            rest = rest.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
            let length = rest.find(|c: char| "[],".contains(c) || c.is_whitespace());
            let token;
            (token, rest) = rest.split_at(length.map_or(rest.len(), |length| length.max(1)));
            match token {
                "" => break,
                "[" | "]" => {
                    let is_misplaced = (token == "[") == run.is_block;
                    finish(
                        &mut run,
                        is_misplaced.then(|| (line, format!("unexpected `{token}`"))),
                    )?;
                    (run.is_block, is_spoilt, block_line) = (token == "[", false, line);
                }
                _ if is_spoilt => {}
                _ => match parse_byte(token) {
                    Some(byte) => {
                        if run.lines.last().is_none_or(|(_, last)| *last != line) {
                            run.lines.push((run.bytes.len(), line));
                        }
                        run.bytes.push(byte);
                    }
                    None => {
                        let message = format!("expected a byte such as 0x7e, found `{token}`");
                        finish(&mut run, Some((line, message)))?;
                        is_spoilt = true;
                    }
                },
            }
        }
    }
    let unclosed = run
        .is_block
        .then(|| (block_line, "this `[` is never closed".to_owned()));
    finish(&mut run, unclosed)
}

fn parse_byte(token: &str) -> Option<u8> {
    let digits = token
        .strip_prefix("0x")
        .or_else(|| token.strip_prefix("0X"))?;
    u8::from_str_radix(digits, 16).ok()
}
