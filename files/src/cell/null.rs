//! The spellings of NULL.

use std::fmt::Display;

use weir_sql::Type;

use super::mark::{ColumnMark, FileMark};
use super::number::{Exact, Number};
use crate::options::Options;

/// The markers of the `'null'` option, for one column.
pub(super) struct NullMarkers {
    pub texts: Vec<String>,
    /// In a number column, those that are numbers, each with its word if it has one.
    values: Vec<(Exact, Option<i64>)>,
}

impl NullMarkers {
    pub fn new(options: &Options, ty: Type) -> Self {
        // A marker is written as the file writes numbers, or else as SQL does, or else with a decimal comma.
        let marks = [options.decimal_mark.map_or(FileMark::POINT, FileMark::Given), FileMark::POINT, FileMark::Both];
        let value = |text: &String| {
            let parse = |mark| Number::parse(text.as_bytes(), &mut ColumnMark::new(mark, 0)).ok();
            let number = marks.into_iter().find_map(parse).filter(|_| ty.is_number())?;
            Some((number.exact(), number.scaled(ty.scale().into()).ok()))
        };
        Self { texts: options.nulls.clone(), values: options.nulls.iter().filter_map(value).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    #[inline]
    pub fn spells(&self, cell: &[u8]) -> bool {
        self.texts.iter().any(|text| text.as_bytes() == cell)
    }

    /// Whether the number is a marker's.
    #[inline]
    pub fn spells_number(&self, number: impl Display) -> bool {
        let point = ColumnMark::new(FileMark::Given(b'.'), 0);
        !self.values.is_empty() && self.has_value(number.to_string().as_bytes(), None, point)
    }

    /// Whether the cell has a marker's value before any rounding. Its `word` rules most cells out at once.
    #[inline]
    pub fn has_value(&self, cell: &[u8], word: Option<i64>, mut mark: ColumnMark) -> bool {
        self.values.iter().any(|(exact, rounded)| {
            (word.is_none() || word == *rounded)
                && Number::parse(cell, &mut mark).is_ok_and(|number| number.exact() == *exact)
        })
    }
}

/// Whether the cell is NULL in any column but one of text.
#[cold]
pub(super) fn is_usual_marker(cell: &[u8]) -> bool {
    ["NULL", "NA", "N/A", "\\N"].iter().any(|null| null.as_bytes().eq_ignore_ascii_case(cell))
}
