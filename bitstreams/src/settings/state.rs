//! Settings of the blocks that keep keys and time.

use super::{POSITION_BITS, SITE_BITS, record};
use crate::MAX_SHARES;
use crate::memory::{ADDRESS_BITS, BEAT_ADDRESS_BITS, BUCKET_BITS, CONTEXT_BITS, RECORD_BITS, ROW_BITS};

/// The width of a key's stamp, and of a count of slides. A window has no more of those than a key table has keys.
pub fn stamp_bits(context_bits: u32) -> u32 {
    (context_bits + 1).max(19)
}

/// The width of the stamps for which a key lives.
pub const LIFE_BITS: u32 = 9;

record! {
    /// A partition or a window in a key table. Its part is the number of its share.
    Grouping(engine) from 0 {
        /// Names the block in its errors.
        site: SITE_BITS,
        /// The highest context that may be given out: a power of two, less one.
        last_context: engine.context_bits(),
        /// A bit for each word of the key that is in use.
        used: engine.key_words as u32,
        /// The slots of the key in a row that meets `rows`.
        slots[engine.key_words]: engine.slot_bits(),
        /// The slots of the key in a row that meets only `probes`.
        probe_slots[engine.key_words]: engine.slot_bits(),
        /// Mask of the rows whose keys are added.
        rows: engine.tag_bits(),
        /// Mask of the rows whose keys are only looked for.
        probes: engine.tag_bits(),
        /// Tags given to a row that meets `rows` and lies in a window.
        known: engine.tag_bits(),
        /// Tags given to a row that meets only `probes` and whose key is there.
        found: engine.tag_bits(),
        /// Tags given to a row whose context is new.
        fresh: engine.tag_bits(),
        /// Mask of the tokens whose time closes windows. With none, there is one window for ever.
        clock: engine.tag_bits(),
        /// The tags of the tokens for all but the last of a key's panes in a closing window.
        partial: engine.tag_bits(),
        /// The tags of the token for the last.
        result: engine.tag_bits(),
        /// How many slides start within a window, after its own.
        overlap: POSITION_BITS,
        /// `origin` is the end of a window, not the start of a slide.
        origin_ends: 1,
        /// The earliest start or end that a word can hold.
        origin: engine.width(),
        /// From the start of a slide to the end of a window that lies within it: above 0, and at most `slide`.
        reach: engine.width(),
        /// From the start of one window to the start of the next.
        slide: engine.width(),
        /// A row stamps its key with its time, shifted right by this.
        stamp_shift: engine.width().ilog2(),
        /// A key whose stamp is older by more than this may be freed. With 0, none is.
        life: LIFE_BITS,
    }
}

record! {
    /// A share whose keys are freed by rows, and not by time. Its part is that of its [`Paging`].
    Closing(engine) from 8 {
        /// Mask of the rows that are the last of their keys.
        rows: engine.tag_bits(),
    }
}

record! {
    /// A share whose keys each have a fixed ring of panes. Its part is that of its [`Paging`]. A pane's *offset* is added
    /// to its key's context, and falls by `step` from each pane of a block to the next, down to 0.
    Sliding(engine) from 9 {
        /// Not 0, or the share has no such rings.
        step: engine.context_bits(),
        /// The offset of the block's prefix: `step` times the panes in a window.
        prefix: engine.context_bits(),
        /// With paging: the log of the lines over `step`.
        spread: 5,
    }
}

record! {
    /// Where a share of the first key table keeps what the chip has no room for. The addresses count beats.
    Paging(_engine) from 0 {
        /// Its state units are a cache of memory.
        enabled: 1,
        /// The log of the contexts that they hold.
        line_bits: 5,
        /// The beats in a context's record, less one.
        last_beat: RECORD_BITS,
        /// The log of the beats from one record to the next.
        stride_bits: 5,
        /// The address of the first record.
        records: BEAT_ADDRESS_BITS,
        /// The most keys that may lie in memory, beyond those on the chip.
        memory_keys: CONTEXT_BITS,
        /// The address of the first of them.
        entries: BEAT_ADDRESS_BITS,
        /// The highest of their buckets: a power of two, less one.
        last_bucket: BUCKET_BITS,
        /// The address of the first bucket.
        buckets: BEAT_ADDRESS_BITS,
    }
}

impl Paging {
    /// That of share 0. The others follow.
    pub const FIRST_PART: usize = MAX_SHARES;

    /// The word by which a token says that it swaps this beat of a record of this share's.
    pub fn swap_code(share: usize, beat: usize) -> u64 {
        (share as u64 + 1) << RECORD_BITS | beat as u64
    }
}

record! {
    /// A delay in a merge by time. Its part is the number of its tap. `rows`, `keeps` and `clock` are the whole
    /// merge's, and count only in part 0.
    Wait(engine) from 0 {
        /// Names the block in its errors.
        site: SITE_BITS,
        /// Mask of the rows of which a copy waits.
        rows: engine.tag_bits(),
        /// Such a row also goes on at once if it meets this mask.
        keeps: engine.tag_bits(),
        /// Mask of the tokens whose time counts.
        clock: engine.tag_bits(),
        /// The tags of a copy when it comes out. With none, the tap is not in use.
        released: engine.tag_bits(),
        /// A copy is due at its time plus this, and comes out, with that time, once the clock is past it.
        wait: engine.width(),
        /// The tap's places on the chip, less one. They are a power of two.
        last_place: engine.merge_depth.ilog2(),
        /// The most rows that may wait for the tap, on the chip and in memory together.
        room: ROW_BITS,
    }
}

record! {
    /// Where a merge keeps the rows that its taps have no place for: part 0.
    Spill(_engine) from 8 {
        /// It has memory.
        enabled: 1,
        /// The log of the rows in a page.
        page_bits: ROW_BITS.ilog2(),
        /// The address of its first page.
        base: ADDRESS_BITS,
    }
}
