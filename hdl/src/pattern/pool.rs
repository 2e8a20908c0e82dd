//! The partial matches of all keys: a linked list for each, in one RAM.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::partial::{Partial, Whereabouts};

bundle! {
    pub struct Pointer<R>(engine: &Engine) {
        some: Flag<R>,
        address: Word<R> = address_bits(engine.partial_matches),
    }
}

bundle! {
    /// A key's context.
    pub struct List<R>(engine: &Engine) {
        first: Pointer<R> = Pointer::new(engine),
        /// That of the latest walk to have finished.
        turn: Flag<R>,
    }
}

bundle! {
    pub struct Request<R>(engine: &Engine) {
        looks: Flag<R>,
        context: Word<R> = engine.context_bits(),
        fetches: Flag<R>,
        address: Word<R> = address_bits(engine.partial_matches),
    }
}

bundle! {
    /// The list that was last looked at, and the entry that was last fetched.
    pub struct Answer<R>(engine: &Engine) {
        list: List<R> = List::new(engine),
        partial: Partial<R> = Partial::new(engine),
        after: Pointer<R> = Pointer::new(engine),
    }
}

bundle! {
    /// One cycle's work on the list that is being rebuilt.
    pub struct Change<R>(engine: &Engine) {
        valid: Flag<R>,
        /// What is `stored` is freed, and the `last` makes the new list its context's.
        place: Whereabouts<R> = Whereabouts::new(engine),
        appends: Flag<R>,
        partial: Partial<R> = Partial::new(engine),
    }
}

module! {
    /// Answers a [`Request`] a cycle later, and makes a [`Change`] in every cycle. Without `has_place` nothing is
    /// appended. Places are freed and taken in the order of the changes, so stalls do not decide when it is full.
    ///
    /// Costs `partial_matches` entries and two pointers for each, and a pointer for each of `keys`, in block RAM. None is
    /// ever swept: a context counts only once a list has been written to it.
    pub struct Pool(engine: &Engine) {
        pub clear: Flag<In>,
        pub request: Request<In> = Request::new(engine),
        pub answer: Answer<Out> = Answer::new(engine),
        pub change: Change<In> = Change::new(engine),
        pub has_place: Flag<Out>,
        /// No earlier change has appended to the new list.
        pub list_is_empty: Flag<Out>,

        lists: Memory<List<In>, List<Out>> = Memory::block(engine.keys, List::new(engine), List::new(engine)),
        partials: Memory<Partial<In>, Partial<Out>> =
            Memory::block(engine.partial_matches, Partial::new(engine), Partial::new(engine)),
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
        taken: Word<Local> = address_bits(engine.partial_matches),
        appends: Flag<Local>,
        first: Pointer<Control> = Pointer::new(engine),
        tail: Word<Reg> = address_bits(engine.partial_matches),
        /// A list's first entry needs no link to it, which leaves a cycle to end the list before.
        terminates: Flag<Control>,
        _places: usize = engine.partial_matches,
    }
}

impl Logic for Pool {
    #[hdl_gen]
    fn update(&mut self) {
        self.lists.read.next = self.request.looks.val();
        self.lists.read_address.next = self.request.context.val();
        self.partials.read.next = self.request.fetches.val();
        self.partials.read_address.next = self.request.address.val();
        self.links.read.next = self.request.fetches.val();
        self.links.read_address.next = self.request.address.val();
        Signals::link(self.lists.read_data.val(), &mut self.answer.list);
        Signals::link(self.partials.read_data.val(), &mut self.answer.partial);
        Signals::link(self.links.read_data.val(), &mut self.answer.after);

        self.has_place.next = true;
        self.appends.next = self.change.valid.val() & self.change.appends.val() & self.has_place.val();
        self.free.push_data.next = self.spare.address.val();
        if self.change.place.stored.val() {
            self.taken.next = self.change.place.address.val();
            if self.change.valid.val() & !self.change.appends.val() {
                self.free.push.next = self.spare.some.val();
                self.spare.some.next = true;
                self.spare.address.next = self.change.place.address.val();
            }
        } else if self.spare.some.val() {
            self.taken.next = self.spare.address.val();
            self.spare.some.next = !self.appends.val();
        } else if self.free.has_head.val() {
            self.taken.next = self.free.head.val();
            self.free.pop.next = self.appends.val();
        } else {
            self.taken.next = self.untouched.val();
            self.has_place.next = self.untouched.val() != self._places;
            if self.appends.val() {
                self.untouched.next = self.untouched.val() + 1;
            }
        }

        self.list_is_empty.next = !self.first.some.val();
        self.partials.write.next = self.appends.val();
        self.partials.write_address.next = self.taken.val();
        Signals::link(self.change.partial.val(), &mut self.partials.write_data);
        self.links.write.next = (self.appends.val() & self.first.some.val()) | self.terminates.val();
        self.links.write_address.next = self.tail.val();
        self.links.write_data.some.next = !self.terminates.val();
        self.links.write_data.address.next = self.taken.val();

        Signals::link(self.first.val(), &mut self.lists.write_data.first);
        if !self.first.some.val() {
            self.lists.write_data.first.some.next = self.appends.val();
            self.lists.write_data.first.address.next = self.taken.val();
        }
        if self.appends.val() {
            self.tail.next = self.taken.val();
            Signals::link(self.lists.write_data.first.val(), &mut self.first);
        }
        self.lists.write.next = self.change.valid.val() & self.change.place.last.val();
        self.lists.write_address.next = self.change.place.context.val();
        self.lists.write_data.turn.next = self.change.place.turn.val();
        self.terminates.next = self.lists.write.val() & self.lists.write_data.first.some.val();
        if self.lists.write.val() | self.clear.val() {
            self.first.some.next = false;
        }

        self.free.clear.next = self.clear.val();
        if self.clear.val() {
            self.spare.some.next = false;
            self.untouched.next = 0.into();
        }
    }
}
