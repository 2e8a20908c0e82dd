//! Key tables, and the time windows that are built on them.

mod bank;
mod grouper;
mod hash;
mod panes;
mod shape;
mod table;
mod timekeeper;

pub use grouper::Grouper;
pub use hash::{HASH_CYCLES, Hash, Key};
pub use shape::Shape;
pub use table::Table;
