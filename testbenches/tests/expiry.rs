//! Keys are freed once their RANGE frames have emptied, their pattern's WITHIN has passed, or their UNTIL window has closed.

use weir::transport::Stalls;
use weir::{Query, Session};
use weir_bitstreams::Engine;
use weir_testbenches::harness::{Verdict, compare, seeds, simulated};
use weir_testbenches::random::Trial;

const SIZES: &str =
    "keys = 64\nminor_keys = 16\nstate_words = 64\nmerge_depth = 1024\npatterns = 0\njoins = 0\ndividers = 0";

fn frame(function: &str, key: &str, ticks: i64) -> String {
    format!("{function} OVER (PARTITION BY {key} ORDER BY t RANGE {ticks} PRECEDING)")
}

fn trial(query: &str, rows: impl Iterator<Item = [i64; 3]>) -> Trial {
    let sql = format!("CREATE STREAM s (t INT, k INT, v INT, WATERMARK FOR t AS t); {query}");
    Trial { sql, c: None, rows: rows.map(|row| (0, row.map(Some).to_vec())).collect() }
}

/// Keys that come and go, a few that stay, and a few that come back at about the end of their life.
fn lifecycle(seed: u64, step: i64, count: i64) -> impl Iterator<Item = [i64; 3]> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(move |row| {
        let key = match random.u8(..8) {
            0 => random.i64(-3..0),
            1 => row / 2 - random.i64(10..20),
            _ => row / 2 - random.i64(0..3),
        };
        [(row - count / 3) * step, key, random.i64(-9..99)]
    })
}

#[test]
fn thousands_of_keys_pass_through_a_table_of_64() {
    for (word_bits, share) in [(64, 0.0), (32, 0.4)] {
        let engine: Engine = format!("word_bits = {word_bits}\n{SIZES}").parse().unwrap();
        let mut transport = simulated(&engine, Stalls { share, seed: 2 });
        for seed in seeds(8) {
            let step = [1, 7, 1000, 99_991][seed as usize % 4];
            let sums = [frame("SUM(v)", "k", 25 * step + seed as i64), frame("COUNT(*)", "k", 4 * step)];
            let trial = trial(&format!("SELECT t, {} FROM s", sums.join(", ")), lifecycle(seed, step, 3000));
            assert_eq!(compare(&trial, &engine, &mut transport), Verdict::Finished(3000));
        }
    }
}

#[test]
fn they_do_so_beside_windows_that_share_the_table() {
    let engine: Engine = format!("{SIZES}\nkey_tables = 1").replace("keys = 64", "keys = 256").parse().unwrap();
    let query = format!(
        "INSERT INTO a SELECT window_end, k, SUM(v) FROM s [SIZE 12 ADVANCE 4 TIME] GROUP BY k;
         INSERT INTO b SELECT t, {} FROM s; INSERT INTO c SELECT t, {} FROM s;",
        frame("SUM(v)", "k", 30),
        frame("COUNT(v)", "k + v", 9)
    );
    let mut transport = simulated(&engine, Stalls { share: 0.3, seed: 3 });
    assert!(matches!(
        compare(&trial(&query, lifecycle(1, 1, 4000)), &engine, &mut transport),
        Verdict::Finished(8000..)
    ));
}

#[test]
fn a_table_is_full_only_with_keys_of_the_last_nine_eighths_of_a_frame() {
    let engine: Engine = SIZES.parse().unwrap();
    let mut transport = simulated(&engine, Stalls::default());
    for (ticks, verdict) in [(54, Verdict::Finished(2000)), (64, Verdict::RanOut("keys"))] {
        let trial =
            trial(&format!("SELECT {} FROM s", frame("COUNT(v)", "k", ticks)), (0..2000).map(|row| [row, row, 1]));
        assert_eq!(compare(&trial, &engine, &mut transport), verdict);
    }
}

