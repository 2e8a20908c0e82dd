//! Operators that share a block, on engines that have no other way to run them.

use weir::run::Run;
use weir::transport::Stalls;
use weir::{Change, Full, Query, Workload};
use weir_bitstreams::Engine;
use weir_query_mapper::Mapping;
use weir_sql::Word;
use weir_sql::reference::Evaluator;
use weir_testbenches::harness::{Verdict, compare, compare_family, seeds, share_with_rows, simulated};
use weir_testbenches::random::{self, Trial};

const SIZES: &str = "sequencers = 0\nlanes = 7\ncolumns = 3\nrow_words = 12\nlink_words = 6\nstates = 14\nkey_words = 2
    merges = 1\nsorters = 0\njoin_window = 256\njoin_ways = 2\ncompare_lanes = 2\npattern_states = 32\npattern_ways = 3
    match_registers = 6\nstate_words = 256\nmultipliers = 1\ndividers = 0\n";
const ROOMY: &str = "key_tables = 1\nkeys = 256\nmerge_depth = 128\npartial_matches = 256";
const CRAMPED: &str = "key_tables = 2\nkeys = 32\nminor_keys = 16\nmerge_depth = 16\npartial_matches = 16";

const STREAM: &str = "CREATE STREAM s (t INT, k INT, v INT, WATERMARK FOR t AS t);\n";

const WINDOWS: [&str; 4] = [
    "SELECT window_end, k, SUM(v) AS n FROM s [SIZE 4 ADVANCE 4 TIME] GROUP BY k",
    "SELECT t, LAG(v) OVER (PARTITION BY k ORDER BY t) AS n FROM s",
    "SELECT window_end, k, MAX(v) AS n FROM s [SIZE 9 ADVANCE 3 TIME] GROUP BY k",
    "SELECT window_end, v, COUNT(*) AS n FROM s [SIZE 8 ADVANCE 8 TIME] GROUP BY v",
];
const FRAMES: [&str; 2] = [
    "SELECT t, COUNT(*) OVER (PARTITION BY k ORDER BY t RANGE 20 PRECEDING) AS n FROM s",
    "SELECT t, SUM(v) OVER (PARTITION BY v ORDER BY t RANGE 6 PRECEDING) AS n FROM s",
];
const PATTERNS: [&str; 3] = [
    "SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k MEASURES A.t AS u PATTERN (A B+) DEFINE B AS v > PREV(v))",
    "SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY v MEASURES COUNT(*) AS n PATTERN (A B+) DEFINE B AS k <= A.k)",
    "SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k MEASURES CLASSIFIER() AS c PATTERN (A (B | C)+) \
     DEFINE B AS v < 3, C AS v > 4)",
];

fn engine(word_bits: u32, room: &str) -> Engine {
    format!("word_bits = {word_bits}\n{SIZES}{room}").parse().unwrap()
}

/// An output for each query.
fn side_by_side(queries: &[&str], engine: &Engine) -> Workload {
    let outputs = queries.iter().enumerate().map(|(index, query)| format!("INSERT INTO o{index} {query};\n"));
    Workload::compile(&Query::new(&(STREAM.to_owned() + &outputs.collect::<String>())), &[], engine).unwrap()
}

fn needs_sharing(trial: &Trial, engine: &Engine) -> bool {
    let mut unshared = engine.clone();
    (unshared.table_operators, unshared.pipeline_patterns, unshared.merge_taps) = (1, 1, 1);
    Mapping::cycles_a_row(&unshared, &trial.workload(engine.width()).plans).is_none()
}

#[test]
fn shared_blocks_agree_with_the_reference() {
    for (word_bits, stall) in [(32, 0.0), (64, 0.4)] {
        let engine = engine(word_bits, ROOMY);
        let mut transport = simulated(&engine, Stalls { share: stall, seed: 5 });
        let trials = seeds(40).map(|seed| random::sharing(seed + 1_000_000 * u64::from(word_bits), word_bits));
        let shared = trials.filter(|trial| needs_sharing(trial, &engine));
        let verdicts: Vec<Verdict> = shared.map(|trial| compare(&trial, &engine, &mut transport)).collect();
        assert!(share_with_rows(&verdicts) > 0.5, "{verdicts:?}");
    }
}

/// The harness accepts an engine's lack of room only if the reference has needed more than the error states.
#[test]
fn a_shared_block_runs_out_only_when_its_stated_room_is_used() {
    let verdicts = compare_family(random::sharing, 60, &engine(32, CRAMPED), 0.3);
    for parameter in ["keys", "merge_depth", "partial_matches"] {
        assert!(verdicts.contains(&Verdict::RanOut(parameter)), "{parameter}: {verdicts:?}");
    }
}

#[test]
fn the_way_out_of_a_full_share_doubles_its_room() {
    let rows: Vec<[Word; 3]> = (0..100).map(|key| [Some(0), Some(key), Some(0)]).collect();
    let rows: Vec<(usize, &[Word])> = rows.iter().map(|row| (0, &row[..])).collect();
    for queries in [&WINDOWS[..], &WINDOWS[1..], &PATTERNS] {
        let mut engine = engine(32, &CRAMPED.replace("partial_matches = 16", "partial_matches = 512"));
        let workload = side_by_side(queries, &engine);
        let mut rooms = Vec::new();
        for _ in 0..2 {
            let mut transport = simulated(&engine, Stalls::default());
            let mut run = Run::load(&workload, workload.map(&engine).unwrap(), &mut transport).unwrap();
            let error = run.push(&rows, &mut |_, _| {}).and_then(|()| run.finish(&mut |_, _| {})).unwrap_err();
            let message = format!("{error:#}");
            let (_, room) = message.split_once("here it holds ").unwrap();
            rooms.push(room.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse::<usize>().unwrap());
            engine = *error.downcast_ref::<Full>().unwrap().larger_engine.clone().unwrap();
        }
        assert!(rooms[0] < 32 && rooms[1] == 2 * rooms[0], "{rooms:?} for {queries:?}");
    }
}

