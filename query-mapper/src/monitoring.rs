//! Where a plan's operators lie on the chain, so that a run can count their rows and stalls.

use std::collections::BTreeSet;

use weir_bitstreams::Block;
use weir_sql::{KeyExpiry, Operator, Plan};

use crate::ir::{NodeId, PlacedGraph, TagId};
use crate::lower::LoweredOperator;

#[derive(Clone, Debug)]
pub struct RunningOperator {
    plan: usize,
    node: usize,
    lowered: LoweredOperator,
    /// The stream, if it is a scan.
    scans: Option<usize>,
    /// The outputs that it feeds, and that have not been dropped.
    pub outputs: BTreeSet<usize>,
}

impl RunningOperator {
    /// In the sequencer no key is freed, nor where another operator of the key table still needs it.
    pub fn key_expiry(&self, placed: PlacedGraph) -> Option<KeyExpiry> {
        let expiry = self.lowered.expiry.as_ref()?;
        let frees = |node: NodeId| {
            let table = placed.graph[node].kind.key_table().expect("the node is a key table");
            let has_end = if expiry.closes.is_some() { !table.closes.is_empty() } else { table.life.is_some() };
            has_end && !placed.is_in_sequencer(node)
        };
        expiry.table.is_none_or(frees).then(|| KeyExpiry {
            plan: self.plan,
            node: self.node,
            closes: expiry.closes.clone(),
        })
    }
}

/// An operator that changes which rows there are, or keeps state. Projections and unions pass on all their inputs'.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperatorPlacement {
    pub plan: usize,
    pub node: usize,
    /// Its rows are those that leave this block with any of `tags`.
    pub exit: Block,
    pub tags: u64,
    /// The blocks that work for it, which others may share.
    pub blocks: BTreeSet<Block>,
}

/// The operators of a plan whose outputs are numbered from `first_output`.
pub fn running_operators(
    plan: &Plan,
    number: usize,
    first_output: usize,
    lowered: Vec<LoweredOperator>,
) -> Vec<RunningOperator> {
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
            operators.push(RunningOperator { plan: number, node, lowered, scans, outputs });
        }
    }
    operators
}

/// Where the running operators lie, but for those whose rows no tag tells apart: the scans of streams that share one,
/// and operators whose rows never leave the sequencer.
pub fn operator_placements(placed: PlacedGraph, operators: &[RunningOperator]) -> Vec<OperatorPlacement> {
    let PlacedGraph { graph, placement, inputs, .. } = placed;
    let operator_placement = |RunningOperator { plan, node, lowered, scans, .. }: &RunningOperator| {
        let producers: Vec<NodeId> = lowered.rows.iter().filter_map(|&tag| graph[tag].producer).collect();
        let locations = producers.iter().filter_map(|node| placement.locations.get(node));
        let exit = locations
            .max_by_key(|&&location| placement.position(location))
            .map_or(Block::Input, |location| location.block());
        let made = placement.locations.range(lowered.nodes.clone()).map(|(&node, _)| node);
        let tables = made.clone().filter_map(|node| graph[node].kind.operation()?.storage.as_ref()?.table);
        let sorters = producers.iter().copied().filter(|_| scans.is_some());
        let blocks = made.chain(tables).chain(sorters).filter_map(|node| placement.locations.get(&node));
        let (tags, blocks) = (placement.mask(graph, &lowered.rows), blocks.map(|location| location.block()).collect());
        OperatorPlacement { plan: *plan, node: *node, exit, tags, blocks }
    };
    let shares_tag = |stream: usize| inputs.streams[stream].as_ref().is_some_and(|source| source.shares_tag);
    let is_hidden = |tag: &TagId| {
        let maker = graph[*tag].producer.filter(|&node| placed.is_in_sequencer(node));
        maker.is_some() && (placed.mask([tag]) == 0 || !placement.exits.is_empty())
    };
    let is_seen = |operator: &&RunningOperator| {
        !operator.scans.is_some_and(shares_tag) && !operator.lowered.rows.iter().any(is_hidden)
    };
    operators.iter().filter(is_seen).map(operator_placement).collect()
}
