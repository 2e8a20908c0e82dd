//! Grouping with no window.

use indexmap::IndexMap;

use super::accumulator::{Accumulators, Total};
use super::context::Context;
use super::executor::Executor;
use super::row::{END, Key, Row, START, Time};
use super::{Cause, State};
use crate::{Program, TimeWindow};

pub struct WholeExecutor {
    keys: Program,
    aggregates: Accumulators,
    groups: IndexMap<Key, Vec<Total>>,
    peak: usize,
}

impl WholeExecutor {
    pub fn new(window: &TimeWindow) -> Self {
        let aggregates = Accumulators::new(&window.aggregates);
        let groups = window.keys.is_empty().then(|| (Key::new(), aggregates.empty())).into_iter().collect();
        WholeExecutor { keys: Program::new(&window.keys), aggregates, groups, peak: 0 }
    }
}

impl Executor for WholeExecutor {
    fn take(&mut self, _: usize, row: &Row, context: &Context, _: &mut Vec<Row>) -> Result<(), Cause> {
        let (key, arguments) = (context.key(&self.keys, row)?, self.aggregates.of_row(row, context)?);
        self.aggregates.add(self.groups.entry(key).or_insert_with(|| self.aggregates.empty()), &arguments)?;
        self.peak = self.groups.len();
        Ok(())
    }

    /// Its rows have no time, and so move no clock.
    fn advance(&mut self, progress: Time, context: &Context, out: &mut Vec<(Time, Row)>) -> Result<(), Cause> {
        if progress == END {
            for (key, totals) in self.groups.drain(..) {
                let group = [None; 2].into_iter().chain(key).map(Ok);
                out.push((START, Row::new(context.row, group.chain(self.aggregates.results(totals, context)))));
            }
        }
        Ok(())
    }

    fn peak(&self, state: State) -> usize {
        if state == State::Keys { self.peak } else { 0 }
    }
}
