//! The first stage of a join: which rows are in each side's window.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::deadlines::Deadlines;
use super::issue::{Issue, Issued};
use super::overflow::Overflow;
use super::rings::Rings;
use super::side_sequencer::{Arrival, SideSequencer};
use super::spill::{Job, Refill, RowRead};
use crate::fabric::{Bus, Token};
use crate::probes::{Gauge, field_path};

module! {
    /// Turns each token into micro-ops: a Pass, or an Insert for each of its sides, after an Expire for each row that
    /// has to go first. Expires are sent on only if the join is `keyed`. A row that goes to memory is a Probe, and
    /// a Fetch follows any row that may have partners there.
    ///
    /// A micro-op a cycle, with a latency of 3; a timed window takes one more for each token of a side and for each
    /// Expire. Costs a key and a time of block RAM for each place.
    pub struct Windows(engine: &Engine) {
        pub bus: Bus<In>,
        /// Empties the windows.
        pub clear: Flag<In>,
        /// There are two sides, whose rows expire by time. Otherwise a full side drops its oldest row.
        pub timed: Flag<In>,
        /// Partners are found by key.
        pub keyed: Flag<In>,
        pub has_two_sides: Flag<In>,
        /// A row of each timed side expires once the time is past its own by more than this.
        pub lifetimes: Vec<Word<In>> = many(2, |_| Word::new(engine.width())),
        /// A token may come.
        pub ready: Flag<Out>,
        /// One does.
        pub takes: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        /// The next stages have a place, on the chip and for memory.
        pub has_room: Flag<In>,
        /// Takes that place.
        pub reserve: Flag<Out>,
        /// A cycle later, this fills it.
        pub issued: Issued<Out> = Issued::new(engine),
        /// In that cycle too: what the memory's side of the join must do.
        pub job: Job<Out> = Job::new(engine),
        /// Asks for the deadline of a row in memory, and gets it.
        pub refill_read: RowRead<Out> = RowRead::new(engine),
        pub refill: Refill<In> = Refill::new(engine),

        sequencer: SideSequencer = SideSequencer::new(engine),
        arrival: Arrival<Local> = Arrival::new(engine),
        deadlines: Deadlines = Deadlines::new(engine),
        rings: Rings = Rings::new(engine),
        side_is_full: Flag<Local>,
        is_outdated: Flag<Local>,
        must_expire: Flag<Local>,
        may_move: Flag<Local>,
        expires: Flag<Local>,
        finishes: Flag<Local>,
        enters: Flag<Local>,
        /// The row that must expire lies in memory.
        leaves_memory: Flag<Local>,
        overflow: Overflow = Overflow::new(engine),
        issue: Issue = Issue::new(engine),
    }
}

impl Windows {
    /// The rows in all windows.
    pub fn gauges(engine: &Engine) -> Vec<Gauge> {
        Rings::gauges(engine).into_iter().map(|gauge| gauge.within(&field_path!(Windows => rings))).collect()
    }
}

