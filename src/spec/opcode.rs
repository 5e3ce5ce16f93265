//! An `op` declaration.

use super::line::{Block, Line, Result};
use super::parser::Parser;
use super::syntax::{Directive, Name};
use super::target::Target;
use super::types::{Parameter, Type, read_signature};

/// The signature and the semantics stay text until they are needed: start-up reads every
/// opcode, and a short run uses few.
#[derive(Debug)]
pub struct OpcodeDeclaration {
    /// The same on every target, whatever the mnemonic is there.
    pub id: Name,
    /// Its class, such as `integer` or `image`.
    pub subject: Name,
    pub header: Line,
    pub directives: Vec<Directive>,
    pub statements: Vec<Line>,
}

impl OpcodeDeclaration {
    pub(super) fn read(block: Block, subject: &str) -> Result<Self> {
        let Block { header, body } = block;
        let after_keyword = header.text["op".len()..].trim_start();
        let id = after_keyword.split([' ', '\t', '(']).next();
        let Some(id) = id.filter(|id| !id.is_empty()) else {
            return Err(header.whole_error("expected `op NAME (OUTPUTS) (INPUTS)`"));
        };
        let (mut directives, mut statements) = (Vec::new(), Vec::new());
        for line in body {
            if is_statement(&line.text) {
                statements.push(line);
            } else {
                directives.push(Parser::new(&line).directive()?);
            }
        }
        Ok(OpcodeDeclaration {
            id: id.into(),
            subject: subject.into(),
            header,
            directives,
            statements,
        })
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
        for line in &self.directives {
            if matches!(line.keyword.as_str(), "has" | "lacks" | "type" | "same_as") {
                profile.extend(["\n", &line.line.text]);
            }
        }
        profile
    }

    /// As it is written, with a family's cells filled in.
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        let directives = self.directives.iter().map(|directive| &directive.line);
        std::iter::once(&self.header)
            .chain(directives)
            .chain(&self.statements)
    }

    pub fn directives_named<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Directive> {
        self.directives.iter().filter(move |d| d.keyword == keyword)
    }
}

fn is_statement(text: &str) -> bool {
    let text = text.trim_start();
    let word_end = text.find([' ', '\t', '=', '[']).unwrap_or(text.len());
    let (word, rest) = text.split_at(word_end);
    matches!(word, "let" | "nothing") || rest.starts_with('[') || rest.trim_start().starts_with('=')
}
