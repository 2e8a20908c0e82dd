//! Grouping with no window, DISTINCT, sessions, top-N, LEAD, lookups, outer and unbounded joins and anchors. Each form turns
//! rows of `t`, `k`, `g` and `v` into such rows, so that any can feed another.

use fastrand::Rng;

use super::choice::Choose;
use super::{Trial, rows};

/// A form's SELECT over `x`, and whether its `t` is a time column.
type Form = fn(&mut Rng) -> (String, bool);

const TIMED: [Form; 8] = [session, cumulate, distinct_in_window, regroup, top_in_window, outer_join, as_of, lead];
const UNTIMED: [Form; 8] = [group, changes, distinct, top, lookup, unbounded_join, distinct_in_rows, pattern];

pub fn operators(seed: u64, word_bits: u32) -> Trial {
    let rng = &mut Rng::with_seed(seed);
    let delays = [rng.pick(&[0, 0, 0, 3]), 0];
    let mut sql = rows::declare(&delays) + "CREATE TABLE r (k INT, w INT, PRIMARY KEY (k));\n";
    let (mut input, mut is_timed) = ("s0".to_owned(), true);
    for step in 0..rng.pick(&[1, 1, 2, 2, 3]) {
        let form = if is_timed && rng.bool() { rng.pick(&TIMED) } else { rng.pick(&UNTIMED) };
        let (select, keeps_time) = form(rng);
        let filter = rng.sometimes(3, " WHERE v > 2");
        sql += &format!(
            "CREATE VIEW v{step} (t, k, g, v) AS WITH x AS (SELECT t, k, g, v FROM {input}{filter}) {select};\n"
        );
        (input, is_timed) = (format!("v{step}"), is_timed && keeps_time);
    }
    sql += &format!("SELECT {} FROM {input};", rng.pick(&["*", "*", "t, v", "g, k"]));

    let keys = rng.pick(&[2, 5, 12, 60]);
    let mut rows = rows::generate(rng, &delays, keys, word_bits);
    rows.truncate(rng.pick(&[0, 3, 60, 60, 150, 150, 150, 150, 150, 150, 250, 250]));
    // A join that keeps every row takes no time near a limit of the word.
    let start = rows.first().and_then(|(_, row)| row[0]).unwrap_or(0);
    rows.iter_mut().for_each(|(_, row)| row[0] = row[0].map(|time| time - start - 20));
    let table = (0..keys).filter(|key| key % 3 != 1).map(|key| (2, vec![Some(key), (key != 2).then_some(key % 7)]));
    Trial::new(sql, None, table.chain(rows).collect())
}

fn aggregate(rng: &mut Rng) -> String {
    let filter = rng.sometimes(4, " FILTER (WHERE v <> 4)");
    let plain = ["COUNT(*)", "SUM(v)", "MIN(v)", "FIRST_VALUE(v)", "ARG_MAX(t, v)"];
    if rng.one_in(3) { distinct_aggregate(rng) } else { format!("{}{filter}", rng.pick(&plain)) }
}

fn distinct_aggregate(rng: &mut Rng) -> String {
    let call = rng.pick(&["COUNT(DISTINCT v)", "COUNT(DISTINCT g)", "SUM(DISTINCT v)"]);
    format!("{call}{}", rng.sometimes(3, " FILTER (WHERE t % 3 <> 1)"))
}

/// The `k` of a result, and the keys for it.
fn key(rng: &mut Rng, before: &str) -> (&'static str, String) {
    if rng.one_in(4) { ("7", String::new()) } else { ("k", format!("{before} k")) }
}

fn order(rng: &mut Rng) -> &'static str {
    rng.pick(&["v DESC", "v", "v NULLS FIRST", "t DESC", "v % 3, t DESC", "v % 2 DESC, k, v"])
}

fn group(rng: &mut Rng) -> (String, bool) {
    let (k, keys) = key(rng, "GROUP BY");
    (format!("SELECT {}, {k}, LAST_VALUE(g), {} FROM x {keys}", aggregate(rng), aggregate(rng)), false)
}

fn changes(rng: &mut Rng) -> (String, bool) {
    (group(rng).0 + " EMIT CHANGES", false)
}

