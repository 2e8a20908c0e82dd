//! A query's texts, places in them, and messages about those places.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

/// The query's file, which is number 0, and the files that it includes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sources {
    files: Vec<(PathBuf, String)>,
}

/// The characters shown on either side of the start of a span, so that one long line does not flood a terminal.
const CONTEXT: usize = 100;

impl Sources {
    /// Returns the file's number.
    pub fn add(&mut self, path: &Path, text: &str) -> u32 {
        self.files.push((path.to_owned(), text.to_owned()));
        self.files.len() as u32 - 1
    }

    pub fn path(&self, file: u32) -> &Path {
        self.files.get(file as usize).map_or(Path::new(""), |(path, _)| path)
    }

    /// Each file's path and text, in the order of their numbers.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.files.iter().map(|(path, text)| (path.as_path(), text.as_str()))
    }

    fn file(&self, file: u32) -> &str {
        self.files.get(file as usize).map_or("", |(_, text)| text)
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).get(span.start as usize..span.end as usize).unwrap_or("")
    }

    /// A message that shows `span` in its line.
    pub fn diagnostic(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        let (before, after) = self.file(span.file).split_at_checked(span.start as usize).unwrap_or(("", ""));
        let lead: Vec<char> = before.rsplit('\n').next().unwrap_or("").chars().collect();
        let shown_lead = printable(lead[lead.len().saturating_sub(CONTEXT)..].iter().copied());
        let rest = || after.lines().next().unwrap_or("").chars().take(CONTEXT);
        let marked = printable(rest().take(self.text(span).chars().count()));
        let width = unicode_width::UnicodeWidthStr::width;
        Diagnostic(Box::new(Report {
            message: message.into(),
            help: None,
            path: self.path(span.file).to_owned(),
            line: before.matches('\n').count() + 1,
            column: lead.len() + 1,
            carets: " ".repeat(width(shown_lead.as_str())) + &"^".repeat(width(marked.as_str()).max(1)),
            excerpt: shown_lead + &printable(rest()),
        }))
    }
}

fn printable(text: impl Iterator<Item = char>) -> String {
    text.map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Why a query is refused. It prints the cause, the file, line and column, the line with the place marked, and a way
/// round; the caller adds any `error:` in front.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Report>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Report {
    message: String,
    help: Option<String>,
    path: PathBuf,
    line: usize,
    column: usize,
    excerpt: String,
    carets: String,
}

impl Diagnostic {
    /// Adds a way round.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The cause alone.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Report { message, help, path, line, column, excerpt, carets } = &*self.0;
        let margin = " ".repeat(line.to_string().len());
        writeln!(f, "{message}\n{margin}--> {}:{line}:{column}", path.display())?;
        write!(f, "{line} | {}\n{margin} | {carets}", excerpt.trim_end())?;
        help.iter().try_for_each(|help| write!(f, "\n{margin} = help: {help}"))
    }
}

impl std::error::Error for Diagnostic {}
