//! `weir load`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint};
use weir::Usage;
use weir::deploy::Deployment;
use weir::transport::{Device, Transport};
use weir_files::Replay;
use weir_sql::Stream;

use crate::compilation::Compilation;
use crate::flags::{self, EngineFlag, LateFlag, Route};
use crate::routing;
use crate::terminal::{count_rows, say};

const EXAMPLES: &str = "\
Examples:
  weir load large.sql --engine small --device /dev/uio0
  weir load large.sql --engine small --device /dev/uio0 --live --set large=900
  weir load large.sql --engine small --device /dev/uio0 --live --add candles.sql
  weir load large.sql --engine small --device /dev/uio0 --live --add candles.sql --drop result

The command describes all that is to run, so repeat the earlier adds, drops and settings.
The board's own streams carry the rows. To send them from files, use weir run --device.";

/// Load a query into a board's engine, or change the queries that it runs
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Load {
    /// The query's .sql or .weir file
    #[arg(value_hint = ValueHint::FilePath)]
    query: PathBuf,
    /// The board's serial port, its UIO device or udp://HOST:PORT
    #[arg(long)]
    device: PathBuf,
    #[command(flatten)]
    engine: EngineFlag,
    #[command(flatten)]
    late: LateFlag,
    /// A lookup table's rows, which go to the device after the query
    #[arg(long, value_name = "NAME=PATH", value_parser = flags::route, conflicts_with = "live")]
    input: Vec<Route>,
    /// Carry every declared column on the input link, for queries that are added later
    #[arg(long)]
    all_columns: bool,

    /// Keep the running queries and their state, and write only what differs
    #[arg(long, help_heading = CHANGES)]
    live: bool,
    /// Give a parameter another value than its default
    #[arg(long, value_name = "NAME=VALUE", value_parser = flags::assignment, help_heading = CHANGES)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    steps: Steps,
}

const CHANGES: &str = "Changes";

/// The `--add` and `--drop` flags by their place on the command line, which decides where each query is placed.
struct Steps {
    adds: Vec<(String, u64)>,
    drops: Vec<(String, u64)>,
}

impl Args for Steps {
    fn augment_args(command: Command) -> Command {
        let flag = |name, value| Arg::new(name).long(name).value_name(value).action(ArgAction::Append);
        command
            .arg(flag("add", "QUERY").help("Run another query beside the others").help_heading(CHANGES))
            .arg(flag("drop", "OUTPUT").help("End an output").help_heading(CHANGES))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Steps {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |name| {
            let places = matches.indices_of(name).into_iter().flatten().map(|index| index as u64);
            matches.get_many::<String>(name).into_iter().flatten().cloned().zip(places).collect()
        };
        Ok(Steps { adds: placed("add"), drops: placed("drop") })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|steps| *self = steps)
    }
}

impl Load {
    pub fn execute(self) -> Result<()> {
        let mut compilation = Compilation::new(&self.query, &self.steps.adds, &self.engine, &self.late)?;
        let workload = &mut compilation.workload;
        if self.all_columns {
            workload.carry_all_columns();
        }
        self.set.iter().try_for_each(|(name, value)| workload.set(name, value, u64::MAX))?;
        self.steps.drops.iter().try_for_each(|(output, place)| workload.drop_output(output, *place))?;

        let mut tables = None;
        if !self.live && workload.streams().iter().any(|stream| stream.read && stream.is_lookup_table()) {
            let sources = routing::sources_where(workload, &self.input, Stream::is_lookup_table)?;
            tables = Some(Replay::start(&sources, &workload.texts, false)?);
        }
        for Route { name, .. } in &self.input {
            let is_table = workload.streams()[workload.stream(name)?].is_lookup_table();
            ensure!(
                is_table,
                Usage(format!("{name} is no lookup table; to send a stream's rows, use weir run --device"))
            );
        }
        let mut device = Device::open(&self.device, &compilation.engine)?;
        let deployment = Deployment::new(workload, &compilation.engine, device.memory())
            .map_err(|error| compilation.advise(error))?;
        let (words, rows) = match tables {
            Some(tables) => {
                deployment.load_with_tables(&mut device, tables).map(|(words, rows)| (words, Some(rows)))?
            }
            None if self.live => (deployment.change(&mut device)?, None),
            None => (deployment.load(&mut device)?, None),
        };
        say(format_args!("wrote {words} configuration words to {}", self.device.display()));
        if let Some(rows) = rows {
            say(format_args!("wrote {} to its lookup tables", count_rows(rows)));
        }
        Ok(())
    }
}
