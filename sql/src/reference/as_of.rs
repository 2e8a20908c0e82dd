//! ASOF joins.

use std::collections::{HashMap, VecDeque};

use super::context::Context;
use super::executor::Executor;
use super::row::{Key, Row, START, Time, TimeColumn};
use super::{Cause, State};
use crate::{AsOf, Program};

/// A left row comes only when its time has, and after every right row that it may meet.
pub struct AsOfExecutor {
    keys: [Program; 2],
    right_time: TimeColumn,
    /// How much later than a right row a left row must be to meet it, if time counts.
    gap: Option<Time>,
    /// What stands in for a missing partner, in an outer join.
    nulls: Option<Row>,
    progress: Time,
    /// Right rows that no left row may meet yet, each with the time from which one may.
    waiting: VecDeque<(Time, Key, Row)>,
    most_waiting: usize,
    latest: HashMap<Key, Row>,
}

impl AsOfExecutor {
    pub fn new(as_of: &AsOf, right_time: TimeColumn, right_columns: usize) -> Self {
        AsOfExecutor {
            keys: as_of.keys.each_ref().map(Program::new),
            right_time,
            gap: as_of.offset.map(|offset| -right_time.ticks(offset)),
            nulls: as_of.outer.then(|| Row::new(0, vec![Ok(None); right_columns])),
            progress: START,
            waiting: VecDeque::new(),
            most_waiting: 0,
            latest: HashMap::new(),
        }
    }

    fn admit_waiting(&mut self) {
        let due = self.waiting.partition_point(|(from, ..)| *from <= self.progress);
        self.latest.extend(self.waiting.drain(..due).map(|(_, key, row)| (key, row)));
    }
}

impl Executor for AsOfExecutor {
    fn take(&mut self, side: usize, row: &Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let key = context.key(&self.keys[side], row)?;
        if side == 0 {
            let partner = self.latest.get(&key).filter(|_| !key.contains(&None)).or(self.nulls.as_ref());
            out.extend(partner.map(|partner| row.extended(partner.values.iter().copied())));
        } else {
            self.waiting.push_back((self.gap.map_or(START, |gap| self.right_time.of(row) + gap), key, row.clone()));
            self.admit_waiting();
            self.most_waiting = self.most_waiting.max(self.waiting.len());
        }
        Ok(())
    }

    fn advance(&mut self, progress: Time, _: &Context, _: &mut Vec<(Time, Row)>) -> Result<(), Cause> {
        self.progress = self.progress.max(progress);
        self.admit_waiting();
        Ok(())
    }

    fn peak(&self, state: State) -> usize {
        match state {
            State::Keys => self.latest.len(),
            State::WaitingRows => self.most_waiting,
            _ => 0,
        }
    }
}
