//! Engines that are so small that most of their state lies in external memory.

mod backends;
mod joins;
mod keys;
mod merges;
mod operators;
mod panes;
mod patterns;
mod sorter;

use fastrand::Rng;
use weir::run::Run;
use weir::transport::{Beats, Memory, Receiver, Simulated, Simulation, Stalls, Timing, Transport};
use weir::{Full, Query, Workload};
use weir_bitstreams::Engine;
use weir_sql::Word;
use weir_testbenches::harness::{Verdict, compare, compare_workload, seeds};
use weir_testbenches::random::{Family, Trial};

const STREAM: &str = "CREATE STREAM s (t BIGINT, k BIGINT, v BIGINT, WATERMARK FOR t AS t);";

/// The engine with these `sizes`, but for the `changes`.
fn sized(sizes: &str, changes: &str) -> Engine {
    let name = |line: &str| line.split('=').next().unwrap().trim().to_owned();
    let kept = sizes.lines().filter(|&line| changes.lines().all(|change| name(change) != name(line)));
    kept.chain([changes]).collect::<Vec<_>>().join("\n").parse().unwrap()
}

fn start(engine: &Engine, share: f64, bytes: u64, latency: u64) -> Simulated {
    let (stalls, memory) = (Stalls { share, seed: latency }, Memory { bytes, latency });
    Simulation { stalls, memory, ..Simulation::default() }.start_compiled(engine).unwrap()
}

/// The rows that came out, and why the run stopped.
fn run(trial: &Trial, engine: &Engine, transport: &mut dyn Transport) -> (Vec<Vec<Word>>, Option<anyhow::Error>) {
    let (workload, mut rows) = (trial.workload(64), Vec::new());
    let mut run = Run::load(&workload, workload.map(engine).unwrap(), transport).unwrap();
    let mut sink = |_, row: &[Word]| rows.push(row.to_vec());
    let input: Vec<_> = trial.rows.iter().map(|(stream, row)| (*stream, &row[..])).collect();
    let error = run.push(&input, &mut sink).and_then(|()| run.finish(&mut sink)).err();
    (rows, error)
}

/// Keys are drawn evenly, and half of them come again at once.
fn keyed_trial(query: &str, count: i64, keys: i64) -> Trial {
    let (mut random, mut key) = (Rng::with_seed(keys as u64), 0);
    let row = |time| {
        key = if random.bool() { key } else { random.i64(0..keys) };
        (0, vec![Some(time), (key != 3).then_some(key << 20), (time % 11 != 0).then_some(random.i64(-40..60))])
    };
    Trial { sql: format!("{STREAM} {query}"), c: None, rows: (0..count).map(row).collect() }
}

/// Compares random trials on four engines, each with its own stalls and latency. `judge` sees each verdict. At least
/// `spilling` trials on each engine must read the memory.
fn compare_at_any_latency(
    engines: [Engine; 4],
    families: &[Family],
    count: u64,
    spilling: usize,
    judge: impl Fn(&Trial, Verdict) -> bool,
) {
    for (engine, (share, latency)) in engines.iter().zip([(0.0, 1), (0.3, 200), (0.5, 13), (0.1, 40)]) {
        let (mut transport, mut spilled) = (start(engine, share, 4 << 20, latency), 0);
        for (family, seed) in seeds(count).flat_map(|seed| families.iter().map(move |family| (family, seed))) {
            let trial = family(seed + 100 * latency, engine.width());
            let verdict = compare(&trial, engine, &mut transport);
            assert!(judge(&trial, verdict), "{verdict:?} at latency {latency}: {}", trial.sql);
            spilled += usize::from(verdict != Verdict::TooLarge && transport.timing().memory.read_bytes > 0);
        }
        assert!(spilled >= spilling, "only {spilled} trials used the memory at latency {latency}");
    }
}

