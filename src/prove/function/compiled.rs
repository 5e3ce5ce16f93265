//! What llc compiled for, and the code that it gave.

use anyhow::{Context, Result, bail};

use crate::codec::Isa;
use crate::ir::{Function, Module, Type};
use crate::object::{Hardware, Piece, Routines, for_each_code_object, routines_in_listing};
use crate::spec::{Spec, Target};

/// The others change which instructions llc picks, and not what any means.
const MEANINGFUL: [&str; 3] = ["wavefrontsize32", "wavefrontsize64", "real-true16"];

/// As for llc, the function's own processor goes before that of the flags, and its features after.
pub fn target(spec: &Spec, flags: &[String], function: &Function) -> Result<Target> {
    let processor = (function
        .attribute("target-cpu")
        .filter(|name| !name.is_empty()))
    .or(values(flags, "mcpu").pop())
    .context("name the processor among llc's flags, as in `-- -mcpu=gfx900`")?;
    let lists = function
        .attribute("target-features")
        .into_iter()
        .chain(values(flags, "mattr"));
    let is_meaningful = |feature: &&str| {
        let name = feature.trim_start_matches(['+', '-']);
        // llc takes a feature that the processor lacks, or the lack of a wave size, without a word.
        MEANINGFUL.contains(&name)
            && (name == "real-true16" || !feature.starts_with('-'))
            && spec.target(processor, feature).is_ok()
    };
    let features = lists.flat_map(|list| list.split(',')).filter(is_meaningful);
    spec.target(processor, &Vec::from_iter(features).join(","))
}

/// One of llc's flags that changes what the function's floats mean, as its text does not show.
pub fn float_flag<'f>(flags: &'f [String], function: &Function) -> Option<&'f String> {
    let mut operands = function.instructions().flat_map(|it| &it.operands);
    let types = function.instructions().map(|it| &it.ty);
    let is_float = |ty: &Type| matches!(ty.element(), Type::Float(_));
    let has_floats = operands.any(|it| is_float(&it.ty)) || types.into_iter().any(is_float);
    let is_about_floats = |flag: &&String| flag.contains("fp-math") || flag.contains("fp-contract");
    flags.iter().find(is_about_floats).filter(|_| has_floats)
}

/// Without a triple, llc would compile for the host.
pub fn with_triple(flags: &[String], module: &Module, target: &Target) -> Vec<String> {
    let is_named = |option| !values(flags, option).is_empty();
    let lacks_one = module.triple.is_none() && !is_named("mtriple") && !is_named("march");
    let architecture = if target.descends_from("evergreen") {
        "r600"
    } else {
        "amdgcn"
    };
    let triple = lacks_one.then(|| format!("-mtriple={architecture}--"));
    flags.iter().cloned().chain(triple).collect()
}

/// Of an option of LLVM's, which takes one dash or two, and `=` or a space.
fn values<'f>(flags: &'f [String], option: &str) -> Vec<&'f str> {
    let value = |(index, flag): (usize, &'f String)| match flag
        .strip_prefix('-')?
        .trim_start_matches('-')
        .strip_prefix(option)?
    {
        "" => flags.get(index + 1).map(String::as_str),
        rest => rest.strip_prefix('='),
    };
    flags.iter().enumerate().filter_map(value).collect()
}

pub fn routines(object: &[u8], spec: &Spec, target: &Target) -> Result<Routines> {
    let (hardware, mut routines, mut foreign) = (Hardware::new(&target.lineage), None, None);
    for_each_code_object(object, &mut |object| {
        let lineage = |name| Some(spec.target(name, "").ok()?.lineage);
        match object.processor {
            Some(other) if lineage(other).as_ref() != Some(&target.lineage) => {
                _ = foreign.insert(other)
            }
            _ => routines = Some(object.routines(&hardware)?),
        }
        Ok(())
    })?;
    match (routines, foreign) {
        (Some(routines), _) => Ok(routines),
        (_, Some(other)) => bail!("its code is for {other}, and not for {}", target.processor),
        _ => bail!("it holds no code for an AMD GPU"),
    }
}

/// A line that cannot be assembled spoils only its own function.
pub fn routines_in_assembly(text: &str, isa: &Isa, module: &Module) -> Routines {
    let assembly = isa.assemble(text);
    let pieces = assembly.statements.iter().map(|statement| Piece {
        line: statement.line,
        bytes: (statement.result.as_ref())
            .map(|range| &assembly.code[range.clone()])
            .map_err(|error| error.to_string()),
        symbol: (statement.notes.as_ref()).and_then(|notes| notes.relocation.as_deref()),
    });
    let names = module.definitions.iter().map(|it| it.name.as_str());
    let hardware = Hardware::new(&isa.target().lineage);
    routines_in_listing(text, &Vec::from_iter(pieces), &names.collect(), &hardware)
}
