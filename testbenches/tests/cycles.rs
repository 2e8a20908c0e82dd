//! What the blocks' contracts promise in cycles, counted on the ports.

use weir::transport::{Stalls, Timing, Transport};
use weir_bitstreams::{Block, Engine};
use weir_testbenches::harness::{Verdict, compare, simulated};
use weir_testbenches::random::Trial;

const STREAM: &str = "CREATE STREAM s (t BIGINT, k BIGINT, v BIGINT, WATERMARK FOR t AS t);";

fn trial(query: &str, rows: impl Iterator<Item = (i64, i64)>) -> Trial {
    let rows = rows.map(|(time, key)| (0, vec![Some(time), Some(key), Some(time % 97)])).collect();
    Trial { sql: format!("{STREAM} {query}"), c: None, rows }
}

fn timing(transport: &mut dyn Transport, trial: &Trial) -> Timing {
    assert!(matches!(compare(trial, &Engine::STANDARD, transport), Verdict::Finished(1..)), "{}", trial.sql);
    transport.timing()
}

#[test]
fn a_row_takes_a_cycle_and_the_latency_that_explain_states() {
    let mut transport = simulated(&Engine::STANDARD, Stalls::default());
    for query in [
        "SELECT k FROM s",
        "SELECT k FROM s WHERE v > 3",
        "SELECT t / (v + 1) AS q FROM s",
        "SELECT SUM(v) OVER (PARTITION BY k ORDER BY t ROWS UNBOUNDED PRECEDING) AS n FROM s",
        "SELECT MIN(v) OVER (PARTITION BY k ORDER BY t ROWS 19 PRECEDING) AS n FROM s",
    ] {
        let trial = trial(query, (0..1000).map(|time| (time, 1)));
        let latency = trial.workload(64).map(&Engine::STANDARD).unwrap().explain().latency.unwrap() as u64;
        let timing = timing(&mut transport, &trial);
        assert_eq!((timing.latency_cycles, timing.cycles), (latency, 1001 + latency), "{query}");
    }
}

#[test]
fn a_key_table_fills_to_the_last_key_whatever_the_stride_and_then_says_so() {
    let (engine, mut transport) = (Engine::STANDARD, simulated(&Engine::STANDARD, Stalls::default()));
    let query = "SELECT ROW_NUMBER() OVER (PARTITION BY k ORDER BY t) AS n FROM s";
    let keys = |count: usize, stride: i64| trial(query, (0..count as i64).map(|key| (key, key * stride)));
    for stride in [1, 10, 1000, 4181, 1 << 12, 1 << 20, 1 << 32, 1 << 48, 1_000_000_007] {
        assert_eq!(
            compare(&keys(engine.keys, stride), &engine, &mut transport),
            Verdict::Finished(engine.keys),
            "{stride}"
        );
    }
    assert_eq!(compare(&keys(engine.keys + 1, 1), &engine, &mut transport), Verdict::RanOut("keys"));
}

#[test]
fn a_gap_costs_two_cycles_each_time_it_doubles() {
    let mut transport = simulated(&Engine::STANDARD, Stalls::default());
    let query = "SELECT COUNT(*) AS n FROM s [SIZE 10 ADVANCE 10 TIME]";
    let [short, long] =
        [10, 40].map(|bits| timing(&mut transport, &trial(query, [(0, 0), (20 + (10 << bits), 0)].into_iter())));
    assert_eq!(long.cycles - short.cycles, 2 * 30);
}

