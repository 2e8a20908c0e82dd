//! What the host does to an output's rows as it decodes them: text functions, and a last ORDER BY.

use std::ops::Range;

use crate::{Column, Expr, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finish {
    pub columns: Vec<Column>,
    /// Over the engine's columns: one for each of `columns`, and then those that only the sort reads.
    pub values: Vec<Expr>,
    pub sort: Option<Sort>,
}

/// Equal rows keep their order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sort {
    pub keys: Vec<SortKey>,
    /// The sorted rows that are kept.
    pub rows: Range<usize>,
    pub span: Span,
}

/// One word of an ORDER BY.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortKey {
    /// An index into [`Finish::values`].
    pub value: usize,
    pub column: Column,
    pub descending: bool,
    pub nulls_first: bool,
}

impl Finish {
    /// One that changes nothing.
    pub(crate) fn of(columns: &[Column], span: Span) -> Self {
        let values = (0..columns.len()).map(|column| Expr::column(column, span)).collect();
        Finish { columns: columns.to_vec(), values, sort: None }
    }
}
