//! From a key table's lookups to its tokens.

use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use super::context_lookup::Lookup;
use super::in_flight::LOOKUP_CYCLES;
use super::lookup_result::LookupResult;
use super::shape::{has_pager, shape};
use crate::fabric::{Bus, ToSwitch};
use crate::memory::{FromMemory, ToMemory};
use crate::pager::{Pager, Request, Scan, ScanAnswer, Swapped};
use crate::probes::{Gauge, field_path};

module! {
    /// Gives each token its contexts and tags, or makes it an error. In the first key table of an engine with memory, the
    /// lookups pass a [`Pager`] first. The ports for memory are that pager's, and otherwise idle.
    ///
    /// A lookup a cycle, within the cycle or with the pager's latency. Costs a [`LookupResult`].
    pub struct TableExit(engine: &Engine, table: usize, shares: usize) {
        pub bus: Bus<In>,
        /// Forgets all tokens.
        pub clear: Flag<In>,
        pub lookup: Lookup<In> = Lookup::new(engine, table),
        /// The next block has a place.
        pub next_has_room: Flag<In>,
        /// A lookup may start, and one with a token `starts`.
        pub has_room: Flag<Out>,
        pub starts: Flag<In>,
        /// All but its `ready`.
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        /// It holds no token.
        pub drained: Flag<Out>,

        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        pub swapped: Swapped<In> = Swapped::new(engine),
        pub swapped_ready: Flag<Out>,
        pub is_closed: Vec<Flag<Out>> = many(shares, |_| Flag::default()),
        pub scan: Scan<In>,
        pub scanned: ScanAnswer<Out> = ScanAnswer::new(shape(engine, table)),

        pagers: Vec<Pager> =
            many(usize::from(has_pager(engine, table)), |_| Pager::new(engine, shape(engine, table), shares, LOOKUP_CYCLES)),
        valid: Flag<Local>,
        request: Request<Local>,
        result: LookupResult = LookupResult::new(engine, table, shares),
        swap_tag: Word<Fixed> = Word::fixed(engine.tag_bits(), 1 << engine.tags),
    }
}

impl TableExit {
    /// The keys in memory.
    pub fn gauges(engine: &Engine, table: usize, shares: usize) -> Vec<Gauge> {
        let gauges = Pager::gauges(shares).into_iter().filter(|_| has_pager(engine, table));
        gauges.map(|gauge| gauge.within(&field_path!(TableExit => pagers[0]))).collect()
    }

    pub fn misses() -> String {
        format!("{}.{}", field_path!(TableExit => pagers[0]), Pager::misses())
    }
}

impl Logic for TableExit {
    #[hdl_gen]
    fn update(&mut self) {
        self.has_room.next = self.next_has_room.val();
        self.to_switch.reserve.next = self.starts.val();
        self.drained.next = true;
        self.valid.next = self.lookup.valid.val();
        Signals::link(self.lookup.request.val(), &mut self.request);
        // Without a pager, only a window with no key has a ring.
        self.request.finding.context.next = self.lookup.request.finding.context.val() | self.lookup.offset.val();
        Signals::link(self.lookup.token.val(), &mut self.result.entry);

        Signals::link(self.bus.val(), &mut self.result.bus);
        self.result.clear.next = self.clear.val();
        self.result.share.next = self.request.share.val();
        Signals::link(self.request.finding.val(), &mut self.result.finding);
        self.result.continues.next = self.valid.val() & !self.request.has_token.val();
        self.result.entry_valid.next = self.valid.val() & self.request.has_token.val();
        self.to_switch.valid.next = self.result.entry_valid.val();
        Signals::link(self.result.exit.val(), &mut self.to_switch.token);

        for n in 0..self.pagers.len() {
            Signals::link(self.bus.val(), &mut self.pagers[n].bus);
            self.pagers[n].clear.next = self.clear.val();
            Signals::link(self.pagers[n].to_memory.val(), &mut self.to_memory);
            Signals::link(self.from_memory.val(), &mut self.pagers[n].from_memory);
            Signals::link(self.swapped.val(), &mut self.pagers[n].swapped);
            self.swapped_ready.next = self.pagers[n].swapped_ready.val();
            Signals::link(self.pagers[n].is_closed.val(), &mut self.is_closed);
            Signals::link(self.scan.val(), &mut self.pagers[n].scan);
            Signals::link(self.pagers[n].scanned.val(), &mut self.scanned);
            self.pagers[n].entry_valid.next = self.lookup.valid.val();
            Signals::link(self.lookup.request.val(), &mut self.pagers[n].entry);
            self.pagers[n].offset.next = self.lookup.offset.val();
            Signals::link(self.lookup.token.val(), &mut self.pagers[n].token);
            Signals::link(self.lookup.key.val(), &mut self.pagers[n].key);
            self.pagers[n].is_absent.next = self.lookup.is_absent.val();
            self.pagers[n].on_chip.next = self.lookup.in_use.val();

            self.pagers[n].next_has_room.next = self.next_has_room.val();
            self.has_room.next = self.pagers[n].has_room.val();
            self.pagers[n].starts.next = self.starts.val();
            self.to_switch.reserve.next = self.pagers[n].reserve.val();
            self.to_switch.cancel.next = self.pagers[n].cancel.val();
            self.drained.next = self.pagers[n].drained.val();
            self.valid.next = self.pagers[n].exit_valid.val();
            Signals::link(self.pagers[n].exit.val(), &mut self.request);
            Signals::link(self.pagers[n].exit_token.val(), &mut self.result.entry);
            if self.pagers[n].swaps.val() {
                self.to_switch.valid.next = true;
                self.to_switch.token.cause.next = Cause::Row;
                self.to_switch.token.tags.next = self.swap_tag.val();
            } else if self.pagers[n].fails.val() {
                self.to_switch.valid.next = true;
                self.to_switch.token.cause.next = Cause::Memory;
            }
        }
    }
}
