//! Tumbling and hopping windows.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexSet;

use super::accumulator::{Accumulators, Total};
use super::context::Context;
use super::executor::Executor;
use super::row::{Key, Row, Time, TimeColumn};
use super::{Cause, State};
use crate::word::fit;
use crate::{Program, Span, TimeWindow};

pub struct TimeWindowExecutor {
    time: TimeColumn,
    size: Time,
    slide: Time,
    offset: Time,
    span: Span,
    keys: Program,
    aggregates: Accumulators,
    /// By start.
    open: BTreeMap<Time, HashMap<Key, Group>>,
    /// The keys of the open windows, in the order in which they came. One loses its place when it is in none.
    order: IndexSet<Key>,
    /// Each key that has a row in a pane of an open window, after the pane's start.
    panes: BTreeSet<(Time, Key)>,
    most_panes: usize,
}

/// A key's rows in one window. Each pane is added up by itself.
struct Group {
    earlier: Vec<Total>,
    pane: Time,
    latest: Vec<Total>,
}

impl TimeWindowExecutor {
    pub fn new(window: &TimeWindow, [size, slide, offset]: [i64; 3], span: Span, time: TimeColumn) -> Self {
        TimeWindowExecutor {
            time,
            size: time.ticks(size),
            slide: time.ticks(slide),
            offset: time.ticks(offset),
            span,
            keys: Program::new(&window.keys),
            aggregates: Accumulators::new(&window.aggregates),
            open: BTreeMap::new(),
            order: IndexSet::new(),
            panes: BTreeSet::new(),
            most_panes: 0,
        }
    }

    /// The start of the first window that ends after `time`.
    fn first_open_at(&self, time: Time) -> Time {
        ((time - self.offset - self.size).div_euclid(self.slide) + 1) * self.slide + self.offset
    }

    /// A pane lasts from where any window starts or ends to where the next does.
    fn pane_start(&self, time: Time) -> Time {
        time - (time - self.offset).rem_euclid(self.slide).min((time - self.offset - self.size).rem_euclid(self.slide))
    }
}

impl Executor for TimeWindowExecutor {
    fn take(&mut self, _: usize, row: &Row, context: &Context, _: &mut Vec<Row>) -> Result<(), Cause> {
        let time = self.time.of(row);
        let key = context.key(&self.keys, row)?;
        let arguments = self.aggregates.of_row(row, context)?;
        let (mut start, pane) = (self.first_open_at(time), self.pane_start(time));
        if start <= time {
            self.panes.insert((pane, key.clone()));
            self.order.insert(key.clone());
            self.most_panes = self.most_panes.max(self.panes.len());
        }
        while start <= time {
            let empty = || Group { earlier: self.aggregates.empty(), pane, latest: self.aggregates.empty() };
            let group = self.open.entry(start).or_default().entry(key.clone()).or_insert_with(empty);
            if std::mem::replace(&mut group.pane, pane) != pane {
                self.aggregates
                    .add(&mut group.earlier, &std::mem::replace(&mut group.latest, self.aggregates.empty()))?;
            }
            self.aggregates.add(&mut group.latest, &arguments)?;
            start += self.slide;
        }
        Ok(())
    }

    fn advance(&mut self, progress: Time, context: &Context, out: &mut Vec<(Time, Row)>) -> Result<(), Cause> {
        while let Some(window) = self.open.first_entry().filter(|window| window.key() + self.size <= progress) {
            let (start, mut groups) = window.remove_entry();
            let bounds =
                [start, start + self.size].map(|time| fit(time / self.time.tick, context.word_bits, self.span));
            for (key, Group { earlier: mut totals, latest, .. }) in
                self.order.iter().filter_map(|key| groups.remove_entry(key))
            {
                self.aggregates.add(&mut totals, &latest)?;
                let group = bounds.into_iter().chain(key.into_iter().map(Ok));
                let row = Row::new(context.row, group.chain(self.aggregates.results(totals, context)));
                out.push((start + self.size, row));
            }
            let next = self.open.first_key_value();
            self.order.retain(|key| next.is_some_and(|(_, groups)| groups.contains_key(key)));
            self.panes = self.panes.split_off(&(start + self.slide, Key::new()));
        }
        Ok(())
    }

    fn peak(&self, state: State) -> usize {
        if state == State::Keys { self.most_panes } else { 0 }
    }
}
