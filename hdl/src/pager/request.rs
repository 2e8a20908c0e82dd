//! What passes through the pager beside the tokens.

use weir_bitstreams::memory::{BUCKET_BITS, CONTEXT_BITS};
use weir_bitstreams::{Engine, Link, MAX_SHARES};
use weir_rtl::prelude::*;

use crate::fabric::Cell;
use crate::keys::Finding;

/// The depth of each of the pager's queues, and so the most tokens that wait for memory.
pub const DEPTH: usize = 32;

/// The places in a table of the latest tickets, by some bits of an address: a block RAM.
pub const TICKET_PLACES: usize = 2048;

pub fn share<R: Role>() -> Word<R> {
    Word::new(address_bits(MAX_SHARES))
}

bundle! {
    /// One share's lookup of a token, or a context of a closing window.
    pub struct Request<R>() {
        share: Word<R> = share(),
        /// It is the token's last.
        has_token: Flag<R>,
        finding: Finding<R> = Finding::new(CONTEXT_BITS),
        /// It is a closing window's, after which the context's state means nothing.
        vacates: Flag<R>,
        /// The chip does not have the key. The finding's context is then the number of keys that it has.
        is_in_memory: Flag<R>,
        /// The key's bucket in memory.
        bucket: Word<R> = BUCKET_BITS,
    }
}

bundle! {
    /// The words that a token has swapped out, as it reaches the end of the chain.
    pub struct Swapped<R>(engine: &Engine) {
        valid: Flag<R>,
        cells: Vec<Cell<R>> = many(engine.swap_words(), |_| Cell::new(engine.width())),
        guards: Word<R> = Link::SEQUENCE_BITS,
    }
}
