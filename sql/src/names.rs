//! Comparing names, and finding the one that was meant.

use crate::{Diagnostic, Sources, Span};

/// Names ignore letter case.
pub(crate) fn same(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// The characters of a user's text that a message repeats.
const SHOWN: usize = 60;

/// A piece of the query, as a message quotes it.
pub(crate) fn shown(text: &str) -> String {
    let start: String = text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{start}{}`", if text.chars().nth(SHOWN).is_some() { "…" } else { "" })
}

/// The candidate of which `name` looks like a misspelling.
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = Some(name.chars().count()).filter(|&length| length <= SHOWN)?.div_ceil(3).min(name.len().max(1) - 1);
    let distances = candidates.into_iter().map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known));
    distances.filter(|&(distance, _)| distance <= allowed).min_by_key(|&(distance, _)| distance).map(|(_, known)| known)
}

/// Says that there is no `what` of this name, and names the nearest or else the first few that there are.
pub(crate) fn unknown<'a>(
    sources: &Sources,
    span: Span,
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    const LISTED: usize = 24;
    let known: Vec<&str> = known.into_iter().collect();
    let message = format!("there is no {what} {}", shown(name));
    match nearest(name, known.iter().copied()) {
        Some(meant) => sources.diagnostic(span, format!("{message}; did you mean {}?", shown(meant))),
        None if known.is_empty() => sources.diagnostic(span, message),
        None => {
            let listed: Vec<String> = known.iter().take(LISTED).map(|name| shown(name)).collect();
            let more = if known.len() > LISTED { ", …" } else { "" };
            sources.diagnostic(span, message).help(format!("choose from {}{more}", listed.join(", ")))
        }
    }
}
