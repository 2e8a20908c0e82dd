//! Gives each steady state of a region a fast path: its stores with the control logic folded, behind a guard.
//!
//! A guard checks all that its path assumes, so a bad profile costs only time. Most assumptions are about registers, and
//! follow from the paths that ran before: one that stores a constant has put it there. So each path keeps a history, a bit
//! for each of the last cycles in which it did not run. While those are clear the registers need no check.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{Builder, Node, NodeId, Op};

use super::blocks::{Checks, Choice};
use super::chains::Chains;
use super::checks::{conditions, is_zero};
use super::profile::{Profile, Samples};
use super::regions::Region;
use super::updates::{Target, Update};
use crate::model::{Model, Source};

/// The width of the line that tells in which of the last cycles a path did not run.
pub(super) const HISTORY_BITS: u32 = 64;
/// Fewer registers take no longer to check than a history.
const MIN_VOUCHED: usize = 3;

/// Appends the nodes of every version to the model. The histories are its last lines, one for each steady state in order.
pub(super) fn choices(model: &mut Model, chains: &Chains, profile: &Profile, regions: &[Region]) -> Vec<Choice> {
    let original = Original::new(model, chains, profile);
    let states = regions.iter().flat_map(|region| region.steady_states.iter().map(move |state| (region, state)));
    let mut paths = Vec::from_iter(states.map(|(region, state)| Version::new(&original, region, Some(state.samples))));
    let guards = guards(&mut paths);
    let general = Vec::from_iter(regions.iter().map(|region| Version::new(&original, region, None)));

    let mut nodes = model.nodes.clone();
    let mut first_history = model.lines.len() - paths.len();
    let mut paths = paths.into_iter().zip(guards);
    let choice = |(region, general): (&Region, Version)| {
        let histories = first_history..first_history + region.steady_states.len();
        first_history = histories.end;
        let mut finish = |mut version: Version, own| {
            histories.clone().for_each(|line| version.record(line, Some(line) == own));
            version.append_to(&mut nodes)
        };
        let fast_paths = histories.clone().zip(&mut paths).map(|(own, (path, mut guard)): (_, (_, Vec<Checks>))| {
            let (offset, updates) = finish(path, Some(own));
            let conditions =
                guard.iter_mut().flat_map(|checks| checks.only_if.iter_mut().chain(&mut checks.conditions));
            conditions.for_each(|condition| condition.bit.0 += offset);
            (guard, updates)
        });
        Choice { fast_paths: fast_paths.collect(), otherwise: finish(general, None).1 }
    };
    let choices = regions.iter().zip(general).map(choice).collect();
    model.nodes = nodes;
    choices
}

fn guards(paths: &mut [Version]) -> Vec<Vec<Checks>> {
    // A path that leaves a register alone vouches for it only by assuming it too.
    let assumed = paths.iter().flat_map(|path| path.assumed.keys().map(|&line| path.original.chains.head(line).0));
    let mut assumed = Vec::from_iter(assumed);
    assumed.sort_unstable();
    let mut providers = FxHashMap::default();
    let count = paths.len();
    for (index, path) in paths.iter_mut().enumerate() {
        let history = path.original.model.lines.len() - count + index;
        for (line, value, is_held) in std::mem::take(&mut path.left) {
            if assumed.binary_search(&line).is_ok() {
                path.assumed.extend(is_held.then_some((line, value)));
                providers.entry((line, value)).or_insert(history);
            }
        }
    }
    paths.iter_mut().map(|path| path.guard(&providers)).collect()
}

struct Original<'a> {
    model: &'a Model,
    chains: &'a Chains,
    profile: &'a Profile,
    /// The node that reads each line.
    registers: FxHashMap<usize, NodeId>,
}

impl<'a> Original<'a> {
    fn new(model: &'a Model, chains: &'a Chains, profile: &'a Profile) -> Self {
        let registers = (0..).map(NodeId).zip(&model.nodes).filter_map(|(id, node)| match node.op {
            Op::Register(line) => Some((line as usize, id)),
            _ => None,
        });
        Self { model, chains, profile, registers: registers.collect() }
    }
}

