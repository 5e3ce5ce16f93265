//! What other tools print around machine code, so that their output can be pasted as it is.

use std::borrow::Cow;

use super::hex_text::is_code;
use crate::input;

#[derive(Debug, PartialEq, Eq)]
pub enum Pasted<'a> {
    /// A heading, a label or a directive: a line with no instruction.
    Frame,
    /// From `llvm-mc -show-encoding`. The code is a `[...]` block.
    Assembled {
        text: &'a str,
        code: &'a str,
    },
    /// The words that llvm-objdump or Mesa prints beside an instruction.
    Disassembled(&'a str),
    /// A row of a hex dump, without its address and its column of characters.
    Row(Cow<'a, str>),
    Other(&'a str),
}

/// One for each line.
pub fn pasted_lines(text: &str) -> impl Iterator<Item = Pasted<'_>> {
    let is_listing = input::lines(text).any(|line| beside_code(line.trim()).is_some());
    let mut follows_row = false;
    input::lines(text).map(str::trim).map(move |line| {
        // `hexdump -C` ends with a bare address, which looks like a word.
        let is_last_address = follows_row && is_address(line);
        let pasted = match row(line).or_else(|| beside_code(line)) {
            Some(pasted) => pasted,
            None if is_last_address || is_frame(line, is_listing) => Pasted::Frame,
            None => Pasted::Other(line),
        };
        follows_row = matches!(pasted, Pasted::Row(_)) && line.ends_with('|');
        pasted
    })
}

/// Only the machine code, on the lines where it stood.
pub fn bare_code(text: &str) -> Cow<'_, str> {
    if memchr::memchr3(b':', b';', b'|', text.as_bytes()).is_none() {
        return text.into();
    }
    let mut bare = String::new();
    for pasted in pasted_lines(text) {
        bare += match &pasted {
            Pasted::Frame => "",
            Pasted::Assembled { code, .. } | Pasted::Disassembled(code) => code,
            Pasted::Row(code) => code,
            Pasted::Other(line) => line,
        };
        bare.push('\n');
    }
    bare.into()
}

/// The name in llvm-objdump's `0000000000000100 <name>:`, or in its `<name>:`.
pub fn objdump_label(line: &str) -> Option<&str> {
    let (address, name) = line.trim().strip_suffix(">:")?.split_once('<')?;
    (address.is_empty() || is_address(address.trim_end())).then_some(name)
}

/// llvm-objdump's headings, relocations, and the dots that stand for padding.
pub fn is_objdump_remark(line: &str) -> bool {
    let line = line.trim();
    let after_colon = line.rsplit_once(':').map_or("", |(_, rest)| rest.trim());
    line == "..."
        || line.starts_with("Disassembly of section ")
        || after_colon.starts_with("file format ")
        || after_colon.starts_with("R_AMDGPU_")
}

/// A compiler's listing has all kinds of directives, and metadata in YAML.
fn is_frame(line: &str, is_listing: bool) -> bool {
    let (text, _) = split_comment(line);
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_name = !first.starts_with("0x") && !first.contains(',');
    let is_alone_or_key = first == text || is_listing && first.contains('.');
    let is_label = is_name && first.ends_with(':') && is_alone_or_key;
    is_label
        || text == ".text"
        || is_listing && text.starts_with(['.', '-'])
        || objdump_label(text).is_some()
        || is_objdump_remark(text)
}

/// The line up to its comment, and the comment without its mark.
pub fn split_comment(line: &str) -> (&str, &str) {
    let starts = [line.find(['#', ';']), line.find("//")];
    let (text, comment) = line.split_at(starts.into_iter().flatten().min().unwrap_or(line.len()));
    (
        text.trim(),
        comment.trim_start_matches([';', '/', '#']).trim(),
    )
}

/// A line that is all comment, such as a lit test's `CHECK`, has no code of its own.
fn beside_code(line: &str) -> Option<Pasted<'_>> {
    let (text, comment) = split_comment(line);
    if text.is_empty() || text.starts_with('[') || is_code(text) {
        return None;
    }
    if let Some(rest) = comment.strip_prefix("encoding:") {
        let code = rest[..=rest.find(']')?].trim_start();
        return Some(Pasted::Assembled { text, code });
    }
    let (has_address, rest) = match comment.split_once(':') {
        Some((address, rest)) if is_address(address) => (true, rest),
        _ => (false, comment),
    };
    let code = rest.split(['<', ';']).next()?.trim();
    let are_words = || code.split_whitespace().all(|word| word.len() == 8);
    (is_code(code) && (has_address || are_words())).then_some(Pasted::Disassembled(code))
}

/// From xxd, `hexdump -C` or a debugger.
fn row(line: &str) -> Option<Pasted<'_>> {
    let (address, rest) = line.split_at(line.find([':', ' ', '\t'])?);
    if !is_address(address) {
        return None;
    }
    if let Some((digits, column)) = rest.strip_suffix('|').and_then(|it| it.split_once("  |")) {
        return bytes_shown_as(digits, column);
    }
    let after_symbol = || Some(rest.strip_prefix(" <")?.split_once(">:")?.1);
    let rest = rest.strip_prefix(':').or_else(after_symbol)?;
    let (digits, column) = rest.trim_start().split_once("  ").unwrap_or((rest, ""));
    let plain = || is_code(rest).then(|| Pasted::Row(rest.into()));
    bytes_shown_as(digits, column).or_else(plain)
}

/// The column must be those bytes, or it might be more of them. Groups of four bytes are refused,
/// since tools differ on their order.
fn bytes_shown_as<'a>(digits: &str, column: &str) -> Option<Pasted<'a>> {
    let groups = digits.split_whitespace();
    let groups = groups.map(|group| hex::decode(group).ok().filter(|bytes| bytes.len() <= 2));
    let bytes = groups.collect::<Option<Vec<_>>>()?.concat();
    let shown = |&byte: &u8| match byte {
        b' '..=b'~' => char::from(byte),
        _ => '.',
    };
    let is_column = String::from_iter(bytes.iter().map(shown)).trim() == column.trim();
    let spaced = || String::from_iter(bytes.iter().map(|byte| format!("{byte:02x} ")));
    (is_column && !bytes.is_empty()).then(|| Pasted::Row(spaced().into()))
}

fn is_address(word: &str) -> bool {
    let digits = word.strip_prefix("0x").unwrap_or(word);
    !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
}
