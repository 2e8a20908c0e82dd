//! The engine against the reference evaluator, on seeded random queries, rows and stalls. Each family runs on one
//! engine with no reset, so every query follows another's leftovers. `WEIR_SEEDS` sets the number of trials.

use weir_bitstreams::Engine;
use weir_testbenches::harness::{Verdict, compare_family, share_with_rows};
use weir_testbenches::random;

#[test]
fn filters_agree() {
    assert!(share_with_rows(&compare_family(random::filter, 60, &Engine::STANDARD, 0.3)) > 0.6);
}

#[test]
fn windows_agree() {
    assert!(share_with_rows(&compare_family(random::window, 100, &Engine::STANDARD, 0.3)) > 0.7);
}

#[test]
fn full_and_crowded_tables_are_exact_or_loud() {
    let engine = "keys = 16\nmerge_depth = 16\nstate_words = 256\npatterns = 0\njoins = 0".parse().unwrap();
    let verdicts = compare_family(random::window, 100, &engine, 0.6);
    assert!(verdicts.contains(&Verdict::RanOut("keys")), "{verdicts:?}");
    assert!(share_with_rows(&verdicts) > 0.3);
}

#[test]
fn dataflows_agree() {
    assert!(share_with_rows(&compare_family(random::dataflow, 60, &Engine::STANDARD, 0.3)) > 0.5);
}
