//! Maps a query's plan to configuration words.
//!
//! A plan is *lowered* to a graph of unit operations and blocks, which is *scheduled* onto a chain of lanes and blocks.
//! A separate checker judges that placement before it is *assembled* into settings.

mod assemble;
mod check;
mod explain;
mod graph;
mod join;
mod link;
mod lower;
mod mapping;
mod operators;
mod pattern;
mod placement;
mod refusal;
mod schedule;
mod work;

pub use explain::{Explanation, Step, Task};
pub use link::{Inlet, LinkWord};
pub use mapping::{Culprit, Mapping, Outlet};
pub use operators::Footprint;
pub use refusal::MapError;
