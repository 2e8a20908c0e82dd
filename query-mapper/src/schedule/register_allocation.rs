//! Register allocation. The registers are the slots of a row, and a value needs one from its producer to its last user.
//!
//! It works like linear scan, in step with the scheduler: a result takes the lowest slot that holds no live value.
//! Nothing is spilled, so an operation whose result finds no slot waits for a later column.
//!
//! An added query may read a value whose slot the running ones reuse. Their settings can change, so one of them moves.

use std::collections::{BTreeMap, BTreeSet};

use weir_bitstreams::Engine;

use crate::ir::{Graph, Inputs, Location, NodeId, NodeKind, Placement, Position, SlotConstraint, ValueId};
use crate::refusal::{Refusal, Remedy, Result};

const END: Position = (usize::MAX, usize::MAX);

#[derive(Clone, Copy, Debug)]
struct LiveRange {
    slot: Option<usize>,
    /// Its users that have yet to be placed.
    users: usize,
    /// Its last user among the queries that are already running.
    last_use: Position,
}

/// A bit for each slot.
#[derive(Clone, Copy)]
pub struct FreeSlots {
    free: u64,
    from_link: u64,
}

impl FreeSlots {
    pub fn count(self) -> u32 {
        self.free.count_ones()
    }

    pub fn without(self, slots: u64) -> Self {
        FreeSlots { free: self.free & !slots, ..self }
    }

    /// A word that came over the link is given up last, so that a query that is added later can still read it.
    pub fn best(self) -> Option<usize> {
        let choices = [self.free & !self.from_link, self.free].into_iter().find(|&slots| slots != 0)?;
        Some(choices.trailing_zeros() as usize)
    }
}

#[derive(Clone, Debug)]
pub struct SlotAllocator {
    ranges: BTreeMap<ValueId, LiveRange>,
    /// The values that have a slot. In a query for the sequencer they are few among thousands.
    assigned: BTreeSet<ValueId>,
}

impl SlotAllocator {
    pub fn new(graph: &Graph, inputs: &Inputs, running: &Placement, new: &[NodeId]) -> Result<Self> {
        let unread = |value| LiveRange { slot: running.slot(graph, value), users: 0, last_use: (0, 0) };
        let mut ranges: BTreeMap<_, _> = inputs.values().map(|value| (value, unread(value))).collect();
        ranges.values_mut().filter(|_| running.keeps_columns).for_each(|range| range.last_use = END);
        for (&node, &location) in &running.locations {
            for value in graph[node].kind.uses().values {
                let range = ranges.entry(value).or_insert(unread(value));
                range.last_use = range.last_use.max(running.position(location));
            }
        }
        for &node in new {
            for value in graph[node].kind.uses().values {
                let range = ranges.entry(value).or_insert(unread(value));
                range.users += 1;
                if is_lost(graph, running, value) {
                    let message = "the running queries have taken the word of the row that brings this column";
                    return Err(Refusal::new(graph[node].origin.span, message, Remedy::Raise("row_words")));
                }
            }
        }
        let assigned = ranges.keys().copied().filter(|value| ranges[value].slot.is_some()).collect();
        Ok(SlotAllocator { ranges, assigned })
    }

    pub fn is_used(&self, value: ValueId) -> bool {
        self.ranges.contains_key(&value)
    }

    pub fn slot(&self, value: ValueId) -> Option<usize> {
        self.ranges.get(&value)?.slot
    }

    /// Notes that a node has read these.
    pub fn release(&mut self, values: &[ValueId]) {
        for value in values {
            self.ranges.entry(*value).and_modify(|range| range.users -= 1);
        }
    }

    /// Which of `count` slots could take the value that an operation makes at `position` from `operands`.
    pub fn free(
        &self,
        graph: &Graph,
        count: usize,
        value: ValueId,
        operands: &[ValueId],
        position: Position,
    ) -> FreeSlots {
        let (mut taken, mut from_link) = (0_u64, 0_u64);
        for (&other, range) in self.assigned.iter().map(|other| (other, &self.ranges[other])) {
            let Some(slot) = range.slot.filter(|&slot| slot < count && graph.interfere(value, other)) else { continue };
            let is_read_later = range.users > operands.iter().filter(|&&operand| operand == other).count();
            taken |= u64::from(is_read_later || range.last_use > position) << slot;
            from_link |= u64::from(graph[other].producer.is_none()) << slot;
        }
        taken |= u64::from(graph.keeps_time(&graph[value].classes));
        FreeSlots { free: !taken & u64::MAX >> (64 - count), from_link }
    }

    pub fn assign(&mut self, value: ValueId, slot: usize) {
        if let Some(range) = self.ranges.get_mut(&value) {
            range.slot = Some(slot);
            self.assigned.insert(value);
        }
    }

