//! `wavecheck coverage`

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::options::{Global, TargetOptions};
use super::{Output, Status};
use crate::codec::Form;
use crate::interp;
use crate::spec::Section;
use crate::symbolic::Semantics;

const MOST_USERS_NAMED: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
}

#[derive(Serialize)]
struct Covered<'a> {
    mnemonic: &'a str,
    format: &'a str,
    class: &'a str,
    semantics: bool,
    interpreted: bool,
    /// Why it has no semantics.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    freedoms: Vec<&'a str>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Counts {
    opcodes: usize,
    semantics: usize,
    interpreted: usize,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    let isa = arguments.target.isa(global)?;
    let semantics = Semantics::new(&isa)?;
    let mut opcodes: BTreeMap<&str, Vec<&Form>> = BTreeMap::new();
    // R600's literals have a form, but no name: they are data.
    for form in isa.forms().filter(|form| !form.opcode.mnemonic.is_empty()) {
        opcodes.entry(&form.opcode.mnemonic).or_default().push(form);
    }
    let covered: Vec<Covered<'_>> = opcodes
        .values()
        .map(|forms| cover(&semantics, forms))
        .collect();
    let (mut classes, mut total) = (BTreeMap::<&str, Counts>::new(), Counts::default());
    for opcode in &covered {
        output.record(opcode)?;
        for counts in [classes.entry(opcode.class).or_default(), &mut total] {
            counts.opcodes += 1;
            counts.semantics += usize::from(opcode.semantics);
            counts.interpreted += usize::from(opcode.interpreted);
        }
    }
    output.line("class           opcodes  semantics  interpreted")?;
    for (class, counts) in classes.iter().chain([(&"all", &total)]) {
        let Counts {
            opcodes,
            semantics,
            interpreted,
        } = counts;
        output.line(format_args!(
            "{class:15} {opcodes:7} {semantics:10} {interpreted:12}"
        ))?;
    }
    let mut freedoms = Vec::new();
    for freedom in isa.spec().section(Section::Freedom) {
        let name = freedom.name.as_str();
        let users = covered
            .iter()
            .filter(|opcode| opcode.freedoms.contains(&name));
        let users: Vec<&str> = users.map(|opcode| opcode.mnemonic).collect();
        if users.is_empty() {
            continue;
        }
        let (about, see) = (
            freedom.text("what").unwrap_or_default(),
            freedom.text("see").unwrap_or_default(),
        );
        let (named, others) = users.split_at(users.len().min(MOST_USERS_NAMED));
        let others = match others.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        output.line(format_args!(
            "\nfreedom {name}, in {}{others}\n  {about} ({see})",
            named.join(", ")
        ))?;
        freedoms.push(json!({ "name": name, "about": about, "see": see, "opcodes": users }));
    }
    output.summary(json!({
        "opcodes": total.opcodes, "semantics": total.semantics, "interpreted": total.interpreted,
        "classes": classes, "freedoms": freedoms,
    }))?;
    Ok(Status::Clean)
}

fn cover<'a>(semantics: &'a Semantics<'a>, forms: &[&'a Form]) -> Covered<'a> {
    let (isa, first) = (semantics.isa(), forms[0]);
    let meaning = semantics.meaning(first);
    Covered {
        mnemonic: &first.opcode.mnemonic,
        format: &first.format,
        class: &isa.spec().opcodes()[first.opcode.declaration].subject,
        semantics: meaning.is_ok(),
        interpreted: forms.iter().any(|form| interp::supports(isa, form)),
        freedoms: Vec::from_iter(BTreeSet::from_iter(
            forms.iter().flat_map(|form| semantics.freedoms(form)),
        )),
        reason: meaning.err(),
    }
}
