//! The second half of the pattern pipeline: successors, and matches.

use weir_bitstreams::settings::{Matching, PatternVariable, Update};
use weir_bitstreams::{Cause, Engine, Signal};
use weir_rtl::prelude::*;

use super::chooser::{Chooser, Move};
use super::partial::{Partial, Step};
use super::pool::Change;
use super::register::{Format, Reading, Register, Updater};
use super::twins::Twins;
use crate::fabric::{Feed, Offer, Outbox, Token, settings};

/// A move picks its operands, updates its registers, looks for a twin, and is stored.
const STAGES: usize = 4;

settings! {
    MatchingSettings(Matching) {
        words: site, skip_site, start, origin, target, began, horizon, deciding, zeroed, strict, steps, matches;
        flags: start_accepts, overlaps, skips, timed;
        lists: sites;
    }
}

settings! {
    VariableSettings(PatternVariable) {
        words: condition;
        flags: tested;
        lists: updates, operands;
    }
}

bundle! {
    /// A move in one of the stages after the first.
    struct Stage<R>(engine: &Engine) {
        work: Move<R> = Move::new(engine),
        token: Token<R> = Token::new(engine),
        /// Its registers count only in the last stage.
        successor: Partial<R> = Partial::new(engine),
    }
}

bundle! {
    struct Outcome<R>(engine: &Engine) {
        token: Token<R> = Token::new(engine),
        /// An error follows the match.
        bad_skip: Flag<R>,
    }
}

module! {
    /// A block that takes the steps out of the chain, and builds each key's new list from their successors. A finished
    /// match that comes to the front of its list leaves as a token, with register `n` in word `n`. A successor for
    /// which the pool has no place becomes an error.
    ///
    /// A [`Move`] a cycle, with a latency of 7. Costs, for each register, a multiplexer of the row and an [`Updater`].
    pub struct Advance(engine: &Engine) {
        pub feed: Feed<In> = Feed::new(engine),
        pub offer: Offer<Out> = Offer::new(engine),
        pub formats: Vec<Format<Out>> = many(engine.match_registers, |_| Format::new()),
        pub has_step: Flag<In>,
        pub step: Step<In> = Step::new(engine),
        pub takes_step: Flag<Out>,
        pub change: Change<Out> = Change::new(engine),
        pub has_place: Flag<In>,
        pub list_is_empty: Flag<In>,
        settings: MatchingSettings = MatchingSettings::new(&Matching::new(engine)),
        variables: Vec<VariableSettings> =
            many(engine.pattern_variables, |_| VariableSettings::new(&PatternVariable::new(engine))),

        chooser: Chooser = Chooser::new(engine),
        valid: Vec<Flag<Control>> = many(STAGES, |_| Flag::default()),
        slots: Vec<Word<Local>> = many(engine.match_registers, |_| Word::new(engine.slot_bits())),
        condition: Word<Local> = engine.slot_bits(),
        updaters: Vec<Updater> = many(engine.match_registers, |_| Updater::new(engine)),
        updating: Stage<Reg> = Stage::new(engine),
        comparing: Stage<Reg> = Stage::new(engine),
        updated: Partial<Local> = Partial::new(engine),
        fails: Vec<Flag<Local>> = many(engine.match_registers, |_| Flag::default()),
        failed_before: Vec<Flag<Local>> = many(engine.match_registers + 1, |_| Flag::default()),
        twins: Twins = Twins::new(engine),
        storing: Stage<Reg> = Stage::new(engine),
        finished: Flag<Reg>,
        origin: Register<Reg> = Register::new(engine.width()),
        target: Register<Reg> = Register::new(engine.width()),

        /// A match of this row has said where the next may start.
        skipping: Flag<Control>,
        resume: Word<Reg> = engine.width(),
        /// No successor of this start has been stored yet.
        opening: Flag<Reg>,
        survives: Flag<Local>,
        emits: Flag<Local>,
        readings: Vec<Reading> = many(engine.match_registers, |_| Reading::new(engine.width())),
        outbox: Outbox<Outcome<In>, Outcome<Out>> = Outbox::new(32, Outcome::new(engine), Outcome::new(engine)),
        /// The match at the head of the outbox has gone, and its error has not.
        owes_error: Flag<Control>,
        _first_variable: usize = PatternVariable::FIRST_PART,
        _cause_bits: usize = Signal::CAUSE_BITS as usize,
    }
}

