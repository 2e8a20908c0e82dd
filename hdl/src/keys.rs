//! Key tables, and the time windows that are built on them.

mod bank;
mod grouper;
mod hash;
mod panes;
mod table;
mod timekeeper;

pub use grouper::Grouper;
