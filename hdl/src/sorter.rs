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

use weir_bitstreams::settings::Sorting;
use weir_bitstreams::{Cause, Engine, Link};
use weir_rtl::prelude::*;

use self::overflow::{Orders, Overflow};
use self::priority_queue::PriorityQueue;
use crate::fabric::{FromSwitch, ToSwitch, Token, settings};
use crate::memory::{FromMemory, ToMemory};
use crate::probes::{Gauge, field_path};

settings! { SortingSettings(Sorting) { words: site, clock, delay; } }

module! {
    /// A block that keeps the tokens of the clock that [`Sorting`] names. It lets them out by time, then arrival, once
    /// the watermark has reached them, or before the end. The watermark is the largest time less the delay. When it
    /// moves to a time that no token has, a tick with that time follows. Other tokens pass behind all that is due. Beyond
    /// `sorter_depth`, tokens wait in memory, and one that finds no room becomes an error. Stalls change none of this.
    /// After an error from the memory it sends that error, and drops all tokens.
    ///
    /// Two cycles for each token that is kept on the chip, in any order, and one for any other. Costs a comparator, a
    /// counter and a token of LUT RAM for each place, and an [`Overflow`] if the engine has a memory port.
    pub struct Sorter(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        settings: SortingSettings = SortingSettings::new(&Sorting::new(engine)),

        staged_valid: Flag<Control>,
        staged: Token<Reg> = Token::new(engine),
        timed: Flag<Reg>,
        ends: Flag<Control>,
        /// The staged time less the delay.
        proposed: Word<Reg> = engine.width(),
        underflows: Flag<Local>,
        watermark: Word<Reg> = engine.width(),
        tick_pending: Flag<Control>,
        tick_sequence: Word<Reg> = Link::SEQUENCE_BITS,

        queue: PriorityQueue = PriorityQueue::new(engine),

        overflows: Vec<Overflow> = many(engine.memory_ports, |_| Overflow::new(engine)),
        orders: Orders<Local>,
        has_failed: Flag<Local>,
        reported: Flag<Control>,

        flushes: Flag<Local>,
        due: Flag<Local>,
        goes_on: Flag<Local>,
        stores: Flag<Local>,
        fits: Flag<Local>,
        releases: Flag<Local>,
        ticks: Flag<Local>,
        keeps: Flag<Local>,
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
        vec![Gauge::largest(in_all.chain([on_chip]).collect())]
    }
}

impl Logic for Sorter {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.from_switch.bus.val(), &mut self.settings.bus);
        self.to_switch.ready.next =
            !self.staged_valid.val() | self.stores.val() | self.passes.val() | self.has_failed.val();
        if self.to_switch.ready.val() {
            self.staged_valid.next = self.from_switch.valid.val();
            self.ends.next = self.from_switch.valid.val() & (self.from_switch.token.cause.val() == Cause::End);
            if self.from_switch.valid.val() {
                Signals::link(self.from_switch.token.val(), &mut self.staged);
                self.timed.next = (self.from_switch.token.cause.val() == Cause::Row)
                    & (self.from_switch.token.tags.val() & self.settings.clock.val()).any();
                self.proposed.next = self.from_switch.token.cells[0].value.val() - self.settings.delay.val();
            }
        }

        // A tick goes out in the cycle in which the next token is kept.
        self.flushes.next = self.ends.val() & !self.tick_pending.val();
        self.due.next = self.queue.has_head.val()
            & (self.flushes.val()
                | (self.queue.head_time.val().to_signed_bits() <= self.watermark.val().to_signed_bits()));
        self.fits.next =
            self.timed.val() & (!self.queue.full.val() | self.orders.diverts.val()) & !self.orders.is_full.val();
        self.releases.next = self.from_switch.has_room.val() & self.due.val() & !self.orders.holds_head.val();
        self.goes_on.next = self.from_switch.has_room.val() & !self.due.val() & !self.orders.holds.val();
        self.ticks.next = self.goes_on.val() & self.tick_pending.val();
        self.keeps.next = self.goes_on.val() & self.staged_valid.val() & self.fits.val() & !self.orders.diverts.val();
        self.stores.next = self.keeps.val() | self.orders.taken.val();
        self.passes.next = self.goes_on.val() & self.staged_valid.val() & !self.fits.val() & !self.tick_pending.val();

        // The watermark only rises, and then owes a tick unless a row has just that time.
        if self.ticks.val() | (self.releases.val() & (self.queue.head_time.val() == self.watermark.val())) {
            self.tick_pending.next = false;
        }
        self.underflows.next = (self.staged.cells[0].value.val() & !self.proposed.val()).get_bit(self._sign);
        if self.stores.val()
            & !self.underflows.val()
            & (self.proposed.val().to_signed_bits() > self.watermark.val().to_signed_bits())
        {
            self.watermark.next = self.proposed.val();
            self.tick_pending.next = true;
            self.tick_sequence.next = self.staged.sequence.val();
        }

        self.queue.pop.next = self.releases.val() | self.orders.pops.val();
        self.queue.push.next = self.keeps.val() | self.orders.pushes.val();
        Signals::link(self.staged.val(), &mut self.queue.token);

        self.to_switch.reserve.next = self.releases.val() | self.ticks.val() | self.passes.val();
        self.to_switch.valid.next = self.to_switch.reserve.val();
        Signals::link(self.staged.val(), &mut self.to_switch.token);
        if self.due.val() | self.orders.evicts.val() {
            Signals::link(self.queue.head.val(), &mut self.to_switch.token);
        } else if self.tick_pending.val() {
            self.to_switch.token.cause.next = Cause::Row;
            self.to_switch.token.sequence.next = self.tick_sequence.val();
            self.to_switch.token.tags.next = self.settings.clock.val();
            self.to_switch.token.cells[0].value.next = self.watermark.val();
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
            self.overflows[n].chip.offers.next = self.staged_valid.val() & self.timed.val() & !self.tick_pending.val();
            self.overflows[n].chip.time.next = self.staged.cells[0].value.val();
            self.overflows[n].chip.watermark.next = self.watermark.val();
            self.overflows[n].chip.ends.next = self.flushes.val();
            self.overflows[n].chip.is_full.next = self.queue.full.val();
            self.overflows[n].chip.has_head.next = self.queue.has_head.val();
            self.overflows[n].chip.head_time.next = self.queue.head_time.val();
            self.overflows[n].chip.is_due.next = self.due.val();
            self.overflows[n].chip.keeps.next = self.keeps.val();
            self.overflows[n].chip.releases.next = self.releases.val();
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
            self.tick_pending.next = false;
            self.watermark.next = self.earliest.val();
            self.queue.clear.next = true;
        }
    }
}

#[cfg(test)]
mod tests;
