//! Decides what may move to external memory, and divides the memory among it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use weir_bitstreams::memory::{BEAT_WORDS, RECORD_BITS};
use weir_bitstreams::{Block, Engine};

use crate::ir::{Graph, KeyTable, Location, MEMORY_PARTS, NodeId, NodeKind, Placement, SwapPlace};

/// The `new` nodes have their locations. What runs keeps its part, and the new take seven eighths of the largest gap.
pub fn assign(graph: &Graph, engine: &Engine, placement: &mut Placement, new: &[NodeId]) {
    let mut owners = BTreeSet::new();
    for &node in new.iter().filter(|_| engine.memory_ports > 0) {
        let owner = placement.memory_owner(node);
        let may_spill = match owner {
            Some((Block::Sorter(_) | Block::Merge(_) | Block::Advance(_), _)) => true,
            Some((Block::Join(_), _)) => {
                matches!(&graph[node].kind, NodeKind::Join(join) if join.memory_sizes(engine).is_some())
            }
            Some((Block::KeyTable(0), _)) => engine.has_pager() && lay_out_record(graph, engine, placement, node),
            _ => false,
        };
        owners.extend(owner.filter(|owner| may_spill && !placement.parts.contains_key(owner)));
    }
    let gap = largest_gap(placement.parts.values());
    let size = (gap.end - gap.start) * 7 / 8 / owners.len().max(1) as u64;
    placement.parts.extend(owners.into_iter().zip((0..).map(|n| gap.start + n * size..gap.start + (n + 1) * size)));
}

fn largest_gap<'a>(taken: impl Iterator<Item = &'a Range<u64>>) -> Range<u64> {
    let mut edges: Vec<u64> = taken.flat_map(|part| [part.start, part.end]).chain([0, MEMORY_PARTS]).collect();
    edges.sort_unstable();
    edges.chunks(2).map(|gap| gap[0]..gap[1]).max_by_key(|gap| gap.end - gap.start).unwrap_or_default()
}

/// Gives each word of a context's state its place in a record, if the table's state can be swapped.
///
/// That needs all its users to be state units which a row reaches straight from the table: a merge would keep the
/// context past a swap. A key must also leave a word of its beat free.
fn lay_out_record(graph: &Graph, engine: &Engine, placement: &mut Placement, table: NodeId) -> bool {
    let is_plain = |keys: &KeyTable| (1..BEAT_WORDS).contains(&keys.keys.len());
    let users = placement.locations.iter().filter(|(node, _)| graph[**node].kind.uses().nodes.contains(&table));
    let ring = |(&node, location): (&NodeId, &Location)| match (&graph[node].kind, location) {
        (NodeKind::Operation(operation, ..), Location::Unit { .. }) => Some((operation.storage.as_ref()?.ring, node)),
        _ => None,
    };
    let rings: Option<Vec<(u32, NodeId)>> = users.map(ring).collect();
    let Some(mut rings) = rings.filter(|_| graph[table].kind.key_table().is_some_and(is_plain)) else { return false };

    // The longest rings go first, so that each starts at a multiple of its length.
    rings.sort_by_key(|&(ring, node)| (Reverse(ring), node));
    let mut beats = vec![0; engine.swap_words()];
    let place = |(ring, node): (u32, NodeId)| {
        let (slot, end) = beats.iter_mut().enumerate().min_by_key(|(_, end)| **end).expect("a token swaps a word");
        (node, SwapPlace { slot, first_beat: std::mem::replace(end, *end + (1 << ring)) })
    };
    let places: Vec<_> = rings.into_iter().map(place).collect();
    let beats = beats.into_iter().max().unwrap_or(0).max(1);
    if beats <= 1 << RECORD_BITS {
        placement.swaps.extend(places);
        placement.record_beats.insert(table, beats);
    }
    placement.record_beats.contains_key(&table)
}
