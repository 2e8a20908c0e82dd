//! Graphs of views, with forks that meet again, several outputs and watermark delays.

use fastrand::Rng;

use super::dice::Dice;
use super::{Trial, rows};

/// A stream or a view. Each has the columns `t`, which is its time, `k` and `v`.
#[derive(Clone)]
struct Relation {
    name: String,
    /// Whether the language fixes the order of its rows of equal time.
    ordered: bool,
    /// Whether each row comes out as soon as the input row behind it.
    prompt: bool,
}

/// What a step needs of its inputs' order, and does to it.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Keeps,
    Needs,
    /// Keeps the order, but holds rows back.
    Delays,
    NeedsAndDelays,
    /// Keeps it only if both inputs are prompt.
    Merges,
    Loses,
}

/// Queries over `$a` and perhaps `$b` that give a [`Relation`].
const STEPS: [(&str, Order); 13] = [
    ("SELECT t, k, v FROM $a WHERE v > 2", Order::Keeps),
    ("SELECT t, k, 9 - v AS v FROM $a WHERE k <> 1 OR v < 5", Order::Keeps),
    ("SELECT t, k, v - LAG(v, 1, 0) OVER (PARTITION BY k ORDER BY t) AS v FROM $a", Order::Needs),
    (
        "SELECT t, k, MAX(v) OVER (PARTITION BY k ORDER BY t ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) AS v FROM $a",
        Order::Needs,
    ),
    (
        "SELECT t, k, COUNT(*) OVER (PARTITION BY k ORDER BY t RANGE BETWEEN 5 PRECEDING AND CURRENT ROW) AS v FROM $a",
        Order::Delays,
    ),
    ("SELECT window_end AS t, k, SUM(v) AS v FROM $a [SIZE 4 ADVANCE 4 TIME] GROUP BY k", Order::Delays),
    ("SELECT window_start AS t, k, MIN(v) AS v FROM $a [SIZE 6 ADVANCE 3 TIME] GROUP BY k", Order::Delays),
    ("SELECT t, k, v FROM $a UNION ALL SELECT t, k, v FROM $b", Order::Merges),
    ("SELECT t, k, v FROM $a WHERE v < 4 UNION ALL SELECT t, k, v + 1 FROM $b WHERE v > 2", Order::Merges),
    ("SELECT a.t, a.k, a.v + b.v AS v FROM $a a ASOF JOIN $b b ON a.k = b.k AND a.t >= b.t", Order::NeedsAndDelays),
    (
        "SELECT a.t, a.k, COALESCE(b.v, a.v) AS v FROM $a a ASOF LEFT JOIN $b b ON a.k = b.k AND a.t > b.t",
        Order::NeedsAndDelays,
    ),
    (
        "SELECT b.t, b.k, a.v FROM $a a JOIN $b b ON a.k = b.k AND b.t BETWEEN a.t AND a.t + 2 AND a.v <= b.v",
        Order::Loses,
    ),
    (
        "SELECT GREATEST(a.t, b.t) AS t, a.k, b.v FROM $a a JOIN $b b ON a.k = b.k AND b.t BETWEEN a.t - 1 AND a.t + 1 AND a.v > b.v",
        Order::Loses,
    ),
];

/// Queries whose results feed nothing further.
const ENDINGS: [(&str, Order); 6] = [
    ("SELECT t, k, v FROM $a", Order::Keeps),
    ("SELECT t, v FROM $a WHERE v > 3", Order::Keeps),
    ("SELECT window_start, COUNT(*) AS n FROM $a [SIZE 10 ADVANCE 10 TIME]", Order::Keeps),
    ("SELECT t, SUM(v) AS total FROM $a [PARTITION BY k SIZE 3 ADVANCE 2 TUPLES]", Order::Needs),
    ("SELECT a.t, b.v FROM $a a POSITIONAL JOIN $b b", Order::Needs),
    (
        "SELECT * FROM $a MATCH_RECOGNIZE (PARTITION BY k ORDER BY t MEASURES FIRST(t) AS began, COUNT(*) AS n \
         PATTERN (A B+) DEFINE B AS v > PREV(v))",
        Order::Needs,
    ),
];

/// One of `forms` that reads `input`, and what its result is like.
fn query(rng: &mut Rng, forms: &[(&str, Order)], input: &Relation, others: &[Relation]) -> (String, Relation) {
    loop {
        let (form, order) = rng.pick(forms);
        let mut sides = [input.clone(), if form.contains("$b") { rng.pick(others) } else { input.clone() }];
        rng.shuffle(&mut sides);
        let [a, b] = sides;
        let (ordered, prompt) = (a.ordered && b.ordered, a.prompt && b.prompt);
        let (ordered, prompt) = match order {
            Order::Needs | Order::NeedsAndDelays if !ordered => continue,
            Order::Keeps | Order::Needs => (ordered, prompt),
            Order::Delays | Order::NeedsAndDelays => (ordered, false),
            Order::Merges => (ordered && prompt, prompt),
            Order::Loses => (false, false),
        };
        let name = format!("v{}", others.len());
        return (form.replace("$a", &a.name).replace("$b", &b.name), Relation { name, ordered, prompt });
    }
}

pub fn dataflow(seed: u64) -> Trial {
    let rng = &mut Rng::with_seed(seed);
    let longest = rng.pick(&[0, 0, 2, 5]);
    let delays = [longest, rng.pick(&[longest, longest, 0])];
    let delays = &delays[..rng.usize(1..=2)];
    let mut sql = rows::declare(delays);
    let stream = |index| Relation { name: format!("s{index}"), ordered: true, prompt: true };
    let mut relations: Vec<Relation> = (0..delays.len()).map(stream).collect();
    let mut latest = stream(0);
    for _ in 0..rng.usize(1..=3) {
        let (text, view) = query(rng, &STEPS, &latest, &relations);
        sql += &format!("CREATE VIEW {} AS {text};\n", view.name);
        relations.push(view.clone());
        latest = view;
    }
    for output in 0..rng.pick(&[1, 1, 2, 3]) {
        let (endings, input) =
            if output == 0 { (&ENDINGS[..], latest.clone()) } else { (&ENDINGS[..2], rng.pick(&relations)) };
        sql += &format!("INSERT INTO out{output} {};\n", query(rng, endings, &input, &relations).0);
    }
    let keys = rng.pick(&[3, 6, 20]);
    let mut rows = rows::generate(rng, delays, keys);
    if rng.one_in(15) {
        let late = rng.usize(rows.len() / 2..rows.len());
        rows[late].1[0] = rows[0].1[0];
    }
    Trial::new(sql, None, rows)
}
