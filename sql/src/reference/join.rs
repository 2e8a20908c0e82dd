//! Joins over an interval, whose rows come in time order, over windows of rows, or over all rows.

use std::collections::{HashMap, VecDeque};

use super::context::Context;
use super::executor::Executor;
use super::row::{Key, Row, Time, TimeColumn};
use super::{Cause, State};
use crate::{Fault, Join, JoinWindow, Program, Value};

/// An arriving row meets its partners oldest first, with the leftmost input varying slowest.
pub struct JoinExecutor<'a> {
    window: &'a JoinWindow,
    conditions: Program,
    sides: Vec<Side>,
    /// The most rows in one side's window.
    peak: usize,
}

/// The rows in one input's window.
struct Side {
    keys: Program,
    time: TimeColumn,
    arrivals: VecDeque<(Time, Option<Key>)>,
    rows: HashMap<Key, VecDeque<Row>>,
}

impl Side {
    fn insert(&mut self, key: Option<Key>, row: Row) {
        self.arrivals.push_back((self.time.of(&row), key.clone()));
        if let Some(key) = key {
            self.rows.entry(key).or_default().push_back(row);
        }
    }

    fn forget_oldest(&mut self, count: usize) {
        for key in self.arrivals.drain(..count).filter_map(|(_, key)| key) {
            if self.rows.get_mut(&key).is_some_and(|rows| rows.pop_front().is_some() && rows.is_empty()) {
                self.rows.remove(&key);
            }
        }
    }

    fn forget_before(&mut self, time: Time) {
        self.forget_oldest(self.arrivals.partition_point(|(then, _)| *then < time));
    }
}

impl<'a> JoinExecutor<'a> {
    pub fn new(join: &'a Join, times: Vec<TimeColumn>) -> Self {
        let side = |(index, time): (usize, _)| {
            let keys = Program::new(join.keys.get(index).into_iter().flatten());
            Side { keys, time, arrivals: VecDeque::new(), rows: HashMap::new() }
        };
        let sides = times.into_iter().enumerate().map(side).collect();
        JoinExecutor { window: &join.window, conditions: Program::new(&join.conditions), sides, peak: 0 }
    }

    /// Tries every combination of `row` with a row of `key` from each other side.
    fn meet(&self, side: usize, row: &Row, key: &Key, context: &Context, out: &mut Vec<Row>) -> Result<(), Fault> {
        let alone = VecDeque::from([row.clone()]);
        let candidates = |index: usize| if index == side { Some(&alone) } else { self.sides[index].rows.get(key) };
        let Some(lists) = (0..self.sides.len()).map(candidates).collect::<Option<Vec<_>>>() else { return Ok(()) };
        let mut picks = vec![0; lists.len()];
        loop {
            let picked = |index: usize| &lists[index][picks[index]];
            if self.in_interval(picked(0), picked(1)) {
                let values: Vec<Value> = (0..lists.len()).flat_map(|i| picked(i).values.iter().copied()).collect();
                if all_hold(context.values(&self.conditions, &values))? {
                    out.push(Row::new(row.origin, values));
                }
            }
            let Some(moved) = (0..lists.len()).rfind(|&i| picks[i] + 1 < lists[i].len()) else { return Ok(()) };
            picks[moved] += 1;
            picks[moved + 1..].fill(0);
        }
    }

    fn in_interval(&self, left: &Row, right: &Row) -> bool {
        let &JoinWindow::Interval { low, high } = self.window else { return true };
        let time = self.sides[0].time;
        (time.ticks(low)..=time.ticks(high)).contains(&(self.sides[1].time.of(right) - time.of(left)))
    }
}

/// As And: a false condition hides the faults of the others.
fn all_hold(conditions: Vec<Value>) -> Result<bool, Fault> {
    if conditions.contains(&Ok(Some(0))) {
        return Ok(false);
    }
    conditions.into_iter().try_fold(true, |all, condition| Ok(condition?.is_some() && all))
}

impl Executor for JoinExecutor<'_> {
    fn take(&mut self, side: usize, row: &Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        // A key with a NULL in it joins nothing.
        let key = Some(context.key(&self.sides[side].keys, row)?).filter(|key| !key.contains(&None));
        match self.window {
            &JoinWindow::Interval { low, high } => {
                let time = self.sides[side].time;
                self.sides[0].forget_before(time.of(row) - time.ticks(high.max(0)));
                self.sides[1].forget_before(time.of(row) + time.ticks(low.min(0)));
            }
            JoinWindow::Unbounded => {}
            JoinWindow::Rows(sizes) => {
                let own = &mut self.sides[side];
                own.forget_oldest((own.arrivals.len() + 1).saturating_sub(sizes[side]));
            }
        }
        self.sides[side].insert(key.clone(), row.clone());
        self.peak = self.peak.max(self.sides[side].arrivals.len());
        Ok(key.map_or(Ok(()), |key| self.meet(side, row, &key, context, out))?)
    }

    fn peak(&self, state: State) -> usize {
        if state == State::JoinRows { self.peak } else { 0 }
    }
}
