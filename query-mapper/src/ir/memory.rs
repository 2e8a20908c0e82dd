//! What each node keeps in external memory, and so how much room it has in all.

use std::ops::Range;

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{ADDRESS_BITS, BOUNDARY_BYTES, ContextRegion, ContextSizes, RowRegion};

use super::ids::NodeId;
use super::node::NodeKind;
use super::placed::PlacedGraph;
use super::placement::MEMORY_PARTS;

#[derive(Clone, Copy)]
pub struct MemoryMap<'a>(pub PlacedGraph<'a>);

impl MemoryMap<'_> {
    /// The node's part of the memory. `None` if there is no memory, or the node would use none.
    pub fn bytes(&self, node: NodeId) -> Option<Range<u64>> {
        let part = self.0.placement.parts.get(&self.0.placement.memory_owner(node)?)?;
        let pages = self.0.placement.memory.min(1 << ADDRESS_BITS) / BOUNDARY_BYTES;
        let [start, end] = [part.start, part.end].map(|edge| pages * edge / MEMORY_PARTS * BOUNDARY_BYTES);
        (self.0.placement.memory > 0).then_some(start..end)
    }

    /// Where a merge's or a sorter's further rows wait. `None` unless that gives it more room.
    pub fn row_region(&self, node: NodeId) -> Option<RowRegion> {
        let (engine, bytes) = (self.0.engine, self.bytes(node)?);
        let (region, on_chip) = match self.0.graph[node].kind {
            NodeKind::Merge(_) => (engine.merge_region(bytes), engine.merge_depth),
            NodeKind::Sorter(_) => (engine.sorter_region(bytes, self.sorted_words(node)), engine.sorter_depth),
            _ => return None,
        };
        (region.rows > on_chip as u64).then_some(region)
    }

    /// The rows that may wait in a merge or a sorter.
    pub fn row_room(&self, node: NodeId) -> usize {
        let is_sorter = matches!(self.0.graph[node].kind, NodeKind::Sorter(_));
        let on_chip = if is_sorter { self.0.engine.sorter_depth } else { self.0.merge_places(node) };
        self.0.room_in_sequencer(node).or(self.row_region(node).map(|region| region.rows as usize)).unwrap_or(on_chip)
    }

    /// The words of the widest beat that comes to a sorter.
    pub fn sorted_words(&self, sorter: NodeId) -> usize {
        let is_sorted = |clock: usize| self.0.inputs.clocks[clock].sorter == Some(sorter);
        let streams =
            self.0.inputs.streams.iter().flatten().filter(|stream| stream.timing.is_some_and(|t| is_sorted(t.clock)));
        streams.flat_map(|stream| stream.layout.beats()).map(<[_]>::len).max().unwrap_or(1)
    }

    /// Where a key table's further keys and state lie. `None` unless that gives it more room.
    pub fn context_region(&self, table: NodeId) -> Option<ContextRegion> {
        let sizes = ContextSizes {
            beats: *self.0.placement.record_beats.get(&table)?,
            keys: self.0.contexts_in_blocks(table) as u64,
            lines: self.0.contexts(table) as u64,
        };
        Engine::context_region(self.bytes(table)?, sizes)
    }

    /// The contexts that a key table may give out, on the chip and in memory together.
    pub fn context_room(&self, table: NodeId) -> usize {
        self.context_region(table)
            .map_or(self.0.contexts(table), |region| (region.chip_keys + region.memory_keys) as usize)
    }

    pub fn uses_memory(&self, node: NodeId) -> bool {
        self.row_region(node).is_some() || self.context_region(node).is_some()
    }
}
