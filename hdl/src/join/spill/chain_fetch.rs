//! Waits until a lead's rows are in memory, and asks for the first of each chain.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{CHAINS, NUMBER_BITS};
use weir_rtl::prelude::*;

use super::job::{DEPTH, Extent, Reply, RowRead, number};
use super::writer::Lead;
use crate::memory::ticket;

bundle! {
    /// A row that is being read, or only the end of a probe.
    pub struct Check<R>(engine: &Engine) {
        side: Word<R> = engine.side_bits(),
        extent: Extent<R>,
        has_row: Flag<R>,
        number: Word<R> = number(),
        /// It is its side's last.
        is_last: Flag<R>,
        /// As in its [`Lead`].
        ends: Flag<R>,
        is_futile: Flag<R>,
    }
}

module! {
    /// Turns each lead into a [`Check`] for each of its chains, or into one with no row.
    ///
    /// A lead takes a cycle, and one for each check. Costs a FIFO of leads.
    pub struct ChainFetch(engine: &Engine) {
        /// Forgets all leads.
        pub clear: Flag<In>,
        /// Without a key, a lead has no chains.
        pub keyed: Flag<In>,
        /// There is a place for `lead`, and it takes that.
        pub has_room: Flag<Out>,
        pub push: Flag<In>,
        pub lead: Lead<In> = Lead::new(engine),
        /// The write that it waits for, and that this had no answer in the last cycle.
        pub awaited: Word<Out> = ticket(),
        pub is_pending: Flag<In>,
        pub read: RowRead<Out> = RowRead::new(engine),
        pub reply: Reply<In>,
        /// There is a place for `check`, and it takes that.
        pub may_check: Flag<In>,
        pub checks: Flag<Out>,
        pub check: Check<Out> = Check::new(engine),

        leads: Fifo<Lead<In>, Lead<Out>> = Fifo::new(DEPTH, Lead::new(engine), Lead::new(engine)),
        valid: Flag<Control>,
        current: Lead<Reg> = Lead::new(engine),
        /// `is_pending` is about the current lead.
        has_asked: Flag<Reg>,
        may_go: Flag<Local>,
        _last: usize = CHAINS - 1,
        _points: usize = NUMBER_BITS as usize,
    }
}

impl Logic for ChainFetch {
    #[hdl_gen]
    fn update(&mut self) {
        self.leads.clear.next = self.clear.val();
        self.has_room.next = !self.leads.full.val();
        self.leads.push.next = self.push.val();
        Signals::link(self.lead.val(), &mut self.leads.push_data);
        self.awaited.next = self.current.ticket.val();
        self.has_asked.next = self.valid.val();

        // True rows come first in a bucket, so its first null pointer ends it.
        self.check.side.next = self.current.side.val();
        Signals::link(self.current.extent.val(), &mut self.check.extent);
        self.check.has_row.next = self.keyed.val() & self.current.pointers[0].val().get_bit(self._points);
        self.check.number.next = self.current.pointers[0].val();
        self.check.is_last.next = !self.check.has_row.val() | !self.current.pointers[1].val().get_bit(self._points);
        self.check.ends.next = self.current.ends.val();
        self.check.is_futile.next = self.current.is_futile.val();
        self.may_go.next = self.valid.val() & self.has_asked.val() & !self.is_pending.val() & self.may_check.val();
        self.read.valid.next = self.may_go.val() & self.check.has_row.val();
        self.read.side.next = self.current.side.val();
        self.read.number.next = self.current.pointers[0].val();
        self.checks.next = self.may_go.val() & (self.reply.is_taken.val() | !self.check.has_row.val());
        if self.checks.val() {
            for i in 0..self._last {
                self.current.pointers[i].next = self.current.pointers[i + 1].val();
            }
            self.current.pointers[self._last].next = 0.into();
        }

        self.leads.pop.next = !self.valid.val() | (self.checks.val() & self.check.is_last.val());
        if self.leads.pop.val() {
            self.valid.next = self.leads.has_head.val();
            self.has_asked.next = false;
            Signals::link(self.leads.head.val(), &mut self.current);
        }
        if self.clear.val() {
            self.valid.next = false;
        }
    }
}
