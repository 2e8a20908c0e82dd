//! What a block costs that several operators share.

use weir_bitstreams::Block;

use super::{key_table, pattern};
use crate::ir::PlacedGraph;

/// `None` unless the block is shared.
pub fn rate(placed: PlacedGraph, block: Block) -> Option<String> {
    let nodes = placed.nodes_in(block);
    let count = Some(nodes.len()).filter(|&count| count > 1)?;
    match block {
        Block::KeyTable(_) => {
            let tables = nodes.iter().filter_map(|&(_, node)| Some((node, placed.graph[node].kind.key_table()?)));
            let closing = tables.max_by_key(|(_, table)| (table.windows.is_some(), table.contexts_per_key()));
            let closing =
                closing.and_then(|(node, table)| key_table::closing_cost(placed, node, table)).unwrap_or_default();
            Some(format!(
                "shared by {count} operators: 1 cycle a row for each that reads it, so up to {count}{closing}"
            ))
        }
        Block::Merge(_) => Some(format!(
            "shared by {count} delays: {count} cycles for a row that waits, and 1 more if it also goes on"
        )),
        Block::Recall(_) => Some(format!(
            "shared by {count} patterns: 1 cycle for each copy of a row, and at least 1 for each pattern that reads it"
        )),
        Block::Advance(_) => Some(format!("shared by {count} patterns: {}", pattern::ADVANCE_RATE)),
        _ => None,
    }
}
