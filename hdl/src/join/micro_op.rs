//! What the stages of a join tell one another.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

/// Micro-ops that may queue up before a stage. LUT RAM is no cheaper below this.
pub const QUEUE_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Action {
    /// A token that is on no side.
    Pass,
    /// A row takes a place in its side's window.
    Insert,
    /// A row leaves its place.
    Expire,
    /// A stored row is a partner of the row that arrived last.
    Match,
    /// A row looks for partners, but takes no place: its side is in memory.
    Probe,
    /// The partners in memory of the row that arrived last. After the enumerator, one of them.
    Fetch,
    /// A row has found no place.
    Fail,
}

bundle! {
    /// One thing that a token makes a join do. Every stage sees them in the same order.
    pub struct MicroOp<R>(engine: &Engine) {
        /// What is done.
        action: Choice<R, Action>,
        /// The side of the row that it is about.
        side: Word<R> = engine.side_bits(),
        /// That row's address in the row store.
        place: Word<R> = engine.place_bits(),
        /// A token goes out: on a token's first Pass, Insert or Probe that token, and on a Match or a Fetch the joined row.
        emits: Flag<R>,
        /// An Insert or a Probe has no partner on the chip, whatever rows lie there.
        meets_none: Flag<R>,
        /// No later micro-op needs the token.
        releases: Flag<R>,
    }
}

bundle! {
    /// A micro-op whose Match stands for a whole list of rows. That emits if it is the last list of its combinations.
    pub struct ListOp<R>(engine: &Engine) {
        op: MicroOp<R> = MicroOp::new(engine),
        /// The last row of a Match's list, which starts at the micro-op's own place.
        newest: Word<R> = engine.place_bits(),
        /// An Insert follows the row `newest` in its list.
        linked: Flag<R>,
    }
}

bundle! {
    /// The places that one side's rows take, in a ring.
    pub struct RingSpan<R>(engine: &Engine) {
        /// There are rows, from `oldest` to `newest`.
        occupied: Flag<R>,
        oldest: Word<R> = engine.place_bits(),
        newest: Word<R> = engine.place_bits(),
        /// The ring's lowest place.
        first: Word<R> = engine.place_bits(),
        /// The ring's highest place, which `first` follows.
        last: Word<R> = engine.place_bits(),
    }
}
