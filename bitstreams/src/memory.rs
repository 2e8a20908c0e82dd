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

/// The width of a row's number on its side of a join. With a bit that says that it points somewhere, it is a pointer.
pub const NUMBER_BITS: u32 = POINTER_BITS - 1;
/// The most rows that a join holds in memory. Their numbers wrap, so these must be a small part of all.
pub const JOIN_ROWS: u64 = 1 << 28;
/// The pages that all sides of a join have together, and the log of the fewest rows in one: a burst of their column.
pub const JOIN_PAGES: usize = 1024;
pub const LEAST_PAGE_BITS: u32 = 6;
/// The rows of one side and bucket take turns among so many chains, which are followed side by side.
pub const CHAINS: usize = 4;
/// The most rows that share a scan of a window in memory.
pub const SCAN_ROWS: usize = 4;
/// The columns that a join's row has in a beat, and in half a beat.
pub const BEAT_COLUMNS: usize = 5;
pub const HALF_BEAT_COLUMNS: usize = 2;
/// The most buckets of an interval join. A few rows touch all their pages.
const INTERVAL_BUCKETS: u64 = 1 << 20;

/// The width of a count of one key's partial matches in memory.
pub const TAIL_BITS: u32 = 10;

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

/// What decides how a join's rows lie in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinSizes {
    /// The rows of each side's window, or `None` for the two sides of an interval.
    pub windows: Option<Vec<u64>>,
    pub is_keyed: bool,
    /// The most that a side keeps.
    pub columns: usize,
}

/// A join's rows in memory. The addresses count beats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinRegion {
    /// The rows that each side may have there.
    pub rooms: Vec<u64>,
    /// The log of the rows in a page.
    pub page_bits: u32,
    /// A row takes half a beat.
    pub has_halves: bool,
    /// Where the rows start.
    pub rows: u64,
    /// Where the buckets start, and how many there are. Without a key: the column of the bands' operands.
    pub index: u64,
    pub bucket_count: u64,
    /// Where the numbers of a row's partners wait, if they are many.
    pub stack: u64,
    /// The first beat after all that.
    pub end: u64,
}

impl JoinSizes {
    /// The log of the sides, rounded up.
    pub fn side_bits(&self) -> u32 {
        self.windows.as_ref().map_or(2, Vec::len).next_power_of_two().ilog2()
    }

    /// The bytes that its windows of rows take.
    pub fn bytes(&self) -> Option<u64> {
        Some(self.of_windows(0, self.windows.clone()?).end * BEAT_BYTES)
    }

    /// `None` if windows of rows do not fit, or an interval would gain no row.
    pub fn region(&self, bytes: Range<u64>) -> Option<JoinRegion> {
        let (first, size) = (bytes.start / BEAT_BYTES, bytes.end - bytes.start);
        let region = match &self.windows {
            Some(windows) => self.of_windows(first, windows.clone()),
            None => {
                // A row takes a beat, and its place in the column or on the stack.
                let (row_bytes, bucket_bytes) = (BEAT_BYTES + 8, 2 * CHAINS as u64 * 4);
                let buckets = 1 << (size / (2 * row_bytes + bucket_bytes)).clamp(2, INTERVAL_BUCKETS).ilog2();
                let left = size.saturating_sub(u64::from(self.is_keyed) * buckets * bucket_bytes);
                let rows = (left / row_bytes).min(JOIN_ROWS) / 2;
                let page_bits = page_bits(rows, JOIN_PAGES as u64 / 2);
                let room = (rows >> page_bits).checked_sub(1).filter(|&pages| pages > 0)? << page_bits;
                self.lay_out(first, vec![room; 2], page_bits, buckets)
            }
        };
        (region.end * BEAT_BYTES <= bytes.end).then_some(region)
    }

    /// There is about a bucket for each row of the largest window.
    fn of_windows(&self, first: u64, windows: Vec<u64>) -> JoinRegion {
        let largest = windows.iter().copied().max().unwrap_or(0);
        let buckets = 1 << (largest + largest / 2).clamp(2, 1 << BUCKET_BITS).ilog2();
        self.lay_out(first, windows, page_bits(largest, (JOIN_PAGES as u64 >> self.side_bits()) - 1), buckets)
    }

    /// Each side has a spare page, since its oldest and its newest may both be half used.
    fn lay_out(&self, rows: u64, rooms: Vec<u64>, page_bits: u32, bucket_count: u64) -> JoinRegion {
        let places: u64 = rooms.iter().map(|room| (room.div_ceil(1 << page_bits) + 1) << page_bits).sum();
        let has_halves = self.windows.is_some() && self.columns <= HALF_BEAT_COLUMNS;
        let index = rows + (places >> u32::from(has_halves));
        let (index_beats, stack_beats) = if self.is_keyed {
            ((bucket_count << self.side_bits()) * CHAINS as u64 / POINTERS_PER_BEAT, places / POINTERS_PER_BEAT)
        } else {
            (places / BEAT_WORDS as u64, 0)
        };
        let stack = index + index_beats;
        JoinRegion { rooms, page_bits, has_halves, rows, index, bucket_count, stack, end: stack + stack_beats }
    }
}

/// The log of the smallest page of which so many hold the rows.
fn page_bits(rows: u64, pages: u64) -> u32 {
    rows.div_ceil(pages).next_power_of_two().ilog2().max(LEAST_PAGE_BITS)
}

impl Engine {
    /// The beats of a partial match in memory: its registers, a byte of flags for each, and its state.
    pub fn partial_match_beats(&self) -> usize {
        (self.match_registers + self.match_registers.div_ceil(8) + 1).div_ceil(BEAT_WORDS).next_power_of_two()
    }

    /// The partial matches that each key may have in so many bytes. Its old list lies beside its new one.
    pub fn tail_room(&self, bytes: u64) -> u64 {
        (bytes / (2 * (self.keys * self.partial_match_beats()) as u64 * BEAT_BYTES)).min(crate::mask(TAIL_BITS))
    }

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
        self.merges + self.sorters + self.joins + self.patterns + usize::from(self.key_tables > 0 && self.states > 0)
    }

    /// The words of state that one token swaps, from word 0 on. The next word says which they are.
    pub fn swap_words(&self) -> usize {
        MAX_SWAP_WORDS.min(self.row_words - 1)
    }

    /// For keys that all lie on the chip, each with a ring of so many panes and a prefix. `None` if they would be no more than
    /// the lines hold with a row in every pane, or if one ring is longer than those.
    pub fn ring_region(
        bytes: Range<u64>,
        ContextSizes { keys, lines, beats }: ContextSizes,
        panes: u64,
    ) -> Option<ContextRegion> {
        let (ring, stride_bits) = ((panes + 1).next_power_of_two(), beats.next_power_of_two().ilog2());
        let contexts = (((bytes.end - bytes.start) / BEAT_BYTES) >> stride_bits)
            .min(lines << CACHE_TAG_BITS)
            .min(1 << CONTEXT_BITS);
        let (records, chip_keys) = (bytes.start / BEAT_BYTES, 1 << (contexts / ring).min(keys).checked_ilog2()?);
        let region =
            ContextRegion { chip_keys, memory_keys: 0, records, stride_bits, entries: 0, buckets: 0, bucket_count: 1 };
        (ring <= lines && chip_keys * panes > lines).then_some(region)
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
