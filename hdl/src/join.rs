//! The join array: band joins after CellJoin, and equi-joins of two or many ways after OptAMJoin.
//!
//! ```text
//!           ┌► key counts ─► key lists ─┐
//! windows ──┼► scanner ─► hit encoder ──┼► enumerator ─► row store ─► joined rows
//!           └► spill: rows in memory ───┘
//! ```
//!
//! Each stage owns its RAM and sees the same micro-ops in the same order, so none waits for an answer from a later one.

mod band_region;
mod compare;
mod deadline_refill;
mod deadlines;
mod enumerator;
mod hit_encoder;
mod issue;
mod key_counts;
mod key_lists;
mod line_counter;
mod list_cursors;
mod micro_op;
mod overflow;
mod probe_sequencer;
mod record;
mod rings;
mod row_store;
mod scanner;
mod side_sequencer;
mod side_tier;
mod spill;
mod windows;
mod write_first_ram;

use weir_bitstreams::Engine;
use weir_bitstreams::settings::Joining;
use weir_rtl::prelude::*;

use self::enumerator::Enumerator;
use self::hit_encoder::HitEncoder;
use self::key_counts::KeyCounts;
use self::key_lists::KeyLists;
use self::row_store::RowStore;
use self::scanner::Scanner;
use self::spill::Spill;
use self::windows::Windows;
use crate::fabric::{FromSwitch, ToSwitch, settings};
use crate::memory::{FromMemory, ToMemory};
use crate::probes::{Gauge, field_path};

settings! {
    JoinSettings(Joining) {
        words: site, last_side, joined;
        flags: keyed, timed;
        lists: lifetimes;
    }
}

module! {
    /// A block that passes on every token, and behind a row of a side, a joined row for each combination of partners:
    /// the oldest first, and the leftmost side varying slowest. A row of several sides arrives on them from left to
    /// right. A row for which a timed window has no place becomes an error.
    ///
    /// Other tokens pass at one a cycle. With a key, a row takes up to 7 cycles and one or two for each joined row;
    /// without, a cycle for each `compare_lanes` rows of the other window. Costs block RAM for `join_window` rows and
    /// two hash tables, a multiplier, the compare lanes, and with a memory port a [`Spill`].
    pub struct Join(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        pub to_memory: ToMemory<Out>,
        pub from_memory: FromMemory<In>,
        settings: JoinSettings = JoinSettings::new(&Joining::new(engine)),
        was_enabled: Flag<Control>,
        clear: Flag<Local>,
        renew: Flag<Local>,
        scans: Flag<Local>,

        windows: Windows = Windows::new(engine),
        counts: KeyCounts = KeyCounts::new(engine),
        lists: KeyLists = KeyLists::new(engine),
        scanner: Scanner = Scanner::new(engine),
        encoder: HitEncoder = HitEncoder::new(engine),
        spill: Vec<Spill> = many(engine.memory_ports, |_| Spill::new(engine)),
        memory_is_full: Flag<Local>,
        finder_has_room: Flag<Local>,
        enumerator: Enumerator = Enumerator::new(engine),
        store: RowStore = RowStore::new(engine),
        _part: usize = Joining::PART,
    }
}

impl Join {
    /// The rows in its windows.
    pub fn gauges(engine: &Engine) -> Vec<Gauge> {
        let in_memory = (engine.memory_ports > 0).then(|| Spill::gauge().within(&field_path!(Join => spill[0])));
        let on_chip = Windows::gauges(engine).into_iter().map(|gauge| gauge.within(&field_path!(Join => windows)));
        on_chip.chain(in_memory).collect()
    }
}

impl Logic for Join {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.from_switch.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        self.was_enabled.next = self.from_switch.enabled.val();
        self.clear.next = !self.from_switch.enabled.val();
        self.renew.next = self.from_switch.enabled.val() & !self.was_enabled.val();
        self.scans.next = !self.settings.keyed.val();

        // A token waits in the store while its micro-ops go through the stages.
        self.to_switch.ready.next = (self.windows.ready.val() & self.store.ready.val()) | self.store.memory_fails.val();
        self.windows.takes.next = self.from_switch.valid.val() & self.to_switch.ready.val();
        self.store.takes.next = self.windows.takes.val();
        Signals::link(self.from_switch.token.val(), &mut self.windows.token);
        Signals::link(self.from_switch.token.val(), &mut self.store.token);

        Signals::link(self.from_switch.bus.val(), &mut self.windows.bus);
        self.windows.clear.next = self.clear.val();
        self.windows.timed.next = self.settings.timed.val();
        self.windows.keyed.next = self.settings.keyed.val();
        self.windows.has_two_sides.next = self.settings.last_side.val() == 1;
        self.windows.has_room.next =
            self.finder_has_room.val() & self.store.has_room.val() & !self.memory_is_full.val();
        Signals::link(self.settings.lifetimes.val(), &mut self.windows.lifetimes);