#[test]
fn a_key_stays_if_anything_else_needs_it() {
    let engine: Engine = SIZES.parse().unwrap();
    let mut transport = simulated(&engine, Stalls::default());
    let total = "SUM(v) OVER (PARTITION BY k ORDER BY t ROWS UNBOUNDED PRECEDING)";
    let short = frame("COUNT(v)", "k", 2);
    for query in [
        format!("SELECT {short}, {total} FROM s"),
        format!("INSERT INTO a SELECT {short} FROM s; INSERT INTO b SELECT {total} FROM s;"),
        format!("INSERT INTO b SELECT {total} FROM s; INSERT INTO a SELECT {short} FROM s;"),
    ] {
        let trial = trial(&query, (0..1000).map(|row| [row, row % 64, row]));
        assert!(matches!(compare(&trial, &engine, &mut transport), Verdict::Finished(1000..)), "{query}");
        let state = trial.workload(64).map(&engine).unwrap().explain().state;
        assert!(state.iter().any(|kept| kept.is_unbounded), "{query}: {state:?}");
    }
}

fn pattern_engine(sizes: &str) -> Engine {
    format!("{}\npartial_matches = 512\n{sizes}", SIZES.replace("patterns = 0", "")).parse().unwrap()
}

fn pattern(measures: &str, rest: &str) -> String {
    format!("SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k ORDER BY t MEASURES {measures} {rest})")
}

/// Rows of [`lifecycle`], with values from 0 to 3.
fn events(seed: u64, step: i64, count: i64) -> impl Iterator<Item = [i64; 3]> {
    lifecycle(seed, step, count).map(|[t, k, v]| [t, k, v.rem_euclid(4)])
}

#[test]
fn the_keys_of_a_pattern_expire_after_within() {
    let shapes = [
        "PATTERN (A B) WITHIN # DEFINE B AS v > A.v",
        "AFTER MATCH SKIP TO NEXT ROW PATTERN (A (B | C){2}) WITHIN # DEFINE B AS v > 0, C AS v <> A.v",
        "PATTERN (A B* C) WITHIN # DEFINE A AS v = 0, B AS v = 1, C AS v IN (2, 3) AND t > A.t",
    ];
    for (sizes, share) in [("word_bits = 64", 0.0), ("word_bits = 32", 0.4), ("patterns = 0", 0.1)] {
        let engine = pattern_engine(sizes);
        let mut transport = simulated(&engine, Stalls { share, seed: 2 });
        for seed in seeds(9) {
            let step = [1, 7, 1000, 99_991][seed as usize % 4];
            let shape = shapes[seed as usize % 3].replace('#', &((9 + seed as i64 % 20) * step).to_string());
            let trial = trial(&pattern("A.t AS began, SUM(v) AS n", &shape), events(seed, step, 3000));
            assert!(matches!(compare(&trial, &engine, &mut transport), Verdict::Finished(30..)), "{shape}");
        }
    }
}

/// Patterns in which a match may wait for a later row, or a condition may fail.
const WAITING: [&str; 7] = [
    "PATTERN (A B+) WITHIN # DEFINE A AS v = 0, B AS v >= 1",
    "PATTERN (A B* C) WITHIN # DEFINE A AS v = 0, B AS v IN (1, 2), C AS v = 2",
    "PATTERN (A B*? C) WITHIN # DEFINE C AS v * 2 < A.v",
    "PATTERN (A B C) WITHIN # DEFINE B AS 8 / (v + 1) > 2",
    "AFTER MATCH SKIP TO NEXT ROW PATTERN (A B{1,3}) WITHIN # DEFINE B AS v >= PREV(v)",
    "AFTER MATCH SKIP TO LAST B PATTERN (A B+) WITHIN # DEFINE A AS v < 3, B AS v > 0",
    "PATTERN (A* B?) WITHIN # DEFINE A AS v < 3",
];

