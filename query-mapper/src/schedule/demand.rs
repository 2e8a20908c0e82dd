//! Refuses, by counting alone, a query that needs more of something than is free.

use std::collections::BTreeMap;

use weir_bitstreams::{Engine, Extra, Opcode, Unit};

use crate::graph::{Graph, NodeId};
use crate::placement::{Placement, Spot};
use crate::refusal::{Refusal, Result};
use crate::work::Work;

/// Whether the unit has the hardware for the opcode.
pub fn can_do(unit: Unit, opcode: Opcode) -> bool {
    match unit.extra {
        Extra::Divider => opcode.divides(),
        _ if opcode.divides() => false,
        _ if opcode.multiplies() => unit.extra == Extra::Multiplier,
        _ if opcode.holds_state() => matches!(unit.extra, Extra::State { .. }),
        _ => unit.shifts || !opcode.shifts(),
    }
}

/// What an operation needs, the parameter that counts those, and an opcode that stands for all such.
pub fn kind(opcode: Opcode) -> (&'static str, &'static str, Opcode) {
    match opcode {
        _ if opcode.divides() => ("dividers", "dividers", Opcode::Divide),
        _ if opcode.multiplies() => ("multipliers", "multipliers", Opcode::Multiply),
        _ if opcode.holds_state() => ("state units", "states", Opcode::Sum),
        _ if opcode.shifts() => ("shifters", "shifters", Opcode::ShiftLeft),
        _ => ("operation units", "lanes", Opcode::Move),
    }
}

pub fn check(graph: &Graph, engine: &Engine, running: &Placement, new: &[NodeId]) -> Result<()> {
    let is_free = |spot| running.spots.values().all(|&taken| taken != spot);
    let mut free_units = Vec::new();
    for lane in 0..engine.lanes {
        for (column, plan) in engine.lane(lane).into_iter().enumerate() {
            let units = plan.units.into_iter().enumerate();
            free_units.extend(units.filter(|&(unit, _)| is_free(Spot::Unit { lane, column, unit })).map(|(_, u)| u));
        }
    }
    // For each resource and its parameter: how many are free, and the nodes that want one.
    let mut demands: BTreeMap<(&str, &str), (usize, Vec<NodeId>)> = BTreeMap::new();
    for &node in new {
        let mut want =
            |names, free: &dyn Fn() -> usize| demands.entry(names).or_insert_with(|| (free(), vec![])).1.push(node);
        match &graph[node].work {
            Work::Operation(operation, ..) => {
                let (resource, parameter, opcode) = kind(operation.opcode);
                want((resource, parameter), &|| free_units.iter().filter(|&&unit| can_do(unit, opcode)).count());
            }
            Work::Port(_) => {
                want(("output ports", "outputs"), &|| (0..engine.outputs).filter(|&i| is_free(Spot::Port(i))).count());
            }
            // Its Recall stands for both.
            Work::Advance(_) => {}
            work => {
                let free = || engine.blocks().into_iter().filter(|&b| work.suits(b) && is_free(Spot::Block(b))).count();
                work.block_kind().into_iter().for_each(|names| want(names, &free));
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
