//! What each node keeps in external memory, and so how much room it has in all.

use std::ops::Range;

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{
    ADDRESS_BITS, BEAT_BYTES, BOUNDARY_BYTES, ContextRegion, ContextSizes, JoinRegion, RowRegion,
};

use super::ids::NodeId;
use super::join::Join;
use super::node::NodeKind;
use super::placed::PlacedGraph;
use super::placement::MEMORY_PARTS;

/// Folding up to so many panes of a window with no key costs no more than sliding it.
const FEW_PANES: usize = 4;

/// How a window lies whose keys each have a fixed ring of panes, so that a slide costs the same for any number of them.
#[derive(Clone, Copy, Debug)]
pub struct PaneRings {
    pub panes: usize,
    /// From one pane's context to the next's, and the log of the contexts that a key takes.
    pub step: usize,
    pub spread: u32,
}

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

    /// The further rows that may wait in a sorter, if they come in order.
    pub fn run_rows(&self, sorter: NodeId) -> usize {
        if self.sorted_words(sorter) <= self.0.engine.run_words() { self.0.engine.run_rows() } else { 0 }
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
        match self.0.graph[table].kind.key_table()?.contexts_per_key() {
            1 => Engine::context_region(self.bytes(table)?, sizes),
            panes => Engine::ring_region(self.bytes(table)?, sizes, panes as u64),
        }
    }

    /// `None` if the table's windows do not overlap, or it must fold their panes.
    pub fn pane_rings(&self, table: NodeId) -> Option<PaneRings> {
        let job = self.0.graph[table].kind.key_table()?;
        let (panes, lines) = (job.contexts_per_key(), self.0.contexts(table));
        if job.keys.is_empty() {
            let in_units =
                !self.0.is_in_sequencer(table) && self.0.state_of(table).all(|(node, _)| !self.0.is_in_sequencer(node));
            return (in_units && panes > FEW_PANES && panes < lines).then_some(PaneRings { panes, step: 1, spread: 0 });
        }
        let spread = self.context_region(table).map(|_| (panes + 1).next_power_of_two().ilog2())?;
        (panes > 1).then_some(PaneRings { panes, step: lines >> spread, spread })
    }

    /// Where a join's rows lie. `None` if none do.
    pub fn join_region(&self, node: NodeId) -> Option<JoinRegion> {
        let NodeKind::Join(join) = &self.0.graph[node].kind else { return None };
        join.memory_sizes(self.0.engine)?.region(self.bytes(node)?)
    }

    /// The rows that the largest window of a join may have.
    pub fn join_room(&self, node: NodeId, join: &Join) -> usize {
        let in_memory = self.join_region(node).and_then(|region| region.rooms.into_iter().max()).unwrap_or(0);
        self.0.room_in_sequencer(node).unwrap_or(join.largest_window().max(in_memory as usize))
    }

    /// The bytes of memory in all with which a join's windows of rows would fit its part, if they do not now.
    pub fn lacking(&self, node: NodeId) -> Option<u64> {
        let NodeKind::Join(join) = &self.0.graph[node].kind else { return None };
        let bytes = join.memory_sizes(self.0.engine)?.bytes().filter(|_| self.join_region(node).is_none())?;
        let part = self.0.placement.parts.get(&self.0.placement.memory_owner(node)?)?;
        let all = u128::from(bytes + 2 * BOUNDARY_BYTES) * u128::from(MEMORY_PARTS)
            / u128::from(part.end - part.start).max(1);
        Some(all.min(u64::MAX.into()) as u64)
    }

    /// The partial matches that each key of a pattern may have in memory, and the address of their first beat.
    pub fn tails(&self, advance: NodeId) -> Option<(u64, u64)> {
        let bytes = self.bytes(advance).filter(|_| matches!(self.0.graph[advance].kind, NodeKind::Advance(_)))?;
        let room = self.0.engine.tail_room(bytes.end - bytes.start);
        (room > 0).then_some((room, bytes.start / BEAT_BYTES))
    }

    /// The contexts, or with rings the keys, that a key table may give out, on the chip and in memory together.
    pub fn context_room(&self, table: NodeId) -> usize {
        self.context_region(table)
            .map_or(self.0.contexts(table), |region| (region.chip_keys + region.memory_keys) as usize)
    }

    pub fn uses_memory(&self, node: NodeId) -> bool {
        self.row_region(node).is_some()
            || self.context_region(node).is_some()
            || self.join_region(node).is_some()
            || self.tails(node).is_some()
    }
}
