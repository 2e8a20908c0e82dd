//! Gives out contexts, and reads them back when a window closes.
//!
//! A pane is the time between two neighbouring edges of windows. A key gets a new context in each pane where it has a
//! row, so contexts lie in a ring in the order of their first rows, and those of one key are linked forward. Without
//! windows there is one pane for ever, and a context is freed only if its key expires or a row closes it.

use weir_bitstreams::settings::{LIFE_BITS, POSITION_BITS};
use weir_bitstreams::{Engine, share_start};
use weir_rtl::prelude::*;

use super::context_ring::ContextRing;
use super::hash_table::Place;
use super::shape::TableShape;
use super::sweep::Sweep;
use super::window_scan::{Link, Record, WindowContext, WindowScan};
use crate::fabric::Bus;
use crate::probes::{Gauge, field_path};

module! {
    /// Gives each key a context in each pane where it has a row, and lists a window's contexts when it closes. The
    /// contexts of the window's oldest slide are then free. Each share has a range of the RAMs, and numbers its contexts from 0.
    ///
    /// A row a cycle, answered within the cycle. A closing window takes a cycle for each context, and one for each that
    /// the search for the next key passes over. Costs about 70 bits of block RAM for each context.
    pub struct Panes(engine: &Engine, context_bits: u32, shape: TableShape, shares: usize) {
        pub bus: Bus<In>,
        /// Frees all contexts.
        pub clear: Flag<In>,
        /// The share whose window edge is being passed. It must be steady until a cycle after a scan.
        pub edge_share: Word<In> = address_bits(shares),
        /// Its later rows are in the next pane.
        pub new_pane: Flag<In>,
        /// They are in the next slide.
        pub new_slide: Flag<In>,
        /// For each share: no context is in use.
        pub empty: Vec<Flag<Out>> = many(shares, |_| Flag::default()),
        /// For each share: a window has rows of later slides than its first.
        pub overlaps: Vec<Flag<Out>> = many(shares, |_| Flag::default()),

        /// The share of the row that arrives in the next cycle.
        pub next_share: Word<In> = address_bits(shares),
        /// A row needs its context. None may come during a scan, or for two cycles after.
        pub arrives: Flag<In>,
        /// The hash table has the row's key, with `value`.
        pub present: Flag<In>,
        /// The key's latest context, and above it that context's mark.
        pub value: Word<In> = context_bits + 1,
        /// The hash table has the key, or room for it, at `place`.
        pub has_place: Flag<In>,
        pub place: Place<In> = Place::new(shape),
        /// The row's context.
        pub context: Word<Out> = context_bits,
        /// The row is its key's last. For each share: it has such rows.
        pub closes: Flag<In>,
        pub has_closing_rows: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        /// So the hash table must remove the key.
        pub releases: Flag<Out>,
        /// The row's context is new. Unless the row closes it, the hash table must store `new_value`.
        pub is_fresh: Flag<Out>,
        pub allocates: Flag<Out>,
        pub new_value: Word<Out> = context_bits + 1,
        /// The row needs a new context, and there is no room.
        pub full: Flag<Out>,
        /// The most contexts that its share has had in use at once, in this window.
        pub in_use_by_row: Word<Out> = context_bits + 1,

        /// Starts a scan of the oldest window of `edge_share`.
        pub close: Flag<In>,
        /// The scan may go on in this cycle.
        pub has_room: Flag<In>,
        /// The scan has not finished.
        pub scanning: Flag<Out>,
        /// A context of the closing window.
        pub sent: WindowContext<Out> = WindowContext::new(context_bits),
        /// Where that context's key lies in the hash table.
        pub sent_place: Place<Out> = Place::new(shape),
        /// That key has no later context, so the hash table must remove it.
        pub removes: Flag<Out>,

        /// For each share: its keys expire, so each row leaves its `stamp` in its context.
        pub expires: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        pub stamp: Word<In> = POSITION_BITS,
        /// The contexts of `edge_share` that are in use.
        pub in_use: Word<Out> = context_bits + 1,
        /// Starts a [`Sweep`] of them. No row may come until two cycles after it.
        pub sweeps: Flag<In>,
        pub now: Word<In> = POSITION_BITS,
        pub life: Word<In> = LIFE_BITS,
        pub sweeping: Flag<Out>,
        /// The hash table must remove the key at `evicted`.
        pub evicts: Flag<Out>,
        pub evicted: Place<Out> = Place::new(shape),

        records: Memory<Record<In>, Record<Out>> = Memory::block(
            1 << context_bits,
            Record::new(context_bits, shape),
            Record::new(context_bits, shape),
        ),
        links: Memory<Link<In>, Link<Out>> =
            Memory::block(1 << context_bits, Link::new(context_bits), Link::new(context_bits)),
        rings: Vec<ContextRing> = many(shares, |_| ContextRing::new(engine, context_bits)),
        starts: Vec<Word<Fixed>> =
            many(shares, |share| Word::fixed(context_bits, share_start(1 << context_bits, share) as u64)),
        share: Word<Reg> = address_bits(shares),
        start: Word<Local> = context_bits,
        /// That of the share's ring, picked a cycle ahead since the longest path starts here.
        vacant: Word<Reg> = context_bits,
        /// It has just gone on the stack, above `covered`, too late for the RAM to show that link.
        has_released: Flag<Reg>,
        covered: Word<Reg> = context_bits,
        next_vacant: Word<Local> = context_bits,
        latest: Word<Local> = context_bits,
        between: Word<Local> = context_bits,
        needs_context: Flag<Local>,
        wide_context: Word<Local> = context_bits + 1,

        scan: WindowScan = WindowScan::new(context_bits, shape),
        sweep: Sweep = Sweep::new(context_bits, shape),
        /// The row only renews its stamp.
        renews: Flag<Local>,
        scanned: Word<Local> = context_bits,
        /// The contexts that the scan has found to be in no later window.
        expired: Word<Control> = context_bits + 1,
        /// `removes`, a cycle later, since it comes at the end of the longest path.
        removed: Flag<Control>,
        _context_bits: usize = context_bits as usize,
    }
}

