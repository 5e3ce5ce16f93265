//! The manual's commands run, and its links lead somewhere.
//!
//! Nothing is marked, so nothing can be left out. A block of code holds commands if it starts with
//! a program's name, or with `$ `, after which the other lines are output, with `...` for anything.
//! Each page runs in a copy of tests/data/docs, whose `bin/wavecheck` cuts the budgets.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use rayon::prelude::*;
use wildmatch::WildMatch;

use crate::llvm;
use crate::program::{Outcome, Sandbox, project_file, wavecheck};

const STARTS: [&str; 7] = [
    "$ ",
    "wavecheck ",
    "make ",
    "contrib/",
    "cargo ",
    "scripts/",
    "git ",
];
/// These build the project or LLVM, so only the options that they give wavecheck are checked.
const BUILDERS: [&str; 3] = ["cargo ", "scripts/", "git "];

#[derive(Default)]
struct Page {
    blocks: Vec<String>,
    spans: Vec<String>,
    links: Vec<String>,
    anchors: Vec<String>,
}

struct Example<'a> {
    command: String,
    shown: Vec<&'a str>,
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(project_file("docs")).unwrap();
    let docs = docs.map(|entry| entry.unwrap().path());
    docs.chain([project_file("README.md").into()]).collect()
}

impl Page {
    fn parse(markdown: &str) -> Page {
        let (mut page, mut text) = (Page::default(), String::new());
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(_) | Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. }) => page.links.push(dest_url.into_string()),
                Event::Text(more) => text += &more,
                Event::Code(span) => {
                    text += &span;
                    page.spans.push(span.into_string());
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push(text.clone()),
                Event::End(TagEnd::Heading(_)) => {
                    text.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                    page.anchors.push(text.to_lowercase().replace(' ', "-"));
                }
                _ => {}
            }
        }
        page
    }

    fn read(path: &Path) -> Page {
        Page::parse(&fs::read_to_string(path).unwrap())
    }

    fn examples(&self) -> Vec<Example<'_>> {
        let mut examples: Vec<Example<'_>> = Vec::new();
        for block in self.blocks.iter().filter(|it| starts_with_any(it, &STARTS)) {
            for line in block.lines() {
                let command = line.strip_prefix("$ ");
                let command = command.or((!block.starts_with('$')).then_some(line));
                let is_open = |last: &Example<'_>| shlex::split(&last.command).is_none();
                match (examples.last_mut(), command) {
                    (Some(last), _) if is_open(last) => last.command += &format!("\n{line}"),
                    (_, Some(command)) => examples.push(Example {
                        command: command.to_owned(),
                        shown: Vec::new(),
                    }),
                    (last, None) => last.unwrap().shown.push(line),
                }
            }
        }
        examples
    }

    /// The commands that fail, each with its output.
    fn failures(&self) -> Vec<String> {
        let sandbox = newcomers_folder();
        let examples = self.examples().into_iter();
        let runnable = examples.filter(|it| !starts_with_any(&it.command, &BUILDERS));
        runnable.filter_map(|it| it.failure(&sandbox)).collect()
    }
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

/// With all that the manual takes its reader to have. Each release of LLVM is the newest one.
fn newcomers_folder() -> Sandbox {
    let (sandbox, tools) = (Sandbox::new(), llvm::folder());
    let link = |original: &Path, name: &str| {
        fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
        symlink(original, sandbox.path(name)).unwrap();
    };
    for entry in fs::read_dir(project_file("tests/data/docs")).unwrap() {
        let path = entry.unwrap().path();
        match (path.file_name().unwrap().to_str().unwrap(), fs::read(&path)) {
            (name, Ok(contents)) => sandbox.write(name, contents),
            (name, Err(_)) => link(&path, name),
        }
    }
    for (original, name) in [
        ("Makefile", "Makefile"),
        ("contrib", "contrib"),
        ("spec", "spec"),
        ("corpus/cases", "corpus/cases"),
        ("tests/data/toy-llvm", "llvm-project/llvm"),
        (
            "src/campaign/formats/samples/kernel.bundle",
            "librocrand.so",
        ),
    ] {
        link(project_file(original).as_ref(), name);
    }
    link(&tools, "build/bin");
    link(&tools, "llvm/build/bin");
    for tool in ["llvm-mc", "llc", "clang"] {
        (13..=22).for_each(|it| link(&tools.join(tool), &format!("releases/{tool}-{it}")));
    }
    sandbox.write("values.bin", [0; 4096]);
    sandbox
}

