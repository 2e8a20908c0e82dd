//! The compiled simulator leaves the memory's logic out until a run needs it. The Verilog has it all along.

use weir::transport::{Memory, Simulation, Simulator, Stalls, Transport};
use weir_bitstreams::Engine;
use weir_testbenches::harness::{Verdict, compare};
use weir_testbenches::random::Trial;

const ENGINE: &str = "base = 'small'\nlanes = 2\ncolumns = 3\ncolumn_units = 2\nrow_words = 5\nlink_words = 3\ntags = 8
    multipliers = 0\nshifters = 0\ndividers = 0\nstates = 2\nkeys = 16\nstate_words = 16\nkey_words = 1\nstreams = 1
    outputs = 1\nclocks = 1\nsorters = 1\nsorter_depth = 4\npatterns = 0\njoins = 0\nmemory_ports = 1";

/// Each query's cycles and traffic, on rows that are out of order and come in runs of one key.
fn figures(simulator: Simulator, rows: i64, seeds: u64) -> Vec<impl PartialEq + std::fmt::Debug> {
    let engine: Engine = ENGINE.parse().unwrap();
    let queries = [
        (0, "SELECT t, SUM(v) AS n FROM s [PARTITION BY k UNTIL v > 50]"),
        (40, "SELECT k, SUM(v) AS n FROM s [SIZE 300 ADVANCE 300 TIME] GROUP BY k"),
    ];
    let mut figures = Vec::new();
    for (seed, (delay, query)) in (0..seeds).flat_map(|seed| queries.map(|query| (seed, query))) {
        let (mut random, mut key) = (fastrand::Rng::with_seed(seed), 0);
        let row = |time: i64| {
            key = if random.bool() { key } else { random.i64(0..200) };
            (0, vec![Some(time + random.i64(0..=delay)), Some(key), Some(random.i64(-40..60))])
        };
        let sql = format!("CREATE STREAM s (t INT, k INT, v INT, WATERMARK FOR t AS t - {delay}); {query}");
        let trial = Trial { sql, c: None, rows: (0..rows).map(row).collect() };
        let (stalls, memory) = (Stalls { share: 0.4, seed }, Memory { bytes: 1 << 20, latency: 5 + 20 * seed });
        let mut transport = Simulation { simulator, stalls, memory, ..Simulation::default() }.start(&engine).unwrap();
        assert!(matches!(compare(&trial, &engine, &mut transport), Verdict::Finished(1..)), "{query}");
        assert!(transport.timing().memory.read_bytes > 0, "{query}");
        figures.push((transport.timing().cycles, transport.timing().memory));
    }
    figures
}

#[test]
fn verilator_takes_the_same_cycles() {
    assert_eq!(figures(Simulator::Compiled, 600, 8), figures(Simulator::Verilator, 600, 8));
}

#[test]
fn icarus_takes_the_same_cycles() {
    assert_eq!(figures(Simulator::Compiled, 70, 1), figures(Simulator::Icarus, 70, 1));
}
