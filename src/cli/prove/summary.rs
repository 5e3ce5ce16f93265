//! The totals of a run of `prove`.

use std::collections::BTreeMap;
use std::io;

use serde::Serialize;

use crate::cli::Output;
use crate::prove::{Outcome, Solver, Verdict};
use crate::tablegen::Class;

/// How many reasons the text shows without `--verbose`.
const FIRST_REASONS: usize = 10;

#[derive(Default, Serialize)]
pub struct Totals {
    pub total: usize,
    pub proved: usize,
    pub refuted: usize,
    pub unknown: usize,
    pub vacuous: usize,
    pub unsupported: usize,
    /// Of those that are proved.
    one_node: usize,
}

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub totals: Totals,
    classes: BTreeMap<Class, Totals>,
    /// Why something is unsupported, the most common first.
    reasons: Vec<Reason>,
    queries: usize,
    solver_calls: usize,
    /// Refutations that the baseline lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<usize>,
}

#[derive(Serialize)]
struct Reason {
    reason: String,
    count: usize,
}

impl Totals {
    fn add(&mut self, outcome: &Outcome) {
        let verdict = outcome.decision.verdict;
        self.total += 1;
        self.one_node += usize::from(verdict == Verdict::Proved && outcome.one_node);
        *match verdict {
            Verdict::Proved => &mut self.proved,
            Verdict::Refuted => &mut self.refuted,
            Verdict::Unknown => &mut self.unknown,
            Verdict::Vacuous => &mut self.vacuous,
            Verdict::Unsupported => &mut self.unsupported,
        } += 1;
    }

    fn row(&self, title: &str) -> String {
        // Rounded down, so that 100% means all.
        let share = (100 * (self.proved + self.refuted)).checked_div(self.total - self.vacuous);
        let share = share.map_or("-".into(), |share| format!("{share}%"));
        format!(
            "{title:10} {:8} {:7} {:8} {:8} {:8} {:12} {share:>8}",
            self.total, self.proved, self.refuted, self.unknown, self.vacuous, self.unsupported
        )
    }
}

impl Summary {
    pub fn new(outcomes: &[Outcome], solver: &Solver) -> Summary {
        let (mut totals, mut classes) = (Totals::default(), BTreeMap::<Class, Totals>::new());
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for outcome in outcomes {
            totals.add(outcome);
            classes.entry(outcome.class).or_default().add(outcome);
            let decision = &outcome.decision;
            if let (Verdict::Unsupported, Some(reason)) = (decision.verdict, &decision.reason) {
                *counts.entry(without_operands(reason)).or_default() += 1;
            }
        }
        let mut reasons = Vec::from_iter(
            counts
                .into_iter()
                .map(|(reason, count)| Reason { reason, count }),
        );
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.count));
        Summary {
            totals,
            classes,
            reasons,
            queries: solver.cache.asked(),
            solver_calls: solver.calls(),
            new: None,
        }
    }

    pub fn print_for_rules(&self, output: &mut Output) -> io::Result<()> {
        let t = &self.totals;
        let rules = if t.total == 1 { "rule" } else { "rules" };
        output.line(format_args!(
            "{} {rules}: {} proved, {} refuted, {} unknown, {} vacuous, {} unsupported",
            t.total, t.proved, t.refuted, t.unknown, t.vacuous, t.unsupported
        ))
    }

    pub fn print_for_patterns(&self, is_verbose: bool, output: &mut Output) -> io::Result<()> {
        let shown = if is_verbose {
            usize::MAX
        } else {
            FIRST_REASONS
        };
        if !self.reasons.is_empty() {
            output.line("\nunsupported because")?;
        }
        for Reason { reason, count } in self.reasons.iter().take(shown) {
            output.line(format_args!("{count:6}  {reason}"))?;
        }
        if let Some(others @ [_, ..]) = self.reasons.get(shown..) {
            let count: usize = others.iter().map(|reason| reason.count).sum();
            let kinds = others.len();
            output.line(format_args!(
                "{count:6}  {kinds} other reasons, which --verbose lists"
            ))?;
        }
        let t = &self.totals;
        let decided = t.proved + t.refuted;
        output.line("")?;
        for (count, stage) in [
            (t.total, "patterns"),
            (t.total - t.vacuous, "can match"),
            (decided + t.unknown, "are modelled"),
            (decided, "are decided"),
            (t.proved, "are proved"),
            (
                t.proved - t.one_node,
                "of those are rewrites, and not one instruction for one node",
            ),
        ] {
            output.line(format_args!("{count:6}  {stage}"))?;
        }
        output.line(
            "\nclass      patterns  proved  refuted  unknown  vacuous  unsupported  decided",
        )?;
        for (class, totals) in &self.classes {
            output.line(totals.row(&class.name()))?;
        }
        output.line(t.row("all"))
    }
}

/// The spec's refusals start with a whole instruction, whose registers are no part of the reason.
fn without_operands(reason: &str) -> String {
    let parts = reason
        .strip_prefix('`')
        .and_then(|rest| rest.split_once("`: "));
    match parts {
        Some((inst, why)) => format!("{}: {why}", inst.split(' ').next().unwrap_or(inst)),
        None => reason.into(),
    }
}
