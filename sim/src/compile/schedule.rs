//! Orders the blocks into one list of instructions that updates state in place.
//!
//! A fixed register or a memory is stored only after its last reader, so a pipeline runs from its end to its start.
//! Where readers form a circle, one store is put off to the end of the cycle.

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{NodeId, Op};

use super::blocks::{Block, Checks, Choice, Condition, Entry, is_leaf, plan};
use super::updates::{Target, Update};
use crate::model::Model;

/// An operand that only sometimes matters is skipped if this many nodes serve it alone.
const MIN_SKIPPED_NODES: usize = 10;

#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    Compute(NodeId),
    Store(Update),
    /// Runs the instructions up to the matching `End` only if the condition holds. A node computed there and read
    /// after them has some earlier value when they are skipped.
    If(Condition),
    /// The same, for a condition that seldom holds.
    IfSeldom(Condition),
    /// Runs the instructions up to the matching `Else`, or, once a `Require` among them fails, those from there to the `End`.
    Try,
    Require(Condition),
    Else,
    End,
    /// Saves an update's operands for its `Commit`.
    Defer(Update),
    /// Sets a numbered flag.
    SetFlag(usize),
    /// Like `If`, for a flag, which it clears.
    IfFlag(usize),
    Commit(Update),
    /// From here on the state is that after the clock edge.
    Edge,
}

impl Instruction {
    /// Whether an `End` matches it.
    pub fn opens(self) -> bool {
        matches!(self, Self::If(_) | Self::IfSeldom(_) | Self::IfFlag(_) | Self::Try)
    }

    /// The nodes that it reads.
    pub fn operands(self, model: &Model) -> Vec<NodeId> {
        match self {
            Self::Compute(id) => model.op(id).operands().collect(),
            Self::Store(update) | Self::Defer(update) => update.operands().collect(),
            Self::If(condition) | Self::IfSeldom(condition) | Self::Require(condition) => vec![condition.bit],
            _ => Vec::new(),
        }
    }
}

pub(super) fn schedule(model: &Model, choices: Vec<Choice>) -> Vec<Instruction> {
    let blocks = plan(model, choices);
    let mut scheduler = Scheduler::new(model, &blocks);
    let commits = scheduler.emit(0);
    [scheduler.instructions, commits].concat()
}

/// How many conditions enclose each instruction. An `If` and its `End` count as outside their own.
pub(super) fn depths(instructions: &[Instruction]) -> impl Iterator<Item = usize> {
    instructions.iter().scan(0, |depth, instruction| {
        *depth -= usize::from(matches!(instruction, Instruction::End));
        Some(std::mem::replace(depth, *depth + usize::from(instruction.opens())))
    })
}

/// The instructions that may run while each region takes its first path, and no register needs a check.
pub(super) fn usual(instructions: &[Instruction]) -> impl Iterator<Item = Instruction> {
    // The depth of the outermost condition that is left out.
    let mut unusual = None;
    instructions.iter().zip(depths(instructions)).filter_map(move |(&instruction, depth)| {
        match instruction {
            Instruction::IfSeldom(_) => _ = unusual.get_or_insert(depth),
            Instruction::Else => _ = unusual.get_or_insert(depth - 1),
            Instruction::End => _ = unusual.take_if(|outermost| *outermost == depth),
            _ => {}
        }
        unusual.is_none().then_some(instruction)
    })
}

/// The instructions that run on every cycle.
pub(super) fn unconditional(instructions: &[Instruction]) -> usize {
    instructions
        .iter()
        .zip(depths(instructions))
        .filter(|(instruction, depth)| *depth == 0 && !matches!(instruction, Instruction::End))
        .count()
}

/// State whose old value a store destroys: a line, or the number of lines plus a RAM.
type Variable = usize;

struct Scheduler<'a> {
    model: &'a Model,
    blocks: &'a [Block],
    /// For each variable, the reads that are still to come.
    unread: Vec<usize>,
    /// For each block, the variables stored in or below it, each with its reads in or below it and in its condition.
    stored: Vec<Vec<(Variable, usize)>>,
    /// For each block, those reads of every variable.
    reads: Vec<FxHashMap<Variable, usize>>,
    /// For each node, the number of its users.
    users: Vec<usize>,
    computed: Vec<bool>,
    instructions: Vec<Instruction>,
    flags: usize,
}

