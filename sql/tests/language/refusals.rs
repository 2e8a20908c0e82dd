//! What is refused, and with which words.

use std::path::Path;

use crate::compile;

#[track_caller]
fn assert_refused(query: &str, words: &str) {
    let Err(error) = compile(query) else { panic!("accepted: {query:.200}") };
    // Not the lines that repeat the query.
    let text: String = error.to_string().lines().filter(|line| !line.contains(" | ")).collect();
    assert!(text.contains(words), "expected {words:?} in:\n{error}");
}

#[test]
fn mistakes_name_their_cause() {
    for (query, words) in [
        ("", "no output"),
        ("SELEC a FROM s", "did you mean SELECT"),
        ("SELECT a FORM s", "did you mean FROM"),
        ("SELECT a FROM s WHER a > 1", "did you mean WHERE"),
        ("SELECT COUNT(*) FROM (SELECT t * 10 AS u FROM s) [SIZE 100 TIME]", "time column"),
        (
            "SELECT COUNT(*) FROM (SELECT TIMESTAMPADD(SECOND, t, TIMESTAMP '1970-01-01 00:00:00') AS u FROM s) [SIZE 3 TIME]",
            "time column",
        ),
        ("SELECT SUM(a) OVER (RANGE 1 PRECEDING) FROM s", "needs ORDER BY"),
        ("SELECT * FROM x MATCH_RECOGNIZE (PARTITION BY ts - ts MEASURES v AS v PATTERN (A))", "TIMESTAMPDIFF"),
        ("SELECT a, FROM s", "expected an expression"),
        ("SELECT 'a FROM s", "never closed"),
        ("SELECT COALESE(a, 1) FROM s", "`COALESCE`"),
        ("SELECT ABS(a, 1) FROM s", "takes 1 argument, not 2"),
        ("SELECT q.a FROM s", "no table or alias"),
        ("SELECT a FROM s WHERE k = \"IBM\"", "single quotes"),
        ("SELECT a FROM s WHERE a", "must be a condition, not BIGINT"),
        ("SELECT k + 1 FROM s", "must be a number, not VARCHAR"),
        ("SELECT k = 1 FROM s", "does not go with"),
        ("SELECT ts - ts FROM x", "TIMESTAMPDIFF"),
        ("SELECT ts + 1 FROM x", "INTERVAL"),
        ("SELECT DATE '2013-02-30' FROM x", "no date"),
        ("SELECT 100000000000000000000000000000000000000 FROM s", "38 digits"),
        ("SELECT a FROM s; SELECT a FROM s", "INSERT INTO"),
        ("SELECT a FROM s UNION ALL SELECT k FROM s", "BIGINT, then VARCHAR"),
        ("SELECT a FROM s UNION ALL SELECT a, k FROM s", "1 columns, not 2"),
        ("SELECT a FROM s [SIZE 5 TIME]", "`a` must be in GROUP BY"),
        ("SELECT SUM(SUM(a)) FROM s [SIZE 5 TIME]", "an aggregate's argument"),
        ("SELECT SUM(a) FROM s [SIZE 0 TIME]", "longer than"),
        ("SELECT SUM(v) FROM x [SIZE 5 TIME]", "WATERMARK"),
        ("SELECT SUM(v) FROM TABLE(TUMBLE(TABLE x, DESCRIPTOR(ts), 5))", "must be an INTERVAL"),
        ("SELECT SUM(a) FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(t), 5))", "must name the window"),
        ("SELECT TUMBLE_END(a, 5) FROM s GROUP BY TUMBLE(t, 5)", "must repeat the window"),
        ("SELECT LAG(d) OVER (ORDER BY a) FROM s", "which is `t`"),
        ("SELECT LAG(v) OVER (ORDER BY ts), LAG(v) OVER (ORDER BY v) FROM x", "not the time column"),
        ("SELECT a FROM s WHERE LAG(a) OVER () > 1", "cannot stand in WHERE"),
        ("SELECT k FROM s POSITIONAL JOIN r", "s.k or r.k"),
        ("SELECT a FROM s JOIN r ON r.t BETWEEN s.t + 1 AND s.t", "no two rows"),
        ("SELECT a FROM s JOIN r ON r.t = s.t AND 1 = 0", "never true"),
        ("SELECT * FROM s MATCH_RECOGNIZE (MEASURES SUM(X.a + Y.a) PATTERN (X Y))", "one pattern variable"),
        ("SELECT * FROM s MATCH_RECOGNIZE (MEASURES a PATTERN (DOWN) DEFINE DWON AS a > 1)", "`DOWN`"),
        ("SELECT * FROM s MATCH_RECOGNIZE (MEASURES a PATTERN (X $) DEFINE `$` AS a > 1)", "no pattern variable"),
        ("CREATE STREAM q (a INT, A INT)", "already a column"),
        ("CREATE TABLE o (m BIGINT, n BIGINT); INSERT INTO o (m, m) SELECT a, t FROM s", "already a column `m`"),
        ("CREATE STREAM q (a INT) WITH ('delimeter' = ';')", "`delimiter`"),
        ("CREATE STREAM q (a DECIMAL(39,2))", "from 1 to 38, not `39`"),
        ("CREATE FUNCTION f(a INT) RETURNS INT RETURN f(a)", "no function `f`"),
        ("CREATE PARAMETER p TINYINT DEFAULT 200", "does not fit TINYINT"),
        ("INCLUDE 'no such file.c'", "cannot read"),
    ] {
        assert_refused(query, words);
    }
}

