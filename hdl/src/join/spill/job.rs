//! What the stages of a join's memory tell one another.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{CHAINS, NUMBER_BITS, POINTER_BITS};
use weir_rtl::prelude::*;

use super::column_reads::BURST_BITS;

/// The depth of each queue, and so the most rows that wait for memory.
pub const DEPTH: usize = 32;

/// A side counts its rows in memory. A row's *number* is that count, which wraps.
pub fn number<R: Role>() -> Word<R> {
    Word::new(NUMBER_BITS)
}

/// That of a side's first row. It is just short of wrapping, so that every run tests that.
pub fn first_number() -> Word<Fixed> {
    Word::fixed(NUMBER_BITS, (1 << NUMBER_BITS) - 40)
}

/// A bucket of one side: its newest rows, the newest first. A pointer is a number, under a bit that says it is one.
pub fn pointers<R: Role>() -> Vec<Word<R>> {
    many(CHAINS, |_| Word::new(POINTER_BITS))
}

bundle! {
    /// What a row makes the memory do. With none of its three verbs it is no job.
    pub struct Job<R>(engine: &Engine) {
        side: Word<R> = engine.side_bits(),
        /// The row becomes its side's newest. A window of rows that is full then drops its oldest.
        stores: Flag<R>,
        /// The row's partners are listed.
        probes: Flag<R>,
        /// The side's oldest row leaves, or with `empties` all do.
        expires: Flag<R>,
        empties: Flag<R>,
        /// The row's key is NULL.
        has_no_key: Flag<R>,
    }
}

bundle! {
    /// The rows that a side has in memory.
    pub struct Extent<R>() {
        oldest: Word<R> = number(),
        rows: Word<R> = number(),
    }
}

bundle! {
    /// A read of one side's row, or of the lines of its column from that row's on. Buckets and the stack have a beat's
    /// number in place of a row's.
    pub struct RowRead<R>(engine: &Engine) {
        valid: Flag<R>,
        side: Word<R> = engine.side_bits(),
        number: Word<R> = number(),
        /// The lines after the first.
        length: Word<R> = BURST_BITS as u32,
    }
}

bundle! {
    /// What becomes of one kind of read.
    pub struct Reply<R>() {
        /// One that is offered is taken.
        is_taken: Flag<R>,
        /// A beat of the oldest has come.
        arrives: Flag<R>,
    }
}

bundle! {
    /// What the queues of deadlines hear from memory.
    pub struct Refill<R>(engine: &Engine) {
        /// A read that is offered is taken.
        is_taken: Flag<R>,
        /// For each side: `deadline` is the one that it asked for first.
        arrives: Vec<Flag<R>> = many(2, |_| Flag::default()),
        deadline: Word<R> = engine.width(),
        /// For each side: another row may be read.
        is_written: Vec<Flag<R>> = many(2, |_| Flag::default()),
    }
}

bundle! {
    /// A row that takes its side's place in the joined row.
    pub struct Partner<R>(engine: &Engine) {
        valid: Flag<R>,
        side: Word<R> = engine.side_bits(),
        number: Word<R> = number(),
        /// The joined row is then whole.
        emits: Flag<R>,
        /// It is no row, but follows a probe's last.
        ends: Flag<R>,
    }
}
