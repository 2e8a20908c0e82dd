//! A hash table of whole keys.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::bank::{Bank, WAY_BITS, WAYS};
use super::hash::Key;

bundle! {
    /// Where a key lies.
    pub struct Place<R>(bucket_bits: u32) {
        side: Flag<R>,
        bucket: Word<R> = bucket_bits,
        way: Word<R> = WAY_BITS,
    }
}

bundle! {
    /// What the table knows of a key.
    struct Finding<R>(value_bits: u32) {
        present: Flag<R>,
        side: Flag<R>,
        way: Word<R> = WAY_BITS,
        value: Word<R> = value_bits,
    }
}

/// Each bank has a place for every key, so the table is at most half full.
pub fn bucket_bits(keys: usize) -> u32 {
    address_bits(keys / WAYS)
}

module! {
    /// Maps keys to values. A key lies in the emptier of its two `buckets`.
    ///
    /// Two cycles after `find`, the table is `answering`: `present` and `value` take all earlier stores into account,
    /// and if it `has_place` the key may be given `new_value` with `store`. Two cycles after `fetch`, `answer` is the
    /// key at `fetch_place`, which is removed if `remove` came too. A `find` must not come within two cycles of a
    /// `remove`. `renew` empties the table.
    ///
    /// A request a cycle, whatever the keys. Costs two places of block RAM for each key, and ten comparators.
    pub struct Table(engine: &Engine, bucket_bits: u32, value_bits: u32) {
        pub renew: Flag<In>,
        pub find: Flag<In>,
        pub key: Key<In> = Key::new(engine),
        pub buckets: Vec<Word<In>> = many(2, |_| Word::new(bucket_bits)),
        pub fetch: Flag<In>,
        pub remove: Flag<In>,
        pub fetch_place: Place<In> = Place::new(bucket_bits),

        pub answer: Key<Out> = Key::new(engine),
        pub present: Flag<Out>,
        pub value: Word<Out> = value_bits,
        pub has_place: Flag<Out>,
        pub place: Place<Out> = Place::new(bucket_bits),
        pub store: Flag<In>,
        pub new_value: Word<In> = value_bits,

        banks: Vec<Bank> = many(2, |_| Bank::new(engine, bucket_bits, value_bits)),
        finding: Flag<Control>,
        fetching: Flag<Control>,
        removing: Flag<Control>,
        compared: Key<Reg> = Key::new(engine),
        wanted: Place<Reg> = Place::new(bucket_bits),
        unlike_last: Flag<Local>,
        unlike_last_but_one: Flag<Local>,
        repeats_last: Flag<Reg>,
        repeats_last_but_one: Flag<Reg>,

        answering: Flag<Control>,
        erasing: Flag<Control>,
        decided: Key<Reg> = Key::new(engine),
        found: Finding<Reg> = Finding::new(value_bits),
        settled: Finding<Local> = Finding::new(value_bits),
        just_settled: Finding<Reg> = Finding::new(value_bits),
        _ways: usize = WAYS,
    }
}

impl Logic for Table {
    #[hdl_gen]
    fn update(&mut self) {
        // Read both buckets, and see whether either of the two requests ahead has the same key.
        for i in 0..2 {
            self.banks[i].renew.next = self.renew.val();
            self.banks[i].read.next = self.find.val() | self.fetch.val();
            self.banks[i].bucket.next = self.buckets[i].val();
            if self.fetch.val() {
                self.banks[i].bucket.next = self.fetch_place.bucket.val();
            }
        }
        self.finding.next = self.find.val();
        self.fetching.next = self.fetch.val();
        self.removing.next = self.fetch.val() & self.remove.val();
        Signals::link(self.key.val(), &mut self.compared);
        Signals::link(self.fetch_place.val(), &mut self.wanted);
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
            self.banks[i].fetch_way.next = self.wanted.way.val();
        }
        self.answering.next = self.finding.val();
        self.erasing.next = self.removing.val();
        if self.fetching.val() {
            Signals::link(self.banks[0].fetched.val(), &mut self.decided);
            if self.wanted.side.val() {
                Signals::link(self.banks[1].fetched.val(), &mut self.decided);
            }
            self.found.present.next = true;
            self.found.side.next = self.wanted.side.val();
            self.found.way.next = self.wanted.way.val();
        } else if self.finding.val() {
            Signals::link(self.compared.val(), &mut self.decided);
            if self.repeats_last.val() {
                Signals::link(self.settled.val(), &mut self.found);
            } else if self.repeats_last_but_one.val() {
                Signals::link(self.just_settled.val(), &mut self.found);
            } else {
                self.found.present.next = self.banks[0].hit.val() | self.banks[1].hit.val();
                self.found.side.next = self.banks[1].hit.val();
                self.found.way.next = self.banks[0].hit_way.val() | self.banks[1].hit_way.val();
                self.found.value.next = self.banks[0].hit_value.val() | self.banks[1].hit_value.val();
            }
        }

        // Answer, and store.
        Signals::link(self.decided.val(), &mut self.answer);
        self.present.next = self.found.present.val();
        self.value.next = self.found.value.val();
        self.has_place.next = self.found.present.val()
            | (self.banks[0].load.val() != self._ways)
            | (self.banks[1].load.val() != self._ways);
        Signals::link(self.found.val(), &mut self.settled);
        if !self.found.present.val() {
            self.settled.side.next = self.banks[1].load.val() < self.banks[0].load.val();
            self.settled.way.next = self.banks[0].vacancy.val();
            if self.settled.side.val() {
                self.settled.way.next = self.banks[1].vacancy.val();
            }
        }
        if self.store.val() {
            self.settled.present.next = true;
            self.settled.value.next = self.new_value.val();
        }
        Signals::link(self.settled.val(), &mut self.just_settled);
        self.place.side.next = self.settled.side.val();
        self.place.way.next = self.settled.way.val();
        for i in 0..2 {
            if self.settled.side.val() == (i == 1) {
                self.place.bucket.next = self.banks[i].decided_bucket.val();
                self.banks[i].store.next = self.store.val();
                self.banks[i].erase.next = self.erasing.val();
            }
            self.banks[i].way.next = self.settled.way.val();
            Signals::link(self.decided.val(), &mut self.banks[i].entry.key);
            self.banks[i].entry.value.next = self.new_value.val();
        }
    }
}
