//! Words on a serial line, as [`crate::frame`] lays them out.

use weir_rtl::prelude::*;

use crate::frame::WORD_BYTES;

module! {
    /// Samples each bit in its middle. `frame_start` pulses after a frame's first byte, and `word_valid` after a word's
    /// last.
    pub struct Receiver {
        /// The clock cycles in one bit of the line.
        pub bit_cycles: Word<In> = 16,
        pub rx: Flag<In>,
        pub frame_start: Flag<Out>,
        pub word_valid: Flag<Out>,
        /// The latest word, while `word_valid` is set.
        pub word: Word<Out> = 32,

        /// The line through two registers against metastability.
        metastable: Flag<Reg> = Flag::new().asynchronous(),
        settled: Flag<Reg> = Flag::new().asynchronous(),
        /// The line has been idle since the reset, so those registers no longer have their first values.
        is_awake: Flag<Control>,
        low: Flag<Local>,
        wait: Word<Reg> = 16,
        /// The samples still to take, from the start bit's to the stop bit's.
        samples: Word<Control> = 4,
        octet: Word<Reg> = 8,
        incoming: Word<Local> = 7 * WORD_BYTES as u32,
        gathered: Word<Reg> = 7 * WORD_BYTES as u32,
        bytes: Word<Control> = 3,
        started: Flag<Control>,
        completed: Flag<Control>,
        _last: usize = WORD_BYTES - 1,
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        self.metastable.next = self.rx.val();
        self.settled.next = self.metastable.val();
        self.is_awake.next = self.is_awake.val() | self.settled.val();
        self.low.next = self.is_awake.val() & !self.settled.val();
        self.started.next = false;
        self.completed.next = false;
        self.incoming.next = self.octet.val();
        if !self.samples.val().any() {
            if self.low.val() {
                self.samples.next = 10.into();
                self.wait.next = self.bit_cycles.val() >> 1;
            }
        } else if self.wait.val() > 1 {
            self.wait.next = self.wait.val() - 1;
        } else if (self.samples.val() == 10) & !self.low.val() {
            // A glitch, not a start bit.
            self.samples.next = 0.into();
        } else {
            self.wait.next = self.bit_cycles.val();
            self.samples.next = self.samples.val() - 1;
            self.octet.next = (self.octet.val() >> 1).replace_bit(7, !self.low.val());
            if (self.samples.val() == 1) & !self.low.val() {
                self.gathered.next = (self.gathered.val() >> 7) | (self.incoming.val() << (7 * self._last));
                self.bytes.next = self.bytes.val() + 1;
                if self.octet.val().get_bit(7) {
                    self.started.next = true;
                    self.bytes.next = 1.into();
                } else if self.bytes.val() == self._last {
                    self.completed.next = true;
                    self.bytes.next = 0.into();
                }
            }
        }
        self.frame_start.next = self.started.val();
        self.word_valid.next = self.completed.val();
        self.word.next = self.gathered.val();
    }
}

module! {
    /// While `idle`, `start` sends `word`, marked if it is a frame's `first`. That takes 50 bits.
    pub struct Transmitter {
        /// The clock cycles in one bit of the line.
        pub bit_cycles: Word<In> = 16,
        pub start: Flag<In>,
        pub first: Flag<In>,
        pub word: Word<In> = 32,
        pub idle: Flag<Out>,
        pub tx: Flag<Out>,

        /// Inverted, so that the line starts idle.
        low: Flag<Control>,
        wait: Word<Reg> = 16,
        /// The next bit of the byte: 0 is the start bit, and 9 the stop bit.
        place: Word<Control> = 4,
        bytes: Word<Control> = 3,
        rest: Word<Reg> = 32,
        marks: Flag<Reg>,
        _bytes: usize = WORD_BYTES,
    }
}

impl Logic for Transmitter {
    #[hdl_gen]
    fn update(&mut self) {
        self.idle.next = !self.bytes.val().any();
        self.tx.next = !self.low.val();
        if self.wait.val() > 1 {
            self.wait.next = self.wait.val() - 1;
        } else if !self.idle.val() {
            self.wait.next = self.bit_cycles.val();
            self.place.next = self.place.val() + 1;
            if self.place.val() == 0 {
                self.low.next = true;
            } else if self.place.val() == 8 {
                self.low.next = !self.marks.val();
                self.marks.next = false;
            } else if self.place.val() == 9 {
                self.low.next = false;
                self.place.next = 0.into();
                self.bytes.next = self.bytes.val() - 1;
            } else {
                self.low.next = !self.rest.val().get_bit(0);
                self.rest.next = self.rest.val() >> 1;
            }
        }
        if self.start.val() {
            self.bytes.next = self._bytes.into();
            self.rest.next = self.word.val();
            self.marks.next = self.first.val();
        }
    }
}
