//! MATCH_RECOGNIZE: for each key, one search after another. A match comes out on the row of its key that decides it,
//! or when its WITHIN is over, or else at the end of the input, where keys go in the order of their first rows.

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::context::Context;
use super::executor::Executor;
use super::partial_matches::{PartialMatches, starts_match};
use super::row::{END, Key, Row, START, Time, TimeColumn};
use super::search::{Outcome, Search};
use super::terms::{Definitions, RowBuffer};
use super::{Cause, State};
use crate::{Match, Program, Skip};

pub struct Matcher<'a> {
    recognize: &'a Match,
    keys: Program,
    definitions: Definitions<'a>,
    partitions: IndexMap<Key, Partition<'a>>,
    time: TimeColumn,
    /// The time and the partition of each row at which a match has started, until its WITHIN is over.
    timers: VecDeque<(Time, usize)>,
    most_timers: usize,
    /// Over all keys.
    partial_matches: usize,
    most_partial_matches: usize,
}

#[derive(Default)]
struct Partition<'a> {
    rows: RowBuffer,
    /// The position of the row where the present search starts.
    start: usize,
    search: Option<Search<'a>>,
    matches: u64,
    partial_matches: PartialMatches<'a>,
}

impl<'a> Matcher<'a> {
    pub fn new(recognize: &'a Match, time: TimeColumn) -> Self {
        let definitions = Definitions::new(recognize, time);
        let (keys, partitions) = (Program::new(&recognize.keys), IndexMap::new());
        Matcher {
            recognize,
            keys,
            definitions,
            partitions,
            time,
            timers: VecDeque::new(),
            most_timers: 0,
            partial_matches: 0,
            most_partial_matches: 0,
        }
    }

    /// Finds all the matches that a partition's rows so far decide, if no further row can join one that started by
    /// the time `horizon`.
    fn search(
        &mut self,
        index: usize,
        horizon: Option<Time>,
        context: &Context,
        out: &mut Vec<Row>,
    ) -> Result<(), Cause> {
        let Matcher { recognize, definitions, partitions, time, .. } = self;
        let Some((key, Partition { rows, start, search, matches, .. })) = partitions.get_index_mut(index) else {
            return Ok(());
        };
        while let Some(first) = rows.get(*start) {
            let ended = horizon.is_some_and(|horizon| time.of(first) <= horizon);
            let present = search.get_or_insert_with(|| Search::new(&recognize.pattern, *start, definitions.blank()));
            *start += match present.resume(definitions, rows, ended, context)? {
                Outcome::NeedsRow => break,
                Outcome::Failed => 1,
                Outcome::Found(variables) => {
                    *matches += 1;
                    let measures = definitions.measure(*start, &variables, *matches, rows, context)?;
                    out.push(Row::new(context.row, key.iter().copied().map(Ok).chain(measures)));
                    rows_to_skip(recognize, &variables)?
                }
            };
            *search = None;
            rows.forget_before(start.saturating_sub(definitions.reach()));
        }
        Ok(())
    }

    fn count_partial_matches(&mut self, index: usize, context: &Context) {
        let Partition { rows, start, partial_matches: own, .. } = &mut self.partitions[index];
        let others = self.partial_matches - own.count();
        let most = own.take(self.recognize, &self.definitions, rows, *start, context);
        self.partial_matches = others + own.count();
        self.most_partial_matches = self.most_partial_matches.max(others + most);
    }
}

/// How far after a match's first row the next may start.
fn rows_to_skip(recognize: &Match, variables: &[usize]) -> Result<usize, Cause> {
    let (target, span) = match recognize.skip {
        _ if variables.is_empty() => return Ok(1),
        Skip::ToNextRow => return Ok(1),
        Skip::PastLastRow => return Ok(variables.len()),
        Skip::ToFirst { variable, span } => {
            (variables.iter().position(|&own| recognize.includes(Some(variable), own)), span)
        }
        Skip::ToLast { variable, span } => {
            (variables.iter().rposition(|&own| recognize.includes(Some(variable), own)), span)
        }
    };
    target.filter(|&target| target > 0).ok_or(Cause::BadSkip(span))
}

impl Executor for Matcher<'_> {
    fn take(&mut self, _: usize, row: &Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let partition = self.partitions.entry(context.key(&self.keys, row)?);
        let index = partition.index();
        partition.or_default().rows.push(row.clone());
        let rows = &self.partitions[index].rows;
        if context.times_out
            && self.recognize.within.is_some()
            && starts_match(self.recognize, &self.definitions, rows, context)
        {
            self.timers.push_back((self.time.of(row), index));
            self.most_timers = self.most_timers.max(self.timers.len());
        }
        self.search(index, None, context, out)?;
        if self.most_partial_matches < context.most_partial_matches {
            self.count_partial_matches(index, context);
        }
        Ok(())
    }

    fn advance(&mut self, progress: Time, context: &Context, out: &mut Vec<(Time, Row)>) -> Result<(), Cause> {
        let limit = self.time.ticks(self.recognize.within.unwrap_or(0));
        while let Some((time, index)) = self.timers.pop_front_if(|(time, _)| *time + limit <= progress) {
            let mut matches = Vec::new();
            let outcome = self.search(index, Some(time), context, &mut matches);
            out.extend(matches.into_iter().map(|row| (time + limit - 1, row)));
            outcome?;
        }
        let partitions = if progress == END { self.partitions.len() } else { 0 };
        let mut matches = Vec::new();
        let outcome = (0..partitions).try_for_each(|index| self.search(index, Some(END), context, &mut matches));
        // A match has no time, and tells nothing of the clock.
        out.extend(matches.into_iter().map(|row| (START, row)));
        outcome
    }

    fn peak(&self, state: State) -> usize {
        match state {
            State::Keys => self.partitions.len(),
            State::WaitingRows => self.most_timers,
            State::PartialMatches => self.most_partial_matches,
            _ => 0,
        }
    }
}
