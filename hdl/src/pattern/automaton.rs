//! The table of a pattern's states.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::{self, PatternState};
use weir_rtl::prelude::*;

use crate::fabric::Bus;

bundle! {
    /// A transition: a way out of a state.
    pub struct Way<R>(engine: &Engine) {
        /// The variable that takes the row.
        variable: Word<R> = engine.pattern_variable_bits(),
        /// The next state.
        target: Word<R> = engine.pattern_state_bits(),
        /// The rows so far are then a match, unless the target finds a better one.
        accepts: Flag<R>,
    }
}

/// The bits in use of each word of a state's record.
fn word_bits(record: &PatternState) -> Vec<u32> {
    let words = record.ways.chunk_by(|a, b| a.index == b.index);
    words.map(|ways| ways.iter().map(|way| way.bits).sum()).collect()
}

module! {
    /// The table of a pattern's states, which configuration words write.
    ///
    /// A state a cycle, with a latency of 1. Costs a small block RAM for each of its configuration words.
    pub struct Automaton(engine: &Engine, record: &PatternState) {
        pub bus: Bus<In>,
        /// Reads the ways out of `state`.
        pub read: Flag<In>,
        pub state: Word<In> = engine.pattern_state_bits(),
        /// The most preferred first. They are steady until the next `read`.
        pub ways: Vec<Way<Out>> = many(record.ways.len(), |_| Way::new(engine)),
        /// The state has each of those ways.
        pub exist: Vec<Flag<Out>> = many(record.ways.len(), |_| Flag::default()),
        words: Vec<Memory<Word<In>, Word<Out>>> = many(word_bits(record).len(), |i| {
            Memory::block(engine.pattern_states, Word::new(word_bits(record)[i]), Word::new(word_bits(record)[i]))
        }),
        codes: Vec<Word<Local>> = many(record.ways.len(), |i| Word::new(record.ways[i].bits)),
        _indices: Vec<usize> = many(record.ways.len(), |i| record.ways[i].index as usize),
        _offsets: Vec<usize> = many(record.ways.len(), |i| record.ways[i].offset as usize),
        _first_part: usize = PatternState::FIRST_PART,
        _more: usize = settings::Way::MORE_BIT as usize,
        _accepts: usize = settings::Way::ACCEPTS_BIT as usize,
        _target: usize = settings::Way::TARGET_OFFSET as usize,
        _variable: usize = settings::Way::variable_offset(engine) as usize,
    }
}

impl Logic for Automaton {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.words.len() {
            self.words[i].write.next =
                self.bus.write.val() & (self.bus.part.val() >= self._first_part) & (self.bus.index.val() == i);
            self.words[i].write_address.next = self.bus.part.val() - self._first_part;
            self.words[i].write_data.next = self.bus.data.val();
            self.words[i].read.next = self.read.val();
            self.words[i].read_address.next = self.state.val();
        }
        for i in 0..self.codes.len() {
            self.codes[i].next = self.words[self._indices[i]].read_data.val() >> self._offsets[i];
            self.ways[i].accepts.next = self.codes[i].val().get_bit(self._accepts);
            self.ways[i].target.next = self.codes[i].val() >> self._target;
            self.ways[i].variable.next = self.codes[i].val() >> self._variable;
        }
        self.exist[0].next = true;
        for i in 1..self.codes.len() {
            self.exist[i].next = self.exist[i - 1].val() & self.codes[i - 1].val().get_bit(self._more);
        }
    }
}