#[test]
fn what_is_not_supported_is_named() {
    for (query, words) in [
        ("SELECT a IN (SELECT b FROM r) FROM s", "subquery"),
        ("SELECT SUM(a) OVER (ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM s", "CURRENT ROW"),
        ("SELECT SUM(DISTINCT a) OVER (ROWS 2 PRECEDING) FROM s", "DISTINCT in"),
        ("SELECT a FROM s FULL JOIN r USING (t)", "USING in a FULL JOIN"),
        ("SELECT k, COUNT(*) FROM s [SIZE 5 TIME] GROUP BY k EMIT CHANGES", "EMIT CHANGES with a window"),
        ("SELECT REGEXP_EXTRACT(k, '(?=a)', 0) FROM s", "regular expression"),
        ("SELECT a FROM s ORDER BY a FETCH FIRST 2 ROWS WITH TIES", "WITH TIES is not supported"),
        ("SELECT * EXCLUDE (a) FROM s", "EXCLUDE is not supported"),
        ("SELECT a FROM s TABLESAMPLE BERNOULLI (10)", "TABLESAMPLE is not supported"),
        ("SELECT a FROM s SORT BY a", "SORT BY is not supported"),
        ("SELECT a FROM s FOR UPDATE", "FOR UPDATE is not supported"),
        ("SELECT a FROM s EXCEPT SELECT b FROM r", "EXCEPT is not supported"),
        ("SELECT k FROM s GROUP BY k WITH ROLLUP", "WITH ROLLUP is not supported"),
        ("SELECT k FROM s WINDOW TUMBLING (SIZE 5 SECONDS) GROUP BY k", "WINDOW TUMBLING is not supported"),
        ("SELECT a FROM s [ROWS 2] JOIN r [ROWS 2] ON a = b JOIN x [ROWS 2] ON v = d", "one key"),
    ] {
        assert_refused(query, words);
    }
}

