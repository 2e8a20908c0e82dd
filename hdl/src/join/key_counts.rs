//! The keys that are in any of a join's windows.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::BUCKET_BITS;
use weir_rtl::prelude::*;

use super::micro_op::{Action, MicroOp, QUEUE_DEPTH};
use crate::fabric::CreditFifo;
use crate::keys::{HASH_CYCLES, Hash, HashTable, Key, TABLE_CYCLES, TableShape};

/// From a key to the number of its rows.
pub fn key_shape(engine: &Engine) -> TableShape {
    TableShape::holding(engine.join_window, 1, engine.width(), engine.place_bits())
}

/// A key's context is the number of its place in the table, so there is no list of free ones.
pub fn context_bits(engine: &Engine) -> u32 {
    let shape = key_shape(engine);
    shape.way_bits() + 1 + shape.bucket_bits
}

pub fn buckets<R: Role>(engine: &Engine) -> Vec<Word<R>> {
    many(2, |_| Word::new(key_shape(engine).bucket_bits))
}

bundle! {
    /// A micro-op, and what is known of its row's key.
    pub struct CountedOp<R>(engine: &Engine) {
        op: MicroOp<R> = MicroOp::new(engine),
        /// It has a key that is not NULL. Otherwise the rest means nothing.
        keyed: Flag<R>,
        /// The key's number while it has rows.
        context: Word<R> = context_bits(engine),
        /// The key's bucket in each bank.
        buckets: Vec<Word<R>> = buckets(engine),
        /// No other row has the key.
        fresh: Flag<R>,
        /// A row arrives, and with it the key has as many rows as there are sides.
        may_match: Flag<R>,
    }
}

module! {
    /// Counts each key's rows, gives it a context with its first and frees that with its last. An Insert whose buckets
    /// are both full becomes a Fail.
    ///
    /// A micro-op a cycle on any keys, with a latency of 8. Costs a multiplier, and block RAM for at least 1.5 keys a row.
    pub struct KeyCounts(engine: &Engine) {
        /// Forgets all that is in flight.
        pub clear: Flag<In>,
        /// Empties the hash table.
        pub renew: Flag<In>,
        /// The number of sides, less one.
        pub last_side: Word<In> = engine.side_bits(),
        /// A place may be reserved for a micro-op.
        pub has_room: Flag<Out>,
        /// Takes such a place.
        pub reserve: Flag<In>,
        /// A micro-op comes, for which a place was reserved.
        pub valid: Flag<In>,
        pub op: MicroOp<In> = MicroOp::new(engine),
        /// Its row's key.
        pub key: Key<In> = Key::new(key_shape(engine)),
        /// The bucket in memory of the `key` that came [`HASH_CYCLES`] ago, with a micro-op or without.
        pub wide_hash: Word<Out> = BUCKET_BITS,
        /// `counted` is the oldest result.
        pub has_counted: Flag<Out>,
        pub counted: CountedOp<Out> = CountedOp::new(engine),
        /// Removes that result.
        pub pop: Flag<In>,

        hash: Hash = Hash::new(key_shape(engine)),
        hashed_key: Delay<Key<In>, Key<Out>> =
            Delay::new(HASH_CYCLES, Key::new(key_shape(engine)), Key::new(key_shape(engine))),
        used_buckets: Vec<Delay<Word<In>, Word<Out>>> = many(2, |_| {
            let bits = key_shape(engine).bucket_bits;
            Delay::new(TABLE_CYCLES, Word::new(bits), Word::new(bits))
        }),
        sideband: Delay<MicroOp<In>, MicroOp<Out>> =
            Delay::new(HASH_CYCLES + TABLE_CYCLES, MicroOp::new(engine), MicroOp::new(engine)),
        /// A bit for each cycle of the lookup: there is a micro-op, and it has a key.
        ops: Word<Control> = (HASH_CYCLES + TABLE_CYCLES) as u32,
        finds: Word<Control> = (HASH_CYCLES + TABLE_CYCLES) as u32,
        /// Holds a key's rows less one.
        counts: HashTable = HashTable::new(key_shape(engine)),
        inserts: Flag<Local>,
        bank: Word<Local> = context_bits(engine),
        exit_fifo: CreditFifo<CountedOp<In>, CountedOp<Out>> =
            CreditFifo::new(QUEUE_DEPTH, CountedOp::new(engine), CountedOp::new(engine)),
        way: Word<Local> = context_bits(engine),
        others_needed: Word<Local> = engine.side_bits(),
        _hashed: usize = HASH_CYCLES - 1,
        _answered: usize = HASH_CYCLES + TABLE_CYCLES - 1,
        _bucket_bits: usize = key_shape(engine).bucket_bits as usize,
    }
}

