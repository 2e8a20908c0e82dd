//! The values that flags take.

use std::ops::Range;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use weir::transport::{Memory, Simulator};
use weir::{Engine, Query};
use weir_bitstreams::memory::ADDRESS_BITS;
use weir_files::Location;

#[derive(Args)]
pub struct EngineFlag {
    /// standard, medium, small, paper, or an engine's TOML file [default: a .weir file's own, or else standard]
    #[arg(long, value_name = "ENGINE")]
    engine: Option<String>,
}

impl EngineFlag {
    pub fn load(&self) -> Result<Engine> {
        self.engine.as_deref().map_or(Ok(Engine::STANDARD), weir::open_engine)
    }

    /// Without the flag, a `.weir` file runs on the engine that is stored in it.
    pub fn for_query(&self, query: &Query) -> Result<Engine> {
        let stored = if self.engine.is_none() { query.engine()? } else { None };
        stored.map_or_else(|| self.load(), Ok)
    }

    pub fn or_standard(&self) -> Self {
        EngineFlag { engine: Some(self.engine.clone().unwrap_or("standard".to_owned())) }
    }

    pub fn arguments(&self) -> Vec<String> {
        self.engine.iter().flat_map(|name| ["--engine".to_owned(), name.clone()]).collect()
    }
}

#[derive(Args)]
pub struct MemorySize {
    /// The external memory for state that outgrows the chip, such as 0, 64MiB or 4GiB [default: 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<u64>,
}

impl MemorySize {
    pub fn bytes(&self) -> u64 {
        self.memory.unwrap_or(Memory::default().bytes)
    }
}

#[derive(Args)]
pub struct MemoryFlags {
    #[command(flatten)]
    size: MemorySize,
    /// The cycles from a read's address to its first beat
    #[arg(long, value_name = "N", default_value_t = Memory::default().latency, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    memory_latency: u64,
}

impl MemoryFlags {
    pub fn memory(&self) -> Memory {
        Memory { bytes: self.size.bytes(), latency: self.memory_latency }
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
    pub fn simulator(self) -> Option<Simulator> {
        match self {
            Self::Sim => Some(Simulator::Compiled),
            Self::Verilator => Some(Simulator::Verilator),
            Self::Icarus => Some(Simulator::Icarus),
            Self::Reference => None,
        }
    }

    /// Takes only the names of simulators.
    pub fn of_hardware() -> impl TypedValueParser<Value = Simulator> {
        let hardware = Self::value_variants().iter().filter(|name| name.simulator().is_some());
        PossibleValuesParser::new(hardware.filter_map(Self::to_possible_value))
            .try_map(|name| Self::from_str(&name, false)?.simulator().ok_or(name))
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

impl InputFlags {
    pub fn arguments(&self) -> Vec<String> {
        let inputs = self.input.iter().flat_map(|route| ["--input".to_owned(), route.text.clone()]);
        inputs.chain(self.sort.then(|| "--sort".to_owned())).collect()
    }
}

#[derive(Args, Default)]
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

    pub fn arguments(&self) -> Vec<String> {
        let value = self.late.and_then(|late| late.to_possible_value());
        value.iter().flat_map(|value| ["--late", value.get_name()]).map(str::to_owned).collect()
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
    text: String,
}

pub fn route(text: &str) -> Result<Route, String> {
    match text.split_once('=') {
        Some((name, path)) if !name.is_empty() && !path.is_empty() => {
            Ok(Route { name: name.to_owned(), location: Location::new(path), text: text.to_owned() })
        }
        _ => Err("it must be NAME=PATH, as in trades=trades.csv".to_owned()),
    }
}

/// `WHAT@ROW`.
pub fn at(text: &str) -> Result<(String, u64), String> {
    let parts = text.rsplit_once('@').filter(|(what, _)| !what.is_empty());
    let at = parts.and_then(|(what, row)| Some((what.to_owned(), row.parse().ok()?)));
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
    let (what, row) = at(text).unwrap_or_else(|_| (text.to_owned(), 0));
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

pub fn megahertz(text: &str) -> Result<f64, String> {
    let clock = text.parse().ok().filter(|&clock| clock > 0.0 && clock <= 10_000.0);
    clock.ok_or_else(|| "it must be a number of MHz, above 0 and at most 10000".to_owned())
}

pub fn bytes(text: &str) -> Result<u64, String> {
    let size = parse_size::parse_size(text).ok().filter(|&size| size <= 1 << ADDRESS_BITS);
    size.ok_or_else(|| "it must be a size of at most 1TiB, such as 0, 64MiB or 4GiB".to_owned())
}

/// `FROM..TO`, where either may be left out.
pub fn cycles(text: &str) -> Result<Range<u64>, String> {
    let bound = |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    let range = text.split_once("..").and_then(|(from, to)| Some(bound(from, 0)?..bound(to, u64::MAX)?));
    range
        .filter(|range| !range.is_empty())
        .ok_or_else(|| "it must be FROM..TO with FROM the lower, as in 5000..5200".to_owned())
}
