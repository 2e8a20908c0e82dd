//! Top-N.

use indexmap::IndexMap;

use super::context::Context;
use super::executor::Executor;
use super::row::{END, Key, Row, START, Time, TimeColumn};
use super::{Cause, State};
use crate::{Program, TimeExtent, Top};

pub struct TopExecutor<'a> {
    top: &'a Top,
    time: TimeColumn,
    keys: Program,
    order: Program,
    /// That of the open window.
    end: Time,
    /// Each key's best rows, from the best on, with the words that rank them.
    groups: IndexMap<Key, Vec<(Key, Row)>>,
    /// The rows of the open window.
    rows: usize,
    most_rows: usize,
    most_keys: usize,
}

impl<'a> TopExecutor<'a> {
    pub fn new(top: &'a Top, time: TimeColumn) -> Self {
        let (keys, order) = (Program::new(&top.keys), Program::new(&top.order));
        TopExecutor { top, time, keys, order, end: END, groups: IndexMap::new(), rows: 0, most_rows: 0, most_keys: 0 }
    }
}

impl Executor for TopExecutor<'_> {
    fn take(&mut self, _: usize, row: &Row, context: &Context, _: &mut Vec<Row>) -> Result<(), Cause> {
        if let TimeExtent::Fixed { size, slide, offset } = self.top.extent {
            let (time, [size, slide, offset]) =
                (self.time.of(row), [size, slide, offset].map(|ticks| self.time.ticks(ticks)));
            self.end = time - (time - offset).rem_euclid(slide) + size;
        }
        let (key, order) = (context.key(&self.keys, row)?, context.key(&self.order, row)?);
        let best = self.groups.entry(key).or_default();
        best.insert(best.partition_point(|(other, _)| *other >= order), (order, row.clone()));
        best.truncate(self.top.limit);
        self.rows += 1;
        (self.most_rows, self.most_keys) = (self.most_rows.max(self.rows), self.most_keys.max(self.groups.len()));
        Ok(())
    }

    fn advance(&mut self, progress: Time, context: &Context, out: &mut Vec<(Time, Row)>) -> Result<(), Cause> {
        if progress >= self.end {
            let time = if self.top.extent == TimeExtent::Whole { START } else { self.end };
            for ((_, row), rank) in self.groups.drain(..).flat_map(|(_, best)| best.into_iter().zip(1..)) {
                out.push((time, Row { origin: context.row, ..row.extended([Ok(Some(rank))]) }));
            }
            self.rows = 0;
        }
        Ok(())
    }

    fn peak(&self, state: State) -> usize {
        match state {
            State::Keys => self.most_keys,
            State::JoinRows => self.most_rows,
            _ => 0,
        }
    }
}
