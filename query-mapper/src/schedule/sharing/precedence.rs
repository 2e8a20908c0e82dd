//! Which of the nodes that take blocks must come before which.

use std::collections::{BTreeMap, BTreeSet};

use weir_bitstreams::Block;

use crate::ir::{Graph, NodeId};

/// The nodes for one block, in the order of their shares.
#[derive(Clone, Debug)]
pub struct Group {
    pub block: Block,
    pub nodes: Vec<NodeId>,
    /// What they need not wait for: one another, and the second halves of patterns whose first halves they are.
    pub within: BTreeSet<NodeId>,
}

/// The graph, cut down to the nodes that take blocks.
pub struct Precedence {
    /// Each after all that it needs.
    order: Vec<NodeId>,
    edges: BTreeMap<NodeId, Edges>,
}

#[derive(Default)]
struct Edges {
    /// The nodes that must be in an earlier block: it reads them, or some operation lies between.
    strict: BTreeSet<NodeId>,
    /// Those for which an earlier share of its own block will do.
    ordering: BTreeSet<NodeId>,
}

impl Precedence {
    pub fn new(graph: &Graph, nodes: &[NodeId]) -> Self {
        let takes_block = |node: NodeId| graph[node].kind.block_kind().is_some();
        // In one block, windows that only the end closes have no defined place among those that time does.
        let ends = |node: NodeId| {
            graph[node].kind.key_table().filter(|table| table.windows.is_some()).map(|table| table.waits_for_the_end())
        };
        let mut order = sorted(nodes, |node| needs(graph, node));
        let mut edges: BTreeMap<NodeId, Edges> = BTreeMap::new();
        for &node in &order {
            let (producers, mut own) = (graph.producers(node), Edges::default());
            for earlier in needs(graph, node) {
                let Some(Edges { strict, ordering }) = edges.get(&earlier) else { continue };
                if !takes_block(earlier) {
                    own.strict.extend(strict.iter().chain(ordering));
                } else if producers.contains(&earlier) || ends(earlier).zip(ends(node)).is_some_and(|(a, b)| a != b) {
                    own.strict.insert(earlier);
                } else {
                    own.ordering.insert(earlier);
                }
            }
            edges.insert(node, own);
        }
        order.retain(|&node| takes_block(node));
        Precedence { order, edges }
    }

    pub fn in_order(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        self.order.iter().copied().filter(|node| nodes.contains(node)).collect()
    }

    /// Whether the blocks can still be put in a chain once each group is one block.
    pub fn allows(&self, groups: &[Group]) -> bool {
        let group = |node: NodeId| groups.iter().find(|group| group.nodes.contains(&node));
        let leader = |node: NodeId| group(node).map_or(node, |group| group.nodes[0]);
        let mut waiting: BTreeMap<NodeId, BTreeSet<NodeId>> = BTreeMap::new();
        for &node in &self.order {
            let Edges { strict, ordering } = &self.edges[&node];
            let outside = ordering.iter().filter(|other| group(node).is_none_or(|group| !group.within.contains(other)));
            waiting.entry(leader(node)).or_default().extend(strict.iter().chain(outside).map(|&other| leader(other)));
        }
        while let Some((&ready, _)) = waiting.iter().find(|(_, needed)| needed.iter().all(|n| !waiting.contains_key(n)))
        {
            waiting.remove(&ready);
        }
        waiting.is_empty()
    }
}

/// All that must come before a node.
pub fn needs(graph: &Graph, node: NodeId) -> BTreeSet<NodeId> {
    let mut needed = graph.predecessors(node);
    needed.extend(&graph[node].row_order.after);
    needed
}

/// A topological sort, depth first, that moves a node only to bring it before one that needs it.
pub fn sorted(nodes: &[NodeId], needs: impl Fn(NodeId) -> BTreeSet<NodeId>) -> Vec<NodeId> {
    let mut unseen: BTreeSet<NodeId> = nodes.iter().copied().collect();
    let mut stack: Vec<(NodeId, bool)> = nodes.iter().rev().map(|&node| (node, false)).collect();
    let mut order = Vec::new();
    while let Some((node, is_expanded)) = stack.pop() {
        if is_expanded {
            order.push(node);
        } else if unseen.remove(&node) {
            stack.push((node, true));
            stack.extend(needs(node).into_iter().rev().map(|earlier| (earlier, false)));
        }
    }
    order
}