#[test]
fn a_call_ignores_nothing_that_is_written_on_it() {
    // `@` is the call.
    let measure = "SELECT * FROM s MATCH_RECOGNIZE (MEASURES @ PATTERN (X))";
    let previous = measure.replace('@', "PREV(@)");
    for (query, function, arguments) in [
        ("SELECT @ FROM s", "ABS", "a"),
        ("SELECT COUNT(*) FROM s GROUP BY @", "TUMBLE", "t, 5"),
        ("SELECT @ FROM s GROUP BY HOP(t, 5, 10)", "HOP_END", "t, 5, 10"),
        (measure, "LAST", "a"),
        (previous.as_str(), "FIRST", "a"),
    ] {
        for (inside, after, words) in
            [("DISTINCT", "", "no DISTINCT"), ("", "FILTER (WHERE a > 1)", "no FILTER"), ("", "OVER ()", "no OVER")]
        {
            assert_refused(&query.replace('@', &format!("{function}({inside} {arguments}) {after}")), words);
        }
    }
    let lookup = "SELECT w FROM x JOIN y FOR SYSTEM_TIME AS OF @ ON v = w";
    for (query, call, words) in [
        ("SELECT @ FROM x", "FLOOR(DISTINCT ts TO DAY)", "no DISTINCT"),
        ("SELECT @ FROM x", "FINAL CAST(v AS BIGINT)", "no FINAL"),
        ("SELECT @ FROM x", "COUNT(DISTINCT *)", "needs a value"),
        ("SELECT COUNT(*) FROM s GROUP BY @", "FINAL TUMBLE(t, 5)", "only in MATCH_RECOGNIZE"),
        (measure, "LAST(a) IGNORE NULLS", "no IGNORE NULLS"),
        (previous.as_str(), "FIRST(a IGNORE NULLS)", "no IGNORE NULLS"),
        (lookup, "PROCTIME() OVER ()", "no OVER"),
        (lookup, "PROCTIME(v)", "takes 0 arguments"),
    ] {
        assert_refused(&query.replace('@', call), words);
    }
    let query = "CREATE STREAM s (a INT); INCLUDE 'f.c'; SELECT f(DISTINCT a) FROM s";
    let error = weir_sql::compile_with(Path::new("q.sql"), query, 64, &mut |_| Ok("int f(int a) { return a; }".into()));
    assert!(error.unwrap_err().message().contains("no DISTINCT"));
}

#[test]
fn system_time_stands_only_where_it_picks_a_version() {
    for (from, words) in [
        ("s RIGHT JOIN r @ ON s.k = r.k", "picks a version only"),
        ("s FULL JOIN r @ ON s.k = r.k", "picks a version only"),
        ("s POSITIONAL JOIN r @", "picks a version only"),
        ("s [ROWS 5] JOIN r [ROWS 5] @ ON s.k = r.k", "picks a version only"),
        ("s @", "right side of a join"),
        ("s @ MATCH_RECOGNIZE (MEASURES a PATTERN (X))", "right side of a join"),
    ] {
        assert_refused(&format!("SELECT a FROM {}", from.replace('@', "FOR SYSTEM_TIME AS OF s.t")), words);
    }
}

