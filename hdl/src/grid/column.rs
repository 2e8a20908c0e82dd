//! A column of the grid: its units, and the half of the switchbox that writes their results back.

use weir_bitstreams::word::PART_BITS;
use weir_bitstreams::{self as bitstreams, Cause, Engine, Extra, Link, Signal};
use weir_rtl::prelude::*;

use super::combine::GUARD_BITS;
use super::unit::Unit;
use crate::fabric::{Bus, Cell, Multiplexer, Token, TokenDelay};

module! {
    /// `exit` is `entry` with every unit's effect on it, [`bitstreams::Column::latency`] later. Its units' settings
    /// are the parts from `first_part` on.
    ///
    /// A token a cycle, never stalled. Beside the units, costs a multiplexer of their results for each word that it writes.
    pub struct Column(engine: &Engine, plan: &bitstreams::Column) {
        pub bus: Bus<In>,
        /// The number of its first unit's settings in the lane.
        pub first_part: Word<In> = PART_BITS,
        /// Forgets the tokens in flight.
        pub clear: Flag<In>,
        pub entry_valid: Flag<In>,
        pub entry: Token<In> = Token::new(engine),
        pub exit_valid: Flag<Out>,
        pub exit: Token<Out> = Token::new(engine),
        units: Vec<Unit> =
            many(plan.units.len(), |i| Unit::new(engine, plan.units[i].shifts, plan.units[i].extra, plan.work_cycles, readable(engine, plan).len())),
        sideband: TokenDelay = TokenDelay::new(engine, 1 + plan.work_cycles),
        /// The token's tags after each unit in turn.
        tags: Vec<Word<Local>> = many(plan.units.len() + 1, |_| Word::new(engine.tag_bits())),
        /// For each word that it writes: way 0 is the word as it came, and way `n` the result of unit `n - 1`.
        words: Vec<Multiplexer<Cell<In>, Cell<Local>, Cell<Out>>> = many(written(engine, plan).len(), |_| {
            let bits = engine.width();
            Multiplexer::new(plan.units.len() + 1, Cell::new(bits), Cell::new(bits), Cell::new(bits))
        }),
        ways: Vec<Word<Fixed>> = many(plan.units.len(), |i| Word::fixed(PART_BITS, i as u64 + 1)),
        /// The guard bits of each word that a token swaps, and those of all the words before it.
        guards: Vec<Word<Local>> = many(engine.swap_words(), |_| Word::new(GUARD_BITS)),
        wide_guards: Vec<Word<Local>> = many(engine.swap_words(), |_| Word::new(Link::SEQUENCE_BITS)),
        all_guards: Vec<Word<Local>> = many(engine.swap_words() + 1, |_| Word::new(Link::SEQUENCE_BITS)),
        left_valid: Flag<Control>,
        left: Token<Reg> = Token::new(engine),
        _readable: Vec<usize> = readable(engine, plan),
        _written: Vec<usize> = written(engine, plan),
        _ways: usize = readable(engine, plan).len(),
        _swaps: Vec<bool> =
            many(plan.units.len(), |i| engine.has_pager() && matches!(plan.units[i].extra, Extra::State { .. })),
        _guard_bits: usize = GUARD_BITS as usize,
        _choice_bits: usize = count_bits(plan.units.len()) as usize,
        _cause_bits: usize = Signal::CAUSE_BITS as usize,
    }
}

fn readable(engine: &Engine, plan: &bitstreams::Column) -> Vec<usize> {
    (0..engine.row_words).filter(|&slot| plan.way(slot).is_some()).collect()
}

fn written(engine: &Engine, plan: &bitstreams::Column) -> Vec<usize> {
    (0..engine.row_words).filter(|&slot| plan.writes(slot)).collect()
}

impl Logic for Column {
    #[hdl_gen]
    fn update(&mut self) {
        self.sideband.clear.next = self.clear.val();
        self.sideband.entry_valid.next = self.entry_valid.val();
        Signals::link(self.entry.val(), &mut self.sideband.entry);

        self.left_valid.next = self.sideband.exit_valid.val() & !self.clear.val();
        Signals::link(self.sideband.exit.val(), &mut self.left);
        self.tags[0].next = self.sideband.exit.tags.val();
        for i in 0..self.units.len() {
            Signals::link(self.bus.val(), &mut self.units[i].bus);
            self.units[i].part.next = self.first_part.val() + i;
            self.units[i].valid.next = self.entry_valid.val();
            Signals::link(self.entry.val(), &mut self.units[i].entry);
            for way in 0..self._ways {
                Signals::link(self.entry.cells[self._readable[way]].val(), &mut self.units[i].readable[way]);
            }
            self.units[i].leaving_tags.next = self.sideband.exit.tags.val();

            for word in 0..self.words.len() {
                Signals::link(self.units[i].effect.result.val(), &mut self.words[word].ways[i + 1]);
                if self.units[i].effect.writes.val() & (self.units[i].effect.target.val() == self._written[word]) {
                    for bit in 0..self._choice_bits {
                        self.words[word].choice[bit].next = self.ways[i].val().get_bit(bit);
                    }
                }
            }
            self.tags[i + 1].next = self.tags[i].val() | self.units[i].effect.tags.val();
            self.left.tags.next = self.tags[i + 1].val();
            if self.units[i].effect.raises.val() & (self.sideband.exit.cause.val() == Cause::Row) {
                self.left.cause.next = self.units[i].effect.code.val().into();
                self.left.site.next = self.units[i].effect.code.val() >> self._cause_bits;
            }
        }
        for word in 0..self.words.len() {
            Signals::link(self.sideband.exit.cells[self._written[word]].val(), &mut self.words[word].ways[0]);
            Signals::link(self.words[word].picked.val(), &mut self.left.cells[self._written[word]]);
        }

        // A token that swaps state carries the guard bits in place of a sequence number.
        for slot in 0..self.guards.len() {
            self.guards[slot].next = self.sideband.exit.sequence.val() >> (slot * self._guard_bits);
            for i in 0..self.units.len() {
                if self._swaps[i] & self.units[i].effect.swaps.val() {
                    self.left.sequence.next = self.all_guards[self.guards.len()].val();
                    if self.units[i].effect.target.val() == slot {
                        self.guards[slot].next = self.units[i].effect.guard.val();
                    }
                }
            }
            self.wide_guards[slot].next = self.guards[slot].val();
            self.all_guards[slot + 1].next =
                self.all_guards[slot].val() | (self.wide_guards[slot].val() << (slot * self._guard_bits));
        }

        self.exit_valid.next = self.left_valid.val();
        Signals::link(self.left.val(), &mut self.exit);
    }
}
