//! Steps through the passes of each message.

use weir_bitstreams::feed::{FRAME_BITS, OFFSET_BITS, PASSES};
use weir_bitstreams::settings::feed::Pass;
use weir_bitstreams::{Engine, Link};
use weir_rtl::prelude::*;

use crate::fabric::Bus;
use crate::feed::NUMBER_BITS;
use crate::feed::cutter::Step;
use crate::feed::store::{ADDRESS_BITS, Descriptor};

bundle! {
    /// The settings of these names.
    struct Entry<R>(engine: &Engine) {
        first_byte: Word<R> = OFFSET_BITS,
        last_step: Word<R> = OFFSET_BITS - 3,
        tid: Word<R> = Link::new(engine).tid_bits,
        is_tick: Flag<R>,
        is_last: Flag<R>,
    }
}

bundle! {
    /// All of a beat but its words.
    pub struct Origin<R>(engine: &Engine) {
        pass: Word<R> = address_bits(PASSES),
        tid: Word<R> = Link::new(engine).tid_bits,
        is_tick: Flag<R>,
        is_error: Flag<R>,
        frame: Word<R> = FRAME_BITS,
        number: Word<R> = NUMBER_BITS,
    }
}

module! {
    /// Gives a step a cycle, with no pause between passes or messages, and its `address` a cycle later. Costs a LUT RAM
    /// of the passes.
    pub struct Passes(engine: &Engine) {
        pub clear: Flag<In>,
        /// Writes a `Pass`.
        pub bus: Bus<In>,
        pub head: Descriptor<In>,
        pub has_head: Flag<In>,
        pub pop: Flag<Out>,
        /// Completes one beat more, which is an error.
        pub fails: Flag<In>,
        /// A beat may be completed.
        pub has_room: Flag<In>,
        pub step: Step<Out>,
        pub address: Word<Out> = ADDRESS_BITS,
        /// The beat of this `origin` has had its last step.
        pub completes: Flag<Out>,
        pub origin: Origin<Out> = Origin::new(engine),
        pub is_idle: Flag<Out>,

        entries: Memory<Entry<In>, Entry<Out>> = Memory::distributed(PASSES, Entry::new(engine), Entry::new(engine)),
        is_busy: Flag<Control>,
        message: Descriptor<Reg>,
        number: Word<Control> = OFFSET_BITS - 3,
        offset: Word<Local> = ADDRESS_BITS,
        reading: Word<Reg> = ADDRESS_BITS,
        ends_pass: Flag<Local>,
        has_failed: Flag<Control>,
        /// Where the fields of a `Pass` lie in its word.
        _at: Vec<usize> = Pass::new(engine).fields().iter().map(|field| field.offset as usize).collect::<Vec<_>>(),
    }
}

impl Logic for Passes {
    #[hdl_gen]
    fn update(&mut self) {
        self.entries.write.next = self.bus.write.val();
        self.entries.write_address.next = self.bus.part.val();
        self.entries.write_data.first_byte.next = self.bus.data.val() >> self._at[0];
        self.entries.write_data.last_step.next = self.bus.data.val() >> self._at[1];
        self.entries.write_data.tid.next = self.bus.data.val() >> self._at[2];
        self.entries.write_data.is_tick.next = self.bus.data.val().get_bit(self._at[3]);
        self.entries.write_data.is_last.next = self.bus.data.val().get_bit(self._at[4]);
        self.entries.read_address.next = self.message.pass.val();

        self.step.valid.next = self.is_busy.val() & self.has_room.val();
        self.step.pass.next = self.message.pass.val();
        self.step.number.next = self.number.val();
        self.offset.next = self.number.val();
        self.reading.next =
            self.message.start.val() + self.entries.read_data.first_byte.val() + (self.offset.val() << 3);
        self.address.next = self.reading.val();

        self.ends_pass.next = self.step.valid.val() & (self.number.val() == self.entries.read_data.last_step.val());
        self.number.next = self.number.val() + self.step.valid.val();
        if self.ends_pass.val() {
            self.number.next = 0.into();
            self.message.pass.next = self.message.pass.val() + 1;
        }
        if !self.is_busy.val() | (self.ends_pass.val() & self.entries.read_data.is_last.val()) {
            self.pop.next = self.has_head.val();
            self.is_busy.next = self.has_head.val();
            if self.has_head.val() {
                Signals::link(self.head.val(), &mut self.message);
            }
        }

        self.origin.is_error.next =
            self.fails.val() & !self.has_failed.val() & !self.is_busy.val() & self.has_room.val();
        self.has_failed.next = self.has_failed.val() | self.origin.is_error.val();
        self.completes.next = self.ends_pass.val() | self.origin.is_error.val();
        self.origin.pass.next = self.message.pass.val();
        self.origin.tid.next = self.entries.read_data.tid.val();
        self.origin.is_tick.next = self.entries.read_data.is_tick.val();
        self.origin.frame.next = self.message.frame.val();
        self.origin.number.next = self.message.number.val();
        self.is_idle.next = !self.is_busy.val() & (self.has_failed.val() | !self.fails.val());
        if self.clear.val() {
            self.is_busy.next = false;
            self.number.next = 0.into();
            self.has_failed.next = false;
        }
    }
}
