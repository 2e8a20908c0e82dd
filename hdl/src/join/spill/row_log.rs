//! Numbers each side's rows in memory, and gives them pages.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BUCKET_BITS, ROW_BITS};
use weir_bitstreams::settings::JoinSide;
use weir_rtl::prelude::*;

use super::job::{Extent, Job, first_number, number};
use super::page_slot::{NewPage, PageSlot, page, page_table};
use crate::fabric::{Bus, settings};
use crate::probes::{Gauge, field_path};

settings! { LogSettings(JoinSide) { words: last_spilled; } }

bundle! {
    pub struct HashedJob<R>(engine: &Engine) {
        job: Job<R> = Job::new(engine),
        hash: Word<R> = BUCKET_BITS,
    }
}

bundle! {
    /// A job, and where its row goes.
    pub struct Logged<R>(engine: &Engine) {
        job: Job<R> = Job::new(engine),
        /// Its side's rows, without the one that it stores and the one that it drops.
        extent: Extent<R>,
        number: Word<R> = number(),
        place: Word<R> = number(),
    }
}

bundle! {
    struct Log<R>() {
        extent: Extent<R>,
        is_full: Flag<R>,
        /// Those of the next row.
        number: Word<R> = number(),
        place: Word<R> = number(),
        /// The first number of the oldest page that the side holds.
        held: Word<R> = number(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    Idle,
    /// Passes the job on, unless its row needs a page.
    Place,
    /// Waits until no earlier row can read the side's oldest page.
    Drain,
    /// Takes that page again if all its rows have expired, or else an untouched one.
    Allocate,
}

module! {
    /// Keeps a log of rows for each side. It takes a further page only when its oldest is still in use, so a run touches
    /// little more memory than it has held at once.
    ///
    /// A job every second cycle. A new page waits for all earlier probes. Costs a page table, and LUT RAM for each side.
    pub struct RowLog(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all rows and pages.
        pub clear: Flag<In>,
        /// `entry` is the next job, and that it is taken.
        pub has_entry: Flag<In>,
        pub entry: HashedJob<In> = HashedJob::new(engine),
        pub pop: Flag<Out>,
        /// `exit` leaves once the next stage is `ready`.
        pub valid: Flag<Out>,
        pub exit: Logged<Out> = Logged::new(engine),
        pub hash: Word<Out> = BUCKET_BITS,
        pub ready: Flag<In>,
        /// The oldest probe has had all its partners.
        pub probe_ends: Flag<In>,
        pub new_page: NewPage<Out>,

        sides: Vec<LogSettings> = many(engine.join_ways, |_| LogSettings::new(&JoinSide::new(engine))),
        logs: Memory<Log<In>, Log<Out>> = Memory::distributed(engine.join_ways, Log::new(), Log::new()),
        has_log: Vec<Flag<Control>> = many(engine.join_ways, |_| Flag::default()),
        state: Choice<Control, State>,
        current: HashedJob<Reg> = HashedJob::new(engine),
        log: Log<Reg>,
        is_new: Flag<Reg>,
        drops: Flag<Local>,
        dropped: Word<Reg> = number(),
        has_page: Flag<Reg>,
        probes: Word<Control> = 8,
        slots: PageSlot = PageSlot::new(engine),
        pages: Memory<Word<In>, Word<Out>> = page_table(),
        recycles: Flag<Reg>,
        untouched: Word<Control> = page(),
        total: Word<Control> = ROW_BITS,
        first_number: Word<Fixed> = first_number(),
        _first_part: usize = JoinSide::FIRST_PART,
    }
}

impl RowLog {
    pub fn gauge() -> Gauge {
        Gauge::new(field_path!(RowLog => total))
    }
}

impl Logic for RowLog {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.sides.len() {
            Signals::link(self.bus.val(), &mut self.sides[i].bus);
            self.sides[i].part.next = (self._first_part + i).into();
            self.has_log[i].next = !self.clear.val()
                & (self.has_log[i].val() | (self.new_page.valid.val() & (self.current.job.side.val() == i)));
        }
        Signals::link(self.bus.val(), &mut self.slots.bus);
        self.slots.side.next = self.current.job.side.val();
        self.slots.number.next = self.log.number.val();
        self.slots.placed.next = self.log.number.val();
        self.slots.page.next = self.new_page.page.val();
        self.new_page.slot.next = self.slots.slot.val();
        self.new_page.page.next = self.untouched.val();
        self.pages.read_address.next = self.slots.slot.val();
        self.pages.write.next = self.new_page.valid.val();
        self.pages.write_address.next = self.slots.slot.val();
        self.pages.write_data.next = self.new_page.page.val();

        self.logs.read_address.next = self.entry.job.side.val();
        self.drops.next =
            self.entry.job.expires.val() | (self.entry.job.stores.val() & self.logs.read_data.is_full.val());
        self.logs.write.next = self.valid.val() & self.ready.val();
        self.logs.write_address.next = self.current.job.side.val();
        Signals::link(self.log.val(), &mut self.logs.write_data);
        if self.current.job.stores.val() {
            self.logs.write_data.extent.rows.next = self.log.extent.rows.val() + 1;
            self.logs.write_data.number.next = self.log.number.val() + 1;
            self.logs.write_data.place.next = self.log.place.val() + 1;
            self.logs.write_data.is_full.next =
                self.log.extent.rows.val() == self.sides[self.current.job.side.val().index()].last_spilled.val();
        }
        Signals::link(self.current.job.val(), &mut self.exit.job);
        Signals::link(self.log.extent.val(), &mut self.exit.extent);
        self.exit.number.next = self.log.number.val();
        self.exit.place.next = self.log.place.val();
        self.hash.next = self.current.hash.val();
        self.probes.next =
            self.probes.val() + (self.logs.write.val() & self.current.job.probes.val()) - self.probe_ends.val();

        self.pop.next = (self.state.val() == State::Idle) & self.has_entry.val();
        if self.pop.val() {
            self.state.next = State::Place;
            Signals::link(self.entry.val(), &mut self.current);
            Signals::link(self.logs.read_data.val(), &mut self.log);
            self.log.extent.oldest.next = self.logs.read_data.extent.oldest.val() + self.drops.val();
            self.log.extent.rows.next = self.logs.read_data.extent.rows.val() - self.drops.val();
            self.log.is_full.next = self.logs.read_data.is_full.val() & !self.drops.val();
            self.dropped.next = self.drops.val().into();
            if self.entry.job.empties.val() {
                self.log.extent.oldest.next = self.logs.read_data.number.val();
                self.log.extent.rows.next = 0.into();
                self.dropped.next = self.logs.read_data.extent.rows.val();
            }
            self.has_page.next = !self.entry.job.stores.val();
            self.is_new.next = !self.has_log[self.entry.job.side.val().index()].val();
            if !self.has_log[self.entry.job.side.val().index()].val() {
                self.log.extent.oldest.next = self.first_number.val();
                self.log.extent.rows.next = 0.into();
                self.dropped.next = 0.into();
                self.log.number.next = self.first_number.val();
                self.log.held.next = self.first_number.val() & !self.slots.last_row.val();
            }
        }
        if self.state.val() == State::Place {
            self.valid.next =
                self.has_page.val() | (!self.is_new.val() & (self.log.number.val() & self.slots.last_row.val()).any());
            if !self.valid.val() {
                self.state.next = State::Drain;
            } else if self.ready.val() {
                self.state.next = State::Idle;
            }
        } else if self.state.val() == State::Drain {
            self.slots.number.next = self.log.held.val();
            self.pages.read.next = true;
            self.recycles.next = (self.log.extent.oldest.val() - self.log.held.val()) > self.slots.last_row.val();
            if !self.probes.val().any() {
                self.state.next = State::Allocate;
            }
        } else if self.state.val() == State::Allocate {
            self.new_page.valid.next = true;
            self.untouched.next = self.untouched.val() + !self.recycles.val();
            if self.recycles.val() {
                self.new_page.page.next = self.pages.read_data.val();
                self.log.held.next = (self.log.held.val() | self.slots.last_row.val()) + 1;
            }
            self.log.place.next = self.slots.place.val();
            self.has_page.next = true;
            self.state.next = State::Place;
        }
        if self.logs.write.val() {
            self.total.next = self.total.val() + self.current.job.stores.val() - self.dropped.val();
        }
        if self.clear.val() {
            self.state.next = State::Idle;
            self.probes.next = 0.into();
            self.untouched.next = 0.into();
            self.total.next = 0.into();
        }
    }
}
