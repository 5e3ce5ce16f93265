//! Where the spec's files come from: the binary, or an edited copy.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use crate::input;

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/spec");

#[derive(Clone, Debug)]
pub struct File {
    /// Below the spec's folder, with `/` between its parts.
    pub path: String,
    /// As errors show it.
    pub display_path: String,
    pub text: Cow<'static, str>,
}

pub fn embedded() -> Vec<File> {
    let (mut files, mut folders) = (Vec::new(), vec![&EMBEDDED]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        files.extend(folder.files().map(|file| File {
            path: file.path().display().to_string(),
            display_path: format!("spec/{}", file.path().display()),
            text: input::decode(file.contents()),
        }));
    }
    files
}

pub fn read(folder: &Path) -> Result<Vec<File>> {
    let mut files = Vec::new();
    let entries = walkdir::WalkDir::new(folder).follow_links(true).into_iter();
    // Hidden files are editors' locks and version control.
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    for entry in entries.filter_entry(is_shown) {
        let entry =
            entry.with_context(|| format!("cannot read the spec in {}", folder.display()))?;
        if entry.file_type().is_file() {
            files.push(File {
                path: entry.path().strip_prefix(folder)?.display().to_string(),
                display_path: entry.path().display().to_string(),
                // Text from a manual or a web page may have no-break spaces.
                text: input::read_text(entry.path())?
                    .replace('\u{a0}', " ")
                    .into(),
            });
        }
    }
    Ok(files)
}