/// So little memory must stop the trial at the same row under any timing, after right rows. Gives those, and the error.
fn fill_memory(trial: &Trial, engine: &Engine, bytes: u64) -> (usize, String) {
    let (all, error) = run(trial, engine, &mut start(engine, 0.0, 16 << 20, 3));
    assert!(error.is_none(), "{error:?}");
    let [fast, slow] = [(0.0, 1), (0.4, 150)].map(|(share, latency)| {
        let (rows, error) = run(trial, engine, &mut start(engine, share, bytes, latency));
        assert!(error.as_ref().is_some_and(|error| error.is::<Full>()), "{error:?}");
        (rows, format!("{:#}", error.unwrap()))
    });
    assert!(fast == slow && all.starts_with(&fast.0) && fast.1.contains("raise --memory"), "{}", fast.1);
    assert_eq!(compare(trial, engine, &mut start(engine, 0.0, bytes, 3)), Verdict::RanOut("memory"));
    (fast.0.len(), fast.1)
}

/// An error from the memory must stop the trial after right rows, and leave the engine fit for `next`. Gives those rows.
fn break_memory(trial: &Trial, next: &Trial, engine: &Engine, bytes: u64) -> usize {
    let (all, _) = run(trial, engine, &mut start(engine, 0.0, 1 << 20, 3));
    let mut transport = Overstated(start(engine, 0.2, bytes, 60));
    let (rows, error) = run(trial, engine, &mut transport);
    assert!(format!("{:#}", error.unwrap()).contains("external memory answered with an error"));
    assert!(all.starts_with(&rows), "{} rows", rows.len());
    assert!(matches!(compare(next, engine, &mut transport), Verdict::Finished(1..)));
    rows.len()
}

/// Loads the trial and sends its first rows, but does not wait for their results.
fn abandon(trial: &Trial, count: usize, engine: &Engine, transport: &mut dyn Transport) {
    let workload = trial.workload(64);
    let mut run = Run::load(&workload, workload.map(engine).unwrap(), transport).unwrap();
    let input: Vec<_> = trial.rows[..count].iter().map(|(stream, row)| (*stream, &row[..])).collect();
    run.push(&input, &mut |_, _| {}).unwrap();
}

/// A load while the trial has reads and writes in flight must leave nothing of them to `next`.
fn interrupt(trial: &Trial, next: &Trial, engine: &Engine) {
    let mut transport = start(engine, 0.3, 1 << 20, 200);
    for count in [100, 151, 202] {
        abandon(trial, count, engine, &mut transport);
        assert!(matches!(compare(next, engine, &mut transport), Verdict::Finished(1..)));
        assert!(transport.timing().memory.read_bytes > 0);
    }
}

/// A query is added at one row, and an output is dropped at another, while state lies in memory. Gives the results' count.
fn come_and_go(trial: &Trial, engine: &Engine, bytes: u64, added: (&str, u64), dropped: (&str, u64)) -> usize {
    let mut workload = Workload::compile(&Query::new(&trial.sql), &[(Query::new(added.0), added.1)], engine).unwrap();
    workload.drop_output(dropped.0, dropped.1).unwrap();
    let mut transport = start(engine, 0.3, bytes, 90);
    let verdict = compare_workload(trial, &workload, engine, &mut transport);
    let Verdict::Finished(rows) = verdict else { panic!("{verdict:?} without {}", dropped.0) };
    assert!(transport.timing().memory.read_bytes > 0);
    rows
}

/// With memory and without, the trial must take the same cycles and leave the port idle.
fn stay_on_chip(trial: &Trial, engine: &Engine) {
    let [with, without] = [1 << 20, 0].map(|bytes| {
        let mut transport = start(engine, 0.0, bytes, 40);
        assert!(matches!(compare(trial, engine, &mut transport), Verdict::Finished(20..)));
        Timing { stepping: Default::default(), config_cycles: 0, ..transport.timing() }
    });
    assert_eq!(with, without);
}

/// Claims more memory than the simulation has.
struct Overstated(Simulated);

impl Transport for Overstated {
    fn configure(&mut self, words: &[u64], receiver: &mut Receiver) -> anyhow::Result<()> {
        self.0.configure(words, receiver)
    }

    fn send(&mut self, beats: &Beats, receiver: &mut Receiver) -> anyhow::Result<()> {
        self.0.send(beats, receiver)
    }

    fn flush(&mut self, receiver: &mut Receiver) -> anyhow::Result<()> {
        self.0.flush(receiver)
    }

    fn finish(&mut self, receiver: &mut Receiver) -> anyhow::Result<()> {
        self.0.finish(receiver)
    }

    fn timing(&self) -> Timing {
        self.0.timing()
    }

    fn memory(&self) -> u64 {
        1 << 20
    }
}
