//! An `op` declaration.

use std::sync::OnceLock;

use super::line::{Block, Line, Result};
use super::parser::Parser;
use super::syntax::{Directive, Name};
use super::target::Target;
use super::types::{Parameter, Type, read_signature};

/// Its lines stay text until they are needed: start-up reads every opcode, and a short run uses few.
#[derive(Debug)]
pub struct OpcodeDeclaration {
    /// The same on every target, whatever the mnemonic is there.
    pub id: Name,
    /// Its class, such as `integer` or `image`.
    pub subject: Name,
    pub header: Line,
    body: Vec<Line>,
    directives: OnceLock<Vec<Directive>>,
}

impl OpcodeDeclaration {
    pub(super) fn read(block: Block, subject: &str) -> Result<Self> {
        let Block { header, body } = block;
        let after_keyword = header
            .text
            .get("op".len()..)
            .unwrap_or_default()
            .trim_ascii_start();
        let end = after_keyword
            .bytes()
            .position(|byte| matches!(byte, b' ' | b'\t' | b'('));
        let id = end.map(|end| &after_keyword[..end]);
        let Some(id) = id.filter(|id| !id.is_empty()) else {
            return Err(header.whole_error("expected `op NAME (OUTPUTS) (INPUTS)`"));
        };
        Ok(OpcodeDeclaration {
            id: id.into(),
            subject: subject.into(),
            header,
            body,
            directives: OnceLock::new(),
        })
    }

    /// Finds the faults in its lines now, so that [`Self::directives`] has none to meet.
    pub(super) fn parse(&self) -> Result<()> {
        let directives = self.read_directives()?;
        self.directives.get_or_init(|| directives);
        Ok(())
    }

    pub fn directives(&self) -> &[Directive] {
        let read = || {
            self.read_directives()
                .unwrap_or_else(|error| panic!("{error}"))
        };
        self.directives.get_or_init(read)
    }

    /// The lines that are not semantics.
    pub fn table_lines(&self) -> impl Iterator<Item = &Line> {
        self.body.iter().filter(|line| !is_statement(&line.text))
    }

    pub fn statements(&self) -> impl Iterator<Item = &Line> {
        self.body.iter().filter(|line| is_statement(&line.text))
    }

    fn read_directives(&self) -> Result<Vec<Directive>> {
        self.table_lines()
            .map(|line| Parser::new(line).directive())
            .collect()
    }

    /// With the changes that its `type NAME gfx11=u16` lines make on this target.
    pub fn signature(&self, target: &Target) -> Result<Vec<Parameter>> {
        let mut signature = read_signature(&self.header)?;
        for line in self.directives_named("type") {
            let name = line.word(0)?;
            let parameter = signature
                .iter_mut()
                .find(|parameter| parameter.name == name);
            let parameter =
                parameter.ok_or_else(|| line.error(format!("no operand is called `{name}`")))?;
            if let Some(ty) = target.select(line, 1) {
                parameter.ty = Type::named(&line.line, line.word_of(ty)?, &ty.span)?;
            }
        }
        Ok(signature)
    }

    /// All that bears on its forms apart from its names and numbers.
    pub fn profile(&self) -> String {
        let text = &self.header.text;
        let mut profile = String::with_capacity(256);
        profile.push_str(&text[text.find('(').unwrap_or(0)..]);
        for line in &self.body {
            if matches!(line.first_word(), "has" | "lacks" | "type" | "same_as") {
                profile.extend(["\n", &line.text]);
            }
        }
        profile
    }

    /// As it is written, with a family's cells filled in.
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        std::iter::once(&self.header).chain(&self.body)
    }

    pub fn directives_named<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Directive> {
        let has_any = self.body.iter().any(|line| line.first_word() == keyword);
        let directives = if has_any { self.directives() } else { &[] };
        directives
            .iter()
            .filter(move |line| line.keyword == keyword)
    }
}

fn is_statement(text: &str) -> bool {
    let text = text.trim_ascii_start();
    let ends_word = |byte: u8| matches!(byte, b' ' | b'\t' | b'=' | b'[' | b'(');
    let word_end = text.bytes().position(ends_word).unwrap_or(text.len());
    let (word, rest) = text.split_at(word_end);
    matches!(word, "let" | "nothing" | "every_lane" | "once")
        || rest.starts_with(['[', '('])
        || rest.trim_start().starts_with('=')
}
