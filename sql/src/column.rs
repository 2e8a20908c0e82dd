//! The words of a row, and the values that they make up.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Type;

/// One word of a row. A wide DECIMAL or an array is a run of them, with one name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// Of an array, that of its elements.
    #[serde(rename = "type")]
    pub ty: Type,
    /// Its number of elements, if it is an array.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<usize>,
    /// Its place in its run.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub word: usize,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Column {
    /// The first word of a value that is no array.
    pub fn new(name: &str, ty: Type) -> Self {
        Column { name: name.to_owned(), ty, length: None, word: 0 }
    }

    /// The words of one value.
    pub fn run(name: &str, ty: Type, length: Option<usize>) -> Vec<Self> {
        let first = Column { length, ..Column::new(name, ty) };
        (0..first.words()).map(|word| Column { word, ..first.clone() }).collect()
    }

    /// How many its run has.
    pub fn words(&self) -> usize {
        self.ty.words() * self.length.unwrap_or(1)
    }

    /// The first of each run, and the places of all its words.
    pub fn runs(columns: &[Column]) -> impl Iterator<Item = (&Column, Range<usize>)> {
        let firsts = columns.iter().enumerate().filter(|(_, column)| column.word == 0);
        firsts.map(|(start, column)| (column, start..start + column.words()))
    }

    /// As SQL declares it.
    pub fn type_name(&self) -> String {
        self.length.map_or_else(|| self.ty.to_string(), |length| format!("{}[{length}]", self.ty))
    }

    /// Its name, and which word of that it is.
    pub fn label(&self) -> String {
        let element = self.length.map(|_| format!("[{}]", self.word / self.ty.words() + 1)).unwrap_or_default();
        let half = if self.ty.is_wide() { [" (high)", " (low)"][self.word % 2] } else { "" };
        format!("{}{element}{half}", self.name)
    }
}
