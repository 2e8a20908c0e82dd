//! What expressions are evaluated with.

use super::row::{Key, Row};
use crate::{Fault, Program, Value, Word};

pub struct Context {
    pub parameters: Vec<Word>,
    pub word_bits: u32,
    /// The input row behind the present event.
    pub row: u64,
    /// Partial matches are counted until a pattern has had this many.
    pub most_partial_matches: usize,
    /// That of the [stage](super::order::Stage::times_out) that runs.
    pub times_out: bool,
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
