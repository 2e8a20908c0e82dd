//! Carries tokens, or only their valid bits, beside a pipeline that never stalls.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::Token;

module! {
    /// `exit` is what `entry` was `cycles` edges ago, which is at least 1. Costs a register for each cycle.
    pub struct ValidDelay(cycles: usize) {
        /// Zeroes the bits in flight.
        pub clear: Flag<In>,
        pub entry: Flag<In>,
        pub exit: Flag<Out>,
        /// A bit in flight is set.
        pub busy: Flag<Out>,
        valid: Vec<Flag<Control>> = many(cycles, |_| Flag::default()),
    }
}

impl Logic for ValidDelay {
    #[hdl_gen]
    fn update(&mut self) {
        self.valid[0].next = self.entry.val();
        for i in 1..self.valid.len() {
            self.valid[i].next = self.valid[i - 1].val();
        }
        for i in 0..self.valid.len() {
            self.exit.next = self.valid[i].val();
            if self.valid[i].val() {
                self.busy.next = true;
            }
            if self.clear.val() {
                self.valid[i].next = false;
            }
        }
    }
}

module! {
    /// A delay line for tokens and their valid bit.
    ///
    /// A token a cycle, with a latency of `cycles`, which is at least 1. Costs a register for each cycle, and a
    /// [`Delay`] of the token.
    pub struct TokenDelay(engine: &Engine, cycles: usize) {
        /// Forgets the tokens in flight.
        pub clear: Flag<In>,
        pub entry_valid: Flag<In>,
        pub entry: Token<In> = Token::new(engine),
        pub exit_valid: Flag<Out>,
        pub exit: Token<Out> = Token::new(engine),
        /// There is a token in flight.
        pub busy: Flag<Out>,
        tokens: Delay<Token<In>, Token<Out>> = Delay::new(cycles, Token::new(engine), Token::new(engine)),
        valid: ValidDelay = ValidDelay::new(cycles),
    }
}

impl Logic for TokenDelay {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.entry.val(), &mut self.tokens.entry);
        Signals::link(self.tokens.exit.val(), &mut self.exit);

        self.valid.clear.next = self.clear.val();
        self.valid.entry.next = self.entry_valid.val();
        self.exit_valid.next = self.valid.exit.val();
        self.busy.next = self.valid.busy.val();
    }
}
