//! Goes along a key's list.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::lookahead::Walk;
use super::partial_match::{ListPosition, MatchStep, PartialMatch};
use super::pool::Pointer;
use super::register::{Register, registers};
use super::tails::{Fetched, length};

module! {
    /// Sends the row itself if it passes, then a step for each partial match in the pool, for each in memory, and for the
    /// match that may start.
    ///
    /// One a cycle, with no gap between rows. Costs a multiplexer of a partial match.
    pub struct ListWalker(engine: &Engine) {
        /// Abandons the walk.
        pub clear: Flag<In>,
        /// It has nothing left to send after this cycle, so `walk` may start. That must have something to send.
        pub finishes: Flag<Out>,
        pub starts: Flag<In>,
        pub walk: Walk<In> = Walk::new(engine),

        /// Asks the pool for the `partial` at `address`, and the one `after` it.
        pub fetches: Flag<Out>,
        pub address: Word<Out> = address_bits(engine.partial_matches),
        pub partial: PartialMatch<In> = PartialMatch::new(engine),
        pub after: Pointer<In> = Pointer::new(engine),
        /// The next partial match from memory, and that it is taken.
        pub tails: Fetched<In> = Fetched::new(engine),
        pub takes_tail: Flag<Out>,
        /// It may send, and does: the row itself, or a `step` for it, which has `registers` but no `began`.
        pub has_room: Flag<In>,
        pub sends: Flag<Out>,

        pub is_step: Flag<Out>,
        pub step: MatchStep<Out> = MatchStep::new(engine),
        pub registers: Vec<Register<Out>> = registers(engine),
        /// That of the next cycle's step.
        pub next_pattern: Word<Out> = address_bits(engine.pipeline_patterns),

        /// What is left to send for the row, in this order.
        row_pending: Flag<Control>,
        partial_pending: Flag<Control>,
        tail_pending: Flag<Control>,
        start_pending: Flag<Control>,
        tail_left: Word<Reg> = length(engine),
        is_tail: Flag<Local>,
        /// Something follows the row, and the partial matches in the pool.
        has_steps: Flag<Local>,
        has_rest: Flag<Local>,

        position: ListPosition<Reg> = ListPosition::new(engine),
        is_timer: Flag<Reg>,
        ends: Flag<Reg>,
        discards: Flag<Reg>,
    }
}

impl Logic for ListWalker {
    #[hdl_gen]
    fn update(&mut self) {
        self.has_rest.next = self.tail_pending.val() | self.start_pending.val();
        self.has_steps.next = self.partial_pending.val() | self.has_rest.val();
        self.is_step.next = !self.row_pending.val();
        self.is_tail.next = self.is_step.val() & !self.partial_pending.val() & self.tail_pending.val();
        self.sends.next = (self.row_pending.val() | self.has_steps.val())
            & self.has_room.val()
            & (self.tails.valid.val() | !self.is_tail.val());
        self.takes_tail.next = self.sends.val() & self.is_tail.val();

        Signals::link(self.position.val(), &mut self.step.position);
        self.step.is_timer.next = self.is_timer.val();
        self.step.ends.next = self.ends.val();
        self.step.discards.next = self.discards.val();
        self.step.position.stored.next = self.partial_pending.val();
        self.step.position.last.next = true;
        if self.partial_pending.val() {
            Signals::link(self.partial.status.val(), &mut self.step.status);
            Signals::link(self.partial.registers.val(), &mut self.registers);
            self.step.position.last.next = !self.after.some.val() & !self.has_rest.val();
        } else if self.tail_pending.val() {
            Signals::link(self.tails.partial.status.val(), &mut self.step.status);
            Signals::link(self.tails.partial.registers.val(), &mut self.registers);
            self.step.position.last.next = (self.tail_left.val() == 1) & !self.start_pending.val();
        } else {
            self.step.starts.next = true;
            self.step.status.opens.next = true;
        }
        if self.discards.val() {
            self.step.status.accepts.next = false;
        }

        self.finishes.next = !self.has_steps.val();
        if self.row_pending.val() {
            self.finishes.next = self.sends.val() & !self.has_steps.val();
            self.row_pending.next = !self.sends.val();
        } else if self.sends.val() {
            self.finishes.next = self.step.position.last.val();
            self.position.first.next = false;
            self.position.address.next = self.after.address.val();
            self.fetches.next = self.partial_pending.val() & self.after.some.val();
            self.partial_pending.next = self.partial_pending.val() & self.after.some.val();
            self.start_pending.next = self.start_pending.val() & !self.step.starts.val();
            if self.is_tail.val() {
                self.tail_left.next = self.tail_left.val() - 1;
                self.tail_pending.next = self.tail_left.val() != 1;
            }
        }
        self.address.next = self.after.address.val();

        // The next token starts as this one finishes.
        self.next_pattern.next = self.position.list.pattern.val();
        if self.starts.val() {
            self.row_pending.next = self.walk.access.passes.val();
            self.partial_pending.next = self.walk.list.first.some.val();
            self.tail_pending.next = self.walk.list.tail.val().any();
            self.tail_left.next = self.walk.list.tail.val();
            self.start_pending.next = self.walk.access.starts.val();
            self.fetches.next = self.walk.list.first.some.val();
            self.address.next = self.walk.list.first.address.val();
            self.is_timer.next = self.walk.access.is_timer.val();
            self.ends.next = self.walk.access.ends.val();
            self.discards.next = self.walk.access.discards.val();
            self.position.first.next = true;
            self.position.address.next = self.walk.list.first.address.val();
            self.next_pattern.next = self.walk.access.list.pattern.val();
            Signals::link(self.walk.access.list.val(), &mut self.position.list);
            self.position.version.next = self.walk.list.version.val() + 1;
        }

        if self.clear.val() {
            self.row_pending.next = false;
            self.partial_pending.next = false;
            self.tail_pending.next = false;
            self.start_pending.next = false;
        }
    }
}
