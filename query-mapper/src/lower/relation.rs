//! What lowering an operator gives: which tokens are its rows, and where their columns are.

use crate::ir::{Mask, Operand, TagId, TokenClasses};

#[derive(Clone, Debug)]
pub struct Relation {
    /// The tokens that are its rows.
    pub rows: Mask,
    /// The tokens on which its expressions are computed: its rows, and those that a filter has taken away. So an
    /// expression need not wait for the filter, and branches can share it.
    pub scope: Mask,
    pub classes: TokenClasses,
    pub columns: Vec<Operand>,
    /// `None` if its tokens keep no time.
    pub clock: Option<EventTime>,
}

/// How a relation's time column follows from the clock: in the clock's ticks, it is word 0 less `lag`.
#[derive(Clone, Copy, Debug)]
pub struct EventTime {
    /// The tag of the clock's tokens.
    pub tag: TagId,
    /// The nanoseconds in a tick.
    pub tick: i64,
    /// How long after their time the rows come. A window's rows, for one, come `size` after their `window_start`.
    pub lag: i64,
}

impl Relation {
    /// The tokens of several, of which no two have the same. It has no columns.
    pub fn together(all: &[&Relation]) -> Self {
        let rows: Mask = all.iter().flat_map(|own| own.rows.clone()).collect();
        Relation {
            scope: rows.clone(),
            rows,
            classes: all.iter().flat_map(|own| own.classes.clone()).collect(),
            columns: vec![],
            clock: None,
        }
    }

    /// The tokens that a stream or a block makes.
    pub fn of(tag: TagId, classes: TokenClasses, columns: Vec<Operand>, clock: Option<EventTime>) -> Self {
        Relation { rows: Mask::from([tag]), scope: Mask::from([tag]), classes, columns, clock }
    }
}
