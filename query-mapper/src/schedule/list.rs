//! List scheduling along a token's way through the engine.
//!
//! A node is *ready* once all that it reads is on the chain. A block joins the chain as soon as its node is ready.
//! Otherwise a lane is added and filled column by column, with the ready operations on the critical path first.
//!
//! Lanes differ in their multipliers, dividers and state units, so the choice of the next one matters. The search
//! takes the lane that gets most done, and backtracks a bounded number of times.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use weir_bitstreams::{Block, Column, Engine, Extra, Unit};

use super::failure::Failure;
use super::hardware::{UnitClass, free_block, required_words, unit_cost};
use super::register_allocation::SlotAllocator;
use super::sharing::Sharing;
use crate::ir::{Graph, Inputs, Location, NodeId, NodeKind, Operation, Placement, Share, ValueId};
use crate::refusal::Result;

/// Each is tried in turn while the slots run out. The later ones take more columns, but keep fewer values live.
pub const RESTRAINTS: [Restraint; 6] = [
    Restraint { lookahead: usize::MAX, spare_slots: 0 },
    Restraint { lookahead: 16, spare_slots: 0 },
    Restraint { lookahead: usize::MAX, spare_slots: 2 },
    Restraint { lookahead: usize::MAX, spare_slots: 4 },
    Restraint { lookahead: 6, spare_slots: 0 },
    Restraint { lookahead: 1, spare_slots: 0 },
];

/// The search gives up after so many dead ends.
const MAX_DEAD_ENDS: usize = 12;

#[derive(Clone, Copy)]
pub struct Heuristics {
    /// The keys that each state unit must have room for, as far as any can.
    pub keys: usize,
    pub restraint: Restraint,
}

/// What holds the register pressure down.
#[derive(Clone, Copy)]
pub struct Restraint {
    /// Only the first so many pending nodes are considered for a column.
    lookahead: usize,
    /// An operation on nothing but the row's own columns waits, rather than leave fewer slots free.
    spare_slots: u32,
}

/// A node that is to be scheduled.
pub struct Task {
    pub node: NodeId,
    /// The values that it reads.
    values: Vec<ValueId>,
    pub predecessors: BTreeSet<NodeId>,
    /// The length of the longest path from it to a port.
    priority: usize,
    /// Only the sequencer may take it.
    is_barred: bool,
}

pub struct ListScheduler<'a> {
    pub graph: &'a Graph,
    pub engine: &'a Engine,
    pub running: &'a Placement,
    sharing: &'a Sharing,
    lanes: Vec<Vec<Column>>,
    pub tasks: Vec<Task>,
    slots: SlotAllocator,
}

/// The chain as far as it has been built.
#[derive(Clone)]
pub struct PartialSchedule {
    pub placement: Placement,
    pub slots: SlotAllocator,
    /// The nodes that a token has passed by the end of the chain so far.
    pub upstream: BTreeSet<NodeId>,
    /// The tasks that have no location, in the order in which they were made.
    pub pending: Vec<usize>,
    pub lacked_slots: bool,
}

impl<'a> ListScheduler<'a> {
    pub fn new(
        graph: &'a Graph,
        engine: &'a Engine,
        inputs: &Inputs,
        running: &'a Placement,
        sharing: &'a Sharing,
        new: Vec<NodeId>,
    ) -> Result<Self> {
        let mut priorities: BTreeMap<NodeId, usize> = BTreeMap::new();
        let mut tasks = Vec::new();
        for &node in new.iter().rev().filter(|&&node| !matches!(graph[node].kind, NodeKind::Port(_))) {
            let (kind, mut predecessors) = (&graph[node].kind, sharing.upstream(node, |node| graph.predecessors(node)));
            // What only some columns can do holds its users up for longer.
            let length = kind.operation().map_or(4, |op| if needs_only_an_alu(op) { 1 } else { 2 });
            let priority = priorities.get(&node).unwrap_or(&0) + length;
            for &earlier in &predecessors {
                priorities.entry(earlier).and_modify(|most| *most = priority.max(*most)).or_insert(priority);
            }
            predecessors.extend(sharing.upstream(node, |node| graph[node].row_order.after.clone()));
            tasks.push(Task { node, values: kind.uses().values, predecessors, priority, is_barred: false });
        }
        tasks.reverse();
        let lanes = (0..engine.lanes).map(|lane| engine.lane(lane)).collect();
        Ok(ListScheduler {
            graph,
            engine,
            running,
            sharing,
            lanes,
            tasks,
            slots: SlotAllocator::new(graph, inputs, running, &new)?,
        })
    }

