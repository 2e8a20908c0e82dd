//! Tumbling and hopping windows.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::Cause;
use super::accumulator::{Accumulators, Total};
use super::stage::{Context, END, Key, Row, Stage, Time, TimeColumn};
use crate::word::fit;
use crate::{Node, Program, Span, TimeWindow};

pub struct TimeWindowStage {
    time: TimeColumn,
    size: Time,
    slide: Time,
    /// How far the result's time column lies after the window's start.
    result_time: Time,
    span: Span,
    keys: Program,
    aggregates: Accumulators,
    /// By start, each with its keys in the order of their first rows.
    open: BTreeMap<Time, IndexMap<Key, Vec<Total>>>,
}

impl TimeWindowStage {
    pub fn new(window: &TimeWindow, node: &Node, time: TimeColumn) -> Self {
        let size = time.ticks(window.size);
        TimeWindowStage {
            time,
            size,
            slide: time.ticks(window.slide),
            result_time: if node.time == Some(1) { size } else { 0 },
            span: node.span,
            keys: Program::new(&window.keys),
            aggregates: Accumulators::new(&window.aggregates),
            open: BTreeMap::new(),
        }
    }

    /// The start of the first window that ends after `time`.
    fn first_open_at(&self, time: Time) -> Time {
        ((time - self.size).div_euclid(self.slide) + 1) * self.slide
    }
}

impl Stage for TimeWindowStage {
    fn take(&mut self, _: usize, row: Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let time = self.time.of(&row);
        self.advance(time, context, out)?;
        let key = context.key(&self.keys, &row)?;
        let arguments = self.aggregates.arguments(&row, context)?;
        let mut start = self.first_open_at(time);
        while start <= time {
            let window = self.open.entry(start).or_default();
            self.aggregates.add(window.entry(key.clone()).or_insert_with(|| self.aggregates.empty()), &arguments);
            start += self.slide;
        }
        Ok(())
    }

    fn advance(&mut self, progress: Time, context: &Context, out: &mut Vec<Row>) -> Result<Time, Cause> {
        while let Some(window) = self.open.first_entry().filter(|window| window.key() + self.size <= progress) {
            let (start, groups) = window.remove_entry();
            let bounds =
                [start, start + self.size].map(|time| fit(time / self.time.tick, context.word_bits, self.span));
            for (key, totals) in groups {
                let group = bounds.into_iter().chain(key.into_iter().map(Ok));
                out.push(Row::new(context.row, group.chain(self.aggregates.results(totals, context))));
            }
        }
        Ok(if progress == END { END } else { self.first_open_at(progress) + self.result_time })
    }
}
