//! Joins. Those by time get their rows merged in time order.

use std::collections::{HashMap, VecDeque};

use super::Cause;
use super::stage::{Context, END, Key, Row, Stage, Time, TimeColumn};
use crate::{AsOf, Fault, Join, JoinWindow, Program, Value};

/// `None` for a key with a NULL in it, which joins nothing.
fn join_key(keys: &Program, row: &Row, context: &Context) -> Result<Option<Key>, Fault> {
    Ok(Some(context.key(keys, row)?).filter(|key| !key.contains(&None)))
}

/// An arriving row meets its partners oldest first, with the leftmost input varying slowest.
pub struct JoinStage<'a> {
    window: &'a JoinWindow,
    conditions: Program,
    sides: Vec<Side>,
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

impl<'a> JoinStage<'a> {
    pub fn new(join: &'a Join, times: Vec<TimeColumn>) -> Self {
        let side = |(index, time): (usize, _)| {
            let keys = Program::new(join.keys.get(index).into_iter().flatten());
            Side { keys, time, arrivals: VecDeque::new(), rows: HashMap::new() }
        };
        let sides = times.into_iter().enumerate().map(side).collect();
        JoinStage { window: &join.window, conditions: Program::new(&join.conditions), sides }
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

impl Stage for JoinStage<'_> {
    fn take(&mut self, side: usize, row: Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let key = join_key(&self.sides[side].keys, &row, context)?;
        match self.window {
            &JoinWindow::Interval { low, high } => {
                let time = self.sides[side].time;
                self.sides[0].forget_before(time.of(&row) - time.ticks(high));
                self.sides[1].forget_before(time.of(&row) + time.ticks(low));
            }
            JoinWindow::Rows(sizes) => {
                for (side, size) in self.sides.iter_mut().zip(sizes) {
                    side.forget_oldest(side.arrivals.len().saturating_sub(*size));
                }
            }
        }
        if let Some(key) = &key {
            self.meet(side, &row, key, context, out)?;
        }
        self.sides[side].insert(key, row);
        Ok(())
    }
}

pub struct AsOfStage {
    keys: [Program; 2],
    /// What stands in for a missing partner, in an outer join.
    nulls: Option<Row>,
    latest: HashMap<Key, Row>,
}

impl AsOfStage {
    pub fn new(as_of: &AsOf, right_columns: usize) -> Self {
        let nulls = as_of.outer.then(|| Row::new(0, vec![Ok(None); right_columns]));
        AsOfStage { keys: as_of.keys.each_ref().map(Program::new), nulls, latest: HashMap::new() }
    }
}

impl Stage for AsOfStage {
    fn take(&mut self, side: usize, row: Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let key = join_key(&self.keys[side], &row, context)?;
        if side == 0 {
            let partner = key.and_then(|key| self.latest.get(&key)).or(self.nulls.as_ref());
            out.extend(partner.map(|partner| row.extended(partner.values.iter().copied())));
        } else if let Some(key) = key {
            self.latest.insert(key, row);
        }
        Ok(())
    }
}

pub struct Positional {
    left_time: TimeColumn,
    waiting: [VecDeque<Row>; 2],
}

impl Positional {
    pub fn new(left_time: TimeColumn) -> Self {
        Positional { left_time, waiting: Default::default() }
    }
}

impl Stage for Positional {
    fn take(&mut self, side: usize, row: Row, _: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        match self.waiting[1 - side].pop_front() {
            Some(partner) => {
                let [left, right] = if side == 0 { [&row, &partner] } else { [&partner, &row] };
                out.push(Row::new(row.origin, left.values.iter().chain(right.values.iter()).copied()));
            }
            None => self.waiting[side].push_back(row),
        }
        Ok(())
    }

    fn advance(&mut self, progress: Time, _: &Context, _: &mut Vec<Row>) -> Result<Time, Cause> {
        let oldest = self.waiting[0].front().filter(|_| progress < END);
        Ok(oldest.map_or(progress, |row| self.left_time.of(row).min(progress)))
    }
}