#[test]
fn explain_foretells_the_cycles_a_row_and_names_what_costs_most() {
    let list = |count: usize, item: &dyn Fn(usize) -> String| (1..=count).map(item).collect::<Vec<_>>().join(", ");
    let totals = list(15, &|n| format!("SUM(v + {n}) OVER w * MAX(t - {n}) OVER w"));
    let windows = (1..=4)
        .map(|n| format!("INSERT INTO o{n} SELECT k, SUM(v) FROM s [SIZE {n}00 ADVANCE {n}00 TIME] GROUP BY k;"));
    let mut transport = simulated(&Engine::STANDARD, Stalls::default());
    for (query, slowest, costliest) in [
        ("SELECT t * v FROM s".to_owned(), Block::Input, ""),
        (format!("SELECT {} FROM s", list(6, &|n| format!("t / (v + {n})"))), Block::Sequencer, "t / (v + "),
        (
            format!("SELECT {totals} FROM s WINDOW w AS (PARTITION BY k ORDER BY t ROWS UNBOUNDED PRECEDING)"),
            Block::Sequencer,
            "OVER w",
        ),
        (format!("SELECT {} FROM s", list(40, &|n| format!("v + {n}"))), Block::Sequencer, "SELECT v + 1"),
        (windows.collect(), Block::KeyTable(0), "SIZE"),
        ("SELECT a.t FROM s a [ROWS 300] JOIN s b [ROWS 300] ON ABS(a.t - b.t) < 1".to_owned(), Block::Join(0), "ABS"),
    ] {
        let trial = trial(&query, (0..3000).map(|time| (time, time % 7)));
        let workload = trial.workload(64);
        let expected = workload.map(&Engine::STANDARD).unwrap().explain().throughput;
        let ratio = timing(&mut transport, &trial).cycles as f64 / 3000.0 / expected.cycles_a_row;
        assert!((0.75..1.25).contains(&ratio), "{query}: {expected:?} is off by {ratio}");
        let text = expected.costliest.map_or("", |(span, _)| workload.plans[0].sources.text(span));
        assert!(expected.slowest == slowest && text.contains(costliest), "{query}: {expected:?}, {text}");
    }
}

#[test]
fn explain_counts_the_copies_of_a_row_and_a_sorter_that_is_too_narrow() {
    let frame = |function: &str, condition: &str| {
        let query = format!(
            "SELECT t, {function}(v) OVER (PARTITION BY k ORDER BY t RANGE 100 PRECEDING) AS m FROM s {condition}"
        );
        trial(&query, (0..3000).map(|time| (time, time % 7)))
    };
    let wide = Trial {
        sql: "CREATE STREAM s (t BIGINT, a BIGINT, b BIGINT, c BIGINT, d BIGINT, e BIGINT, WATERMARK FOR t AS t - 20);
              SELECT * FROM s"
            .to_owned(),
        c: None,
        rows: (0..3000).map(|time| (0, vec![Some(time); 6])).collect(),
    };
    let mut transport = simulated(&Engine::STANDARD, Stalls::default());
    for trial in [frame("SUM", ""), frame("MAX", ""), frame("MAX", "WHERE v > 48"), wide] {
        let expected = trial.workload(64).map(&Engine::STANDARD).unwrap().explain().throughput;
        let ratio = timing(&mut transport, &trial).cycles as f64 / 3000.0 / expected.cycles_a_row;
        assert!((0.9..1.1).contains(&ratio), "{}: {expected:?} is off by {ratio}", trial.sql);
    }
}

#[test]
fn a_delay_that_no_row_uses_costs_only_the_rows_that_it_holds_at_the_end() {
    let mut transport = simulated(&Engine::STANDARD, Stalls::default());
    let windows = "SELECT window_end, SUM(v) AS total FROM s [SIZE 3000 ADVANCE 1000 TIME]";
    for (query, edges) in [("SELECT k FROM s WHERE v > 3", 0), (windows, 20)] {
        let [prompt, delayed] = ["AS t", "AS t - 700"].map(|watermark| {
            let trial = trial(query, (0..10_000).map(|row| (row / 2 * 4 + row % 7 / 6 * (row % 2), 1)));
            timing(&mut transport, &Trial { sql: trial.sql.replacen("AS t", watermark, 1), ..trial }).cycles
        });
        assert!(delayed <= prompt + 350 + 10 + 20 * edges, "{query}: {prompt}, {delayed}");
    }
}

#[test]
fn a_key_too_wide_for_the_second_table_takes_the_first() {
    let query = "SELECT ROW_NUMBER() OVER (PARTITION BY k, v, n % 2, n % 3 ORDER BY t) AS m
                 FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY t) AS n FROM s)";
    let trial = trial(query, (0..2000).map(|time| (time, time % 5)));
    let cycles = timing(&mut simulated(&Engine::STANDARD, Stalls::default()), &trial).cycles;
    assert!(cycles < 2500, "{cycles}");
}
