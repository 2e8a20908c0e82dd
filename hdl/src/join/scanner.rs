//! Broadcasts each arriving row to the compare lanes, and scans the other side's window a line at a time.

use weir_bitstreams::Engine;
use weir_bitstreams::settings::{BAND_HEADROOM, Bands};
use weir_rtl::prelude::*;

use super::compare::{LaneGroup, Point, Region, band_words, group_lanes, groups, lane_bits, line_bits};
use super::step::{Action, QUEUE_DEPTH, Step, Stretch};
use super::windows::operands;
use crate::fabric::{Bus, Cell, Outbox, settings};

settings! {
    BandSettings(Bands) {
        words: used;
        flags: nulls_match;
        lists: left_offsets, right_offsets, spans;
    }
}

bundle! {
    /// A step that waits for the lanes.
    struct Scan<R>(engine: &Engine) {
        step: Step<R> = Step::new(engine),
        point: Point<R> = Point::new(engine),
        partners: Stretch<R> = Stretch::new(engine),
    }
}

bundle! {
    /// One cycle of a scan. Its first `announces` the step.
    pub struct Line<R>(engine: &Engine) {
        step: Step<R> = Step::new(engine),
        announces: Flag<R>,
        number: Word<R> = line_bits(engine),
    }
}

bundle! {
    /// The lanes that hold a partner on one line.
    pub struct Hits<R>(engine: &Engine) {
        line: Line<R> = Line::new(engine),
        groups: Vec<Word<R>> = many(groups(engine), |_| Word::new(group_lanes(engine) as u32)),
    }
}

module! {
    /// Puts each arriving row in its lane, and gives `hits` for the first line of every step and for each further line
    /// with a partner, the oldest first. A step is `valid` some time after its `reserve`.
    ///
    /// A step takes a cycle for each line that its `partners` touch, and at least one. The latency is 5.
    pub struct Scanner(engine: &Engine) {
        pub bus: Bus<In>,
        pub clear: Flag<In>,
        pub has_room: Flag<Out>,
        pub reserve: Flag<In>,
        pub valid: Flag<In>,
        pub step: Step<In> = Step::new(engine),
        pub operands: Vec<Cell<In>> = operands(engine),
        pub partners: Stretch<In> = Stretch::new(engine),
        pub has_hits: Flag<Out>,
        pub hits: Hits<Out> = Hits::new(engine),
        pub pop: Flag<In>,
        settings: BandSettings = BandSettings::new(&Bands::new(engine)),

        tops: Vec<Word<Local>> = many(engine.join_bands, |_| Word::new(BAND_HEADROOM + 1)),
        scans: Outbox<Scan<In>, Scan<Out>> = Outbox::new(QUEUE_DEPTH, Scan::new(engine), Scan::new(engine)),
        starts: Flag<Local>,

        active: Flag<Control>,
        current: Scan<Reg> = Scan::new(engine),
        announces: Flag<Reg>,
        lows: Vec<Word<Reg>> = band_words(engine),
        highs: Vec<Word<Local>> = band_words(engine),
        cursor: Word<Reg> = engine.place_bits(),
        /// Where the scan ends, or goes round to the ring's first place if it `wraps`.
        limit: Word<Reg> = engine.place_bits(),
        wraps: Flag<Reg>,
        line: Word<Local> = engine.place_bits(),
        at_limit: Flag<Local>,
        moves: Flag<Local>,
        ends: Flag<Local>,

        moving: Vec<Flag<Control>> = many(2, |_| Flag::default()),
        reading: Vec<Flag<Reg>> = many(2, |_| Flag::default()),
        lines: Vec<Line<Reg>> = many(2, |_| Line::new(engine)),
        region: Region<Reg> = Region::new(engine),
        from_lane: Word<Reg> = lane_bits(engine),
        to_lane: Word<Reg> = lane_bits(engine),
        groups: Vec<LaneGroup> = many(groups(engine), |_| LaneGroup::new(engine)),
        any_hit: Flag<Local>,
        outbox: Outbox<Hits<In>, Hits<Out>> = Outbox::new(QUEUE_DEPTH, Hits::new(engine), Hits::new(engine)),
        _part: usize = Bands::PART,
        _top: usize = (engine.width() - BAND_HEADROOM - 1) as usize,
        _lane_bits: usize = lane_bits(engine) as usize,
        _last_lane: usize = engine.compare_lanes - 1,
        _group_lanes: usize = group_lanes(engine),
    }
}

impl Logic for Scanner {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();

        self.has_room.next = self.scans.has_room.val();
        self.scans.reserve.next = self.reserve.val();
        self.scans.push.next = self.valid.val();
        Signals::link(self.step.val(), &mut self.scans.data.step);
        Signals::link(self.partners.val(), &mut self.scans.data.partners);
        self.scans.data.partners.occupied.next =
            self.partners.occupied.val() & (self.step.action.val() == Action::Arrive);
        for i in 0..self.tops.len() {
            self.tops[i].next = self.operands[i].value.val() >> self._top;
            if self.settings.used.val().get_bit(i) {
                self.scans.data.point.values[i].next = self.operands[i].value.val();
                if self.operands[i].null.val() {
                    self.scans.data.point.void.next = true;
                }
                if self.operands[i].fault.val()
                    | (self.operands[i].null.val() & self.settings.nulls_match.val())
                    | (!self.operands[i].null.val() & self.tops[i].val().any() & !self.tops[i].val().all())
                {
                    self.scans.data.point.wild.next = true;
                }
            }
        }

