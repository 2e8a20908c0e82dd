//! Keeps the order of rows from depending on the placement.
//!
//! Each block that makes tokens puts them next to the token that caused them, so of two such blocks the one that is
//! further down the chain decides. Where the rows of both meet, they must stand in the plan's insertion order, which
//! `docs/order.md` states and the reference evaluator follows.

use std::collections::BTreeSet;

use weir_sql::{self as sql, JoinWindow, Operator, Plan};

use super::lowered::LoweredPlan;
use super::subscription::producers;
use crate::ir::{Graph, Inputs, NodeId, NodeKind, RowOrder};

/// Where a node puts the tokens that it makes. Nodes of different kinds never compete for a place, but for those that also send
/// tokens with no time at the end of the input.
#[derive(Clone, Copy, PartialEq)]
enum Insertion {
    Sorted,
    BeforeItsTime,
    AfterItsTime,
    AfterItsCause,
    AtTheEnd,
}

fn insertion(kind: &NodeKind) -> Option<Insertion> {
    match kind {
        NodeKind::Sorter(_) => Some(Insertion::Sorted),
        NodeKind::KeyTable(table) if table.waits_for_the_end() => Some(Insertion::AtTheEnd),
        NodeKind::KeyTable(table) if table.windows.is_some() => Some(Insertion::BeforeItsTime),
        NodeKind::Merge(_) => Some(Insertion::AfterItsTime),
        NodeKind::Join(_) | NodeKind::Split(_) => Some(Insertion::AfterItsCause),
        NodeKind::Recall(_) | NodeKind::Advance(_) => Some(Insertion::AtTheEnd),
        _ => None,
    }
}

/// Sets the `row_order` of the plan's nodes, and returns what it asks of other plans'.
pub fn constrain(
    graph: &mut Graph,
    inputs: &Inputs,
    plan: &Plan,
    number: usize,
    lowered: &LoweredPlan,
) -> Vec<(NodeId, RowOrder)> {
    let kept = plan.kept.iter().flat_map(|&node| producers(graph, &lowered.relations[node]));
    let live = graph.reachable(lowered.ports.concat().into_iter().chain(kept));
    let mut of_running = Vec::new();
    let made_for = |graph: &Graph, operator: sql::NodeId| match plan.nodes[operator].operator {
        _ if plan.publisher(operator).is_some() => {
            let shared = graph.reachable(producers(graph, &lowered.relations[operator]));
            shared.into_iter().filter(|&node| graph[node].origin.plan != number).collect()
        }
        Operator::Scan(stream) => {
            let timing = inputs.streams[stream].as_ref().and_then(|stream| stream.timing);
            Vec::from_iter(timing.and_then(|timing| inputs.clocks[timing.clock].sorter))
        }
        _ => live.range(lowered.operators[operator].nodes.clone()).copied().collect(),
    };
    let order = plan.insertion_order();
    for meeting in (0..plan.nodes.len()).filter(|&operator| plan.nodes[operator].inputs.len() > 1) {
        let upstream = upstream(plan, meeting);
        let has_untimed_rows = upstream.iter().any(|&operator| makes_untimed_rows(plan, operator));
        let mut earlier: Vec<(NodeId, Insertion)> = Vec::new();
        for &operator in order.iter().filter(|&&operator| operator == meeting || upstream.contains(&operator)) {
            for node in made_for(graph, operator) {
                if earlier.iter().any(|&(other, _)| other == node) {
                    continue;
                }
                let Some(own) = insertion(&graph[node].kind) else { continue };
                let competes = |other: Insertion| other == own || [own, other].contains(&Insertion::AtTheEnd);
                let is_split = matches!(graph[node].kind, NodeKind::Split(_));
                if own != Insertion::Sorted {
                    let constraints = if graph[node].origin.plan == number {
                        graph.row_order(node)
                    } else {
                        &mut of_running.push_mut((node, RowOrder::default())).1
                    };
                    constraints
                        .after
                        .extend(earlier.iter().filter(|(_, other)| competes(*other)).map(|(node, _)| node));
                    constraints.needs_every_tick |= has_untimed_rows;
                    constraints.needs_own_entry |= is_split && operator != meeting;
                }
                earlier.push((node, own));
            }
        }
    }
    of_running
}

/// The operators that one reads, directly or not.
fn upstream(plan: &Plan, operator: sql::NodeId) -> BTreeSet<sql::NodeId> {
    let mut found = BTreeSet::from_iter(plan.nodes[operator].inputs.iter().copied());
    for earlier in (0..operator).rev() {
        if found.contains(&earlier) {
            found.extend(&plan.nodes[earlier].inputs);
        }
    }
    found
}

/// Matches have no time either, but they are made after every block that waits for one.
fn makes_untimed_rows(plan: &Plan, operator: sql::NodeId) -> bool {
    match &plan.nodes[operator].operator {
        Operator::Scan(stream) => plan.streams[*stream].time.is_none(),
        Operator::Join(join) => !matches!(join.window, JoinWindow::Interval { .. }),
        Operator::Lead(_) => true,
        _ => false,
    }
}
