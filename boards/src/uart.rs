//! `weir_uart`: the engine behind a serial line.

mod bridge;
mod line;

use bridge::Bridge;
use line::{Receiver, Transmitter};
use weir_hdl::LiteRequest;
use weir_rtl::prelude::*;

use crate::lite::LiteResponse;
use crate::shell::{Payload, Shell};

module! {
    /// The engine's `Shell` behind a `SerialManager`. Results are dropped while the mailbox is off.
    pub struct Uart(payload: Payload) {
        /// The clock cycles in one bit of the line.
        pub bit_cycles: Word<In> = 16,
        pub rx: Flag<In>,
        pub tx: Flag<Out>,
        serial: SerialManager,
        shell: Shell = Shell::new(payload),
    }
}

impl Logic for Uart {
    #[hdl_gen]
    fn update(&mut self) {
        self.serial.bit_cycles.next = self.bit_cycles.val();
        self.serial.rx.next = self.rx.val();
        self.tx.next = self.serial.tx.val();
        Signals::link(self.serial.request.val(), &mut self.shell.request);
        Signals::link(self.shell.response.val(), &mut self.serial.response);
        self.shell.m_axis_tready.next = true;
    }
}

module! {
    /// Reads and writes registers as the frames on `rx` ask, and replies on `tx`. A byte has 8 bits, no parity and one
    /// stop bit.
    pub struct SerialManager {
        /// The clock cycles in one bit of the line, at least 4.
        pub bit_cycles: Word<In> = 16,
        pub rx: Flag<In>,
        pub tx: Flag<Out>,
        pub request: LiteRequest<Out>,
        pub response: LiteResponse<In>,
        receiver: Receiver,
        transmitter: Transmitter,
        bridge: Bridge,
    }
}

impl Logic for SerialManager {
    #[hdl_gen]
    fn update(&mut self) {
        self.receiver.bit_cycles.next = self.bit_cycles.val();
        self.receiver.rx.next = self.rx.val();
        self.bridge.frame_start.next = self.receiver.frame_start.val();
        self.bridge.word_valid.next = self.receiver.word_valid.val();
        self.bridge.rx_word.next = self.receiver.word.val();

        self.transmitter.bit_cycles.next = self.bit_cycles.val();
        self.transmitter.start.next = self.bridge.tx_valid.val();
        self.transmitter.first.next = self.bridge.tx_first.val();
        self.transmitter.word.next = self.bridge.tx_word.val();
        self.bridge.tx_ready.next = self.transmitter.idle.val();
        self.tx.next = self.transmitter.tx.val();

        Signals::link(self.bridge.request.val(), &mut self.request);
        Signals::link(self.response.val(), &mut self.bridge.response);
    }
}
