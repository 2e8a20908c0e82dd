//! The last stage of a join: keeps the rows' words, and puts joined rows together.

use weir_bitstreams::settings::{Assembly, JoinSide};
use weir_bitstreams::{Cause, Engine, Link, Signal};
use weir_rtl::prelude::*;

use super::step::{Action, QUEUE_DEPTH, Step};
use crate::fabric::{Bus, Token, TokenOutbox, settings};

/// Reading or gathering the words, and placing them.
const STORE_CYCLES: usize = 2;

settings! { KeptSettings(JoinSide) { lists: operands, kept; } }
settings! { AssemblySettings(Assembly) { words: keys; lists: sides, words; } }

bundle! {
    /// A word with no fault: those are raised before a join.
    struct Kept<R>(engine: &Engine) {
        value: Word<R> = engine.width(),
        null: Flag<R>,
    }
}

bundle! {
    struct Record<R>(engine: &Engine) {
        words: Vec<Kept<R>> = many(engine.join_words, |_| Kept::new(engine)),
    }
}

module! {
    /// Holds each token that it `takes` while `ready`, until a step releases it. An Arrive stores that token's words
    /// and a Meet fetches a row's; either puts them where [`Assembly`] says. A step that emits needs a place, for which
    /// the walker may `reserve` while `has_room`.
    ///
    /// A step a cycle, with a latency of 3. Costs `join_words` words of block RAM for each row, and a multiplexer of
    /// the row for each of them.
    pub struct Store(engine: &Engine) {
        pub bus: Bus<In>,
        pub clear: Flag<In>,
        pub site: Word<In> = Signal::SITE_BITS,
        pub joined_tags: Word<In> = engine.tag_bits(),
        pub ready: Flag<Out>,
        pub takes: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        pub has_room: Flag<Out>,
        pub reserve: Flag<In>,
        pub valid: Flag<In>,
        pub step: Step<In> = Step::new(engine),
        pub has_result: Flag<Out>,
        pub result: Token<Out> = Token::new(engine),
        pub pop: Flag<In>,
        sides: Vec<KeptSettings> = many(engine.join_ways, |_| KeptSettings::new(&JoinSide::new(engine))),
        assembly: AssemblySettings = AssemblySettings::new(&Assembly::new(engine)),

        waiting: Fifo<Token<In>, Token<Out>> = Fifo::new(QUEUE_DEPTH, Token::new(engine), Token::new(engine)),
        slots: Vec<Word<Local>> = many(engine.join_words, |_| Word::new(engine.slot_bits())),
        key_slot: Word<Local> = engine.slot_bits(),
        gathered: Record<Reg> = Record::new(engine),
        key: Word<Reg> = engine.width(),
        records: Memory<Record<In>, Record<Out>> =
            Memory::block(engine.join_window, Record::new(engine), Record::new(engine)),
        stepping: Vec<Flag<Control>> = many(STORE_CYCLES, |_| Flag::default()),
        steps: Vec<Step<Reg>> = many(STORE_CYCLES, |_| Step::new(engine)),
        tokens: Vec<Token<Reg>> = many(STORE_CYCLES, |_| Token::new(engine)),

        arrives: Flag<Local>,
        meets: Flag<Local>,
        record: Record<Local> = Record::new(engine),
        joined: Vec<Kept<Reg>> = many(engine.row_words, |_| Kept::new(engine)),
        sequence: Word<Reg> = Link::SEQUENCE_BITS,
        outbox: TokenOutbox = TokenOutbox::behind(engine, 1 + STORE_CYCLES),
        _assembly_part: usize = Assembly::PART,
        _first_part: usize = JoinSide::FIRST_PART,
    }
}