#[test]
fn a_match_that_waits_comes_out_when_within_is_over_and_its_key_is_then_free() {
    for (sizes, share) in [("word_bits = 64", 0.0), ("word_bits = 32", 0.4)] {
        let engine = pattern_engine(sizes);
        let mut transport = simulated(&engine, Stalls { share, seed: 2 });
        for seed in seeds(14) {
            let step = [1, 7, 1000, 99_991][seed as usize % 4];
            let shape = WAITING[seed as usize % 7].replace('#', &((3 + seed as i64 % 20) * step).to_string());
            // Rows come in threes of one time, so deadlines tie.
            let rows = events(seed, 1, 2000).map(|[t, k, v]| [t.div_euclid(3) * step, k, v]);
            let trial = trial(&pattern("A.t AS began, SUM(v) AS n", &shape), rows);
            assert!(matches!(compare(&trial, &engine, &mut transport), Verdict::Finished(30..)), "{shape}");
        }
    }
}

#[test]
fn time_alone_lets_matches_out_in_the_order_of_their_deadlines() {
    let query =
        Query::new(&trial(&pattern("COUNT(*) AS n", "PATTERN (A+) WITHIN 5 DEFINE A AS v = 1"), [].into_iter()).sql);
    let mut session = Session::simulate(&query, &pattern_engine("")).unwrap();
    let mut after = |row: [&str; 3]| {
        session.push("s", row).and_then(|()| session.flush()).unwrap();
        session.take().into_iter().flat_map(|row| row.cells).flatten().collect::<Vec<_>>().join(" ")
    };
    let rows = [
        ["0", "7", "1"],
        ["1", "3", "1"],
        ["2", "7", "1"],
        ["2", "5", "1"],
        ["4", "9", "0"],
        ["5", "9", "0"],
        ["9", "9", "0"],
    ];
    assert_eq!(rows.map(&mut after), ["", "", "", "", "", "7 2", "3 1 5 1"]);
}

#[test]
fn without_a_merge_a_match_waits_for_its_keys_next_row() {
    let engine = pattern_engine("merges = 0");
    let trial = trial(&pattern("A.t AS began", &WAITING[0].replace('#', "9")), events(1, 1, 80));
    assert!(matches!(compare(&trial, &engine, &mut simulated(&engine, Stalls::default())), Verdict::Finished(3..)));
    assert!(trial.workload(64).map(&engine).unwrap().explain().state.iter().all(|kept| kept.is_unbounded));
}

#[test]
fn a_row_that_leaves_a_pattern_nothing_frees_its_key() {
    let engine = pattern_engine("");
    let query = pattern(
        "A.t AS began, SUM(B.t) AS n",
        "PATTERN (A B* C) DEFINE A AS v = 0, B AS v = 1 AND t > A.t, C AS v = 2",
    );
    for share in [0.0, 0.5] {
        // Each key ends with a 2 or a 3, and some have no 0.
        let rows = (0..6000).map(|t| [t, t / 40 * 10 + t % 10, [t % 7 / 6, 1, 1, 2 + t % 3 / 2][t as usize / 10 % 4]]);
        let verdict = compare(&trial(&query, rows), &engine, &mut simulated(&engine, Stalls { share, seed: 1 }));
        assert!(matches!(verdict, Verdict::Finished(800..)), "{verdict:?}");
    }
}

#[test]
fn after_a_million_keys_have_come_and_gone_the_table_and_the_pool_have_all_their_room() {
    let engine = format!("{SIZES}\npartial_matches = 64").replace("patterns = 0", "").parse().unwrap();
    let queries = [
        format!("SELECT {} FROM s", frame("COUNT(v)", "k", 54)),
        pattern("A.t AS n", "PATTERN (A+) WITHIN 54 DEFINE A AS v = 1"),
        "SELECT k, COUNT(*) AS n FROM s [SIZE 64 ADVANCE 32 TIME] GROUP BY k".to_owned(),
    ];
    let mut transport = simulated(&engine, Stalls::default());
    // Each query keeps nearly all 64 places of the table in use, so it would stop on a leak of a few.
    for query in queries {
        let verdict = compare(&trial(&query, (0..1_000_000).map(|row| [row, row, 1])), &engine, &mut transport);
        assert!(matches!(verdict, Verdict::Finished(1_000_000..)), "{verdict:?}: {query}");
    }
}

