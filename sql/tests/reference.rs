//! What queries mean, on inputs small enough to work out by hand.

use std::path::Path;

use weir_sql::reference::{Cause, Evaluator, Failure, State};
use weir_sql::{Diagnostic, FaultKind, Plan, compile_with};

/// Stands for NULL.
const N: i64 = -999;

const STREAMS: &str = "CREATE STREAM a (t BIGINT, k INT, v BIGINT, WATERMARK FOR t AS t);
    CREATE STREAM b (t BIGINT, k INT, v BIGINT, WATERMARK FOR t AS t);
    CREATE STREAM slow (t BIGINT, k INT, v BIGINT, WATERMARK FOR t AS t - 5);
    INCLUDE 'f.c';";
const A: usize = 0;
const B: usize = 1;
const SLOW: usize = 2;

const C: &str = "struct Row { int v; long absent; }; struct State { long total, unread; int rows; };
    long sign(long x) { return x ? 7 : 8; }
    bool big(Row row) { return row.v > 2; }
    bool lost(Row row) { return row.absent; }
    bool add(Row row, State &s) { s.total += row.v; s.unread++; return row.v % 2; }
    bool tally(Row row, State &s) { s.rows += s.total; return true; }
    long digits(const Row w[3]) { return w[2].v * 100 + w[1].v * 10 + w[0].v; }
    long total(const Row w[3]) { return (long)w[0].v + w[1].v + w[2].v; }";

fn compile(query: &str) -> Result<Plan, Diagnostic> {
    compile_with(Path::new("q.sql"), &format!("{STREAMS} {query};"), 64, &mut |_| Ok(C.into()))
}

fn used(plan: &Plan, stream: usize, row: &[i64; 3]) -> Vec<Option<i64>> {
    plan.streams[stream].used.iter().map(|&column| Some(row[column]).filter(|word| *word != N)).collect()
}

/// Each result starts with the number of input rows that had been pushed when it came out; 0 for the end.
fn run(query: &str, drop_late: bool, rows: &[(usize, [i64; 3])]) -> (Vec<Vec<i64>>, Result<u64, Failure>) {
    let plan = compile(query).unwrap_or_else(|error| panic!("{error}"));
    let (mut evaluator, mut results) = (Evaluator::new(&plan, drop_late), Vec::new());
    let mut note = |at: i64, row: &[Option<i64>]| {
        results.push([at].into_iter().chain(row.iter().map(|word| word.unwrap_or(N))).collect())
    };
    let pushed = rows.iter().zip(1..).try_for_each(|((stream, row), at)| {
        evaluator.push(*stream, &used(&plan, *stream, row), &mut |_, row| note(at, row))
    });
    let outcome = pushed.and_then(|()| evaluator.finish(&mut |_, row| note(0, row)));
    (results, outcome.map(|()| evaluator.late_rows()))
}

fn results(query: &str, rows: &[(usize, [i64; 3])]) -> Vec<Vec<i64>> {
    let (results, outcome) = run(query, false, rows);
    assert_eq!(outcome, Ok(0));
    results
}

/// Rows of `a` with one key, at times 0, 1 and so on.
fn values(values: &[i64]) -> Vec<(usize, [i64; 3])> {
    values.iter().zip(0..).map(|(v, t)| (A, [t, 0, *v])).collect()
}

fn matches(clauses: &str, input: &[i64]) -> Vec<Vec<i64>> {
    results(&format!("SELECT * FROM a MATCH_RECOGNIZE (ORDER BY t MEASURES {clauses})"), &values(input))
}

