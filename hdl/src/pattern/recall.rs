//! The first half of the pattern pipeline: the context switch.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::interlock::Interlock;
use super::list_walker::ListWalker;
use super::lookahead::Lookahead;
use super::partial_match::MatchStep;
use super::pool::{Answer, Request};
use super::register::{Format, formats};
use super::step_token::StepToken;
use super::tails::{Fetched, Wanted};
use crate::fabric::{FromSwitch, ToSwitch};

module! {
    /// A block that turns a row into *steps*: a copy for each partial match of its key, in order of preference, and
    /// one for the match that may start there. Each shows the registers that its settings name, and goes with a
    /// [`MatchStep`] on the side. It does so for each pattern that the row belongs to. A row waits while its key has steps in flight. Before the end of the input, every
    /// key's partial matches are sent once more.
    ///
    /// A token in or out every cycle, with a latency of 4. Costs a multiplexer of the registers for each word of the
    /// row, and a bit of block RAM for each key.
    pub struct Recall(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        /// How each register reads as a word, in each pattern.
        pub formats: Vec<Vec<Format<In>>> = formats(engine),
        /// Reads the pool.
        pub request: Request<Out> = Request::new(engine),
        /// The pool's answer, a cycle later.
        pub answer: Answer<In> = Answer::new(engine),
        /// The ports of the [`Tails`](super::tails::Tails), once the pool `uses_memory`.
        pub uses_memory: Flag<In>,
        pub wanted: Wanted<Out> = Wanted::new(engine),
        pub tails: Fetched<In> = Fetched::new(engine),
        pub takes_tail: Flag<Out>,
        /// There is room for a `step`.
        pub may_step: Flag<In>,
        /// A step is sent.
        pub steps: Flag<Out>,
        /// What the second half needs of it, beside its token.
        pub step: MatchStep<Out> = MatchStep::new(engine),

        interlock: Interlock = Interlock::new(engine),
        lookahead: Vec<Lookahead> = many(engine.memory_ports, |_| Lookahead::new(engine)),
        walker: ListWalker = ListWalker::new(engine),
        step_token: StepToken = StepToken::new(engine),
    }
}

impl Logic for Recall {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.from_switch.val(), &mut self.interlock.from_switch);
        self.to_switch.ready.next = self.interlock.ready.val() | self.tails.has_failed.val();
        self.request.reads_list.next = self.interlock.reads_list.val();
        self.request.context.next = self.interlock.read_context.val();
        Signals::link(self.answer.list.val(), &mut self.interlock.list);
        self.interlock.uses_memory.next = self.uses_memory.val();
        self.wanted.valid.next = self.interlock.proceeds.val() & self.interlock.walk.list.tail.val().any();
        self.wanted.place.index.next = self.interlock.walk.list.tail.val();
        self.wanted.place.phase.next = self.interlock.walk.list.phase.val();
        self.wanted.place.context.next = self.interlock.walk.access.context.val();

        self.interlock.may_arrive.next = true;
        self.interlock.may_proceed.next = self.walker.finishes.val();
        self.walker.starts.next = self.interlock.proceeds.val();
        Signals::link(self.interlock.walk.val(), &mut self.walker.walk);
        Signals::link(self.interlock.token.val(), &mut self.walker.token);
        for n in 0..self.lookahead.len() {
            self.lookahead[n].clear.next = !self.from_switch.enabled.val();
            self.lookahead[n].uses_memory.next = self.uses_memory.val();
            self.interlock.may_arrive.next = self.lookahead[n].may_arrive.val();
            self.lookahead[n].arrives.next = self.interlock.arrives.val();
            Signals::link(self.from_switch.token.val(), &mut self.lookahead[n].token);
            self.interlock.may_proceed.next = self.lookahead[n].may_push.val();
            self.lookahead[n].push.next = self.interlock.proceeds.val();
            Signals::link(self.interlock.walk.val(), &mut self.lookahead[n].entry);
            self.lookahead[n].may_pop.next = self.walker.finishes.val();
            self.walker.starts.next = self.lookahead[n].pop.val();
            Signals::link(self.lookahead[n].exit.val(), &mut self.walker.walk);
            Signals::link(self.lookahead[n].exit_token.val(), &mut self.walker.token);
        }

        self.walker.clear.next = !self.from_switch.enabled.val();
        self.walker.has_room.next = self.from_switch.has_room.val() & self.may_step.val();
        self.request.fetches.next = self.walker.fetches.val();
        self.request.address.next = self.walker.address.val();
        Signals::link(self.answer.partial.val(), &mut self.walker.partial);
        Signals::link(self.answer.after.val(), &mut self.walker.after);
        Signals::link(self.tails.val(), &mut self.walker.tails);
        self.takes_tail.next = self.walker.takes_tail.val();
        self.steps.next = self.walker.sends.val() & self.walker.is_step.val();
        Signals::link(self.walker.step.val(), &mut self.step);

        Signals::link(self.from_switch.bus.val(), &mut self.step_token.bus);
        Signals::link(self.formats.val(), &mut self.step_token.formats);
        Signals::link(self.interlock.tables.val(), &mut self.step_token.tables);
        self.step_token.pattern.next = self.step.position.pattern.val();
        self.step_token.next_pattern.next = self.walker.next_pattern.val();
        Signals::link(self.walker.row.val(), &mut self.step_token.row);
        self.step_token.is_step.next = self.walker.is_step.val();
        self.step_token.context.next = self.step.position.context.val();
        Signals::link(self.step.partial.registers.val(), &mut self.step_token.registers);
        Signals::link(self.step_token.token.val(), &mut self.to_switch.token);
        self.to_switch.reserve.next = self.walker.sends.val() & !self.step.discards.val();
        self.to_switch.valid.next = self.to_switch.reserve.val();
    }
}
