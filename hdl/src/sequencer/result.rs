//! What an instruction leaves behind.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::sequencer::PLACE_BITS;
use weir_rtl::prelude::*;

use super::instruction::Operand;
use crate::fabric::Cell;
use crate::grid::GUARD_BITS;

bundle! {
    /// What a register holds.
    pub struct Register<R>(engine: &Engine) {
        cell: Cell<R> = Cell::new(engine.width()),
        /// Those of a partial sum. Any other result has none.
        guard: Word<R> = GUARD_BITS,
    }
}

bundle! {
    /// Where the result for one token goes.
    pub struct Destination<R>() {
        /// The address of a vector register includes the token's number.
        target: Operand<R>,
        /// The token's number in its batch.
        token: Word<R> = PLACE_BITS,
        /// A faulty result turns the token into that error.
        raises: Flag<R>,
    }
}

bundle! {
    /// A result on its way to a register or a slot.
    pub struct WriteBack<R>(engine: &Engine) {
        valid: Flag<R>,
        destination: Destination<R>,
        result: Register<R> = Register::new(engine),
    }
}

module! {
    /// `write_back` is the result of whichever unit has one, a cycle later. Costs a multiplexer.
    pub struct Results(engine: &Engine) {
        pub clear: Flag<In>,
        /// The ALU has a result: `short`, or if it `takes_third` its operand `c`.
        pub has_short: Flag<In>,
        pub short_destination: Destination<In>,
        pub short: Cell<In> = Cell::new(engine.width()),
        pub takes_third: Flag<In>,
        pub third: Cell<In> = Cell::new(engine.width()),
        /// Those of the other units.
        pub long: Vec<WriteBack<In>> = many(3, |_| WriteBack::new(engine)),
        pub write_back: WriteBack<Out> = WriteBack::new(engine),

        writing: Flag<Control>,
        destination: Destination<Reg>,
        result: Register<Reg> = Register::new(engine),
        /// The ALU leaves no time for a multiplexer, so its result has a register of its own.
        computed: Cell<Reg> = Cell::new(engine.width()),
        is_computed: Flag<Reg>,
    }
}

impl Logic for Results {
    #[hdl_gen]
    fn update(&mut self) {
        self.writing.next = self.has_short.val();
        Signals::link(self.short_destination.val(), &mut self.destination);
        Signals::link(self.third.val(), &mut self.result.cell);
        self.result.guard.next = 0.into();
        Signals::link(self.short.val(), &mut self.computed);
        self.is_computed.next = self.has_short.val() & !self.takes_third.val();
        for i in 0..3 {
            if self.long[2 - i].valid.val() {
                self.writing.next = true;
                Signals::link(self.long[2 - i].destination.val(), &mut self.destination);
                Signals::link(self.long[2 - i].result.val(), &mut self.result);
            }
        }
        if self.clear.val() {
            self.writing.next = false;
        }
        self.write_back.valid.next = self.writing.val();
        Signals::link(self.destination.val(), &mut self.write_back.destination);
        Signals::link(self.result.val(), &mut self.write_back.result);
        if self.is_computed.val() {
            Signals::link(self.computed.val(), &mut self.write_back.result.cell);
        }
    }
}
