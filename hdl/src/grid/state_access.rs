//! What a token asks of a state unit.

use weir_bitstreams::settings::{POSITION_BITS, Storage};
use weir_bitstreams::word::PART_BITS;
use weir_bitstreams::{Engine, Link, Opcode};
use weir_rtl::prelude::*;

use super::combine::{GUARD_BITS, Total};
use super::state_operand::StateOperand;
use crate::fabric::{Bus, Cell, contexts, settings};

settings! {
    AccessSettings(Storage) {
        words: table, ring, distance, reads, clears, closes, swap_slot, swap_code;
        flags: positioned, scans;
    }
}

bundle! {
    /// What a token does to its word.
    pub struct Access<R>(address_bits: u32) {
        /// It combines its operand with the word.
        writes: Flag<R>,
        /// It reads the word.
        reads: Flag<R>,
        /// With `reads`: it folds as if its word came first, and leaves the total there.
        scans: Flag<R>,
        /// It empties the word first.
        clears: Flag<R>,
        /// It ends a fold, or leaves the word empty.
        closes: Flag<R>,
        /// The word that it meets counts as empty.
        finds_nothing: Flag<R>,
        /// With `writes`: it stores its operand as it is, and takes the word as it was.
        swaps: Flag<R>,
        /// The address that it reads.
        from: Word<R> = address_bits,
        /// The address that it writes.
        to: Word<R> = address_bits,
    }
}

module! {
    /// The first two stages of a state unit. They work out what a token does, to which words, and with what operand.
    ///
    /// A token a cycle, never stalled. The outputs follow `a` and `b` by a cycle. Costs a subtractor and a shifter.
    pub struct StateAccess(engine: &Engine, words: usize) {
        pub bus: Bus<In>,
        /// The number of the unit's settings in its lane.
        pub part: Word<In> = PART_BITS,
        /// The opcode is one that holds state.
        pub active: Flag<In>,
        pub opcode: Choice<In, Opcode>,
        /// A row comes, a cycle before its `a` and `b`.
        pub valid: Flag<In>,
        /// That row changes its word.
        pub writes: Flag<In>,
        /// That row's tags.
        pub tags: Word<In> = engine.tag_bits(),
        /// That row's context from each key table, and from each further share of the first.
        pub contexts: Vec<Word<In>> = contexts(engine),
        /// Its guard bits, if it swaps state.
        pub guards: Word<In> = Link::SEQUENCE_BITS,
        /// It does, though perhaps only that of other units.
        pub may_swap: Flag<Out>,
        /// The setting of that name.
        pub swap_slot: Word<Out> = engine.slot_bits(),
        pub a: Cell<In> = Cell::new(engine.width()),
        /// What is taken off `a`, or the row's position in its ring.
        pub b: Cell<In> = Cell::new(engine.width()),
        /// What the token does, and where.
        pub access: Access<Out> = Access::new(address_bits(words)),
        /// What is to be combined with the word.
        pub operand: Total<Out> = Total::new(engine.width()),
        /// The setting of that name.
        pub distance: Word<Out> = Storage::new(engine).distance.bits,
        settings: AccessSettings = AccessSettings::new(&Storage::new(engine)),

        picked: Access<Reg> = Access::new(address_bits(words)),
        picked_guard: Word<Reg> = GUARD_BITS,
        picked_reads: Flag<Local>,
        swaps: Flag<Local>,
        written_once: Flag<Control>,
        ring_mask: Word<Reg> = address_bits(words),
        position: Word<Local> = POSITION_BITS,
        distance_back: Word<Local> = address_bits(words),
        base: Word<Local> = address_bits(words),
        difference: StateOperand = StateOperand::new(engine.width(), true),

        addressed: Access<Reg> = Access::new(address_bits(words)),
        addressed_operand: Total<Reg> = Total::new(engine.width()),
        _swap_tag: usize = engine.tags,
        _swap_words: usize = if engine.has_pager() { engine.swap_words() } else { 0 },
        _guard_bits: usize = GUARD_BITS as usize,
    }
}

impl Logic for StateAccess {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self.part.val();
        self.distance.next = self.settings.distance.val();

        // With the operands, pick what the token does and its context.
        self.picked.writes.next = self.active.val() & self.valid.val() & self.writes.val();
        self.picked_reads.next = self.valid.val() & (self.tags.val() & self.settings.reads.val()).any();
        self.picked.reads.next = self.picked_reads.val();
        self.picked.scans.next = self.settings.scans.val() & self.picked_reads.val();
        self.picked.clears.next = self.valid.val() & (self.tags.val() & self.settings.clears.val()).any();
        self.picked.closes.next = (self.tags.val() & self.settings.closes.val()).any();
        self.picked.to.next = 0.into();
        for i in 0..self.contexts.len() {
            if self.settings.table.val() == (i + 1) {
                self.picked.to.next = self.contexts[i].val();
            }
        }

        self.swap_slot.next = self.settings.swap_slot.val();
        self.may_swap.next = self.tags.val().get_bit(self._swap_tag);
        self.picked.swaps.next = self.valid.val() & self.may_swap.val();
        for slot in 0..self._swap_words {
            if (slot == 0) | (self.settings.swap_slot.val() == slot) {
                self.picked_guard.next = self.guards.val() >> (slot * self._guard_bits);
            }
        }

        // Work out the addresses. Without a key table, it is the first write that finds nothing.
        self.written_once.next = self.active.val() & (self.written_once.val() | self.picked.writes.val());
        self.ring_mask.next = !((self.ring_mask.val() | !self.ring_mask.val()) << self.settings.ring.val());
        self.position.next = self.b.value.val();
        self.distance_back.next = self.settings.distance.val();
        self.base.next = self.picked.to.val() << self.settings.ring.val();
        Signals::link(self.picked.val(), &mut self.addressed);
        self.addressed.to.next = self.base.val() | (self.position.val() & self.ring_mask.val());
        self.addressed.from.next =
            self.base.val() | ((self.position.val() - self.distance_back.val()) & self.ring_mask.val());
        self.addressed.finds_nothing.next = self.picked.clears.val()
            | !self.written_once.val()
            | (self.settings.positioned.val() & (self.position.val() <= self.settings.distance.val()));

        // The operand is `a`, less `b` for a sum or a count.
        Signals::link(self.a.val(), &mut self.difference.a);
        Signals::link(self.b.val(), &mut self.difference.b);
        self.difference.subtracts.next = !self.settings.positioned.val();
        self.difference.counts.next = self.opcode.val() == Opcode::Count;
        Signals::link(self.difference.operand.val(), &mut self.addressed_operand);

        // A record has a beat for each place of the ring.
        self.swaps.next = self.picked.swaps.val()
            & ((self.position.val() | self.ring_mask.val()) == (self.settings.swap_code.val() | self.ring_mask.val()));
        self.addressed.swaps.next = self.swaps.val();
        if self.picked.swaps.val() {
            self.addressed.writes.next = self.swaps.val();
            self.addressed.finds_nothing.next = false;
            self.distance_back.next = 0.into();
            self.difference.subtracts.next = false;
            self.difference.counts.next = false;
            self.addressed_operand.guard.next = self.picked_guard.val();
            self.addressed_operand.lost.next = self.a.fault.val();
        }

        Signals::link(self.addressed.val(), &mut self.access);
        Signals::link(self.addressed_operand.val(), &mut self.operand);
    }
}
