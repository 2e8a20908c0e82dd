//! The partial matches of all keys: a linked list for each, in one RAM.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::partial_match::{ListPosition, PartialMatch, VERSION_BITS};
use super::tails::{Appended, length};

use crate::probes::{Gauge, field_path};

bundle! {
    pub struct Pointer<R>(engine: &Engine) {
        /// It points somewhere. Otherwise the list ends.
        some: Flag<R>,
        address: Word<R> = address_bits(engine.partial_matches),
    }
}

bundle! {
    /// A key's context.
    pub struct List<R>(engine: &Engine) {
        first: Pointer<R> = Pointer::new(engine),
        /// The entries that follow those in the pool, and lie in memory.
        tail: Word<R> = length(engine),
        /// It has entries of either kind. The interlock has no time to work that out.
        has_entries: Flag<R>,
        /// That of the latest walk to have finished.
        version: Word<R> = VERSION_BITS,
    }
}

bundle! {
    pub struct Request<R>(engine: &Engine) {
        /// Reads the list of `context`.
        reads_list: Flag<R>,
        context: Word<R> = engine.context_bits(),
        /// Reads the entry at `address`.
        fetches: Flag<R>,
        address: Word<R> = address_bits(engine.partial_matches),
    }
}

bundle! {
    /// The list that was last looked at, and the entry that was last fetched.
    pub struct Answer<R>(engine: &Engine) {
        list: List<R> = List::new(engine),
        partial: PartialMatch<R> = PartialMatch::new(engine),
        /// The entry that follows `partial`.
        after: Pointer<R> = Pointer::new(engine),
    }
}

bundle! {
    /// One cycle's work on the list that is being rebuilt.
    pub struct Change<R>(engine: &Engine) {
        valid: Flag<R>,
        /// What is `stored` is freed, and the `last` makes the new list its context's.
        position: ListPosition<R> = ListPosition::new(engine),
        /// `partial` joins the end of the new list.
        appends: Flag<R>,
        partial: PartialMatch<R> = PartialMatch::new(engine),
    }
}

module! {
    /// Answers a [`Request`] a cycle later, and makes a [`Change`] in every cycle. Without `has_place` nothing is
    /// appended. Once an entry has found no place, it and the rest of its list go to memory. Places are freed and taken
    /// in the order of the changes, so stalls do not decide when it is full.
    ///
    /// Costs `partial_matches` entries and two pointers for each, and a pointer for each of `keys`, in block RAM. None
    /// is ever swept: a context counts only once a list has been written to it.
    pub struct Pool(engine: &Engine) {
        /// Frees all places.
        pub clear: Flag<In>,
        /// Reads, for the first half of the pipeline.
        pub request: Request<In> = Request::new(engine),
        /// Follows a request by a cycle, and is steady until the next.
        pub answer: Answer<Out> = Answer::new(engine),
        /// Writes, for the second half.
        pub change: Change<In> = Change::new(engine),
        /// There is a place for what `change` appends.
        pub has_place: Flag<Out>,
        /// That place, unless it is in memory.
        pub place: Pointer<Out> = Pointer::new(engine),

        /// No earlier change has appended to the new list.
        pub list_is_empty: Flag<Out>,
        /// The most entries that a list may have in memory, and that one may have gone there.
        pub room: Word<In> = length(engine),
        pub uses_memory: Flag<Out>,
        /// The last cycle's change has appended to memory.
        pub appended: Appended<Out> = Appended::new(engine),

        lists: Memory<List<In>, List<Out>> = Memory::block(engine.keys, List::new(engine), List::new(engine)),
        partials: Memory<PartialMatch<In>, PartialMatch<Out>> =
            Memory::block(engine.partial_matches, PartialMatch::new(engine), PartialMatch::new(engine)),
        links: Memory<Pointer<In>, Pointer<Out>> =
            Memory::block(engine.partial_matches, Pointer::new(engine), Pointer::new(engine)),

        /// The place freed last. It covers the cycle that `free` takes to show a push.
        spare: Pointer<Control> = Pointer::new(engine),
        free: Fifo<Word<In>, Word<Out>> = Fifo::new(
            engine.partial_matches,
            Word::new(address_bits(engine.partial_matches)),
            Word::new(address_bits(engine.partial_matches)),
        ),
        /// No place from this one on has been used yet.
        untouched: Word<Control> = count_bits(engine.partial_matches),

        is_free: Flag<Local>,
        appends: Flag<Local>,
        has_begun: Flag<Control> = Flag::default().rare(),
        /// The new list's entries in memory.
        spilled: Word<Control> = length(engine),
        has_spilled: Flag<Control>,
        spills: Flag<Local>,
        spilling: Flag<Control>,
        spill: Appended<Reg> = Appended::new(engine),
        first: Pointer<Control> = Pointer::new(engine),
        tail: Word<Reg> = address_bits(engine.partial_matches),
        /// A list's first entry needs no link to it, which leaves a cycle to end the list before.
        terminates: Flag<Control>,

        _places: usize = engine.partial_matches,
    }
}

