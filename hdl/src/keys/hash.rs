//! A key, and the two buckets where it may lie.

use weir_bitstreams::{Column, mask};
use weir_rtl::prelude::*;

use super::shape::Shape;

/// 2^64 over the golden ratio.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

pub const HASH_CYCLES: usize = 1 + Column::LONG_CYCLES;

bundle! {
    /// NULL and unused words are zero, so equal keys have equal bits.
    pub struct Key<R>(shape: Shape) {
        words: Vec<Word<R>> = many(shape.key_words, |_| Word::new(shape.word_bits)),
        nulls: Vec<Flag<R>> = many(shape.key_words, |_| Flag::default()),
    }
}

module! {
    /// `buckets` are two hashes of `key`, [`HASH_CYCLES`] later. The words are turned against one another, folded and
    /// multiplied; unlike a hash of XORs alone, that leaves no stride of keys with a part of the buckets.
    ///
    /// A key a cycle. Costs a multiplier.
    pub struct Hash(shape: Shape) {
        pub key: Key<In> = Key::new(shape),
        pub buckets: Vec<Word<Out>> = many(2, |_| Word::new(shape.bucket_bits)),
        turns: Vec<Word<Fixed>> = many(shape.key_words, |i| Word::fixed(7, turn(shape, i))),
        returns: Vec<Word<Fixed>> = many(shape.key_words, |i| Word::fixed(7, u64::from(shape.word_bits) - turn(shape, i))),
        folds: Vec<Word<Local>> = many(shape.key_words + 1, |_| Word::new(shape.word_bits)),
        folded: Word<Reg> = shape.word_bits,
        factor: Word<Fixed> = Word::fixed(shape.word_bits, (MULTIPLIER >> (64 - shape.word_bits)) & mask(shape.word_bits)),
        multiplier: Multiplier = Multiplier::new(shape.word_bits, Column::LONG_CYCLES),
        mixed: Word<Local> = shape.word_bits,
        _first: usize = (shape.word_bits - shape.bucket_bits) as usize,
        _second: usize = shape.word_bits.saturating_sub(2 * shape.bucket_bits) as usize,
    }
}

fn turn(shape: Shape, word: usize) -> u64 {
    (word as u32 * (shape.word_bits / 4 + 3) % shape.word_bits).into()
}

impl Logic for Hash {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.turns.len() {
            self.folds[i + 1].next = self.folds[i].val()
                ^ ((self.key.words[i].val() << self.turns[i].val())
                    | (self.key.words[i].val() >> self.returns[i].val()));
            if self.key.nulls[i].val() {
                self.folds[i + 1].next = !self.folds[i].val() ^ i;
            }
            self.folded.next = self.folds[i + 1].val();
        }
        self.multiplier.a.next = self.folded.val();
        self.multiplier.b.next = self.factor.val();
        self.mixed.next = self.multiplier.low.val() ^ self.multiplier.high.val();
        self.buckets[0].next = self.mixed.val() >> self._first;
        self.buckets[1].next = self.mixed.val() >> self._second;
    }
}
