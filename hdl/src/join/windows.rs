//! The first stage of a join: which rows are in each side's window.

use weir_bitstreams::settings::JoinSide;
use weir_bitstreams::{Cause, Engine};
use weir_rtl::prelude::*;

use super::census::key_shape;
use super::step::{Action, Step, Stretch};
use crate::fabric::{Bus, Cell, Token, settings};
use crate::keys::Key;

settings! {
    WindowSettings(JoinSide) {
        words: rows, stream, first, last;
        flags: numbered;
        lists: operands;
    }
}

bundle! {
    /// One side's window. The rest means nothing unless it is `occupied`.
    struct Ring<R>(engine: &Engine) {
        occupied: Flag<R>,
        full: Flag<R>,
        oldest: Word<R> = engine.place_bits(),
        newest: Word<R> = engine.place_bits(),
        /// Its rows, less one.
        extent: Word<R> = engine.place_bits(),
    }
}

module! {
    /// Turns each token that it `takes` while `ready` into steps: a Pass, or an Arrive for each of its sides, after an
    /// Expire for each row that has to go first. While `has_room` it may `reserve`, and a cycle later the step is
    /// `valid`, with the row's `key` or `operands` and the other side's `partners`. Expires are shown only if `keyed`.
    ///
    /// A step a cycle; a timed window takes one more for each token of a side and for each Expire. Costs a key and a
    /// time of block RAM for each place.
    pub struct Windows(engine: &Engine) {
        pub bus: Bus<In>,
        pub clear: Flag<In>,
        pub timed: Flag<In>,
        pub keyed: Flag<In>,
        pub lifetimes: Vec<Word<In>> = many(2, |_| Word::new(engine.width())),
        pub ready: Flag<Out>,
        pub takes: Flag<In>,
        pub token: Token<In> = Token::new(engine),
        pub has_room: Flag<In>,
        pub reserve: Flag<Out>,
        pub valid: Flag<Out>,
        pub step: Step<Out> = Step::new(engine),
        pub key: Key<Out> = Key::new(key_shape(engine)),
        pub operands: Vec<Cell<Out>> = operands(engine),
        pub partners: Stretch<Out> = Stretch::new(engine),
        sides: Vec<WindowSettings> = many(engine.join_ways, |_| WindowSettings::new(&JoinSide::new(engine))),

        staged_valid: Flag<Control>,
        staged: Vec<Cell<Reg>> = many(engine.row_words, |_| Cell::new(engine.width())),
        untouched: Flag<Reg>,
        owed: Vec<Flag<Reg>> = many(engine.join_ways, |_| Flag::default()),
        owed_before: Vec<Flag<Local>> = many(engine.join_ways + 1, |_| Flag::default()),
        owes_more: Flag<Local>,
        owed_side: Word<Local> = engine.side_bits(),
        slots: Vec<Word<Local>> = many(engine.join_operands(), |_| Word::new(engine.slot_bits())),
        advances: Flag<Local>,

        current_valid: Flag<Control>,
        arrives: Flag<Reg>,
        side: Word<Reg> = engine.side_bits(),
        opens: Flag<Reg>,
        closes: Flag<Reg>,
        time: Word<Reg> = engine.width(),
        gathered: Vec<Cell<Reg>> = operands(engine),

        deadlines: Vec<Fifo<Word<In>, Word<Out>>> =
            many(2, |_| Fifo::new(engine.join_window / 2, Word::new(engine.width()), Word::new(engine.width()))),
        deadline: Word<Local> = engine.width(),
        checks: Flag<Local>,
        /// `due` is of the side's oldest row and the current time.
        checked: Vec<Flag<Control>> = many(2, |_| Flag::default()),
        due: Vec<Flag<Reg>> = many(2, |_| Flag::default()),
        stale: Vec<Flag<Local>> = many(2, |_| Flag::default()),
        unsure: Flag<Local>,

        rings: Vec<Ring<Control>> = many(engine.join_ways, |_| Ring::new(engine)),
        crowded: Flag<Local>,
        must_expire: Flag<Local>,
        expires: Flag<Local>,
        finishes: Flag<Local>,
        enters: Flag<Local>,
        subject: Word<Local> = engine.side_bits(),
        ring: Ring<Local> = Ring::new(engine),
        changed: Ring<Local> = Ring::new(engine),
        first: Word<Local> = engine.place_bits(),
        last: Word<Local> = engine.place_bits(),
        keys: Memory<Key<In>, Key<Out>> =
            Memory::block(engine.join_window, Key::new(key_shape(engine)), Key::new(key_shape(engine))),

        issued_valid: Flag<Control>,
        issued: Step<Reg> = Step::new(engine),
        issued_operands: Vec<Cell<Reg>> = operands(engine),
        issued_partners: Stretch<Reg> = Stretch::new(engine),
        latest_time: Word<Fixed> = Word::fixed(engine.width(), u64::MAX >> (65 - engine.width())),
        _sign: usize = engine.word_bits - 1,
        _first_part: usize = JoinSide::FIRST_PART,
    }
}

