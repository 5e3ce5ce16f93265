//! `corpus replay` and `corpus bisect`

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::Choice;
use super::show::show_evidence;
use crate::campaign::{self, Replay};
use crate::cli::options::Global;
use crate::cli::oracles::{open_oracles, stop_at};
use crate::cli::{Output, Status, warn_if_z3_is_unsupported};
use crate::corpus::{Corpus, Entry, Tool};
use crate::finding::{Case, Outcome};
use crate::oracle::{Llc, Oracle};
use crate::spec::Spec;

#[derive(clap::Args)]
pub struct ReplayArguments {
    #[command(flatten)]
    choice: Choice,
    /// An llvm-mc or another tool, for the findings that came from one
    #[arg(long, value_name = "EXE")]
    oracle: Vec<String>,
    /// An llc, for miscompiles and its crashes
    #[arg(long, value_name = "EXE")]
    llc: Vec<String>,
    /// Exit as `git bisect run` wants: 0 good, 1 bad, 125 cannot be tested, 128 stop
    #[arg(long, requires = "ids")]
    git_bisect: bool,
}

#[derive(clap::Args)]
pub struct BisectArguments {
    #[command(flatten)]
    choice: Choice,
    /// The versions to try
    #[arg(long, value_name = "EXE", num_args = 1.., required_unless_present = "llc")]
    oracle: Vec<String>,
    /// Likewise, for miscompiles and crashes of llc
    #[arg(long, value_name = "EXE", num_args = 1..)]
    llc: Vec<String>,
}

/// The tools that a command names, each kind in order of version.
struct Tools {
    oracles: Vec<Oracle>,
    llcs: Vec<Llc>,
}

impl Tools {
    /// An llc may be named as an oracle, too.
    fn open(oracles: &[String], llcs: &[String], entries: &[Entry]) -> Result<Tools> {
        let needs_llc = entries
            .iter()
            .any(|entry| entry.case.compilation().is_some());
        let is_llc = |command: &String| needs_llc && Llc::answers_to(command).unwrap_or(false);
        let (more_llcs, oracles): (Vec<String>, _) = oracles.iter().cloned().partition(is_llc);
        let open = |command: &String| Llc::new(command, stop_at(None)?);
        let mut llcs = llcs
            .iter()
            .chain(&more_llcs)
            .map(open)
            .collect::<Result<Vec<_>>>()?;
        llcs.sort_by(|a, b| Tool::from(a).rank().cmp(&Tool::from(b).rank()));
        let mut oracles = open_oracles(&oracles)?;
        oracles.sort_by(|a, b| Tool::from(a).rank().cmp(&Tool::from(b).rank()));
        Ok(Tools { oracles, llcs })
    }

    fn can_run(&self, case: &Case) -> bool {
        case.needs_oracle() && !self.oracles.is_empty()
            || case.compilation().is_some() && !self.llcs.is_empty()
    }

    /// It puts llc's findings last.
    fn replay(
        &self,
        corpus: &mut Corpus,
        spec: &Arc<Spec>,
        entries: &mut [Entry],
    ) -> Result<Vec<Replay>> {
        entries.sort_by_key(|entry| entry.case.compilation().is_some());
        let (others, of_llc) = entries
            .split_at_mut(entries.partition_point(|entry| entry.case.compilation().is_none()));
        campaign::rekey(corpus, spec, &self.oracles, others)?;
        let mut replays = campaign::replay_entries(corpus, spec, &self.oracles, others)?;
        replays.extend(campaign::replay_on_llc(corpus, spec, &self.llcs, of_llc)?);
        Ok(replays)
    }
}

pub fn replay(arguments: ReplayArguments, global: &Global, output: &mut Output) -> Result<Status> {
    let prepare = || {
        let corpus = Corpus::open(&global.db)?;
        anyhow::Ok((arguments.choice.entries(&corpus)?, corpus, global.spec()?))
    };
    // git takes 2 for "bad". A mistyped id spoils every commit, and a broken build only its own.
    let (mut entries, mut corpus, spec) = match prepare() {
        Err(error) if arguments.git_bisect => return Ok(tell_git(&error, Status::StopBisecting)),
        prepared => prepared?,
    };
    warn_if_z3_is_unsupported();
    let tools = Tools::open(&arguments.oracle, &arguments.llc, &entries);
    let replays = tools.and_then(|tools| tools.replay(&mut corpus, &spec, &mut entries));
    let replays = match replays {
        Err(error) if arguments.git_bisect => return Ok(tell_git(&error, Status::SkipCommit)),
        replays => replays?,
    };
    for replay in &replays {
        print_replay(replay, output)?;
    }

    let count = |wanted: &str| replays.iter().filter(|r| verdict(r) == wanted).count();
    let (fails, fixed, unsupported) = (count("fails"), count("fixed"), count("unsupported"));
    output.summary(json!({
        "findings": entries.len(), "fails": fails, "fixed": fixed, "unsupported": unsupported,
    }))?;
    output.line(format_args!(
        "{fails} still fail, {fixed} fixed, {unsupported} could not be run"
    ))?;
    let is_excused = |replay: &Replay| {
        let is_its_entry = |entry: &Entry| entry.summary.id == replay.id && entry.is_excused();
        arguments.choice.ids.is_empty() && entries.iter().any(is_its_entry)
    };
    let any = |wanted: &str| (replays.iter()).any(|r| verdict(r) == wanted && !is_excused(r));
    Ok(match Status::new(any("fails"), any("unsupported")) {
        Status::Incomplete if arguments.git_bisect => Status::SkipCommit,
        status => status,
    })
}

