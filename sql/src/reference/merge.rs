//! Merges inputs by time: a row waits until no other input can still bring one that goes before it.

use std::collections::VecDeque;

use super::stage::{END, Row, START, Time, TimeColumn};

/// The order of rows with equal times.
#[derive(Clone, Copy)]
pub enum Ties {
    Arrival,
    SideFirst(usize),
}

pub struct Merge {
    ties: Ties,
    inputs: Vec<Input>,
    arrivals: u64,
}

struct Input {
    time: TimeColumn,
    /// Each with the number of its arrival.
    waiting: VecDeque<(u64, Row)>,
    progress: Time,
}

impl Merge {
    pub fn new(ties: Ties, times: Vec<TimeColumn>) -> Self {
        let inputs = times.into_iter().map(|time| Input { time, waiting: VecDeque::new(), progress: START }).collect();
        Merge { ties, inputs, arrivals: 0 }
    }

    pub fn push(&mut self, side: usize, row: Row) {
        self.inputs[side].waiting.push_back((self.arrivals, row));
        self.arrivals += 1;
    }

    /// No row earlier than `progress` will be pushed on that side.
    pub fn promise(&mut self, side: usize, progress: Time) {
        self.inputs[side].progress = progress;
    }

    /// The next row and its side, if it is here.
    pub fn pop(&mut self) -> Option<(usize, Row)> {
        let side = (0..self.inputs.len()).min_by_key(|&side| self.next_place(side))?;
        self.inputs[side].waiting.pop_front().map(|(_, row)| (side, row))
    }

    /// No row earlier than this will be popped.
    pub fn progress(&self) -> Time {
        (0..self.inputs.len()).map(|side| self.next_place(side).0).min().unwrap_or(END)
    }

    /// The earliest place in the merged order that a side's next row can have.
    fn next_place(&self, side: usize) -> (Time, u64) {
        let Input { time, waiting, progress } = &self.inputs[side];
        let (time, arrival) = waiting.front().map_or((*progress, u64::MAX), |(arrival, row)| (time.of(row), *arrival));
        match self.ties {
            Ties::Arrival => (time, arrival),
            Ties::SideFirst(first) => (time, (side != first).into()),
        }
    }
}
