//! Every form of window, with every aggregate.

use fastrand::Rng;
use weir_sql::word_range;

use super::choice::{Choose, named};
use super::{Trial, rows};

const ALL: &[&str] = &["COUNT", "SUM", "MIN", "MAX", "AVG", "FIRST_VALUE", "LAST_VALUE"];
const OVER_RANGE: &[&str] = &["COUNT", "SUM", "AVG"];

const C_BODIES: [&str; 3] = [
    "word sum = 0; for (int i = 0; i < N; i++) sum += (word)win[i].v * win[i].k; return sum;",
    "int top = win[0].v; for (int i = 1; i < N; i++) if (win[i].v > top) top = win[i].v; return top;",
    "return win[N - 1].v == 0 ? -1 : win[0].v / win[N - 1].v;",
];

/// One to three aggregates, each followed by `over`. Only the first may be a mean, which takes a division.
fn aggregates(rng: &mut Rng, kinds: &[&str], over: &str, word_bits: u32) -> Vec<String> {
    let count = rng.usize(1..=3);
    let large = format!("LEAST(ABS(v), 9) * {}", word_range(word_bits).end() / 90);
    let aggregate = |index| {
        let kind = Some(rng.pick(kinds)).filter(|kind| index == 0 || *kind != "AVG").unwrap_or("SUM");
        let argument = match kind {
            "COUNT" => rng.pick(&["*", "*", "v", "g"]),
            // Now and then a total outgrows the word.
            "SUM" if rng.one_in(15) => &large,
            "FIRST_VALUE" | "LAST_VALUE" => rng.pick(&["v", "d", "g", "t"]),
            _ => rng.pick(&["v", "v", "d", "v * d", "v - k"]),
        };
        let filter = format!(" FILTER (WHERE {})", rng.pick(&["v > 4", "g = 'IBM'", "d < 0"]));
        format!("{kind}({argument}){}{over}", rng.sometimes(4, filter))
    };
    (0..count).map(aggregate).collect()
}

pub fn window(seed: u64, word_bits: u32) -> Trial {
    with_aggregates(&mut Rng::with_seed(seed), word_bits, |rng, kinds, over| aggregates(rng, kinds, over, word_bits))
}

/// `aggregates` gets the kinds that the lanes alone can run in the window, and what must follow each call.
pub fn with_aggregates(
    rng: &mut Rng,
    word_bits: u32,
    aggregates: impl Fn(&mut Rng, &[&str], &str) -> Vec<String>,
) -> Trial {
    let keys = rng.pick(&["", "k", "k", "k", "g", "k, g"]);
    let keyed =
        |before: &str, after: &str| if keys.is_empty() { String::new() } else { format!("{before}{keys}{after}") };
    let (listed, partition) = (keyed("", ", "), keyed("PARTITION BY ", " "));
    let condition = format!(" WHERE {}", rng.pick(&["v > 2", "g <> 'a'", "v = 7"]));
    let condition = rng.sometimes(3, condition);
    let plain = named("a", aggregates(rng, ALL, ""));
    let (slide, rows) = (rng.pick(&[1, 4, 5, 16]), rng.pick(&[1, 2, 3, 4, 7, 12]));
    let size = if rng.bool() { slide * rng.i64(1..6) } else { rng.i64(1..=4 * slide) };
    let mut c = None;
    let query = match rng.u8(..12) {
        form @ 0..4 => {
            let table = match form {
                0 | 1 => format!("TUMBLE(TABLE s0, DESCRIPTOR(t), {size})"),
                _ => format!("HOP(TABLE s0, DESCRIPTOR(t), {slide}, {size})"),
            };
            let groups =
                format!("GROUP BY {listed}window_start, window_end{}", rng.sometimes(5, " HAVING COUNT(*) > 1"));
            format!("SELECT window_start, window_end, {listed}{plain} FROM TABLE({table}){condition} {groups}")
        }
        4 => {
            let groups = keyed(" GROUP BY ", "");
            format!("SELECT window_end, {listed}{plain} FROM s0 [SIZE {size} ADVANCE {slide} TIME]{condition}{groups}")
        }
        form @ 5..8 => {
            let extent = match form {
                5 => format!("SIZE {rows} ADVANCE {} TUPLES", rng.i64(1..=rows + 2)),
                6 => format!("UNTIL {}", rng.pick(&["v > 7", "v < 5", "g = 'IBM' AND d > 0"])),
                _ => format!("ROWS {rows} PRECEDING"),
            };
            format!("SELECT t, {listed}{plain} FROM s0 [{partition}{extent}]{condition}")
        }
        8 if rng.bool() => {
            let rows = rows.min(4);
            let head = format!(
                "#include <stdint.h>\n#define word int{word_bits}_t\n#define N {rows}\nstruct Row {{ int k, v; }};\nword f(const Row win[N])"
            );
            c = Some(format!("{head} {{ {} }}\n", rng.pick(&C_BODIES)));
            format!("SELECT t, f() AS a0 FROM s0 [{partition}ROWS {rows} PRECEDING]")
        }
        _ => {
            let (frame, kinds) = match rng.u8(..7) {
                0..3 => (format!(" ROWS BETWEEN {} PRECEDING AND CURRENT ROW", rows - 1), ALL),
                3 => (" ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW".into(), ALL),
                4 => (String::new(), OVER_RANGE),
                _ => (format!(" RANGE BETWEEN {} PRECEDING AND CURRENT ROW", size - 1), OVER_RANGE),
            };
            let mut functions = aggregates(rng, kinds, " OVER w");
            if rng.bool() {
                let function = rng.pick(&["LAG(v)", "LAG(d, 3)", "LAG(g, 2)", "LAG(v, 2, -1)", "ROW_NUMBER()"]);
                functions[0] = format!("{function} OVER ({partition}ORDER BY t)");
            }
            let functions = named("a", functions);
            format!("SELECT t, {listed}{functions} FROM s0{condition} WINDOW w AS ({partition}ORDER BY t{frame})")
        }
    };
    let key_count = rng.pick(&[1, 3, 3, 8, 60]);
    Trial::new(format!("{}{query};\n", rows::declare(&[0])), c, rows::generate(rng, &[0], key_count, word_bits))
}
