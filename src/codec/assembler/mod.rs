//! Assembles a file: labels, instructions and directives.
//!
//! No statement's length depends on a label, so one pass places everything. The statements that
//! named a symbol of a later line are then written again, over their first bytes. The one
//! exception is a branch that needs padding, for which the whole file is assembled again.

mod assembly;
mod clauses;
mod comments;
mod data;
mod directive;
mod sections;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::evaluate;
use super::form::Content;
use super::inst::Inst;
use super::isa::Isa;
use super::listing::{is_objdump_remark, objdump_label};
use super::scanner::{Parsed, Reject, Scanner};
use super::symbols::{Base, Sight, Symbols, Value, View};
use crate::input;
use assembly::Notes;
pub use assembly::{Assembly, Statement};
use data::Data;
use directive::Block;
use sections::Sections;

const MOST_CODE: usize = 256 << 20;
const MOST_LINES_SEEN: usize = 1 << 14;

/// A statement's text, and where it stands.
#[derive(Clone, Copy)]
struct Site<'t> {
    line: usize,
    text: Scanner<'t>,
    here: Value,
    section: &'t str,
}

#[derive(Clone, Copy)]
enum Kind<'t> {
    Instruction,
    Data(Data),
    Assignment(&'t str),
}

/// What a statement's bytes rest on.
enum Need<'t> {
    Nothing,
    LaterLine,
    Linker(&'t str),
}

struct Assembler<'a, 't> {
    isa: &'a Isa,
    assembly: Assembly,
    symbols: Symbols<'t>,
    sections: Sections<'t>,
    block: Option<Block<'t>>,
    /// R600 text with these is taken for whole programs, not for loose instructions.
    has_clause_headings: bool,
    /// With their places among the statements.
    unfinished: Vec<(Site<'t>, Kind<'t>, usize)>,
    /// Lines that need no symbol, and where their bytes are. Most lines of real code are repeats.
    seen: FxHashMap<&'t str, Range<usize>>,
    /// The lines whose branches get an `s_nop`, and those that turn out to need one.
    padded: &'a FxHashSet<usize>,
    erratic: Vec<usize>,
}

impl Isa {
    /// Goes on after a bad line.
    pub fn assemble(&self, source: &str) -> Assembly {
        let mut padded = FxHashSet::default();
        loop {
            let (assembly, erratic) = self.assemble_with(source, &padded);
            if erratic.is_empty() {
                return assembly;
            }
            padded.extend(erratic);
        }
    }

    fn assemble_with(&self, source: &str, padded: &FxHashSet<usize>) -> (Assembly, Vec<usize>) {
        let (source, unclosed_comment) = comments::without_block_comments(source);
        let mut assembler = Assembler {
            isa: self,
            assembly: Assembly::default(),
            symbols: Symbols::default(),
            sections: Sections::new(),
            block: None,
            has_clause_headings: false,
            unfinished: Vec::new(),
            seen: FxHashMap::default(),
            padded,
            erratic: Vec::new(),
        };
        let newlines = memchr::memchr_iter(b'\n', source.as_bytes()).count();
        assembler.assembly.statements.reserve(newlines + 1);
        for (line, text) in (1..).zip(input::lines(&source)) {
            if !assembler.read_lone_instruction(line, text) {
                let result =
                    assembler.read_line(line, Scanner::new(comments::without_line_comment(text)));
                assembler.note_failure(line, result);
            }
        }
        if let Some(Block { opened, end, .. }) = assembler.block.take() {
            let unclosed = opened.text.reject(format!("`{end}` is missing"));
            assembler.note_failure(opened.line, Err(unclosed));
        }
        if let Some(line) = unclosed_comment {
            let unclosed = Scanner::new("").reject("this `/*` is never closed");
            assembler.note_failure(line, Err(unclosed));
        }
        assembler.finish()
    }

    /// The code of a program that must have no bad line.
    #[cfg(test)]
    pub fn assemble_all(&self, source: &str) -> anyhow::Result<Vec<u8>> {
        let assembly = self.assemble(source);
        if let Some((line, problem)) = assembly.first_problem() {
            let text = source.lines().nth(line - 1).unwrap_or_default().trim();
            anyhow::bail!("line {line}, `{text}`: {problem}");
        }
        Ok(assembly.code)
    }
}

