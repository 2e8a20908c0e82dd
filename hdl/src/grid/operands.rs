//! The multiplexers that pick a unit's operands from the row.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use crate::fabric::{Cell, CellCrosspoint};

bundle! {
    /// Where an operand comes from.
    pub struct Source<R>(engine: &Engine) {
        way: Word<R> = engine.slot_bits(),
        /// It is the constant instead, which may be NULL.
        is_constant: Flag<R>,
        is_null: Flag<R>,
    }
}

module! {
    /// Picks `a` and `b` from the `words` and the `constant`. The condition of a Select takes the place of `a` if it is a
    /// fault, so only its lowest bit needs a multiplexer of its own.
    ///
    /// A row a cycle, with a latency of 1. Costs two multiplexers of the row.
    pub struct Operands(engine: &Engine, ways: usize, holds_state: bool) {
        pub words: Vec<Cell<In>> = many(ways, |_| Cell::new(engine.width())),
        pub constant: Word<In> = engine.width(),
        /// Of `a` and `b`.
        pub sources: Vec<Source<In>> = many(2, |_| Source::new(engine)),
        /// The word `condition` decides `picks_a`. Otherwise `meets_when` does.
        pub selects: Flag<In>,
        pub condition: Word<In> = engine.slot_bits(),
        pub meets_when: Flag<In>,
        /// The token swaps state, so `a` is the word `swap_slot`, and `b` the word that says whose.
        pub swaps: Flag<In>,
        pub swap_slot: Word<In> = engine.slot_bits(),
        /// If the unit `holds_state`, the value of an `a` that is NULL, or that it only `counts`, is zero. A register's reset
        /// does that for nothing.
        pub counts: Flag<In>,
        pub a: Cell<Out> = Cell::new(engine.width()),
        pub b: Cell<Out> = Cell::new(engine.width()),
        pub picks_a: Flag<Out>,

        crosspoints: Vec<CellCrosspoint> = many(2, |_| CellCrosspoint::of_cells(ways + 1, engine.width())),
        truth: CellCrosspoint = CellCrosspoint::of_cells(ways, 1),
        picked: Vec<Cell<Reg>> = many(2, |_| Cell::new(engine.width())),
        is_met: Flag<Reg>,
        holds_state: Flag<Fixed> = Flag::fixed(holds_state),
        _constant: usize = ways,
        _swap_code: usize = engine.swap_words(),
    }
}

impl Logic for Operands {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..2 {
            for way in 0..self.words.len() {
                Signals::link(self.words[way].val(), &mut self.crosspoints[i].ways[way]);
            }
            self.crosspoints[i].ways[self._constant].value.next = self.constant.val();
            self.crosspoints[i].ways[self._constant].null.next = self.sources[i].is_null.val();
            self.crosspoints[i].way.next = self.sources[i].way.val();
            if self.sources[i].is_constant.val() {
                self.crosspoints[i].way.next = self._constant.into();
            }
            Signals::link(self.crosspoints[i].picked.val(), &mut self.picked[i]);
        }

        Signals::link(self.words.val(), &mut self.truth.ways);
        self.truth.way.next = self.condition.val();
        self.is_met.next = self.meets_when.val();
        if self.selects.val() {
            self.is_met.next = self.truth.picked.fault.val()
                | (!self.truth.picked.null.val() & self.truth.picked.value.val().get_bit(0));
            if self.truth.picked.fault.val() {
                self.crosspoints[0].way.next = self.condition.val();
            }
        }
        if self.swaps.val() {
            self.crosspoints[0].way.next = self.swap_slot.val();
            self.crosspoints[1].way.next = self._swap_code.into();
        }
        if self.holds_state.val()
            & !self.crosspoints[0].picked.fault.val()
            & (self.crosspoints[0].picked.null.val() | (self.counts.val() & !self.swaps.val()))
        {
            self.picked[0].value.next = 0.into();
        }

        Signals::link(self.picked[0].val(), &mut self.a);
        Signals::link(self.picked[1].val(), &mut self.b);
        self.picks_a.next = self.is_met.val();
    }
}
