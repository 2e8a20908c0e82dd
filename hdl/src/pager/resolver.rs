//! The last stage of a search in memory.

use strum::VariantArray;
use weir_bitstreams::memory::{CONTEXT_BITS, POINTER_BITS};
use weir_rtl::prelude::*;

use super::entry::{Search, TableRead, nothing};

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    /// Waits for a key in memory, and for its first candidate.
    Idle,
    /// With `Decide`: sees whether the candidate is the key.
    Compare,
    Decide,
    /// With `Await`: reads the bucket or an entry.
    Ask,
    Await,
    /// Sees whether the bucket points at an entry.
    Check,
    /// The key is not there, and is added unless it was only looked for.
    Absent,
    /// Waits for a place in the next stage.
    Done,
}

module! {
    /// Finds the entry of a search's key. It walks the bucket's list, whose newest entry has been fetched, and has a new
    /// key added. A bucket is empty unless it points at an entry that names it, so memory need not start clean. A
    /// deferred search takes its answer from the earlier one if that had the same key, and otherwise starts anew.
    ///
    /// About 4 cycles for a key, and a trip to memory for each further entry. Costs two registers of a pointer.
    pub struct Resolver {
        /// Abandons the search.
        pub clear: Flag<In>,
        /// `search` waits, and its key is in memory.
        pub valid: Flag<In>,
        pub search: Search<In>,
        /// It is over once the next stage `has_room`. `number` is then its key's entry, or points to nothing.
        pub has_room: Flag<In>,
        pub ends: Flag<Out>,
        pub number: Word<Out> = POINTER_BITS,
        /// With `ends`: that entry has just been added.
        pub is_new: Flag<Out>,

        /// The ports of its [`Candidate`](super::candidate::Candidate).
        pub recalls: Flag<Out>,
        pub takes_fetched: Flag<Out>,
        pub takes_arrival: Flag<Out>,
        pub older: Word<In> = POINTER_BITS,
        pub has_bucket: Flag<In>,
        pub has_key: Flag<In>,
        /// The entry that an earlier stage has asked for is there.
        pub has_fetched: Flag<In>,

        pub read: TableRead<Out>,
        pub read_ready: Flag<In>,
        /// What it has read is there. If that is the bucket, it is `pointer`.
        pub arrives: Flag<In>,
        pub pointer: Word<In> = POINTER_BITS,
        /// The entries of the search's share, and whether there is room for no more.
        pub count: Word<In> = CONTEXT_BITS,
        pub is_full: Flag<In>,
        /// All writes are answered.
        pub is_settled: Flag<In>,
        /// Has the key added, ahead of the bucket's `newest` entry.
        pub inserts: Flag<Out>,
        pub newest: Word<Out> = POINTER_BITS,
        pub inserted: Flag<In>,

        state: Choice<Control, State>,
        is_recalled: Flag<Reg>,
        /// The candidate's entry, or the bucket that is to be read.
        at: Word<Reg> = POINTER_BITS,
        wants_entry: Flag<Reg>,
        first: Word<Reg> = POINTER_BITS,
        has_added: Flag<Reg>,
        nothing: Word<Fixed> = nothing(),
    }
}

impl Logic for Resolver {
    #[hdl_gen]
    fn update(&mut self) {
        self.read.share.next = self.search.request.share.val();
        self.read.is_entry.next = self.wants_entry.val();
        self.read.number.next = self.at.val();
        self.number.next = self.at.val();
        self.newest.next = self.first.val();
        self.is_new.next = self.has_added.val();

        match self.state.val() {
            State::Idle => {
                self.recalls.next = self.valid.val() & self.search.is_deferred.val();
                self.takes_fetched.next = self.valid.val() & self.search.is_fetched.val() & self.has_fetched.val();
                self.is_recalled.next = self.search.is_deferred.val();
                self.has_added.next = false;
                self.at.next = self.search.newest.val();
                self.first.next = self.search.newest.val();
                if self.recalls.val() | self.takes_fetched.val() {
                    self.state.next = State::Compare;
                } else if self.valid.val() & !self.search.is_fetched.val() {
                    self.first.next = self.nothing.val();
                    self.state.next = State::Absent;
                }
            }
            State::Compare => self.state.next = State::Decide,
            State::Decide => {
                self.is_recalled.next = false;
                self.wants_entry.next = !self.is_recalled.val();
                self.state.next = State::Ask;
                if self.is_recalled.val() {
                    self.at.next = self.search.request.bucket.val();
                    if self.has_bucket.val()
                        & self.has_key.val()
                        & (!self.older.val().all() | !self.search.request.finding.known.val())
                    {
                        self.at.next = self.older.val();
                        self.state.next = State::Done;
                    }
                } else if !self.has_bucket.val() {
                    self.first.next = self.nothing.val();
                    self.state.next = State::Absent;
                } else if self.has_key.val() {
                    self.state.next = State::Done;
                } else if self.older.val().all() {
                    self.state.next = State::Absent;
                } else {
                    self.at.next = self.older.val();
                }
            }
            State::Ask => {
                // Only a deferred search can meet a write that has no answer, and that starts with the bucket.
                self.read.valid.next = self.is_settled.val() | self.wants_entry.val();
                if self.read.valid.val() & self.read_ready.val() {
                    self.state.next = State::Await;
                }
            }
            State::Await => {
                self.takes_arrival.next = self.arrives.val() & self.wants_entry.val();
                if self.takes_arrival.val() {
                    self.state.next = State::Compare;
                } else if self.arrives.val() {
                    self.at.next = self.pointer.val();
                    self.first.next = self.pointer.val();
                    self.state.next = State::Check;
                }
            }
            State::Check => {
                self.wants_entry.next = true;
                self.state.next = State::Ask;
                if self.at.val() >= self.count.val() {
                    self.first.next = self.nothing.val();
                    self.state.next = State::Absent;
                }
            }
            State::Absent => {
                self.inserts.next = self.search.request.finding.known.val() & !self.is_full.val();
                self.has_added.next = self.inserts.val();
                self.at.next = self.count.val();
                if !self.inserts.val() {
                    self.at.next = self.nothing.val();
                }
                if self.inserted.val() | !self.inserts.val() {
                    self.state.next = State::Done;
                }
            }
            State::Done => {
                self.ends.next = self.has_room.val();
                if self.has_room.val() {
                    self.state.next = State::Idle;
                }
            }
        }
        if self.clear.val() {
            self.state.next = State::Idle;
        }
    }
}
