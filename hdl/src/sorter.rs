//! The sorter: puts the rows of a clock in order, within its watermark's delay.

mod arrivals;
mod bucket_reader;
mod bucket_writer;
mod buckets;
mod layout;
mod overflow;
mod page_pool;
mod priority_queue;
mod radix_heap;
mod refill;
mod run;
mod watermark;

use weir_bitstreams::settings::Sorting;
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use self::overflow::{Orders, Overflow};
use self::priority_queue::PriorityQueue;
use self::run::Run;
use self::watermark::Watermark;
use crate::fabric::{FromSwitch, ToSwitch, Token, settings};
use crate::memory::{FromMemory, ToMemory};
use crate::probes::{Gauge, field_path};

settings! { SortingSettings(Sorting) { words: site, clock, delay; } }

module! {
    /// A block that keeps the tokens of the clock that [`Sorting`] names. It lets them out by time, then arrival, once
    /// the watermark has reached them, or before the end. The watermark is the largest time less the delay. When it
    /// reaches a time of its [`Ticking`](weir_bitstreams::settings::Ticking) and stops where no token is, a tick follows.
    /// Other tokens pass behind all that is due. Tokens that come in order wait in a [`Run`], and the rest in a priority
    /// queue. Beyond `sorter_depth` those wait in memory, and one that finds no room becomes an error. Stalls change none
    /// of this. After an error from the memory it sends that error, and drops all tokens.
    ///
    /// A token in and a token out every cycle while they come in order and fit the run, and two cycles for any other that is
    /// kept on the chip. Costs the run's block RAM; a comparator, a counter and a token of LUT RAM for each place of the
    /// queue; and an [`Overflow`] if the engine has a memory port.
    pub struct Sorter(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        settings: SortingSettings = SortingSettings::new(&Sorting::new(engine)),

        /// The token at the entry is on the clock, and later than all before it.
        times: Flag<Local>,
        rises: Flag<Local>,
        staged_valid: Flag<Control>,
        staged: Token<Reg> = Token::new(engine),
        timed: Flag<Reg>,
        ends: Flag<Control>,
        /// The staged time less the delay.
        proposed: Word<Reg> = engine.width(),
        underflows: Flag<Local>,
        watermark: Watermark = Watermark::new(engine),
        /// The largest time so far, and that the staged one is above it or equal to it.
        latest: Word<Reg> = engine.width(),
        is_later: Flag<Reg>,
        is_peer: Flag<Reg>,
        /// A token of that time has missed the run. So must the others, since of equal times the run's go first.
        has_missed: Flag<Control>,

        run: Run = Run::new(engine),
        queue: PriorityQueue = PriorityQueue::new(engine),

        overflows: Vec<Overflow> = many(engine.memory_ports, |_| Overflow::new(engine)),
        orders: Orders<Local>,
        has_failed: Flag<Local>,
        reported: Flag<Control>,

        flushes: Flag<Local>,
        run_is_due: Flag<Local>,
        queue_is_due: Flag<Local>,
        run_leads: Flag<Local>,
        /// A token on the chip is due, or may be.
        due: Flag<Local>,
        pops: Flag<Local>,
        goes_on: Flag<Local>,
        ticks: Flag<Local>,
        is_in_order: Flag<Local>,
        appends: Flag<Local>,
        /// The staged token is not for the run, and the watermark has waited for it.
        has_turn: Flag<Local>,
        fits: Flag<Local>,
        keeps: Flag<Local>,
        stores: Flag<Local>,
        passes: Flag<Local>,
        earliest: Word<Fixed> = Word::fixed(engine.width(), 1 << (engine.width() - 1)),
        _sign: usize = engine.word_bits - 1,
    }
}

impl Sorter {
    /// The rows that wait.
    pub fn gauges(engine: &Engine) -> Vec<Gauge> {
        let on_chip = format!("{}.{}", field_path!(Sorter => queue), PriorityQueue::count());
        let in_all =
            (0..engine.memory_ports).map(|n| format!("{}.{}", field_path!(Sorter => overflows[n]), Overflow::count()));
        vec![
            Gauge::largest(in_all.chain([on_chip]).collect()),
            Gauge::new(Run::count()).within(&field_path!(Sorter => run)),
        ]
    }
}

