//! Makes the micro-op for what the windows do in a cycle.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::key_counts::key_shape;
use super::micro_op::{Action, MicroOp, RingSpan};
use super::record::Record;
use super::side_sequencer::{Arrival, operands};
use crate::fabric::Cell;
use crate::keys::Key;

bundle! {
    /// A micro-op, with what the later stages need of its row.
    pub struct Issued<R>(engine: &Engine) {
        valid: Flag<R>,
        op: MicroOp<R> = MicroOp::new(engine),
        key: Key<R> = Key::new(key_shape(engine)),
        /// It is an Insert, a Probe or a Fail. The rest is of that arriving row.
        arrives: Flag<R>,
        operands: Vec<Cell<R>> = operands(engine),
        record: Record<R> = Record::new(engine),
        deadline: Word<R> = engine.width(),
        /// The other side's rows on the chip, where there are two sides.
        partners: RingSpan<R> = RingSpan::new(engine),
    }
}

module! {
    /// Registers each micro-op, and remembers each row's key for its Expire.
    ///
    /// A micro-op a cycle, with a latency of 1. Costs a key of block RAM for each place.
    pub struct Issue(engine: &Engine) {
        /// Forgets the micro-op.
        pub clear: Flag<In>,
        /// Partners are found by key, so Expires go on.
        pub keyed: Flag<In>,
        pub arrival: Arrival<In> = Arrival::new(engine),
        pub deadline: Word<In> = engine.width(),
        /// The arrival has been dealt with. Its row then `inserts` itself at `newest`, or `fails`, or goes to memory.
        pub finishes: Flag<In>,
        pub inserts: Flag<In>,
        pub fails: Flag<In>,
        pub meets_none: Flag<In>,
        /// Or else the row at `oldest` expires, or the last arrival fetches its partners from memory.
        pub expires: Flag<In>,
        pub fetches: Flag<In>,
        /// The side of the row that inserts itself or expires.
        pub side: Word<In> = engine.side_bits(),
        pub oldest: Word<In> = engine.place_bits(),
        pub newest: Word<In> = engine.place_bits(),
        /// The rings of the first two sides.
        pub spans: Vec<RingSpan<In>> = many(2, |_| RingSpan::new(engine)),
        /// There will be a micro-op in the next cycle.
        pub reserve: Flag<Out>,
        pub issued: Issued<Out> = Issued::new(engine),

        keys: Memory<Key<In>, Key<Out>> =
            Memory::block(engine.join_window, Key::new(key_shape(engine)), Key::new(key_shape(engine))),
        valid: Flag<Control>,
        held: Issued<Reg> = Issued::new(engine),
    }
}

impl Logic for Issue {
    #[hdl_gen]
    fn update(&mut self) {
        self.keys.write.next = self.keyed.val() & self.inserts.val();
        self.keys.write_address.next = self.newest.val();
        self.keys.write_data.words[0].next = self.arrival.operands[0].value.val();
        self.keys.write_data.nulls[0].next = self.arrival.operands[0].null.val();
        self.keys.read.next = self.keyed.val() & self.expires.val();
        self.keys.read_address.next = self.oldest.val();

        self.reserve.next = self.finishes.val() | self.keys.read.val() | self.fetches.val();
        self.valid.next = self.reserve.val() & !self.clear.val();
        if self.reserve.val() {
            self.held.op.side.next = self.side.val();
            self.held.op.place.next = self.newest.val();
            self.held.op.emits.next = self.finishes.val() & (self.arrival.opens.val() | self.fails.val());
            self.held.op.releases.next = self.finishes.val() & self.arrival.closes.val();
            self.held.op.meets_none.next = self.meets_none.val();
            self.held.arrives.next = self.finishes.val() & self.arrival.inserts.val();
            if self.fetches.val() {
                self.held.op.action.next = Action::Fetch;
            } else if self.expires.val() {
                self.held.op.action.next = Action::Expire;
                self.held.op.place.next = self.oldest.val();
            } else if self.fails.val() {
                self.held.op.action.next = Action::Fail;
            } else if self.inserts.val() {
                self.held.op.action.next = Action::Insert;
            } else if self.arrival.inserts.val() {
                self.held.op.action.next = Action::Probe;
            } else {
                self.held.op.action.next = Action::Pass;
            }
            Signals::link(self.arrival.operands.val(), &mut self.held.operands);
            Signals::link(self.arrival.record.val(), &mut self.held.record);
            self.held.deadline.next = self.deadline.val();
            Signals::link(self.spans[1].val(), &mut self.held.partners);
            if self.arrival.side.val().any() {
                Signals::link(self.spans[0].val(), &mut self.held.partners);
            }
        }

        Signals::link(self.held.val(), &mut self.issued);
        self.issued.valid.next = self.valid.val();
        self.issued.arrives.next = self.valid.val() & self.held.arrives.val();
        self.issued.key.words[0].next = self.held.operands[0].value.val();
        self.issued.key.nulls[0].next = self.held.operands[0].null.val();
        if self.held.op.action.val() == Action::Expire {
            Signals::link(self.keys.read_data.val(), &mut self.issued.key);
        }
    }
}
