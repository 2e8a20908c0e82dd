//! A key table in words.

use super::notation::{tags, words};
use crate::ir::{KeyTable, MemoryMap, NodeId, PlacedGraph};

/// Memory takes a record's beats one at a time, every second cycle.
const BEAT_CYCLES: usize = 2;
/// The tokens that a key with a ring of panes takes for each, on average.
const RING_TOKENS: usize = 4;

pub fn describe(placed: PlacedGraph, node: NodeId, table: &KeyTable) -> String {
    let (contexts, parameter) = (placed.contexts(node), placed.context_parameter(node));
    let mut text = format!("groups {} by ({})", tags(placed, &table.rows), words(placed, &table.keys));
    if !table.probes.is_empty() {
        text += &format!(", looks up {} by ({})", tags(placed, &table.probes), words(placed, &table.probe_keys));
    }
    if let Some(windows) = &table.windows {
        let result = tags(placed, [&windows.result]);
        text += &match windows.clock {
            Some(_) => format!(" in windows of {} ticks every {}, closed as {result}", windows.size, windows.slide),
            None => format!(", closed as {result} at the end of the input"),
        };
    }
    let unit = unit(placed, node, table);
    if MemoryMap(placed).context_region(node).is_some() {
        let (room, beats) = (MemoryMap(placed).context_room(node), placed.placement.record_beats[&node]);
        let miss = BEAT_CYCLES * beats;
        let contexts = MemoryMap(placed).pane_rings(node).map_or(contexts, |rings| rings.step);
        return text
            + &format!(
                "; holds {room} keys, with the state of {contexts} on the chip; a miss costs about {miss} cycles"
            );
    }
    let is_a_part = parameter == "keys" && contexts < placed.engine.keys;
    text + &format!("; holds {contexts} {unit} ({}`{parameter}`)", if is_a_part { "its share of " } else { "" })
}

/// What its room is counted in.
pub fn unit(placed: PlacedGraph, node: NodeId, table: &KeyTable) -> &'static str {
    let has_rings = MemoryMap(placed).context_region(node).is_some();
    if table.contexts_per_key() > 1 && !has_rings { "pairs of key and pane" } else { "keys" }
}

pub fn rate(placed: PlacedGraph, node: NodeId, table: &KeyTable) -> Option<String> {
    Some(format!("1 cycle a row{}", closing_cost(placed, node, table)?))
}

/// What its windows add to the cost of its rows.
pub fn closing_cost(placed: PlacedGraph, node: NodeId, table: &KeyTable) -> Option<String> {
    if let Some(rings) = MemoryMap(placed).pane_rings(node) {
        return Some(format!(", and at a pane's end about 12 and {} a key", RING_TOKENS.min(rings.panes)));
    }
    Some(format!(", and at a window's end about 12 and up to {} a key", table.windows.as_ref()?.panes()))
}
