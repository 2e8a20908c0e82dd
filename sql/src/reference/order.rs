//! The one order of a query's rows, as `docs/order.md` states it: each operator in turn reads a sequence of events,
//! and puts its own rows into it.

use super::context::Context;
use super::executor::Executor;
use super::row::{END, Row, Time};
use super::{Cause, Failure};
use crate::{NodeId, Span};

/// Says whose a row is: a node's index, or a further number for a delay.
pub type Source = usize;

/// One place in the sequence. The rows in it, at most one of each source, are simultaneous.
pub struct Event {
    /// The clock has come at least so far.
    pub time: Time,
    /// The input row that brought it about.
    pub origin: u64,
    pub rows: Vec<(Source, Row)>,
}

impl Event {
    fn of(time: Time, source: Source, row: Row) -> Self {
        Event { time, origin: row.origin, rows: vec![(source, row)] }
    }

    pub fn row(&self, source: Source) -> Option<&Row> {
        self.rows.iter().rev().find(|(own, _)| *own == source).map(|(_, row)| row)
    }
}

/// Where an operator puts the rows that an event causes at once.
#[derive(Clone, Copy, PartialEq)]
pub enum Insertion {
    /// Into that event. If it holds rows of several inputs, all but the leftmost are first moved to just after it.
    InPlace,
    /// Into that event, whose rows it reads from right to left: the left row sees the right.
    Lookup,
    /// Each into an event of its own, just after.
    After,
}

/// An executor, and how it is tied into the sequence.
pub struct Stage<'a> {
    pub executor: Box<dyn Executor + 'a>,
    pub inputs: Vec<Source>,
    pub source: Source,
    /// The plan's node that it works for.
    pub node: NodeId,
    pub span: Span,
    pub clock: usize,
    /// How far the time that it reads is behind the clock.
    pub lag: Time,
    pub insertion: Insertion,
    /// A faulty value in a row that it takes is not yet an error.
    pub carries_faults: bool,
    /// A match comes out as soon as its WITHIN is over.
    pub times_out: bool,
    /// How many it has taken.
    pub rows: usize,
}

impl Stage<'_> {
    /// Moves `events` to `out`, with its own rows among them. On a failure, `out` has all that comes before it.
    pub fn run(&mut self, events: &mut Vec<Event>, context: &mut Context, out: &mut Vec<Event>) -> Result<(), Failure> {
        context.times_out = self.times_out;
        for event in events.drain(..) {
            let origin = event.origin;
            context.row = origin;
            let outcome = self.advance(event.time, context, out).and_then(|()| self.take(event, context, out));
            outcome.map_err(|cause| Failure { cause, row: origin })?;
        }
        Ok(())
    }

    /// Rows that have waited go just before the event that shows them to be due.
    fn advance(&mut self, time: Time, context: &Context, out: &mut Vec<Event>) -> Result<(), Cause> {
        let mut due = Vec::new();
        let outcome = self.executor.advance(if time == END { END } else { time - self.lag }, context, &mut due);
        out.extend(due.into_iter().map(|(time, row)| Event::of(time + self.lag, self.source, row)));
        outcome
    }

    fn take(&mut self, mut event: Event, context: &Context, out: &mut Vec<Event>) -> Result<(), Cause> {
        let row_of = |(side, &input)| Some((side, event.row(input)?.clone()));
        let mut arrivals: Vec<(usize, Row)> = self.inputs.iter().enumerate().filter_map(row_of).collect();
        self.rows += arrivals.len();
        if !self.carries_faults {
            arrivals.iter().try_for_each(|(_, row)| row.words().map(drop))?;
        }
        let in_place = match self.insertion {
            Insertion::InPlace => arrivals.len().min(1),
            Insertion::Lookup => arrivals.len(),
            Insertion::After => 0,
        };
        let mut rows = Vec::new();
        for (side, row) in arrivals.drain(..in_place).rev() {
            self.executor.take(side, &row, context, &mut rows)?;
        }
        event.rows.extend(rows.drain(..).map(|row| (self.source, row)));
        let time = event.time;
        out.push(event);
        let outcome = arrivals.iter().try_for_each(|(side, row)| self.executor.take(*side, row, context, &mut rows));
        out.extend(rows.into_iter().map(|row| Event::of(time, self.source, row)));
        outcome
    }
}
