//! How operations and instructions hash a key.

/// What folds a key's columns into one word: 2^64 over the golden ratio, cut to the word and made odd.
pub fn hash_multiplier(word_bits: u32) -> i64 {
    const GOLDEN: i64 = 0x9e37_79b9_7f4a_7c15_u64 as i64;
    GOLDEN >> (64 - word_bits) | 1
}
