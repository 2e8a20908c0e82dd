//! Session windows.

use std::collections::{HashMap, VecDeque};

use super::accumulator::{Accumulators, Total};
use super::context::Context;
use super::executor::Executor;
use super::row::{Key, Row, Time, TimeColumn};
use super::{Cause, State};
use crate::word::fit;
use crate::{Program, Span, TimeWindow};

pub struct SessionExecutor {
    time: TimeColumn,
    gap: Time,
    span: Span,
    keys: Program,
    aggregates: Accumulators,
    open: HashMap<Key, Session>,
    /// For each recent row: where its session would end with it, its number, the row and its key.
    ends: VecDeque<(Time, u64, Row, Key)>,
    rows: u64,
    sessions: usize,
    most_ends: usize,
}

struct Session {
    start: Time,
    last_row: u64,
    totals: Vec<Total>,
}

impl SessionExecutor {
    pub fn new(window: &TimeWindow, gap: i64, span: Span, time: TimeColumn) -> Self {
        let (keys, aggregates) = (Program::new(&window.keys), Accumulators::new(&window.aggregates));
        let (open, ends, rows, sessions, most_ends) = Default::default();
        SessionExecutor { time, gap: time.ticks(gap), span, keys, aggregates, open, ends, rows, sessions, most_ends }
    }
}

impl Executor for SessionExecutor {
    fn take(&mut self, _: usize, row: &Row, context: &Context, _: &mut Vec<Row>) -> Result<(), Cause> {
        let (key, arguments) = (context.key(&self.keys, row)?, self.aggregates.of_row(row, context)?);
        let start = self.time.of(row);
        self.rows += 1;
        self.sessions += usize::from(!self.open.contains_key(&key));
        self.ends.push_back((start + self.gap, self.rows, row.clone(), key.clone()));
        self.most_ends = self.most_ends.max(self.ends.len());
        let session =
            self.open.entry(key).or_insert_with(|| Session { start, last_row: 0, totals: self.aggregates.empty() });
        session.last_row = self.rows;
        Ok(self.aggregates.add(&mut session.totals, &arguments)?)
    }

    fn advance(&mut self, progress: Time, context: &Context, out: &mut Vec<(Time, Row)>) -> Result<(), Cause> {
        while let Some((end, number, last, key)) = self.ends.pop_front_if(|(end, ..)| *end < progress) {
            if self.open[&key].last_row == number
                && let Some(Session { start, totals, .. }) = self.open.remove(&key)
            {
                let bounds = [start, end].map(|time| fit(time / self.time.tick, context.word_bits, self.span));
                let group = bounds.into_iter().chain(key.into_iter().map(Ok));
                out.push((end, Row::new(last.origin, group.chain(self.aggregates.results(totals, context)))));
            }
        }
        Ok(())
    }

    fn peak(&self, state: State) -> usize {
        match state {
            State::Keys => self.sessions,
            State::WaitingRows => self.most_ends,
            _ => 0,
        }
    }
}
