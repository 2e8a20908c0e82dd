//! Finds the successors of a partial match, in order of preference.

use weir_bitstreams::settings::PatternState;
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use super::automaton::{Automaton, Way};
use super::partial::{Partial, Step, Whereabouts};
use crate::fabric::{Cell, Feed, Token};

bundle! {
    /// The settings that decide where a step leads.
    pub struct Rules<R>(engine: &Engine) {
        steps: Word<R> = engine.tag_bits(),
        start: Word<R> = engine.pattern_state_bits(),
        start_accepts: Flag<R>,
        overlaps: Flag<R>,
        timed: Flag<R>,
        began: Word<R> = engine.register_bits(),
        horizon: Word<R> = engine.slot_bits(),
        tested: Vec<Flag<R>> = many(engine.pattern_variables, |_| Flag::default()),
        conditions: Vec<Word<R>> = many(engine.pattern_variables, |_| Word::new(engine.slot_bits())),
    }
}

bundle! {
    /// One cycle's work: a token that passes, a successor, or nothing but the end of a partial match.
    pub struct Move<R>(engine: &Engine) {
        passes: Flag<R>,
        has_successor: Flag<R>,
        /// Nothing before it in the list can end it or stand in for it.
        apart: Flag<R>,
        /// Only a step's first move is `stored` or `first`, and only its last can be `last`.
        place: Whereabouts<R> = Whereabouts::new(engine),
    }
}

module! {
    /// Pairs each step from `feed` with its [`Step`], and makes a [`Move`] for each way that the row can take, and one
    /// for the match that the partial match already is. A way that completes a match, or whose condition faults, ends
    /// all that are less preferred. The outputs follow a cycle in which it `moves`, which needs `has_room`.
    ///
    /// A move a cycle, and at least one for each token; a latency of 3. Costs the [`Automaton`] and a comparator.
    pub struct Chooser(engine: &Engine) {
        pub feed: Feed<In> = Feed::new(engine),
        pub ready: Flag<Out>,
        pub rules: Rules<In> = Rules::new(engine),
        pub has_step: Flag<In>,
        pub step: Step<In> = Step::new(engine),
        pub takes_step: Flag<Out>,
        pub has_room: Flag<In>,
        pub moves: Flag<Out>,
        pub chosen: Move<Out> = Move::new(engine),
        pub token: Token<Out> = Token::new(engine),
        /// The successor, but for its registers and, if it has just failed, its signal.
        pub successor: Partial<Out> = Partial::new(engine),
        /// It takes the row as `variable`.
        pub takes_row: Flag<Out>,
        pub variable: Word<Out> = engine.pattern_variable_bits(),

        staged_valid: Flag<Control>,
        staged: Token<Reg> = Token::new(engine),
        is_step: Flag<Reg>,
        fetched_valid: Flag<Control>,
        fetched: Step<Reg> = Step::new(engine),
        automaton: Automaton = Automaton::new(engine, &PatternState::new(engine)),
        conditions: Vec<Cell<Local>> = many(engine.pattern_variables, |_| Cell::new(1)),
        holds: Vec<Flag<Local>> = many(engine.pattern_variables, |_| Flag::default()),
        faults: Vec<Flag<Local>> = many(engine.pattern_variables, |_| Flag::default()),
        horizon: Cell<Local> = Cell::new(engine.width()),
        began: Word<Local> = engine.width(),
        pairs: Flag<Local>,

        choosing: Flag<Control>,
        row: Token<Reg> = Token::new(engine),
        passes: Flag<Reg>,
        parent: Step<Reg> = Step::new(engine),
        apart: Flag<Reg>,
        /// The row comes too late, or there is no row or no way.
        stuck: Flag<Reg>,
        ways: Vec<Way<Reg>> = many(engine.pattern_ways, |_| Way::new(engine)),
        open: Vec<Flag<Reg>> = many(engine.pattern_ways, |_| Flag::default()),
        faulty: Vec<Flag<Reg>> = many(engine.pattern_ways, |_| Flag::default()),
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

        left: Move<Reg> = Move::new(engine),
        left_token: Token<Reg> = Token::new(engine),
        left_successor: Partial<Reg> = Partial::new(engine),
        left_takes_row: Flag<Reg>,
        left_variable: Word<Reg> = engine.pattern_variable_bits(),
    }
}

