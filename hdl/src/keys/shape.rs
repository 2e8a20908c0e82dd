//! The sizes of a hash table.

use weir_rtl::prelude::*;

/// Two banks of buckets, each of `ways` places. A place holds a key of `key_words` words, and a value.
#[derive(Clone, Copy)]
pub struct Shape {
    pub key_words: usize,
    pub word_bits: u32,
    pub value_bits: u32,
    pub bucket_bits: u32,
    pub ways: usize,
}

impl Shape {
    /// A bucket then holds two keys on average when the table has all `keys`.
    pub fn bucket_bits_for(keys: usize) -> u32 {
        address_bits(keys / 4)
    }

    pub fn way_bits(self) -> u32 {
        address_bits(self.ways)
    }
}
