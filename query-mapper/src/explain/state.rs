//! What a query keeps, for how long and where.

use weir_sql::Span;

use super::{key_table, sorter};
use crate::ir::{Bound, Location, MemoryMap, NodeId, NodeKind, Operand, Operation, PlacedGraph};

/// The state of one operator.
#[derive(Clone, Debug)]
pub struct KeptState {
    /// Such as `16384 keys`: the most that there is room for.
    pub what: String,
    pub how_long: String,
    pub place: String,
    /// It is never freed, or not by time, so enough rows can always fill its room.
    pub is_unbounded: bool,
    pub span: Span,
}

pub fn kept(placed: PlacedGraph) -> Vec<KeptState> {
    let mut nodes: Vec<_> = placed.placement.locations.iter().collect();
    nodes.sort_by_key(|(_, location)| placed.placement.position(**location));
    let state = |(&node, location): (&NodeId, &Location)| {
        let (what, how_long, is_unbounded) = describe(placed, node)?;
        let place =
            format!("{}{}", location.block(), if MemoryMap(placed).uses_memory(node) { " and memory" } else { "" });
        Some(KeptState { what, how_long, place, is_unbounded, span: placed.graph[node].origin.span })
    };
    nodes.into_iter().filter_map(state).collect()
}

fn describe(placed: PlacedGraph, node: NodeId) -> Option<(String, String, bool)> {
    let room = |in_block: usize| placed.room_in_sequencer(node).unwrap_or(in_block);
    Some(match &placed.graph[node].kind {
        NodeKind::Sorter(_) => {
            let what = format!("{} rows{}", MemoryMap(placed).row_room(node), sorter::run(placed, node));
            (what, "until the watermark reaches them".to_owned(), false)
        }
        NodeKind::KeyTable(table) if !table.keys.is_empty() => {
            let what = format!("{} {}", MemoryMap(placed).context_room(node), key_table::unit(placed, node, table));
            match (&table.windows, key_life(placed, node)) {
                _ if table.waits_for_the_end() => (what, "until the input ends".to_owned(), true),
                (Some(windows), _) => (what, format!("up to {} ticks", windows.size), false),
                (None, Some(life)) => (what, format!("{life} ticks after their last row"), false),
                (None, None) if !table.closes.is_empty() => (what, "until a row closes them".to_owned(), true),
                (None, None) => (what, "for good".to_owned(), true),
            }
        }
        NodeKind::Merge(merge) => {
            let how_long =
                if merge.wait == 0 { "until time moves on".to_owned() } else { format!("{} ticks", merge.wait) };
            (format!("{} rows", MemoryMap(placed).row_room(node)), how_long, false)
        }
        NodeKind::Operation(Operation { stands_for: Some(Bound::BlockRows), b: Operand::Constant(room), .. }, ..) => {
            (format!("{room} rows"), "for each half of their frame".to_owned(), false)
        }
        kind @ NodeKind::Operation(..) if !kind.is_vector() => {
            (format!("{} rows", room(0)), "until they leave their frame".to_owned(), false)
        }
        NodeKind::Advance(advance) => {
            let mut what = format!("{} partial matches", room(placed.engine.partial_matches));
            if let Some((more, _)) = MemoryMap(placed).tails(node) {
                what += &format!(", and {more} more a key");
            }
            let recall = placed.graph.recall(advance);
            if !recall.timers.is_empty() {
                (what, "until a row ends them, or WITHIN is over".to_owned(), false)
            } else if recall.table.and_then(|table| key_life(placed, table)).is_some() {
                (what, "until a row or a new key ends them".to_owned(), false)
            } else {
                (what, "until a row of their key ends them".to_owned(), true)
            }
        }
        NodeKind::Join(join) if join.is_counted => {
            (format!("{} rows a side", join.largest_window()), "for good".to_owned(), true)
        }
        NodeKind::Join(join) => match join.interval {
            Some(interval) if interval.clock.is_none() => {
                (format!("{} rows a side", MemoryMap(placed).join_room(node, join)), "for good".to_owned(), true)
            }
            Some(interval) => {
                let longest = interval.lifetimes.into_iter().max().unwrap_or(0);
                (
                    format!("{} rows a side", MemoryMap(placed).join_room(node, join)),
                    format!("up to {longest} ticks"),
                    false,
                )
            }
            None => (format!("{} rows", join.window_rows()), "until later rows replace them".to_owned(), false),
        },
        _ => return None,
    })
}

/// In the sequencer no key expires.
fn key_life(placed: PlacedGraph, table: NodeId) -> Option<i64> {
    placed.graph[table].kind.key_table()?.life.filter(|_| !placed.is_in_sequencer(table))
}
