//! What the stages of a join tell one another.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

/// Steps that may queue up before a stage. LUT RAM is no cheaper below this.
pub const QUEUE_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Action {
    /// A token that is on no side.
    Pass,
    /// A row takes a place in its side's window.
    Arrive,
    /// A row leaves its place.
    Expire,
    /// A stored row is a partner of the row that arrived last.
    Meet,
    /// A row has found no place.
    Fail,
}

bundle! {
    pub struct Step<R>(engine: &Engine) {
        action: Choice<R, Action>,
        side: Word<R> = engine.side_bits(),
        place: Word<R> = engine.place_bits(),
        /// A token goes out: on a token's first Pass or Arrive that token, and on a Meet the joined row.
        emits: Flag<R>,
        /// No later step needs the token.
        releases: Flag<R>,
    }
}

bundle! {
    /// A step for the walker. A Meet stands for a list of rows, from its own place to `newest`, and emits if it is the
    /// last of a combination's lists. An Arrive that is `linked` follows the row `newest` in its list.
    pub struct Task<R>(engine: &Engine) {
        step: Step<R> = Step::new(engine),
        newest: Word<R> = engine.place_bits(),
        linked: Flag<R>,
    }
}

bundle! {
    /// If `occupied`, the places from `oldest` to `newest`, in a ring that goes from `first` to `last`.
    pub struct Stretch<R>(engine: &Engine) {
        occupied: Flag<R>,
        oldest: Word<R> = engine.place_bits(),
        newest: Word<R> = engine.place_bits(),
        first: Word<R> = engine.place_bits(),
        last: Word<R> = engine.place_bits(),
    }
}
