//! The last stage of a join: keeps the rows' words, and puts joined rows together.

use weir_bitstreams::settings::Assembly;
use weir_bitstreams::{Cause, Engine, Link, Signal};
use weir_rtl::prelude::*;

use super::issue::Issued;
use super::micro_op::{Action, MicroOp, QUEUE_DEPTH};
use super::record::{Kept, Record};
use crate::fabric::{Bus, Token, settings};

/// Reading the words, and placing them.
const STORE_CYCLES: usize = 2;

settings! { AssemblySettings(Assembly) { words: keys; lists: sides, words; } }

bundle! {
    /// An arriving row, on one of its sides.
    struct Gathered<R>(engine: &Engine) {
        key: Word<R> = engine.width(),
        record: Record<R> = Record::new(engine),
    }
}

module! {
    /// Holds each token until a micro-op releases it. An Insert stores the arriving row's words and a Match reads a row's;
    /// either puts them in the joined row where [`Assembly`] says.
    ///
    /// A micro-op a cycle, with a latency of 2. Costs `join_words` words of block RAM for each row, and a multiplexer
    /// of them for each word of the joined row.
    pub struct RowStore(engine: &Engine) {
        pub bus: Bus<In>,
        /// Forgets all that is in flight.
        pub clear: Flag<In>,
        /// Names the join in its errors.
        pub site: Word<In> = Signal::SITE_BITS,
        /// The tags of a joined row.
        pub joined_tags: Word<In> = engine.tag_bits(),
        /// A token may come.
        pub ready: Flag<Out>,
        /// One does.
        pub takes: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        /// The words of each Insert, Probe and Fail, ahead of it. With `has_room`, two more may come.
        pub has_room: Flag<Out>,
        pub issued: Issued<In> = Issued::new(engine),

        /// A micro-op comes.
        pub valid: Flag<In>,
        pub op: MicroOp<In> = MicroOp::new(engine),
        /// With a Fetch: the partner's words.
        pub fetched: Record<In> = Record::new(engine),
        /// A Fail is for an error from the memory.
        pub memory_fails: Flag<In>,
        /// `result` leaves. Each micro-op that emits must have reserved a place for it.
        pub has_result: Flag<Out>,
        pub result: Token<Out> = Token::new(engine),

        assembly: AssemblySettings = AssemblySettings::new(&Assembly::new(engine)),

        waiting: Fifo<Token<In>, Token<Out>> = Fifo::new(QUEUE_DEPTH, Token::new(engine), Token::new(engine)),
        arrivals: Fifo<Gathered<In>, Gathered<Out>> =
            Fifo::new(QUEUE_DEPTH, Gathered::new(engine), Gathered::new(engine)).transient(),
        /// The words of the row that has arrived, or of its partner from memory.
        gathered: Gathered<Reg> = Gathered::new(engine),
        records: Memory<Record<In>, Record<Out>> =
            Memory::block(engine.join_window, Record::new(engine), Record::new(engine)),
        busy: Vec<Flag<Control>> = many(STORE_CYCLES, |_| Flag::default()),
        ops: Vec<MicroOp<Reg>> = many(STORE_CYCLES, |_| MicroOp::new(engine)),
        tokens: Vec<Token<Reg>> = many(STORE_CYCLES, |_| Token::new(engine)),

        inserts: Flag<Local>,
        matches: Flag<Local>,
        record: Record<Local> = Record::new(engine),
        joined: Vec<Kept<Reg>> = many(engine.row_words, |_| Kept::new(engine)),
        sequence: Word<Reg> = Link::SEQUENCE_BITS,

        _assembly_part: usize = Assembly::PART,
        _two_places: usize = QUEUE_DEPTH - 1,
    }
}

