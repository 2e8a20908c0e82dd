//! Texts are freed after every row, with no allowance for rows in flight that could hide a lifetime that is too short.

use fastrand::Rng;
use weir::run::{Retention, Run};
use weir::transport::{Stalls, Transport};
use weir::{Engine, Query, Workload};
use weir_files::cells;
use weir_sql::Word;
use weir_testbenches::harness::{seeds, simulated};
use weir_testbenches::random;

use crate::id;

const STREAMS: &str = "
    CREATE STREAM a (t INT, x VARCHAR, y VARCHAR, n INT, WATERMARK FOR t AS t - DELAY);
    CREATE STREAM b (t INT, x VARCHAR, y VARCHAR, n INT, WATERMARK FOR t AS t);
    CREATE PARAMETER p VARCHAR DEFAULT 'order-000000000009';";

/// Queries that hold no text for ever.
const BOUNDED: &[&str] = &[
    "SELECT t FROM a WHERE x = 'order-000000000007' OR y = p",
    "SELECT x, CASE WHEN x = y THEN p ELSE COALESCE(y, x) END AS z FROM a WHERE n > 0",
    "SELECT x, SUM(n) OVER (PARTITION BY n ORDER BY t ROWS UNBOUNDED PRECEDING) AS total FROM a",
    "SELECT COUNT(x) OVER (PARTITION BY n ORDER BY t ROWS UNBOUNDED PRECEDING) AS known FROM a",
    "SELECT x FROM a UNION ALL SELECT y FROM b",
    "SELECT window_end, x, COUNT(*) AS c FROM a [SIZE 40 TIME] GROUP BY x",
    "SELECT window_end, FIRST_VALUE(x) AS f, LAST_VALUE(y) AS l FROM a [SIZE 45 ADVANCE 15 TIME]",
    "SELECT window_end, x, COUNT(*) AS c FROM a [SIZE 20 ADVANCE 50 TIME] GROUP BY x",
    "WITH w AS (SELECT window_start AS t, x FROM a [SIZE 30 TIME] GROUP BY x)
     SELECT window_end, x, COUNT(*) AS c FROM w [SIZE 70 TIME] GROUP BY x",
    "WITH w AS (SELECT window_start AS t, x FROM a [SIZE 50 TIME] GROUP BY x)
     SELECT t, x FROM w UNION ALL SELECT t, y FROM b ORDER BY t",
    "WITH w AS (SELECT window_start AS t, COUNT(*) AS c FROM a [SIZE 50 TIME])
     SELECT b.x, w.c FROM b JOIN w ON w.t BETWEEN b.t - 9 AND b.t",
    "SELECT x, COUNT(*) OVER (PARTITION BY n ORDER BY t RANGE 25 PRECEDING) AS c FROM a",
    "WITH r AS (SELECT t, x, SUM(n) OVER (ORDER BY t RANGE 5 PRECEDING) AS s FROM a)
     SELECT window_end, x, MAX(s) AS m FROM r [SIZE 30 TIME] GROUP BY x",
    "SELECT a.y, b.y AS z FROM a JOIN b ON a.x = b.x AND b.t BETWEEN a.t - 30 AND a.t + 10",
    "SELECT a.t FROM a JOIN b ON a.x <> b.y AND b.t BETWEEN a.t + 20 AND a.t + 22",
    "SELECT a.x, b.n FROM a ASOF JOIN b ON a.n = b.n AND a.t >= b.t",
    "SELECT a.y, b.y AS z FROM a [ROWS 30] JOIN b [ROWS 12] ON a.x = b.x",
    "SELECT l.t, r.y FROM a [ROWS 5] l JOIN a [ROWS 25] r ON l.x = r.y",
    "SELECT LAG(x, 20, y) OVER (ORDER BY t) AS z FROM a",
    "SELECT t FROM a QUALIFY y = LAG(y, 15) OVER (ORDER BY t)",
    "WITH l AS (SELECT t, LAG(x, 12) OVER (ORDER BY t) AS x FROM a) SELECT LAG(x, 14) OVER (ORDER BY t) AS z FROM l",
    "WITH l AS (SELECT t, LAG(x, 12) OVER (ORDER BY t) AS x FROM a)
     SELECT window_end, x FROM l [SIZE 30 TIME] GROUP BY x",
    "SELECT FIRST_VALUE(x) OVER (ORDER BY t ROWS 15 PRECEDING) AS z FROM a",
    "SELECT y, FIRST_VALUE(x) AS z FROM a [SIZE 24 ADVANCE 8 TUPLES]",
    "SELECT COUNT(*) OVER (PARTITION BY x ORDER BY t RANGE 25 PRECEDING) AS c FROM a",
    "SELECT * FROM a MATCH_RECOGNIZE (PARTITION BY x ORDER BY t MEASURES U.y AS m PATTERN (U V) WITHIN 20 DEFINE U AS n > 2)",
    "SELECT * FROM a MATCH_RECOGNIZE (PARTITION BY x ORDER BY t MEASURES U.y AS m PATTERN (U V+) WITHIN 20 DEFINE U AS n > 2)",
    "SELECT * FROM a MATCH_RECOGNIZE (ORDER BY t MEASURES U.x AS m PATTERN (U V+ W) WITHIN 30 DEFINE V AS n > 0, W AS n = 0)",
    "SELECT FIRST_VALUE(x) AS z FROM a [UNTIL n = 0]",
    "SELECT n, FIRST_VALUE(x) AS z FROM (SELECT * FROM a WHERE n > 5) [PARTITION BY n UNTIL t % 5 = 0]",
    "SELECT * FROM (SELECT *, t % 2 AS k FROM a) MATCH_RECOGNIZE (PARTITION BY k ORDER BY t MEASURES U.x AS m PATTERN (U V+ W)
     DEFINE U AS n = 1, V AS n IN (2, 3, 4, 5, 6, 7, 8), W AS n = 0)",
    "SELECT * FROM a MATCH_RECOGNIZE (ORDER BY t MEASURES U.n AS m PATTERN (U V) DEFINE U AS x <> y, V AS x <> p)",
];

