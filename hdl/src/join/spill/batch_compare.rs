//! Compares a line of the column with a batch of rows.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{BEAT_WORDS, SCAN_ROWS};
use weir_bitstreams::settings::BAND_BITS;
use weir_rtl::prelude::*;

use super::super::band_region::BandRegion;
use super::super::compare::{BandTest, Point, Region};
use crate::fabric::Bus;
use crate::memory::beat;

/// A word of the column has the operands of the first two bands.
fn bands(engine: &Engine) -> usize {
    engine.join_bands.min(2)
}

/// In place of the first operand: the row meets every other. One that really has this operand is only tested again.
fn matches_all() -> Word<Fixed> {
    Word::fixed(BAND_BITS, 0x9e37_79b9)
}

/// For each row of the batch, a bit for each word of a line.
pub fn masks<R: Role>() -> Vec<Word<R>> {
    many(SCAN_ROWS, |_| Word::new(BEAT_WORDS as u32))
}

module! {
    /// Makes a row's word of the column, within the cycle. A NULL is not marked, so it may be let through. Costs 32 LUTs.
    pub struct PointPacker(engine: &Engine) {
        pub point: Point<In> = Point::new(engine),
        pub word: Word<Out> = 64,
        halves: Vec<Word<Local>> = many(2, |_| Word::new(64)),
        matches_all: Word<Fixed> = matches_all(),
        _bands: usize = bands(engine),
        _band_bits: usize = BAND_BITS as usize,
    }
}

impl Logic for PointPacker {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..self._bands {
            self.halves[i].next = self.point.values[i].val();
        }
        if self.point.matches_all.val() {
            self.halves[0].next = self.matches_all.val();
        }
        self.word.next = self.halves[0].val() | (self.halves[1].val() << self._band_bits);
    }
}

module! {
    /// Holds the regions of a batch, and tests each word of a line against each.
    ///
    /// A line a cycle, with a latency of 2. A region is there 3 cycles after its `load`. Costs 32 [`BandTest`]s.
    pub struct BatchCompare(engine: &Engine) {
        pub bus: Bus<In>,
        /// The row with `point` takes this position in the batch. It is on the right side, or else the left.
        pub load: Flag<In>,
        pub position: Word<In> = address_bits(SCAN_ROWS),
        pub point: Point<In> = Point::new(engine),
        pub is_right: Flag<In>,
        /// The rows of the batch that count.
        pub rows: Word<In> = count_bits(SCAN_ROWS),
        /// `data` is a line.
        pub valid: Flag<In>,
        pub data: Vec<Word<In>> = beat(),
        pub hits: Vec<Word<Out>> = masks(),

        bands: BandRegion = BandRegion::new(engine),
        loading: Vec<Flag<Reg>> = many(2, |_| Flag::default()),
        positions: Vec<Word<Reg>> = many(2, |_| Word::new(address_bits(SCAN_ROWS))),
        regions: Vec<Region<Reg>> = many(SCAN_ROWS, |_| Region::new(engine)),
        points: Vec<Point<Reg>> = many(BEAT_WORDS, |_| Point::new(engine)),
        firsts: Vec<Word<Local>> = many(BEAT_WORDS, |_| Word::new(BAND_BITS)),
        tests: Vec<Vec<BandTest>> = many(SCAN_ROWS, |_| many(BEAT_WORDS, |_| BandTest::new(engine, bands(engine)))),
        /// The hits of the words so far.
        gathered: Vec<Vec<Word<Local>>> = many(BEAT_WORDS + 1, |_| masks()),
        found: Vec<Word<Reg>> = masks(),
        matches_all: Word<Fixed> = matches_all(),
        _bands: usize = bands(engine),
        _band_bits: usize = BAND_BITS as usize,
    }
}

impl Logic for BatchCompare {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.bands.bus);
        self.bands.start.next = self.load.val();
        Signals::link(self.point.val(), &mut self.bands.starting);
        self.bands.is_right.next = self.is_right.val();
        self.bands.first_read.next = self.loading[0].val();
        self.loading[0].next = self.load.val();
        self.loading[1].next = self.loading[0].val();
        self.positions[0].next = self.position.val();
        self.positions[1].next = self.positions[0].val();

        for word in 0..self.points.len() {
            self.firsts[word].next = self.data[word].val();
            if self.valid.val() {
                self.points[word].matches_all.next = self.firsts[word].val() == self.matches_all.val();
                for i in 0..self._bands {
                    self.points[word].values[i].next = self.data[word].val() >> (i * self._band_bits);
                }
            }
        }
        for row in 0..self.regions.len() {
            if self.loading[1].val() & (self.positions[1].val() == row) {
                Signals::link(self.bands.region.val(), &mut self.regions[row]);
            }
            for word in 0..self.points.len() {
                Signals::link(self.points[word].val(), &mut self.tests[row][word].point);
                Signals::link(self.regions[row].val(), &mut self.tests[row][word].region);
                self.gathered[word + 1][row].next =
                    self.gathered[word][row].val().replace_bit(word, self.tests[row][word].hit.val());
            }
            self.found[row].next = 0.into();
            if self.rows.val() > row {
                self.found[row].next = self.gathered[self.points.len()][row].val();
            }
        }
        Signals::link(self.found.val(), &mut self.hits);
    }
}
