//! `weir run`.

use std::io::{IsTerminal, Write};
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::{Args, ValueHint};
use serde::Serialize;
use weir::run::Statistics;
use weir::transport::{Device, Simulation, Simulator, Stalls, Transport};
use weir::{Usage, Workload};
use weir_files::feed::{self, Figures};
use weir_files::{Destination, Location, OutputFile, Replay, Results, Source};
use weir_query_mapper::Mapping;
use weir_sql::{Output, Plan, Stream};

use crate::compilation::Compilation;
use crate::flags::{self, BackendName, EngineFlag, InputFlags, LateFlag, MemoryFlags, Route, Setting};
use crate::output::ReaderLeft;
use crate::routing;
use crate::signals::{self, Interrupted};
use crate::terminal::{Bar, Clock, announce_build, count_rows, say, summary, warn};

const EXAMPLES: &str = "\
Examples:
  weir run large.sql --input trades=trades.csv
  weir run candles.sql --input 'trades=2024-*.csv.gz' --sort --output result=candles.parquet
  tail -n +1 -f trades.csv | weir run large.sql --input trades=-
  weir run alerts.sql --input trades=tcp://localhost:9000 --output alerts=alerts.jsonl
  weir run large.sql --input trades=trades.csv --set large=900@40000

A PATH is a CSV, TSV, JSON Lines or Parquet file (text may end in .gz), a named pipe,
tcp://HOST:PORT, or - for standard input or output. An input may be a glob. That of a binary
stream is a file of messages, a pcap or pcapng capture, or udp://HOST:PORT.";

/// Run a query over files or live feeds
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// The query's .sql or .weir file
    #[arg(value_hint = ValueHint::FilePath)]
    query: PathBuf,

    #[command(flatten)]
    inputs: InputFlags,
    /// Where an output goes; `result` goes to standard output otherwise
    #[arg(long, value_name = "NAME=PATH", value_parser = flags::route, help_heading = "Files")]
    output: Vec<Route>,
    /// Write the run's figures as JSON
    #[arg(long, value_name = "FILE", help_heading = "Files")]
    stats: Option<PathBuf>,

    #[command(flatten)]
    engine: EngineFlag,
    #[command(flatten)]
    memory: MemoryFlags,
    /// What runs the query
    #[arg(long, value_enum, default_value_t = BackendName::Sim)]
    backend: BackendName,
    /// Run on a board, through its serial port, its UIO device or udp://HOST:PORT
    #[arg(long, conflicts_with_all = ["backend", "vcd", "stall", "memory", "memory_latency"])]
    device: Option<PathBuf>,
    /// Also state the rate that the cycles would give at this clock
    #[arg(long, value_name = "MHZ", value_parser = flags::megahertz, conflicts_with = "device")]
    clock: Option<f64>,
    #[command(flatten)]
    late: LateFlag,

    /// Write the simulation's waveform, compressed if FILE ends in .gz or .zst
    #[arg(long, value_name = "FILE", help_heading = "Simulation")]
    vcd: Option<PathBuf>,
    /// Write only these cycles, counted from power-up, such as 5000..5200
    #[arg(long, value_name = "FROM..TO", requires = "vcd", value_parser = flags::cycles, help_heading = "Simulation")]
    vcd_cycles: Option<Range<u64>>,
    /// Write only the engine's ports and these modules, such as lanes_0,output_port
    #[arg(long, value_name = "PATHS", requires = "vcd", value_delimiter = ',', help_heading = "Simulation")]
    vcd_modules: Vec<String>,
    /// Idle the source and block the sink, each in this random share of the cycles
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = flags::share, help_heading = "Simulation")]
    stall: f64,
    /// Seed the stalls
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Simulation")]
    seed: u64,

    /// Set a parameter, from the start or after ROW input rows
    #[arg(long, value_name = "NAME=VALUE[@ROW]", value_parser = flags::setting, help_heading = "Live changes")]
    set: Vec<Setting>,
    /// Start another query after ROW input rows
    #[arg(long, value_name = "QUERY@ROW", value_parser = flags::at, help_heading = "Live changes")]
    add: Vec<(String, u64)>,
    /// End an output after ROW input rows
    #[arg(long, value_name = "OUTPUT@ROW", value_parser = flags::at, help_heading = "Live changes")]
    drop: Vec<(String, u64)>,
}

