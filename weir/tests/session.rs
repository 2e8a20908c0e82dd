//! The session, on the simulator.

use weir::{Engine, Full, Query, Session};

const STREAM: &str = "CREATE STREAM s (t INT, name VARCHAR, n BIGINT, WATERMARK FOR t AS t);";
const TINY: &str = "base = 'small'\nlanes = 2\ncolumns = 3\nrow_words = 6\npatterns = 0\nsorters = 0\nkeys = 16\n";

/// The results so far, each as `output:cell`.
fn taken(session: &mut Session) -> Vec<String> {
    let text = |row: weir::Row| format!("{}:{}", row.output, row.cells[0].as_deref().unwrap_or("NULL"));
    session.take().into_iter().map(text).collect()
}

#[track_caller]
fn refused(outcome: weir::Result<()>, words: &str) {
    let said = format!("{:#}", outcome.unwrap_err());
    assert!(said.contains(words), "{said}");
}

#[test]
fn a_lookup_table_comes_first_and_has_each_key_once() {
    let query = "CREATE TABLE r (name VARCHAR PRIMARY KEY, w INT); SELECT w FROM s LEFT JOIN r USING (name)";
    let mut session = Session::simulate(&Query::new(&format!("{STREAM} {query}")), &Engine::STANDARD).unwrap();
    session.push("r", ["a long name", "1"]).unwrap();
    session.push("r", ["b", "2"]).unwrap();
    refused(session.push("r", ["a long name", "3"]), "rows 1 and 3");
    for name in ["a long name", "c", "b"] {
        session.push("s", ["1", name, "0"]).unwrap();
    }
    refused(session.push("r", ["c", "4"]), "must come before");
    session.flush().unwrap();
    assert_eq!(taken(&mut session), ["result:1", "result:NULL", "result:2"]);
}

#[test]
fn refusals_leave_the_rest_running_with_its_state() {
    let engine: Engine = TINY.parse().unwrap();
    let total = "INSERT INTO total SELECT SUM(n) OVER (ORDER BY t ROWS UNBOUNDED PRECEDING) AS m FROM s;";
    let mut session = Session::simulate(&Query::new(&format!("{STREAM} {total}")), &engine).unwrap();
    session.push("s", ["1", "a long name", "10"]).unwrap();

    refused(session.add(&Query::new("SELECT n / t AS a, t / n AS b FROM s WHERE name = 'never used';")), "too large");
    refused(session.add(&Query::new("SELECT m FROM s;")), "query:1:8");
    refused(session.add(&Query::new("CREATE STREAM u (a INT); SELECT a FROM u;")), "every stream");
    refused(session.add(&Query::new(total)), "total is taken");
    refused(session.push("s", ["2", "b"]), "must have 3 cells, not 2");
    refused(session.push("s", ["2", "b", "many"]), "column n must be a number");
    refused(session.set("k", "1"), "no parameter named k");
    refused(session.drop_output("result"), "no output named result");
    session.push("s", [Some("2"), None, Some("5")]).unwrap();
    session.flush().unwrap();
    assert_eq!(taken(&mut session), ["total:10", "total:15"]);

    session.drop_output("total").unwrap();
    let names = "CREATE PARAMETER k VARCHAR DEFAULT 'another long name';
                 INSERT INTO total SELECT name FROM s WHERE name <> k;";
    session.add(&Query::new(names)).unwrap();
    for name in ["a long name", "another long name"] {
        session.push("s", ["3", name, "1"]).unwrap();
    }
    session.set("k", "a long name").unwrap();
    for name in ["a long name", "yet another"] {
        session.push("s", ["4", name, "1"]).unwrap();
    }
    session.finish().unwrap();
    assert_eq!(taken(&mut session), ["total:a long name", "total:yet another"]);
    refused(session.push("s", ["5", "c", "1"]), "the input has ended");
}

#[test]
fn an_error_ends_the_session_and_keeps_the_rows_before_it() {
    let engine: Engine = TINY.parse().unwrap();
    let query = Query::new(&format!("{STREAM} SELECT ROW_NUMBER() OVER (PARTITION BY n ORDER BY t) AS m FROM s;"));
    let mut session = Session::simulate(&query, &engine).unwrap();
    for _ in 0..2 {
        (0..17).for_each(|n| session.push("s", ["1", "a", n.to_string().as_str()]).unwrap());
        assert_eq!(session.flush().unwrap_err().downcast_ref::<Full>().unwrap().parameter, "keys");
        refused(session.drop_output("result"), "ran out of keys");
        assert_eq!(taken(&mut session), ["result:1"; 16]);
        session = session.reload(&query).unwrap();
    }
}

#[test]
fn a_flush_waits_for_results_however_long_the_engine_is_silent() {
    let engine: Engine = format!("{TINY}joins = 1\ncompare_lanes = 2\njoin_window = 2048").parse().unwrap();
    let join = "SELECT a.t FROM s a [ROWS 1000] JOIN s b [ROWS 1000] ON a.n + b.n * a.n > 5";
    let mut session = Session::simulate(&Query::new(&format!("{STREAM} {join}")), &engine).unwrap();
    (0..300).for_each(|_| session.push("s", ["1", "a", "0"]).unwrap());
    session.push("s", ["2", "a", "3"]).unwrap();
    session.flush().unwrap();
    assert_eq!(taken(&mut session), ["result:2"]);

    let cycles = |session: &Session| session.statistics().hardware.unwrap().cycles;
    let before = cycles(&session);
    session.flush().unwrap();
    assert!(cycles(&session) - before < 100, "an idle engine must answer at once");
}

#[test]
fn a_session_moves_between_threads() {
    let query = Query::new(&format!("{STREAM} SELECT SUM(n) OVER (ORDER BY t ROWS UNBOUNDED PRECEDING) AS m FROM s"));
    let mut session = Session::simulate(&query, &TINY.parse().unwrap()).unwrap();
    for _ in 0..3 {
        let step = move || {
            (0..5000).for_each(|_| session.push("s", ["1", "a", "2"]).unwrap());
            session
        };
        session = std::thread::spawn(step).join().unwrap();
    }
    session.finish().unwrap();
    assert_eq!(taken(&mut session).last().unwrap(), "result:30000");
}

#[test]
fn the_manual_shows_the_example_program() {
    let read = |path: &str| std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert!(read("../docs/library.md").contains(read("examples/large_trades.rs").split_once("\n\n").unwrap().1));
}
