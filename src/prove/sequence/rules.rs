//! Rules from instructions to instructions, which stand in rule files beside the others.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::instructions;
use super::{Claim, Sequence, Text, live};
use crate::codec::Isa;
use crate::diagnostic::Diagnostic;
use crate::prove::{Decision, Heading, Outcome, Solver, instruction_sets, semantics_of};
use crate::spec::{Line, Spec, Target};
use crate::state::Register;
use crate::symbolic::Semantics;
use crate::tablegen::{Class, SourceFile};

const KEYWORDS: [&str; 9] = [
    "format", "rule", "target", "match", "emit", "when", "before", "after", "live",
];

struct MachineRule<'a> {
    file: SourceFile<'a>,
    /// The first is `rule NAME`.
    clauses: Vec<Clause<'a>>,
    span: Range<usize>,
}

/// A keyword and all that follows it up to the next, without comments.
struct Clause<'a> {
    keyword: &'a str,
    line: usize,
    start: usize,
    /// With blanks for the keyword, so that columns stay as they are.
    text: String,
}

/// Those of some files.
pub struct MachineRules<'a> {
    rules: Vec<MachineRule<'a>>,
    /// Each rule's place among those of both kinds, by its location.
    positions: FxHashMap<String, usize>,
}

impl<'a> MachineRules<'a> {
    /// With each file's text without them.
    pub fn extract(files: &[SourceFile<'a>]) -> Result<(MachineRules<'a>, Vec<String>)> {
        let (mut rules, mut rests, mut positions) = (Vec::new(), Vec::new(), FxHashMap::default());
        for &file in files {
            let (own, rest, headings) = extract(file);
            let mut names = FxHashSet::default();
            for (name, line) in &headings {
                positions.insert(format!("{}:{line}", file.name), positions.len());
                if !names.insert(name) && own.iter().any(|rule| rule.name() == name) {
                    let whole = Text {
                        file: file.name,
                        first_line: 1,
                        text: file.text,
                    };
                    return Err(whole
                        .error(*line, 0, "an earlier rule has this name")
                        .into());
                }
            }
            rules.extend(own);
            rests.push(rest);
        }
        Ok((MachineRules { rules, positions }, rests))
    }

    pub fn has_any_in(&self, file: &str) -> bool {
        self.rules.iter().any(|rule| rule.file.name == file)
    }

    pub fn position(&self, location: &str) -> Option<usize> {
        self.positions.get(location).copied()
    }

    pub fn prove(
        &self,
        spec: &Arc<Spec>,
        mut is_wanted: impl FnMut(&Heading, &Target) -> bool,
        solver: &Solver,
    ) -> Result<Vec<Outcome>> {
        let targets = self.rules.iter().map(|rule| rule.targets(spec));
        let targets: Vec<Vec<Target>> = targets.collect::<Result<_>>()?;
        let isas = instruction_sets(spec, targets.iter().flatten())?;
        let all = semantics_of(&isas)?;
        let mut jobs = Vec::new();
        for (rule, targets) in self.rules.iter().zip(&targets) {
            let of = |target| {
                all.iter()
                    .find(|semantics| semantics.isa().target() == target)
            };
            let mut semantics = Vec::from_iter(targets.iter().filter_map(of));
            let heading = rule.heading(semantics[0].isa())?;
            semantics.retain(|semantics| is_wanted(&heading, semantics.isa().target()));
            jobs.extend((!semantics.is_empty()).then_some((rule, heading, semantics)));
        }
        let outcomes = jobs
            .into_par_iter()
            .map(|(rule, heading, semantics)| rule.prove(heading, &semantics, solver));
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }
}

/// The file's machine rules, its text with blanks in their place, and each rule's name and line.
fn extract(file: SourceFile<'_>) -> (Vec<MachineRule<'_>>, String, Vec<(String, usize)>) {
    let plain = without_comments(file.text);
    let mut clauses: Vec<Clause<'_>> = Vec::new();
    let mut start = 0;
    for (line, text) in (1..).zip(plain.split_inclusive('\n')) {
        let keyword = KEYWORDS
            .into_iter()
            .find(|keyword| text.split_whitespace().next() == Some(keyword));
        match (keyword, clauses.last_mut()) {
            (Some(keyword), _) => {
                let text = text.replacen(keyword, &" ".repeat(keyword.len()), 1);
                clauses.push(Clause {
                    keyword,
                    line,
                    start,
                    text,
                });
            }
            (None, Some(clause)) => clause.text += text,
            (None, None) => {}
        }
        start += text.len();
    }
    let headings = clauses.iter().filter(|clause| clause.keyword == "rule");
    let headings = headings
        .map(|clause| (clause.text.trim().to_owned(), clause.line))
        .collect();
    let (mut rules, mut rest, mut end) = (Vec::new(), file.text.to_owned(), file.text.len());
    while let Some(first) = clauses.iter().rposition(|clause| clause.keyword == "rule") {
        let own = clauses.split_off(first);
        let span = own[0].start..end;
        end = span.start;
        if own
            .iter()
            .any(|clause| matches!(clause.keyword, "before" | "after"))
        {
            rest.replace_range(span.clone(), &blank(&file.text[span.clone()]));
            rules.push(MachineRule {
                file,
                clauses: own,
                span,
            });
        }
    }
    rules.reverse();
    (rules, rest, headings)
}

/// As many bytes, and the same lines.
fn blank(text: &str) -> String {
    text.bytes()
        .map(|byte| if byte == b'\n' { '\n' } else { ' ' })
        .collect()
}

fn without_comments(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    let opens = |rest: &str, at: usize| {
        ["#", "//", "/*"]
            .iter()
            .any(|mark| rest[at..].starts_with(mark))
    };
    while let Some((start, _)) = rest
        .match_indices(['#', '/'])
        .find(|(at, _)| opens(rest, *at))
    {
        let (code, comment) = rest.split_at(start);
        let length = match comment.strip_prefix("/*") {
            Some(inside) => inside.find("*/").map(|end| end + 4),
            None => comment.find('\n'),
        };
        let (comment, after) = comment.split_at(length.unwrap_or(comment.len()));
        plain.extend([code, &blank(comment)]);
        rest = after;
    }
    plain + rest
}

impl MachineRule<'_> {
    fn name(&self) -> &str {
        self.clauses[0].text.trim()
    }

    fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        self.error_in(&self.clauses[0], message)
    }

    fn targets(&self, spec: &Arc<Spec>) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for clause in self.all("target") {
            let words = Vec::from_iter(clause.text.split_whitespace());
            for group in words.chunk_by(|_, next| next.starts_with(['+', '-'])) {
                let target = spec.target(group[0], &group[1..].join(","));
                targets.push(target.map_err(|error| self.error_in(clause, error.to_string()))?);
            }
        }
        if targets.is_empty() {
            return Err(self.error("this rule has no `target`").into());
        }
        Ok(targets)
    }

    fn heading<'s>(&'s self, isa: &'s Isa) -> Result<Heading<'s>> {
        let sequences = [self.sequence(isa, "before")?, self.sequence(isa, "after")?];
        let insts = sequences
            .iter()
            .flat_map(|sequence| instructions(isa, &sequence.code));
        let opcodes = Vec::from_iter(insts.map(|(_, inst)| &inst.form.opcode));
        let has = |subject: &str| {
            (opcodes.iter())
                .any(|opcode| isa.spec().opcodes()[opcode.declaration].subject == subject)
        };
        let classes = [("memory", Class::Memory), ("float", Class::Float)];
        Ok(Heading {
            name: self.name(),
            location: format!("{}:{}", self.file.name, self.clauses[0].line),
            opcodes: opcodes
                .iter()
                .map(|opcode| opcode.mnemonic.to_string())
                .collect(),
            class: (classes.into_iter().find(|(subject, _)| has(subject)))
                .map_or(Class::Integer, |(_, class)| class),
        })
    }

    /// There is at least one of `semantics`.
    fn prove(
        &self,
        heading: Heading<'_>,
        semantics: &[&Semantics<'_>],
        solver: &Solver,
    ) -> Result<Outcome> {
        if self.name().split_whitespace().count() != 1 {
            return Err(self
                .error("expected a rule's name, which is one word")
                .into());
        }
        if let Some(stray) = self
            .all("match")
            .chain(self.all("emit"))
            .chain(self.all("format"))
            .next()
        {
            return Err(self
                .error_in(
                    stray,
                    "this has no place in a rule with `before` and `after`",
                )
                .into());
        }
        let live = self.only("live")?;
        let live = live::parse(&live.text.replace(['\r', '\n'], " "))
            .map_err(|why| self.error_in(live, why))?;
        let (mut decisions, start) = (Vec::new(), Instant::now());
        for semantics in semantics {
            let isa = semantics.isa();
            let [before, after] = [self.sequence(isa, "before")?, self.sequence(isa, "after")?];
            let width = |name: &str| {
                let is_constant = before
                    .constants
                    .iter()
                    .chain(&after.constants)
                    .any(|own| own.name == name);
                (is_constant.then_some(32)).or_else(|| name.parse().ok().map(Register::bits))
            };
            let conditions = self.all("when").map(|clause| {
                let line = Line {
                    file: self.file.name.into(),
                    number: clause.line,
                    text: clause
                        .text
                        .trim_end()
                        .replace(['$', '\r', '\n'], " ")
                        .into(),
                };
                isa.spec().condition(&line, isa.target(), width)
            });
            let claim = Claim {
                semantics,
                sequences: [&before, &after],
                live: &live,
                conditions: &conditions.collect::<Result<Vec<_>, _>>()?,
            };
            decisions.push(claim.decide(self.name(), solver));
        }
        let decision = decisions.into_iter().reduce(Decision::and);
        Ok(Outcome {
            id: self.name().to_owned(),
            location: heading.location,
            class: heading.class,
            one_node: false,
            time: start.elapsed(),
            decision: decision.expect("a rule has a target"),
            text: format!("{}\n", self.file.text[self.span.clone()].trim_end()),
        })
    }

    fn sequence<'s>(&'s self, isa: &'s Isa, keyword: &str) -> Result<Sequence<'s>> {
        let text = self.text_of(self.only(keyword)?);
        Sequence::with_constants(isa, text).map_err(|mut error| {
            error.message += &format!(" (on {})", isa.target());
            error.into()
        })
    }

    fn all(&self, keyword: &str) -> impl Iterator<Item = &Clause<'_>> {
        self.clauses
            .iter()
            .filter(move |clause| clause.keyword == keyword)
    }

    fn only(&self, keyword: &str) -> Result<&Clause<'_>, Box<Diagnostic>> {
        let mut all = self.all(keyword);
        match (all.next(), all.next()) {
            (Some(clause), None) => Ok(clause),
            (None, _) => Err(self.error(format!("this rule has no `{keyword}`"))),
            (_, Some(second)) => Err(self.error_in(second, "this rule already has such a clause")),
        }
    }

    fn text_of<'s>(&'s self, clause: &'s Clause<'_>) -> Text<'s> {
        Text {
            file: self.file.name,
            first_line: clause.line,
            text: &clause.text,
        }
    }

    fn error_in(&self, clause: &Clause<'_>, message: impl Into<String>) -> Box<Diagnostic> {
        let text = &self.file.text[clause.start..];
        let at = text.find(clause.keyword).unwrap_or(0);
        Text {
            text,
            ..self.text_of(clause)
        }
        .error(1, at, message)
    }
}
