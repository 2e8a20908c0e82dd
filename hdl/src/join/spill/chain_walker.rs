//! Follows a bucket's chains, and stacks the rows that have the key.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_bitstreams::memory::{CHAINS, NUMBER_BITS, POINTER_BITS};
use weir_rtl::prelude::*;

use super::chain_fetch::Check;
use super::job::{DEPTH, Reply, RowRead, number};
use super::odometer::PartnerList;
use super::row::Candidate;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    /// Waits for a row, or ends a side's list.
    Idle,
    /// Stacks the row if it has the key.
    Judge,
    /// Asks for the next row of its chain, unless that has expired.
    Follow,
    /// Waits until the partners have been listed.
    List,
}

fn candidates(depth: usize, engine: &Engine) -> Fifo<Candidate<In>, Candidate<Out>> {
    Fifo::new(depth, Candidate::new(engine), Candidate::new(engine))
}

module! {
    /// Goes through a bucket's rows from the newest to the oldest. They take turns among its chains, so the next of each is
    /// read while the others are judged. Those with the probe's key go on the stack, as a list for each side.
    ///
    /// 2 cycles for a row, 1 for a side and 2 for a probe. Past the first four rows, a trip to memory for every four. Costs
    /// two FIFOs, and a comparator of a key.
    pub struct ChainWalker(engine: &Engine) {
        /// Forgets all checks.
        pub clear: Flag<In>,
        /// There is a place for `check`, and it takes that.
        pub has_room: Flag<Out>,
        pub push: Flag<In>,
        pub check: Check<In> = Check::new(engine),
        /// That of the oldest probe, and that this is over.
        pub key: Word<In> = engine.width(),
        pub probe_ends: Flag<Out>,
        /// `arriving` is the row of a check, or with `reply` the one that it has asked for itself.
        pub arrives: Flag<In>,
        pub arriving: Candidate<In> = Candidate::new(engine),
        pub read: RowRead<Out> = RowRead::new(engine),
        pub reply: Reply<In>,
        /// `number` goes on the stack, once that is ready. It has `height` numbers.
        pub stacks: Flag<Out>,
        pub number: Word<Out> = number(),
        pub stack_ready: Flag<In>,
        pub height: Word<In> = number(),
        /// The ports of an [`Odometer`](super::odometer::Odometer).
        pub adds: Flag<Out>,
        pub list: PartnerList<Out> = PartnerList::new(engine),
        pub lists: Flag<Out>,
        pub is_futile: Flag<Out>,
        pub has_listed: Flag<In>,

        checks: Fifo<Check<In>, Check<Out>> = Fifo::new(DEPTH, Check::new(engine), Check::new(engine)),
        newest: Fifo<Candidate<In>, Candidate<Out>> = candidates(DEPTH, engine),
        older: Fifo<Candidate<In>, Candidate<Out>> = candidates(CHAINS, engine),
        /// The numbers of the rows that it has asked for.
        asked: Fifo<Word<In>, Word<Out>> = Fifo::new(CHAINS, number(), number()),
        state: Choice<Control, State>,
        /// The side's checks are over.
        is_draining: Flag<Control>,
        current: Check<Reg> = Check::new(engine),
        candidate: Candidate<Local> = Candidate::new(engine),
        has_key: Flag<Reg>,
        next_row: Word<Reg> = POINTER_BITS,
        is_live: Flag<Reg>,
        /// Where the side's list starts on the stack.
        bottom: Word<Control> = number(),
        futile: Flag<Control>,
        _points: usize = NUMBER_BITS as usize,
    }
}

impl Logic for ChainWalker {
    #[hdl_gen]
    fn update(&mut self) {
        self.checks.clear.next = self.clear.val();
        self.has_room.next = !self.checks.full.val();
        self.checks.push.next = self.push.val();
        Signals::link(self.check.val(), &mut self.checks.push_data);
        self.newest.clear.next = self.clear.val();
        self.newest.push.next = self.arrives.val();
        Signals::link(self.arriving.val(), &mut self.newest.push_data);
        self.older.clear.next = self.clear.val();
        self.older.push.next = self.reply.arrives.val();
        Signals::link(self.arriving.val(), &mut self.older.push_data);
        self.asked.clear.next = self.clear.val();
        self.asked.push.next = self.read.valid.val() & self.reply.is_taken.val();
        self.asked.push_data.next = self.next_row.val();
        self.asked.pop.next = self.older.pop.val();
        self.read.side.next = self.current.side.val();
        self.read.number.next = self.next_row.val();
        self.number.next = self.current.number.val();
        self.list.side.next = self.current.side.val();
        self.list.newest.next = self.bottom.val();
        self.list.oldest.next = self.height.val() - 1;
        self.is_futile.next = self.futile.val() | self.current.is_futile.val();
        Signals::link(self.newest.head.val(), &mut self.candidate);

        match self.state.val() {
            State::Idle => {
                if !self.is_draining.val() {
                    self.checks.pop.next =
                        self.checks.has_head.val() & (self.newest.has_head.val() | !self.checks.head.has_row.val());
                    self.newest.pop.next = self.checks.pop.val() & self.checks.head.has_row.val();
                    Signals::link(self.checks.head.val(), &mut self.current);
                    self.is_draining.next = self.newest.pop.val() & self.checks.head.is_last.val();
                    if self.checks.pop.val() {
                        self.state.next = State::List;
                    }
                } else if self.asked.has_head.val() {
                    self.older.pop.next = self.older.has_head.val();
                    self.current.number.next = self.asked.head.val();
                } else {
                    self.is_draining.next = false;
                    self.adds.next = true;
                    self.futile.next = self.futile.val() | (self.height.val() == self.bottom.val());
                    self.bottom.next = self.height.val();
                    if self.current.ends.val() {
                        self.state.next = State::List;
                    }
                }
                if self.is_draining.val() {
                    Signals::link(self.older.head.val(), &mut self.candidate);
                }
                if self.newest.pop.val() | self.older.pop.val() {
                    self.has_key.next = !self.candidate.has_no_key.val() & (self.candidate.key.val() == self.key.val());
                    self.next_row.next = self.candidate.older.val();
                    self.state.next = State::Judge;
                }
            }
            State::Judge => {
                self.stacks.next = self.has_key.val() & !self.futile.val();
                self.is_live.next =
                    (self.read.number.val() - self.current.extent.oldest.val()) < self.current.extent.rows.val();
                if self.stack_ready.val() | !self.stacks.val() {
                    self.state.next = State::Idle;
                    if self.next_row.val().get_bit(self._points) & !self.futile.val() {
                        self.state.next = State::Follow;
                    }
                }
            }
            State::Follow => {
                self.read.valid.next = self.is_live.val();
                if self.reply.is_taken.val() | !self.is_live.val() {
                    self.state.next = State::Idle;
                }
            }
            State::List => {
                self.lists.next = true;
                self.probe_ends.next = self.has_listed.val();
            }
        }
        if self.probe_ends.val() | self.clear.val() {
            self.state.next = State::Idle;
            self.is_draining.next = false;
            self.bottom.next = 0.into();
            self.futile.next = false;
        }
    }
}
