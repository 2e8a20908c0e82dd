//! Frames become transactions on an AXI4-Lite bus.

use strum::VariantArray;
use weir_hdl::LiteRequest;
use weir_rtl::prelude::*;

use crate::frame::{ALTERNATES_OFFSET, COUNT_BITS, COUNT_OFFSET, MOST_WORDS, REFUSED, WRITES_OFFSET};

/// CRC-32's polynomial, lowest power at the top.
const POLYNOMIAL: u64 = 0xedb8_8320;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, VariantArray)]
enum Bridging {
    Deaf,
    HearHead,
    HearRest,
    Write,
    SayHead,
    Ask,
    Await,
    SayData,
    SayChecksum,
}

module! {
    /// Keeps a request until its checksum has come, and only then carries it out and replies. It hears nothing
    /// meanwhile. Words must be at least 33 cycles apart both ways, since the checksum takes a bit a cycle.
    ///
    /// The subordinate must take address and data together. Costs one block RAM.
    pub struct Bridge {
        pub opens: Flag<In>,
        pub arrives: Flag<In>,
        pub heard: Word<In> = 32,
        pub may_say: Flag<In>,
        pub says: Flag<Out>,
        pub says_head: Flag<Out>,
        pub said: Word<Out> = 32,
        pub request: LiteRequest<Out>,
        pub wready: Flag<In>,
        pub arready: Flag<In>,
        pub rvalid: Flag<In>,
        pub rdata: Word<In> = 32,

        phase: Choice<Control, Bridging>,
        data: Fifo<Word<In>, Word<Out>> = Fifo::new(MOST_WORDS, Word::new(32), Word::new(32)),
        head: Word<Reg> = 32,
        count: Word<Local> = COUNT_BITS,
        writes: Flag<Local>,
        done: Word<Reg> = COUNT_BITS,
        position: Word<Local> = 8,
        address: Word<Local> = 10,
        fetched: Word<Reg> = 32,
        crc: Word<Reg> = 32,
        crc_steps: Word<Control> = 6,
        polynomial: Word<Fixed> = Word::fixed(32, POLYNOMIAL),
        refused: Word<Fixed> = Word::fixed(32, REFUSED.into()),
        _most: usize = MOST_WORDS,
        _count_offset: usize = COUNT_OFFSET as usize,
        _writes_offset: usize = WRITES_OFFSET as usize,
        _alternates_offset: usize = ALTERNATES_OFFSET as usize,
    }
}

impl Logic for Bridge {
    #[hdl_gen]
    fn update(&mut self) {
        if self.crc_steps.val().any() {
            self.crc_steps.next = self.crc_steps.val() - 1;
            self.crc.next = self.crc.val() >> 1;
            if self.crc.val().get_bit(0) {
                self.crc.next = (self.crc.val() >> 1) ^ self.polynomial.val();
            }
        }
        if self.says.val() {
            self.crc_steps.next = 32.into();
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
        self.data.push_data.next = self.heard.val();

        if self.opens.val() & (self.phase.val() <= Bridging::HearRest) {
            self.phase.next = Bridging::HearHead;
            self.data.clear.next = true;
        } else if self.arrives.val() & (self.phase.val() == Bridging::HearHead) {
            self.phase.next = Bridging::HearRest;
            self.head.next = self.heard.val();
            self.done.next = 0.into();
            self.crc.next = !self.heard.val();
            self.crc_steps.next = 32.into();
        } else if self.arrives.val() & (self.phase.val() == Bridging::HearRest) {
            if self.writes.val() & (self.done.val() != self.count.val()) {
                self.data.push.next = true;
                self.done.next = self.done.val() + 1;
                self.crc.next = self.crc.val() ^ self.heard.val();
                self.crc_steps.next = 32.into();
            } else {
                self.phase.next = Bridging::Write;
                self.done.next = 0.into();
                if (self.heard.val() != !self.crc.val()) | (self.count.val() > self._most) {
                    self.head.next = self.refused.val();
                }
            }
        } else if self.phase.val() == Bridging::Write {
            if self.writes.val() & (self.done.val() != self.count.val()) {
                self.request.awvalid.next = self.data.has_head.val();
                self.request.wvalid.next = self.data.has_head.val();
                self.data.pop.next = self.wready.val();
                self.done.next = self.done.val() + self.wready.val();
            } else {
                self.phase.next = Bridging::SayHead;
            }
        } else if self.may_say.val() & (self.phase.val() == Bridging::SayHead) {
            self.phase.next = Bridging::Ask;
            self.says.next = true;
            self.says_head.next = true;
            self.said.next = self.head.val();
            self.crc.next = !self.head.val();
        } else if self.phase.val() == Bridging::Ask {
            if self.done.val() == self.count.val() {
                self.phase.next = Bridging::SayChecksum;
            } else {
                self.request.arvalid.next = true;
                if self.arready.val() {
                    self.phase.next = Bridging::Await;
                }
            }
        } else if self.rvalid.val() & (self.phase.val() == Bridging::Await) {
            self.phase.next = Bridging::SayData;
            self.fetched.next = self.rdata.val();
            self.done.next = self.done.val() + 1;
        } else if self.may_say.val() & (self.phase.val() == Bridging::SayData) {
            self.phase.next = Bridging::Ask;
            self.says.next = true;
            self.said.next = self.fetched.val();
            self.crc.next = self.crc.val() ^ self.fetched.val();
        } else if self.may_say.val() & (self.phase.val() == Bridging::SayChecksum) {
            self.phase.next = Bridging::Deaf;
            self.says.next = true;
            self.said.next = !self.crc.val();
        }
    }
}
