//! Frees the long texts of input rows once the engine can no longer hold them.

mod open_keys;
mod progress;
mod queue;

use std::collections::{BTreeMap, BTreeSet};

use open_keys::{Keys, OpenKeys, Text};
use progress::{Milestone, Progress};
use queue::Queue;
use serde::{Deserialize, Serialize};
use weir_bitstreams::Engine;
use weir_files::Texts;
use weir_query_mapper::Mapping;
use weir_sql::{Plan, TextLifetime, text_lifetimes};

use super::InputRow;
use crate::{Change, Workload};

/// Twice what the FIFOs and pipelines of the largest engine, and a board's mailbox, can hold.
const MAX_TOKENS_ON_CHAIN: u64 = 1 << 14;

/// Frees the long texts of a run's input rows.
///
/// Each text of a row comes with one hold on the dictionary. That hold goes through the waits of its column's
/// [lifetime](TextLifetime), then waits for its row to have left the engine, and is released.
pub struct Retention {
    texts: Texts,
    progress: Progress,
    /// An engine that has taken this many more rows has given all that was due before them.
    rows_in_flight: u64,
    /// The plans that have started, each with those of the workload's outputs that it still gives.
    started: BTreeMap<usize, BTreeSet<usize>>,
    /// For each stream, its text columns that are not kept.
    columns: Vec<Vec<(TextLifetime, Queue)>>,
    open_keys: Vec<OpenKeys>,
}

/// The holds of a [`Retention`], and how far each has got.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedHolds {
    progress: Progress,
    queues: Vec<Queue>,
    open_keys: Vec<Keys>,
}

impl Retention {
    /// With no engine, every result must come out as soon as it is due, as from the reference evaluator. With no
    /// `mapping`, no key is ever freed.
    pub fn new(workload: &Workload, engine: Option<&Engine>, mapping: Option<&Mapping>) -> Self {
        // Every row is a token that keeps its place on the chain, unless a sorter or a merge takes it aside.
        let aside = |engine: &Engine| {
            engine.sorters * (engine.sorter_depth + engine.run_rows()) + engine.merges * engine.merge_depth
        };
        let mut retention = Retention {
            texts: workload.texts.clone(),
            progress: Progress::new(&workload.plans),
            rows_in_flight: engine.map_or(0, |engine| MAX_TOKENS_ON_CHAIN + aside(engine) as u64),
            started: BTreeMap::new(),
            columns: workload.streams().iter().map(|_| vec![]).collect(),
            open_keys: vec![],
        };
        retention.change(workload, Change::Add(0), mapping);
        retention
    }

    /// Notes rows that the engine has taken, and takes over the holds that came with their texts.
    pub fn adopt(&mut self, rows: &[InputRow]) {
        if self.open_keys.is_empty() && self.texts.dictionary().numbered().len() == 0 {
            return self.count(rows);
        }
        for &(stream, row) in rows {
            let is_on_time = self.progress.count(stream, [row]) == 1;
            let columns = &mut self.columns[stream];
            for keys in self.open_keys.iter_mut().filter(|keys| is_on_time && keys.closing.stream == stream) {
                let is_freed = |column| columns.iter().any(|(lifetime, _)| lifetime.column == column);
                keys.push(row, self.progress.time((stream, row)), is_freed, &self.texts);
                keys.advance(self.progress.watermark(stream), |text| enqueue(columns, text));
            }
            for (lifetime, queue) in columns {
                match row[lifetime.column] {
                    Some(word @ ..0) if is_on_time => queue.push(word),
                    // Late rows move no clock, so a run of them would wait for ever.
                    Some(word @ ..0) => self.texts.release([(word, 1)]),
                    _ => {}
                }
            }
        }
    }

    pub(crate) fn tick(&mut self, stream: usize, time: i64) {
        self.progress.tick(stream, time);
    }

    /// Notes rows that the engine has taken, and leaves their texts alone.
    pub(crate) fn count(&mut self, rows: &[InputRow]) {
        for run in rows.chunk_by(|a, b| a.0 == b.0) {
            self.progress.count(run[0].0, run.iter().map(|&(_, row)| row));
        }
    }

