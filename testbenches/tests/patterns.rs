//! The pattern pipeline's corners, rates and limits.

use fastrand::Rng;
use weir::transport::{Stalls, Transport};
use weir_bitstreams::Engine;
use weir_sql::Word;
use weir_testbenches::harness::{Verdict, compare, seeds, simulated};
use weir_testbenches::random::Trial;

fn engine(sizes: &str) -> Engine {
    format!("keys = 1024\nkey_tables = 1\nmerges = 0\njoins = 0\n{sizes}").parse().unwrap()
}

fn trial(query: &str, rows: impl IntoIterator<Item = (i64, i64)>) -> Trial {
    let rows = rows.into_iter().zip(0..).map(|((k, v), t)| (0, [t, k, v].map(Word::Some).to_vec())).collect();
    Trial { sql: format!("CREATE STREAM s (t INT, k INT, v INT, WATERMARK FOR t AS t);\n{query};"), c: None, rows }
}

fn matching(clause: &str) -> String {
    format!("SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k ORDER BY t MEASURES COUNT(*) AS n {clause})")
}

fn run(trial: &Trial, engine: &Engine, stall: f64) -> (Verdict, u64) {
    let mut transport = simulated(engine, Stalls { share: stall, seed: 1 });
    (compare(trial, engine, &mut transport), transport.timing().cycles)
}

#[test]
fn the_pool_holds_exactly_its_size_whatever_the_stalls() {
    let (engine, query) = (engine("partial_matches = 16"), matching("PATTERN (A B) DEFINE A AS v = 1, B AS v = 2"));
    for stall in [0.0, 0.7] {
        let rounds =
            |keys: i64| (0..3).flat_map(move |_| [1, 2].into_iter().flat_map(move |v| (0..keys).map(move |k| (k, v))));
        assert_eq!(run(&trial(&query, rounds(16)), &engine, stall).0, Verdict::Finished(48));
        assert_eq!(run(&trial(&query, rounds(17)), &engine, stall).0, Verdict::RanOut("partial_matches"));
    }
}

#[test]
fn partial_matches_with_one_future_take_one_place() {
    let query = matching("PATTERN (A (B | C)* (C | B)* D) DEFINE A AS v = 1, D AS v = A.v + 1");
    let rows = std::iter::repeat_n((0, 1), 200).chain([(0, 2)]);
    assert_eq!(run(&trial(&query, rows), &engine("partial_matches = 16"), 0.0).0, Verdict::Finished(1));
}

#[test]
fn a_fault_counts_only_where_backtracking_would_meet_it() {
    let (engine, query) = (engine(""), matching("PATTERN (A B C | A D) DEFINE A AS v = 1, C AS v = 3, D AS 6 / v > 0"));
    assert_eq!(run(&trial(&query, [(0, 1), (0, 0), (0, 3)]), &engine, 0.0).0, Verdict::Finished(1));
    assert_eq!(run(&trial(&query, [(0, 1), (0, 0), (0, 4)]), &engine, 0.0).0, Verdict::Stopped);
}

#[test]
fn a_stream_also_feeds_other_outputs() {
    let matches = matching("PATTERN (A+ B) DEFINE A AS SUM(A.v) < 9, B AS v > PREV(v)");
    let windows = "SELECT window_end, SUM(v) AS total FROM s [SIZE 10 ADVANCE 10 TIME]";
    let query = format!("INSERT INTO a {matches}; INSERT INTO b {windows}; INSERT INTO c SELECT t, v + k AS x FROM s");
    let engine = Engine::STANDARD;
    let verdict = run(&trial(&query, (0..300).map(|row| (row % 3, row * row % 7))), &engine, 0.3).0;
    assert!(matches!(verdict, Verdict::Finished(331..)), "{verdict:?}");
}

