//! Targets: a processor's line of descent, and the modes that it runs in.

use std::fmt;

use anyhow::{anyhow, bail};
use smallvec::SmallVec;

use super::line::{Line, Result};
use super::parser::Parser;
use super::syntax::{Directive, Expr, Name};
use super::{Declaration, Section, Spec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub processor: Name,
    /// Its own generation first, then each ancestor.
    pub lineage: Vec<Name>,
    pub wave_size: u32,
    default_wave_size: u32,
    /// Those that the processor has, and whether each is on.
    features: Vec<Feature>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Feature {
    name: Name,
    llvm_name: Name,
    is_on: bool,
    is_on_by_default: bool,
}

impl Target {
    pub fn descends_from(&self, generation: &str) -> bool {
        self.lineage.iter().any(|name| name == generation)
    }

    /// A line's value here: that of the nearest generation in `gfx6=1 gfx10=2`, or else its
    /// argument at `index`. The value `none` ends an inherited one.
    pub fn select<'d>(&self, directive: &'d Directive, index: usize) -> Option<&'d Expr> {
        let inherited = self.lineage.iter().find_map(|name| directive.option(name));
        inherited
            .or(directive.arguments.get(index))
            .filter(|value| value.word() != Some("none"))
    }

    /// Parses a line such as `vop2 gfx6=1 gfx10=2` only as far as [`Target::select`] needs it.
    /// Start-up reads one for each opcode.
    pub fn narrow(&self, line: &Line) -> Result<Directive> {
        let keyword = line.first_word();
        let keyword_span = line.span_of(keyword);
        let Some(settings) = plain_settings(&line.text, keyword_span.end as usize) else {
            return Parser::new(line).directive();
        };
        let rank = |key: &str| self.lineage.iter().position(|name| name == key);
        let ranked = settings
            .iter()
            .filter_map(|(key, offset)| Some((rank(key)?, *offset)));
        let value = ranked
            .min()
            .map(|(_, offset)| Parser::value_at(line, offset));
        Ok(Directive {
            line: line.clone(),
            keyword: keyword.into(),
            keyword_span,
            arguments: Vec::from_iter(value.transpose()?),
            options: Vec::new(),
            guard: None,
        })
    }

    /// The `--mattr` that gives this target from its processor name.
    pub fn attributes(&self) -> String {
        let wave = (self.wave_size != self.default_wave_size)
            .then(|| format!("+wavefrontsize{}", self.wave_size));
        let changed = self
            .features
            .iter()
            .filter(|f| f.is_on != f.is_on_by_default);
        let features =
            changed.map(|f| format!("{}{}", if f.is_on { '+' } else { '-' }, f.llvm_name));
        wave.into_iter()
            .chain(features)
            .collect::<Vec<_>>()
            .join(",")
    }

    fn apply(&mut self, name: &str, is_on: bool, wave_sizes: &[u32]) -> anyhow::Result<()> {
        if let Some(size @ ("32" | "64")) = name.strip_prefix("wavefrontsize") {
            let size = if (size == "32") == is_on { 32 } else { 64 };
            if !wave_sizes.contains(&size) {
                bail!("{} cannot run waves of {size}", self.processor);
            }
            self.wave_size = size;
            return Ok(());
        }
        match self.features.iter_mut().find(|f| f.llvm_name == name) {
            Some(feature) => feature.is_on = is_on,
            None if !is_on && name == "real-true16" => {}
            None => bail!("{} has no feature `{name}`", self.processor),
        }
        Ok(())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.processor)?;
        match self.attributes() {
            attributes if attributes.is_empty() => Ok(()),
            attributes => write!(out, " {attributes}"),
        }
    }
}

impl Spec {
    /// `mcpu` may carry suffixes such as `:xnack-`; `mattr` is a list such as `+wavefrontsize64`.
    pub fn target(&self, mcpu: &str, mattr: &str) -> anyhow::Result<Target> {
        let mcpu = mcpu.to_ascii_lowercase();
        let mut parts = mcpu.split(':');
        let processor = parts.next().unwrap_or_default();
        let (mut target, wave_sizes) = self.default_target(processor)?;
        let mut given = Vec::new();
        for suffix in parts {
            let name = suffix.strip_suffix(['+', '-']);
            let name = name.ok_or_else(|| anyhow!("`:{suffix}` must end in + or -"))?;
            if given.contains(&name) {
                bail!("`{mcpu}` gives `{name}` twice");
            }
            given.push(name);
            target.apply(name, suffix.ends_with('+'), &wave_sizes)?;
        }
        for attribute in mattr.split(',').map(str::trim).filter(|a| !a.is_empty()) {
            let name = attribute.trim_start_matches(['+', '-']);
            target.apply(name, !attribute.starts_with('-'), &wave_sizes)?;
        }
        Ok(target)
    }

    /// The first processor of each generation.
    pub fn representative_processors(&self) -> Vec<&str> {
        let generations = self.section(Section::Generation);
        generations.filter_map(|g| processors(g).next()).collect()
    }

    /// The processor in each wave size that it can run, its default first.
    pub fn wave_modes(&self, mcpu: &str) -> anyhow::Result<Vec<Target>> {
        let target = self.target(mcpu, "")?;
        let (_, wave_sizes) = self.default_target(&target.processor)?;
        let in_size = |&wave_size: &u32| Target {
            wave_size,
            ..target.clone()
        };
        Ok(wave_sizes.iter().map(in_size).collect())
    }

