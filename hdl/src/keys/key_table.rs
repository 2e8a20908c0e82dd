//! The block that groups rows by key, and by time window.

use weir_bitstreams::{Block, Cause, Engine};
use weir_rtl::prelude::*;

use super::context_lookup::ContextLookup;
use super::expiry::Expiry;
use super::interests::Interests;
use super::shape::context_bits;
use super::table_exit::TableExit;
use super::window_controller::WindowController;
use crate::fabric::{FromSwitch, ToSwitch, Token};
use crate::memory::{FromMemory, ToMemory};
use crate::pager::Swapped;
use crate::probes::{Gauge, field_path};

module! {
    /// A block that gives each row that its settings name the context of its key, from key table `table`. A key for
    /// which there is no room turns its row into an error.
    ///
    /// Just before the first token at or past a window's end, it sends a token for each context in that window. Word 0
    /// is the end, and the key follows. State units downstream read and combine their words as these pass.
    ///
    /// Without windows, keys may expire. One is then freed before a new key fails, if its last row is older than its life
    /// and an eighth. Or else some rows may each free their key, if it lies on the chip.
    ///
    /// Several operators may share it, each with its own part of the settings and its own context in the token. If none
    /// reads another's tags, the rows are those of as many tables in series.
    ///
    /// A row a cycle on any keys, or a cycle for each share that wants it, with a latency of 11 and a pager's. A
    /// window's end costs a cycle for each context, and about 12. Costs a multiplier, and block RAM for at least 1.5 times its keys.
    pub struct KeyTable(engine: &Engine, table: usize) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        /// Only a table with a pager uses these.
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        /// What a token has swapped out, from the end of the chain, and that it is taken.
        pub swapped: Swapped<In> = Swapped::new(engine),
        pub swapped_ready: Flag<Out>,
        was_enabled: Flag<Control>,

        staged_valid: Flag<Control>,
        staged: Token<Reg> = Token::new(engine),
        interests: Interests = Interests::new(engine, shares(engine, table)),
        controller: WindowController = WindowController::new(engine, shares(engine, table)),
        expiry: Expiry = Expiry::new(engine, context_bits(engine, table), shares(engine, table)),
        visits: Flag<Local>,
        admits: Flag<Local>,
        lookup: ContextLookup = ContextLookup::new(engine, table, shares(engine, table)),
        exit: TableExit = TableExit::new(engine, table, shares(engine, table)),
        _last: usize = shares(engine, table) - 1,
    }
}

fn shares(engine: &Engine, table: usize) -> usize {
    engine.shares(Block::KeyTable(table))
}

impl KeyTable {
    /// The contexts in use.
    pub fn gauges(engine: &Engine, table: usize) -> Vec<Gauge> {
        let gauges = ContextLookup::gauges(shares(engine, table)).into_iter();
        let in_memory = TableExit::gauges(engine, table, shares(engine, table)).into_iter();
        let in_memory = in_memory.map(|gauge| gauge.within(&field_path!(KeyTable => exit)));
        gauges.map(|gauge| gauge.within(&field_path!(KeyTable => lookup))).chain(in_memory).collect()
    }

    /// A flag for each miss of its pager's cache.
    pub fn misses() -> String {
        format!("{}.{}", field_path!(KeyTable => exit), TableExit::misses())
    }
}

