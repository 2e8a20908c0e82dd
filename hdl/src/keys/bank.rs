//! One half of a key table: buckets of a few places.

use weir_bitstreams::mask;
use weir_rtl::prelude::*;

use super::hash::Key;
use super::shape::TableShape;

bundle! {
    /// What a place holds.
    pub struct Entry<R>(shape: TableShape) {
        key: Key<R> = Key::new(shape),
        value: Word<R> = shape.value_bits,
    }
}

bundle! {
    /// Which places of a bucket are taken. It counts only in the epoch in which it was written.
    struct Occupancy<R>(shape: TableShape) {
        epoch: Word<R> = shape.bucket_bits,
        ways: Word<R> = shape.ways as u32,
    }
}

/// Ways are filled from one end, so whole groups of so many are often empty. A simulator skips those.
const GROUP_WAYS: usize = 3;

/// A flag that the key is present, its way and its value, from the top down. All zeros if it is not.
fn hit_bits(shape: TableShape) -> u32 {
    1 + shape.way_bits() + shape.value_bits
}

module! {
    /// One of a hash table's two arrays of buckets. An access takes three cycles: it reads a bucket, compares its keys,
    /// and may then change one place.
    ///
    /// An access a cycle. Costs block RAM for the places, and a comparator for each way.
    pub struct Bank(shape: TableShape) {
        /// Empties the bank in one cycle. It starts a new epoch and wipes one bucket, so that every bucket is wiped
        /// before an epoch's number comes round again.
        pub renew: Flag<In>,
        /// First cycle: starts an access to `bucket`.
        pub read: Flag<In>,
        pub bucket: Word<In> = shape.bucket_bits,

        /// Second cycle: the key to look for.
        pub key: Key<In> = Key::new(shape),
        /// The bucket holds `key`, as of before the two accesses ahead.
        pub hit: Flag<Out>,
        /// The key's way, or 0.
        pub hit_way: Word<Out> = shape.way_bits(),
        /// The key's value, or 0.
        pub hit_value: Word<Out> = shape.value_bits,
        /// The key in each place of the bucket.
        pub keys: Vec<Key<Out>> = many(shape.ways, |_| Key::new(shape)),

        /// Third cycle: the bucket that may be changed.
        pub decided_bucket: Word<Out> = shape.bucket_bits,
        /// How many of its places are taken, with all earlier accesses counted.
        pub load: Word<Out> = count_bits(shape.ways),
        /// All of them are.
        pub full: Flag<Out>,
        /// A way that is free, if any is.
        pub vacancy: Word<Out> = shape.way_bits(),
        /// Puts `entry` in the place `way`.
        pub store: Flag<In>,
        /// Empties the place `way`.
        pub erase: Flag<In>,
        pub way: Word<In> = shape.way_bits(),
        pub entry: Entry<In> = Entry::new(shape),

        epoch: Word<Reg> = shape.bucket_bits,
        places: Vec<Memory<Entry<In>, Entry<Out>>> = many(shape.ways, |_| {
            Memory::block(1 << shape.bucket_bits, Entry::new(shape), Entry::new(shape))
        }),
        occupancy: Memory<Occupancy<In>, Occupancy<Out>> =
            Memory::block(1 << shape.bucket_bits, Occupancy::new(shape), Occupancy::new(shape)),
        /// A group that no bucket has needed is not read, which saves power and a simulator's time.
        ever_taken: Vec<Flag<Reg>> = many(shape.ways.div_ceil(GROUP_WAYS), |_| Flag::default()),
        comparing: Flag<Reg>,
        compared_bucket: Word<Reg> = shape.bucket_bits,
        as_read: Word<Local> = shape.ways as u32,
        differs: Vec<Flag<Local>> = many(shape.ways, |_| Flag::default()),
        /// What each way has found; it and those before it in its group; each group; and it and the groups before it.
        own: Vec<Word<Local>> = many(shape.ways, |_| Word::new(hit_bits(shape))),
        so_far: Vec<Word<Local>> = many(shape.ways, |_| Word::new(hit_bits(shape))),
        groups: Vec<Word<Local>> = many(shape.ways, |_| Word::new(hit_bits(shape))),
        hits: Vec<Word<Local>> = many(shape.ways + 1, |_| Word::new(hit_bits(shape))),
        labels: Vec<Word<Fixed>> =
            many(shape.ways, |way| Word::fixed(hit_bits(shape), ((1 << shape.way_bits() | way) as u64) << shape.value_bits)),
        /// The ways of a group, at the last of them.
        members: Vec<Word<Fixed>> = many(shape.ways, |way| {
            let is_last = (shape.ways - 1 - way).is_multiple_of(GROUP_WAYS);
            Word::fixed(shape.ways as u32, if is_last { mask(way as u32 + 1) ^ mask(way as u32 + 1) >> GROUP_WAYS } else { 0 })
        }),
        taken_bucket: Word<Reg> = shape.bucket_bits,
        taken: Word<Reg> = shape.ways as u32,
        counts: Vec<Word<Local>> = many(shape.ways + 1, |_| Word::new(count_bits(shape.ways))),
        changed: Word<Local> = shape.ways as u32,
        just_changed: Flag<Reg>,
        just_taken: Word<Reg> = shape.ways as u32,
        _groups: Vec<usize> = many(shape.ways, |way| (shape.ways - 1 - way) / GROUP_WAYS),
        _follows: Vec<bool> = many(shape.ways, |way| way > 0 && !(shape.ways - way).is_multiple_of(GROUP_WAYS)),
        _value_bits: usize = shape.value_bits as usize,
        _present: usize = hit_bits(shape) as usize - 1,
    }
}

