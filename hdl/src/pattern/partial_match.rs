//! A partial match, and what travels with it.

use weir_bitstreams::{Engine, Signal};
use weir_rtl::prelude::*;

use super::register::Register;

bundle! {
    /// One entry in a key's list. The list is in order of preference: by start, and then as the pattern has it.
    pub struct PartialMatch<R>(engine: &Engine) {
        /// The automaton's state, 0 for a finished match, or the [`Signal`] of one that has `failed`.
        state: Word<R> = Signal::BITS,
        /// Its rows are a match, unless a successor finds a better one.
        accepts: Flag<R>,
        /// A condition faulted. That is an error only if this becomes the preferred match.
        failed: Flag<R>,
        /// It started later than the entry before it.
        opens: Flag<R>,
        /// What it remembers of its rows.
        registers: Vec<Register<R>> = many(engine.match_registers, |_| Register::new(engine.width())),
    }
}

bundle! {
    /// Where a partial match lies, and its place in the walk along its key's list.
    pub struct ListPosition<R>(engine: &Engine) {
        /// It is in the pool, at `address`.
        stored: Flag<R>,
        address: Word<R> = address_bits(engine.partial_matches),
        /// It is the first of its key's list.
        first: Flag<R>,
        /// It is the last.
        last: Flag<R>,
        /// The pattern's share of the pipeline.
        pattern: Word<R> = address_bits(engine.pipeline_patterns),
        /// The number of the list: the key's, within the pattern's range.
        context: Word<R> = engine.context_bits(),
        /// Flips with each walk along the list.
        phase: Flag<R>,
    }
}

bundle! {
    /// A partial match that meets a row, a timer, or the end of the input.
    pub struct MatchStep<R>(engine: &Engine) {
        partial: PartialMatch<R> = PartialMatch::new(engine),
        position: ListPosition<R> = ListPosition::new(engine),
        /// It is the match that may start at this row.
        starts: Flag<R>,
        /// It meets a timer, and stays as it is unless it is too old.
        is_timer: Flag<R>,
        /// It meets the end of the input.
        ends: Flag<R>,
        /// Its pattern has been dropped. It only gives up its place, and has no token.
        discards: Flag<R>,
    }
}
