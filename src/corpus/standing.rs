//! A finding's status on each version of each tool, so that "fixed on 22" and "still wrong on 19"
//! can both be true.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a finding was checked against.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub version: String,
    /// For reproducers. It is never run: a corpus may come from anyone.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub command: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    pub tool: Tool,
    pub status: Status,
    pub checked: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It passes, and is not known to have failed on this version or an older one.
    Absent,
    Fixed,
    Open,
}

impl Tool {
    /// wavecheck's own checks, which need no oracle.
    pub const OWN: Tool = Tool {
        name: String::new(),
        version: String::new(),
        command: String::new(),
    };

    /// A build's tag, after a `+`, makes no new version: it does not say which build is newer.
    pub fn new(name: &str, version: &str, command: &str) -> Tool {
        let release = version.split_once('+').map_or(version, |parts| parts.0);
        Tool {
            name: name.to_owned(),
            version: release.to_owned(),
            command: command.to_owned(),
        }
    }

    pub fn is_own(&self) -> bool {
        self.name.is_empty()
    }

    pub fn is_llvm_mc(&self) -> bool {
        self.name == "llvm-mc"
    }

    /// A finding that was imported may not say how llc was called.
    pub fn llc_command(&self) -> &str {
        if self.command.is_empty() {
            "llc"
        } else {
            &self.command
        }
    }

    /// The same for every copy of one version, and greater for a newer one.
    pub fn rank(&self) -> (&str, Vec<u64>, &str) {
        let numbers = self.version.split(|c: char| !c.is_ascii_digit());
        let numbers = numbers.filter_map(|digits| digits.parse().ok());
        (&self.name, numbers.collect(), &self.version)
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_own() {
            return out.write_str("wavecheck");
        }
        write!(out, "{} {}", self.name, self.version)
    }
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Status::Absent => "absent",
            Status::Fixed => "fixed",
            Status::Open => "open",
        }
    }
}

/// What to expect of `tool`: the status on its own version, or else on the nearest older one.
pub fn expected_of(tool: &Tool, standings: &[Standing]) -> Status {
    let is_telling = |standing: &&Standing| {
        let is_no_newer = standing.tool.name == tool.name && standing.tool.rank() <= tool.rank();
        is_no_newer && standing.status != Status::Absent
    };
    let telling = standings.iter().filter(is_telling);
    let nearest = telling.max_by_key(|standing| standing.tool.rank());
    nearest.map_or(Status::Absent, |standing| standing.status)
}

/// Whether it fails on the newest tried version of any tool. The standings are in order of rank.
pub fn is_open(standings: &[Standing]) -> bool {
    let tools = standings.chunk_by(|a, b| a.tool.name == b.tool.name);
    let mut newest = tools.filter_map(<[Standing]>::last);
    newest.any(|standing| standing.status == Status::Open)
}

#[cfg(test)]
mod tests {
    use super::Status::{Absent, Fixed, Open};
    use super::*;

    fn llvm(version: &str) -> Tool {
        Tool::new("llvm-mc", version, "")
    }

    fn standings(rows: &[(&str, Status)]) -> Vec<Standing> {
        let standing = |&(version, status): &(&str, Status)| Standing {
            tool: llvm(version),
            status,
            checked: String::new(),
        };
        rows.iter().map(standing).collect()
    }

    #[test]
    fn an_untried_version_is_expected_to_be_like_the_one_before() {
        let known = standings(&[("9.0.1", Absent), ("15.0.7", Open), ("19.1.7", Fixed)]);
        for (version, expected) in [
            ("9.0.1", Absent),
            ("14.0.6", Absent),
            ("15.0.7", Open),
            ("16.0.6", Open),
            ("19.1.7+local", Fixed),
            ("100.0.0git", Fixed),
        ] {
            assert_eq!(expected_of(&llvm(version), &known), expected, "{version}");
        }
        assert_eq!(expected_of(&Tool::new("other", "20", ""), &known), Absent);
    }

    #[test]
    fn the_newest_version_decides_whether_a_finding_is_open() {
        assert!(is_open(&standings(&[("19", Absent), ("22", Open)])));
        assert!(!is_open(&standings(&[("19", Open), ("22", Fixed)])));
    }
}
