//! The compare lanes. The row at place `p` lies in lane `p mod compare_lanes`, on line `p div compare_lanes`.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::BAND_BITS;
use weir_rtl::prelude::*;

/// The lanes whose hits share a word.
pub fn group_lanes(engine: &Engine) -> usize {
    engine.compare_lanes.min(32)
}

pub fn groups(engine: &Engine) -> usize {
    engine.compare_lanes / group_lanes(engine)
}

pub fn lane_bits(engine: &Engine) -> u32 {
    address_bits(engine.compare_lanes)
}

pub fn line_bits(engine: &Engine) -> u32 {
    engine.place_bits() - lane_bits(engine)
}

pub fn band_words<R: Role>(engine: &Engine) -> Vec<Word<R>> {
    many(engine.join_bands, |_| Word::new(BAND_BITS))
}

bundle! {
    /// What a lane holds of a row.
    pub struct Point<R>(engine: &Engine) {
        /// The low bits of its operand of each band.
        values: Vec<Word<R>> = band_words(engine),
        /// The lanes cannot judge it, so it meets every row.
        matches_all: Flag<R>,
        /// It has a NULL, and meets only the rows that match all.
        has_null: Flag<R>,
    }
}

bundle! {
    /// What an arriving row asks of its partners.
    pub struct Region<R>(engine: &Engine) {
        /// A bit for each band that is tested.
        used: Word<R> = engine.join_operands() as u32,
        /// Each band's lowest value.
        lows: Vec<Word<R>> = band_words(engine),
        /// Each band's highest value.
        highs: Vec<Word<R>> = band_words(engine),
        /// The band goes from its low value up through zero to its high one.
        wraps: Vec<Flag<R>> = many(engine.join_bands, |_| Flag::default()),
        /// As in the row's own [`Point`].
        matches_all: Flag<R>,
        has_null: Flag<R>,
    }
}

module! {
    /// `hit` says whether `point` lies in `region`, by its first `bands`, within the cycle.
    ///
    /// Costs two comparators for each band.
    pub struct BandTest(engine: &Engine, bands: usize) {
        pub point: Point<In> = Point::new(engine),
        pub region: Region<In> = Region::new(engine),
        pub hit: Flag<Out>,
        outside: Vec<Flag<Local>> = many(bands + 1, |_| Flag::default()),
        _bands: usize = bands,
    }
}

impl Logic for BandTest {
    #[hdl_gen]
    fn update(&mut self) {
        self.outside[0].next = self.region.has_null.val() | self.point.has_null.val();
        for i in 0..self._bands {
            self.outside[i + 1].next = self.outside[i].val()
                | (self.region.used.val().get_bit(i)
                    & ((self.point.values[i].val() < self.region.lows[i].val())
                        ^ (self.region.highs[i].val() < self.point.values[i].val())
                        ^ self.region.wraps[i].val()));
        }
        self.hit.next = self.region.matches_all.val() | self.point.matches_all.val() | !self.outside[self._bands].val();
    }
}

module! {
    /// A cycle after a `read`, `hit` says whether the row on that line lies in `region`.
    ///
    /// A row a cycle. Costs a [`BandTest`], and its share of the window in block RAM.
    struct CompareLane(engine: &Engine) {
        /// Stores `point` on `write_line`.
        pub write: Flag<In>,
        pub write_line: Word<In> = line_bits(engine),
        pub point: Point<In> = Point::new(engine),
        /// Reads the row on `read_line`.
        pub read: Flag<In>,
        pub read_line: Word<In> = line_bits(engine),
        /// Comes a cycle after `read`.
        pub region: Region<In> = Region::new(engine),
        /// The row that was read lies in `region`.
        pub hit: Flag<Out>,
        points: Memory<Point<In>, Point<Out>> =
            Memory::block(1 << line_bits(engine), Point::new(engine), Point::new(engine)),
        test: BandTest = BandTest::new(engine, engine.join_bands),
    }
}

