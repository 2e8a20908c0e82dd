//! Finds the declared columns among a file's.

use weir_sql::Stream;

pub(super) enum Mismatch {
    Missing(Vec<String>),
    Twice(String),
}

/// Where each used column lies among `names`, which must have every declared one.
pub(super) fn locate(stream: &Stream, names: &[impl AsRef<str>]) -> Result<Vec<usize>, Mismatch> {
    let missing: Vec<_> = stream.cells().filter(|column| places(stream, &column.name, names).is_empty()).collect();
    if !missing.is_empty() {
        return Err(Mismatch::Missing(missing.into_iter().map(|column| column.name.clone()).collect()));
    }
    let place = |name: &String| match places(stream, name, names)[..] {
        [place] => Ok(place),
        _ => Err(Mismatch::Twice(name.clone())),
    };
    stream.used.iter().map(|&column| place(&stream.columns[column].name)).collect()
}

/// The places of a column's name. Its own spelling wins, and another column's own spelling is not its.
pub(super) fn places(stream: &Stream, column: &str, names: &[impl AsRef<str>]) -> Vec<usize> {
    let find = |is_match: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&at| is_match(names[at].as_ref())).collect();
    let exact: Vec<_> = find(&|name| name == column);
    if !exact.is_empty() {
        return exact;
    }
    find(&|name| same_name(name.trim(), column.trim()) && stream.columns.iter().all(|other| other.name != name))
}

/// Names match in any letter case.
#[inline]
pub(super) fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() { a.eq_ignore_ascii_case(b) } else { a.to_lowercase() == b.to_lowercase() }
}
