//! What queries compute.

use crate::{plan, run};

const S: &str = "s 1,A,10,1.50; s 2,B,20,NULL; s 2,A,30,-2.25; s 11,A,0,4.00";
const BOTH: &str = "r 0,A,1; s 1,A,10,1.50; r 1,B,2; s 2,B,20,NULL; r 3,A,3; s 9,C,30,0";

fn assert_results(rows: &str, cases: &[(&str, &str)]) {
    for (query, expected) in cases {
        assert_eq!(run(&plan(query), rows), *expected, "{query}");
    }
}

fn assert_values(rows: &str, cases: &[(&str, &str)]) {
    for (values, expected) in cases {
        assert_eq!(run(&plan(&format!("SELECT {values} FROM {}", &rows[..1])), rows), *expected, "{values}");
    }
}

#[test]
fn a_quotient_keeps_its_digits_until_it_becomes_a_column() {
    assert_values(
        "s 1,A,30000000,0.01",
        &[
            ("d / a, d / a * 10000000000, ROUND(d / a, 6) * 10000000000", "0.000000,3.333333,0.000000"),
            ("d / a > 0, d / a = 0, SIGN(-d / a), CEIL(d / a), CAST(d / a AS BOOLEAN)", "true,false,-1,1,true"),
            ("(d / a + d / 3) * 3000000, (1 + d / a) % 1 * a, 1 / (d / a)", "10000.001000,0.010000,3000000000.000000"),
            ("ROUND(a / d + 49.999, -2), 0.00001235 / 1.00", "3000000000,0.00001235"),
            ("1 / (d / (t - 1))", "DivisionByZero"),
            ("COALESCE(TRY(d / (t - 1)), 2 / 3.0) * 3", "2.000000"),
        ],
    );
    assert_results(
        "s 1,A,1,0.01; s 2,A,1,0.01; s 3,A,1,0.02",
        &[
            ("SELECT CAST(AVG(d * d) - AVG(d) * AVG(d) AS DECIMAL(12, 10)) FROM s [SIZE 10 TIME]", "0.0000222222"),
            (
                "SELECT MAX(d / 3) * 3000, MIN(-d / 3) * 3000, FIRST(d / 3) * 3000 FROM s [SIZE 10 TIME]",
                "20.000000,-20.000000,10.000000",
            ),
            ("SELECT ARG_MAX(t, d / 300000), ARG_MIN(d / 3, -t) * 3000 FROM s [SIZE 10 TIME]", "3,20.000000"),
            ("SELECT LAG(d / 3, 1, 1) OVER () * 3000 FROM s", "3000.000000; 10.000000; 10.000000"),
            ("SELECT * FROM s MATCH_RECOGNIZE (MEASURES t PATTERN (X) DEFINE X AS d / 3 = PREV(d / 3))", "2"),
            ("SELECT q * 3000 FROM (SELECT d / 3 AS q FROM s WHERE t = 1)", "9.999000"),
            ("SELECT d / 3 * 3000 FROM s [SIZE 10 TIME] GROUP BY d / 3", "9.999000; 20.001000"),
        ],
    );
}

