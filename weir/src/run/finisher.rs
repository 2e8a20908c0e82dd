//! What the host does to the engine's rows to make them results: text functions, and a last ORDER BY.

use std::cmp::Ordering;

use weir_files::{HeldTexts, Texts};
use weir_query_mapper::Mapping;
use weir_sql::reference::Cause;
use weir_sql::{Dictionary, Finish, HostProgram, Sort, SortKey, Word};

use super::{Backend, InputRow, Reason, Sink, Statistics, Stop};
use crate::error::describe;
use crate::{Change, Workload};

/// Finishes the rows of each output that has a [`Finish`], and passes the others on.
pub struct Finisher {
    texts: Texts,
    outputs: Vec<Option<Unfinished>>,
    /// The long texts of the results so far.
    given: HeldTexts,
}

struct Unfinished {
    plan: usize,
    finish: Finish,
    program: HostProgram,
    /// Those of a result.
    text_columns: Vec<usize>,
    /// The rows that wait for the sort, each with its long texts.
    waiting: Vec<(Vec<Word>, HeldTexts)>,
}

impl Finisher {
    /// For all the workload's outputs.
    pub fn new(workload: &Workload) -> Self {
        let mut finisher =
            Finisher { texts: workload.texts.clone(), outputs: vec![], given: HeldTexts::new(&workload.texts) };
        finisher.extend(workload);
        finisher
    }

    /// Takes on the outputs that the workload has gained.
    pub(crate) fn extend(&mut self, workload: &Workload) {
        let outputs = workload
            .plans
            .iter()
            .enumerate()
            .flat_map(|(index, plan)| plan.outputs.iter().map(move |output| (index, output)));
        let unfinished = |(plan, output): (usize, &weir_sql::Output)| {
            let finish = output.finish.clone()?;
            let keys = finish.sort.iter().flat_map(|sort| &sort.keys).map(|key| (key.value, &key.column));
            let texts = finish.columns.iter().enumerate().chain(keys).filter(|(_, column)| column.ty.is_text());
            let (text_columns, program) =
                (texts.map(|(at, _)| at).collect(), HostProgram::new(&finish.values, workload.plans[plan].word_bits));
            Some(Unfinished { plan, finish, program, text_columns, waiting: vec![] })
        };
        self.outputs.extend(outputs.skip(self.outputs.len()).map(unfinished));
    }

    /// Takes a row of the engine's.
    pub fn take(&mut self, output: usize, row: &[Word], workload: &Workload, sink: &mut Sink) -> anyhow::Result<()> {
        self.row(output, row, sink).map_err(|stop| describe(stop, workload, |_| None))
    }

    fn row(&mut self, output: usize, row: &[Word], sink: &mut Sink) -> Result<(), Stop> {
        let Some(own) = &mut self.outputs[output] else {
            sink(output, row);
            return Ok(());
        };
        let values: Result<Vec<Word>, _> =
            own.program.evaluate(row, &mut self.texts.dictionary()).into_iter().collect();
        let mut held = HeldTexts::new(&self.texts);
        if let Ok(values) = &values {
            if own.finish.sort.is_some() { &mut held } else { &mut self.given }
                .hold(own.text_columns.iter().map(|&at| values[at]));
        }
        own.program.release(&mut self.texts.dictionary());
        let values =
            values.map_err(|fault| Stop { reason: Reason::Query(own.plan, Cause::Fault(fault)), row: None })?;
        match &own.finish.sort {
            None => sink(output, &values),
            Some(sort) => {
                own.waiting.push((values, held));
                if own.waiting.len() / 2 > sort.rows.end {
                    keep_first(&mut own.waiting, sort, &self.texts);
                }
            }
        }
        Ok(())
    }

    /// Runs a step of a backend. The first row that cannot be finished is the error, and no later one comes out.
    pub(crate) fn during(
        &mut self,
        sink: &mut Sink,
        step: impl FnOnce(&mut Sink) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if self.outputs.iter().all(Option::is_none) {
            return step(sink);
        }
        let mut own = Ok(());
        let theirs = step(&mut |output, row| {
            if own.is_ok() {
                own = self.row(output, row, sink);
            }
        });
        own.and(theirs)
    }

