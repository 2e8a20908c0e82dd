//! What is known of a lookup while its key is hashed and searched for.

use weir_bitstreams::settings::POSITION_BITS;
use weir_rtl::prelude::*;

use super::hash_table::TABLE_CYCLES;
use super::key_gather::GATHER_CYCLES;

pub const LOOKUP_CYCLES: usize = GATHER_CYCLES + TABLE_CYCLES;

bundle! {
    /// What one share wants done with a token's key.
    pub struct Intent<R>(shares: usize) {
        share: Word<R> = address_bits(shares),
        /// The token stays for another lookup.
        continues: Flag<R>,
        /// The key is looked for.
        finds: Flag<R>,
        /// It is also added, if it is new.
        adds: Flag<R>,
        /// With `adds`: the row is its key's last, or leaves this stamp.
        closes: Flag<R>,
        stamp: Word<R> = POSITION_BITS,
        /// The token becomes an overflow error.
        overflows: Flag<R>,
    }
}

module! {
    /// Delays each intent until the hash table answers.
    ///
    /// One a cycle, with a latency of [`LOOKUP_CYCLES`]. Costs shift registers.
    pub struct InFlight(shares: usize) {
        /// Forgets all intents.
        pub clear: Flag<In>,
        pub entering: Intent<In> = Intent::new(shares),
        /// A key that is looked for has its hash, and is of this share.
        pub is_hashed: Flag<Out>,
        pub hashed_share: Word<Out> = address_bits(shares),
        /// The share of the next cycle's `answered`.
        pub next_share: Word<Out> = address_bits(shares),
        pub answered: Intent<Out> = Intent::new(shares),

        /// A bit for each cycle.
        finding: Word<Control> = LOOKUP_CYCLES as u32,
        adding: Word<Control> = LOOKUP_CYCLES as u32,
        closing: Word<Reg> = LOOKUP_CYCLES as u32,
        continuing: Word<Control> = LOOKUP_CYCLES as u32,
        overflowing: Word<Control> = LOOKUP_CYCLES as u32,
        owners: Vec<Word<Reg>> = many(LOOKUP_CYCLES, |_| Word::new(address_bits(shares))),
        stamps: Delay<Word<In>, Word<Out>> = Delay::new(LOOKUP_CYCLES, Word::new(POSITION_BITS), Word::new(POSITION_BITS)),
        _hashed: usize = GATHER_CYCLES - 1,
        _answered: usize = LOOKUP_CYCLES - 1,
    }
}

impl Logic for InFlight {
    #[hdl_gen]
    fn update(&mut self) {
        self.finding.next = (self.finding.val() << 1) | self.entering.finds.val();
        self.adding.next = (self.adding.val() << 1) | self.entering.adds.val();
        self.closing.next = (self.closing.val() << 1) | self.entering.closes.val();
        self.continuing.next = (self.continuing.val() << 1) | self.entering.continues.val();
        self.overflowing.next = (self.overflowing.val() << 1) | self.entering.overflows.val();
        self.owners[0].next = self.entering.share.val();
        for i in 1..self.owners.len() {
            self.owners[i].next = self.owners[i - 1].val();
        }
        self.stamps.entry.next = self.entering.stamp.val();
        if self.clear.val() {
            self.finding.next = 0.into();
            self.adding.next = 0.into();
            self.continuing.next = 0.into();
            self.overflowing.next = 0.into();
        }

        self.is_hashed.next = self.finding.val().get_bit(self._hashed);
        self.hashed_share.next = self.owners[self._hashed].val();
        self.next_share.next = self.owners[self._answered - 1].val();
        self.answered.share.next = self.owners[self._answered].val();
        self.answered.finds.next = self.finding.val().get_bit(self._answered);
        self.answered.adds.next = self.adding.val().get_bit(self._answered);
        self.answered.closes.next = self.closing.val().get_bit(self._answered);
        self.answered.continues.next = self.continuing.val().get_bit(self._answered);
        self.answered.overflows.next = self.overflowing.val().get_bit(self._answered);
        self.answered.stamp.next = self.stamps.exit.val();
    }
}
