//! From a row to its key and buckets.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::BUCKET_BITS;
use weir_bitstreams::settings::Grouping;
use weir_rtl::prelude::*;

use super::hash::{HASH_CYCLES, Hash, Key};
use super::shape::TableShape;
use crate::fabric::{Bus, Cell, CellCrosspoint, settings};

/// Gathering the key, and hashing it.
pub const GATHER_CYCLES: usize = 1 + HASH_CYCLES;

settings! { KeySettings(Grouping) { words: used; lists: slots, probe_slots; } }

module! {
    /// Picks the words of a row's key, and hashes them.
    ///
    /// A row a cycle, with a latency of 6. Costs a multiplexer of the row for each word of the key, and a [`Hash`].
    pub struct KeyGather(engine: &Engine, shape: TableShape, shares: usize) {
        pub bus: Bus<In>,
        /// Whose key is picked.
        pub share: Word<In> = address_bits(shares),
        /// The row.
        pub cells: Vec<Cell<In>> = many(engine.row_words, |_| Cell::new(engine.width())),
        /// The row's key is only looked for, and so lies in the probes' slots.
        pub is_probe: Flag<In>,
        pub key: Key<Out> = Key::new(shape),
        /// The key's bucket in each bank.
        pub buckets: Vec<Word<Out>> = many(2, |_| Word::new(shape.bucket_bits)),
        /// Its bucket in memory.
        pub wide_hash: Word<Out> = BUCKET_BITS,
        /// For each share, the setting that has a bit for each word of the key that is in use.
        pub used: Vec<Word<Out>> = many(shares, |_| Word::new(engine.key_words as u32)),

        settings: Vec<KeySettings> = many(shares, |_| KeySettings::new(&Grouping::new(engine))),
        wanted: Word<Local> = engine.key_words as u32,
        picks: Vec<CellCrosspoint> = many(shape.key_words, |_| CellCrosspoint::of_cells(engine.row_words, engine.width())),
        gathered: Key<Reg> = Key::new(shape),
        hash: Hash = Hash::new(shape),
        sideband: Delay<Key<In>, Key<Out>> = Delay::new(HASH_CYCLES, Key::new(shape), Key::new(shape)),
    }
}

impl Logic for KeyGather {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self.settings.len() {
            Signals::link(self.bus.val(), &mut self.settings[i].bus);
            self.settings[i].part.next = i.into();
            self.used[i].next = self.settings[i].used.val();
        }
        self.wanted.next = self.settings[self.share.val().index()].used.val();

        // Unused and NULL words are zero, so that equal keys have equal bits.
        for i in 0..self.picks.len() {
            self.picks[i].way.next = self.settings[self.share.val().index()].slots[i].val();
            if self.is_probe.val() {
                self.picks[i].way.next = self.settings[self.share.val().index()].probe_slots[i].val();
            }
            Signals::link(self.cells.val(), &mut self.picks[i].ways);
            self.gathered.nulls[i].next = self.wanted.val().get_bit(i) & self.picks[i].picked.null.val();
            self.gathered.words[i].next = 0.into();
            if self.wanted.val().get_bit(i) & !self.picks[i].picked.null.val() {
                self.gathered.words[i].next = self.picks[i].picked.value.val();
            }
        }

        Signals::link(self.gathered.val(), &mut self.hash.key);
        Signals::link(self.hash.buckets.val(), &mut self.buckets);
        self.wide_hash.next = self.hash.wide.val();
        Signals::link(self.gathered.val(), &mut self.sideband.entry);
        Signals::link(self.sideband.exit.val(), &mut self.key);
    }
}
