//! Orders the blocks into one list of steps that updates state in place.
//!
//! A fixed register or a memory is stored only after its last reader, so a pipeline runs from its end to its start.
//! Where readers form a circle, one store is put off to the end of the cycle.

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{NodeId, Op};

use super::blocks::{Block, Condition, Update, is_leaf, plan};
use super::layout::{Layout, Place};
use crate::design::{Design, Home};

/// An operand that only sometimes matters is skipped if this many nodes serve it alone.
const WORTH_A_BRANCH: usize = 10;

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Compute(NodeId),
    Store(Update),
    /// Runs the steps up to the matching `End` only if the condition holds. A node computed there and read after
    /// them has some earlier value when they are skipped.
    If(Condition),
    End,
    /// Saves an update's operands for its `Commit`.
    Stage(Update),
    /// Sets a numbered flag.
    Raise(usize),
    /// Like `If`, for a flag, which it clears.
    IfRaised(usize),
    Commit(Update),
}

pub(super) fn schedule(design: &Design, layout: &Layout, updates: Vec<Update>) -> Vec<Step> {
    let blocks = plan(design, updates);
    let mut scheduler = Scheduler::new(design, layout, &blocks);
    scheduler.emit(0);
    let Scheduler { mut steps, late, .. } = scheduler;
    for (flag, updates) in late.into_iter().enumerate() {
        steps.push(Step::IfRaised(flag));
        steps.extend(updates.into_iter().map(Step::Commit));
        steps.push(Step::End);
    }
    steps
}

/// How many conditions enclose each step. An `If` and its `End` count as outside their own.
pub(super) fn depths(steps: &[Step]) -> impl Iterator<Item = usize> {
    steps.iter().scan(0, |depth, step| {
        *depth -= usize::from(matches!(step, Step::End));
        Some(std::mem::replace(depth, *depth + usize::from(matches!(step, Step::If(_) | Step::IfRaised(_)))))
    })
}

/// The steps that run on every cycle.
pub(super) fn unconditional(steps: &[Step]) -> usize {
    steps.iter().zip(depths(steps)).filter(|(step, depth)| *depth == 0 && !matches!(step, Step::End)).count()
}

/// State whose old value a store destroys: a line, or the number of lines plus a RAM.
type Variable = usize;

struct Scheduler<'a> {
    design: &'a Design,
    layout: &'a Layout,
    blocks: &'a [Block],
    /// For each variable, the reads that are still to come.
    unread: Vec<usize>,
    /// For each block, the variables stored in or below it, each with its reads in or below it and in its condition.
    stored: Vec<Vec<(Variable, usize)>>,
    /// For each node, the number of its users.
    users: Vec<usize>,
    computed: Vec<bool>,
    steps: Vec<Step>,
    /// The stores that each flag puts off.
    late: Vec<Vec<Update>>,
}

impl<'a> Scheduler<'a> {
    fn new(design: &'a Design, layout: &'a Layout, blocks: &'a [Block]) -> Self {
        let mut scheduler = Self {
            design,
            layout,
            blocks,
            unread: vec![0; design.lines.len() + design.rams.len()],
            stored: vec![Vec::new(); blocks.len()],
            users: vec![0; design.nodes.len()],
            computed: vec![false; design.nodes.len()],
            steps: Vec::new(),
            late: Vec::new(),
        };
        for (variable, reads) in scheduler.survey(0, None) {
            scheduler.unread[variable] = reads;
        }
        let mut nodes: Vec<_> = blocks.iter().flat_map(|block| &block.nodes).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let operands = nodes.into_iter().flat_map(|&id| design.op(id).operands());
        let stored = blocks.iter().flat_map(|block| &block.updates).flat_map(|update| update.operands(design));
        let tested = blocks.iter().flat_map(|block| &block.children).map(|(condition, _)| condition.bit);
        operands.chain(stored).chain(tested).for_each(|id| scheduler.users[id.index()] += 1);
        scheduler
    }

    /// Fills in `stored`, and counts the reads of each variable in and below a block.
    fn survey(&mut self, index: usize, condition: Option<NodeId>) -> FxHashMap<Variable, usize> {
        let block = &self.blocks[index];
        let mut reads = FxHashMap::<Variable, usize>::default();
        let leaves = block.updates.iter().flat_map(|update| update.operands(self.design)).chain(condition);
        let by_nodes = block.nodes.iter().flat_map(|&id| self.read_by(id));
        by_nodes.chain(leaves.filter_map(|id| self.leaf(id))).for_each(|read| *reads.entry(read).or_default() += 1);
        let mut stored: Vec<_> = block.updates.iter().filter_map(|&update| self.target(update)).collect();
        for &(condition, child) in &block.children {
            for (read, count) in self.survey(child, Some(condition.bit)) {
                *reads.entry(read).or_default() += count;
            }
            stored.extend(self.stored[child].iter().map(|&(variable, _)| variable));
        }
        self.stored[index] = stored.into_iter().map(|one| (one, reads.get(&one).copied().unwrap_or(0))).collect();
        reads
    }

    fn target(&self, update: Update) -> Option<Variable> {
        match update {
            Update::Line(line) => matches!(self.layout.places[line], Place::Fixed(_)).then_some(line),
            Update::Ram(ram) => {
                matches!(self.design.rams[ram].home, Home::Memory(_)).then_some(self.design.lines.len() + ram)
            }
            Update::Output(_) => None,
        }
    }

