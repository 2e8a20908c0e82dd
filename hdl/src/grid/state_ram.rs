//! A block RAM with a read-modify-write every cycle.

use weir_bitstreams::settings::POSITION_BITS;
use weir_bitstreams::{Cause, Engine, Opcode, Signal};
use weir_rtl::prelude::*;

use super::combine::{Combine, Total};
use super::state_access::Access;
use crate::fabric::Cell;

module! {
    /// Combines `operand` with a stored word, as `access` says. The result comes three cycles later, and is NULL for
    /// an access that neither reads nor writes.
    ///
    /// The two latest writes are forwarded, so one word may be used every cycle. Costs `words` of block RAM, 8 bits
    /// wider than a word.
    pub struct StateRam(engine: &Engine, words: usize) {
        pub access: Access<In> = Access::new(address_bits(words)),
        pub operand: Total<In> = Total::new(engine.width()),
        /// Reads combine their words, up to one that closes.
        pub folds: Flag<In>,
        /// Two cycles after `access`: how to combine.
        pub opcode: Choice<In, Opcode>,
        /// With `opcode`: the operand is stored, not the result.
        pub stores_operand: Flag<In>,
        /// With `opcode`: the count after which a Cycle starts again.
        pub cycle_top: Word<In> = POSITION_BITS,
        /// With `opcode`: the count that follows it.
        pub cycle_restart: Word<In> = POSITION_BITS,
        /// With `result`: the [`Signal`] of an overflow, without its cause.
        pub site_code: Word<In> = Signal::BITS,
        pub result: Cell<Out> = Cell::new(engine.width()),
        /// The result as it would be stored.
        pub total: Total<Out> = Total::new(engine.width()),
        /// It has been swapped out, so `result` is a fault only if even its guard bits have overflowed.
        pub has_swapped: Flag<Out>,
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
        /// The total of a scan, which swaps may interrupt.
        carried: Total<Reg> = Total::new(engine.width()),
        combine: Combine = Combine::new(engine.width()),
        last_written: Total<Reg> = Total::new(engine.width()),
        outcome: Total<Reg> = Total::new(engine.width()),
        answers: Flag<Reg>,
        swapped: Flag<Reg>,
        /// A count is never NULL.
        counts: Flag<Reg>,
    }
}

impl Logic for StateRam {
    #[hdl_gen]
    fn update(&mut self) {
        // Read the RAM, and note which of the writes in flight will make that stale.
        self.ram.read.next = self.access.writes.val() | self.access.reads.val();
        self.ram.read_address.next = self.access.from.val();
        Signals::link(self.access.val(), &mut self.fetched);
        if self.access.writes.val() {
            Signals::link(self.operand.val(), &mut self.fetched_operand);
        }
        self.follows_last.next = (self.fetched.writes.val() | self.fetched.clears.val() | self.fetched.scans.val())
            & (self.fetched.to.val() == self.access.from.val());
        self.follows_last_but_one.next = self.ram.write.val() & (self.combining.to.val() == self.access.from.val());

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
            if self.folding.val() & self.fetched.scans.val() & !self.combining.scans.val() {
                Signals::link(self.carried.val(), &mut self.older);
            } else if self.folding.val() {
                Signals::link(self.combine.combined.val(), &mut self.older);
            }
            Signals::link(self.stored.val(), &mut self.newer);
            self.folding.next = !self.fetched.closes.val();
        }
        if !self.folds.val() {
            self.folding.next = false;
        }

        // Combine, and write back.
        self.combine.opcode.next = self.opcode.val();
        if self.combining.swaps.val() {
            self.combine.opcode.next = Opcode::Earlier;
        }
        self.combine.is_reversed.next = self.combining.scans.val();
        if self.combining.scans.val() {
            Signals::link(self.combine.combined.val(), &mut self.carried);
        }
        self.combine.cycle_top.next = self.cycle_top.val();
        self.combine.cycle_restart.next = self.cycle_restart.val();
        Signals::link(self.older.val(), &mut self.combine.older);
        Signals::link(self.newer.val(), &mut self.combine.newer);
        self.ram.write.next = self.combining.writes.val() | self.combining.clears.val() | self.combining.scans.val();
        self.ram.write_address.next = self.combining.to.val();
        if (self.combining.writes.val() | self.combining.scans.val()) & !self.combining.closes.val() {
            Signals::link(self.combine.combined.val(), &mut self.ram.write_data);
            if self.stores_operand.val() | self.combining.swaps.val() {
                Signals::link(self.newer.val(), &mut self.ram.write_data);
            }
        }
        if self.ram.write.val() {
            Signals::link(self.ram.write_data.val(), &mut self.last_written);
        }
        self.answers.next = self.combining.writes.val() | self.combining.reads.val();
        if self.combining.writes.val() | self.combining.reads.val() {
            Signals::link(self.combine.combined.val(), &mut self.outcome);
            if self.combining.swaps.val() {
                self.outcome.guard.next = self.older.guard.val();
                self.outcome.lost.next = self.older.lost.val();
            }
        }
        self.swapped.next = self.combining.swaps.val();
        self.has_swapped.next = self.swapped.val();

        self.counts.next = (self.opcode.val() == Opcode::Count) | (self.opcode.val() == Opcode::Cycle);
        Signals::link(self.outcome.val(), &mut self.total);
        self.result.value.next = self.outcome.value.val();
        self.result.null.next = !self.answers.val() | (!self.outcome.present.val() & !self.counts.val());
        if self.swapped.val() {
            self.result.null.next = !self.outcome.present.val();
            self.result.fault.next = self.outcome.lost.val();
        } else if self.answers.val() & (self.outcome.guard.val().any() | self.outcome.lost.val()) {
            self.result.fault.next = true;
            self.result.value.next = self.site_code.val() | Cause::Overflow;
        }
    }
}