impl Logic for Store {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.bus.val(), &mut self.assembly.bus);
        self.assembly.part.next = self._assembly_part.into();
        for i in 0..self.sides.len() {
            Signals::link(self.bus.val(), &mut self.sides[i].bus);
            self.sides[i].part.next = (self._first_part + i).into();
        }
        self.ready.next = !self.waiting.full.val();
        self.waiting.push.next = self.takes.val();
        Signals::link(self.token.val(), &mut self.waiting.push_data);
        self.waiting.pop.next = self.valid.val() & self.step.releases.val();

        // Gather an arriving row's words, or read a partner's.
        Signals::link(self.sides[self.step.side.val().index()].kept.val(), &mut self.slots);
        self.key_slot.next = self.sides[self.step.side.val().index()].operands[0].val();
        if self.valid.val() & (self.step.action.val() == Action::Arrive) {
            self.key.next = self.waiting.head.cells[self.key_slot.val().index()].value.val();
            for i in 0..self.slots.len() {
                self.gathered.words[i].value.next = self.waiting.head.cells[self.slots[i].val().index()].value.val();
                self.gathered.words[i].null.next = self.waiting.head.cells[self.slots[i].val().index()].null.val();
            }
        }
        self.records.read.next = self.valid.val() & (self.step.action.val() == Action::Meet);
        self.records.read_address.next = self.step.place.val();
        self.stepping[0].next = self.valid.val();
        if self.valid.val() {
            Signals::link(self.step.val(), &mut self.steps[0]);
            Signals::link(self.waiting.head.val(), &mut self.tokens[0]);
        }

        // Place them in the joined row.
        self.arrives.next = self.stepping[0].val() & (self.steps[0].action.val() == Action::Arrive);
        self.meets.next = self.stepping[0].val() & (self.steps[0].action.val() == Action::Meet);
        self.records.write.next = self.arrives.val();
        self.records.write_address.next = self.steps[0].place.val();
        Signals::link(self.gathered.val(), &mut self.records.write_data);
        Signals::link(self.records.read_data.val(), &mut self.record);
        if self.arrives.val() {
            Signals::link(self.gathered.val(), &mut self.record);
            self.sequence.next = self.tokens[0].sequence.val();
            self.joined[0].value.next = self.tokens[0].cells[0].value.val();
        }
        for i in 1..self.joined.len() {
            if self.assembly.keys.val().get_bit(i) {
                if self.arrives.val() {
                    self.joined[i].value.next = self.key.val();
                    self.joined[i].null.next = false;
                }
            } else if (self.arrives.val() | self.meets.val())
                & (self.steps[0].side.val() == self.assembly.sides[i].val())
            {
                Signals::link(self.record.words[self.assembly.words[i].val().index()].val(), &mut self.joined[i]);
            }
        }
        self.stepping[1].next = self.stepping[0].val();
        if self.stepping[0].val() {
            Signals::link(self.steps[0].val(), &mut self.steps[1]);
            Signals::link(self.tokens[0].val(), &mut self.tokens[1]);
        }

        self.outbox.push.next = self.stepping[1].val() & self.steps[1].emits.val();
        if self.steps[1].action.val() == Action::Meet {
            self.outbox.data.sequence.next = self.sequence.val();
            self.outbox.data.tags.next = self.joined_tags.val();
            for i in 0..self.joined.len() {
                self.outbox.data.cells[i].value.next = self.joined[i].value.val();
                self.outbox.data.cells[i].null.next = self.joined[i].null.val();
            }
        } else {
            Signals::link(self.tokens[1].val(), &mut self.outbox.data);
        }
        if self.steps[1].action.val() == Action::Fail {
            self.outbox.data.cause.next = Cause::JoinWindow;
            self.outbox.data.site.next = self.site.val();
        }
        self.has_room.next = self.outbox.has_room.val();
        self.outbox.reserve.next = self.reserve.val();
        self.outbox.pop.next = self.pop.val();
        self.has_result.next = self.outbox.has_head.val();
        Signals::link(self.outbox.head.val(), &mut self.result);

        self.waiting.clear.next = self.clear.val();
        self.outbox.clear.next = self.clear.val();
        if self.clear.val() {
            self.stepping[0].next = false;
            self.stepping[1].next = false;
        }
    }
}