#[test]
fn rows_within_the_delay_are_sorted_and_later_ones_are_late() {
    let rows = [[10, 0, 1], [5, 0, 2], [10, 0, 3], [15, 0, 4], [9, 0, 5]].map(|row| (SLOW, row));
    assert_eq!(run("SELECT v FROM slow", true, &rows), (vec![vec![2, 2], vec![4, 1], vec![4, 3], vec![0, 4]], Ok(1)));
    assert_eq!(run("SELECT v FROM slow", false, &rows).1, Err(Failure { cause: Cause::LateRow, row: 4 }));
    assert_eq!(run("SELECT v FROM a", true, &[(A, [N, 0, 0])]).1, Err(Failure { cause: Cause::NullTime, row: 0 }));
}

#[test]
fn only_streams_that_meet_share_a_clock() {
    let rows = [(A, [10, 0, 1]), (B, [9, 0, 2])];
    assert_eq!(run("SELECT v FROM a UNION ALL SELECT v FROM b", true, &rows).1, Ok(1));
    assert_eq!(run("INSERT INTO x SELECT v FROM a; SELECT v FROM b", true, &rows).1, Ok(0));
}

#[test]
fn a_fault_is_raised_only_where_its_value_is_needed() {
    assert_eq!(results("SELECT q FROM (SELECT 6 / v AS q, v FROM a) WHERE v <> 0", &values(&[0, 2])), [[2, 3]]);
    let (before, outcome) = run("SELECT 6 / v FROM a", false, &values(&[2, 0, 1]));
    assert_eq!(before, [[1, 3]]);
    assert!(
        matches!(outcome, Err(Failure { cause: Cause::Fault(fault), row: 1 }) if fault.kind == FaultKind::DivisionByZero)
    );
}

#[test]
fn a_sum_overflows_only_if_its_total_does() {
    let query = "SELECT SUM(v) FROM a [SIZE 9 ADVANCE 9 TIME]";
    assert_eq!(results(query, &values(&[i64::MAX, 5, -6])), [[0, i64::MAX - 1]]);
    assert!(run(query, false, &values(&[i64::MAX, 1])).1.is_err());
}

#[test]
fn time_windows_close_as_time_passes_even_on_dropped_rows() {
    let query = "SELECT window_start, k, SUM(v) FROM a [SIZE 3 ADVANCE 2 TIME] WHERE v > 0 GROUP BY k";
    let rows = [[-2, 9, 1], [-1, N, 2], [1, 0, 0]].map(|row| (A, row));
    assert_eq!(results(query, &rows), [[2, -4, 9, 1], [3, -2, 9, 1], [3, -2, N, 2]]);
}

#[test]
fn row_windows() {
    let rows = values(&[1, 2, N, 4, 5]);
    assert_eq!(results("SELECT SUM(v) FROM a [SIZE 3 ADVANCE 2 TUPLES]", &rows), [[3, 3], [5, 9]]);
    assert_eq!(results("SELECT COUNT(v) FROM a [UNTIL v % 2 = 0]", &rows), [[2, 2], [4, 1]]);
}

#[test]
fn a_range_frame_waits_for_rows_of_equal_time() {
    let query = "SELECT SUM(v) OVER (ORDER BY t RANGE 2 PRECEDING), LAG(v, 1, 0) OVER (ORDER BY t) FROM a";
    let rows = [[0, 0, 1], [2, 0, 2], [2, 0, 4], [3, 0, 8]].map(|row| (A, row));
    assert_eq!(results(query, &rows), [[2, 1, 0], [4, 7, 1], [4, 7, 2], [0, 14, 4]]);
}

#[test]
fn joins() {
    let rows = [(A, [0, 1, 1]), (B, [0, 1, 2]), (B, [1, N, 3]), (A, [2, 1, 4]), (A, [2, N, 5]), (B, [3, 1, 6])];
    let join = |from: &str| results(&format!("SELECT a.v, b.v FROM {from}"), &rows);
    assert_eq!(join("a ASOF LEFT JOIN b ON a.k = b.k AND a.t >= b.t"), [[3, 1, 2], [6, 4, 2], [6, 5, N]]);
    assert_eq!(join("a ASOF JOIN b ON a.k = b.k AND a.t > b.t"), [[4, 4, 2]]);
    assert_eq!(join("a JOIN b ON a.k = b.k AND b.t BETWEEN a.t - 2 AND a.t + 1"), [[2, 1, 2], [4, 4, 2], [6, 4, 6]]);
    assert_eq!(join("a [ROWS 2] JOIN b [ROWS 1] ON a.k = b.k"), [[2, 1, 2], [6, 4, 6]]);
    assert_eq!(join("a POSITIONAL JOIN b"), [[2, 1, 2], [4, 4, 3], [6, 5, 6]]);
}

