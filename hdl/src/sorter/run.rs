//! The rows that come to a sorter in order.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use crate::fabric::Token;
use crate::probes::field_path;

module! {
    /// A FIFO of [`Engine::sorter_run`] tokens, whose head is a register, since its time goes to comparators.
    ///
    /// A push and a pop a cycle. A push shows after at most three. Costs block RAM.
    pub struct Run(engine: &Engine) {
        /// Forgets all tokens.
        pub clear: Flag<In>,
        pub full: Flag<Out>,
        pub push: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        /// It holds a token, and shows the oldest as `head`.
        pub has_rows: Flag<Out>,
        pub has_head: Flag<Out>,
        pub head: Token<Out> = Token::new(engine),
        pub pop: Flag<In>,

        tokens: Fifo<Token<In>, Token<Out>> = Fifo::new(engine.sorter_run(), Token::new(engine), Token::new(engine)),
        count: Word<Control> = count_bits(engine.sorter_run()),
        showing: Flag<Control>,
        shown: Token<Reg> = Token::new(engine),
        _depth: usize = engine.sorter_run(),
    }
}

impl Run {
    /// The tokens that it holds.
    pub fn count() -> String {
        field_path!(Run => count)
    }
}

impl Logic for Run {
    #[hdl_gen]
    fn update(&mut self) {
        self.count.next = self.count.val() + self.push.val() - self.pop.val();
        self.full.next = self.count.val() == self._depth;
        self.has_rows.next = self.count.val().any();
        self.tokens.clear.next = self.clear.val();
        self.tokens.push.next = self.push.val();
        Signals::link(self.token.val(), &mut self.tokens.push_data);
        self.tokens.pop.next = self.pop.val() | !self.showing.val();
        if self.tokens.pop.val() {
            self.showing.next = self.tokens.has_head.val();
            if self.tokens.has_head.val() {
                Signals::link(self.tokens.head.val(), &mut self.shown);
            }
        }
        self.has_head.next = self.showing.val();
        Signals::link(self.shown.val(), &mut self.head);
        if self.clear.val() {
            self.count.next = 0.into();
            self.showing.next = false;
        }
    }
}
