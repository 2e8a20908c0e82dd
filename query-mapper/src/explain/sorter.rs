//! A sorter in words.

use super::notation::{rows_held, tags};
use crate::ir::{NodeId, PlacedGraph, Sorter};

pub const RATE: &str = "1 cycle for each row or tick while they come in order and fit the chip";

pub fn describe(placed: PlacedGraph, node: NodeId, sorter: &Sorter) -> String {
    let (clock, held) = (tags(placed, [&sorter.clock]), rows_held(placed, node, placed.engine.sorter_depth));
    format!(
        "sorts {clock} within {} ticks; holds {held}, and {} more that come in order",
        sorter.delay,
        placed.engine.sorter_run()
    )
}
