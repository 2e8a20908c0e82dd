//! The buckets of a radix heap.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{DIGIT_BITS, ROW_BITS};
use weir_rtl::prelude::*;

use super::page_pool::page;
use crate::memory::TICKET_BITS;

const RADIX: usize = 1 << DIGIT_BITS;

bundle! {
    /// A list of rows in memory, in the order in which they came.
    pub struct Bucket<R>(engine: &Engine) {
        first: Word<R> = page(),
        last: Word<R> = page(),
        /// Its length, with each row's whole stride.
        beats: Word<R> = ROW_BITS,
        earliest: Word<R> = engine.width(),
        /// That of its latest row's write.
        ticket: Word<R> = TICKET_BITS,
    }
}

module! {
    /// A time's *level* is that of its highest digit which differs from `base`, or 0, and its bucket goes by that level and
    /// that digit. So while no time is below `base`, the lowest bucket that is in use has the earliest rows.
    ///
    /// The outputs follow the inputs by a cycle. Costs a block RAM, and a bit for each bucket in LUT RAM.
    pub struct Buckets(engine: &Engine) {
        /// Empties all buckets.
        pub clear: Flag<In>,
        pub base: Word<In> = engine.width(),
        /// Chooses the bucket of `time`, and reads it.
        pub finds: Flag<In>,
        pub time: Word<In> = engine.width(),
        /// Chooses the lowest level that is in use. A cycle later, reads that level's lowest bucket.
        pub finds_level: Flag<In>,
        pub finds_digit: Flag<In>,
        /// No bucket is in use.
        pub are_empty: Flag<Out>,
        /// The chosen bucket is in use, and is then `bucket`. All its rows have one time.
        pub is_used: Flag<Out>,
        pub bucket: Bucket<Out> = Bucket::new(engine),
        pub is_lowest_level: Flag<Out>,
        /// It becomes `stored`, or empty.
        pub stores: Flag<In>,
        pub stored: Bucket<In> = Bucket::new(engine),
        pub empties: Flag<In>,

        /// The time with its sign turned, so that the order of its digits is that of the times.
        biased: Word<Local> = engine.width(),
        differences: Vec<Word<Local>> = many(engine.time_digits(), |_| Word::new(DIGIT_BITS)),
        wanted_level: Word<Local> = address_bits(engine.time_digits()) + DIGIT_BITS,
        wanted_digit: Word<Local> = DIGIT_BITS,
        level: Word<Reg> = address_bits(engine.time_digits()),
        digit: Word<Reg> = DIGIT_BITS,
        address: Word<Reg> = address_bits(engine.time_digits()) + DIGIT_BITS,
        /// A bit for each level that is in use, and for each of such a level's buckets.
        levels: Word<Control> = engine.time_digits() as u32,
        digits: Memory<Word<In>, Word<Out>> =
            Memory::distributed(engine.time_digits(), Word::new(RADIX as u32), Word::new(RADIX as u32)),
        used: Word<Local> = RADIX as u32,
        table: Memory<Bucket<In>, Bucket<Out>> =
            Memory::block(engine.time_digits() * RADIX, Bucket::new(engine), Bucket::new(engine)),
        sign: Word<Fixed> = Word::fixed(engine.width(), 1 << (engine.width() - 1)),
        _digit_bits: usize = DIGIT_BITS as usize,
        _levels: usize = engine.time_digits(),
        _radix: usize = RADIX,
    }
}

impl Logic for Buckets {
    #[hdl_gen]
    fn update(&mut self) {
        self.biased.next = self.time.val() ^ self.sign.val();
        for i in 0..self._levels {
            self.differences[i].next = (self.time.val() ^ self.base.val()) >> (i * self._digit_bits);
            if (i == 0) | self.differences[i].val().any() {
                self.wanted_level.next = i.into();
                self.wanted_digit.next = self.biased.val() >> (i * self._digit_bits);
            }
            if self.finds_level.val() & self.levels.val().get_bit(self._levels - 1 - i) {
                self.level.next = (self._levels - 1 - i).into();
            }
        }
        self.digits.read_address.next = self.level.val();
        if self.levels.val().get_bit(self.level.val().index()) {
            self.used.next = self.digits.read_data.val();
        }
        if self.finds_digit.val() {
            self.wanted_level.next = self.level.val();
            self.wanted_digit.next = 0.into();
            for i in 0..self._radix {
                if self.used.val().get_bit(self._radix - 1 - i) {
                    self.wanted_digit.next = (self._radix - 1 - i).into();
                }
            }
        }
        self.table.read.next = self.finds.val() | self.finds_digit.val();
        self.table.read_address.next = (self.wanted_level.val() << self._digit_bits) | self.wanted_digit.val();
        if self.table.read.val() {
            self.level.next = self.wanted_level.val();
            self.digit.next = self.wanted_digit.val();
            self.address.next = self.table.read_address.val();
        }
        self.are_empty.next = !self.levels.val().any();
        self.is_used.next = self.used.val().get_bit(self.digit.val().index());
        Signals::link(self.table.read_data.val(), &mut self.bucket);
        self.is_lowest_level.next = !self.level.val().any();

        self.table.write.next = self.stores.val();
        self.table.write_address.next = self.address.val();
        Signals::link(self.stored.val(), &mut self.table.write_data);
        self.digits.write.next = self.stores.val() | self.empties.val();
        self.digits.write_address.next = self.level.val();
        self.digits.write_data.next = self.used.val().replace_bit(self.digit.val().index(), self.stores.val());
        if self.digits.write.val() {
            self.levels.next =
                self.levels.val().replace_bit(self.level.val().index(), self.digits.write_data.val().any());
        }
        if self.clear.val() {
            self.levels.next = 0.into();
        }
    }
}
