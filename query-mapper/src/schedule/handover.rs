//! Puts the sequencer between two stretches of the chain.

use std::collections::BTreeSet;

use weir_bitstreams::Block;

use super::list::{ListScheduler, PartialSchedule};
use super::register_allocation::SlotAllocator;
use crate::ir::{Location, NodeId, NodeKind, ValueId};

/// Gives the sequencer every `wanted` operation that waits for no block, and returns them. `None` if the results that
/// `ports` and other tasks read find no slots. `index` is the sequencer's in the running chain, or that chain's length.
pub fn add_sequencer(
    scheduler: &ListScheduler,
    schedule: &mut PartialSchedule,
    wanted: impl Fn(NodeId) -> bool,
    ports: &[NodeId],
    index: usize,
) -> Option<Vec<NodeId>> {
    let (mut unreleased, mut taken) = (schedule.slots.clone(), Vec::new());
    let running = scheduler.running.locations.iter().filter(|(_, location)| location.block() == Block::Sequencer);
    schedule.upstream.extend(running.map(|(node, _)| node));
    for task in schedule.pending.clone() {
        let node = scheduler.tasks[task].node;
        if scheduler.graph[node].kind.is_vector()
            && wanted(node)
            && scheduler.tasks[task].predecessors.is_subset(&schedule.upstream)
        {
            scheduler.place(schedule, task, Location::Block(Block::Sequencer));
            schedule.upstream.insert(node);
            taken.push(node);
        }
    }
    schedule.placement.chain.push(Block::Sequencer);

    let readers = scheduler.pending(schedule).into_iter().chain(ports.iter().copied());
    let read: BTreeSet<ValueId> = readers.flat_map(|node| scheduler.graph[node].kind.uses().values).collect();
    for &node in &taken {
        let NodeKind::Operation(_, value, _) = scheduler.graph[node].kind else { continue };
        if read.contains(&value) {
            // A slot that no operand has can take the result at once, with no copy.
            let free = |slots: &SlotAllocator, step| {
                slots.free(scheduler.graph, scheduler.engine.row_words, value, &[], (index, step)).best()
            };
            let slot = free(&unreleased, 0).or_else(|| free(&schedule.slots, 1))?;
            [&mut unreleased, &mut schedule.slots].into_iter().for_each(|slots| slots.assign(value, slot));
        }
    }
    Some(taken)
}
