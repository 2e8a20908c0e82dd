//! Goes through a key's buckets, side by side.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::{CHAINS, NUMBER_BITS, POINTER_BITS};
use weir_rtl::prelude::*;

use super::bucket_fetch::{BucketStep, LINES, wide_side};
use super::job::{DEPTH, Extent, number, pointers};
use crate::memory::{beat, lane_offsets};

bundle! {
    /// What a job does on one side.
    pub struct Visit<R>(engine: &Engine) {
        side: Word<R> = engine.side_bits(),
        /// That side's rows.
        extent: Extent<R>,
        /// Its row is stored there, with `number` and at `place`.
        stores: Flag<R>,
        number: Word<R> = number(),
        place: Word<R> = number(),
        /// It looks for partners there.
        probes: Flag<R>,
        /// It has done so on all sides.
        ends: Flag<R>,
        /// There is a bucket, in this quarter of this beat.
        has_bucket: Flag<R>,
        beat: Word<R> = number(),
        quarter: Word<R> = 2,
        /// Once the row is stored it has `pointers`, and that row's chain goes on at `older`.
        pointers: Vec<Word<R>> = pointers(),
        older: Word<R> = POINTER_BITS,
    }
}

module! {
    /// Turns each step into visits: four if it has buckets, and else two. A pointer that is to no row of its side now is
    /// shown as null. Memory may start as garbage: a row that such a pointer leads to has another key.
    ///
    /// A visit a cycle, with a latency of 3. Costs the cache, a FIFO of beats, and four subtractors and comparators.
    pub struct BucketCache(engine: &Engine) {
        /// Forgets all steps and rows.
        pub clear: Flag<In>,
        pub last_side: Word<In> = engine.side_bits(),
        /// There is a place for `step`, and it takes that.
        pub has_room: Flag<Out>,
        pub push: Flag<In>,
        pub step: BucketStep<In> = BucketStep::new(engine),
        /// `data` is the beat of the oldest step that has missed.
        pub arrives: Flag<In>,
        pub data: Vec<Word<In>> = beat(),
        /// `visit` is steady until it is `done`.
        pub valid: Flag<Out>,
        pub visit: Visit<Out> = Visit::new(engine),
        pub done: Flag<In>,

        steps: Fifo<BucketStep<In>, BucketStep<Out>> = Fifo::new(DEPTH, BucketStep::new(engine), BucketStep::new(engine)),
        fills: Fifo<Vec<Word<In>>, Vec<Word<Out>>> = Fifo::new(DEPTH, beat(), beat()),
        cache: Memory<Vec<Word<In>>, Vec<Word<Out>>> = Memory::distributed(4 * LINES, pointers(), pointers()),
        extents: Memory<Extent<In>, Extent<Out>> = Memory::distributed(engine.join_ways, Extent::new(), Extent::new()),
        has_rows: Vec<Flag<Control>> = many(engine.join_ways, |_| Flag::default()),
        quarter: Word<Control> = 2,
        side: Word<Local> = wide_side(engine),
        is_own: Flag<Local>,
        is_last: Flag<Local>,
        halves: Vec<Word<Local>> = many(2, |_| Word::new(64)),
        advances: Flag<Local>,
        moves: Flag<Local>,
        /// Its bucket is as it was read. The next stage's has its live pointers marked.
        read_valid: Flag<Control>,
        read: Visit<Reg> = Visit::new(engine),
        judged_valid: Flag<Control>,
        judged: Visit<Reg> = Visit::new(engine),
        numbers: Vec<Word<Local>> = many(CHAINS, |_| number()),
        is_live: Vec<Flag<Reg>> = many(CHAINS, |_| Flag::default()),
        live: Vec<Word<Local>> = pointers(),
        points: Word<Fixed> = Word::fixed(POINTER_BITS, 1 << NUMBER_BITS),
        _chains: usize = CHAINS,
        _offsets: Vec<usize> = lane_offsets(CHAINS),
        _points: usize = NUMBER_BITS as usize,
    }
}

