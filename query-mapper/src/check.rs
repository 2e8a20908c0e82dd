//! Judges a placement without trusting the scheduler, by following names of values down the chain.
//!
//! It holds the placement to these:
//! 1. Every live node has a spot on the chain that can do its work, and no unit, block or port has two.
//! 2. A node comes strictly after the nodes that it needs, and those that give its values and tags.
//! 3. When a node reads a value, that is what its slot holds on every family that the value is for.
//! 4. The tags that are read have bits of their own, and nothing overwrites the time.

use std::collections::{BTreeMap, BTreeSet};

use weir_bitstreams::{Block, Engine, Extra};

use crate::graph::{Family, Graph, NodeId, ValueId};
use crate::placement::{Placement, Position, Spot};
use crate::work::Work;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint()) }
}

pub fn check(graph: &Graph, engine: &Engine, placement: &Placement, live: &BTreeSet<NodeId>) -> Result<(), String> {
    let chain: BTreeSet<_> = placement.chain.iter().collect();
    require(chain.len() == placement.chain.len(), || "a block is in the chain twice".to_owned())?;
    let bits: BTreeSet<_> = placement.bits.values().filter(|&&bit| bit < engine.tags).collect();
    require(bits.len() == placement.bits.len(), || "two tags share a bit".to_owned())?;

    let mut taken = BTreeSet::new();
    let mut by_position: BTreeMap<Position, Vec<NodeId>> = BTreeMap::new();
    for &node in live {
        let spot = *placement.spots.get(&node).ok_or_else(|| format!("{node:?} has no spot"))?;
        require(spot.block() == Block::Output || chain.contains(&spot.block()), || {
            format!("{spot:?} is off the chain")
        })?;
        require(matches!(spot, Spot::Entry { .. }) || taken.insert(spot), || format!("{spot:?} is taken twice"))?;
        require(fits(engine, &graph[node].work, spot), || format!("{spot:?} cannot do {node:?}"))?;
        if let (Work::Advance(advance), Block::Advance(pattern)) = (&graph[node].work, spot.block()) {
            let is_paired = placement.spots.get(&advance.recall) == Some(&Spot::Block(Block::Recall(pattern)));
            require(is_paired, || format!("{node:?} has another pattern's partial matches"))?;
        }
        if let Work::Operation(operation, _, tag) = &graph[node].work {
            require(operation.opcode.decides() || placement.mask(graph, [tag]) == 0, || {
                format!("{node:?} cannot give a tag")
            })?;
        }
        if let Some(group) = graph[node].work.group() {
            let has_room = placement.contexts(graph, engine, node) >= group.contexts_of_a_key();
            require(has_room, || format!("{node:?} has no room for one key"))?;
        }
        by_position.entry(placement.position(spot)).or_default().push(node);
    }

    let mut passed = BTreeSet::new();
    // What units have written. Any other slot still holds what the link or a block put there.
    let mut written: BTreeMap<(Family, usize), ValueId> = BTreeMap::new();
    for nodes in by_position.values() {
        for &node in nodes {
            require(graph.predecessors(node).is_subset(&passed), || format!("{node:?} comes too early"))?;
            let needs = graph[node].work.needs();
            let has_bits = needs.tags.iter().chain(&needs.clocks).all(|tag| placement.mask(graph, [tag]) != 0);
            require(has_bits, || format!("{node:?} reads a tag that has no bit"))?;
            for value in needs.values {
                let slot = placement.slot(graph, value).filter(|&slot| slot < engine.row_words);
                let slot = slot.ok_or_else(|| format!("{value:?} has no slot"))?;
                let expected = graph[value].home.slot().is_none().then_some(&value);
                let is_intact = graph[value].families.iter().all(|&family| written.get(&(family, slot)) == expected);
                require(is_intact, || format!("{value:?} is overwritten before {node:?} reads it"))?;
            }
        }
        for &node in nodes {
            passed.insert(node);
            for &value in graph[node].work.results() {
                let Some(slot) = placement.slot(graph, value) else { continue };
                require(slot != 0 || !graph.keeps_time(&graph[value].families), || {
                    format!("{node:?} writes the time")
                })?;
                written.extend(graph[value].families.iter().map(|&family| ((family, slot), value)));
            }
        }
    }
    Ok(())
}

fn fits(engine: &Engine, work: &Work, spot: Spot) -> bool {
    match (work, spot) {
        (Work::Operation(operation, ..), Spot::Unit { lane, column, unit }) => {
            let (unit, opcode) = (engine.lane(lane)[column].units[unit], operation.opcode);
            let words = if let Extra::State { words } = unit.extra { words } else { 0 };
            (unit.extra == Extra::Divider) == opcode.divides()
                && (unit.extra == Extra::Multiplier || !opcode.multiplies())
                && (unit.shifts || !opcode.shifts())
                && opcode.holds_state() == operation.storage.as_ref().is_some_and(|storage| words >> storage.ring > 0)
        }
        (Work::Split { .. }, Spot::Entry { .. }) => true,
        (Work::Port(_), Spot::Port(port)) => port < engine.outputs,
        (work, Spot::Block(block)) => work.suits(block),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::Mapping;

    const QUERY: &str = "CREATE STREAM s (t INT, a BIGINT, b BIGINT, WATERMARK FOR t AS t);
        SELECT t, a * b + a AS x, a - b AS y FROM s WHERE a > 1";

    fn complaint(spoil: impl FnOnce(&mut Placement)) -> Result<(), String> {
        let plan = weir_sql::compile(Path::new("query.sql"), QUERY, 64).unwrap();
        let Mapping { graph, engine, mut placement, .. } = Mapping::new(&Engine::STANDARD, &[plan], false).unwrap();
        let live = placement.spots.keys().copied().collect();
        spoil(&mut placement);
        check(&graph, &engine, &placement, &live)
    }

    fn assert_refused(words: &str, spoil: impl FnOnce(&mut Placement)) {
        let complaint = complaint(spoil).unwrap_err();
        assert!(complaint.contains(words), "{complaint}");
    }

    #[test]
    fn each_kind_of_wrong_placement_is_caught() {
        assert_eq!(complaint(|_| {}), Ok(()));
        assert_refused("is overwritten", |placement| placement.slots.values_mut().for_each(|slot| *slot = 9));
        assert_refused("writes the time", |placement| placement.slots.values_mut().for_each(|slot| *slot = 0));
        assert_refused("share a bit", |placement| placement.bits.values_mut().for_each(|bit| *bit = 1));
        assert_refused("off the chain", |placement| placement.chain.clear());
        let move_column = |from: usize, to: usize, to_unit: usize| {
            move |placement: &mut Placement| {
                for spot in placement.spots.values_mut() {
                    if let Spot::Unit { column, unit, .. } = spot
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
