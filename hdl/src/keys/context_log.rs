//! What a key table remembers of each context, and the two passes over that.

use weir_bitstreams::settings::{LIFE_BITS, POSITION_BITS};
use weir_rtl::prelude::*;

use super::context_ring::Ring;
use super::hash_table::Place;
use super::key_list::{KeyList, NewKey};
use super::shape::TableShape;
use super::sweep::Sweep;
use super::window_scan::{Link, Record, WindowContext, WindowScan};

bundle! {
    /// The orders for a pass over a share's contexts. No row may come until two cycles after it.
    pub struct Review<R>() {
        /// Starts a [`WindowScan`] of the oldest window, which may go on while there `has_room`.
        close: Flag<R>,
        has_room: Flag<R>,
        /// With `close`: that window ends here. Otherwise only a pane does, and the keys have rings.
        ends: Flag<R>,
        /// Starts a [`Sweep`], with its ports of these names.
        sweeps: Flag<R>,
        now: Word<R> = POSITION_BITS,
        life: Word<R> = LIFE_BITS,
    }
}

bundle! {
    /// What such a pass finds.
    pub struct Findings<R>(context_bits: u32, shape: TableShape) {
        /// It has not finished.
        scanning: Flag<R>,
        sweeping: Flag<R>,
        /// A context of the closing window, and where its key lies in the hash table.
        sent: WindowContext<R> = WindowContext::new(context_bits),
        sent_place: Place<R> = Place::new(shape),
        /// That key has no later context, so the hash table must remove it.
        removes: Flag<R>,
        /// The key at `evicted` has expired, so likewise.
        evicts: Flag<R>,
        evicted: Place<R> = Place::new(shape),
    }
}

module! {
    /// Holds a [`Record`] and a [`Link`] for each context, and the list of keys. A pass has them to itself.
    ///
    /// A write of each and a read of a link every cycle. Costs about 70 bits of block RAM for each context.
    pub struct ContextLog(context_bits: u32, shape: TableShape, shares: usize) {
        /// Abandons the pass.
        pub clear: Flag<In>,
        /// Writes `new_record` at the address `recorded`, and `new_link` at `linked`.
        pub records: Flag<In>,
        pub recorded: Word<In> = context_bits,
        pub new_record: Record<In> = Record::new(context_bits, shape),
        pub links: Flag<In>,
        pub linked: Word<In> = context_bits,
        pub new_link: Link<In> = Link::new(context_bits),
        /// The ports of its [`KeyList`].
        pub new_key: NewKey<In> = NewKey::new(context_bits, shares),
        pub is_listing: Flag<Out>,
        /// `link` is the one at `wanted`, a cycle later.
        pub wanted: Word<In> = context_bits,
        pub link: Link<Out> = Link::new(context_bits),

        /// The share that a pass is for, its first address, and its contexts.
        pub share: Word<In> = address_bits(shares),
        pub start: Word<In> = context_bits,
        pub ring: Ring<In> = Ring::new(context_bits),
        pub review: Review<In>,
        pub findings: Findings<Out> = Findings::new(context_bits, shape),
        /// The contexts that the scan has found to be in no later window. It is zeroed a cycle after the scan.
        pub expired: Word<Out> = context_bits + 1,
        /// `removes`, a cycle later, since it comes at the end of the longest path.
        pub removed: Flag<Out>,
        /// A key has expired, and has no other context than `freed`, whose link now names the ring's `vacant`.
        pub frees: Flag<Out>,
        pub freed: Word<Out> = context_bits,

        record_ram: Memory<Record<In>, Record<Out>> = Memory::block(
            1 << context_bits,
            Record::new(context_bits, shape),
            Record::new(context_bits, shape),
        ),
        link_ram: Memory<Link<In>, Link<Out>> =
            Memory::block(1 << context_bits, Link::new(context_bits), Link::new(context_bits)),
        list: KeyList = KeyList::new(context_bits, shares),
        scan: WindowScan = WindowScan::new(context_bits, shape),
        sweep: Sweep = Sweep::new(context_bits, shape),
        expired_count: Word<Control> = context_bits + 1,
        has_removed: Flag<Control>,
    }
}