const KEPT: &[&str] = &[
    "SELECT ROW_NUMBER() OVER (PARTITION BY x ORDER BY t) AS r FROM a",
    "SELECT LAG(x, 4) OVER (PARTITION BY n ORDER BY t) AS z FROM a",
    "SELECT FIRST_VALUE(x) OVER (ORDER BY t ROWS UNBOUNDED PRECEDING) AS z FROM a",
    "SELECT x, COUNT(*) AS c FROM a [PARTITION BY x UNTIL n = 0]",
    "SELECT FIRST_VALUE(x) AS z FROM a [UNTIL y = p]",
    "WITH f AS (SELECT * FROM a WHERE n = 0) SELECT LAG(x, 3) OVER (ORDER BY t) AS z FROM f",
    "WITH f AS (SELECT * FROM a WHERE n = 0) SELECT f.x FROM f [ROWS 3] JOIN b [ROWS 1] ON TRUE",
    "SELECT a.t, b.y FROM a ASOF JOIN b ON a.x = b.x AND a.t >= b.t",
    "WITH f AS (SELECT * FROM b WHERE n < 3) SELECT a.x FROM a POSITIONAL JOIN f",
    "SELECT * FROM a MATCH_RECOGNIZE (ORDER BY t MEASURES U.x AS m PATTERN (U V+ W) DEFINE V AS n > 0, W AS n = 0)",
];

/// A stream, and its declared columns. A text is the number of its [`id`], unless it is [`PACKED`].
type Row = (usize, Vec<Word>);
type Results = Vec<(usize, Vec<Option<String>>)>;

/// Added to a packed word, to tell it from the number of an id.
const PACKED: i64 = 1 << 40;