impl Logic for Advance {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.feed.bus.val(), &mut self.settings.bus);
        for i in 0..self.variables.len() {
            Signals::link(self.feed.bus.val(), &mut self.variables[i].bus);
            self.variables[i].part.next = (self._first_variable + i).into();
            self.chooser.rules.tested[i].next = self.variables[i].tested.val();
            self.chooser.rules.conditions[i].next = self.variables[i].condition.val();
        }
        self.chooser.rules.steps.next = self.settings.steps.val();
        self.chooser.rules.start.next = self.settings.start.val();
        self.chooser.rules.start_accepts.next = self.settings.start_accepts.val();
        self.chooser.rules.overlaps.next = self.settings.overlaps.val();
        self.chooser.rules.timed.next = self.settings.timed.val();
        self.chooser.rules.began.next = self.settings.began.val();
        self.chooser.rules.horizon.next = self.settings.horizon.val();

        Signals::link(self.feed.val(), &mut self.chooser.feed);
        self.offer.ready.next = self.chooser.ready.val();
        self.chooser.has_step.next = self.has_step.val();
        Signals::link(self.step.val(), &mut self.chooser.step);
        self.takes_step.next = self.chooser.takes_step.val();
        self.chooser.has_room.next = self.outbox.has_room.val();
        self.outbox.reserve.next = self.chooser.moves.val();
        self.valid[0].next = self.chooser.moves.val() & self.feed.enabled.val();
        for i in 1..self.valid.len() {
            self.valid[i].next = self.valid[i - 1].val() & self.feed.enabled.val();
        }

        // Update the registers as the row's variable says.
        Signals::link(self.comparing.successor.val(), &mut self.updated);
        for i in 0..self.updaters.len() {
            self.updaters[i].valid.next =
                self.valid[0].val() & !self.chooser.chosen.passes.val() & self.chooser.chosen.has_successor.val();
            self.updaters[i].action.next = Update::Keep;
            if self.chooser.takes_row.val() {
                self.updaters[i].action.next =
                    self.variables[self.chooser.variable.val().index()].updates[i].val().into();
            }
            self.updaters[i].variable.next = self.chooser.variable.val();
            self.slots[i].next = self.variables[self.chooser.variable.val().index()].operands[i].val();
            Signals::link(self.chooser.token.cells[self.slots[i].val().index()].val(), &mut self.updaters[i].operand);
            Signals::link(self.chooser.successor.registers[i].val(), &mut self.updaters[i].before);
            Signals::link(self.updaters[i].after.val(), &mut self.updated.registers[i]);
        }
        self.condition.next = self.variables[self.chooser.variable.val().index()].condition.val();
        if self.valid[0].val() {
            Signals::link(self.chooser.chosen.val(), &mut self.updating.work);
            Signals::link(self.chooser.token.val(), &mut self.updating.token);
            Signals::link(self.chooser.successor.val(), &mut self.updating.successor);
            if self.chooser.takes_row.val() & self.chooser.successor.failed.val() {
                self.updating.successor.state.next = self.chooser.token.cells[self.condition.val().index()].value.val();
            }
        }
        if self.valid[1].val() {
            Signals::link(self.updating.val(), &mut self.comparing);
        }

        self.failed_before[0].next = self.updated.failed.val();
        for i in 0..self.fails.len() {
            self.fails[i].next = self.settings.strict.val().get_bit(i) & self.updated.registers[i].fault.val();
            self.failed_before[i + 1].next = self.failed_before[i].val() | self.fails[i].val();
        }
        self.twins.deciding.next = self.settings.deciding.val();
        Signals::link(self.updated.val(), &mut self.twins.partial);
        if self.valid[2].val() & !self.comparing.work.passes.val() {
            self.twins.forgets.next = self.comparing.work.apart.val();
            self.twins.valid.next = self.comparing.work.has_successor.val() & !self.updated.accepts.val();
            Signals::link(self.updated.val(), &mut self.storing.successor);
            self.finished.next = self.updated.failed.val() | !self.updated.state.val().any();
            for i in 0..self.updaters.len() {
                if self.fails[i].val() & !self.failed_before[i].val() {
                    self.finished.next = true;
                    self.storing.successor.failed.next = true;
                    self.storing.successor.accepts.next = true;
                    self.storing.successor.state.next = self.updated.registers[i].value.val();
                }
            }
            Signals::link(self.updated.registers[self.settings.origin.val().index()].val(), &mut self.origin);
            Signals::link(self.updated.registers[self.settings.target.val().index()].val(), &mut self.target);
        }
        if self.valid[2].val() {
            Signals::link(self.comparing.work.val(), &mut self.storing.work);
            Signals::link(self.comparing.token.val(), &mut self.storing.token);
        }

        // Store the successor, or let it out if it is finished and nothing is preferred to it.
        self.change.valid.next = self.valid[3].val() & !self.storing.work.passes.val();
        self.survives.next = self.change.valid.val()
            & self.storing.work.has_successor.val()
            & !self.twins.is_twin.val()
            & !(self.skipping.val() & self.origin.known.val() & (self.origin.value.val() < self.resume.val()));
        self.emits.next = self.survives.val() & self.finished.val() & self.list_is_empty.val();
        self.change.appends.next = self.survives.val() & !self.emits.val();
        Signals::link(self.storing.work.place.val(), &mut self.change.place);
        Signals::link(self.storing.successor.val(), &mut self.change.partial);
        self.change.partial.opens.next = self.opening.val() | self.storing.successor.opens.val();
        if self.change.valid.val() {
            self.opening.next = self.change.partial.opens.val() & !self.change.appends.val();
        }
        if self.emits.val() & self.settings.skips.val() & self.origin.known.val() {
            self.skipping.next = true;
            self.resume.next = self.target.value.val();
            self.outbox.data.bad_skip.next = !self.storing.successor.failed.val()
                & (!self.target.known.val() | (self.target.value.val() == self.origin.value.val()));
        }
        if (self.change.valid.val() & self.storing.work.place.last.val()) | !self.feed.enabled.val() {
            self.skipping.next = false;
        }

        Signals::link(self.storing.token.val(), &mut self.outbox.data.token);
        for i in 0..self.readings.len() {
            self.formats[i].zeroed.next = self.settings.zeroed.val().get_bit(i);
            self.formats[i].site.next = self.settings.sites[i].val();
            Signals::link(self.formats[i].val(), &mut self.readings[i].format);
            Signals::link(self.storing.successor.registers[i].val(), &mut self.readings[i].register);
            if !self.storing.work.passes.val() {
                Signals::link(self.readings[i].cell.val(), &mut self.outbox.data.token.cells[i]);
            }
        }
        if !self.storing.work.passes.val() {
            self.outbox.data.token.tags.next = self.settings.matches.val();
            self.outbox.data.token.site.next = self.settings.skip_site.val();
            if !self.finished.val() | !self.list_is_empty.val() {
                self.outbox.data.token.cause.next = Cause::PartialMatches;
                self.outbox.data.token.site.next = self.settings.site.val();
            } else if self.storing.successor.failed.val() {
                self.outbox.data.token.cause.next = self.storing.successor.state.val().into();
                self.outbox.data.token.site.next = self.storing.successor.state.val() >> self._cause_bits;
            }
        }
        self.outbox.push.next = (self.valid[3].val() & self.storing.work.passes.val())
            | self.emits.val()
            | (self.change.appends.val() & !self.has_place.val());
        self.outbox.forgo.next = self.valid[3].val() & !self.outbox.push.val();

        self.offer.valid.next = self.outbox.has_head.val();
        Signals::link(self.outbox.head.token.val(), &mut self.offer.token);
        if self.owes_error.val() {
            self.offer.token.cause.next = Cause::BadSkip;
        }
        if self.feed.taken.val() & self.outbox.has_head.val() {
            self.owes_error.next = self.outbox.head.bad_skip.val() & !self.owes_error.val();
            self.outbox.pop.next = !self.outbox.head.bad_skip.val() | self.owes_error.val();
        }
        if !self.feed.enabled.val() {
            self.outbox.clear.next = true;
            self.owes_error.next = false;
        }
    }
}
