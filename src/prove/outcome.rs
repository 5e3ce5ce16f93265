//! What the prover says of a rule or a pattern.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::state::{Choices, Vector};
use crate::tablegen::{Class, Problem};
use crate::term::{MAX_WIDTH, mask, signed};

/// Of two verdicts on parts of one rule, the later one stands for the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Vacuous,
    Proved,
    Unsupported,
    Unknown,
    Refuted,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub id: String,
    /// Such as `File.td:395`.
    pub location: String,
    pub class: Class,
    #[serde(flatten)]
    pub decision: Decision,
    /// It puts one instruction for one node, and so rewrites nothing.
    pub one_node: bool,
    /// A rule as a rule file of its own, or a pattern as TableGen prints it.
    pub text: String,
    #[serde(skip)]
    pub time: Duration,
}

#[derive(Clone, Debug, Serialize)]
pub struct Decision {
    pub verdict: Verdict,
    /// `None` for a proof.
    pub reason: Option<String>,
    pub counterexample: Option<Box<Counterexample>>,
    /// Those on which it has this verdict.
    pub targets: Vec<String>,
    /// What a proof rests on, beyond the spec itself.
    pub assumptions: Vec<String>,
    /// The hooks whose models were trusted.
    pub hooks: Vec<String>,
    /// A counterexample that the interpreter did not confirm: it and the spec disagree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unconfirmed: Option<Box<Counterexample>>,
}

impl Decision {
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Decision {
        Decision {
            reason: Some(reason.into()),
            ..Decision::bare(verdict)
        }
    }

    pub fn bare(verdict: Verdict) -> Decision {
        Decision {
            verdict,
            reason: None,
            counterexample: None,
            targets: Vec::new(),
            assumptions: Vec::new(),
            hooks: Vec::new(),
            unconfirmed: None,
        }
    }

    /// The decision on a rule that has both parts. Of equal verdicts, the first gives the reason.
    pub fn and(mut self, mut other: Decision) -> Decision {
        let unconfirmed = self.unconfirmed.take().or(other.unconfirmed.take());
        if other.verdict > self.verdict {
            return Decision {
                unconfirmed,
                ..other
            };
        }
        if let (Some(own), Some(theirs)) = (&mut self.counterexample, &other.counterexample) {
            own.only_for
                .retain(|culprit| theirs.only_for.contains(culprit));
            self.reason = Some(own.summary());
        }
        if other.verdict == self.verdict {
            // Later targets get less budget, which an unknown's reason names.
            let may_differ = matches!(self.verdict, Verdict::Refuted | Verdict::Unknown);
            if may_differ || other.reason == self.reason {
                add_new(&mut self.targets, other.targets);
            }
            add_new(&mut self.assumptions, other.assumptions);
            add_new(&mut self.hooks, other.hooks);
        }
        Decision {
            unconfirmed,
            ..self
        }
    }
}

impl From<Problem> for Decision {
    fn from(problem: Problem) -> Decision {
        Decision::new(Verdict::Unsupported, problem.message)
    }
}