#[test]
fn a_window_row_arrives_before_the_row_that_closes_it() {
    let query = "SELECT a.v, w.v FROM a [ROWS 1] JOIN
        (SELECT SUM(v) AS v FROM a [SIZE 2 ADVANCE 2 TIME]) w [ROWS 1] ON TRUE";
    let rows = [[1, 0, 10], [2, 0, 20]].map(|row| (A, row));
    assert_eq!(results(query, &rows), [[2, 10, 10], [2, 20, 10], [0, 20, 20]]);
}

#[test]
fn each_operator_has_its_place_in_the_order() {
    // A last union shows the order of its branches' rows.
    let order = |branches: &[&str]| {
        let results = results(&branches.join(" UNION ALL "), &values(&[1, 2]));
        results.iter().map(|row| row[1]).collect::<Vec<_>>()
    };
    let rows = "SELECT v FROM a";
    let window = |add| format!("SELECT SUM(v) + {add} FROM a [SIZE 1 ADVANCE 1 TIME]");
    let range = |add| format!("SELECT SUM(v + {add}) OVER (ORDER BY t RANGE 0 PRECEDING) FROM a");
    let join = |add| format!("SELECT x.v + {add} FROM a x [ROWS 1] JOIN a y [ROWS 1] ON x.v + {add} = y.v + {add}");
    let as_of = |order| format!("SELECT x.v + 10 FROM a x ASOF LEFT JOIN a y ON x.t {order} y.t");
    let found = "SELECT v FROM a MATCH_RECOGNIZE (MEASURES X.v + 30 AS v PATTERN (X Y?) DEFINE Y AS v = 0)";
    assert_eq!(order(&[rows, &window(10), &range(20), &join(30)]), [1, 31, 21, 11, 2, 32, 22, 12]);
    assert_eq!(order(&[&as_of(">="), rows]), [1, 11, 2, 12]);
    assert_eq!(order(&[&as_of(">"), rows]), [11, 1, 12, 2]);
    assert_eq!(order(&[found, rows, &window(10)]), [1, 11, 2, 31, 12, 32]);
    assert_eq!(order(&[&window(10), &window(20).replace("SUM", "MAX")]), [21, 11, 22, 12]);
    assert_eq!(order(&[&range(10), &range(20)]), [11, 21, 12, 22]);
    assert_eq!(order(&[&join(10), &join(20)]), [21, 11, 22, 12]);
}

#[test]
fn a_fault_passes_through_a_union_until_it_is_needed() {
    let union = "(SELECT 6 / v AS q, v FROM a UNION ALL SELECT v, v FROM b)";
    assert_eq!(results(&format!("SELECT q FROM {union} WHERE v <> 0"), &values(&[0, 2])), [[2, 3]]);
    assert_eq!(results(&format!("SELECT TRY(q) FROM {union}"), &values(&[0])), [[1, N]]);
    assert!(run(&format!("SELECT q FROM {union}"), false, &values(&[0])).1.is_err());
}

/// The most of `state` that any of the query's operators or streams has held.
fn peak(query: &str, state: State, rows: &[(usize, [i64; 3])]) -> usize {
    let plan = compile(query).unwrap_or_else(|error| panic!("{error}"));
    let mut evaluator = Evaluator::new(&plan, false);
    evaluator.count_partial_matches(usize::MAX);
    for (stream, row) in rows {
        evaluator.push(*stream, &used(&plan, *stream, row), &mut |_, _| {}).unwrap();
    }
    let spans = plan.nodes.iter().map(|node| node.span).chain(plan.streams.iter().map(|stream| stream.span));
    spans.map(|span| evaluator.peak(state, span)).max().unwrap()
}

