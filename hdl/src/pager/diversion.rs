//! Decides when a key table starts to use memory.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::CONTEXT_BITS;
use weir_bitstreams::settings::{Paging, Sliding};
use weir_rtl::prelude::*;

use super::entry_scan::Scan;
use super::request::Request;
use crate::fabric::{Bus, settings};
use crate::keys::{Key, TableShape};

settings! { OverflowSettings(Paging) { words: memory_keys, last_bucket; } }
settings! { SpreadSettings(Sliding) { words: spread; } }

module! {
    /// Registers each request, and sends its key to memory if the chip has no room for it. From then on the share gets
    /// no new key on the chip until its window closes, so that contexts stay in the order of their first rows.
    ///
    /// Where keys have rings of panes, it makes a context of the key's and the pane's offset. The rings of the first keys
    /// fill the lines. Later ones have the same lines, moved on so that one pane of many keys takes many lines.
    ///
    /// A request a cycle, with a latency of 1. Costs a register of a request and of a key, an adder and a shifter.
    pub struct Diversion(engine: &Engine, shape: TableShape, shares: usize) {
        pub bus: Bus<In>,
        /// Forgets the request, and that memory is in use.
        pub clear: Flag<In>,
        /// For each share: it is paged, and its last line.
        pub is_paged: Vec<Flag<In>> = many(shares, |_| Flag::default()),
        pub last_lines: Vec<Word<In>> = many(shares, |_| Word::new(engine.context_bits())),
        /// It must get no new key on the chip.
        pub is_closed: Vec<Flag<Out>> = many(shares, |_| Flag::default()),
        pub scan: Scan<In>,

        /// `entry` is what the chip has found of `key`. Its `bucket` is the key's hash.
        pub entry_valid: Flag<In>,
        pub entry: Request<In>,
        pub offset: Word<In> = engine.context_bits(),
        pub key: Key<In> = Key::new(shape),
        /// The key was only looked for, and the chip does not have it.
        pub is_absent: Flag<In>,
        /// The keys that its share has on the chip.
        pub on_chip: Word<In> = CONTEXT_BITS,
        pub exit_valid: Flag<Out>,
        pub exit: Request<Out>,
        pub exit_key: Key<Out> = Key::new(shape),
        /// This request or an earlier one has needed memory.
        pub uses_memory: Flag<Out>,

        settings: Vec<OverflowSettings> = many(shares, |_| OverflowSettings::new(&Paging::new(engine))),
        spreads: Vec<SpreadSettings> = many(shares, |_| SpreadSettings::new(&Sliding::new(engine))),
        /// For each share: the last key whose contexts have lines of their own.
        last_keys: Vec<Word<Reg>> = many(shares, |_| Word::new(engine.context_bits())),
        held_offset: Word<Reg> = engine.context_bits(),
        spread: Word<Reg> = Sliding::new(engine).spread.bits,
        last_key: Word<Reg> = CONTEXT_BITS,
        last_line: Word<Reg> = engine.context_bits(),
        may_overflow: Vec<Flag<Local>> = many(shares, |_| Flag::default()),
        closed: Vec<Flag<Control>> = many(shares, |_| Flag::default().rare()),
        overflows: Flag<Local>,
        diverts: Flag<Local>,
        has_begun: Flag<Control> = Flag::default().rare(),
        valid: Flag<Control>,
        request: Request<Reg>,
        held_key: Key<Reg> = Key::new(shape),
        _first_part: usize = Paging::FIRST_PART,
    }
}

impl Logic for Diversion {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.settings.len() {
            Signals::link(self.bus.val(), &mut self.settings[i].bus);
            self.settings[i].part.next = (self._first_part + i).into();
            Signals::link(self.bus.val(), &mut self.spreads[i].bus);
            self.spreads[i].part.next = (self._first_part + i).into();
            self.last_keys[i].next = self.last_lines[i].val() >> self.spreads[i].spread.val();
            self.may_overflow[i].next = self.settings[i].memory_keys.val().any();
            self.is_closed[i].next = self.closed[i].val();
            if self.overflows.val() & (self.entry.share.val() == i) {
                self.closed[i].next = true;
            }
            if self.clear.val() | (self.scan.close.val() & (self.scan.share.val() == i)) {
                self.closed[i].next = false;
            }
        }
        self.overflows.next = self.entry.finding.full.val() & self.may_overflow[self.entry.share.val().index()].val();
        self.diverts.next =
            self.overflows.val() | (self.is_absent.val() & self.closed[self.entry.share.val().index()].val());
        if self.overflows.val()
            | (self.entry.finding.fresh.val()
                & self.is_paged[self.entry.share.val().index()].val()
                & (self.entry.finding.context.val() > self.last_keys[self.entry.share.val().index()].val()))
        {
            self.has_begun.next = true;
        }

        self.valid.next = self.entry_valid.val();
        Signals::link(self.entry.val(), &mut self.request);
        self.request.is_in_memory.next = self.diverts.val();
        self.request.bucket.next = self.request.bucket.val();
        if self.diverts.val() {
            self.request.finding.context.next = self.on_chip.val();
            self.request.bucket.next =
                self.entry.bucket.val() & self.settings[self.entry.share.val().index()].last_bucket.val();
            Signals::link(self.key.val(), &mut self.held_key);
        }
        self.exit_valid.next = self.valid.val();
        Signals::link(self.request.val(), &mut self.exit);
        self.held_offset.next = self.offset.val();
        self.spread.next = self.spreads[self.entry.share.val().index()].spread.val();
        self.last_key.next = self.last_keys[self.entry.share.val().index()].val();
        self.last_line.next = self.last_lines[self.entry.share.val().index()].val();
        self.exit.finding.context.next = ((self.request.finding.context.val() & !self.last_key.val())
            << self.spread.val())
            | ((self.request.finding.context.val() + self.held_offset.val()) & self.last_line.val());
        Signals::link(self.held_key.val(), &mut self.exit_key);
        self.uses_memory.next = self.has_begun.val();

        if self.clear.val() {
            self.valid.next = false;
            self.has_begun.next = false;
        }
    }
}