pub fn add_new(list: &mut Vec<String>, items: impl IntoIterator<Item = String>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Counterexample {
    pub mcpu: String,
    pub mattr: String,
    #[serde(serialize_with = "as_map")]
    pub inputs: Vec<(String, Number)>,
    /// Inputs that have this value in every counterexample.
    #[serde(serialize_with = "as_map")]
    pub only_for: Vec<(String, Number)>,
    pub source_steps: Vec<Step>,
    /// The registers that the code starts from, and what each holds.
    pub registers: Vec<Step>,
    pub target_steps: Vec<Step>,
    /// The two results. The target's is the interpreter's.
    pub source: Number,
    pub target: Number,
    /// What goes wrong, if that is not the result. The two results are then a byte of memory.
    #[serde(skip)]
    pub effect: Option<String>,
    /// Both sides are machine code, and go by "before" and "after".
    #[serde(skip)]
    pub is_of_sequences: bool,
    /// The code, in hex.
    pub bytes: String,
    /// How the spec's freedoms were settled.
    pub choices: Choices,
    #[serde(skip)]
    pub opcodes: Vec<String>,
    /// The code, and the whole state that it starts from.
    #[serde(skip)]
    pub start: Vector,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub text: String,
    pub value: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub bytes: String,
}

impl Step {
    /// Those of a machine's step, without what only names an encoding.
    pub fn mnemonics(&self) -> impl Iterator<Item = String> {
        const ENCODINGS: [&str; 4] = ["_dpp", "_sdwa", "_e32", "_e64"];
        let words = (self.text.split(" :: ")).filter_map(|it| it.split_whitespace().next());
        let names = words.filter(|word| word.starts_with(char::is_alphabetic));
        names.map(|name| {
            let stem = (ENCODINGS.iter()).fold(name, |name, end| name.trim_end_matches(end));
            stem.replace("v_dual_", "v_")
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    /// The lowest first.
    words: Vec<u32>,
    width: u32,
}

impl Number {
    pub fn new(value: u128, width: u32) -> Number {
        Number::of_words((0..4).map(|index| (value >> (32 * index)) as u32), width)
    }

    /// The low `width` bits of the words.
    pub fn of_words(words: impl IntoIterator<Item = u32>, width: u32) -> Number {
        let kept = |(word, low): (u32, u32)| word & mask((width - low).min(32)) as u32;
        let words = words.into_iter().zip((0..width).step_by(32));
        Number {
            words: words.map(kept).collect(),
            width,
        }
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }
}

/// As a person would say it: small numbers in decimal, with their sign.
impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = (self.words.iter().rev()).fold(0, |high, &word| high << 32 | u128::from(word));
        match signed(value, self.width.min(MAX_WIDTH)) {
            _ if self.width > MAX_WIDTH => write!(out, "{self:#x}"),
            _ if value < 256 => write!(out, "{value}"),
            negative @ -128..0 => write!(out, "{negative}"),
            _ => write!(out, "{self:#x}"),
        }
    }
}

impl fmt::LowerHex for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = String::from_iter(self.words.iter().rev().map(|word| format!("{word:08x}")));
        let zeros = digits.bytes().take_while(|&digit| digit == b'0').count();
        out.pad_integral(
            true,
            "0x",
            &digits[zeros.min(digits.len().saturating_sub(1))..],
        )
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:#x}"))
    }
}

fn as_map<S: Serializer>(pairs: &[(String, Number)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

fn list_values(pairs: &[(String, Number)], separator: &str) -> String {
    let items: Vec<String> = pairs
        .iter()
        .map(|(name, value)| format!("{name} = {value}"))
        .collect();
    items.join(separator)
}

impl Counterexample {
    pub fn summary(&self) -> String {
        let inputs = match &self.only_for[..] {
            [] if self.inputs.is_empty() => "it has no inputs, and gives another value".into(),
            [] => format!("for example for {}", list_values(&self.inputs, ", ")),
            culprits => format!("only for {}", list_values(culprits, " and ")),
        };
        match &self.effect {
            Some(effect) => format!("{inputs}: {effect}"),
            None => inputs,
        }
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.inputs.is_empty() {
            writeln!(out, "  inputs: {}", list_values(&self.inputs, ", "))?;
        }
        let machine: Vec<&Step> = self.registers.iter().chain(&self.target_steps).collect();
        let (titles, [first, second]) = match self.is_of_sequences {
            true => (["before", "after"], ["the code before", "the code after"]),
            false => (["source", &self.mcpu], ["the source", "the machine"]),
        };
        let sections = [
            (titles[0], self.source_steps.iter().collect()),
            (titles[1], machine),
        ];
        let steps = || sections.iter().flat_map(|(_, steps)| steps);
        let text_width = steps().map(|step| step.text.len()).max().unwrap_or(0);
        let value_width = steps().map(|step| step.value.len()).max().unwrap_or(0);
        for (title, steps) in sections.iter().filter(|(_, steps)| !steps.is_empty()) {
            writeln!(out, "  {title}:")?;
            for Step { text, value, bytes } in steps {
                let arrow = if value.is_empty() { "" } else { "->" };
                let line =
                    format!("    {text:text_width$}  {arrow:2} {value:value_width$}  {bytes}");
                writeln!(out, "{}", line.trim_end())?;
            }
        }
        if let Some(effect) = &self.effect {
            return write!(out, "  {effect}");
        }
        write!(
            out,
            "  {first} gives {}, but {second} gives {}",
            self.source, self.target
        )
    }
}
