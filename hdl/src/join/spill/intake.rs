//! From a job to its writes, and its leads for the search.

use weir_bitstreams::Engine;
use weir_bitstreams::memory::BUCKET_BITS;
use weir_bitstreams::settings::Joining;
use weir_rtl::prelude::*;

use super::super::compare::Point;
use super::super::issue::Issued;
use super::super::record::Record;
use super::batch_compare::PointPacker;
use super::bucket_cache::BucketCache;
use super::bucket_fetch::BucketFetch;
use super::job::{DEPTH, Job, Reply, RowRead};
use super::page_slot::NewPage;
use super::row_log::{HashedJob, RowLog};
use super::writer::{FromSearch, NOTE_BITS, ToSearch, Writer};
use crate::fabric::{Bus, settings};
use crate::keys::HASH_CYCLES;
use crate::memory::{BeatWrite, beat};
use crate::probes::{Gauge, field_path};

settings! { IntakeSettings(Joining) { words: last_side; flags: keyed; } }

bundle! {
    /// A row on its way to memory. Without a key, its `word` is the one for the column.
    struct Unwritten<R>(engine: &Engine) {
        word: Word<R> = 64,
        has_no_key: Flag<R>,
        record: Record<R> = Record::new(engine),
        deadline: Word<R> = engine.width(),
    }
}

module! {
    /// Queues each job, stores its row, and says which rows of the other sides it must search.
    ///
    /// A job takes 2 cycles, or with a key about 6, and 4 more for each further four sides. Costs its four stages, and a
    /// FIFO of rows.
    pub struct Intake(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all jobs and rows.
        pub clear: Flag<In>,
        /// A job may come in the next cycle, with its row and that row's point.
        pub has_room: Flag<Out>,
        pub job: Job<In> = Job::new(engine),
        pub issued: Issued<In> = Issued::new(engine),
        pub point: Point<In> = Point::new(engine),
        /// That of the key of the job [`HASH_CYCLES`] ago.
        pub hash: Word<In> = BUCKET_BITS,
        /// The ports of its [`RowLog`].
        pub probe_ends: Flag<In>,
        pub new_page: NewPage<Out>,
        /// Reads buckets.
        pub read: RowRead<Out> = RowRead::new(engine),
        pub reply: Reply<In>,
        pub data: Vec<Word<In>> = beat(),
        /// The ports of its [`Writer`].
        pub to_search: ToSearch<Out> = ToSearch::new(engine),
        pub from_search: FromSearch<In>,
        pub write: BeatWrite<Out>,
        pub write_note: Word<Out> = NOTE_BITS,
        pub write_ready: Flag<In>,
        pub written: Flag<In>,
        pub written_note: Word<In> = NOTE_BITS,
        /// For each of two sides: the write of its next row is answered.
        pub is_written: Vec<Flag<Out>> = many(2, |_| Flag::default()),

        settings: IntakeSettings = IntakeSettings::new(&Joining::new(engine)),
        hashing: Vec<Job<Control>> = many(HASH_CYCLES, |_| Job::new(engine)),
        jobs: Fifo<HashedJob<In>, HashedJob<Out>> = Fifo::new(DEPTH, HashedJob::new(engine), HashedJob::new(engine)),
        operands: PointPacker = PointPacker::new(engine),
        rows: Fifo<Unwritten<In>, Unwritten<Out>> = Fifo::new(DEPTH, Unwritten::new(engine), Unwritten::new(engine)),
        log: RowLog = RowLog::new(engine),
        fetch: BucketFetch = BucketFetch::new(engine),
        cache: BucketCache = BucketCache::new(engine),
        writer: Writer = Writer::new(engine),
        _part: usize = Joining::PART,
        _hashed: usize = HASH_CYCLES - 1,
        _most_jobs: usize = DEPTH - HASH_CYCLES - 1,
        _most_rows: usize = DEPTH - 1,
    }
}

impl Intake {
    pub fn gauge() -> Gauge {
        RowLog::gauge().within(&field_path!(Intake => log))
    }
}