impl Logic for Windows {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.sequencer.bus);
        self.sequencer.clear.next = self.clear.val();
        self.ready.next = self.sequencer.ready.val();
        self.sequencer.takes.next = self.takes.val();
        Signals::link(self.token.val(), &mut self.sequencer.token);
        self.sequencer.finishes.next = self.finishes.val();
        Signals::link(self.sequencer.arrival.val(), &mut self.arrival);

        // Before a token's first side, both timed windows drop what is past its deadline.
        self.deadlines.clear.next = self.clear.val();
        Signals::link(self.lifetimes.val(), &mut self.deadlines.lifetimes);
        self.deadlines.time.next = self.arrival.time.val();
        self.deadlines.side.next = self.arrival.side.val();
        self.deadlines.checks.next =
            self.sequencer.valid.val() & self.arrival.inserts.val() & self.arrival.opens.val() & self.timed.val();
        self.deadlines.finishes.next = self.finishes.val();
        self.deadlines.push.next = self.timed.val() & self.enters.val() & !self.overflow.route.defers.val();
        Signals::link(self.refill.arrives.val(), &mut self.deadlines.refills);
        self.deadlines.refilled.next = self.refill.deadline.val();
        self.deadlines.pop.next = self.is_outdated.val() & self.may_move.val();
        self.deadlines.popped_side.next = self.rings.subject.val();
        for i in 0..2 {
            self.deadlines.occupied[i].next = self.rings.spans[i].occupied.val() | self.overflow.in_memory[i].val();
            self.overflow.on_chip[i].next = self.rings.spans[i].occupied.val();
        }

        // An arrival finishes once no row has to go before it. A full window of rows drops its oldest.
        self.side_is_full.next = self.arrival.inserts.val() & self.rings.full.val();
        if self.overflow.route.to_memory.val() {
            self.side_is_full.next = self.overflow.route.is_full.val();
        }
        self.is_outdated.next = self.deadlines.outdated[0].val() | self.deadlines.outdated[1].val();
        self.must_expire.next =
            self.is_outdated.val() | (self.side_is_full.val() & !self.timed.val()) | self.overflow.route.evicts.val();
        self.may_move.next = self.sequencer.valid.val() & self.has_room.val() & !self.overflow.route.holds.val();
        self.expires.next = self.may_move.val() & self.must_expire.val();
        self.finishes.next = self.may_move.val() & !self.must_expire.val() & !self.deadlines.unchecked.val();
        self.enters.next = self.finishes.val() & self.arrival.inserts.val() & !self.side_is_full.val();

        // One ring loses its oldest row, or gains a newest.
        Signals::link(self.bus.val(), &mut self.rings.bus);
        self.rings.clear.next = self.clear.val();
        self.rings.side.next = self.arrival.side.val();
        self.rings.subject.next = self.arrival.side.val();
        if self.is_outdated.val() {
            self.rings.subject.next = (!self.deadlines.outdated[0].val()).into();
            self.leaves_memory.next = self.overflow.starts_in_memory[self.rings.subject.val().index()].val();
        }
        self.rings.removes.next = self.must_expire.val();
        self.issue.inserts.next = self.enters.val() & !self.overflow.route.skips_chip.val();
        self.issue.expires.next = self.expires.val() & !self.leaves_memory.val();
        self.rings.changes.next = self.issue.expires.val() | self.issue.inserts.val();

        Signals::link(self.bus.val(), &mut self.overflow.bus);
        self.overflow.clear.next = self.clear.val();
        self.overflow.timed.next = self.timed.val();
        self.overflow.has_two_sides.next = self.has_two_sides.val();
        self.overflow.arrives.next = self.sequencer.valid.val() & self.arrival.inserts.val();
        self.overflow.side.next = self.arrival.side.val();
        self.overflow.has_no_key.next = self.keyed.val() & self.arrival.operands[0].null.val();
        self.overflow.ring_is_full.next = self.rings.full.val();
        self.overflow.enters.next = self.enters.val();
        self.overflow.expires.next = self.deadlines.pop.val();
        self.overflow.evicts.next = self.expires.val() & !self.is_outdated.val();
        self.overflow.subject.next = self.rings.subject.val();
        self.overflow.has_room.next = self.has_room.val();
        Signals::link(self.overflow.job.val(), &mut self.job);
        Signals::link(self.overflow.refill_read.val(), &mut self.refill_read);
        Signals::link(self.refill.val(), &mut self.overflow.refill);

        self.issue.clear.next = self.clear.val();
        self.issue.keyed.next = self.keyed.val();
        Signals::link(self.arrival.val(), &mut self.issue.arrival);
        self.issue.deadline.next = self.deadlines.deadline.val();
        self.issue.finishes.next = self.finishes.val();
        self.issue.fails.next = self.side_is_full.val();
        self.issue.meets_none.next = self.overflow.route.ignores_chip.val();
        self.issue.fetches.next = self.overflow.fetches.val();
        self.issue.side.next = self.rings.subject.val();
        self.issue.oldest.next = self.rings.oldest.val();
        self.issue.newest.next = self.rings.newest.val();
        Signals::link(self.rings.spans.val(), &mut self.issue.spans);
        self.reserve.next = self.issue.reserve.val();
        Signals::link(self.issue.issued.val(), &mut self.issued);
    }
}
