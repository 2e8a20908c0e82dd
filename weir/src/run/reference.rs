//! The reference evaluator as a backend: one evaluator for each plan.

use std::ops::Range;

use weir_query_mapper::Mapping;
use weir_sql::Word;
use weir_sql::reference::{Evaluator, Failure};

use super::{Backend, InputRow, Reason, Sink, Statistics, Stop};
use crate::error::Capacity;
use crate::{Change, Workload};

pub struct Reference<'a> {
    runners: Vec<Runner<'a>>,
    /// For each of the workload's outputs.
    is_dropped: Vec<bool>,
    rows: u64,
}

struct Runner<'a> {
    evaluator: Evaluator<'a>,
    outputs: Range<usize>,
    has_started: bool,
}

impl<'a> Reference<'a> {
    pub fn new(workload: &'a Workload) -> Self {
        let (mut runners, mut outputs) = (vec![], 0..0);
        for plan in &workload.plans {
            outputs = outputs.end..outputs.end + plan.outputs.len();
            let mut evaluator = Evaluator::among(&workload.plans, runners.len(), workload.drops_late);
            evaluator.set_idle(true);
            runners.push(Runner { evaluator, outputs: outputs.clone(), has_started: false });
        }
        let mut reference = Self { runners, is_dropped: vec![false; outputs.end], rows: 0 };
        reference.start(0);
        reference
    }

    /// A subscriber has its own copy of the state that it shares, which must start with its publisher.
    fn start(&mut self, plan: usize) {
        self.runners[plan].has_started = true;
        self.runners[plan].evaluator.set_idle(false);
        self.runners.iter_mut().filter(|runner| !runner.has_started).for_each(|runner| runner.evaluator.follow(plan));
    }

    /// See [`Evaluator::count_partial_matches`].
    pub fn count_partial_matches(&mut self, most: usize) {
        self.runners.iter_mut().for_each(|runner| runner.evaluator.count_partial_matches(most));
    }

    /// Lets out matches when this mapping does. See [`Evaluator::time_out_only`].
    pub fn follow(&mut self, workload: &Workload, mapping: &Mapping) -> anyhow::Result<()> {
        let patterns: Vec<_> = workload.rehearse(mapping)?.iter().flat_map(Mapping::timed_patterns).collect();
        self.runners.iter_mut().enumerate().for_each(|(plan, runner)| runner.evaluator.time_out_only(plan, &patterns));
        Ok(())
    }

    /// The most that has been held so far of what this capacity bounds.
    pub fn peak(&self, Capacity { plan, span, state, .. }: Capacity) -> usize {
        let shared = self.runners.iter().map(|runner| runner.evaluator.shared_peak(plan, state, span));
        shared.fold(self.runners[plan].evaluator.peak(state, span), usize::max)
    }

    /// Every plan takes each step, since all share the engine's clocks.
    fn step(
        &mut self,
        sink: &mut Sink,
        step: impl Fn(&mut Evaluator, &mut Sink) -> Result<(), Failure>,
    ) -> Result<(), Stop> {
        for (plan, Runner { evaluator, outputs, .. }) in self.runners.iter_mut().enumerate() {
            let is_dropped = &self.is_dropped[outputs.clone()];
            let mut sink = |output: usize, row: &[Word]| {
                if !is_dropped[output] {
                    sink(outputs.start + output, row);
                }
            };
            step(evaluator, &mut sink)
                .map_err(|Failure { cause, row }| Stop { reason: Reason::Query(plan, cause), row: Some(row) })?;
        }
        Ok(())
    }
}

impl Backend for Reference<'_> {
    fn push(&mut self, rows: &[InputRow], sink: &mut Sink) -> Result<(), Stop> {
        rows.iter().try_for_each(|&(stream, row)| {
            self.rows += 1;
            self.step(sink, |evaluator, mut sink| evaluator.push(stream, row, &mut sink))
        })
    }

    fn tick(&mut self, stream: usize, time: i64, sink: &mut Sink) -> Result<(), Stop> {
        self.step(sink, |evaluator, mut sink| evaluator.tick(stream, time, &mut sink))
    }

    fn change(&mut self, change: Change, _: &mut Sink) -> Result<(), Stop> {
        match change {
            Change::Set { parameter, value } => {
                self.runners.iter_mut().for_each(|runner| runner.evaluator.set_parameter(parameter, value));
            }
            Change::Add(plan) => self.start(plan),
            Change::Drop(output) => self.is_dropped[output] = true,
        }
        let has_ended = |runner: &&mut Runner| !self.is_dropped[runner.outputs.clone()].contains(&false);
        self.runners.iter_mut().filter(has_ended).for_each(|runner| runner.evaluator.set_idle(true));
        Ok(())
    }

    /// The evaluator holds back nothing that is due.
    fn flush(&mut self, _: &mut Sink) -> Result<(), Stop> {
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        self.step(sink, |evaluator, mut sink| evaluator.finish(&mut sink))
    }

    /// Every plan judges the same rows, so a late one counts once.
    fn statistics(&self) -> Statistics {
        let late_rows = self.runners.iter().map(|runner| runner.evaluator.late_rows()).max().unwrap_or(0);
        Statistics { engine: "reference".to_owned(), rows_in: self.rows, late_rows, hardware: None, operators: None }
    }
}
