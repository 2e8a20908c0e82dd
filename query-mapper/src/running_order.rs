//! A subscriber may need the blocks that it shares to stand in a certain order. They were placed without it.

use weir_sql::Span;

use crate::ir::{Graph, NodeId, NodeKind, Placement, RowOrder};
use crate::refusal::{Refusal, Remedy, Result};

/// Refuses at `span` unless the nodes stand as is `wanted`.
pub fn require(graph: &Graph, placement: &Placement, wanted: &[(NodeId, RowOrder)], span: Span) -> Result<()> {
    let holds = |(node, order): &(NodeId, RowOrder)| {
        let Some(&location) = placement.locations.get(node) else { return true };
        let is_alone = || placement.locations.values().filter(|&&other| other == location).count() == 1;
        let is_ahead = |earlier: &NodeId| stands_before(graph, placement, *earlier, *node);
        order.after.iter().filter(|earlier| placement.locations.contains_key(earlier)).all(is_ahead)
            && (!order.needs_own_entry || placement.is_in_sequencer(*node) || is_alone())
    };
    let message = "the running operators that it brings together do not stand in the order that its rows need";
    if wanted.iter().all(holds) { Ok(()) } else { Err(Refusal::new(span, message, Remedy::LOAD_TOGETHER)) }
}

/// From now on the order is part of the graph, and binds later additions.
pub fn record(graph: &mut Graph, wanted: Vec<(NodeId, RowOrder)>) {
    for (node, RowOrder { after, needs_every_tick, needs_own_entry }) in wanted {
        let order = graph.row_order(node);
        order.after.extend(after);
        order.needs_every_tick |= needs_every_tick;
        order.needs_own_entry |= needs_own_entry;
    }
}

fn stands_before(graph: &Graph, placement: &Placement, earlier: NodeId, later: NodeId) -> bool {
    // A pattern's matches take the places of its steps.
    let first_half = if let NodeKind::Advance(advance) = &graph[earlier].kind { advance.recall } else { earlier };
    let position = |node: NodeId| placement.position(placement.locations[&node]);
    position(earlier) < position(later)
        || [earlier, first_half].iter().any(|node| placement.earlier_sharers(later).contains(node))
        || placement.is_in_sequencer(earlier) && placement.is_in_sequencer(later) && earlier < later
}
