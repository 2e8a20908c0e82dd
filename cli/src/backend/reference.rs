//! The reference evaluator as a backend: one evaluator for each plan.

use std::ops::Range;

use weir_files::Rows;
use weir_sql::Word;
use weir_sql::reference::{Evaluator, Failure};

use super::{Backend, Reason, Sink, Statistics, Stop};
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
    /// The input rows before it started, once it has.
    start: Option<u64>,
}

impl<'a> Reference<'a> {
    pub fn new(workload: &'a Workload, drop_late: bool) -> Self {
        let (mut runners, mut outputs) = (vec![], 0..0);
        for plan in &workload.plans {
            outputs = outputs.end..outputs.end + plan.outputs.len();
            let start = runners.is_empty().then_some(0);
            runners.push(Runner { evaluator: Evaluator::new(plan, drop_late), outputs: outputs.clone(), start });
        }
        Self { runners, is_dropped: vec![false; outputs.end], rows: 0 }
    }

    /// Takes rows of the workload's streams.
    pub fn send<'r>(
        &mut self,
        mut rows: impl Iterator<Item = (usize, &'r [Word])>,
        sink: &mut Sink,
    ) -> Result<(), Stop> {
        rows.try_for_each(|row| {
            self.rows += 1;
            self.step(Some(row), sink)
        })
    }

    /// Gives a row, or with `None` the end of the input, to each plan that has started and still has an output.
    fn step(&mut self, row: Option<(usize, &[Word])>, sink: &mut Sink) -> Result<(), Stop> {
        for (plan, Runner { evaluator, outputs, start }) in self.runners.iter_mut().enumerate() {
            let is_dropped = &self.is_dropped[outputs.clone()];
            let Some(start) = start.filter(|_| is_dropped.contains(&false)) else { continue };
            let mut sink = |output: usize, row: &[Word]| {
                if !is_dropped[output] {
                    sink(outputs.start + output, row);
                }
            };
            let outcome = match row {
                Some((stream, words)) => evaluator.push(stream, words, &mut sink),
                None => evaluator.finish(&mut sink),
            };
            outcome.map_err(|Failure { cause, row }| Stop {
                reason: Reason::Query(plan, cause),
                row: Some(start + row),
            })?;
        }
        Ok(())
    }
}

impl Backend for Reference<'_> {
    fn push(&mut self, rows: &Rows, sink: &mut Sink) -> Result<(), Stop> {
        self.send(rows.iter(), sink)
    }

    fn change(&mut self, change: Change, _: &mut Sink) -> Result<(), Stop> {
        match change {
            Change::Set { parameter, value } => {
                self.runners.iter_mut().for_each(|runner| runner.evaluator.set_parameter(parameter, value));
            }
            Change::Add(plan) => self.runners[plan].start = Some(self.rows),
            Change::Drop(output) => self.is_dropped[output] = true,
        }
        Ok(())
    }

    /// The evaluator holds back nothing that is certain.
    fn drain(&mut self, _: &mut Sink) -> Result<(), Stop> {
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        self.step(None, sink)
    }

    /// Every plan judges the same rows, so a late one counts once.
    fn statistics(&self) -> Statistics {
        let late_rows = self.runners.iter().map(|runner| runner.evaluator.late_rows()).max().unwrap_or(0);
        Statistics { engine: "reference".to_owned(), late_rows, hardware: None }
    }
}