/// What `--stats` writes.
#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    statistics: &'a Statistics,
    rows_out: u64,
    #[serde(flatten)]
    hardware: Option<HardwareReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    feeds: Vec<FeedReport<'a>>,
}

#[derive(Serialize)]
struct FeedReport<'a> {
    /// The first of those that share it.
    stream: &'a str,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize)]
struct HardwareReport {
    /// From the queries' text to their placement.
    mapping_seconds: f64,
    clock_mhz: Option<f64>,
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let started = Instant::now();
        let mut compilation =
            Compilation::with_inputs(&self.query, &self.add, &self.engine, &self.late, &self.inputs.input)?;
        let workload = &mut compilation.workload;
        self.set.iter().try_for_each(|Setting { name, value, row }| workload.set(name, value, *row))?;
        self.drop.iter().try_for_each(|(output, row)| workload.drop_output(output, *row))?;
        let compile_time = started.elapsed();

        let destinations = routing::destinations(workload, &self.output)?;
        let sources = routing::sources(workload, &self.inputs.input)?;
        let reports: Vec<_> = self.stats.iter().chain(&self.vcd).map(Location::new).collect();
        let written = destinations.iter().map(|destination| &destination.location).chain(&reports);
        routing::refuse_clashes(workload, &sources, written)?;
        if self.vcd.is_some() && self.backend != BackendName::Sim {
            bail!(Usage("--vcd needs --backend sim".to_owned()));
        }
        if self.vcd.as_ref().is_some_and(|path| !matches!(Location::new(path), Location::Path(_))) {
            bail!(Usage("--vcd needs the name of a file".to_owned()));
        }
        compilation.reads(&self.inputs, &sources);

