//! Hands out what has no place along the chain: tags' bits, output ports and the *sites* by which errors name nodes.

use std::collections::BTreeSet;

use weir_bitstreams::{Engine, Signal};

use super::memory;
use crate::ir::{Exit, Graph, Inputs, Location, NodeId, Placement};
use crate::refusal::{Refusal, Result};

/// Each kind is given out in rising order, so copies and ports keep the order of their branches.
pub fn assign(
    graph: &Graph,
    engine: &Engine,
    inputs: &Inputs,
    placement: &mut Placement,
    new: &[NodeId],
) -> Result<()> {
    let span = new.last().map(|&node| graph[node].origin.span).unwrap_or_default();

    let (sequenced, others): (Vec<NodeId>, Vec<NodeId>) =
        new.iter().partition(|&&node| placement.is_in_sequencer(node));
    let output = |node: &NodeId| graph[*node].kind.output();
    let exits: BTreeSet<usize> = sequenced.iter().filter_map(output).collect();

    // The tags that never leave the sequencer need no bit.
    let read_by = |nodes: &[NodeId]| {
        nodes.iter().flat_map(|&node| graph[node].kind.uses().tags).map(|tag| graph[tag].bit).collect::<Vec<_>>()
    };
    let entering = read_by(&sequenced)
        .into_iter()
        .filter(|&tag| graph[tag].producer.is_none_or(|node| !placement.is_in_sequencer(node)));
    let tags = inputs.tags().chain(read_by(&others)).chain(entering);
    let tags: BTreeSet<_> = tags.filter(|tag| !placement.bits.contains_key(tag)).collect();
    let bits = free(engine.tags, placement.bits.values().copied().chain(placement.exits.values().map(|exit| exit.bit)));
    Refusal::within(span, "tags", tags.len() + exits.len(), bits.len(), "tags")?;
    let mut bits = bits.into_iter();
    placement.bits.extend(tags.into_iter().zip(&mut bits));

    let taken = placement
        .locations
        .values()
        .filter_map(|location| if let Location::Port(port) = location { Some(*port) } else { None });
    let ports = free(engine.outputs, taken.chain(placement.exits.values().map(|exit| exit.port)));
    let direct: Vec<NodeId> = others.iter().copied().filter(|node| output(node).is_some()).collect();
    Refusal::within(span, "output ports", direct.len() + exits.len(), ports.len(), "outputs")?;
    let mut ports = ports.into_iter();
    placement.locations.extend(direct.into_iter().zip(ports.by_ref().map(Location::Port)));
    placement.exits.extend(exits.into_iter().zip(ports.zip(bits).map(|(port, bit)| Exit { port, bit })));

    // The hardware's errors name a node by a number of fixed width, so no engine runs more nodes than that can count.
    let sites = free(1 << Signal::SITE_BITS, placement.sites.values().copied());
    let own = new.iter().copied().filter(|&node| !placement.is_in_sequencer(node) || graph[node].kind.may_fail());
    let named: Vec<NodeId> = new.iter().flat_map(|&node| graph[node].kind.error_sites()).chain(own).collect();
    if named.len() > sites.len() {
        let (needed, most) = (placement.sites.len() + named.len(), 1 << Signal::SITE_BITS);
        return Err(Refusal::beyond_any_engine(
            span,
            format_args!("{needed} operations that may fail would run at once, and the most is {most}"),
        ));
    }
    placement.sites.extend(named.into_iter().zip(sites));
    memory::assign(graph, engine, placement, new);
    placement.generation += 1;
    placement.generations.extend(new.iter().map(|&node| (node, placement.generation)));
    Ok(())
}

fn free(count: usize, taken: impl Iterator<Item = usize>) -> Vec<usize> {
    let taken: BTreeSet<usize> = taken.collect();
    (0..count).filter(|number| !taken.contains(number)).collect()
}
