//! Offsets, moved times and what the calendar refuses. `testbenches/against_duckdb` holds its functions to Python's.

use crate::{compile, plan, run};

const S: &str = "s 1,A,NULL,1.50; s 3,A,20,NULL; s 12,A,30,-2.25; s 13,A,0,4.00";

#[test]
fn windows_and_times_move_by_constants() {
    for (query, expected) in [
        ("SELECT window_start, COUNT(*) FROM TUMBLE(s, DESCRIPTOR(t), 10, 3) GROUP BY 1", "-7,1; 3,2; 13,1"),
        ("SELECT window_start, window_time FROM TUMBLE(s, DESCRIPTOR(t), 10, -7)", "-7,2; 3,12; 3,12; 13,22"),
        ("SELECT window_end, COUNT(*) FROM HOP(s, DESCRIPTOR(t), 10, 20, 2) GROUP BY 1", "2,1; 12,2; 22,3; 32,2"),
        ("SELECT window_end, COUNT(*) FROM (SELECT t + 8 AS u FROM s) [SIZE 10 TIME]", "10,1; 20,1; 30,2"),
        ("SELECT window_end, COUNT(u) FROM (SELECT t + 8 AS u, t FROM s) [SIZE 10 TIME]", "10,2; 20,2"),
        ("SELECT s.t, p.t FROM s ASOF JOIN (SELECT t, t + 9 AS u FROM s) p ON s.t >= p.u", "12,3; 13,3"),
        ("SELECT time_bucket(10, t) AS p, COUNT(*) FROM s GROUP BY p HAVING p > 0", "10,2"),
    ] {
        assert_eq!(run(&plan(query), S), expected, "{query}");
    }
}

#[test]
fn a_function_of_the_querys_own_may_be_called_time_bucket() {
    let query = "CREATE FUNCTION time_bucket(x INT) RETURNS INT RETURN x / 10; SELECT time_bucket(t) FROM s";
    assert_eq!(run(&plan(query), S), "0; 0; 1; 1");
}

#[test]
fn refusals_name_their_cause() {
    for (query, words) in [
        ("SELECT ts AT TIME ZONE 'America/New York' FROM x", "did you mean `America/New_York`"),
        ("CREATE STREAM z (t TIMESTAMP) WITH ('time-zone' = 'Mars'); SELECT t FROM z", "no time zone `Mars`"),
        ("SELECT COUNT(*) FROM x GROUP BY FLOOR(ts AT TIME ZONE 'CET' TO HOUR)", "whole days"),
        ("SELECT SUM(v) OVER (ORDER BY ts RANGE INTERVAL '1' MONTH PRECEDING) FROM x", "no fixed length"),
        ("SELECT v FROM HOP(x, DESCRIPTOR(ts), INTERVAL '1' DAY, INTERVAL '1' YEAR)", "only TUMBLE"),
        ("SELECT v FROM TUMBLE(x, DESCRIPTOR(ts), INTERVAL '1' YEAR, INTERVAL '1' DAY)", "in months"),
        ("SELECT ts + INTERVAL '1 month 2 days' FROM x", "both months and shorter units"),
        ("SELECT INTERVAL '1' MONTH FROM x", "no column can hold"),
        ("SELECT ts > TIME '09:30' FROM x", "does not go with"),
        ("SELECT TIME '24:00' FROM x", "no time of day"),
        ("SELECT EXTRACT(YEAR FROM TIME '09:30') FROM x", "a DATE or a TIMESTAMP"),
        (
            "SELECT SUM(n) OVER (ORDER BY p) FROM (SELECT FLOOR(ts TO MONTH) AS p, COUNT(*) AS n FROM x GROUP BY p)",
            "not the time column",
        ),
    ] {
        let error = compile(query).map(drop).expect_err(query).to_string();
        assert!(error.contains(words), "{error}");
    }
}