#[test]
fn keys_count_for_good_but_panes_only_while_their_windows_are_open() {
    let rows = [[0, 1, 0], [1, 1, 0], [2, 1, 0], [2, N, 0], [3, 1, 0], [9, 2, 0]].map(|row| (A, row));
    let keys = |query| peak(query, State::Keys, &rows);
    assert_eq!(keys("SELECT COUNT(*) FROM a [PARTITION BY k UNTIL v = 0]"), 3);
    assert_eq!(keys("SELECT x.v FROM a x ASOF JOIN a y ON x.k = y.k AND x.t >= y.t"), 3);
    assert_eq!(keys("SELECT COUNT(*) FROM a [SIZE 4 ADVANCE 4 TIME] GROUP BY k"), 2);
    assert_eq!(keys("SELECT COUNT(*) FROM a [SIZE 4 ADVANCE 2 TIME] GROUP BY k"), 3);
    assert_eq!(keys("SELECT COUNT(*) FROM a [SIZE 3 ADVANCE 2 TIME] GROUP BY k"), 4);
    assert_eq!(keys("SELECT COUNT(*) FROM a [SIZE 1 ADVANCE 3 TIME] GROUP BY k"), 1);
}

#[test]
fn rows_count_while_they_wait() {
    let rows = [(A, 0), (A, 1), (A, 1), (B, 2), (A, 3)].map(|(stream, t)| (stream, [t, 0, 0]));
    let waiting = |query| peak(query, State::WaitingRows, &rows);
    assert_eq!(waiting("SELECT COUNT(*) OVER (ORDER BY t RANGE 1 PRECEDING) FROM a"), 3);
    assert_eq!(waiting("SELECT a.v FROM a ASOF JOIN b ON a.t >= b.t"), 2);
    assert_eq!(waiting("SELECT a.v FROM a ASOF JOIN b ON a.t > b.t"), 1);
    assert_eq!(waiting("SELECT a.v FROM a POSITIONAL JOIN b"), 3);
    assert_eq!(peak("SELECT a.v FROM a JOIN b ON b.t BETWEEN a.t AND a.t + 2", State::JoinRows, &rows), 3);
    assert_eq!(peak("SELECT v FROM slow", State::SorterRows, &[0, 1, 5, 9, 9].map(|t| (SLOW, [t, 0, 0]))), 3);
}

#[test]
fn a_partial_match_counts_until_it_fails_or_a_preferred_one_completes() {
    let most = |pattern: &str| {
        let query = format!("SELECT * FROM a MATCH_RECOGNIZE (MEASURES COUNT(*) AS n {pattern} DEFINE Z AS v = 0)");
        peak(&query, State::PartialMatches, &values(&[1, 1, 1, 1]))
    };
    assert_eq!(most("PATTERN (X Z)"), 1);
    assert_eq!(most("PATTERN (X+ Z)"), 4);
    assert_eq!(most("PATTERN ((X | Y) X* Z)"), 8);
    assert_eq!(most("PATTERN (X+ Z?)"), 1);
    assert_eq!(most("AFTER MATCH SKIP TO NEXT ROW PATTERN (X+ Z?)"), 4);
}