fn distinct(rng: &mut Rng) -> (String, bool) {
    let both = "SELECT 1, k, g, v % 2 FROM x UNION SELECT 1, k, g, v % 3 FROM s1";
    (rng.pick(&["SELECT DISTINCT 1, k, 'a', v % 3 FROM x", both]).to_owned(), false)
}

fn distinct_in_rows(rng: &mut Rng) -> (String, bool) {
    let (k, keys) = key(rng, "PARTITION BY");
    let extent = rng.pick(&["UNTIL v = 3", "SIZE 4 TUPLES", "ROWS UNBOUNDED PRECEDING"]);
    (format!("SELECT t, {k}, g, {} FROM x [{keys} {extent}]", distinct_aggregate(rng)), true)
}

fn session(rng: &mut Rng) -> (String, bool) {
    let ((k, keys), gap) = (key(rng, "PARTITION BY"), rng.pick(&[1, 2, 5, 20]));
    let (value, filter) = (aggregate(rng), rng.sometimes(4, "WHERE v < 6"));
    let window = format!("TABLE(SESSION(TABLE x {keys}, DESCRIPTOR(t), {gap})) {filter}");
    let key = if keys.is_empty() { "" } else { ", k" };
    (
        format!(
            "SELECT window_end, {k}, LAST_VALUE(g), {value} + window_start FROM {window} GROUP BY window_start, window_end{key}"
        ),
        true,
    )
}

fn in_window(rng: &mut Rng, window: &str, value: &str) -> String {
    let ((k, keys), bound) = (key(rng, ","), rng.pick(&["window_end", "window_start"]));
    format!(
        "SELECT {bound} AS t, {k} AS k, LAST_VALUE(g) AS g, {value} AS v FROM TABLE({window}) GROUP BY window_start, window_end{keys}"
    )
}

fn any_window(rng: &mut Rng) -> String {
    let (function, lengths) =
        rng.pick(&[("TUMBLE", "7"), ("TUMBLE", "30, 4"), ("HOP", "5, 10"), ("HOP", "6, 9"), ("HOP", "9, 4")]);
    format!("{function}(TABLE x, DESCRIPTOR(t), {lengths})")
}

fn cumulate(rng: &mut Rng) -> (String, bool) {
    let (window, value) =
        (format!("CUMULATE(TABLE x, DESCRIPTOR(t), {})", rng.pick(&["4, 12", "5, 10, 3"])), aggregate(rng));
    let select = in_window(rng, &window, &value);
    (select.clone(), select.starts_with("SELECT window_end"))
}

fn distinct_in_window(rng: &mut Rng) -> (String, bool) {
    let (window, value) = (any_window(rng), format!("{} + {}", distinct_aggregate(rng), aggregate(rng)));
    (in_window(rng, &window, &value), true)
}

fn results(rng: &mut Rng) -> String {
    let window = any_window(rng);
    in_window(rng, &window, "SUM(v)")
}

fn regroup(rng: &mut Rng) -> (String, bool) {
    let (k, keys) = rng.pick(&[("7", ""), ("k % 2", ", k % 2")]);
    (format!("SELECT t, {k}, FIRST_VALUE(g), {} FROM ({}) GROUP BY t{keys}", aggregate(rng), results(rng)), true)
}

fn ranked(rng: &mut Rng, from: &str, keys: &str) -> String {
    let (order, limit) = (order(rng), rng.pick(&[1, 1, 2, 3, 6]));
    format!(
        "SELECT t, k, g, v + n FROM (SELECT *, ROW_NUMBER() OVER ({keys} ORDER BY {order}) AS n FROM {from}) WHERE n <= {limit}"
    )
}

fn top(rng: &mut Rng) -> (String, bool) {
    if rng.one_in(6) {
        return (format!("SELECT * FROM x ORDER BY {} LIMIT 3 OFFSET {}", order(rng), rng.u8(..2)), false);
    }
    let keys = rng.pick(&["", "PARTITION BY k", "PARTITION BY k", "PARTITION BY g, k % 2"]);
    (ranked(rng, "x", keys) + &rng.sometimes(4, " AND k % 2 = 0"), false)
}

fn top_in_window(rng: &mut Rng) -> (String, bool) {
    let keys = rng.pick(&["", ", k % 2"]);
    if rng.bool() {
        return (
            ranked(rng, "TABLE(TUMBLE(TABLE x, DESCRIPTOR(t), 25))", &format!("PARTITION BY window_end{keys}")),
            false,
        );
    }
    let from = format!("({})", results(rng));
    (ranked(rng, &from, &format!("PARTITION BY t{keys}")), true)
}