#[test]
fn interleaved_keys_take_a_cycle_a_step_and_one_key_a_cycle_more() {
    let (engine, query) = (engine(""), matching("PATTERN (A+ B) DEFINE A AS v > 0, B AS v < 0"));
    let cycles =
        |rows: i64, keys: i64, v: i64| run(&trial(&query, (0..rows).map(|row| (row % keys, v))), &engine, 0.0).1;
    let cycles_a_row = |keys, v| (cycles(500, keys, v) - cycles(300, keys, v)) as f64 / 200.0;
    assert_eq!(cycles_a_row(1, 0), 1.0);
    // Each row meets one partial match, and may start another.
    assert_eq!(cycles_a_row(100, 1), 2.0);
    assert_eq!(cycles_a_row(1, 1), 3.0);
}

/// A regular expression over the variables A to C.
fn random_pattern(random: &mut Rng, depth: usize) -> String {
    let term = |random: &mut Rng| {
        let atom = match random.usize(..if depth > 0 { 5 } else { 3 }) {
            variable @ ..3 => ["A", "B", "C"][variable].to_owned(),
            _ => format!("({} | {})", random_pattern(random, depth - 1), random_pattern(random, depth - 1)),
        };
        atom + if depth > 0 && random.bool() { "" } else { ["", "", "+", "+?", "{2,}", "{1,3}"][random.usize(..6)] }
    };
    Vec::from_iter((0..random.usize(1..3)).map(|_| term(random))).join(" ")
}

#[test]
fn busy_keys_agree_with_the_reference_where_conditions_read_only_the_row() {
    let engine = "keys = 1024\nkey_tables = 1\nmerges = 1\njoins = 0".parse::<Engine>().unwrap();
    let mut matches = 0;
    for seed in seeds(60) {
        let random = &mut Rng::with_seed(seed);
        let skip = ["PAST LAST ROW", "TO NEXT ROW", "TO LAST Z"][random.usize(..3)];
        let within = ["", "WITHIN 4", "WITHIN 15"][random.usize(..3)];
        let (tail, last) = (
            ["", "+", " A*"][random.usize(..3)],
            ["v > PREV(v)", "v < 7", "50 / (v - k * 100 - 9) < 0"][random.usize(..3)],
        );
        let query = format!(
            "SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k ORDER BY t
             MEASURES COUNT(*) AS n, FIRST(t) AS began, SUM(A.v) AS total, MAX(v) AS top AFTER MATCH SKIP {skip}
             PATTERN ((A | B | C) {} Z{tail}) {within} DEFINE A AS v > 1, B AS v <> 4, C AS v < PREV(v), Z AS {last})",
            random_pattern(random, 1)
        );
        let (keys, mut key) = ([1, 3, 20][random.usize(..3)], 0);
        let mut trial = trial(
            &query,
            (0..200).map(|_| {
                key = if random.usize(..4) == 0 { random.i64(0..keys) } else { key };
                (key, random.i64(0..9) + i64::from(random.usize(..100) == 0))
            }),
        );
        // Rows share their times in threes.
        trial.rows.iter_mut().for_each(|(_, row)| row[0] = row[0].map(|time| time / 3));
        let explained = format!("{:?}", trial.workload(64).map(&engine).unwrap().explain());
        assert!(explained.contains("loop: 2 cycles"), "{explained}");
        match run(&trial, &engine, [0.0, 0.0, 0.4][random.usize(..3)]).0 {
            Verdict::Finished(rows) => matches += rows,
            verdict => assert_eq!(verdict, Verdict::Stopped, "{query}"),
        }
    }
    assert!(matches > 1000, "{matches}");
}

#[test]
fn stalls_do_not_decide_whether_empty_matches_fill_the_pool() {
    let engine = engine("partial_matches = 16");
    let query = matching("PATTERN ((A+ B)?) WITHIN 9 DEFINE A AS v = 1, B AS v = 2");
    let verdicts = Vec::from_iter((4..9).map(|keys| {
        let mut trial = trial(&query, (0..2 * keys).map(|row| (row / 2, 1)));
        trial.rows.iter_mut().for_each(|(_, row)| row[0] = Some(5));
        let [steady, stalled] = [0.0, 0.9].map(|stall| run(&trial, &engine, stall).0);
        assert_eq!(steady, stalled, "{keys} keys");
        steady
    }));
    assert!(matches!(verdicts[..], [Verdict::Finished(_), .., Verdict::RanOut("partial_matches")]), "{verdicts:?}");
}
