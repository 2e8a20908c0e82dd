//! The last stage of a search, with all that it reads and writes.

use weir_bitstreams::memory::{CONTEXT_BITS, POINTER_BITS};
use weir_rtl::prelude::*;

use super::candidate::Candidate;
use super::entry::{Entry, EntryPacking, Search, TableRead};
use super::request::{DEPTH, Request};
use super::resolver::Resolver;
use crate::keys::{Key, TableShape};
use crate::memory::{TICKET_BITS, beat};

module! {
    /// Holds the keys of the searches and the entries that have been fetched, and turns what the [`Resolver`] finds into
    /// the request's context and flags. The entries' numbers follow those of the contexts on the chip.
    ///
    /// A cycle for a request whose key is not in memory. Costs a FIFO of keys and one of entries, and a [`Candidate`].
    pub struct SearchEnd(shape: TableShape) {
        /// Forgets all keys and entries.
        pub clear: Flag<In>,
        /// `key` is that of a search that starts, and so many are under way.
        pub starts: Flag<In>,
        pub key: Key<In> = Key::new(shape),
        pub searches: Word<Out> = count_bits(DEPTH),
        /// `search` waits, and the next stage has a place.
        pub valid: Flag<In>,
        pub search: Search<In>,
        pub has_room: Flag<In>,
        /// It moves on, as `request`.
        pub moves: Flag<Out>,
        pub request: Request<Out>,
        pub ticket: Word<Out> = TICKET_BITS,

        /// `data` is an entry that another stage has asked for.
        pub is_fetched: Flag<In>,
        pub data: Vec<Word<In>> = beat(),
        /// The oldest of those has the key `fetched_key`, and a scan takes it.
        pub has_fetched: Flag<Out>,
        pub fetched_key: Key<Out> = Key::new(shape),
        pub scans: Flag<In>,

        /// The resolver's ports of these names.
        pub read: TableRead<Out>,
        pub read_ready: Flag<In>,
        pub arrives: Flag<In>,
        pub pointer: Word<In> = POINTER_BITS,
        pub count: Word<In> = CONTEXT_BITS,
        pub is_full: Flag<In>,
        pub is_settled: Flag<In>,
        pub inserts: Flag<Out>,
        pub inserted: Flag<In>,
        /// What it inserts.
        pub entry: Vec<Word<Out>> = beat(),

        keys: Fifo<Key<In>, Key<Out>> = Fifo::new(DEPTH, Key::new(shape), Key::new(shape)).transient(),
        fetched: Fifo<Entry<In>, Entry<Out>> = Fifo::new(DEPTH, Entry::new(shape), Entry::new(shape)).transient(),
        packing: EntryPacking = EntryPacking::new(shape),
        candidate: Candidate = Candidate::new(shape),
        resolver: Resolver,
        ended: Word<Control> = TICKET_BITS,
        is_present: Flag<Local>,
    }
}

impl Logic for SearchEnd {
    #[hdl_gen]
    fn update(&mut self) {
        self.keys.clear.next = self.clear.val();
        self.keys.push.next = self.starts.val();
        Signals::link(self.key.val(), &mut self.keys.push_data);
        self.keys.pop.next = self.resolver.ends.val();
        self.searches.next = self.keys.level.val();
        Signals::link(self.data.val(), &mut self.packing.arriving);
        self.fetched.clear.next = self.clear.val();
        self.fetched.push.next = self.is_fetched.val();
        Signals::link(self.packing.unpacked.val(), &mut self.fetched.push_data);
        self.fetched.pop.next = self.resolver.takes_fetched.val() | self.scans.val();
        self.has_fetched.next = self.fetched.has_head.val();
        Signals::link(self.fetched.head.key.val(), &mut self.fetched_key);

        Signals::link(self.keys.head.val(), &mut self.candidate.wanted.key);
        self.candidate.wanted.share.next = self.search.request.share.val();
        self.candidate.wanted.bucket.next = self.search.request.bucket.val();
        self.candidate.wanted.older.next = self.resolver.number.val();
        self.candidate.remembers.next = self.resolver.ends.val();
        self.candidate.ticket.next = self.ended.val();
        self.candidate.recalls.next = self.resolver.recalls.val();
        self.candidate.earlier.next = self.search.earlier.val();
        self.candidate.takes_fetched.next = self.resolver.takes_fetched.val();
        Signals::link(self.fetched.head.val(), &mut self.candidate.fetched);
        self.candidate.takes_arrival.next = self.resolver.takes_arrival.val();
        Signals::link(self.packing.unpacked.val(), &mut self.candidate.arrival);

        self.resolver.clear.next = self.clear.val();
        self.resolver.valid.next = self.valid.val() & self.search.request.is_in_memory.val();
        Signals::link(self.search.val(), &mut self.resolver.search);
        self.resolver.has_room.next = self.has_room.val();
        self.resolver.older.next = self.candidate.older.val();
        self.resolver.has_bucket.next = self.candidate.has_bucket.val();
        self.resolver.has_key.next = self.candidate.has_key.val();
        self.resolver.has_fetched.next = self.fetched.has_head.val();
        Signals::link(self.resolver.read.val(), &mut self.read);
        self.resolver.read_ready.next = self.read_ready.val();
        self.resolver.arrives.next = self.arrives.val();
        self.resolver.pointer.next = self.pointer.val();
        self.resolver.count.next = self.count.val();
        self.resolver.is_full.next = self.is_full.val();
        self.resolver.is_settled.next = self.is_settled.val();
        self.inserts.next = self.resolver.inserts.val();
        self.resolver.inserted.next = self.inserted.val();
        Signals::link(self.candidate.wanted.val(), &mut self.packing.leaving);
        self.packing.leaving.older.next = self.resolver.newest.val();
        Signals::link(self.packing.packed.val(), &mut self.entry);

        self.ticket.next = self.ended.val();
        self.ended.next = self.ended.val() + self.resolver.ends.val();
        if self.clear.val() {
            self.ended.next = 0.into();
        }
        self.is_present.next = !self.resolver.number.val().all();
        self.moves.next = self.valid.val() & self.has_room.val();
        Signals::link(self.search.request.val(), &mut self.request);
        if self.search.request.is_in_memory.val() {
            self.moves.next = self.resolver.ends.val();
            self.request.finding.context.next = self.search.request.finding.context.val() + self.resolver.number.val();
            self.request.finding.fresh.next = self.resolver.is_new.val();
            self.request.finding.found.next = self.is_present.val() & !self.search.request.finding.known.val();
            self.request.finding.full.next = self.search.request.finding.known.val() & !self.is_present.val();
        }
    }
}
