//! Input streams as a query declares them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Column, Expr, Program, Span, Word};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stream {
    pub name: String,
    /// Every declared column that is not computed, and then the time column if that is.
    pub columns: Vec<Column>,
    /// If any column is computed: all that queries see, each with its value over `columns`.
    #[serde(skip)]
    pub view: Vec<(Column, Expr)>,
    /// The value of a computed time column. The host computes it, since a row is judged by its time as it enters.
    #[serde(skip)]
    pub time_value: Option<Expr>,
    /// The time column, as an index into `columns`. A stream that has one is always judged for lateness.
    pub time: Option<usize>,
    /// How late a row may come, in ticks of the time column.
    pub delay: i64,
    /// The WITH options: keys in lower case, values as written (so `path` is relative to the query's file).
    pub options: BTreeMap<String, String>,
    /// Whether any output depends on the stream. One that is not read needs no input.
    pub read: bool,
    /// The columns that cross the link, as rising indices into `columns`; the time column is always among them.
    /// An input row holds these and no others.
    pub used: Vec<usize>,
    /// The stream's name in its declaration.
    pub span: Span,
}

/// Makes input rows from those that a stream's source has.
#[derive(Clone, Debug)]
pub struct Completion {
    /// The stream as its source has it.
    pub stored: Stream,
    /// Gives the used columns, if the time is computed.
    program: Option<Program>,
    time: String,
    word_bits: u32,
}

impl Completion {
    pub fn new(stream: &Stream, word_bits: u32) -> Self {
        let (mut stored, mut program, mut time) = (stream.clone(), None, String::new());
        if let Some(value) = stored.time_value.take() {
            time = stored.columns.pop().map(|column| column.name).unwrap_or_default();
            stored.time = None;
            stored.used.retain(|&column| column < stored.columns.len());
            stored.used.extend(value.columns());
            stored.used.sort_unstable();
            stored.used.dedup();
            let place = |column, span| Expr::column(stored.used.partition_point(|&used| used < column), span);
            let value = value.substitute(word_bits, place);
            let used =
                |&column: &usize| if Some(column) == stream.time { value.clone() } else { place(column, stream.span) };
            program = Some(Program::new(&Vec::from_iter(stream.used.iter().map(used))));
        }
        Completion { stored, program, time, word_bits }
    }

    /// Turns the used columns of [`stored`](Self::stored) into the stream's. An error is a sentence without its place.
    #[inline]
    pub fn apply(&self, row: &mut Vec<Word>) -> Result<(), String> {
        let Some(program) = &self.program else { return Ok(()) };
        let values = program.evaluate(&Vec::from_iter(row.iter().copied().map(Ok)), &[], self.word_bits);
        let refusal = |_| format!("column {} overflows, or is out of range or divided by zero", self.time);
        *row = values.into_iter().collect::<Result<_, _>>().map_err(refusal)?;
        Ok(())
    }
}

impl Stream {
    /// For another query's text, in which all of it stands at `span`.
    pub(crate) fn declared_at(mut self, span: Span) -> Self {
        for (_, value) in &mut self.view {
            let (program, mut built) = (Program::new([&*value]), Vec::<Expr>::new());
            for (op, _) in &program.steps {
                built.push(Expr::new(op.map(|&step| built[step].clone()), span));
            }
            *value = built.swap_remove(program.results[0]);
        }
        Stream { span, ..self }
    }

    /// The first word of each of [`columns`](Self::columns), which stands for a cell of a file.
    pub fn cells(&self) -> impl Iterator<Item = &Column> + Clone {
        self.columns.iter().filter(|column| column.word == 0)
    }

    /// Which of those cells a word lies in.
    pub fn cell_of(&self, column: usize) -> usize {
        self.columns[..=column].iter().filter(|column| column.word == 0).count() - 1
    }

    /// Where the time column lies in an input row.
    pub fn time_in_row(&self) -> Option<usize> {
        self.used.iter().position(|&column| Some(column) == self.time)
    }

    /// Some ticks of the time column.
    pub fn nanoseconds(&self, ticks: i64) -> i128 {
        self.time.map_or(0, |column| i128::from(ticks) * i128::from(self.columns[column].ty.tick()))
    }
}
