//! The second stage of a search in memory.

use weir_bitstreams::memory::{CONTEXT_BITS, POINTER_BITS};
use weir_rtl::prelude::*;

use super::entry::{Search, TableRead};
use super::request::DEPTH;

module! {
    /// Asks for the entry at which a search's bucket points, if there is such an entry. A bucket that has never been
    /// written may point anywhere, even at an entry whose write has no answer yet, and then it waits for that.
    ///
    /// 2 cycles for a bucket, and 1 for any other request. Costs a FIFO of pointers, and two comparators.
    pub struct EntryFetch {
        /// Forgets all pointers.
        pub clear: Flag<In>,
        /// `entering` waits, and the next stage has a place for it.
        pub valid: Flag<In>,
        pub entering: Search<In>,
        /// It moves on, as `search`.
        pub moves: Flag<Out>,
        pub search: Search<Out>,
        /// `pointer` is the next bucket from memory.
        pub arrives: Flag<In>,
        pub pointer: Word<In> = POINTER_BITS,
        /// The entries of the search's share, and the writes of all shares that have no answer yet.
        pub count: Word<In> = CONTEXT_BITS,
        pub unanswered: Word<In> = count_bits(DEPTH),
        pub read: TableRead<Out>,
        pub read_ready: Flag<In>,

        pointers: Fifo<Word<In>, Word<Out>> = Fifo::new(DEPTH, Word::new(POINTER_BITS), Word::new(POINTER_BITS)).transient(),
        has_bucket: Flag<Local>,
        is_entry: Flag<Local>,
        is_judged: Flag<Control>,
        fetches: Flag<Reg>,
    }
}

impl Logic for EntryFetch {
    #[hdl_gen]
    fn update(&mut self) {
        self.pointers.clear.next = self.clear.val();
        self.pointers.push.next = self.arrives.val();
        self.pointers.push_data.next = self.pointer.val();

        self.has_bucket.next = self.entering.request.is_in_memory.val() & !self.entering.is_deferred.val();
        self.is_entry.next = self.pointers.head.val() < self.count.val();
        if self.valid.val() & self.has_bucket.val() & self.pointers.has_head.val() & !self.is_judged.val() {
            self.fetches.next = self.is_entry.val();
            self.is_judged.next =
                !self.is_entry.val() | ((self.count.val() - self.pointers.head.val()) > self.unanswered.val());
        }

        self.read.valid.next = self.valid.val() & self.is_judged.val() & self.fetches.val();
        self.read.share.next = self.entering.request.share.val();
        self.read.is_entry.next = true;
        self.read.number.next = self.pointers.head.val();
        self.pointers.pop.next =
            self.valid.val() & self.is_judged.val() & (!self.fetches.val() | self.read_ready.val());
        self.moves.next = self.pointers.pop.val() | (self.valid.val() & !self.has_bucket.val());
        Signals::link(self.entering.val(), &mut self.search);
        self.search.is_fetched.next = self.is_judged.val() & self.fetches.val();
        self.search.newest.next = self.pointers.head.val();
        if self.pointers.pop.val() | self.clear.val() {
            self.is_judged.next = false;
        }
    }
}
