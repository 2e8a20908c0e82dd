//! Which part of the program each node belongs to, and in what order they run.

use std::collections::{BTreeMap, BTreeSet};

use weir_bitstreams::Block;

use super::timing::Clock;
use crate::ir::{Guess, Mask, NodeId, NodeKind, PlacedGraph, Rates, TagId, demands};

/// So many of the earliest nodes compete to be next. More would keep more values live.
const LOOKAHEAD: usize = 16;

pub struct Order {
    pub vector: Vec<NodeId>,
    /// A pattern is there as its Advance alone.
    pub scalar: Vec<NodeId>,
    /// For each Recall, the operations that run on its steps.
    pub loops: BTreeMap<NodeId, Vec<NodeId>>,
    /// The tokens that each operation runs on.
    pub demands: BTreeMap<NodeId, Mask>,
}

impl Order {
    /// The node, and those that it stands for.
    pub fn members(&self, placed: PlacedGraph, node: NodeId) -> Vec<NodeId> {
        match &placed.graph[node].kind {
            NodeKind::Advance(advance) => [&[advance.recall, node], &self.loops[&advance.recall][..]].concat(),
            _ => vec![node],
        }
    }

    /// A few operations that harm no token run on more tokens than need them, where that is cheaper than a When.
    fn widen(&mut self, placed: PlacedGraph, vector: &BTreeSet<NodeId>) {
        let (graph, mut sections) = (placed.graph, BTreeMap::<Mask, Vec<NodeId>>::new());
        for node in vector {
            sections.entry(self.demands[node].clone()).or_default().push(*node);
        }
        let is_harmless = |&node: &NodeId| {
            let operation = graph[node].kind.operation().expect("the vector part has only operations");
            operation.when.is_empty() && operation.table.is_empty() && operation.routine.is_none()
        };
        let is_known = |tag: &TagId| graph[*tag].producer.is_none_or(|node| !placed.is_in_sequencer(node));
        let rates = Rates::new(graph, Guess::USUAL);
        for (mask, nodes) in sections.iter().filter(|(_, nodes)| nodes.iter().all(is_harmless)) {
            let is_worth = |wider: &&Mask| {
                let (more, all) = (rates.of(graph, wider) - rates.of(graph, mask), rates.of(graph, wider));
                graph.covers(wider, mask) && wider.iter().all(is_known) && more * (nodes.len() as f64) < all
            };
            let staying = sections.iter().filter(|(_, nodes)| !nodes.iter().all(is_harmless)).map(|(mask, _)| mask);
            if let Some(wider) = staying.into_iter().find(is_worth) {
                self.demands.extend(nodes.iter().map(|&node| (node, wider.clone())));
            }
        }
    }

    pub fn of(placed: PlacedGraph) -> Order {
        let graph = placed.graph;
        let nodes: BTreeSet<NodeId> = placed.nodes_in(Block::Sequencer).into_iter().map(|(_, node)| node).collect();
        let live =
            if nodes.is_empty() { BTreeSet::new() } else { placed.placement.locations.keys().copied().collect() };
        let mut order =
            Order { vector: vec![], scalar: vec![], loops: BTreeMap::new(), demands: demands(graph, &live) };

        // The graph's own order has each node after what it reads.
        let (mut scalar, mut owners) = (BTreeSet::new(), BTreeMap::new());
        // For each node, those here that take one token at a time and that it depends on.
        let mut blocks: BTreeMap<NodeId, BTreeSet<NodeId>> = BTreeMap::new();
        for &node in &nodes {
            let kind = &graph[node].kind;
            let inherited =
                graph.predecessors(node).into_iter().filter_map(|earlier| blocks.get(&earlier)).flatten().copied();
            let own: BTreeSet<NodeId> = inherited.chain((!kind.is_vector()).then_some(node)).collect();
            scalar.extend((!own.is_empty()).then_some(node));
            let mut makers = kind
                .operation()
                .into_iter()
                .flat_map(|operation| &operation.scope)
                .filter_map(|&tag| graph[tag].producer);
            if let Some(recall) =
                makers.find(|maker| nodes.contains(maker) && matches!(graph[*maker].kind, NodeKind::Recall(_)))
            {
                order.loops.entry(recall).or_default().push(node);
            }
            if let NodeKind::Advance(advance) = kind {
                let members = order.loops.entry(advance.recall).or_default().iter().chain([&advance.recall]);
                owners.extend(members.map(|&member| (member, node)));
            }
            // A tag that narrows its demand is of no use if it comes from further down the chain.
            let comes_later = |maker| {
                placed.follows_sequencer(maker) || blocks.get(&maker).is_some_and(|other| !other.is_subset(&own))
            };
            if let Some(demand) = order.demands.get_mut(&node)
                && demand.iter().filter_map(|&tag| graph[tag].producer).any(comes_later)
            {
                *demand = graph.simplified(&kind.uses().tags.into_iter().collect());
            }
            blocks.insert(node, own);
        }

        order.widen(placed, &nodes.difference(&scalar).copied().collect());

        let owner = |node: NodeId| owners.get(&node).copied().unwrap_or(node);
        let mut waits: BTreeMap<NodeId, BTreeSet<NodeId>> = BTreeMap::new();
        for &node in &nodes {
            let tags = order.demands.get(&node).into_iter().flatten().filter_map(|&tag| graph[tag].producer);
            let earlier =
                graph.predecessors(node).into_iter().chain(graph[node].row_order.after.iter().copied()).chain(tags);
            let earlier =
                earlier.filter(|other| nodes.contains(other)).map(owner).filter(|&other| other != owner(node));
            waits.entry(owner(node)).or_default().extend(earlier);
        }
        order.list(placed, &scalar, waits);

        // Ports come last and in their own order, as on the output link.
        let is_port = |node: &NodeId| matches!(graph[*node].kind, NodeKind::Port(_));
        order.scalar.sort_by_key(|node| is_port(node).then_some(*node));
        order
    }

