//! From a key to its context.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BUCKET_BITS, CONTEXT_BITS};
use weir_rtl::prelude::*;

use super::context_log::Review;
use super::hash::Key;
use super::hash_table::{HashTable, TABLE_CYCLES};
use super::in_flight::{InFlight, Intent, LOOKUP_CYCLES};
use super::key_gather::KeyGather;
use super::panes::Panes;
use super::shape::{context_bits, shape};
use super::window_tokens::WindowTokens;
use crate::fabric::{Bus, Token, TokenDelay};
use crate::pager::{Request, Scan, ScanAnswer};
use crate::probes::{Gauge, field_path};

bundle! {
    /// What has come of one lookup.
    pub struct Lookup<R>(engine: &Engine, table: usize) {
        valid: Flag<R>,
        request: Request<R>,
        /// To be added to the request's context, where keys have rings of panes.
        offset: Word<R> = context_bits(engine, table),
        token: Token<R> = Token::new(engine),
        key: Key<R> = Key::new(shape(engine, table)),
        /// The key was only looked for, and is not there.
        is_absent: Flag<R>,
        /// The contexts that its share has ever had in use at once.
        in_use: Word<R> = CONTEXT_BITS,
    }
}

module! {
    /// The pipeline of a key table. It finds the context of each row's key, or that there is no room for it. When a window
    /// closes it sends a token for each context.
    ///
    /// A lookup a cycle, never stalled, with a latency of 8. Costs a [`HashTable`] and [`Panes`].
    pub struct ContextLookup(engine: &Engine, table: usize, shares: usize) {
        pub bus: Bus<In>,
        /// Forgets the tokens in flight and frees all contexts.
        pub clear: Flag<In>,
        /// Empties the hash table.
        pub renew: Flag<In>,
        /// The token enters, with its last lookup.
        pub entry_valid: Flag<In>,
        pub entry: Token<In> = Token::new(engine),
        pub intent: Intent<In> = Intent::new(shares),
        /// For each share: it has rows that are their key's last.
        pub has_closing_rows: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        /// Its key lies in the probes' slots.
        pub is_probe: Flag<In>,
        pub exit: Lookup<Out> = Lookup::new(engine, table),
        /// For each share: it must get no new key.
        pub is_closed: Vec<Flag<In>> = many(shares, |_| Flag::default()),

        /// No token is in flight.
        pub drained: Flag<Out>,
        /// For each share: no context is in use.
        pub empty: Vec<Flag<Out>> = many(shares, |_| Flag::default()),
        /// For each share: a window has rows of later slides than its first.
        pub overlaps: Vec<Flag<Out>> = many(shares, |_| Flag::default()),
        /// The share whose window edge is being passed.
        pub edge_share: Word<In> = address_bits(shares),
        /// Its keys have rings of panes.
        pub has_rings: Flag<Out>,
        /// Its later rows are in the next pane.
        pub new_pane: Flag<In>,
        /// They are in the next slide.
        pub new_slide: Flag<In>,
        /// While `drained`: closes its oldest window, on behalf of the token on `entry`, or frees its expired keys.
        pub review: Review<In>,
        /// With `close`: the window's end.
        pub end_time: Word<In> = engine.width(),
        /// That window has contexts left to send. No token may enter.
        pub scanning: Flag<Out>,
        /// One of them takes a place at the exit.
        pub reserve: Flag<Out>,
        /// The same window's keys in memory, which come last.
        pub scan: Scan<Out>,
        pub scanned: ScanAnswer<In> = ScanAnswer::new(shape(engine, table)),

        /// The ports of [`Panes`] for keys that expire.
        pub expires: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        pub in_use: Word<Out> = context_bits(engine, table) + 1,
        pub sweeping: Flag<Out>,

        gather: KeyGather = KeyGather::new(engine, shape(engine, table), shares),
        in_flight: InFlight = InFlight::new(shares),
        sideband: TokenDelay = TokenDelay::new(engine, LOOKUP_CYCLES),
        keys: HashTable = HashTable::new(shape(engine, table)),
        panes: Panes = Panes::new(engine, context_bits(engine, table), shape(engine, table), shares),
        hashes: Delay<Word<In>, Word<Out>> = Delay::new(TABLE_CYCLES, Word::new(BUCKET_BITS), Word::new(BUCKET_BITS)),
        windows: WindowTokens = WindowTokens::new(engine, table, shape(engine, table), shares),
    }
}

impl ContextLookup {
    /// The contexts in use.
    pub fn gauges(shares: usize) -> Vec<Gauge> {
        Panes::gauges(shares).into_iter().map(|gauge| gauge.within(&field_path!(ContextLookup => panes))).collect()
    }
}

