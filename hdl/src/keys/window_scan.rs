//! Lists the contexts of a closing window.

use weir_bitstreams::settings::{POSITION_BITS, stamp_bits};
use weir_rtl::prelude::*;

use super::hash_table::Place;
use super::pane_ring::{PaneRing, Slides};
use super::shape::TableShape;

bundle! {
    /// What is known of a context when it is given out.
    pub struct Record<R>(context_bits: u32, shape: TableShape) {
        place: Place<R> = Place::new(shape),
        /// The slide of its latest row, or where keys expire that row's stamp.
        slide: Word<R> = stamp_bits(context_bits),
        /// A sweep has freed it.
        is_free: Flag<R>,
        /// The context has a successor once its link has the same mark, so a new context need not wipe the link.
        mark: Flag<R>,
    }
}

bundle! {
    /// The next context of the same key.
    pub struct Link<R>(context_bits: u32) {
        successor: Word<R> = context_bits,
        mark: Flag<R>,
    }
}

bundle! {
    /// A key in the list of a share's keys. The latest to have come is the last.
    pub struct Listed<R>(context_bits: u32) {
        /// Its oldest context.
        context: Word<R> = context_bits,
        /// A scan has met it, and one at the end of a block has.
        is_known: Flag<R>,
        has_suffixes: Flag<R>,
    }
}

bundle! {
    /// One context of a closing window.
    pub struct WindowContext<R>(context_bits: u32) {
        valid: Flag<R>,
        context: Word<R> = context_bits,
        /// The last of its key's.
        last: Flag<R>,
        /// With a ring of panes: which of the key's it is, and that it holds nothing yet.
        offset: Word<R> = context_bits,
        is_empty: Flag<R>,
    }
}

module! {
    /// Goes through the list of keys. It sends each of a key's contexts in turn, or if they have rings those that a
    /// [`PaneRing`] names. The keys that stay are listed again as it goes.
    ///
    /// A context a cycle. Costs a few registers of a context.
    pub struct WindowScan(context_bits: u32, shape: TableShape) {
        /// Abandons the scan.
        pub clear: Flag<In>,
        /// Starts a scan. There must be a key.
        pub start: Flag<In>,
        /// The scan may go on in this cycle.
        pub has_room: Flag<In>,
        /// With `start`: the first key, and how many there are.
        pub first: Listed<In> = Listed::new(context_bits),
        pub keys: Word<In> = context_bits + 1,
        /// With `start`: the number of the window's first slide, and that the window ends here.
        pub oldest_slide: Word<In> = POSITION_BITS,
        pub ends: Flag<In>,
        pub slides: Slides<In> = Slides::new(context_bits),
        /// The scan has not finished.
        pub scanning: Flag<Out>,
        /// Asks for the `record` and the `link` of the context `read_address`, from the next cycle on.
        pub read: Flag<Out>,
        pub read_address: Word<Out> = context_bits,
        pub record: Record<In> = Record::new(context_bits, shape),
        pub link: Link<In> = Link::new(context_bits),
        /// That context is a key's first, so it also asks for the key that is `following`.
        pub reads_key: Flag<Out>,
        pub following: Listed<In> = Listed::new(context_bits),
        /// The next context of the window.
        pub sent: WindowContext<Out> = WindowContext::new(context_bits),
        /// That context is in no later window.
        pub expires: Flag<Out>,
        /// The key `relisted` goes to the end of the new list.
        pub relists: Flag<Out>,
        pub relisted: Listed<Out> = Listed::new(context_bits),

        active: Flag<Control>,
        /// The key, with the context that the RAMs show.
        at: Listed<Reg> = Listed::new(context_bits),
        keys_left: Word<Reg> = context_bits + 1,
        closing_slide: Word<Reg> = stamp_bits(context_bits),
        may_expire: Flag<Reg>,
        /// The key that has been sent last, as it stays in the list.
        stays: Flag<Control>,
        staying: Listed<Reg> = Listed::new(context_bits),
        is_first: Flag<Reg>,
        has_stayed: Flag<Reg>,
        stays_already: Flag<Local>,
        ring: PaneRing = PaneRing::new(context_bits),
    }
}

impl Logic for WindowScan {
    #[hdl_gen]
    fn update(&mut self) {
        self.scanning.next = self.active.val();
        Signals::link(self.slides.val(), &mut self.ring.slides);
        self.ring.is_known.next = self.at.is_known.val();
        self.ring.has_suffixes.next = self.at.has_suffixes.val();
        self.ring.moves.next = self.sent.valid.val();
        self.ring.restarts.next = self.reads_key.val();

        self.sent.valid.next = self.active.val() & self.has_room.val();
        self.sent.context.next = self.at.context.val();
        self.sent.last.next = self.record.mark.val() != self.link.mark.val();
        if self.slides.has_rings.val() {
            self.sent.last.next = self.ring.last.val();
            self.sent.offset.next = self.ring.offset.val();
            self.sent.is_empty.next = self.ring.is_empty.val();
        }
        self.expires.next =
            self.sent.valid.val() & self.may_expire.val() & (self.record.slide.val() == self.closing_slide.val());

        // A key stays with the first of its contexts that does. That is known late in the cycle, so it is told in the next.
        self.stays.next =
            self.sent.valid.val() & !self.expires.val() & !self.has_stayed.val() & !self.stays_already.val();
        self.stays_already.next = self.stays.val() & !self.is_first.val();
        self.has_stayed.next = (self.has_stayed.val() | self.stays_already.val()) & !self.reads_key.val();
        self.is_first.next = self.reads_key.val();
        self.staying.context.next = self.at.context.val();
        self.staying.is_known.next = true;
        self.staying.has_suffixes.next = self.at.has_suffixes.val() | self.ring.ends_block.val();
        self.relists.next = self.stays.val();
        Signals::link(self.staying.val(), &mut self.relisted);

        // Follow a key's links to their end, and then go to the next key.
        self.reads_key.next = self.start.val() | (self.sent.valid.val() & self.sent.last.val());
        self.read.next = self.reads_key.val() | (self.sent.valid.val() & !self.slides.has_rings.val());
        self.read_address.next = self.link.successor.val();
        if self.start.val() {
            self.active.next = true;
            Signals::link(self.first.val(), &mut self.at);
            self.read_address.next = self.first.context.val();
            self.keys_left.next = self.keys.val();
            self.closing_slide.next = self.oldest_slide.val();
            self.may_expire.next = self.ends.val();
        } else if self.reads_key.val() {
            Signals::link(self.following.val(), &mut self.at);
            self.read_address.next = self.following.context.val();
            self.keys_left.next = self.keys_left.val() - 1;
            self.active.next = self.keys_left.val() != 1;
        } else if self.read.val() {
            self.at.context.next = self.link.successor.val();
        }
        if self.clear.val() {
            self.active.next = false;
            self.stays.next = false;
        }
    }
}
