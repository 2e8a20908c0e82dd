//! Groups stores by enable into a tree of conditional blocks, and sinks each node into the blocks that need it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{Node, NodeId, Op};

use crate::model::Model;

/// A node that more blocks than this need is computed once, above them all, rather than in each.
const MAX_COPIES: usize = 2;
/// The most terms of one enable that are told apart.
const MAX_TERMS: usize = 16;

/// A store, by its position among the model's lines, RAMs or outputs.
#[derive(Clone, Copy, Debug)]
pub(super) enum Update {
    Line(usize),
    Ram(usize),
    Output(usize),
}

impl Update {
    /// The nodes that it reads, once enabled.
    pub fn operands(self, model: &Model) -> Vec<NodeId> {
        match self {
            Self::Line(line) => model.lines[line].source.operands().to_vec(),
            Self::Ram(ram) => vec![model.rams[ram].address, model.rams[ram].data],
            Self::Output(output) => vec![model.outputs[output].node],
        }
    }

    fn enable(self, model: &Model) -> Option<NodeId> {
        match self {
            Self::Line(line) => model.lines[line].enable,
            Self::Ram(ram) => Some(model.rams[ram].write),
            Self::Output(output) => model.outputs[output].enable,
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
    pub fn new(nodes: &[Node], bit: NodeId, set: bool) -> Self {
        match nodes[bit.index()].op {
            Op::Not(bit) => Self { bit, set: !set },
            _ => Self { bit, set },
        }
    }

    /// Conditions that all hold exactly when this one does.
    pub fn terms(self, nodes: &[Node]) -> Vec<Self> {
        let (mut terms, mut work) = (Vec::new(), vec![self]);
        while let Some(term) = work.pop() {
            match (nodes[term.bit.index()].op, term.set) {
                (Op::And(a, b), true) | (Op::Or(a, b), false) if terms.len() + work.len() < MAX_TERMS => {
                    work.extend([a, b].map(|bit| Self::new(nodes, bit, term.set)));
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
pub(super) fn plan(model: &Model, updates: Vec<Update>) -> Vec<Block> {
    let mut blocks = vec![Block::default()];
    let mut by_enable = BTreeMap::<_, Vec<_>>::new();
    for update in updates {
        match update.enable(model).map(|bit| (bit, model.op(bit))) {
            Some((_, Op::Const(0))) => {}
            None | Some((_, Op::Const(_))) => blocks[0].updates.push(update),
            Some((bit, _)) => by_enable.entry(Condition::new(&model.nodes, bit, true)).or_default().push(update),
        }
    }
    let groups =
        by_enable.into_iter().map(|(enable, updates)| Group { enable, terms: enable.terms(&model.nodes), updates });
    nest(&mut blocks, 0, groups.collect());
    sink_nodes(model, &mut blocks);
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

fn sink_nodes(model: &Model, blocks: &mut [Block]) {
    // For each node, the blocks that compute it, none of them inside another.
    let mut owners = vec![Vec::new(); model.nodes.len()];
    for (index, block) in blocks.iter().enumerate() {
        let operands = block.updates.iter().flat_map(|update| update.operands(model));
        for id in operands.chain(block.children.iter().map(|(condition, _)| condition.bit)) {
            add_owner(blocks, &mut owners[id.index()], index);
        }
    }
    for (index, node) in model.nodes.iter().enumerate().rev().filter(|(_, node)| !is_leaf(node.op)) {
        for owner in std::mem::take(&mut owners[index]) {
            blocks[owner].nodes.push(NodeId(index as u32));
            node.op.operands().for_each(|operand| add_owner(blocks, &mut owners[operand.index()], owner));
        }
    }
}

fn add_owner(blocks: &[Block], owners: &mut Vec<usize>, block: usize) {
    let common = |mut a: usize, mut b: usize| {
        while a != b {
            (a, b) = (a.min(b), blocks[a.max(b)].parent);
        }
        a
    };
    if owners.iter().all(|&owner| common(owner, block) != owner) {
        owners.retain(|&owner| common(owner, block) != block);
        owners.push(block);
    }
    if owners.len() > MAX_COPIES {
        *owners = vec![owners.iter().copied().fold(block, common)];
    }
}
