//! A hash table of whole keys.

use weir_bitstreams::MAX_SHARES;
use weir_rtl::prelude::*;

use super::bank::Bank;
use super::hash::Key;
use super::key_select::KeySelect;
use super::shape::TableShape;

/// Reading both buckets, and comparing.
pub const TABLE_CYCLES: usize = 2;

bundle! {
    /// Where a key lies.
    pub struct Place<R>(shape: TableShape) {
        /// It is in the second bank.
        bank: Flag<R>,
        bucket: Word<R> = shape.bucket_bits,
        /// Its position in the bucket.
        way: Word<R> = shape.way_bits(),
    }
}

bundle! {
    /// What the table knows of a key.
    struct Lookup<R>(shape: TableShape) {
        present: Flag<R>,
        bank: Flag<R>,
        way: Word<R> = shape.way_bits(),
        value: Word<R> = shape.value_bits,
    }
}

module! {
    /// Maps whole keys to values, by two-choice hashing: a new key goes to the emptier of its two buckets, and never
    /// moves. The answer to a request takes all earlier stores into account.
    ///
    /// A request a cycle, whatever the keys, with a latency of 2. Costs block RAM for the places, a comparator for each
    /// way, and two more.
    pub struct HashTable(shape: TableShape) {
        /// Empties the table.
        pub renew: Flag<In>,
        /// Looks for `key`. It must not come within two cycles of a `remove`.
        pub find: Flag<In>,
        pub key: Key<In> = Key::new(shape),
        /// The key's bucket in each bank.
        pub buckets: Vec<Word<In>> = many(2, |_| Word::new(shape.bucket_bits)),
        /// Equal keys of different shares are different keys. They lie in different buckets, so no place stores it.
        pub share: Word<In> = address_bits(MAX_SHARES),
        /// Reads the key at `fetch_place`.
        pub fetch: Flag<In>,
        /// With `fetch`: also removes that key.
        pub remove: Flag<In>,
        pub fetch_place: Place<In> = Place::new(shape),

        /// Two cycles after `find` or `fetch`: the key.
        pub answer: Key<Out> = Key::new(shape),
        /// The key is in the table, with `value`.
        pub present: Flag<Out>,
        pub value: Word<Out> = shape.value_bits,
        /// The key is present, or one of its buckets has room.
        pub has_place: Flag<Out>,
        /// Where the key lies, or would be stored.
        pub place: Place<Out> = Place::new(shape),
        /// In the cycle of the answer to a `find`, if it `has_place`: gives the key `new_value`.
        pub store: Flag<In>,
        /// In the cycle of the answer to a `find`, if it is `present`: removes the key.
        pub discard: Flag<In>,
        pub new_value: Word<In> = shape.value_bits,

        banks: Vec<Bank> = many(2, |_| Bank::new(shape)),
        finding: Flag<Control>,
        fetching: Flag<Control>,
        removing: Flag<Control>,
        compared: Key<Reg> = Key::new(shape),
        compared_share: Word<Reg> = address_bits(MAX_SHARES),
        wanted: Place<Reg> = Place::new(shape),
        key_select: KeySelect = KeySelect::new(shape),
        unlike_last: Flag<Local>,
        unlike_last_but_one: Flag<Local>,
        repeats_last: Flag<Reg>,
        repeats_last_but_one: Flag<Reg>,

        answering: Flag<Control>,
        erasing: Flag<Control>,
        decided: Key<Reg> = Key::new(shape),
        decided_share: Word<Reg> = address_bits(MAX_SHARES),
        found: Lookup<Reg> = Lookup::new(shape),
        settled: Lookup<Local> = Lookup::new(shape),
        just_settled: Lookup<Reg> = Lookup::new(shape),
    }
}

