//! Places nodes along the chain, beside those that are already there.
//!
//! It is list scheduling. A token's way is followed from the input: a block joins the chain as soon as its work is
//! ready, and otherwise the next lane is filled, column by column, with the most urgent operations that are.

mod demand;
mod numbers;
mod slots;
mod walk;

use std::collections::BTreeSet;

use weir_bitstreams::Engine;

use crate::graph::{Graph, NodeId};
use crate::link::Sources;
use crate::placement::Placement;
use crate::refusal::Result;
use walk::{Problem, Stuck, Tactics};

/// How far an operation may run ahead of the first unplaced one. Less takes more columns, and fewer words of the row.
const LOOKAHEADS: [usize; 4] = [usize::MAX, 16, 6, 1];

/// Returns `running` with the rest of the `live` nodes placed too. What is placed never moves.
pub fn schedule(
    graph: &Graph,
    engine: &Engine,
    sources: &Sources,
    running: &Placement,
    live: &BTreeSet<NodeId>,
) -> Result<Placement> {
    let new: Vec<NodeId> = live.iter().copied().filter(|node| !running.spots.contains_key(node)).collect();
    demand::check(graph, engine, running, &new)?;
    let problem = Problem::new(graph, engine, sources, running, new.clone())?;

    // Deep state units are few, so settle for fewer keys only when there is no other way.
    let is_keyed = |&node: &NodeId| graph[node].work.group().is_some_and(|group| !group.keys.is_empty());
    let mut keys = if new.iter().any(is_keyed) { engine.keys } else { 1 };
    let mut placement = 'search: loop {
        let mut first_failure: Option<Stuck> = None;
        for lookahead in LOOKAHEADS {
            let stuck = match problem.solve(Tactics { keys, lookahead }) {
                Ok(placement) => break 'search placement,
                Err(stuck) => stuck,
            };
            let lacked_slots = stuck.lacked_slots;
            first_failure.get_or_insert(stuck);
            if !lacked_slots {
                break;
            }
        }
        match first_failure {
            Some(stuck) if keys == 1 => return Err(stuck.refusal),
            _ => keys /= 2,
        }
    };
    numbers::assign(graph, engine, sources, &mut placement, &new)?;
    Ok(placement)
}
