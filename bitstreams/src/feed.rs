//! The feed decoder's limits and configuration words. They have the engine's format, and a port of their own.

use strum::VariantArray;

use crate::word::checksum;
use crate::{Engine, Link};

/// Rises whenever the decoder's hardware changes, or its configuration words change meaning.
const REVISION: u64 = 1;

/// A datagram must end within so many bytes of its frame.
pub const MAX_FRAME_BYTES: usize = 9600;
/// A field must lie within the first bytes of its message that an offset of this width can name.
pub const OFFSET_BITS: u32 = 11;
/// The most [passes](crate::settings::feed::Pass).
pub const PASSES: usize = 32;
/// Beats carry the low bits of their frame's number.
pub const FRAME_BITS: u32 = 16;

/// Where a configuration word goes. Its block number is its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Table {
    Commands,
    /// One `Filter`.
    Filter,
    /// A `MessageType` for each first byte.
    Types,
    /// A `Pass` in each part.
    Passes,
    /// A `Cut` for each word of each pass, in the part `word × PASSES + pass`.
    Cuts,
}

/// Why a decoder has stopped. Its code is its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum FeedError {
    None,
    /// A sequence number is missing.
    Gap,
    /// A packet is of another session, and not its first.
    Session,
    /// A message is too short for its layout.
    Short,
    /// A source that cannot wait sent a word for which there was no room.
    Overrun,
    /// A field is out of its range, or is text that is not ASCII.
    Value,
}

/// Tells the decoder for an engine's link from any other, and from the engine.
pub fn fingerprint(engine: &Engine) -> u64 {
    let Link { words, word_bits, tid_bits, .. } = Link::new(engine);
    checksum(&[REVISION, words as u64, word_bits.into(), tid_bits.into()]).into()
}