impl Panes {
    /// The contexts in use.
    pub fn gauges(shares: usize) -> Vec<Gauge> {
        (0..shares).map(|share| ContextRing::gauge().within(&field_path!(Panes => rings[share]))).collect()
    }
}

impl Logic for Panes {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.rings.len() {
            Signals::link(self.bus.val(), &mut self.rings[i].bus);
            self.rings[i].part.next = i.into();
            self.rings[i].clear.next = self.clear.val();
            self.empty[i].next = !self.rings[i].keys.val().any();
            self.overlaps[i].next = self.rings[i].overlap.val().any();
            self.rings[i].allocates.next = self.allocates.val() & (self.share.val() == i);
            self.rings[i].is_new_key.next = !self.present.val();
            self.rings[i].link.next = self.links.read_data.successor.val();
            if self.has_released.val() {
                self.rings[i].link.next = self.covered.val();
            }
            self.rings[i].released.next = self.sweep.context.val();
            self.rings[i].expired.next = self.expired.val();
            if self.edge_share.val() == i {
                self.rings[i].new_pane.next = self.new_pane.val();
                self.rings[i].new_slide.next = self.new_slide.val();
                self.rings[i].releases.next = self.sweep.frees.val() & self.expires[i].val();
                self.rings[i].removes.next = self.removed.val();
                self.rings[i].frees.next = !self.scanning.val() & self.expired.val().any();
            }
            if self.releases.val() & (self.share.val() == i) {
                self.rings[i].releases.next = true;
                self.rings[i].released.next = self.latest.val();
            }
        }

        // A row needs a new context unless its key's latest is in this pane.
        self.share.next = self.next_share.val();
        self.latest.next = self.value.val();
        self.between.next =
            (self.vacant.val() + !self.latest.val()) & self.rings[self.share.val().index()].last_context.val();
        self.renews.next = self.arrives.val() & self.present.val() & self.expires[self.share.val().index()].val();
        self.releases.next = self.arrives.val() & self.present.val() & self.closes.val();
        self.needs_context.next = self.arrives.val()
            & (!self.present.val()
                | (!self.expires[self.share.val().index()].val()
                    & !self.has_closing_rows[self.share.val().index()].val()
                    & (self.between.val() >= self.rings[self.share.val().index()].in_pane.val())));
        self.full.next =
            self.needs_context.val() & (!self.has_place.val() | self.rings[self.share.val().index()].full.val());
        self.in_use_by_row.next = self.rings[self.share.val().index()].touched.val();
        self.is_fresh.next = self.needs_context.val() & !self.full.val();
        self.allocates.next = self.is_fresh.val() & !self.closes.val();
        self.context.next = self.latest.val();
        if self.is_fresh.val() {
            self.context.next = self.vacant.val();
        }
        self.next_vacant.next = self.rings[self.next_share.val().index()].vacant.val();
        if self.allocates.val() & (self.next_share.val() == self.share.val()) {
            self.next_vacant.next = self.rings[self.share.val().index()].next_vacant.val();
        }
        if self.releases.val() & (self.next_share.val() == self.share.val()) {
            self.next_vacant.next = self.latest.val();
        }
        self.has_released.next = self.releases.val() & (self.next_share.val() == self.share.val());
        self.covered.next = self.vacant.val();
        self.vacant.next = self.next_vacant.val();
        self.links.read.next = true;
        self.links.read_address.next = self.next_vacant.val() | self.starts[self.next_share.val().index()].val();

