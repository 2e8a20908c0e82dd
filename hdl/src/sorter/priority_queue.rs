//! Tokens in the order of their times.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use crate::fabric::Token;
use crate::probes::field_path;

bundle! {
    struct Place<R>(engine: &Engine) {
        filled: Flag<R>,
        time: Word<R> = engine.width(),
        /// Its position in the queue. The empty places come last.
        rank: Word<R> = address_bits(engine.sorter_depth),
    }
}

fn ranks(engine: &Engine, count: usize) -> Vec<Word<Local>> {
    many(count, |_| Word::new(address_bits(engine.sorter_depth)))
}

module! {
    /// A priority queue of `sorter_depth` tokens, by time and then by arrival. A token stays in its place, whose rank
    /// counts up and down. That spares each place the multiplexer of a time that a shift register would need.
    ///
    /// A push or a pop a cycle, which shows in the next. Costs a comparator, a counter and a token of LUT RAM for each
    /// place.
    pub struct PriorityQueue(engine: &Engine) {
        /// Empties the queue. It must come before the first push.
        pub clear: Flag<In>,
        /// No place is free.
        pub full: Flag<Out>,
        /// Adds `token`, whose word 0 is its time. Not while `full`, nor with `pop`.
        pub push: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        /// There is a token, and `head` is the earliest.
        pub has_head: Flag<Out>,
        pub head: Token<Out> = Token::new(engine),
        /// Its time, ready sooner than `head`.
        pub head_time: Word<Out> = engine.width(),
        /// Removes it.
        pub pop: Flag<In>,

        places: Vec<Place<Reg>> = many(engine.sorter_depth, |_| Place::new(engine)),
        /// The new token goes before this place's.
        yields: Vec<Flag<Local>> = many(engine.sorter_depth, |_| Flag::default()),
        /// A heap that counts the places which do not yield: node `i` adds `2i` and `2i + 1`.
        ahead: Vec<Word<Local>> = ranks(engine, 2 * engine.sorter_depth.next_power_of_two()),
        /// The places with the ranks 1 and last, as an OR over the places so far.
        seconds: Vec<Word<Local>> = ranks(engine, engine.sorter_depth + 1),
        lasts: Vec<Word<Local>> = ranks(engine, engine.sorter_depth + 1),
        own_second: Vec<Word<Local>> = ranks(engine, engine.sorter_depth),
        own_last: Vec<Word<Local>> = ranks(engine, engine.sorter_depth),
        count: Word<Reg> = count_bits(engine.sorter_depth),
        is_filled: Flag<Reg>,
        is_full: Flag<Reg>,
        first: Word<Reg> = address_bits(engine.sorter_depth),
        first_time: Word<Reg> = engine.width(),
        tokens: Memory<Token<In>, Token<Out>> =
            Memory::distributed(engine.sorter_depth, Token::new(engine), Token::new(engine)),
        times: Memory<Word<In>, Word<Out>> =
            Memory::distributed(engine.sorter_depth, Word::new(engine.width()), Word::new(engine.width())),
        _leaves: usize = engine.sorter_depth.next_power_of_two(),
        _last: usize = engine.sorter_depth - 1,
    }
}

impl PriorityQueue {
    /// The places that are filled.
    pub fn count() -> String {
        field_path!(PriorityQueue => count)
    }
}

impl Logic for PriorityQueue {
    #[hdl_gen]
    fn update(&mut self) {
        self.full.next = self.is_full.val();
        self.has_head.next = self.is_filled.val();
        self.head_time.next = self.first_time.val();
        Signals::link(self.tokens.read_data.val(), &mut self.head);

        // The ranks only ever rotate, so the last is a free place's unless all are filled.
        for i in 0..self.places.len() {
            self.yields[i].next = !self.places[i].filled.val()
                | (self.token.cells[0].value.val().to_signed_bits() < self.places[i].time.val().to_signed_bits());
            self.ahead[self._leaves + i].next = (!self.yields[i].val()).into();
            if self.places[i].rank.val() == 1 {
                self.own_second[i].next = i.into();
            }
            if self.places[i].rank.val() == self._last {
                self.own_last[i].next = i.into();
            }
            self.seconds[i + 1].next = self.seconds[i].val() | self.own_second[i].val();
            self.lasts[i + 1].next = self.lasts[i].val() | self.own_last[i].val();

            if self.pop.val() {
                self.places[i].rank.next = self.places[i].rank.val() - 1;
                if !self.places[i].rank.val().any() {
                    self.places[i].rank.next = self._last.into();
                    self.places[i].filled.next = false;
                }
            } else if self.push.val() {
                self.places[i].rank.next = self.places[i].rank.val() + self.yields[i].val();
                if self.places[i].rank.val() == self._last {
                    self.places[i].rank.next = self.ahead[1].val();
                    self.places[i].filled.next = true;
                    self.places[i].time.next = self.token.cells[0].value.val();
                }
            }
        }
        for i in 1..self._leaves {
            self.ahead[i].next = self.ahead[2 * i].val() + self.ahead[2 * i + 1].val();
        }

        self.tokens.write.next = self.push.val();
        self.tokens.write_address.next = self.lasts[self.places.len()].val();
        Signals::link(self.token.val(), &mut self.tokens.write_data);
        self.tokens.read_address.next = self.first.val();
        self.times.write.next = self.push.val();
        self.times.write_address.next = self.tokens.write_address.val();
        self.times.write_data.next = self.token.cells[0].value.val();
        self.times.read_address.next = self.seconds[self.places.len()].val();
        if self.pop.val() {
            self.count.next = self.count.val() - 1;
            self.is_filled.next = self.count.val() != 1;
            self.is_full.next = false;
            self.first.next = self.times.read_address.val();
            self.first_time.next = self.times.read_data.val();
        } else if self.push.val() {
            self.count.next = self.count.val() + 1;
            self.is_filled.next = true;
            self.is_full.next = self.count.val() == self._last;
            if !self.is_filled.val()
                | (self.token.cells[0].value.val().to_signed_bits() < self.first_time.val().to_signed_bits())
            {
                self.first.next = self.tokens.write_address.val();
                self.first_time.next = self.token.cells[0].value.val();
            }
        }

        if self.clear.val() {
            self.count.next = 0.into();
            self.is_filled.next = false;
            self.is_full.next = false;
            for i in 0..self.places.len() {
                self.places[i].filled.next = false;
                self.places[i].rank.next = i.into();
            }
        }
    }
}
