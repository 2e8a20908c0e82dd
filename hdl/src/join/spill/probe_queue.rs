//! The rows that wait to scan a side's column.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::SCAN_ROWS;
use weir_rtl::prelude::*;

use super::super::compare::Point;
use super::job::{DEPTH, Extent};

bundle! {
    pub struct Probe<R>(engine: &Engine) {
        point: Point<R> = Point::new(engine),
        /// The rows that it must scan.
        extent: Extent<R>,
    }
}

module! {
    /// One queue, in which the probes of each of two sides can be read ahead and taken into a batch.
    ///
    /// A push and a pop a cycle. Costs LUT RAM for twice its depth.
    pub struct ProbeQueue(engine: &Engine) {
        /// Forgets all probes.
        pub clear: Flag<In>,
        /// There is a place for `entry`, and it takes that. It scans the right side, or else the left.
        pub has_room: Flag<Out>,
        pub push: Flag<In>,
        pub entry: Probe<In> = Probe::new(engine),
        pub entry_scans_right: Flag<In>,
        /// There is a probe, and the side that the oldest scans.
        pub has_head: Flag<Out>,
        pub scans_right: Flag<Out>,
        pub pop: Flag<In>,
        /// The rows in that side's batch, and those of them that have been popped. Both are 0 once all have.
        pub batch: Word<Out> = count_bits(SCAN_ROWS),
        pub served: Word<Out> = count_bits(SCAN_ROWS),
        /// The batch gains a row, or loses all but its first.
        pub joins_batch: Flag<In>,
        pub goes_alone: Flag<In>,
        /// `probe` is the next that could join the batch, if it `has_probe`. Otherwise it is the oldest.
        pub looks_ahead: Flag<In>,
        pub has_probe: Flag<Out>,
        pub probe: Probe<Out> = Probe::new(engine),

        order: Fifo<Flag<In>, Flag<Out>> = Fifo::new(DEPTH, Flag::default(), Flag::default()),
        probes: Memory<Probe<In>, Probe<Out>> = Memory::distributed(2 * DEPTH, Probe::new(engine), Probe::new(engine)),
        /// For each side: the probes that have come, and gone.
        pushed: Vec<Word<Control>> = many(2, |_| Word::new(count_bits(DEPTH))),
        popped: Vec<Word<Control>> = many(2, |_| Word::new(count_bits(DEPTH))),
        batches: Vec<Word<Control>> = many(2, |_| Word::new(count_bits(SCAN_ROWS))),
        turns: Vec<Word<Control>> = many(2, |_| Word::new(count_bits(SCAN_ROWS))),
        wanted: Word<Local> = count_bits(DEPTH),
        _side: usize = address_bits(DEPTH) as usize,
    }
}

impl Logic for ProbeQueue {
    #[hdl_gen]
    fn update(&mut self) {
        self.order.clear.next = self.clear.val();
        self.has_room.next = !self.order.full.val();
        self.order.push.next = self.push.val();
        self.order.push_data.next = self.entry_scans_right.val();
        self.order.pop.next = self.pop.val();
        self.has_head.next = self.order.has_head.val();
        self.scans_right.next = self.order.head.val();
        self.probes.write.next = self.push.val();
        Signals::link(self.entry.val(), &mut self.probes.write_data);
        self.probes.read_address.next = self.wanted.val().replace_bit(self._side, self.order.head.val());
        Signals::link(self.probes.read_data.val(), &mut self.probe);
        for i in 0..2 {
            if self.entry_scans_right.val() == (i == 1) {
                self.probes.write_address.next = self.pushed[i].val().replace_bit(self._side, i == 1);
                self.pushed[i].next = self.pushed[i].val() + self.push.val();
            }
            if self.order.head.val() == (i == 1) {
                self.wanted.next = self.popped[i].val();
                if self.looks_ahead.val() {
                    self.wanted.next = self.popped[i].val() + self.batches[i].val();
                }
                self.batch.next = self.batches[i].val();
                self.served.next = self.turns[i].val();
                self.batches[i].next = self.batches[i].val() + self.joins_batch.val();
                self.turns[i].next = self.turns[i].val() + self.pop.val();
                if self.goes_alone.val() {
                    self.batches[i].next = 1.into();
                } else if self.pop.val() & ((self.turns[i].val() + 1) == self.batches[i].val()) {
                    self.batches[i].next = 0.into();
                    self.turns[i].next = 0.into();
                }
                self.has_probe.next = self.wanted.val() != self.pushed[i].val();
                self.popped[i].next = self.popped[i].val() + self.pop.val();
            }
            if self.clear.val() {
                self.pushed[i].next = 0.into();
                self.popped[i].next = 0.into();
                self.batches[i].next = 0.into();
                self.turns[i].next = 0.into();
            }
        }
    }
}