#[test]
fn arithmetic_scales_and_rounds() {
    assert_values(
        "s 1,A,-7,-2.25",
        &[
            ("a + d, d * d, d - 0.001, -d, +a", "-9.25,5.0625,-2.251,2.25,-7"),
            ("a / 2, a % 2, MOD(d, 2), a / 2.0, d / a, 1 / d", "-3,-1,-0.25,-3.500000,0.321429,-0.444444"),
            (
                "1 + 2 * 3 - 4 - 5, 2 * (3 + 4), 1e3, 25e-3, .5, -9223372036854775808",
                "-2,14,1000,0.025,0.5,-9223372036854775808",
            ),
            (
                "ROUND(d, 1), ROUND(d), ROUND(d, 3), ROUND(a, -1), FLOOR(d), CEIL(d), TRUNC(d, 1)",
                "-2.3,-2,-2.250,-10,-3,-2,-2.2",
            ),
            ("FLOOR(d) / 2, ABS(d), SIGN(d), GREATEST(a, d, -9), LEAST(a, NULL)", "-1.500000,2.25,-1,-2.25,NULL"),
            (
                "CAST(d AS DECIMAL(2,1)), d::INTEGER, CAST('1.5' AS INT), CAST(a AS BOOL), CAST(TRUE AS INT)",
                "-2.3,-2,2,true,1",
            ),
            ("a / (d * 0.000000000001)", "3111111111111.111111"),
            ("CAST(a * 100 AS TINYINT)", "OutOfRange"),
            ("TRY_CAST(a * 100 AS TINYINT), TRY(1 / 0), IF(a < 0, 1, 1 / 0), COALESCE(a, 1 / 0)", "NULL,NULL,1,-7"),
            ("a / 0", "DivisionByZero"),
            ("a * 9223372036854775807 IS NULL", "Overflow"),
        ],
    );
}

#[test]
fn a_text_becomes_a_wide_decimal_digit_for_digit() {
    assert_values(
        "s 1,A,0,0",
        &[
            ("CAST('1e25' AS DECIMAL(38,0))", "10000000000000000000000000"),
            ("CAST('1.234567890123456789e-5' AS DECIMAL(38,24))", "0.000012345678901234567890"),
            ("CAST('1.255' AS DECIMAL(20,2)), CAST('-7' AS DECIMAL(20,2))", "1.26,-7.00"),
        ],
    );
}

#[test]
fn conditions_have_three_values() {
    assert_values(
        "s 1,A,5,NULL",
        &[
            ("d > 1, NOT d > 1, d > 1 AND a = 4, d > 1 OR a != 4, NOT a = 4 AND FALSE", "NULL,NULL,false,true,false"),
            (
                "a IN (4, 5.0), a NOT IN (4, NULL), k IN ('B'), a BETWEEN 5 AND 6, a NOT BETWEEN 6 AND d",
                "true,NULL,false,true,true",
            ),
            ("d IS NOT NULL, d > 1 IS NOT TRUE, a = 4 IS FALSE, d > 1 IS UNKNOWN", "false,true,true,true"),
            (
                "d IS DISTINCT FROM NULL, d IS DISTINCT FROM a, a IS NOT DISTINCT FROM 5, d IS DISTINCT FROM 1",
                "false,true,true,true",
            ),
            ("CASE a WHEN 4 THEN 1 WHEN 5 THEN 2.5 END, CASE WHEN d > 1 THEN 'it''s' END", "2.5,NULL"),
            ("NULLIF(a, 5.0), NULLIF(a, d), COALESCE(NULL, d, a), 'it''s'", "NULL,5,5.00,it's"),
        ],
    );
}

#[test]
fn comparisons_across_scales_are_exact() {
    let values = [i64::MIN, -92_233_720_368_547_759, -3, -2, 0, 2, 3, 92_233_720_368_547_759, i64::MAX];
    for a in values {
        for (text, hundredths) in [("-2.50", -250), ("2.00", 200), ("2.01", 201), ("999999.99", 99_999_999)] {
            let order = (i128::from(a) * 100).cmp(&hundredths);
            let answers = [order.is_lt(), order.is_le(), order.is_eq(), order.is_ne(), order.is_ge(), order.is_gt()];
            let expected = answers.map(|answer| answer.to_string()).join(",");
            for (left, right) in [("a", "d"), ("a", text), (&a.to_string(), "d")] {
                let tests = ["<", "<=", "=", "<>", ">=", ">"].map(|op| format!("{left} {op} {right}")).join(", ");
                assert_values(&format!("s 1,A,{a},{text}"), &[(&tests, &expected)]);
            }
        }
    }
}

