//! A merge block in words.

use super::notation::{rows_held, tags};
use crate::ir::{Merge, NodeId, PlacedGraph};

pub const RATE: &str = "1 cycle a row, and 1 more if it both waits and goes on";

pub fn describe(placed: PlacedGraph, node: NodeId, merge: &Merge) -> String {
    let (rows, released) = (tags(placed, &merge.rows), tags(placed, [&merge.released]));
    let held = rows_held(placed, node, placed.merge_places(node));
    format!("{rows} waits until over {} ticks have passed, as {released}; holds {held}", merge.wait)
}