impl Pool {
    /// The most places that have been in use at once, since a freed place is used again before an untouched one.
    pub fn gauge() -> Gauge {
        Gauge::new(field_path!(Pool => untouched))
    }
}

impl Logic for Pool {
    #[hdl_gen]
    fn update(&mut self) {
        self.lists.read.next = self.request.reads_list.val();
        self.lists.read_address.next = self.request.context.val();
        self.partials.read.next = self.request.fetches.val();
        self.partials.read_address.next = self.request.address.val();
        self.links.read.next = self.request.fetches.val();
        self.links.read_address.next = self.request.address.val();
        Signals::link(self.lists.read_data.val(), &mut self.answer.list);
        Signals::link(self.partials.read_data.val(), &mut self.answer.partial);
        Signals::link(self.links.read_data.val(), &mut self.answer.after);

        // A successor takes its parent's place, or else one that was freed, or else an untouched one.
        self.is_free.next = true;
        self.appends.next =
            self.change.valid.val() & self.change.appends.val() & self.is_free.val() & !self.has_spilled.val();
        self.free.push_data.next = self.spare.address.val();
        if self.change.position.stored.val() {
            self.place.address.next = self.change.position.address.val();
            if self.change.valid.val() & !self.appends.val() {
                self.free.push.next = self.spare.some.val();
                self.spare.some.next = true;
                self.spare.address.next = self.change.position.address.val();
            }
        } else if self.spare.some.val() {
            self.place.address.next = self.spare.address.val();
            self.spare.some.next = !self.appends.val();
        } else if self.free.has_head.val() {
            self.place.address.next = self.free.head.val();
            self.free.pop.next = self.appends.val();
        } else {
            self.place.address.next = self.untouched.val();
            self.is_free.next = self.untouched.val() != self._places;
            if self.appends.val() {
                self.untouched.next = self.untouched.val() + 1;
            }
        }

        self.has_begun.next =
            self.has_begun.val() | (self.room.val().any() & (self.untouched.val() >= self._places - 1));
        self.uses_memory.next = self.has_begun.val();
        self.has_place.next = self.is_free.val();
        if self.has_begun.val() & (self.has_spilled.val() | !self.is_free.val()) {
            self.has_place.next = self.spilled.val() != self.room.val();
            self.spills.next = self.change.valid.val() & self.change.appends.val() & self.has_place.val();
        }
        self.spilling.next = self.spills.val();
        self.lists.write_data.tail.next = self.spilled.val() + self.spills.val();
        self.has_spilled.next = self.has_spilled.val() | self.spills.val();
        self.spilled.next = self.lists.write_data.tail.val();
        if self.has_begun.val() {
            Signals::link(self.change.partial.val(), &mut self.spill.partial);
            self.spill.place.index.next = self.spilled.val();
            self.spill.place.phase.next = self.change.position.version.val().get_bit(0);
            self.spill.place.context.next = self.change.position.list.context.val();
        }
        Signals::link(self.spill.val(), &mut self.appended);
        self.appended.valid.next = self.spilling.val();

        // Append it to the new list.
        self.list_is_empty.next = !self.first.some.val() & !self.has_spilled.val();

        self.place.some.next = self.appends.val();
        self.partials.write.next = self.appends.val();
        self.partials.write_address.next = self.place.address.val();
        Signals::link(self.change.partial.val(), &mut self.partials.write_data);
        self.links.write.next = (self.appends.val() & self.first.some.val()) | self.terminates.val();
        self.links.write_address.next = self.tail.val();
        self.links.write_data.some.next = !self.terminates.val();
        self.links.write_data.address.next = self.place.address.val();

        // The last change makes the new list its key's.
        Signals::link(self.first.val(), &mut self.lists.write_data.first);
        if !self.first.some.val() {
            self.lists.write_data.first.some.next = self.appends.val();
            self.lists.write_data.first.address.next = self.place.address.val();
        }
        if self.appends.val() {
            self.tail.next = self.place.address.val();
            Signals::link(self.lists.write_data.first.val(), &mut self.first);
        }
        self.lists.write.next = self.change.valid.val() & self.change.position.last.val();
        self.lists.write_address.next = self.change.position.list.context.val();
        self.lists.write_data.has_entries.next = !self.list_is_empty.val() | self.appends.val() | self.spills.val();
        self.lists.write_data.version.next = self.change.position.version.val();

        self.terminates.next = self.lists.write.val() & self.lists.write_data.first.some.val();
        if self.lists.write.val() | self.clear.val() {
            self.first.some.next = false;
            self.spilled.next = 0.into();
            self.has_spilled.next = false;
        }

        self.free.clear.next = self.clear.val();
        if self.clear.val() {
            self.spare.some.next = false;
            self.untouched.next = 0.into();
            self.has_begun.next = false;
            self.spilling.next = false;
        }
    }
}
