//! Variance, covariance and correlation against exact fractions, in every kind of window.

use fastrand::Rng;
use weir_testbenches::harness::seeds;

use crate::run;

/// Each has the window's first and last time, and `#` stands for the statistics. Row `t` has the time `t`.
const QUERIES: [&str; 7] = [
    "SELECT MIN(t), MAX(t), # FROM s [SIZE 9 TIME]",
    "SELECT MIN(t), MAX(t), # FROM s [SIZE 12 ADVANCE 3 TIME]",
    "SELECT MIN(t), MAX(t), # FROM s [SIZE 6 ADVANCE 2 TUPLES]",
    "SELECT MIN(t) OVER w, t, # FROM s WINDOW w AS (ORDER BY t ROWS 6 PRECEDING)",
    "SELECT MIN(t) OVER w, t, # FROM s WINDOW w AS (ORDER BY t RANGE 11 PRECEDING)",
    "SELECT 0, t, # FROM s WINDOW w AS (ORDER BY t)",
    "SELECT * FROM s MATCH_RECOGNIZE (ORDER BY t MEASURES FIRST(t), LAST(t), # PATTERN (A{5}))",
];

/// The count times the sum of the products of the differences from the means.
fn scatter(rows: &[[i128; 2]], a: usize, b: usize) -> i128 {
    let sum = |value: &dyn Fn(&[i128; 2]) -> i128| rows.iter().map(value).sum::<i128>();
    rows.len() as i128 * sum(&|row| row[a] * row[b]) - sum(&|row| row[a]) * sum(&|row| row[b])
}

#[test]
fn small_changes_of_a_large_price_are_right_to_nine_digits() {
    for seed in seeds(2 * QUERIES.len() as u64) {
        let (random, query) = (&mut Rng::with_seed(seed), QUERIES[seed as usize / 2 % QUERIES.len()]);
        // In 1024ths, which a DOUBLE and a DECIMAL both hold exactly.
        let (level, ty) = ([171_428, 1 << 33][random.usize(..2)], ["DOUBLE", "DECIMAL(18,10)"][seed as usize % 2]);
        let row = |t: i128| [level + if t / 20 == 1 { 0 } else { random.i128(-10..=10) }, random.i128(0..5000)];
        let rows: Vec<[i128; 2]> = (0..80).map(row).collect();
        let over = if query.contains("WINDOW") { " OVER w" } else { "" };
        let calls = ["VAR_POP(x)", "STDDEV(x)", "COVAR_SAMP(x, y)", "CORR(x, y)"].map(|call| format!("{call}{over}"));
        let sql = format!("CREATE STREAM s (t INT, x {ty}, y INT, WATERMARK FOR t AS t); {query}")
            .replace('#', &calls.join(", "));
        let cells = |(t, [x, y]): (usize, &[i128; 2])| {
            vec![t.to_string(), format!("{:.10}", *x as f64 / 1024.0), y.to_string()]
        };
        let results = run(&sql, &Vec::from_iter(rows.iter().enumerate().map(cells))).unwrap();
        assert!(results.len() >= 9, "{sql}");
        for cells in results {
            let window = &rows[cells[0].parse().unwrap()..=cells[1].parse().unwrap()];
            let ([xx, xy, yy], n) =
                ([(0, 0), (0, 1), (1, 1)].map(|(a, b)| scatter(window, a, b) as f64), window.len() as f64);
            let wanted = [
                xx / (n * n) / 1024.0 / 1024.0,
                (xx / (n * (n - 1.0))).sqrt() / 1024.0,
                xy / (n * (n - 1.0)) / 1024.0,
                xy / (xx * yy).sqrt(),
            ];
            for (cell, wanted) in cells[2..].iter().zip(wanted) {
                let is_near = |got: f64| (got - wanted).abs() <= 1e-10 * wanted.abs();
                assert!(cell.parse().map_or(wanted.is_nan(), is_near), "{wanted} in {cells:?} of {sql}");
            }
        }
    }
}

#[test]
fn the_first_row_wins_a_tie_and_an_average_waits_out_a_null() {
    let rows = [["", "5"], ["2", "7"], ["", "9"], ["4", "7"], ["8", "3"], ["6", "3"]]
        .map(|row| row.map(String::from).to_vec());
    let sql =
        "CREATE STREAM s (x INT, y INT); SELECT ARG_MAX(x, y) OVER w, MIN_BY(x, y) OVER w, EMA(x, 0.5) OVER () FROM s
        WINDOW w AS (ROWS UNBOUNDED PRECEDING)";
    let results = Vec::from_iter(run(sql, &rows).unwrap().iter().map(|row| row.join(" ")));
    assert_eq!(results, ["NULL NULL NULL", "2 2 2.0", "2 2 2.0", "2 2 3.0", "2 8 5.5", "2 8 5.75"]);
}
