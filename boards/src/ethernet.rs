//! `weir_ethernet`: the engine behind UDP on an MII, and behind a serial line.

mod executor;
mod mii;
mod replies;
mod requests;

use executor::Executor;
use mii::{MiiReceiver, MiiTransmitter};
use replies::Replies;
use requests::Requests;
use weir_rtl::prelude::*;

use crate::lite::Arbiter;
use crate::shell::{Payload, Shell};
use crate::uart::SerialManager;

/// A request's or a reply's data has one of four buffers of so many words.
const BUFFER_WORDS: usize = 512;
const BUFFERS: usize = 4;
/// The top of the MAC address, which is locally administered. The rest is the IP address.
const MAC_PREFIX: u64 = 0x0257 << 32;

bundle! {
    /// Who has asked, and what is to be said back.
    pub struct Envelope<R>() {
        mac: Word<R> = 48,
        ip: Word<R> = 32,
        port: Word<R> = 16,
        is_arp: Flag<R>,
        session: Word<R> = 32,
        sequence: Word<R> = 32,
        head: Word<R> = 32,
        /// Where its data lies, and how much there is.
        buffer: Word<R> = address_bits(BUFFERS),
        words: Word<R> = address_bits(BUFFER_WORDS),
    }
}

module! {
    /// The engine's `Shell`, whose registers two hosts can reach: by UDP, or by the serial line. It answers ARP. Results
    /// are dropped while the mailbox is off.
    ///
    /// It keeps up with 100 Mbit/s each way at a clock of 30 MHz or more. Costs four block RAMs beside the shell.
    pub struct Ethernet(payload: Payload) {
        /// The clock cycles in one bit of the serial line.
        pub bit_cycles: Word<In> = 16,
        pub rx: Flag<In>,
        pub tx: Flag<Out>,
        /// The board's own.
        pub ip_address: Word<In> = 32,
        /// The MII's receive signals, in the cycles of `rx_strobe`.
        pub rx_strobe: Flag<In>,
        pub rx_dv: Flag<In>,
        pub rx_er: Flag<In>,
        pub rxd: Word<In> = 4,
        /// Its transmit signals, which are taken in the cycles of `tx_strobe`.
        pub tx_strobe: Flag<In>,
        pub tx_en: Flag<Out>,
        pub txd: Word<Out> = 4,

        receiver: MiiReceiver,
        requests: Requests,
        executor: Executor,
        replies: Replies,
        transmitter: MiiTransmitter,
        serial: SerialManager,
        arbiter: Arbiter,
        shell: Shell = Shell::new(payload),
        mac_prefix: Word<Fixed> = Word::fixed(48, MAC_PREFIX),
    }
}

impl Logic for Ethernet {
    #[hdl_gen]
    fn update(&mut self) {
        self.receiver.strobe.next = self.rx_strobe.val();
        self.receiver.dv.next = self.rx_dv.val();
        self.receiver.er.next = self.rx_er.val();
        self.receiver.nibble.next = self.rxd.val();
        self.requests.ip.next = self.ip_address.val();
        self.requests.mac.next = self.mac_prefix.val() | self.ip_address.val();
        Signals::link(self.receiver.received.val(), &mut self.requests.received);

        Signals::link(self.requests.head.val(), &mut self.executor.asked);
        self.executor.is_asked.next = self.requests.has_head.val();
        self.requests.pop.next = self.executor.pop.val();
        self.requests.index.next = self.executor.index.val();
        self.executor.data.next = self.requests.data.val();
        self.executor.may_reply.next = !self.replies.full.val();
        self.replies.push.next = self.executor.replies.val();
        Signals::link(self.executor.reply.val(), &mut self.replies.reply);
        self.replies.stores.next = self.executor.stores.val();
        self.replies.index.next = self.executor.index.val();
        self.replies.data.next = self.arbiter.responses[0].rdata.val();

        self.replies.ip.next = self.ip_address.val();
        self.replies.mac.next = self.requests.mac.val();
        self.transmitter.has_frame.next = self.replies.has_frame.val();
        self.transmitter.octet.next = self.replies.octet.val();
        self.transmitter.is_last.next = self.replies.is_last.val();
        self.replies.takes.next = self.transmitter.takes.val();
        self.transmitter.strobe.next = self.tx_strobe.val();
        self.tx_en.next = self.transmitter.en.val();
        self.txd.next = self.transmitter.nibble.val();

        self.serial.bit_cycles.next = self.bit_cycles.val();
        self.serial.rx.next = self.rx.val();
        self.tx.next = self.serial.tx.val();
        Signals::link(self.executor.request.val(), &mut self.arbiter.requests[0]);
        Signals::link(self.arbiter.responses[0].val(), &mut self.executor.response);
        Signals::link(self.serial.request.val(), &mut self.arbiter.requests[1]);
        Signals::link(self.arbiter.responses[1].val(), &mut self.serial.response);
        Signals::link(self.arbiter.request.val(), &mut self.shell.request);
        Signals::link(self.shell.response.val(), &mut self.arbiter.response);
        self.shell.m_axis_tready.next = true;
    }
}
