//! From a key to its context.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BUCKET_BITS, CONTEXT_BITS};
use weir_bitstreams::settings::{LIFE_BITS, POSITION_BITS};
use weir_rtl::prelude::*;

use super::hash::Key;
use super::hash_table::{HashTable, TABLE_CYCLES};
use super::key_gather::{GATHER_CYCLES, KeyGather};
use super::panes::Panes;
use super::shape::{context_bits, shape};
use super::window_tokens::WindowTokens;
use crate::fabric::{Bus, Token, TokenDelay};
use crate::pager::{Request, Scan, ScanAnswer};
use crate::probes::{Gauge, field_path};

pub const LOOKUP_CYCLES: usize = GATHER_CYCLES + TABLE_CYCLES;

bundle! {
    /// What has come of one lookup.
    pub struct Lookup<R>(engine: &Engine, table: usize) {
        valid: Flag<R>,
        request: Request<R>,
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
        /// The token has a lookup, but stays for another.
        pub continues: Flag<In>,
        /// Whose lookup it is.
        pub share: Word<In> = address_bits(shares),
        /// The token's key is looked for.
        pub finds: Flag<In>,
        /// Its key is also added, if it is new.
        pub adds: Flag<In>,
        /// With `adds`: it is its key's last row.
        pub closes: Flag<In>,
        /// For each share: it has such rows.
        pub has_closing_rows: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        /// Its key lies in the probes' slots.
        pub is_probe: Flag<In>,
        /// It becomes an overflow error.
        pub overflows: Flag<In>,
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
        /// Its later rows are in the next pane.
        pub new_pane: Flag<In>,
        /// They are in the next slide.
        pub new_slide: Flag<In>,
        /// While `drained`: closes its oldest window, on behalf of the token on `entry`.
        pub close: Flag<In>,
        /// With `close`: the window's end.
        pub end_time: Word<In> = engine.width(),
        /// That window has contexts left to send. No token may enter.
        pub scanning: Flag<Out>,
        /// There is a place for one of them.
        pub has_room: Flag<In>,
        /// One of them takes that place.
        pub reserve: Flag<Out>,
        /// The same window's keys in memory, which come last.
        pub scan: Scan<Out>,
        pub scanned: ScanAnswer<In> = ScanAnswer::new(shape(engine, table)),

        /// The ports of [`Panes`] for keys that expire. `stamp` comes with the lookup.
        pub expires: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        pub stamp: Word<In> = POSITION_BITS,
        pub in_use: Word<Out> = context_bits(engine, table) + 1,
        pub sweeps: Flag<In>,
        pub now: Word<In> = POSITION_BITS,
        pub life: Word<In> = LIFE_BITS,
        pub sweeping: Flag<Out>,

        stamps: Delay<Word<In>, Word<Out>> = Delay::new(LOOKUP_CYCLES, Word::new(POSITION_BITS), Word::new(POSITION_BITS)),
        gather: KeyGather = KeyGather::new(engine, shape(engine, table), shares),
        /// A bit for each cycle of the lookup.
        finding: Word<Control> = LOOKUP_CYCLES as u32,
        adding: Word<Control> = LOOKUP_CYCLES as u32,
        closing: Word<Reg> = LOOKUP_CYCLES as u32,
        continuing: Word<Control> = LOOKUP_CYCLES as u32,
        overflowing: Word<Control> = LOOKUP_CYCLES as u32,
        owners: Vec<Word<Reg>> = many(LOOKUP_CYCLES, |_| Word::new(address_bits(shares))),
        sideband: TokenDelay = TokenDelay::new(engine, LOOKUP_CYCLES),
        keys: HashTable = HashTable::new(shape(engine, table)),
        panes: Panes = Panes::new(engine, context_bits(engine, table), shape(engine, table), shares),
        hashes: Delay<Word<In>, Word<Out>> = Delay::new(TABLE_CYCLES, Word::new(BUCKET_BITS), Word::new(BUCKET_BITS)),
        windows: WindowTokens = WindowTokens::new(engine, table, shape(engine, table), shares),
        _hashed: usize = GATHER_CYCLES - 1,
        _answered: usize = LOOKUP_CYCLES - 1,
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
        self.drained.next = !self.sideband.busy.val() & !self.windows.busy.val();
        Signals::link(self.panes.empty.val(), &mut self.empty);
        Signals::link(self.panes.overlaps.val(), &mut self.overlaps);

        // The token waits while its key goes through the hash to the table.
        self.finding.next = (self.finding.val() << 1) | self.finds.val();
        self.adding.next = (self.adding.val() << 1) | self.adds.val();
        self.closing.next = (self.closing.val() << 1) | self.closes.val();
        self.continuing.next = (self.continuing.val() << 1) | self.continues.val();
        self.overflowing.next = (self.overflowing.val() << 1) | (self.overflows.val() & self.entry_valid.val());
        self.owners[0].next = self.share.val();
        for i in 1..self.owners.len() {
            self.owners[i].next = self.owners[i - 1].val();
        }
        self.sideband.entry_valid.next = self.entry_valid.val();
        Signals::link(self.entry.val(), &mut self.sideband.entry);
        Signals::link(self.bus.val(), &mut self.gather.bus);
        Signals::link(self.entry.cells.val(), &mut self.gather.cells);
        self.gather.is_probe.next = self.is_probe.val();
        self.gather.share.next = self.share.val();
        self.keys.share.next = self.owners[self._hashed].val();
        self.keys.renew.next = self.renew.val();
        self.keys.find.next = self.finding.val().get_bit(self._hashed);
        Signals::link(self.gather.key.val(), &mut self.keys.key);
        Signals::link(self.gather.buckets.val(), &mut self.keys.buckets);

        // The panes turn the table's answer into a context.
        Signals::link(self.bus.val(), &mut self.panes.bus);
        self.panes.next_share.next = self.owners[self._answered - 1].val();
        self.panes.edge_share.next = self.edge_share.val();
        self.panes.new_pane.next = self.new_pane.val();
        self.panes.new_slide.next = self.new_slide.val();
        self.panes.arrives.next = self.adding.val().get_bit(self._answered);
        self.panes.present.next = self.keys.present.val();
        self.panes.value.next = self.keys.value.val();
        self.panes.has_place.next =
            self.keys.has_place.val() & !self.is_closed[self.owners[self._answered].val().index()].val();
        Signals::link(self.keys.place.val(), &mut self.panes.place);
        self.panes.closes.next = self.closing.val().get_bit(self._answered);
        Signals::link(self.has_closing_rows.val(), &mut self.panes.has_closing_rows);
        self.keys.discard.next = self.panes.releases.val();
        self.keys.store.next = self.panes.allocates.val();
        self.keys.new_value.next = self.panes.new_value.val();

        self.exit.valid.next = self.exit.request.has_token.val() | self.continuing.val().get_bit(self._answered);
        self.exit.request.has_token.next = self.sideband.exit_valid.val() | self.windows.valid.val();
        self.exit.request.share.next = self.owners[self._answered].val();
        self.exit.request.finding.context.next = self.panes.context.val();
        self.exit.request.finding.known.next = self.panes.arrives.val();
        self.exit.request.finding.fresh.next = self.panes.is_fresh.val();
        self.exit.request.finding.found.next = self.finding.val().get_bit(self._answered) & self.keys.present.val();
        self.exit.request.finding.full.next = self.panes.full.val();
        self.exit.request.finding.overflows.next = self.overflowing.val().get_bit(self._answered);
        self.hashes.entry.next = self.gather.wide_hash.val();
        self.exit.request.bucket.next = self.hashes.exit.val();
        Signals::link(self.keys.answer.val(), &mut self.exit.key);
        self.exit.is_absent.next =
            self.finding.val().get_bit(self._answered) & !self.panes.arrives.val() & !self.keys.present.val();
        self.exit.in_use.next = self.panes.in_use_by_row.val();
        Signals::link(self.sideband.exit.val(), &mut self.windows.entry);
        Signals::link(self.windows.exit.val(), &mut self.exit.token);
        if self.windows.valid.val() {
            self.exit.request.share.next = self.windows.exit_share.val();
            self.exit.request.finding.context.next = self.windows.context.val();
            self.exit.request.vacates.next = true;
        }

        // A closing window's contexts fetch their keys, and become tokens.
        self.panes.close.next = self.close.val();
        self.panes.has_room.next = self.has_room.val();
        self.scanning.next = self.panes.scanning.val() | self.scanned.scanning.val();
        self.reserve.next = self.panes.sent.valid.val();
        Signals::link(self.bus.val(), &mut self.windows.bus);
        self.windows.share.next = self.edge_share.val();
        self.windows.close.next = self.close.val();
        self.windows.end_time.next = self.end_time.val();
        self.windows.sequence.next = self.entry.sequence.val();
        Signals::link(self.panes.sent.val(), &mut self.windows.sent);
        Signals::link(self.panes.sent_place.val(), &mut self.windows.place);
        self.windows.removes.next = self.panes.removes.val();
        self.keys.fetch.next = self.windows.fetch.val();
        self.keys.remove.next = self.windows.remove.val();
        Signals::link(self.windows.fetch_place.val(), &mut self.keys.fetch_place);
        Signals::link(self.keys.answer.val(), &mut self.windows.key);
        Signals::link(self.gather.used.val(), &mut self.windows.used);
        self.scan.close.next = self.close.val();
        self.scan.share.next = self.edge_share.val();
        self.scan.on_chip.next = self.panes.in_use.val();
        self.scan.may_send.next = self.has_room.val() & !self.panes.scanning.val() & !self.windows.busy.val();
        Signals::link(self.scanned.val(), &mut self.windows.scanned);

        Signals::link(self.expires.val(), &mut self.panes.expires);
        self.stamps.entry.next = self.stamp.val();
        self.panes.stamp.next = self.stamps.exit.val();
        self.in_use.next = self.panes.in_use.val();
        self.panes.sweeps.next = self.sweeps.val();
        self.panes.now.next = self.now.val();
        self.panes.life.next = self.life.val();
        self.sweeping.next = self.panes.sweeping.val();
        if self.panes.evicts.val() {
            self.keys.fetch.next = true;
            self.keys.remove.next = true;
            Signals::link(self.panes.evicted.val(), &mut self.keys.fetch_place);
        }

        if self.clear.val() {
            self.panes.clear.next = true;
            self.sideband.clear.next = true;
            self.windows.clear.next = true;
            self.finding.next = 0.into();
            self.adding.next = 0.into();
            self.continuing.next = 0.into();
            self.overflowing.next = 0.into();
        }
    }
}
