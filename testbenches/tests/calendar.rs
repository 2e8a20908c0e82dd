//! Windows with an offset, and times that are moved by a constant, under every operator that follows time.

use fastrand::Rng;
use weir::transport::Stalls;
use weir::{Query, Session};
use weir_bitstreams::Engine;
use weir_testbenches::harness::{Verdict, compare, seeds, simulated};
use weir_testbenches::random::Trial;

/// Over the views `a` and `b`, whose times are moved. `#` is any number.
const QUERIES: [&str; 9] = [
    "SELECT window_start, k, SUM(v) AS n FROM TABLE(TUMBLE(TABLE a, DESCRIPTOR(t), 7, #)) GROUP BY window_start, k",
    "SELECT window_time, MAX(v) AS n FROM TABLE(HOP(TABLE a, DESCRIPTOR(t), 4, 22, #)) GROUP BY window_end",
    "SELECT window_end, k, COUNT(*) AS n FROM TABLE(HOP(TABLE a, DESCRIPTOR(t), 9, 4, #)) GROUP BY window_end, k",
    "SELECT a.t, b.t AS u FROM a JOIN b ON a.k = b.k AND b.t - a.t BETWEEN -3 AND 4",
    "SELECT a.t, b.v FROM a ASOF JOIN b ON a.k = b.k AND a.t >= b.t",
    "SELECT a.t, b.v FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.t > b.t",
    "SELECT t, SUM(v) OVER (PARTITION BY k ORDER BY t RANGE 6 PRECEDING) AS n FROM (SELECT * FROM a UNION ALL SELECT * FROM b)",
    "SELECT * FROM a MATCH_RECOGNIZE (PARTITION BY k ORDER BY t MEASURES LAST(t) AS u PATTERN (A+) WITHIN 9 DEFINE A AS v > 2)",
    "SELECT time_bucket(20, u) AS p, SUM(n) AS n FROM (SELECT window_end + # AS u, COUNT(*) AS n FROM b [SIZE 3 TIME]) GROUP BY p",
];

fn trial(seed: u64) -> Trial {
    let mut random = Rng::with_seed(seed);
    let [a, b, number] = [(); 3].map(|()| random.i64(-30..30));
    let query = QUERIES[seed as usize % QUERIES.len()].replace('#', &number.to_string());
    let sql = format!(
        "CREATE STREAM s (t INT, k INT, v INT, WATERMARK FOR t AS t);
        CREATE VIEW a AS SELECT t + {a} AS t, k, v FROM s WHERE v < 7;
        CREATE VIEW b AS SELECT t - {b} AS t, k, v FROM s WHERE v > 3; {query}"
    );
    let mut time = random.i64(-200..50);
    let row = |_| {
        time += if random.u8(..50) == 0 { 70 } else { random.i64(0..3) };
        (0, vec![Some(time), Some(random.i64(0..3)), Some(random.i64(0..10))])
    };
    Trial { sql, c: None, rows: (0..200).map(row).collect() }
}

#[test]
fn moved_times_agree_with_the_reference_in_blocks_and_in_the_sequencer() {
    for (sizes, share) in [("", 0.0), ("word_bits = 32", 0.4), ("base = 'medium'", 0.2)] {
        let engine: Engine = sizes.parse().unwrap();
        let mut transport = simulated(&engine, Stalls { share, seed: 1 });
        for trial in seeds(45).map(trial) {
            let verdict = compare(&trial, &engine, &mut transport);
            assert!(matches!(verdict, Verdict::Finished(10..)), "{verdict:?} on {sizes}: {}", trial.sql);
        }
    }
}

#[test]
fn a_month_closes_with_the_first_row_of_the_next_and_an_added_query_sees_computed_columns() {
    let sql = "CREATE STREAM s (d DATE, half AS v / 2, t TIME(0), v INT, ts AS d + t, WATERMARK FOR ts AS ts);
        SELECT SUM(half) AS n FROM s GROUP BY DATE_TRUNC('month', ts AT TIME ZONE 'Asia/Kolkata')";
    let mut session = Session::simulate(&Query::new(sql), &Engine::STANDARD).unwrap();
    let mut after = |row: [&str; 3]| {
        session.push("s", row).and_then(|()| session.flush()).unwrap();
        session.take().into_iter().flat_map(|row| row.cells).flatten().collect::<Vec<_>>().join(" ")
    };
    let rows = [["2024-01-31", "18:30", "2"], ["2024-02-29", "6:29:59 PM", "40"], ["2024-02-29", "18:30", "600"]];
    assert_eq!(rows.map(&mut after), ["", "", "21"]);

    let mut session = session.reload(&Query::new(&sql.replace("GROUP BY", "[SIZE 5 TIME] --"))).unwrap();
    session.add(&Query::new("INSERT INTO more SELECT * FROM s")).unwrap();
    session.push("s", ["2024-01-31", "18:30", "9"]).and_then(|()| session.flush()).unwrap();
    let cells: Vec<_> = session.take().remove(0).cells.into_iter().flatten().collect();
    assert_eq!(cells, ["2024-01-31", "4", "18:30:00", "9", "2024-01-31 18:30:00"]);
}
