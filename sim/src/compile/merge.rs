//! Merges registers that will always hold the same value, such as the many copies of one valid bit.
//!
//! Registers start in one class if they are equal now, and classes split until the members of each take equal
//! functions of the classes. A class is named by a 64-bit hash.

use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use rustc_hash::{FxBuildHasher, FxHashMap};
use weir_rtl::netlist::{NodeId, Op};

use crate::model::{DelayLine, Model, Source};

/// Counting the classes costs more than splitting them.
const ROUNDS_PER_COUNT: usize = 16;

pub(super) fn merge_equal_registers(model: &mut Model) {
    let classes = classes(model);
    let mut first_of_class = FxHashMap::default();
    let builder = model.open(|builder, _, node| match node.op {
        Op::Register(line) => {
            Some(*first_of_class.entry(classes[line as usize]).or_insert_with(|| builder.add(node.op, node.width)))
        }
        _ => None,
    });
    model.close(builder);
}

/// How one hash follows from others: a seed, and three weighted positions in the list of hashes.
struct HashFunction {
    seed: u64,
    terms: [(u32, u64); 3],
}

impl HashFunction {
    fn new(kind: impl Hash, operands: impl Iterator<Item = usize>, commutative: bool) -> Self {
        let mut terms = [(0, 0); 3];
        for (place, operand) in operands.enumerate() {
            terms[place] = (operand as u32, mix(if commutative { 1 } else { place as u64 + 1 }) | 1);
        }
        Self { seed: mix(FxBuildHasher.hash_one(kind)), terms }
    }

    fn apply(&self, hashes: &[u64]) -> u64 {
        let terms = self.terms.iter().map(|&(position, weight)| hashes[position as usize].wrapping_mul(weight));
        mix(terms.fold(self.seed, u64::wrapping_add))
    }
}

/// The class of each line.
fn classes(model: &Model) -> Vec<u64> {
    // The hashes of the nodes come first, then those of the lines.
    let first_line = model.nodes.len();
    let nodes = model.nodes.iter().map(|node| match node.op {
        Op::Register(line) => HashFunction::new((), [first_line + line as usize].into_iter(), false),
        op => {
            let commutative = matches!(op, Op::And(..) | Op::Or(..) | Op::Xor(..) | Op::Add(..) | Op::Eq(..));
            HashFunction::new((op.map(|_| NodeId(0)), node.width), op.operands().map(NodeId::index), commutative)
        }
    });
    let lines = model.lines.iter().map(|line| {
        let half = matches!(line.source, Source::Product { high: true, .. } | Source::Division { remainder: true, .. });
        HashFunction::new((discriminant(&line.source), half), line.operands().map(NodeId::index), false)
    });
    let (nodes, lines): (Vec<_>, Vec<_>) = (nodes.collect(), lines.collect());

    let mut hashes = vec![0; first_line];
    let present = |(index, line): (usize, &DelayLine)| mix(mix(line.width.into()) ^ model.line_output(index));
    hashes.extend(model.lines.iter().enumerate().map(present));
    // A line that is alone in its class stays so, and its hash need not change again.
    let mut shared: Vec<_> = (0..lines.len()).collect();
    let mut count = 0;
    loop {
        let needed = cone(model, &shared);
        for _ in 0..ROUNDS_PER_COUNT {
            for &position in &needed {
                hashes[position] = nodes[position].apply(&hashes);
            }
            for &line in &shared {
                let position = first_line + line;
                hashes[position] = hashes[position].rotate_left(1).wrapping_add(lines[line].apply(&hashes));
            }
        }
        let mut members = FxHashMap::<u64, usize>::default();
        shared.iter().for_each(|line| *members.entry(hashes[first_line + line]).or_default() += 1);
        let classes = lines.len() - shared.len() + members.len();
        if std::mem::replace(&mut count, classes) == classes {
            return hashes.split_off(first_line);
        }
        shared.retain(|line| members[&hashes[first_line + line]] > 1);
    }
}

/// As [`Model::cone`] for these lines, by one sweep, which is faster for much of a model.
fn cone(model: &Model, lines: &[usize]) -> Vec<usize> {
    let mut needed = vec![false; model.nodes.len()];
    lines.iter().flat_map(|&line| model.lines[line].operands()).for_each(|id| needed[id.index()] = true);
    for (index, node) in model.nodes.iter().enumerate().rev() {
        if needed[index] {
            node.op.operands().for_each(|id| needed[id.index()] = true);
        }
    }
    (0..needed.len()).filter(|&index| needed[index]).collect()
}

/// The finaliser of SplitMix64.
fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
