//! Tells from where the list scheduler gave up what the engine is short of.

use weir_bitstreams::Engine;

use super::hardware::UnitClass;
use crate::ir::{Graph, NodeId, NodeKind};
use crate::refusal::{Refusal, Remedy};

/// The furthest that a search came.
pub struct Failure {
    /// The first node that has no location.
    pub node: NodeId,
    /// The least that it needs of a state unit, or 0.
    pub state_words: usize,
    /// Some result on the way found no slot.
    pub lacked_slots: bool,
    /// Some lanes are not on the chain, because they could take no node.
    pub lanes_left: bool,
}

impl Failure {
    pub fn refusal(&self, graph: &Graph, engine: &Engine) -> Refusal {
        let node = &graph[self.node];
        let (what, parameter) = match &node.kind {
            NodeKind::KeyTable(table) if table.fits(engine, 0) && table.keys.len() > engine.table_key_words(1) => {
                (format!("no free key table holds a key of {} columns", table.keys.len()), "minor_key_words")
            }
            NodeKind::KeyTable(table) => {
                let panes = table.contexts_per_key();
                let parameter = if panes > engine.keys { "keys" } else { "minor_keys" };
                (format!("no free key table holds the {panes} panes of this window"), parameter)
            }
            _ if self.lacked_slots => (format!("a row's {} words run out", engine.row_words), "row_words"),
            _ if self.lanes_left && self.state_words > engine.state_words => {
                (format!("no state unit of {} words is left for this operation", self.state_words), "state_words")
            }
            NodeKind::Operation(operation, ..) if self.lanes_left => {
                let (resource, parameter) = UnitClass::of(operation.opcode).resource();
                (format!("none of the {resource} is left for this operation"), parameter)
            }
            _ => (format!("its operations take more than the {} lanes", engine.lanes), "lanes"),
        };
        Refusal::new(node.origin.span, what, Remedy::Raise(parameter))
    }
}
