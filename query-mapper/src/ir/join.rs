//! A job for a join array: it keeps a window of each side's rows, and sends a token for each candidate combination.

use std::ops::Range;

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_COLUMNS, JoinSizes};

use super::ids::{Mask, TagId, ValueId};
use super::uses::Uses;

#[derive(Clone, Debug)]
pub struct Join {
    pub method: JoinMethod,
    /// With `None`, a side that is full drops its oldest row.
    pub interval: Option<Interval>,
    pub sides: Vec<JoinSide>,
    /// The tag of the joined rows.
    pub joined: TagId,
    /// The words of a joined row, from word 1 up.
    pub words: Vec<JoinedWord>,
    /// Some columns wait in ring buffers, which are as long as the array's windows.
    pub has_late_columns: bool,
    /// Units count the rows of each side, and stop the run before a window would drop one.
    pub is_counted: bool,
}

/// How partners are found.
#[derive(Clone, Debug)]
pub enum JoinMethod {
    /// Each side has one operand, its key.
    Keyed,
    /// Each side has an operand for each band: the right one less the left one must lie in that range.
    Scan { bands: Vec<[i64; 2]>, nulls_match: bool },
}

/// Rows expire by time.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    /// With `None` they never do, and the joined rows have no time.
    pub clock: Option<TagId>,
    /// For each side, in ticks of the clock.
    pub lifetimes: [i64; 2],
    /// Word 0 of its rows is a time or 0. An array reads it even where rows never expire, so without that only the sequencer will do.
    pub has_times: bool,
}

#[derive(Clone, Debug)]
pub struct JoinSide {
    pub rows: Mask,
    /// The `tid` of its stream, if others have the same tag.
    pub stream: Option<usize>,
    /// Its part of the array's store, in rows.
    pub places: Range<usize>,
    /// The words by which partners are found.
    pub operands: Vec<ValueId>,
    /// The other words that it stores of each row.
    pub kept: Vec<ValueId>,
}

/// Where a word of a joined row comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinedWord {
    Key,
    Kept { side: usize, index: usize },
}

impl Join {
    pub(super) fn uses(&self) -> Uses {
        Uses {
            values: self.sides.iter().flat_map(|side| side.operands.iter().chain(&side.kept)).copied().collect(),
            tags: self.sides.iter().flat_map(|side| &side.rows).copied().collect(),
            clocks: self.interval.iter().filter_map(|interval| interval.clock).collect(),
            ..Uses::default()
        }
    }

    pub fn fits_chip(&self, engine: &Engine) -> bool {
        self.sides.iter().all(|side| side.places.end <= engine.join_window)
    }

    /// How its rows would lie in memory. `None` if they cannot, or never need to.
    pub fn memory_sizes(&self, engine: &Engine) -> Option<JoinSizes> {
        let columns = self.sides.iter().map(|side| side.kept.len()).max().unwrap_or(0);
        let windows = self.interval.is_none().then(|| self.sides.iter().map(|side| side.places.len() as u64).collect());
        let may_spill = engine.memory_ports > 0 && columns <= BEAT_COLUMNS && !self.has_late_columns;
        let is_keyed = matches!(self.method, JoinMethod::Keyed);
        (may_spill && (self.interval.is_some() || !self.fits_chip(engine))).then_some(JoinSizes {
            windows,
            is_keyed,
            columns,
        })
    }

    /// Those of a joined row's token.
    pub fn joined_tags(&self) -> impl Iterator<Item = &TagId> {
        self.interval.iter().filter_map(|interval| interval.clock.as_ref()).chain([&self.joined])
    }

    /// The rows that all its windows hold.
    pub fn window_rows(&self) -> usize {
        self.sides.iter().map(|side| side.places.len()).sum()
    }

    /// The rows that its largest window holds.
    pub fn largest_window(&self) -> usize {
        self.sides.iter().map(|side| side.places.len()).max().unwrap_or(0)
    }
}
