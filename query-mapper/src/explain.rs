//! Explaining: a placed graph as a person reads it, for `weir explain`.
//!
//! It says what each block on the chain does, how many cycles a row costs there, and how much of the engine is in use.
//! Each kind of node has a file here, with its text and its cost.

mod join;
mod key_table;
mod latency;
mod merge;
mod notation;
mod operation;
mod pattern;
mod port;
mod resources;
mod sequencer;
mod sharing;
mod sorter;
mod split;
mod state;
mod throughput;
mod traffic;

use weir_bitstreams::Block;
use weir_sql::Span;

pub use self::state::KeptState;
use self::throughput::Costs;
use crate::ir::{Guess, Location, NodeId, NodeKind, Origin, PlacedGraph};

#[derive(Clone, Debug)]
pub struct Explanation {
    /// The chain, from the input to the output.
    pub blocks: Vec<ExplainedBlock>,
    /// The cycles from a row's input beat to its output beat, if no block makes it wait.
    pub latency: Option<usize>,
    pub throughput: Throughput,
    /// The same, if every row passes each condition and has results of its own.
    pub worst: Throughput,
    /// In the order of the chain.
    pub state: Vec<KeptState>,
    /// Each kind of resource: its name, how many are in use, and how many there are.
    pub resources: Vec<(&'static str, usize, usize)>,
}

/// The pace to expect, if a condition passes half of its rows and 16 rows go into each pane or match.
#[derive(Clone, Debug)]
pub struct Throughput {
    pub cycles_a_row: f64,
    /// The block that sets it.
    pub slowest: Block,
    /// The piece of SQL that costs most there: its place and its cycles a row.
    pub costliest: Option<(Span, f64)>,
}

#[derive(Clone, Debug)]
pub struct ExplainedBlock {
    pub block: Block,
    /// What it costs in cycles.
    pub rate: String,
    pub lines: Vec<ExplainedLine>,
}

/// A line about one node, or about a part of it. In its text `w3` is word 3 of the row, and `t2` is tag 2.
#[derive(Clone, Debug)]
pub struct ExplainedLine {
    /// In a lane: the column and the unit.
    pub unit: Option<(usize, usize)>,
    /// In the sequencer: what it adds to the [`Throughput`].
    pub cycles_a_row: Option<f64>,
    pub text: String,
    /// The piece of SQL that it is for.
    pub plan: usize,
    pub span: Span,
}

pub fn explain(placed: PlacedGraph) -> Explanation {
    let blocks = placed.placement.chain.iter().copied().chain([Block::Output]);
    let costs = traffic::costs(placed, Guess::USUAL);
    Explanation {
        blocks: blocks.map(|block| explain_block(placed, block, &costs)).collect(),
        latency: latency::of_chain(placed),
        throughput: slowest(placed, &costs),
        worst: slowest(placed, &traffic::costs(placed, Guess::WORST)),
        state: state::kept(placed),
        resources: resources::usage(placed),
    }
}

/// What placements and engines are ranked by. It counts the blocks' own work, and not their traffic, which is much the
/// same wherever the blocks lie.
pub fn throughput(placed: PlacedGraph) -> Throughput {
    slowest(placed, &throughput::costs(placed, Guess::USUAL))
}

fn slowest(placed: PlacedGraph, costs: &Costs) -> Throughput {
    let (slowest, cycles_a_row) = costs
        .blocks
        .iter()
        .copied()
        .fold((Block::Input, 1.0), |most, block| if block.1 > most.1 { block } else { most });
    // One piece of SQL may have become several nodes.
    let mut pieces: Vec<(usize, Span, f64)> = Vec::new();
    for (_, node) in placed.nodes_in(slowest) {
        let (Origin { plan, span }, cycles) =
            (placed.graph[node].origin, costs.nodes.get(&node).copied().unwrap_or(0.0));
        match pieces.iter_mut().find(|piece| (piece.0, piece.1) == (plan, span)) {
            Some(piece) => piece.2 += cycles,
            None => pieces.push((plan, span, cycles)),
        }
    }
    let costliest = pieces.into_iter().map(|(_, span, cycles)| (span, cycles)).max_by(|a, b| a.1.total_cmp(&b.1));
    Throughput { cycles_a_row, slowest, costliest }
}

fn explain_block(placed: PlacedGraph, block: Block, costs: &Costs) -> ExplainedBlock {
    let nodes = placed.nodes_in(block);
    let program = placed.placement.program.as_ref().filter(|_| block == Block::Sequencer);
    let line = |unit, node: NodeId, text| {
        let origin = placed.graph[node].origin;
        ExplainedLine { unit, text, plan: origin.plan, span: origin.span, cycles_a_row: None }
    };
    let mut lines = Vec::new();
    for &(location, node) in &nodes {
        let unit = if let Location::Unit { column, unit, .. } = location { Some((column, unit)) } else { None };
        let cycles_a_row = program.and(costs.nodes.get(&node).copied());
        lines.push(ExplainedLine { cycles_a_row, ..line(unit, node, describe(placed, node)) });
        if let NodeKind::Advance(advance) = &placed.graph[node].kind {
            let automaton = pattern::automaton_lines(placed, node, advance).into_iter();
            lines.extend(automaton.map(|text| ExplainedLine { span: Span::default(), ..line(None, node, text) }));
            let registers = advance.registers.iter().enumerate();
            lines.extend(registers.map(|(number, register)| {
                line(None, register.site, pattern::describe_register(placed, advance, number))
            }));
        }
    }
    let rate = (program.map(|program| sequencer::rate(placed, program)))
        .or_else(|| sharing::rate(placed, block))
        .or_else(|| nodes.iter().find_map(|&(_, node)| rate(placed, node)));
    ExplainedBlock { block, rate: rate.unwrap_or_else(|| "1 cycle a row".to_owned()), lines }
}

fn describe(placed: PlacedGraph, node: NodeId) -> String {
    match &placed.graph[node].kind {
        NodeKind::Operation(operation, value, tag) => operation::describe(placed, node, operation, *value, *tag),
        NodeKind::Split(split) => split::describe(placed, split),
        NodeKind::Sorter(sorter) => sorter::describe(placed, node, sorter),
        NodeKind::KeyTable(table) => key_table::describe(placed, node, table),
        NodeKind::Recall(recall) => pattern::describe_recall(placed, recall),
        NodeKind::Advance(advance) => pattern::describe_advance(placed, node, advance),
        NodeKind::Merge(merge) => merge::describe(placed, node, merge),
        NodeKind::Join(join) => join::describe(placed, node, join),
        NodeKind::Port(port) => port::describe(placed, port),
        NodeKind::ErrorSite => String::new(),
    }
}

/// What a node costs, if that is more than a cycle a row.
fn rate(placed: PlacedGraph, node: NodeId) -> Option<String> {
    match &placed.graph[node].kind {
        NodeKind::Operation(..) | NodeKind::ErrorSite => None,
        NodeKind::Split(_) => Some(split::RATE.to_owned()),
        NodeKind::Sorter(_) => Some(sorter::rate(placed, node).to_owned()),
        NodeKind::KeyTable(table) => key_table::rate(placed, node, table),
        NodeKind::Recall(_) => Some(pattern::RECALL_RATE.to_owned()),
        NodeKind::Advance(_) => Some(pattern::ADVANCE_RATE.to_owned()),
        NodeKind::Merge(_) => Some(merge::RATE.to_owned()),
        NodeKind::Join(join) => Some(join::rate(placed, join)),
        NodeKind::Port(_) => Some(port::RATE.to_owned()),
    }
}
