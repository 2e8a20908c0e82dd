//! Goes through every combination of one partner from each other side.

use strum::VariantArray;
use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::job::{Partner, number};

bundle! {
    /// One side's partners: where they lie on the stack.
    pub struct PartnerList<R>(engine: &Engine) {
        side: Word<R> = engine.side_bits(),
        newest: Word<R> = number(),
        oldest: Word<R> = number(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
enum State {
    Idle,
    /// Goes to the oldest partner of the level's list.
    Enter,
    /// Sends it.
    Send,
    /// Goes to the next, or up a level if there is none.
    Step,
    /// Sends the end.
    End,
}

module! {
    /// Sends the first partner of each list, and then moves on in the last list. One that is exhausted starts again, and
    /// carries to the one before.
    ///
    /// 2 cycles for each partner that it sends, and 1 for each list that is exhausted. Costs LUT RAM for each side.
    pub struct Odometer(engine: &Engine) {
        /// Forgets all lists.
        pub clear: Flag<In>,
        /// Adds `list`.
        pub adds: Flag<In>,
        pub list: PartnerList<In> = PartnerList::new(engine),
        /// There is no further list. If the search `is_futile`, one is empty or missing. Both are steady until `done`.
        pub starts: Flag<In>,
        pub is_futile: Flag<In>,
        pub done: Flag<Out>,
        /// The ports of a [`PartnerStack`](super::partner_stack::PartnerStack).
        pub fetches: Flag<Out>,
        pub index: Word<Out> = number(),
        pub has_value: Flag<In>,
        pub value: Word<In> = number(),
        pub partner: Partner<Out> = Partner::new(engine),
        pub ready: Flag<In>,

        lists: Memory<PartnerList<In>, PartnerList<Out>> =
            Memory::distributed(engine.join_ways, PartnerList::new(engine), PartnerList::new(engine)),
        cursors: Memory<Word<In>, Word<Out>> = Memory::distributed(engine.join_ways, number(), number()),
        count: Word<Control> = engine.side_bits(),
        level: Word<Control> = engine.side_bits(),
        state: Choice<Control, State>,
        /// For each level: its cursor is at its newest partner.
        is_exhausted: Vec<Flag<Reg>> = many(engine.join_ways, |_| Flag::default()),
    }
}

impl Logic for Odometer {
    #[hdl_gen]
    fn update(&mut self) {
        self.lists.write.next = self.adds.val();
        self.lists.write_address.next = self.count.val();
        Signals::link(self.list.val(), &mut self.lists.write_data);
        self.count.next = self.count.val() + self.adds.val();
        self.lists.read_address.next = self.level.val();
        self.cursors.read_address.next = self.level.val();
        self.cursors.write.next = self.fetches.val();
        self.cursors.write_address.next = self.level.val();
        self.cursors.write_data.next = self.index.val();
        self.index.next = self.cursors.read_data.val() - 1;
        self.partner.side.next = self.lists.read_data.side.val();
        self.partner.number.next = self.value.val();
        self.partner.emits.next = (self.level.val() + 1) == self.count.val();

        match self.state.val() {
            State::Idle => {
                if self.starts.val() & self.is_futile.val() {
                    self.state.next = State::End;
                } else if self.starts.val() {
                    self.state.next = State::Enter;
                }
            }
            State::Enter => {
                self.index.next = self.lists.read_data.oldest.val();
                self.fetches.next = true;
                self.state.next = State::Send;
            }
            State::Send => {
                self.partner.valid.next = self.has_value.val();
                for i in 0..self.is_exhausted.len() {
                    if self.level.val() == i {
                        self.is_exhausted[i].next = self.cursors.read_data.val() == self.lists.read_data.newest.val();
                    }
                }
                if self.has_value.val() & self.ready.val() {
                    self.state.next = State::Step;
                    if !self.partner.emits.val() {
                        self.level.next = self.level.val() + 1;
                        self.state.next = State::Enter;
                    }
                }
            }
            State::Step => {
                if !self.is_exhausted[self.level.val().index()].val() {
                    self.fetches.next = true;
                    self.state.next = State::Send;
                } else if self.level.val().any() {
                    self.level.next = self.level.val() - 1;
                } else {
                    self.state.next = State::End;
                }
            }
            State::End => {
                self.partner.valid.next = true;
                self.partner.ends.next = true;
                self.done.next = self.ready.val();
            }
        }
        if self.done.val() | self.clear.val() {
            self.state.next = State::Idle;
            self.count.next = 0.into();
            self.level.next = 0.into();
        }
    }
}