#[test]
fn dropping_a_sharer_leaves_the_others_their_state() {
    let engine = engine(64, ROOMY);
    let mut transport = simulated(&engine, Stalls { share: 0.3, seed: 9 });
    for (seed, queries) in seeds(12).zip([&WINDOWS[..], &FRAMES, &PATTERNS].into_iter().cycle()) {
        let (workload, mut random) = (side_by_side(queries, &engine), fastrand::Rng::with_seed(seed));
        let mut hardware = Run::load(&workload, workload.map(&engine).unwrap(), &mut transport).unwrap();
        let mut reference = Evaluator::new(&workload.plans[0], false);
        let (mut got, mut wanted) = (vec![vec![]; queries.len()], vec![vec![]; queries.len()]);
        let mut running: Vec<usize> = (0..queries.len()).collect();
        random.shuffle(&mut running);
        let mut time = 0;
        while let Some(dropped) = running.pop() {
            let mut sink = |output: usize, row: &[Word]| got[output].push(row.to_vec());
            let mut expect = |output: usize, row: &[Word]| {
                wanted[output].extend((output == dropped || running.contains(&output)).then(|| row.to_vec()));
            };
            for _ in 0..80 {
                time += random.i64(0..3);
                let row = [Some(time), Some(random.i64(0..5)), Some(random.i64(0..8))];
                hardware.push(&[(0, &row)], &mut sink).unwrap();
                reference.push(0, &row, &mut expect).unwrap();
            }
            if running.is_empty() {
                hardware.finish(&mut sink).unwrap();
                reference.finish(&mut expect).unwrap();
            } else {
                hardware.change(Change::Drop(dropped), &mut sink).unwrap();
            }
        }
        assert!(got.iter().all(|rows| !rows.is_empty()));
        assert_eq!(got, wanted, "{queries:?}");
    }
}

#[test]
fn a_dropped_pattern_gives_its_partial_matches_back_to_the_pool() {
    // Each row starts a partial match that lasts, so 12 rows of two patterns hold 24 of the 32 places.
    let lasting = |last: i32| {
        format!(
            "SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k MEASURES A.t AS u AFTER MATCH SKIP TO NEXT ROW \
             PATTERN (A B* C) DEFINE B AS v = 0, C AS v = {last})"
        )
    };
    let engine = engine(32, &ROOMY.replace("partial_matches = 256", "partial_matches = 32"));
    let workload = side_by_side(&[&lasting(1), &lasting(2)], &engine);
    let mut transport = simulated(&engine, Stalls { share: 0.3, seed: 2 });
    for (dropped, last) in [(0, 2), (1, 1)] {
        let mut run = Run::load(&workload, workload.map(&engine).unwrap(), &mut transport).unwrap();
        let mut matches = [0; 2];
        let mut sink = |output: usize, _: &[Word]| matches[output] += 1;
        for time in 0..32 {
            if time == 12 {
                run.change(Change::Drop(dropped), &mut sink).unwrap();
            }
            let row = [time, time % 3, if time < 29 { 0 } else { last }].map(Some);
            run.push(&[(0, &row)], &mut sink).unwrap();
        }
        run.finish(&mut sink).unwrap();
        assert_eq!((matches[dropped], matches[1 - dropped]), (0, 29));
    }
}

#[test]
fn the_input_may_end_right_after_a_pattern_is_dropped() {
    let engine = engine(64, ROOMY);
    let (workload, mut transport) = (side_by_side(&PATTERNS, &engine), simulated(&engine, Stalls::default()));
    for (dropped, keys) in (0..PATTERNS.len()).flat_map(|dropped| (1..7).map(move |keys| (dropped, keys))) {
        let mut hardware = Run::load(&workload, workload.map(&engine).unwrap(), &mut transport).unwrap();
        let mut reference = Evaluator::new(&workload.plans[0], false);
        let (mut got, mut wanted) = (vec![vec![]; PATTERNS.len()], vec![vec![]; PATTERNS.len()]);
        let mut sink = |output: usize, row: &[Word]| got[output].push(row.to_vec());
        let mut expect = |output: usize, row: &[Word]| wanted[output].push(row.to_vec());
        // Each pattern is left with matches that could still grow, under keys of its own.
        for time in 0..3 * keys {
            let row = [Some(time), Some(time % keys), Some(5 + time / keys + time % keys / 2)];
            hardware.push(&[(0, &row)], &mut sink).unwrap();
            reference.push(0, &row, &mut expect).unwrap();
        }
        hardware.change(Change::Drop(dropped), &mut sink).unwrap();
        hardware.finish(&mut sink).unwrap();
        reference.finish(&mut expect).unwrap();
        got.remove(dropped);
        wanted.remove(dropped);
        assert!(got == wanted && got.iter().any(|rows| !rows.is_empty()), "{dropped}, {keys}: {got:?}, {wanted:?}");
    }
}
