//! The sizes of a hash table.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

/// A block RAM is no cheaper with fewer words.
const MIN_BUCKETS: usize = 512;

/// In a large table, the keys for each bucket of one bank. Half of them lie in the other bank.
const KEYS_PER_BUCKET: usize = 16;

/// The places that a bucket has beyond its average load in a full table. With two choices of bucket, each further
/// place about squares the chance that a new key finds none.
const SPARE_WAYS: usize = 4;

/// Two banks of buckets, each of `ways` places. A place holds a key of `key_words` words, and a value.
#[derive(Clone, Copy, Debug)]
pub struct TableShape {
    pub key_words: usize,
    pub word_bits: u32,
    pub value_bits: u32,
    pub bucket_bits: u32,
    pub ways: usize,
}

impl TableShape {
    /// A table that holds `keys` keys, also while they come and go.
    pub fn holding(keys: usize, key_words: usize, word_bits: u32, value_bits: u32) -> Self {
        let buckets = (keys / KEYS_PER_BUCKET).max(MIN_BUCKETS);
        let ways = keys / (2 * buckets) + SPARE_WAYS;
        TableShape { key_words, word_bits, value_bits, bucket_bits: address_bits(buckets), ways }
    }

    pub fn way_bits(self) -> u32 {
        address_bits(self.ways)
    }
}

pub fn context_bits(engine: &Engine, table: usize) -> u32 {
    address_bits(engine.table_keys(table))
}

/// That of a key table, whose value is a context and its mark.
pub fn shape(engine: &Engine, table: usize) -> TableShape {
    TableShape::holding(
        engine.table_keys(table),
        engine.table_key_words(table),
        engine.width(),
        context_bits(engine, table) + 1,
    )
}

pub fn has_pager(engine: &Engine, table: usize) -> bool {
    table == 0 && engine.has_pager()
}
