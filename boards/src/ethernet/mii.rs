//! Ethernet frames as the nibbles of an MII, in full duplex.

use strum::VariantArray;
use weir_rtl::prelude::*;

use crate::crc::Crc;

bundle! {
    pub struct Received<R>() {
        /// `octet` is the frame's next byte. They come at least two cycles apart, and the FCS is among them.
        valid: Flag<R>,
        octet: Word<R> = 8,
        /// The frame is over, and may have been undamaged.
        ends: Flag<R>,
        is_good: Flag<R>,
    }
}

module! {
    /// Finds each frame's start and checks its FCS. A nibble a cycle, with a latency of 1.
    pub struct MiiReceiver {
        pub strobe: Flag<In>,
        pub dv: Flag<In>,
        pub er: Flag<In>,
        pub nibble: Word<In> = 4,
        pub received: Received<Out>,

        crc: Crc = Crc::new(4),
        in_frame: Flag<Control>,
        is_high: Flag<Reg>,
        has_error: Flag<Reg>,
        given: Received<Control>,
        incoming: Word<Local> = 8,
    }
}

impl Logic for MiiReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        self.crc.restart.next = !self.in_frame.val();
        self.crc.takes.next = self.strobe.val() & self.dv.val();
        self.crc.data.next = self.nibble.val();
        self.incoming.next = self.nibble.val();
        self.given.valid.next = false;
        self.given.ends.next = false;
        if self.strobe.val() & !self.in_frame.val() {
            self.in_frame.next = self.dv.val() & (self.nibble.val() == 13);
            self.is_high.next = false;
            self.has_error.next = false;
        } else if self.strobe.val() & self.dv.val() {
            self.given.octet.next = (self.given.octet.val() >> 4) | (self.incoming.val() << 4);
            self.given.valid.next = self.is_high.val();
            self.is_high.next = !self.is_high.val();
            self.has_error.next = self.has_error.val() | self.er.val();
        } else if self.strobe.val() {
            self.in_frame.next = false;
            self.given.ends.next = true;
            self.given.is_good.next = self.crc.is_right.val() & !self.has_error.val();
        }
        Signals::link(self.given.val(), &mut self.received);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum TransmitterState {
    Gap,
    Preamble,
    Data,
    Checksum,
}

module! {
    /// Sends each frame with its preamble, its FCS and the gap after it. A nibble for each `strobe`.
    pub struct MiiTransmitter {
        /// From here until its last byte is taken, `octet` must be the frame's next, from two cycles after `takes`.
        pub has_frame: Flag<In>,
        pub octet: Word<In> = 8,
        pub is_last: Flag<In>,
        pub takes: Flag<Out>,
        pub strobe: Flag<In>,
        pub en: Flag<Out>,
        pub nibble: Word<Out> = 4,

        state: Choice<Control, TransmitterState>,
        /// The nibbles so far in this state.
        count: Word<Control> = 5,
        high: Word<Reg> = 4,
        was_last: Flag<Reg>,
        crc: Crc = Crc::new(8),
        enabled: Flag<Control>,
        sent: Word<Reg> = 4,
    }
}

impl Logic for MiiTransmitter {
    #[hdl_gen]
    fn update(&mut self) {
        self.crc.restart.next = self.state.val() == TransmitterState::Preamble;
        self.crc.takes.next = self.takes.val();
        self.crc.data.next = self.octet.val();
        if self.strobe.val() {
            self.count.next = self.count.val() + 1;
            self.enabled.next = self.state.val() != TransmitterState::Gap;
            if (self.state.val() == TransmitterState::Gap) & (self.count.val() == 23) {
                self.count.next = 23.into();
                if self.has_frame.val() {
                    self.state.next = TransmitterState::Preamble;
                    self.count.next = 0.into();
                }
            } else if self.state.val() == TransmitterState::Preamble {
                self.sent.next = 5.into();
                if self.count.val() == 15 {
                    self.sent.next = 13.into();
                    self.state.next = TransmitterState::Data;
                }
            } else if (self.state.val() == TransmitterState::Data) & !self.count.val().get_bit(0) {
                self.takes.next = true;
                self.sent.next = self.octet.val();
                self.high.next = self.octet.val() >> 4;
                self.was_last.next = self.is_last.val();
            } else if self.state.val() == TransmitterState::Data {
                self.sent.next = self.high.val();
                if self.was_last.val() {
                    self.state.next = TransmitterState::Checksum;
                    self.count.next = 0.into();
                }
            } else if self.state.val() == TransmitterState::Checksum {
                self.sent.next = self.crc.checksum.val() >> (self.count.val() << 2);
                if self.count.val() == 7 {
                    self.state.next = TransmitterState::Gap;
                    self.count.next = 0.into();
                }
            }
        }
        self.en.next = self.enabled.val();
        self.nibble.next = self.sent.val();
    }
}
