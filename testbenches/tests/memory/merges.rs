//! Merges that are so small that most rows wait in external memory.

use weir::run::Run;
use weir::transport::{Timing, Transport};
use weir::{Full, Query, Workload};
use weir_bitstreams::Engine;
use weir_testbenches::harness::{Verdict, compare, compare_workload, seeds};
use weir_testbenches::random::{self, Family, Trial};

use crate::{Overstated, STREAM, run, start};

const SIZES: &str = "merge_depth = 16\nkeys = 256\nminor_keys = 256\nstate_words = 256\npartial_matches = 256
    join_window = 512\ncompare_lanes = 2\nlanes = 4\ndividers = 0\nsorters = 1\nsorter_depth = 32";
fn engine(changes: &str) -> Engine {
    format!("{SIZES}\n{changes}").parse().unwrap()
}

fn frame(ticks: usize) -> String {
    format!("SELECT t, SUM(v) OVER (PARTITION BY k ORDER BY t RANGE {ticks} PRECEDING) AS n FROM s")
}

fn trial(query: &str, count: i64) -> Trial {
    let row = |time: i64| (0, vec![Some(time), Some(time % 5), (time % 11 != 0).then_some(time * time % 97 - 40)]);
    Trial { sql: format!("{STREAM} {query}"), c: None, rows: (0..count).map(row).collect() }
}

#[test]
fn random_queries_agree_with_the_reference_at_any_latency() {
    let families: [Family; 4] = [random::window, random::sharing, random::dataflow, random::join];
    for (changes, share, latency) in [
        ("merges = 1", 0.0, 1),
        ("merges = 1", 0.3, 200),
        ("merges = 1\nword_bits = 32\nrow_words = 9", 0.5, 13),
        ("", 0.1, 40),
    ] {
        let engine = engine(changes);
        let (mut transport, mut spilled) = (start(&engine, share, 1 << 20, latency), 0);
        for (family, seed) in seeds(10).flat_map(|seed| families.map(|family| (family, seed + 100 * latency))) {
            let trial = family(seed, engine.width());
            let verdict = compare(&trial, &engine, &mut transport);
            let is_full = matches!(verdict, Verdict::RanOut("merge_depth" | "memory"));
            // A POSITIONAL join keeps its rows in state units.
            assert!(!is_full || trial.sql.contains("POSITIONAL"), "{changes}: {}", trial.sql);
            spilled += usize::from(transport.timing().memory.read_bytes > 0);
        }
        assert!(spilled >= 2, "only {spilled} trials used the memory, with {changes}");
    }
}

#[test]
fn frames_of_several_lengths_share_what_they_write() {
    let engine = engine("merges = 1");
    let mut transport = start(&engine, 0.2, 1 << 20, 25);
    let sums = [2, 90, 700].map(|ticks| format!("SUM(v) OVER (PARTITION BY k ORDER BY t RANGE {ticks} PRECEDING)"));
    let query = format!("SELECT {} FROM s", sums.join(", "));
    assert_eq!(compare(&trial(&query, 3000), &engine, &mut transport), Verdict::Finished(3000));
    let traffic = transport.timing().memory;
    assert!(traffic.written_bytes <= 3000 * 192 && traffic.read_bytes > 3 * traffic.written_bytes / 2, "{traffic:?}");
}

#[test]
fn the_memory_that_is_touched_stays_flat_and_a_row_costs_its_beats() {
    let (engine, query) = (engine(""), frame(1000));
    let mut transport = start(&engine, 0.0, 16 << 20, 5);
    let [few, many] = [3000, 30_000].map(|rows| {
        assert_eq!(compare(&trial(&query, rows), &engine, &mut transport), Verdict::Finished(rows as usize));
        transport.timing()
    });
    assert!([few, many].iter().all(|run| run.memory.peak_bytes <= 1300 * 256), "{few:?}, {many:?}");
    assert!(many.cycles - few.cycles <= 27_000 * 4, "{few:?}, {many:?}");
}