impl Logic for Chooser {
    #[hdl_gen]
    fn update(&mut self) {
        self.pairs.next = self.staged_valid.val()
            & (!self.is_step.val() | self.fetched_valid.val())
            & (!self.choosing.val() | (self.moves.val() & self.finishes.val()));
        self.ready.next = !self.staged_valid.val() | self.pairs.val();
        if self.ready.val() {
            self.staged_valid.next = self.feed.valid.val();
        }
        if self.ready.val() & self.feed.valid.val() {
            Signals::link(self.feed.token.val(), &mut self.staged);
            self.is_step.next = (self.feed.token.cause.val() == Cause::Row)
                & (self.feed.token.tags.val() & self.rules.steps.val()).any();
        }
        if !self.fetched_valid.val() | (self.pairs.val() & self.is_step.val()) {
            self.fetched_valid.next = self.has_step.val();
            self.takes_step.next = self.has_step.val();
        }
        Signals::link(self.feed.bus.val(), &mut self.automaton.bus);
        self.automaton.read.next = self.takes_step.val();
        self.automaton.state.next = self.step.partial.state.val();
        if !self.step.place.stored.val() {
            self.automaton.state.next = self.rules.start.val();
        }
        if self.takes_step.val() {
            Signals::link(self.step.val(), &mut self.fetched);
            if !self.step.place.stored.val() {
                self.fetched.partial.state.next = self.rules.start.val();
                self.fetched.partial.accepts.next = self.rules.start_accepts.val();
            }
        }

        // Judge all the ways at once.
        for i in 0..self.conditions.len() {
            Signals::link(self.staged.cells[self.rules.conditions[i].val().index()].val(), &mut self.conditions[i]);
            self.faults[i].next = self.rules.tested[i].val() & self.conditions[i].fault.val();
            self.holds[i].next = !self.rules.tested[i].val()
                | self.conditions[i].fault.val()
                | (!self.conditions[i].null.val() & self.conditions[i].value.val().any());
        }
        Signals::link(self.staged.cells[self.rules.horizon.val().index()].val(), &mut self.horizon);
        self.began.next = self.fetched.partial.registers[self.rules.began.val().index()].value.val();

        // Take them one at a time.
        self.moves.next = self.choosing.val() & self.has_room.val();
        for i in 0..self.ways.len() {
            self.open_before[i + 1].next = self.open_before[i].val() | self.open[i].val();
            self.has_way.next = self.open_before[i + 1].val();
            if self.open[i].val() & self.open_before[i].val() {
                self.has_more.next = true;
            }
            if self.open[i].val() & !self.open_before[i].val() {
                Signals::link(self.ways[i].val(), &mut self.way);
                self.fails.next = self.faulty[i].val();
            }
            if self.moves.val() {
                self.open[i].next = self.open[i].val() & self.open_before[i].val();
            }
        }
        self.dropped.next = self.cut.val() & !self.apart.val();
        self.takes_way.next = self.has_way.val() & !self.stuck.val() & !self.dropped.val();
        self.cuts.next = self.takes_way.val() & (self.way.accepts.val() | self.fails.val());
        self.finishes.next = self.passes.val()
            | !self.takes_way.val()
            | self.cuts.val()
            | (!self.has_more.val() & !self.parent.partial.accepts.val());
        if self.moves.val() {
            self.choosing.next = !self.finishes.val();
            self.left.passes.next = self.passes.val();
            Signals::link(self.row.val(), &mut self.left_token);
        }
        if self.moves.val() & !self.passes.val() {
            self.cut.next = self.dropped.val() | self.cuts.val();
            self.apart.next = false;
            self.parent.place.stored.next = false;
            self.parent.place.first.next = false;
            self.parent.partial.opens.next = false;

            self.left.has_successor.next =
                self.takes_way.val() | (self.parent.partial.accepts.val() & !self.dropped.val());
            self.left.apart.next = self.apart.val();
            Signals::link(self.parent.place.val(), &mut self.left.place);
            self.left.place.last.next = self.parent.place.last.val() & self.finishes.val();
            self.left_takes_row.next = self.takes_way.val();
            self.left_variable.next = self.way.variable.val();
            Signals::link(self.parent.partial.val(), &mut self.left_successor);
            if self.takes_way.val() {
                self.left_successor.state.next = self.way.target.val();
                self.left_successor.accepts.next = self.cuts.val();
                self.left_successor.failed.next = self.fails.val();
            } else if !self.parent.partial.failed.val() {
                self.left_successor.state.next = 0.into();
            }
        }

        if self.pairs.val() {
            self.choosing.next = true;
            self.passes.next = !self.is_step.val();
            Signals::link(self.staged.val(), &mut self.row);
        }
        if self.pairs.val() & self.is_step.val() {
            Signals::link(self.fetched.val(), &mut self.parent);
            self.apart.next =
                self.fetched.place.first.val() | (self.rules.overlaps.val() & self.fetched.partial.opens.val());
            self.stuck.next = self.fetched.ends.val()
                | self.fetched.partial.failed.val()
                | !self.fetched.partial.state.val().any()
                | (self.rules.timed.val()
                    & self.fetched.place.stored.val()
                    & !self.horizon.null.val()
                    & (self.began.val().to_signed_bits() <= self.horizon.value.val().to_signed_bits()));
            for i in 0..self.ways.len() {
                Signals::link(self.automaton.ways[i].val(), &mut self.ways[i]);
                self.open[i].next =
                    self.automaton.exist[i].val() & self.holds[self.automaton.ways[i].variable.val().index()].val();
                self.faulty[i].next = self.faults[self.automaton.ways[i].variable.val().index()].val();
            }
        }

        Signals::link(self.left.val(), &mut self.chosen);
        Signals::link(self.left_token.val(), &mut self.token);
        Signals::link(self.left_successor.val(), &mut self.successor);
        self.takes_row.next = self.left_takes_row.val();
        self.variable.next = self.left_variable.val();
        if !self.feed.enabled.val() {
            self.staged_valid.next = false;
            self.fetched_valid.next = false;
            self.choosing.next = false;
        }
    }
}