        let only_prints = matches!(destinations[..], [Destination { location: Location::Standard, .. }]);
        self.run(&compilation, &sources, &destinations, compile_time).map_err(|error| match error.downcast_ref() {
            // Ctrl-C also ends the program that reads a pipe.
            Some(weir_files::Error::Closed(_)) if signals::is_caught() => Interrupted::caught().into(),
            Some(weir_files::Error::Closed(_)) if only_prints && self.stats.is_none() => ReaderLeft.into(),
            _ => error,
        })
    }

    fn stalls(&self) -> Stalls {
        Stalls { share: self.stall, seed: self.seed }
    }

    fn transport(&self, simulator: Simulator, mapping: &Mapping) -> Result<Box<dyn Transport>> {
        if let Some(path) = &self.device {
            return Ok(Box::new(Device::open(path, mapping.engine())?));
        }
        let simulation = Simulation {
            simulator,
            stalls: self.stalls(),
            memory: self.memory.memory(),
            has_probes: self.stats.is_some(),
            waveform: self.vcd.as_deref(),
            traced_cycles: self.vcd_cycles.as_ref(),
            traced_modules: &self.vcd_modules,
            // A query that is added later may use any block.
            traced_blocks: self.add.is_empty().then(|| mapping.chain()),
            on_build: Some(&announce_build),
        };
        simulation.start(mapping.engine())
    }

    fn run(
        &self,
        compilation: &Compilation,
        from: &[Source],
        to: &[Destination],
        compile_time: Duration,
    ) -> Result<()> {
        let (workload, started) = (&compilation.workload, Instant::now());
        let (mut transport, mut hardware) = (None, None);
        let mut run = match self.backend.simulator() {
            None => weir::run::Run::reference(workload),
            Some(simulator) => {
                let mapping = compilation.map()?;
                let mapping_seconds = (compile_time + started.elapsed()).as_secs_f64();
                hardware = Some(HardwareReport { mapping_seconds, clock_mhz: self.clock });
                let transport = transport.insert(self.transport(simulator, &mapping)?);
                weir::run::Run::load(workload, mapping, transport.as_mut())?
            }
        };
        let decoders = match self.backend.simulator().filter(|_| self.device.is_none()) {
            Some(simulator) => weir::feed::simulated(&compilation.engine, simulator, self.stalls()),
            None => feed::in_software(),
        };
        let mut replay = Replay::start_with(from, &workload.texts, self.inputs.sort, &decoders)?;
        replay.on_early_warning(|warning| warn([warning]));
        let is_live = replay.is_live();
        let stats_file = self.stats.as_ref().map(|path| OutputFile::create(&Location::new(path))).transpose()?;
        let mut results = Results::create(to, &workload.texts, is_live)?;
        if is_live {
            warn(late_results(workload));
        }
        // A device must be given its own streams back.
        if is_live || self.device.is_some() {
            results.stop_on(signals::defer());
        }

        let rows_fill_screen = std::io::stdout().is_terminal() && to.iter().any(|to| to.location == Location::Standard);
        let bar = Bar::new(is_live, !rows_fill_screen);
        let outcome = run.replay(&mut replay, &mut results, move |progress| {
            bar.show(progress);
            if signals::is_caught() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let (statistics, rows_out) = (run.statistics(), results.counts().iter().sum());
        let ending = match outcome {
            Ok(ControlFlow::Continue(())) => {
                let of_feed =
                    |(stream, figures): (usize, _)| FeedReport { stream: &workload.streams()[stream].name, figures };
                let feeds = replay.feeds().into_iter().map(of_feed).collect();
                let (partial_files, report) =
                    (results.partial_files(), Report { statistics: &statistics, rows_out, hardware, feeds });
                commit(results, stats_file, &report).inspect_err(|_| report_kept(Ok(partial_files)))
            }
            stopped => {
                report_kept(results.keep());
                Err(stopped.map_or_else(|error| compilation.advise(error), |_| Interrupted::caught().into()))
            }
        };
        // What a live feed gave cannot be had again, so even a run that stops gives its account.
        if ending.is_ok() || is_live {
            warn(replay.warnings());
            let (missed, rows) =
                (workload.changes.iter().find(|(row, _)| *row > statistics.rows_in), statistics.rows_in);
            warn(
                missed.map(|(row, _)| {
                    format!("the run ended after {}, before the change at row {row}", count_rows(rows))
                }),
            );
            say(summary(&statistics, rows_out, started.elapsed(), self.clock()));
        }
        ending
    }

    fn clock(&self) -> Clock {
        if self.device.is_some() { Clock::Device } else { self.clock.map_or(Clock::Unknown, Clock::Megahertz) }
    }
}

/// What the user of a live input must know at once.
fn late_results(workload: &Workload) -> impl Iterator<Item = String> {
    let of_plan = |plan: &Plan, output: &Output| {
        let cause =
            plan.sources.text(plan.held_until_the_end(output)?).split_whitespace().collect::<Vec<_>>().join(" ");
        Some(format!(
            "output {} has no rows until the input ends, because of `{cause}`; for results as rows come, group by a window, or end a \
plain GROUP BY with EMIT CHANGES",
            output.name
        ))
    };
    let counts_no_seconds = |stream: &&Stream| {
        stream.read
            && stream.options.contains_key("idle-timeout")
            && stream.time.is_some_and(|time| !stream.columns[time].ty.is_time())
    };
    let stuck = workload.streams().iter().filter(counts_no_seconds);
    let stuck = stuck.map(|stream| {
        format!(
            "the time of stream {} is an integer, which the wall clock cannot move on while it is idle",
            stream.name
        )
    });
    workload
        .plans
        .iter()
        .flat_map(move |plan| plan.outputs.iter().filter_map(move |output| of_plan(plan, output)))
        .chain(stuck)
}

fn report_kept(partial_files: Result<Vec<PathBuf>, weir_files::Error>) {
    match partial_files {
        Ok(paths) => paths.iter().filter(|path| path.exists()).for_each(|path| {
            say(format_args!("the results so far are kept in {}; open windows are not among them", path.display()));
        }),
        Err(error) => warn([format!("the results so far could not all be kept: {error}")]),
    }
}

/// Gives the outputs and the figures their names, once all are written.
fn commit(results: Results, stats_file: Option<OutputFile>, report: &Report) -> Result<()> {
    let mut files = results.finish()?;
    if let Some(mut file) = stats_file {
        writeln!(file, "{}", serde_json::to_string_pretty(report)?).map_err(|error| file.failure(error))?;
        files.push(file);
    }
    Ok(OutputFile::commit(files)?)
}
