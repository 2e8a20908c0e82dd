//! Pairs a step's token with its partial match, and judges its ways.

use weir_bitstreams::settings::{Matching, PatternState};
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use super::automaton::{Automaton, Way};
use super::partial_match::MatchStep;
use crate::fabric::{Cell, FromSwitch, Token, settings};

settings! {
    DecoderSettings(Matching) {
        words: start, time, horizon, timer_horizon, steps;
        flags: start_accepts, overlaps, timed;
    }
}

bundle! {
    /// A partial match, and where its row may lead it.
    pub struct Decoded<R>(engine: &Engine) {
        parent: MatchStep<R> = MatchStep::new(engine),
        /// Nothing before it in the list can end it or stand in for it.
        independent: Flag<R>,
        /// The row comes too late, or there is no row or no way.
        stuck: Flag<R>,
        /// With `stuck`: there is only a timer, and one for a later start.
        stays: Flag<R>,
        /// The ways out of its state, the most preferred first.
        ways: Vec<Way<R>> = many(engine.pattern_ways, |_| Way::new(engine)),
        /// Each way exists, and its condition holds or faults.
        open: Vec<Flag<R>> = many(engine.pattern_ways, |_| Flag::default()),
        /// Each way's condition faults.
        faulty: Vec<Flag<R>> = many(engine.pattern_ways, |_| Flag::default()),
    }
}

module! {
    /// Takes tokens from the switch. With each that is a step it pairs the next [`MatchStep`], and finds which ways
    /// out of that state the row can take.
    ///
    /// A token a cycle, with a latency of 1. Costs the [`Automaton`] and a comparator.
    pub struct StepDecoder(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        /// It takes the token that it is sent.
        pub ready: Flag<Out>,
        /// Each variable has a condition.
        pub tested: Vec<Flag<In>> = many(engine.pattern_variables, |_| Flag::default()),
        /// The slot of each variable's condition.
        pub slots: Vec<Word<In>> = many(engine.pattern_variables, |_| Word::new(engine.slot_bits())),
        /// `step` belongs to the next token that is a step.
        pub has_step: Flag<In>,
        pub step: MatchStep<In> = MatchStep::new(engine),
        /// Takes it.
        pub takes_step: Flag<Out>,
        /// Each step comes together with its token, if it has one, and no tags mark them. Both may come.
        pub is_direct: Flag<In>,
        pub has_room: Flag<Out>,
        /// `decoded` is a step's.
        pub has_decoded: Flag<Out>,
        /// The next stage can take a token.
        pub may_proceed: Flag<In>,
        /// It takes `token`.
        pub proceeds: Flag<Out>,
        pub token: Token<Out> = Token::new(engine),
        /// That token is no step, and `decoded` means nothing.
        pub passes: Flag<Out>,
        pub decoded: Decoded<Out> = Decoded::new(engine),

        settings: Vec<DecoderSettings> = many(engine.pipeline_patterns, |_| DecoderSettings::new(&Matching::new(engine))),
        /// The mask of the steps of all patterns.
        steps: Word<Local> = engine.tag_bits(),
        steps_before: Vec<Word<Local>> = many(engine.pipeline_patterns + 1, |_| Word::new(engine.tag_bits())),
        staged_valid: Flag<Control>,
        staged: Token<Reg> = Token::new(engine),
        is_step: Flag<Reg>,
        fetched_valid: Flag<Control>,
        fetched: MatchStep<Reg> = MatchStep::new(engine),
        /// It goes on with no token.
        discards: Flag<Local>,
        /// What `fetched` is in the next cycle.
        upcoming: MatchStep<Local> = MatchStep::new(engine),
        may_fetch: Flag<Local>,
        is_late: Flag<Local>,
        next_pattern: Word<Local> = address_bits(engine.pipeline_patterns),
        /// Picked a cycle ahead, since a multiplexer and a comparator follow. A start has no horizon, and picks its time.
        horizon_slot: Word<Reg> = engine.slot_bits(),

        automaton: Automaton = Automaton::new(engine, &PatternState::new(engine)),
        conditions: Vec<Cell<Local>> = many(engine.pattern_variables, |_| Cell::new(1)),
        holds: Vec<Flag<Local>> = many(engine.pattern_variables, |_| Flag::default()),
        faults: Vec<Flag<Local>> = many(engine.pattern_variables, |_| Flag::default()),
        horizon: Cell<Local> = Cell::new(engine.width()),
        is_timed: Flag<Local>,
        /// Its start counts. That of a finished match must not, since an empty one has it in the cache and not in the pool.
        has_time: Flag<Local>,
    }
}

