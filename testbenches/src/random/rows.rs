//! Streams with a time, two keys and two values, and rows for them.

use fastrand::Rng;
use weir_sql::{Dictionary, Word};

use super::dice::Dice;

pub const TEXTS: [&str; 3] = ["a", "IBM", "zzzz"];

pub fn text(rng: &mut Rng) -> i64 {
    Dictionary::new(32).encode(rng.pick(&TEXTS))
}

/// Streams `s0`, `s1` and so on, with these watermark delays.
pub fn declare(delays: &[i64]) -> String {
    let stream = |(index, delay): (usize, &i64)| {
        let watermark = if *delay == 0 { "t".into() } else { format!("t - {delay}") };
        format!(
            "CREATE STREAM s{index} (t BIGINT, k INT, g VARCHAR, v INT, d DECIMAL(6,2), WATERMARK FOR t AS {watermark});\n"
        )
    };
    delays.iter().enumerate().map(stream).collect()
}

/// Rows for [`declare`]'s streams. `v` is mostly from 0 to 9, `k` is below `keys`, and no row is late.
pub fn generate(rng: &mut Rng, delays: &[i64], keys: i64) -> Vec<(usize, Vec<Word>)> {
    let count = rng.usize(100..=400);
    let nulls = rng.pick(&[6, 25, u32::MAX]);
    let steps: &[i64] = rng.pick(&[&[0, 0, 0, 1][..], &[0, 1, 1, 2], &[1], &[0, 1, 3, 7]]);
    let longest_gap = rng.pick(&[1, 60, 1_000_000_000]);
    // A stream, or a key, holds the link for about this many rows.
    let (stream_run, key_run) = (rng.pick(&[1, 1, 4, 15]), rng.pick(&[1, 1, 6]));
    // Over these rows the last stream is idle.
    let idle = if delays.len() > 1 && rng.one_in(4) {
        rng.pick(&[0..count / 2, count / 4..count / 2, count / 2..count])
    } else {
        0..0
    };
    let (mut time, mut stream, mut key) = (rng.pick(&[0, -45, -100_000, 1 << 40]), 0, 0);
    let row = |index| {
        time += if rng.one_in(50) { rng.i64(0..longest_gap) } else { rng.pick(steps) };
        let busy = delays.len() - usize::from(idle.contains(&index));
        if rng.one_in(stream_run) || stream >= busy {
            stream = rng.usize(..busy);
        }
        if rng.one_in(key_run) {
            key = rng.i64(0..keys);
        }
        let v = if rng.one_in(30) { rng.i64(-1000..1000) } else { rng.i64(0..10) };
        let values = [key, text(rng), v, rng.i64(-500..1500)].map(|value| (!rng.one_in(nulls)).then_some(value));
        (stream, [Some(time - rng.i64(0..=delays[stream]))].into_iter().chain(values).collect())
    };
    (0..count).map(row).collect()
}
