//! Steps through the program, and through the tokens of a batch.

use weir_bitstreams::Opcode;
use weir_bitstreams::settings::sequencer::{self, ADDRESS_BITS, Action, Mode, PLACE_BITS, RING_PLACES, WAIT_BITS};
use weir_rtl::prelude::*;

use super::groups::Groups;
use super::instruction::Instruction;

/// A set of a batch's tokens, a bit for each.
pub fn token_set<R: Role>() -> Word<R> {
    Word::new(RING_PLACES as u32)
}

bundle! {
    /// What a When, a Group or a Done has found for one token.
    pub struct Decision<R>() {
        valid: Flag<R>,
        /// The token's number in its batch.
        token: Word<R> = PLACE_BITS,
        holds: Flag<R>,
        /// It is the last token.
        last: Flag<R>,
        /// Where to jump if it holds for none.
        otherwise: Word<R> = ADDRESS_BITS,
    }
}

module! {
    /// Runs a part of the program: issues each instruction once for each active token, in order. There is no
    /// interlock, since each instruction says how long it must wait.
    ///
    /// An instruction takes a cycle, and one for each token. A When, a Group or a Done takes 3 more, and a FloatSum rests
    /// between its tokens. Costs a priority encoder and [`Groups`].
    pub struct Issue {
        /// Abandons the run.
        pub clear: Flag<In>,
        /// Starts a run at `entry`, on the tokens `members`, of which there must be one.
        pub launch: Flag<In>,
        pub entry: Word<In> = ADDRESS_BITS,
        pub members: Word<In> = token_set(),
        /// The run ends, and its Done was true for the tokens `chosen`.
        pub finishes: Flag<Out>,
        pub chosen: Word<Out> = token_set(),
        /// Reads the instruction at `address`, which is `fetched` from the next cycle on.
        pub read: Flag<Out>,
        pub address: Word<Out> = ADDRESS_BITS,
        pub fetched: Instruction<In>,
        /// The next block has a place.
        pub has_room: Flag<In>,
        /// An Emit takes it.
        pub reserve: Flag<Out>,
        /// `instruction` is issued for the token with the number `token`.
        pub valid: Flag<Out>,
        pub instruction: Instruction<Out>,
        pub token: Word<Out> = PLACE_BITS,
        /// That is its last token.
        pub last: Flag<Out>,
        pub decision: Decision<In>,

        /// `fetched` is the next to start.
        proceeding: Flag<Control>,
        following: Word<Reg> = ADDRESS_BITS,
        since_start: Word<Reg> = WAIT_BITS,
        since_end: Word<Reg> = WAIT_BITS,
        is_due: Flag<Local>,
        starts: Flag<Local>,
        judges_all: Flag<Local>,
        /// The cycles until the next token.
        rest: Word<Control> = 3,
        groups: Groups,
        all: Word<Reg> = token_set(),
        active: Word<Reg> = token_set(),
        candidates: Word<Local> = token_set(),
        pending: Word<Reg> = token_set(),
        issuing: Flag<Control>,
        current: Instruction<Reg>,
        number: Word<Reg> = PLACE_BITS,
        chosen_before: Word<Reg> = token_set(),
        _places: usize = RING_PLACES,
        _rest: usize = sequencer::Instruction::FLOAT_CYCLES - 1,
    }
}

impl Logic for Issue {
    #[hdl_gen]
    fn update(&mut self) {
        self.is_due.next = self.proceeding.val()
            & !self.issuing.val()
            & (self.since_start.val() >= self.fetched.after_start.val())
            & (self.since_end.val() >= self.fetched.after_end.val())
            & (self.has_room.val() | (self.fetched.action.val() != Action::Emit));
        self.starts.next = self.is_due.val() & (self.fetched.action.val() != Action::Next);
        self.reserve.next = self.starts.val() & (self.fetched.action.val() == Action::Emit);
        self.judges_all.next =
            (self.fetched.action.val() == Action::When) | (self.fetched.action.val() == Action::Done);
        self.since_start.next = self.since_start.val() + !self.since_start.val().all();
        self.since_end.next = self.since_end.val() + !self.since_end.val().all();

        // Take the tokens one at a time, the oldest first.
        self.valid.next = self.issuing.val() & !self.rest.val().any();
        self.rest.next = self.rest.val() - self.rest.val().any();
        self.candidates.next = self.active.val();
        if self.issuing.val() {
            self.candidates.next = self.pending.val();
        } else if self.judges_all.val() {
            self.candidates.next = self.all.val();
        }
        if self.valid.val() {
            self.issuing.next = self.pending.val().any();
            self.since_end.next = 1.into();
            if (self.current.opcode.val() == Opcode::FloatSum) & self.pending.val().any() {
                self.rest.next = self._rest.into();
            }
        }
        if self.starts.val() | self.valid.val() {
            self.pending.next = self.candidates.val() & (self.candidates.val() - 1);
            for i in 0..self._places {
                if self.candidates.val().get_bit(self._places - 1 - i) {
                    self.number.next = (self._places - 1 - i).into();
                }
            }
        }
        self.last.next = !self.pending.val().any();
        self.token.next = self.number.val();
        Signals::link(self.current.val(), &mut self.instruction);

        self.address.next = self.following.val();
        if self.starts.val() {
            Signals::link(self.fetched.val(), &mut self.current);
            self.issuing.next = true;
            self.proceeding.next = !self.judges_all.val() & (self.fetched.action.val() != Action::Group);
            self.since_start.next = 1.into();
            self.chosen_before.next = 0.into();
            self.read.next = true;
            if (self.fetched.action.val() == Action::Done)
                & (self.fetched.opcode.val() == Opcode::Move)
                & (self.fetched.operands[0].mode.val() == Mode::Immediate)
            {
                self.pending.next = 0.into();
            }
        } else if self.is_due.val() {
            self.groups.steps.next = true;
            self.active.next = self.groups.group.val();
            self.read.next = true;
            if self.groups.has_group.val() {
                self.address.next = self.fetched.operands[2].address.val();
            }
        }

        // Nothing starts until a decision has come for every token.
        self.chosen.next =
            self.chosen_before.val().replace_bit(self.decision.token.val().index(), self.decision.holds.val());
        if self.decision.valid.val() {
            self.chosen_before.next = self.chosen.val();
        }
        self.groups.tokens.next = self.active.val();
        self.groups.firsts.next = self.chosen.val();
        if self.decision.valid.val() & self.decision.last.val() {
            self.groups.loads.next = self.current.action.val() == Action::Group;
            self.finishes.next = self.current.action.val() == Action::Done;
            self.proceeding.next = !self.finishes.val();
            self.active.next = self.chosen.val();
            if self.groups.loads.val() | (!self.chosen_before.val().any() & !self.decision.holds.val()) {
                self.active.next = self.all.val();
                self.address.next = self.decision.otherwise.val();
                self.read.next = true;
            }
        }
        if self.launch.val() {
            self.proceeding.next = true;
            self.all.next = self.members.val();
            self.active.next = self.members.val();
            self.address.next = self.entry.val();
            self.read.next = true;
        }
        if self.read.val() {
            self.following.next = self.address.val() + 1;
        }
        if self.clear.val() {
            self.proceeding.next = false;
            self.issuing.next = false;
        }
    }
}