impl Logic for ContextLookup {
    #[hdl_gen]
    fn update(&mut self) {
        self.drained.next = !self.sideband.busy.val() & !self.windows.busy.val() & !self.panes.is_listing.val();
        self.has_rings.next = self.panes.has_rings.val();
        Signals::link(self.panes.empty.val(), &mut self.empty);
        Signals::link(self.panes.overlaps.val(), &mut self.overlaps);

        // The token waits while its key goes through the hash to the table.
        Signals::link(self.intent.val(), &mut self.in_flight.entering);
        self.in_flight.entering.overflows.next = self.intent.overflows.val() & self.entry_valid.val();
        self.sideband.entry_valid.next = self.entry_valid.val();
        Signals::link(self.entry.val(), &mut self.sideband.entry);
        Signals::link(self.bus.val(), &mut self.gather.bus);
        Signals::link(self.entry.cells.val(), &mut self.gather.cells);
        self.gather.is_probe.next = self.is_probe.val();
        self.gather.share.next = self.intent.share.val();
        self.keys.share.next = self.in_flight.hashed_share.val();
        self.keys.renew.next = self.renew.val();
        self.keys.find.next = self.in_flight.is_hashed.val();
        Signals::link(self.gather.key.val(), &mut self.keys.key);
        Signals::link(self.gather.buckets.val(), &mut self.keys.buckets);

        // The panes turn the table's answer into a context.
        Signals::link(self.bus.val(), &mut self.panes.bus);
        self.panes.next_share.next = self.in_flight.next_share.val();
        self.panes.edge_share.next = self.edge_share.val();
        self.panes.new_pane.next = self.new_pane.val();
        self.panes.new_slide.next = self.new_slide.val();
        self.panes.arrives.next = self.in_flight.answered.adds.val();
        self.panes.present.next = self.keys.present.val();
        self.panes.value.next = self.keys.value.val();
        self.panes.has_place.next =
            self.keys.has_place.val() & !self.is_closed[self.in_flight.answered.share.val().index()].val();
        Signals::link(self.keys.place.val(), &mut self.panes.place);
        self.panes.closes.next = self.in_flight.answered.closes.val();
        Signals::link(self.has_closing_rows.val(), &mut self.panes.has_closing_rows);
        self.keys.discard.next = self.panes.releases.val();
        self.keys.store.next = self.panes.allocates.val();
        self.keys.new_value.next = self.panes.new_value.val();

        self.exit.valid.next = self.exit.request.has_token.val() | self.in_flight.answered.continues.val();
        self.exit.request.has_token.next = self.sideband.exit_valid.val();
        self.exit.request.share.next = self.in_flight.answered.share.val();
        self.exit.request.finding.context.next = self.panes.context.val();
        self.exit.offset.next = self.panes.offset.val();
        self.exit.request.finding.known.next = self.panes.arrives.val();
        self.exit.request.finding.fresh.next = self.panes.is_fresh.val();
        self.exit.request.finding.found.next =
            self.in_flight.answered.finds.val() & !self.panes.arrives.val() & self.keys.present.val();
        self.exit.request.finding.full.next = self.panes.full.val();
        self.exit.request.finding.overflows.next = self.in_flight.answered.overflows.val();
        self.hashes.entry.next = self.gather.wide_hash.val();
        self.exit.request.bucket.next = self.hashes.exit.val();
        Signals::link(self.keys.answer.val(), &mut self.exit.key);
        self.exit.is_absent.next =
            self.in_flight.answered.finds.val() & !self.panes.arrives.val() & !self.keys.present.val();
        self.exit.in_use.next = self.panes.in_use_by_row.val();
        Signals::link(self.sideband.exit.val(), &mut self.windows.entry);
        Signals::link(self.windows.exit.val(), &mut self.exit.token);
        if self.windows.valid.val() {
            Signals::link(self.windows.request.val(), &mut self.exit.request);
            self.exit.offset.next = self.windows.offset.val();
        }

        // A closing window's contexts fetch their keys, and become tokens.
        Signals::link(self.review.val(), &mut self.panes.review);
        self.scanning.next = self.panes.findings.scanning.val() | self.scanned.scanning.val();
        self.reserve.next = self.panes.findings.sent.valid.val();
        Signals::link(self.bus.val(), &mut self.windows.bus);
        self.windows.share.next = self.edge_share.val();
        Signals::link(self.review.val(), &mut self.windows.review);
        self.windows.end_time.next = self.end_time.val();
        self.windows.sequence.next = self.entry.sequence.val();
        Signals::link(self.panes.findings.val(), &mut self.windows.findings);
        self.windows.has_rings.next = self.panes.has_rings.val();
        self.keys.fetch.next = self.windows.fetch.val();
        self.keys.remove.next = self.windows.remove.val();
        Signals::link(self.windows.fetch_place.val(), &mut self.keys.fetch_place);
        Signals::link(self.keys.answer.val(), &mut self.windows.key);
        Signals::link(self.gather.used.val(), &mut self.windows.used);
        self.scan.close.next = self.review.close.val();
        self.scan.share.next = self.edge_share.val();
        self.scan.on_chip.next = self.panes.in_use.val();
        self.scan.may_send.next =
            self.review.has_room.val() & !self.panes.findings.scanning.val() & !self.windows.busy.val();
        Signals::link(self.scanned.val(), &mut self.windows.scanned);

        Signals::link(self.expires.val(), &mut self.panes.expires);
        self.panes.stamp.next = self.in_flight.answered.stamp.val();
        self.in_use.next = self.panes.in_use.val();
        self.sweeping.next = self.panes.findings.sweeping.val();

        if self.clear.val() {
            self.panes.clear.next = true;
            self.sideband.clear.next = true;
            self.windows.clear.next = true;
            self.in_flight.clear.next = true;
        }
    }
}
