//! The contexts of one share of a key table.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::{Grouping, POSITION_BITS, Paging, Sliding};
use weir_bitstreams::word::PART_BITS;
use weir_rtl::prelude::*;

use super::pane_ring::Slides;
use crate::fabric::{Bus, settings};
use crate::probes::{Gauge, field_path};

settings! { RingSettings(Grouping) { words: last_context, overlap; } }
settings! { SlideSettings(Sliding) { words: step, prefix; } }

bundle! {
    /// Where a share's contexts stand.
    pub struct Ring<R>(context_bits: u32) {
        /// The highest context that may be given out: a power of two, less one.
        last_context: Word<R> = context_bits,
        /// The context to give out next.
        vacant: Word<R> = context_bits,
        /// How many keys have a context.
        keys: Word<R> = context_bits + 1,
        /// The contexts that are in use, and those together with the stack.
        used: Word<R> = context_bits + 1,
        touched: Word<R> = context_bits + 1,
        /// The number of the present slide, and how many slides start within a window, after its own.
        slide: Word<R> = POSITION_BITS,
        overlap: Word<R> = POSITION_BITS,
        slides: Slides<R> = Slides::new(context_bits),
    }
}

module! {
    /// Counts the contexts of one share, which are given out in a ring and freed from its oldest on. Those that a sweep
    /// or a row frees lie anywhere. They form a linked stack, and are given out first.
    ///
    /// The outputs follow the inputs by a cycle. Costs seven counters.
    pub struct ContextRing(engine: &Engine, context_bits: u32) {
        pub bus: Bus<In>,
        /// The number of the share.
        pub part: Word<In> = PART_BITS,
        /// Frees all contexts.
        pub clear: Flag<In>,
        pub state: Ring<Out> = Ring::new(context_bits),

        /// The context to give out after `vacant`.
        pub next_vacant: Word<Out> = context_bits,
        /// All contexts are in use.
        pub full: Flag<Out>,
        /// `vacant` is given out.
        pub allocates: Flag<In>,
        /// With `allocates`: its key has no other context.
        pub is_new_key: Flag<In>,
        /// A key loses its last context.
        pub removes: Flag<In>,
        /// The oldest `expired` contexts are free again.
        pub frees: Flag<In>,
        pub expired: Word<In> = context_bits + 1,
        /// The context `released` is free again, and goes on the stack. Its link must name the old `vacant`.
        pub releases: Flag<In>,
        pub released: Word<In> = context_bits,
        /// With `allocates`: the link of `vacant`.
        pub link: Word<In> = context_bits,
        /// Later rows are in the next pane.
        pub new_pane: Flag<In>,
        /// Later rows are in the next slide.
        pub new_slide: Flag<In>,

        /// How many contexts the present pane has.
        pub in_pane: Word<Out> = context_bits + 1,

        settings: RingSettings = RingSettings::new(&Grouping::new(engine)),
        sliding: SlideSettings = SlideSettings::new(&Sliding::new(engine)),
        first_offset: Word<Reg> = context_bits,
        offset: Word<Control> = context_bits,
        /// It is not cut to the ring, so a table without windows may be given more room even when it is full.
        head: Word<Control> = context_bits,
        in_use: Word<Control> = context_bits + 1,
        top: Word<Reg> = context_bits,
        stacked: Word<Control> = context_bits + 1,
        has_stack: Flag<Control>,
        pane_count: Word<Control> = context_bits + 1,
        key_count: Word<Control> = context_bits + 1,
        slide_count: Word<Control> = POSITION_BITS,
        _sliding_part: usize = Paging::FIRST_PART,
    }
}

impl ContextRing {
    /// The contexts in use.
    pub fn gauge() -> Gauge {
        Gauge::new(field_path!(ContextRing => in_use))
    }
}

impl Logic for ContextRing {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self.part.val();
        self.state.last_context.next = self.settings.last_context.val();
        self.state.overlap.next = self.settings.overlap.val();
        self.state.vacant.next = self.head.val() & self.state.last_context.val();
        self.next_vacant.next = (self.head.val() + 1) & self.state.last_context.val();
        if self.has_stack.val() {
            self.state.vacant.next = self.top.val();
            self.next_vacant.next = self.link.val();
            if self.stacked.val() == 1 {
                self.next_vacant.next = self.head.val() & self.state.last_context.val();
            }
        }
        self.state.used.next = self.in_use.val();
        self.state.touched.next = self.in_use.val() + self.stacked.val();
        self.full.next = self.in_use.val() > self.state.last_context.val();
        self.in_pane.next = self.pane_count.val();
        self.state.keys.next = self.key_count.val();
        self.state.slide.next = self.slide_count.val();

        if self.frees.val() {
            self.in_use.next = self.in_use.val() - self.expired.val();
            // Each tumbling window numbers its contexts from 0, so a small one stays within the cache's lines.
            if self.in_use.val() == self.expired.val() {
                self.head.next = 0.into();
            }
        }
        if self.allocates.val() {
            if self.has_stack.val() {
                self.top.next = self.link.val();
                self.stacked.next = self.stacked.val() - 1;
                self.has_stack.next = self.stacked.val() != 1;
            } else {
                self.head.next = self.head.val() + 1;
            }
            self.in_use.next = self.in_use.val() + 1;
            self.pane_count.next = self.pane_count.val() + 1;
            self.key_count.next = self.key_count.val() + self.is_new_key.val();
        }
        if self.releases.val() {
            self.top.next = self.released.val();
            self.stacked.next = self.stacked.val() + 1;
            self.has_stack.next = true;
            self.in_use.next = self.in_use.val() - 1;
        }
        if self.removes.val() {
            self.key_count.next = self.key_count.val() - 1;
        }
        if self.new_pane.val() {
            self.pane_count.next = 0.into();
        }
        self.slide_count.next = self.slide_count.val() + self.new_slide.val();

        // A block of panes starts with the first key.
        Signals::link(self.bus.val(), &mut self.sliding.bus);
        self.sliding.part.next = self.part.val() + self._sliding_part;
        self.first_offset.next = self.sliding.prefix.val() - self.sliding.step.val();
        self.state.slides.has_rings.next = self.sliding.step.val().any();
        self.state.slides.step.next = self.sliding.step.val();
        self.state.slides.prefix.next = self.sliding.prefix.val();
        self.state.slides.first.next = self.first_offset.val();
        self.state.slides.present.next = self.offset.val();
        if self.new_pane.val() {
            self.offset.next = self.offset.val() - self.sliding.step.val();
            if !self.offset.val().any() | !self.key_count.val().any() {
                self.offset.next = self.first_offset.val();
            }
        }

        if self.clear.val() {
            self.offset.next = 0.into();
            self.head.next = 0.into();
            self.in_use.next = 0.into();
            self.stacked.next = 0.into();
            self.has_stack.next = false;
            self.pane_count.next = 0.into();
            self.key_count.next = 0.into();
        }
    }
}