impl<'a> Scheduler<'a> {
    fn new(model: &'a Model, blocks: &'a [Block]) -> Self {
        let mut scheduler = Self {
            model,
            blocks,
            unread: vec![0; model.lines.len() + model.rams.len()],
            stored: vec![Vec::new(); blocks.len()],
            reads: vec![FxHashMap::default(); blocks.len()],
            users: vec![0; model.nodes.len()],
            computed: vec![false; model.nodes.len()],
            instructions: Vec::new(),
            flags: 0,
        };
        scheduler.count_reads(0);
        for (&variable, &reads) in &scheduler.reads[0] {
            scheduler.unread[variable] = reads;
        }
        let mut nodes: Vec<_> = blocks.iter().flat_map(|block| &block.nodes).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let operands = nodes.into_iter().flat_map(|&id| model.op(id).operands());
        let stored = blocks.iter().flat_map(|block| &block.updates).flat_map(Update::operands);
        let tested = blocks.iter().flat_map(|block| block.entry.bits());
        operands.chain(stored).chain(tested).for_each(|id| scheduler.users[id.index()] += 1);
        scheduler
    }

    /// Fills in `stored` and `reads` for a block and those below it.
    fn count_reads(&mut self, index: usize) {
        let block = &self.blocks[index];
        let mut reads = FxHashMap::<Variable, usize>::default();
        let leaves = block.updates.iter().flat_map(Update::operands).chain(block.entry.bits());
        let by_nodes = block.nodes.iter().flat_map(|&id| self.read_by(id));
        by_nodes.chain(leaves.filter_map(|id| self.leaf(id))).for_each(|read| *reads.entry(read).or_default() += 1);
        let mut stored: Vec<_> = block.updates.iter().filter_map(|update| self.variable(update.target)).collect();
        for &child in &block.children {
            self.count_reads(child);
            self.reads[child].iter().for_each(|(&read, count)| *reads.entry(read).or_default() += count);
            // The order of the blocks suits the fast paths.
            if !matches!(self.blocks[child].entry, Entry::Otherwise) {
                stored.extend(self.stored[child].iter().map(|&(variable, _)| variable));
            }
        }
        self.stored[index] = stored.into_iter().map(|one| (one, reads.get(&one).copied().unwrap_or(0))).collect();
        self.reads[index] = reads;
    }

    fn variable(&self, target: Target) -> Option<Variable> {
        match target {
            Target::Line(line) => self.model.lines[line].is_fixed().then_some(line),
            Target::Ram { ram, .. } => self.model.rams[ram].memory().map(|_| self.model.lines.len() + ram),
            Target::Output(_) => None,
        }
    }

    /// The variable that each use of this node reads.
    fn leaf(&self, id: NodeId) -> Option<Variable> {
        let Op::Register(line) = self.model.op(id) else { return None };
        self.variable(Target::Line(line as usize))
    }

    /// The variables that computing this node reads.
    fn read_by(&self, id: NodeId) -> Vec<Variable> {
        let op = self.model.op(id);
        let ram = match op {
            Op::Read { memory, address } => self.variable(Target::Ram { ram: memory as usize, address }),
            _ => None,
        };
        op.operands().filter_map(|operand| self.leaf(operand)).chain(ram).collect()
    }

    fn push(&mut self, instruction: Instruction) {
        let reads = match instruction {
            Instruction::Compute(id) => self.read_by(id),
            _ => instruction.operands(self.model).into_iter().filter_map(|id| self.leaf(id)).collect(),
        };
        reads.into_iter().for_each(|variable| self.unread[variable] -= 1);
        self.instructions.push(instruction);
    }

    /// Returns the instructions that make the stores which it has put off.
    fn emit(&mut self, index: usize) -> Vec<Instruction> {
        let block = &self.blocks[index];
        if let Entry::Guard(guard) = &block.entry {
            guard.iter().for_each(|checks| self.emit_checks(checks));
        }
        let mut waiting = Vec::new();
        for &update in &block.updates {
            update.operands().for_each(|operand| self.compute(operand));
            if !self.try_store(update) {
                waiting.push(update);
            }
        }
        block.nodes.iter().for_each(|&id| self.compute(id));
        let below = match block.children[..] {
            [first, second] if matches!(self.blocks[second].entry, Entry::Otherwise) => self.emit_choice(first, second),
            _ => self.emit_children(block.children.clone()),
        };

        let mut deferred = Vec::new();
        while !waiting.is_empty() {
            let before = waiting.len();
            waiting.retain(|&update| !self.try_store(update));
            if waiting.len() == before {
                deferred.extend(waiting.pop().inspect(|&update| self.push(Instruction::Defer(update))));
            }
        }
        block.nodes.iter().for_each(|id| self.computed[id.index()] = false);
        // One flag stands before those of several children, so that a block which has not run costs one test.
        let needs_flag = !deferred.is_empty() || below.iter().filter(|commits| !commits.is_empty()).count() > 1;
        let mut commits = below.concat();
        commits.extend(deferred.into_iter().map(Instruction::Commit));
        if needs_flag && !matches!(block.entry, Entry::Always) {
            self.push(Instruction::SetFlag(self.flags));
            commits.insert(0, Instruction::IfFlag(self.flags));
            commits.push(Instruction::End);
            self.flags += 1;
        }
        commits
    }

