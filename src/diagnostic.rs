//! An error at a place in a user's file, shown with its line and a caret.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// The line itself.
    pub text: String,
    /// Byte offsets into `text`.
    pub span: Range<usize>,
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snippet = Snippet::source(&self.text)
            .path(&self.file)
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(self.span.clone()));
        let report = [Level::ERROR
            .no_name()
            .primary_title(&self.message)
            .element(snippet)];
        out.write_str(&Renderer::plain().render(&report))
    }
}

impl std::error::Error for Diagnostic {}
