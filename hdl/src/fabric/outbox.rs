//! The credit scheme that lets a pipeline run without stalls.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::Token;

module! {
    /// A FIFO behind a pipeline. While `has_room`, the pipeline may `reserve` a place; any time later it must `push`
    /// to that place or `forgo` it. `head` is shown while `has_head`, and is steady until `pop`.
    ///
    /// No output depends on an input within the cycle. It keeps up a token a cycle behind a pipeline of up to
    /// `depth - 3` cycles.
    pub struct Outbox<I: Bundle, O: Bundle<Value = I::Value> >(depth: usize, data: I, head: O) {
        pub clear: Flag<In>,
        pub has_room: Flag<Out>,
        pub reserve: Flag<In>,
        pub forgo: Flag<In>,
        pub push: Flag<In>,
        pub data: I = data.clone(),
        pub has_head: Flag<Out>,
        pub head: O = head.clone(),
        pub pop: Flag<In>,
        fifo: Fifo<I, O> = Fifo::new(depth, data, head),
        /// Places that are reserved or filled. No load clears the output's, so it must go on counting down even when no
        /// further token can come.
        promised: Word<Control> = Word::new(count_bits(depth)).kept(),
        popped: Flag<Local>,
        _depth: usize = depth,
    }
}

pub type TokenOutbox = Outbox<Token<In>, Token<Out>>;

impl TokenOutbox {
    /// An outbox deep enough for a pipeline of `latency` cycles. LUT RAM is no cheaper below 32 places.
    pub fn behind(engine: &Engine, latency: usize) -> Self {
        Outbox::new((latency + 3).next_power_of_two().max(32), Token::new(engine), Token::new(engine))
    }
}

impl<I: Bundle, O: Bundle<Value = I::Value>> Logic for Outbox<I, O> {
    #[hdl_gen]
    fn update(&mut self) {
        self.fifo.clear.next = self.clear.val();
        self.fifo.push.next = self.push.val();
        Signals::link(self.data.val(), &mut self.fifo.push_data);
        self.has_head.next = self.fifo.has_head.val();
        Signals::link(self.fifo.head.val(), &mut self.head);
        self.fifo.pop.next = self.pop.val();

        self.has_room.next = self.promised.val() != self._depth;
        // The handshakes come late in the cycle, so they only pick among sums that are ready.
        self.popped.next = self.pop.val() & self.fifo.has_head.val();
        if self.forgo.val() & self.popped.val() {
            self.promised.next = self.promised.val() - 2;
            if self.reserve.val() {
                self.promised.next = self.promised.val() - 1;
            }
        } else if self.forgo.val() | self.popped.val() {
            if !self.reserve.val() {
                self.promised.next = self.promised.val() - 1;
            }
        } else if self.reserve.val() {
            self.promised.next = self.promised.val() + 1;
        }
        if self.clear.val() {
            self.promised.next = 0.into();
        }
    }
}
