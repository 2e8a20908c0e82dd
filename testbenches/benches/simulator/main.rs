//! The compiled simulator beside Verilator, on the `standard` engine's Verilog. It prints a Markdown table.
//!
//! Arguments pick workloads by name. `WEIR_RUNS` sets how many runs each median is of.

mod workloads;

use std::time::Instant;

use weir_bitstreams::Engine;
use weir_cli::backend::{Simulated, Simulation, Stalls, Transport};
use weir_sim::Builds;
use weir_testbenches::harness::{Verdict, compare};
use weir_testbenches::random::Trial;

const ENGINE: Engine = Engine::STANDARD;

fn median(runs: usize, measure: impl Fn() -> f64) -> f64 {
    let mut figures: Vec<f64> = (0..runs).map(|_| measure()).collect();
    figures.sort_by(f64::total_cmp);
    figures[runs / 2]
}

/// The cycles of one run on a fresh engine, and the seconds spent stepping it. The rows are checked too.
fn run(simulation: Simulation, trial: &Trial) -> (u64, f64) {
    let builds = Builds { on_build: &|tool| eprintln!("building the engine with {tool}"), ..Builds::default() };
    let circuit = simulation.circuit(&ENGINE, &builds).unwrap_or_else(|error| panic!("{error}"));
    let mut transport = Simulated::new(&ENGINE, circuit, Stalls::default()).expect("the engine must have its ports");
    assert!(matches!(compare(trial, &ENGINE, &mut transport), Verdict::Finished(1..)), "{}", trial.sql);
    (transport.timing().cycles, transport.timing().stepping.as_secs_f64())
}

fn mapping_seconds(trial: &Trial) -> f64 {
    let started = Instant::now();
    let mapping = trial.workload(ENGINE.width()).map(&ENGINE, false).expect("the query must fit");
    std::hint::black_box(mapping.image().load(&ENGINE));
    started.elapsed().as_secs_f64()
}

fn main() {
    let names: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let runs = std::env::var("WEIR_RUNS").ok().and_then(|runs| runs.parse().ok()).unwrap_or(3);
    println!("| Workload | Cycles a row | SQL to words, ms | Simulator, k cycles/s | Verilator, k cycles/s | Ratio |");
    println!("|---|--:|--:|--:|--:|--:|");
    let mut ratios = Vec::new();
    for (name, trial) in
        workloads::all().into_iter().filter(|(name, _)| names.is_empty() || names.iter().any(|n| n == name))
    {
        let cycles = run(Simulation::Compiled, &trial).0;
        let [ours, theirs] = [Simulation::Compiled, Simulation::Verilator].map(|simulation| {
            median(runs, || {
                let (counted, seconds) = run(simulation, &trial);
                assert_eq!(counted, cycles, "both must take the same cycles");
                cycles as f64 / seconds / 1e3
            })
        });
        let (per_row, mapping) = (cycles as f64 / trial.rows.len() as f64, 1e3 * median(5, || mapping_seconds(&trial)));
        println!("| {name} | {per_row:.2} | {mapping:.1} | {ours:.0} | {theirs:.1} | {:.0} |", ours / theirs);
        ratios.push(ours / theirs);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("| geometric mean | | | | | {mean:.0} |");
}
