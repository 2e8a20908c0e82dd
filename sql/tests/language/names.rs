//! Every name is resolved, wherever it stands, and a key of GROUP BY is found in whatever is built over it.

use crate::{compile, plan, run};

const ROWS: &str = "s 1,A,1,1.50; s 2,B,2,NULL; s 2,A,3,-2.25; s 4,A,NULL,4.00; s 5,NULL,3,0.50; s 6,B,1,1.50";

#[test]
fn a_name_that_means_nothing_is_refused_in_every_clause() {
    // Each has an @ where the time column can stand, or a # for a constant.
    let queries = [
        "SELECT t FROM s ORDER BY @",
        "(SELECT t FROM s) ORDER BY @",
        "SELECT t FROM s UNION ALL SELECT t FROM r ORDER BY @",
        "SELECT * FROM (SELECT t FROM s ORDER BY @)",
        "WITH unused AS (SELECT @ FROM s) SELECT t FROM s",
        "SELECT 1 FROM s WHERE FALSE AND @ > 1",
        "SELECT 1 FROM s [SIZE 5 TIME] GROUP BY @",
        "SELECT 1 FROM s [SIZE 5 TIME] HAVING MAX(@) > 1",
        "SELECT 1 FROM s [PARTITION BY @ SIZE # ADVANCE # TUPLES]",
        "SELECT 1 FROM s [UNTIL @ > 1]",
        "SELECT TUMBLE_START(@, 5) FROM s GROUP BY TUMBLE(@, 5)",
        "SELECT 1 FROM s [ROWS #]",
        "SELECT COUNT(*) FILTER (WHERE @ > 1) FROM s [SIZE # TIME]",
        "SELECT 1 FROM TABLE(HOP(TABLE s, DESCRIPTOR(@), #, #)) GROUP BY window_start",
        "SELECT LAG(@, #, @) OVER (PARTITION BY @ ORDER BY @ ROWS # PRECEDING) FROM s",
        "SELECT LAG(a, 0) OVER (PARTITION BY @ ORDER BY @) FROM s",
        "SELECT ROW_NUMBER() OVER (ORDER BY @ RANGE # PRECEDING) FROM s",
        "SELECT SUM(@) OVER (ORDER BY @ RANGE # PRECEDING) FROM s QUALIFY @ > 1",
        "SELECT 1 FROM s WINDOW unused AS (PARTITION BY @ ORDER BY @ ROWS # PRECEDING)",
        "SELECT 1 FROM s MATCH_RECOGNIZE (PARTITION BY @ ORDER BY @ MEASURES @ AS m, FIRST(@, #) AS n, SUM(@) AS o
            PATTERN (X) WITHIN # DEFINE X AS PREV(@, #) < @)",
        "SELECT 1 FROM s JOIN r ON r.t BETWEEN @ AND @ + #",
        "CREATE STREAM q (t INT, WATERMARK FOR t AS t - #); SELECT ROUND(t, #) FROM q",
        "CREATE PARAMETER p INT DEFAULT #; CREATE FUNCTION unused() RETURNS INT RETURN #; SELECT 1 FROM s",
    ];
    for query in queries {
        let filled = |text: &str| text.replace('@', "s.t").replace('#', "1");
        plan(&filled(query));
        for (place, _) in query.match_indices(['@', '#']) {
            for name in ["nosuch.t", "s.nosuch", "nosuch"] {
                let wrong = filled(&[&query[..place], name, &query[place + 1..]].concat());
                let error = compile(&wrong).err().unwrap_or_else(|| panic!("accepted: {wrong}"));
                assert!(error.message().contains("`nosuch`") || error.message().contains("alias `s`"), "{error}");
            }
        }
    }
    assert!(compile("CREATE STREAM q (t INT, WATERMARK FOR t AS nosuch.t); SELECT t FROM q").is_err());
}