impl Logic for ContextLog {
    #[hdl_gen]
    fn update(&mut self) {
        self.record_ram.write.next = self.records.val();
        self.record_ram.write_address.next = self.recorded.val();
        Signals::link(self.new_record.val(), &mut self.record_ram.write_data);
        self.link_ram.write.next = self.links.val();
        self.link_ram.write_address.next = self.linked.val();
        Signals::link(self.new_link.val(), &mut self.link_ram.write_data);
        self.link_ram.read.next = true;
        self.link_ram.read_address.next = self.wanted.val();
        Signals::link(self.link_ram.read_data.val(), &mut self.link);

        // While a window closes, the scan has both read ports.
        self.findings.scanning.next = self.scan.scanning.val();
        self.scan.clear.next = self.clear.val();
        self.scan.start.next = self.review.close.val();
        self.scan.has_room.next = self.review.has_room.val();
        Signals::link(self.list.first.val(), &mut self.scan.first);
        self.scan.ends.next = self.review.ends.val();
        Signals::link(self.ring.slides.val(), &mut self.scan.slides);
        self.list.clear.next = self.clear.val();
        Signals::link(self.new_key.val(), &mut self.list.new_key);
        self.is_listing.next = self.list.busy.val();
        self.list.share.next = self.share.val();
        self.list.starts.next = self.review.close.val();
        self.list.read.next = self.scan.reads_key.val();
        self.list.context.next = self.scan.read_address.val();
        Signals::link(self.list.following.val(), &mut self.scan.following);
        self.list.relists.next = self.scan.relists.val();
        Signals::link(self.scan.relisted.val(), &mut self.list.relisted);
        self.scan.keys.next = self.ring.keys.val();
        self.scan.oldest_slide.next = self.ring.slide.val() - self.ring.overlap.val();
        self.record_ram.read.next = self.scan.read.val();
        self.record_ram.read_address.next = self.scan.read_address.val() | self.start.val();
        if self.review.close.val() | self.scan.scanning.val() {
            self.link_ram.read.next = self.scan.read.val();
            self.link_ram.read_address.next = self.scan.read_address.val() | self.start.val();
        }
        Signals::link(self.record_ram.read_data.val(), &mut self.scan.record);
        Signals::link(self.link_ram.read_data.val(), &mut self.scan.link);
        Signals::link(self.scan.sent.val(), &mut self.findings.sent);
        Signals::link(self.record_ram.read_data.place.val(), &mut self.findings.sent_place);
        self.findings.removes.next = self.scan.expires.val() & self.scan.sent.last.val();
        self.has_removed.next = self.findings.removes.val() & !self.clear.val();
        self.removed.next = self.has_removed.val();
        self.expired.next = self.expired_count.val();
        if !self.scan.scanning.val() | self.clear.val() {
            self.expired_count.next = 0.into();
        } else if self.scan.expires.val() & !self.ring.slides.has_rings.val() {
            self.expired_count.next = self.expired_count.val() + 1;
        }

        // A sweep stacks the contexts that it frees, and so does a scan of keys with rings.
        self.sweep.clear.next = self.clear.val();
        self.sweep.start.next = self.review.sweeps.val();
        self.sweep.count.next = self.ring.touched.val();
        self.sweep.now.next = self.review.now.val();
        self.sweep.life.next = self.review.life.val();
        Signals::link(self.record_ram.read_data.val(), &mut self.sweep.record);
        self.findings.sweeping.next = self.sweep.sweeping.val();
        self.findings.evicts.next = self.sweep.frees.val();
        Signals::link(self.sweep.place.val(), &mut self.findings.evicted);
        self.frees.next = self.sweep.frees.val();
        self.freed.next = self.sweep.context.val();
        if self.ring.slides.has_rings.val() {
            self.frees.next = self.has_removed.val();
            self.freed.next = self.scan.relisted.context.val();
        }
        if self.sweep.read.val() {
            self.record_ram.read.next = true;
            self.record_ram.read_address.next = self.sweep.read_address.val() | self.start.val();
        }
        if self.sweep.frees.val() {
            self.record_ram.write.next = true;
            self.record_ram.write_address.next = self.sweep.context.val() | self.start.val();
            self.record_ram.write_data.is_free.next = true;
        }
        if self.frees.val() {
            self.link_ram.write.next = true;
            self.link_ram.write_address.next = self.freed.val() | self.start.val();
            self.link_ram.write_data.successor.next = self.ring.vacant.val();
        }
    }
}
