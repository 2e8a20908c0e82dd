//! Where the page table has a row's page.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{JOIN_PAGES, NUMBER_BITS};
use weir_bitstreams::settings::JoinSpill;
use weir_rtl::prelude::*;

use super::job::number;
use crate::fabric::{Bus, settings};

settings! { PageSettings(JoinSpill) { words: page_bits, last_page; } }

pub fn page<R: Role>() -> Word<R> {
    Word::new(address_bits(JOIN_PAGES))
}

/// Gives the page that holds a side's rows of some numbers.
pub fn page_table() -> Memory<Word<In>, Word<Out>> {
    Memory::block(JOIN_PAGES, page(), page())
}

bundle! {
    /// A write to the page table.
    pub struct NewPage<R>() {
        valid: Flag<R>,
        slot: Word<R> = page(),
        page: Word<R> = page(),
    }
}

module! {
    /// Each side has a ring of slots in the page table. Its number lies backwards in a slot's top bits, so that few
    /// sides have long rings. A row's *place* is its position among the rows of all pages.
    ///
    /// Within the cycle. Costs two shifters.
    pub struct PageSlot(engine: &Engine) {
        pub bus: Bus<In>,
        /// The `slot` of this row.
        pub side: Word<In> = engine.side_bits(),
        pub number: Word<In> = number(),
        pub slot: Word<Out> = page(),
        /// The `place` of the row `placed`, which lies in `page`.
        pub placed: Word<In> = number(),
        pub page: Word<In> = page(),
        pub place: Word<Out> = number(),
        /// The rows in a page, less one.
        pub last_row: Word<Out> = number(),

        settings: PageSettings = PageSettings::new(&JoinSpill::new(engine)),
        starts: Vec<Word<Fixed>> = many(engine.join_ways, |side| {
            Word::fixed(address_bits(JOIN_PAGES), (side as u64).reverse_bits() >> (64 - address_bits(JOIN_PAGES)))
        }),
        ones: Word<Fixed> = Word::fixed(NUMBER_BITS, u64::MAX),
        mask: Word<Reg> = number(),
        wide_page: Word<Local> = number(),
        _part: usize = JoinSpill::PART,
    }
}

impl Logic for PageSlot {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        self.mask.next = !(self.ones.val() << self.settings.page_bits.val());
        self.last_row.next = self.mask.val();
        self.slot.next = ((self.number.val() >> self.settings.page_bits.val()) & self.settings.last_page.val())
            | self.starts[self.side.val().index()].val();
        self.wide_page.next = self.page.val();
        self.place.next =
            (self.wide_page.val() << self.settings.page_bits.val()) | (self.placed.val() & self.mask.val());
    }
}