impl Example<'_> {
    fn failure(&self, sandbox: &Sandbox) -> Option<String> {
        // What `serve` is shown to read, between its answers.
        let (input, shown): (Vec<&str>, Vec<&str>) =
            (self.shown.iter()).partition(|line| line.starts_with("{\"op\""));
        sandbox.write(".stdin", input.join("\n"));
        let folders = [
            sandbox.path("bin"),
            sandbox.path("releases"),
            llvm::folder(),
        ];
        let path = env::var_os("PATH").unwrap();
        let path = env::join_paths(folders.into_iter().chain(env::split_paths(&path)));
        let outcome = Outcome::of(
            Command::new("bash")
                .args(["-e", "-o", "pipefail", "-c", &self.command])
                .current_dir(sandbox.path(""))
                .stdin(fs::File::open(sandbox.path(".stdin")).unwrap())
                .env("PATH", path.unwrap())
                .env("HOME", sandbox.path(""))
                .env("MAKEFLAGS", "--dry-run")
                .env("REAL_WAVECHECK", env!("CARGO_BIN_EXE_wavecheck")),
        );
        let Outcome {
            code,
            stdout,
            stderr,
        } = outcome;
        let is_printed = |line: &&str| {
            let pattern = WildMatch::new(&line.trim().replace("...", "*"));
            stdout
                .lines()
                .any(|printed| pattern.matches(printed.trim()))
        };
        let depends_on_release = self.command.contains("llvm") || self.command.contains("llc");
        let is_as_shown = depends_on_release || shown.iter().all(is_printed);
        let is_sound = code == 0 && !stderr.contains("error:") && is_as_shown;
        (!is_sound).then(|| format!("$ {}\n{stdout}{stderr}", self.command))
    }
}

#[test]
fn every_command_runs_and_prints_what_is_shown() {
    let failures = pages().into_par_iter().flat_map_iter(|path| {
        let failures = Page::read(&path).failures().into_iter();
        failures.map(move |failure| format!("{}: {failure}\n", path.display()))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
    let readme = Page::read(project_file("README.md").as_ref());
    assert!(readme.examples().len() > 4);
}

#[test]
fn a_wrong_command_or_output_is_noticed() {
    let failures = |block: &str| Page::parse(&format!("```\n{block}\n```")).failures().len();
    let nop = "$ echo s_nop 1 | wavecheck asm \\\n --mcpu gfx900";
    assert_eq!(failures(&format!("{nop}\n0x01,...")), 0);
    assert_eq!(failures(&format!("{nop}\n0x02,...")), 1);
    assert_eq!(
        failures("wavecheck asm --mcpu gfx900 my.rules\nwavecheck asm\nmake hay"),
        3
    );
}

/// Also those in running text, whose arguments may be placeholders.
#[test]
fn every_option_exists() {
    for path in pages() {
        let page = Page::read(&path);
        let lines = page.blocks.iter().flat_map(|block| block.lines());
        let lines = lines.chain(page.spans.iter().map(String::as_str));
        for line in lines.filter_map(|line| line.trim().strip_prefix("wavecheck ")) {
            let words = Vec::from_iter(
                line.split(' ')
                    .take_while(|it| !["--", "|", "#"].contains(it)),
            );
            let is_name = |word: &&str| word.starts_with(char::is_lowercase);
            let depth = if words[0] == "corpus" { 2 } else { 1 };
            let command = words.iter().copied().take(depth).take_while(is_name);
            let help = wavecheck(&Vec::from_iter(command.chain(["--help"])), "").exits(0);
            for option in words.iter().filter(|word| word.starts_with("--")) {
                assert!(
                    help.stdout.contains(option),
                    "{path:?}: {option} in `{line}`"
                );
            }
        }
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_to_every_page() {
    for path in pages() {
        let links = Page::read(&path).links;
        for link in links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let has_anchor = || Page::read(&target).anchors.iter().any(|it| it == anchor);
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{path:?}: {link}"
            );
        }
    }
    let links = Page::read(project_file("README.md").as_ref()).links;
    for path in pages().iter().filter(|path| !path.ends_with("README.md")) {
        assert!(links.iter().any(|link| path.ends_with(link)), "{path:?}");
    }
}
