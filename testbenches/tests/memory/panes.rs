//! Windows that overlap, whose keys have rings of panes.

use fastrand::Rng;
use weir::transport::Transport;
use weir_bitstreams::Engine;
use weir_testbenches::harness::{Verdict, compare, seeds};
use weir_testbenches::random::Trial;

use crate::{break_memory, fill_memory, interrupt, keyed_trial, start};

const SIZES: &str = "keys = 64\nstate_words = 64\nlanes = 4\npatterns = 0\njoins = 0\nmerges = 0\ndividers = 0";
const AGGREGATES: &str =
    "SUM(v) AS n, MAX(v) AS high, FIRST_VALUE(v) AS open, LAST_VALUE(v) AS close, COUNT(v) AS known";

fn engine(changes: &str) -> Engine {
    crate::sized(SIZES, changes)
}

fn hop(size: i64, slide: i64) -> String {
    format!("SELECT window_end, k, {AGGREGATES} FROM s [SIZE {size} ADVANCE {slide} TIME] GROUP BY k")
}

/// Up to 60 keys come and go, and now and then time jumps past some windows or all.
fn random_trial(seed: u64) -> Trial {
    let mut random = Rng::with_seed(seed);
    let slide = random.i64(1..9);
    let size = if random.bool() { slide * random.i64(2..20) } else { slide + random.i64(1..slide * 9) };
    let query = match random.u8(..6) {
        0 => hop(size, slide).replace("k, ", "").replace("GROUP BY k", ""),
        1 => format!("INSERT INTO a {}; INSERT INTO b {};", hop(size, slide), hop(size + 1, 2 * slide)),
        _ => hop(size, slide),
    };
    let keys = if query.contains("INTO") { 30 } else { [2, 9, 60][random.usize(..3)] };
    let (mut trial, mut time) = (keyed_trial(&query, 300, keys), random.i64(-500..500));
    for (_, row) in &mut trial.rows {
        time += if random.u8(..40) == 0 { random.i64(0..2 * size) } else { random.i64(0..2) };
        row[0] = Some(time);
    }
    trial
}

#[test]
fn random_windows_agree_with_the_reference_at_any_latency() {
    for (changes, share, latency) in
        [("", 0.0, 1), ("", 0.3, 200), ("row_words = 9\nlink_words = 9\nkey_tables = 1", 0.5, 13)]
    {
        let engine = engine(changes);
        let (mut transport, mut paged) = (start(&engine, share, 4 << 20, latency), 0);
        for seed in seeds(30) {
            let verdict = compare(&random_trial(seed + 100 * latency), &engine, &mut transport);
            assert!(matches!(verdict, Verdict::Finished(1..) | Verdict::RanOut("sequencer_words")), "{verdict:?}");
            paged += usize::from(transport.timing().memory.read_bytes > 0);
        }
        assert!(paged >= 10, "only {paged} trials used the memory");
    }
}

#[test]
fn a_slide_costs_the_same_for_any_number_of_panes() {
    let engine = engine("keys = 4096\nstate_words = 4096\nminor_keys = 4096");
    for (keys, most_cycles) in [(1, 30), (100, 10)] {
        for panes in [8, 60, 500] {
            let mut trial = keyed_trial(&hop(panes * keys, keys), 1000 * keys.min(6), 2);
            trial.rows.iter_mut().for_each(|(_, row)| row[1] = row[0].map(|time| time % keys));
            let mut transport = start(&engine, 0.0, 1 << 30, 40);
            let Verdict::Finished(results) = compare(&trial, &engine, &mut transport) else { panic!("it stopped") };
            let timing = transport.timing();
            assert!(
                timing.cycles <= most_cycles * results as u64 + 4096,
                "{keys} keys, {panes} panes, {results}: {timing:?}"
            );
            assert!(keys > 1 || timing.memory.read_bytes + timing.memory.written_bytes == 0, "{timing:?}");
        }
    }
}

#[test]
fn a_sum_may_leave_the_word_within_a_window() {
    let engine = engine("");
    let mut trial = keyed_trial(&hop(300, 100).replace(AGGREGATES, "SUM(v) AS n"), 1200, 2);
    for (time, (_, row)) in (0..).zip(&mut trial.rows) {
        // Each pane of a key adds up to nothing, but only with its last two rows.
        (row[1], row[2]) = (Some(time % 25), Some([i64::MAX, i64::MAX, -i64::MAX, -i64::MAX][time as usize / 25 % 4]));
    }
    assert_eq!(compare(&trial, &engine, &mut start(&engine, 0.2, 1 << 20, 9)), Verdict::Finished(14 * 25));
}

#[test]
fn keys_that_have_left_all_windows_are_freed_and_the_table_holds_exactly_its_keys() {
    let engine = engine("");
    let mut transport = start(&engine, 0.0, 1 << 20, 9);
    for (ticks, is_held) in [(64, true), (66, false)] {
        let mut trial = keyed_trial(&hop(ticks, 2), 3000, 2);
        trial.rows.iter_mut().for_each(|(_, row)| row[1] = row[0]);
        let expected = if is_held { Verdict::Finished(3000 * 32) } else { Verdict::RanOut("keys") };
        assert_eq!(compare(&trial, &engine, &mut transport), expected);
    }
}

#[test]
fn full_memory_stops_the_run_at_the_same_row_under_any_timing() {
    let (_, error) = fill_memory(&keyed_trial(&hop(200, 10), 900, 60), &engine(""), 64 << 10);
    assert!(error.contains("holds 16 keys"), "{error}");
}

#[test]
fn an_error_from_the_memory_or_a_load_leaves_nothing_of_a_scan() {
    let (engine, trial) = (engine(""), keyed_trial(&hop(200, 10), 900, 60));
    assert!(break_memory(&trial, &keyed_trial(&hop(20, 10), 200, 3), &engine, 64 << 10) > 0);
    interrupt(&trial, &keyed_trial(&hop(50, 7), 200, 30), &engine);
}
