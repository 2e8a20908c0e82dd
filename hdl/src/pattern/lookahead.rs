//! Lets rows wait for the partial matches that their keys have in memory.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::membership::ListAccess;
use super::pool::List;
use crate::fabric::Token;

/// The most rows that wait.
pub const DEPTH: usize = 32;

bundle! {
    /// What a token asks of a list, and that list as far as it counts.
    pub struct Walk<R>(engine: &Engine) {
        access: ListAccess<R> = ListAccess::new(engine),
        list: List<R> = List::new(engine),
        /// It makes steps, so its key is busy until its list has the other phase.
        has_steps: Flag<R>,
    }
}

module! {
    /// A queue between the interlock and the walk along a list. Until memory is in use, a walk passes straight through.
    ///
    /// A walk a cycle, with a latency of 0, and then of 1. Costs a FIFO of tokens.
    pub struct Lookahead(engine: &Engine) {
        /// Forgets all tokens.
        pub clear: Flag<In>,
        pub uses_memory: Flag<In>,
        /// A visit of `token` may begin, and does. Its walk comes later.
        pub may_arrive: Flag<Out>,
        pub arrives: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        /// `entry` may come, and does.
        pub may_push: Flag<Out>,
        pub push: Flag<In>,
        pub entry: Walk<In> = Walk::new(engine),
        /// `exit` may leave with its token, and does.
        pub may_pop: Flag<In>,
        pub pop: Flag<Out>,
        pub exit: Walk<Out> = Walk::new(engine),
        pub exit_token: Token<Out> = Token::new(engine),

        tokens: Fifo<Token<In>, Token<Out>> = Fifo::new(DEPTH, Token::new(engine), Token::new(engine)).transient(),
        walks: Fifo<Walk<In>, Walk<Out>> = Fifo::new(DEPTH, Walk::new(engine), Walk::new(engine)).transient(),
    }
}

impl Logic for Lookahead {
    #[hdl_gen]
    fn update(&mut self) {
        self.tokens.clear.next = self.clear.val();
        self.may_arrive.next = !self.tokens.full.val();
        self.tokens.push.next = self.arrives.val();
        Signals::link(self.token.val(), &mut self.tokens.push_data);
        self.tokens.pop.next = self.pop.val();
        Signals::link(self.tokens.head.val(), &mut self.exit_token);

        self.walks.clear.next = self.clear.val();
        self.walks.push.next = self.push.val() & self.uses_memory.val();
        Signals::link(self.entry.val(), &mut self.walks.push_data);
        self.walks.pop.next = self.may_pop.val();
        self.may_push.next = self.may_pop.val() | self.uses_memory.val();
        self.pop.next = self.push.val();
        Signals::link(self.entry.val(), &mut self.exit);
        if self.uses_memory.val() {
            self.pop.next = self.may_pop.val() & self.walks.has_head.val();
            Signals::link(self.walks.head.val(), &mut self.exit);
        }
    }
}
