//! The reference evaluator: what a [`Plan`] means, in plain software, with no limits and no cycles.
//!
//! Each input row, and each move of a clock, is an event. The operators run over it in turn, and put their results into
//! the sequence of events, from which the outputs read theirs. It also measures the state that an engine would need.

mod accumulator;
mod as_of;
mod clock;
mod context;
mod delay;
mod executor;
mod goals;
mod join;
mod lead;
mod matcher;
mod order;
mod over;
mod partial_matches;
mod positional;
mod range_frame;
mod row;
mod row_window;
mod search;
mod session;
mod stages;
mod stateless;
mod terms;
mod time_window;
mod top;
mod whole;

use clock::Clock;
use context::Context;
use order::{Event, Stage};
use row::{END, Row, Time};

use crate::{Fault, Plan, Span, Word, shared_clocks};

/// Why a run stops. The rows that came out before it are right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    pub cause: Cause,
    /// The input row that caused it, counted from 0 over all pushes. The end of the input counts as the last row.
    pub row: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    LateRow,
    /// A stream's time column is NULL.
    NullTime,
    Fault(Fault),
    /// The variable of this `AFTER MATCH SKIP TO` has no row in the match, or has the match's first.
    BadSkip(Span),
}

impl From<Fault> for Cause {
    fn from(fault: Fault) -> Self {
        Cause::Fault(fault)
    }
}

/// What an engine has only so much room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The keys that an operator has seen, NULL among them. In a time window, a key counts once for each pane of the
    /// open windows in which it has a row.
    Keys,
    /// The rows that wait for time to pass or for a partner, that lie within a RANGE frame's reach, or that have
    /// started a match within WITHIN.
    WaitingRows,
    /// The rows of a clock that the watermark has not passed.
    SorterRows,
    /// The rows in the window of one side of a join, or of a top-N.
    JoinRows,
    /// Over all of a pattern's keys. See [`Evaluator::count_partial_matches`].
    PartialMatches,
}

