//! `weir verify`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use weir::feed;
use weir::transport::{Simulation, Simulator, Stalls};
use weir::verify::{Agreement, Ending, Sample, Verifier};
use weir_files::Replay;

use crate::compilation::Compilation;
use crate::flags::{self, BackendName, EngineFlag, InputFlags, LateFlag, MemoryFlags};
use crate::output;
use crate::routing;
use crate::terminal::{Bar, announce_build, count_rows, warn};

const EXAMPLES: &str = "\
Examples:
  weir verify candles.sql
  weir verify candles.sql --seed 7 --rows 100000
  weir verify candles.sql --input trades=trades.csv --backend verilator

If no stream has a file, the rows are made up to suit the query. The exit status is 0 if the
two agree, even where both stop with an error or the engine runs out of room after right rows.";

/// Compare the hardware, under random stalls, with the reference evaluator
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Verify {
    /// The query's .sql or .weir file
    #[arg(value_hint = ValueHint::FilePath)]
    query: PathBuf,
    #[command(flatten)]
    inputs: InputFlags,
    #[command(flatten)]
    engine: EngineFlag,
    #[command(flatten)]
    memory: MemoryFlags,
    /// What simulates the hardware
    #[arg(long, default_value = "sim", value_parser = BackendName::of_hardware())]
    backend: Simulator,
    #[command(flatten)]
    late: LateFlag,
    /// Idle the source and block the sink, each in this random share of the cycles
    #[arg(long, value_name = "P", default_value_t = 0.3, value_parser = flags::share)]
    stall: f64,
    /// Seed the stalls and the made-up rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Make up this many rows of each kind, even if the query names files [default: 2000]
    #[arg(long, value_name = "N", conflicts_with = "input", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    rows: Option<u32>,
}

impl Verify {
    const ROWS: u32 = 2000;

    pub fn execute(self) -> Result<()> {
        let simulator = self.backend;
        let compilation = Compilation::with_inputs(&self.query, &[], &self.engine, &self.late, &self.inputs.input)?;
        let workload = &compilation.workload;
        let names_files = workload.streams().iter().any(|stream| stream.read && stream.options.contains_key("path"));
        let has_files = !self.inputs.input.is_empty() || names_files && self.rows.is_none();
        let sources = has_files.then(|| routing::sources(workload, &self.inputs.input)).transpose()?;
        let (mapping, stalls) = (compilation.map()?, Stalls { share: self.stall, seed: self.seed });
        let simulation = Simulation {
            simulator,
            stalls,
            memory: self.memory.memory(),
            on_build: Some(&announce_build),
            ..Simulation::default()
        };
        let mut transport = simulation.start(&compilation.engine)?;

        let mut rows_out = 0;
        if let Some(sources) = sources {
            let decoders = feed::compared(feed::simulated(&compilation.engine, simulator, stalls));
            let mut replay = Replay::start_with(&sources, &workload.texts, self.inputs.sort, &decoders)?;
            replay.on_early_warning(|warning| warn([warning]));
            let (verifier, bar) =
                (Verifier::load(workload, mapping, transport.as_mut())?, Bar::new(replay.is_live(), true));
            let agreement = verifier.on_replay(&mut replay, move |progress| bar.show(progress))?;
            warn(replay.warnings());
            rows_out += report("files", agreement)?;
        } else {
            for sample in Sample::ALL {
                let rows = sample.rows(workload, self.rows.unwrap_or(Self::ROWS) as usize, self.seed);
                let agreement = Verifier::load(workload, mapping.clone(), transport.as_mut())?
                    .on_rows(&rows)
                    .with_context(|| format!("on the made-up rows \"{}\" of --seed {}", sample.name, self.seed))?;
                rows_out += report(sample.name, agreement)?;
            }
        }
        if rows_out == 0 {
            warn(["these rows gave no result, so little was compared; try others with --input or --rows".to_owned()]);
        }
        output::print("the hardware and the reference evaluator agree\n")
    }
}

/// Returns the results that were compared.
fn report(data: &str, Agreement { rows_in, rows_out, ending }: Agreement) -> Result<u64> {
    let indented = |error: anyhow::Error| format!("{error:#}").replace('\n', "\n  ");
    let ending = match ending {
        Ending::Complete => String::new(),
        Ending::Capacity(error) => format!(", until the engine is full:\n  {}", indented(error)),
        Ending::Failure(error) => format!(", until both stop:\n  {}", indented(error)),
    };
    output::print(&format!("{data}: {} in, the same {} out{ending}\n", count_rows(rows_in), count_rows(rows_out)))?;
    Ok(rows_out)
}
