//! The kinds of file that wavecheck reads besides assembly and the spec: for each, a sound sample
//! for a fuzzer to garble, and the work that a command does on it.

use std::hint::black_box;

use anyhow::{Context, Result, anyhow};

use crate::check::{Engine, run_vector};
use crate::codec::{bare_code, read_hex_text};
use crate::generate::{Dice, garbled, overwritten};
use crate::object::{self, Argument, Grid, Hardware, Launch};
use crate::prove::{Solver, prove_rules};
use crate::smt::{Budget, Cache};
use crate::state::Vector;
use crate::symbolic::Semantics;
use crate::tablegen::SourceFile;
use crate::tablegen::llvm::Tree;
use crate::{corpus, input, ir, oracle};

const MOST_STEPS: u64 = 100;
const TOY_RECORDS: &str = include_str!("samples/records.txt");
const TOY_HEADER: &str = "class R600Subtarget { bool IsCayman = false; Generation Age = R600;
    Generation getGeneration() const { return Age; } bool hasCaymanISA() const { return IsCayman; }
    void start() { if (Age >= EVERGREEN && !IsCayman) HasFma = 1 << Age == 32; } };
    namespace Word { enum { HALF = 16, BITS = HALF << 1 }; }";
const MODELS: &str = include_str!("../../../spec/llvm/r600.models");
const RULES: &str = "rule pair\n target gfx900\n before s_not_b32 s0, s1\n  s_and_b32 s2, s0, s3
 after s_andn2_b32 s2, s3, s1\n live s2, scc\n";
/// Standard output, a form feed, and standard error.
const TRANSCRIPT: &str = "\t.text\n\ts_nop 0 ; encoding: [0x00,0x00,0x80,0xbf]\nwavecheck.end.0:
\ts_movk_i32 s0, 0x0 ; encoding: [0x00,0x00,0x00,0xb0]\n\ts_branch a ; encoding: [A,A,0x82,0xbf]
 ; fixup A - offset: 0, value: a\nwavecheck.end.1:\n\x0c<stdin>:3:17: warning: .warning directive
<stdin>:4:2: error: invalid instruction\n<stdin>:1:2: warning: invalid instruction encoding\n";