impl Logic for KeyTable {
    #[hdl_gen]
    fn update(&mut self) {
        // A token waits at the entry until the windows before it have closed, and the exit has a place for it.
        self.visits.next = self.staged_valid.val()
            & self.exit.has_room.val()
            & !self.controller.holds.val()
            & !self.expiry.holds.val();
        self.admits.next = self.visits.val() & !self.interests.has_more.val();
        self.lookup.intent.continues.next = self.visits.val() & self.interests.has_more.val();
        Signals::link(self.exit.to_switch.val(), &mut self.to_switch);
        self.to_switch.ready.next = !self.staged_valid.val() | self.admits.val();
        if self.to_switch.ready.val() {
            self.staged_valid.next = self.from_switch.valid.val();
            Signals::link(self.from_switch.token.val(), &mut self.staged);
        }
        Signals::link(self.from_switch.bus.val(), &mut self.interests.bus);
        self.interests.takes.next = self.to_switch.ready.val();
        self.interests.cause.next = self.from_switch.token.cause.val();
        self.interests.tags.next = self.from_switch.token.tags.val();
        self.interests.continues.next = self.lookup.intent.continues.val();
        self.lookup.intent.share.next = self.interests.share.val();
        for i in 0..self.controller.ticks.len() {
            self.expiry.pending[i].next = self.staged_valid.val() & self.interests.of_shares[i].pending.val();
            self.controller.ticks[i].next = self.interests.of_shares[i].ticks.val();
            self.controller.ends[i].next = self.interests.has_clock[i].val() & (self.staged.cause.val() == Cause::End);

            // A share does not look a row up in the time between windows that do not touch.
            if self.interests.of_shares[i].pending.val() & (self.interests.share.val() == i) {
                self.lookup.intent.finds.next =
                    self.visits.val() & (!self.controller.awaits_start[i].val() | self.lookup.overlaps[i].val());
            }
            // The end of the input cannot close a window whose own end does not fit a word.
            if self.controller.ends[self._last - i].val()
                & self.controller.out_of_range[self._last - i].val()
                & !self.lookup.empty[self._last - i].val()
            {
                self.lookup.intent.overflows.next = true;
                self.lookup.intent.share.next = (self._last - i).into();
            }
        }

        Signals::link(self.from_switch.bus.val(), &mut self.controller.bus);
        self.controller.has_token.next = self.staged_valid.val();
        self.controller.time.next = self.staged.cells[0].value.val();
        self.controller.drained.next = self.lookup.drained.val() & self.exit.drained.val();
        Signals::link(self.lookup.empty.val(), &mut self.controller.empty);
        self.controller.scanning.next = self.lookup.scanning.val();
        self.lookup.edge_share.next = self.controller.share.val();
        self.lookup.new_pane.next = self.controller.new_pane.val();
        self.lookup.new_slide.next = self.controller.new_slide.val();
        self.lookup.review.close.next = self.controller.close.val();
        self.lookup.review.ends.next = self.controller.window_ends.val();
        self.controller.has_rings.next = self.lookup.has_rings.val();
        self.lookup.end_time.next = self.controller.edge_time.val();

        Signals::link(self.from_switch.bus.val(), &mut self.lookup.bus);
        self.lookup.entry_valid.next = self.admits.val();
        Signals::link(self.staged.val(), &mut self.lookup.entry);
        self.lookup.is_probe.next = self.interests.of_shares[self.lookup.intent.share.val().index()].is_probe.val();
        self.lookup.intent.closes.next = self.interests.of_shares[self.lookup.intent.share.val().index()].closes.val();
        Signals::link(self.interests.has_closing_rows.val(), &mut self.lookup.has_closing_rows);
        self.lookup.intent.adds.next = self.lookup.intent.finds.val() & !self.lookup.is_probe.val();

        Signals::link(self.from_switch.bus.val(), &mut self.expiry.bus);
        self.expiry.time.next = self.staged.cells[0].value.val();
        self.expiry.finds.next = self.lookup.intent.finds.val();
        self.expiry.share.next = self.lookup.intent.share.val();
        self.expiry.drained.next = self.lookup.drained.val() & !self.controller.holds.val();
        self.expiry.in_use.next = self.lookup.in_use.val();
        self.expiry.sweeping.next = self.lookup.sweeping.val();
        Signals::link(self.expiry.expires.val(), &mut self.lookup.expires);
        self.lookup.intent.stamp.next = self.expiry.stamp.val();
        self.lookup.review.sweeps.next = self.expiry.sweeps.val();
        self.lookup.review.now.next = self.expiry.now.val();
        self.lookup.review.life.next = self.expiry.life.val();
        if self.expiry.is_counting.val() {
            self.lookup.edge_share.next = self.expiry.counted.val();
        }

        Signals::link(self.from_switch.bus.val(), &mut self.exit.bus);
        Signals::link(self.lookup.exit.val(), &mut self.exit.lookup);
        self.exit.next_has_room.next = self.from_switch.has_room.val();
        self.lookup.review.has_room.next = self.exit.has_room.val();
        self.exit.starts.next = self.admits.val() | self.lookup.reserve.val();
        Signals::link(self.exit.is_closed.val(), &mut self.lookup.is_closed);
        Signals::link(self.lookup.scan.val(), &mut self.exit.scan);
        Signals::link(self.exit.scanned.val(), &mut self.lookup.scanned);
        Signals::link(self.exit.to_memory.val(), &mut self.to_memory);
        Signals::link(self.from_memory.val(), &mut self.exit.from_memory);
        Signals::link(self.swapped.val(), &mut self.exit.swapped);
        self.swapped_ready.next = self.exit.swapped_ready.val();

        // The table is emptied on the way in, so that no store of the last query can follow.
        self.was_enabled.next = self.from_switch.enabled.val();
        self.lookup.renew.next = self.from_switch.enabled.val() & !self.was_enabled.val();
        if !self.from_switch.enabled.val() {
            self.controller.clear.next = true;
            self.expiry.clear.next = true;
            self.lookup.clear.next = true;
            self.exit.clear.next = true;
            self.staged_valid.next = false;
        }
    }
}

#[cfg(test)]
mod tests;
