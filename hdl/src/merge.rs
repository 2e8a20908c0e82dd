//! The merge by time: makes one side of a join wait until the other has passed it.

mod body;
mod entry;
mod intake;
mod outlet;
mod tap;
mod waiting_rows;

use entry::Entry;
use outlet::Outlet;
use waiting_rows::WaitingRows;
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use crate::fabric::{FromSwitch, ToSwitch, Token};
use crate::memory::{FromMemory, ToMemory};
use crate::probes::{Gauge, field_path};

/// Tokens that queue up behind a burst of released rows, before the input has to stall.
const PASSING_DEPTH: usize = 64;

bundle! {
    /// A token that does not wait, and the time when it came.
    struct Passing<R>(engine: &Engine) {
        token: Token<R> = Token::new(engine),
        time: Word<R> = engine.width(),
    }
}

module! {
    /// A block that keeps a copy of each row that [`Wait`](weir_bitstreams::settings::Wait) names, and lets it out just before the first token whose
    /// time is past its due time, or before the end. The order depends on the tokens alone, never on stalls. Rows
    /// for which the chip has no place wait in memory. When there is no room there either, and none is due, the next
    /// becomes an error. After an error from the memory it sends that error, and drops all tokens.
    ///
    /// Each further tap lets the same rows out once more, after its own wait, as a further merge in series would.
    ///
    /// Gives a token every cycle, with a latency of at least 5. Takes one every cycle, but a row that waits takes a cycle
    /// for each tap, or for each of its beats in memory. Costs `merge_depth` rows of block RAM.
    pub struct Merge(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,

        entry: Entry = Entry::new(engine),
        overflows: Flag<Local>,
        full: Flag<Local>,
        failing: Word<Local> = address_bits(engine.merge_taps),
        stuck: Flag<Control>,
        jammed: Flag<Local>,
        fails: Flag<Local>,
        moves: Flag<Local>,
        /// The error from the memory is sent, or has been.
        reports: Flag<Local>,
        reported: Flag<Control>,

        waiting: WaitingRows = WaitingRows::new(engine),
        passing: Fifo<Passing<In>, Passing<Out>> =
            Fifo::new(PASSING_DEPTH, Passing::new(engine), Passing::new(engine)),
        outlet: Outlet = Outlet::new(engine),
        _last: usize = engine.merge_taps - 1,
    }
}

impl Merge {
    /// The rows that wait.
    pub fn gauges(engine: &Engine) -> Vec<Gauge> {
        vec![WaitingRows::gauge(engine).within(&field_path!(Merge => waiting))]
    }
}

impl Logic for Merge {
    #[hdl_gen]
    fn update(&mut self) {
        self.to_switch.ready.next = !self.entry.valid.val() | self.moves.val() | self.waiting.has_failed.val();
        Signals::link(self.from_switch.val(), &mut self.entry.from_switch);
        self.entry.takes.next = self.to_switch.ready.val();
        self.entry.drops.next = self.waiting.has_failed.val();
        for i in 0..self.entry.too_late.len() {
            self.entry.lengths[i].next = self.waiting.admissions[i].wait.val();
            if self.entry.too_late[i].val() {
                self.overflows.next = true;
            }
            if self.waiting.admissions[i].full.val() {
                self.full.next = true;
            }
            if self.entry.too_late[self._last - i].val()
                | (self.waiting.admissions[self._last - i].full.val() & self.jammed.val())
            {
                self.failing.next = (self._last - i).into();
            }
        }

        // A full queue spills, or fails, only once all that went before has left and its head is still not due.
        self.stuck.next = self.entry.valid.val()
            & !self.moves.val()
            & self.waiting.settled.val()
            & !self.passing.has_head.val()
            & !self.waiting.releases.val();
        self.waiting.is_stuck.next = self.stuck.val();
        self.jammed.next = self.stuck.val() & self.full.val();
        self.fails.next = self.entry.waits.val() & (self.jammed.val() | self.overflows.val());
        self.waiting.offers.next = self.entry.valid.val()
            & !self.passing.full.val()
            & self.entry.waits.val()
            & !self.full.val()
            & !self.fails.val();
        self.moves.next = self.waiting.taken.val()
            | (self.entry.valid.val()
                & !self.passing.full.val()
                & (!self.entry.waits.val() | (self.fails.val() & (!self.full.val() | self.jammed.val()))));

        // A copy that waits and a token that passes each join a queue.
        Signals::link(self.from_switch.bus.val(), &mut self.waiting.bus);
        Signals::link(self.waiting.to_memory.val(), &mut self.to_memory);
        Signals::link(self.from_memory.val(), &mut self.waiting.from_memory);
        Signals::link(self.entry.token.val(), &mut self.waiting.row);
        self.waiting.time.next = self.entry.now.val();
        self.passing.push.next =
            self.moves.val() & (!self.entry.waits.val() | self.entry.is_kept.val() | self.fails.val());
        Signals::link(self.entry.token.val(), &mut self.passing.push_data.token);
        self.passing.push_data.time.next = self.entry.now.val();
        if self.fails.val() {
            self.passing.push_data.token.site.next = self.waiting.admissions[self.failing.val().index()].site.val();
            self.passing.push_data.token.cause.next = Cause::Overflow;
            if self.jammed.val() {
                self.passing.push_data.token.cause.next = Cause::MergeDepth;
            }
        }

        // A waiting row goes first if it is due before the next token to pass.
        self.waiting.horizon.next = self.entry.now.val();
        if self.passing.has_head.val() {
            self.waiting.horizon.next = self.passing.head.time.val();
            self.waiting.flushes.next = self.passing.head.token.cause.val() == Cause::End;
        }
        self.waiting.pop.next = self.from_switch.has_room.val();
        self.passing.pop.next = self.from_switch.has_room.val()
            & self.passing.has_head.val()
            & self.waiting.settled.val()
            & !self.waiting.releases.val();
        self.to_switch.reserve.next =
            (self.from_switch.has_room.val() & self.waiting.releases.val()) | self.passing.pop.val();

        self.outlet.sends.next = self.to_switch.reserve.val() & self.from_switch.enabled.val();
        Signals::link(self.passing.head.token.val(), &mut self.outlet.passing);
        self.outlet.releases.next = self.waiting.releases.val();
        self.outlet.due.next = self.waiting.due.val();
        self.outlet.tags.next = self.waiting.tags.val();
        Signals::link(self.waiting.body.val(), &mut self.outlet.body);
        self.to_switch.valid.next = self.outlet.valid.val();
        Signals::link(self.outlet.token.val(), &mut self.to_switch.token);

        // The rows in memory are lost, so nothing that comes after them could be right.
        if self.waiting.has_failed.val() {
            self.reports.next = self.from_switch.has_room.val() & !self.reported.val();
            self.to_switch.reserve.next = self.reports.val();
            self.outlet.releases.next = false;
            self.outlet.passing.cause.next = Cause::Memory;
            self.outlet.passing.sequence.next = self.entry.token.sequence.val();
        }
        self.reported.next = self.waiting.has_failed.val() & (self.reported.val() | self.reports.val());

        self.waiting.clear.next = !self.from_switch.enabled.val();
        self.passing.clear.next = !self.from_switch.enabled.val();
    }
}

#[cfg(test)]
mod tests;