impl Logic for KeyCounts {
    #[hdl_gen]
    fn update(&mut self) {
        // A micro-op waits while its key is hashed and looked up. A NULL key is in no table.
        self.ops.next = (self.ops.val() << 1) | self.valid.val();
        self.finds.next = (self.finds.val() << 1)
            | (self.valid.val()
                & !self.key.nulls[0].val()
                & ((self.op.action.val() == Action::Insert)
                    | (self.op.action.val() == Action::Probe)
                    | (self.op.action.val() == Action::Expire)));
        Signals::link(self.op.val(), &mut self.sideband.entry);
        Signals::link(self.key.val(), &mut self.hash.key);
        self.hash.key.nulls[0].next = false;
        Signals::link(self.hash.key.val(), &mut self.hashed_key.entry);
        self.wide_hash.next = self.hash.wide.val();

        self.counts.renew.next = self.renew.val();
        self.counts.find.next = self.finds.val().get_bit(self._hashed);
        Signals::link(self.hashed_key.exit.val(), &mut self.counts.key);
        for i in 0..2 {
            self.counts.buckets[i].next = self.hash.buckets[i].val();
            self.used_buckets[i].entry.next = self.hash.buckets[i].val();
            self.exit_fifo.data.buckets[i].next = self.used_buckets[i].exit.val();
        }

        // Count the row in or out.
        self.inserts.next = self.sideband.exit.action.val() == Action::Insert;
        if self.counts.present.val() {
            self.counts.new_value.next = self.counts.value.val() - 1;
            if self.inserts.val() {
                self.counts.new_value.next = self.counts.value.val() + 1;
            }
        }
        Signals::link(self.sideband.exit.val(), &mut self.exit_fifo.data.op);
        if self.finds.val().get_bit(self._answered) {
            if self.inserts.val() & !self.counts.has_place.val() {
                self.exit_fifo.data.op.action.next = Action::Fail;
                self.exit_fifo.data.op.emits.next = true;
            } else if self.sideband.exit.action.val() == Action::Probe {
                self.exit_fifo.data.keyed.next = self.counts.present.val();
            } else if self.inserts.val() | self.counts.present.val() {
                self.exit_fifo.data.keyed.next = true;
                self.counts.store.next = self.inserts.val() | self.counts.value.val().any();
                self.counts.discard.next = !self.counts.store.val();
            }
        }
        // The key's place is its context.
        self.way.next = self.counts.place.way.val();
        self.bank.next = (self.way.val() << 1) | self.counts.place.bank.val();
        self.exit_fifo.data.context.next = (self.bank.val() << self._bucket_bits) | self.counts.place.bucket.val();
        self.exit_fifo.data.fresh.next = !self.counts.present.val();
        self.others_needed.next = self.last_side.val() - 1;
        self.exit_fifo.data.may_match.next = self.exit_fifo.data.keyed.val()
            & (self.sideband.exit.action.val() != Action::Expire)
            & !self.sideband.exit.meets_none.val()
            & self.counts.present.val()
            & (self.counts.value.val() >= self.others_needed.val());

        self.has_room.next = self.exit_fifo.has_room.val();
        self.exit_fifo.reserve.next = self.reserve.val();
        self.exit_fifo.push.next = self.ops.val().get_bit(self._answered);
        self.exit_fifo.pop.next = self.pop.val();
        self.has_counted.next = self.exit_fifo.has_head.val();
        Signals::link(self.exit_fifo.head.val(), &mut self.counted);

        self.exit_fifo.clear.next = self.clear.val();
        if self.clear.val() {
            self.ops.next = 0.into();
            self.finds.next = 0.into();
        }
    }
}
