//! How a partial match lies in memory: a word for each register, then a byte of flags for each, and last its state.

use weir_bitstreams::memory::BEAT_WORDS;
use weir_bitstreams::{Engine, Signal};
use weir_rtl::prelude::*;

use super::partial_match::PartialMatch;
use super::register::GUARD_BITS;

pub fn words<R: Role>(engine: &Engine) -> Vec<Word<R>> {
    many(engine.partial_match_beats() * BEAT_WORDS, |_| Word::new(64))
}

module! {
    /// Turns `leaving` into `packed`, and `arriving` into `unpacked`, within the cycle. Costs only wires.
    pub struct MatchPacking(engine: &Engine) {
        pub leaving: PartialMatch<In> = PartialMatch::new(engine),
        pub packed: Vec<Word<Out>> = words(engine),
        pub arriving: Vec<Word<In>> = words(engine),
        pub unpacked: PartialMatch<Out> = PartialMatch::new(engine),
        guards: Vec<Word<Local>> = many(engine.match_registers, |_| Word::new(64)),
        /// A register's flags at their place in their word, with those of the registers before it there.
        flags: Vec<Word<Local>> = many(engine.match_registers, |_| Word::new(64)),
        bytes: Vec<Word<Local>> = many(engine.match_registers, |_| Word::new(64)),
        state: Word<Local> = 64,
        _registers: usize = engine.match_registers,
        _offsets: Vec<usize> = many(engine.match_registers, |register| register % 8 * 8),
        _state: usize = engine.match_registers + engine.match_registers.div_ceil(8),
        _guard_bits: usize = GUARD_BITS as usize,
        _state_bits: usize = Signal::BITS as usize,
    }
}

impl Logic for MatchPacking {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self._registers {
            self.packed[i].next = self.leaving.registers[i].value.val();
            self.guards[i].next = self.leaving.registers[i].guard.val();
            self.bytes[i].next = self.guards[i]
                .val()
                .replace_bit(self._guard_bits, self.leaving.registers[i].known.val())
                .replace_bit(self._guard_bits + 1, self.leaving.registers[i].fault.val())
                .replace_bit(self._guard_bits + 2, self.leaving.registers[i].touched.val());
            self.flags[i].next = self.bytes[i].val();
            if self._offsets[i] > 0 {
                self.flags[i].next = self.flags[i - 1].val() | (self.bytes[i].val() << self._offsets[i]);
            }
            self.packed[self._registers + i / 8].next = self.flags[i].val();

            self.unpacked.registers[i].value.next = self.arriving[i].val();
            self.unpacked.registers[i].guard.next = self.arriving[self._registers + i / 8].val() >> self._offsets[i];
            self.unpacked.registers[i].known.next =
                self.arriving[self._registers + i / 8].val().get_bit(self._offsets[i] + self._guard_bits);
            self.unpacked.registers[i].fault.next =
                self.arriving[self._registers + i / 8].val().get_bit(self._offsets[i] + self._guard_bits + 1);
            self.unpacked.registers[i].touched.next =
                self.arriving[self._registers + i / 8].val().get_bit(self._offsets[i] + self._guard_bits + 2);
        }
        self.state.next = self.leaving.status.state.val();
        self.packed[self._state].next = self
            .state
            .val()
            .replace_bit(self._state_bits, self.leaving.status.accepts.val())
            .replace_bit(self._state_bits + 1, self.leaving.status.failed.val())
            .replace_bit(self._state_bits + 2, self.leaving.status.opens.val());
        self.unpacked.status.state.next = self.arriving[self._state].val();
        self.unpacked.status.accepts.next = self.arriving[self._state].val().get_bit(self._state_bits);
        self.unpacked.status.failed.next = self.arriving[self._state].val().get_bit(self._state_bits + 1);
        self.unpacked.status.opens.next = self.arriving[self._state].val().get_bit(self._state_bits + 2);
    }
}
