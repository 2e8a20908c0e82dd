//! Copies a region's stores, and folds what a profile found steady in them.

use std::collections::BTreeMap;

use rustc_hash::{FxBuildHasher, FxHashMap};
use weir_rtl::netlist::{Builder, Node, NodeId, Op};

use super::profile::{Profile, Samples};
use super::updates::{Target, Update};
use crate::model::{Model, Source};

/// About what a version has. Many are built, and growing their tables took a tenth of the time.
const NODES_PER_STORE: usize = 6;
/// In tenths of an instruction: an operation, one that takes a comparison, a load or a store, and a branch or a check.
const OPERATION_COST: usize = 14;
const COMPARISON_COST: usize = 24;
const ACCESS_COST: usize = 10;
const BRANCH_COST: usize = 15;
/// A history vouches for most registers, so few of them need a check.
const ASSUMPTION_COST: usize = 4;

pub(super) struct Original<'a> {
    pub model: &'a Model,
    pub profile: &'a Profile,
    /// The node that reads each line.
    registers: FxHashMap<usize, NodeId>,
}

impl<'a> Original<'a> {
    pub fn new(model: &'a Model, profile: &'a Profile) -> Self {
        let registers = (0..).map(NodeId).zip(&model.nodes).filter_map(|(id, node)| match node.op {
            Op::Register(line) => Some((line as usize, id)),
            _ => None,
        });
        Self { model, profile, registers: registers.collect() }
    }
}

/// A region's stores, from nodes of their own, so that no other version makes them run.
pub(super) struct Version<'a> {
    original: &'a Original<'a>,
    /// `None` for the general version, which assumes nothing.
    samples: Option<Samples>,
    pub builder: Builder,
    copies: FxHashMap<NodeId, NodeId>,
    pub updates: Vec<Update>,
    /// For each of the stores that it began with and has kept, the samples that enable it.
    enabled: Vec<Samples>,
    /// The values that it takes lines to have.
    pub assumed: BTreeMap<usize, u64>,
    /// The same for its own nodes: comparisons of data, reads and inputs.
    pub expected: Vec<(NodeId, u64)>,
    /// The lines that it leaves with a known value, and whether only if they had it before.
    pub left: Vec<(usize, u64, bool)>,
}

impl<'a> Version<'a> {
    pub fn new(original: &'a Original<'a>, stores: &[Update], samples: Option<Samples>) -> Self {
        let (updates, enabled, assumed, expected, left) = Default::default();
        let room = NODES_PER_STORE * stores.len();
        let (builder, copies) =
            (Builder::with_capacity(room), FxHashMap::with_capacity_and_hasher(room, FxBuildHasher));
        let mut version = Self { original, samples, builder, copies, updates, enabled, assumed, expected, left };
        stores.iter().for_each(|&update| version.add(update));
        version
    }

    fn add(&mut self, update: Update) {
        let line = if let Target::Line(line) = update.target { Some(line) } else { None };
        let steady = line.and_then(|line| Some((line, self.steady(*self.original.registers.get(&line)?)?)));
        let enable = update.enable.map(|bit| self.copy(bit));
        let is_enabled = enable.map_or(Some(1), |bit| self.builder.value(bit));
        if is_enabled == Some(0) {
            return self.left.extend(steady.map(|(line, value)| (line, value, true)));
        }
        let enabled = update.enable.map_or(Samples::ALL, |bit| self.original.profile.set(bit));
        let update = update.map(|id| self.copy(id));
        let constant = if let Source::Node(data) = update.source { self.builder.value(data) } else { None };
        match line.zip(constant) {
            Some((line, value)) if steady == Some((line, value)) && self.original.model.lines[line].is_fixed() => {
                self.assumed.insert(line, value);
                return self.left.push((line, value, true));
            }
            Some((line, value)) if is_enabled.is_some() => self.left.push((line, value, false)),
            _ => {}
        }
        self.updates.push(update);
        self.enabled.push(enabled);
    }

    fn steady(&self, id: NodeId) -> Option<u64> {
        self.original.profile.steady(id, self.samples?)
    }

    fn copy(&mut self, id: NodeId) -> NodeId {
        if let Some(&copy) = self.copies.get(&id) {
            return copy;
        }
        let Node { op, width } = self.original.model.nodes[id.index()];
        let mut copy = self.fold(op, width);
        if let Some(value) = self.steady(id).filter(|_| self.original.profile.feeds_logic(id))
            && self.builder.value(copy).is_none()
        {
            match self.builder.op(copy) {
                Op::Register(line) => _ = self.assumed.insert(line as usize, value),
                _ => self.expected.push((copy, value)),
            }
            copy = self.builder.constant(value, width);
        }
        self.copies.insert(id, copy);
        copy
    }

    /// Copies only the operands that matter, so that nothing is assumed of the others.
    fn fold(&mut self, op: Op, width: u32) -> NodeId {
        match op {
            Op::Mux(condition, set, clear) => {
                let condition = self.copy(condition);
                if let Some(value) = self.builder.value(condition) {
                    return self.copy(if value == 1 { set } else { clear });
                }
            }
            Op::And(a, b) | Op::Or(a, b) if width == 1 => {
                let decides = |&id: &NodeId| self.steady(id) == Some(matches!(op, Op::Or(..)).into());
                if let Some(operand) = [a, b].into_iter().filter(decides).min_by_key(|id| !self.copies.contains_key(id))
                {
                    let copy = self.copy(operand);
                    if self.builder.value(copy) == self.steady(operand) {
                        return copy;
                    }
                }
            }
            _ => {}
        }
        match op.map(|operand| self.copy(operand)) {
            Op::Read { memory, address }
                if let Some(entry) =
                    self.builder.value(address).and_then(|at| self.original.model.table_entry(memory, at)) =>
            {
                self.builder.constant(entry, width)
            }
            // The level of a FIFO that takes and gives in every cycle.
            Op::Sub(sum, taken)
                if let Op::Add(level, given) = self.builder.op(sum)
                    && given == taken =>
            {
                level
            }
            op => self.builder.add(op, width),
        }
    }

    /// Roughly the instructions that it takes in a cycle like these.
    pub fn cost(&self, samples: Samples) -> usize {
        let (nodes, all) = (self.builder.nodes(), samples.count());
        // For each node, the samples that need it.
        let mut needed = vec![0; nodes.len()];
        let enables = self.updates.iter().filter_map(|update| update.enable);
        let varying = enables.filter(|&bit| self.builder.value(bit).is_none());
        varying.chain(self.expected.iter().map(|&(id, _)| id)).for_each(|id| needed[id.index()] = all);
        let mut total = BRANCH_COST * needed.iter().sum::<usize>() + ASSUMPTION_COST * self.assumed.len() * all;
        for (update, &enabled) in self.updates.iter().zip(&self.enabled) {
            let count = (enabled & samples).count();
            total += ACCESS_COST * count;
            update.operands().for_each(|id| needed[id.index()] = needed[id.index()].max(count));
        }
        for (index, node) in nodes.iter().enumerate().rev() {
            let count = needed[index];
            node.op.operands().for_each(|id| needed[id.index()] = needed[id.index()].max(count));
            total += count
                * match node.op {
                    Op::Const(_) | Op::ZeroExtend(_) => 0,
                    Op::Register(_) | Op::Input { .. } => ACCESS_COST,
                    Op::Mux(..) | Op::Eq(..) | Op::Lt(..) | Op::SignedLt(..) => COMPARISON_COST,
                    _ => OPERATION_COST,
                };
        }
        total / (10 * all)
    }
}
