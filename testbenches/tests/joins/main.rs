//! The join array's rates and limits.

mod scaling;

use weir::transport::{Stalls, Transport};
use weir_bitstreams::Engine;
use weir_sql::Word;
use weir_testbenches::engines::for_joins;
use weir_testbenches::harness::{Verdict, compare, simulated};
use weir_testbenches::random::{ARRAY_ROWS, Trial};

const STREAMS: &str = "CREATE STREAM a (t BIGINT, k BIGINT, v BIGINT, WATERMARK FOR t AS t);
                       CREATE STREAM b (t BIGINT, k BIGINT, v BIGINT, WATERMARK FOR t AS t);";

fn engine(sizes: &str) -> Engine {
    for_joins(64, sizes)
}

fn trial(query: &str, rows: impl IntoIterator<Item = (usize, [i64; 3])>) -> Trial {
    let rows = rows.into_iter().map(|(stream, row)| (stream, row.map(Word::Some).to_vec())).collect();
    Trial { sql: format!("{STREAMS}{query};"), c: None, rows }
}

fn run(trial: &Trial, engine: &Engine) -> (Verdict, u64) {
    let mut transport = simulated(engine, Stalls::default());
    (compare(trial, engine, &mut transport), transport.timing().cycles)
}

#[test]
fn a_timed_window_holds_exactly_its_half_of_the_store() {
    let engine = engine("compare_lanes = 8");
    for condition in ["a.k = b.k", "ABS(a.k - b.k) < 1"] {
        let burst = |count: usize| {
            let rows = (0..count).map(|index| (0, [5, 1, index as i64])).chain([(1, [6, 1, 0])]);
            run(
                &trial(&format!("SELECT a.v FROM a JOIN b ON b.t BETWEEN a.t AND a.t + 1 AND {condition}"), rows),
                &engine,
            )
            .0
        };
        assert_eq!(burst(ARRAY_ROWS / 2), Verdict::Finished(ARRAY_ROWS / 2));
        assert_eq!(burst(ARRAY_ROWS / 2 + 1), Verdict::RanOut("join_window"));
    }
}

#[test]
fn deadlines_hold_at_the_ends_of_time() {
    let rows = [(0, i64::MIN), (1, i64::MIN + 3), (0, i64::MAX - 2), (1, i64::MAX), (0, i64::MAX)];
    let query = "SELECT a.t, b.t AS u FROM a JOIN b ON a.k = b.k AND b.t - a.t BETWEEN -5 AND 5";
    let trial = trial(query, rows.map(|(stream, time)| (stream, [time, 1, 0])));
    assert_eq!(run(&trial, &engine("")).0, Verdict::Finished(3));
}

#[test]
fn keys_that_leave_free_their_places_and_cost_no_scan() {
    const ROWS: usize = 4000;
    let rows = (0..ROWS).map(|index| (index % 2, [index as i64, (index as i64 / 2) << 20, 0]));
    let (verdict, cycles) = run(&trial("SELECT a.t FROM a [ROWS 64] JOIN b [ROWS 64] ON a.k = b.k", rows), &engine(""));
    assert_eq!(verdict, Verdict::Finished(ROWS / 2));
    assert!(cycles < 3 * ROWS as u64, "{cycles}");
}

#[test]
fn what_does_not_fit_is_refused_by_name() {
    let counted = "SELECT a.t, a.v FROM a [ROWS 100] JOIN b [ROWS 28] ON a.k = b.k";
    for (sizes, query, parameter) in [
        ("joins = 0", counted, "`joins`"),
        ("join_words = 1", counted, "`join_words`"),
        ("", &counted.replace("28", "29"), "`join_window`"),
        ("join_ways = 2", &format!("{counted} JOIN a c [ROWS 1] ON c.k = a.k"), "`join_ways`"),
    ] {
        let refusal = trial(query, [])
            .workload(64)
            .map(&engine(&format!("sequencers = 0\nmemory_ports = 0\n{sizes}")))
            .map(drop)
            .unwrap_err()
            .to_string();
        assert!(refusal.contains(parameter), "{refusal}");
    }
}
