//! `wavecheck run FILE --kernel`

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::argument::{FORMS, Given, check_results, remove_results};
use crate::campaign::{Dispatch, Failure, waves_at_once};
use crate::check::DEFAULT_MAX_STEPS;
use crate::cli::code_objects::{choose, processor_of, target_id};
use crate::cli::options::Global;
use crate::cli::{Output, Status};
use crate::codec::Isa;
use crate::input;
use crate::interp::Traced;
use crate::object::{Grid, Hardware, Kernel, Launch, for_each_code_object, is_container};
use crate::state::Stop;

const MOST_KERNELS_LISTED: usize = 20;
/// Its steps are much quicker than R600's, so an endless loop still ends in seconds.
const GCN_MAX_STEPS: u64 = 20_000_000;

#[derive(clap::Args)]
#[group(id = "launch")]
#[command(next_help_heading = "Kernels")]
pub struct Arguments {
    /// A code object, or a bundle, program or library that holds some
    file: Option<PathBuf>,
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The number of work-items in all, or X,Y,Z
    #[arg(long, value_name = "N", value_delimiter = ',')]
    grid: Vec<u32>,
    /// The number of work-items in a workgroup, or X,Y,Z
    #[arg(long, value_name = "N", value_delimiter = ',')]
    block: Vec<u32>,
    #[arg(long = "arg", value_name = "A", help = format!("The next argument: {FORMS}"))]
    arguments: Vec<Given>,
    /// The processor, if the file has code for several or does not name one
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Show each instruction and what it changed
    #[arg(long)]
    trace: bool,
}

pub fn run(
    arguments: &Arguments,
    max_steps: Option<u64>,
    global: &Global,
    output: &mut Output,
) -> Result<Status> {
    let path = arguments.file.clone().unwrap_or_else(|| "-".into());
    let name = arguments.kernel.as_deref();
    let name = name.context("give --kernel to run a code object, or --vectors")?;
    ensure!(
        !arguments.grid.is_empty() && !arguments.block.is_empty(),
        "give --grid and --block, which count work-items"
    );
    let grid = Grid::new(&arguments.grid, &arguments.block)?;
    let given = &arguments.arguments;
    check_results(given)?;
    let file = input::read_bytes(&path)?;
    let (isa, kernel) = load(&file, name, arguments.mcpu.as_deref(), global)
        .with_context(|| format!("cannot run {}", path.display()))?;
    let values = given.iter().map(Given::read).collect::<Result<Vec<_>>>()?;
    let launch = &Launch::new(kernel, grid, &values, waves_at_once())?;
    drop(values);

    let usual_limit = if isa.is_r600() {
        DEFAULT_MAX_STEPS
    } else {
        GCN_MAX_STEPS
    };
    let dispatch = Dispatch {
        isa: &isa,
        launch,
        max_steps: max_steps.unwrap_or(usual_limit),
    };
    let mut printed = Ok(());
    let result = match arguments.trace {
        true => dispatch.trace(&mut |workgroup, traced| {
            if printed.is_ok() {
                printed = print_step(&isa, grid.workgroup_id(workgroup), traced, output);
            }
        }),
        false => dispatch.run(),
    };
    let (target, workgroups) = (isa.target(), grid.workgroup_count());
    let mut summary =
        json!({ "kernel": name, "target": target.processor.as_str(), "workgroups": workgroups });
    let status = match result {
        Ok(steps) => {
            write_results(given, launch, output)?;
            summary["verdict"] = json!("pass");
            summary["steps"] = json!(steps);
            let plural = if workgroups == 1 { "" } else { "s" };
            output.line(format_args!(
                "{name} on {target}: {steps} instructions in {workgroups} workgroup{plural}"
            ))?;
            Status::Clean
        }
        Err(failure) => {
            remove_results(given, &path)?;
            report(&failure, &dispatch, &mut summary, output)?
        }
    };
    printed?;
    output.summary(summary)?;
    Ok(status)
}