/// A region's stores, from nodes of their own, so that no other version makes them run.
struct Version<'a> {
    original: &'a Original<'a>,
    /// `None` for the general version, which assumes nothing.
    samples: Option<Samples>,
    builder: Builder,
    copies: FxHashMap<NodeId, NodeId>,
    updates: Vec<Update>,
    /// The values that it takes lines to have.
    assumed: BTreeMap<usize, u64>,
    /// The same for its own nodes: comparisons of data, reads and inputs.
    expected: Vec<(NodeId, u64)>,
    /// The lines that it leaves with a known value, and whether only if they had it before.
    left: Vec<(usize, u64, bool)>,
}

impl<'a> Version<'a> {
    fn new(original: &'a Original<'a>, region: &Region, samples: Option<Samples>) -> Self {
        let (builder, copies, updates, assumed, expected, left) = Default::default();
        let mut version = Self { original, samples, builder, copies, updates, assumed, expected, left };
        region.updates.iter().for_each(|&update| version.add(update));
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
        let update = update.map(|id| self.copy(id));
        let constant = if let Source::Node(data) = update.source { self.builder.value(data) } else { None };
        match line.zip(constant) {
            Some((line, value))
                if steady == Some((line, value)) && self.original.model.lines[line].enable.is_some() =>
            {
                self.assumed.insert(line, value);
                return self.left.push((line, value, true));
            }
            Some((line, value)) if is_enabled.is_some() => self.left.push((line, value, false)),
            _ => {}
        }
        self.updates.push(update);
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

    /// `providers` has, for a line and a value, the history of a path that leaves it there.
    fn guard(&mut self, providers: &FxHashMap<(usize, u64), usize>) -> Vec<Checks> {
        // For each history, the cycles that matter, and what those vouch for.
        let mut vouched = BTreeMap::<usize, (u64, Vec<_>)>::new();
        let mut checked = std::mem::take(&mut self.expected);
        for (line, value) in std::mem::take(&mut self.assumed) {
            let (head, delay) = self.original.chains.head(line);
            let register = self.builder.add(Op::Register(line as u32), self.original.model.lines[line].width);
            match providers.get(&(head, value)).filter(|_| delay < HISTORY_BITS as usize) {
                Some(&history) => {
                    let (cycles, registers) = vouched.entry(history).or_default();
                    *cycles |= 1 << delay;
                    registers.push((register, value));
                }
                None => checked.push((register, value)),
            }
        }
        let mut guard = Vec::new();
        for (history, (cycles, registers)) in vouched {
            if registers.len() < MIN_VOUCHED {
                checked.extend(registers);
                continue;
            }
            let history = self.builder.add(Op::Register(history as u32), HISTORY_BITS);
            let cycles = self.builder.constant(cycles, HISTORY_BITS);
            let missed = self.builder.and(history, cycles);
            let only_if = Some(is_zero(&mut self.builder, missed, false));
            guard.push(Checks { only_if, conditions: conditions(&mut self.builder, &registers) });
        }
        guard.push(Checks { only_if: None, conditions: conditions(&mut self.builder, &checked) });
        guard
    }

    /// Notes this cycle in a path's history.
    fn record(&mut self, line: usize, has_run: bool) {
        let builder = &mut self.builder;
        let history = builder.add(Op::Register(line as u32), HISTORY_BITS);
        let older = builder.add(Op::Add(history, history), HISTORY_BITS);
        let missed = builder.constant((!has_run).into(), HISTORY_BITS);
        let source = Source::Node(builder.or(older, missed));
        self.updates.push(Update { target: Target::Line(line), source, enable: None });
    }

    /// Returns how far its nodes have moved, and its updates.
    fn append_to(self, nodes: &mut Vec<Node>) -> (u32, Vec<Update>) {
        let offset = nodes.len() as u32;
        let moved = |id: NodeId| NodeId(id.0 + offset);
        nodes.extend(self.builder.finish().into_iter().map(|node| Node { op: node.op.map(moved), ..node }));
        (offset, self.updates.into_iter().map(|update| update.map(moved)).collect())
    }
}
