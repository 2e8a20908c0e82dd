//! A key, and the two buckets where it may lie.

use weir_bitstreams::Column;
use weir_bitstreams::memory::BUCKET_BITS;
use weir_rtl::prelude::*;

use super::shape::TableShape;

/// 2^64 over the golden ratio.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// For each word of a key, the shift and the three rotations of its [`Diffuser`]. Modulo 32 as well as 64, no word's
/// rotations are another's plus a constant, so no small change in one word undoes a small change in another.
const DIFFUSIONS: [(u32, [u32; 3]); 8] = [
    (5, [0, 23, 41]),
    (7, [14, 35, 61]),
    (3, [9, 20, 50]),
    (11, [6, 31, 44]),
    (13, [17, 26, 56]),
    (9, [3, 39, 54]),
    (6, [12, 29, 52]),
    (10, [21, 34, 62]),
];

pub const HASH_CYCLES: usize = 1 + Column::LONG_CYCLES;

/// The `index`th of a fixed series of words that look random: SplitMix64's.
pub fn salt(index: usize) -> u64 {
    let seed = (index as u64 + 1).wrapping_mul(MULTIPLIER);
    let mixed = (seed ^ seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

bundle! {
    /// NULL and unused words are zero, so equal keys have equal bits.
    pub struct Key<R>(shape: TableShape) {
        /// The value of each column.
        words: Vec<Word<R>> = many(shape.key_words, |_| Word::new(shape.word_bits)),
        /// Whether each column is NULL.
        nulls: Vec<Flag<R>> = many(shape.key_words, |_| Flag::default()),
    }
}

module! {
    /// Spreads each bit of one word of a key over the whole word, within the cycle, in a way of that word's own. No
    /// two values give the same result.
    ///
    /// Costs a LUT for each bit.
    struct Diffuser(bits: u32, position: usize) {
        pub word: Word<In> = bits,
        /// The XOR of three rotations of `word ^ (word << shift)`.
        pub diffused: Word<Out> = bits,
        sheared: Word<Local> = bits,
        /// The XOR of the rotations so far.
        sums: Vec<Word<Local>> = many(4, |_| Word::new(bits)),
        _shift: usize = DIFFUSIONS[position].0 as usize,
        _lefts: Vec<usize> = DIFFUSIONS[position].1.map(|left| (left % bits) as usize),
        _bits: usize = bits as usize,
    }
}

impl Logic for Diffuser {
    #[hdl_gen]
    fn update(&mut self) {
        self.sheared.next = self.word.val() ^ (self.word.val() << self._shift);
        for i in 0..3 {
            self.sums[i + 1].next = self.sums[i].val()
                ^ ((self.sheared.val() << self._lefts[i]) | (self.sheared.val() >> (self._bits - self._lefts[i])));
        }
        self.diffused.next = self.sums[3].val();
    }
}

module! {
    /// Gives two independent hashes of a key. Each word is diffused before the words are folded into one, so equal,
    /// swapped or small words do not cancel. The fold is multiplied, and both halves of the product go into each hash,
    /// so no stride of keys favours some buckets.
    ///
    /// A key a cycle, with a latency of 5. Costs a multiplier, and about a LUT for each bit of the key.
    pub struct Hash(shape: TableShape) {
        pub key: Key<In> = Key::new(shape),
        /// The key's bucket in each bank.
        pub buckets: Vec<Word<Out>> = many(2, |_| Word::new(shape.bucket_bits)),
        /// Its bucket in memory.
        pub wide: Word<Out> = BUCKET_BITS,
        diffusers: Vec<Diffuser> = many(shape.key_words, |position| Diffuser::new(shape.word_bits, position)),
        /// A NULL counts as a value that looks random.
        null_codes: Vec<Word<Fixed>> = many(shape.key_words, |position| Word::fixed(shape.word_bits, salt(position))),
        folds: Vec<Word<Local>> = many(shape.key_words + 1, |_| Word::new(shape.word_bits)),
        folded: Word<Reg> = shape.word_bits,
        factor: Word<Fixed> = Word::fixed(shape.word_bits, MULTIPLIER >> (64 - shape.word_bits)),
        multiplier: Multiplier = Multiplier::new(shape.word_bits, Column::LONG_CYCLES),
        _first: usize = (shape.word_bits - shape.bucket_bits) as usize,
        _second: usize = shape.word_bits.saturating_sub(2 * shape.bucket_bits) as usize,
        _wide: usize = (shape.word_bits - BUCKET_BITS) as usize,
        _bucket_bits: usize = shape.bucket_bits as usize,
    }
}

impl Logic for Hash {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.diffusers.len() {
            self.diffusers[i].word.next = self.key.words[i].val();
            self.folds[i + 1].next = self.folds[i].val() ^ self.diffusers[i].diffused.val();
            if self.key.nulls[i].val() {
                self.folds[i + 1].next =
                    self.folds[i].val() ^ self.diffusers[i].diffused.val() ^ self.null_codes[i].val();
            }
        }
        self.folded.next = self.folds[self.diffusers.len()].val();
        self.multiplier.a.next = self.folded.val();
        self.multiplier.b.next = self.factor.val();

        // The middle of a product depends on the most bits: the top of its low half, and the bottom of its high half.
        self.buckets[0].next = (self.multiplier.low.val() >> self._first) ^ self.multiplier.high.val();
        self.wide.next = (self.multiplier.low.val() >> self._wide) ^ self.multiplier.high.val();
        self.buckets[1].next =
            (self.multiplier.low.val() >> self._second) ^ (self.multiplier.high.val() >> self._bucket_bits);
    }
}

#[cfg(test)]
mod tests;
