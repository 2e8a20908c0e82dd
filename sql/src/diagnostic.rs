//! A message about a place in a query, and how it is drawn.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::hint::Hint;
use crate::{Sources, Span};

/// The characters shown on either side of the start of a span, so that one long line does not flood a terminal.
const CONTEXT: usize = 100;

/// Why a query is refused. It prints the cause, the file, line and column, the line with the place marked, and any
/// help; the caller adds any `error:` in front.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Report>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Report {
    message: String,
    help: Option<Help>,
    path: String,
    line: usize,
    /// How many characters of the line come before the excerpt.
    cut: usize,
    /// The line, or the part of it round the place.
    excerpt: String,
    /// The place, as bytes of the excerpt.
    marked: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Help {
    Hint(Hint),
    /// From another crate.
    Text(String),
}

impl Sources {
    /// A message that shows `span` in its line.
    pub fn diagnostic(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        let (before, after) = self.file(span.file).split_at_checked(span.start as usize).unwrap_or(("", ""));
        let (lead, rest) = (before.rsplit('\n').next().unwrap_or(""), after.lines().next().unwrap_or(""));
        let start = lead.char_indices().nth_back(CONTEXT - 1).map_or(0, |(start, _)| start);
        let end = rest.char_indices().nth(CONTEXT).map_or(rest.len(), |(end, _)| end);
        let (marked, trail) = rest[..end].split_at(self.text(span).len().min(end));
        let [shown_lead, marked, trail] = [&lead[start..], marked, trail.trim_end()].map(printable);
        Diagnostic(Box::new(Report {
            message: message.into(),
            help: None,
            path: self.path(span.file).display().to_string(),
            line: before.matches('\n').count() + 1,
            cut: lead[..start].chars().count(),
            marked: shown_lead.len()..shown_lead.len() + marked.len(),
            excerpt: [shown_lead, marked, trail].concat(),
        }))
    }
}

/// A user's text must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl Diagnostic {
    /// Adds a way round.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(Help::Text(help.into()));
        self
    }

    /// Adds a way round, if there is one.
    pub(crate) fn hint(mut self, hint: impl Into<Option<Hint>>) -> Self {
        self.0.help = hint.into().map(Help::Hint).or(self.0.help);
        self
    }

    #[cfg(test)]
    pub(crate) fn given_hint(&self) -> Option<&Hint> {
        if let Some(Help::Hint(hint)) = &self.0.help { Some(hint) } else { None }
    }

    /// The line and the column of its place. The first of each is 1.
    pub fn place(&self) -> (usize, usize) {
        (self.0.line, self.0.cut + self.0.excerpt[..self.0.marked.start].chars().count() + 1)
    }

    /// The text at its place, as far as it is shown.
    pub(crate) fn marked(&self) -> &str {
        &self.0.excerpt[self.0.marked.clone()]
    }

    /// The cause alone.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { message, help, path, line, cut, excerpt, marked } = &*self.0;
        let help = help.as_ref().map(|help| match help {
            Help::Hint(hint) => printable(&hint.to_string()),
            Help::Text(text) => text.split('\n').map(printable).collect::<Vec<_>>().join("\n"),
        });
        // Spaces stand for what was cut from the start of the line, so that the column is right. They are not drawn.
        let excerpt = " ".repeat(*cut) + excerpt;
        let place = AnnotationKind::Primary.span(cut + marked.start..cut + marked.end);
        let report = Level::ERROR
            .no_name()
            .primary_title(printable(message))
            .element(Snippet::source(excerpt).path(printable(path)).line_start(*line).annotation(place))
            .elements(help.map(|help| Level::HELP.message(help)));

        f.write_str(&Renderer::plain().render(&[report]))
    }
}

impl std::error::Error for Diagnostic {}
