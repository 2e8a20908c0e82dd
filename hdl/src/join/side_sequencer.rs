//! Takes a token's sides one at a time.

use weir_bitstreams::settings::JoinSide;
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use super::record::Record;
use crate::fabric::{Bus, Cell, CellCrosspoint, Token, settings};

settings! {
    SideSettings(JoinSide) {
        words: rows, stream;
        flags: numbered;
        lists: operands, kept;
    }
}

pub fn operands<R: Role>(engine: &Engine) -> Vec<Cell<R>> {
    many(engine.join_operands(), |_| Cell::new(engine.width()))
}

bundle! {
    /// A token on one of its sides, or on none.
    pub struct Arrival<R>(engine: &Engine) {
        /// The token is a row of `side`. Otherwise it only passes.
        inserts: Flag<R>,
        side: Word<R> = engine.side_bits(),
        /// It is the token's first arrival.
        opens: Flag<R>,
        /// It is the token's last.
        closes: Flag<R>,
        time: Word<R> = engine.width(),
        /// The row's key, or its operand of each band.
        operands: Vec<Cell<R>> = operands(engine),
        record: Record<R> = Record::new(engine),
    }
}

module! {
    /// Turns a token into an arrival for each side that it is a row of, the leftmost first, or else into one that only
    /// passes.
    ///
    /// An arrival a cycle, with a latency of 2. Costs a multiplexer of the row for each operand, and for each word that is kept.
    pub struct SideSequencer(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all that is in flight.
        pub clear: Flag<In>,
        /// A token may come.
        pub ready: Flag<Out>,
        /// One does.
        pub takes: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        /// There is an `arrival`. It is steady until it `finishes`.
        pub valid: Flag<Out>,
        pub arrival: Arrival<Out> = Arrival::new(engine),
        /// The arrival has been dealt with.
        pub finishes: Flag<In>,
        sides: Vec<SideSettings> = many(engine.join_ways, |_| SideSettings::new(&JoinSide::new(engine))),

        staged_valid: Flag<Control>,
        staged: Vec<Cell<Reg>> = many(engine.row_words, |_| Cell::new(engine.width())),
        is_first: Flag<Reg>,
        pending: Vec<Flag<Reg>> = many(engine.join_ways, |_| Flag::default()),
        pending_before: Vec<Flag<Local>> = many(engine.join_ways + 1, |_| Flag::default()),
        has_more: Flag<Local>,
        next_side: Word<Local> = engine.side_bits(),
        slots: Vec<Word<Local>> = many(engine.join_operands(), |_| Word::new(engine.slot_bits())),
        picks: Vec<CellCrosspoint> =
            many(engine.join_words, |_| CellCrosspoint::of_cells(engine.row_words, engine.width())),
        advances: Flag<Local>,

        current_valid: Flag<Control>,
        current: Arrival<Reg> = Arrival::new(engine),
        _first_part: usize = JoinSide::FIRST_PART,
    }
}

impl Logic for SideSequencer {
    #[hdl_gen]
    fn update(&mut self) {
        // Find the token's sides, and the leftmost that is still pending.
        self.advances.next = self.staged_valid.val() & (!self.current_valid.val() | self.finishes.val());
        self.ready.next = !self.staged_valid.val() | (self.advances.val() & !self.has_more.val());
        for i in 0..self.sides.len() {
            Signals::link(self.bus.val(), &mut self.sides[i].bus);
            self.sides[i].part.next = (self._first_part + i).into();
            self.pending_before[i + 1].next = self.pending_before[i].val() | self.pending[i].val();
            if self.pending[i].val() & self.pending_before[i].val() {
                self.has_more.next = true;
            }
            if (i == 0) | (self.pending[i].val() & !self.pending_before[i].val()) {
                self.next_side.next = i.into();
                Signals::link(self.sides[i].operands.val(), &mut self.slots);
            }
            if self.takes.val() {
                self.pending[i].next = (self.token.cause.val() == Cause::Row)
                    & (self.token.tags.val() & self.sides[i].rows.val()).any()
                    & (!self.sides[i].numbered.val() | (self.token.site.val() == self.sides[i].stream.val()));
            } else if self.advances.val() & !self.pending_before[i].val() {
                self.pending[i].next = false;
            }
            if self.clear.val() {
                self.pending[i].next = false;
            }
        }

        for i in 0..self.picks.len() {
            Signals::link(self.staged.val(), &mut self.picks[i].ways);
            self.picks[i].way.next = self.sides[self.next_side.val().index()].kept[i].val();
        }

        // The next side takes over once the current one has finished.
        if self.ready.val() {
            self.staged_valid.next = self.takes.val();
        }
        if self.finishes.val() {
            self.current_valid.next = false;
        }
        if self.advances.val() {
            self.is_first.next = false;
            self.current_valid.next = true;
            self.current.inserts.next = self.pending_before[self.sides.len()].val();
            self.current.side.next = self.next_side.val();
            self.current.opens.next = self.is_first.val();
            self.current.closes.next = !self.has_more.val();
            self.current.time.next = self.staged[0].value.val();
            for i in 0..self.slots.len() {
                Signals::link(self.staged[self.slots[i].val().index()].val(), &mut self.current.operands[i]);
            }
            for i in 0..self.picks.len() {
                self.current.record.words[i].value.next = self.picks[i].picked.value.val();
                self.current.record.words[i].null.next = self.picks[i].picked.null.val();
            }
        }
        if self.takes.val() {
            Signals::link(self.token.cells.val(), &mut self.staged);
            self.is_first.next = true;
        }
        self.valid.next = self.current_valid.val();
        Signals::link(self.current.val(), &mut self.arrival);

        if self.clear.val() {
            self.staged_valid.next = false;
            self.current_valid.next = false;
        }
    }
}
