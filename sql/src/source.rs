//! A query's texts, and places in them.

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

/// The query's file, which is number 0, and all else that was read for it: included files, inferred declarations, and the
/// earlier queries whose views it reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sources {
    files: Vec<(PathBuf, String)>,
}

impl Sources {
    /// Returns the file's number.
    pub fn add(&mut self, path: &Path, text: &str) -> u32 {
        self.files.push((path.to_owned(), text.to_owned()));
        self.files.len() as u32 - 1
    }

    pub fn path(&self, file: u32) -> &Path {
        self.files.get(file as usize).map_or(Path::new(""), |(path, _)| path)
    }

    /// The path of a file that the query includes by this name.
    pub(crate) fn included(&self, name: &str) -> PathBuf {
        self.path(0).with_file_name("").join(name)
    }

    /// Each file's path and text, in the order of their numbers.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.files.iter().map(|(path, text)| (path.as_path(), text.as_str()))
    }

    pub(crate) fn file(&self, file: u32) -> &str {
        self.files.get(file as usize).map_or("", |(_, text)| text)
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).get(span.start as usize..span.end as usize).unwrap_or("")
    }

    /// The text at `span`, with one space for each run of blanks.
    pub(crate) fn on_one_line(&self, span: Span) -> String {
        self.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
