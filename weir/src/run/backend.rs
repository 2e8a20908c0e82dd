//! What the host driver, the reference evaluator and the verifier have in common.

use weir_query_mapper::Mapping;
use weir_sql::Word;
use weir_sql::reference::Cause;

use super::Statistics;
use crate::{Change, Full};

/// The index of a stream among the workload's, and a word for each of its used columns.
pub type InputRow<'a> = (usize, &'a [Word]);

/// Takes a result, with the index of its output among the workload's.
pub type Sink<'a> = dyn FnMut(usize, &[Word]) + 'a;

/// The methods are those of [`Run`](super::Run), before their errors are put into words.
pub trait Backend {
    fn push(&mut self, rows: &[InputRow], sink: &mut Sink) -> Result<(), Stop>;
    /// Moves a stream's time on, in its own ticks.
    fn tick(&mut self, stream: usize, time: i64, sink: &mut Sink) -> Result<(), Stop>;
    fn change(&mut self, change: Change, sink: &mut Sink) -> Result<(), Stop>;
    fn flush(&mut self, sink: &mut Sink) -> Result<(), Stop>;
    fn finish(&mut self, sink: &mut Sink) -> Result<(), Stop>;
    fn statistics(&self) -> Statistics;

    /// See [`Transport::wait_until`](crate::transport::Transport::wait_until).
    fn wait_until(&mut self, _cycle: u64, _sink: &mut Sink) -> Result<(), Stop> {
        Ok(())
    }

    /// The results so far have been decoded, or hold their own long texts.
    fn release(&mut self) {}

    /// What runs now, if the backend is an engine.
    fn mapping(&self) -> Option<&Mapping> {
        None
    }
}

#[derive(Debug)]
pub struct Stop {
    pub reason: Reason,
    /// The input row that caused it, counted from 0 over all streams.
    pub row: Option<u64>,
}

#[derive(Debug)]
pub enum Reason {
    /// The plan of this index fails on these rows, whatever runs it.
    Query(usize, Cause),
    /// The engine ran out of room.
    Capacity(Full),
    /// The engine, or the way to it, broke down.
    Engine(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Stop { reason: Reason::Engine(error), row: None }
    }
}
