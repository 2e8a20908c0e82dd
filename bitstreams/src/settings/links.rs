//! Settings of the input controller, its sorters and the output controller.

use super::{SITE_BITS, record};
use crate::memory::{BEAT_ADDRESS_BITS, ROW_BITS};
use crate::{Link, bits_for};

record! {
    /// One input stream: the input's part of that number.
    Stream(engine) from 0 {
        /// The tags of its rows. With none, the stream does not exist.
        tags: engine.tag_bits(),
        /// Word 0 is a time, and is judged for lateness.
        timed: 1,
        /// Late rows are counted and dropped, and do not stop the run.
        drops_late: 1,
        /// Which clock it shares.
        clock: bits_for(engine.clocks - 1),
        /// The tag of its clock, which rows and ticks both get.
        clock_tag: engine.tag_bits(),
        /// How far behind the clock a row may be.
        delay: engine.width(),
    }
}

record! {
    /// A sorter.
    Sorting(engine) from 0 {
        /// Names the block in its errors.
        site: SITE_BITS,
        /// Mask of the tokens that are sorted, and the tags of the ticks that follow them.
        clock: engine.tag_bits(),
        /// How far the watermark is behind the largest time. Not negative.
        delay: engine.width(),
        /// The rows have few enough words for the FIFO of those that come in order.
        narrow: 1,
    }
}

record! {
    /// The times at which something further down the chain falls due. A sorter ticks when its watermark reaches one, and when it first rises after a flush.
    Ticking(engine) from 8 {
        /// From one to the next; 0 if there are none.
        period: engine.width(),
        /// The earliest that a word can hold.
        origin: engine.width(),
    }
}

record! {
    /// Where a sorter keeps the rows that it has no place for.
    SortingSpill(_engine) from 4 {
        /// The most rows that may wait, on the chip and in memory together. 0 if it has no memory.
        room: ROW_BITS,
        /// The beats in a row, less one.
        last_beat: 2,
        /// The log of the beats from one row to the next.
        stride_bits: 2,
        /// The log of the beats in a page.
        page_bits: ROW_BITS.ilog2(),
        /// The address of its first page, in beats.
        base: BEAT_ADDRESS_BITS,
    }
}

record! {
    /// One way out: the output's part of that number.
    Port(engine) from 0 {
        /// Mask of the rows that leave by it.
        rows: engine.tag_bits(),
        /// Their `tdest`.
        destination: Link::new(engine).tdest_bits,
        /// A bit for each word of the beat that is in use.
        used: engine.link_words as u32,
        /// The slot of each word of the beat.
        slots[engine.link_words]: engine.slot_bits(),
    }
}
