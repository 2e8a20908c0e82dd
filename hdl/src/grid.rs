//! The grid: lanes of switchboxes and operation units.

mod adder;
mod alu;
mod arithmetic;
mod column;
mod combine;
mod divide;
mod divider_column;
mod lane;
mod multiply;
mod operands;
mod quotient;
mod result_mux;
mod shifter;
mod state;
mod state_access;
mod state_operand;
mod state_ram;
mod unit;

pub use alu::Alu;
pub use combine::GUARD_BITS;
pub use lane::Lane;
pub use multiply::Multiply;
pub use quotient::Quotient;
pub use state_operand::StateOperand;
pub use state_ram::StateRam;
pub use {combine::Total, state_access::Access};

#[cfg(test)]
mod tests;
