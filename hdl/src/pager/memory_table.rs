//! The keys for which the chip has no room: a chained hash table in memory.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::bucket_fetch::BucketFetch;
use super::entries::Entries;
use super::entry::Search;
use super::entry_fetch::EntryFetch;
use super::entry_scan::{EntryScan, Scan, ScanAnswer};
use super::request::{DEPTH, Request};
use super::search_end::SearchEnd;
use super::table_reads::{TABLE_NOTE_BITS, TableReads};
use crate::fabric::Bus;
use crate::keys::{Key, TableShape};
use crate::memory::{BeatRead, BeatWrite, beat};
use crate::probes::{Gauge, field_path};

module! {
    /// Gives each request whose key is in memory its context, and passes all others on, in order. A key stays until its
    /// window closes. The stages have FIFOs between them, so that many buckets and entries are in flight at once.
    ///
    /// A request a cycle, with a latency of 3. A key in memory takes about 4 cycles and two reads, and a new one two writes.
    pub struct MemoryTable(engine: &Engine, shape: TableShape, shares: usize) {
        pub bus: Bus<In>,
        /// Forgets all keys and requests.
        pub clear: Flag<In>,
        /// `entry` joins the requests, with `key` if that is in memory.
        pub push: Flag<In>,
        pub entry: Request<In>,
        pub key: Key<In> = Key::new(shape),
        /// Neither kind may pass [`DEPTH`]: the requests in the first FIFO, and the keys.
        pub level: Word<Out> = count_bits(DEPTH),
        pub searches: Word<Out> = count_bits(DEPTH),
        /// All writes are answered.
        pub is_settled: Flag<Out>,
        /// The next stage has a place, and `exit` takes it.
        pub has_room: Flag<In>,
        pub exit_valid: Flag<Out>,
        pub exit: Request<Out>,

        pub scan: Scan<In>,
        pub scanned: ScanAnswer<Out> = ScanAnswer::new(shape),

/// The ports of a [`BeatPort`](crate::memory::BeatPort).
        pub read: BeatRead<Out>,
        pub read_note: Word<Out> = TABLE_NOTE_BITS,
        pub read_ready: Flag<In>,
        pub arrives: Flag<In>,
        pub arrived_note: Word<In> = TABLE_NOTE_BITS,
        pub data: Vec<Word<In>> = beat(),
        pub write: BeatWrite<Out>,
        pub write_ready: Flag<In>,
        pub written: Flag<In>,

        requests: Fifo<Request<In>, Request<Out>> = Fifo::new(DEPTH, Request::new(), Request::new()).transient(),
        buckets: BucketFetch,
        /// Before each later stage.
        queues: Vec<Fifo<Search<In>, Search<Out>>> = many(2, |_| Fifo::new(DEPTH, Search::new(), Search::new()).transient()),
        fetch: EntryFetch,
        last: SearchEnd = SearchEnd::new(shape),
        scanner: EntryScan,
        entries: Entries = Entries::new(engine, shares),
        reads: TableReads = TableReads::new(4),
    }
}

impl MemoryTable {
    /// Each share's keys.
    pub fn gauges(shares: usize) -> Vec<Gauge> {
        (0..shares).map(|share| Gauge::new(field_path!(MemoryTable => entries / counts[share]))).collect()
    }
}

