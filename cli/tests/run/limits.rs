//! Input past each stated limit, under a cap of 1 GB on memory.

use super::*;

#[track_caller]
fn refuses(folder: &Folder, arguments: &str, words: &[&str]) {
    ended(folder.limited(1_000_000, arguments), 1, words);
}

#[test]
fn a_query_that_is_too_long_too_deep_or_too_large() {
    let doubling = |level: usize| {
        format!("CREATE FUNCTION f{}(x INT) RETURNS INT RETURN f{level}(x * 2) + f{level}(x * 3);", level + 1)
    };
    let functions =
        format!("CREATE FUNCTION f0(x INT) RETURNS INT RETURN x; {}", (0..40).map(doubling).collect::<String>());
    for (query, words) in [
        (format!("SELECT {} AS m FROM s", ["n"; 200_000].join("+")), "at most"),
        (format!("SELECT {}n{} AS m FROM s", "(".repeat(50_000), ")".repeat(50_000)), "100"),
        (format!("{functions} SELECT f40(t) AS m FROM s"), "50000"),
        (
            "SELECT * FROM s MATCH_RECOGNIZE (MEASURES A.n AS m PATTERN (((A{999}){999}){999}) DEFINE A AS n > 0)"
                .into(),
            "10000",
        ),
    ] {
        refuses(&Folder::new(&query, ROWS), "run q.sql --input s=s.csv", &["q.sql", words]);
    }
    refuses(&Folder::new("", ""), "explain /dev/zero", &["/dev/zero", "at most"]);
}

#[test]
fn a_c_file_that_is_endless_or_unrolls_too_far() {
    let folder = Folder::new("INCLUDE '/dev/zero'; SELECT n FROM s;", ROWS);
    refuses(&folder, "explain q.sql", &["at most"]);
    let folder = Folder::new("INCLUDE 'f.c'; SELECT f(t) AS m FROM s;", ROWS);
    let loops = ["i", "j", "k"].map(|i| format!("for (int {i} = 0; {i} < 1000; {i}++)")).join(" ");
    folder.put("f.c", &format!("int f(int x) {{ {loops} x = x * x + 1; return x; }}"));
    refuses(&folder, "explain q.sql", &["f.c", "200000"]);
}

#[test]
fn an_endless_engine_file_or_line() {
    let folder = Folder::new("SELECT n FROM s;", ROWS);
    refuses(&folder, "explain q.sql --engine /dev/zero", &["/dev/zero", "at most"]);
    refuses(&folder, "run q.sql --input s=- < /dev/zero", &["line 1"]);
}