impl Logic for StepDecoder {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.settings.len() {
            Signals::link(self.from_switch.bus.val(), &mut self.settings[i].bus);
            self.settings[i].part.next = i.into();
            self.steps_before[i + 1].next = self.steps_before[i].val() | self.settings[i].steps.val();
            self.steps.next = self.steps_before[i + 1].val();
        }
        self.discards.next = self.fetched_valid.val() & self.fetched.discards.val();
        self.passes.next = !self.is_step.val() & !self.discards.val();
        self.proceeds.next = self.may_proceed.val()
            & (self.discards.val() | (self.staged_valid.val() & (!self.is_step.val() | self.fetched_valid.val())));
        self.ready.next = !self.staged_valid.val() | (self.proceeds.val() & !self.discards.val());
        if self.ready.val() {
            self.staged_valid.next = self.from_switch.valid.val();
        }
        if self.ready.val() & self.from_switch.valid.val() {
            Signals::link(self.from_switch.token.val(), &mut self.staged);
            self.is_step.next = (self.from_switch.token.cause.val() == Cause::Row)
                & (self.from_switch.token.tags.val() & self.steps.val()).any();
            if self.is_direct.val() {
                self.is_step.next = self.has_step.val();
            }
        }

        // The next step's ways are read ahead of its token.
        self.may_fetch.next = !self.fetched_valid.val() | (self.proceeds.val() & !self.passes.val());
        self.has_room.next = self.ready.val() & self.may_fetch.val();
        self.has_decoded.next = self.fetched_valid.val();
        if self.may_fetch.val() {
            self.fetched_valid.next = self.has_step.val();
            self.takes_step.next = self.has_step.val();
        }
        Signals::link(self.from_switch.bus.val(), &mut self.automaton.bus);
        self.automaton.read.next = self.takes_step.val();
        self.automaton.state.next = self.step.status.state.val();
        if self.step.starts.val() {
            self.automaton.state.next = self.settings[self.step.position.list.pattern.val().index()].start.val();
        }
        Signals::link(self.fetched.val(), &mut self.upcoming);
        if self.takes_step.val() {
            Signals::link(self.step.val(), &mut self.upcoming);
            Signals::link(self.step.val(), &mut self.fetched);
            if self.step.starts.val() {
                self.fetched.status.state.next =
                    self.settings[self.step.position.list.pattern.val().index()].start.val();
                self.fetched.status.accepts.next =
                    self.settings[self.step.position.list.pattern.val().index()].start_accepts.val();
            }
        }
        self.next_pattern.next = self.upcoming.position.list.pattern.val();
        self.horizon_slot.next = self.settings[self.next_pattern.val().index()].horizon.val();
        if self.upcoming.is_timer.val() {
            self.horizon_slot.next = self.settings[self.next_pattern.val().index()].timer_horizon.val();
        } else if self.upcoming.starts.val() {
            self.horizon_slot.next = self.settings[self.next_pattern.val().index()].time.val();
        }

        // Judge all the ways at once.
        for i in 0..self.conditions.len() {
            Signals::link(self.staged.cells[self.slots[i].val().index()].val(), &mut self.conditions[i]);
            self.faults[i].next = self.tested[i].val() & self.conditions[i].fault.val();
            self.holds[i].next = !self.tested[i].val()
                | self.conditions[i].fault.val()
                | (!self.conditions[i].null.val() & self.conditions[i].value.val().any());
        }
        Signals::link(self.staged.cells[self.horizon_slot.val().index()].val(), &mut self.horizon);

        for i in 0..self.decoded.ways.len() {
            Signals::link(self.automaton.ways[i].val(), &mut self.decoded.ways[i]);
            self.decoded.open[i].next =
                self.automaton.exist[i].val() & self.holds[self.automaton.ways[i].variable.val().index()].val();
            self.decoded.faulty[i].next = self.faults[self.automaton.ways[i].variable.val().index()].val();
        }
        self.decoded.independent.next = self.fetched.position.first.val()
            | (self.settings[self.fetched.position.list.pattern.val().index()].overlaps.val()
                & self.fetched.status.opens.val());
        self.is_timed.next = self.settings[self.fetched.position.list.pattern.val().index()].timed.val();
        self.has_time.next = self.is_timed.val() & self.fetched.status.state.val().any();
        self.is_late.next = self.is_timed.val()
            & !self.fetched.starts.val()
            & !self.horizon.null.val()
            & (self.fetched.began.val().to_signed_bits() <= self.horizon.value.val().to_signed_bits());
        self.decoded.stuck.next = self.fetched.ends.val()
            | self.fetched.is_timer.val()
            | self.fetched.status.failed.val()
            | !self.fetched.status.state.val().any()
            | self.is_late.val();
        self.decoded.stays.next = self.fetched.is_timer.val() & !self.is_late.val();

        Signals::link(self.staged.val(), &mut self.token);
        Signals::link(self.fetched.val(), &mut self.decoded.parent);
        if !self.has_time.val() | (self.fetched.starts.val() & self.horizon.null.val()) {
            self.decoded.parent.began.next = 0.into();
        } else if self.fetched.starts.val() {
            self.decoded.parent.began.next = self.horizon.value.val();
        }
        if !self.from_switch.enabled.val() {
            self.staged_valid.next = false;
            self.fetched_valid.next = false;
        }
    }
}