    /// Keeps these nodes off the lanes and blocks, and lets the others choose in the order of their urgency.
    pub fn rank(&mut self, barred: &BTreeSet<NodeId>, urgency: impl Fn(NodeId) -> usize) {
        let step = self.tasks.iter().map(|task| task.priority).max().unwrap_or(0);
        for task in &mut self.tasks {
            task.is_barred = barred.contains(&task.node);
            task.priority += step * urgency(task.node);
        }
    }

    /// The nodes that have no location, but for ports.
    pub fn pending(&self, schedule: &PartialSchedule) -> Vec<NodeId> {
        schedule.pending.iter().map(|&task| self.tasks[task].node).collect()
    }

    /// The placement so far.
    pub fn so_far(&self, schedule: &PartialSchedule) -> Placement {
        let mut placement = schedule.placement.clone();
        placement.slots.extend(schedule.slots.chosen(self.graph));
        placement
    }

    /// Fills what the running chain leaves free, and then makes the chain longer.
    pub fn run(&self, heuristics: Heuristics) -> std::result::Result<Placement, Failure> {
        let mut schedule = self.start();
        self.follow(&mut schedule, 0..self.running.chain.len(), heuristics);
        self.complete(schedule, heuristics)
    }

    pub fn start(&self) -> PartialSchedule {
        PartialSchedule {
            placement: Placement { chain: Vec::new(), ..self.running.clone() },
            slots: self.slots.clone(),
            upstream: BTreeSet::new(),
            pending: (0..self.tasks.len()).collect(),
            lacked_slots: false,
        }
    }

    /// Goes along this part of the running chain.
    pub fn follow(&self, schedule: &mut PartialSchedule, indices: Range<usize>, heuristics: Heuristics) {
        for index in indices {
            let block = self.running.chain[index];
            self.add_ready_blocks(schedule);
            schedule.placement.chain.push(block);
            if let Block::Lane(lane) = block {
                self.fill(schedule, lane, index, heuristics);
            }
            schedule.upstream.extend(
                self.running.locations.iter().filter(|(_, location)| location.block() == block).map(|(node, _)| node),
            );
        }
    }

    /// Makes the chain longer, until every task has a location.
    pub fn complete(
        &self,
        schedule: PartialSchedule,
        heuristics: Heuristics,
    ) -> std::result::Result<Placement, Failure> {
        let mut dead_ends = Vec::new();
        if let Some(PartialSchedule { mut placement, slots, .. }) = self.extend(schedule, heuristics, &mut dead_ends) {
            placement.slots.extend(slots.chosen(self.graph));
            return Ok(placement);
        }
        let furthest = dead_ends.into_iter().min_by_key(|schedule| schedule.pending.len());
        Err(self.failure(&furthest.expect("a search that fails has met a dead end")))
    }

    /// Adds lanes until every task has a location, depth first.
    fn extend(
        &self,
        mut schedule: PartialSchedule,
        heuristics: Heuristics,
        dead_ends: &mut Vec<PartialSchedule>,
    ) -> Option<PartialSchedule> {
        self.add_ready_blocks(&mut schedule);
        if schedule.pending.is_empty() {
            return Some(schedule);
        }
        let options = self.next_lanes(&mut schedule, self.running.chain.len(), heuristics);
        if options.is_empty() {
            dead_ends.push(schedule);
        }
        options.into_iter().find_map(|filled| {
            if dead_ends.len() < MAX_DEAD_ENDS { self.extend(filled, heuristics, dead_ends) } else { None }
        })
    }