impl Logic for MemoryTable {
    #[hdl_gen]
    fn update(&mut self) {
        self.requests.clear.next = self.clear.val();
        self.requests.push.next = self.push.val();
        Signals::link(self.entry.val(), &mut self.requests.push_data);
        self.level.next = self.requests.level.val();
        self.last.starts.next = self.push.val() & self.entry.is_in_memory.val();
        Signals::link(self.key.val(), &mut self.last.key);
        self.searches.next = self.last.searches.val();

        self.buckets.clear.next = self.clear.val();
        self.buckets.valid.next = self.requests.has_head.val() & !self.queues[0].full.val();
        Signals::link(self.requests.head.val(), &mut self.buckets.request);
        self.buckets.oldest.next = self.entries.oldest.val();
        self.requests.pop.next = self.buckets.moves.val();
        self.queues[0].clear.next = self.clear.val();
        self.queues[0].push.next = self.buckets.moves.val();
        Signals::link(self.buckets.search.val(), &mut self.queues[0].push_data);

        self.fetch.clear.next = self.clear.val();
        self.fetch.valid.next = self.queues[0].has_head.val() & !self.queues[1].full.val();
        Signals::link(self.queues[0].head.val(), &mut self.fetch.entering);
        self.fetch.arrives.next = self.reads.is_bucket.val();
        self.fetch.pointer.next = self.reads.pointer.val();
        self.fetch.count.next = self.entries.counts[self.queues[0].head.request.share.val().index()].val();
        self.fetch.unanswered.next = self.entries.unanswered.val();
        self.queues[0].pop.next = self.fetch.moves.val();
        self.queues[1].clear.next = self.clear.val();
        self.queues[1].push.next = self.fetch.moves.val();
        Signals::link(self.fetch.search.val(), &mut self.queues[1].push_data);

        self.last.clear.next = self.clear.val();
        self.last.valid.next = self.queues[1].has_head.val();
        Signals::link(self.queues[1].head.val(), &mut self.last.search);
        self.last.has_room.next = self.has_room.val();
        self.last.is_fetched.next = self.reads.is_entry.val();
        Signals::link(self.data.val(), &mut self.last.data);
        self.last.arrives.next = self.reads.is_for_first.val();
        self.last.pointer.next = self.reads.pointer.val();
        self.last.count.next = self.entries.counts[self.entries.share.val().index()].val();
        self.last.is_full.next = self.entries.is_full.val();
        self.is_settled.next = !self.entries.unanswered.val().any();
        self.last.is_settled.next = self.is_settled.val();
        self.last.inserted.next = self.entries.inserted.val();
        self.queues[1].pop.next = self.last.moves.val();
        self.exit_valid.next = self.last.moves.val();
        Signals::link(self.last.request.val(), &mut self.exit);

        Signals::link(self.bus.val(), &mut self.entries.bus);
        self.entries.clear.next = self.clear.val();
        self.entries.share.next = self.queues[1].head.request.share.val();
        self.entries.ticket.next = self.last.ticket.val();
        self.entries.inserts.next = self.last.inserts.val();
        Signals::link(self.last.entry.val(), &mut self.entries.entry);
        self.entries.bucket.next = self.queues[1].head.request.bucket.val();
        Signals::link(self.entries.write.val(), &mut self.write);
        self.entries.write_ready.next = self.write_ready.val();
        self.entries.written.next = self.written.val();

        // A scan keeps the count of the entries that it is to read.
        self.scanner.clear.next = self.clear.val();
        self.scanner.close.next = self.scan.close.val();
        self.scanner.closing.next = self.scan.share.val();
        self.scanner.count.next = self.entries.counts[self.scan.share.val().index()].val();
        self.scanner.on_chip.next = self.scan.on_chip.val();
        self.scanner.may_send.next = self.scan.may_send.val() & self.last.has_fetched.val();
        self.scanned.scanning.next = self.scanner.scanning.val();
        self.scanned.sends.next = self.scanner.sends.val();
        self.last.scans.next = self.scanner.sends.val();
        self.scanned.context.next = self.scanner.context.val();
        Signals::link(self.last.fetched_key.val(), &mut self.scanned.key);
        for i in 0..self.entries.forgets.len() {
            self.entries.forgets[i].next = self.scan.close.val() & (self.scan.share.val() == i);
        }

        // Later stages go first, so that what is in flight drains.
        Signals::link(self.last.read.val(), &mut self.reads.offers[0]);
        Signals::link(self.scanner.read.val(), &mut self.reads.offers[1]);
        Signals::link(self.fetch.read.val(), &mut self.reads.offers[2]);
        Signals::link(self.buckets.read.val(), &mut self.reads.offers[3]);
        self.last.read_ready.next = self.reads.readies[0].val();
        self.scanner.read_ready.next = self.reads.readies[1].val();
        self.fetch.read_ready.next = self.reads.readies[2].val();
        self.buckets.read_ready.next = self.reads.readies[3].val();
        Signals::link(self.reads.read.val(), &mut self.entries.wanted);
        Signals::link(self.entries.read.val(), &mut self.read);
        self.read_note.next = self.reads.note.val();
        self.reads.read_ready.next = self.read_ready.val();
        self.reads.arrives.next = self.arrives.val();
        self.reads.arrived_note.next = self.arrived_note.val();
        Signals::link(self.data.val(), &mut self.reads.data);
    }
}
