//! Maps a query's plan to the settings that make an engine run it.
//!
//! ```
//! use weir_bitstreams::Engine;
//! use weir_query_mapper::Mapping;
//!
//! let engine = Engine::SMALL;
//! let sql = "CREATE STREAM s (a INT, b INT); SELECT a FROM s WHERE a > b;";
//! let plan = weir_sql::compile("query.sql".as_ref(), sql, engine.width())?;
//! let mapping = Mapping::new(&engine, &[plan], false)?;
//! assert_eq!(mapping.units_used(), 1);
//! let words: Vec<u64> = mapping.image().load(&engine);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # How the crate is cut
//!
//! The mapper is a compiler's back end, and it is cut **by pass**. The passes share a plain intermediate
//! representation, `ir`, and no pass imports another. [`Mapping`] runs them in turn.
//!
//! | Module | Its job | It has a file for each |
//! |---|---|---|
//! | `ir` | A dataflow graph of jobs for units and blocks, and where each is placed | kind of node |
//! | `lower` | Turns a plan's operators into that graph | operator, in `lower/operator/` |
//! | `schedule` | Places the nodes, by list scheduling and register allocation | stage |
//! | `program` | Translates the nodes that lie in the sequencer into its instructions | kind of node, in `program/node/` |
//! | `check` | Verifies the placement, without trusting the scheduler | |
//! | `assemble` | Encodes it as settings | kind of node |
//! | `explain` | Puts it into words | kind of node |
//!
//! So a new SQL operator is one file in `lower/operator/`. A new kind of hardware block is a new kind of node: one file
//! each in `ir`, `assemble` and `explain`. `docs/adding-an-operation.md` goes through both.
//!
//! Beside the passes, `preparation` tries several ways through the first three, `sizing` finds the engine that would
//! hold a refused query, `run_errors` traces the hardware's errors back to the SQL, `monitoring` says where an
//! operator's rows can be counted, and `running_order` whether the blocks that an added query shares stand in the order
//! that it needs.
//!
//! Imports run one way at every level: no file imports its parent, and what files share lies in a file beside them.
//! `tests/imports.rs` holds the crate to that.

mod assemble;
mod check;
mod error;
mod explain;
mod ir;
mod lower;
mod mapping;
mod monitoring;
mod preparation;
mod program;
mod refusal;
mod run_errors;
mod running_order;
mod schedule;
mod sizing;

pub use error::{MapError, RefusedQuery};
pub use explain::{ExplainedBlock, ExplainedLine, Explanation, KeptState, Throughput};
pub use ir::{InputLayout, LinkWord};
pub use mapping::{Mapping, OutputLayout};
pub use monitoring::OperatorPlacement;
pub use run_errors::{ErrorOrigin, Limit};
pub use sizing::LargerEngine;