    /// The schedule with each further lane that gets something done, the best first. It stands before the running
    /// block with this index.
    pub fn next_lanes(
        &self,
        schedule: &mut PartialSchedule,
        index: usize,
        heuristics: Heuristics,
    ) -> Vec<PartialSchedule> {
        let mut options: Vec<(usize, PartialSchedule)> = Vec::new();
        let mut tried: Vec<&[Column]> = Vec::new();
        for lane in (0..self.lanes.len()).filter(|&lane| !schedule.placement.chain.contains(&Block::Lane(lane))) {
            if tried.contains(&&self.lanes[lane][..]) {
                continue;
            }
            tried.push(&self.lanes[lane]);
            let mut filled = schedule.clone();
            filled.placement.chain.push(Block::Lane(lane));
            self.fill(&mut filled, lane, index, heuristics);
            options.push((lane, filled));
        }
        schedule.lacked_slots |= options.iter().any(|(_, filled)| filled.lacked_slots);
        options.retain(|(_, filled)| filled.pending.len() < schedule.pending.len());
        options.sort_by_cached_key(|(lane, filled)| {
            let left: usize = filled.pending.iter().map(|&task| self.tasks[task].priority).sum();
            (
                left,
                self.lanes[*lane].iter().flat_map(|column| &column.units).map(|&unit| unit_cost(unit)).sum::<usize>(),
            )
        });
        options.into_iter().map(|(_, filled)| filled).collect()
    }

    /// The pending tasks that could go next, the highest priority first.
    fn ready(&self, schedule: &PartialSchedule, lookahead: usize) -> Vec<usize> {
        let near = schedule.pending.iter().copied().filter(|&task| !self.tasks[task].is_barred).take(lookahead);
        let mut ready: Vec<usize> =
            near.filter(|&task| self.tasks[task].predecessors.is_subset(&schedule.upstream)).collect();
        ready.sort_by_key(|&task| Reverse(self.tasks[task].priority));
        ready
    }

    pub fn place(&self, schedule: &mut PartialSchedule, task: usize, location: Location) {
        schedule.pending.retain(|&other| other != task);
        schedule.slots.release(&self.tasks[task].values);
        schedule.placement.locations.insert(self.tasks[task].node, location);
    }

    pub fn add_ready_blocks(&self, schedule: &mut PartialSchedule) {
        let next = |schedule: &mut PartialSchedule| {
            self.ready(schedule, usize::MAX).into_iter().find_map(|task| {
                let node = self.tasks[task].node;
                let (block, nodes) = match self.sharing.group(node) {
                    Some(group) => (group.block, group.nodes.clone()),
                    None => (free_block(self.graph, self.engine, &schedule.placement, self.sharing, node)?, vec![node]),
                };
                let slots = self.past_block(schedule, &nodes);
                schedule.lacked_slots |= slots.is_none();
                Some((nodes, block, slots?))
            })
        };
        while let Some((nodes, block, slots)) = next(schedule) {
            schedule.slots = slots;
            schedule.pending.retain(|&task| !nodes.contains(&self.tasks[task].node));
            schedule.placement.chain.push(block);
            for (index, &node) in nodes.iter().enumerate() {
                schedule.placement.locations.insert(node, Location::Block(block));
                if nodes.len() > 1 {
                    schedule.placement.shares.insert(node, Share { index, sharers: nodes.clone() });
                }
            }
            schedule.upstream.extend(nodes);
        }
    }

    /// The slots once a block's nodes have read their values and written their results. Those are for new tokens, which
    /// no running query reads.
    fn past_block(&self, schedule: &PartialSchedule, nodes: &[NodeId]) -> Option<SlotAllocator> {
        let mut slots = schedule.slots.clone();
        for kind in nodes.iter().map(|&node| &self.graph[node].kind) {
            let values = kind.uses().values;
            for &value in kind.results().iter().filter(|&&value| schedule.slots.is_used(value)) {
                let free = slots.free(self.graph, self.engine.row_words, value, &values, (usize::MAX, 0));
                slots.assign(value, free.best()?);
            }
            slots.release(&values);
        }
        Some(slots)
    }

