//! The grid: lanes of switchboxes and operation units.

mod alu;
mod blend;
mod column;
mod combine;
mod divide;
mod lane;
mod multiply;
mod store;
mod unit;

pub use lane::Lane;

#[cfg(test)]
mod tests;
