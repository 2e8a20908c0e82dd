//! Follows a feed's session and sequence numbers.

use weir_rtl::prelude::*;

use super::parser::Header;

module! {
    /// Compares a datagram's header with those that it has accepted. The outputs follow the header by a cycle. The first
    /// datagram may have any number, and a new session must start at 1. Costs three adders of 64 bits.
    pub struct SequenceCheck {
        pub clear: Flag<In>,
        /// Otherwise nothing is checked.
        pub sequenced: Flag<In>,
        pub header: Header<In>,
        /// The datagram counts.
        pub accepts: Flag<In>,
        /// How many of its first messages have come before, or all ones if more.
        pub repeated: Word<Out> = 16,
        /// So many messages are `missing` before it.
        pub has_gap: Flag<Out>,
        pub missing: Word<Out> = 64,
        /// It lies in the middle of another session.
        pub is_foreign: Flag<Out>,
        /// The sequence number that is due.
        pub expected: Word<Out> = 64,
        /// The session has ended.
        pub has_ended: Flag<Out>,

        has_started: Flag<Control>,
        session_high: Word<Reg> = 16,
        session_low: Word<Reg> = 64,
        due: Word<Control> = 64,
        ended: Flag<Control>,
        continues: Flag<Reg>,
        is_first: Flag<Reg>,
        is_ahead: Flag<Reg>,
        behind: Word<Reg> = 64,
    }
}

impl Logic for SequenceCheck {
    #[hdl_gen]
    fn update(&mut self) {
        self.continues.next = self.has_started.val()
            & (self.header.session_high.val() == self.session_high.val())
            & (self.header.session_low.val() == self.session_low.val());
        self.is_first.next = self.header.sequence.val() == 1;
        self.is_ahead.next = self.header.sequence.val() > self.due.val();
        self.behind.next = self.due.val() - self.header.sequence.val();

        if self.continues.val() & !self.is_ahead.val() {
            self.repeated.next = self.behind.val();
            if (self.behind.val() >> 16).any() {
                self.repeated.next = 0xffff.into();
            }
        }
        self.has_gap.next = self.continues.val() & self.is_ahead.val();
        self.missing.next = -self.behind.val();
        self.is_foreign.next = self.has_started.val() & !self.continues.val() & !self.is_first.val();

        if self.accepts.val() & self.sequenced.val() {
            self.has_started.next = true;
            self.session_high.next = self.header.session_high.val();
            self.session_low.next = self.header.session_low.val();
            self.ended.next = self.header.ends_session.val() | (self.ended.val() & self.continues.val());
            if self.header.count.val() >= self.repeated.val() {
                self.due.next = self.header.sequence.val() + self.header.count.val();
            }
        }
        if self.clear.val() {
            self.has_started.next = false;
            self.ended.next = false;
            self.due.next = 0.into();
        }
        self.expected.next = self.due.val();
        self.has_ended.next = self.ended.val();
    }
}
