//! The scheduler's result: where each node runs, and which slot each value and which bit each tag has.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use weir_bitstreams::{Block, share_of};

use super::graph::Graph;
use super::ids::{NodeId, TagId, ValueId};
use super::program::Program;
use super::sharing::Share;

/// The piece of hardware that runs a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    /// A lane's entry, which any number of splits may share.
    LaneEntry {
        lane: usize,
    },
    Unit {
        lane: usize,
        column: usize,
        unit: usize,
    },
    Block(Block),
    Port(usize),
}

impl Location {
    pub fn block(self) -> Block {
        match self {
            Location::LaneEntry { lane } | Location::Unit { lane, .. } => Block::Lane(lane),
            Location::Block(block) => block,
            Location::Port(_) => Block::Output,
        }
    }
}

/// How the rows that the sequencer builds for one output leave.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub port: usize,
    /// The tag that they get, and that only this port meets.
    pub bit: usize,
}

/// Memory is divided in so many equal parts, since its size is known only at a load.
pub const MEMORY_PARTS: u64 = 1 << 20;

/// Where a state unit's words lie in the record of a context: at one slot of as many beats as its ring is long.
#[derive(Clone, Copy, Debug)]
pub struct SwapPlace {
    pub slot: usize,
    pub first_beat: usize,
}

/// How far along the chain a token is: a block's index, and 0 at its entry, 1 within the sequencer or 1 + a column's.
/// All that is at one position reads before any of it writes.
pub type Position = (usize, usize);

#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// The blocks between the input and the output.
    pub chain: Vec<Block>,
    pub locations: BTreeMap<NodeId, Location>,
    /// For the nodes that share their block.
    pub shares: BTreeMap<NodeId, Share>,
    /// For the values that have a user and no fixed slot.
    pub slots: BTreeMap<ValueId, usize>,
    /// For the tags that something reads.
    pub bits: BTreeMap<TagId, usize>,
    /// The numbers by which errors name nodes.
    pub sites: BTreeMap<NodeId, usize>,
    /// For the outputs whose ports lie in the sequencer.
    pub exits: BTreeMap<usize, Exit>,
    pub program: Option<Arc<Program>>,
    /// How many queries have been added, and with which of them each node came.
    pub generation: usize,
    pub generations: BTreeMap<NodeId, usize>,
    /// A key table's ring must not grow when the state that bounded it is dropped.
    pub kept_contexts: BTreeMap<NodeId, usize>,
    /// The words that came over the link last to the end of the chain.
    pub keeps_columns: bool,
    /// The bytes of external memory.
    pub memory: u64,
    /// Which of its [`MEMORY_PARTS`] go to each [owner](Self::memory_owner).
    pub parts: BTreeMap<(Block, usize), Range<u64>>,
    /// For the key tables whose state can be swapped to memory, and for each state unit of theirs.
    pub record_beats: BTreeMap<NodeId, usize>,
    pub swaps: BTreeMap<NodeId, SwapPlace>,
}

impl Placement {
    pub fn position(&self, location: Location) -> Position {
        let index = self.chain.iter().position(|&block| block == location.block()).unwrap_or(usize::MAX);
        match location {
            Location::Unit { column, .. } => (index, column + 1),
            _ => (index, usize::from(location.block() == Block::Sequencer)),
        }
    }

    pub fn slot(&self, graph: &Graph, value: ValueId) -> Option<usize> {
        graph[value].constraint.fixed_slot().or_else(|| self.slots.get(&value).copied())
    }

    /// The tags as a setting. One that nothing reads has no bit.
    pub fn mask<'a>(&self, graph: &Graph, tags: impl IntoIterator<Item = &'a TagId>) -> u64 {
        tags.into_iter().filter_map(|&tag| self.bits.get(&graph[tag].bit)).fold(0, |mask, bit| mask | 1 << bit)
    }

    /// The number of the block that runs a key table node.
    pub fn table(&self, node: NodeId) -> Option<usize> {
        if let Some(Location::Block(Block::KeyTable(table))) = self.locations.get(&node) { Some(*table) } else { None }
    }

    pub fn is_in_sequencer(&self, node: NodeId) -> bool {
        self.locations.get(&node) == Some(&Location::Block(Block::Sequencer))
    }

    /// The block and the share under which a node would have memory. The taps of a merge have theirs together, and so do
    /// the patterns of a pipeline.
    pub fn memory_owner(&self, node: NodeId) -> Option<(Block, usize)> {
        let block = self.locations.get(&node)?.block();
        Some((block, if matches!(block, Block::Merge(_) | Block::Advance(_)) { 0 } else { self.share(node) }))
    }

    /// Frees all that the `live` nodes do not need, but for the `given` tags. Nothing else moves.
    pub fn retain(&mut self, graph: &Graph, live: &BTreeSet<NodeId>, given: impl Iterator<Item = TagId>) {
        let (mut values, mut tags) = (BTreeSet::new(), given.collect::<BTreeSet<_>>());
        for &node in live {
            let uses = graph[node].kind.uses();
            values.extend(uses.values);
            tags.extend(uses.tags.iter().map(|&tag| graph[tag].bit));
        }
        self.locations.retain(|node, _| live.contains(node));
        self.shares.retain(|node, _| live.contains(node));
        let lent: BTreeSet<NodeId> = live.iter().flat_map(|&node| graph[node].kind.error_sites()).collect();
        self.sites.retain(|node, _| live.contains(node) || lent.contains(node));
        self.generations.retain(|node, _| live.contains(node));
        self.kept_contexts.retain(|node, _| live.contains(node));
        self.swaps.retain(|node, _| live.contains(node));
        self.record_beats.retain(|node, _| live.contains(node));
        let owners: BTreeSet<_> = live.iter().filter_map(|&node| self.memory_owner(node)).collect();
        self.parts.retain(|owner, _| owners.contains(owner));
        self.exits.retain(|&output, _| live.iter().any(|&node| graph[node].kind.output() == Some(output)));
        self.slots.retain(|value, _| values.contains(value));
        self.bits.retain(|tag, _| tags.contains(tag));
        self.chain.retain(|&block| self.locations.values().any(|location| location.block() == block));
    }

    /// The number of the node's share. A node that has its block to itself has share 0.
    pub fn share(&self, node: NodeId) -> usize {
        self.shares.get(&node).map_or(0, |share| share.index)
    }

    /// How many of its block's `contexts` are the node's.
    pub fn share_of(&self, node: NodeId, contexts: usize) -> usize {
        self.shares.get(&node).map_or(contexts, |share| share_of(contexts, share.index, share.sharers.len()))
    }

    /// The nodes with earlier shares of the node's block, whether or not they still run.
    pub fn earlier_sharers(&self, node: NodeId) -> &[NodeId] {
        self.shares.get(&node).map_or(&[], |share| &share.sharers[..share.index])
    }
}
