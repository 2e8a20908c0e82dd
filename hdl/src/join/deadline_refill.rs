//! Keeps the queues of deadlines filled from memory.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::NUMBER_BITS;
use weir_rtl::prelude::*;

use super::spill::{Refill, RowRead, first_number};

fn numbers() -> Vec<Word<Control>> {
    many(2, |_| Word::new(NUMBER_BITS))
}

module! {
    /// The queue of each timed side holds its oldest deadlines. This reads the next ones from the rows in memory, as soon
    /// as the queue has room. While it has all of them, a new row's deadline needs no read.
    ///
    /// A read every second cycle. Costs five counters for each side.
    pub struct DeadlineRefill(engine: &Engine) {
        /// Forgets all rows.
        pub clear: Flag<In>,
        /// For each side: a row enters, which goes to memory if it `diverts`, or the oldest expires.
        pub enters: Vec<Flag<In>> = many(2, |_| Flag::default()),
        pub diverts: Flag<In>,
        pub expires: Vec<Flag<In>> = many(2, |_| Flag::default()),
        /// For each side: the deadline of a row that goes to memory is queued at once.
        pub is_direct: Vec<Flag<Out>> = many(2, |_| Flag::default()),
        /// For each side: the queue has all its deadlines.
        pub is_loaded: Vec<Flag<Out>> = many(2, |_| Flag::default()),
        pub read: RowRead<Out> = RowRead::new(engine),
        pub refill: Refill<In> = Refill::new(engine),

        /// For each side: the rows that have gone to memory, are there, and have their deadlines queued or asked for.
        stored: Vec<Word<Control>> = numbers(),
        written: Vec<Word<Control>> = numbers(),
        loaded: Vec<Word<Control>> = numbers(),
        /// The places of its queue that are filled or promised, and those that are promised.
        reserved: Vec<Word<Control>> = many(2, |_| Word::new(count_bits(engine.join_window / 2))),
        awaited: Vec<Word<Control>> = many(2, |_| Word::new(count_bits(engine.join_window / 2))),
        /// It lacks a deadline that can be read. That is a cycle old, as reads are two apart.
        is_wanting: Vec<Flag<Control>> = many(2, |_| Flag::default()),
        asks: Vec<Flag<Local>> = many(2, |_| Flag::default()),
        fills: Vec<Flag<Local>> = many(2, |_| Flag::default()),
        request: RowRead<Control> = RowRead::new(engine),
        first_number: Word<Fixed> = first_number(),
        _places: usize = engine.join_window / 2,
        _sign: usize = NUMBER_BITS as usize - 1,
    }
}

impl Logic for DeadlineRefill {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.request.val(), &mut self.read);
        if self.refill.is_taken.val() {
            self.request.valid.next = false;
        }
        self.asks[0].next = !self.request.valid.val() & self.is_wanting[0].val();
        self.asks[1].next = !self.request.valid.val() & self.is_wanting[1].val() & !self.is_wanting[0].val();
        for i in 0..2 {
            self.is_loaded[i].next = (self.loaded[i].val() == self.stored[i].val()) & !self.awaited[i].val().any();
            self.is_direct[i].next = self.is_loaded[i].val() & (self.reserved[i].val() != self._places);
            // Direct deadlines may put `loaded` ahead of `written`.
            self.is_wanting[i].next = (self.loaded[i].val() != self.stored[i].val())
                & (self.loaded[i].val() - self.written[i].val()).get_bit(self._sign)
                & (self.reserved[i].val() != self._places);
            if self.asks[i].val() {
                self.request.valid.next = true;
                self.request.side.next = i.into();
                self.request.number.next = self.loaded[i].val() + self.first_number.val();
            }

            self.fills[i].next =
                self.asks[i].val() | (self.enters[i].val() & (!self.diverts.val() | self.is_direct[i].val()));
            if self.enters[i].val() & self.diverts.val() {
                self.stored[i].next = self.stored[i].val() + 1;
            }
            if self.asks[i].val() | (self.enters[i].val() & self.diverts.val() & self.is_direct[i].val()) {
                self.loaded[i].next = self.loaded[i].val() + 1;
            }
            if self.fills[i].val() & !self.expires[i].val() {
                self.reserved[i].next = self.reserved[i].val() + 1;
            } else if self.expires[i].val() & !self.fills[i].val() {
                self.reserved[i].next = self.reserved[i].val() - 1;
            }
            self.written[i].next = self.written[i].val() + self.refill.is_written[i].val();
            self.awaited[i].next = self.awaited[i].val() + self.asks[i].val() - self.refill.arrives[i].val();
            if self.clear.val() {
                self.stored[i].next = 0.into();
                self.written[i].next = 0.into();
                self.loaded[i].next = 0.into();
                self.reserved[i].next = 0.into();
                self.awaited[i].next = 0.into();
                self.is_wanting[i].next = false;
                self.request.valid.next = false;
            }
        }
    }
}
