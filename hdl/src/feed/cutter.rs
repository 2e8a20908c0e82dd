//! Cuts one field out of a message.

use weir_bitstreams::Engine;
use weir_bitstreams::feed::{OFFSET_BITS, PASSES};
use weir_bitstreams::settings::feed::Cut;
use weir_rtl::prelude::*;

use crate::fabric::Bus;

bundle! {
    /// The settings of these names.
    struct Format<R>() {
        offset: Word<R> = OFFSET_BITS,
        bytes: Word<R> = 4,
        is_signed: Flag<R>,
        is_little: Flag<R>,
        is_text: Flag<R>,
        is_symmetric: Flag<R>,
    }
}

bundle! {
    /// Eight bytes of a message.
    pub struct Step<R>() {
        valid: Flag<R>,
        pass: Word<R> = address_bits(PASSES),
        /// In its pass, from 0.
        number: Word<R> = OFFSET_BITS - 3,
    }
}

module! {
    /// Makes one word of each pass's beat. The bytes of a field lie in different lanes, so each lane keeps its own, and
    /// one crossbar then puts them in order. `value` shows two cycles after the pass's last step.
    ///
    /// A step a cycle. Costs that crossbar, a comparator, and a LUT RAM of its settings.
    pub struct Cutter(engine: &Engine) {
        /// Writes a `Cut`, whose pass is in the low bits of `part`.
        pub bus: Bus<In>,
        pub step: Step<In>,
        pub bytes: Vec<Word<In>> = many(8, |_| Word::new(8)),
        /// A bit for each of them that is a space or a NUL.
        pub blanks: Word<In> = 8,
        pub value: Word<Out> = engine.width(),
        /// The pass of `value`.
        pub checked_pass: Word<In> = address_bits(PASSES),
        /// It is out of range, or text that is not ASCII.
        pub fault: Flag<Out>,

        formats: Memory<Format<In>, Format<Out>> = Memory::distributed(PASSES, Format::new(), Format::new()),
        limits: Memory<Word<In>, Word<Out>> = Memory::distributed(PASSES, Word::new(64), Word::new(64)),
        format: Format<Reg>,
        raw: Vec<Word<Reg>> = many(8, |_| Word::new(8)),
        is_blank: Vec<Flag<Reg>> = many(8, |_| Flag::default()),
        lanes: Vec<Word<Local>> = many(8, |_| Word::new(3)),
        length: Word<Local> = 4,
        last_lane: Word<Local> = 3,
        sign_lane: Word<Local> = 3,
        is_negative: Flag<Local>,
        sources: Vec<Word<Local>> = many(8, |_| Word::new(3)),
        ordered: Vec<Word<Reg>> = many(8, |_| Word::new(8)),
        is_character: Vec<Flag<Reg>> = many(8, |_| Flag::default()),
        negative: Flag<Reg>,
        symmetric: Flag<Reg>,
        joined: Vec<Word<Local>> = many(9, |_| Word::new(64)),
        magnitude: Word<Local> = 64,
        /// Where the fields of a `Cut` lie in its first word.
        _at: Vec<usize> = Cut::new(engine).fields().iter().map(|field| field.offset as usize).collect::<Vec<_>>(),
    }
}

impl Logic for Cutter {
    #[hdl_gen]
    fn update(&mut self) {
        self.formats.write.next = self.bus.write.val() & !self.bus.index.val().any();
        self.formats.write_address.next = self.bus.part.val();
        self.formats.write_data.offset.next = self.bus.data.val() >> self._at[0];
        self.formats.write_data.bytes.next = self.bus.data.val() >> self._at[1];
        self.formats.write_data.is_signed.next = self.bus.data.val().get_bit(self._at[2]);
        self.formats.write_data.is_little.next = self.bus.data.val().get_bit(self._at[3]);
        self.formats.write_data.is_text.next = self.bus.data.val().get_bit(self._at[4]);
        self.formats.write_data.is_symmetric.next = self.bus.data.val().get_bit(self._at[5]);
        self.limits.write.next = self.bus.write.val() & self.bus.index.val().any();
        self.limits.write_address.next = self.bus.part.val();
        self.limits.write_data.next = self.bus.data.val();

        // Lanes before the field's first take their byte a step later.
        self.formats.read_address.next = self.step.pass.val();
        if self.step.valid.val() {
            Signals::link(self.formats.read_data.val(), &mut self.format);
            for i in 0..8 {
                if self.step.number.val()
                    == (self.formats.read_data.offset.val() >> 3) + ((self.formats.read_data.offset.val() & 7) > i)
                {
                    self.raw[i].next = self.bytes[i].val();
                    self.is_blank[i].next = self.blanks.val().get_bit(i);
                }
            }
        }

        // Trim it, and put its bytes in order, the lowest first.
        for i in 0..8 {
            self.lanes[i].next = self.format.offset.val() + i;
            if (self.format.bytes.val() > i)
                & !(self.format.is_text.val() & self.is_blank[self.lanes[i].val().index()].val())
            {
                self.length.next = (i + 1).into();
                self.last_lane.next = self.lanes[i].val();
            }
        }
        self.sign_lane.next = self.format.offset.val();
        if self.format.is_little.val() {
            self.sign_lane.next = self.format.offset.val() + self.format.bytes.val() - 1;
        }
        self.is_negative.next = self.format.is_signed.val() & self.raw[self.sign_lane.val().index()].val().get_bit(7);
        for i in 0..8 {
            self.sources[i].next = self.last_lane.val() - i;
            if self.format.is_little.val() {
                self.sources[i].next = self.lanes[i].val();
            }
            self.is_character[i].next = self.format.is_text.val() & (self.length.val() > i);
            self.ordered[i].next = 0.into();
            if self.length.val() > i {
                self.ordered[i].next = self.raw[self.sources[i].val().index()].val();
            } else if self.is_negative.val() {
                self.ordered[i].next = 255.into();
            }
        }
        self.negative.next = self.is_negative.val();
        self.symmetric.next = self.format.is_symmetric.val();

        // Check it.
        self.limits.read_address.next = self.checked_pass.val();
        self.magnitude.next = self.joined[8].val();
        if self.negative.val() {
            self.magnitude.next = !self.joined[8].val();
        }
        self.fault.next = (self.magnitude.val() > self.limits.read_data.val())
            | (self.negative.val() & self.symmetric.val() & (self.magnitude.val() == self.limits.read_data.val()));
        for i in 0..8 {
            self.joined[i + 1].next = (self.joined[i].val() << 8) | self.ordered[7 - i].val();
            if self.is_character[i].val() & (self.ordered[i].val().get_bit(7) | !self.ordered[i].val().any()) {
                self.fault.next = true;
            }
        }
        self.value.next = self.joined[8].val();
    }
}
