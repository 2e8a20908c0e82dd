//! File formats and compressions, and the endings that name them.

use std::ffi::{OsStr, OsString};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// With its usual delimiter.
    Delimited(u8),
    Json,
    Parquet,
}

impl Format {
    /// What a place in such a file counts.
    pub(crate) fn unit(self) -> &'static str {
        if self == Format::Parquet { "row" } else { "line" }
    }

    pub const CSV: Self = Self::Delimited(b',');

    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "csv" => Self::CSV,
            "tsv" | "tab" => Self::Delimited(b'\t'),
            "json" | "jsonl" | "ndjson" => Self::Json,
            "parquet" | "pq" => Self::Parquet,
            _ => return None,
        })
    }

    /// The format that the ending names, before any ending of a compression.
    pub fn of(path: &Path) -> Option<Self> {
        Self::named(format_ending(path)?.to_str()?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Zstandard,
    Bzip2,
    Xz,
    Zip,
}

impl Compression {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "gz" | "gzip" => Self::Gzip,
            "zst" | "zstd" => Self::Zstandard,
            "bz2" => Self::Bzip2,
            "xz" => Self::Xz,
            "zip" => Self::Zip,
            _ => return None,
        })
    }
}

/// The `csv` of `a.csv` and of `a.csv.gz`.
pub(crate) fn format_ending(path: &Path) -> Option<&OsStr> {
    if Compression::of(path).is_some() { Path::new(path.file_stem()?).extension() } else { path.extension() }
}

/// The stem and the whole ending: `a.b` and `.csv.gz` for `a.b.csv.gz`.
pub(crate) fn split_ending(path: &Path) -> (&OsStr, OsString) {
    let (mut stem, mut ending) = (path.file_stem().unwrap_or_default(), OsString::new());
    let compression = path.extension().filter(|_| Compression::of(path).is_some());
    if compression.is_some() {
        stem = Path::new(stem).file_stem().unwrap_or(stem);
    }
    for part in format_ending(path).into_iter().chain(compression) {
        ending.extend([OsStr::new("."), part]);
    }
    (stem, ending)
}
