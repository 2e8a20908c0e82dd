//! The first half of the pattern pipeline: the context switch.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::cache_walker::CacheWalker;
use super::interlock::Interlock;
use super::list_cache::{Cached, Lookup};
use super::list_walker::ListWalker;
use super::lookahead::Lookahead;
use super::partial_match::MatchStep;
use super::pool::{Answer, Request};
use super::register::{Format, Register, formats, registers};
use super::step_token::StepToken;
use super::tails::{Fetched, Wanted};
use super::waiting_keys::Rebuilt;
use crate::fabric::{FromSwitch, ToSwitch, Token};

module! {
    /// A block that turns a row into *steps*: a copy for each partial match of its key, in order of preference, and
    /// one for the match that may start there. Each shows the registers that its settings name, and goes with a
    /// [`MatchStep`] on the side. It does so for each pattern that the row belongs to. A row waits while its key has steps in
    /// flight, unless the cache has its list. Before the end of the input, each list that holds a match is sent once more.
    ///
    /// A token in or out every cycle, with a latency of 4. Costs a multiplexer of the registers for each word of the
    /// row, a FIFO of tokens, and 3 bits of block RAM for each key.
    pub struct Recall(engine: &Engine) {
        pub from_switch: FromSwitch<In> = FromSwitch::new(engine),
        pub to_switch: ToSwitch<Out> = ToSwitch::new(engine),
        /// How each register reads as a word, in each pattern.
        pub formats: Vec<Vec<Format<In>>> = formats(engine),
        /// Reads the pool.
        pub request: Request<Out> = Request::new(engine),
        /// The pool's answer, a cycle later.
        pub answer: Answer<In> = Answer::new(engine),
        pub rebuilt: Rebuilt<In> = Rebuilt::new(engine),
        /// The second half takes the tokens straight from here, and has a cache.
        pub is_direct: Flag<In>,
        pub lookup: Lookup<Out> = Lookup::new(engine),
        pub cached: Cached<In> = Cached::new(engine),
        /// The token that is sent is `looked`, not that of `to_switch`.
        pub uses_cache: Flag<Out>,
        pub looked: Token<Out> = Token::new(engine),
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
        /// The step comes with `registers`.
        pub has_registers: Flag<Out>,
        pub registers: Vec<Register<Out>> = registers(engine),

        interlock: Interlock = Interlock::new(engine),
        has_steps: Flag<Local>,
        enqueues: Flag<Local>,
        lookahead: Lookahead = Lookahead::new(engine),
        walker: ListWalker = ListWalker::new(engine),
        cache_walker: CacheWalker = CacheWalker::new(engine),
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
        Signals::link(self.rebuilt.val(), &mut self.interlock.rebuilt);
        Signals::link(self.interlock.token.val(), &mut self.looked);

        // A walk that the cache cannot serve waits until the pool has its list.
        self.has_steps.next = self.interlock.walk.list.has_entries.val() | self.interlock.walk.access.starts.val();
        self.enqueues.next = self.interlock.valid.val()
            & !self.interlock.is_busy.val()
            & !self.cache_walker.claims.val()
            & self.lookahead.may_push.val();
        self.interlock.proceeds.next = self.enqueues.val() | self.cache_walker.finishes.val();
        self.interlock.has_steps.next = self.has_steps.val();
        self.interlock.version.next = self.interlock.walk.list.version.val() + 1;
        if self.cache_walker.claims.val() {
            self.interlock.has_steps.next = self.cache_walker.has_steps.val();
            self.interlock.version.next = self.cache_walker.step.position.version.val();
        }
        self.wanted.valid.next = self.enqueues.val() & self.interlock.walk.list.tail.val().any();
        self.wanted.place.index.next = self.interlock.walk.list.tail.val();
        self.wanted.place.phase.next = self.interlock.walk.list.version.val().get_bit(0);
        self.wanted.place.context.next = self.interlock.walk.access.list.context.val();

        self.lookahead.clear.next = !self.from_switch.enabled.val();
        self.lookahead.push.next =
            self.enqueues.val() & (self.has_steps.val() | self.interlock.walk.access.passes.val());
        Signals::link(self.interlock.walk.val(), &mut self.lookahead.entry);
        Signals::link(self.interlock.token.val(), &mut self.lookahead.token);
        self.lookahead.finishes.next = self.walker.finishes.val();

        self.walker.clear.next = !self.from_switch.enabled.val();
        self.walker.starts.next = self.lookahead.starts.val();
        Signals::link(self.lookahead.exit.val(), &mut self.walker.walk);
        self.walker.has_room.next = self.from_switch.has_room.val() & self.may_step.val();
        self.request.fetches.next = self.walker.fetches.val();
        self.request.address.next = self.walker.address.val();
        Signals::link(self.answer.partial.val(), &mut self.walker.partial);
        Signals::link(self.answer.after.val(), &mut self.walker.after);
        Signals::link(self.tails.val(), &mut self.walker.tails);
        self.takes_tail.next = self.walker.takes_tail.val();
        self.steps.next = self.walker.sends.val() & self.walker.is_step.val();
        Signals::link(self.walker.step.val(), &mut self.step);
        self.step.began.next = self.step_token.began.val();
        self.has_registers.next = self.walker.sends.val() & self.walker.is_step.val() & !self.walker.step.starts.val();
        Signals::link(self.walker.registers.val(), &mut self.registers);
        self.to_switch.reserve.next = self.walker.sends.val() & !self.walker.step.discards.val();

        self.uses_cache.next = self.is_direct.val() & self.lookahead.is_empty.val();
        self.cache_walker.clear.next = !self.from_switch.enabled.val();
        self.cache_walker.offered.next = self.uses_cache.val() & self.interlock.valid.val();
        Signals::link(self.interlock.walk.val(), &mut self.cache_walker.walk);
        self.cache_walker.is_busy.next = self.interlock.is_busy.val();
        Signals::link(self.cache_walker.lookup.val(), &mut self.lookup);
        Signals::link(self.cached.val(), &mut self.cache_walker.cached);
        self.cache_walker.has_room.next = self.from_switch.has_room.val();
        if self.uses_cache.val() {
            self.steps.next = self.cache_walker.sends.val() & self.cache_walker.is_step.val();
            Signals::link(self.cache_walker.step.val(), &mut self.step);
            self.to_switch.reserve.next = self.cache_walker.sends.val();
        }
        self.to_switch.valid.next = self.to_switch.reserve.val();

        Signals::link(self.from_switch.bus.val(), &mut self.step_token.bus);
        Signals::link(self.formats.val(), &mut self.step_token.formats);
        Signals::link(self.interlock.tables.val(), &mut self.step_token.tables);
        self.step_token.pattern.next = self.walker.step.position.list.pattern.val();
        self.step_token.next_pattern.next = self.walker.next_pattern.val();
        Signals::link(self.lookahead.row.val(), &mut self.step_token.row);
        self.step_token.is_step.next = self.walker.is_step.val();
        self.step_token.context.next = self.walker.step.position.list.context.val();
        Signals::link(self.walker.registers.val(), &mut self.step_token.registers);
        Signals::link(self.step_token.token.val(), &mut self.to_switch.token);
    }
}
