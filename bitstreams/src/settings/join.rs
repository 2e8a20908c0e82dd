//! Settings of a join array. A *place* is a row's address in its store.

use super::{SITE_BITS, record};
use crate::memory::{BEAT_ADDRESS_BITS, BUCKET_BITS, JOIN_PAGES, JOIN_ROWS};
use crate::{Engine, Link, bits_for};

/// A compare lane holds the lowest bits of a column, and compares them modulo 2 to this power.
pub const BAND_BITS: u32 = 32;

/// A row meets every other if a band's operand needs any of this many bits below its sign: its conditions may overflow.
pub const BAND_HEADROOM: u32 = 2;

record! {
    /// A join as a whole: part 0.
    Joining(engine) from 0 {
        /// Names the block in its errors.
        site: SITE_BITS,
        /// The number of sides, less one.
        last_side: engine.side_bits(),
        /// Partners are found by key. Otherwise there are two sides, and the compare lanes scan them.
        keyed: 1,
        /// There are two sides, whose rows expire by time. Otherwise a full side drops its oldest row.
        timed: 1,
        /// The tags of a joined row.
        joined: engine.tag_bits(),
        /// A row of each side expires once the time is past its own by more than this. Not negative.
        lifetimes[2]: engine.width(),
    }
}

record! {
    /// What the compare lanes test: part 1. A stored operand must lie from the arriving one plus an offset, to that plus
    /// a span.
    Bands(engine) from 0 {
        /// A bit for each band that is in use.
        used: engine.join_operands() as u32,
        /// A row with a NULL operand meets every other, not none.
        nulls_match: 1,
        /// For a row that arrives on the left.
        left_offsets[engine.join_bands]: BAND_BITS,
        /// For a row that arrives on the right.
        right_offsets[engine.join_bands]: BAND_BITS,
        /// The width of each band, less one.
        spans[engine.join_bands]: BAND_BITS,
    }
}

record! {
    /// Where each word of a joined row comes from: part 2. Word 0 is always the arriving row's.
    Assembly(engine) from 0 {
        /// A bit for each word that is the key.
        keys: engine.row_words as u32,
        /// The side of each other word.
        sides[engine.row_words]: engine.side_bits(),
        /// Its position among the words that the side keeps.
        words[engine.row_words]: bits_for(engine.join_words - 1),
    }
}

record! {
    /// Where a join keeps the rows that it has no place for: part 3. The addresses count beats.
    JoinSpill(engine) from 0 {
        /// It has memory. A timed side's rows go there once its places are full, and any other's always.
        enabled: 1,
        /// A row takes half a beat.
        has_halves: 1,
        /// The log of the rows in a page.
        page_bits: 5,
        /// The pages that a side may have, less one. They are a power of two.
        last_page: JOIN_PAGES.ilog2(),
        /// The log of the sides, rounded up.
        side_bits: bits_for(engine.side_bits() as usize),
        /// The highest bucket: a power of two, less one.
        last_bucket: BUCKET_BITS,
        /// The address of the rows.
        rows: BEAT_ADDRESS_BITS,
        /// That of the buckets, or without a key of the column that is scanned.
        index: BEAT_ADDRESS_BITS,
        /// That of the stack of a row's partners.
        stack: BEAT_ADDRESS_BITS,
    }
}

record! {
    /// One side of a join: a part each, from 4.
    JoinSide(engine) from 0 {
        /// Mask of its rows.
        rows: engine.tag_bits(),
        /// Only the rows of `stream` count, so that sides can share a tag.
        numbered: 1,
        /// An input stream.
        stream: Link::new(engine).tid_bits,
        /// The first place of its window.
        first: engine.place_bits(),
        /// The last place. A timed side has at most half of all places.
        last: engine.place_bits(),
        /// The slot of the key, or of each band's operand.
        operands[engine.join_operands()]: engine.slot_bits(),
        /// The slots of the words that it keeps.
        kept[engine.join_words]: engine.slot_bits(),
        /// The most rows that it has in memory, less one.
        last_spilled: JOIN_ROWS.ilog2(),
    }
}

impl Joining {
    pub const PART: usize = 0;
}

impl Bands {
    pub const PART: usize = 1;
}

impl Assembly {
    pub const PART: usize = 2;
}

impl JoinSpill {
    pub const PART: usize = 3;
}

impl JoinSide {
    pub const FIRST_PART: usize = 4;
}

impl Engine {
    /// The width of the number of a join's side.
    pub fn side_bits(&self) -> u32 {
        bits_for(self.join_ways - 1)
    }

    /// The width of a place in a join's store.
    pub fn place_bits(&self) -> u32 {
        bits_for(self.join_window - 1)
    }

    /// The words of a row by which a join finds its partners.
    pub fn join_operands(&self) -> usize {
        self.join_bands.max(1)
    }
}