#[test]
fn patterns_follow_the_order_of_preference() {
    let find = |pattern: &str| {
        matches(&format!("FIRST(t) AS t, COUNT(*) AS n {pattern} DEFINE X AS v > 0, Y AS v > 1"), &[1, 2, 2, 1, 0])
    };
    assert_eq!(find("PATTERN (X+ Y)"), [[5, 0, 3]]);
    assert_eq!(find("PATTERN (X+? Y)"), [[2, 0, 2]]);
    assert_eq!(find("PATTERN (X Y Y | X Y)"), [[3, 0, 3]]);
    assert_eq!(find("AFTER MATCH SKIP TO Y PATTERN (X Y)"), [[2, 0, 2], [3, 1, 2]]);
    assert_eq!(find("PATTERN (X Y*) WITHIN 2"), [[3, 0, 2], [4, 2, 1], [5, 3, 1]]);
    assert_eq!(find("PATTERN ((Y | X?)*)"), [[5, 0, 4], [5, N, 0]]);
}

#[test]
fn a_skip_to_the_first_row_is_an_error() {
    let query =
        "SELECT * FROM a MATCH_RECOGNIZE (MEASURES X.v AS v AFTER MATCH SKIP TO Y PATTERN (X? Y) DEFINE X AS v = 1)";
    assert!(matches!(run(query, false, &values(&[2])).1, Err(Failure { cause: Cause::BadSkip(_), row: 0 })));
}

#[test]
fn long_matches_and_nested_quantifiers_are_no_trouble() {
    assert_eq!(matches("COUNT(*) AS n PATTERN (X+ Y) DEFINE X AS SUM(v) > 0", &[1; 100_000]), [[0, 100_000]]);
    assert!(matches("COUNT(*) AS n PATTERN (((X | X X)*)+ Y) DEFINE Y AS v = 0", &[1; 100]).is_empty());
}

#[test]
fn a_parameter_changes_between_rows() {
    let plan = compile("CREATE PARAMETER p INT DEFAULT 1; SELECT t + p FROM a").unwrap();
    let (mut evaluator, mut results) = (Evaluator::new(&plan, false), Vec::new());
    for _ in 0..2 {
        evaluator.push(A, &[Some(10)], &mut |_, row| results.push(row[0])).unwrap();
        evaluator.set_parameter(0, Some(5));
    }
    assert_eq!(results, [Some(11), Some(15)]);
}

#[test]
fn scalar_and_row_functions_in_c() {
    assert_eq!(results("SELECT sign(v), SIGN(v), big() FROM a", &values(&[3, N])), [[1, 7, 1, 1], [2, N, N, 0]]);
}

#[test]
fn window_functions_in_c() {
    let query = "SELECT digits(), total() FROM a [ROWS 3 PRECEDING] WHERE v <> 9";
    assert_eq!(results(query, &values(&[1, 9, 2, 3])), [[1, 1, 1], [2, 10, 1], [3, 102, 3], [4, 23, 5]]);
}

#[test]
fn pattern_functions_in_c() {
    let clauses =
        "X.total AS x, Y.total AS y, Y.rows AS n PATTERN (X+ Y) DEFINE X AS add(), Y AS NOT add() AND tally()";
    assert_eq!(matches(clauses, &[1, 3, 2]), [[3, 4, 4, 4]]);
    assert_eq!(
        matches("X.total AS x, Y.rows AS n PATTERN (X Y) DEFINE X AS add(), Y AS add() AND tally()", &[1, 3]),
        [[2, 1, 4]]
    );
}

#[test]
fn misplaced_calls_of_c_are_refused() {
    for (query, cause) in [
        ("SELECT sign(0.5) FROM a", "must be an integer"),
        ("SELECT sign() FROM a", "takes 1 argument"),
        ("SELECT lost() FROM a", "absent"),
        ("SELECT big() FROM (SELECT v * 0.5 AS v FROM a)", "must be an integer"),
        ("SELECT add() FROM a", "needs OVER outside DEFINE"),
        ("SELECT digits() FROM a [ROWS 4 PRECEDING]", "window of 3 rows"),
        ("SELECT digits() OVER (ORDER BY t) FROM a", "OVER only if"),
    ] {
        let error = compile(query).expect_err(query);
        assert!(error.message().contains(cause), "{error}");
    }
}
