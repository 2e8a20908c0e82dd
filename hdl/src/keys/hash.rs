//! A key, and the two buckets where it may lie.

use weir_bitstreams::{Column, Engine, mask};
use weir_rtl::prelude::*;

/// 2^64 over the golden ratio.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

pub const HASH_CYCLES: usize = 1 + Column::LONG_CYCLES;

bundle! {
    /// NULL and unused words are zero, so equal keys have equal bits.
    pub struct Key<R>(engine: &Engine) {
        words: Vec<Word<R>> = many(engine.key_words, |_| Word::new(engine.width())),
        nulls: Vec<Flag<R>> = many(engine.key_words, |_| Flag::default()),
    }
}

module! {
    /// `buckets` are two hashes of `key`, [`HASH_CYCLES`] later. The words are turned against one another, folded and
    /// multiplied; unlike a hash of XORs alone, that leaves no stride of keys with a part of the buckets.
    ///
    /// A key a cycle. Costs a multiplier.
    pub struct Hash(engine: &Engine, bucket_bits: u32) {
        pub key: Key<In> = Key::new(engine),
        pub buckets: Vec<Word<Out>> = many(2, |_| Word::new(bucket_bits)),
        turns: Vec<Word<Fixed>> = many(engine.key_words, |i| Word::fixed(7, turn(engine, i))),
        returns: Vec<Word<Fixed>> = many(engine.key_words, |i| Word::fixed(7, engine.word_bits as u64 - turn(engine, i))),
        folds: Vec<Word<Local>> = many(engine.key_words + 1, |_| Word::new(engine.width())),
        folded: Word<Reg> = engine.width(),
        factor: Word<Fixed> = Word::fixed(engine.width(), (MULTIPLIER >> (64 - engine.width())) & mask(engine.width())),
        multiplier: Multiplier = Multiplier::new(engine.width(), Column::LONG_CYCLES),
        mixed: Word<Local> = engine.width(),
        _first: usize = (engine.width() - bucket_bits) as usize,
        _second: usize = engine.width().saturating_sub(2 * bucket_bits) as usize,
    }
}

fn turn(engine: &Engine, word: usize) -> u64 {
    (word * (engine.word_bits / 4 + 3) % engine.word_bits) as u64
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