#[test]
fn order_by_means_the_column_that_it_names() {
    for query in
        ["SELECT t AS u FROM s ORDER BY s.t", "SELECT t AS u FROM s ORDER BY t", "SELECT * FROM s q ORDER BY q.t"]
    {
        assert!(plan(query).outputs[0].finish.is_none(), "{query}");
    }
    assert!(compile("SELECT t FROM s q ORDER BY s.t").is_err());
    // These name other columns than the time, so their rows wait for the end of the input.
    for query in ["SELECT t AS a FROM s ORDER BY s.a", "SELECT s.t FROM s ASOF JOIN r ON s.t >= r.t ORDER BY r.t"] {
        assert!(plan(query).outputs[0].finish.as_ref().is_some_and(|finish| finish.sort.is_some()), "{query}");
    }
}

/// The result must be that of an outer query over the key's column.
#[test]
fn any_expression_over_a_grouping_expression_is_grouped() {
    let conditions = [
        "a > 1",
        "NOT a > 1",
        "d <= 1.5",
        "a < d",
        "k = 'A'",
        "d IS NULL",
        "d IS NOT NULL",
        "a BETWEEN 2 AND 3",
        "a NOT IN (1, 2, 7)",
        "a IS DISTINCT FROM 3",
        "a > 1 AND d > 0 AND t > 1",
        "a > 2 OR d > 2 OR t > 5",
        "a > 1 AND d > 0 AND t > 1 AND k = 'A' AND t < 9",
        "TRY(6 / (a - 1) > 3)",
    ];
    let over_conditions = [
        "NOT (@)",
        "NOT NOT (@)",
        "(@) IS FALSE",
        "(@) IS NOT TRUE",
        "(@) IS NULL",
        "(@) = FALSE",
        "opposite(@)",
        "CASE WHEN NOT (@) THEN TRUE END",
        "@ AND n > 0",
        "@ OR n > 1",
        "n > 0 AND (@) AND n < 5",
        "TRY(NOT (@))",
    ];
    let numbers = ["a + 1", "a % 2", "d * 2", "-a", "ABS(d)", "COALESCE(a, 0)", "TRY(6 / (a - 1))", "ROUND(d)"];
    let over_numbers = ["(@) * 3 > 0.5", "NOT (@) > 1", "@ + 1 = n", "-(@) < 0", "TRY(@) IN (1, 2)", "ABS(@) / 2 > 1"];
    let function = "CREATE FUNCTION opposite(c BOOLEAN) RETURNS BOOLEAN RETURN NOT c;";
    for (keys, forms) in [(&conditions[..], &over_conditions[..]), (&numbers[..], &over_numbers[..])] {
        for (key, form) in keys.iter().flat_map(|key| forms.iter().map(move |form| (key, form))) {
            if key.contains(" OR ") && form.starts_with("@ AND") {
                continue;
            }
            let (grouped, rows) = (format!("FROM s [SIZE 10 TIME] GROUP BY {key}"), |query: String| {
                run(&plan(&format!("{function} {query}")), ROWS)
            });
            let outer = format!("FROM (SELECT {key} AS g, COUNT(*) AS n {grouped})");
            let (direct, over_column) = (form.replace('@', key), form.replace('@', "g"));
            assert_eq!(
                rows(format!("SELECT COUNT(*) AS n, {direct} {grouped}")),
                rows(format!("SELECT n, {over_column} {outer}")),
                "{direct}"
            );
            assert_eq!(
                rows(format!("SELECT COUNT(*) AS n {grouped} HAVING {direct}")),
                rows(format!("SELECT n {outer} WHERE {over_column}")),
                "HAVING {direct}"
            );
        }
    }
}

#[test]
fn only_what_the_keys_determine_is_grouped() {
    let query = |value: &str, key: &str| format!("SELECT {value} FROM s [SIZE 10 TIME] GROUP BY {key}");
    assert_eq!(run(&plan(&query("a NOT BETWEEN 2 AND 3", "a BETWEEN 2 AND 3")), ROWS), "true; false; NULL");
    assert_eq!(run(&plan(&query("a NOT IN (1, 2)", "a IN (1, 2)")), ROWS), "false; true; NULL");
    for (value, key) in
        [("a >= 1", "a > 1"), ("a > 1", "a > 1 AND d > 0"), ("a > 1 AND d > 0 AND t > 1", "a > 1 AND d > 0")]
    {
        assert!(compile(&query(value, key)).unwrap_err().message().contains("must be in GROUP BY"), "{value}");
    }
}
