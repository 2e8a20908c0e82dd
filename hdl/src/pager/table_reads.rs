//! The reads of the hash table in memory.

use weir_bitstreams::memory::{POINTER_BITS, POINTERS_PER_BEAT};
use weir_rtl::prelude::*;

use super::entry::TableRead;
use crate::memory::{LANE_BITS, beat, lane_offsets};

/// A bucket's place in its beat, and above it that the read is of an entry, and that it is the first reader's.
pub const TABLE_NOTE_BITS: u32 = LANE_BITS + 2;

module! {
    /// Takes the read of the first of its readers that offers one, and says whose each arrival is.
    ///
    /// A read a cycle, within the cycle. Costs a multiplexer of the reads, and one of the pointers in a beat.
    pub struct TableReads(readers: usize) {
        pub offers: Vec<TableRead<In>> = many(readers, |_| TableRead::new()),
        pub readies: Vec<Flag<Out>> = many(readers, |_| Flag::default()),
        pub read: TableRead<Out>,
        pub note: Word<Out> = TABLE_NOTE_BITS,
        pub read_ready: Flag<In>,

        /// `data` is the beat of a read with `arrived_note`.
        pub arrives: Flag<In>,
        pub arrived_note: Word<In> = TABLE_NOTE_BITS,
        pub data: Vec<Word<In>> = beat(),
        /// It is for the first reader; or else it is a bucket, or an entry.
        pub is_for_first: Flag<Out>,
        pub is_bucket: Flag<Out>,
        pub is_entry: Flag<Out>,
        /// The bucket.
        pub pointer: Word<Out> = POINTER_BITS,

        offered_before: Vec<Flag<Local>> = many(readers + 1, |_| Flag::default()),
        lanes: Vec<Word<Local>> = many(2, |_| Word::new(LANE_BITS)),
        wide_lane: Word<Local> = TABLE_NOTE_BITS,
        pointers: Vec<Word<Local>> = many(POINTERS_PER_BEAT as usize, |_| Word::new(POINTER_BITS)),
        _entry: usize = LANE_BITS as usize,
        _offsets: Vec<usize> = lane_offsets(POINTERS_PER_BEAT as usize),
    }
}

impl Logic for TableReads {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.offers.len() {
            self.offered_before[i + 1].next = self.offered_before[i].val() | self.offers[i].valid.val();
            self.readies[i].next = self.read_ready.val() & !self.offered_before[i].val();
            if !self.offered_before[i].val() {
                Signals::link(self.offers[i].val(), &mut self.read);
            }
        }
        self.lanes[0].next = self.read.number.val();
        self.wide_lane.next = self.lanes[0].val();
        self.note.next = self
            .wide_lane
            .val()
            .replace_bit(self._entry, self.read.is_entry.val())
            .replace_bit(self._entry + 1, self.offers[0].valid.val());

        self.is_for_first.next = self.arrives.val() & self.arrived_note.val().get_bit(self._entry + 1);
        if self.arrives.val() & !self.is_for_first.val() {
            self.is_entry.next = self.arrived_note.val().get_bit(self._entry);
            self.is_bucket.next = !self.is_entry.val();
        }
        for i in 0..self.pointers.len() {
            self.pointers[i].next = self.data[i / 2].val() >> self._offsets[i];
        }
        self.lanes[1].next = self.arrived_note.val();
        self.pointer.next = self.pointers[self.lanes[1].val().index()].val();
    }
}
