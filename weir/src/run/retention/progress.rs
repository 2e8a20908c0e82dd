//! How far the input has come, in rows and in time, as the engine's input judges it.

use serde::{Deserialize, Serialize};
use weir_sql::{Plan, Wait, Word, shared_clocks};

use crate::run::InputRow;

/// Before any time, and safe to add to.
const START: i128 = i128::MIN / 2;

/// Some further progress.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Milestone {
    Stream(usize, Wait),
    /// Over all streams.
    Rows(u64),
}

/// Late rows count for nothing.
#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    streams: Vec<StreamProgress>,
    /// The largest time on each, in nanoseconds.
    clocks: Vec<i128>,
    rows: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct StreamProgress {
    clock: usize,
    /// The time's place in a row, and the nanoseconds in its tick and in its watermark's delay.
    time: Option<(usize, i128, i128)>,
    rows: u64,
}

impl Progress {
    pub fn new(plans: &[Plan]) -> Self {
        let streams = plans[0].streams.iter().zip(shared_clocks(plans)).map(|(stream, clock)| {
            let time = stream.time_in_row().map(|at| (at, stream.nanoseconds(1), stream.nanoseconds(stream.delay)));
            StreamProgress { clock, time, rows: 0 }
        });
        Progress { streams: streams.collect(), clocks: vec![START; plans[0].streams.len()], rows: 0 }
    }

    /// Returns how many of a stream's rows the engine neither drops nor refuses for their times.
    #[inline]
    pub fn count<'a>(&mut self, stream: usize, rows: impl IntoIterator<Item = &'a [Word]>) -> u64 {
        let stream = &mut self.streams[stream];
        let mut clock = self.clocks[stream.clock];
        let is_on_time = |row: &&[Word]| {
            let Some((at, tick, delay)) = stream.time else { return true };
            match row[at].map(|ticks| i128::from(ticks) * tick) {
                Some(time) if time >= clock => clock = time,
                time => return time.is_some_and(|time| time + delay >= clock),
            }
            true
        };
        let count = rows.into_iter().filter(is_on_time).count() as u64;
        self.clocks[stream.clock] = clock;
        stream.rows += count;
        self.rows += count;
        count
    }

    pub fn tick(&mut self, stream: usize, ticks: i64) {
        if let StreamProgress { clock, time: Some((_, tick, _)), .. } = self.streams[stream] {
            self.clocks[clock] = self.clocks[clock].max(i128::from(ticks) * tick);
        }
    }

    /// In nanoseconds. All rows of a stream with no time column have the same.
    pub fn time(&self, (stream, row): InputRow) -> i128 {
        self.streams[stream].time.and_then(|(at, tick, _)| Some(i128::from(row[at]?) * tick)).unwrap_or(START)
    }

    /// No further row of the stream has an earlier time.
    pub fn watermark(&self, stream: usize) -> i128 {
        let stream = &self.streams[stream];
        stream.time.map_or(START, |(.., delay)| self.clocks[stream.clock] - delay)
    }

    /// The count or the clock by which a milestone is measured.
    pub fn position(&self, milestone: Milestone) -> i128 {
        match milestone {
            Milestone::Stream(stream, Wait::Rows(_)) => self.streams[stream].rows.into(),
            Milestone::Stream(stream, Wait::Time(_)) => self.clocks[self.streams[stream].clock],
            Milestone::Rows(_) => self.rows.into(),
        }
    }

    /// The position at which a wait that begins now is over.
    pub fn deadline(&self, milestone: Milestone) -> i128 {
        self.position(milestone)
            + match milestone {
                Milestone::Stream(_, Wait::Rows(rows)) | Milestone::Rows(rows) => rows.into(),
                Milestone::Stream(_, Wait::Time(nanoseconds)) => nanoseconds + 1,
            }
    }
}
