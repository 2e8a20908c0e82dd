//! External memory: the sizes of its port, and how each kind of state lies in its part of it.

use std::ops::Range;

use crate::Engine;

pub const ADDRESS_BITS: u32 = 40;
/// A beat of the port is so many words of 64 bits.
pub const BEAT_WORDS: usize = 8;
pub const BEAT_BYTES: u64 = 8 * BEAT_WORDS as u64;
/// The width of an address that counts beats.
pub const BEAT_ADDRESS_BITS: u32 = ADDRESS_BITS - BEAT_BYTES.ilog2();
/// No burst may cross a multiple of this.
pub const BOUNDARY_BYTES: u64 = 4096;

/// The most pages that one merge has.
pub const QUEUE_PAGES: usize = 512;
/// The width of a count of a merge's or a sorter's rows.
pub const ROW_BITS: u32 = 32;

/// The most pages that one sorter has.
pub const SORTER_PAGES: usize = 4096;
/// A sorter's rows lie in buckets, by one digit of so many bits of their times.
pub const DIGIT_BITS: u32 = 5;

/// The most words of state that one token swaps. Their guard bits fill its sequence number.
const MAX_SWAP_WORDS: usize = 5;
/// The width of a beat's number in a context's record.
pub const RECORD_BITS: u32 = 16;
/// The width of a context's number, where contexts lie in memory.
pub const CONTEXT_BITS: u32 = 28;
/// The width of the part of that number which tells apart the contexts of one cache line.
pub const CACHE_TAG_BITS: u32 = 17;
/// The width of a bucket's number in a hash table in memory. A bucket is one pointer.
pub const BUCKET_BITS: u32 = 23;
pub const POINTER_BITS: u32 = 32;
pub const POINTERS_PER_BEAT: u64 = 8 * BEAT_BYTES / POINTER_BITS as u64;

/// A merge's or a sorter's rows in memory. It takes the pages one at a time, as it grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowRegion {
    /// The address of the first page.
    pub base: u64,
    /// The log of the rows in a page.
    pub page_bits: u32,
    /// The rows that it is sure to hold.
    pub rows: u64,
}

/// What a share of a key table has on the chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContextSizes {
    /// The keys that its hash table holds.
    pub keys: u64,
    /// The contexts that its state units hold, and the beats in the record of one.
    pub lines: u64,
    pub beats: usize,
}

/// A key table's contexts in memory. The addresses count beats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContextRegion {
    /// The keys that lie on the chip: a power of two.
    pub chip_keys: u64,
    /// The most further keys, which lie in memory.
    pub memory_keys: u64,
    /// Where the records of state start, and the log of the beats from one to the next.
    pub records: u64,
    pub stride_bits: u32,
    /// Where the further keys start, a beat each.
    pub entries: u64,
    /// Where their buckets start, and how many there are: a power of two.
    pub buckets: u64,
    pub bucket_count: u64,
}

impl Engine {
    /// The 64-bit words of a merge's row in memory: its own, its NULL and fault flags, its number and its contexts.
    pub fn spilled_words(&self) -> usize {
        self.row_words + 2 + self.context_fields().len()
    }

    /// The log of the bytes from one such row to the next.
    pub fn spilled_stride_bits(&self) -> u32 {
        (self.spilled_words().div_ceil(BEAT_WORDS).next_power_of_two() as u64 * BEAT_BYTES).ilog2()
    }

    /// One page is spare, since the oldest and the newest may both be half used.
    pub fn merge_region(&self, bytes: Range<u64>) -> RowRegion {
        let rows = ((bytes.end - bytes.start) >> self.spilled_stride_bits()).min(1 << (ROW_BITS - 1));
        let page_bits = rows.div_ceil(QUEUE_PAGES as u64).next_power_of_two().ilog2();
        RowRegion { base: bytes.start, page_bits, rows: (rows >> page_bits).saturating_sub(1) << page_bits }
    }

    /// The beats of a sorter's row of so many words. Two more words hold its number, flags and tags.
    pub fn sorted_beats(words: usize) -> usize {
        (words + 2).div_ceil(BEAT_WORDS)
    }

    /// The digits of a time.
    pub fn time_digits(&self) -> usize {
        self.width().div_ceil(DIGIT_BITS) as usize
    }

    /// Each bucket may have begun a page, and the rows of one may lie there twice while they move.
    pub fn sorter_region(&self, bytes: Range<u64>, words: usize) -> RowRegion {
        let beats = ((bytes.end - bytes.start) / BEAT_BYTES).min(1 << (ROW_BITS - 1));
        let rows = beats / Engine::sorted_beats(words).next_power_of_two() as u64;
        let page_bits = rows.div_ceil(SORTER_PAGES as u64).next_power_of_two().ilog2();
        let unused = ((self.time_digits() as u64) << DIGIT_BITS) * ((1 << page_bits) - 1);
        RowRegion { base: bytes.start, page_bits, rows: (rows >> page_bits << page_bits).saturating_sub(unused) / 2 }
    }

    /// Whether the first key table can use its state units as a cache of memory.
    pub fn has_pager(&self) -> bool {
        self.memory_ports > 0 && self.key_tables > 0 && self.states > 0
    }

    /// The blocks that a memory port would serve.
    pub fn memory_users(&self) -> usize {
        self.merges + self.sorters + usize::from(self.key_tables > 0 && self.states > 0)
    }

    /// The words of state that one token swaps, from word 0 on. The next word says which they are.
    pub fn swap_words(&self) -> usize {
        MAX_SWAP_WORDS.min(self.row_words - 1)
    }

    /// `None` if it would hold no more than the lines.
    pub fn context_region(
        bytes: Range<u64>,
        ContextSizes { keys, lines, beats }: ContextSizes,
    ) -> Option<ContextRegion> {
        let (records, all) = (bytes.start / BEAT_BYTES, (bytes.end - bytes.start) / BEAT_BYTES);
        let (stride_bits, most) = (beats.next_power_of_two().ilog2(), (lines << CACHE_TAG_BITS).min(1 << CONTEXT_BITS));
        let chip_keys = 1 << (all >> stride_bits).min(keys).min(most).checked_ilog2()?;

        let left = if chip_keys == keys { all - (chip_keys << stride_bits) } else { 0 };
        let beats_a_key = 1 + (1 << stride_bits);
        let bucket_count = (left / beats_a_key).next_power_of_two().clamp(POINTERS_PER_BEAT, 1 << BUCKET_BITS);
        let memory_keys = (left.saturating_sub(bucket_count / POINTERS_PER_BEAT) / beats_a_key).min(most - chip_keys);
        let entries = records + ((chip_keys + memory_keys) << stride_bits);
        let buckets = entries + memory_keys;
        let region = ContextRegion { chip_keys, memory_keys, records, stride_bits, entries, buckets, bucket_count };
        (chip_keys + memory_keys > lines).then_some(region)
    }
}
