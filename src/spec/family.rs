//! Families: one declaration or line that stands for many.
//!
//! Cells are pasted as text, so they can stand anywhere: in a mnemonic, a number or a formula. An
//! error then shows the line as filled in, at the place where it was written.

use rustc_hash::FxHashMap;

use super::line::{Block, Line, Result};

/// Far above any real family; it keeps a mistyped range from exhausting memory.
const MOST_MEMBERS: usize = 4096;

struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
}

type Binding<'a> = (&'a str, &'a str);

/// Removes the `table` declarations and replaces each family with its members.
pub fn expand(blocks: Vec<Block>) -> Result<Vec<Block>> {
    let (table_blocks, blocks): (Vec<Block>, Vec<Block>) = blocks
        .into_iter()
        .partition(|block| block.header.first_word() == "table");
    let mut tables = FxHashMap::default();
    for block in &table_blocks {
        let (name, table) = read_table(block)?;
        if tables.insert(name, table).is_some() {
            return Err(block.header.whole_error("this table is already declared"));
        }
    }

    let mut members = Vec::with_capacity(blocks.len());
    for Block { header, body } in blocks {
        let body = unroll_loops(body)?;
        let Some((kept, names)) = header.text.rsplit_once(" for ") else {
            members.push(Block { header, body });
            continue;
        };
        for bindings in combinations(&header, names, &tables)? {
            members.push(Block {
                header: header.with_text(&paste(kept, &bindings)),
                body: body.iter().map(|line| fill(line, &bindings)).collect(),
            });
        }
    }
    Ok(members)
}

fn read_table(block: &Block) -> Result<(String, Table)> {
    let mut words = cells(&block.header.text).into_iter().skip(1);
    let name = words.next().unwrap_or_default();
    let columns: Vec<String> = words.collect();
    if columns.is_empty() {
        return Err(block.header.whole_error("expected `table NAME COLUMN...`"));
    }
    let mut rows = Vec::new();
    for line in &block.body {
        let row = cells(&line.text);
        if row.len() != columns.len() {
            let (wanted, found) = (columns.len(), row.len());
            return Err(line.whole_error(format!("expected {wanted} cells, found {found}")));
        }
        rows.push(row);
    }
    Ok((name, Table { columns, rows }))
}

/// Words, where a quoted run counts as one.
fn cells(text: &str) -> Vec<String> {
    let mut cells = Vec::new();
    for (index, part) in text.split('"').enumerate() {
        if index % 2 == 1 {
            cells.push(part.to_owned());
        } else {
            cells.extend(part.split_whitespace().map(str::to_owned));
        }
    }
    cells
}

fn combinations<'a>(
    header: &Line,
    names: &str,
    tables: &'a FxHashMap<String, Table>,
) -> Result<Vec<Vec<Binding<'a>>>> {
    let mut combinations = vec![Vec::new()];
    for name in names.split(',').map(str::trim) {
        let error = |message: String| header.error(&header.span_of(name), message);
        let table = tables
            .get(name)
            .ok_or_else(|| error(format!("no table is called `{name}`")))?;
        if combinations.len() * table.rows.len() > MOST_MEMBERS {
            return Err(error(format!(
                "a family has at most {MOST_MEMBERS} members"
            )));
        }
        combinations = combinations
            .iter()
            .flat_map(|earlier: &Vec<Binding<'a>>| {
                table.rows.iter().map(move |row| {
                    let added = table.columns.iter().zip(row).map(|(c, v)| (&**c, &**v));
                    earlier.iter().copied().chain(added).collect()
                })
            })
            .collect();
    }
    Ok(combinations)
}

/// Expands each `for i in 0..3: LINE` (both ends included) and `for x in a b c: LINE`.
fn unroll_loops(body: Vec<Line>) -> Result<Vec<Line>> {
    if !body
        .iter()
        .any(|line| line.text.trim_ascii_start().starts_with("for"))
    {
        return Ok(body);
    }
    let mut lines = Vec::new();
    for line in body {
        if line.first_word() != "for" {
            lines.push(line);
            continue;
        }
        let (variable, values, rest) = read_loop(&line.text)
            .ok_or_else(|| line.whole_error("expected `for NAME in FIRST..LAST: LINE`"))?;
        for value in &values {
            lines.push(line.with_text(&paste(rest, &[(variable, value)])));
        }
    }
    Ok(lines)
}

fn read_loop(text: &str) -> Option<(&str, Vec<String>, &str)> {
    let (head, rest) = text.split_once(':')?;
    let (variable, values) = head.trim().strip_prefix("for ")?.split_once(" in ")?;
    let values = match values.split_once("..") {
        None => cells(values),
        Some((first, last)) => {
            let (first, last): (usize, usize) = (first.trim().parse().ok()?, last.parse().ok()?);
            if last.checked_sub(first)? >= MOST_MEMBERS {
                return None;
            }
            (first..=last).map(|value| value.to_string()).collect()
        }
    };
    Some((variable.trim(), values, rest))
}

fn fill(line: &Line, bindings: &[Binding<'_>]) -> Line {
    if line.text.contains('{') {
        line.with_text(&paste(&line.text, bindings))
    } else {
        line.clone()
    }
}

/// An unknown `{name}` stays, for an outer family to fill or for the parser to point at.
fn paste(text: &str, bindings: &[Binding<'_>]) -> String {
    let mut pasted = String::with_capacity(text.len() + 32);
    let mut done = 0;
    for open in memchr::memchr_iter(b'{', text.as_bytes()) {
        let rest = &text.as_bytes()[open + 1..];
        let is_next = |(name, _): &&Binding<'_>| {
            rest.get(name.len()) == Some(&b'}') && rest.starts_with(name.as_bytes())
        };
        if let Some((name, value)) = bindings.iter().find(is_next).filter(|_| open >= done) {
            pasted.push_str(&text[done..open]);
            pasted.push_str(value);
            done = open + name.len() + 2;
        }
    }
    pasted.push_str(&text[done..]);
    pasted
}
