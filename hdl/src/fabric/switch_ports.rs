//! The ports by which every block meets the stream switch.
//!
//! 1. A token enters a block in a cycle in which both `valid` and `ready` are set. Until then it is steady.
//! 2. A block must `reserve` a place for each token that it may send, in a cycle with `has_room`. In the same cycle or
//!    any later one, it either sends the token or gives the place back with `cancel`.
//! 3. What goes to a block comes from the switch's registers and RAM, and what comes from it goes into registers.
//! 4. A block that is not `enabled` forgets its tokens, its reservations and its state.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::credits::Credits;
use super::{Bus, Token};

/// The tokens that can wait at a block's entry. LUT RAM is no cheaper with fewer.
pub const ENTRY_DEPTH: usize = 32;

/// The most cycles from `reserve` to `valid` that leave a block a token a cycle. A credit's trip takes the rest.
pub const MAX_PIPELINE_CYCLES: usize = ENTRY_DEPTH - 5;

bundle! {
    /// All that goes to a block.
    pub struct FromSwitch<R>(engine: &Engine) {
        bus: Bus<R>,
        /// The block is in the chain. Otherwise it forgets its tokens and its state.
        enabled: Flag<R>,
        /// A token waits at its entry.
        valid: Flag<R>,
        token: Token<R> = Token::new(engine),
        /// It may reserve a place at the next block's entry.
        has_room: Flag<R>,
    }
}

bundle! {
    /// All that comes from a block.
    pub struct ToSwitch<R>(engine: &Engine) {
        /// The block takes the token at its entry, if there is one.
        ready: Flag<R>,
        /// It takes a place at the next block's entry.
        reserve: Flag<R>,
        /// It gives one back.
        cancel: Flag<R>,
        /// It fills one with `token`.
        valid: Flag<R>,
        token: Token<R> = Token::new(engine),
    }
}

module! {
    /// A block's exit: the register from which its tokens cross the switch, and its credits.
    ///
    /// After a pipeline that `is_free_running`, the register loads on every edge as one more of its stages.
    ///
    /// A token a cycle, with a latency of 1. Costs a register of a token.
    pub struct Sender(engine: &Engine, is_free_running: bool) {
        /// The block is in the chain.
        pub enabled: Flag<In>,
        pub from_block: ToSwitch<In> = ToSwitch::new(engine),
        /// The block may reserve a place.
        pub has_room: Flag<Out>,
        /// `token` crosses the switch.
        pub valid: Flag<Out>,
        pub token: Token<Out> = Token::new(engine),
        /// The next block has taken a token.
        pub credit: Flag<In>,
        sending: Flag<Control>,
        sent: Token<Reg> = Token::new(engine),
        credited: Flag<Control>,
        credits: Credits = Credits::new(ENTRY_DEPTH),
        _is_free_running: bool = is_free_running,
    }
}

impl Logic for Sender {
    #[hdl_gen]
    fn update(&mut self) {
        self.sending.next = self.from_block.valid.val() & self.enabled.val();
        if self.from_block.valid.val() | self._is_free_running {
            Signals::link(self.from_block.token.val(), &mut self.sent);
        }
        self.valid.next = self.sending.val();
        Signals::link(self.sent.val(), &mut self.token);

        self.credited.next = self.credit.val() & self.enabled.val();
        self.credits.clear.next = !self.enabled.val();
        self.credits.reserve.next = self.from_block.reserve.val();
        self.credits.cancel.next = self.from_block.cancel.val();
        self.credits.freed.next = self.credited.val();
        self.has_room.next = self.credits.has_room.val();
    }
}

module! {
    /// A block's entry: the FIFO into which tokens cross the switch.
    ///
    /// A token a cycle, with a latency of 1. Costs 32 tokens of LUT RAM.
    pub struct Receiver(engine: &Engine) {
        /// The block is in the chain.
        pub enabled: Flag<In>,
        /// `token` crosses the switch. There is always a place for it.
        pub valid: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        /// `head` is the oldest token.
        pub has_head: Flag<Out>,
        pub head: Token<Out> = Token::new(engine),
        /// The block takes it.
        pub ready: Flag<In>,
        /// The block took a token in the last cycle.
        pub credit: Flag<Out>,
        fifo: Fifo<Token<In>, Token<Out>> = Fifo::new(ENTRY_DEPTH, Token::new(engine), Token::new(engine)).transient(),
        taken: Flag<Control>,
    }
}

impl Logic for Receiver {
    #[hdl_gen]
    fn update(&mut self) {
        self.fifo.clear.next = !self.enabled.val();
        self.fifo.push.next = self.valid.val() & self.enabled.val();
        Signals::link(self.token.val(), &mut self.fifo.push_data);
        self.has_head.next = self.fifo.has_head.val() & self.enabled.val();
        Signals::link(self.fifo.head.val(), &mut self.head);
        self.fifo.pop.next = self.ready.val();
        self.taken.next = self.has_head.val() & self.ready.val();
        self.credit.next = self.taken.val();
    }
}
