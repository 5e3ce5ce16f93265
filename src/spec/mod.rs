//! The instruction sets as data: reads `spec/`, and type-checks its semantics.
//!
//! Loading only parses. What a table means is up to the codec, and an opcode's semantics are
//! checked when first used, so that start-up stays short however large the spec grows.

mod family;
mod fault;
mod files;
mod line;
mod meaning;
mod opcode;
mod parser;
mod syntax;
mod target;
mod token;
mod types;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::ensure;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

pub use fault::{Fault, FaultKind};
pub use files::File;
pub use line::{Line, Result, Span};
pub use meaning::{Computation, Condition, Fact, Lanes, Meaning, Place, Request, Space};
pub use opcode::OpcodeDeclaration;
pub use syntax::{BinaryOp, Directive, Expr, ExprKind, Name, UnaryOp};
pub use target::Target;
pub use types::{Kind, Parameter, Type};

use line::Block;
use meaning::Function;
use parser::Parser;

/// The kinds of declaration whose lines are all directives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    Generation,
    Feature,
    Registers,
    Class,
    Names,
    Trait,
    Format,
    Group,
    Form,
    Encoding,
    Freedom,
    Subject,
    State,
}

const SECTIONS: [(&str, Section); 13] = [
    ("generation", Section::Generation),
    ("feature", Section::Feature),
    ("registers", Section::Registers),
    ("class", Section::Class),
    ("names", Section::Names),
    ("trait", Section::Trait),
    ("format", Section::Format),
    ("group", Section::Group),
    ("form", Section::Form),
    ("encoding", Section::Encoding),
    ("freedom", Section::Freedom),
    ("subject", Section::Subject),
    ("state", Section::State),
];

#[derive(Debug)]
pub struct Declaration {
    pub name: Name,
    /// Its first argument is the name.
    pub header: Directive,
    pub body: Vec<Directive>,
}

impl Declaration {
    /// The text that its line `KEYWORD "TEXT"` gives.
    pub fn text(&self, keyword: &str) -> Option<&str> {
        let line = self.body.iter().find(|line| line.keyword == keyword)?;
        line.arguments.first()?.word()
    }
}

#[derive(Debug, Default)]
pub struct Spec {
    files: Vec<File>,
    is_embedded: bool,
    sections: [Vec<Declaration>; SECTIONS.len()],
    positions: [FxHashMap<Name, usize>; SECTIONS.len()],
    functions: FxHashMap<Name, Function>,
    opcodes: Vec<OpcodeDeclaration>,
}

impl Spec {
    pub fn embedded() -> Arc<Spec> {
        static EMBEDDED: LazyLock<Arc<Spec>> = LazyLock::new(|| {
            let spec = Spec::outline(files::embedded()).unwrap_or_else(|error| panic!("{error}"));
            Arc::new(Spec {
                is_embedded: true,
                ..spec
            })
        });
        EMBEDDED.clone()
    }

    pub fn read(folder: &Path) -> anyhow::Result<Arc<Spec>> {
        let spec = Spec::parse(files::read(folder)?)?;
        ensure!(
            !spec.opcodes.is_empty(),
            "{} is not a spec: no .isa file in it declares an opcode",
            folder.display()
        );
        Ok(Arc::new(spec))
    }

    pub fn parse(files: Vec<File>) -> Result<Spec> {
        let spec = Spec::outline(files)?;
        spec.opcodes.iter().try_for_each(OpcodeDeclaration::parse)?;
        Ok(spec)
    }

    /// Leaves the opcodes' lines unparsed.
    fn outline(mut files: Vec<File>) -> Result<Spec> {
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let mut blocks = Vec::new();
        for file in files.iter().filter(|file| file.path.ends_with(".isa")) {
            line::split_blocks(&file.display_path, &file.text, &mut blocks)?;
        }
        let mut spec = Spec {
            files,
            ..Spec::default()
        };
        let mut abouts: Vec<Directive> = Vec::new();
        for block in family::expand(blocks)? {
            if block.header.first_word() == "about" {
                let about = read_declaration(&block)?;
                if let Some(line) = about.body.first() {
                    return Err(line.error("nothing is indented below `about`"));
                }
                abouts.push(about.header);
                continue;
            }
            let about = abouts
                .last()
                .filter(|line| line.line.file == block.header.file);
            spec.declare(block, about.map_or(Ok("other"), |line| line.word(0))?)?;
        }
        for about in &abouts {
            spec.lookup(Section::Subject, about, about.argument(0)?)?;
        }
        Ok(spec)
    }

