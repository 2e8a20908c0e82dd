//! A ring of numbered entries, and for key tables and joins a hash of their keys.
//!
//! A bucket holds the number of its newest entry, and each entry that of the one before. An entry leaves the ring as its
//! oldest, so its number is no longer live, and nothing has to unlink it. Nor is a bucket ever cleared: what it holds at
//! first is no live number, or that of an entry with another key.

use weir_bitstreams::Opcode;

use crate::ir::{Argument, NodeId, hash_multiplier};
use crate::program::code::{Test, ZERO, constant};
use crate::program::translator::Translator;

/// Entries are numbered as they come, and lie at their number modulo `places`, which is a power of two.
#[derive(Clone, Copy)]
pub struct Ring {
    pub oldest: Argument,
    /// The number that the next entry will get.
    pub next: Argument,
    pub places: usize,
}

impl Ring {
    pub fn new(translator: &mut Translator, node: NodeId, places: usize) -> Ring {
        Ring { oldest: translator.variable(node, ZERO), next: translator.variable(node, ZERO), places }
    }

    pub fn place(self, translator: &mut Translator, number: Argument) -> Argument {
        let target = translator.register();
        self.place_into(translator, target, number);
        target
    }

    pub fn place_into(self, translator: &mut Translator, target: Argument, number: Argument) {
        translator.set(target, Opcode::BitAnd, number, constant(self.places - 1));
    }

    pub fn is_occupied(self) -> Test {
        (Opcode::NotEqual, self.oldest, self.next)
    }

    pub fn holds(self, translator: &mut Translator, count: usize) -> Argument {
        let level = translator.compute(Opcode::WrappingSubtract, self.next, self.oldest);
        translator.compute(Opcode::Equal, level, constant(count))
    }

    /// Holds if an entry has this number, and is no older than `first`. The numbers may wrap.
    pub fn has_since(self, translator: &mut Translator, first: Argument, number: Argument) -> Test {
        let [age, level] =
            [number, self.next].map(|number| translator.compute(Opcode::WrappingSubtract, number, first));
        (Opcode::Below, age, level)
    }

    pub fn has(self, translator: &mut Translator, number: Argument) -> Test {
        self.has_since(translator, self.oldest, number)
    }

    /// The key's bucket, of as many as there are places.
    pub fn bucket(self, translator: &mut Translator, key: &[Argument]) -> Argument {
        let bits = translator.placed.engine.width();
        let hash = key.iter().fold(ZERO, |hash, &word| {
            let known = translator.compute(Opcode::Coalesce, word, ZERO);
            let mixed = if hash == ZERO { known } else { translator.compute(Opcode::BitXor, hash, known) };
            translator.compute(Opcode::WrappingMultiply, mixed, Argument::Constant(hash_multiplier(bits)))
        });
        if hash == ZERO || self.places == 1 {
            return ZERO;
        }
        translator.compute(Opcode::ShiftRightLogical, hash, constant((bits - self.places.ilog2()) as usize))
    }
}
