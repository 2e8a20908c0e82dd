//! The compiled simulator leaves the memory's logic out until a run needs it. The Verilog has it all along.

use std::fmt::Debug;

use weir::transport::{Memory, Simulation, Simulator, Stalls};
use weir_bitstreams::Engine;
use weir_testbenches::harness::{Verdict, compare};
use weir_testbenches::random::Trial;

const ENGINE: &str = "base = 'small'\nlanes = 2\ncolumns = 3\ncolumn_units = 2\nrow_words = 5\nlink_words = 3\ntags = 8
    multipliers = 0\nshifters = 0\ndividers = 0\nstates = 2\nkeys = 16\nstate_words = 16\nkey_words = 1\nstreams = 1
    outputs = 1\nclocks = 1\nsorters = 1\nsorter_depth = 4\npatterns = 0\njoins = 0\nmemory_ports = 1";
const BLOCKS: &str =
    "row_words = 8\nlanes = 3\nsorters = 0\npatterns = 1\npartial_matches = 16\njoins = 1\njoin_window = 16
    compare_lanes = 2";

/// A query, with the delay of its watermark and the number of its keys.
type Case = (i64, i64, &'static str);

const KEYED: [Case; 3] = [
    (0, 200, "SELECT t, SUM(v) AS n FROM s [PARTITION BY k UNTIL v > 50]"),
    (40, 200, "SELECT k, SUM(v) AS n FROM s [SIZE 300 ADVANCE 300 TIME] GROUP BY k"),
    (0, 12, "SELECT k, SUM(v) AS n FROM s [SIZE 80 ADVANCE 10 TIME] GROUP BY k"),
];
const JOINS_AND_PATTERNS: [Case; 3] = [
    (0, 20, "SELECT a.t, b.v FROM s a JOIN s b ON a.k = b.k AND b.t - a.t BETWEEN 1 AND 50"),
    (0, 20, "SELECT a.t, b.v FROM s a [ROWS 40] JOIN s b [ROWS 30] ON a.v BETWEEN b.v - 1 AND b.v + 1"),
    (
        0,
        1,
        "SELECT * FROM s MATCH_RECOGNIZE (MEASURES A.t AS n PATTERN (A B+ C) DEFINE B AS v > A.v - 99, C AS t - A.t > 40)",
    ),
];

/// Each query's cycles and traffic, on rows that come in runs of one key.
fn figures(
    simulator: Simulator,
    engine: &Engine,
    cases: [Case; 3],
    rows: i64,
    seeds: u64,
) -> Vec<impl PartialEq + Debug> {
    let mut figures = Vec::new();
    for (seed, (delay, keys, query)) in (0..seeds).flat_map(|seed| cases.map(|case| (seed, case))) {
        let (mut random, mut key) = (fastrand::Rng::with_seed(seed), 0);
        let row = |time: i64| {
            key = if random.bool() { key } else { random.i64(0..keys) };
            (0, vec![Some(time + random.i64(0..=delay)), Some(key), Some(random.i64(-40..60))])
        };
        let sql = format!("CREATE STREAM s (t INT, k INT, v INT, WATERMARK FOR t AS t - {delay}); {query}");
        let trial = Trial { sql, c: None, rows: (0..rows).map(row).collect() };
        let (stalls, memory) = (Stalls { share: 0.4, seed }, Memory { bytes: 1 << 20, latency: 5 + 20 * seed });
        let mut transport = Simulation { simulator, stalls, memory, ..Simulation::default() }.start(engine).unwrap();
        assert!(matches!(compare(&trial, engine, transport.as_mut()), Verdict::Finished(1..)), "{query}");
        assert!(transport.timing().memory.read_bytes > 0, "{query}");
        figures.push((transport.timing().cycles, transport.timing().memory));
    }
    figures
}

fn compare_cycles(simulator: Simulator, rows: i64, seeds: u64) {
    for (changes, cases) in [("", KEYED), (BLOCKS, JOINS_AND_PATTERNS)] {
        let engine = crate::sized(ENGINE, changes);
        let [compiled, other] = [Simulator::Compiled, simulator].map(|each| figures(each, &engine, cases, rows, seeds));
        assert_eq!(compiled, other);
    }
}

#[test]
fn verilator_takes_the_same_cycles() {
    compare_cycles(Simulator::Verilator, 600, 6);
}

#[test]
fn icarus_takes_the_same_cycles() {
    compare_cycles(Simulator::Icarus, 70, 1);
}