    /// The embedded spec has passed the tests, so it needs no checking when it is loaded.
    pub fn is_embedded(&self) -> bool {
        self.is_embedded
    }

    /// Every file, the rules and the models of LLVM included.
    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn opcodes(&self) -> &[OpcodeDeclaration] {
        &self.opcodes
    }

    /// The id of the first opcode that the same entry declares. A fault in an entry is one cause,
    /// however many opcodes it makes.
    pub fn family_of(&self, opcode: usize) -> &str {
        let header = &self.opcodes[opcode].header;
        let is_sibling = |other: &&OpcodeDeclaration| {
            (&other.header.file, other.header.number) == (&header.file, header.number)
        };
        let first = self.opcodes[..opcode]
            .iter()
            .rev()
            .take_while(is_sibling)
            .last();
        &first.unwrap_or(&self.opcodes[opcode]).id
    }

    /// Why an opcode has no semantics.
    pub fn reason_unsupported<'a>(&'a self, opcode: &'a OpcodeDeclaration) -> &'a str {
        let own = opcode
            .directives_named("unsupported")
            .map(|line| line.word(0));
        let subject = self.find(Section::Subject, &opcode.subject);
        let mut reasons = own.chain(subject.map(|subject| subject.header.word(1)));
        reasons
            .find_map(Result::ok)
            .unwrap_or("it has no semantics")
    }

    /// The sections of the manuals that an opcode cites, and then those that its encoding cites.
    pub fn citations<'a>(&'a self, opcode: &'a OpcodeDeclaration, encoding: &str) -> Vec<&'a str> {
        let own = opcode
            .directives_named("see")
            .filter_map(|line| line.word(0).ok());
        let encoding = self.find(Section::Encoding, encoding);
        let shared = encoding.and_then(|encoding| encoding.header.option("see")?.word());
        own.chain(shared).collect()
    }

    /// Tells one spec from another.
    pub fn hash(&self) -> String {
        let mut hasher = Sha256::new();
        for file in &self.files {
            hasher.update(&file.path);
            file.text
                .lines()
                .for_each(|line| hasher.update(format!("\n{line}")));
        }
        hex::encode(&hasher.finalize()[..6])
    }

    pub fn section(&self, section: Section) -> impl Iterator<Item = &Declaration> {
        self.sections[section as usize].iter()
    }

    pub fn find(&self, section: Section, name: &str) -> Option<&Declaration> {
        let position = self.positions[section as usize].get(name)?;
        Some(&self.sections[section as usize][*position])
    }

    /// The declaration that `name`, a part of `line`, refers to.
    pub fn lookup(&self, section: Section, line: &Directive, name: &Expr) -> Result<&Declaration> {
        let word = line.word_of(name)?;
        self.find(section, word).ok_or_else(|| {
            let (keyword, _) = SECTIONS[section as usize];
            line.error_at(name, format!("no `{keyword}` is called `{word}`"))
        })
    }

    fn declare(&mut self, block: Block, subject: &str) -> Result<()> {
        let header = block.header.clone();
        let is_repeated = match header.first_word() {
            "op" => {
                self.opcodes.push(OpcodeDeclaration::read(block, subject)?);
                false
            }
            "fn" => {
                let name = header.text["fn".len()..]
                    .split('(')
                    .next()
                    .unwrap_or_default();
                let function = Function::new(name.trim().into(), block);
                self.functions
                    .insert(name.trim().into(), function)
                    .is_some()
            }
            keyword => {
                let Some(&(_, section)) = SECTIONS.iter().find(|(word, _)| *word == keyword) else {
                    let message = format!("`{keyword}` does not start a declaration");
                    return Err(header.error(&header.span_of(keyword), message));
                };
                let declaration = read_declaration(&block)?;
                let declarations = &mut self.sections[section as usize];
                let name = declaration.name.clone();
                let earlier = self.positions[section as usize].insert(name, declarations.len());
                declarations.push(declaration);
                earlier.is_some()
            }
        };
        if is_repeated {
            return Err(header.whole_error("this name is already declared"));
        }
        Ok(())
    }
}

fn read_declaration(block: &Block) -> Result<Declaration> {
    let header = Parser::new(&block.header).directive()?;
    let body = block.body.iter().map(|line| Parser::new(line).directive());
    Ok(Declaration {
        name: header.word(0)?.into(),
        header,
        body: body.collect::<Result<_>>()?,
    })
}
