//! How far the input has come, in rows and in time, as the engine's input judges it.

use serde::{Deserialize, Serialize};
use weir_sql::{Plan, Wait, shared_clocks};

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

    /// False if the engine drops or refuses the row for its time.
    #[inline]
    pub fn count(&mut self, (stream, row): InputRow) -> bool {
        let stream = &mut self.streams[stream];
        if let Some((at, tick, delay)) = stream.time {
            let clock = &mut self.clocks[stream.clock];
            match row[at].map(|ticks| i128::from(ticks) * tick) {
                Some(time) if time + delay >= *clock => *clock = time.max(*clock),
                _ => return false,
            }
        }
        stream.rows += 1;
        self.rows += 1;
        true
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