    /// What a generation, a feature or `wave_size` stands for in a formula.
    pub fn target_fact(&self, target: &Target, name: &str) -> Option<u64> {
        if name == "wave_size" {
            Some(target.wave_size.into())
        } else if self.find(Section::Generation, name).is_some() {
            Some(target.descends_from(name).into())
        } else {
            self.find(Section::Feature, name)?;
            Some(
                target
                    .features
                    .iter()
                    .any(|f| f.name == name && f.is_on)
                    .into(),
            )
        }
    }

    /// Checks that every key of a `gfx6=1 gfx10=2` line is a generation.
    pub fn check_generations(&self, directive: &Directive) -> Result<()> {
        let mut settings = directive.options.iter();
        match settings.find(|s| self.find(Section::Generation, &s.key).is_none()) {
            Some(setting) => Err(directive
                .line
                .error(&setting.key_span, "unknown generation")),
            None => Ok(()),
        }
    }

    fn default_target(&self, processor: &str) -> anyhow::Result<(Target, Vec<u32>)> {
        let mut generations = self.section(Section::Generation);
        let Some(own) = generations.find(|g| processors(g).any(|name| name == processor)) else {
            bail!(
                "unknown target `{processor}`; the nearest are {}",
                self.nearest(processor)
            );
        };
        let ancestry = self.ancestry(own)?;
        let inherited = |keyword: &str| {
            let mut lines = ancestry.iter().flat_map(|generation| &generation.body);
            lines.find(|line| line.keyword == keyword)
        };
        let waves = inherited("waves").ok_or_else(|| own.header.error("no `waves` are given"))?;
        let mut wave_sizes = Vec::new();
        for word in waves.words() {
            wave_sizes.push(match word? {
                "wave32" => 32,
                "wave64" => 64,
                _ => return Err(waves.error("expected `wave32` or `wave64`").into()),
            });
        }
        waves.argument(0)?;
        let mut target = Target {
            processor: processor.into(),
            lineage: ancestry.iter().map(|g| g.name.clone()).collect(),
            wave_size: wave_sizes[0],
            default_wave_size: wave_sizes[0],
            features: Vec::new(),
        };
        for feature in self.section(Section::Feature) {
            let header = &feature.header;
            if let Some(default) = target.select(header, 2) {
                let is_on = header.word_of(default)? == "on";
                target.features.push(Feature {
                    name: feature.name.clone(),
                    llvm_name: header.word(1)?.into(),
                    is_on,
                    is_on_by_default: is_on,
                });
            }
        }
        Ok((target, wave_sizes))
    }

    fn ancestry<'a>(&'a self, own: &'a Declaration) -> Result<Vec<&'a Declaration>> {
        let mut ancestry = vec![own];
        let mut header = &own.header;
        while let Some(parent) = header.option("after") {
            let generation = self.lookup(Section::Generation, header, parent)?;
            if ancestry.iter().any(|known| known.name == generation.name) {
                return Err(header.error_at(parent, "a generation cannot descend from itself"));
            }
            ancestry.push(generation);
            header = &generation.header;
        }
        Ok(ancestry)
    }

    fn nearest(&self, processor: &str) -> String {
        let mut names: Vec<&str> = self
            .section(Section::Generation)
            .flat_map(processors)
            .collect();
        names.sort_by_key(|name| strsim::levenshtein(name, processor));
        names.truncate(3);
        names.join(", ")
    }
}

/// Each key and the offset of its value, if the text from `start` on has only `KEY=VALUE`s.
fn plain_settings(text: &str, start: usize) -> Option<SmallVec<[(&str, usize); 8]>> {
    let (mut settings, mut depth) = (SmallVec::new(), 0u32);
    // Where the key starts, until its `=` has come.
    let mut key = None;
    for (at, byte) in text.bytes().enumerate().skip(start) {
        match (byte, key) {
            (b'(', None) => depth += 1,
            (b')', None) => depth = depth.checked_sub(1)?,
            (b'"', _) => return None,
            _ if depth > 0 => {}
            (b' ' | b'\t', None) => key = Some(at + 1),
            (b' ' | b'\t', Some(start)) if start == at => key = Some(at + 1),
            (b' ' | b'\t', Some(_)) => return None,
            (b'=', Some(start)) => {
                settings.push((&text[start..at], at + 1));
                key = None;
            }
            _ => {}
        }
    }
    key.is_none().then_some(settings)
}

fn processors(generation: &Declaration) -> impl Iterator<Item = &str> {
    let lines = generation
        .body
        .iter()
        .filter(|line| line.keyword == "processors");
    lines
        .flat_map(|line| &line.arguments)
        .filter_map(Expr::word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrowed_line_selects_what_the_whole_line_does() {
        let spec = Spec::embedded();
        let targets = spec.representative_processors().into_iter();
        for target in targets.map(|name| spec.target(name, "").unwrap()) {
            for opcode in spec.opcodes() {
                for (line, whole) in opcode.table_lines().zip(opcode.directives()) {
                    let narrowed = target.narrow(line).unwrap();
                    let place = |line| target.select(line, 0).map(|value| value.span.clone());
                    assert_eq!(place(&narrowed), place(whole), "{}", line.text);
                    assert_eq!(narrowed.guard.is_some(), whole.guard.is_some());
                }
            }
        }
    }
}
