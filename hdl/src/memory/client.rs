//! The ports by which a block meets the memory port.
//!
//! 1. A beat of a write, or the request for a read, goes in a cycle in which it is offered and the port is ready for it.
//! 2. A write that has begun must be ended, whatever happens to the block.
//! 3. Each write gets one answer and each read all its beats, in order. A block cannot hold them up.
//! 4. A block must not read an address until its write has been answered.

use weir_bitstreams::memory::{ADDRESS_BITS, BEAT_WORDS, POINTER_BITS, POINTERS_PER_BEAT};
use weir_rtl::prelude::*;

/// The width of the number of beats in a burst, less one.
pub const LENGTH_BITS: u32 = 8;

/// A beat is so many *lanes* of 4 bytes, and a lane's number has so many bits.
pub const LANES: u32 = POINTERS_PER_BEAT as u32;
pub const LANE_BITS: u32 = LANES.ilog2();

/// Where each of the first `lanes` starts in its word. Lane `i` lies in word `i / 2`.
pub fn lane_offsets(lanes: usize) -> Vec<usize> {
    many(lanes, |lane| lane % 2 * POINTER_BITS as usize)
}

pub fn beat<R: Role>() -> Vec<Word<R>> {
    many(BEAT_WORDS, |_| Word::new(64))
}

bundle! {
    /// Consecutive beats of memory.
    pub struct Burst<R>() {
        address: Word<R> = ADDRESS_BITS,
        /// Its beats, less one.
        length: Word<R> = LENGTH_BITS,
        /// It is only half a beat, which lies where it would in the whole.
        is_half: Flag<R>,
    }
}

bundle! {
    /// All that comes from a block.
    pub struct ToMemory<R>() {
        /// It offers `data`, the next beat of the burst `write`.
        writes: Flag<R>,
        write: Burst<R>,
        data: Vec<Word<R>> = beat(),
        /// That is the burst's last.
        last: Flag<R>,
        /// A bit for each lane of this beat that is not written.
        skipped: Word<R> = LANES,
        /// It asks for the burst `read`.
        reads: Flag<R>,
        read: Burst<R>,
    }
}

bundle! {
    /// All that goes to a block.
    pub struct FromMemory<R>() {
        write_ready: Flag<R>,
        read_ready: Flag<R>,
        /// Its oldest write is answered.
        written: Flag<R>,
        /// `data` is the next beat of its oldest read.
        valid: Flag<R>,
        data: Vec<Word<R>> = beat(),
        /// That is the read's last.
        last: Flag<R>,
        /// The answer or the beat is an error.
        fails: Flag<R>,
    }
}
