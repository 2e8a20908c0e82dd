//! A sorter in words.

use super::notation::{rows_held, tags};
use crate::ir::{NodeId, PlacedGraph, Sorter};

pub const RATE: &str = "at most 2 cycles a row while they fit the chip";

pub fn describe(placed: PlacedGraph, node: NodeId, sorter: &Sorter) -> String {
    let (clock, held) = (tags(placed, [&sorter.clock]), rows_held(placed, node, placed.engine.sorter_depth));
    format!("sorts {clock} within {} ticks; holds {held}", sorter.delay)
}
