//! Lets rows wait for the walker, and for the partial matches that their keys have in memory.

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
    }
}

module! {
    /// A queue between the interlock and the walk along a list. Rows that have nothing to send never enter it, so they
    /// pass while an earlier row makes its steps.
    ///
    /// A walk a cycle, with no latency while it is empty. Costs a FIFO of tokens.
    pub struct Lookahead(engine: &Engine) {
        /// Forgets all tokens.
        pub clear: Flag<In>,
        /// All walks are over.
        pub is_empty: Flag<Out>,
        /// `entry` may come with its `token`, and does.
        pub may_push: Flag<Out>,
        pub push: Flag<In>,
        pub entry: Walk<In> = Walk::new(engine),
        pub token: Token<In> = Token::new(engine),
        /// The walker is done with `row` in this cycle, or has none.
        pub finishes: Flag<In>,
        /// `exit` starts. From the next cycle on, `row` is its token.
        pub starts: Flag<Out>,
        pub exit: Walk<Out> = Walk::new(engine),
        pub row: Token<Out> = Token::new(engine),

        tokens: Fifo<Token<In>, Token<Out>> = Fifo::new(DEPTH, Token::new(engine), Token::new(engine)).transient(),
        walks: Fifo<Walk<In>, Walk<Out>> = Fifo::new(DEPTH, Walk::new(engine), Walk::new(engine)).transient(),
    }
}

impl Logic for Lookahead {
    #[hdl_gen]
    fn update(&mut self) {
        self.tokens.clear.next = self.clear.val();
        self.is_empty.next = !self.tokens.has_head.val();
        self.may_push.next = !self.tokens.full.val();
        self.tokens.push.next = self.push.val();
        Signals::link(self.token.val(), &mut self.tokens.push_data);
        self.tokens.pop.next = self.finishes.val();
        Signals::link(self.tokens.head.val(), &mut self.row);

        self.walks.clear.next = self.clear.val();
        self.walks.push.next = self.push.val() & (self.walks.has_head.val() | !self.finishes.val());
        Signals::link(self.entry.val(), &mut self.walks.push_data);
        self.walks.pop.next = self.finishes.val();
        self.starts.next = self.finishes.val() & (self.walks.has_head.val() | self.push.val());
        Signals::link(self.entry.val(), &mut self.exit);
        if self.walks.has_head.val() {
            Signals::link(self.walks.head.val(), &mut self.exit);
        }
    }
}