pub fn bisect(arguments: BisectArguments, global: &Global, output: &mut Output) -> Result<Status> {
    let mut corpus = Corpus::open(&global.db)?;
    let mut entries = arguments.choice.entries(&corpus)?;
    let is_own = |entry: &&Entry| !entry.case.needs_oracle() && entry.case.compilation().is_none();
    if let Some(own) = entries
        .iter()
        .find(is_own)
        .filter(|_| !arguments.choice.ids.is_empty())
    {
        let (id, kind) = (&own.summary.id, own.summary.kind);
        anyhow::bail!("{id} is a finding of the kind `{kind}`, which depends on no oracle");
    }
    let tools = Tools::open(&arguments.oracle, &arguments.llc, &entries)?;
    entries.retain(|entry| !arguments.choice.ids.is_empty() || tools.can_run(&entry.case));
    let replays = tools.replay(&mut corpus, &global.spec()?, &mut entries)?;
    let mut status = Status::Clean;
    for entry in &entries {
        let start = replays
            .iter()
            .take_while(|replay| replay.id != entry.summary.id)
            .count();
        let replays = replays[start..]
            .chunk_by(|a, b| a.id == b.id)
            .next()
            .unwrap_or_default();
        print_history(entry, replays, output)?;
        if replays.iter().all(|r| verdict(r) == "unsupported") {
            status = Status::Incomplete;
        }
    }
    output.summary(
        json!({ "findings": entries.len(), "oracles": tools.oracles.len() + tools.llcs.len() }),
    )?;
    Ok(status)
}

fn tell_git(error: &anyhow::Error, status: Status) -> Status {
    eprintln!("error: {error:#}");
    status
}

fn verdict(replay: &Replay) -> &'static str {
    match replay.outcome {
        Outcome::Agreed => "fixed",
        Outcome::Declined(_) => "unsupported",
        Outcome::Disagreed(_) => "fails",
    }
}

fn record(replay: &Replay) -> Value {
    let mut record = json!({ "id": replay.id, "verdict": verdict(replay) });
    if !replay.tool.is_own() {
        record["oracle"] = json!(replay.tool);
    }
    match &replay.outcome {
        Outcome::Agreed => {}
        Outcome::Declined(reason) => record["reason"] = json!(reason),
        Outcome::Disagreed(found) => record["evidence"] = json!(found.evidence),
    }
    record
}

fn print_replay(replay: &Replay, output: &mut Output) -> Result<()> {
    let Replay { id, tool, .. } = replay;
    let on = match tool.is_own() {
        true => String::new(),
        false => format!(" on {tool}"),
    };
    match &replay.outcome {
        Outcome::Agreed => output.line(format_args!("{id}  fixed{on}"))?,
        Outcome::Declined(why) => output.line(format_args!("{id}  could not be run{on}: {why}"))?,
        Outcome::Disagreed(found) => {
            output.line(format_args!("{id}  still fails{on}: {}", found.title))?;
            show_evidence(&found.evidence, output)?;
        }
    }
    Ok(output.record(record(replay))?)
}

/// The replays are in order of version.
fn print_history(entry: &Entry, replays: &[Replay], output: &mut Output) -> Result<()> {
    output.line(format_args!(
        "{}  {}",
        entry.summary.id, entry.summary.title
    ))?;
    let width = replays.iter().map(|r| r.tool.to_string().len()).max();
    let (width, mut failed_before) = (width.unwrap_or(0), None);
    for replay in replays {
        let mut record = record(replay);
        let story = match (&replay.outcome, failed_before) {
            (Outcome::Declined(why), _) => format!("could not be run: {why}"),
            (Outcome::Agreed, Some(true)) => "passes  <- fixed".to_owned(),
            (Outcome::Agreed, _) => "passes".to_owned(),
            (Outcome::Disagreed(_), Some(false)) => "fails   <- introduced".to_owned(),
            (Outcome::Disagreed(_), _) => "fails".to_owned(),
        };
        match replay.outcome {
            Outcome::Declined(_) => {}
            Outcome::Disagreed(_) => failed_before = Some(true),
            Outcome::Agreed => {
                failed_before = Some(false);
                record["verdict"] = json!("passes");
            }
        }
        output.line(format_args!(
            "  {:width$}  {story}",
            replay.tool.to_string()
        ))?;
        output.record(record)?;
    }
    Ok(())
}
