//! Finds the partners of rows that have no key, after CellJoin.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_bitstreams::memory::SCAN_ROWS;
use weir_rtl::prelude::*;

use super::batch_compare::BatchCompare;
use super::column_buffer::{LINE_ROW_BITS, line};
use super::column_reads::ColumnReads;
use super::hit_list::HitList;
use super::job::{Extent, Partner, Reply, RowRead, number};
use super::probe_queue::{Probe, ProbeQueue};
use crate::fabric::Bus;
use crate::memory::beat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    Idle,
    /// Takes the waiting rows of the oldest's side into a batch.
    Gather,
    Start,
    Scan,
    /// Sends the oldest row's partners.
    Replay,
    End,
}

module! {
    /// When a row's turn comes, the rows of its side that already wait share its scan, and have their partners at hand
    /// when theirs does. None waits for others. If the hits are too many to keep, the first row goes on alone.
    ///
    /// A scan takes a cycle for every 8 rows of the window, and two trips to memory. Costs a [`BatchCompare`].
    pub struct ColumnScan(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all probes.
        pub clear: Flag<In>,
        /// The ports of its [`ProbeQueue`].
        pub has_room: Flag<Out>,
        pub push: Flag<In>,
        pub probe: Probe<In> = Probe::new(engine),
        pub scans_right: Flag<In>,
        /// The ports of its [`ColumnReads`], and the line that arrives.
        pub read: RowRead<Out> = RowRead::new(engine),
        pub reply: Reply<In>,
        pub data: Vec<Word<In>> = beat(),
        pub holds: Flag<Out>,
        pub is_settled: Flag<In>,
        pub partner: Partner<Out> = Partner::new(engine),
        pub ready: Flag<In>,

        queue: ProbeQueue = ProbeQueue::new(engine),
        reads: ColumnReads = ColumnReads::new(engine),
        compare: BatchCompare = BatchCompare::new(engine),
        hits: HitList = HitList::new(engine),
        state: Choice<Control, State>,
        /// The side that is scanned.
        side: Word<Reg> = 1,
        extent: Extent<Reg>,
        first: Word<Reg> = line(),
        /// The extent of the batch's last row.
        reach: Extent<Reg>,
        newest: Word<Reg> = number(),
        comparing: Vec<Flag<Control>> = many(2, |_| Flag::default()),
        compared: Vec<Word<Reg>> = many(2, |_| line()),
        _batch: usize = SCAN_ROWS,
        _row_bits: usize = LINE_ROW_BITS,
    }
}

impl Logic for ColumnScan {
    #[hdl_gen]
    fn update(&mut self) {
        self.queue.clear.next = self.clear.val();
        self.has_room.next = self.queue.has_room.val();
        self.queue.push.next = self.push.val();
        Signals::link(self.probe.val(), &mut self.queue.entry);
        self.queue.entry_scans_right.next = self.scans_right.val();

        self.reads.clear.next = self.clear.val();
        self.reads.first.next = self.first.val();
        self.newest.next = self.reach.oldest.val() + self.reach.rows.val() - 1;
        self.reads.last.next = self.newest.val() >> self._row_bits;
        self.reads.stops.next = self.hits.has_dropped.val();
        Signals::link(self.reads.read.val(), &mut self.read);
        self.read.side.next = self.side.val();
        Signals::link(self.reply.val(), &mut self.reads.reply);
        self.holds.next = self.reads.holds.val();
        self.reads.is_settled.next = self.is_settled.val();

        Signals::link(self.bus.val(), &mut self.compare.bus);
        self.compare.position.next = self.queue.batch.val();
        Signals::link(self.queue.probe.point.val(), &mut self.compare.point);
        self.compare.is_right.next = !self.side.val().any();
        self.compare.rows.next = self.queue.batch.val();
        self.compare.valid.next = self.reply.arrives.val();
        Signals::link(self.data.val(), &mut self.compare.data);
        self.comparing[0].next = self.reply.arrives.val() & !self.clear.val();
        self.comparing[1].next = self.comparing[0].val() & !self.clear.val();
        self.compared[0].next = self.reads.arriving.val();
        self.compared[1].next = self.compared[0].val();

        self.hits.clear.next = self.clear.val();
        self.hits.is_right.next = self.side.val().any();
        self.hits.empties.next = self.reads.starts.val();
        self.hits.valid.next = self.comparing[1].val();
        self.hits.entry.line.next = self.compared[1].val();
        Signals::link(self.compare.hits.val(), &mut self.hits.entry.masks);
        self.hits.position.next = self.queue.served.val();
        Signals::link(self.extent.val(), &mut self.hits.extent);
        self.hits.ready.next = self.ready.val();
        self.partner.valid.next = self.hits.has_hit.val() | self.partner.ends.val();
        self.partner.side.next = self.side.val();
        self.partner.number.next = self.hits.number.val();
        self.partner.emits.next = true;

        match self.state.val() {
            State::Idle => {
                self.side.next = self.queue.scans_right.val().into();
                Signals::link(self.queue.probe.extent.val(), &mut self.extent);
                if self.queue.has_head.val() {
                    self.state.next = State::Gather;
                }
            }
            State::Gather => {
                self.queue.looks_ahead.next = true;
                self.first.next = self.extent.oldest.val() >> self._row_bits;
                if self.queue.served.val().any() {
                    self.hits.replays.next = true;
                    self.state.next = State::Replay;
                } else if self.queue.has_probe.val() & (self.queue.batch.val() != self._batch) {
                    self.compare.load.next = true;
                    Signals::link(self.queue.probe.extent.val(), &mut self.reach);
                    self.queue.joins_batch.next = true;
                } else {
                    self.state.next = State::Start;
                }
            }
            State::Start => {
                self.reads.starts.next = true;
                self.state.next = State::Scan;
            }
            State::Scan => {
                if !self.reads.busy.val() & !self.comparing[0].val() & !self.comparing[1].val() {
                    self.hits.replays.next = true;
                    self.state.next = State::Replay;
                }
            }
            State::Replay => {
                if !self.hits.busy.val() & self.hits.has_dropped.val() {
                    self.first.next = self.hits.dropped.val();
                    self.queue.goes_alone.next = true;
                    self.state.next = State::Start;
                } else if !self.hits.busy.val() {
                    self.state.next = State::End;
                }
            }
            State::End => {
                self.partner.ends.next = true;
                self.queue.pop.next = self.ready.val();
                if self.ready.val() {
                    self.state.next = State::Idle;
                }
            }
        }
        if self.clear.val() {
            self.state.next = State::Idle;
        }
    }
}