impl Logic for RowStore {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.assembly.bus);
        self.assembly.part.next = self._assembly_part.into();
        self.ready.next = !self.waiting.full.val();
        self.waiting.push.next = self.takes.val();
        Signals::link(self.token.val(), &mut self.waiting.push_data);
        self.waiting.pop.next = self.valid.val() & self.op.releases.val();

        // Take an arriving row's words, or a partner's.
        self.has_room.next = self.arrivals.level.val() < self._two_places;
        self.arrivals.push.next = self.issued.arrives.val();
        self.arrivals.push_data.key.next = self.issued.operands[0].value.val();
        Signals::link(self.issued.record.val(), &mut self.arrivals.push_data.record);
        self.arrivals.pop.next = self.valid.val()
            & ((self.op.action.val() == Action::Insert)
                | (self.op.action.val() == Action::Probe)
                | (self.op.action.val() == Action::Fail));
        if self.arrivals.pop.val() {
            Signals::link(self.arrivals.head.val(), &mut self.gathered);
        } else if self.valid.val() & (self.op.action.val() == Action::Fetch) {
            Signals::link(self.fetched.val(), &mut self.gathered.record);
        }
        self.records.read.next = self.valid.val() & (self.op.action.val() == Action::Match);
        self.records.read_address.next = self.op.place.val();
        self.busy[0].next = self.valid.val();
        if self.valid.val() {
            Signals::link(self.op.val(), &mut self.ops[0]);
            Signals::link(self.waiting.head.val(), &mut self.tokens[0]);
        }

        // Place them in the joined row.
        self.records.write.next = self.busy[0].val() & (self.ops[0].action.val() == Action::Insert);
        self.inserts.next =
            self.records.write.val() | (self.busy[0].val() & (self.ops[0].action.val() == Action::Probe));
        self.matches.next = self.busy[0].val()
            & ((self.ops[0].action.val() == Action::Match) | (self.ops[0].action.val() == Action::Fetch));
        self.records.write_address.next = self.ops[0].place.val();
        Signals::link(self.gathered.record.val(), &mut self.records.write_data);
        Signals::link(self.gathered.record.val(), &mut self.record);
        if self.ops[0].action.val() == Action::Match {
            Signals::link(self.records.read_data.val(), &mut self.record);
        }
        if self.inserts.val() {
            self.sequence.next = self.tokens[0].sequence.val();
            self.joined[0].value.next = self.tokens[0].cells[0].value.val();
        }
        for i in 1..self.joined.len() {
            if self.assembly.keys.val().get_bit(i) {
                if self.inserts.val() {
                    self.joined[i].value.next = self.gathered.key.val();
                    self.joined[i].null.next = false;
                }
            } else if (self.inserts.val() | self.matches.val())
                & (self.ops[0].side.val() == self.assembly.sides[i].val())
            {
                Signals::link(self.record.words[self.assembly.words[i].val().index()].val(), &mut self.joined[i]);
            }
        }
        self.busy[1].next = self.busy[0].val();
        if self.busy[0].val() {
            Signals::link(self.ops[0].val(), &mut self.ops[1]);
            Signals::link(self.tokens[0].val(), &mut self.tokens[1]);
        }

        // Send the joined row, the token itself, or an error.
        self.has_result.next = self.busy[1].val() & self.ops[1].emits.val();
        if (self.ops[1].action.val() == Action::Match) | (self.ops[1].action.val() == Action::Fetch) {
            self.result.sequence.next = self.sequence.val();
            self.result.tags.next = self.joined_tags.val();
            for i in 0..self.joined.len() {
                self.result.cells[i].value.next = self.joined[i].value.val();
                self.result.cells[i].null.next = self.joined[i].null.val();
            }
        } else {
            Signals::link(self.tokens[1].val(), &mut self.result);
        }
        if self.ops[1].action.val() == Action::Fail {
            self.result.cause.next = Cause::JoinWindow;
            if self.memory_fails.val() {
                self.result.cause.next = Cause::Memory;
            }
            self.result.site.next = self.site.val();
        }

        self.waiting.clear.next = self.clear.val();
        self.arrivals.clear.next = self.clear.val();
        if self.clear.val() {
            self.busy[0].next = false;
            self.busy[1].next = false;
        }
    }
}