/// Ids come again soon, or after a while, or never. Time sometimes stands or leaps, and some rows are late.
fn rows(seed: u64, count: i64, delay: i64) -> Vec<Row> {
    let (mut rng, mut time) = (Rng::with_seed(seed), 0);
    let row = |index: i64| {
        time += if rng.u8(..60) == 0 { rng.i64(0..120) } else { rng.i64(0..3) };
        let stream = usize::from(rng.u8(..3) == 0);
        let lateness = if index % 100 > 85 {
            delay + 9
        } else if stream == 0 {
            rng.i64(0..=delay)
        } else {
            0
        };
        let [x, y] = [8, 40].map(|reach| (rng.u8(..20) > 0).then(|| (index / 2 - rng.i64(0..reach)).max(0)));
        (stream, vec![Some(time - lateness), x, y, Some(rng.i64(0..10))])
    };
    (0..count).map(row).collect()
}

fn with_added(delay: i64, select: &str, added: &[(Query, u64)]) -> Workload {
    let query = Query::new(&format!("{} {select};", STREAMS.replace("DELAY", &delay.to_string())));
    let workload = Workload::compile(&query, added, &Engine::STANDARD).unwrap_or_else(|error| panic!("{error}"));
    Workload { drops_late: true, ..workload }
}

fn workload(delay: i64, select: &str) -> Workload {
    with_added(delay, select, &[])
}

#[derive(Clone, Copy, PartialEq)]
enum Freeing {
    Never,
    WhenDue,
    AtOnce,
}

/// The results up to any error, and the dictionary's peak. A text that has been freed too soon reads as its number.
fn run(workload: &Workload, rows: &[Row], freeing: Freeing, engine: Option<&mut dyn Transport>) -> (Results, usize) {
    let texts = weir_files::Texts::new(workload.texts.dictionary().clone(), workload.plans[0].word_bits);
    let workload = &Workload { texts, ..workload.clone() };
    let (texts, outputs, mut results) = (&workload.texts, Vec::from_iter(workload.outputs()), vec![]);
    let sink = &mut |output: usize, row: &[Word]| {
        results.push((output, cells(&outputs[output].columns, row, texts)));
    };
    let mut run = match engine {
        Some(transport) => Run::load(workload, workload.map(&Engine::STANDARD).unwrap(), transport).unwrap(),
        None => Run::reference(workload),
    };
    let mut mapping = (freeing == Freeing::WhenDue).then(|| workload.map(&Engine::STANDARD).ok()).flatten();
    let mut retention = Retention::new(workload, None, mapping.as_ref());
    let sent = rows.iter().zip(0..).try_for_each(|((stream, cells), number)| {
        for &(_, change) in workload.changes.iter().filter(|(row, _)| *row == number) {
            run.change(change, sink)?;
            mapping = mapping.take().and_then(|mapping| workload.changed(mapping, change).ok());
            retention.change(workload, change, mapping.as_ref());
        }
        let declared = &workload.streams()[*stream];
        if !declared.read {
            return Ok(());
        }
        let mut held = vec![];
        let word = |&column: &usize| match cells[column] {
            Some(word @ PACKED..) if declared.columns[column].ty.is_text() => Some(word - PACKED),
            Some(number) if declared.columns[column].ty.is_text() => {
                Some(held.push_mut((texts.dictionary().encode(&id(number as u64)), 1)).0)
            }
            word => word,
        };
        let words: Vec<Word> = declared.used.iter().map(word).collect();
        let row = [(*stream, &words[..])];
        run.push(&row, sink)?;
        run.flush(sink)?;
        match freeing {
            Freeing::Never => {}
            Freeing::AtOnce => texts.release(held),
            Freeing::WhenDue => {
                retention.adopt(&row);
                // As often as an idle run would, so that every hold goes as far as it can.
                (0..8).for_each(|_| retention.release());
            }
        }
        Ok(())
    });
    sent.and_then(|()| run.finish(sink)).ok();
    let peak = texts.dictionary().peak();
    (results, peak)
}

#[test]
fn the_dictionary_is_flat_over_ten_times_the_rows() {
    for (select, delay) in BOUNDED.iter().flat_map(|select| [(select, 0), (select, 12)]) {
        let peak = |count| run(&workload(delay, select), &rows(1, count, delay), Freeing::WhenDue, None).1;
        let (few, many) = (peak(1500), peak(15_000));
        assert!(many < few * 2, "{few} texts, and then {many}: {select}");
    }
}