#[test]
fn times_and_intervals() {
    assert_values(
        "x 1969-12-31 23:58:30.250,2",
        &[
            ("ts, ts + INTERVAL '1:30' MINUTE TO SECOND, ts - INTERVAL '0.0005' SECOND", "-89750,250,-897505"),
            (
                "ts + INTERVAL '1 minute 30 seconds', ts + v * INTERVAL 1 SECONDS, ts + INTERVAL '-1:30' MINUTE TO SECOND",
                "250,-87750,-179750",
            ),
            ("ts + INTERVAL '1-2' YEAR TO MONTH = ts + INTERVAL 14 MONTH", "true"),
            ("ts + INTERVAL '-1-2' YEAR TO MONTH = ts - INTERVAL '1 2' YEAR TO MONTH", "true"),
            ("ts + INTERVAL '-1 minute 30 seconds', ts + INTERVAL '-1 minute -30 seconds'", "-119750,-179750"),
            ("EXTRACT(HOUR FROM ts), EXTRACT(MINUTE FROM ts), SECOND(ts), CAST(ts AS DATE)", "23,58,30,-1"),
            (
                "TIMESTAMPDIFF(MINUTE, ts, DATE '1970-01-01'), TIMESTAMPADD(SECOND, v, ts), FLOOR(ts TO MINUTE)",
                "1,-87750,-120000",
            ),
            (
                "ts < '1970-01-01', ts > TIMESTAMP '1969-12-31 23:58:30.2499', DATE '1970-01-01' - ts < INTERVAL '2' MINUTE",
                "true,true,true",
            ),
            ("DATE '1970-01-02' + INTERVAL '1' WEEK, TIMESTAMP '1970-01-01T01:00:00+01:00'", "8,0"),
        ],
    );
}

#[test]
fn views_functions_and_unions() {
    assert_results(
        S,
        &[
            ("WITH s (n) AS (SELECT a FROM s), q AS (SELECT n + 1 m FROM s) SELECT q.* FROM q WHERE m > 20", "21; 31"),
            ("CREATE FUNCTION f(p DECIMAL(9,1)) RETURNS INT RETURN p * 10; SELECT f(d) FROM s", "15; NULL; -23; 40"),
            ("CREATE PARAMETER p DECIMAL(4,1) DEFAULT 15; SELECT p, a FROM s WHERE a > p", "15.0,20; 15.0,30"),
            ("(SELECT a, NULL FROM s WHERE t = 1) UNION ALL (SELECT d, k FROM s WHERE t > 9)", "10.00,NULL; 4.00,A"),
            ("SELECT q FROM (SELECT 60 / a AS q, a FROM s) WHERE a <> 0", "6; 3; 2"),
            ("/* a\r\n comment */ SELECT `A`, \"t\" FROM S -- more\r\n WHERE t > 9 ORDER BY t;;", "0,11"),
        ],
    );
}

#[test]
fn a_text_function_passes_many_unions_whose_branches_share_a_view() {
    let halves =
        |n: u32| format!("SELECT * FROM v{0} WHERE t > {n} UNION ALL SELECT * FROM v{0} WHERE t <= {n}", n - 1);
    let views: String = (1..=20).map(|n| format!("CREATE VIEW v{n} AS {};", halves(n))).collect();
    let query = format!("CREATE VIEW v0 AS SELECT * FROM s; {views} SELECT a FROM v20 WHERE LOWER(k) = 'a'");
    assert_results(S, &[(&query, "10; 30; 0")]);
}

#[test]
fn text_functions_pass_many_unions_whose_branches_pick_columns_of_one_view() {
    let halves = |n: u32| format!("SELECT t, k, a FROM v{0} UNION ALL SELECT a, k, t FROM v{0}", n - 1);
    let views: String = (1..=20).map(|n| format!("CREATE VIEW v{n} AS {};", halves(n))).collect();
    let first = "CREATE VIEW v0 AS SELECT a * 2 AS t, k, a FROM s;";
    plan(&format!("{first} {views} SELECT t, a FROM v20 WHERE LOWER(k) = 'a' OR k LIKE 'B%'"));
}

