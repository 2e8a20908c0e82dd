//! Streaming SQL on a run-time reconfigurable FPGA engine: the library behind the `weir` command.
//!
//! A [`Session`] loads a [`Query`] onto an [`Engine`], here its [`simulator`], takes rows and gives results. The
//! queries can change between any two rows.
//!
//! ```
//! use weir_cli::{Engine, Query, Session, simulator};
//!
//! let engine: Engine = "base = 'small'\nlanes = 2".parse()?;
//! let mut hardware = simulator(&engine)?;
//! let query = Query::new(
//!     "CREATE STREAM trades (symbol VARCHAR, price DECIMAL(8,2), volume INT);
//!      CREATE PARAMETER large INT DEFAULT 500;
//!      INSERT INTO blocks SELECT symbol, price FROM trades WHERE volume >= large;",
//! );
//! let mut session = Session::load(&query, &engine, &mut hardware)?;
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
//! # Ok::<(), anyhow::Error>(())
//! ```

#[doc(hidden)]
pub mod backend;
mod beat;
mod deploy;
mod drive;
mod failure;
mod freeze;
mod hex;
mod query;
mod session;
#[doc(hidden)]
pub mod verify;
mod workload;

pub use backend::{Device, Transport};
pub use failure::Full;
pub use query::Query;
pub use session::{Row, Session, simulator};
pub use weir_bitstreams::Engine;
// For the command and the testbenches. These may change in any release.
#[doc(hidden)]
pub use {
    beat::Beat,
    deploy::Deployment,
    drive::drive,
    failure::{Usage, describe},
    freeze::freeze,
    hex::HexLayout,
    query::read_text,
    workload::{Change, Workload},
};