    /// Gives the sorted results, once the input has ended.
    pub fn end(&mut self, sink: &mut Sink) {
        for (output, own) in self.outputs.iter_mut().enumerate() {
            let Some(Unfinished { finish: Finish { columns, sort: Some(sort), .. }, waiting, text_columns, .. }) = own
            else {
                continue;
            };
            keep_first(waiting, sort, &self.texts);
            for (row, _held) in waiting.drain(..).skip(sort.rows.start) {
                self.given.hold(text_columns.iter().map(|&at| row[at]));
                sink(output, &row[..columns.len()]);
            }
        }
    }

    /// Like its open windows, the rows that a dropped output has yet to sort are lost.
    pub(crate) fn change(&mut self, change: Change) {
        if let Change::Drop(output) = change {
            self.outputs[output] = None;
        }
    }

    /// For each output, the rows that wait for its sort.
    pub(crate) fn save(&self) -> Vec<Vec<Vec<Word>>> {
        let rows =
            |own: &Option<Unfinished>| own.iter().flat_map(|own| &own.waiting).map(|(row, _)| row.clone()).collect();
        self.outputs.iter().map(rows).collect()
    }

    pub(crate) fn restore(&mut self, saved: Vec<Vec<Vec<Word>>>) {
        for (own, rows) in self.outputs.iter_mut().zip(saved).filter_map(|(own, rows)| Some((own.as_mut()?, rows))) {
            for row in rows {
                let mut held = HeldTexts::new(&self.texts);
                held.hold(own.text_columns.iter().map(|&at| row[at]));
                own.waiting.push((row, held));
            }
        }
    }

    /// Lets the long texts of the results so far go.
    pub fn release(&mut self) {
        self.given = HeldTexts::new(&self.texts);
    }
}

fn keep_first(rows: &mut Vec<(Vec<Word>, HeldTexts)>, sort: &Sort, texts: &Texts) {
    let dictionary = texts.dictionary();
    rows.sort_by(|(a, _), (b, _)| {
        sort.keys.iter().fold(Ordering::Equal, |order, key| order.then_with(|| compare(key, [a, b], &dictionary)))
    });
    drop(dictionary);
    rows.truncate(sort.rows.end);
}

fn compare(key: &SortKey, rows: [&[Word]; 2], dictionary: &Dictionary) -> Ordering {
    let [a, b] = rows.map(|row| row[key.value]);
    let (rising, is_reversed) = match a.zip(b) {
        None => (a.is_none().cmp(&b.is_none()), key.nulls_first),
        Some((a, b)) if key.column.ty.is_text() => (dictionary.decode(a).cmp(&dictionary.decode(b)), key.descending),
        // The low word of a wide DECIMAL has no sign.
        Some((a, b)) if key.column.word > 0 => ((a as u64).cmp(&(b as u64)), key.descending),
        Some((a, b)) => (a.cmp(&b), key.descending),
    };
    if is_reversed { rising.reverse() } else { rising }
}

/// A backend whose rows are finished.
pub(crate) struct Finished<B> {
    pub backend: B,
    pub finisher: Finisher,
}

impl<B: Backend> Backend for Finished<B> {
    fn push(&mut self, rows: &[InputRow], sink: &mut Sink) -> Result<(), Stop> {
        self.finisher.during(sink, |sink| self.backend.push(rows, sink))
    }

    fn tick(&mut self, stream: usize, time: i64, sink: &mut Sink) -> Result<(), Stop> {
        self.finisher.during(sink, |sink| self.backend.tick(stream, time, sink))
    }

    fn change(&mut self, change: Change, sink: &mut Sink) -> Result<(), Stop> {
        self.finisher.during(sink, |sink| self.backend.change(change, sink)).map(|()| self.finisher.change(change))
    }

    fn wait_until(&mut self, cycle: u64, sink: &mut Sink) -> Result<(), Stop> {
        self.finisher.during(sink, |sink| self.backend.wait_until(cycle, sink))
    }

    fn flush(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        self.finisher.during(sink, |sink| self.backend.flush(sink))
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        self.finisher.during(sink, |sink| self.backend.finish(sink)).map(|()| self.finisher.end(sink))
    }

    fn statistics(&self) -> Statistics {
        self.backend.statistics()
    }

    fn mapping(&self) -> Option<&Mapping> {
        self.backend.mapping()
    }

    fn release(&mut self) {
        self.finisher.release();
    }
}
