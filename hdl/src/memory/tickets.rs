//! Tells whether a write has been answered.

use weir_rtl::prelude::*;

/// The width of a *ticket*: a count of requests that are answered in order. It wraps so seldom that an old ticket is seldom
/// taken for one that is still in flight, and that only costs a wait.
pub const TICKET_BITS: u32 = 16;

pub fn ticket<R: Role>() -> Word<R> {
    Word::new(TICKET_BITS)
}

module! {
    /// Counts requests and their answers, which come in order.
    ///
    /// `is_pending` follows `asked` by a cycle. Costs two counters, two subtractors and a comparator.
    pub struct Tickets {
        /// Forgets all requests.
        pub clear: Flag<In>,
        pub requests: Flag<In>,
        pub answers: Flag<In>,
        /// The ticket of the latest request.
        pub latest: Word<Out> = ticket(),
        /// All requests have their answers.
        pub is_settled: Flag<Out>,
        /// The request with the ticket `asked` has had no answer.
        pub asked: Word<In> = ticket(),
        pub is_pending: Flag<Out>,
        requested: Word<Control> = ticket(),
        answered: Word<Control> = ticket(),
        pending: Flag<Reg>,
    }
}

impl Logic for Tickets {
    #[hdl_gen]
    fn update(&mut self) {
        self.requested.next = self.requested.val() + self.requests.val();
        self.answered.next = self.answered.val() + self.answers.val();
        self.latest.next = self.requested.val();
        self.is_settled.next = self.requested.val() == self.answered.val();
        self.pending.next = (self.requested.val() - self.asked.val()) < (self.requested.val() - self.answered.val());
        self.is_pending.next = self.pending.val();
        if self.clear.val() {
            self.requested.next = 0.into();
            self.answered.next = 0.into();
        }
    }
}