    /// The variable that each use of this node reads.
    fn leaf(&self, id: NodeId) -> Option<Variable> {
        let Op::Register(line) = self.design.op(id) else { return None };
        self.target(Update::Line(line as usize))
    }

    /// The variables that computing this node reads.
    fn read_by(&self, id: NodeId) -> Vec<Variable> {
        let op = self.design.op(id);
        let ram = if let Op::Read { memory, .. } = op { self.target(Update::Ram(memory as usize)) } else { None };
        op.operands().filter_map(|operand| self.leaf(operand)).chain(ram).collect()
    }

    fn push(&mut self, step: Step) {
        let reads = match step {
            Step::Compute(id) => self.read_by(id),
            Step::Store(update) | Step::Stage(update) => {
                update.operands(self.design).into_iter().filter_map(|id| self.leaf(id)).collect()
            }
            Step::If(condition) => self.leaf(condition.bit).into_iter().collect(),
            _ => Vec::new(),
        };
        reads.into_iter().for_each(|variable| self.unread[variable] -= 1);
        self.steps.push(step);
    }

    fn emit(&mut self, index: usize) {
        let block = &self.blocks[index];
        let mut waiting = Vec::new();
        for &update in &block.updates {
            update.operands(self.design).into_iter().for_each(|operand| self.compute(operand));
            if !self.try_store(update) {
                waiting.push(update);
            }
        }
        block.nodes.iter().for_each(|&id| self.compute(id));
        self.emit_children(block.children.clone());

        let mut late = Vec::new();
        while !waiting.is_empty() {
            let before = waiting.len();
            waiting.retain(|&update| !self.try_store(update));
            if waiting.len() == before {
                late.extend(waiting.pop().inspect(|&update| self.push(Step::Stage(update))));
            }
        }
        if !late.is_empty() {
            self.push(Step::Raise(self.late.len()));
            self.late.push(late);
        }
        block.nodes.iter().for_each(|id| self.computed[id.index()] = false);
    }

    /// Takes the children in an order that puts off few stores.
    fn emit_children(&mut self, mut children: Vec<(Condition, usize)>) {
        while let Some(fewest) = children.iter().map(|&(_, child)| self.blocked_stores(child)).min() {
            let mut allowed = fewest;
            children.retain(|&(condition, child)| {
                if self.blocked_stores(child) > allowed {
                    return true;
                }
                allowed = 0;
                self.push(Step::If(condition));
                self.emit(child);
                self.push(Step::End);
                false
            });
        }
    }

    /// The stores in a block whose variables have readers to come outside it.
    fn blocked_stores(&self, block: usize) -> usize {
        self.stored[block].iter().filter(|&&(variable, own_reads)| self.unread[variable] > own_reads).count()
    }

    fn try_store(&mut self, update: Update) -> bool {
        let own_reads =
            |variable| update.operands(self.design).iter().filter(|&&id| self.leaf(id) == Some(variable)).count();
        let free = self.target(update).is_none_or(|variable| self.unread[variable] == own_reads(variable));
        if free {
            self.push(Step::Store(update));
        }
        free
    }

    fn compute(&mut self, id: NodeId) {
        let op = self.design.op(id);
        if is_leaf(op) || std::mem::replace(&mut self.computed[id.index()], true) {
            return;
        }
        match (op, self.design.nodes[id.index()].width) {
            (Op::Mux(condition, set, clear), _) => {
                self.compute(condition);
                self.compute_if(condition, true, set);
                self.compute_if(condition, false, clear);
            }
            (Op::And(a, b) | Op::Or(a, b), 1) => {
                let (cheap, costly) = if self.private_cone(a).0 <= self.private_cone(b).0 { (a, b) } else { (b, a) };
                self.compute(cheap);
                self.compute_if(cheap, matches!(op, Op::And(..)), costly);
            }
            _ => op.operands().for_each(|operand| self.compute(operand)),
        }
        self.push(Step::Compute(id));
    }

    /// Computes an operand that matters only when `bit` has the value `set`. The operand's user is still to come.
    fn compute_if(&mut self, bit: NodeId, set: bool, id: NodeId) {
        let (size, shared) = self.private_cone(id);
        if size < WORTH_A_BRANCH {
            return self.compute(id);
        }
        shared.into_iter().for_each(|operand| self.compute(operand));
        // The user reads `bit` again, so this read need not be counted.
        self.steps.push(Step::If(Condition { bit, set }));
        self.compute(id);
        self.steps.push(Step::End);
    }

    /// How many nodes serve only one use of `id`, and the other nodes that they read.
    fn private_cone(&self, id: NodeId) -> (usize, Vec<NodeId>) {
        let (mut size, mut work) = (0, vec![id]);
        let mut uses = FxHashMap::<NodeId, usize>::default();
        while let Some(id) = work.pop() {
            let op = self.design.op(id);
            if !is_leaf(op) && !self.computed[id.index()] {
                let seen = uses.entry(id).or_default();
                *seen += 1;
                if *seen == self.users[id.index()] {
                    size += 1;
                    work.extend(op.operands());
                }
            }
        }
        (size, uses.into_iter().filter(|(id, seen)| *seen < self.users[id.index()]).map(|(id, _)| id).collect())
    }
}
