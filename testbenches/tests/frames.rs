//! MIN, MAX, FIRST_VALUE and LAST_VALUE over RANGE frames, on the state units of `standard`.

use fastrand::Rng;
use weir::transport::{Memory, Simulation, Stalls, Transport};
use weir_bitstreams::Engine;
use weir_testbenches::harness::{Verdict, compare, seeds, simulated};
use weir_testbenches::random::Trial;

const STREAM: &str = "CREATE STREAM s (t BIGINT, k BIGINT, v BIGINT, WATERMARK FOR t AS t);";

fn trial(values: &str, window: &str, from: &str, rows: impl Iterator<Item = [Option<i64>; 3]>) -> Trial {
    let sql = format!("{STREAM} SELECT t, k, {values} FROM {from} WINDOW w AS ({window} PRECEDING)");
    Trial { sql, c: None, rows: rows.map(|row| (0, row.to_vec())).collect() }
}

fn has_blocks(trial: &Trial, engine: &Engine) -> bool {
    let kept = trial.workload(64).map(engine).unwrap().explain().state;
    kept.iter().any(|state| state.how_long.contains("half"))
}

#[test]
fn random_frames_agree_with_the_reference() {
    let engine = Engine::STANDARD;
    let mut transport = simulated(&engine, Stalls { share: 0.1, seed: 1 });
    let in_blocks = seeds(60).filter(|&seed| {
        let mut random = Rng::with_seed(seed);
        let mut one_of = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let served = ["MIN(v)", "MAX(v)", "FIRST_VALUE(v)", "MAX(v - k) FILTER (WHERE v % 3 > 0)", "MIN(t)", "MAX(7)"];
        let others = ["0", "LAST_VALUE(v) OVER w", "SUM(v) OVER w", "MAX(v) OVER w", "FIRST_VALUE(t) OVER w"];
        let values = format!("{} OVER w AS a, {} AS b", one_of(&served), one_of(&others));
        let (keys, from) = (
            one_of(&["", "PARTITION BY k", "PARTITION BY k", "PARTITION BY k, v > 0"]),
            one_of(&["s", "s", "(SELECT * FROM s WHERE v <> 2)", "(SELECT t + 3 AS t, k, v FROM s)"]),
        );
        let (length, key_count, mut time) = (random.i64(1..14), random.i64(1..9), random.i64(-60..10));
        let rows = (0..250).map(|_| {
            // Equal times, every distance to a block's edge, and gaps in which keys expire.
            time += [0, 0, 1, 1, random.i64(0..length), 0, 1, 0][random.usize(..8)];
            time += if random.usize(..40) == 0 { random.i64(length..5 * length) } else { 0 };
            let (key, value) = (random.i64(0..key_count), random.i64(-9..10));
            [Some(time), (key != 2).then_some(key), (value != 5 && value != -7).then_some(value)]
        });
        let trial = trial(&values, &format!("{keys} ORDER BY t RANGE {length}"), from, rows);
        assert!(matches!(compare(&trial, &engine, &mut transport), Verdict::Finished(1..)), "{}", trial.sql);
        has_blocks(&trial, &engine)
    });
    let in_blocks = in_blocks.count();
    assert!(in_blocks > 45, "only {in_blocks} trials had blocks");
}

#[test]
fn a_row_takes_the_same_cycles_whatever_the_values_until_half_a_frame_is_full() {
    let engine = Engine::STANDARD;
    let mut transport = Simulation { memory: Memory { bytes: 1 << 26, latency: 40 }, ..Simulation::default() }
        .start_compiled(&engine)
        .unwrap();
    let both = |length: i64, slope: i64| {
        let rows = (0..5000).map(|time| [time, time % 50, slope * time].map(Some));
        trial("MIN(v) OVER w, MAX(v) OVER w", &format!("PARTITION BY k ORDER BY t RANGE {length}"), "s", rows)
    };
    for slope in [-1, 0, 1] {
        assert_eq!(compare(&both(500, slope), &engine, &mut transport), Verdict::Finished(5000));
        assert!(transport.timing().cycles < 8 * 5000, "{:?}", transport.timing());
    }
    assert_eq!(compare(&both(4096, 1), &engine, &mut transport), Verdict::Finished(5000));
    assert_eq!(compare(&both(4097, 1), &engine, &mut transport), Verdict::RanOut("state_words"));
}
