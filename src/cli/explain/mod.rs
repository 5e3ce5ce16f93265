//! `wavecheck explain`

mod form;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::json;

use super::options::{Global, TargetOptions};
use super::{Output, Status};
use crate::codec::{DecodeError, Form, Inst, Isa, bare_code, read_hex_text};
use crate::smt;
use crate::spec::OpcodeDeclaration;
use crate::symbolic::Semantics;
use form::FormView;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// A mnemonic, an instruction, its bytes in memory order (`0x01,0x03,...` or `0103...`), or
    /// its words (`0x7e000301`)
    #[arg(required = true, value_name = "OPCODE|BYTES")]
    subject: Vec<String>,
}

#[derive(Serialize)]
struct Explanation<'a> {
    mnemonic: &'a str,
    class: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<String>,
    /// The rule that the bytes break.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    forms: Vec<FormView>,
    location: String,
    source: Vec<&'a str>,
    /// Sections of the manuals.
    see: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    smtlib: Option<String>,
    /// Why there is no `smtlib`.
    #[serde(skip_serializing_if = "Option::is_none")]
    unsupported: Option<String>,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    let isa = arguments.target.isa(global)?;
    let semantics = Semantics::new(&isa)?;
    let subject = arguments.subject.join(" ");
    let subject = subject.trim();
    let (mut explanations, mut errors) = (Vec::new(), Vec::new());
    match (code_of(subject), forms_called(&isa, subject)) {
        (_, forms) if !forms.is_empty() => {
            for forms in forms.chunk_by(|a, b| a.opcode.declaration == b.opcode.declaration) {
                explanations.push(explain(&semantics, forms, None)?);
            }
        }
        (Some(code), _) => {
            for decoded in isa.disassemble(&code) {
                match decoded.result {
                    Ok(inst) | Err(DecodeError::Illegal { inst, .. }) => {
                        explanations.extend(explain_instruction(&semantics, &inst)?);
                    }
                    Err(error) => errors.push(error.to_string()),
                }
            }
        }
        (None, _) => match isa.parse(subject) {
            Ok(inst) => explanations.extend(explain_instruction(&semantics, &inst)?),
            Err(reject) => bail!("`{subject}` is neither bytes nor an instruction: {reject}"),
        },
    }
    for explanation in &explanations {
        output.record(explanation)?;
        explanation.print(output)?;
    }
    for error in &errors {
        output.record(json!({ "error": error }))?;
        output.complain(format_args!("error: {error}"))?;
    }
    let errors = errors.len() + explanations.iter().filter(|e| e.error.is_some()).count();
    output.summary(json!({ "opcodes": explanations.len(), "errors": errors }))?;
    Ok(Status::new(errors > 0, false))
}

fn code_of(subject: &str) -> Option<Vec<u8>> {
    let mut listed = Vec::new();
    let read = read_hex_text(&bare_code(subject), |run| {
        run.map(|run| listed.extend(&run.bytes))
    });
    // Bare digits are in memory order, as wavecheck prints them, and are never words.
    let bare = hex::decode(subject.replace(' ', "")).ok();
    let code = bare.or(read.ok().map(|()| listed));
    code.filter(|code| !code.is_empty())
}

/// A suffix such as `_e64` picks among an opcode's forms.
fn forms_called<'a>(isa: &'a Isa, word: &str) -> Vec<&'a Form> {
    let (forms, stem) = isa.forms_named(word);
    let suffix = &word[stem..];
    let is_meant = |form: &&Form| suffix.is_empty() || form.suffix.eq_ignore_ascii_case(suffix);
    forms.filter(is_meant).collect()
}

/// A pair of operations has an explanation for each.
fn explain_instruction<'a>(
    semantics: &Semantics<'a>,
    inst: &Inst<'a>,
) -> Result<Vec<Explanation<'a>>> {
    let explain_half = |half: Inst<'a>| {
        Ok(Explanation {
            text: Some(inst.to_string()),
            bytes: Some(hex::encode(inst.bytes())),
            error: inst.check().err().map(|violation| violation.to_string()),
            ..explain(semantics, &[half.form], Some(&half))?
        })
    };
    inst.halves().map(explain_half).collect()
}

fn explain<'a>(
    semantics: &Semantics<'a>,
    forms: &[&'a Form],
    inst: Option<&Inst<'_>>,
) -> Result<Explanation<'a>> {
    let (isa, first) = (semantics.isa(), forms[0]);
    let declaration: &OpcodeDeclaration = &isa.spec().opcodes()[first.opcode.declaration];
    let views = forms.iter().map(|form| FormView::new(isa, form, inst));
    let meaning = semantics.meaning(first);
    let smtlib = meaning.as_ref().ok().map(|meaning| {
        let (terms, results) = meaning.named_results(&first.signature);
        smt::definitions(&terms, &results)
    });
    Ok(Explanation {
        mnemonic: &first.opcode.mnemonic,
        class: &declaration.subject,
        text: None,
        bytes: None,
        error: None,
        forms: views.collect::<Result<_>>()?,
        location: format!("{}:{}", declaration.header.file, declaration.header.number),
        source: declaration.lines().map(|line| &*line.text).collect(),
        see: isa.spec().citations(declaration, &first.opcode.encoding),
        smtlib,
        unsupported: meaning.err(),
    })
}

impl Explanation<'_> {
    fn print(&self, output: &mut Output) -> Result<()> {
        let title = self.text.as_deref().unwrap_or(self.mnemonic);
        output.line(format_args!("{title}  [{}]", self.class))?;
        if let Some(bytes) = &self.bytes {
            output.line(format_args!("bytes {bytes}"))?;
        }
        if let Some(error) = &self.error {
            output.line(format_args!("illegal: {error}"))?;
        }
        for form in &self.forms {
            output.line(format_args!("\n{form}"))?;
        }
        output.line(format_args!("\n{}", self.location))?;
        for line in &self.source {
            output.line(format_args!("  {line}"))?;
        }
        for citation in &self.see {
            output.line(format_args!("see {citation}"))?;
        }
        if let Some(smtlib) = &self.smtlib {
            output.line(format_args!("\n; SMT-LIB, for one lane\n{smtlib}"))?;
        }
        if let Some(reason) = &self.unsupported {
            output.line(format_args!("\nunsupported: {reason}\n"))?;
        }
        Ok(())
    }
}