    fn emit_child(&mut self, child: usize) -> Vec<Instruction> {
        let Entry::If(condition) = self.blocks[child].entry else { return self.emit(child) };
        self.push(Instruction::If(condition));
        let commits = self.emit(child);
        self.push(Instruction::End);
        commits
    }

    /// The second never runs after the first, so its reads hold up none of the first's stores.
    fn emit_choice(&mut self, first: usize, second: usize) -> Vec<Vec<Instruction>> {
        self.reads[second].iter().for_each(|(&variable, reads)| self.unread[variable] -= reads);
        self.push(Instruction::Try);
        let commits = self.emit(first);
        self.reads[second].iter().for_each(|(&variable, reads)| self.unread[variable] += reads);
        self.push(Instruction::Else);
        let commits = vec![commits, self.emit(second)];
        self.push(Instruction::End);
        commits
    }

    fn emit_checks(&mut self, checks: &Checks) {
        if let Some(condition) = checks.only_if {
            // The path may read some of the same nodes, so those must not be skipped.
            for check in &checks.conditions {
                let (_, shared) = self.private_cone(check.bit);
                shared.into_iter().for_each(|operand| self.compute(operand));
            }
            self.compute(condition.bit);
            self.push(Instruction::IfSeldom(condition));
        }
        for &condition in &checks.conditions {
            self.compute(condition.bit);
            self.push(Instruction::Require(condition));
        }
        self.instructions.extend(checks.only_if.map(|_| Instruction::End));
    }

    /// Takes the children in an order that puts off few stores.
    fn emit_children(&mut self, mut children: Vec<usize>) -> Vec<Vec<Instruction>> {
        let mut commits = Vec::new();
        while let Some(fewest) = children.iter().map(|&child| self.blocked_stores(child)).min() {
            let mut allowed = fewest;
            children.retain(|&child| {
                if self.blocked_stores(child) > allowed {
                    return true;
                }
                allowed = 0;
                commits.push(self.emit_child(child));
                false
            });
        }
        commits
    }

    /// The stores in a block whose variables have readers to come outside it.
    fn blocked_stores(&self, block: usize) -> usize {
        self.stored[block].iter().filter(|&&(variable, own_reads)| self.unread[variable] > own_reads).count()
    }

    fn try_store(&mut self, update: Update) -> bool {
        let own_reads = |variable| update.operands().filter(|&id| self.leaf(id) == Some(variable)).count();
        let free = self.variable(update.target).is_none_or(|variable| self.unread[variable] == own_reads(variable));
        if free {
            self.push(Instruction::Store(update));
        }
        free
    }

    fn compute(&mut self, id: NodeId) {
        let op = self.model.op(id);
        if is_leaf(op) || std::mem::replace(&mut self.computed[id.index()], true) {
            return;
        }
        match (op, self.model.nodes[id.index()].width) {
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
        self.push(Instruction::Compute(id));
    }

    /// Computes an operand that matters only when `bit` has the value `set`. The operand's user is still to come.
    fn compute_if(&mut self, bit: NodeId, set: bool, id: NodeId) {
        let (size, shared) = self.private_cone(id);
        if size < MIN_SKIPPED_NODES {
            return self.compute(id);
        }
        shared.into_iter().for_each(|operand| self.compute(operand));
        // The user reads `bit` again, so this read need not be counted.
        self.instructions.push(Instruction::If(Condition { bit, set }));
        self.compute(id);
        self.instructions.push(Instruction::End);
    }

    /// How many nodes serve only one use of `id`, and the other nodes that they read.
    fn private_cone(&self, id: NodeId) -> (usize, Vec<NodeId>) {
        let (mut size, mut work) = (0, vec![id]);
        let mut uses = FxHashMap::<NodeId, usize>::default();
        while let Some(id) = work.pop() {
            let op = self.model.op(id);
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
