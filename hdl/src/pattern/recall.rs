//! The first half of the pattern pipeline: the context switch.

use weir_bitstreams::settings::Recalling;
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use super::partial::{Step, Whereabouts};
use super::pool::{Answer, Request};
use super::register::{Format, Reading};
use crate::fabric::{Cell, Feed, Offer, Token, TokenOutbox, settings};

/// Tokens that queue up behind a key that is busy. LUT RAM is no cheaper below this.
const ARRIVALS: usize = 32;

settings! {
    RecallingSettings(Recalling) {
        words: table, rows, starts, keeps, steps;
        lists: shown;
    }
}

bundle! {
    /// What a token asks of its key's list.
    struct Visit<R>(engine: &Engine) {
        /// It is one of the pattern's rows, or the end of the input for one key.
        looks: Flag<R>,
        ends: Flag<R>,
        fresh: Flag<R>,
        starts: Flag<R>,
        passes: Flag<R>,
        context: Word<R> = engine.context_bits(),
    }
}

module! {
    /// A block that turns a row into *steps*: a copy for each partial match of its key, in order of preference, and
    /// one for the match that may start there. Each shows the registers that [`Recalling`] names, and goes with a
    /// [`Step`] on the side. A row waits while its key has steps in flight. Before the end of the input, every key's
    /// partial matches are sent once more.
    ///
    /// A token in or out every cycle, with a latency of 4. Costs a multiplexer of the registers for each word of the
    /// row, and a bit of block RAM for each key.
    pub struct Recall(engine: &Engine) {
        pub feed: Feed<In> = Feed::new(engine),
        pub offer: Offer<Out> = Offer::new(engine),
        pub formats: Vec<Format<In>> = many(engine.match_registers, |_| Format::new()),
        pub request: Request<Out> = Request::new(engine),
        pub answer: Answer<In> = Answer::new(engine),
        pub may_step: Flag<In>,
        pub steps: Flag<Out>,
        pub step: Step<Out> = Step::new(engine),
        settings: RecallingSettings = RecallingSettings::new(&Recalling::new(engine)),

        arrivals: Fifo<Token<In>, Token<Out>> = Fifo::new(ARRIVALS, Token::new(engine), Token::new(engine)),
        /// A key table gives out contexts in order, so these are the ones in use.
        contexts: Word<Control> = count_bits(engine.keys),
        ended: Word<Control> = count_bits(engine.keys),
        arriving: Visit<Local> = Visit::new(engine),
        arrives: Flag<Local>,

        looking: Flag<Control>,
        looked: Token<Reg> = Token::new(engine),
        visit: Visit<Reg> = Visit::new(engine),
        /// For each key, the turn of the latest walk to have begun.
        turns: Memory<Flag<In>, Flag<Out>> = Memory::block(engine.keys, Flag::default(), Flag::default()),
        /// That walk began too late for the RAM to show.
        follows: Flag<Reg>,
        busy: Flag<Local>,
        has_partials: Flag<Local>,
        proceeds: Flag<Local>,

        /// What is left to send for the row, in this order.
        owes_row: Flag<Control>,
        owes_partial: Flag<Control>,
        owes_start: Flag<Control>,
        row: Token<Reg> = Token::new(engine),
        place: Whereabouts<Reg> = Whereabouts::new(engine),
        ends: Flag<Reg>,
        sends: Flag<Local>,
        finishes: Flag<Local>,
        readings: Vec<Reading> = many(engine.match_registers, |_| Reading::new(engine.width())),
        cells: Vec<Cell<Local>> = many(engine.match_registers, |_| Cell::new(engine.width())),
        shown: Vec<Word<Reg>> = many(engine.row_words, |_| Word::new(engine.register_bits())),
        outbox: TokenOutbox = TokenOutbox::behind(engine, 0),
    }
}