    /// Gives a lane's free units to the ready tasks. `index` is the lane's in the running chain, or for a new
    /// lane that of the next running block.
    fn fill(&self, schedule: &mut PartialSchedule, lane: usize, index: usize, heuristics: Heuristics) {
        for task in self.ready(schedule, usize::MAX) {
            let (node, entry) = (self.tasks[task].node, Location::LaneEntry { lane });
            let shares = |node: NodeId| !self.graph[node].row_order.needs_own_entry;
            let mut others = schedule.placement.locations.iter().filter(|(_, location)| **location == entry);
            if matches!(self.graph[node].kind, NodeKind::Split(_))
                && others.all(|(&other, _)| shares(node) && shares(other))
            {
                self.place(schedule, task, entry);
                schedule.upstream.insert(node);
            }
        }
        for (column, plan) in self.lanes[lane].iter().enumerate() {
            let location = |unit| Location::Unit { lane, column, unit };
            let mut free: Vec<usize> = (0..plan.units.len()).collect();
            free.retain(|&unit| self.running.locations.values().all(|&taken| taken != location(unit)));
            free.sort_by_key(|&unit| unit_cost(plan.units[unit]));
            let mut ready = self.ready(schedule, heuristics.restraint.lookahead);
            // Any unit can do a plain operation, so those choose last.
            let operation = |task: usize| self.graph[self.tasks[task].node].kind.operation();
            ready.sort_by_key(|&task| operation(task).is_some_and(needs_only_an_alu));
            for task in ready {
                let Task { node, ref values, .. } = self.tasks[task];
                let NodeKind::Operation(ref operation, value, _) = self.graph[node].kind else { continue };
                if operation
                    .operands()
                    .filter_map(|value| schedule.slots.slot(value))
                    .any(|slot| plan.way(slot).is_none())
                {
                    continue;
                }
                let can_run = |&unit: &usize| self.can_run(schedule, plan.units[unit], operation, heuristics.keys);
                let Some(chosen) = free.iter().position(can_run) else { continue };
                if schedule.slots.is_used(value) {
                    let position =
                        (index, if self.running.chain.get(index) == Some(&Block::Lane(lane)) { column + 1 } else { 0 });
                    let free = schedule.slots.free(self.graph, self.engine.row_words, value, values, position);
                    let is_leaf = values.iter().all(|&operand| self.graph[operand].producer.is_none());
                    let must_wait = is_leaf && free.count() <= heuristics.restraint.spare_slots;
                    let slot = free.without(plan.unwritten_slots).best().filter(|_| !must_wait);
                    schedule.lacked_slots |= slot.is_none();
                    let Some(slot) = slot else { continue };
                    schedule.slots.assign(value, slot);
                }
                self.place(schedule, task, location(free.remove(chosen)));
                schedule.upstream.insert(node);
            }
        }
    }

    fn can_run(&self, schedule: &PartialSchedule, unit: Unit, operation: &Operation, keys: usize) -> bool {
        let has_room = match (unit.extra, &operation.storage) {
            (Extra::State { words }, Some(storage)) => {
                words >= required_words(self.graph, self.engine, &schedule.placement, storage, keys)
            }
            _ => true,
        };
        has_room && UnitClass::of(operation.opcode).includes(unit)
    }

    fn failure(&self, schedule: &PartialSchedule) -> Failure {
        let lanes_used = schedule.placement.chain.iter().filter(|block| matches!(block, Block::Lane(_))).count();
        let node = self.tasks[schedule.pending[0]].node;
        let storage = self.graph[node].kind.operation().and_then(|operation| operation.storage.as_ref());
        let state_words =
            storage.map_or(0, |storage| required_words(self.graph, self.engine, &schedule.placement, storage, 1));
        Failure { node, state_words, lacked_slots: schedule.lacked_slots, lanes_left: lanes_used < self.lanes.len() }
    }
}

fn needs_only_an_alu(operation: &Operation) -> bool {
    UnitClass::of(operation.opcode) == UnitClass::Alu
}
