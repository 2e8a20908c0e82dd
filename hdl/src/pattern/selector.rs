//! Finds the successors of a partial match, in order of preference.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::automaton::Way;
use super::list_cache::CacheUse;
use super::partial_match::{ListPosition, MatchStep, PartialMatch};
use super::register::{Register, registers};
use super::step_decoder::Decoded;
use crate::fabric::Token;

bundle! {
    /// One cycle's work: a token that passes, a successor, or nothing but the end of a partial match.
    pub struct Selection<R>(engine: &Engine) {
        /// The token is no step, and the rest means nothing.
        passes: Flag<R>,
        /// There is a successor.
        has_successor: Flag<R>,
        /// Nothing before it in the list can end it or stand in for it.
        independent: Flag<R>,
        /// Only a step's first selection is `stored` or `first`, and only its last can be `last`.
        position: ListPosition<R> = ListPosition::new(engine),
        slots: CacheUse<R>,
    }
}

bundle! {
    /// The selection that is due for a step.
    pub struct Candidate<R>(engine: &Engine) {
        /// There is one, and it is made.
        valid: Flag<R>,
        moves: Flag<R>,
        has_successor: Flag<R>,
        /// No earlier successor can stand in for this one, even in the same state.
        forgets: Flag<R>,
        /// The step, with its successor's status and the selection's position.
        step: MatchStep<R> = MatchStep::new(engine),
    }
}

bundle! {
    /// A selection on its way through the stages of the second half.
    pub struct Stage<R>(engine: &Engine) {
        selection: Selection<R> = Selection::new(engine),
        token: Token<R> = Token::new(engine),
        successor: PartialMatch<R> = PartialMatch::new(engine),
    }
}

module! {
    /// Makes a [`Selection`] for each way that a step's row can take, in order of preference, and one for the match
    /// that its partial match already is.
    ///
    /// A selection a cycle, and at least one for each token; a latency of 2. Costs a priority encoder of the ways.
    pub struct Selector(engine: &Engine) {
        /// Forgets the token in hand.
        pub clear: Flag<In>,
        /// A token may come.
        pub ready: Flag<Out>,
        /// One does.
        pub takes: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        /// That token is no step, and `decoded` means nothing.
        pub token_passes: Flag<In>,
        pub decoded: Decoded<In> = Decoded::new(engine),
        /// A selection may be made.
        pub has_room: Flag<In>,
        /// One is, and the outputs below show it from the next cycle on.
        pub moves: Flag<Out>,
        /// Within the cycle, the cache says whether the `candidate` is a duplicate, and which slots it uses.
        pub candidate: Candidate<Out> = Candidate::new(engine),
        pub is_duplicate: Flag<In>,
        pub slots: CacheUse<In>,
        /// Those of the next step that is neither a start nor in the cache, and that it is done with them.
        pub registers: Vec<Register<In>> = registers(engine),
        pub takes_registers: Flag<Out>,
        /// Its successor still has its parent's registers and, if it has just failed, lacks its signal.
        pub stage: Stage<Out> = Stage::new(engine),
        /// The successor takes the row, as `variable`.
        pub takes_row: Flag<Out>,
        pub variable: Word<Out> = engine.pattern_variable_bits(),

        choosing: Flag<Control>,
        row: Token<Reg> = Token::new(engine),
        passes: Flag<Reg>,
        current: Decoded<Reg> = Decoded::new(engine),
        open_before: Vec<Flag<Local>> = many(engine.pattern_ways + 1, |_| Flag::default()),
        way: Way<Local> = Way::new(engine),
        fails: Flag<Local>,
        has_way: Flag<Local>,
        has_more: Flag<Local>,
        /// A more preferred match has ended this one.
        cut: Flag<Reg>,
        dropped: Flag<Local>,
        takes_way: Flag<Local>,
        cuts: Flag<Local>,
        finishes: Flag<Local>,
        /// It began at another time than the step before.
        is_later: Flag<Reg>,
        has_registers: Flag<Local>,

        blank: Vec<Register<Local>> = registers(engine),
        selected: Stage<Reg> = Stage::new(engine),
        selected_takes_row: Flag<Reg>,
        selected_variable: Word<Reg> = engine.pattern_variable_bits(),
    }
}

