//! What each directive of an assembly file does.

use super::data::Data;
use super::{Assembler, Kind, Site};
use crate::codec::scanner::{Parsed, Scanner};

/// They describe the object file or its debug information, and change no code.
const WITHOUT_EFFECT: [&str; 15] = [
    ".addrsig",
    ".addrsig_sym",
    ".amd_amdgpu_pal_metadata",
    ".amdgpu_hsa_kernel",
    ".amdhsa_code_object_version",
    ".cg_profile",
    ".file",
    ".hsa_code_object_isa",
    ".hsa_code_object_version",
    ".ident",
    ".loc",
    ".local",
    ".size",
    ".symver",
    ".weakref",
];

/// They name a symbol that may have no label in this file.
const DECLARATIONS: [&str; 11] = [
    ".amdgpu_lds",
    ".comm",
    ".extern",
    ".global",
    ".globl",
    ".hidden",
    ".internal",
    ".lcomm",
    ".protected",
    ".type",
    ".weak",
];

/// Blocks that describe a kernel, with the room that each takes in its section.
const DESCRIPTIONS: [(&str, &str, usize); 5] = [
    (".amdhsa_kernel", ".end_amdhsa_kernel", 64),
    (".amd_kernel_code_t", ".end_amd_kernel_code_t", 256),
    (".amdgpu_metadata", ".end_amdgpu_metadata", 0),
    (".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata", 0),
    (
        ".amd_amdgpu_hsa_metadata",
        ".end_amd_amdgpu_hsa_metadata",
        0,
    ),
];

/// Lines that are passed over, up to a closing directive.
pub struct Block<'t> {
    pub opened: Site<'t>,
    pub end: &'static str,
    depth: usize,
}

impl Block<'_> {
    /// Whether this line is its last.
    pub fn ends_with(&mut self, mut text: Scanner<'_>) -> bool {
        let directive = text.symbol().to_ascii_lowercase();
        self.depth += usize::from(macro_end(&directive) == Some(self.end));
        self.depth -= usize::from(directive == self.end);
        self.depth == 0
    }
}

fn macro_end(directive: &str) -> Option<&'static str> {
    match directive {
        ".macro" => Some(".endm"),
        ".rept" | ".irp" | ".irpc" => Some(".endr"),
        _ => directive.starts_with(".if").then_some(".endif"),
    }
}

impl<'t> Assembler<'_, 't> {
    pub(super) fn directive(&mut self, site: Site<'t>) -> Parsed<()> {
        let mut text = site.text;
        let name = text.symbol().to_ascii_lowercase();
        let name = name.as_str();
        let mut pass_over = |end: &'static str| {
            self.block = Some(Block {
                opened: site,
                end,
                depth: 1,
            });
        };
        if let Some(&(_, end, size)) = DESCRIPTIONS.iter().find(|(start, ..)| *start == name) {
            pass_over(end);
            self.sections.current().size += size;
            self.assembly.left_out += 1;
            return Ok(());
        }
        if let Some(end) = macro_end(name) {
            pass_over(end);
            return Err(site.text.reject(format!(
                "`{name}` is not supported: run the file through llvm-mc to expand it"
            )));
        }
        let is_data = Data::named(name).is_some() || matches!(name, ".uleb128" | ".sleb128");
        if is_data && !self.sections.current().holds_code {
            self.assembly.left_out += 1;
            return Ok(());
        }
        if let Some(data) = Data::named(name) {
            return self.emit(Site { text, ..site }, Kind::Data(data));
        }
        match name {
            ".set" | ".equ" | ".equiv" => {
                let symbol = text.symbol();
                text.expect(b',')?;
                return self.emit(Site { text, ..site }, Kind::Assignment(symbol));
            }
            ".text" => self.sections.enter(".text", true),
            ".data" | ".rodata" | ".bss" => self.sections.enter({ site.text }.symbol(), false),
            ".section" => return self.enter_section(text),
            ".pushsection" => {
                self.sections.push();
                return self.enter_section(text);
            }
            ".popsection" => {
                let popped = self.sections.pop();
                popped.ok_or_else(|| site.text.reject("no section was pushed"))?;
            }
            ".previous" => self.sections.enter_previous(),
            ".amdgcn_target" | ".amd_amdgpu_isa" => return self.check_target(text),
            _ if DECLARATIONS.contains(&name) => {
                self.symbols.declare(text.symbol());
                while text.eat(b',') {
                    self.symbols.declare(text.symbol());
                }
                return Ok(());
            }
            _ if WITHOUT_EFFECT.contains(&name) || name.starts_with(".cfi_") => return Ok(()),
            _ => {
                let message = format!("the directive `{name}` is not supported here");
                return Err(site.text.reject(message));
            }
        }
        text.expect_end()
    }

    fn enter_section(&mut self, text: Scanner<'t>) -> Parsed<()> {
        let mut arguments = text.rest().split(',').map(str::trim);
        let name = arguments.next().unwrap_or_default().trim_matches('"');
        if name.is_empty() {
            return Err(text.reject("expected the name of a section"));
        }
        let is_executable = |flags: &str| flags.starts_with('"') && flags.contains('x');
        let is_executable = arguments.next().is_some_and(is_executable);
        self.sections.enter(name, is_executable);
        Ok(())
    }

    /// Code for another generation often assembles, to the wrong bytes.
    fn check_target(&self, mut text: Scanner<'_>) -> Parsed<()> {
        let (start, id) = (text, text.symbol());
        let named = id.splitn(5, '-').last().unwrap_or_default();
        let named = named.split([':', '+']).next().unwrap_or_default();
        let target = self.isa.target();
        match self.isa.spec().target(named, "") {
            Ok(named) if named.lineage == target.lineage => Ok(()),
            _ => Err(start.reject(format!(
                "this file is for {named}, and --mcpu is {}",
                target.processor
            ))),
        }
    }
}
