//! What a join keeps of a row.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

bundle! {
    /// A word with no fault: those are raised before a join.
    pub struct Kept<R>(engine: &Engine) {
        value: Word<R> = engine.width(),
        null: Flag<R>,
    }
}

bundle! {
    /// The columns of a row that are read after the join.
    pub struct Record<R>(engine: &Engine) {
        words: Vec<Kept<R>> = many(engine.join_words, |_| Kept::new(engine)),
    }
}
