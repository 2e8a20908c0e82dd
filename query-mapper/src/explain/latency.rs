//! The cycles from a row's entry to its exit, where that does not depend on the rows.

use weir_bitstreams::{Block, Column};

use crate::ir::{Location, PlacedGraph};

// The hardware modules' contracts give these.
const INPUT_LATENCY: usize = 4;
const OUTPUT_LATENCY: usize = 3;
const KEY_TABLE_LATENCY: usize = 11;

/// From the input link to the output link.
pub fn of_chain(placed: PlacedGraph) -> Option<usize> {
    let blocks: Option<usize> = placed.placement.chain.iter().map(|&block| of_block(placed, block)).sum();
    Some(INPUT_LATENCY + blocks? + OUTPUT_LATENCY)
}

/// `None` if the block may make a row wait.
pub fn of_block(placed: PlacedGraph, block: Block) -> Option<usize> {
    let nodes = placed.nodes_in(block);
    match block {
        Block::Lane(lane) => {
            let is_used =
                |index| nodes.iter().any(|(at, _)| matches!(*at, Location::Unit { column, .. } if column == index));
            let columns = placed.engine.lane(lane);
            let cycles = |(index, column): (usize, &Column)| {
                if column.divides() && !is_used(index) { 1 } else { column.latency() }
            };
            // A lane that is too long for the next block's credits has a FIFO of its own, and a deep one is block RAM.
            let exit_fifo = match columns.iter().map(Column::latency).sum::<usize>() {
                ..=27 => 0,
                28..=61 => 1,
                _ => 2,
            };
            Some(2 + exit_fifo + columns.iter().enumerate().map(cycles).sum::<usize>())
        }
        Block::KeyTable(index) => {
            let mut tables = nodes.iter().filter_map(|&(_, node)| placed.graph[node].kind.key_table());
            let cycles = KEY_TABLE_LATENCY + usize::from(index == 0 && placed.engine.has_pager());
            (nodes.len() == 1 && tables.all(|table| table.windows.is_none())).then_some(cycles)
        }
        _ => None,
    }
}
