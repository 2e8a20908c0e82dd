//! Window functions: a row out for each row in.

use std::collections::{HashMap, VecDeque};

use super::accumulator::{Accumulator, Total};
use super::context::Context;
use super::executor::Executor;
use super::range_frame::RangeFrame;
use super::row::{Key, Row, Time, TimeColumn};
use super::{Cause, State};
use crate::word::fit;
use crate::{Fault, Frame, Over, OverFunction, Program, Span, Value, Word};

pub struct OverExecutor {
    time: TimeColumn,
    keys: Program,
    functions: Vec<Function>,
    /// For each key, a history for each function.
    partitions: HashMap<Key, Vec<History>>,
    /// Rows of the present time, which wait for their peers, each with its functions' values as it came.
    waiting: Vec<(Row, Key, Vec<Value>)>,
    /// How far back the longest RANGE frame reaches, and the times of the rows of all keys that are within that.
    reach: Time,
    in_reach: VecDeque<Time>,
    most_in_reach: usize,
}

enum Function {
    Aggregate(Accumulator, Frame),
    Lag {
        value: Program,
        rows: usize,
        default: Program,
    },
    RowNumber,
    /// Its rule gives the next words, and then the result.
    Recurrence {
        arguments: Program,
        rule: Program,
        initial: Word,
    },
}

/// What one function remembers of one key.
#[derive(Clone, Default)]
struct History {
    rows: i128,
    /// A lag's values, oldest first, or a recurrence's words.
    words: VecDeque<Word>,
    /// The rows of a ROWS frame, oldest first.
    frame: VecDeque<Total>,
    range: RangeFrame,
    /// Of an unbounded frame.
    total: Total,
}

impl Function {
    fn sees_peers(&self) -> bool {
        matches!(self, Function::Aggregate(_, Frame::Range(_) | Frame::RangeUnbounded))
    }

    /// Takes a row in, and gives its value unless that waits for its peers.
    fn take(&self, history: &mut History, row: &Row, time: TimeColumn, context: &Context) -> Result<Value, Fault> {
        let History { rows, words, frame, range, total } = history;
        *rows += 1;
        Ok(match self {
            Function::RowNumber => fit(*rows, context.word_bits, Span::default()),
            Function::Aggregate(aggregate, Frame::Unbounded | Frame::RangeUnbounded) => {
                aggregate.add(total, &aggregate.of_row(row, context)?)?;
                aggregate.result(total, context)
            }
            Function::Aggregate(aggregate, Frame::Rows(size)) => {
                frame.push_back(aggregate.of_row(row, context)?);
                frame.drain(..frame.len().saturating_sub(*size));
                aggregate.result(&aggregate.in_halves(frame.make_contiguous(), *size)?, context)
            }
            Function::Aggregate(aggregate, Frame::Range(ticks)) => {
                range.push(aggregate, (time.of(row), aggregate.of_row(row, context)?), time.ticks(*ticks))?;
                Ok(None)
            }
            Function::Lag { value, rows, default } => {
                words.push_back(context.value(value, &row.values)?);
                let earlier = (words.len() > *rows).then(|| words.pop_front().flatten());
                earlier.map_or_else(|| context.value(default, &row.values), Ok)
            }
            Function::Recurrence { arguments, rule, initial } => {
                words.resize(rule.results.len() - 1, *initial);
                let columns: Vec<Value> =
                    words.drain(..).map(Ok).chain(context.values(arguments, &row.values)).collect();
                let mut next = context.values(rule, &columns);
                let result = next.pop().expect("a rule has a result");
                *words = next.into_iter().collect::<Result<_, _>>()?;
                result
            }
        })
    }

    /// The value of a row whose peers have come.
    fn with_peers(&self, history: &History, early: Value, context: &Context) -> Result<Value, Fault> {
        Ok(match self {
            Function::Aggregate(aggregate, Frame::RangeUnbounded) => aggregate.result(&history.total, context),
            Function::Aggregate(aggregate, Frame::Range(_)) => {
                aggregate.result(&history.range.total(aggregate)?, context)
            }
            _ => early,
        })
    }
}

impl OverExecutor {
    pub fn new(over: &Over, time: TimeColumn) -> Self {
        let function = |function: &OverFunction| match function {
            OverFunction::Aggregate(aggregate, frame) => Function::Aggregate(Accumulator::new(aggregate), *frame),
            OverFunction::Lag { value, rows, default } => {
                Function::Lag { value: Program::new([value]), rows: *rows, default: Program::new([default]) }
            }
            OverFunction::RowNumber => Function::RowNumber,
            OverFunction::Recurrence(recurrence, arguments) => Function::Recurrence {
                arguments: Program::new(arguments),
                rule: Program::new(recurrence.next.iter().chain([&recurrence.result])),
                initial: recurrence.is_zeroed.then_some(0),
            },
        };
        let functions = over.functions.iter().map(function).collect();
        let reach = |function: &OverFunction| match function {
            OverFunction::Aggregate(_, Frame::Range(ticks)) => time.ticks(*ticks),
            _ => 0,
        };
        OverExecutor {
            time,
            keys: Program::new(&over.keys),
            functions,
            partitions: HashMap::new(),
            waiting: Vec::new(),
            reach: over.functions.iter().map(reach).max().unwrap_or(0),
            in_reach: VecDeque::new(),
            most_in_reach: 0,
        }
    }
}

impl Executor for OverExecutor {
    fn take(&mut self, _: usize, row: &Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        let key = context.key(&self.keys, row)?;
        let fresh = || vec![History::default(); self.functions.len()];
        let mut values = Vec::new();
        for (function, history) in self.functions.iter().zip(self.partitions.entry(key.clone()).or_insert_with(fresh)) {
            values.push(function.take(history, row, self.time, context)?);
        }
        if self.functions.iter().any(Function::sees_peers) {
            let now = self.time.of(row);
            self.waiting.push((row.clone(), key, values));
            self.in_reach.drain(..self.in_reach.partition_point(|then| now - then > self.reach));
            self.in_reach.push_back(now);
            self.most_in_reach = self.most_in_reach.max(self.in_reach.len());
        } else {
            out.push(row.extended(values));
        }
        Ok(())
    }

    fn advance(&mut self, progress: Time, context: &Context, out: &mut Vec<(Time, Row)>) -> Result<(), Cause> {
        if self.waiting.first().is_some_and(|(row, ..)| self.time.of(row) < progress) {
            for (row, key, values) in self.waiting.drain(..) {
                let functions = self.functions.iter().zip(&self.partitions[&key]).zip(values);
                let values = functions.map(|((function, history), early)| function.with_peers(history, early, context));
                let values: Vec<Value> = values.collect::<Result<_, _>>()?;
                out.push((self.time.of(&row), row.extended(values)));
            }
        }
        Ok(())
    }

    fn peak(&self, state: State) -> usize {
        match state {
            State::Keys => self.partitions.len(),
            State::WaitingRows => self.most_in_reach,
            _ => 0,
        }
    }
}
