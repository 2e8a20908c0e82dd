//! Who reads what in a model, and which of the readers have yet to see a change.

use std::sync::Arc;

use weir_rtl::netlist::{NodeId, Op};

use crate::model::Model;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Item {
    Node(NodeId),
    Line(usize),
    Ram(usize),
}

/// A worklist over a model's items. Nodes come out in topological order, and before any state.
#[derive(Clone)]
pub(crate) struct Worklist {
    first_line: usize,
    first_ram: usize,
    /// The readers of the item at position `i` are `readers[starts[i]..starts[i + 1]]`.
    starts: Arc<Vec<u32>>,
    readers: Arc<Vec<u32>>,
    waiting: BitSet,
}

impl Worklist {
    /// With nothing waiting.
    pub fn new(model: &Model) -> Self {
        let first_line = model.nodes.len();
        let first_ram = first_line + model.lines.len();
        let count = first_ram + model.rams.len();
        let mut starts = vec![0; count + 1];
        edges(model, |read, _| starts[read] += 1);
        (1..=count).for_each(|position| starts[position] += starts[position - 1]);
        let mut readers = vec![0; starts[count] as usize];
        edges(model, |read, reader| {
            starts[read] -= 1;
            readers[starts[read] as usize] = reader as u32;
        });
        Self { first_line, first_ram, starts: starts.into(), readers: readers.into(), waiting: BitSet::new(count) }
    }

    pub fn wake(&mut self, item: Item) {
        self.waiting.insert(self.position(item));
    }

    /// Wakes every line and RAM.
    pub fn wake_state(&mut self) {
        (self.first_line..self.starts.len() - 1).for_each(|position| self.waiting.insert(position));
    }

    #[inline(always)]
    pub fn wake_readers(&mut self, item: Item) {
        let position = self.position(item);
        for &reader in &self.readers[self.starts[position] as usize..self.starts[position + 1] as usize] {
            self.waiting.insert(reader as usize);
        }
    }

    /// Takes the first waiting node.
    #[inline]
    pub fn next_node(&mut self) -> Option<NodeId> {
        self.waiting.pop_below(self.first_line).map(|position| NodeId(position as u32))
    }

    /// Takes the waiting lines and RAMs. No node may be waiting.
    pub fn take_state(&mut self) -> (Vec<usize>, Vec<usize>) {
        let mut take = |first, end| std::iter::from_fn(|| Some(self.waiting.pop_below(end)? - first)).collect();
        (take(self.first_line, self.first_ram), take(self.first_ram, usize::MAX))
    }

    fn position(&self, item: Item) -> usize {
        match item {
            Item::Node(id) => id.index(),
            Item::Line(line) => self.first_line + line,
            Item::Ram(ram) => self.first_ram + ram,
        }
    }
}

/// Visits the position of each item that is read, with that of its reader.
fn edges(model: &Model, mut visit: impl FnMut(usize, usize)) {
    let (first_line, first_ram) = (model.nodes.len(), model.nodes.len() + model.lines.len());
    for (reader, node) in model.nodes.iter().enumerate() {
        node.op.operands().for_each(|operand| visit(operand.index(), reader));
        match node.op {
            Op::Register(line) => visit(first_line + line as usize, reader),
            Op::Read { memory, .. } => visit(first_ram + memory as usize, reader),
            _ => {}
        }
    }
    for (reader, line) in (first_line..).zip(&model.lines) {
        line.operands().for_each(|operand| visit(operand.index(), reader));
    }
    for (reader, ram) in (first_ram..).zip(&model.rams) {
        ram.operands().iter().for_each(|operand| visit(operand.index(), reader));
    }
}

/// A set of numbers that finds its least quickly even when it is large and nearly empty.
#[derive(Clone)]
struct BitSet {
    words: Vec<u64>,
    /// A bit for each of `words` that is not zero.
    summary: Vec<u64>,
    /// The summary is zero before this position.
    first: usize,
}

impl BitSet {
    fn new(count: usize) -> Self {
        Self { words: vec![0; count.div_ceil(64)], summary: vec![0; count.div_ceil(64 * 64)], first: 0 }
    }

    #[inline]
    fn insert(&mut self, number: usize) {
        let word = number / 64;
        self.words[word] |= 1 << (number % 64);
        self.summary[word / 64] |= 1 << (word % 64);
        self.first = self.first.min(word / 64);
    }

    #[inline]
    fn pop_below(&mut self, end: usize) -> Option<usize> {
        while *self.summary.get(self.first)? == 0 {
            self.first += 1;
        }
        let word = self.first * 64 + self.summary[self.first].trailing_zeros() as usize;
        let number = word * 64 + self.words[word].trailing_zeros() as usize;
        if number >= end {
            return None;
        }
        self.words[word] &= self.words[word] - 1;
        if self.words[word] == 0 {
            self.summary[self.first] &= self.summary[self.first] - 1;
        }
        Some(number)
    }
}
