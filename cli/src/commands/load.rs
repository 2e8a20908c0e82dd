//! `weir load`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};
use weir_cli::{Device, Query, Workload};

use super::flags::{EngineFlag, LateFlag};
use crate::terminal::say;

const EXAMPLES: &str = "\
Examples:
  weir load large.sql --engine small --device /dev/uio0

The board's own streams then carry the rows. To send them from files, use weir run --device.";

/// Load a query into a board's engine, in place of the one that it runs
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Load {
    /// The query's .sql or .weir file
    #[arg(value_hint = ValueHint::FilePath)]
    query: PathBuf,
    /// The board's serial port or UIO device
    #[arg(long)]
    device: PathBuf,
    #[command(flatten)]
    engine: EngineFlag,
    #[command(flatten)]
    late: LateFlag,
}

impl Load {
    pub fn execute(self) -> Result<()> {
        let engine = self.engine.load()?;
        let workload = Workload::compile(&self.late.apply(Query::open(&self.query)?), &[], &engine)?;
        let mapping = workload.map(&engine, workload.drops_late)?;
        let words = mapping.image().load(&engine);
        Device::open(&self.device, &engine)?.load(&words)?;
        say(format_args!("loaded {} configuration words into {}", words.len(), self.device.display()));
        Ok(())
    }
}