#[test]
fn late_rows_leave_no_texts() {
    let mut rows = rows(0, 2000, 0);
    rows[0] = (0, vec![Some(1 << 30), None, None, None]);
    let (_, peak) = run(&workload(0, BOUNDED[5]), &rows, Freeing::WhenDue, None);
    assert_eq!(peak, 2, "the parameter's default, and the row at hand");
}

#[test]
fn freeing_changes_no_result() {
    let mut engine = simulated(&Engine::STANDARD, Stalls::default());
    for (select, delay) in BOUNDED.iter().chain(KEPT).flat_map(|select| [(select, 0), (select, 12)]) {
        let workload = workload(delay, select);
        for seed in seeds(4) {
            let rows = rows(seed, 600, delay);
            let (expected, _) = run(&workload, &rows, Freeing::Never, None);
            assert!(run(&workload, &rows, Freeing::WhenDue, None).0 == expected, "{select}");
            if seed == 0 && delay > 0 {
                assert!(run(&workload, &rows, Freeing::WhenDue, Some(&mut engine)).0 == expected, "{select}");
            }
        }
    }
}

/// Or else the test above would show nothing.
#[test]
fn freeing_at_once_changes_the_results_of_all_that_holds_text() {
    for select in BOUNDED[5..BOUNDED.len() - 1].iter().chain(KEPT) {
        let (workload, rows) = (workload(0, select), rows(0, 600, 0));
        let [expected, hasty] = [Freeing::Never, Freeing::AtOnce].map(|freeing| run(&workload, &rows, freeing, None).0);
        assert!(expected != hasty, "{select}");
    }
}

#[test]
fn freeing_changes_no_result_under_live_changes() {
    let selects: Vec<_> = BOUNDED.iter().chain(KEPT).collect();
    for seed in seeds(150) {
        let mut rng = Rng::with_seed(seed);
        let (delay, [first, second]) = (rng.i64(0..2) * 12, [(); 2].map(|()| selects[rng.usize(..selects.len())]));
        let added = [format!("INSERT INTO other {second};"), "INSERT INTO copy SELECT * FROM result;".to_owned()];
        let added = added.map(|text| (Query::new(&text), rng.u64(50..300)));
        let mut workload = with_added(delay, first, &added);
        for (row, output) in [200, 300, 400].into_iter().zip(["result", "other", "copy"]) {
            workload.set("p", &id(row / 2), row).unwrap();
            workload.drop_output(output, row + rng.u64(100..400)).unwrap();
        }
        let rows = rows(seed, 600, delay);
        let [expected, got] = [Freeing::Never, Freeing::WhenDue].map(|freeing| run(&workload, &rows, freeing, None).0);
        assert!(got == expected, "{first}\n{second}");
    }
}

#[test]
fn freeing_changes_no_result_of_random_queries() {
    use random::{dataflow, filter, join, meeting, operators, pattern, sharing, window};
    let mut freed = 0;
    for family in [dataflow, filter, join, meeting, operators, pattern, sharing, window] {
        for seed in seeds(100) {
            let (trial, mut rng) = (family(seed, 64), Rng::with_seed(seed));
            let (workload, mut rows) = (trial.workload(64), trial.rows);
            for ((stream, row), index) in rows.iter_mut().zip(0..) {
                let columns = workload.streams()[*stream].columns.iter().zip(row);
                for word in columns.filter(|(column, _)| column.ty.is_text()).filter_map(|(_, word)| word.as_mut()) {
                    *word = if rng.u8(..4) == 0 { PACKED + *word } else { index / 4 + rng.i64(0..6) };
                }
            }
            let [expected, got] =
                [Freeing::Never, Freeing::WhenDue].map(|freeing| run(&workload, &rows, freeing, None));
            assert!(got.0 == expected.0, "{}", trial.sql);
            freed += usize::from(got.1 < expected.1);
        }
    }
    assert!(freed > 40, "only {freed} trials freed any text");
}
