//! Which tokens an operation has to run on.
//!
//! A lane computes an expression on every token of its scope, since that costs nothing. The sequencer spends a cycle on
//! each, so it leaves out the rows that a filter has taken from all who read the result.

use std::collections::{BTreeMap, BTreeSet};

use weir_bitstreams::Opcode;

use super::graph::Graph;
use super::ids::{Mask, NodeId, ValueId};
use super::node::NodeKind;
use super::operation::Operation;

/// For each operation among the `live` nodes, the tokens on which it acts or something reads its result. Their
/// tags come from earlier nodes.
pub fn demands(graph: &Graph, live: &BTreeSet<NodeId>) -> BTreeMap<NodeId, Mask> {
    let (mut demands, mut readers) = (BTreeMap::new(), BTreeMap::<ValueId, Mask>::new());
    for &node in live.iter().rev() {
        let uses = graph[node].kind.uses();
        let mut reading: Mask = uses.tags.into_iter().collect();
        if let NodeKind::Operation(operation, value, _) = &graph[node].kind {
            let mut demand =
                readers.get(value).map_or_else(Mask::new, |mask| within_scope(graph, node, operation, mask));
            if operation.opcode != Opcode::Pick {
                demand.extend(&operation.when);
            }
            demand.extend(operation.storage.iter().flat_map(|storage| storage.reads.iter().chain(&storage.clears)));
            if !graph[node].kind.is_vector() {
                demand.extend(operation.storage.iter().flat_map(|storage| &storage.closes));
            }
            let demand = graph.simplified(&demand);
            // A token that only reads state needs no operand, unless that is its position.
            reading = if operation.storage.as_ref().is_some_and(|storage| !storage.positioned) {
                operation.when.clone()
            } else {
                demand.clone()
            };
            demands.insert(node, demand);
        }
        uses.values.into_iter().for_each(|value| readers.entry(value).or_default().extend(&reading));
    }
    demands
}

/// The readers' tokens as far as the node can tell them, or else its whole scope.
fn within_scope(graph: &Graph, node: NodeId, operation: &Operation, readers: &Mask) -> Mask {
    if !graph.covers(&operation.scope, readers) {
        return operation.scope.clone();
    }
    let (mut mask, mut pending) = (Mask::new(), Vec::from_iter(readers.iter().copied()));
    while let Some(tag) = pending.pop() {
        match graph.tag_parents(tag).filter(|_| graph[tag].producer >= Some(node) && !operation.scope.contains(&tag)) {
            Some(parents) => pending.extend(parents),
            None => mask.extend([tag]),
        }
    }
    mask
}
