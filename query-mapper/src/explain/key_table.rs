//! A key table in words.

use super::notation::{tags, words};
use crate::ir::{KeyTable, MemoryMap, NodeId, PlacedGraph};

/// What the pager's miss handler takes beside a record's beats, of which memory takes one every second cycle.
const MISS_CYCLES: usize = 3;

pub fn describe(placed: PlacedGraph, node: NodeId, table: &KeyTable) -> String {
    let (contexts, parameter) = (placed.contexts(node), placed.context_parameter(node));
    let mut text = format!("groups {} by ({})", tags(placed, &table.rows), words(placed, &table.keys));
    if !table.probes.is_empty() {
        text += &format!(", looks up {} by ({})", tags(placed, &table.probes), words(placed, &table.probe_keys));
    }
    if let Some(windows) = &table.windows {
        let result = tags(placed, [&windows.result]);
        text += &format!(" in windows of {} ticks every {}, closed as {result}", windows.size, windows.slide);
    }
    let unit = if table.contexts_per_key() > 1 { "pairs of key and pane" } else { "keys" };
    if MemoryMap(placed).context_region(node).is_some() {
        let (room, beats) = (MemoryMap(placed).context_room(node), placed.placement.record_beats[&node]);
        let miss = MISS_CYCLES + 2 * beats;
        return text
            + &format!(
                "; holds {room} keys, with the state of {contexts} on the chip; a miss costs about {miss} cycles"
            );
    }
    let is_a_part = parameter == "keys" && contexts < placed.engine.keys;
    text + &format!("; holds {contexts} {unit} ({}`{parameter}`)", if is_a_part { "its share of " } else { "" })
}

pub fn rate(table: &KeyTable) -> Option<String> {
    Some(format!("1 cycle a row{}", closing_cost(table)?))
}

/// What its windows add to the cost of its rows.
pub fn closing_cost(table: &KeyTable) -> Option<String> {
    Some(format!(", and at a window's end about 12 and up to {} a key", table.windows.as_ref()?.panes()))
}
