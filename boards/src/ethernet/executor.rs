//! Carries out each request once, and in order.

use strum::VariantArray;
use weir_bitstreams::register::Register;
use weir_hdl::LiteRequest;
use weir_rtl::prelude::*;

use super::{BUFFER_WORDS, BUFFERS, Envelope};
use crate::datagram::{CLOSES_OFFSET, COLLECTS_OFFSET, MAX_WORDS, WINDOW};
use crate::frame::{ALTERNATES_OFFSET, COUNT_OFFSET, WRITES_OFFSET};
use crate::lite::LiteResponse;

/// A host that has been silent for 2 to this power cycles may be replaced.
const LEASE_BITS: u32 = 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum ExecutorState {
    Idle,
    Fetch,
    Write,
    ReadAddress,
    ReadData,
    Reply,
}

module! {
    /// Carries out the session's next request, answers one of its last three again from their stored data, and passes
    /// over any other of its own. Number 0 of another session starts that, once the board is free.
    ///
    /// A word takes 3 cycles either way. Costs its counters.
    pub struct Executor {
        /// The ports of the `Requests`.
        pub asked: Envelope<In>,
        pub is_asked: Flag<In>,
        pub pop: Flag<Out>,
        /// Of the word that is written or read.
        pub index: Word<Out> = address_bits(BUFFER_WORDS),
        pub data: Word<In> = 32,
        /// The response's `rdata` is the reply's word of that `index`.
        pub stores: Flag<Out>,
        pub may_reply: Flag<In>,
        pub replies: Flag<Out>,
        pub reply: Envelope<Out>,
        /// The AXI4-Lite manager. It is always ready for a response.
        pub request: LiteRequest<Out>,
        pub response: LiteResponse<In>,

        state: Choice<Control, ExecutorState>,
        has_session: Flag<Control>,
        session: Word<Reg> = 32,
        /// The number of its latest request.
        latest: Word<Reg> = 32,
        lease: Word<Control> = LEASE_BITS,
        is_own: Flag<Local>,
        age: Word<Local> = 32,
        collects: Flag<Local>,
        done: Word<Reg> = address_bits(BUFFER_WORDS),
        count: Word<Local> = address_bits(BUFFER_WORDS),
        /// The words to read, at most as many as a reply holds.
        wanted: Word<Reg> = address_bits(BUFFER_WORDS),
        lengths: Memory<Word<In>, Word<Out>> =
            Memory::distributed(BUFFERS, Word::new(address_bits(BUFFER_WORDS)), Word::new(address_bits(BUFFER_WORDS))),
        position: Word<Local> = 8,
        address: Word<Local> = 10,
        whole_lease: Word<Fixed> = Word::fixed(LEASE_BITS, (1 << LEASE_BITS) - 1),
        _window: usize = WINDOW,
        _max_words: usize = MAX_WORDS,
        _levels: usize = Register::MailboxLevels as usize,
        _out: usize = Register::MailboxOut as usize,
        _count_offset: usize = COUNT_OFFSET as usize,
        _writes_offset: usize = WRITES_OFFSET as usize,
        _alternates_offset: usize = ALTERNATES_OFFSET as usize,
        _collects_offset: usize = COLLECTS_OFFSET as usize,
        _closes_offset: usize = CLOSES_OFFSET as usize,
    }
}

impl Logic for Executor {
    #[hdl_gen]
    fn update(&mut self) {
        self.is_own.next = self.has_session.val() & (self.asked.session.val() == self.session.val());
        self.age.next = self.latest.val() - self.asked.sequence.val();
        self.collects.next = self.asked.head.val().get_bit(self._collects_offset);
        self.count.next = self.asked.head.val() >> self._count_offset;
        self.lease.next = self.lease.val() - self.lease.val().any();
        self.index.next = self.done.val();
        self.position.next = self.asked.head.val()
            + (self.asked.head.val().get_bit(self._alternates_offset) & self.done.val().get_bit(0));
        self.address.next = self.position.val();
        if self.collects.val() & (self.state.val() == ExecutorState::ReadAddress) {
            self.address.next = self._out.into();
            if !self.done.val().any() {
                self.address.next = self._levels.into();
            }
        }
        self.request.awaddr.next = self.address.val() << 2;
        self.request.araddr.next = self.address.val() << 2;
        self.request.wdata.next = self.data.val();
        self.request.wstrb.next = 15.into();
        self.request.bready.next = true;
        self.request.rready.next = true;

        self.lengths.write_address.next = self.asked.sequence.val();
        self.lengths.read_address.next = self.asked.sequence.val();
        self.lengths.write_data.next = self.done.val();
        Signals::link(self.asked.val(), &mut self.reply);
        self.reply.head.next = self.is_own.val().into();
        self.reply.buffer.next = self.asked.sequence.val();
        self.reply.words.next = 0.into();
        if self.is_own.val() {
            self.reply.words.next = self.lengths.read_data.val();
        }

        if self.is_asked.val() & (self.state.val() == ExecutorState::Idle) {
            self.state.next = ExecutorState::Reply;
            self.done.next = 0.into();
            if !self.asked.is_arp.val()
                & ((self.is_own.val() & self.age.val().all())
                    | (!self.is_own.val() & !self.asked.sequence.val().any() & !self.lease.val().any()))
            {
                self.state.next = ExecutorState::Fetch;
                self.has_session.next = true;
                self.session.next = self.asked.session.val();
                self.latest.next = self.asked.sequence.val();
                self.lease.next = self.whole_lease.val();
                if self.asked.head.val().get_bit(self._closes_offset) {
                    self.lease.next = 0.into();
                }
            } else if !self.asked.is_arp.val() & self.is_own.val() & (self.age.val() >= self._window) {
                self.state.next = ExecutorState::Idle;
                self.pop.next = true;
            }
        } else if (self.state.val() == ExecutorState::Fetch) & (self.done.val() != self.asked.words.val()) {
            self.state.next = ExecutorState::Write;
        } else if self.state.val() == ExecutorState::Fetch {
            self.state.next = ExecutorState::ReadAddress;
            self.done.next = 0.into();
            self.wanted.next = self.collects.val().into();
            if !self.asked.head.val().get_bit(self._writes_offset) & (self.count.val() <= self._max_words) {
                self.wanted.next = self.count.val();
            }
        } else if self.state.val() == ExecutorState::Write {
            self.request.awvalid.next = true;
            self.request.wvalid.next = true;
            if self.response.wready.val() {
                self.state.next = ExecutorState::Fetch;
                self.done.next = self.done.val() + 1;
            }
        } else if (self.state.val() == ExecutorState::ReadAddress) & (self.done.val() == self.wanted.val()) {
            self.state.next = ExecutorState::Reply;
            self.lengths.write.next = true;
        } else if self.state.val() == ExecutorState::ReadAddress {
            self.request.arvalid.next = true;
            if self.response.arready.val() {
                self.state.next = ExecutorState::ReadData;
            }
        } else if self.response.rvalid.val() & (self.state.val() == ExecutorState::ReadData) {
            self.state.next = ExecutorState::ReadAddress;
            self.stores.next = true;
            self.done.next = self.done.val() + 1;
            if self.collects.val() & !self.done.val().any() {
                self.wanted.next = (self.response.rdata.val() >> 16) + 1;
                if (self.response.rdata.val() >> 16) > self._max_words {
                    self.wanted.next = (self._max_words + 1).into();
                }
            }
        } else if self.may_reply.val() & (self.state.val() == ExecutorState::Reply) {
            self.state.next = ExecutorState::Idle;
            self.replies.next = true;
            self.pop.next = true;
        }
    }
}
