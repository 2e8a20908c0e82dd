//! The memory that a `weir_soc` shares with its processor: the input ring, the output ring, and then the engine's state.
//!
//! A ring is slots of four words. It holds [records](crate::record), each padded with zeros to whole slots.

pub const SLOT_WORDS: usize = 4;
/// In a ring. The host keeps long texts for so many rows more, so the rings must stay small.
pub const SLOTS: usize = 4096;
pub const RING_BYTES: usize = SLOTS * SLOT_WORDS * 4;
/// Counts of slots wrap at this width.
pub const COUNT_BITS: u32 = 16;
pub const STATE_OFFSET: u64 = 1 << 20;

/// Physical memory that Linux leaves to the engine.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub address: u64,
    pub bytes: u64,
}