#[test]
fn a_condition_may_have_hundreds_of_text_functions() {
    let likes = Vec::from_iter((0..500).map(|n| format!("k LIKE '%{n}'"))).join(" OR ");
    assert_results(S, &[(&format!("SELECT a FROM s WHERE {likes} OR k LIKE 'B%'"), "20")]);
}

#[test]
fn windows() {
    assert_results(
        S,
        &[
            (
                "SELECT window_end, k, AVG(a), COUNT(d) FROM s [SIZE 10 ADVANCE 10 TIME] GROUP BY k",
                "10,A,20.000000,2; 10,B,20.000000,0; 20,A,0.000000,1",
            ),
            ("SELECT a > 15 AS big, SUM(a) n FROM s [SIZE 20 TIME] GROUP BY big HAVING n > 10", "true,50"),
            ("SELECT a % 20 + 1, COUNT(*) FROM s [SIZE 20 TIME] GROUP BY a % 20", "11,2; 1,2"),
            (
                "SELECT window_start, SUM(a) FROM TABLE(HOP(TABLE s, DESCRIPTOR(t), 5, 10)) WHERE window_start >= 0 AND k = 'A' GROUP BY 1",
                "0,40; 5,0; 10,0",
            ),
            (
                "SELECT MAX(t - window_start) FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(t), 10)) GROUP BY window_start",
                "2; 1",
            ),
            ("SELECT t, window_end FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(t), 10)) WHERE t > 1", "2,10; 2,10; 11,20"),
            ("SELECT SUM(a) - LAG(SUM(a), 1, 0) OVER (ORDER BY window_end) FROM s [SIZE 10 TIME]", "60; -60"),
            ("SELECT t, SUM(a) FROM s [SIZE 2 ADVANCE 1 TUPLES] WHERE a = 20", "2,20; 2,20"),
            ("SELECT k, SUM(a) FROM s [PARTITION BY k UNTIL d < 0]", "A,40"),
            ("SELECT MAX(a) FILTER (WHERE k = 'A') FROM s [ROWS 2 PRECEDING]", "10; 10; 30; 30"),
            (
                "SELECT SUM(a) OVER (ORDER BY t), SUM(a) OVER (w ROWS 1 PRECEDING) FROM s WINDOW w AS (PARTITION BY k)",
                "10,10; 60,20; 60,40; 60,30",
            ),
            ("SELECT a FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY k) = 1", "10; 20"),
        ],
    );
}

#[test]
fn first_and_last_may_respect_nulls() {
    let rows = "s 1,A,NULL,1.50; s 3,A,20,NULL; s 12,A,30,-2.25; s 13,A,0,4.00";
    let query = "SELECT FIRST(a), FIRST_VALUE(a) RESPECT NULLS, LAST(d IGNORE NULLS), LAST(d RESPECT NULLS) FROM s [SIZE 10 TIME]";
    assert_results(rows, &[(query, "20,NULL,1.50,NULL; 30,30,4.00,4.00")]);
}

#[test]
fn one_view_serves_two_time_columns() {
    let query = "CREATE VIEW bars AS SELECT window_start AS o, window_end AS c FROM s [SIZE 10 TIME];
        SELECT LAG(o) OVER (ORDER BY o) FROM bars UNION ALL SELECT LAG(c) OVER (ORDER BY c) FROM bars";
    assert_results(S, &[(query, "NULL; NULL; 10; 0")]);
}

#[test]
fn patterns() {
    let matches = |inside: &str| format!("SELECT * FROM s MATCH_RECOGNIZE ({inside})");
    assert_results(
        S,
        &[
            (
                &matches(
                    "MEASURES X.a, COUNT(U.*), LAST(U.a, 1), PREV(FIRST(U.a)), CLASSIFIER() PATTERN (X U+) DEFINE U AS a > PREV(a)",
                ),
                "10,2,20,10,U",
            ),
            (&matches("PARTITION BY k MEASURES SUM(a) AS n, 7 AS k PATTERN (X{2})"), "7,40"),
            (
                &matches(
                    "MEASURES X.a, Y.a AFTER MATCH SKIP TO NEXT ROW PATTERN (PERMUTE(X, Y)) WITHIN 5 DEFINE X AS k = 'B'",
                ),
                "20,10; 20,30",
            ),
        ],
    );
}

