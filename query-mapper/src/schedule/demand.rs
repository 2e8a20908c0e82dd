//! Refuses, by counting alone, a query that needs more of something than is free.

use std::collections::BTreeMap;

use weir_bitstreams::Engine;

use super::hardware::{UnitClass, fits_lanes_or_block};
use super::sharing::Sharing;
use crate::ir::{Graph, Location, NodeId, NodeKind, Placement};
use crate::refusal::{Refusal, Remedy, Result};

pub fn check(graph: &Graph, engine: &Engine, running: &Placement, sharing: &Sharing, new: &[NodeId]) -> Result<()> {
    let is_free = |location| running.locations.values().all(|&taken| taken != location);
    let mut free_units = Vec::new();
    for lane in 0..engine.lanes {
        for (column, plan) in engine.lane(lane).into_iter().enumerate() {
            let units = plan.units.into_iter().enumerate();
            free_units
                .extend(units.filter(|&(unit, _)| is_free(Location::Unit { lane, column, unit })).map(|(_, u)| u));
        }
    }
    // For each resource and its parameter: how many are free, and the nodes that want one.
    let mut demands: BTreeMap<(&str, &'static str), (usize, Vec<NodeId>)> = BTreeMap::new();
    for &node in new {
        if !fits_lanes_or_block(graph, engine, node) {
            let message = match graph[node].kind.operation().filter(|operation| operation.needs_sequencer()) {
                Some(_) => "this takes the sequencer",
                None => "this is too wide for any unit or block",
            };
            return Err(Refusal::new(graph[node].origin.span, message, Remedy::Raise("sequencers")));
        }
        let mut want =
            |names, free: &dyn Fn() -> usize| demands.entry(names).or_insert_with(|| (free(), vec![])).1.push(node);
        match &graph[node].kind {
            NodeKind::Operation(operation, ..) => {
                let class = UnitClass::of(operation.opcode);
                want(class.resource(), &|| free_units.iter().filter(|&&unit| class.includes(unit)).count());
            }
            NodeKind::Port(_) => {
                want(("output ports", "outputs"), &|| {
                    (0..engine.outputs).filter(|&i| is_free(Location::Port(i))).count()
                });
            }
            // Its Recall stands for both.
            NodeKind::Advance(_) => {}
            _ if sharing.follows(node) => {}
            kind => {
                let free =
                    || engine.blocks().into_iter().filter(|&b| kind.runs_on(b) && is_free(Location::Block(b))).count();
                kind.block_kind().into_iter().for_each(|names| want(names, &free));
            }
        }
    }
    for ((resource, parameter), (free, nodes)) in demands {
        if let Some(&one_too_many) = nodes.get(free) {
            return Err(Refusal::shortage(graph[one_too_many].origin.span, resource, nodes.len(), free, parameter));
        }
    }
    Ok(())
}