#[test]
fn what_fits_the_chip_leaves_the_port_idle() {
    let engine = engine("");
    let [with, without] = [1 << 20, 0].map(|bytes| {
        let mut transport = start(&engine, 0.0, bytes, 40);
        assert_eq!(compare(&trial(&frame(9), 500), &engine, &mut transport), Verdict::Finished(500));
        Timing { stepping: Default::default(), config_cycles: 0, ..transport.timing() }
    });
    assert_eq!(with, without);
}

#[test]
fn full_memory_stops_the_run_at_the_same_row_under_any_timing() {
    let (engine, trial) = (engine(""), trial(&frame(5000), 1000));
    let (all, _) = run(&trial, &engine, &mut start(&engine, 0.0, 1 << 20, 3));
    for (share, latency) in [(0.0, 1), (0.4, 150)] {
        // Each of the two merges has 224 pages of one row, and one of them is spare.
        let (rows, error) = run(&trial, &engine, &mut start(&engine, share, 128 << 10, latency));
        let error = error.unwrap();
        assert!(error.is::<Full>() && format!("{error:#}").contains("holds 223 rows"), "{error:#}");
        assert!(format!("{error:#}").contains("raise --memory"), "{error:#}");
        assert_eq!(rows, all[..223]);
    }
    assert_eq!(all.len(), 1000);
    let (_, too_small_to_use) = run(&trial, &engine, &mut start(&engine, 0.0, 1 << 10, 3));
    assert!(format!("{:#}", too_small_to_use.unwrap()).contains("raise --memory"));
}

#[test]
fn an_error_from_the_memory_stops_the_run_after_right_rows_and_the_next_load_runs() {
    let (engine, long) = (engine("merges = 1"), trial(&frame(400), 2000));
    let (all, _) = run(&long, &engine, &mut start(&engine, 0.0, 1 << 20, 3));
    let mut transport = Overstated(start(&engine, 0.2, 64 << 10, 60));
    let (rows, error) = run(&long, &engine, &mut transport);
    assert!(format!("{:#}", error.unwrap()).contains("external memory answered with an error"));
    assert!((200..400).contains(&rows.len()) && rows == all[..rows.len()], "{} rows", rows.len());
    assert_eq!(compare(&trial(&frame(60), 500), &engine, &mut transport), Verdict::Finished(500));
}

#[test]
fn a_load_while_bursts_are_in_flight_leaves_nothing_of_them() {
    let (engine, first) = (engine(""), trial(&frame(70), 300));
    let (workload, mut transport) = (first.workload(64), start(&engine, 0.3, 1 << 20, 200));
    for count in [100, 151, 202] {
        let mut run = Run::load(&workload, workload.map(&engine).unwrap(), &mut transport).unwrap();
        let input: Vec<_> = first.rows[..count].iter().map(|(stream, row)| (*stream, &row[..])).collect();
        run.push(&input, &mut |_, _| {}).unwrap();
        drop(run);
        assert_eq!(compare(&trial(&frame(33), 200), &engine, &mut transport), Verdict::Finished(200));
    }
}

#[test]
fn queries_come_and_go_while_rows_wait_in_memory() {
    let engine = engine("");
    let output = |name: &str, ticks| format!("INSERT INTO {name} {};", frame(ticks));
    let trial = trial(&(output("long", 500) + &output("short", 80)), 2500);
    let added = [(Query::new("INSERT INTO large SELECT t FROM s WHERE v > 50;"), 700)];
    for dropped in ["long", "short"] {
        let mut workload = Workload::compile(&Query::new(&trial.sql), &added, &engine).unwrap();
        workload.drop_output(dropped, 1300).unwrap();
        let mut transport = start(&engine, 0.3, 1 << 20, 90);
        assert!(matches!(compare_workload(&trial, &workload, &engine, &mut transport), Verdict::Finished(3800..)));
        assert!(transport.timing().memory.read_bytes > 0);
    }
}
