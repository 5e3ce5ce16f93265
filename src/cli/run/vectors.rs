//! `wavecheck run --vectors`

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::check::{Engine, VectorVerdict, run_vector};
use crate::cli::options::Global;
use crate::cli::{Output, Status, warn_if_z3_is_unsupported};
use crate::codec::Isa;
use crate::input;
use crate::state::Vector;
use crate::symbolic::Semantics;

#[derive(Default, Serialize)]
struct Totals {
    vectors: usize,
    pass: usize,
    /// Those of the passes that needed one of the spec's freedoms.
    pass_with_freedom: usize,
    fail: usize,
    unsupported: usize,
}

pub fn run(
    paths: &[PathBuf],
    engine: Engine,
    max_steps: u64,
    global: &Global,
    output: &mut Output,
) -> Result<Status> {
    if engine == Engine::Smt {
        warn_if_z3_is_unsupported();
    }
    let mut vectors = Vec::new();
    for path in paths {
        vectors.extend(read_vectors(path)?);
    }
    let spec = global.spec()?;
    let mut isas = BTreeMap::new();
    for Vector { target, wave, .. } in &vectors {
        if let Entry::Vacant(entry) = isas.entry((target, wave)) {
            entry.insert(
                match spec.target(target, &format!("+wavefrontsize{wave}")) {
                    Ok(target) => Ok(Isa::new(spec.clone(), target)?),
                    Err(error) => Err(error.to_string()),
                },
            );
        }
    }
    let mut semantics = BTreeMap::new();
    for (key, isa) in &isas {
        semantics.insert(
            *key,
            match isa {
                Ok(isa) => Ok(Semantics::new(isa)?),
                Err(reason) => Err(reason),
            },
        );
    }

    let verdict = |vector: &Vector| match &semantics[&(&vector.target, &vector.wave)] {
        Ok(semantics) => run_vector(semantics, engine, vector, max_steps),
        Err(reason) => VectorVerdict::Unsupported((*reason).clone()),
    };
    let verdicts: Vec<VectorVerdict> = vectors.par_iter().map(verdict).collect();
    let mut totals = Totals::default();
    for (vector, verdict) in vectors.iter().zip(verdicts) {
        report(&vector.id, verdict, &mut totals, output)?;
    }
    output.summary(&totals)?;
    let Totals {
        vectors,
        pass,
        pass_with_freedom,
        fail,
        unsupported,
    } = totals;
    let freed = match pass_with_freedom {
        0 => String::new(),
        count => format!(" ({count} by a freedom of the spec)"),
    };
    output.line(format_args!(
        "{vectors} vectors: {pass} pass{freed}, {fail} fail, {unsupported} unsupported"
    ))?;
    Ok(Status::new(fail > 0, unsupported > 0))
}

fn read_vectors(path: &Path) -> Result<Vec<Vector>> {
    let text = input::read_text(path)?;
    let mut vectors = Vec::new();
    for (index, line) in text
        .lines()
        .enumerate()
        .filter(|(_, line)| !line.trim().is_empty())
    {
        let place = format!("{}:{}", path.display(), index + 1);
        let mut vector = read_vector(line).with_context(|| format!("{place}: not a vector"))?;
        if vector.id.is_empty() {
            vector.id = place;
        }
        vectors.push(vector);
    }
    ensure!(!vectors.is_empty(), "{} holds no vectors", path.display());
    Ok(vectors)
}

fn read_vector(line: &str) -> Result<Vector> {
    let vector: Vector = serde_json::from_str(line)?;
    vector.validate().map_err(|problem| anyhow!(problem))?;
    ensure!(
        vector.expects_anything(),
        "it expects nothing, so it could only pass"
    );
    Ok(vector)
}

fn report(
    id: &str,
    verdict: VectorVerdict,
    totals: &mut Totals,
    output: &mut Output,
) -> Result<()> {
    let mut record = json!({ "id": id, "verdict": null });
    let (word, count, reason) = match verdict {
        VectorVerdict::Pass => ("pass", &mut totals.pass, None),
        VectorVerdict::PassWithFreedom(freedom) => {
            totals.pass_with_freedom += 1;
            record["freedom"] = json!(freedom);
            (
                "pass",
                &mut totals.pass,
                Some(format!("only by the freedom `{freedom}`")),
            )
        }
        VectorVerdict::Mismatch(mismatches) => {
            record["mismatches"] = json!(mismatches);
            let reason = match mismatches.len() {
                1 => mismatches[0].to_string(),
                count => format!("{}, and {} more", mismatches[0], count - 1),
            };
            ("fail", &mut totals.fail, Some(reason))
        }
        VectorVerdict::Fault(reason) => ("fail", &mut totals.fail, Some(reason)),
        VectorVerdict::Unsupported(reason) => {
            ("unsupported", &mut totals.unsupported, Some(reason))
        }
    };
    *count += 1;
    totals.vectors += 1;
    record["verdict"] = json!(word);
    if let Some(reason) = reason {
        output.line(format_args!("{word} {id}: {reason}"))?;
        record["reason"] = json!(reason);
    }
    Ok(output.record(record)?)
}
