//! Run-time-sized signals and primitives for rust-hdl, and their netlist and Verilog.
//!
//! Hardware is written against [`prelude`]. `docs/writing-hardware.md` describes the language.

mod bench;
mod choice;
mod elaborate;
#[doc(hidden)]
pub mod expansion;
mod macros;
pub mod netlist;
mod out_of_memory;
pub mod part;
mod primitives;
mod signal;
mod value;
mod verilog;

pub use elaborate::{Design, Error, elaborate};
pub use out_of_memory::OutOfMemory;
pub use signal::{RawSignal, RoleKind};
pub use verilog::comment;

/// Runs the manual's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../../docs/writing-hardware.md")]
struct Manual;

/// Everything that a hardware module needs.
pub mod prelude {
    pub use rust_hdl_macros::{LogicBlock, hdl_gen};

    pub use crate::bench::Bench;
    pub use crate::choice::{Choice, Variant};
    #[doc(hidden)]
    pub use crate::expansion::{VecLink, ast, block, logic, probe};
    pub use crate::part::{Bundle, Logic, Module, Signals, many};
    pub use crate::primitives::{Delay, Divider, Fifo, Memory, Multiplier};
    pub use crate::signal::{Control, Fixed, Flag, In, Local, Out, Reg, Role, Word};
    pub use crate::value::{Value, address_bits, count_bits};
    pub use crate::{Design, bundle, elaborate, module};
}
