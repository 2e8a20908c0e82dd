//! Finds the contexts whose keys have expired.

use weir_bitstreams::settings::{LIFE_BITS, stamp_bits};
use weir_rtl::prelude::*;

use super::hash_table::Place;
use super::shape::TableShape;
use super::window_scan::Record;

module! {
    /// Reads the record of each context that has ever been given out. There `slide` is the stamp of the key's latest
    /// row, unless the context is free already.
    ///
    /// A context a cycle, and 3 cycles more. Costs a counter and a subtractor.
    pub struct Sweep(context_bits: u32, shape: TableShape) {
        /// Abandons the sweep.
        pub clear: Flag<In>,
        /// Starts a sweep of the first `count` contexts, of which there must be one.
        pub start: Flag<In>,
        pub count: Word<In> = context_bits + 1,
        /// A key has expired if its stamp is more than `life` before `now`. Both must be steady.
        pub now: Word<In> = stamp_bits(context_bits),
        pub life: Word<In> = LIFE_BITS,
        /// The sweep has not finished.
        pub sweeping: Flag<Out>,
        /// Asks for the `record` of the context `read_address`, in the next cycle.
        pub read: Flag<Out>,
        pub read_address: Word<Out> = context_bits,
        pub record: Record<In> = Record::new(context_bits, shape),
        /// The key of `context`, at `place` in the hash table, has expired.
        pub frees: Flag<Out>,
        pub context: Word<Out> = context_bits,
        pub place: Place<Out> = Place::new(shape),

        reading: Flag<Control>,
        at: Word<Reg> = context_bits,
        judging: Flag<Control>,
        judged: Word<Reg> = context_bits,
        freeing: Flag<Control>,
        freed: Word<Reg> = context_bits,
        freed_place: Place<Reg> = Place::new(shape),
    }
}

impl Logic for Sweep {
    #[hdl_gen]
    fn update(&mut self) {
        self.sweeping.next = self.reading.val() | self.judging.val() | self.freeing.val();
        self.read.next = self.reading.val();
        self.read_address.next = self.at.val();
        if self.start.val() {
            self.reading.next = true;
            self.at.next = self.count.val() - 1;
        } else if self.reading.val() {
            self.reading.next = self.at.val().any();
            self.at.next = self.at.val() - 1;
            self.judged.next = self.at.val();
        }

        self.judging.next = self.reading.val();
        self.freeing.next = self.judging.val()
            & !self.record.is_free.val()
            & ((self.now.val() - self.record.slide.val()) > self.life.val());
        if self.judging.val() {
            self.freed.next = self.judged.val();
            Signals::link(self.record.place.val(), &mut self.freed_place);
        }
        self.frees.next = self.freeing.val();
        self.context.next = self.freed.val();
        Signals::link(self.freed_place.val(), &mut self.place);

        if self.clear.val() {
            self.reading.next = false;
            self.judging.next = false;
            self.freeing.next = false;
        }
    }
}
