//! Where one side of an interval join has its rows.
//!
//! 1. They lie on the chip, until its ring is full.
//! 2. Later rows go to memory, while those on the chip expire.
//! 3. All lie in memory, and the chip keeps copies of the newest.
//! 4. Once it has a copy of each, those in memory are dropped, and the side is back at the start.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::NUMBER_BITS;
use weir_bitstreams::settings::JoinSide;
use weir_bitstreams::word::PART_BITS;
use weir_rtl::prelude::*;

use crate::fabric::{Bus, settings};

settings! { RoomSettings(JoinSide) { words: last_spilled; } }

module! {
    /// Counts a side's rows in memory. Of one that is not timed, it only tells whether it has any.
    ///
    /// A change a cycle, which shows in the next. Costs two counters.
    pub struct SideTier(engine: &Engine) {
        pub bus: Bus<In>,
        pub side: Word<In> = PART_BITS,
        /// Forgets all rows.
        pub clear: Flag<In>,
        pub timed: Flag<In>,
        /// Its ring on the chip has a row.
        pub on_chip: Flag<In>,
        /// A row goes to memory, expires there, or loses its copy.
        pub stores: Flag<In>,
        pub expires: Flag<In>,
        pub evicts: Flag<In>,
        /// It has rows in memory, and as many as fit.
        pub has_rows: Flag<Out>,
        pub is_full: Flag<Out>,
        /// All its rows are there, and the chip keeps only copies.
        pub copies: Flag<Out>,
        /// It has one of each row, and those in memory are dropped.
        pub may_return: Flag<Out>,
        pub returns: Flag<In>,

        settings: RoomSettings = RoomSettings::new(&JoinSide::new(engine)),
        occupied: Flag<Control>,
        full: Flag<Control>,
        copying: Flag<Control>,
        is_whole: Flag<Control>,
        /// The rows in memory, and those of them that have no copy.
        count: Word<Control> = NUMBER_BITS,
        uncopied: Word<Control> = NUMBER_BITS,
        _first_part: usize = JoinSide::FIRST_PART,
    }
}

impl Logic for SideTier {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self.side.val() + self._first_part;
        self.has_rows.next = self.occupied.val();
        self.is_full.next = self.full.val();
        self.copies.next = self.copying.val() | (self.timed.val() & self.occupied.val() & !self.on_chip.val());
        self.copying.next = self.copies.val();
        self.may_return.next = self.is_whole.val();

        if self.stores.val() {
            self.count.next = self.count.val() + 1;
            self.occupied.next = true;
            self.full.next = self.count.val() == self.settings.last_spilled.val();
        }
        if self.evicts.val() | (self.stores.val() & !self.copies.val()) {
            self.uncopied.next = self.uncopied.val() + 1;
        }
        if self.expires.val() {
            self.count.next = self.count.val() - 1;
            self.uncopied.next = self.uncopied.val() - 1;
            self.full.next = false;
            self.is_whole.next = self.uncopied.val() == 1;
        }
        if self.returns.val() | self.clear.val() {
            self.occupied.next = false;
            self.full.next = false;
            self.copying.next = false;
            self.is_whole.next = false;
            self.count.next = 0.into();
            self.uncopied.next = 0.into();
        }
    }
}
