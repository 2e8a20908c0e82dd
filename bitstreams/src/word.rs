//! The 64-bit configuration word: `{block, part, index, payload}`, from the top bit down.
//!
//! Block 0 is the configuration port itself. Its part 0 takes [`Command`]s, and its part `n` is the route of block `n`.

use strum::VariantArray;

pub const PAYLOAD_BITS: u32 = 44;
pub const INDEX_BITS: u32 = 4;
pub const PART_BITS: u32 = 10;
pub const BLOCK_BITS: u32 = 6;

pub const INDEX_OFFSET: u32 = PAYLOAD_BITS;
pub const PART_OFFSET: u32 = INDEX_OFFSET + INDEX_BITS;
pub const BLOCK_OFFSET: u32 = PART_OFFSET + PART_BITS;

/// A word for the configuration port itself. Its code, in the word's index, is its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub enum Command {
    /// Opens a load: stops the engine and zeroes every setting. The payload is the engine's fingerprint.
    #[default]
    Begin,
    /// Opens a change: lets the rows that have come finish, and keeps settings and state. The payload is as for Begin.
    Amend,
    /// The payload is the top 20 bits of the next word's value, which are otherwise copies of its sign.
    Extend,
    /// Closes either, with `tlast`. The payload is the [`checksum`] of the words since the opening one, that included.
    Commit,
}

impl Command {
    pub fn word(self, payload: u64) -> u64 {
        (self as u64) << INDEX_OFFSET | payload
    }
}

/// CRC-32, as zlib computes it, of the words' bytes with the lowest first.
pub fn checksum(words: &[u64]) -> u32 {
    let mut crc = crc32fast::Hasher::new();
    words.iter().for_each(|word| crc.update(&word.to_le_bytes()));
    crc.finalize()
}
