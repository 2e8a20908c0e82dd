//! Operators side by side, more of a kind than a small engine has blocks.

use fastrand::Rng;

use super::choice::Choose;
use super::views::{Form, OF_TWO_INPUTS, Time, Views, streams};
use super::{Trial, rows};

/// Each takes a key table.
const KEYED: &[Form] = &[
    ("SELECT window_end AS t, k, SUM(v) AS v FROM $a [SIZE 4 ADVANCE 4 TIME] GROUP BY k", Time::Needs),
    ("SELECT window_end AS t, k, LAST_VALUE(v) AS v FROM $a [SIZE 8 ADVANCE 8 TIME] GROUP BY k", Time::Needs),
    ("SELECT window_end AS t, k, MAX(v) AS v FROM $a [SIZE 7 ADVANCE 3 TIME] GROUP BY k", Time::Needs),
    ("SELECT window_end AS t, v AS k, COUNT(*) AS v FROM $a [SIZE 2 ADVANCE 5 TIME] GROUP BY v", Time::Needs),
    ("SELECT window_end AS t, 1 AS k, MIN(v) AS v FROM $a [SIZE 2 ADVANCE 2 TIME]", Time::Needs),
    ("SELECT t, k, LAG(v) OVER (PARTITION BY k ORDER BY t) AS v FROM $a", Time::Needs),
    ("SELECT t, k, ROW_NUMBER() OVER (PARTITION BY g, k ORDER BY t) AS v FROM $a", Time::Needs),
    ("SELECT a.t, a.k, b.v FROM $a a ASOF JOIN $b b ON a.k = b.k AND a.t > b.t", Time::Needs),
];

const FRAMES: &[Form] = &[
    ("SELECT t, k, COUNT(*) OVER (PARTITION BY k ORDER BY t RANGE 5 PRECEDING) AS v FROM $a", Time::Needs),
    (
        "SELECT t, COUNT(v) OVER (PARTITION BY g ORDER BY t RANGE 1 PRECEDING) AS k, \
         SUM(v) OVER (PARTITION BY g ORDER BY t RANGE 9 PRECEDING) AS v FROM $a",
        Time::Needs,
    ),
    (
        "SELECT t, COUNT(*) OVER (ORDER BY t RANGE 2 PRECEDING) AS k, \
         COUNT(*) OVER (ORDER BY t RANGE 3 PRECEDING) + COUNT(v) OVER (ORDER BY t RANGE 20 PRECEDING) AS v FROM $a",
        Time::Needs,
    ),
];

const PATTERNS: &[Form] = &[
    (
        "SELECT t, k, v FROM $a MATCH_RECOGNIZE (PARTITION BY k MEASURES FIRST(t) AS t, COUNT(*) AS v \
         PATTERN (A B+) DEFINE B AS v > PREV(v))",
        Time::Loses,
    ),
    (
        "SELECT t, k, v FROM $a MATCH_RECOGNIZE (PARTITION BY g MEASURES LAST(t) AS t, SUM(v) AS v, MATCH_NUMBER() AS k \
         AFTER MATCH SKIP TO LAST B PATTERN (A B+ C?) DEFINE B AS v <= A.v, C AS v > 6)",
        Time::Loses,
    ),
    (
        "SELECT t, k, CASE WHEN c = 'B' THEN 1 ELSE 5 END AS v FROM $a MATCH_RECOGNIZE (PARTITION BY k ORDER BY t \
         MEASURES A.t AS t, CLASSIFIER() AS c PATTERN (A (B | C){1,3}) WITHIN 6 DEFINE B AS v < 3, C AS v > 5)",
        Time::Loses,
    ),
    (
        "SELECT t, k, v FROM $a MATCH_RECOGNIZE (MEASURES A.t AS t, A.k AS k, MAX(v) AS v \
         AFTER MATCH SKIP TO NEXT ROW PATTERN (A B*) DEFINE A AS v > 3, B AS v < A.v)",
        Time::Loses,
    ),
];

/// Two to four views of the streams, mostly of one kind. Often the rows of two meet, which shows their order.
pub fn sharing(seed: u64, word_bits: u32) -> Trial {
    let rng = &mut Rng::with_seed(seed);
    let delays = vec![0; rng.pick(&[1, 1, 2])];
    let streams = streams(delays.len());
    let mut views = Views::new("", &streams);
    let kinds = [KEYED, KEYED, FRAMES, PATTERNS, PATTERNS];
    let usual = rng.pick(&kinds);
    let mut ends = Vec::new();
    for _ in 0..rng.usize(2..=if usual == FRAMES { 2 } else { 4 }) {
        let (forms, inputs) =
            (if rng.one_in(5) { rng.pick(&kinds) } else { usual }, [rng.pick(&streams), rng.pick(&streams)]);
        ends.push(views.add(rng, forms, inputs.each_ref()));
    }
    rng.shuffle(&mut ends);
    if rng.bool() {
        let [left, right] = [ends.remove(0), ends.remove(0)];
        ends.push(views.add(rng, OF_TWO_INPUTS, [&left, &right]));
    }
    ends.iter().enumerate().for_each(|(number, end)| views.output(rng, number, end));
    let keys = rng.pick(&[2, 4, 9]);
    Trial::new(rows::declare(&delays) + &views.sql, None, rows::generate(rng, &delays, keys, word_bits))
}
