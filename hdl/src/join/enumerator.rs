//! Goes through every combination of one row from each of a key's lists.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::list_cursors::ListCursors;
use super::micro_op::{Action, ListOp, MicroOp, QUEUE_DEPTH};
use super::spill::Partner;
use crate::fabric::CreditFifo;

module! {
    /// Turns micro-ops about lists into micro-ops about single rows: every combination of one row from each list,
    /// naming only the rows that change. A Fetch becomes one for each of its row's partners in memory.
    /// After a Fail, rows match nothing. An error from the memory makes a Fail, and nothing follows that.
    ///
    /// A list a cycle, with a latency of 3. Further combinations take a cycle each if one list has several rows, and
    /// under two if more do. Costs a link of block RAM for each row.
    pub struct Enumerator(engine: &Engine) {
        /// Forgets all that is in flight.
        pub clear: Flag<In>,
        /// A place may be reserved for a `list_op`.
        pub has_room: Flag<Out>,
        /// Takes such a place.
        pub reserve: Flag<In>,
        /// Gives a reserved place back.
        pub cancel: Flag<In>,
        /// `list_op` fills a reserved place.
        pub valid: Flag<In>,
        pub list_op: ListOp<In> = ListOp::new(engine),
        /// The next of the partners in memory, and that it is taken.
        pub partner: Partner<In> = Partner::new(engine),
        pub takes_partner: Flag<Out>,
        pub memory_fails: Flag<In>,
        /// The next stage has a place for a token.
        pub may_move: Flag<In>,
        /// It moves in this cycle, and the move will send a token.
        pub emits: Flag<Out>,
        /// It moved in the last cycle, and `op` is the move.
        pub has_move: Flag<Out>,
        pub op: MicroOp<Out> = MicroOp::new(engine),

        list_ops: CreditFifo<ListOp<In>, ListOp<Out>> =
            CreditFifo::new(QUEUE_DEPTH, ListOp::new(engine), ListOp::new(engine)),
        current_valid: Flag<Control>,
        current: ListOp<Reg> = ListOp::new(engine),
        /// The current micro-op is a list of more than one row.
        several: Flag<Reg>,
        may_go: Flag<Local>,
        is_fetch: Flag<Local>,
        starts: Flag<Local>,
        reported: Flag<Control>,
        failed: Flag<Control>,
        cursors: ListCursors = ListCursors::new(engine),

        moves: Flag<Local>,
        chosen: MicroOp<Local> = MicroOp::new(engine),
        moved_valid: Flag<Control>,
        moved: MicroOp<Reg> = MicroOp::new(engine),
    }
}

impl Logic for Enumerator {
    #[hdl_gen]
    fn update(&mut self) {
        self.has_room.next = self.list_ops.has_room.val();
        self.list_ops.reserve.next = self.reserve.val();
        self.list_ops.cancel.next = self.cancel.val();
        self.list_ops.push.next = self.valid.val();
        Signals::link(self.list_op.val(), &mut self.list_ops.data);
        self.list_ops.pop.next = !self.current_valid.val() | self.starts.val();
        if self.list_ops.pop.val() {
            self.current_valid.next = self.list_ops.has_head.val();
            if self.list_ops.has_head.val() {
                Signals::link(self.list_ops.head.val(), &mut self.current);
                self.several.next = (self.list_ops.head.op.action.val() == Action::Match)
                    & (self.list_ops.head.op.place.val() != self.list_ops.head.newest.val());
            }
        }

        // A list gives its oldest row at once. The cursors give the other combinations, after the last list.
        self.may_go.next = self.may_move.val() & !self.memory_fails.val();
        self.starts.next = self.current_valid.val() & self.may_go.val() & !self.cursors.busy.val();
        self.is_fetch.next = (self.current.op.action.val() == Action::Fetch) & !self.cursors.busy.val();
        if self.is_fetch.val() {
            self.takes_partner.next = self.current_valid.val() & self.may_go.val() & self.partner.valid.val();
            self.starts.next = self.takes_partner.val() & self.partner.ends.val();
        }
        self.cursors.clear.next = self.clear.val();
        self.cursors.may_move.next = self.may_go.val();
        Signals::link(self.current.val(), &mut self.cursors.list_op);
        self.cursors.link.next = self.starts.val() & self.current.linked.val();
        if self.starts.val() & !self.failed.val() {
            self.failed.next = self.current.op.action.val() == Action::Fail;
            self.cursors.add.next = self.several.val();
            self.cursors.complete.next = (self.current.op.action.val() == Action::Match) & self.current.op.emits.val();
        }

        self.moves.next = self.cursors.advances.val()
            | (self.starts.val() & !(self.failed.val() & (self.current.op.action.val() == Action::Match)));
        Signals::link(self.cursors.op.val(), &mut self.chosen);
        if self.memory_fails.val() {
            self.moves.next = self.may_move.val() & !self.reported.val();
            self.reported.next = self.reported.val() | self.may_move.val();
            self.chosen.action.next = Action::Fail;
            self.chosen.emits.next = true;
        } else if self.is_fetch.val() {
            self.moves.next = self.takes_partner.val() & !self.partner.ends.val() & !self.failed.val();
            self.chosen.side.next = self.partner.side.val();
            self.chosen.emits.next = self.partner.emits.val();
        }
        self.emits.next = self.moves.val() & self.chosen.emits.val();
        self.moved_valid.next = self.moves.val();
        if self.moves.val() {
            Signals::link(self.chosen.val(), &mut self.moved);
        }
        self.has_move.next = self.moved_valid.val();
        Signals::link(self.moved.val(), &mut self.op);

        self.list_ops.clear.next = self.clear.val();
        if self.clear.val() {
            self.current_valid.next = false;
            self.failed.next = false;
            self.reported.next = false;
            self.moved_valid.next = false;
        }
    }
}
