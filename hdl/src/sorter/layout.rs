//! How a sorter's rows lie in memory.

use weir_bitstreams::memory::{BEAT_ADDRESS_BITS, BEAT_WORDS, ROW_BITS};
use weir_bitstreams::settings::SortingSpill;
use weir_bitstreams::{Engine, Link, Signal};
use weir_rtl::prelude::*;

use crate::fabric::{Bus, Token, settings};
use crate::memory::beat;

/// The width of a beat's number in its row.
pub const BEAT_BITS: u32 = 2;

settings! { PageSettings(SortingSpill) { words: last_beat, stride_bits, page_bits, base; } }

bundle! {
    /// The settings of these names, and what follows from them. All count beats.
    pub struct Layout<R>() {
        last_beat: Word<R> = BEAT_BITS,
        stride: Word<R> = 4,
        page_bits: Word<R> = ROW_BITS.ilog2(),
        /// A page's size, less one.
        last_place: Word<R> = ROW_BITS,
        base: Word<R> = BEAT_ADDRESS_BITS,
        /// The most that is brought to the chip at once. That leaves a quarter of its places for rows that are yet to come.
        batch: Word<R> = ROW_BITS,
    }
}

module! {
    /// Holds the settings of a [`Layout`].
    ///
    /// It follows a write by two cycles. Costs a register of it.
    pub struct LayoutSettings(engine: &Engine) {
        pub bus: Bus<In>,
        pub layout: Layout<Out>,
        settings: PageSettings = PageSettings::new(&SortingSpill::new(engine)),
        last_place: Word<Reg> = ROW_BITS,
        one: Word<Fixed> = Word::fixed(4, 1),
        ones: Word<Fixed> = Word::fixed(ROW_BITS, u64::MAX),
        rows: Word<Fixed> = Word::fixed(ROW_BITS, engine.sorter_depth as u64 * 3 / 4),
    }
}

impl Logic for LayoutSettings {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.layout.last_beat.next = self.settings.last_beat.val();
        self.layout.stride.next = self.one.val() << self.settings.stride_bits.val();
        self.layout.page_bits.next = self.settings.page_bits.val();
        self.last_place.next = !(self.ones.val() << self.settings.page_bits.val());
        self.layout.last_place.next = self.last_place.val();
        self.layout.base.next = self.settings.base.val();
        self.layout.batch.next = self.rows.val() << self.settings.stride_bits.val();
    }
}

module! {
    /// Lays a row from the input out in beats, and puts one together from its beats. The words are its time; its number
    /// and NULL flags; its tags and stream; and its other columns. It has no fault, and no context yet.
    ///
    /// `unpacked` follows a beat by a cycle. Costs a multiplexer of the row's beats, and a register of the row.
    pub struct RowPacking(engine: &Engine) {
        /// `packed` is the beat `leaving_beat` of `leaving`.
        pub leaving: Token<In> = Token::new(engine),
        pub leaving_beat: Word<In> = BEAT_BITS,
        pub packed: Vec<Word<Out>> = beat(),
        /// `data` is the beat `arriving_beat` of `unpacked`.
        pub arrives: Flag<In>,
        pub arriving_beat: Word<In> = BEAT_BITS,
        pub data: Vec<Word<In>> = beat(),
        pub unpacked: Token<Out> = Token::new(engine),

        words: Vec<Word<Local>> = many(engine.link_words + 2, |_| Word::new(64)),
        /// For each word of a beat, that of each beat of the row.
        ways: Vec<Vec<Word<Local>>> = many(BEAT_WORDS, |_| many(Engine::sorted_beats(engine.link_words), |_| Word::new(64))),
        /// The number, with the NULL flags so far.
        flags: Vec<Word<Local>> = many(engine.link_words + 1, |_| Word::new(64)),
        site: Word<Local> = 64,
        gathered: Vec<Word<Reg>> = many(engine.link_words + 2, |_| Word::new(64)),
        _columns: usize = engine.link_words,
        _beat_words: usize = BEAT_WORDS,
        _beats: Vec<usize> = many(engine.link_words + 2, |word| word / BEAT_WORDS),
        _nulls: usize = Link::SEQUENCE_BITS as usize,
        _site: usize = 64 - Signal::SITE_BITS as usize,
    }
}

impl Logic for RowPacking {
    #[hdl_gen]
    fn update(&mut self) {
        self.flags[0].next = self.leaving.sequence.val();
        for i in 0..self._columns {
            self.flags[i + 1].next = self.flags[i].val().replace_bit(self._nulls + i, self.leaving.cells[i].null.val());
            self.unpacked.cells[i].null.next = self.gathered[1].val().get_bit(self._nulls + i);
            if i > 0 {
                self.words[i + 2].next = self.leaving.cells[i].value.val();
                self.unpacked.cells[i].value.next = self.gathered[i + 2].val();
            }
        }
        self.site.next = self.leaving.site.val();
        self.words[0].next = self.leaving.cells[0].value.val();
        self.words[1].next = self.flags[self._columns].val();
        self.words[2].next = (self.site.val() << self._site) | self.leaving.tags.val();
        self.unpacked.cells[0].value.next = self.gathered[0].val();
        self.unpacked.sequence.next = self.gathered[1].val();
        self.unpacked.tags.next = self.gathered[2].val();
        self.unpacked.site.next = self.gathered[2].val() >> self._site;

        for i in 0..self.words.len() {
            self.ways[i % self._beat_words][i / self._beat_words].next = self.words[i].val();
            if self.arrives.val() & (self.arriving_beat.val() == self._beats[i]) {
                self.gathered[i].next = self.data[i % self._beat_words].val();
            }
        }
        for i in 0..self._beat_words {
            self.packed[i].next = self.ways[i][self.leaving_beat.val().index()].val();
        }
    }
}
