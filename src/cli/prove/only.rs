//! `--only`: which rules or patterns to prove.

use anyhow::{Result, bail};
use wildmatch::WildMatch;

use crate::tablegen::Class;

/// What a word of `--only` is compared with.
pub struct Subject<'a> {
    pub id: &'a str,
    /// Each as `FILE:LINE`.
    pub locations: Vec<String>,
    pub opcodes: Vec<String>,
    pub class: &'a dyn Fn() -> Class,
}

pub struct Only<'a> {
    /// Each with whether it has picked anything.
    words: Vec<(&'a str, bool)>,
    locations: Vec<String>,
}

impl<'a> Only<'a> {
    pub fn new(words: &'a [String]) -> Self {
        Only {
            words: words.iter().map(|word| (word.trim(), false)).collect(),
            locations: Vec::new(),
        }
    }

    pub fn is_everything(&self) -> bool {
        self.words.is_empty()
    }

    pub fn picks(&mut self, subject: Subject) -> bool {
        let mut is_picked = self.is_everything();
        for (word, has_picked) in &mut self.words {
            let picks = names(word, &subject);
            *has_picked |= picks;
            is_picked |= picks;
        }
        self.locations.extend(subject.locations);
        is_picked
    }

    /// A word that picks nothing must not pass for a proof.
    pub fn check(&self) -> Result<()> {
        let Some(&(word, _)) = self.words.iter().find(|(_, has_picked)| !has_picked) else {
            return Ok(());
        };
        let nearest = split(word).and_then(|(file, line)| {
            let places = self.locations.iter().filter_map(|place| split(place));
            let lines = places.filter(|(other, _)| is_same_file(file, other));
            lines.min_by_key(|(_, other)| other.abs_diff(line))
        });
        match nearest {
            Some((file, line)) => bail!("nothing starts at {word}; the nearest is {file}:{line}"),
            None => bail!("--only: `{word}` is no file, line, opcode, class or id here"),
        }
    }
}

fn names(word: &str, subject: &Subject) -> bool {
    let is_at = |place: &String| match (split(word), split(place)) {
        (Some((wanted, line)), Some((file, own))) => line == own && is_same_file(wanted, file),
        (None, Some((file, _))) => is_same_file(word, file),
        (_, None) => false,
    };
    word == subject.id
        || subject.locations.iter().any(is_at)
        || subject.opcodes.iter().any(|opcode| is_opcode(word, opcode))
        || Class::named(word).is_some_and(|class| class == (subject.class)())
}

fn split(place: &str) -> Option<(&str, usize)> {
    let (file, line) = place.rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}

/// Either may have folders before it that the other lacks.
fn is_same_file(a: &str, b: &str) -> bool {
    let (a, b) = (std::path::Path::new(a), std::path::Path::new(b));
    a.file_name().is_some() && (a.ends_with(b) || b.ends_with(a))
}

/// LLVM's names go on with suffixes such as `_e64`.
fn is_opcode(word: &str, opcode: &str) -> bool {
    let patterns = [word, &format!("{word}_*")].map(WildMatch::new_case_insensitive);
    patterns.iter().any(|pattern| pattern.matches(opcode))
}