#[test]
fn keys_expire_in_a_shared_pipeline_and_beside_a_frame() {
    let engine = pattern_engine("");
    let rise = pattern("A.t AS began", "PATTERN (A B) WITHIN 5 DEFINE B AS v > A.v");
    let fall = pattern("A.t AS began", "PATTERN (A B) WITHIN 3 DEFINE B AS v < A.v");
    let count = frame("COUNT(v)", "k", 8);
    let query = format!("INSERT INTO a {rise}; INSERT INTO b {fall}; INSERT INTO c SELECT t, {count} FROM s;");
    let mut transport = simulated(&engine, Stalls { share: 0.3, seed: 3 });
    assert!(matches!(compare(&trial(&query, events(1, 1, 3000)), &engine, &mut transport), Verdict::Finished(3200..)));
}

#[test]
fn a_key_of_a_pattern_stays_if_a_result_may_depend_on_it() {
    let engine = pattern_engine("");
    let mut transport = simulated(&engine, Stalls::default());
    for (measures, rest) in [
        ("A.t AS n", "PATTERN (A B) DEFINE B AS v > 0"),
        ("A.t AS n", "PATTERN (A B) WITHIN 9 DEFINE A AS v > PREV(v)"),
        ("MATCH_NUMBER() AS n", "PATTERN (A B) WITHIN 9 DEFINE B AS v > 0"),
        ("A.t AS n", "PATTERN (A B C) WITHIN 9 DEFINE B AS v > PREV(v, 2)"),
        ("A.t AS n", "PATTERN (A B+) DEFINE A AS v = 0, B AS v = 1"),
    ] {
        let trial = trial(&pattern(measures, rest), events(1, 1, 1000));
        assert_eq!(compare(&trial, &engine, &mut transport), Verdict::RanOut("keys"), "{measures} {rest}");
    }
}

#[test]
fn the_row_that_closes_an_until_window_frees_its_key() {
    let engine: Engine = SIZES.parse().unwrap();
    let until = |key: &str| format!("SELECT t, COUNT(*) AS n, SUM(v) AS total FROM s [PARTITION BY {key} UNTIL v < 0]");
    // A window has from one row to many, and its key may come again at once.
    let rows = |seed| {
        let (mut random, mut open) = (fastrand::Rng::with_seed(seed), Vec::new());
        (0..3000).map(move |time| {
            if open.len() < 12 && (open.is_empty() || random.u8(..5) < 3) {
                open.push(time - random.i64(0..3));
            }
            let at = if random.bool() { open.len() - 1 } else { random.usize(..open.len()) };
            if random.bool() { [time, open.remove(at), -1] } else { [time, open[at], random.i64(0..9)] }
        })
    };
    let both =
        format!("INSERT INTO a {}; INSERT INTO b {}; INSERT INTO c {};", until("k"), until("k + 1"), until("-k"));
    for (seed, (query, share)) in (0..).zip([(until("k"), 0.0), (until("k"), 0.5), (both, 0.0)]) {
        let verdict = compare(&trial(&query, rows(seed)), &engine, &mut simulated(&engine, Stalls { share, seed }));
        assert!(matches!(verdict, Verdict::Finished(1400..)), "{verdict:?}");
    }
    let beside =
        format!("INSERT INTO a {}; INSERT INTO b SELECT LAG(v) OVER (PARTITION BY k ORDER BY t) FROM s;", until("k"));
    assert_eq!(
        compare(&trial(&beside, rows(1)), &engine, &mut simulated(&engine, Stalls::default())),
        Verdict::RanOut("keys")
    );
}
