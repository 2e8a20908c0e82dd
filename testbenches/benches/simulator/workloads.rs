//! Queries of each kind, on made-up trades and quotes.

use weir_testbenches::random::Trial;

const ROWS: usize = 80_000;

const STREAMS: &str = "
    CREATE STREAM trades (ts TIMESTAMP(3), id INT, price DECIMAL(10,2), volume BIGINT, WATERMARK FOR ts AS ts);
    CREATE STREAM quotes (ts TIMESTAMP(3), id INT, ask DECIMAL(10,2), shown BIGINT, WATERMARK FOR ts AS ts);";

/// About 30 rows a second, over `keys` shares whose prices wander. With `streams` 2, every other row is a quote.
fn trial(query: &str, rows: usize, keys: usize, streams: usize) -> Trial {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut time, mut cents) = (0, vec![10_000; keys]);
    let row = |_| {
        let key = random.usize(..keys);
        time += random.i64(0..64);
        cents[key] += if random.u8(..4) == 0 { random.i64(-3..=3) } else { 0 };
        let volume = 10 * (10.0 / (random.f64() + 1e-4)) as i64;
        (random.usize(..streams), [time, key as i64, cents[key], volume].map(Some).to_vec())
    };
    Trial { sql: format!("{STREAMS} {query}"), c: None, rows: (0..rows).map(row).collect() }
}

pub fn all() -> Vec<(&'static str, Trial)> {
    let filter = "SELECT price, volume FROM trades WHERE id = 2 AND volume > 9000";
    let arithmetic = "SELECT ts, id, price * volume AS worth,
        CASE WHEN volume > 5000 THEN 2 WHEN volume % 100 = 0 THEN 1 ELSE 0 END AS kind FROM trades WHERE id IN (0, 3)";
    let candles = "SELECT window_start, id, FIRST_VALUE(price) AS a, MAX(price) AS b, MIN(price) AS c,
        LAST_VALUE(price) AS d, SUM(price * volume) / SUM(volume) AS e FROM trades [SIZE 10 ADVANCE 10 TIME] GROUP BY id";
    let many_keys = "SELECT id, COUNT(*) AS n, SUM(volume) AS v FROM trades [SIZE 1500 ADVANCE 1500 TIME] GROUP BY id";
    let rises = "SELECT * FROM trades MATCH_RECOGNIZE (PARTITION BY id ORDER BY ts
        MEASURES FIRST(R.ts) AS since, SUM(R.volume) AS bought PATTERN (R{2,} F)
        DEFINE R AS price > PREV(price), F AS price < PREV(price))";
    let trend = "SELECT * FROM trades MATCH_RECOGNIZE (PARTITION BY id ORDER BY ts
        MEASURES A.ts AS since, COUNT(*) AS n PATTERN (A B+ C)
        DEFINE A AS volume > 2000, B AS price >= A.price, C AS volume * 2 < A.volume)";
    let band = "SELECT t.ts, q.ask FROM trades t [ROWS 1024] JOIN quotes q [ROWS 1024]
        ON t.id BETWEEN q.id - 5 AND q.id + 5 AND t.volume BETWEEN q.shown - 10 AND q.shown + 10";
    let as_of =
        "SELECT t.ts, t.price - q.ask AS d FROM trades t ASOF LEFT JOIN quotes q ON t.id = q.id AND t.ts >= q.ts";
    let bargains =
        "CREATE VIEW mean AS SELECT ts, id, SUM(price * volume) OVER w / SUM(volume) OVER w AS fair FROM trades
        WINDOW w AS (PARTITION BY id ORDER BY ts ROWS 14 PRECEDING);
        SELECT q.ts, (m.fair - q.ask) * q.shown AS gain FROM quotes q ASOF JOIN mean m ON q.id = m.id AND q.ts >= m.ts
        WHERE q.ask < m.fair";
    vec![
        ("filter", trial(filter, ROWS, 4, 1)),
        ("arithmetic", trial(arithmetic, ROWS, 4, 1)),
        ("candles", trial(candles, ROWS, 4, 1)),
        ("many-keys", trial(many_keys, ROWS, 16_384, 1)),
        ("rises", trial(rises, ROWS, 4, 1)),
        ("trend", trial(trend, ROWS, 16_384, 1)),
        ("band-join", trial(band, 4_000, 4_096, 2)),
        ("as-of", trial(as_of, ROWS, 4, 2)),
        ("bargains", trial(bargains, ROWS, 4, 2)),
    ]
}
