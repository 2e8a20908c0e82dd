//! Runs outside programs such as Verilator and Yosys, and caches what they build.

mod build;
pub mod cache;
mod tool;

use std::io;

pub use build::{Build, Builds, directory_with};
pub use tool::{Tool, YOSYS};

/// The result of anything in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a program gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{program}` is not on PATH; install it with `{install}`")]
    Missing { program: &'static str, install: &'static str },
    #[error("`{program}` failed: {reason}")]
    Failed { program: &'static str, reason: String },
    #[error("cannot write a temporary file: {0}")]
    TemporaryFile(io::Error),
}
