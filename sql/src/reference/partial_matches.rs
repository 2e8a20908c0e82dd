//! Counts a key's partial matches, which a backtracking search never holds all at once.
//!
//! There is one for each start, and each way of giving the rows since then to the pattern's variables, until it fails,
//! comes out, or a preferred match rules it out. An engine merges some that have one future, so it may need fewer.

use std::collections::HashSet;

use super::context::Context;
use super::goals::{Goals, Next};
use super::terms::{Definitions, MatchState, MatchedRow, RowBuffer};
use crate::{Match, Skip};

/// In order of preference.
#[derive(Default)]
pub struct PartialMatches<'a>(Vec<PartialMatch<'a>>);

struct PartialMatch<'a> {
    start: usize,
    state: MatchState,
    /// The variables that may take the next row, each with what is left then.
    ways: Vec<(usize, Goals<'a>)>,
    /// It is a match, or an error, should all of those fail.
    is_complete: bool,
}

impl<'a> PartialMatch<'a> {
    fn new(start: usize, state: MatchState, goals: Goals<'a>) -> Self {
        let (mut ways, mut pending, mut seen) = (Vec::new(), vec![goals], HashSet::new());
        while let Some(mut goals) = pending.pop() {
            match goals.open() {
                Next::Complete => return PartialMatch { start, state, ways, is_complete: true },
                _ if !seen.insert(goals.clone()) => {}
                Next::Row(variable) => ways.push((variable, goals.after_row())),
                Next::Choice(choices) => pending.extend(choices.into_iter().rev()),
            }
        }
        PartialMatch { start, state, ways, is_complete: false }
    }

    fn finished(start: usize, state: MatchState) -> Self {
        PartialMatch { start, state, ways: Vec::new(), is_complete: true }
    }

    /// Adds what it becomes with the latest row to `out`. Says whether the row completes a match.
    fn extend(self, definitions: &Definitions, rows: &RowBuffer, context: &Context, out: &mut Vec<Self>) -> bool {
        for (variable, goals) in self.ways {
            let (mut state, row) = (self.state.clone(), MatchedRow { position: rows.end() - 1, variable });
            out.push(match definitions.admit(&mut state, self.start, row, rows, context) {
                Ok(false) => continue,
                Ok(true) => PartialMatch::new(self.start, state, goals),
                Err(_) => PartialMatch::finished(self.start, state),
            });
            if out.last().is_some_and(|successor| successor.is_complete) {
                return true;
            }
        }
        out.extend(self.is_complete.then(|| PartialMatch::finished(self.start, self.state)));
        false
    }
}

impl<'a> PartialMatches<'a> {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Takes in the latest of `rows`, which has decided all that starts before `undecided`. Returns the most partial
    /// matches that there were meanwhile.
    pub fn take(
        &mut self,
        recognize: &'a Match,
        definitions: &Definitions,
        rows: &RowBuffer,
        undecided: usize,
        context: &Context,
    ) -> usize {
        let fresh = PartialMatch::new(rows.end() - 1, definitions.blank(), Goals::new(&recognize.pattern));
        let (before, mut most, mut completed) = (std::mem::take(&mut self.0), 0, None);
        let count = before.len();
        for (done, partial) in (1..).zip(before.into_iter().chain([fresh])) {
            let start = partial.start;
            let is_ruled_out = completed.is_some_and(|own| own == start || recognize.skip == Skip::PastLastRow);
            if start >= undecided && !is_ruled_out && partial.extend(definitions, rows, context, &mut self.0) {
                completed = Some(start);
            }
            most = most.max(self.0.len() + count.saturating_sub(done));
        }
        most
    }
}

/// Whether the latest of `rows` can be the first of a match, or of an error.
pub fn starts_match(recognize: &Match, definitions: &Definitions, rows: &RowBuffer, context: &Context) -> bool {
    let fresh = PartialMatch::new(rows.end() - 1, definitions.blank(), Goals::new(&recognize.pattern));
    let mut successors = Vec::new();
    fresh.extend(definitions, rows, context, &mut successors);
    !successors.is_empty()
}
