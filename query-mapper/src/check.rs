//! Checking: verifies a placement without trusting the scheduler.
//!
//! A value in the wrong slot would give wrong rows and no error. So each placement is run symbolically before it is
//! used: the names of values are followed down the chain, as a register allocator's checker does. The pass shares no
//! logic with the scheduler, and does not judge lowering. Its invariants:
//!
//! 1. Every live node has a location on the chain that can do its kind, and no unit, port or share of a block has two.
//! 2. A node comes strictly after the nodes that it needs, and those that give its values and tags.
//! 3. When a node reads a value, that is what its slot holds on every class that the value is for.
//! 4. The tags that are read have bits of their own, and nothing overwrites the time.
//! 5. The nodes that make tokens stand as the order of rows needs.
//! 6. A sequencer that runs more than operations ends the chain, and its scalar part gives nothing to a port.
//! 7. If a key table's state can move to memory, all of it does.

mod require;
mod sequencer;
mod sharing;

use std::collections::{BTreeMap, BTreeSet};

use require::require;
use weir_bitstreams::{Block, Engine, Extra};

use crate::ir::{Location, NodeId, NodeKind, PlacedGraph, Position, TokenClass, ValueId};

pub fn check(placed: PlacedGraph, live: &BTreeSet<NodeId>) -> Result<(), String> {
    let PlacedGraph { graph, engine, placement, .. } = placed;
    let chain: BTreeSet<_> = placement.chain.iter().collect();
    require(chain.len() == placement.chain.len(), || "a block is in the chain twice".to_owned())?;
    let bits: BTreeSet<_> = placement.bits.values().filter(|&&bit| bit < engine.tags).collect();
    require(bits.len() == placement.bits.len(), || "two tags share a bit".to_owned())?;

    let mut taken = BTreeSet::new();
    let mut by_position: BTreeMap<Position, Vec<NodeId>> = BTreeMap::new();
    for &node in live {
        let location = *placement.locations.get(&node).ok_or_else(|| format!("{node:?} has no location"))?;
        require(location.block() == Block::Output || chain.contains(&location.block()), || {
            format!("{location:?} is off the chain")
        })?;
        require(
            matches!(location, Location::LaneEntry { .. } | Location::Block(Block::Sequencer))
                || taken.insert((location, placement.share(node))),
            || format!("{location:?} is taken twice"),
        )?;
        require(can_run(engine, &graph[node].kind, location), || format!("{location:?} cannot do {node:?}"))?;
        sharing::check(placed, node)?;
        sequencer::check(placed, node)?;
        if let (NodeKind::Advance(advance), Block::Advance(pattern)) = (&graph[node].kind, location.block()) {
            let is_paired = placement.locations.get(&advance.recall) == Some(&Location::Block(Block::Recall(pattern)));
            require(is_paired, || format!("{node:?} has another pattern's partial matches"))?;
        }
        if let NodeKind::Operation(operation, value, tag) = &graph[node].kind {
            require(operation.opcode.decides() || placement.mask(graph, [tag]) == 0, || {
                format!("{node:?} cannot give a tag")
            })?;
            if let Some(column) = placed.column(node) {
                let mut slots = operation.operands().filter_map(|value| placed.slot(value));
                require(slots.all(|slot| column.way(slot).is_some()), || format!("{node:?} cannot read its operand"))?;
                let is_written = placed.slot(*value).is_none_or(|slot| column.writes(slot));
                require(is_written, || format!("{node:?} cannot write its result"))?;
            }
        }
        for table in graph[node].kind.uses().nodes.iter().filter(|&table| placement.record_beats.contains_key(table)) {
            require(placement.swaps.contains_key(&node), || format!("a swap of {table:?} would miss {node:?}"))?;
        }
        if let Some(table) = graph[node].kind.key_table() {
            let has_room = placed.contexts(node) >= table.contexts_per_key();
            require(has_room, || format!("{node:?} has no room for one key"))?;
        }
        by_position.entry(placement.position(location)).or_default().push(node);
    }

    let mut passed = BTreeSet::new();
    // What units have written. Any other slot still holds what the link or a block put there.
    let mut written: BTreeMap<(TokenClass, usize), ValueId> = BTreeMap::new();
    for nodes in by_position.values() {
        for &node in nodes {
            // The program has its own order, tags and registers.
            let is_inside = |other: &NodeId| placed.is_in_sequencer(node) && placed.is_in_sequencer(*other);
            let ahead = sharing::ahead_of(placed, node);
            let is_ahead = |earlier: &NodeId| passed.contains(earlier) || ahead.contains(earlier) || is_inside(earlier);
            let is_late_enough = graph.producers(node).iter().all(|other| passed.contains(other) || is_inside(other))
                && graph.predecessors(node).iter().all(is_ahead);
            require(is_late_enough, || format!("{node:?} comes too early"))?;
            let order = &graph[node].row_order;
            let is_in_order = order.after.intersection(live).all(is_ahead);
            require(is_in_order && (nodes.len() == 1 || is_inside(&node) || !order.needs_own_entry), || {
                format!("{node:?} would change the order of rows")
            })?;
            let uses = graph[node].kind.uses();
            let has_bits = uses.tags.iter().chain(&uses.clocks).all(|tag| {
                placement.mask(graph, [tag]) != 0 || graph[graph[*tag].bit].producer.as_ref().is_some_and(is_inside)
            });
            require(has_bits, || format!("{node:?} reads a tag that has no bit"))?;
            for value in uses.values.into_iter().filter(|&value| !graph[value].producer.as_ref().is_some_and(is_inside))
            {
                let slot = placement.slot(graph, value).filter(|&slot| slot < engine.row_words || is_inside(&node));
                let slot = slot.ok_or_else(|| format!("{value:?} has no slot"))?;
                let expected = graph[value].constraint.fixed_slot().is_none().then_some(&value);
                let is_intact = graph[value].classes.iter().all(|&class| written.get(&(class, slot)) == expected);
                require(is_intact, || format!("{value:?} is overwritten before {node:?} reads it"))?;
            }
        }
        for &node in nodes {
            passed.insert(node);
            for &value in graph[node].kind.results() {
                let Some(slot) = placement.slot(graph, value) else { continue };
                require(slot != 0 || !graph.keeps_time(&graph[value].classes), || format!("{node:?} writes the time"))?;
                written.extend(graph[value].classes.iter().map(|&class| ((class, slot), value)));
            }
        }
    }
    Ok(())
}

