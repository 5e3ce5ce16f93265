//! A case, what a check makes of it, and the finding that it becomes: plain data.
//!
//! Cases and evidence are stored as JSON in users' corpora. A field may be added with a default,
//! but none may be renamed or removed.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::state::Vector;

/// All that is needed to run a check again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Case {
    /// The instruction must survive encoding and decoding, and printing and parsing.
    RoundTrip(Encoded),
    /// At most one form may match the bytes.
    Ambiguity(Encoded),
    /// The interpreter and the spec must end in the same state.
    Interpreter(Vector),
    /// z3 and wavecheck must give the spec's terms the same values.
    Solver(Vector),
    /// Someone else's emulator must end in a state that the spec allows.
    Emulator(Vector),
    /// Every engine must give what the vector expects.
    Vector(Vector),
    /// The rule must not be refuted.
    Rule { target: String, text: String },
    /// The pattern, as its tree has it now, must not be refuted.
    Pattern(PatternOfTree),
    /// Another assembler or disassembler must make of the input what the spec does.
    Oracle(Probe),
    /// wavecheck itself must not panic, overflow its stack or hang.
    Crash(Workload),
    /// What llc makes of the function must not be refuted.
    Miscompile(Compilation),
    /// llc must not crash or hang on the function.
    LlcCrash(Compilation),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compilation {
    pub target: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mattr: String,
    /// All that llc is given.
    pub flags: Vec<String>,
    /// A module that defines one function.
    pub ir: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub target: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mattr: String,
    pub job: Job,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    Decode {
        clause: String,
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
    Assemble(String),
    Execute(Box<Vector>),
    /// The built-in spec, with this text for one of its files.
    ReadSpec {
        path: String,
        text: String,
    },
    ReadRules(String),
    /// Any other kind of file.
    ReadFile {
        format: String,
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub target: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mattr: String,
    pub input: Input,
}

/// One instruction, legal or not.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Input {
    Text(String),
    Bytes(#[serde(with = "hex")] Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PatternOfTree {
    pub target: String,
    /// As for `prove --llvm` and `--backend`.
    pub llvm: PathBuf,
    pub backend: String,
    pub id: String,
    pub location: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Encoded {
    pub target: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mattr: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub clause: String,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Agreed,
    /// The check could not be made, which says nothing either way.
    Declined(String),
    Disagreed(Box<Disagreement>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Disagreement {
    /// The same for every case of one kind that has this cause.
    pub cause: String,
    pub severity: Severity,
    pub title: String,
    pub opcodes: Vec<String>,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    High,
    Medium,
    Low,
}

/// What a reader needs to judge a disagreement without running it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The rule or the pattern that was refuted.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rewrite: String,
    /// The function that was compiled.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub ir: String,
    /// Its wrong code, as llc prints it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub listing: Vec<String>,
    pub target: String,
    pub instructions: Vec<String>,
    pub bytes: String,
    /// Names, and their values as text.
    pub inputs: Map<String, Value>,
    /// Each party, and its result as text.
    pub results: Map<String, Value>,
    /// What the spec makes of a single instruction, unless it refuses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<Reading>,
    /// What the other party makes of it, unless that refuses it or dies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<Reading>,
    /// What a disassembler's own assembler makes of its text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reassembled: Option<Reading>,
    /// The key that the case has now, if its finding is stored under an older one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub key: String,
}

/// An instruction as one party prints it and encodes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    pub text: String,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub disagreement: Disagreement,
    pub smallest: Case,
    pub original: Case,
    pub hits: u64,
}

impl Case {
    pub fn kind(&self) -> &'static str {
        match self {
            Case::RoundTrip(_) => "round-trip",
            Case::Ambiguity(_) => "ambiguity",
            Case::Interpreter(_) => "interpreter",
            Case::Solver(_) => "solver",
            Case::Emulator(_) => "emulator",
            Case::Vector(_) => "vector",
            Case::Rule { .. } => "rule",
            Case::Pattern(_) => "pattern",
            Case::Oracle(_) => "oracle",
            Case::Crash(_) => "crash",
            Case::Miscompile(_) => "miscompile",
            Case::LlcCrash(_) => "llc-crash",
        }
    }

    /// `None` unless it needs an llc.
    pub fn compilation(&self) -> Option<&Compilation> {
        match self {
            Case::Miscompile(compilation) | Case::LlcCrash(compilation) => Some(compilation),
            _ => None,
        }
    }

    pub fn needs_oracle(&self) -> bool {
        matches!(self.kind(), "oracle" | "emulator")
    }

    /// Its `--mcpu` and `--mattr`.
    pub fn target(&self) -> (&str, String) {
        match self {
            Case::RoundTrip(encoded) | Case::Ambiguity(encoded) => {
                (&encoded.target, encoded.mattr.clone())
            }
            Case::Interpreter(vector)
            | Case::Solver(vector)
            | Case::Emulator(vector)
            | Case::Vector(vector) => (&vector.target, format!("+wavefrontsize{}", vector.wave)),
            Case::Oracle(probe) => (&probe.target, probe.mattr.clone()),
            Case::Miscompile(case) | Case::LlcCrash(case) => (&case.target, case.mattr.clone()),
            Case::Crash(workload) => (&workload.target, workload.mattr.clone()),
            Case::Rule { target, .. } | Case::Pattern(PatternOfTree { target, .. }) => {
                (target, String::new())
            }
        }
    }
}

/// As llvm-mc reads it.
impl fmt::Display for Input {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Input::Text(text) => out.write_str(text),
            Input::Bytes(bytes) => {
                let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
                write!(out, "[{}]", bytes.join(","))
            }
        }
    }
}

impl Finding {
    /// For a case that has no smaller form.
    pub fn new(case: Case, disagreement: Disagreement) -> Finding {
        Finding {
            disagreement,
            smallest: case.clone(),
            original: case,
            hits: 1,
        }
    }

    pub fn id(&self) -> String {
        id_of(self.smallest.kind(), &self.disagreement.cause)
    }
}

/// Depends on the cause alone, so it is the same in every corpus.
pub fn id_of(kind: &str, cause: &str) -> String {
    hex::encode(&Sha256::digest(format!("{kind}\n{cause}"))[..6])
}

impl Disagreement {
    /// Makes it a case of the finding that has this cause.
    pub fn file_under(&mut self, cause: &str) {
        if self.cause != cause {
            self.evidence.key = std::mem::replace(&mut self.cause, cause.to_owned());
        }
    }
}

impl From<Disagreement> for Outcome {
    fn from(disagreement: Disagreement) -> Outcome {
        Outcome::Disagreed(Box::new(disagreement))
    }
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Severity::High => "high",
            Severity::Medium => "medium",
            Severity::Low => "low",
        }
    }
}

impl Evidence {
    pub fn input(&mut self, name: impl fmt::Display, value: impl fmt::Display) {
        self.inputs
            .insert(name.to_string(), value.to_string().into());
    }

    pub fn result(&mut self, party: impl fmt::Display, result: impl fmt::Display) {
        self.results
            .insert(party.to_string(), result.to_string().into());
    }
}
