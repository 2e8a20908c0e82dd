//! A unit's state: a block RAM with a read-modify-write every cycle.

use weir_bitstreams::settings::{POSITION_BITS, Storage};
use weir_bitstreams::word::PART_BITS;
use weir_bitstreams::{Cause, Engine, Opcode, Signal};
use weir_rtl::prelude::*;

use super::combine::{Combine, Total};
use crate::fabric::{Bus, Cell, contexts, settings};

settings! {
    StorageSettings(Storage) {
        words: table, ring, distance, reads, clears, closes;
        flags: positioned, stores_operand, folds;
    }
}

bundle! {
    /// What a token does to its word.
    struct Access<R>(address_bits: u32) {
        writes: Flag<R>,
        reads: Flag<R>,
        clears: Flag<R>,
        closes: Flag<R>,
        /// The word that it meets counts as empty.
        finds_nothing: Flag<R>,
        from: Word<R> = address_bits,
        to: Word<R> = address_bits,
    }
}

module! {
    /// Combines a row's operand with the word of its context, as [`Storage`] is set. `valid`, `writes`, `tags` and
    /// `contexts` come a cycle before `a` and `b`, and `result` four after. It is NULL for a token that neither reads
    /// nor writes.
    ///
    /// The two latest writes are forwarded, so one key may come every cycle. Costs `words` of block RAM, 8 bits wider
    /// than a word. The RAM is never swept: a word is emptied by the first row of its context.
    pub struct Store(engine: &Engine, words: usize) {
        pub bus: Bus<In>,
        pub part: Word<In> = PART_BITS,
        pub active: Flag<In>,
        pub opcode: Choice<In, Opcode>,
        pub site_code: Word<In> = Signal::BITS,
        pub cycle_top: Word<In> = POSITION_BITS,
        pub valid: Flag<In>,
        pub writes: Flag<In>,
        pub tags: Word<In> = engine.tag_bits(),
        pub contexts: Vec<Word<In>> = contexts(engine),
        pub a: Cell<In> = Cell::new(engine.width()),
        pub b: Cell<In> = Cell::new(engine.width()),
        pub result: Cell<Out> = Cell::new(engine.width()),
        settings: StorageSettings = StorageSettings::new(&Storage::new(engine)),

        picked: Access<Reg> = Access::new(address_bits(words)),
        written_once: Flag<Control>,
        ring_mask: Word<Reg> = address_bits(words),
        position: Word<Local> = POSITION_BITS,
        base: Word<Local> = address_bits(words),
        plus: Word<Local> = engine.width(),
        minus: Word<Local> = engine.width(),
        difference: Word<Local> = engine.width(),

        addressed: Access<Reg> = Access::new(address_bits(words)),
        addressed_operand: Total<Reg> = Total::new(engine.width()),
        ram: Memory<Total<In>, Total<Out>> =
            Memory::block(words, Total::new(engine.width()), Total::new(engine.width())),

        fetched: Access<Reg> = Access::new(address_bits(words)),
        fetched_operand: Total<Reg> = Total::new(engine.width()),
        /// The word was written one cycle ago, or two: too late for the RAM to show.
        follows_last: Flag<Reg>,
        follows_last_but_one: Flag<Reg>,
        stored: Total<Local> = Total::new(engine.width()),
        nothing: Total<Local> = Total::new(engine.width()),

        combining: Access<Reg> = Access::new(address_bits(words)),
        older: Total<Reg> = Total::new(engine.width()),
        newer: Total<Reg> = Total::new(engine.width()),
        folding: Flag<Control>,
        combine: Combine = Combine::new(engine.width()),
        last_written: Total<Reg> = Total::new(engine.width()),
        outcome: Total<Reg> = Total::new(engine.width()),
        answers: Flag<Reg>,
        _sign: usize = engine.word_bits - 1,
    }
}

impl Logic for Store {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self.part.val();

        // With the operands, pick what the token does and its context.
        self.picked.writes.next = self.active.val() & self.valid.val() & self.writes.val();
        self.picked.reads.next = self.valid.val() & (self.tags.val() & self.settings.reads.val()).any();
        self.picked.clears.next = self.valid.val() & (self.tags.val() & self.settings.clears.val()).any();
        self.picked.closes.next = (self.tags.val() & self.settings.closes.val()).any();
        self.picked.to.next = 0.into();
        for i in 0..self.contexts.len() {
            if self.settings.table.val() == (i + 1) {
                self.picked.to.next = self.contexts[i].val();
            }
        }

