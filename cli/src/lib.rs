//! The weir command and its library front.

pub mod backend;
mod beat;
mod drive;
mod failure;
mod workload;

pub use beat::Beat;
pub use drive::drive;
pub use failure::Usage;
pub use workload::{Change, Workload, read_text};
