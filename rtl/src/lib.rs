//! Run-time-sized signals and primitives for rust-hdl, and their netlist and Verilog.
//!
//! Hardware is written against [`prelude`]. `docs/writing-hardware.md` describes the language.

mod bench;
mod choice;
mod elaborate;
mod macros;
pub mod netlist;
#[doc(hidden)]
pub mod part;
mod primitives;
mod signal;
mod value;
mod verilog;

pub use elaborate::{Design, Error, elaborate};

/// Runs the manual's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../../docs/writing-hardware.md")]
struct Manual;

/// Everything that a hardware module needs.
pub mod prelude {
    pub use rust_hdl_core::logic::Logic;
    #[doc(hidden)]
    pub use rust_hdl_core::{ast, block, probe};
    pub use rust_hdl_macros::{LogicBlock, hdl_gen};

    pub use crate::bench::Bench;
    pub use crate::choice::{Choice, Variant};
    pub use crate::part::{Bundle, Module, Signals, VecLink, many};
    pub use crate::primitives::{Delay, Divider, Fifo, Memory, Multiplier};
    pub use crate::signal::{Control, Fixed, Flag, In, Local, Out, Reg, Role, Word};
    pub use crate::value::{Value, address_bits, count_bits};
    pub use crate::{Design, bundle, elaborate, module};

    /// What the `connect` method from `#[hdl_gen]` calls.
    #[doc(hidden)]
    pub mod logic {
        pub use rust_hdl_core::logic::logic_connect_fn;

        /// A signal that nothing drives is 0, so there is no connection to record.
        pub fn logic_connect_link_fn<B: super::Bundle>(_source: B::Value, _target: &mut B) {}
    }
}