fn lead(rng: &mut Rng) -> (String, bool) {
    let ((_, keys), rows, default) = (key(rng, "PARTITION BY"), rng.pick(&[1, 2, 5]), rng.pick(&["", ", 0", ", k"]));
    let window = format!("WINDOW w AS ({keys} ORDER BY t)");
    (format!("SELECT t, k, LEAD(g) OVER w, v - LEAD(v, {rows}{default}) OVER w FROM x {window}"), false)
}

fn lookup(rng: &mut Rng) -> (String, bool) {
    let from = rng.pick(&["x JOIN r", "x LEFT JOIN r", "r JOIN x", "r RIGHT JOIN x"]);
    (format!("SELECT t, x.k, g, COALESCE(w, v) FROM {from} ON x.k = r.k{}", rng.sometimes(3, " AND w < v")), true)
}

fn joined(rng: &mut Rng, kind: &str, condition: &str) -> String {
    let (other, filter) = (rng.pick(&["s1", "s1", "x"]), rng.sometimes(4, " WHERE a.v <> 5"));
    format!("SELECT a.t, b.k, COALESCE(a.g, b.g), b.t FROM x a {kind} JOIN {other} b ON {condition}{filter}")
}

fn outer_join(rng: &mut Rng) -> (String, bool) {
    let (kind, (low, high)) =
        (rng.pick(&["LEFT", "RIGHT", "FULL"]), rng.pick(&[(0, 3), (-4, 0), (-2, 5), (2, 4), (-6, -1)]));
    let rest = rng.pick(&["a.k = b.k", "a.k = b.k AND a.v > 3", "a.k = b.k AND b.v > 3", "a.v < b.v"]);
    (joined(rng, kind, &format!("b.t - a.t BETWEEN {low} AND {high} AND {rest}")), kind == "LEFT" && high <= 0)
}

fn as_of(rng: &mut Rng) -> (String, bool) {
    let (kind, time) =
        (rng.pick(&["ASOF", "ASOF LEFT"]), rng.pick(&["a.t + 3 >=", "a.t - 2 >", "a.t <=", "a.t <", "a.t + 2 <="]));
    let keys = rng.pick(&["", " AND a.k = b.k", " AND a.k = b.k"]);
    (joined(rng, kind, &format!("{time} b.t{keys}")), time.contains('>'))
}

fn unbounded_join(rng: &mut Rng) -> (String, bool) {
    if rng.one_in(6) {
        let select =
            "SELECT a.t, c.k, b.g, c.v FROM x a JOIN s1 b ON a.t = b.t + 1 JOIN s0 c ON c.t = a.t AND c.v > b.v";
        return (select.to_owned(), false);
    }
    let kind = rng.pick(&["", "", "LEFT", "RIGHT", "FULL"]);
    let condition = rng.pick(&["a.k = b.k AND a.v = b.v", "a.k = b.k AND b.t BETWEEN a.t AND a.t + a.v"]);
    (joined(rng, kind, condition), false)
}

fn pattern(rng: &mut Rng) -> (String, bool) {
    let (_, keys) = key(rng, "PARTITION BY");
    let pattern = rng.pick(&["A B+", "^ A* B", "A+ B? $", "^ A+ B? | B+ $", "(^ | A) B", "^ (A | B)+ $", "B (A | $)"]);
    let (measure, skip) = (
        rng.pick(&["SUM(U.v)", "COUNT(*)", "LAST(U.v, 1)", "MAX(A.v)"]),
        rng.sometimes(3, "AFTER MATCH SKIP TO NEXT ROW"),
    );
    let measures = format!("FIRST(t) AS began, LAST(U.k) AS last_key, LAST(g) AS last_text, {measure} AS n");
    let definitions = format!("A AS v > 2, B AS {}", rng.pick(&["v < 8", "COUNT(U.v) < 4", "v >= PREV(v)"]));
    let clause =
        format!("{keys} MEASURES {measures} {skip} PATTERN ({pattern}) SUBSET U = (A, B) DEFINE {definitions}");
    (format!("SELECT began, last_key, last_text, n FROM x MATCH_RECOGNIZE ({clause})"), false)
}
