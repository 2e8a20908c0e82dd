//! Finds partial matches that can never be preferred to an earlier one.

use weir_bitstreams::{Engine, Signal};
use weir_rtl::prelude::*;

use super::register::Register;

/// States that share their lowest bits share a place. LUT RAM is no cheaper with fewer.
const PLACES: usize = 32;

bundle! {
    /// All on which the future of a partial match can depend.
    pub struct Future<R>(engine: &Engine, registers: usize) {
        state: Word<R> = Signal::BITS,
        registers: Vec<Register<R>> = many(registers, |_| Register::new(engine.width())),
    }
}

module! {
    /// Finds a partial match that has the same future as an earlier one: it is in the same state, with the same values
    /// in the registers that conditions read. It remembers only the latest in each state; a duplicate that it misses
    /// costs time and a place in the pool.
    ///
    /// One a cycle, within the cycle. Costs LUT RAM and a comparator as wide as a [`Future`].
    pub struct Deduplicator(engine: &Engine, registers: usize) {
        /// A bit for each register that counts.
        pub deciding: Word<In> = engine.match_registers as u32,
        /// Forgets all earlier partial matches first.
        pub forgets: Flag<In>,
        /// `future` is to be compared, and remembered.
        pub valid: Flag<In>,
        pub future: Future<In> = Future::new(engine, registers),
        pub is_duplicate: Flag<Out>,
        latest: Memory<Future<In>, Future<Out>> =
            Memory::distributed(PLACES, Future::new(engine, registers), Future::new(engine, registers)),
        place: Word<Local> = address_bits(PLACES),
        filled: Word<Reg> = PLACES as u32,
        remembered: Word<Local> = PLACES as u32,
        differs: Flag<Local>,

    }
}

impl Logic for Deduplicator {
    #[hdl_gen]
    fn update(&mut self) {
        self.place.next = self.future.state.val();
        self.latest.read_address.next = self.place.val();
        self.latest.write.next = self.valid.val();
        self.latest.write_address.next = self.place.val();
        Signals::link(self.future.val(), &mut self.latest.write_data);

        self.differs.next = self.latest.read_data.state.val() != self.future.state.val();
        for i in 0..self.future.registers.len() {
            if self.deciding.val().get_bit(i)
                & ((self.latest.read_data.registers[i].value.val() != self.future.registers[i].value.val())
                    | (self.latest.read_data.registers[i].guard.val() != self.future.registers[i].guard.val())
                    | (self.latest.read_data.registers[i].known.val() != self.future.registers[i].known.val())
                    | (self.latest.read_data.registers[i].fault.val() != self.future.registers[i].fault.val())
                    | (self.latest.read_data.registers[i].touched.val() != self.future.registers[i].touched.val()))
            {
                self.differs.next = true;
            }
        }

        if self.forgets.val() {
            self.filled.next = 0.into();
        } else {
            self.remembered.next = self.filled.val();
        }

        if self.valid.val() {
            self.is_duplicate.next = self.remembered.val().get_bit(self.place.val().index()) & !self.differs.val();
            self.filled.next = self.remembered.val().replace_bit(self.place.val().index(), true);
        }
    }
}
