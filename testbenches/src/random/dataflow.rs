//! Graphs of views, with forks that meet again, several outputs and watermark delays.

use fastrand::Rng;

use super::choice::Choose;
use super::views::{DISPLACING, OF_TWO_INPUTS, ORDER_SENSITIVE, Relation, Views, streams};
use super::{Trial, rows};

/// The watermark delays of one or two streams.
fn delays(rng: &mut Rng) -> Vec<i64> {
    let longest = rng.pick(&[0, 0, 2, 5]);
    [longest, rng.pick(&[longest, longest, 0])][..rng.usize(1..=2)].to_vec()
}

/// A chain of a few views, some of which also read an earlier one.
pub fn dataflow(seed: u64, word_bits: u32) -> Trial {
    let rng = &mut Rng::with_seed(seed);
    let delays = delays(rng);
    let mut views = Views::new("", &streams(delays.len()));
    let mut latest = views.relations[0].clone();
    for _ in 0..rng.usize(1..=3) {
        latest = views.add_any(rng, &latest);
    }
    for output in 0..rng.pick(&[1, 1, 2, 3]) {
        let input = if output == 0 { latest.clone() } else { rng.pick(&views.relations) };
        views.output(rng, output, &input);
    }
    let keys = rng.pick(&[3, 6, 20]);
    let mut rows = rows::generate(rng, &delays, keys, word_bits);
    if rng.one_in(15) {
        let late = rng.usize(rows.len() / 2..rows.len());
        rows[late].1[0] = rows[0].1[0];
    }
    Trial::new(rows::declare(&delays) + &views.sql, None, rows)
}

/// Two branches whose rows come at different moments, an operator where they meet, and often one more that depends on
/// the order in which they did.
pub fn meeting(seed: u64, word_bits: u32) -> Trial {
    meeting_and_another(seed, word_bits).0
}

/// With a second query of that kind over the same streams, which it does not declare.
pub fn meeting_and_another(seed: u64, word_bits: u32) -> (Trial, String) {
    let rng = &mut Rng::with_seed(seed);
    let mut delays = delays(rng);
    let (mut declared, mut streams) = (rows::declare(&delays), streams(delays.len()));
    if rng.one_in(4) {
        declared += "CREATE STREAM untimed (t BIGINT, k INT, g VARCHAR, v INT, d DECIMAL(6,2));\n";
        streams.push(Relation { name: "untimed".into(), timed: false });
        delays.push(0);
    }
    let [first, second] = ["", "other_"].map(|prefix| meeting_branches(rng, Views::new(prefix, &streams)));
    let keys = rng.pick(&[2, 4, 9]);
    let mut rows = rows::generate(rng, &delays, keys, word_bits);
    rows.truncate(120);
    (Trial::new(declared + &first, None, rows), second)
}

fn meeting_branches(rng: &mut Rng, mut views: Views) -> String {
    let [left, right] = [(); 2].map(|()| {
        let (input, other) = (rng.pick(&views.relations), rng.pick(&views.relations));
        match rng.u8(..8) {
            0 => input,
            1..4 => views.add(rng, DISPLACING, [&input, &other]),
            4..7 => views.add(rng, OF_TWO_INPUTS, [&input, &other]),
            _ => {
                let first = views.add_any(rng, &input);
                views.add_any(rng, &first)
            }
        }
    });
    let mut met = views.add(rng, OF_TWO_INPUTS, [&left, &right]);
    if rng.one_in(3) {
        met = views.add(rng, ORDER_SENSITIVE, [&met, &met]);
    }
    if rng.one_in(4) {
        let early = rng.pick(&views.relations);
        views.output(rng, 1, &early);
    }
    views.output(rng, 0, &met);
    views.sql
}
