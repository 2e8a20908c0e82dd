//! Scheduling for a query that the lanes and blocks cannot hold alone.
//!
//! The lanes are filled one after another, with the most frequent work first. After any of them the sequencer may take
//! over, in one of two ways. It takes the operations that are left, up to the next blocks, and hands its results back to
//! the chain. Or it ends the chain, and takes all that is left. The cheapest of these choices is kept.

use std::collections::{BTreeMap, BTreeSet};

use weir_bitstreams::{Block, Engine};

use super::handover::add_sequencer;
use super::hardware::fits_lanes_or_block;
use super::list::{Heuristics, ListScheduler, PartialSchedule, RESTRAINTS};
use super::numbering;
use super::sharing::Sharing;
use crate::ir::{Graph, Guess, Inputs, Location, NodeId, NodeKind, Placement, Rates};
use crate::refusal::{Refusal, Remedy, Result};

/// About what a token costs the sequencer, in cycles, at an operation of its vector part, at one of its scalar part,
/// and at a node that would have a block.
const VECTOR_CYCLES: f64 = 1.0;
const SCALAR_CYCLES: f64 = 3.0;
const BLOCK_CYCLES: f64 = 100.0;

struct Search<'a> {
    graph: &'a Graph,
    engine: &'a Engine,
    inputs: &'a Inputs,
    running: &'a Placement,
    new: &'a [NodeId],
    ports: Vec<NodeId>,
    /// The tokens that each node acts on, for each row of the input.
    rates: BTreeMap<NodeId, f64>,
    /// Where the sequencer stands in the running chain, or that chain's length.
    index: usize,
    /// The keys that a state unit must have room for.
    keys: usize,
    best: Option<(f64, Placement)>,
    refusal: Option<Refusal>,
}

/// The fastest placement, and then the fastest for each larger number of keys that the deep state units allow.
pub fn schedule(
    graph: &Graph,
    engine: &Engine,
    inputs: &Inputs,
    running: &Placement,
    live: &BTreeSet<NodeId>,
    new: &[NodeId],
) -> Result<Vec<Placement>> {
    // The words that each keyed operation takes for a key.
    let sizes: BTreeSet<usize> = (new.iter().filter_map(|&node| graph[node].kind.operation()?.storage.as_ref()))
        .filter_map(|storage| {
            let table = graph[storage.table?].kind.key_table().filter(|table| !table.keys.is_empty())?;
            Some(table.contexts_per_key() << storage.ring)
        })
        .collect();
    let most = sizes.last().map_or(0, |size| engine.deepest_state() / size);
    let in_shallow_units = sizes.iter().map(|size| engine.state_words / size).filter(|&keys| keys < most);
    let choices: BTreeSet<usize> = in_shallow_units.chain([most]).collect();
    let rates = Rates::new(graph, Guess::USUAL).of_nodes(graph, live);
    let ports = new.iter().copied().filter(|&node| graph[node].kind.output().is_some()).collect();
    let index = running.chain.iter().position(|&block| block == Block::Sequencer).unwrap_or(running.chain.len());
    let mut search =
        Search { graph, engine, inputs, running, new, ports, rates, index, keys: 1, best: None, refusal: None };
    let fastest = search.with_keys(1)?;
    let roomier = choices.into_iter().skip(1).filter_map(|keys| search.with_keys(keys).ok());
    Ok([fastest].into_iter().chain(roomier).collect())
}