impl Logic for BucketCache {
    #[hdl_gen]
    fn update(&mut self) {
        self.steps.clear.next = self.clear.val();
        self.has_room.next = !self.steps.full.val();
        self.steps.push.next = self.push.val();
        Signals::link(self.step.val(), &mut self.steps.push_data);
        self.fills.clear.next = self.clear.val();
        self.fills.push.next = self.arrives.val();
        Signals::link(self.data.val(), &mut self.fills.push_data);

        self.advances.next = !self.judged_valid.val() | self.done.val();
        self.moves.next = self.advances.val()
            & self.steps.has_head.val()
            & (self.fills.has_head.val() | !self.steps.head.misses.val());
        self.steps.pop.next = self.moves.val() & self.is_last.val();
        self.is_last.next = self.quarter.val().all() | (self.quarter.val().any() & !self.steps.head.has_buckets.val());
        self.fills.pop.next = self.steps.pop.val() & self.steps.head.misses.val();
        self.quarter.next = self.quarter.val() + self.moves.val();
        if self.steps.pop.val() | self.clear.val() {
            self.quarter.next = 0.into();
        }

        // Each side's extent is as its latest job has left it.
        self.side.next = self.steps.head.first_side.val() ^ self.quarter.val();
        self.is_own.next = self.side.val() == self.steps.head.logged.job.side.val();
        self.extents.read_address.next = self.side.val();
        self.extents.write.next = self.steps.pop.val();
        self.extents.write_address.next = self.steps.head.logged.job.side.val();
        self.extents.write_data.oldest.next = self.steps.head.logged.extent.oldest.val();
        self.extents.write_data.rows.next =
            self.steps.head.logged.extent.rows.val() + self.steps.head.logged.job.stores.val();
        for i in 0..self.has_rows.len() {
            self.has_rows[i].next = !self.clear.val()
                & (self.has_rows[i].val() | (self.extents.write.val() & (self.extents.write_address.val() == i)));
        }
        self.cache.read_address.next = (self.steps.head.beat.val() << 2) | self.quarter.val();
        for i in 0..4 {
            if (i == 0) | (self.quarter.val() == i) {
                self.halves[0].next = self.fills.head[2 * i].val();
                self.halves[1].next = self.fills.head[2 * i + 1].val();
            }
        }
        if self.advances.val() {
            self.read_valid.next = self.moves.val();
            self.judged_valid.next = self.read_valid.val();
            Signals::link(self.read.val(), &mut self.judged);
            self.read.side.next = self.side.val();
            Signals::link(self.extents.read_data.val(), &mut self.read.extent);
            if self.is_own.val() {
                Signals::link(self.steps.head.logged.extent.val(), &mut self.read.extent);
            } else if !self.has_rows[self.side.val().index()].val() {
                self.read.extent.rows.next = 0.into();
            }
            self.read.stores.next = self.is_own.val() & self.steps.head.logged.job.stores.val();
            self.read.number.next = self.steps.head.logged.number.val();
            self.read.place.next = self.steps.head.logged.place.val();
            self.read.probes.next = !self.is_own.val()
                & (self.side.val() <= self.last_side.val())
                & self.steps.head.logged.job.probes.val();
            self.read.ends.next =
                self.is_last.val() & self.steps.head.is_last.val() & self.steps.head.logged.job.probes.val();
            self.read.has_bucket.next = self.steps.head.has_buckets.val();
            self.read.beat.next = self.steps.head.beat.val();
            self.read.quarter.next = self.quarter.val();
            for i in 0..self._chains {
                self.read.pointers[i].next = self.cache.read_data[i].val();
                if self.steps.head.misses.val() {
                    self.read.pointers[i].next = self.halves[i / 2].val() >> self._offsets[i];
                }
                self.is_live[i].next = self.read.pointers[i].val().get_bit(self._points)
                    & ((self.numbers[i].val() - self.read.extent.oldest.val()) < self.read.extent.rows.val());
            }
        }

        // A row that is stored becomes its bucket's newest, and the oldest pointer moves into that row.
        self.valid.next = self.judged_valid.val();
        Signals::link(self.judged.val(), &mut self.visit);
        for i in 0..self._chains {
            self.numbers[i].next = self.read.pointers[i].val();
            self.live[i].next = self.judged.pointers[i].val().replace_bit(self._points, self.is_live[i].val());
            self.visit.pointers[i].next = self.live[i].val();
        }
        self.visit.older.next = self.live[self._chains - 1].val();
        Signals::link(self.judged.pointers.val(), &mut self.cache.write_data);
        if self.judged.stores.val() {
            self.visit.pointers[0].next = self.judged.number.val() | self.points.val();
            for i in 1..self._chains {
                self.visit.pointers[i].next = self.live[i - 1].val();
            }
            Signals::link(self.visit.pointers.val(), &mut self.cache.write_data);
        }
        self.cache.write.next = self.judged_valid.val() & self.judged.has_bucket.val();
        self.cache.write_address.next = (self.judged.beat.val() << 2) | self.judged.quarter.val();
        if self.clear.val() {
            self.read_valid.next = false;
            self.judged_valid.next = false;
        }
    }
}
