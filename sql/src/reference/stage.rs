//! What all operators share, and the operators that hold no state.

use std::rc::Rc;

use super::{Cause, Failure};
use crate::{Fault, Program, Value, Word};

/// A time column's word times its type's tick, so that the times of all columns compare.
pub type Time = i128;

/// Before and after every time that a word can hold, with room left for arithmetic.
pub const START: Time = -END;
pub const END: Time = 1 << 120;

pub type Key = Vec<Word>;

#[derive(Clone)]
pub struct Row {
    /// The input row that a failure in this one is laid to.
    pub origin: u64,
    pub values: Rc<[Value]>,
}

impl Row {
    pub fn new(origin: u64, values: impl IntoIterator<Item = Value>) -> Self {
        Row { origin, values: values.into_iter().collect() }
    }

    /// This row with more columns.
    pub fn extended(&self, more: impl IntoIterator<Item = Value>) -> Self {
        Row::new(self.origin, self.values.iter().copied().chain(more))
    }

    /// Raises the leftmost fault.
    pub fn words(&self) -> Result<Vec<Word>, Failure> {
        self.values.iter().map(|value| value.map_err(|fault| self.failure(fault))).collect()
    }

    pub fn failure(&self, cause: impl Into<Cause>) -> Failure {
        Failure { cause: cause.into(), row: self.origin }
    }
}

/// Where a node's rows have their time.
#[derive(Clone, Copy)]
pub struct TimeColumn {
    pub index: Option<usize>,
    pub tick: Time,
}

impl TimeColumn {
    /// A row with no time is as early as can be.
    pub fn of(self, row: &Row) -> Time {
        let word = self.index.and_then(|index| row.values[index].ok()?);
        word.map_or(START, |word| self.ticks(word))
    }

    pub fn ticks(self, count: i64) -> Time {
        Time::from(count) * self.tick
    }
}

pub struct Context {
    pub parameters: Vec<Word>,
    pub word_bits: u32,
    /// The input row that caused this step.
    pub row: u64,
}

impl Context {
    pub fn values(&self, program: &Program, row: &[Value]) -> Vec<Value> {
        program.evaluate(row, &self.parameters, self.word_bits)
    }

    /// For a program of one expression.
    pub fn value(&self, program: &Program, row: &[Value]) -> Value {
        self.values(program, row)[0]
    }

    pub fn holds(&self, condition: &Program, row: &[Value]) -> Result<bool, Fault> {
        Ok(self.value(condition, row)? == Some(1))
    }

    pub fn key(&self, keys: &Program, row: &Row) -> Result<Key, Fault> {
        self.values(keys, &row.values).into_iter().collect()
    }
}

/// An operator and its state.
pub trait Stage {
    /// Takes a row of the input numbered `side`.
    fn take(&mut self, side: usize, row: Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause>;

    /// Learns that no row earlier than `progress` will come, and gives the same promise for its own rows.
    fn advance(&mut self, progress: Time, _: &Context, _out: &mut Vec<Row>) -> Result<Time, Cause> {
        Ok(progress)
    }
}

pub struct Filter(pub Program);

impl Stage for Filter {
    fn take(&mut self, _: usize, row: Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        out.extend(context.holds(&self.0, &row.values)?.then_some(row));
        Ok(())
    }
}

pub struct Project(pub Program);

impl Stage for Project {
    fn take(&mut self, _: usize, row: Row, context: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        out.push(Row::new(row.origin, context.values(&self.0, &row.values)));
        Ok(())
    }
}

/// Hands on the rows of all its inputs as they come.
pub struct Pass;

impl Stage for Pass {
    fn take(&mut self, _: usize, row: Row, _: &Context, out: &mut Vec<Row>) -> Result<(), Cause> {
        out.push(row);
        Ok(())
    }
}
