//! The time that some streams share: it judges lateness and puts their rows in order.

use std::collections::BTreeMap;

use super::row::{Row, START, Time};

pub struct Clock {
    /// The longest delay of its streams.
    delay: Time,
    largest: Time,
    progress: Time,
    /// By time, then arrival, each with its stream.
    waiting: BTreeMap<(Time, u64), (usize, Row)>,
    most_waiting: usize,
}

impl Clock {
    pub fn new(delay: Time) -> Self {
        Clock { delay, largest: START, progress: START, waiting: BTreeMap::new(), most_waiting: 0 }
    }

    /// Judges a row by its own stream's delay.
    pub fn is_late(&self, time: Time, delay: Time) -> bool {
        time < self.largest - delay
    }

    pub fn reach(&mut self, time: Time) {
        self.largest = self.largest.max(time);
    }

    pub fn hold(&mut self, time: Time, stream: usize, row: Row) {
        self.reach(time);
        self.waiting.insert((time, row.origin), (stream, row));
        self.most_waiting = self.most_waiting.max(self.waiting.len());
    }

    /// The most rows that it has held at once. Each counts as it arrives, even if it need not wait.
    pub fn peak(&self) -> usize {
        self.most_waiting
    }

    /// Any row still to come that is earlier than this is late.
    pub fn watermark(&self) -> Time {
        self.largest - self.delay
    }

    /// No row earlier than this will be released.
    pub fn progress(&self) -> Time {
        self.progress
    }

    /// The earliest row that waits, unless it is later than `limit`.
    pub fn release(&mut self, limit: Time) -> Option<(usize, Row)> {
        let earliest = self.waiting.first_entry().filter(|entry| entry.key().0 <= limit)?;
        self.progress = earliest.key().0;
        Some(earliest.remove())
    }

    /// Moves on to `time`, and says whether that is news.
    pub fn pass(&mut self, time: Time) -> bool {
        std::mem::replace(&mut self.progress, time) < time
    }
}