impl Logic for Sorter {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.from_switch.bus.val(), &mut self.settings.bus);
        self.times.next = (self.from_switch.token.cause.val() == Cause::Row)
            & (self.from_switch.token.tags.val() & self.settings.clock.val()).any();
        self.rises.next =
            self.from_switch.token.cells[0].value.val().to_signed_bits() > self.latest.val().to_signed_bits();
        self.to_switch.ready.next =
            !self.staged_valid.val() | self.stores.val() | self.passes.val() | self.has_failed.val();
        if self.to_switch.ready.val() {
            self.staged_valid.next = self.from_switch.valid.val();
            self.ends.next = self.from_switch.valid.val() & (self.from_switch.token.cause.val() == Cause::End);
            if self.from_switch.valid.val() {
                Signals::link(self.from_switch.token.val(), &mut self.staged);
                self.timed.next = self.times.val();
                self.proposed.next = self.from_switch.token.cells[0].value.val() - self.settings.delay.val();
                self.is_later.next = self.rises.val();
                self.is_peer.next = self.from_switch.token.cells[0].value.val() == self.latest.val();
                if self.times.val() & self.rises.val() {
                    self.latest.next = self.from_switch.token.cells[0].value.val();
                }
            }
        }

        // The earlier of the two heads leaves. Until the queue has been refilled, memory may have an earlier row.
        self.flushes.next = self.ends.val() & !self.watermark.owes.val();
        self.run_is_due.next = self.run.has_head.val()
            & (self.flushes.val()
                | (self.run.head.cells[0].value.val().to_signed_bits() <= self.watermark.limit.val().to_signed_bits()));
        self.queue_is_due.next = self.queue.has_head.val()
            & (self.flushes.val()
                | (self.queue.head_time.val().to_signed_bits() <= self.watermark.limit.val().to_signed_bits()));
        self.run_leads.next = self.run.has_rows.val()
            & (!self.run.has_head.val()
                | !self.queue.has_head.val()
                | (self.run.head.cells[0].value.val().to_signed_bits() <= self.queue.head_time.val().to_signed_bits()));
        self.due.next =
            self.run_is_due.val() | self.queue_is_due.val() | (self.run.has_rows.val() & !self.run.has_head.val());
        self.run.pop.next = self.from_switch.has_room.val()
            & self.run_is_due.val()
            & self.run_leads.val()
            & !self.orders.holds_head.val()
            & (self.queue.has_head.val() | !self.orders.holds.val());
        self.pops.next = self.from_switch.has_room.val()
            & self.queue_is_due.val()
            & !self.run_leads.val()
            & !self.orders.holds_head.val();
        self.goes_on.next = self.from_switch.has_room.val() & !self.due.val() & !self.orders.holds.val();
        self.ticks.next = self.goes_on.val() & self.watermark.owes.val();

        // A token joins the run whatever is due. Any other waits, so that stalls do not decide where there is room.
        self.is_in_order.next =
            self.timed.val() & (self.is_later.val() | (self.is_peer.val() & !self.has_missed.val()));
        self.appends.next =
            self.staged_valid.val() & self.is_in_order.val() & !self.run.full.val() & self.watermark.ready.val();
        self.has_turn.next = self.staged_valid.val()
            & (!self.is_in_order.val() | self.run.full.val())
            & self.watermark.ready.val()
            & self.watermark.is_current.val();
        self.fits.next =
            self.timed.val() & (!self.queue.full.val() | self.orders.diverts.val()) & !self.orders.is_full.val();
        self.keeps.next = self.goes_on.val() & self.has_turn.val() & self.fits.val() & !self.orders.diverts.val();
        self.stores.next = self.appends.val() | self.keeps.val() | self.orders.taken.val();
        self.passes.next = self.goes_on.val() & self.has_turn.val() & !self.fits.val() & !self.watermark.owes.val();
        if self.stores.val() & self.is_in_order.val() {
            self.has_missed.next = !self.appends.val();
        }

        Signals::link(self.from_switch.bus.val(), &mut self.watermark.bus);
        self.watermark.clear.next = !self.from_switch.enabled.val();
        self.watermark.pauses.next = self.passes.val() & (self.staged.cause.val() != Cause::Row);
        self.underflows.next = (self.staged.cells[0].value.val() & !self.proposed.val()).get_bit(self._sign);
        self.watermark.proposes.next = self.stores.val() & !self.underflows.val();
        self.watermark.time.next = self.proposed.val();
        self.watermark.sequence.next = self.staged.sequence.val();
        self.watermark.pays.next = self.ticks.val()
            | (self.run.pop.val() & (self.run.head.cells[0].value.val() == self.watermark.limit.val()))
            | (self.pops.val() & (self.queue.head_time.val() == self.watermark.limit.val()));

        self.run.clear.next = !self.from_switch.enabled.val();
        self.run.push.next = self.appends.val();
        Signals::link(self.staged.val(), &mut self.run.token);
        self.queue.pop.next = self.pops.val() | self.orders.pops.val();
        self.queue.push.next = self.keeps.val() | self.orders.pushes.val();
        Signals::link(self.staged.val(), &mut self.queue.token);

        self.to_switch.reserve.next = self.run.pop.val() | self.pops.val() | self.ticks.val() | self.passes.val();
        self.to_switch.valid.next = self.to_switch.reserve.val();
        Signals::link(self.staged.val(), &mut self.to_switch.token);
        if self.run_is_due.val() & self.run_leads.val() {
            Signals::link(self.run.head.val(), &mut self.to_switch.token);
        } else if self.queue_is_due.val() | self.orders.evicts.val() {
            Signals::link(self.queue.head.val(), &mut self.to_switch.token);
        } else if self.watermark.owes.val() {
            self.to_switch.token.cause.next = Cause::Row;
            self.to_switch.token.sequence.next = self.watermark.tick_sequence.val();
            self.to_switch.token.tags.next = self.settings.clock.val();
            self.to_switch.token.cells[0].value.next = self.watermark.limit.val();
            self.to_switch.token.cells[0].null.next = false;
            self.to_switch.token.cells[0].fault.next = false;
        } else if self.timed.val() & !self.fits.val() {
            self.to_switch.token.cause.next = Cause::Sorter;
            self.to_switch.token.site.next = self.settings.site.val();
        }

        for n in 0..self.overflows.len() {
            Signals::link(self.from_switch.bus.val(), &mut self.overflows[n].bus);
            self.overflows[n].clear.next = !self.from_switch.enabled.val();
            Signals::link(self.overflows[n].to_memory.val(), &mut self.to_memory);
            Signals::link(self.from_memory.val(), &mut self.overflows[n].from_memory);
            self.has_failed.next = self.overflows[n].has_failed.val();
            self.overflows[n].chip.offers.next = self.has_turn.val() & self.timed.val() & !self.watermark.owes.val();
            self.overflows[n].chip.time.next = self.staged.cells[0].value.val();
            self.overflows[n].chip.watermark.next = self.watermark.limit.val();
            self.overflows[n].chip.ends.next = self.flushes.val();
            self.overflows[n].chip.is_full.next = self.queue.full.val();
            self.overflows[n].chip.has_head.next = self.queue.has_head.val();
            self.overflows[n].chip.head_time.next = self.queue.head_time.val();
            self.overflows[n].chip.is_due.next = self.due.val();
            self.overflows[n].chip.keeps.next = self.keeps.val();
            self.overflows[n].chip.releases.next = self.pops.val();
            Signals::link(self.overflows[n].orders.val(), &mut self.orders);
            Signals::link(self.to_switch.token.val(), &mut self.overflows[n].row);
            if self.orders.arrives.val() {
                Signals::link(self.overflows[n].arrival.val(), &mut self.queue.token);
            }
        }

        // The rows in memory are lost, so nothing that comes after them could be right.
        if self.has_failed.val() {
            self.to_switch.reserve.next = self.from_switch.has_room.val() & !self.reported.val();
            self.to_switch.token.cause.next = Cause::Memory;
        }
        self.reported.next = self.has_failed.val() & (self.reported.val() | self.to_switch.reserve.val());

        if !self.from_switch.enabled.val() {
            self.staged_valid.next = false;
            self.ends.next = false;
            self.has_missed.next = false;
            self.latest.next = self.earliest.val();
            self.queue.clear.next = true;
        }
    }
}

#[cfg(test)]
mod tests;