struct Format {
    /// Corpora hold it, so it may not change.
    name: &'static str,
    sample: Sample,
    read: fn(&Semantics<'_>, &[u8]) -> Result<()>,
}

enum Sample {
    Text(&'static str),
    /// Any one of them.
    Lines(&'static str),
    Binary(&'static [u8]),
}

const FORMATS: &[Format] = &[
    Format {
        name: "a listing",
        sample: Sample::Text(include_str!("samples/listing.txt")),
        read: read_listing,
    },
    Format {
        name: "a code object",
        sample: Sample::Binary(include_bytes!("samples/kernel.bundle")),
        read: read_code_object,
    },
    Format {
        name: "a vector",
        sample: Sample::Lines(concat!(
            include_str!("../../../corpus/cases/float.jsonl"),
            include_str!("../../../corpus/cases/memory.jsonl"),
            include_str!("../../../corpus/cases/r600.jsonl"),
        )),
        read: read_vector,
    },
    Format {
        name: "an export",
        sample: Sample::Text(include_str!("samples/export.jsonl")),
        read: |_, bytes| corpus::parse_export(&input::decode(bytes)).map(drop),
    },
    Format {
        name: "machine rules",
        sample: Sample::Text(RULES),
        read: read_rules,
    },
    Format {
        name: "models",
        sample: Sample::Text(MODELS),
        read: |_, bytes| read_tree("", TOY_HEADER, &input::decode(bytes)),
    },
    Format {
        name: "records",
        sample: Sample::Text(TOY_RECORDS),
        read: |_, bytes| read_tree(&input::decode(bytes), TOY_HEADER, ""),
    },
    Format {
        name: "a header",
        sample: Sample::Text(TOY_HEADER),
        read: |_, bytes| read_tree(TOY_RECORDS, &input::decode(bytes), ""),
    },
    Format {
        name: "llvm-mc's output",
        sample: Sample::Text(TRANSCRIPT),
        read: read_transcript,
    },
    Format {
        name: "LLVM IR",
        sample: Sample::Text(include_str!("samples/module.ll")),
        read: read_module,
    },
];

/// Its format's name, and its bytes.
pub fn garbled_file(dice: &mut impl Dice) -> (&'static str, Vec<u8>) {
    let format = &FORMATS[dice.below(FORMATS.len() as u32) as usize];
    let bytes = match format.sample {
        Sample::Text(text) => garbled(text, dice).into(),
        Sample::Lines(text) => garbled(dice.pick(&Vec::from_iter(text.lines())), dice).into(),
        Sample::Binary(bytes) => overwritten(bytes, dice),
    };
    (format.name, bytes)
}

pub fn read_file(semantics: &Semantics<'_>, name: &str, bytes: &[u8]) -> Result<()> {
    let format = FORMATS.iter().find(|format| format.name == name);
    (format.context("an unknown format")?.read)(semantics, bytes)
}

fn read_listing(_: &Semantics<'_>, bytes: &[u8]) -> Result<()> {
    read_hex_text(&bare_code(&input::decode(bytes)), |run| {
        black_box(run.map(|run| run.line_finder()(run.bytes.len())).ok());
        Ok(())
    })
}

fn read_code_object(semantics: &Semantics<'_>, bytes: &[u8]) -> Result<()> {
    let target = semantics.isa().spec().target("gfx900", "")?;
    let buffer = Argument::Buffer {
        size: 4,
        contents: Vec::new(),
    };
    let arguments = [buffer, Argument::Word(1)];
    object::for_each_code_object(bytes, &mut |code| {
        for name in code.kernel_names()? {
            if let Some(kernel) = code.load_kernel(&name, Hardware::new(&target.lineage))? {
                Launch::new(kernel, Grid::new(&[1], &[1])?, &arguments, 1)?;
            }
        }
        Ok(())
    })
}

/// It runs on the fuzzer's target, whatever it names.
fn read_vector(semantics: &Semantics<'_>, bytes: &[u8]) -> Result<()> {
    let mut vector: Vector = serde_json::from_slice(bytes)?;
    vector.validate().map_err(|problem| anyhow!(problem))?;
    vector.wave = semantics.isa().target().wave_size;
    if vector.validate().is_ok() {
        black_box(run_vector(semantics, Engine::Interp, &vector, MOST_STEPS));
    }
    Ok(())
}

fn read_rules(semantics: &Semantics<'_>, bytes: &[u8]) -> Result<()> {
    let (name, text) = ("fuzzed.rules", &input::decode(bytes));
    let solver = Solver::new(Budget::default(), Cache::default(), None);
    let files = [SourceFile { name, text }];
    prove_rules(semantics.isa().spec(), &files, |_, _| false, &solver).map(drop)
}

fn read_tree(records: &str, header: &str, models: &str) -> Result<()> {
    let tree = Tree::of_texts(records, header, models)?;
    for pattern in tree.patterns() {
        black_box((pattern.text(), pattern.class(), pattern.opcodes()));
        let allowed = pattern.subtargets().unwrap_or_default();
        for variant in pattern.variants().iter().flatten() {
            black_box(allowed.first().map(|&at| variant.on(&tree.subtargets[at])));
        }
    }
    Ok(())
}

fn read_transcript(_: &Semantics<'_>, bytes: &[u8]) -> Result<()> {
    let text = input::decode(bytes);
    let (stdout, stderr) = text.split_once('\x0c').unwrap_or((&text, ""));
    black_box(oracle::replies_in(stdout, stderr));
    Ok(())
}

fn read_module(_: &Semantics<'_>, bytes: &[u8]) -> Result<()> {
    let module = ir::Module::parse(&input::decode(bytes))?;
    for definition in &module.definitions {
        black_box(module.only(&definition.name));
        black_box(ir::module_text(&definition.function, ir::NEWEST_RELEASE));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::Isa;
    use crate::spec::Spec;

    /// One that is refused at once would leave most of its reader unfuzzed.
    #[test]
    fn every_sample_is_sound() {
        let spec = Spec::embedded();
        let isa = Isa::new(spec.clone(), spec.target("gfx900", "").unwrap()).unwrap();
        let semantics = Semantics::new(&isa).unwrap();
        for Format { name, sample, read } in FORMATS {
            let bytes = match sample {
                Sample::Text(text) => text.as_bytes(),
                Sample::Lines(text) => text.lines().next().unwrap().as_bytes(),
                Sample::Binary(bytes) => bytes,
            };
            read(&semantics, bytes).unwrap_or_else(|error| panic!("{name}: {error:#}"));
        }
    }
}