pub fn operands<R: Role>(engine: &Engine) -> Vec<Cell<R>> {
    many(engine.join_operands(), |_| Cell::new(engine.width()))
}

impl Logic for Windows {
    #[hdl_gen]
    fn update(&mut self) {
        // Take a token's sides one at a time, the leftmost first.
        self.advances.next = self.staged_valid.val() & (!self.current_valid.val() | self.finishes.val());
        self.ready.next = !self.staged_valid.val() | (self.advances.val() & !self.owes_more.val());
        for i in 0..self.sides.len() {
            Signals::link(self.bus.val(), &mut self.sides[i].bus);
            self.sides[i].part.next = (self._first_part + i).into();
            self.owed_before[i + 1].next = self.owed_before[i].val() | self.owed[i].val();
            if self.owed[i].val() & self.owed_before[i].val() {
                self.owes_more.next = true;
            }
            if (i == 0) | (self.owed[i].val() & !self.owed_before[i].val()) {
                self.owed_side.next = i.into();
                Signals::link(self.sides[i].operands.val(), &mut self.slots);
            }
            if self.takes.val() {
                self.owed[i].next = (self.token.cause.val() == Cause::Row)
                    & (self.token.tags.val() & self.sides[i].rows.val()).any()
                    & (!self.sides[i].numbered.val() | (self.token.site.val() == self.sides[i].stream.val()));
            } else if self.advances.val() & !self.owed_before[i].val() {
                self.owed[i].next = false;
            }
            if self.clear.val() {
                self.owed[i].next = false;
            }
        }
        if self.ready.val() {
            self.staged_valid.next = self.takes.val();
        }
        if self.finishes.val() {
            self.current_valid.next = false;
        }
        if self.advances.val() {
            self.untouched.next = false;
            self.current_valid.next = true;
            self.arrives.next = self.owed_before[self.sides.len()].val();
            self.side.next = self.owed_side.val();
            self.opens.next = self.untouched.val();
            self.closes.next = !self.owes_more.val();
            self.time.next = self.staged[0].value.val();
            for i in 0..self.slots.len() {
                Signals::link(self.staged[self.slots[i].val().index()].val(), &mut self.gathered[i]);
            }
        }
        if self.takes.val() {
            Signals::link(self.token.cells.val(), &mut self.staged);
            self.untouched.next = true;
        }

        // Before a token's first side, both timed windows drop what is past its deadline.
        self.checks.next = self.current_valid.val() & self.arrives.val() & self.opens.val() & self.timed.val();
        self.deadline.next = self.time.val() + self.lifetimes[0].val();
        if self.side.val().any() {
            self.deadline.next = self.time.val() + self.lifetimes[1].val();
        }
        for i in 0..2 {
            self.checked[i].next = self.checks.val()
                & self.deadlines[i].has_head.val()
                & !self.deadlines[i].pop.val()
                & !self.finishes.val();
            if self.checks.val() {
                self.due[i].next = self.deadlines[i].head.val().to_signed_bits() < self.time.val().to_signed_bits();
            }
            self.stale[i].next = self.checked[i].val() & self.due[i].val();
            if self.checks.val() & self.rings[i].occupied.val() & !self.checked[i].val() {
                self.unsure.next = true;
            }
            self.deadlines[i].clear.next = self.clear.val();
            self.deadlines[i].pop.next = self.timed.val() & self.expires.val() & (self.subject.val() == i);
            self.deadlines[i].push.next = self.timed.val() & self.enters.val() & (self.side.val() == i);
            self.deadlines[i].push_data.next = self.deadline.val();
            if (self.deadline.val() & !self.time.val()).get_bit(self._sign) {
                self.deadlines[i].push_data.next = self.latest_time.val();
            }
        }

        self.crowded.next = self.arrives.val() & self.rings[self.side.val().index()].full.val();
        self.must_expire.next = self.stale[0].val() | self.stale[1].val() | (self.crowded.val() & !self.timed.val());
        self.expires.next = self.current_valid.val() & self.has_room.val() & self.must_expire.val();
        self.finishes.next =
            self.current_valid.val() & self.has_room.val() & !self.must_expire.val() & !self.unsure.val();
        self.enters.next = self.finishes.val() & self.arrives.val() & !self.crowded.val();

        // One ring loses its oldest row, or gains a newest.
        self.subject.next = self.side.val();
        if self.stale[0].val() | self.stale[1].val() {
            self.subject.next = (!self.stale[0].val()).into();
        }
        Signals::link(self.rings[self.subject.val().index()].val(), &mut self.ring);
        self.first.next = self.sides[self.subject.val().index()].first.val();
        self.last.next = self.sides[self.subject.val().index()].last.val();
        Signals::link(self.ring.val(), &mut self.changed);
        if self.must_expire.val() {
            self.changed.occupied.next = self.ring.extent.val().any();
            self.changed.full.next = false;
            self.changed.extent.next = self.ring.extent.val() - 1;
            self.changed.oldest.next = self.ring.oldest.val() + 1;
            if self.ring.oldest.val() == self.last.val() {
                self.changed.oldest.next = self.first.val();
            }
        } else {
            self.changed.occupied.next = true;
            self.changed.full.next = (self.first.val() + self.changed.extent.val()) == self.last.val();
            self.changed.extent.next = self.ring.extent.val() + 1;
            self.changed.newest.next = self.ring.newest.val() + 1;
            if !self.ring.occupied.val() | (self.ring.newest.val() == self.last.val()) {
                self.changed.newest.next = self.first.val();
            }
            if !self.ring.occupied.val() {
                self.changed.extent.next = 0.into();
                self.changed.oldest.next = self.first.val();
            }
        }
        for i in 0..self.rings.len() {
            if (self.expires.val() | self.enters.val()) & (self.subject.val() == i) {
                Signals::link(self.changed.val(), &mut self.rings[i]);
            }
            if self.clear.val() {
                self.rings[i].occupied.next = false;
                self.rings[i].full.next = false;
            }
        }
        self.keys.write.next = self.keyed.val() & self.enters.val();
        self.keys.write_address.next = self.changed.newest.val();
        self.keys.write_data.words[0].next = self.gathered[0].value.val();
        self.keys.write_data.nulls[0].next = self.gathered[0].null.val();
        self.keys.read.next = self.keyed.val() & self.expires.val();
        self.keys.read_address.next = self.ring.oldest.val();

        self.reserve.next = self.finishes.val() | self.keys.read.val();
        self.issued_valid.next = self.reserve.val();
        if self.reserve.val() {
            self.issued.side.next = self.subject.val();
            self.issued.place.next = self.changed.newest.val();
            self.issued.emits.next = !self.must_expire.val() & (self.opens.val() | self.crowded.val());
            self.issued.releases.next = !self.must_expire.val() & self.closes.val();
            if self.must_expire.val() {
                self.issued.action.next = Action::Expire;
                self.issued.place.next = self.ring.oldest.val();
            } else if self.crowded.val() {
                self.issued.action.next = Action::Fail;
            } else if self.arrives.val() {
                self.issued.action.next = Action::Arrive;
            } else {
                self.issued.action.next = Action::Pass;
            }
            Signals::link(self.gathered.val(), &mut self.issued_operands);
            for i in 0..2 {
                if self.side.val().any() == (i == 0) {
                    self.issued_partners.occupied.next = self.rings[i].occupied.val();
                    self.issued_partners.oldest.next = self.rings[i].oldest.val();
                    self.issued_partners.newest.next = self.rings[i].newest.val();
                    self.issued_partners.first.next = self.sides[i].first.val();
                    self.issued_partners.last.next = self.sides[i].last.val();
                }
            }
        }
        self.valid.next = self.issued_valid.val();
        Signals::link(self.issued.val(), &mut self.step);
        Signals::link(self.issued_operands.val(), &mut self.operands);
        Signals::link(self.issued_partners.val(), &mut self.partners);
        self.key.words[0].next = self.issued_operands[0].value.val();
        self.key.nulls[0].next = self.issued_operands[0].null.val();
        if self.issued.action.val() == Action::Expire {
            Signals::link(self.keys.read_data.val(), &mut self.key);
        }

        if self.clear.val() {
            self.staged_valid.next = false;
            self.current_valid.next = false;
            self.issued_valid.next = false;
            self.checked[0].next = false;
            self.checked[1].next = false;
        }
    }
}