        // With a key, two hash tables find the partners.
        self.counts.clear.next = self.clear.val();
        self.counts.renew.next = self.renew.val();
        self.counts.last_side.next = self.settings.last_side.val();
        self.counts.reserve.next = self.settings.keyed.val() & self.windows.reserve.val();
        self.counts.valid.next = self.settings.keyed.val() & self.windows.issued.valid.val();
        Signals::link(self.windows.issued.op.val(), &mut self.counts.op);
        Signals::link(self.windows.issued.key.val(), &mut self.counts.key);

        self.lists.clear.next = self.clear.val();
        self.lists.renew.next = self.renew.val();
        self.lists.last_side.next = self.settings.last_side.val();
        self.lists.has_counted.next = self.counts.has_counted.val();
        Signals::link(self.counts.counted.val(), &mut self.lists.counted);
        self.counts.pop.next = self.lists.pop.val();
        self.lists.has_room.next = self.enumerator.has_room.val();

        // Without one, the compare lanes do.
        Signals::link(self.from_switch.bus.val(), &mut self.scanner.bus);
        self.scanner.clear.next = self.clear.val();
        self.scanner.reserve.next = self.scans.val() & self.windows.reserve.val();
        self.scanner.valid.next = self.scans.val() & self.windows.issued.valid.val();
        Signals::link(self.windows.issued.op.val(), &mut self.scanner.op);
        Signals::link(self.windows.issued.operands.val(), &mut self.scanner.operands);
        Signals::link(self.windows.issued.partners.val(), &mut self.scanner.partners);

        self.encoder.clear.next = self.clear.val();
        self.encoder.has_hits.next = self.scanner.has_hits.val();
        Signals::link(self.scanner.hits.val(), &mut self.encoder.hits);
        self.scanner.pop.next = self.encoder.pop.val();
        self.encoder.has_room.next = self.enumerator.has_room.val();

        self.enumerator.clear.next = self.clear.val();
        if self.scans.val() {
            self.finder_has_room.next = self.scanner.has_room.val();
            self.enumerator.reserve.next = self.encoder.valid.val();
            self.enumerator.valid.next = self.encoder.valid.val();
            Signals::link(self.encoder.list_op.val(), &mut self.enumerator.list_op);
        } else {
            self.finder_has_room.next = self.counts.has_room.val();
            self.enumerator.reserve.next = self.lists.reserve.val();
            self.enumerator.cancel.next = self.lists.cancel.val();
            self.enumerator.valid.next = self.lists.valid.val();
            Signals::link(self.lists.list_op.val(), &mut self.enumerator.list_op);
        }
        self.enumerator.may_move.next = self.from_switch.has_room.val();

        for n in 0..self.spill.len() {
            Signals::link(self.from_switch.bus.val(), &mut self.spill[n].bus);
            self.spill[n].clear.next = self.clear.val();
            Signals::link(self.spill[n].to_memory.val(), &mut self.to_memory);
            Signals::link(self.from_memory.val(), &mut self.spill[n].from_memory);
            self.memory_is_full.next = !self.spill[n].has_room.val();
            Signals::link(self.windows.job.val(), &mut self.spill[n].job);
            Signals::link(self.windows.issued.val(), &mut self.spill[n].issued);
            Signals::link(self.scanner.point.val(), &mut self.spill[n].point);
            self.spill[n].hash.next = self.counts.wide_hash.val();
            Signals::link(self.windows.refill_read.val(), &mut self.spill[n].refill_read);
            Signals::link(self.spill[n].refill.val(), &mut self.windows.refill);
            Signals::link(self.spill[n].partner.val(), &mut self.enumerator.partner);
            self.spill[n].takes_partner.next = self.enumerator.takes_partner.val();
            Signals::link(self.spill[n].record.val(), &mut self.store.fetched);
            self.store.memory_fails.next = self.spill[n].has_failed.val();
        }
        self.enumerator.memory_fails.next = self.store.memory_fails.val();

        Signals::link(self.from_switch.bus.val(), &mut self.store.bus);
        Signals::link(self.windows.issued.val(), &mut self.store.issued);
        self.store.clear.next = self.clear.val();
        self.store.site.next = self.settings.site.val();
        self.store.joined_tags.next = self.settings.joined.val();
        self.to_switch.reserve.next = self.enumerator.emits.val();
        self.store.valid.next = self.enumerator.has_move.val();
        Signals::link(self.enumerator.op.val(), &mut self.store.op);

        self.to_switch.valid.next = self.store.has_result.val();
        Signals::link(self.store.result.val(), &mut self.to_switch.token);
    }
}

#[cfg(test)]
mod tests;