    /// The slots that it has chosen, as against those that were fixed.
    pub fn chosen(&self, graph: &Graph) -> impl Iterator<Item = (ValueId, usize)> {
        let unconstrained = self.ranges.iter().filter(|(value, _)| graph[**value].constraint == SlotConstraint::Any);
        unconstrained.filter_map(|(&value, range)| Some((value, range.slot?)))
    }
}

/// Where a running unit or block writes a value to the slot that the scheduler has chosen.
fn written_at(graph: &Graph, running: &Placement, value: ValueId) -> Option<Position> {
    let producer = graph[value].producer.filter(|_| graph[value].constraint == SlotConstraint::Any)?;
    running.locations.get(&producer).map(|&location| running.position(location))
}

/// The running values that take this one's slot further down the chain.
fn overwriters(graph: &Graph, running: &Placement, value: ValueId) -> Vec<ValueId> {
    let (slot, start) = (running.slot(graph, value), written_at(graph, running, value));
    let in_slot = running.slots.iter().filter(|(_, other)| Some(**other) == slot).map(|(&other, _)| other);
    in_slot.filter(|&other| graph.interfere(value, other) && written_at(graph, running, other) > start).collect()
}

fn is_in_sequencer(graph: &Graph, running: &Placement, value: ValueId) -> bool {
    graph[value].producer.is_some_and(|producer| running.is_in_sequencer(producer))
}

/// Whether a value that is there already does not last to the end of the chain. The sequencer keeps its own.
fn is_lost(graph: &Graph, running: &Placement, value: ValueId) -> bool {
    let is_unwritten = written_at(graph, running, value).is_some() && running.slot(graph, value).is_none();
    (is_unwritten || !overwriters(graph, running, value).is_empty()) && !is_in_sequencer(graph, running, value)
}

/// `running`, with values moved so that those which the other `live` nodes read last to the end of the chain, as far as
/// there are slots for that. A change falls between rows, so only what waits in a merge has to stay where it is.
pub fn keep_values(
    graph: &Graph,
    engine: &Engine,
    inputs: &Inputs,
    running: &Placement,
    live: &BTreeSet<NodeId>,
) -> Placement {
    let mut moved = running.clone();
    let new = live.iter().filter(|node| !running.locations.contains_key(node));
    let wanted: BTreeSet<ValueId> = new.flat_map(|&node| graph[node].kind.uses().values).collect();
    if !wanted.iter().any(|&value| is_lost(graph, running, value)) {
        return moved;
    }
    let mut last_uses: BTreeMap<ValueId, Position> = inputs.values().map(|value| (value, (0, 0))).collect();
    let mut waiting = BTreeSet::new();
    for (&node, &location) in &running.locations {
        for value in graph[node].kind.uses().values {
            let last_use = last_uses.entry(value).or_default();
            *last_use = running.position(location).max(*last_use);
            waiting.extend(matches!(graph[node].kind, NodeKind::Merge(_)).then_some(value));
        }
    }
    last_uses.extend(wanted.iter().map(|&value| (value, END)));
    let relocate = |moved: &mut Placement, value: ValueId| {
        let range = |value: ValueId| (written_at(graph, running, value), last_uses.get(&value).copied());
        let (start, end) = range(value);
        let (mut taken, mut from_link) = (BTreeSet::new(), BTreeSet::new());
        taken.extend(graph.keeps_time(&graph[value].classes).then_some(0));
        for &other in last_uses.keys().filter(|&&other| other != value && graph.interfere(value, other)) {
            let (slot, (other_start, other_end)) = (moved.slot(graph, other), range(other));
            taken.extend(slot.filter(|_| start < other_end && other_start < end));
            from_link.extend(slot.filter(|_| graph[other].producer.is_none()));
        }
        for (&node, &location) in &running.locations {
            if let (Some(operation), Location::Unit { lane, column, .. }) = (graph[node].kind.operation(), location)
                && operation.operands().any(|operand| operand == value)
            {
                taken.extend(engine.lane(lane)[column].unread_slot);
            }
        }
        let writer = graph[value].producer.and_then(|producer| running.locations.get(&producer));
        if let Some(&Location::Unit { lane, column, .. }) = writer {
            let column = &engine.lane(lane)[column];
            taken.extend((0..engine.row_words).filter(|&slot| !column.writes(slot)));
        }
        let free =
            (0..engine.row_words).filter(|slot| !taken.contains(slot)).min_by_key(|slot| from_link.contains(slot));
        let free = free.filter(|_| start.is_some() && !waiting.contains(&value));
        free.map(|slot| moved.slots.insert(value, slot)).is_some()
    };
    for &value in &wanted {
        if is_lost(graph, &moved, value) && !relocate(&mut moved, value) {
            for other in overwriters(graph, &moved, value) {
                relocate(&mut moved, other);
            }
        }
    }
    moved
}
