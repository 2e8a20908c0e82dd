//! The state units as a cache of memory.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::cache_tags::{CacheTags, Outcome};
use super::miss_handler::{Departure, MissHandler};
use super::request::{DEPTH, Request, Swapped};
use super::write_back::{StatePacking, WriteBack};
use crate::fabric::Bus;
use crate::memory::{BeatRead, BeatWrite, beat};

module! {
    /// Gives each request its context's line. If the line holds another context, it first offers the swaps that bring
    /// the state in from memory, and later writes back what they have taken out.
    ///
    /// A hit a cycle, with a latency of 7. Up to [`DEPTH`] requests and swaps wait for their reads. Costs [`CacheTags`], a
    /// [`MissHandler`], and a FIFO of the words that have been read.
    pub struct StateCache(engine: &Engine, shares: usize) {
        pub bus: Bus<In>,
        /// Forgets all requests and tags.
        pub clear: Flag<In>,
        /// The ports of [`CacheTags`].
        pub is_paged: Vec<Flag<Out>> = many(shares, |_| Flag::default()),
        pub last_lines: Vec<Word<Out>> = many(shares, |_| Word::new(engine.context_bits())),
        /// There is a place for `entry`.
        pub has_room: Flag<Out>,
        pub push: Flag<In>,
        pub entry: Request<In>,
        /// `head` may leave, and if it is a swap then with the words `filled`.
        pub has_head: Flag<Out>,
        pub head: Departure<Out>,
        pub filled: Swapped<Out> = Swapped::new(engine),
        pub pop: Flag<In>,
        /// What the oldest swap has taken out, and that it is taken.
        pub swapped: Swapped<In> = Swapped::new(engine),
        pub swapped_ready: Flag<Out>,

        /// The ports of a [`BeatPort`](crate::memory::BeatPort). A write's note is that it ends a record.
        pub read: BeatRead<Out>,
        pub read_ready: Flag<In>,
        pub arrives: Flag<In>,
        pub data: Vec<Word<In>> = beat(),
        pub write: BeatWrite<Out>,
        pub write_note: Flag<Out>,
        pub write_ready: Flag<In>,
        /// A write with that note is answered.
        pub is_written: Flag<In>,
        /// For a probe: a request that has missed passes.
        pub misses: Flag<Out>,

        requests: Fifo<Request<In>, Request<Out>> = Fifo::new(DEPTH, Request::new(), Request::new()).transient(),
        tags: CacheTags = CacheTags::new(engine, shares),
        outcomes: Fifo<Outcome<In>, Outcome<Out>> =
            Fifo::new(DEPTH, Outcome::new(engine.context_bits()), Outcome::new(engine.context_bits())).transient(),
        handler: MissHandler = MissHandler::new(engine, shares),
        departures: Fifo<Departure<In>, Departure<Out>> = Fifo::new(DEPTH, Departure::new(), Departure::new()).transient(),
        packing: StatePacking = StatePacking::new(engine),
        fills: Fifo<Swapped<In>, Swapped<Out>> = Fifo::new(DEPTH, Swapped::new(engine), Swapped::new(engine)).transient(),
        is_filling: Flag<Local>,
        write_back: WriteBack,
        _two_places: usize = DEPTH - 1,
    }
}

impl Logic for StateCache {
    #[hdl_gen]
    fn update(&mut self) {
        self.requests.clear.next = self.clear.val();
        self.has_room.next = !self.requests.full.val();
        self.requests.push.next = self.push.val();
        Signals::link(self.entry.val(), &mut self.requests.push_data);

        Signals::link(self.bus.val(), &mut self.tags.bus);
        self.tags.clear.next = self.clear.val();
        Signals::link(self.tags.is_paged.val(), &mut self.is_paged);
        Signals::link(self.tags.last_lines.val(), &mut self.last_lines);
        self.tags.valid.next = self.requests.has_head.val() & (self.outcomes.level.val() < self._two_places);
        Signals::link(self.requests.head.val(), &mut self.tags.request);
        self.requests.pop.next = self.tags.moves.val();
        self.outcomes.clear.next = self.clear.val();
        self.outcomes.push.next = self.tags.exit_valid.val();
        Signals::link(self.tags.outcome.val(), &mut self.outcomes.push_data);

        Signals::link(self.bus.val(), &mut self.handler.bus);
        self.handler.clear.next = self.clear.val();
        self.handler.valid.next = self.outcomes.has_head.val();
        self.handler.has_room.next = !self.departures.full.val();
        Signals::link(self.outcomes.head.val(), &mut self.handler.outcome);
        self.outcomes.pop.next = self.handler.moves.val();
        self.misses.next =
            self.handler.moves.val() & (self.outcomes.head.evicts.val() | self.outcomes.head.fills.val());
        Signals::link(self.handler.read.val(), &mut self.read);
        self.handler.read_ready.next = self.read_ready.val();
        self.handler.may_swap.next = self.write_back.has_room.val();
        self.handler.is_written.next = self.is_written.val();
        self.departures.clear.next = self.clear.val();
        self.departures.push.next = self.handler.departs.val();
        Signals::link(self.handler.departure.val(), &mut self.departures.push_data);

        Signals::link(self.data.val(), &mut self.packing.arriving);
        self.fills.clear.next = self.clear.val();
        self.fills.push.next = self.arrives.val();
        Signals::link(self.packing.unpacked.val(), &mut self.fills.push_data);
        self.is_filling.next = self.departures.head.swaps.val() & self.departures.head.fills.val();
        self.has_head.next = self.departures.has_head.val() & (self.fills.has_head.val() | !self.is_filling.val());
        Signals::link(self.departures.head.val(), &mut self.head);
        Signals::link(self.fills.head.val(), &mut self.filled);
        self.departures.pop.next = self.pop.val();
        self.fills.pop.next = self.pop.val() & self.is_filling.val();

        self.write_back.clear.next = self.clear.val();
        self.write_back.push.next = self.handler.departure.swaps.val();
        Signals::link(self.handler.destination.val(), &mut self.write_back.destination);
        Signals::link(self.swapped.val(), &mut self.packing.leaving);
        self.write_back.valid.next = self.swapped.valid.val();
        Signals::link(self.packing.packed.val(), &mut self.write_back.data);
        self.swapped_ready.next = self.write_back.ready.val();
        Signals::link(self.write_back.write.val(), &mut self.write);
        self.write_note.next = self.write_back.last.val();
        self.write_back.write_ready.next = self.write_ready.val();
    }
}