/// Runs a plan over rows in their order on the input link. It must not be used again after a [`Failure`].
pub struct Evaluator<'a> {
    plan: &'a Plan,
    drop_late: bool,
    is_idle: bool,
    /// The publishers whose nodes run although it is idle, and for each node whether it is one of those or feeds one.
    followed: Vec<usize>,
    follows: Vec<bool>,
    context: Context,
    clock_of_stream: Vec<usize>,
    /// Indexed by the clock's number.
    clocks: Vec<Clock>,
    stages: Vec<Stage<'a>>,
    pushed: u64,
    late_rows: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(plan: &'a Plan, drop_late: bool) -> Self {
        Evaluator::among(std::slice::from_ref(plan), 0, drop_late)
    }

    /// For one of several plans that run on one engine, and so share their clocks.
    pub fn among(plans: &'a [Plan], index: usize, drop_late: bool) -> Self {
        let (plan, clock_of_stream) = (&plans[index], shared_clocks(plans));
        let longest_delay = |clock| {
            let streams = plan.streams.iter().zip(&clock_of_stream).filter(|(_, own)| **own == clock);
            streams.map(|(stream, _)| stream.nanoseconds(stream.delay)).max().unwrap_or(0)
        };
        let parameters = plan.parameters.iter().map(|parameter| parameter.default).collect();
        Evaluator {
            plan,
            drop_late,
            is_idle: false,
            followed: Vec::new(),
            follows: vec![false; plan.nodes.len()],
            context: Context {
                parameters,
                word_bits: plan.word_bits,
                row: 0,
                most_partial_matches: 0,
                times_out: true,
            },
            clocks: (0..clock_of_stream.len()).map(|clock| Clock::new(longest_delay(clock))).collect(),
            stages: stages::stages(plan, &clock_of_stream),
            clock_of_stream,
            pushed: 0,
            late_rows: 0,
        }
    }

    /// Takes a row of the stream's used columns, and gives `sink` each result that is now due, with its output.
    pub fn push(&mut self, stream: usize, row: &[Word], sink: &mut impl FnMut(usize, &[Word])) -> Result<(), Failure> {
        let number = self.pushed;
        self.pushed += 1;
        let (declared, clock) = (&self.plan.streams[stream], self.clock_of_stream[stream]);
        let arrival = Row::new(number, row.iter().copied().map(Ok));
        let Some(column) = declared.time_in_row() else { return self.run(clock, Some((stream, arrival)), sink) };
        let time = declared.nanoseconds(row[column].ok_or(Failure { cause: Cause::NullTime, row: number })?);
        if self.clocks[clock].is_late(time, declared.nanoseconds(declared.delay)) {
            self.late_rows += 1;
            return if self.drop_late { Ok(()) } else { Err(Failure { cause: Cause::LateRow, row: number }) };
        }
        self.clocks[clock].hold(time, stream, arrival);
        self.release(clock, self.clocks[clock].watermark(), sink)
    }

    /// Moves a stream's time on, with no row. It is in ticks of the time column, and does nothing unless it is news.
    pub fn tick(&mut self, stream: usize, time: i64, sink: &mut impl FnMut(usize, &[Word])) -> Result<(), Failure> {
        let clock = self.clock_of_stream[stream];
        self.clocks[clock].reach(self.plan.streams[stream].nanoseconds(time));
        self.release(clock, self.clocks[clock].watermark(), sink)
    }

    /// Ends the input, which closes all that is open.
    pub fn finish(&mut self, sink: &mut impl FnMut(usize, &[Word])) -> Result<(), Failure> {
        (0..self.clocks.len()).try_for_each(|clock| self.release(clock, END, sink))
    }

    /// Holds for all that is evaluated from now on.
    pub fn set_parameter(&mut self, index: usize, value: Word) {
        self.context.parameters[index] = value;
    }

    /// While it is idle, its clocks still judge and order the rows, but no operator sees those that they let go.
    pub fn set_idle(&mut self, is_idle: bool) {
        self.is_idle = is_idle;
        self.followed.clear();
        self.note_followed();
    }

    /// From now on, and while it stays idle, the nodes that it shares with this [publisher](Plan::publisher) run.
    pub fn follow(&mut self, publisher: usize) {
        if (0..self.plan.nodes.len()).any(|node| self.plan.publisher(node) == Some(publisher)) {
            self.followed.push(publisher);
            self.note_followed();
        }
    }

    fn note_followed(&mut self) {
        let is_followed = |&node: &usize| self.plan.publisher(node).is_some_and(|own| self.followed.contains(&own));
        self.follows = self.plan.upstream_of((0..self.plan.nodes.len()).filter(is_followed));
        // As yet nothing reads the columns that it will recompute, so their faults are no errors.
        for stage in &mut self.stages {
            if self.plan.nodes[stage.node].operator.works_in_place() {
                stage.carries_faults = self.follows[stage.node];
            }
        }
    }

    pub fn late_rows(&self) -> u64 {
        self.late_rows
    }

    /// Counting them takes far longer than matching, so it is done only when asked for before the first row, and only
    /// until a pattern has had `most`.
    pub fn count_partial_matches(&mut self, most: usize) {
        self.context.most_partial_matches = most;
    }

    /// An engine may have no merge for a pattern's timers. The matches that WITHIN decides then wait for their key's next
    /// row, in all but these patterns: each a plan and a place in it. `own` is this plan. Call it before the first row.
    pub fn time_out_only(&mut self, own: usize, patterns: &[(usize, Span)]) {
        for stage in &mut self.stages {
            let plan = self.plan.publisher(stage.node).unwrap_or(own);
            let is_here =
                |span: Span| span == if plan == own { stage.span } else { Span { file: span.file, ..stage.span } };
            stage.times_out = patterns.iter().any(|&(other, span)| other == plan && is_here(span));
        }
    }

    /// The most that the operator at `span` has held at once. For a sorter, the span is a stream's. Patterns
    /// may share one pool, so the most partial matches of all are added up.
    pub fn peak(&self, state: State, span: Span) -> usize {
        let peak = if state == State::SorterRows {
            let streams = self.plan.streams.iter().zip(&self.clock_of_stream);
            streams.filter(|(stream, _)| stream.span == span).map(|(_, &clock)| self.clocks[clock].peak()).max()
        } else if state == State::PartialMatches {
            Some(self.stages.iter().map(|stage| stage.executor.peak(state)).sum())
        } else {
            self.stages.iter().filter(|stage| stage.span == span).map(|stage| self.peak_of(stage, state)).max()
        };
        peak.unwrap_or(0)
    }

    /// Likewise for an operator that it shares, at a `span` of its publisher's text.
    pub fn shared_peak(&self, publisher: usize, state: State, span: Span) -> usize {
        let shared = self.stages.iter().filter(|stage| self.plan.publisher(stage.node) == Some(publisher));
        let here = shared.filter(|stage| Span { file: span.file, ..stage.span } == span);
        here.map(|stage| self.peak_of(stage, state)).max().unwrap_or(0)
    }

    /// With DISTINCT, any row may take a key.
    fn peak_of(&self, stage: &Stage, state: State) -> usize {
        let has_distinct = state == State::Keys && self.plan.nodes[stage.node].operator.has_distinct();
        if has_distinct { stage.rows } else { stage.executor.peak(state) }
    }

    /// Lets a clock's rows go, up to and including the time `limit`, and then lets that time come.
    fn release(&mut self, clock: usize, limit: Time, sink: &mut impl FnMut(usize, &[Word])) -> Result<(), Failure> {
        while let Some(arrival) = self.clocks[clock].release(limit) {
            self.run(clock, Some(arrival), sink)?;
        }
        if self.clocks[clock].pass(limit) { self.run(clock, None, sink) } else { Ok(()) }
    }

    /// Runs the operators on a clock over a stream's row, or over the passing of time alone.
    fn run(
        &mut self,
        clock: usize,
        arrival: Option<(usize, Row)>,
        sink: &mut impl FnMut(usize, &[Word]),
    ) -> Result<(), Failure> {
        if self.is_idle && self.followed.is_empty() {
            return Ok(());
        }
        let origin = arrival.as_ref().map_or(self.pushed.saturating_sub(1), |(_, row)| row.origin);
        let rows = arrival.and_then(|(stream, row)| Some((self.plan.scan_of(stream)?, row))).into_iter().collect();
        let (mut events, mut next) = (vec![Event { time: self.clocks[clock].progress(), origin, rows }], Vec::new());
        let (mut outcome, runs) = (Ok(()), |node: usize| !self.is_idle || self.follows[node]);
        for stage in self.stages.iter_mut().filter(|stage| stage.clock == clock && runs(stage.node)) {
            // A failure ends the sequence, so one that a later stage meets comes before it.
            outcome = stage.run(&mut events, &mut self.context, &mut next).and(outcome);
            std::mem::swap(&mut events, &mut next);
        }
        for event in events.iter().filter(|_| !self.is_idle) {
            for (index, output) in self.plan.outputs.iter().enumerate() {
                for row in self.plan.branches(output.node).filter_map(|branch| event.row(branch)) {
                    sink(index, &row.words().map_err(|fault| Failure { cause: fault.into(), row: event.origin })?);
                }
            }
        }
        outcome
    }
}
