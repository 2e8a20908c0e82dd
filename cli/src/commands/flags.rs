//! The values that flags take.

use std::path::Path;

use anyhow::Context;
use clap::{Args, ValueEnum};
use weir_bitstreams::Engine;
use weir_cli::backend::Simulation;
use weir_cli::{Query, Usage, read_text};
use weir_files::Location;

#[derive(Args)]
pub struct EngineFlag {
    /// standard, small, paper, or an engine's TOML file
    #[arg(long, value_name = "ENGINE", default_value = "standard")]
    engine: String,
}

impl EngineFlag {
    pub fn load(&self) -> anyhow::Result<Engine> {
        let name = &self.engine;
        if let Some(preset) = Engine::preset(name) {
            return Ok(preset);
        }
        let text = read_text(Path::new(name)).map_err(|error| {
            Usage(format!("--engine must be standard, small, paper or a TOML file, not {name}: {error}"))
        })?;
        text.parse().with_context(|| name.clone())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum BackendName {
    /// The compiled cycle-accurate simulator
    Sim,
    /// The engine's Verilog under Verilator
    Verilator,
    /// The engine's Verilog under Icarus Verilog
    Icarus,
    /// The query's meaning in plain software, with no cycles
    Reference,
}

impl BackendName {
    /// `None` for the reference evaluator.
    pub fn simulation(self) -> Option<Simulation> {
        match self {
            Self::Sim => Some(Simulation::Compiled),
            Self::Verilator => Some(Simulation::Verilator),
            Self::Icarus => Some(Simulation::Icarus),
            Self::Reference => None,
        }
    }
}

#[derive(Args)]
pub struct InputFlags {
    /// Where a stream's rows come from
    #[arg(long, value_name = "NAME=PATH", value_parser = route, help_heading = "Files")]
    pub input: Vec<Route>,
    /// Sort each stream by time first, in memory; equal times keep their order
    #[arg(long, help_heading = "Files")]
    pub sort: bool,
}

#[derive(Args)]
pub struct LateFlag {
    /// What to do with rows that are later than their watermark allows [default: stop, or as a .weir file has it]
    #[arg(long, value_enum)]
    late: Option<Late>,
}

impl LateFlag {
    pub fn apply(&self, query: Query) -> Query {
        match self.late {
            Some(late) => query.drop_late_rows(late == Late::Drop),
            None => query,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Late {
    /// Stop the run, and name the row
    Stop,
    /// Drop and count them
    Drop,
}

/// `NAME=PATH`.
#[derive(Clone)]
pub struct Route {
    pub name: String,
    pub location: Location,
}

pub fn route(text: &str) -> Result<Route, String> {
    match text.split_once('=') {
        Some((name, path)) if !name.is_empty() && !path.is_empty() => {
            Ok(Route { name: name.to_owned(), location: Location::new(path) })
        }
        _ => Err("it must be NAME=PATH, as in trades=trades.csv".to_owned()),
    }
}

/// `WHAT@ROW`.
#[derive(Clone)]
pub struct At {
    pub what: String,
    pub row: u64,
}

pub fn at(text: &str) -> Result<At, String> {
    let parts = text.rsplit_once('@').filter(|(what, _)| !what.is_empty());
    let at = parts.and_then(|(what, row)| Some(At { what: what.to_owned(), row: row.parse().ok()? }));
    at.ok_or_else(|| "it must end in @ROW, a count of input rows, as in @1000".to_owned())
}

/// `NAME=VALUE[@ROW]`.
#[derive(Clone)]
pub struct Setting {
    pub name: String,
    pub value: String,
    pub row: u64,
}

pub fn setting(text: &str) -> Result<Setting, String> {
    let At { what, row } = at(text).unwrap_or_else(|_| At { what: text.to_owned(), row: 0 });
    let (name, value) = what.split_once('=').ok_or("it must be NAME=VALUE or NAME=VALUE@ROW, as in large=900@1000")?;
    Ok(Setting { name: name.to_owned(), value: value.to_owned(), row })
}

/// `NAME=VALUE`.
pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("it must be NAME=VALUE, as in large=900")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn share(text: &str) -> Result<f64, String> {
    let share = text.parse().ok().filter(|share| (0.0..1.0).contains(share));
    share.ok_or_else(|| "it must be at least 0 and below 1".to_owned())
}
