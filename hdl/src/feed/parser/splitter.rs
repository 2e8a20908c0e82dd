//! The framings: how messages lie in a datagram.

use strum::VariantArray;
use weir_rtl::prelude::*;

use crate::feed::bytes::ByteSwap;
use crate::feed::{NUMBER_BITS, POSITION_BITS};

/// What the cursor's next stop shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum SplitterState {
    Udp,
    Session,
    /// In MoldUDP64, with the sequence number.
    Count,
    Sequence,
    Length,
    Done,
}

bundle! {
    /// A sequenced datagram's header. It holds until the next one's.
    pub struct Header<R>() {
        /// MoldUDP64's session, or IEX-TP's protocol, channel and session.
        session_high: Word<R> = 16,
        session_low: Word<R> = 64,
        sequence: Word<R> = 64,
        count: Word<R> = 16,
        ends_session: Flag<R>,
    }
}

bundle! {
    pub struct Message<R>() {
        valid: Flag<R>,
        start: Word<R> = POSITION_BITS,
        length: Word<R> = 16,
        /// In its frame, from 0.
        number: Word<R> = NUMBER_BITS,
        first_byte: Word<R> = 8,
    }
}

module! {
    /// Steers a `Cursor` from UDP's header through a datagram's own header and the lengths of its messages, a stop a
    /// cycle. Costs a register of that header and two of a message.
    pub struct Splitter {
        /// The next stop is at a new frame's UDP header.
        pub restart: Flag<In>,
        /// The settings of these names.
        pub prefixed: Flag<In>,
        pub sequenced: Flag<In>,
        pub iex: Flag<In>,
        /// The cursor's ports of these names.
        pub stops: Flag<In>,
        pub position: Word<In> = POSITION_BITS,
        pub low: Word<In> = 64,
        pub high: Word<In> = 16,
        pub step: Word<Out> = POSITION_BITS,
        pub head: Word<In> = 64,
        pub has_head: Flag<In>,
        pub payload_end: Word<In> = POSITION_BITS,
        /// The messages so far fill the datagram, and are as many as its header says.
        pub adds_up: Flag<Out>,
        pub header: Header<Out>,
        pub message: Message<Out>,

        state: Choice<Control, SplitterState>,
        swap: ByteSwap,
        held: Header<Reg>,
        length: Word<Local> = 16,
        prefix: Word<Fixed> = Word::fixed(POSITION_BITS, 2),
        wide_high: Word<Local> = 64,
        finds: Flag<Local>,
        messages: Word<Reg> = NUMBER_BITS,
        /// From the head word's first byte to the one after the cursor, in bits.
        shift: Word<Local> = 6,
        /// The latest message, until its first byte has come.
        pending: Message<Control>,
        found: Message<Control>,
        is_in_next_word: Flag<Local>,
    }
}

impl Logic for Splitter {
    #[hdl_gen]
    fn update(&mut self) {
        self.swap.word.next = self.low.val();
        self.wide_high.next = self.high.val();
        self.length.next = self.low.val();
        if self.iex.val() {
            self.length.next = self.swap.swapped.val() >> 48;
        }
        self.step.next = 10.into();
        if self.state.val() == SplitterState::Length {
            self.step.next = self.length.val() + self.prefix.val();
        } else if (self.state.val() == SplitterState::Udp) & self.iex.val() {
            self.step.next = 12.into();
        } else if ((self.state.val() == SplitterState::Udp) & !self.sequenced.val() & self.prefixed.val())
            | ((self.state.val() == SplitterState::Count) & !self.iex.val())
        {
            self.step.next = 2.into();
        }

        if self.stops.val() & (self.state.val() == SplitterState::Udp) {
            self.state.next = SplitterState::Done;
            self.finds.next = !self.prefixed.val();
            if self.sequenced.val() {
                self.state.next = SplitterState::Session;
            } else if self.prefixed.val() {
                self.state.next = SplitterState::Length;
            }
        } else if self.stops.val() & (self.state.val() == SplitterState::Session) {
            self.state.next = SplitterState::Count;
            self.held.session_high.next = self.high.val();
            self.held.session_low.next = self.low.val();
        } else if self.stops.val() & (self.state.val() == SplitterState::Count) & self.iex.val() {
            self.state.next = SplitterState::Sequence;
            self.held.count.next = self.swap.swapped.val();
            self.held.ends_session.next = false;
        } else if self.stops.val() & (self.state.val() == SplitterState::Count) {
            self.state.next = SplitterState::Length;
            self.held.sequence.next = (self.wide_high.val() << 48) | (self.low.val() >> 16);
            self.held.count.next = self.length.val();
            self.held.ends_session.next = self.length.val().all();
            if self.length.val().all() {
                self.held.count.next = 0.into();
            }
        } else if self.stops.val() & (self.state.val() == SplitterState::Sequence) {
            self.state.next = SplitterState::Length;
            self.held.sequence.next = self.swap.swapped.val();
        } else if self.stops.val() & (self.state.val() == SplitterState::Length) {
            self.finds.next = true;
        }

        self.is_in_next_word.next = !(self.pending.start.val() & 7).any();
        Signals::link(self.pending.val(), &mut self.found);
        self.found.valid.next =
            self.pending.valid.val() & (self.has_head.val() | self.restart.val() | !self.is_in_next_word.val());
        self.pending.valid.next = self.pending.valid.val() & self.is_in_next_word.val() & !self.has_head.val();
        if self.is_in_next_word.val() {
            self.found.first_byte.next = self.head.val();
        }
        self.shift.next = (self.position.val() + 1) << 3;
        if self.finds.val() {
            self.messages.next = self.messages.val() + 1;
            self.pending.valid.next = true;
            self.pending.start.next = self.position.val() + 1;
            self.pending.number.next = self.messages.val();
            self.pending.first_byte.next = self.head.val() >> self.shift.val();
            self.pending.length.next = self.length.val();
            if !self.prefixed.val() {
                self.pending.length.next = (self.low.val() >> 16) - 8;
            }
        }
        if self.restart.val() {
            self.state.next = SplitterState::Udp;
            self.messages.next = 0.into();
            self.pending.valid.next = false;
        }

        self.adds_up.next = (self.state.val() == SplitterState::Done)
            | ((self.state.val() == SplitterState::Length)
                & (self.position.val() == self.payload_end.val() + 1)
                & (!self.sequenced.val() | (self.held.count.val() == self.messages.val())));
        Signals::link(self.held.val(), &mut self.header);
        Signals::link(self.found.val(), &mut self.message);
    }
}
