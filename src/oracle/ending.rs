//! How a tool's run ended, in words that are the same each time.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::Reply;

pub struct Finished {
    pub stdout: String,
    pub stderr: String,
    pub ending: Ending,
}

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Flooded,
}

/// Why a run gave no proper answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Crashed(String),
    #[error("it timed out")]
    TimedOut,
}

impl<T> From<Failure> for Reply<T> {
    fn from(failure: Failure) -> Reply<T> {
        match failure {
            Failure::Crashed(how) => Reply::Crashed(how),
            Failure::TimedOut => Reply::TimedOut,
        }
    }
}

impl Finished {
    pub fn has_timed_out(&self) -> bool {
        matches!(self.ending, Ending::TimedOut)
    }

    /// `None` if it exited with one of the `usual` codes.
    pub fn failure(&self, usual: &[i32]) -> Option<Failure> {
        let status = match self.ending {
            Ending::TimedOut => return Some(Failure::TimedOut),
            Ending::Flooded => return Some(Failure::Crashed("endless output".to_owned())),
            Ending::Exited(status) => status,
        };
        // A shell gives 128 more than the signal that ended its child.
        let how = match (status.code(), status.signal()) {
            (Some(code), _) if usual.contains(&code) => return None,
            (Some(code @ 129..=159), _) => signal_name(code - 128),
            (Some(code), _) => format!("exit code {code}"),
            (None, signal) => signal_name(signal.unwrap_or_default()),
        };
        Some(Failure::Crashed(match self.last_words() {
            Some(words) => format!("{how}: {}", excerpt(words)),
            None => how,
        }))
    }

    /// For a run that ended as usual, where `line` is not what was expected.
    pub fn nonsense(&self, line: Option<&str>) -> Failure {
        Failure::Crashed(match (self.last_words(), line) {
            (Some(words), _) => excerpt(words),
            (None, Some(line)) => format!("unreadable output: `{}`", excerpt(line)),
            (None, None) => "no answer".to_owned(),
        })
    }

    /// The line that says why it gave up.
    fn last_words(&self) -> Option<&str> {
        const SIGNS: [&str; 7] = [
            "LLVM ERROR",
            "Assertion",
            "UNREACHABLE",
            "Sanitizer",
            "panicked",
            "error while loading",
            "not found",
        ];
        let is_telling = |line: &&str| SIGNS.iter().any(|sign| line.contains(sign));
        self.stderr.lines().find(is_telling)
    }
}

fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), str::to_owned)
}

/// Short, and safe to print on a terminal.
pub fn excerpt(line: &str) -> String {
    const LONGEST: usize = 300;
    let visible = |c: char| if c.is_control() { ' ' } else { c };
    let line = line.trim();
    let mut text: String = line.chars().take(LONGEST).map(visible).collect();
    text.extend(line.chars().nth(LONGEST).map(|_| "..."));
    text
}
