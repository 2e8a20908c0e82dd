//! What the sequencer remembers of an operation that takes several cycles.

use weir_bitstreams::{Opcode, Signal};
use weir_rtl::prelude::*;

use super::result::Destination;

bundle! {
    /// What travels beside a long operation.
    pub struct Ticket<R>() {
        destination: Destination<R>,
        opcode: Choice<R, Opcode>,
        partial: Flag<R>,
        site_code: Word<R> = Signal::BITS,
    }
}

pub fn tickets(cycles: usize) -> Delay<Ticket<In>, Ticket<Out>> {
    Delay::new(cycles, Ticket::new(), Ticket::new())
}