impl Logic for Selector {
    #[hdl_gen]
    fn update(&mut self) {
        // Take the open ways one at a time.
        self.moves.next = self.choosing.val() & self.has_room.val();
        for i in 0..self.current.ways.len() {
            self.open_before[i + 1].next = self.open_before[i].val() | self.current.open[i].val();
            self.has_way.next = self.open_before[i + 1].val();
            if self.current.open[i].val() & self.open_before[i].val() {
                self.has_more.next = true;
            }
            if self.current.open[i].val() & !self.open_before[i].val() {
                Signals::link(self.current.ways[i].val(), &mut self.way);
                self.fails.next = self.current.faulty[i].val();
            }
            if self.moves.val() {
                self.current.open[i].next = self.current.open[i].val() & self.open_before[i].val();
            }
        }

        // A way that completes a match, or faults, ends all that are less preferred.
        self.dropped.next = self.cut.val() & !self.current.independent.val();
        self.takes_way.next = self.has_way.val() & !self.current.stuck.val() & !self.dropped.val();
        self.cuts.next = self.takes_way.val() & (self.way.accepts.val() | self.fails.val());
        self.finishes.next = self.passes.val()
            | !self.takes_way.val()
            | self.cuts.val()
            | (!self.has_more.val() & !self.current.parent.status.accepts.val());
        if self.moves.val() {
            self.choosing.next = !self.finishes.val();
            self.selected.selection.passes.next = self.passes.val();
            Signals::link(self.slots.val(), &mut self.selected.selection.slots);
            Signals::link(self.row.val(), &mut self.selected.token);
        }

        self.candidate.valid.next = self.choosing.val() & !self.passes.val();
        self.candidate.moves.next = self.candidate.valid.val() & self.has_room.val();
        self.candidate.has_successor.next = self.takes_way.val()
            | ((self.current.parent.status.accepts.val() | self.current.stays.val()) & !self.dropped.val());
        self.candidate.forgets.next = self.current.independent.val() | self.is_later.val();
        Signals::link(self.current.parent.val(), &mut self.candidate.step);
        self.candidate.step.position.last.next = self.current.parent.position.last.val() & self.finishes.val();
        if self.takes_way.val() {
            self.candidate.step.status.state.next = self.way.target.val();
            self.candidate.step.status.accepts.next = self.cuts.val();
            self.candidate.step.status.failed.next = self.fails.val();
        } else if !self.current.parent.status.failed.val() & !self.current.stays.val() {
            self.candidate.step.status.state.next = 0.into();
        }
        self.has_registers.next = !self.current.parent.starts.val() & !self.current.parent.is_cached.val();
        self.takes_registers.next = self.candidate.moves.val() & self.has_registers.val() & self.finishes.val();

        if self.candidate.moves.val() {
            self.is_later.next = false;
            self.cut.next = self.dropped.val() | self.cuts.val();
            self.current.independent.next = false;
            self.current.parent.position.stored.next = false;
            self.current.parent.position.first.next = false;
            self.current.parent.status.opens.next = false;

            self.selected.selection.has_successor.next = self.candidate.has_successor.val() & !self.is_duplicate.val();
            self.selected.selection.independent.next = self.current.independent.val();
            Signals::link(self.candidate.step.position.val(), &mut self.selected.selection.position);
            self.selected_takes_row.next = self.takes_way.val();
            self.selected_variable.next = self.way.variable.val();
            Signals::link(self.candidate.step.status.val(), &mut self.selected.successor.status);
            Signals::link(self.registers.val(), &mut self.selected.successor.registers);
            if !self.has_registers.val() {
                Signals::link(self.blank.val(), &mut self.selected.successor.registers);
            }
        }

        // The next token starts as this one finishes.
        self.ready.next = !self.choosing.val() | (self.moves.val() & self.finishes.val());
        if self.takes.val() {
            self.choosing.next = true;
            self.passes.next = self.token_passes.val();
            Signals::link(self.token.val(), &mut self.row);
        }
        if self.takes.val() & !self.token_passes.val() {
            Signals::link(self.decoded.val(), &mut self.current);
            self.is_later.next = self.decoded.parent.began.val() != self.current.parent.began.val();
        }

        Signals::link(self.selected.val(), &mut self.stage);
        self.takes_row.next = self.selected_takes_row.val();
        self.variable.next = self.selected_variable.val();
        if self.clear.val() {
            self.choosing.next = false;
        }
    }
}
