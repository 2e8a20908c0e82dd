//! DOUBLE, wide DECIMAL, statistics and arrays, on the engine.

mod bad_input;
mod decimals;
mod doubles;
mod statistics;

use weir::{Query, Session};
use weir_bitstreams::Engine;
use weir_testbenches::harness::{Verdict, compare_family, share_with_rows};
use weir_testbenches::random;

/// The cells of each result, with `NULL` for none, or the message that the run ends with.
fn run(sql: &str, rows: &[Vec<String>]) -> Result<Vec<Vec<String>>, String> {
    let results = Session::simulate(&Query::new(sql), &Engine::MEDIUM).and_then(|mut session| {
        rows.iter().try_for_each(|row| session.push("s", row.iter().map(String::as_str)))?;
        session.finish()?;
        Ok(session.take())
    });
    let cells = |row: weir::Row| row.cells.into_iter().map(|cell| cell.unwrap_or("NULL".into())).collect();
    Ok(results.map_err(|error| format!("{error:#}"))?.into_iter().map(cells).collect())
}

fn agree(engine: &Engine, stall: f64) {
    let verdicts = compare_family(random::numbers, 100, engine, stall);
    assert!(share_with_rows(&verdicts) >= 0.75 && !verdicts.contains(&Verdict::TooLarge), "{verdicts:?}");
}

#[test]
fn random_queries_agree_with_the_reference_on_standard() {
    agree(&Engine::STANDARD, 0.0);
}

#[test]
fn random_queries_agree_with_the_reference_on_medium() {
    agree(&Engine::MEDIUM, 0.3);
}
