//! Groups stores by enable into a tree of conditional blocks, and sinks each node into the blocks that need it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{NodeId, Op};

use crate::design::Design;

/// A node that more blocks than this need is computed once, above them all, rather than in each.
const MOST_COPIES: usize = 4;
/// The most terms of one enable that are told apart.
const MOST_TERMS: usize = 16;

/// A store, by its position among the design's lines, RAMs or outputs.
#[derive(Clone, Copy, Debug)]
pub(super) enum Update {
    Line(usize),
    Ram(usize),
    Output(usize),
}

impl Update {
    /// The nodes that it reads, once enabled.
    pub fn operands(self, design: &Design) -> Vec<NodeId> {
        match self {
            Self::Line(line) => design.lines[line].source.operands().to_vec(),
            Self::Ram(ram) => vec![design.rams[ram].address, design.rams[ram].data],
            Self::Output(output) => vec![design.outputs[output].node],
        }
    }

    fn enable(self, design: &Design) -> Option<NodeId> {
        match self {
            Self::Line(line) => design.lines[line].enable,
            Self::Ram(ram) => Some(design.rams[ram].write),
            Self::Output(output) => design.outputs[output].enable,
        }
    }
}

/// That a bit has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Condition {
    pub bit: NodeId,
    pub set: bool,
}

impl Condition {
    pub fn new(design: &Design, bit: NodeId, set: bool) -> Self {
        match design.op(bit) {
            Op::Not(bit) => Self { bit, set: !set },
            _ => Self { bit, set },
        }
    }

    /// Conditions that all hold exactly when this one does.
    fn terms(self, design: &Design) -> Vec<Self> {
        let (mut terms, mut work) = (Vec::new(), vec![self]);
        while let Some(term) = work.pop() {
            match (design.op(term.bit), term.set) {
                (Op::And(a, b), true) | (Op::Or(a, b), false) if terms.len() + work.len() < MOST_TERMS => {
                    work.extend([a, b].map(|bit| Self::new(design, bit, term.set)));
                }
                _ => terms.push(term),
            }
        }
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}

#[derive(Default)]
pub(super) struct Block {
    parent: usize,
    /// Each is tested in this block. A block comes after its parent in the list of all.
    pub children: Vec<(Condition, usize)>,
    pub updates: Vec<Update>,
    /// The nodes to compute here, each before its operands. Leaves are never among them.
    pub nodes: Vec<NodeId>,
}

/// The updates with one enable, and the terms of it that no enclosing block has tested.
struct Group {
    enable: Condition,
    terms: Vec<Condition>,
    updates: Vec<Update>,
}

/// The blocks that make these updates. The first is the root, which always runs.
pub(super) fn plan(design: &Design, updates: Vec<Update>) -> Vec<Block> {
    let mut blocks = vec![Block::default()];
    let mut by_enable = BTreeMap::<_, Vec<_>>::new();
    for update in updates {
        match update.enable(design).map(|bit| (bit, design.op(bit))) {
            Some((_, Op::Const(0))) => {}
            None | Some((_, Op::Const(_))) => blocks[0].updates.push(update),
            Some((bit, _)) => by_enable.entry(Condition::new(design, bit, true)).or_default().push(update),
        }
    }
    let groups = by_enable.into_iter().map(|(enable, updates)| Group { enable, terms: enable.terms(design), updates });
    nest(&mut blocks, 0, groups.collect());
    sink_nodes(design, &mut blocks);
    blocks
}

pub(super) fn is_leaf(op: Op) -> bool {
    matches!(op, Op::Const(_) | Op::Input { .. } | Op::Register(_))
}

/// Puts groups below `parent`, those that share a term behind one test of it.
fn nest(blocks: &mut Vec<Block>, parent: usize, groups: Vec<Group>) {
    let mut sharers = FxHashMap::<Condition, usize>::default();
    groups.iter().flat_map(|group| &group.terms).for_each(|&term| *sharers.entry(term).or_default() += 1);
    let mut by_term = BTreeMap::<_, Vec<_>>::new();
    for group in groups {
        match group.terms.iter().max_by_key(|term| sharers[term]) {
            Some(&term) => by_term.entry(term).or_default().push(group),
            None => blocks[parent].updates.extend(group.updates),
        }
    }
    for (mut condition, mut groups) in by_term {
        if let [alone] = &mut groups[..]
            && alone.terms.len() > 1
        {
            condition = alone.enable;
            alone.terms.clear();
        }
        groups.iter_mut().for_each(|group| group.terms.retain(|&term| term != condition));
        let child = blocks.len();
        blocks.push(Block { parent, ..Block::default() });
        blocks[parent].children.push((condition, child));
        nest(blocks, child, groups);
    }
}

fn sink_nodes(design: &Design, blocks: &mut [Block]) {
    // For each node, the blocks that compute it, none of them inside another.
    let mut homes = vec![Vec::new(); design.nodes.len()];
    for (index, block) in blocks.iter().enumerate() {
        let operands = block.updates.iter().flat_map(|update| update.operands(design));
        for id in operands.chain(block.children.iter().map(|(condition, _)| condition.bit)) {
            add_home(blocks, &mut homes[id.index()], index);
        }
    }
    for (index, node) in design.nodes.iter().enumerate().rev().filter(|(_, node)| !is_leaf(node.op)) {
        for home in std::mem::take(&mut homes[index]) {
            blocks[home].nodes.push(NodeId(index as u32));
            node.op.operands().for_each(|operand| add_home(blocks, &mut homes[operand.index()], home));
        }
    }
}

fn add_home(blocks: &[Block], homes: &mut Vec<usize>, block: usize) {
    let common = |mut a: usize, mut b: usize| {
        while a != b {
            (a, b) = (a.min(b), blocks[a.max(b)].parent);
        }
        a
    };
    if homes.iter().all(|&home| common(home, block) != home) {
        homes.retain(|&home| common(home, block) != block);
        homes.push(block);
    }
    if homes.len() > MOST_COPIES {
        *homes = vec![homes.iter().copied().fold(block, common)];
    }
}
