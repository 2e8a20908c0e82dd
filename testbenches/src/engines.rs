//! Engines that several tests run on.

use weir_bitstreams::Engine;

use crate::random::ARRAY_ROWS;

/// `standard`, with this word width and these lines of an engine file.
pub fn engine(word_bits: u32, sizes: &str) -> Engine {
    format!("word_bits = {word_bits}\n{sizes}").parse().expect("the sizes must describe an engine")
}

/// Its windows fill and its tables collide within a few hundred rows.
pub fn for_joins(word_bits: u32, sizes: &str) -> Engine {
    engine(word_bits, &format!("lanes = 3\nstates = 0\nkey_tables = 0\njoin_window = {ARRAY_ROWS}\n{sizes}"))
}

/// Most state lies in memory. The second table and the sequencer have none, and so need room of their own.
pub fn with_tiny_caches() -> Engine {
    let sizes = "keys = 64\nstate_words = 256\nminor_keys = 256\njoin_window = 16\ncompare_lanes = 2
        merge_depth = 16\nsorter_depth = 16\npartial_matches = 256\nsequencer_words = 65536";
    engine(64, sizes)
}
