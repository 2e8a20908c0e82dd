//! Frames become transactions on an AXI4-Lite bus.

use strum::VariantArray;
use weir_hdl::LiteRequest;
use weir_rtl::prelude::*;

use crate::crc::POLYNOMIAL;
use crate::frame::{ALTERNATES_OFFSET, COUNT_BITS, COUNT_OFFSET, MAX_WORDS, REFUSED, WRITES_OFFSET};
use crate::lite::LiteResponse;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, VariantArray)]
enum BridgeState {
    Idle,
    ReceiveHead,
    ReceiveBody,
    Write,
    SendHead,
    ReadAddress,
    ReadData,
    SendData,
    SendChecksum,
}

module! {
    /// Keeps a request until its checksum has come, and only then carries it out and replies. It ignores the line
    /// meanwhile. Words must be at least 33 cycles apart both ways, since the checksum takes a bit a cycle.
    ///
    /// The subordinate must take address and data together. Costs one block RAM.
    pub struct Bridge {
        /// Pulses when a request begins.
        pub frame_start: Flag<In>,
        /// Pulses when `rx_word` holds the next word of a request.
        pub word_valid: Flag<In>,
        pub rx_word: Word<In> = 32,
        /// The transmitter can take a word.
        pub tx_ready: Flag<In>,
        /// Pulses to send `tx_word`, and only while `tx_ready` is set.
        pub tx_valid: Flag<Out>,
        /// `tx_word` is the head of a reply.
        pub tx_first: Flag<Out>,
        pub tx_word: Word<Out> = 32,
        /// The AXI4-Lite manager. It is always ready for a response.
        pub request: LiteRequest<Out>,
        pub response: LiteResponse<In>,

        state: Choice<Control, BridgeState>,
        data: Fifo<Word<In>, Word<Out>> = Fifo::new(MAX_WORDS, Word::new(32), Word::new(32)),
        head: Word<Reg> = 32,
        count: Word<Local> = COUNT_BITS,
        writes: Flag<Local>,
        done: Word<Reg> = COUNT_BITS,
        position: Word<Local> = 8,
        address: Word<Local> = 10,
        fetched: Word<Reg> = 32,
        crc: Word<Reg> = 32,
        crc_bits_left: Word<Control> = 6,
        polynomial: Word<Fixed> = Word::fixed(32, POLYNOMIAL),
        refused: Word<Fixed> = Word::fixed(32, REFUSED.into()),
        _max_words: usize = MAX_WORDS,
        _count_offset: usize = COUNT_OFFSET as usize,
        _writes_offset: usize = WRITES_OFFSET as usize,
        _alternates_offset: usize = ALTERNATES_OFFSET as usize,
    }
}

impl Logic for Bridge {
    #[hdl_gen]
    fn update(&mut self) {
        if self.crc_bits_left.val().any() {
            self.crc_bits_left.next = self.crc_bits_left.val() - 1;
            self.crc.next = self.crc.val() >> 1;
            if self.crc.val().get_bit(0) {
                self.crc.next = (self.crc.val() >> 1) ^ self.polynomial.val();
            }
        }
        if self.tx_valid.val() {
            self.crc_bits_left.next = 32.into();
        }
        self.count.next = self.head.val() >> self._count_offset;
        self.writes.next = self.head.val().get_bit(self._writes_offset);
        self.position.next =
            self.head.val() + (self.head.val().get_bit(self._alternates_offset) & self.done.val().get_bit(0));
        self.address.next = self.position.val();
        self.request.awaddr.next = self.address.val() << 2;
        self.request.araddr.next = self.address.val() << 2;
        self.request.wdata.next = self.data.head.val();
        self.request.wstrb.next = 15.into();
        self.request.bready.next = true;
        self.request.rready.next = true;
        self.data.push_data.next = self.rx_word.val();

        if self.frame_start.val() & (self.state.val() <= BridgeState::ReceiveBody) {
            self.state.next = BridgeState::ReceiveHead;
            self.data.clear.next = true;
        } else if self.word_valid.val() & (self.state.val() == BridgeState::ReceiveHead) {
            self.state.next = BridgeState::ReceiveBody;
            self.head.next = self.rx_word.val();
            self.done.next = 0.into();
            self.crc.next = !self.rx_word.val();
            self.crc_bits_left.next = 32.into();
        } else if self.word_valid.val() & (self.state.val() == BridgeState::ReceiveBody) {
            if self.writes.val() & (self.done.val() != self.count.val()) {
                self.data.push.next = true;
                self.done.next = self.done.val() + 1;
                self.crc.next = self.crc.val() ^ self.rx_word.val();
                self.crc_bits_left.next = 32.into();
            } else {
                self.state.next = BridgeState::Write;
                self.done.next = 0.into();
                if (self.rx_word.val() != !self.crc.val()) | (self.count.val() > self._max_words) {
                    self.head.next = self.refused.val();
                }
            }
        } else if self.state.val() == BridgeState::Write {
            if self.writes.val() & (self.done.val() != self.count.val()) {
                self.request.awvalid.next = self.data.has_head.val();
                self.request.wvalid.next = self.data.has_head.val();
                self.data.pop.next = self.response.wready.val();
                self.done.next = self.done.val() + self.response.wready.val();
            } else {
                self.state.next = BridgeState::SendHead;
            }
        } else if self.tx_ready.val() & (self.state.val() == BridgeState::SendHead) {
            self.state.next = BridgeState::ReadAddress;
            self.tx_valid.next = true;
            self.tx_first.next = true;
            self.tx_word.next = self.head.val();
            self.crc.next = !self.head.val();
        } else if self.state.val() == BridgeState::ReadAddress {
            if self.done.val() == self.count.val() {
                self.state.next = BridgeState::SendChecksum;
            } else {
                self.request.arvalid.next = true;
                if self.response.arready.val() {
                    self.state.next = BridgeState::ReadData;
                }
            }
        } else if self.response.rvalid.val() & (self.state.val() == BridgeState::ReadData) {
            self.state.next = BridgeState::SendData;
            self.fetched.next = self.response.rdata.val();
            self.done.next = self.done.val() + 1;
        } else if self.tx_ready.val() & (self.state.val() == BridgeState::SendData) {
            self.state.next = BridgeState::ReadAddress;
            self.tx_valid.next = true;
            self.tx_word.next = self.fetched.val();
            self.crc.next = self.crc.val() ^ self.fetched.val();
        } else if self.tx_ready.val() & (self.state.val() == BridgeState::SendChecksum) {
            self.state.next = BridgeState::Idle;
            self.tx_valid.next = true;
            self.tx_word.next = !self.crc.val();
        }
    }
}
