//! The entry that a search compares with its key.

use weir_bitstreams::memory::POINTER_BITS;
use weir_rtl::prelude::*;

use super::entry::Entry;
use super::request::DEPTH;
use crate::keys::TableShape;

module! {
    /// Holds one entry, from memory or from a recent search, and compares it with `wanted`.
    ///
    /// `older` follows a load by a cycle, and the flags by two. Costs a comparator and a multiplexer of an entry, and
    /// the recent ones in LUT RAM.
    pub struct Candidate(shape: TableShape) {
        /// The search's own key and bucket. Its `older` counts only for `remembers`.
        pub wanted: Entry<In> = Entry::new(shape),
        /// Keeps `wanted` under the lowest bits of its `ticket`.
        pub remembers: Flag<In>,
        pub ticket: Word<In> = address_bits(DEPTH),
        /// Loads what was kept under `earlier`.
        pub recalls: Flag<In>,
        pub earlier: Word<In> = address_bits(DEPTH),
        pub takes_fetched: Flag<In>,
        pub fetched: Entry<In> = Entry::new(shape),
        pub takes_arrival: Flag<In>,
        pub arrival: Entry<In> = Entry::new(shape),
        pub older: Word<Out> = POINTER_BITS,
        /// It has the wanted bucket, and the wanted key.
        pub has_bucket: Flag<Out>,
        pub has_key: Flag<Out>,

        recent: Memory<Entry<In>, Entry<Out>> = Memory::distributed(DEPTH, Entry::new(shape), Entry::new(shape)).transient(),
        held: Entry<Reg> = Entry::new(shape),
        is_loaded: Flag<Control>,
        same_bucket: Flag<Reg>,
        same_key: Flag<Reg>,
    }
}

impl Logic for Candidate {
    #[hdl_gen]
    fn update(&mut self) {
        self.recent.write.next = self.remembers.val();
        self.recent.write_address.next = self.ticket.val();
        Signals::link(self.wanted.val(), &mut self.recent.write_data);
        self.recent.read_address.next = self.earlier.val();

        self.is_loaded.next = self.recalls.val() | self.takes_fetched.val() | self.takes_arrival.val();
        if self.recalls.val() {
            Signals::link(self.recent.read_data.val(), &mut self.held);
        } else if self.takes_fetched.val() {
            Signals::link(self.fetched.val(), &mut self.held);
        } else if self.takes_arrival.val() {
            Signals::link(self.arrival.val(), &mut self.held);
        }
        if self.is_loaded.val() {
            self.same_bucket.next = (self.held.bucket.val() == self.wanted.bucket.val())
                & (self.held.share.val() == self.wanted.share.val());
            self.same_key.next = true;
            for i in 0..self.wanted.key.words.len() {
                if (self.held.key.words[i].val() != self.wanted.key.words[i].val())
                    | (self.held.key.nulls[i].val() != self.wanted.key.nulls[i].val())
                {
                    self.same_key.next = false;
                }
            }
        }
        self.older.next = self.held.older.val();
        self.has_bucket.next = self.same_bucket.val();
        self.has_key.next = self.same_key.val();
    }
}
