//! The engine's DOUBLEs against the host's, which the reference evaluator computes with.

use std::ops::Range;

use fastrand::Rng;
use weir::transport::Stalls;
use weir_bitstreams::Engine;
use weir_sql::{Word, double};
use weir_testbenches::harness::{Verdict, compare, simulated};
use weir_testbenches::random::Trial;

use crate::run;

const EXACT: &str = "a + b, a - b, a * b, a / b, SQRT(ABS(a)), CAST(n AS DOUBLE), CAST(d AS DOUBLE), CAST(b AS BIGINT),
    CAST(b AS DECIMAL(18,5))";

/// Few set bits, or long runs of them, make ties.
fn number(random: &mut Rng, exponent: i64) -> i64 {
    let (run, bit) = ((1 << random.u32(0..53)) - 1, 1i64 << random.u32(0..52));
    let fraction = [run, !run, bit, run ^ bit, 0].get(random.usize(..9)).copied().unwrap_or(random.i64(..));
    (exponent.clamp(0, 2046) << 52 | fraction & ((1 << 52) - 1)) * if random.bool() { -1 } else { 1 }
}

/// The second cancels the first, or is near it, or brings a product or a quotient to an end of the range, or is an integer's size.
fn operands(random: &mut Rng) -> Vec<Word> {
    let exponent =
        [random.i64(-60..3), random.i64(2040..2050), random.i64(0..2047), random.i64(960..1090)][random.usize(..4)];
    let (a, end) = (number(random, exponent), [0, 2046][random.usize(..2)]);
    let near = [exponent, 1023 + end - exponent, 1023 - end + exponent, 1033][random.usize(..4)] + random.i64(-56..56);
    let b = if random.u8(..8) == 0 { (a.abs() ^ random.i64(0..8)) * random.i64(-1..=1) } else { number(random, near) };
    let integer = (number(random, 1) << 11 | random.i64(0..3) << 9) >> random.u32(..64);
    [a, b, integer, integer % 10i64.pow(18)].map(Some).to_vec()
}

fn agree(values: &str, seeds: Range<u64>, row: impl Fn(&mut Rng) -> Vec<Word>) {
    let engine: Engine = "base = 'medium'\nrow_words = 16\nlink_words = 16".parse().unwrap();
    let mut transport = simulated(&engine, Stalls::default());
    let values = values.split(", ").flat_map(|line| line.split(",\n")).map(|value| format!("TRY({value})"));
    let sql = format!(
        "CREATE STREAM s (a DOUBLE, b DOUBLE, n BIGINT, d DECIMAL(18,7)); SELECT {} FROM s",
        Vec::from_iter(values).join(", ")
    );
    for mut random in seeds.map(Rng::with_seed) {
        let trial = Trial { sql: sql.clone(), c: None, rows: (0..5000).map(|_| (0, row(&mut random))).collect() };
        assert_eq!(compare(&trial, &engine, &mut transport), Verdict::Finished(5000));
    }
}

#[test]
fn arithmetic_roots_and_conversions_are_exact() {
    agree(EXACT, 0..2, operands);
}

#[test]
#[ignore = "slow"]
fn they_are_exact_on_a_million_operands() {
    agree(EXACT, 2..102, operands);
}

#[test]
fn wide_conversions_and_roundings_are_exact() {
    agree(
        "CAST(b AS DECIMAL(38,20)), CAST(CAST(d AS DECIMAL(38,19)) / 7 AS DOUBLE), FLOOR(b), ROUND(b), a % b",
        0..1,
        operands,
    );
}

/// Here the results are judged as text, so that nothing of Weir's stands between them and the host's functions.
#[test]
fn the_other_functions_keep_their_bound_over_their_whole_range() {
    let random = &mut Rng::with_seed(1);
    let mut row = |_| {
        let exponent = random.i64(-20..2047);
        let near_one = 1.0 + (random.f64() - 0.5) * 0.5f64.powi(random.i32(0..53));
        let a = if random.u8(..3) == 0 { near_one } else { double::value(number(random, exponent)).abs() };
        let b = (random.f64() * 1460.0 - 748.0) * 0.5f64.powi(random.i32(-60..60).max(0));
        [a, b, if a == 1.0 || a == 0.0 { 2.0 } else { b / a.ln() }]
    };
    let rows: Vec<[f64; 3]> = (0..3000).map(&mut row).collect();
    let sql = "CREATE STREAM s (a DOUBLE, b DOUBLE, c DOUBLE);
        SELECT TRY(LN(a)), TRY(LOG10(a)), TRY(LOG2(a)), TRY(EXP(b)), TRY(POWER(a, c)), TRY(POWER(-a, ROUND(c))) FROM s";
    let results =
        run(sql, &Vec::from_iter(rows.iter().map(|row| row.map(|value| format!("{value:e}")).to_vec()))).unwrap();
    assert_eq!(results.len(), rows.len());
    for (&[a, b, c], cells) in rows.iter().zip(results) {
        for (wanted, cell) in
            [a.ln(), a.log10(), a.log2(), b.exp(), a.powf(c), (-a).powf(c.round())].into_iter().zip(&cells)
        {
            // A subnormal has fewer digits than the bound.
            let is_near = |got: f64| (got - wanted).abs() <= 1e-12 * wanted.abs() + f64::from_bits(1);
            assert!(cell.parse().map_or(!wanted.is_finite(), is_near), "{a:e} {b:e} {c:e}: {wanted:e} in {cells:?}");
        }
    }
}

#[test]
fn a_sum_forgets_a_huge_value_that_has_left_its_frame() {
    let rows = Vec::from_iter(
        ["0.1", "1e300", "0.25", "0.5", "1"].iter().zip(1..).map(|(x, t)| vec![t.to_string(), x.to_string()]),
    );
    for frame in ["ROWS 1 PRECEDING", "RANGE 1 PRECEDING"] {
        let sql = format!(
            "CREATE STREAM s (t INT, x DOUBLE, WATERMARK FOR t AS t); SELECT SUM(x) OVER (ORDER BY t {frame}) FROM s"
        );
        assert_eq!(run(&sql, &rows).unwrap().concat()[3..], ["0.75", "1.5"], "{frame}");
    }
}