impl Logic for Intake {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        self.has_room.next = (self.jobs.level.val() < self._most_jobs) & (self.rows.level.val() < self._most_rows);
        Signals::link(self.job.val(), &mut self.hashing[0]);
        for i in 1..self.hashing.len() {
            Signals::link(self.hashing[i - 1].val(), &mut self.hashing[i]);
        }
        for i in 0..self.hashing.len() {
            if self.clear.val() {
                self.hashing[i].stores.next = false;
                self.hashing[i].probes.next = false;
                self.hashing[i].expires.next = false;
            }
        }
        self.jobs.clear.next = self.clear.val();
        self.jobs.push.next = self.hashing[self._hashed].stores.val()
            | self.hashing[self._hashed].probes.val()
            | self.hashing[self._hashed].expires.val();
        Signals::link(self.hashing[self._hashed].val(), &mut self.jobs.push_data.job);
        self.jobs.push_data.hash.next = self.hash.val();
        self.jobs.pop.next = self.log.pop.val();

        Signals::link(self.point.val(), &mut self.operands.point);
        self.rows.clear.next = self.clear.val();
        self.rows.push.next = self.job.stores.val();
        self.rows.push_data.word.next = self.operands.word.val();
        if self.settings.keyed.val() {
            self.rows.push_data.word.next = self.issued.operands[0].value.val();
        }
        self.rows.push_data.has_no_key.next = self.job.has_no_key.val();
        Signals::link(self.issued.record.val(), &mut self.rows.push_data.record);
        self.rows.push_data.deadline.next = self.issued.deadline.val();
        self.rows.pop.next = self.writer.done.val() & self.cache.visit.stores.val();

        Signals::link(self.bus.val(), &mut self.log.bus);
        self.log.clear.next = self.clear.val();
        self.log.has_entry.next = self.jobs.has_head.val();
        Signals::link(self.jobs.head.val(), &mut self.log.entry);
        self.log.ready.next = self.fetch.ready.val();
        self.log.probe_ends.next = self.probe_ends.val();
        Signals::link(self.log.new_page.val(), &mut self.new_page);

        Signals::link(self.bus.val(), &mut self.fetch.bus);
        self.fetch.clear.next = self.clear.val();
        self.fetch.keyed.next = self.settings.keyed.val();
        self.fetch.valid.next = self.log.valid.val();
        Signals::link(self.log.exit.val(), &mut self.fetch.entry);
        self.fetch.hash.next = self.log.hash.val();
        self.fetch.has_room.next = self.cache.has_room.val();
        Signals::link(self.fetch.read.val(), &mut self.read);
        Signals::link(self.reply.val(), &mut self.fetch.reply);
        self.fetch.is_written.next = self.written.val() & self.written_note.val().get_bit(2);

        self.cache.clear.next = self.clear.val();
        self.cache.last_side.next = self.settings.last_side.val();
        self.cache.push.next = self.fetch.push.val();
        Signals::link(self.fetch.step.val(), &mut self.cache.step);
        self.cache.arrives.next = self.reply.arrives.val();
        Signals::link(self.data.val(), &mut self.cache.data);
        self.cache.done.next = self.writer.done.val();

        Signals::link(self.bus.val(), &mut self.writer.bus);
        self.writer.clear.next = self.clear.val();
        self.writer.keyed.next = self.settings.keyed.val();
        self.writer.valid.next = self.cache.valid.val();
        Signals::link(self.cache.visit.val(), &mut self.writer.visit);
        self.writer.row.head.key.next = self.rows.head.word.val();
        self.writer.row.head.has_no_key.next = self.rows.head.has_no_key.val();
        Signals::link(self.rows.head.record.val(), &mut self.writer.row.record);
        self.writer.row.deadline.next = self.rows.head.deadline.val();
        self.writer.operands.next = self.rows.head.word.val();
        Signals::link(self.writer.to_search.val(), &mut self.to_search);
        Signals::link(self.from_search.val(), &mut self.writer.from_search);
        Signals::link(self.writer.write.val(), &mut self.write);
        self.write_note.next = self.writer.note.val();
        self.writer.write_ready.next = self.write_ready.val();
        self.writer.written.next = self.written.val();
        self.writer.written_note.next = self.written_note.val();
        for i in 0..2 {
            self.is_written[i].next = self.written.val() & self.written_note.val().get_bit(i);
        }
    }
}
