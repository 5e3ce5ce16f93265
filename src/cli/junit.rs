//! `--junit FILE`: results as JUnit XML, which CI systems show.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

/// Does nothing unless it has a path.
pub struct Junit {
    command: &'static str,
    path: Option<PathBuf>,
    /// By suite.
    cases: BTreeMap<String, Vec<TestCase>>,
}

pub enum Mark {
    Passed,
    Skipped(String),
    Failed(String),
    /// wavecheck or a tool is at fault, and not what was checked.
    Broken(String),
}

impl Junit {
    /// Tries the path at once, so that a wrong one does not cost a night's report.
    pub fn open(command: &'static str, path: Option<&Path>) -> Result<Junit> {
        if let Some(path) = path {
            let file = OpenOptions::new().create(true).append(true).open(path);
            file.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(Junit {
            command,
            path: path.map(Path::to_owned),
            cases: BTreeMap::new(),
        })
    }

    pub fn add(&mut self, suite: &str, name: &str, mark: Mark, details: impl FnOnce() -> String) {
        if self.path.is_none() {
            return;
        }
        let bad = TestCaseStatus::non_success;
        let (mut status, message) = match mark {
            Mark::Passed => (TestCaseStatus::success(), String::new()),
            Mark::Skipped(message) => (TestCaseStatus::skipped(), message),
            Mark::Failed(message) => (bad(NonSuccessKind::Failure), message),
            Mark::Broken(message) => (bad(NonSuccessKind::Error), message),
        };
        status.set_message(message).set_description(details());
        let mut case = TestCase::new(name, status);
        case.set_classname(suite);
        self.cases.entry(suite.to_owned()).or_default().push(case);
    }

    pub fn write(self) -> Result<()> {
        let Some(path) = self.path else {
            return Ok(());
        };
        let mut report = Report::new(format!("wavecheck {}", self.command));
        for (name, cases) in self.cases {
            let mut suite = TestSuite::new(name);
            suite.add_test_cases(cases);
            report.add_test_suite(suite);
        }
        let written = fs::write(&path, report.to_string()?);
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}