impl Search<'_> {
    fn with_keys(&mut self, keys: usize) -> Result<Placement> {
        let Search { graph, new, .. } = *self;
        (self.keys, self.best, self.refusal) = (keys, None, None);
        let mut barred: BTreeSet<NodeId> = new.iter().copied().filter(|&node| self.needs_sequencer(node)).collect();
        // A pattern's two halves go together, so one whose second found no place is kept off its pipeline.
        while let Some(recall) = self.run(&barred)? {
            barred.insert(recall);
        }
        // What a lane computes for rare tokens may take the slot that a frequent operation lacks.
        let is_rare = |node: &&NodeId| self.rates[*node] < 0.25 && graph[**node].kind.is_vector();
        let rare: BTreeSet<NodeId> = new.iter().filter(is_rare).chain(&barred).copied().collect();
        let is_left = |node: &NodeId| self.best.as_ref().is_some_and(|(_, best)| best.is_in_sequencer(*node));
        if rare != barred
            && new.iter().any(|node| !rare.contains(node) && graph[*node].kind.is_vector() && is_left(node))
        {
            self.run(&rare)?;
        }
        if self.best.is_none() {
            self.run(&new.iter().copied().filter(|&node| !matches!(graph[node].kind, NodeKind::Sorter(_))).collect())?;
        }
        let span = new.last().map(|&node| graph[node].origin.span).unwrap_or_default();
        let message = "it needs the sequencer at the end of the chain, and the running queries have it further up";
        let refusal = self.refusal.take().unwrap_or_else(|| Refusal::new(span, message, Remedy::LOAD_TOGETHER));
        self.best.take().map(|(_, placement)| placement).ok_or(refusal)
    }

    fn needs_sequencer(&self, node: NodeId) -> bool {
        let fits = |node| fits_lanes_or_block(self.graph, self.engine, node);
        let is_its_advance =
            |other: &&NodeId| matches!(&self.graph[**other].kind, NodeKind::Advance(advance) if advance.recall == node);
        let is_recall = matches!(self.graph[node].kind, NodeKind::Recall(_));
        // What the running program makes may have no slot.
        !fits(node)
            || self.lacks_port(node)
            || is_recall && !self.new.iter().filter(is_its_advance).all(|&advance| fits(advance))
            || self.graph.predecessors(node).iter().any(|other| self.running.is_in_sequencer(*other))
    }

    /// Whether the node is one of several branches of an output, and the ports are too few for each to have its own.
    fn lacks_port(&self, node: NodeId) -> bool {
        let taken = self.running.locations.values().filter(|location| matches!(location, Location::Port(_))).count();
        let output = |node: NodeId| self.graph[node].kind.output();
        taken + self.running.exits.len() + self.ports.len() > self.engine.outputs
            && self.ports.iter().any(|&other| other != node && output(other) == output(node))
    }

    /// Tries every way with these nodes kept off the lanes and blocks. Returns a Recall that has been in the way.
    fn run(&mut self, barred: &BTreeSet<NodeId>) -> Result<Option<NodeId>> {
        let Search { graph, engine, inputs, running, new, .. } = *self;
        // Nothing that follows the scalar part can share a block.
        let mut late = BTreeSet::new();
        for &node in new {
            if barred.contains(&node) && !graph[node].kind.is_vector() || !graph.predecessors(node).is_disjoint(&late) {
                late.insert(node);
            }
        }
        let early: Vec<NodeId> = new.iter().copied().filter(|node| !late.contains(node)).collect();
        let sharing = Sharing::plan(graph, engine, running, &early);
        let mut scheduler = ListScheduler::new(graph, engine, inputs, running, &sharing, sharing.sorted(graph, new))?;
        scheduler.rank(barred, |node| (self.rates[&node] * 1024.0).max(1.0).log2() as usize);

        // What is barred, and what that waits for.
        let needed = graph.reachable(barred.iter().copied());
        let has_rest =
            !barred.is_empty() && new.iter().any(|node| graph[*node].kind.is_vector() && !needed.contains(node));

        let mut unpaired = None;
        for restraint in RESTRAINTS {
            let heuristics = Heuristics { keys: self.keys, restraint };
            let mut schedule = scheduler.start();
            scheduler.follow(&mut schedule, 0..self.index, heuristics);
            let mut prefixes = Vec::new();
            loop {
                scheduler.add_ready_blocks(&mut schedule);
                let longer = if self.may_end_chain() {
                    scheduler.next_lanes(&mut schedule, self.index, heuristics)
                } else {
                    vec![]
                };
                prefixes.push(schedule);
                let Some(longer) = longer.into_iter().next() else { break };
                schedule = longer;
            }
            let lacked_slots = prefixes.iter().any(|prefix| prefix.lacked_slots);
            for prefix in prefixes.into_iter().rev() {
                unpaired = unpaired.or(self.end_chain(&scheduler, &prefix));
                if has_rest {
                    self.hand_back(&scheduler, prefix.clone(), barred, |node| needed.contains(&node), heuristics);
                }
                self.hand_back(&scheduler, prefix, barred, |_| true, heuristics);
            }
            if !lacked_slots {
                break;
            }
        }
        let is_vector_only = |(_, best): &(f64, Placement)| best.exits.len() == running.exits.len();
        Ok(unpaired.filter(|_| !self.best.as_ref().is_some_and(is_vector_only)))
    }

    fn may_end_chain(&self) -> bool {
        self.index + 1 >= self.running.chain.len()
    }

    fn is_cheaper(&self, cost: f64) -> bool {
        self.best.as_ref().is_none_or(|(least, _)| cost < *least)
    }

    fn keep(&mut self, cost: f64, mut placement: Placement) {
        if placement.locations.values().all(|location| location.block() != Block::Sequencer) {
            placement.chain.retain(|&block| block != Block::Sequencer);
        }
        match numbering::assign(self.graph, self.engine, self.inputs, &mut placement, self.new) {
            Ok(()) => self.best = Some((cost, placement)),
            Err(refusal) => self.refusal = Some(refusal),
        }
    }

    /// The sequencer takes the next operations that are `wanted`, and lanes and blocks the rest.
    fn hand_back(
        &mut self,
        scheduler: &ListScheduler,
        mut schedule: PartialSchedule,
        barred: &BTreeSet<NodeId>,
        wanted: impl Fn(NodeId) -> bool,
        heuristics: Heuristics,
    ) {
        let has_scalar_part = self.running.program.as_ref().is_some_and(|program| program.scalar < program.setup);
        let Some(taken) = add_sequencer(scheduler, &mut schedule, wanted, &self.ports, self.index) else { return };
        let cost = taken.iter().map(|node| VECTOR_CYCLES * self.rates[node]).sum();
        if has_scalar_part || !self.is_cheaper(cost) || !barred.iter().all(|node| taken.contains(node)) {
            return;
        }
        scheduler.follow(&mut schedule, self.index + 1..self.running.chain.len(), heuristics);
        if let Ok(placement) = scheduler.complete(schedule, heuristics) {
            self.keep(cost, placement);
        }
    }

    /// The sequencer takes all that is left. Returns a Recall that prevents this.
    fn end_chain(&mut self, scheduler: &ListScheduler, schedule: &PartialSchedule) -> Option<NodeId> {
        let (graph, mut left) = (self.graph, scheduler.pending(schedule));
        let unpaired = left.iter().rev().find_map(|&node| match &graph[node].kind {
            NodeKind::Advance(advance) if !left.contains(&advance.recall) => Some(advance.recall),
            _ => None,
        });
        if let Some(&sorter) = left.iter().find(|&&node| matches!(graph[node].kind, NodeKind::Sorter(_))) {
            let message = format!("it needs more than the {} sorters", self.engine.sorters);
            self.refusal = Some(Refusal::new(graph[sorter].origin.span, message, Remedy::Raise("sorters")));
            return None;
        }
        if unpaired.is_some() || !self.may_end_chain() {
            return unpaired;
        }

        // The ports of one output stay together, and so keep the order of their rows.
        let output = |&node: &NodeId| graph[node].kind.output();
        let follows = |port: &&NodeId| {
            self.needs_sequencer(**port) || graph.predecessors(**port).iter().any(|node| left.contains(node))
        };
        let outputs: BTreeSet<_> = self.ports.iter().filter(follows).map(output).collect();
        left.extend(self.ports.iter().filter(|port| outputs.contains(&output(port))));

        let (mut cost, mut scalar) = (0.0, BTreeSet::new());
        for &node in &left {
            let kind = &graph[node].kind;
            let cycles = match kind {
                _ if kind.is_vector() && graph.predecessors(node).is_disjoint(&scalar) => VECTOR_CYCLES,
                _ if kind.is_vector() => SCALAR_CYCLES,
                NodeKind::Port(port) => SCALAR_CYCLES * (port.columns.len() + 8) as f64,
                _ => BLOCK_CYCLES,
            };
            scalar.extend((cycles > VECTOR_CYCLES).then_some(node));
            // A node that waits for time to pass sees every row.
            cost += cycles * self.rates[&node] + if kind.uses().clocks.is_empty() { 0.0 } else { BLOCK_CYCLES / 4.0 };
        }
        if self.is_cheaper(cost) {
            let mut placement = scheduler.so_far(schedule);
            placement.chain.push(Block::Sequencer);
            placement.locations.extend(left.into_iter().map(|node| (node, Location::Block(Block::Sequencer))));
            self.keep(cost, placement);
        }
        None
    }
}
