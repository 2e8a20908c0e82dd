//! Broadcasts each arriving row to the compare lanes, and scans the other side's window a line at a time.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::band_region::BandRegion;
use super::compare::{LaneGroup, Point, group_lanes, groups, line_bits};
use super::line_counter::LineCounter;
use super::micro_op::{Action, MicroOp, QUEUE_DEPTH, RingSpan};
use super::side_sequencer::operands;
use crate::fabric::{Bus, Cell, CreditFifo};

bundle! {
    /// A micro-op that waits for the lanes.
    struct Scan<R>(engine: &Engine) {
        op: MicroOp<R> = MicroOp::new(engine),
        point: Point<R> = Point::new(engine),
        partners: RingSpan<R> = RingSpan::new(engine),
    }
}

bundle! {
    /// One cycle of a scan.
    pub struct Line<R>(engine: &Engine) {
        op: MicroOp<R> = MicroOp::new(engine),
        /// It is its scan's first, so the micro-op itself goes on ahead of the matches.
        first_line: Flag<R>,
        /// The line.
        number: Word<R> = line_bits(engine),
    }
}

bundle! {
    /// The lanes that hold a partner on one line.
    pub struct Hits<R>(engine: &Engine) {
        line: Line<R> = Line::new(engine),
        /// A bit for each lane.
        groups: Vec<Word<R>> = many(groups(engine), |_| Word::new(group_lanes(engine) as u32)),
    }
}

module! {
    /// Puts each arriving row in its compare lane, and gives the hits of the first line of every micro-op and of each
    /// further line with a partner, the oldest first.
    ///
    /// A micro-op takes a cycle for each line that its partners touch, and at least one. The latency is 5. Costs the
    /// compare lanes.
    pub struct Scanner(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all that is in flight.
        pub clear: Flag<In>,
        /// A place may be reserved for a micro-op.
        pub has_room: Flag<Out>,
        /// Takes such a place.
        pub reserve: Flag<In>,
        /// A micro-op comes, for which a place was reserved.
        pub valid: Flag<In>,
        pub op: MicroOp<In> = MicroOp::new(engine),
        /// Its row's operand of each band.
        pub operands: Vec<Cell<In>> = operands(engine),
        /// What the lanes hold of those.
        pub point: Point<Out> = Point::new(engine),
        /// The other side's rows.
        pub partners: RingSpan<In> = RingSpan::new(engine),
        /// `hits` is the oldest result.
        pub has_hits: Flag<Out>,
        pub hits: Hits<Out> = Hits::new(engine),
        /// Removes that result.
        pub pop: Flag<In>,

        bands: BandRegion = BandRegion::new(engine),
        scans: CreditFifo<Scan<In>, Scan<Out>> = CreditFifo::new(QUEUE_DEPTH, Scan::new(engine), Scan::new(engine)),
        counter: LineCounter = LineCounter::new(engine),
        current: MicroOp<Reg> = MicroOp::new(engine),

        moving: Vec<Flag<Control>> = many(2, |_| Flag::default()),
        reading: Vec<Flag<Reg>> = many(2, |_| Flag::default()),
        lines: Vec<Line<Reg>> = many(2, |_| Line::new(engine)),
        groups: Vec<LaneGroup> = many(groups(engine), |_| LaneGroup::new(engine)),
        any_hit: Flag<Local>,
        exit_fifo: CreditFifo<Hits<In>, Hits<Out>> = CreditFifo::new(QUEUE_DEPTH, Hits::new(engine), Hits::new(engine)),
        _group_lanes: usize = group_lanes(engine),
    }
}

impl Logic for Scanner {
    #[hdl_gen]
    fn update(&mut self) {
        // A micro-op queues with its row's point. Only an Insert or a Probe has partners.
        self.has_room.next = self.scans.has_room.val();
        self.scans.reserve.next = self.reserve.val();
        self.scans.push.next = self.valid.val();
        Signals::link(self.op.val(), &mut self.scans.data.op);
        Signals::link(self.partners.val(), &mut self.scans.data.partners);
        self.scans.data.partners.occupied.next = self.partners.occupied.val()
            & !self.op.meets_none.val()
            & ((self.op.action.val() == Action::Insert) | (self.op.action.val() == Action::Probe));
        Signals::link(self.bus.val(), &mut self.bands.bus);
        Signals::link(self.operands.val(), &mut self.bands.operands);
        Signals::link(self.bands.point.val(), &mut self.scans.data.point);
        Signals::link(self.bands.point.val(), &mut self.point);

        // Start its scan when the one before has ended.
        self.counter.has_span.next = self.scans.has_head.val();
        Signals::link(self.scans.head.partners.val(), &mut self.counter.span);
        self.counter.has_room.next = self.exit_fifo.has_room.val();
        self.scans.pop.next = self.counter.pop.val();
        self.bands.start.next = self.counter.pop.val() & self.scans.has_head.val();
        Signals::link(self.scans.head.point.val(), &mut self.bands.starting);
        self.bands.is_right.next = self.scans.head.op.side.val().any();
        if self.bands.start.val() {
            Signals::link(self.scans.head.op.val(), &mut self.current);
        }

        // Read a line, and compare. The row itself is stored with its first line.
        self.bands.first_read.next = self.counter.moves.val() & self.counter.is_first.val();
        self.moving[0].next = self.counter.moves.val();
        if self.counter.moves.val() {
            self.reading[0].next = self.counter.occupied.val();
            Signals::link(self.current.val(), &mut self.lines[0].op);
            self.lines[0].first_line.next = self.counter.is_first.val();
            self.lines[0].number.next = self.counter.line.val();
        }
        for i in 0..self.groups.len() {
            self.groups[i].first_lane.next = (i * self._group_lanes).into();
            self.groups[i].write.next = self.bands.first_read.val() & (self.current.action.val() == Action::Insert);
            self.groups[i].write_place.next = self.current.place.val();
            Signals::link(self.bands.scanning.val(), &mut self.groups[i].point);
            self.groups[i].read.next = self.counter.moves.val() & self.counter.occupied.val();
            self.groups[i].read_line.next = self.counter.line.val();
            Signals::link(self.bands.region.val(), &mut self.groups[i].region);
            self.groups[i].from_lane.next = self.counter.from_lane.val();
            self.groups[i].to_lane.next = self.counter.to_lane.val();
            if self.reading[1].val() {
                self.exit_fifo.data.groups[i].next = self.groups[i].hits.val();
            }
            if self.exit_fifo.data.groups[i].val().any() {
                self.any_hit.next = true;
            }
        }
        self.moving[1].next = self.moving[0].val();
        if self.moving[0].val() {
            self.reading[1].next = self.reading[0].val();
            Signals::link(self.lines[0].val(), &mut self.lines[1]);
        }

        // A later line with no partner ends here.
        Signals::link(self.lines[1].val(), &mut self.exit_fifo.data.line);
        self.exit_fifo.reserve.next = self.counter.moves.val();
        self.exit_fifo.push.next = self.moving[1].val() & (self.lines[1].first_line.val() | self.any_hit.val());
        self.exit_fifo.cancel.next = self.moving[1].val() & !self.exit_fifo.push.val();
        self.exit_fifo.pop.next = self.pop.val();
        self.has_hits.next = self.exit_fifo.has_head.val();
        Signals::link(self.exit_fifo.head.val(), &mut self.hits);

        self.counter.clear.next = self.clear.val();
        self.scans.clear.next = self.clear.val();
        self.exit_fifo.clear.next = self.clear.val();
        if self.clear.val() {
            self.moving[0].next = false;
            self.moving[1].next = false;
        }
    }
}
