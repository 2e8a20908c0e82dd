//! Queries that join a running one, stored queries, and parameters set from outside.

use std::io;
use std::path::Path;

use weir_sql::{Diagnostic, Plan, compile_added, compile_stored, compile_with, share_link};

use crate::{plan, run};

fn add(running: &Plan, query: &str) -> Result<Plan, Diagnostic> {
    compile_added(Path::new("added.sql"), query, running, &mut |_| Err(io::ErrorKind::NotFound.into()))
}

#[test]
fn both_queries_read_the_same_rows() {
    let running = plan("CREATE PARAMETER p INT DEFAULT 2; SELECT d FROM s");
    let added =
        add(&running, "CREATE STREAM s (t, WATERMARK FOR t AS t); INSERT INTO more SELECT a * p FROM s").unwrap();
    let mut plans = [running, added];
    share_link(&mut plans);
    assert!(plans.iter().all(|plan| plan.streams[0].used == [0, 2, 3]));
    assert_eq!(plans.map(|plan| run(&plan, "s 1,A,5,1.25")), ["1.25", "10"]);
}

#[test]
fn an_added_query_must_agree_with_the_running_one() {
    let running = plan("CREATE PARAMETER p INT DEFAULT 2; SELECT v FROM x");
    for (query, cause) in [
        ("CREATE STREAM s (a INT)", "must be BIGINT"),
        ("CREATE STREAM s (t INT, WATERMARK FOR t AS t - 1)", "another time column or delay"),
        ("CREATE PARAMETER p INT DEFAULT 3", "another type or default"),
        ("SELECT LAG(v) OVER (ORDER BY ts) FROM x", "not the time column"),
    ] {
        let error = add(&running, query).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_stored_query_needs_no_disk() {
    let query = "\u{feff}CREATE STREAM s (a INT); INCLUDE 'f.c'; SELECT a FROM s";
    let plan = compile_with(Path::new("folder/query.sql"), query, 32, &mut |path| {
        assert_eq!(path, Path::new("folder/f.c"));
        Ok("int f(int x) { return x; }".to_owned())
    });
    let sources = plan.unwrap().sources;
    assert_eq!(compile_stored(&sources, 32, None).unwrap().sources, sources);
}

#[test]
fn a_parameter_is_read_from_text() {
    let mut plan =
        plan("CREATE PARAMETER p DECIMAL(4,2) DEFAULT 1; CREATE PARAMETER q CHAR(2) DEFAULT 'A'; SELECT p FROM s");
    let mut parse =
        |index: usize, text| plan.parameters[index].parse(text, 64, &mut plan.dictionary).map_err(|e| e.to_string());
    assert_eq!(parse(0, "-1.005"), Ok(Some(-101)));
    assert_eq!(parse(0, "null"), Ok(None));
    assert_eq!(parse(1, "'AB'"), Ok(Some(0x4142)));
    assert_eq!(parse(0, "1,5").unwrap_err(), "the parameter `p` must be a number, not `1,5`");
    assert!(parse(0, "100").unwrap_err().contains("DECIMAL(4,2)"));
    assert!(parse(1, "ABC").unwrap_err().contains("2 characters"));
}
