//! Streaming SQL on a run-time reconfigurable FPGA engine, simulated or real.
//!
//! A [`Session`] loads a [`Query`] onto an [`Engine`], takes rows and gives results. The queries can change between any
//! two rows.
//!
//! ```
//! use weir::{Engine, Query, Session};
//!
//! let engine: Engine = "base = 'small'\nlanes = 2".parse()?;
//! let query = Query::new(
//!     "CREATE STREAM trades (symbol VARCHAR, price DECIMAL(8,2), volume INT);
//!      CREATE PARAMETER large INT DEFAULT 500;
//!      INSERT INTO blocks SELECT symbol, price FROM trades WHERE volume >= large;",
//! );
//! let mut session = Session::simulate(&query, &engine)?;
//! session.push("trades", ["ACME", "12.5", "900"])?;
//! session.push("trades", ["BOLT", "7.25", "100"])?;
//!
//! session.set("large", "100")?;
//! session.push("trades", ["BOLT", "7.30", "100"])?;
//!
//! session.add(&Query::new("INSERT INTO turnover SELECT price * volume AS paid FROM trades;"))?;
//! session.drop_output("blocks")?;
//! session.push("trades", ["ACME", "12.00", "200"])?;
//! session.finish()?;
//!
//! let results: Vec<String> = session.take().iter().map(|row| format!("{} {:?}", row.output, row.cells)).collect();
//! assert_eq!(results, [
//!     r#"blocks [Some("ACME"), Some("12.50")]"#,
//!     r#"blocks [Some("BOLT"), Some("7.30")]"#,
//!     r#"turnover [Some("2400.00")]"#,
//! ]);
//! # Ok::<(), weir::Error>(())
//! ```
//!
//! A simulated session can be saved and resumed, and a [`Router`] splits one query's rows among several.
//!
//! With the feature `arrow`, a session also takes and gives record batches: `push_batch` and `take_batches`.
//!
//! Most programs need no more. The modules are for tools, such as the `weir` command. They work on a [`Workload`], which
//! is queries compiled for an engine, and on rows of machine words.
//!
//! | Module | Its job |
//! |---|---|
//! | [`run`] | Runs a workload over files, and counts what it does |
//! | [`transport`] | Moves beats to and from an engine, simulated or on a board |
//! | [`feed`] | Configures and simulates the decoder of binary feeds |
//! | [`explain`] | Shows where a query's operations sit |
//! | [`verify`] | Compares the hardware with the reference evaluator |
//! | [`fit`] | Finds the smallest engine for some queries |
//! | [`deploy`] | Loads and changes a device that has rows of its own |
//! | [`freeze`] | Makes the circuit of one query alone |
#![warn(missing_docs)]

pub mod deploy;
mod engine;
mod error;
pub mod explain;
pub mod feed;
pub mod fit;
pub mod freeze;
mod query;
mod router;
pub mod run;
mod session;
pub mod transport;
pub mod verify;
mod workload;

pub use anyhow::{Error, Result};
pub use engine::open_engine;
pub use error::{Full, Usage};
pub use query::Query;
pub use router::{Route, Router};
pub use session::{Row, Session};
pub use weir_bitstreams::Engine;
pub use workload::{Change, Workload};