    /// List scheduling of nodes, each of which `waits` for some others.
    fn list(&mut self, placed: PlacedGraph, scalar: &BTreeSet<NodeId>, mut waits: BTreeMap<NodeId, BTreeSet<NodeId>>) {
        let graph = placed.graph;
        // A demand may have a thousand tags, so each is compared by its number.
        let mut numbers = BTreeMap::new();
        let number = |node: &NodeId| {
            let next = numbers.len();
            (*node, *numbers.entry(self.demands.get(node)).or_insert(next))
        };
        let demands: BTreeMap<NodeId, usize> = waits.keys().map(number).collect();
        // For each demand, the waits of its nodes for those of another.
        let (mut crossings, mut waiters) = (vec![0; numbers.len()], BTreeMap::<NodeId, Vec<NodeId>>::new());
        for (node, earlier) in waits.iter().flat_map(|(node, all)| all.iter().map(move |earlier| (node, earlier))) {
            crossings[demands[node]] += usize::from(demands[node] != demands[earlier]);
            waiters.entry(*earlier).or_default().push(*node);
        }
        let mut ready: BTreeSet<NodeId> = waits.keys().copied().filter(|node| waits[node].is_empty()).collect();
        let divides = |node: NodeId| graph[node].kind.operation().is_some_and(|operation| operation.opcode.divides());
        let (mut last, mut clock): (Option<NodeId>, _) = (None, Clock::new(placed));
        for _ in 0..waits.len() {
            // A change of tokens costs cycles, and whatever follows a division waits for it, unless it divides too.
            let cost = |&node: &NodeId| {
                let changes = last.is_some_and(|last| demands[&last] != demands[&node]);
                let makes_tokens = !self.demands.contains_key(&node) && !matches!(graph[node].kind, NodeKind::Port(_));
                // Tokens that would have to be chosen again, once others have had their turn, wait until then.
                let returns = (changes || last.is_none()) && !scalar.contains(&node) && crossings[demands[&node]] > 0;
                (scalar.contains(&node), makes_tokens, changes, returns, divides(node) != last.is_some_and(divides))
            };
            let least = ready.iter().map(cost).min();
            let near = ready.iter().copied().filter(|node| Some(cost(node)) == least).take(LOOKAHEAD);
            let next = near.min_by_key(|&node| clock.delay(node)).expect("the scheduler has found an order");
            clock.issue(next);
            ready.remove(&next);
            for waiter in waiters.remove(&next).unwrap_or_default() {
                crossings[demands[&waiter]] -= usize::from(demands[&waiter] != demands[&next]);
                let earlier = waits.entry(waiter).or_default();
                earlier.remove(&next);
                ready.extend(earlier.is_empty().then_some(waiter));
            }
            if scalar.contains(&next) { &mut self.scalar } else { &mut self.vector }.push(next);
            last = Some(next);
        }
    }
}