/// The kernel, from the first code object for the processor that has it.
fn load(file: &[u8], name: &str, mcpu: Option<&str>, global: &Global) -> Result<(Isa, Kernel)> {
    let spec = global.spec()?;
    let targets = targets_with(file, name)?;
    let chosen = match mcpu {
        Some(mcpu) => choose(
            &targets,
            &Isa::new(spec.clone(), spec.target(mcpu, "")?)?,
            mcpu,
        )?[0],
        None => {
            let is_alike = |id: &String| processor_of(id) == processor_of(&targets[0]);
            ensure!(
                targets.iter().all(is_alike),
                "its code is for {}, so give --mcpu",
                targets.join(", ")
            );
            &targets[0]
        }
    };
    let processor = mcpu.or(Some(processor_of(chosen)).filter(|name| !name.is_empty()));
    let processor = processor.context("it does not name its processor, so give --mcpu")?;
    let lineage = spec.target(processor, "")?.lineage;
    let mut kernel = None;
    for_each_code_object(file, &mut |object| {
        if kernel.is_none() && target_id(&object) == *chosen {
            kernel = object.load_kernel(name, Hardware::new(&lineage))?;
        }
        Ok(())
    })?;
    let kernel = kernel.with_context(|| format!("it has no kernel `{name}`"))?;
    let target = spec.target(processor, &format!("+wavefrontsize{}", kernel.wave_size()))?;
    Ok((Isa::new(spec, target)?, kernel))
}

/// The ids of the targets for which the file has this kernel. There is at least one.
fn targets_with(file: &[u8], name: &str) -> Result<Vec<String>> {
    ensure!(is_container(file), "it is not a code object");
    let (mut kernels, mut has_code) = (BTreeMap::<String, BTreeSet<String>>::new(), false);
    for_each_code_object(file, &mut |object| {
        has_code = true;
        for name in object.kernel_names()? {
            kernels.entry(name).or_default().insert(target_id(&object));
        }
        Ok(())
    })?;
    ensure!(has_code, "it holds no AMD GPU code");
    ensure!(
        !kernels.is_empty(),
        "it has no kernel descriptors: compile a kernel for amdgcn-amd-amdhsa"
    );
    if let Some(targets) = kernels.remove(name) {
        return Ok(targets.into_iter().collect());
    }
    let mut names: Vec<String> = kernels.into_keys().collect();
    names.sort_by_cached_key(|known| (!known.contains(name), strsim::levenshtein(known, name)));
    let more = names.len().saturating_sub(MOST_KERNELS_LISTED);
    if more > 0 {
        names.splice(MOST_KERNELS_LISTED.., [format!("and {more} more")]);
    }
    bail!("it has no kernel `{name}`, but has {}", names.join(", "))
}

fn write_results(given: &[Given], launch: &Launch, output: &mut Output) -> Result<()> {
    for (index, argument) in given.iter().enumerate() {
        if let Some(path) = &argument.result {
            let (bytes, file) = (launch.buffer(index), path.to_string_lossy());
            fs::write(path, &bytes).with_context(|| format!("cannot write {file}"))?;
            output.record(json!({ "file": file, "size": bytes.len() }))?;
        }
    }
    Ok(())
}

fn print_step(
    isa: &Isa,
    workgroup: [u32; 3],
    traced: &Traced,
    output: &mut Output,
) -> std::io::Result<()> {
    let Traced { wave, pc, text, .. } = traced;
    let changes: Vec<String> = traced
        .changes
        .iter()
        .map(|change| change.text(isa.is_r600()))
        .collect();
    if output.is_json {
        return output.record(json!({
            "workgroup": workgroup, "wave": wave, "pc": pc, "text": text, "changes": changes,
        }));
    }
    let [x, y, z] = workgroup;
    output.line(format_args!("{x},{y},{z} wave {wave} {pc:#x}: {text}"))?;
    (changes.iter()).try_for_each(|change| output.line(format_args!("    {change}")))
}

fn report(
    failure: &Failure,
    dispatch: &Dispatch<'_>,
    summary: &mut serde_json::Value,
    output: &mut Output,
) -> Result<Status> {
    let Failure { wave, pc, stop, .. } = failure;
    let (word, verdict, status) = match stop {
        Stop::Unsupported(_) => ("unsupported", "unsupported", Status::Incomplete),
        Stop::Fault(_) | Stop::StepLimit => ("fault", "fail", Status::Found),
    };
    let reason = match stop {
        Stop::StepLimit => format!("{stop} at {pc:#x} (--max-steps {})", dispatch.max_steps),
        _ => stop.to_string(),
    };
    let workgroup @ [x, y, z] = dispatch.launch.grid.workgroup_id(failure.workgroup);
    output.complain(format_args!(
        "{word}: {reason}, in wave {wave} of workgroup {x},{y},{z}"
    ))?;
    if let Stop::Fault(_) = stop {
        for (index, buffer) in dispatch.launch.buffers() {
            output.complain(format_args!("  argument {} is at {buffer:#x?}", index + 1))?;
        }
    }
    summary["verdict"] = json!(verdict);
    summary["reason"] = json!(reason);
    summary["workgroup"] = json!(workgroup);
    summary["wave"] = json!(wave);
    summary["pc"] = json!(pc);
    Ok(status)
}
