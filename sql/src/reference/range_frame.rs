//! The rows of a RANGE frame, as a queue of two stacks. No row is ever taken out of a total, so none leaves a trace.

use std::collections::VecDeque;

use super::accumulator::{Accumulator, Total};
use super::row::Time;
use crate::Fault;

#[derive(Clone, Default)]
pub struct RangeFrame {
    times: VecDeque<Time>,
    /// For each of the older rows, the oldest last: the aggregate of it and of the later ones among them.
    older: Vec<Total>,
    /// The newer rows, and their aggregate.
    newer: Vec<Total>,
    of_newer: Total,
}

impl RangeFrame {
    /// Takes a row in, after those that are more than `length` older have left.
    pub fn push(&mut self, aggregate: &Accumulator, (time, row): (Time, Total), length: Time) -> Result<(), Fault> {
        while self.times.pop_front_if(|then| time - *then > length).is_some() {
            if self.older.pop().is_none() {
                for row in std::mem::take(&mut self.newer).iter().skip(1).rev() {
                    self.older.push(aggregate.combine(row, self.older.last().unwrap_or(&Total::Empty))?);
                }
                self.of_newer = Total::Empty;
            }
        }
        self.of_newer = aggregate.combine(&self.of_newer, &row)?;
        self.times.push_back(time);
        self.newer.push(row);
        Ok(())
    }

    pub fn total(&self, aggregate: &Accumulator) -> Result<Total, Fault> {
        aggregate.combine(self.older.last().unwrap_or(&Total::Empty), &self.of_newer)
    }
}