impl<'t> Assembler<'_, 't> {
    /// The usual line, which has no label and names no symbol. Gives whether it was one.
    #[inline]
    fn read_lone_instruction(&mut self, line: usize, text: &'t str) -> bool {
        if self.block.is_some() {
            return false;
        }
        let (start, code) = (self.assembly.code.len(), &mut self.assembly.code);
        if let Some(bytes) = self.seen.get(text) {
            code.extend_from_within(bytes.clone());
        } else {
            let view = self.symbols.view(line, Value::PENDING, Sight::Nothing);
            let bare = Scanner::new(comments::without_line_comment(text));
            if matches!(bare.peek(), None | Some(b'.')) {
                return false;
            }
            let Ok(inst) = self.isa.parse_from(bare.seeing(&view)) else {
                return false;
            };
            inst.encode(code);
            if self.seen.len() == MOST_LINES_SEEN {
                self.seen.clear();
            }
            self.seen.insert(text, start..code.len());
        }
        let section = self.sections.current().name;
        self.add_statement(line, start, true, Notes::new(section, None));
        true
    }

    fn read_line(&mut self, line: usize, mut text: Scanner<'t>) -> Parsed<()> {
        if let Some(block) = &mut self.block {
            if block.ends_with(text) {
                self.block = None;
            }
            return Ok(());
        }
        if let Some(name) = objdump_label(text.rest()) {
            self.symbols.define(name, line, self.sections.here());
            return Ok(());
        }
        if is_objdump_remark(text.rest()) {
            return Ok(());
        }
        while !text.is_at_end() {
            let site = Site {
                line,
                text,
                here: self.sections.here(),
                section: self.sections.current().name,
            };
            let is_numbered = text.peek().is_some_and(|byte| byte.is_ascii_digit());
            let name = if is_numbered {
                text.word()
            } else {
                text.symbol()
            };
            match text.peek() {
                Some(b':') if !name.is_empty() => text.skip(1),
                Some(b'=') if !name.is_empty() && !is_numbered => {
                    text.skip(1);
                    return self.emit(Site { text, ..site }, Kind::Assignment(name));
                }
                _ if name.starts_with('.') => return self.directive(site),
                Some(b'c') if self.isa.is_r600() && clauses::is_heading(site.text) => {
                    self.has_clause_headings = true;
                    return Ok(());
                }
                _ => return self.emit(site, Kind::Instruction),
            }
            if !is_numbered && self.symbols.is_defined(name) {
                let message = format!("the label `{name}` is already defined");
                return Err(site.text.reject(message));
            }
            self.symbols.define(name, line, site.here);
        }
        Ok(())
    }

    fn emit(&mut self, site: Site<'t>, kind: Kind<'t>) -> Parsed<()> {
        let start = self.assembly.code.len();
        let need = self.write(site, kind);
        let need = need.inspect_err(|_| self.assembly.code.truncate(start))?;
        if matches!(need, Need::LaterLine) {
            self.unfinished
                .push((site, kind, self.assembly.statements.len()));
        }
        let notes = Notes::new(site.section, need.relocation());
        self.add_statement(site.line, start, matches!(kind, Kind::Instruction), notes);
        Ok(())
    }

    /// For the code from `start` on.
    #[inline]
    fn add_statement(
        &mut self,
        line: usize,
        start: usize,
        is_instruction: bool,
        notes: Option<Box<Notes>>,
    ) {
        let range = start..self.assembly.code.len();
        self.sections.current().size += range.len();
        if !range.is_empty() {
            self.assembly.statements.push(Statement {
                line,
                is_instruction,
                result: Ok(range),
                notes,
            });
        }
    }

    /// Adds the statement's bytes to the end of the code.
    fn write(&mut self, site: Site<'t>, kind: Kind<'t>) -> Parsed<Need<'t>> {
        let view = |sight| self.symbols.view(site.line, site.here, sight);
        let (constants, addresses) = (view(Sight::Constants), view(Sight::Addresses));
        let code = &mut self.assembly.code;
        match kind {
            // A word is taken for a label only where it can be nothing else.
            Kind::Instruction => match self.isa.parse_from(site.text.seeing(&constants)) {
                Ok(inst) => inst.encode(code),
                Err(reject) => {
                    let again = self.isa.parse_from(site.text.seeing(&addresses));
                    let furthest =
                        |again: Reject| std::cmp::max_by_key(reject, again, |reject| reject.at);
                    let inst = again.map_err(furthest)?;
                    inst.encode(code);
                    if self.padded.contains(&site.line) {
                        code.extend(no_op(self.isa));
                    } else if is_erratic_branch(&inst) {
                        self.erratic.push(site.line);
                    }
                }
            },
            Kind::Data(_) if code.len() > MOST_CODE => {
                return Err(site.text.reject("the code is over the limit of 256 MiB"));
            }
            Kind::Data(data) => {
                let mut text = site.text.seeing(&constants);
                data.write(&mut text, &addresses, || no_op(self.isa), code)?;
                text.expect_end()?;
            }
            Kind::Assignment(name) => return self.assign(site, name),
        }
        Ok(Need::of(&site, &addresses))
    }

    /// llc sets symbols to formulas that only its linker evaluates, so a value that cannot be
    /// worked out is an error only where it is used.
    fn assign(&mut self, site: Site<'t>, name: &'t str) -> Parsed<Need<'t>> {
        let mut text = site.text;
        if matches!(name, "" | ".") || text.is_at_end() {
            return Err(text.reject("expected a name and its value"));
        }
        // From the line before, so that `n = n + 1` reads the old value.
        let view = self
            .symbols
            .view(site.line - 1, site.here, Sight::Addresses);
        let value = evaluate(&mut text, &view).ok().flatten();
        let value = value.filter(|_| text.is_at_end()).unwrap_or(Value::PENDING);
        self.symbols.define(name, site.line, value);
        Ok(match value.base {
            Base::Pending => Need::LaterLine,
            _ => Need::Nothing,
        })
    }

    fn note_failure(&mut self, line: usize, result: Parsed<()>) {
        if let Err(reject) = result {
            self.assembly.statements.push(Statement {
                line,
                is_instruction: false,
                result: Err(reject),
                notes: None,
            });
        }
    }

    fn finish(mut self) -> (Assembly, Vec<usize>) {
        self.symbols.complete();
        let mut unfinished = std::mem::take(&mut self.unfinished);
        unfinished.sort_by_key(|(_, kind, _)| !matches!(kind, Kind::Assignment(_)));
        for (site, kind, index) in unfinished {
            let end = self.assembly.code.len();
            let need = self.write(site, kind);
            let bytes = self.assembly.code.split_off(end);
            if matches!(kind, Kind::Assignment(_)) {
                continue;
            }
            let statement = &mut self.assembly.statements[index];
            match (need, statement.result.clone()) {
                (Ok(need), Ok(range)) if range.len() == bytes.len() => {
                    self.assembly.code[range].copy_from_slice(&bytes);
                    statement.notes = Notes::new(site.section, need.relocation());
                }
                (Err(reject), _) => statement.result = Err(reject),
                _ => {
                    let message = "this needs its constants to be defined before it";
                    statement.result = Err(site.text.reject(message));
                }
            }
        }
        if self.has_clause_headings {
            clauses::check_programs(self.isa, &mut self.assembly);
        }
        (self.assembly, self.erratic)
    }
}

impl<'t> Need<'t> {
    fn relocation(&self) -> Option<&'t str> {
        match self {
            Need::Linker(address) => Some(address),
            Need::Nothing | Need::LaterLine => None,
        }
    }

    fn of(site: &Site<'t>, view: &View<'_>) -> Need<'t> {
        match view.used.get() {
            None | Some((Base::Constant | Base::Distance, ..)) => Need::Nothing,
            Some((Base::Pending, ..)) => Need::LaterLine,
            Some((_, start, end)) => Need::Linker(site.text.slice(start..end).trim_end()),
        }
    }
}

fn is_erratic_branch(inst: &Inst<'_>) -> bool {
    inst.form.slots.iter().any(|slot| match &slot.content {
        Content::Value(notation) => {
            notation.erratic_distance() == Some(slot.field.get(&inst.words))
        }
        Content::Register(_) => false,
    })
}

/// LLVM pads R600's code with GCN's `s_nop 0` too. It lies between programs, and never runs.
fn no_op(isa: &Isa) -> [u8; 4] {
    let word = isa
        .parse("s_nop 0")
        .map_or(0xbf80_0000, |inst| inst.words()[0]);
    word.to_le_bytes()
}