impl Logic for HashTable {
    #[hdl_gen]
    fn update(&mut self) {
        // Read both buckets, and see whether either of the two requests ahead has the same key.
        for i in 0..2 {
            self.banks[i].renew.next = self.renew.val();
            self.banks[i].read.next = self.find.val() | self.fetch.val();
            self.banks[i].bucket.next = self.buckets[i].val() ^ self.share.val();
            if self.fetch.val() {
                self.banks[i].bucket.next = self.fetch_place.bucket.val();
            }
        }
        self.finding.next = self.find.val();
        self.fetching.next = self.fetch.val();
        self.removing.next = self.fetch.val() & self.remove.val();
        Signals::link(self.key.val(), &mut self.compared);
        Signals::link(self.fetch_place.val(), &mut self.wanted);
        self.compared_share.next = self.share.val();
        self.decided_share.next = self.compared_share.val();
        self.unlike_last.next = self.share.val() != self.compared_share.val();
        self.unlike_last_but_one.next = self.share.val() != self.decided_share.val();
        for i in 0..self.key.words.len() {
            if (self.key.words[i].val() != self.compared.words[i].val())
                | (self.key.nulls[i].val() != self.compared.nulls[i].val())
            {
                self.unlike_last.next = true;
            }
            if (self.key.words[i].val() != self.decided.words[i].val())
                | (self.key.nulls[i].val() != self.decided.nulls[i].val())
            {
                self.unlike_last_but_one.next = true;
            }
        }
        self.repeats_last.next = self.finding.val() & !self.unlike_last.val();
        self.repeats_last_but_one.next = self.answering.val() & !self.unlike_last_but_one.val();

        // Compare.
        for i in 0..2 {
            Signals::link(self.compared.val(), &mut self.banks[i].key);
            Signals::link(self.banks[i].keys.val(), &mut self.key_select.banks[i]);
        }
        self.key_select.bank.next = self.wanted.bank.val();
        self.key_select.way.next = self.wanted.way.val();
        self.answering.next = self.finding.val();
        self.erasing.next = self.removing.val();
        if self.fetching.val() {
            Signals::link(self.key_select.picked.val(), &mut self.decided);
            self.found.present.next = true;
            self.found.bank.next = self.wanted.bank.val();
            self.found.way.next = self.wanted.way.val();
        } else if self.finding.val() {
            Signals::link(self.compared.val(), &mut self.decided);
            if self.repeats_last.val() {
                Signals::link(self.settled.val(), &mut self.found);
            } else if self.repeats_last_but_one.val() {
                Signals::link(self.just_settled.val(), &mut self.found);
            } else {
                self.found.present.next = self.banks[0].hit.val() | self.banks[1].hit.val();
                self.found.bank.next = self.banks[1].hit.val();
                self.found.way.next = self.banks[0].hit_way.val() | self.banks[1].hit_way.val();
                self.found.value.next = self.banks[0].hit_value.val() | self.banks[1].hit_value.val();
            }
        }

        // Answer, and store.
        Signals::link(self.decided.val(), &mut self.answer);
        self.present.next = self.found.present.val();
        self.value.next = self.found.value.val();
        self.has_place.next = self.found.present.val() | !self.banks[0].full.val() | !self.banks[1].full.val();
        Signals::link(self.found.val(), &mut self.settled);
        if !self.found.present.val() {
            self.settled.bank.next = self.banks[1].load.val() < self.banks[0].load.val();
            self.settled.way.next = self.banks[0].vacancy.val();
            if self.settled.bank.val() {
                self.settled.way.next = self.banks[1].vacancy.val();
            }
        }
        if self.store.val() {
            self.settled.present.next = true;
            self.settled.value.next = self.new_value.val();
        } else if self.discard.val() {
            self.settled.present.next = false;
        }
        Signals::link(self.settled.val(), &mut self.just_settled);
        self.place.bank.next = self.settled.bank.val();
        self.place.way.next = self.settled.way.val();
        for i in 0..2 {
            if self.settled.bank.val() == (i == 1) {
                self.place.bucket.next = self.banks[i].decided_bucket.val();
                self.banks[i].store.next = self.store.val();
                self.banks[i].erase.next = self.erasing.val() | self.discard.val();
            }
            self.banks[i].way.next = self.settled.way.val();
            Signals::link(self.decided.val(), &mut self.banks[i].entry.key);
            self.banks[i].entry.value.next = self.new_value.val();
        }
    }
}

#[cfg(test)]
mod tests;