#[test]
fn a_quoted_anchor_is_a_variable() {
    let sums = |rest: &str| format!("SELECT * FROM s MATCH_RECOGNIZE (MEASURES SUM(a) AS n PATTERN {rest})");
    assert_results(
        S,
        &[
            (&sums(r#"(X "$")"#), "30; 30"),
            (&sums(r#"("^" X)"#), "30; 30"),
            (&sums(r#"(^ "^"+) DEFINE "^" AS a < 30"#), "30"),
            (&sums(r#"("$"+ $) DEFINE "$" AS a <> 20"#), "30"),
            (&sums(r#"(^ "^" "$"+ $)"#), "60"),
        ],
    );
}

#[test]
fn joins() {
    assert_results(
        BOTH,
        &[
            ("SELECT a, b FROM s JOIN r ON s.k = r.k AND r.t BETWEEN s.t - 1 AND s.t", "10,1; 20,2"),
            ("SELECT a, b FROM s, r WHERE s.k = r.k AND ABS(s.t - r.t) < 3 AND b > 1", "20,2; 10,3"),
            ("SELECT * FROM s JOIN r USING (t)", "1,A,10,1.50,B,2"),
            ("SELECT a, b FROM s ASOF LEFT JOIN r USING (k, t)", "10,1; 20,2; 30,NULL"),
            ("SELECT a FROM s ASOF LEFT JOIN r ON s.k = r.k AND r.t < s.t WHERE b IS NULL", "30"),
            ("SELECT a, b FROM s ASOF JOIN r ON s.t > r.t WHERE b < 3", "10,1; 20,2"),
            ("SELECT a, b FROM s LEFT JOIN r FOR SYSTEM_TIME AS OF s.t ON s.k = r.k", "10,1; 20,2; 30,NULL"),
            ("SELECT a, b FROM s POSITIONAL JOIN r", "10,1; 20,2; 30,3"),
            ("SELECT a, b FROM s [ROWS 1] JOIN r [ROWS 1] ON a < 25 AND b > 1", "10,2; 20,2; 20,3"),
            (
                "SELECT a, p.b, q.b FROM s [ROWS 2], r [ROWS 1] p, r q [ROWS 1] WHERE s.k = p.k AND q.k = s.k AND a = 20",
                "20,2,2",
            ),
            ("SELECT b FROM s JOIN r ON d <> 0 AND 3 / d = b AND r.t BETWEEN s.t - 9 AND s.t", "2"),
            (
                "SELECT window_end, COUNT(*) FROM (SELECT GREATEST(s.t, r.t) AS t FROM s JOIN r ON ABS(s.t - r.t) <= 1) [SIZE 2 TIME]",
                "2,2; 4,2",
            ),
        ],
    );
}

#[test]
fn joins_of_unequal_ticks() {
    let rows = "y 1970-01-01 00:00:01,1; x 1970-01-01 00:00:01.5,2; x 1970-01-01 00:00:02.5,3";
    assert_results(
        rows,
        &[
            ("SELECT * FROM y JOIN x ON x.ts BETWEEN y.ts AND y.ts + INTERVAL '1' SECOND AND v > w", "1,1,1500,2"),
            ("SELECT v, w FROM x ASOF JOIN y ON x.ts >= y.ts", "2,1; 3,1"),
            ("SELECT v FROM x JOIN y ON TIMESTAMPDIFF(SECOND, y.ts, x.ts) = 1", "3"),
        ],
    );
}

#[test]
fn extract_is_exact_at_each_edge_of_every_precision_and_word() {
    use weir_sql::reference::Evaluator;
    for (word_bits, precision) in (0..=9).map(|precision| (64, precision)).chain([(32, 0)]) {
        let text = format!("CREATE STREAM s (t TIMESTAMP({precision})); SELECT HOUR(t), MINUTE(t), SECOND(t) FROM s");
        let plan = weir_sql::compile("query.sql".as_ref(), &text, word_bits).unwrap();
        let (mut evaluator, ticks) = (Evaluator::new(&plan, false), 10_i64.pow(precision));
        for time in (-86_400..86_400).step_by(60).chain(0..60).flat_map(|second| [second * ticks - 1, second * ticks]) {
            let (second, mut rows) = (time.div_euclid(ticks).rem_euclid(86_400), vec![]);
            evaluator.push(0, &[Some(time)], &mut |_, row: &[Option<i64>]| rows.push(row.to_vec())).unwrap();
            assert_eq!(rows, [[second / 3600, second / 60 % 60, second % 60].map(Some)], "{time} at {precision}");
        }
    }
}

#[test]
fn a_guard_in_where_goes_into_a_comma_join_with_its_division() {
    let query = "SELECT b FROM s, r WHERE r.t BETWEEN s.t AND s.t + 1 AND a <> 0 AND b / a > 1";
    assert_results("s 1,A,0,0; s 1,A,2,0; r 2,A,8", &[(query, "8")]);
}

#[test]
fn running_and_final_may_name_columns() {
    let query = "SELECT CASE WHEN running THEN (a + 1) END FROM (SELECT a > 0 AS running, a FROM s)";
    assert_results("s 1,A,2,0", &[(query, "3")]);
}

#[test]
fn a_subquery_filters_before_a_window_of_rows() {
    assert_results(S, &[("SELECT SUM(a) FROM (SELECT a FROM s WHERE k = 'A') [SIZE 2 TUPLES]", "40")]);
}

#[test]
fn a_cast_before_a_join_keeps_the_coarser_time_column() {
    let rows = "x 1970-01-01 00:00:00.5,2; y 1970-01-01 00:00:01,1; y 1970-01-01 00:00:02,3";
    let query = "SELECT SUM(v + w) FROM (SELECT q.ts, v, w FROM (SELECT CAST(ts AS TIMESTAMP(3)) AS ts, w FROM y) q
        ASOF JOIN x ON q.ts >= x.ts) [SIZE 2 TIME]";
    assert_results(rows, &[(query, "3; 5")]);
}

#[test]
fn a_subset_stands_for_its_variables_and_an_anchor_for_an_end_of_the_partition() {
    let rows = "s 1,A,1,0; s 2,B,1,0; s 3,A,2,0; s 4,A,3,0; s 5,A,1,0; s 6,B,2,0; s 7,A,2,0";
    for (clauses, expected) in [
        ("SUM(U.a), LAST(U.t) PATTERN (X Y Z) SUBSET U = (X, Z)", "A,4,4"),
        ("FIRST(U.t), COUNT(U.*) PATTERN (X Y Z?) SUBSET U = (Y, Z)", "A,3,2; A,7,1; B,6,1"),
        ("X.t PATTERN (^X Y)", "A,1; B,2"),
        ("X.t PATTERN (X Y$)", "A,5; B,2"),
        ("X.t PATTERN (^X Y$)", "B,2"),
        ("COUNT(*) PATTERN ((^ | Z) X)", "A,1; B,1; A,2"),
    ] {
        let defined = [("X", 1), ("Y", 2), ("Z", 3)].into_iter().filter(|(name, _)| clauses.contains(name));
        let defined: Vec<String> = defined.map(|(name, a)| format!("{name} AS a = {a}")).collect();
        let query = format!(
            "SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k ORDER BY t MEASURES {clauses} DEFINE {})",
            defined.join(", ")
        );
        assert_eq!(run(&plan(&query), rows), expected, "{query}");
    }
}
