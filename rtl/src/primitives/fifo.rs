//! A first-in, first-out queue.

use crate::netlist::MemoryStyle;
use crate::prelude::*;

/// The deepest queue that is built from LUT RAM.
const MAX_DISTRIBUTED_DEPTH: usize = 64;

module! {
    /// Holds up to `depth` bundles, and shows the oldest as `head` while `has_head` is set. `I` and `O` are the
    /// bundle's `In` and `Out` forms.
    ///
    /// It takes a push and a pop every cycle. A push while `full` and a pop with no head are ignored, and `clear` wins
    /// over both. No output depends on an input within the cycle. Up to a depth of 64 it is LUT RAM, and a push shows
    /// one cycle later. Deeper, it is block RAM, and a push counts in `level` after one cycle and shows after two.
    pub struct Fifo<I: Bundle, O: Bundle<Value = I::Value> >(depth: usize, push_data: I, head: O) {
        pub push: Flag<In>,
        pub push_data: I = push_data.clone(),
        pub pop: Flag<In>,
        pub clear: Flag<In>,
        pub head: O = head.clone(),
        pub has_head: Flag<Out>,
        pub full: Flag<Out>,
        pub level: Word<Out> = count_bits(depth),
        memory: Memory<I, O> = Memory::new(
            if depth > MAX_DISTRIBUTED_DEPTH { MemoryStyle::Block } else { MemoryStyle::Distributed },
            depth,
            push_data,
            head,
        ),
        write_address: Word<Control> = address_bits(depth),
        read_address: Word<Control> = address_bits(depth),
        count: Word<Control> = count_bits(depth),
        /// The block RAM's output register holds the head.
        showing: Flag<Control>,
        pushed: Flag<Local>,
        popped: Flag<Local>,
        _last: usize = depth.checked_sub(1).expect("a FIFO's depth must be at least 1, not 0"),
        _block: bool = depth > MAX_DISTRIBUTED_DEPTH,
    }
}

impl<I: Bundle, O: Bundle<Value = I::Value>> Fifo<I, O> {
    /// For a queue that no load clears: a simulator must follow it even while no output depends on it.
    pub fn kept(mut self) -> Self {
        (self.write_address, self.read_address) = (self.write_address.kept(), self.read_address.kept());
        self
    }

    /// For a queue that drains before any change of configuration. See [`Memory::transient`].
    pub fn transient(mut self) -> Self {
        self.memory = self.memory.transient();
        self
    }
}

impl<I: Bundle, O: Bundle<Value = I::Value>> Logic for Fifo<I, O> {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.memory.read_data.val(), &mut self.head);
        self.has_head.next = self.count.val().any();
        self.full.next = self.count.val() > self._last;
        self.level.next = self.count.val();

        self.pushed.next = self.push.val() & !self.full.val();
        self.popped.next = self.pop.val() & self.has_head.val();
        self.count.next = self.count.val() + self.pushed.val() - self.popped.val();

        self.memory.write.next = self.pushed.val();
        self.memory.write_address.next = self.write_address.val();
        Signals::link(self.push_data.val(), &mut self.memory.write_data);
        if self.pushed.val() {
            self.write_address.next = self.write_address.val() + 1;
        }

        self.memory.read_address.next = self.read_address.val();
        if self._block {
            self.has_head.next = self.showing.val();
            if self.pop.val() | !self.showing.val() {
                self.memory.read.next = self.count.val() != self.showing.val();
                self.showing.next = self.memory.read.val();
            }
        } else {
            self.memory.read.next = self.popped.val();
        }
        if self.memory.read.val() {
            self.read_address.next = self.read_address.val() + 1;
        }

        if self.clear.val() {
            self.write_address.next = 0.into();
            self.read_address.next = 0.into();
            self.count.next = 0.into();
            self.showing.next = false;
        }
    }
}
