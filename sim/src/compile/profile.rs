//! A value profile: the commonest values of each node, and the sampled cycles in which it had them.

use std::ops::{BitAnd, Not};

use weir_rtl::netlist::{NodeId, Op};

use crate::model::{Model, Source};

pub(super) const SAMPLES: usize = 256;
const VALUES_PER_NODE: usize = 3;
/// A word with more bits set is data, such as a window's end, and only seems steady.
const MAX_ONES: u32 = 12;

/// A set of sampled cycles. They come in pairs, one right after the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Samples([u64; SAMPLES / 64]);

impl Samples {
    pub const ALL: Self = Self([u64::MAX; _]);

    pub fn count(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// How often a cycle in the set and one outside it would follow each other, over as many cycles as there are samples.
    pub fn switches(self) -> usize {
        self.0.iter().map(|word| 2 * ((word ^ word >> 1) & (u64::MAX / 3)).count_ones() as usize).sum()
    }

    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }
}

impl BitAnd for Samples {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Not for Samples {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(Not::not))
    }
}

#[derive(Clone, Copy, Default)]
struct Seen {
    value: u64,
    count: usize,
    samples: Samples,
}

/// It knows nothing of nodes that were added after it began.
pub(super) struct Profile {
    seen: Vec<[Seen; VALUES_PER_NODE]>,
    /// For each node, whether any logic would fold if it were a constant. Data that is only moved gains nothing.
    feeds_logic: Vec<bool>,
    /// The nodes that it notes: those, and the registers. A bit needs no search for its value.
    bits: Vec<usize>,
    words: Vec<usize>,
}

impl Profile {
    pub fn new(model: &Model) -> Self {
        let feeds_logic = feeds_logic(model);
        let noted = model.nodes.iter().enumerate().filter(|&(index, node)| match node.op {
            Op::Const(_) => false,
            op => feeds_logic[index] || matches!(op, Op::Register(_)),
        });
        let (bits, words) = noted.map(|(index, _)| index).partition(|&index| model.nodes[index].width == 1);
        Self { seen: vec![Default::default(); model.nodes.len()], feeds_logic, bits, words }
    }

    /// Notes the nodes' values in one sample. A new value takes the place of the rarest.
    pub fn note(&mut self, sample: usize, values: &[u64]) {
        let add = |seen: &mut Seen, value| {
            (seen.value, seen.count) = (value, seen.count + 1);
            seen.samples.0[sample / 64] |= 1 << (sample % 64);
        };
        self.bits.iter().for_each(|&index| add(&mut self.seen[index][values[index] as usize], values[index]));
        for &index in &self.words {
            let (seen, value) = (&mut self.seen[index], values[index]);
            let rank = |seen: &Seen| if seen.value == value { 0 } else { 1 + seen.count };
            let place = (0..VALUES_PER_NODE).min_by_key(|&place| rank(&seen[place])).unwrap_or(0);
            if seen[place].value != value {
                seen[place] = Seen::default();
            }
            add(&mut seen[place], value);
        }
    }

    /// The values that a node might be assumed to have, each with the samples in which it did.
    pub fn common(&self, id: NodeId) -> impl Iterator<Item = (u64, Samples)> {
        let seen = self
            .seen
            .get(id.index())
            .into_iter()
            .flatten()
            .filter(|seen| seen.count > 1 && seen.value.count_ones() <= MAX_ONES);
        seen.map(|seen| (seen.value, seen.samples))
    }

    /// The one value that a node had in all these samples.
    pub fn steady(&self, id: NodeId, samples: Samples) -> Option<u64> {
        self.common(id).find(|(_, seen)| seen.contains(samples)).map(|(value, _)| value)
    }

    /// The samples in which a bit was set: all, if it knows nothing of it.
    pub fn set(&self, bit: NodeId) -> Samples {
        !self.common(bit).find(|&(value, _)| value == 0).map_or(Samples::default(), |(_, clear)| clear)
    }

    pub fn feeds_logic(&self, id: NodeId) -> bool {
        self.feeds_logic.get(id.index()) == Some(&true)
    }
}

fn feeds_logic(model: &Model) -> Vec<bool> {
    let enables = model.lines.iter().filter_map(|line| line.enable).chain(model.rams.iter().map(|ram| ram.write));
    let mut work = Vec::from_iter(enables);
    for node in &model.nodes {
        match node.op {
            Op::Mux(condition, ..) => work.push(condition),
            Op::Read { .. } | Op::ZeroExtend(_) => {}
            op => work.extend(op.operands()),
        }
    }
    let mut found = vec![false; model.nodes.len()];
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut found[id.index()], true) {
            match model.op(id) {
                Op::Register(line) if let Source::Node(source) = model.lines[line as usize].source => work.push(source),
                Op::Read { .. } => {}
                op => work.extend(op.operands()),
            }
        }
    }
    found
}