impl Logic for CompareLane {
    #[hdl_gen]
    fn update(&mut self) {
        self.points.write.next = self.write.val();
        self.points.write_address.next = self.write_line.val();
        Signals::link(self.point.val(), &mut self.points.write_data);
        self.points.read.next = self.read.val();
        self.points.read_address.next = self.read_line.val();

        Signals::link(self.points.read_data.val(), &mut self.test.point);
        Signals::link(self.region.val(), &mut self.test.region);
        self.hit.next = self.test.hit.val();
    }
}

module! {
    /// Up to 32 neighbouring compare lanes.
    ///
    /// A line a cycle, with a latency of 2. Costs its lanes, and two shifters for the ends of a window.
    pub struct LaneGroup(engine: &Engine) {
        /// The number of its lowest lane.
        pub first_lane: Word<In> = lane_bits(engine),
        /// Stores `point` at `write_place`, if that is in one of its lanes.
        pub write: Flag<In>,
        pub write_place: Word<In> = engine.place_bits(),
        pub point: Point<In> = Point::new(engine),
        /// Reads `read_line` in every lane.
        pub read: Flag<In>,
        pub read_line: Word<In> = line_bits(engine),
        /// Comes a cycle after `read`.
        pub region: Region<In> = Region::new(engine),
        /// With `region`: the lowest lane that counts.
        pub from_lane: Word<In> = lane_bits(engine),
        /// The highest.
        pub to_lane: Word<In> = lane_bits(engine),
        /// A cycle later: a bit for each lane that counts and whose row lies in the region.
        pub hits: Word<Out> = group_lanes(engine) as u32,
        lanes: Vec<CompareLane> = many(group_lanes(engine), |_| CompareLane::new(engine)),
        write_lane: Word<Local> = lane_bits(engine),
        last_lane: Word<Local> = lane_bits(engine),
        skipped_below: Word<Local> = lane_bits(engine),
        skipped_above: Word<Local> = lane_bits(engine),
        comparing: Flag<Reg>,
        packed: Vec<Word<Local>> = many(group_lanes(engine) + 1, |_| Word::new(group_lanes(engine) as u32)),
        compared: Word<Reg> = group_lanes(engine) as u32,
        wanted: Word<Reg> = group_lanes(engine) as u32,
        all: Word<Fixed> = Word::fixed(group_lanes(engine) as u32, u64::MAX),
        _lane_bits: usize = lane_bits(engine) as usize,
        _last: usize = group_lanes(engine) - 1,
    }
}

impl Logic for LaneGroup {
    #[hdl_gen]
    fn update(&mut self) {
        self.write_lane.next = self.write_place.val() ^ self.first_lane.val();
        for i in 0..self.lanes.len() {
            self.lanes[i].write.next = self.write.val() & (self.write_lane.val() == i);
            self.lanes[i].write_line.next = self.write_place.val() >> self._lane_bits;
            Signals::link(self.point.val(), &mut self.lanes[i].point);
            self.lanes[i].read.next = self.read.val();
            self.lanes[i].read_line.next = self.read_line.val();
            Signals::link(self.region.val(), &mut self.lanes[i].region);
            self.packed[i + 1].next = self.packed[i].val().replace_bit(i, self.lanes[i].hit.val());
        }

        self.last_lane.next = self.first_lane.val() + self._last;
        if self.from_lane.val() > self.first_lane.val() {
            self.skipped_below.next = self.from_lane.val() - self.first_lane.val();
        }
        if self.to_lane.val() < self.last_lane.val() {
            self.skipped_above.next = self.last_lane.val() - self.to_lane.val();
        }
        self.comparing.next = self.read.val();
        if self.comparing.val() {
            self.compared.next = self.packed[self.lanes.len()].val();
            self.wanted.next =
                (self.all.val() << self.skipped_below.val()) & (self.all.val() >> self.skipped_above.val());
        }
        self.hits.next = self.compared.val() & self.wanted.val();
    }
}
