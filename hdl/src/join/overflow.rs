//! Decides which rows of a join go to memory, and which look for partners there.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::JoinSpill;
use weir_rtl::prelude::*;

use super::deadline_refill::DeadlineRefill;
use super::side_tier::SideTier;
use super::spill::{Job, Refill, RowRead};
use crate::fabric::{Bus, settings};

settings! { EnableSettings(JoinSpill) { flags: enabled; } }

bundle! {
    /// Where the arriving row goes, and what must happen first.
    pub struct Route<R>() {
        /// It goes to memory, where there may be no room.
        to_memory: Flag<R>,
        is_full: Flag<R>,
        /// It takes no place on the chip, or takes that of its ring's oldest row.
        skips_chip: Flag<R>,
        evicts: Flag<R>,
        /// Its deadline is not queued yet.
        defers: Flag<R>,
        /// The other side's rows on the chip are only copies, and no partners.
        ignores_chip: Flag<R>,
        /// No row may enter or expire in this cycle.
        holds: Flag<R>,
    }
}

module! {
    /// With memory, windows of rows lie there whole, and each timed side goes as its [`SideTier`] says. Each row that is
    /// stored, looks for partners or expires there makes a [`Job`].
    ///
    /// A job a cycle, with a latency of 1. Costs two [`SideTier`]s and a [`DeadlineRefill`].
    pub struct Overflow(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all rows.
        pub clear: Flag<In>,
        pub timed: Flag<In>,
        pub has_two_sides: Flag<In>,
        /// A row of `side` waits to enter.
        pub arrives: Flag<In>,
        pub side: Word<In> = engine.side_bits(),
        pub has_no_key: Flag<In>,
        pub ring_is_full: Flag<In>,
        pub route: Route<Out>,
        /// For the first two sides: it has rows on the chip, has some in memory, and has its oldest there.
        pub on_chip: Vec<Flag<In>> = many(2, |_| Flag::default()),
        pub in_memory: Vec<Flag<Out>> = many(2, |_| Flag::default()),
        pub starts_in_memory: Vec<Flag<Out>> = many(2, |_| Flag::default()),
        /// A row of `subject` enters, is past its deadline, or is evicted.
        pub enters: Flag<In>,
        pub expires: Flag<In>,
        pub evicts: Flag<In>,
        pub subject: Word<In> = engine.side_bits(),
        /// There is a place for a micro-op and a job, and the last row's Fetch takes the first.
        pub has_room: Flag<In>,
        pub fetches: Flag<Out>,
        pub job: Job<Out> = Job::new(engine),
        /// The ports of its [`DeadlineRefill`].
        pub refill_read: RowRead<Out> = RowRead::new(engine),
        pub refill: Refill<In> = Refill::new(engine),

        settings: EnableSettings = EnableSettings::new(&JoinSpill::new(engine)),
        has_begun: Flag<Control> = Flag::default().rare(),
        wants_memory: Flag<Local>,
        tiers: Vec<SideTier> = many(2, |_| SideTier::new(engine)),
        own: Word<Local> = 1,
        other: Word<Local> = 1,
        probes: Flag<Local>,
        owes_fetch: Flag<Control>,
        made: Job<Control> = Job::new(engine),
        deadlines: DeadlineRefill = DeadlineRefill::new(engine),
        _has_memory: bool = engine.memory_ports > 0,
        _part: usize = JoinSpill::PART,
    }
}

impl Logic for Overflow {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        self.own.next = self.side.val();
        self.other.next = !self.own.val();
        if self._has_memory {
            self.wants_memory.next = self.settings.enabled.val()
                & self.arrives.val()
                & (!self.timed.val() | self.ring_is_full.val() | self.tiers[self.own.val().index()].has_rows.val());
            self.has_begun.next = self.has_begun.val() | self.wants_memory.val();
        }
        self.route.to_memory.next = self.wants_memory.val() & self.has_begun.val();
        self.route.is_full.next = self.timed.val() & self.tiers[self.own.val().index()].is_full.val();
        self.route.skips_chip.next = self.route.to_memory.val() & !self.tiers[self.own.val().index()].copies.val();
        self.route.evicts.next =
            self.arrives.val() & self.ring_is_full.val() & self.tiers[self.own.val().index()].copies.val();
        self.route.defers.next = self.route.to_memory.val() & !self.deadlines.is_direct[self.own.val().index()].val();
        self.route.ignores_chip.next = self.tiers[self.other.val().index()].copies.val();
        self.route.holds.next = (self.wants_memory.val() & !self.has_begun.val())
            | self.owes_fetch.val()
            | self.tiers[0].may_return.val()
            | self.tiers[1].may_return.val();

        self.probes.next = self.enters.val()
            & self.has_begun.val()
            & !self.has_no_key.val()
            & (!self.has_two_sides.val() | self.tiers[self.other.val().index()].has_rows.val());
        self.fetches.next = self.owes_fetch.val() & self.has_room.val();
        self.owes_fetch.next = self.probes.val() | (self.owes_fetch.val() & !self.has_room.val());
        self.made.stores.next = self.enters.val() & self.route.to_memory.val();
        self.made.probes.next = self.probes.val();
        self.made.expires.next = false;
        self.made.empties.next = false;
        if self.has_begun.val() {
            self.made.side.next = self.subject.val();
            self.made.has_no_key.next = self.has_no_key.val();
        }
        Signals::link(self.made.val(), &mut self.job);

        for i in 0..2 {
            self.deadlines.enters[i].next = self.timed.val() & self.enters.val() & (self.side.val() == i);
            self.deadlines.expires[i].next = self.expires.val() & (self.subject.val() == i);
            Signals::link(self.bus.val(), &mut self.tiers[i].bus);
            self.tiers[i].side.next = i.into();
            self.tiers[i].clear.next = self.clear.val();
            self.tiers[i].timed.next = self.timed.val();
            self.tiers[i].on_chip.next = self.on_chip[i].val();
            self.in_memory[i].next = self.tiers[i].has_rows.val();
            self.starts_in_memory[i].next = self.tiers[i].copies.val();
            self.tiers[i].stores.next = self.enters.val() & self.route.to_memory.val() & (self.side.val() == i);
            self.tiers[i].expires.next = self.deadlines.expires[i].val() & self.tiers[i].copies.val();
            self.tiers[i].evicts.next = self.evicts.val() & self.tiers[i].copies.val() & (self.side.val() == i);
            self.tiers[i].returns.next = self.tiers[i].may_return.val()
                & self.deadlines.is_loaded[i].val()
                & self.has_room.val()
                & ((i == 0) | !self.tiers[0].may_return.val());
            if self.tiers[i].expires.val() | self.tiers[i].returns.val() {
                self.made.expires.next = true;
                self.made.empties.next = self.tiers[i].returns.val();
                self.made.side.next = i.into();
            }
        }
        self.deadlines.clear.next = self.clear.val();
        self.deadlines.diverts.next = self.route.to_memory.val();
        Signals::link(self.deadlines.read.val(), &mut self.refill_read);
        Signals::link(self.refill.val(), &mut self.deadlines.refill);

        if self.clear.val() {
            self.has_begun.next = false;
            self.owes_fetch.next = false;
            self.made.stores.next = false;
            self.made.probes.next = false;
            self.made.expires.next = false;
        }
    }
}
