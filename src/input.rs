//! Users' files, as bytes or as text, within limits that keep a wrong file from using up memory.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

const MIB: usize = 1 << 20;
const LARGEST_BINARY: usize = 1024 * MIB;
/// Also of all that comes through a pipe, whose buffer needs room to grow.
const LARGEST_TEXT: usize = 256 * MIB;
pub const LONGEST_LINE: usize = 16 * MIB;
const MOST_LINES: usize = 10_000_000;
const ESCAPE: u8 = 0x1b;

/// The path `-` is standard input.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    read(path, LARGEST_BINARY).with_context(|| cannot_read(path))
}

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path, LARGEST_TEXT).with_context(|| cannot_read(path))?;
    Ok(text_of(path, &bytes)?.into_owned())
}

/// For a file that has been read as bytes. It loses the colours of the terminal that it came from.
pub fn text_of<'a>(path: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    check_size(bytes.len(), LARGEST_TEXT).with_context(|| cannot_read(path))?;
    let mut text = decode(bytes);
    check_lines(&text).with_context(|| cannot_read(path))?;
    if memchr::memchr(ESCAPE, text.as_bytes()).is_some() {
        text = anstream::adapter::strip_str(&text).to_string().into();
    }
    if !text.contains('\n') {
        text = text.replace('\r', "\n").into();
    }
    Ok(text)
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

fn cannot_read(path: &Path) -> String {
    match path == Path::new("-") {
        true => "cannot read standard input".into(),
        false => format!("cannot read {}", path.display()),
    }
}

fn read(path: &Path, largest: usize) -> Result<Vec<u8>> {
    let (source, size): (Box<dyn Read>, usize) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len().try_into()?;
        (Box::new(file), size)
    };
    check_size(size, largest)?;
    let (mut bytes, largest) = (Vec::new(), size.max(LARGEST_TEXT));
    bytes.try_reserve_exact(size)?;
    source.take(largest as u64 + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len(), largest).map(|()| bytes)
}

fn check_size(size: usize, largest: usize) -> Result<()> {
    ensure!(
        size <= largest,
        "it is over the limit of {} MiB",
        largest / MIB
    );
    Ok(())
}

fn check_lines(text: &str) -> Result<()> {
    if text.len() <= MOST_LINES.min(LONGEST_LINE) {
        return Ok(());
    }
    for (number, line) in (1..).zip(lines(text)) {
        if line.len() > LONGEST_LINE {
            bail!(
                "line {number} is over the limit of {} MiB",
                LONGEST_LINE / MIB
            );
        }
        if number > MOST_LINES + usize::from(line.is_empty()) {
            bail!("it is over the limit of {MOST_LINES} lines");
        }
    }
    Ok(())
}

/// As in llvm-mc, a carriage return ends a line even with no line feed after it.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut start) = (text.as_bytes(), 0);
    let ends =
        memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
    (ends.chain([text.len()])).map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}