impl Logic for Recall {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.feed.bus.val(), &mut self.settings.bus);
        self.offer.ready.next = !self.arrivals.full.val();
        self.arrivals.push.next = self.feed.valid.val();
        Signals::link(self.feed.token.val(), &mut self.arrivals.push_data);

        // The end of the input stays at the head of the queue until it has visited every key.
        for i in 0..self.row.contexts.len() {
            if self.settings.table.val() == (i + 1) {
                self.arriving.context.next = self.arrivals.head.contexts[i].val();
            }
        }
        self.arriving.passes.next = true;
        if (self.arrivals.head.cause.val() == Cause::End) & (self.ended.val() != self.contexts.val()) {
            self.arriving.looks.next = true;
            self.arriving.ends.next = true;
            self.arriving.passes.next = false;
            self.arriving.context.next = self.ended.val();
        } else if (self.arrivals.head.cause.val() == Cause::Row)
            & (self.arrivals.head.tags.val() & self.settings.rows.val()).any()
        {
            self.arriving.looks.next = true;
            self.arriving.fresh.next = self.arriving.context.val() == self.contexts.val();
            // A key's first row always makes a step, which writes the key's first list.
            self.arriving.starts.next =
                self.arriving.fresh.val() | (self.arrivals.head.tags.val() & self.settings.starts.val()).any();
            self.arriving.passes.next = (self.arrivals.head.tags.val() & self.settings.keeps.val()).any();
        }
        self.arrives.next = self.arrivals.has_head.val() & (!self.looking.val() | self.proceeds.val());
        self.arrivals.pop.next = self.arrives.val() & !self.arriving.ends.val();
        self.looking.next = self.arrives.val() | (self.looking.val() & !self.proceeds.val());
        self.request.looks.next = self.arrivals.has_head.val() | self.looking.val();
        self.request.context.next = self.visit.context.val();
        if self.arrives.val() {
            Signals::link(self.arrivals.head.val(), &mut self.looked);
            Signals::link(self.arriving.val(), &mut self.visit);
            self.request.context.next = self.arriving.context.val();
            self.contexts.next = self.contexts.val() + self.arriving.fresh.val();
            self.ended.next = self.ended.val() + self.arriving.ends.val();
        }

        // The interlock: a key is busy from the start of a walk until its new list is written.
        self.turns.read.next = self.request.looks.val();
        self.turns.read_address.next = self.request.context.val();
        self.busy.next = self.visit.looks.val()
            & !self.visit.fresh.val()
            & (self.follows.val() | (self.turns.read_data.val() != self.answer.list.turn.val()));
        self.has_partials.next = self.visit.looks.val() & !self.visit.fresh.val() & self.answer.list.first.some.val();
        self.proceeds.next = self.looking.val() & !self.busy.val() & self.finishes.val();
        self.turns.write.next = self.proceeds.val() & (self.has_partials.val() | self.visit.starts.val());
        self.turns.write_address.next = self.visit.context.val();
        self.turns.write_data.next = !self.answer.list.turn.val();
        self.follows.next = self.turns.write.val() & (self.arriving.context.val() == self.visit.context.val());

        // Walk along the list.
        self.sends.next = (self.owes_row.val() | self.owes_partial.val() | self.owes_start.val())
            & self.outbox.has_room.val()
            & self.may_step.val();
        self.steps.next = self.sends.val() & !self.owes_row.val();
        Signals::link(self.place.val(), &mut self.step.place);
        self.step.ends.next = self.ends.val();
        self.step.place.stored.next = self.owes_partial.val();
        self.step.place.last.next = !self.owes_partial.val() | (!self.answer.after.some.val() & !self.owes_start.val());
        self.step.partial.opens.next = true;
        if self.owes_partial.val() {
            Signals::link(self.answer.partial.val(), &mut self.step.partial);
        }
        self.finishes.next = !self.owes_partial.val() & !self.owes_start.val();
        if self.owes_row.val() {
            self.finishes.next = self.sends.val() & !self.owes_partial.val() & !self.owes_start.val();
            self.owes_row.next = !self.sends.val();
        } else if self.sends.val() {
            self.finishes.next = self.step.place.last.val();
            self.place.first.next = false;
            self.place.address.next = self.answer.after.address.val();
            self.owes_partial.next = self.owes_partial.val() & self.answer.after.some.val();
            self.owes_start.next = self.owes_partial.val() & self.owes_start.val();
            self.request.fetches.next = self.owes_partial.val() & self.answer.after.some.val();
        }
        self.request.address.next = self.answer.after.address.val();
        if self.proceeds.val() {
            self.owes_row.next = self.visit.passes.val();
            self.owes_partial.next = self.has_partials.val();
            self.owes_start.next = self.visit.starts.val();
            self.request.fetches.next = self.has_partials.val();
            self.request.address.next = self.answer.list.first.address.val();
        }
        if self.turns.write.val() | (self.proceeds.val() & self.visit.passes.val()) {
            Signals::link(self.looked.val(), &mut self.row);
            self.ends.next = self.visit.ends.val();
            self.place.first.next = true;
            self.place.address.next = self.answer.list.first.address.val();
            self.place.context.next = self.visit.context.val();
            self.place.turn.next = self.turns.write_data.val();
        }

        for i in 0..self.readings.len() {
            Signals::link(self.formats[i].val(), &mut self.readings[i].format);
            Signals::link(self.step.partial.registers[i].val(), &mut self.readings[i].register);
            Signals::link(self.readings[i].cell.val(), &mut self.cells[i]);
        }
        Signals::link(self.row.val(), &mut self.outbox.data);
        for slot in 0..self.shown.len() {
            self.shown[slot].next = self.settings.shown[slot].val() - 1;
            if !self.owes_row.val() & self.settings.shown[slot].val().any() {
                Signals::link(self.cells[self.shown[slot].val().index()].val(), &mut self.outbox.data.cells[slot]);
            }
        }
        if !self.owes_row.val() {
            self.outbox.data.cause.next = Cause::Row;
            self.outbox.data.tags.next = self.settings.steps.val();
            for i in 0..self.row.contexts.len() {
                if self.settings.table.val() == (i + 1) {
                    self.outbox.data.contexts[i].next = self.place.context.val();
                }
            }
        }
        self.outbox.reserve.next = self.sends.val();
        self.outbox.push.next = self.sends.val();
        self.outbox.pop.next = self.feed.taken.val();
        self.offer.valid.next = self.outbox.has_head.val();
        Signals::link(self.outbox.head.val(), &mut self.offer.token);

        if !self.feed.enabled.val() {
            self.arrivals.clear.next = true;
            self.outbox.clear.next = true;
            self.contexts.next = 0.into();
            self.ended.next = 0.into();
            self.looking.next = false;
            self.owes_row.next = false;
            self.owes_partial.next = false;
            self.owes_start.next = false;
        }
    }
}