#[test]
fn a_narrow_word_refuses_only_what_is_used() {
    let compile = |values| {
        let query = format!("CREATE STREAM s (ts TIMESTAMP(3), a BIGINT); SELECT {values} FROM s");
        weir_sql::compile(Path::new("q.sql"), &query, 32)
    };
    assert!(compile("a").is_ok());
    assert!(compile("ts").unwrap_err().message().contains("32-bit"));
    assert!(compile("a + 3000000000").unwrap_err().message().contains("32 bits"));
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_past_it() {
    let forms = [
        ("SELECT ", "(", "a", ")", " FROM s"),
        ("SELECT ", "ABS(", "a", ")", " FROM s"),
        ("SELECT ", "- ", "a", "", " FROM s"),
        ("SELECT ", "NOT ", "a > 1", "", " FROM s"),
        ("SELECT ", "", "a", " IS NULL", " FROM s"),
        ("SELECT ", "CASE WHEN a > 1 THEN ", "a", " END", " FROM s"),
        ("", "(", "SELECT a FROM s", ")", ""),
        ("", "SELECT a FROM (", "SELECT a FROM s", ")", ""),
        ("", "WITH q AS (", "SELECT a FROM s", ") SELECT a FROM q", ""),
        ("SELECT a FROM s", "", "", " MATCH_RECOGNIZE (MEASURES a PATTERN (X))", ""),
        ("SELECT * FROM s MATCH_RECOGNIZE (MEASURES a PATTERN (", "(", "X", ")?", "))"),
    ];
    for (head, open, core, close, tail) in forms {
        let query = |depth| format!("{head}{}{core}{}{tail}", open.repeat(depth), close.repeat(depth));
        let deepest = (1..).take_while(|&depth| compile(&query(depth)).is_ok()).count();
        assert!((45..100).contains(&deepest), "{deepest} levels of {}", query(1));
        assert_refused(&query(5000), "at most 100 levels");
    }
}

#[test]
fn long_runs_are_not_nesting() {
    for (part, glue) in [("a", " + "), ("a = 1", " OR "), ("a <> 1", " AND ")] {
        assert!(compile(&format!("SELECT {} FROM s", [part; 5000].join(glue))).is_ok());
    }
}

#[test]
fn growth_is_refused() {
    let chain =
        |first: &str, next: &dyn Fn(usize) -> String| first.to_owned() + &(1..300).map(next).collect::<String>();
    let function = |n| format!("CREATE FUNCTION f{n}(a BIGINT) RETURNS BIGINT RETURN f{0}(f{0}(a));", n - 1);
    assert_refused(&chain("CREATE FUNCTION f0(a BIGINT) RETURNS BIGINT RETURN a * a;", &function), "50000 operations");
    let union = |n| format!("CREATE VIEW v{n} AS SELECT * FROM v{0} UNION ALL SELECT * FROM v{0};", n - 1);
    assert_refused(&chain("CREATE VIEW v0 AS SELECT * FROM s;", &union), "200 operators");
    let branches =
        |n| format!("CREATE VIEW v{n} AS SELECT k || 'a' AS k FROM v{0} UNION ALL SELECT k || 'b' FROM v{0};", n - 1);
    let views: String = (1..30).map(branches).collect();
    assert_refused(&format!("CREATE VIEW v0 AS SELECT * FROM s; {views} SELECT k FROM v29"), "5000000 steps");
    let likes = Vec::from_iter((0..2000).map(|n| format!("k LIKE '%{n}'"))).join(" OR ");
    assert_refused(&format!("SELECT a FROM s WHERE {likes}"), "5000000 steps");
    let wider = |n| format!("CREATE VIEW v{n} AS SELECT *, * FROM v{};", n - 1);
    assert_refused(&chain("CREATE VIEW v0 AS SELECT * FROM s;", &wider), "1000 columns");
    for pattern in ["PERMUTE(A, B, C, D, E, F, G)", "((A{1000}){1000}){1000}"] {
        assert_refused(&format!("SELECT * FROM s MATCH_RECOGNIZE (MEASURES a PATTERN ({pattern}))"), "10000 variables");
    }
    assert_refused("SELECT COUNT(*) FROM s [SIZE 2000001 ADVANCE 2 TIME]", "1000000 slides");
    assert_refused(&" ".repeat(300_000), "bytes");
}

/// There it was the wall clock, so a replay gave other rows.
#[test]
fn a_joins_condition_has_no_processing_time() {
    for condition in ["AND", "WHERE"] {
        let query = format!("SELECT x.v FROM x JOIN x z ON x.ts = z.ts {condition} x.ts = PROCTIME()");
        assert_refused(&query, "needs one input with a time column");
    }
}

#[test]
fn an_interval_has_a_count_after_each_separator() {
    assert_refused("SELECT ts + INTERVAL '1:' MINUTE TO SECOND FROM x", "1:");
    assert_refused("SELECT ts + INTERVAL '1:2:' MINUTE TO SECOND FROM x", "1:2:");
}
