//! `corpus export` and `corpus report`

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Choice;
use crate::cli::options::Global;
use crate::cli::{Output, Status};
use crate::corpus::{Corpus, Entry};
use crate::report::{self, LlcReproducer, Reproducer};
use crate::spec::Spec;

#[derive(clap::Args)]
pub struct ExportArguments {
    #[command(flatten)]
    choice: Choice,
    #[arg(long, value_enum, default_value = "jsonl")]
    format: Format,
    /// Write a file for each finding in this folder [default: standard output]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A shell line that shows the fault
    #[value(alias = "llc", alias = "sh")]
    LlvmMc,
    /// A test that fails until the fault is fixed
    Lit,
    /// The draft of a bug report, in Markdown
    Issue,
    /// All that is stored, for `import`
    Jsonl,
}

#[derive(clap::Args)]
pub struct ReportArguments {
    /// The page to write
    #[arg(long, short, value_name = "FILE", default_value = "findings.html")]
    output: PathBuf,
}

pub fn export(arguments: ExportArguments, global: &Global, output: &mut Output) -> Result<Status> {
    let entries = arguments.choice.entries(&Corpus::open(&global.db)?)?;
    let (spec, format, is_one) = (global.spec()?, arguments.format, entries.len() <= 1);
    ensure!(
        format != Format::Lit || is_one || arguments.output.is_some() || output.is_json,
        "each lit test is a file: name one finding, or a folder with --output"
    );
    let mut unsupported = 0;
    for entry in &entries {
        let id = &entry.summary.id;
        match (render(&spec, entry, format), &arguments.output) {
            (Err(reason), _) => {
                unsupported += 1;
                output.record(json!({ "id": id, "reason": format!("{reason:#}") }))?;
                output.complain(format_args!("{id} is left out: {reason:#}"))?;
            }
            (Ok((text, extension)), Some(folder)) => {
                let path = folder.join(id).with_extension(extension);
                write(&path, &(text + "\n"))?;
                output.record(json!({ "id": id, "file": path.to_string_lossy() }))?;
                output.line(path.display())?;
            }
            (Ok((text, _)), None) => {
                match format {
                    Format::Jsonl => output.record(entry)?,
                    _ => output.record(json!({ "id": id, "text": text }))?,
                }
                if format == Format::LlvmMc && !is_one {
                    let title = report::one_line(&entry.summary.title);
                    output.line(format_args!("# {id}  {title}"))?;
                }
                output.line(text)?;
            }
        }
    }
    output.summary(json!({ "findings": entries.len(), "unsupported": unsupported }))?;
    Ok(Status::new(false, unsupported > 0))
}

/// The text, and the extension for a file of it.
fn render(spec: &Arc<Spec>, entry: &Entry, format: Format) -> Result<(String, &'static str)> {
    Ok(match (format, LlcReproducer::new(entry)) {
        (Format::Jsonl, _) => (serde_json::to_string(entry)?, "jsonl"),
        (Format::Issue, _) => (report::issue_draft(spec, entry), "md"),
        (Format::LlvmMc, Some(reproducer)) => {
            (reproducer.shell_line(entry.tool.llc_command())?, "sh")
        }
        (Format::Lit, Some(reproducer)) => (reproducer.lit_test()?, "ll"),
        (Format::LlvmMc, None) => {
            let tool = &entry.tool;
            let llvm_mc = if tool.is_llvm_mc() {
                &tool.command
            } else {
                "llvm-mc"
            };
            (Reproducer::new(spec, entry)?.shell_line(llvm_mc)?, "sh")
        }
        (Format::Lit, None) => {
            let reproducer = Reproducer::new(spec, entry)?;
            (reproducer.lit_test(), reproducer.lit_extension())
        }
    })
}

pub fn report(arguments: ReportArguments, global: &Global, output: &mut Output) -> Result<()> {
    let (corpus, path) = (Corpus::open(&global.db)?, &arguments.output);
    let is_corpus = path.exists() && path.canonicalize()? == global.db.canonicalize()?;
    ensure!(!is_corpus, "{} is the corpus itself", path.display());
    let entries = corpus.entries()?;
    let page = report::page(&global.spec()?, &entries, &corpus.coverage()?);
    write(path, &page)?;
    output.summary(json!({ "findings": entries.len(), "file": path.to_string_lossy() }))?;
    Ok(output.line(path.display())?)
}

fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = folder.and_then(|()| fs::write(path, text));
    written.with_context(|| format!("cannot write {}", path.display()))
}
