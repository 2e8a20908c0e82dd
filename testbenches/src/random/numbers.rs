//! DOUBLEs, wide DECIMALs and arrays, and the aggregates that go beyond a state unit, under every operator. For 64 bits.

use fastrand::Rng;
use weir_sql::{Word, double};

use super::choice::{Choose, named};
use super::{Trial, rows, window};

const COLUMNS: &str = "x DOUBLE, y DOUBLE, w DECIMAL(30,8), a INT[2], WATERMARK";
const NUMBERS: [&str; 10] = ["d / 7", "x", "x", "y", "v", "d", "w", "x * v", "w * d", "a[2]"];

const STATE_FUNCTIONS: &str = "#include <cmath>
struct Row { double x; int v; };
struct Level { double mean; int count; int last[2]; };
double level(Row ev, Level &s) {
    s.last[s.count++ & 1] = ev.v;
    s.mean += (std::fabs(ev.x) - s.mean) / s.count;
    return s.last[0] > s.last[1] ? s.mean : -s.mean;
}
struct Run { long total; };
long run(Row ev, Run &s) { if (ev.v < 2) s.total = 0; return s.total += ev.v; }
";

/// `#` stands before each column, where a pattern has its variable.
fn aggregate(rng: &mut Rng) -> String {
    let [a, b] = [(); 2].map(|()| format!("#{}", rng.pick(&NUMBERS).replace("* ", "* #")));
    match rng.u8(..10) {
        0..3 => format!("{}({a})", rng.pick(&["SUM", "SUM", "AVG", "MIN", "MAX", "FIRST_VALUE", "LAST_VALUE"])),
        3..5 => format!("{}({a})", rng.pick(&["VAR_POP", "VARIANCE", "STDDEV_POP", "STDDEV"])),
        5 => format!("{}({a}, {b})", rng.pick(&["COVAR_POP", "COVAR_SAMP", "CORR"])),
        6..9 => format!("{}({}, {b})", rng.pick(&["ARG_MAX", "MIN_BY"]), rng.pick(&[&a, "#g", "#t"])),
        _ => format!("{}(#a)", rng.pick(&["FIRST_VALUE", "LAST_VALUE", "COUNT"])),
    }
}

fn aggregates(rng: &mut Rng, over: &str) -> Vec<String> {
    let call = |rng: &mut Rng| {
        let filter = rng.sometimes(5, " FILTER (WHERE v > 4)");
        let call = format!("{}{filter}{over}", aggregate(rng).replace('#', ""));
        if call.contains("(d / 7") { call + " * 1000" } else { call }
    };
    (0..rng.usize(1..=2)).map(|_| call(rng)).collect()
}

fn value(rng: &mut Rng) -> String {
    let ([a, b], over) = ([(); 2].map(|()| rng.pick(&NUMBERS)), rng.pick(&["", "PARTITION BY k ", "PARTITION BY x "]));
    match rng.u8(..10) {
        0 | 1 => format!("TRY(({a}) {} ({b}))", rng.pick(&["+", "-", "*", "/", "<", "="])),
        2 => format!("TRY({}({a}))", rng.pick(&["SQRT", "LN", "EXP", "ROUND", "FLOOR", "ABS"])),
        3 => format!("TRY_CAST({a} AS {})", rng.pick(&["INT", "DECIMAL(9,3)", "DECIMAL(28,12)", "DOUBLE"])),
        4 => rng.pick(&["DOT_PRODUCT(a, ARRAY[x, y])", "a * v - a", "ARRAY_MAX(a / 2.0)", "TRY(a[v])"]).into(),
        5 | 6 => format!("EMA({a}, {}) OVER ({over}ORDER BY t)", rng.pick(&["0.25", "1", "2.0 / 13"])),
        7 => format!("LAG({}, 2) OVER ({over}ORDER BY t)", rng.pick(&[a, "a"])),
        _ => format!("{}() OVER ({over}ORDER BY t)", rng.pick(&["level", "run"])),
    }
}

fn pattern(rng: &mut Rng) -> String {
    let measure = |_| aggregate(rng).replace('#', rng.pick(&["", "B."])).replace("_VALUE", "");
    let measures = named("m", Vec::from_iter((0..2).map(measure)));
    let rising = rng.pick(&["x >= PREV(x)", "x > A.x - 0.5", "w > A.w", "SUM(B.x) < 9", "AVG(B.y) > A.y * 0.5"]);
    format!(
        "SELECT * FROM s0 MATCH_RECOGNIZE (PARTITION BY k ORDER BY t MEASURES {measures} PATTERN (A B+ C)
        DEFINE B AS {rising}, C AS v < 4)"
    )
}

fn join(rng: &mut Rng) -> String {
    let on = rng.pick(&[
        "l.x = r.y",
        "l.w = r.w",
        "l.x BETWEEN r.y - 0.3 AND r.y + 0.1",
        "ABS(l.x - r.x) <= 0.1 AND l.v BETWEEN r.v - 3 AND r.v + 3",
        "r.x + l.y BETWEEN 0.7 AND 1.1",
        "-l.y = r.x - 0.2",
        "l.x < r.y * 2",
    ]);
    format!("SELECT l.t, r.t AS u, l.x - r.y AS gap FROM s0 l [ROWS 9] JOIN s0 r [ROWS 6] ON {on}")
}

/// Tenths make ties and sums that round. A few values are far larger or smaller than the rest.
fn more_words(rng: &mut Rng, nulls: u32) -> Vec<Word> {
    let mut words = Vec::from_iter((0..2).map(|_| {
        let scale = if rng.one_in(40) { rng.pick(&[1e-310, 1e-9, 1e13, 3e17]) } else { 1.0 };
        double::word(f64::from(rng.i8(-9..30)) / 10.0 * scale).filter(|_| !rng.one_in(nulls))
    }));
    let (wide, is_known) = (i128::from(rng.i8(-9..30)) * rng.pick(&[1, 1 << 63, 3i128.pow(43)]), !rng.one_in(nulls));
    words.extend([wide >> 64, wide].map(|word| is_known.then_some(word as i64)));
    words.extend([(); 2].map(|()| Some(rng.i64(-5..9)).filter(|_| !rng.one_in(nulls))));
    words
}

pub fn numbers(seed: u64, word_bits: u32) -> Trial {
    let rng = &mut Rng::with_seed(seed);
    let query = match rng.u8(..10) {
        0 | 1 => Some(format!("SELECT t, {} FROM s0", named("c", [value(rng), value(rng), value(rng)]))),
        2 => Some(pattern(rng)),
        3 => Some(join(rng)),
        _ => None,
    };
    let mut trial = match query {
        Some(query) => Trial::new(
            rows::declare(&[0]) + &query,
            Some(STATE_FUNCTIONS.into()),
            rows::generate(rng, &[0], 4, word_bits),
        ),
        None => window::with_aggregates(rng, word_bits, |rng, _, over| aggregates(rng, over)),
    };
    let nulls = rng.pick(&[5, 25, u32::MAX]);
    trial.sql = trial.sql.replace("WATERMARK", COLUMNS);
    trial.rows.iter_mut().for_each(|(_, row)| row.extend(more_words(rng, nulls)));
    trial
}
