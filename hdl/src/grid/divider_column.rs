//! The column of a divider.

use weir_bitstreams::word::PART_BITS;
use weir_bitstreams::{Cause, Engine, Extra, Signal};
use weir_rtl::prelude::*;

use super::unit::Unit;
use crate::fabric::{Bus, Cell, CreditFifo, Token, ValidDelay};

bundle! {
    /// What the divider does to a token.
    struct Outcome<R>(engine: &Engine) {
        writes: Flag<R>,
        raises: Flag<R>,
        result: Cell<R> = Cell::new(engine.width()),
    }
}

module! {
    /// A divider, and a FIFO of `depth` in which the tokens wait for their quotients, and then for the next block. One
    /// memory thus serves as the column's delay line and as its lane's exit FIFO.
    ///
    /// A token a cycle. The latency is the FIFO's and 1, and while the divider is in use [`Engine::divider_cycles`] and 1
    /// more. Beside the divider and the FIFO, costs a multiplexer of two ways for each word of the row.
    pub struct DividerColumn(engine: &Engine, depth: usize) {
        pub bus: Bus<In>,
        /// The number of its unit's settings in the lane.
        pub part: Word<In> = PART_BITS,
        /// Forgets all tokens and reservations.
        pub clear: Flag<In>,
        /// A token may `reserve` a place, which it must have before it enters.
        pub has_room: Flag<Out>,
        pub reserve: Flag<In>,
        pub entry_valid: Flag<In>,
        pub entry: Token<In> = Token::new(engine),
        /// The next block has a place.
        pub may_leave: Flag<In>,
        /// A token takes it, and is on `exit` in the next cycle.
        pub leaves: Flag<Out>,
        pub exit_valid: Flag<Out>,
        pub exit: Token<Out> = Token::new(engine),

        unit: Unit = Unit::new(engine, false, Extra::Divider, engine.divider_cycles(), engine.row_words),
        dividing: ValidDelay = ValidDelay::new(1 + engine.divider_cycles()),
        tags: Delay<Word<In>, Word<Out>> =
            Delay::new(1 + engine.divider_cycles(), Word::new(engine.tag_bits()), Word::new(engine.tag_bits())),
        tokens: CreditFifo<Token<In>, Token<Out>> = CreditFifo::new(depth, Token::new(engine), Token::new(engine)),
        outcomes: Fifo<Outcome<In>, Outcome<Out>> = Fifo::new(depth, Outcome::new(engine), Outcome::new(engine)).transient(),
        left_valid: Flag<Control>,
        left: Token<Reg> = Token::new(engine),
        _cause_bits: usize = Signal::CAUSE_BITS as usize,
    }
}

impl Logic for DividerColumn {
    #[hdl_gen]
    fn update(&mut self) {
        self.has_room.next = self.tokens.has_room.val();
        self.tokens.reserve.next = self.reserve.val();
        self.tokens.push.next = self.entry_valid.val();
        Signals::link(self.entry.val(), &mut self.tokens.data);

        // Only the tags go along with the division.
        Signals::link(self.bus.val(), &mut self.unit.bus);
        self.unit.part.next = self.part.val();
        self.unit.valid.next = self.entry_valid.val();
        Signals::link(self.entry.val(), &mut self.unit.entry);
        Signals::link(self.entry.cells.val(), &mut self.unit.readable);
        self.dividing.entry.next = self.entry_valid.val() & self.unit.active.val();
        self.tags.entry.next = self.entry.tags.val();
        self.unit.leaving_tags.next = self.tags.exit.val();
        self.outcomes.push.next = self.dividing.exit.val();
        self.outcomes.push_data.writes.next = self.unit.effect.writes.val();
        self.outcomes.push_data.raises.next = self.unit.effect.raises.val();
        Signals::link(self.unit.effect.result.val(), &mut self.outcomes.push_data.result);

        self.leaves.next = self.may_leave.val()
            & self.tokens.has_head.val()
            & (self.outcomes.has_head.val() | !self.unit.active.val());
        self.tokens.pop.next = self.leaves.val();
        self.outcomes.pop.next = self.leaves.val();
        self.left_valid.next = self.leaves.val() & !self.clear.val();
        Signals::link(self.tokens.head.val(), &mut self.left);
        if self.unit.active.val() {
            for slot in 0..self.left.cells.len() {
                if self.outcomes.head.writes.val() & (self.unit.effect.target.val() == slot) {
                    Signals::link(self.outcomes.head.result.val(), &mut self.left.cells[slot]);
                }
            }
            if self.outcomes.head.raises.val() & (self.tokens.head.cause.val() == Cause::Row) {
                self.left.cause.next = self.outcomes.head.result.value.val().into();
                self.left.site.next = self.outcomes.head.result.value.val() >> self._cause_bits;
            }
        }
        self.exit_valid.next = self.left_valid.val();
        Signals::link(self.left.val(), &mut self.exit);

        self.tokens.clear.next = self.clear.val();
        self.dividing.clear.next = self.clear.val();
        self.outcomes.clear.next = self.clear.val();
    }
}
