//! Where a plan's operators lie on the chain, so that a run can count their rows.

use std::collections::BTreeSet;
use std::ops::Range;

use weir_bitstreams::Block;
use weir_sql::{Operator, Plan};

use crate::Mapping;
use crate::graph::{Mask, NodeId};

/// What one of a plan's nodes was lowered to.
#[derive(Clone, Debug)]
pub struct Lowered {
    pub rows: Mask,
    pub made: Range<NodeId>,
}

#[derive(Clone, Debug)]
pub struct Running {
    plan: usize,
    node: usize,
    lowered: Lowered,
    /// The stream, if it is a scan.
    scans: Option<usize>,
    /// The outputs that it feeds, and that have not been dropped.
    pub outputs: BTreeSet<usize>,
}

/// An operator that changes which rows there are, or keeps state. Projections and unions pass on all their inputs'.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub plan: usize,
    pub node: usize,
    /// Its rows are those that leave this block with any of `tags`.
    pub exit: Block,
    pub tags: u64,
    /// The blocks that work for it, which others may share.
    pub blocks: BTreeSet<Block>,
}

/// The operators of a plan whose outputs are numbered from `first_output`.
pub fn running(plan: &Plan, number: usize, first_output: usize, lowered: Vec<Lowered>) -> Vec<Running> {
    let mut fed = vec![BTreeSet::new(); plan.nodes.len()];
    for (output, index) in plan.outputs.iter().zip(first_output..) {
        fed[output.node].insert(index);
    }
    let mut operators = Vec::new();
    for (node, lowered) in lowered.into_iter().enumerate().rev() {
        let (outputs, operator) = (std::mem::take(&mut fed[node]), &plan.nodes[node].operator);
        plan.nodes[node].inputs.iter().for_each(|&input| fed[input].extend(&outputs));
        if !matches!(operator, Operator::Project(_) | Operator::Union) {
            let scans = if let Operator::Scan(stream) = operator { Some(*stream) } else { None };
            operators.push(Running { plan: number, node, lowered, scans, outputs });
        }
    }
    operators
}

impl Mapping {
    /// Those of the running operators, but for the scans of streams that no tag tells apart.
    pub fn footprints(&self) -> Vec<Footprint> {
        let (graph, placement) = (&self.graph, &self.placement);
        let footprint = |Running { plan, node, lowered, scans, .. }: &Running| {
            let givers: Vec<NodeId> = lowered.rows.iter().filter_map(|&tag| graph[tag].producer).collect();
            let spots = givers.iter().filter_map(|node| placement.spots.get(node));
            let exit = spots.max_by_key(|&&spot| placement.position(spot)).map_or(Block::Input, |spot| spot.block());
            let made = placement.spots.range(lowered.made.clone()).map(|(&node, _)| node);
            let tables = made.clone().filter_map(|node| graph[node].work.operation()?.storage.as_ref()?.table);
            let sorters = givers.iter().copied().filter(|_| scans.is_some());
            let blocks = made.chain(tables).chain(sorters).filter_map(|node| placement.spots.get(&node));
            let (tags, blocks) = (placement.mask(graph, &lowered.rows), blocks.map(|spot| spot.block()).collect());
            Footprint { plan: *plan, node: *node, exit, tags, blocks }
        };
        let shares_tag = |stream: usize| self.sources.streams[stream].as_ref().is_some_and(|source| source.shares_tag);
        self.operators.iter().filter(|operator| !operator.scans.is_some_and(shares_tag)).map(footprint).collect()
    }
}
