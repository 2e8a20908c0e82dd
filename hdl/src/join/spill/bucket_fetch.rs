//! Asks for a key's buckets, unless they are in the cache.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_bitstreams::memory::BUCKET_BITS;
use weir_bitstreams::settings::JoinSpill;
use weir_rtl::prelude::*;

use super::job::{Reply, RowRead, number};
use super::row_log::Logged;
use crate::fabric::{Bus, settings};
use crate::memory::{Tickets, ticket};

/// The beats of buckets that the cache holds. LUT RAM is no cheaper with fewer.
pub const LINES: usize = 16;
/// The places in the table of the latest tickets, by some bits of a beat's number: half a block RAM.
const TICKET_PLACES: usize = 1024;

settings! { BucketSettings(JoinSpill) { words: side_bits, last_bucket; } }

pub fn wide_side<R: Role>(engine: &Engine) -> Word<R> {
    Word::new(engine.side_bits().max(2))
}

bundle! {
    /// A job's work on one beat. A key's buckets of all sides lie together, four to a beat.
    pub struct BucketStep<R>(engine: &Engine) {
        logged: Logged<R> = Logged::new(engine),
        /// The job has a key, which is not NULL. Otherwise this is its only step, for its own side and then the other.
        has_buckets: Flag<R>,
        /// The beat's number, and whether it is being read.
        beat: Word<R> = number(),
        misses: Flag<R>,
        /// XORed with a quarter's number, this gives its side. That is past the last if the quarter is another key's.
        first_side: Word<R> = wide_side(engine),
        is_last: Flag<R>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    Idle,
    /// Looks the beat up in the cache, and finds its latest write.
    Look,
    /// Two cycles in which to see whether that is answered.
    Recall,
    Judge,
    Send,
}

module! {
    /// Makes a job's steps, and holds the tags of a direct-mapped, write-through cache of buckets. So rows of one key need
    /// not wait for each other's writes.
    ///
    /// A job without buckets takes 2 cycles. Any other takes 1, and 4 for each beat. Costs half a block RAM.
    pub struct BucketFetch(engine: &Engine) {
        pub bus: Bus<In>,
        /// Empties the cache.
        pub clear: Flag<In>,
        pub keyed: Flag<In>,
        /// `entry` is taken if it is `ready`.
        pub valid: Flag<In>,
        pub entry: Logged<In> = Logged::new(engine),
        pub hash: Word<In> = BUCKET_BITS,
        pub ready: Flag<Out>,
        /// There is a place for `step`, and it takes that.
        pub has_room: Flag<In>,
        pub push: Flag<Out>,
        pub step: BucketStep<Out> = BucketStep::new(engine),
        pub read: RowRead<Out> = RowRead::new(engine),
        pub reply: Reply<In>,
        /// The oldest write of a bucket is answered.
        pub is_written: Flag<In>,

        settings: BucketSettings = BucketSettings::new(&JoinSpill::new(engine)),
        state: Choice<Control, State>,
        current: BucketStep<Reg> = BucketStep::new(engine),
        bucket: Word<Local> = number(),
        first: Word<Local> = number(),
        sides: Word<Local> = engine.side_bits() + 2,
        tags: Memory<Word<In>, Word<Out>> = Memory::distributed(LINES, number(), number()),
        filled: Word<Control> = LINES as u32,
        line: Word<Local> = address_bits(LINES),
        latest: Memory<Word<In>, Word<Out>> = Memory::block(TICKET_PLACES, ticket(), ticket()),
        awaited: Word<Reg> = ticket(),
        tickets: Tickets,
        _part: usize = JoinSpill::PART,
    }
}

impl Logic for BucketFetch {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.settings.bus);
        self.settings.part.next = self._part.into();
        self.bucket.next = self.hash.val() & self.settings.last_bucket.val();
        self.first.next = self.bucket.val() << self.settings.side_bits.val();
        self.sides.next = self.current.first_side.val();
        self.line.next = self.current.beat.val();
        self.tags.read_address.next = self.line.val();
        self.tags.write_address.next = self.line.val();
        self.tags.write_data.next = self.current.beat.val();
        self.latest.read_address.next = self.current.beat.val();
        self.latest.write.next = self.tickets.requests.val();
        self.latest.write_address.next = self.current.beat.val();
        self.latest.write_data.next = self.tickets.latest.val() + 1;
        self.tickets.clear.next = self.clear.val();
        self.tickets.answers.next = self.is_written.val();
        self.tickets.asked.next = self.awaited.val();
        self.read.number.next = self.current.beat.val();
        Signals::link(self.current.val(), &mut self.step);

        match self.state.val() {
            State::Idle => self.ready.next = true,
            State::Look => {
                self.current.misses.next = !self.filled.val().get_bit(self.line.val().index())
                    | (self.tags.read_data.val() != self.current.beat.val());
                self.current.is_last.next = (((self.sides.val() | 3) + 1) >> self.settings.side_bits.val()).any();
                self.latest.read.next = true;
                self.tags.write.next = true;
                self.filled.next = self.filled.val().replace_bit(self.line.val().index(), true);
                self.state.next = State::Recall;
            }
            State::Recall => {
                self.awaited.next = self.latest.read_data.val();
                self.state.next = State::Judge;
            }
            State::Judge => self.state.next = State::Send,
            State::Send => {
                self.read.valid.next = self.has_room.val() & self.current.misses.val() & !self.tickets.is_pending.val();
                self.push.next = (self.read.valid.val() & self.reply.is_taken.val())
                    | (self.has_room.val() & !self.current.misses.val());
                self.tickets.requests.next = self.push.val()
                    & self.current.has_buckets.val()
                    & self.current.logged.job.stores.val()
                    & !((self.current.first_side.val() ^ self.current.logged.job.side.val()) >> 2).any();
                if self.push.val() {
                    self.current.beat.next = self.current.beat.val() + 1;
                    self.current.first_side.next = self.sides.val() + 4;
                    self.state.next = State::Look;
                    if self.current.is_last.val() {
                        self.state.next = State::Idle;
                    }
                }
            }
        }
        if self.valid.val() & self.ready.val() {
            Signals::link(self.entry.val(), &mut self.current.logged);
            self.current.beat.next = self.first.val() >> 2;
            self.current.misses.next = false;
            self.current.is_last.next = true;
            if self.keyed.val() & !self.entry.job.has_no_key.val() & !self.entry.job.expires.val() {
                self.current.has_buckets.next = true;
                self.current.first_side.next = self.first.val() & 3;
                self.state.next = State::Look;
            } else {
                self.current.has_buckets.next = false;
                self.current.first_side.next = self.entry.job.side.val();
                self.state.next = State::Send;
            }
        }
        if self.clear.val() {
            self.state.next = State::Idle;
            self.filled.next = 0.into();
        }
    }
}
