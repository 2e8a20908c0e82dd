//! The intermediate representation (IR) that the passes hand to one another: plain data, with no pass's logic in it.
//!
//! The IR is a dataflow graph in static single-assignment form.
//!
//! - A *token* is what moves down the engine's chain: a row of words, and a set of *tags*.
//! - A [`Value`] is one word of a token. It lives in a *slot* of the row, as a compiler's value lives in a register.
//! - A tag says which stream, condition or operator a token belongs to. There are no branches: as in predicated
//!   code, each node acts on the tokens that have one of the tags in its [`Mask`], and lets the others pass.
//! - A *node* is a job for one piece of hardware. Each [`NodeKind`] has a file here, and mirrors a record of
//!   `weir_bitstreams::settings`.
//!
//! The [`Graph`] says what must happen to tokens. The [`Placement`] says where it happens.

mod demand;
mod fit;
mod graph;
mod hash;
mod ids;
mod inputs;
mod join;
mod key_table;
mod memory;
mod merge;
mod node;
mod operand;
mod operation;
mod pattern;
mod placed;
mod placement;
mod port;
mod program;
mod rate;
mod routine;
mod sharing;
mod sorter;
mod split;
mod uses;

pub use demand::demands;
pub use fit::fits_block;
pub use graph::{Graph, SlotConstraint, Value};
pub use hash::hash_multiplier;
pub use ids::{Mask, NodeId, TagId, TokenClass, TokenClasses, ValueId};
pub use inputs::{Clock, InputLayout, InputStream, Inputs, LinkWord, Timing};
pub use join::{Interval, Join, JoinMethod, JoinSide, JoinedWord};
pub use key_table::{KeyTable, Windows, first_edge};
pub use memory::{MemoryMap, PaneRings};
pub use merge::Merge;
pub use node::{NodeKind, Origin, RowOrder};
pub use operand::Operand;
pub use operation::{Bound, Operation, Storage};
pub use pattern::{Advance, Automaton, MatchRegister, Recall, SkipTo, Variable, Within};
pub use placed::PlacedGraph;
pub use placement::{Exit, Location, MEMORY_PARTS, Placement, Position, SwapPlace};
pub use port::Port;
pub use program::{Allocation, Argument, Instruction, Program, RowLayout};
pub use rate::{Guess, Rates};
pub use routine::{Body, Routine};
pub use sharing::Share;
pub use sorter::Sorter;
pub use split::Split;
