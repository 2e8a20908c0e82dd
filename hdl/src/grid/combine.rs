//! The operations of a state unit.

use weir_bitstreams::Opcode;
use weir_bitstreams::settings::POSITION_BITS;
use weir_rtl::prelude::*;

use crate::fabric::Multiplexer;

/// With the two flags, a 64-bit total fills a block RAM's 72 bits.
pub const GUARD_BITS: u32 = 6;

bundle! {
    /// A stored word. A sum is `value + guard × 2^bits`, so it may leave the word's range and come back. All zeros is
    /// an empty one.
    pub struct Total<R>(bits: u32) {
        value: Word<R> = bits,
        /// It is not NULL.
        present: Flag<R>,
        /// The guard bits of a sum, above its value.
        guard: Word<R> = GUARD_BITS,
        /// Even the guard bits have overflowed.
        lost: Flag<R>,
    }
}

module! {
    /// `combined` is the [`Opcode`] on `older` and `newer`, within the cycle. Costs an adder and a comparator.
    pub struct Combine(bits: u32) {
        pub opcode: Choice<In, Opcode>,
        /// The count after which a Cycle starts again.
        pub cycle_top: Word<In> = POSITION_BITS,
        /// The count that follows it.
        pub cycle_restart: Word<In> = POSITION_BITS,
        /// The stored word.
        pub older: Total<In> = Total::new(bits),
        /// The operand.
        pub newer: Total<In> = Total::new(bits),
        /// `newer` is really the older.
        pub is_reversed: Flag<In>,
        pub combined: Total<Out> = Total::new(bits),
        sum: Word<Local> = bits,
        guard: Word<Local> = GUARD_BITS,
        position: Word<Local> = POSITION_BITS,
        newer_is_less: Flag<Local>,
        takes_newer: Flag<Local>,
        arrives: Flag<Local>,
        adds: Flag<Local>,
        cycled: Word<Local> = POSITION_BITS,
        value: Multiplexer<Word<In>, Word<Local>, Word<Out> > =
            Multiplexer::new(4, Word::new(bits), Word::new(bits), Word::new(bits)),
        _sign: usize = bits as usize - 1,
        _guard_sign: usize = GUARD_BITS as usize - 1,
    }
}

impl Logic for Combine {
    #[hdl_gen]
    fn update(&mut self) {
        // Most opcodes keep one of the two.
        self.newer_is_less.next = self.newer.value.val().to_signed_bits() < self.older.value.val().to_signed_bits();
        match self.opcode.val() {
            Opcode::Least => self.takes_newer.next = self.newer_is_less.val(),
            Opcode::Greatest => self.takes_newer.next = !self.newer_is_less.val(),
            Opcode::First => self.takes_newer.next = self.is_reversed.val(),
            Opcode::Last => self.takes_newer.next = !self.is_reversed.val(),
            _ => {}
        }
        self.arrives.next = (self.opcode.val() != Opcode::Earlier) & self.newer.present.val();
        self.combined.present.next = self.older.present.val() | self.arrives.val();
        self.adds.next = (self.opcode.val() == Opcode::Sum) | (self.opcode.val() == Opcode::Count);

        // A sum carries into its guard bits.
        self.sum.next = self.older.value.val() + self.newer.value.val();
        self.guard.next = self.older.guard.val() + self.newer.guard.val();
        if self.adds.val() {
            self.combined.guard.next = self.guard.val();
            if (!self.older.value.val() & !self.newer.value.val() & self.sum.val()).get_bit(self._sign) {
                self.combined.guard.next = self.guard.val() + 1;
            } else if (self.older.value.val() & self.newer.value.val() & !self.sum.val()).get_bit(self._sign) {
                self.combined.guard.next = self.guard.val() - 1;
            }
            self.combined.lost.next = self.older.lost.val()
                | self.newer.lost.val()
                | (self.guard.val() ^ (self.guard.val() << 1)).get_bit(self._guard_sign)
                | (self.newer.guard.val() ^ (self.newer.guard.val() << 1)).get_bit(self._guard_sign);
        }

        self.position.next = self.older.value.val();
        self.cycled.next = self.position.val() + self.newer.present.val();
        if self.newer.present.val() & (self.position.val() == self.cycle_top.val()) {
            self.cycled.next = self.cycle_restart.val();
        }

        self.value.ways[0].next = self.older.value.val();
        self.value.ways[1].next = self.newer.value.val();
        self.value.ways[2].next = self.sum.val();
        self.value.ways[3].next = self.cycled.val();
        self.value.choice[0].next = (self.opcode.val() == Opcode::Cycle)
            | (!self.adds.val() & self.arrives.val() & (self.takes_newer.val() | !self.older.present.val()));
        self.value.choice[1].next = self.adds.val() | (self.opcode.val() == Opcode::Cycle);
        self.combined.value.next = self.value.picked.val();
    }
}
