//! File formats, and the endings that name them.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// With its usual delimiter.
    Delimited(u8),
    JsonLines,
    Parquet,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "csv" => Self::Delimited(b','),
            "tsv" | "tab" => Self::Delimited(b'\t'),
            "json" | "jsonl" | "ndjson" => Self::JsonLines,
            "parquet" | "pq" => Self::Parquet,
            _ => return None,
        })
    }

    /// CSV unless the ending, before any `.gz`, says otherwise.
    pub fn of(path: Option<&Path>) -> Self {
        let plain = path.and_then(|path| if is_gzip(path) { path.file_stem().map(Path::new) } else { Some(path) });
        plain.and_then(|path| Self::named(path.extension()?.to_str()?)).unwrap_or(Self::Delimited(b','))
    }
}

pub(crate) fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"))
}