fn can_run(engine: &Engine, kind: &NodeKind, location: Location) -> bool {
    match (kind, location) {
        (NodeKind::Operation(operation, ..), Location::Unit { lane, column, unit }) => {
            let (unit, opcode) = (engine.lane(lane)[column].units[unit], operation.opcode);
            let words = if let Extra::State { words } = unit.extra { words } else { 0 };
            (unit.extra == Extra::Divider) == opcode.divides()
                && (unit.extra == Extra::Multiplier || !opcode.multiplies())
                && (unit.shifts || !opcode.shifts())
                && opcode.holds_state() == operation.storage.as_ref().is_some_and(|storage| words >> storage.ring > 0)
        }
        (NodeKind::Split(_), Location::LaneEntry { .. }) => true,
        (NodeKind::Port(_), Location::Port(port)) => port < engine.outputs,
        (kind, Location::Block(Block::Sequencer)) => !matches!(kind, NodeKind::Sorter(_)),
        (kind, Location::Block(block)) => kind.runs_on(block),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::ir::{Graph, Placement};
    use crate::lower::{lay_out_inputs, lower};
    use crate::schedule::schedule;

    const QUERY: &str = "CREATE STREAM s (t INT, a BIGINT, b BIGINT, WATERMARK FOR t AS t);
        SELECT t, a * b + a AS x, a - b AS y FROM s WHERE a > 1";

    fn complaint(spoil: impl FnOnce(&mut Placement)) -> Result<(), String> {
        let plan = weir_sql::compile(Path::new("query.sql"), QUERY, 64).unwrap();
        let (engine, mut graph) = (&Engine::STANDARD, Graph::default());
        let inputs = &lay_out_inputs(&mut graph, engine, std::slice::from_ref(&plan)).unwrap();
        let ports = lower(&mut graph, engine, inputs, &plan, 0, 0, Default::default()).unwrap().ports;
        let live = graph.reachable(ports.concat());
        let mut placement = schedule(&graph, engine, inputs, &Placement::default(), &live).unwrap().remove(0);
        spoil(&mut placement);
        check(PlacedGraph { graph: &graph, engine, inputs, placement: &placement }, &live)
    }

    fn assert_refused(words: &str, spoil: impl FnOnce(&mut Placement)) {
        let complaint = complaint(spoil).unwrap_err();
        assert!(complaint.contains(words), "{complaint}");
    }

    #[test]
    fn each_kind_of_wrong_placement_is_caught() {
        assert_eq!(complaint(|_| {}), Ok(()));
        assert_refused("is overwritten", |placement| placement.slots.values_mut().for_each(|slot| *slot = 5));
        assert_refused("cannot write", |placement| placement.slots.values_mut().for_each(|slot| *slot = 9));
        assert_refused("writes the time", |placement| placement.slots.values_mut().for_each(|slot| *slot = 0));
        assert_refused("share a bit", |placement| placement.bits.values_mut().for_each(|bit| *bit = 1));
        assert_refused("off the chain", |placement| placement.chain.clear());
        let move_column = |from: usize, to: usize, to_unit: usize| {
            move |placement: &mut Placement| {
                for location in placement.locations.values_mut() {
                    if let Location::Unit { column, unit, .. } = location
                        && *column == from
                    {
                        (*column, *unit) = (to, to_unit);
                    }
                }
            }
        };
        assert_refused("cannot do", move_column(1, 1, 1));
        assert_refused("too early", move_column(2, 1, 2));
        assert_refused("taken twice", move_column(0, 0, 1));
    }
}
