//! How an explanation names things: `w3` is word 3 of the row, and `t2` is tag 2. What the sequencer keeps in its
//! registers has no word or bit: such a value is `v7`, and such a tag `p4`.

use std::collections::BTreeSet;

use crate::ir::{MemoryMap, NodeId, PlacedGraph, TagId, ValueId};

/// A value that nothing reads has no name.
pub fn words(placed: PlacedGraph, values: &[ValueId]) -> String {
    let name = |&value: &ValueId| {
        let is_sequenced = placed.graph[value].producer.is_some_and(|node| placed.is_in_sequencer(node));
        match placed.slot(value) {
            Some(slot) if !is_sequenced || placed.placement.slots.contains_key(&value) => Some(format!("w{slot}")),
            _ => (is_sequenced && placed.is_read(value)).then(|| format!("v{}", value.0)),
        }
    };
    values.iter().filter_map(name).collect::<Vec<_>>().join(", ")
}

/// Nor has such a tag.
pub fn tags<'a>(placed: PlacedGraph, tags: impl IntoIterator<Item = &'a TagId>) -> String {
    let bit = |tag: &TagId| placed.graph[*tag].bit;
    let is_read = |tag: TagId| placed.kinds().any(|kind| kind.uses().tags.iter().any(|other| bit(other) == tag));
    let name = |tag: TagId| match placed.placement.bits.get(&tag) {
        Some(&position) => Some((false, position)),
        None => is_read(tag).then_some((true, tag.0)),
    };
    let names: BTreeSet<_> = tags.into_iter().map(bit).filter_map(name).collect();
    let text = |(is_inner, number)| format!("{}{number}", if is_inner { 'p' } else { 't' });
    names.into_iter().map(text).collect::<Vec<_>>().join("|")
}

/// The room of a merge or a sorter that has so many places `on_chip`.
pub fn rows_held(placed: PlacedGraph, node: NodeId, on_chip: usize) -> String {
    let place =
        MemoryMap(placed).row_region(node).map(|_| format!(", of which {on_chip} on the chip and the rest in memory"));
    format!("{} rows{}", MemoryMap(placed).row_room(node), place.unwrap_or_default())
}