        // Work out the addresses. Without a key table, it is the first write that finds nothing.
        self.written_once.next = self.active.val() & (self.written_once.val() | self.picked.writes.val());
        self.ring_mask.next = !((self.ring_mask.val() | !self.ring_mask.val()) << self.settings.ring.val());
        self.position.next = self.b.value.val();
        self.base.next = self.picked.to.val() << self.settings.ring.val();
        Signals::link(self.picked.val(), &mut self.addressed);
        self.addressed.to.next = self.base.val() | (self.position.val() & self.ring_mask.val());
        self.addressed.from.next =
            self.base.val() | ((self.position.val() - self.settings.distance.val()) & self.ring_mask.val());
        self.addressed.finds_nothing.next = self.picked.clears.val()
            | !self.written_once.val()
            | (self.settings.positioned.val() & (self.position.val() <= self.settings.distance.val()));

        // The operand is `a`, less `b` for a sum or a count.
        if !self.a.null.val() {
            self.plus.next = self.a.value.val();
        }
        if !self.b.null.val() & !self.settings.positioned.val() {
            self.minus.next = self.b.value.val();
        }
        self.difference.next = self.plus.val() - self.minus.val();
        self.addressed_operand.value.next = self.difference.val();
        self.addressed_operand.present.next =
            !self.a.null.val() | (!self.b.null.val() & !self.settings.positioned.val());
        self.addressed_operand.laps.next = 0.into();
        self.addressed_operand.lost.next = false;
        if self.opcode.val() == Opcode::Count {
            self.addressed_operand.value.next = self.nothing.value.val() + self.b.null.val() - self.a.null.val();
        } else if (!self.plus.val() & self.minus.val() & self.difference.val()).get_bit(self._sign) {
            self.addressed_operand.laps.next = 1.into();
        } else if (self.plus.val() & !self.minus.val() & !self.difference.val()).get_bit(self._sign) {
            self.addressed_operand.laps.next = !self.nothing.laps.val();
        }

        // Read the RAM, and note which of the writes in flight will make that stale.
        self.ram.read.next = self.addressed.writes.val() | self.addressed.reads.val();
        self.ram.read_address.next = self.addressed.from.val();
        Signals::link(self.addressed.val(), &mut self.fetched);
        if self.addressed.writes.val() {
            Signals::link(self.addressed_operand.val(), &mut self.fetched_operand);
        }
        self.follows_last.next = (self.fetched.writes.val() | self.fetched.clears.val())
            & (self.fetched.to.val() == self.addressed.from.val());
        self.follows_last_but_one.next = self.ram.write.val() & (self.combining.to.val() == self.addressed.from.val());

        if !self.fetched.finds_nothing.val() {
            if self.follows_last.val() {
                Signals::link(self.ram.write_data.val(), &mut self.stored);
            } else if self.follows_last_but_one.val() {
                Signals::link(self.last_written.val(), &mut self.stored);
            } else {
                Signals::link(self.ram.read_data.val(), &mut self.stored);
            }
        }
        Signals::link(self.fetched.val(), &mut self.combining);
        if self.fetched.writes.val() {
            Signals::link(self.stored.val(), &mut self.older);
            Signals::link(self.fetched_operand.val(), &mut self.newer);
        } else if self.fetched.reads.val() {
            Signals::link(self.nothing.val(), &mut self.older);
            if self.folding.val() {
                Signals::link(self.combine.combined.val(), &mut self.older);
            }
            Signals::link(self.stored.val(), &mut self.newer);
            self.folding.next = !self.fetched.closes.val();
        }
        if !self.settings.folds.val() {
            self.folding.next = false;
        }

        // Combine, and write back.
        self.combine.opcode.next = self.opcode.val();
        self.combine.cycle_top.next = self.cycle_top.val();
        self.combine.cycle_restart.next = self.settings.distance.val();
        Signals::link(self.older.val(), &mut self.combine.older);
        Signals::link(self.newer.val(), &mut self.combine.newer);
        self.ram.write.next = self.combining.writes.val() | self.combining.clears.val();
        self.ram.write_address.next = self.combining.to.val();
        if self.combining.writes.val() & !self.combining.closes.val() {
            Signals::link(self.combine.combined.val(), &mut self.ram.write_data);
            if self.settings.stores_operand.val() {
                Signals::link(self.newer.val(), &mut self.ram.write_data);
            }
        }
        if self.ram.write.val() {
            Signals::link(self.ram.write_data.val(), &mut self.last_written);
        }
        self.answers.next = self.combining.writes.val() | self.combining.reads.val();
        if self.combining.writes.val() | self.combining.reads.val() {
            Signals::link(self.combine.combined.val(), &mut self.outcome);
        }

        self.result.value.next = self.outcome.value.val();
        self.result.null.next = !self.answers.val()
            | (!self.outcome.present.val()
                & (self.opcode.val() != Opcode::Count)
                & (self.opcode.val() != Opcode::Cycle));
        if self.answers.val() & (self.outcome.laps.val().any() | self.outcome.lost.val()) {
            self.result.fault.next = true;
            self.result.value.next = self.site_code.val() | Cause::Overflow;
        }
    }
}