impl Logic for Bank {
    #[hdl_gen]
    fn update(&mut self) {
        // Read the bucket, and note whether the write of this cycle makes that stale.
        self.occupancy.read.next = self.read.val();
        self.occupancy.read_address.next = self.bucket.val();
        self.comparing.next = self.read.val();
        self.compared_bucket.next = self.bucket.val();
        self.just_changed.next = (self.store.val() | self.erase.val()) & (self.taken_bucket.val() == self.bucket.val());
        self.just_taken.next = self.changed.val();

        // Compare its keys.
        for i in 0..self.places.len() {
            self.places[i].read.next = self.read.val() & self.ever_taken[self._groups[i]].val();
            self.places[i].read_address.next = self.bucket.val();
            Signals::link(self.places[i].read_data.key.val(), &mut self.keys[i]);
            for word in 0..self.key.words.len() {
                if (self.places[i].read_data.key.words[word].val() != self.key.words[word].val())
                    | (self.places[i].read_data.key.nulls[word].val() != self.key.nulls[word].val())
                {
                    self.differs[i].next = true;
                }
            }
            // One way at most has the key, so an OR picks its value, and no chain of multiplexers.
            if self.occupancy.read_data.ways.val().get_bit(i) & !self.differs[i].val() {
                self.own[i].next = self.labels[i].val() | self.places[i].read_data.value.val();
            }
            self.so_far[i].next = self.own[i].val();
            if self._follows[i] {
                self.so_far[i].next = self.so_far[i - 1].val() | self.own[i].val();
            }
            if (self.occupancy.read_data.ways.val() & self.members[i].val()).any() {
                self.groups[i].next = self.so_far[i].val();
            }
            self.hits[i + 1].next = self.hits[i].val() | self.groups[i].val();
        }
        if self.occupancy.read_data.epoch.val() == self.epoch.val() {
            self.as_read.next = self.occupancy.read_data.ways.val();
            self.hit.next = self.hits[self.places.len()].val().get_bit(self._present);
            self.hit_way.next = self.hits[self.places.len()].val() >> self._value_bits;
            self.hit_value.next = self.hits[self.places.len()].val();
        }

        // Bring its occupancy up to date with the two accesses ahead.
        if self.comparing.val() {
            self.taken_bucket.next = self.compared_bucket.val();
            if (self.store.val() | self.erase.val()) & (self.taken_bucket.val() == self.compared_bucket.val()) {
                self.taken.next = self.changed.val();
            } else if self.just_changed.val() {
                self.taken.next = self.just_taken.val();
            } else {
                self.taken.next = self.as_read.val();
            }
        }

        // Change one place.
        self.decided_bucket.next = self.taken_bucket.val();
        self.full.next = self.taken.val().all();
        for i in 0..self.places.len() {
            self.counts[i + 1].next = self.counts[i].val() + self.taken.val().get_bit(i);
            self.load.next = self.counts[i + 1].val();
            if !self.taken.val().get_bit(i) {
                self.vacancy.next = i.into();
            }
            self.places[i].write.next = self.store.val() & (self.way.val() == i);
            if self.places[i].write.val() {
                self.ever_taken[self._groups[i]].next = true;
            }
            self.places[i].write_address.next = self.taken_bucket.val();
            Signals::link(self.entry.val(), &mut self.places[i].write_data);
        }
        self.changed.next = self.taken.val().replace_bit(self.way.val().index(), !self.erase.val());
        self.occupancy.write.next = self.store.val() | self.erase.val() | self.renew.val();
        self.occupancy.write_address.next = self.taken_bucket.val();
        self.occupancy.write_data.epoch.next = self.epoch.val();
        self.occupancy.write_data.ways.next = self.changed.val();
        if self.renew.val() {
            self.epoch.next = self.epoch.val() + 1;
            self.occupancy.write_address.next = self.epoch.val();
            self.occupancy.write_data.ways.next = 0.into();
        }
    }
}
