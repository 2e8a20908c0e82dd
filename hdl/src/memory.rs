//! External memory: its AXI4 port, and the ways in which blocks use it. `docs/memory.md` explains them.

mod axi;
mod beat_port;
mod client;
mod page_ring;
mod port;
mod queue;
mod round_robin;
mod tickets;

pub use axi::{MasterOutputs, SlaveOutputs};
pub use beat_port::{BeatPort, BeatRead, BeatWrite};
pub use client::{FromMemory, LANE_BITS, LANES, ToMemory, beat, lane_offsets};
pub use port::{MOST_IN_FLIGHT, MemoryPort};
pub use queue::SpillQueue;
pub use tickets::{TICKET_BITS, Tickets, ticket};