        // Move a line on, or to the next step.
        self.line.next = self.cursor.val() >> self._lane_bits;
        self.at_limit.next = self.line.val() == (self.limit.val() >> self._lane_bits);
        self.moves.next = self.active.val() & self.outbox.has_room.val();
        self.ends.next = !self.current.partners.occupied.val() | (self.at_limit.val() & !self.wraps.val());
        self.scans.pop.next = !self.active.val() | (self.moves.val() & self.ends.val());
        self.starts.next = self.scans.pop.val() & self.scans.has_head.val();
        if self.scans.pop.val() {
            self.active.next = self.scans.has_head.val();
        }
        if self.starts.val() {
            Signals::link(self.scans.head.val(), &mut self.current);
            self.announces.next = true;
            self.cursor.next = self.scans.head.partners.oldest.val();
            self.wraps.next = self.scans.head.partners.newest.val() < self.scans.head.partners.oldest.val();
            self.limit.next = self.scans.head.partners.newest.val();
            if self.scans.head.partners.newest.val() < self.scans.head.partners.oldest.val() {
                self.limit.next = self.scans.head.partners.last.val();
            }
            for i in 0..self.lows.len() {
                self.lows[i].next = self.scans.head.point.values[i].val() + self.settings.left_offsets[i].val();
                if self.scans.head.step.side.val().any() {
                    self.lows[i].next = self.scans.head.point.values[i].val() + self.settings.right_offsets[i].val();
                }
            }
        } else if self.moves.val() {
            self.announces.next = false;
            self.cursor.next = (self.line.val() + 1) << self._lane_bits;
            if self.at_limit.val() {
                self.cursor.next = self.current.partners.first.val();
                self.limit.next = self.current.partners.newest.val();
                self.wraps.next = false;
            }
        }

        // Read the line, and compare.
        self.moving[0].next = self.moves.val();
        if self.moves.val() {
            self.reading[0].next = self.current.partners.occupied.val();
            Signals::link(self.current.step.val(), &mut self.lines[0].step);
            self.lines[0].announces.next = self.announces.val();
            self.lines[0].number.next = self.line.val();
            self.from_lane.next = self.cursor.val();
            self.to_lane.next = self._last_lane.into();
            if self.at_limit.val() {
                self.to_lane.next = self.limit.val();
            }
        }
        for i in 0..self.lows.len() {
            self.highs[i].next = self.lows[i].val() + self.settings.spans[i].val();
        }
        self.region.used.next = self.settings.used.val();
        if self.moves.val() & self.announces.val() {
            self.region.wild.next = self.current.point.wild.val();
            self.region.void.next = self.current.point.void.val();
            for i in 0..self.lows.len() {
                self.region.lows[i].next = self.lows[i].val();
                self.region.highs[i].next = self.highs[i].val();
                self.region.wraps[i].next = self.lows[i].val() > !self.settings.spans[i].val();
            }
        }
        for i in 0..self.groups.len() {
            self.groups[i].first_lane.next = (i * self._group_lanes).into();
            self.groups[i].write.next =
                self.moves.val() & self.announces.val() & (self.current.step.action.val() == Action::Arrive);
            self.groups[i].write_place.next = self.current.step.place.val();
            Signals::link(self.current.point.val(), &mut self.groups[i].point);
            self.groups[i].read.next = self.moves.val() & self.current.partners.occupied.val();
            self.groups[i].read_line.next = self.line.val();
            Signals::link(self.region.val(), &mut self.groups[i].region);
            self.groups[i].from_lane.next = self.from_lane.val();
            self.groups[i].to_lane.next = self.to_lane.val();
            if self.reading[1].val() {
                self.outbox.data.groups[i].next = self.groups[i].hits.val();
            }
            if self.outbox.data.groups[i].val().any() {
                self.any_hit.next = true;
            }
        }
        self.moving[1].next = self.moving[0].val();
        if self.moving[0].val() {
            self.reading[1].next = self.reading[0].val();
            Signals::link(self.lines[0].val(), &mut self.lines[1]);
        }

        Signals::link(self.lines[1].val(), &mut self.outbox.data.line);
        self.outbox.reserve.next = self.moves.val();
        self.outbox.push.next = self.moving[1].val() & (self.lines[1].announces.val() | self.any_hit.val());
        self.outbox.forgo.next = self.moving[1].val() & !self.outbox.push.val();
        self.outbox.pop.next = self.pop.val();
        self.has_hits.next = self.outbox.has_head.val();
        Signals::link(self.outbox.head.val(), &mut self.hits);

        self.scans.clear.next = self.clear.val();
        self.outbox.clear.next = self.clear.val();
        if self.clear.val() {
            self.active.next = false;
            self.moving[0].next = false;
            self.moving[1].next = false;
        }
    }
}