    /// Notes a change that the engine has taken, and the `mapping` after it.
    pub fn change(&mut self, workload: &Workload, change: Change, mapping: Option<&Mapping>) {
        match change {
            Change::Set { .. } => return,
            Change::Add(plan) => {
                let outputs = |plans: &[Plan]| plans.iter().map(|plan| plan.outputs.len()).sum();
                self.started
                    .insert(plan, (outputs(&workload.plans[..plan])..outputs(&workload.plans[..=plan])).collect());
            }
            Change::Drop(output) => self.started.values_mut().for_each(|outputs| _ = outputs.remove(&output)),
        }
        self.analyse(workload, mapping);
    }

    /// Ends the holds whose time has come. The results so far must have been decoded, or have holds of their own.
    pub fn release(&mut self) {
        for (_, queue) in self.columns.iter_mut().flatten() {
            self.texts.release(queue.advance(&self.progress));
        }
    }

    pub(crate) fn save(&self) -> SavedHolds {
        SavedHolds {
            progress: self.progress.clone(),
            queues: self.columns.iter().flatten().map(|(_, queue)| queue.clone()).collect(),
            open_keys: self.open_keys.iter().map(|open| open.keys.clone()).collect(),
        }
    }

    /// It must have seen the same changes as the one that was saved.
    pub(crate) fn restore(&mut self, saved: SavedHolds) {
        self.progress = saved.progress;
        self.columns.iter_mut().flatten().zip(saved.queues).for_each(|((_, queue), saved)| *queue = saved);
        self.open_keys.iter_mut().zip(saved.open_keys).for_each(|(open, saved)| open.keys = saved);
    }

    /// The plans that run or are still to be added, and those whose state one of these may share.
    fn running(&self, plans: &[Plan]) -> Vec<usize> {
        let has_outputs = |plan| self.started.get(&plan).is_none_or(|outputs| !outputs.is_empty());
        let mut is_running: Vec<bool> = (0..plans.len()).map(has_outputs).collect();
        for (index, plan) in plans.iter().enumerate().rev() {
            if is_running[index] {
                (0..plan.nodes.len()).filter_map(|node| plan.publisher(node)).for_each(|plan| is_running[plan] = true);
            }
        }
        (0..plans.len()).filter(|&plan| is_running[plan]).collect()
    }

    /// Where a column's lifetime changes, its holds start again. Where it is now kept, they are never released.
    fn analyse(&mut self, workload: &Workload, mapping: Option<&Mapping>) {
        let expiries = mapping.map(Mapping::key_expiries).unwrap_or_default();
        let (lifetimes, closings) = text_lifetimes(&workload.plans, &self.running(&workload.plans), &expiries);
        let mut before: Vec<_> = self.columns.iter_mut().flat_map(std::mem::take).collect();
        for lifetime in lifetimes {
            let waits = lifetime.waits.iter().map(|&wait| Milestone::Stream(lifetime.stream, wait));
            let mut queue = Queue::new(waits.chain([Milestone::Rows(self.rows_in_flight)]));
            let place = |lifetime: &TextLifetime| (lifetime.stream, lifetime.column);
            match before.iter().position(|(old, _)| place(old) == place(&lifetime)).map(|at| before.swap_remove(at)) {
                Some((old, theirs)) if old == lifetime => queue = theirs,
                Some((_, theirs)) => queue.take_over(theirs),
                None => {}
            }
            self.columns[lifetime.stream].push((lifetime, queue));
        }

        let mut before = std::mem::take(&mut self.open_keys);
        for closing in closings {
            let is_same = |keys: &OpenKeys| (keys.closing.plan, keys.closing.node) == (closing.plan, closing.node);
            let running = before.iter().position(is_same).map(|at| before.swap_remove(at));
            self.open_keys.push(running.unwrap_or_else(|| OpenKeys::new(closing)));
        }
        for dropped in before {
            let columns = &mut self.columns[dropped.closing.stream];
            dropped.into_holds().for_each(|text| enqueue(columns, text));
        }
    }
}

/// A hold on a column that is kept never ends.
fn enqueue(columns: &mut [(TextLifetime, Queue)], (column, word): Text) {
    columns.iter_mut().filter(|(lifetime, _)| lifetime.column == column).for_each(|(_, queue)| queue.push(word));
}
