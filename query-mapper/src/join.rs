//! Joins over windows, on a join array. The array finds candidates, and lanes after it judge what remains.

mod assemble;
mod bands;
mod crowd;
mod explain;
mod lower;

use std::ops::Range;

pub use crowd::may_share_a_tag;

use crate::graph::{Mask, TagId, ValueId};
use crate::work::Needs;

#[derive(Clone, Debug)]
pub struct Join {
    pub method: Method,
    pub interval: Option<Interval>,
    pub sides: Vec<Side>,
    pub joined: TagId,
    /// The words of a joined row, from word 1 up.
    pub words: Vec<Word>,
}

#[derive(Clone, Debug)]
pub enum Method {
    /// Each side has one operand, its key.
    Keyed,
    /// Each side has an operand for each band: the right one less the left one must lie in that range.
    Scan { bands: Vec<[i64; 2]>, nulls_match: bool },
}

/// Rows expire by time.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub clock: TagId,
    /// For each side, in ticks of the clock.
    pub lifetimes: [i64; 2],
}

#[derive(Clone, Debug)]
pub struct Side {
    pub rows: Mask,
    /// The `tid` of its stream, if others have the same tag.
    pub stream: Option<usize>,
    pub places: Range<usize>,
    pub operands: Vec<ValueId>,
    pub kept: Vec<ValueId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Key,
    Kept { side: usize, index: usize },
}

impl Join {
    pub fn needs(&self) -> Needs {
        Needs {
            values: self.sides.iter().flat_map(|side| side.operands.iter().chain(&side.kept)).copied().collect(),
            tags: self.sides.iter().flat_map(|side| &side.rows).copied().collect(),
            clocks: self.interval.iter().map(|interval| interval.clock).collect(),
            ..Needs::default()
        }
    }

    /// The rows that its largest window holds.
    pub fn largest_window(&self) -> usize {
        self.sides.iter().map(|side| side.places.len()).max().unwrap_or(0)
    }
}
