//! What must hold of the nodes in and after the sequencer.

use weir_bitstreams::Block;

use crate::ir::{NodeId, NodeKind, PlacedGraph};

pub fn check(placed: PlacedGraph, node: NodeId) -> Result<(), String> {
    let (graph, kind) = (placed.graph, &placed.graph[node].kind);
    let is_scalar = |node: NodeId| placed.is_in_sequencer(node) && !graph[node].kind.is_vector();
    let complaint = match kind {
        _ if is_scalar(node) && placed.placement.chain.last() != Some(&Block::Sequencer) => {
            "is in a sequencer that does not end the chain"
        }
        NodeKind::Advance(advance) if is_scalar(node) != is_scalar(advance.recall) => {
            "is apart from its partial matches"
        }
        NodeKind::Port(port) if is_scalar(node) != placed.placement.exits.contains_key(&port.output) => {
            "is apart from its output"
        }
        NodeKind::Port(_) if !is_scalar(node) && graph.reachable([node]).into_iter().any(is_scalar) => {
            "reads the scalar part"
        }
        _ => return Ok(()),
    };
    Err(format!("{node:?} {complaint}"))
}
