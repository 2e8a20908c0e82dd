//! Turns the values that a fast path assumes into few and cheap conditions.

use weir_rtl::netlist::{Builder, NodeId, Op, mask};

use super::blocks::Condition;

/// One branch tests this many words.
const WORDS_PER_CHECK: usize = 6;

/// That `word & mask` is `bits`.
#[derive(Clone, Copy)]
struct Field {
    word: NodeId,
    mask: u64,
    bits: u64,
}

impl Field {
    /// That a node has a value.
    fn new(builder: &Builder, id: NodeId, value: u64) -> Self {
        let whole = mask(builder.width(id));
        let with_constant = |a, b| [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some((a, builder.value(b)?)));
        match builder.op(id) {
            Op::Eq(a, b) if let (1, Some((word, value))) = (value, with_constant(a, b)) => {
                Self::new(builder, word, value)
            }
            Op::And(a, b) if let Some((word, mask)) = with_constant(a, b) => Self { word, mask, bits: value },
            Op::Slice(word, low) => Self { word, mask: whole << low, bits: value << low },
            _ => Self { word: id, mask: whole, bits: value },
        }
    }

    /// The one that holds exactly if both do.
    fn merged(self, other: Self) -> Option<Self> {
        let both = Self { word: self.word, mask: self.mask | other.mask, bits: self.bits | other.bits };
        let is_part = |part: Self| part.word == both.word && both.bits & part.mask == part.bits;
        (is_part(self) && is_part(other)).then_some(both)
    }
}

/// They all hold exactly if each node has its value.
pub(super) fn conditions(builder: &mut Builder, pairs: &[(NodeId, u64)]) -> Vec<Condition> {
    let mut fields = Vec::<Field>::new();
    for field in pairs.iter().map(|&(id, value)| Field::new(builder, id, value)) {
        match fields.iter_mut().find_map(|known| Some((known.merged(field)?, known))) {
            Some((both, known)) => *known = both,
            None => fields.push(field),
        }
    }
    let masked = |Field { word, mask, bits }| {
        let mask = builder.constant(mask, builder.width(word));
        (builder.and(word, mask), bits)
    };
    let pairs = Vec::from_iter(fields.into_iter().map(masked));
    // A branch on a comparison needs no bit in a register.
    let (comparisons, words): (Vec<_>, Vec<_>) =
        pairs.into_iter().partition(|&(id, _)| matches!(builder.op(id), Op::Eq(..) | Op::Lt(..) | Op::SignedLt(..)));
    let of_words = |words| {
        let difference = difference(builder, words);
        is_zero(builder, difference, true)
    };
    let comparisons = comparisons.into_iter().map(|(bit, value)| Condition { bit, set: value == 1 });
    words.chunks(WORDS_PER_CHECK).map(of_words).chain(comparisons).collect()
}

pub(super) fn is_zero(builder: &mut Builder, word: NodeId, set: bool) -> Condition {
    let zero = builder.constant(0, builder.width(word));
    let bit = builder.equal(word, zero);
    Condition::new(builder.nodes(), bit, set)
}

/// A word that is 0 exactly if each node has its value.
fn difference(builder: &mut Builder, pairs: &[(NodeId, u64)]) -> NodeId {
    let (set, others): (Vec<_>, _) =
        pairs.iter().copied().partition(|&(id, value)| (builder.width(id), value) == (1, 1));
    let all = set.into_iter().fold(builder.constant(1, 1), |all, (bit, _)| builder.and(all, bit));
    others.into_iter().chain([(all, 1)]).fold(builder.constant(0, 64), |any, (id, value)| {
        let value = builder.constant(value, builder.width(id));
        let difference = builder.add(Op::Xor(id, value), builder.width(id));
        let difference = builder.resize(difference, 64);
        builder.or(any, difference)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Some of the values contradict each other, or cannot be.
    #[test]
    fn the_conditions_hold_exactly_if_each_node_has_its_value() {
        let (mut rng, mut passed) = (fastrand::Rng::with_seed(0), 0);
        for _ in 0..2000 {
            let mut builder = Builder::new();
            let mut nodes = Vec::from_iter((0..2).map(|line| builder.add(Op::Register(line), 4)));
            for _ in 0..6 {
                let a = nodes[rng.usize(..nodes.len())];
                let width = builder.width(a);
                let constant = builder.constant(rng.u64(..1 << width), width);
                nodes.push(match rng.u32(..4) {
                    0 => builder.and(a, constant),
                    1 => builder.equal(a, constant),
                    2 => builder.add(Op::Lt(a, constant), 1),
                    _ => builder.bits(a, rng.u32(..width), rng.u32(1..3)),
                });
            }
            let chosen = rng.choose_multiple(nodes, 3).into_iter();
            let pairs = Vec::from_iter(chosen.map(|id| (id, rng.u64(..1 << builder.width(id).min(2)))));
            let conditions = conditions(&mut builder, &pairs);
            for state in 0..256 {
                let mut values = Vec::<u64>::new();
                for node in builder.nodes() {
                    values.push(match node.op {
                        Op::Register(line) => state >> (4 * line) & 15,
                        _ => node.evaluate(builder.nodes(), |id| Some(values[id.index()])).unwrap(),
                    });
                }
                let holds = conditions.iter().all(|condition| (values[condition.bit.index()] == 1) == condition.set);
                assert_eq!(holds, pairs.iter().all(|&(id, value)| values[id.index()] == value), "{pairs:?} {state}");
                passed += usize::from(holds);
            }
        }
        assert!(passed > 5000, "{passed}");
    }
}
