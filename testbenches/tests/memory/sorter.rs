//! Sorters of a few places, behind watermarks that hold back thousands of rows.

use fastrand::Rng;
use weir::transport::Transport;
use weir_bitstreams::Engine;
use weir_sql::word_range;
use weir_testbenches::harness::{Verdict, compare, seeds};
use weir_testbenches::random::Trial;

use crate::{abandon, break_memory, fill_memory, start, stay_on_chip};

fn engine(changes: &str) -> Engine {
    format!("lanes = 1\nkey_tables = 0\npatterns = 0\nmerges = 0\njoins = 0\ndividers = 0\n{changes}").parse().unwrap()
}

/// Time moves by `step` every so many rows, from `first` on. A row is up to `delay` behind, and has further `columns`.
#[derive(Clone, Copy, Debug)]
struct Feed {
    first: i64,
    step: i64,
    rows_a_step: i64,
    delay: i64,
    columns: usize,
}

const DENSE: Feed = Feed { first: 0, step: 1, rows_a_step: 4, delay: 200, columns: 1 };

impl Feed {
    /// The ordered total tells apart any two orders of equal times.
    fn trial(self, count: i64, seed: u64) -> Trial {
        let Feed { first, step, rows_a_step, delay, columns } = self;
        let declared: String = (0..columns).map(|column| format!("c{column} INT, ")).collect();
        let sql = format!(
            "CREATE STREAM s (t BIGINT, {declared}WATERMARK FOR t AS t - {delay});
             SELECT *, SUM(c0) OVER (ORDER BY t ROWS UNBOUNDED PRECEDING) AS n FROM s"
        );
        let mut random = Rng::with_seed(seed);
        let row = |row: i64| {
            let time = first + (row / rows_a_step * step - random.i64(0..=delay)).max(0);
            (
                0,
                [Some(time)]
                    .into_iter()
                    .chain((0..columns).map(|_| Some(random.i64(0..99)).filter(|&v| v > 5)))
                    .collect(),
            )
        };
        Trial { sql, c: None, rows: (0..count).map(row).collect() }
    }
}

#[test]
fn rows_come_out_in_order_at_any_density_and_latency() {
    for (changes, share, latency) in [
        ("sorter_depth = 2", 0.0, 1),
        ("sorter_depth = 16", 0.3, 200),
        ("sorter_depth = 7\nword_bits = 32", 0.5, 13),
        ("", 0.1, 40),
    ] {
        let engine = engine(changes);
        let (earliest, latest) = word_range(engine.width()).into_inner();
        for (seed, bytes) in seeds(16).zip([1 << 20, 1 << 30].into_iter().cycle()) {
            let random = &mut Rng::with_seed(seed + latency);
            let (step, rows_a_step) =
                ([1, 1, 3, 1000, latest >> 12][random.usize(..5)], [1, 1, 5, 150][random.usize(..4)]);
            let first = [0, -300 * step, earliest, latest - 1000 * step][random.usize(..4)];
            // With a delay of fewer steps, the rows that wait out of order could all fit the chip.
            let delay = step * (random.i64(200..600) / rows_a_step).max(4);
            let feed = Feed { first, step, rows_a_step, delay, columns: [1, 5, 6, 14][random.usize(..4)] };
            let mut transport = start(&engine, share, bytes, latency);
            assert_eq!(compare(&feed.trial(900, seed), &engine, &mut transport), Verdict::Finished(900), "{feed:?}");
            assert!(transport.timing().memory.read_bytes > 0, "{feed:?}");
        }
    }
}

#[test]
fn rows_that_are_mostly_in_order_keep_their_order_between_the_run_and_memory() {
    let engine = engine("sorter_depth = 4");
    for (seed, share) in seeds(12).zip([0.0, 0.4].into_iter().cycle()) {
        let random = &mut Rng::with_seed(seed);
        let feed = Feed { rows_a_step: [1, 3, 200][random.usize(..3)], delay: random.i64(1..300), ..DENSE };
        let mut trial = feed.trial(1500, seed);
        for ((_, cells), row) in trial.rows.iter_mut().zip(0..).filter(|_| random.usize(..10) > 0) {
            cells[0] = Some(row / feed.rows_a_step);
        }
        assert_eq!(
            compare(&trial, &engine, &mut start(&engine, share, 1 << 20, 30)),
            Verdict::Finished(1500),
            "{feed:?}"
        );
    }
}

#[test]
fn the_memory_that_is_touched_stays_flat_and_a_row_costs_a_few_moves() {
    let engine = engine("");
    let mut transport = start(&engine, 0.0, 16 << 20, 40);
    let [few, many] = [3000, 30_000].map(|rows| {
        assert_eq!(compare(&DENSE.trial(rows, 1), &engine, &mut transport), Verdict::Finished(rows as usize));
        transport.timing()
    });
    assert!(many.memory.peak_bytes <= few.memory.peak_bytes + 4 * 4096, "{few:?}, {many:?}");
    assert!(many.cycles - few.cycles <= 27_000 * 12, "{few:?}, {many:?}");
}

#[test]
fn what_fits_the_chip_leaves_the_port_idle() {
    stay_on_chip(&Feed { delay: 12, ..DENSE }.trial(500, 1), &engine(""));
}

/// After 600 rows time stands still, and so many more come that all must wait.
fn piling_up(count: i64) -> Trial {
    let mut trial = Feed { rows_a_step: 1, ..DENSE }.trial(600, 1);
    trial.rows.extend((0..count).map(|row| (0, vec![Some(599 - row % 100), Some(1)])));
    trial
}

#[test]
fn full_memory_stops_the_run_at_the_same_row_under_any_timing() {
    let (rows, error) = fill_memory(&piling_up(1000), &engine(""), 64 << 10);
    assert!(rows > 400 && error.contains("holds 448 rows"), "{rows}: {error}");
}

#[test]
fn an_error_from_the_memory_stops_the_run_after_right_rows_and_the_next_load_runs() {
    let rows = break_memory(&piling_up(2000), &DENSE.trial(300, 2), &engine(""), 64 << 10);
    assert!((400..600).contains(&rows), "{rows} rows");
}

#[test]
fn a_load_while_rows_move_leaves_nothing_of_them() {
    let (engine, first) = (engine("sorter_depth = 8"), DENSE.trial(1200, 3));
    let mut transport = start(&engine, 0.3, 1 << 20, 200);
    for count in [100, 951, 1102] {
        abandon(&first, count, &engine, &mut transport);
        assert_eq!(compare(&DENSE.trial(200, 4), &engine, &mut transport), Verdict::Finished(200));
    }
}
