//! Pairs the hardware's results with the reference evaluator's, in order, for each output.

use std::collections::VecDeque;

use anyhow::anyhow;
use weir_files::{Texts, cells};
use weir_sql::{Column, Output, Word};

use crate::Workload;
use crate::run::{Reason, Stop};

pub struct Scoreboard<'a> {
    texts: &'a Texts,
    outputs: Vec<Pending<'a>>,
    mismatch: Option<Stop>,
}

/// The results of an output that only one side has given so far.
struct Pending<'a> {
    output: &'a Output,
    /// How many came before them.
    paired: u64,
    got: VecDeque<Vec<Word>>,
    /// Each with the input row that it came out on.
    expected: VecDeque<(Vec<Word>, Option<u64>)>,
}

impl<'a> Scoreboard<'a> {
    pub fn new(workload: &'a Workload) -> Self {
        let pending = |output| Pending { output, paired: 0, got: VecDeque::new(), expected: VecDeque::new() };
        Scoreboard { texts: &workload.texts, outputs: workload.outputs().map(pending).collect(), mismatch: None }
    }

    /// Takes a result of the reference evaluator.
    pub fn expect(&mut self, output: usize, row: &[Word], cause: Option<u64>) {
        self.outputs[output].expected.push_back((row.to_vec(), cause));
        self.pair(output);
    }

    /// Takes a result of the hardware.
    pub fn receive(&mut self, output: usize, row: &[Word]) {
        self.outputs[output].got.push_back(row.to_vec());
        self.pair(output);
    }

    fn pair(&mut self, output: usize) {
        let pending = &mut self.outputs[output];
        let (Some(got), Some((expected, _))) = (pending.got.front(), pending.expected.front()) else { return };
        if got != expected && self.mismatch.is_none() {
            self.mismatch = Some(pending.report(|result| format!("{result} differs"), self.texts));
        }
        pending.got.pop_front();
        pending.expected.pop_front();
        pending.paired += 1;
    }

    pub fn paired(&self) -> u64 {
        self.outputs.iter().map(|pending| pending.paired).sum()
    }

    /// The first place where the two gave different rows.
    pub fn take_mismatch(&mut self) -> Option<Stop> {
        self.mismatch.take()
    }

    pub fn has_surplus(&self) -> bool {
        self.outputs.iter().any(|pending| !pending.got.is_empty())
    }

    /// The first result that only the hardware has given.
    pub fn surplus(&self) -> Option<Stop> {
        let pending = self.outputs.iter().find(|pending| !pending.got.is_empty())?;
        Some(pending.report(|result| format!("{result} came only from the hardware"), self.texts))
    }

    /// The first that only the reference evaluator has given.
    pub fn missing(&self) -> Option<Stop> {
        let pending = self.outputs.iter().find(|pending| !pending.expected.is_empty())?;
        Some(pending.report(|result| format!("the hardware lacks {result}"), self.texts))
    }
}

impl Pending<'_> {
    /// Shows each side's next result, under a `headline` that is given its name.
    fn report(&self, headline: impl Fn(String) -> String, texts: &Texts) -> Stop {
        let cell = |((column, _), text): ((&Column, _), Option<String>)| {
            format!("{} = {}", column.name, text.as_deref().unwrap_or("NULL").escape_debug())
        };
        let columns = &self.output.columns;
        let cells = |row: &Vec<Word>| {
            Vec::from_iter(Column::runs(columns).zip(cells(columns, row, texts)).map(cell)).join(", ")
        };
        let rows = [self.got.front(), self.expected.front().map(|(row, _)| row)];
        let [got, expected] = rows.map(|row| row.map_or("no such row".to_owned(), cells));
        let headline = headline(format!("result {} of output {}", self.paired + 1, self.output.name));
        let reason = Reason::Engine(anyhow!("{headline}\nhardware:  {got}\nreference: {expected}"));
        Stop { reason, row: self.expected.front().and_then(|(_, cause)| *cause) }
    }
}
