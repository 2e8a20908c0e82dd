//! The sequencer's divider.

use weir_bitstreams::Engine;
use weir_rtl::prelude::*;

use super::result::{Destination, Register};
use super::ticket::{Ticket, tickets};
use crate::fabric::{Cell, ValidDelay};
use crate::grid::Quotient;

module! {
    /// Divides the first of the `operands`, scaled by the third, by the second.
    ///
    /// A division a cycle, with a latency of [`Engine::divider_cycles`]. Costs a [`Quotient`], and a delay of a ticket.
    pub struct Division(engine: &Engine) {
        /// Forgets the divisions in flight.
        pub clear: Flag<In>,
        pub valid: Flag<In>,
        pub ticket: Ticket<In>,
        pub operands: Vec<Register<In>> = many(3, |_| Register::new(engine)),
        pub has_result: Flag<Out>,
        pub destination: Destination<Out>,
        pub result: Cell<Out> = Cell::new(engine.width()),

        dividing: ValidDelay = ValidDelay::new(engine.divider_cycles()),
        /// The divider needs its ticket in each of its last three cycles.
        tickets: Vec<Delay<Ticket<In>, Ticket<Out>>> = [engine.divider_cycles() - 2, 1, 1].map(tickets),
        quotient: Quotient = Quotient::new(engine),
    }
}

impl Logic for Division {
    #[hdl_gen]
    fn update(&mut self) {
        self.dividing.clear.next = self.clear.val();
        self.dividing.entry.next = self.valid.val();
        Signals::link(self.ticket.val(), &mut self.tickets[0].entry);
        for i in 1..3 {
            Signals::link(self.tickets[i - 1].exit.val(), &mut self.tickets[i].entry);
        }
        self.quotient.opcode.next = self.ticket.opcode.val();
        self.quotient.site_code.next = self.ticket.site_code.val();
        self.quotient.rounding.next = self.tickets[0].exit.opcode.val();
        self.quotient.late_site_code.next = self.tickets[1].exit.site_code.val();
        Signals::link(self.operands[0].cell.val(), &mut self.quotient.a);
        Signals::link(self.operands[1].cell.val(), &mut self.quotient.b);
        self.quotient.scale.next = self.operands[2].cell.value.val();

        self.has_result.next = self.dividing.exit.val();
        Signals::link(self.tickets[2].exit.destination.val(), &mut self.destination);
        Signals::link(self.quotient.result.val(), &mut self.result);
    }
}