        // Record the new context, and link the key's latest to it.
        self.start.next = self.starts[self.share.val().index()].val();
        self.wide_context.next = self.vacant.val();
        self.new_value.next = self.wide_context.val().replace_bit(self._context_bits, !self.links.read_data.mark.val());
        self.records.write.next = self.allocates.val();
        self.records.write_address.next = self.vacant.val() | self.start.val();
        Signals::link(self.place.val(), &mut self.records.write_data.place);
        self.records.write_data.slide.next = self.rings[self.share.val().index()].slide.val();
        self.records.write_data.follows.next = self.present.val();
        self.records.write_data.between.next = self.between.val();
        self.records.write_data.mark.next = !self.links.read_data.mark.val();
        self.links.write.next = (self.allocates.val() & self.present.val()) | self.releases.val();
        self.links.write_address.next = self.latest.val() | self.start.val();
        self.links.write_data.successor.next = self.vacant.val();
        self.links.write_data.mark.next = self.value.val().get_bit(self._context_bits);

        if self.expires[self.share.val().index()].val() {
            self.records.write_data.slide.next = self.stamp.val();
            self.records.write_data.follows.next = false;
        }
        if self.renews.val() {
            self.records.write.next = true;
            self.records.write_address.next = self.latest.val() | self.start.val();
        }

        // While a window closes, the scan has both read ports.
        self.scanning.next = self.scan.scanning.val();
        self.scan.clear.next = self.clear.val();
        self.scan.start.next = self.close.val();
        self.scan.has_room.next = self.has_room.val();
        self.scan.last_context.next = self.rings[self.edge_share.val().index()].last_context.val();
        self.scan.oldest.next = self.rings[self.edge_share.val().index()].oldest.val();
        self.scan.keys.next = self.rings[self.edge_share.val().index()].keys.val();
        self.scan.oldest_slide.next = self.rings[self.edge_share.val().index()].slide.val()
            - self.rings[self.edge_share.val().index()].overlap.val();
        self.scanned.next = self.scan.read_address.val() | self.starts[self.edge_share.val().index()].val();
        self.records.read.next = self.scan.read.val();
        self.records.read_address.next = self.scanned.val();
        if self.close.val() | self.scanning.val() {
            self.links.read.next = self.scan.read.val();
            self.links.read_address.next = self.scanned.val();
        }
        Signals::link(self.records.read_data.val(), &mut self.scan.record);
        Signals::link(self.links.read_data.val(), &mut self.scan.link);
        Signals::link(self.scan.sent.val(), &mut self.sent);
        Signals::link(self.records.read_data.place.val(), &mut self.sent_place);
        self.removes.next = self.scan.expires.val() & self.sent.last.val();
        self.removed.next = self.removes.val() & !self.clear.val();

        // Once the scan is over, the ring frees what it found expired.
        if !self.scanning.val() | self.clear.val() {
            self.expired.next = 0.into();
        } else if self.scan.expires.val() {
            self.expired.next = self.expired.val() + 1;
        }

        // A sweep has the records to itself, and stacks the contexts that it frees.
        self.in_use.next = self.rings[self.edge_share.val().index()].used.val();
        self.sweep.clear.next = self.clear.val();
        self.sweep.start.next = self.sweeps.val();
        self.sweep.count.next = self.rings[self.edge_share.val().index()].touched.val();
        self.sweep.now.next = self.now.val();
        self.sweep.life.next = self.life.val();
        self.sweeping.next = self.sweep.sweeping.val();
        Signals::link(self.records.read_data.val(), &mut self.sweep.record);
        self.evicts.next = self.sweep.frees.val();
        Signals::link(self.sweep.place.val(), &mut self.evicted);
        if self.sweep.read.val() {
            self.records.read.next = true;
            self.records.read_address.next =
                self.sweep.read_address.val() | self.starts[self.edge_share.val().index()].val();
        }
        if self.sweep.frees.val() {
            self.records.write.next = true;
            self.records.write_address.next =
                self.sweep.context.val() | self.starts[self.edge_share.val().index()].val();
            self.records.write_data.follows.next = true;
            self.links.write.next = true;
            self.links.write_address.next = self.sweep.context.val() | self.starts[self.edge_share.val().index()].val();
            self.links.write_data.successor.next = self.rings[self.edge_share.val().index()].vacant.val();
        }
    }
}
