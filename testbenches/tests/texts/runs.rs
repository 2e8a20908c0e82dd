//! Sessions and replays, with rows in flight and results that wait to be read.

use std::fmt::Write;
use std::ops::ControlFlow;

use weir::run::Run;
use weir::transport::Stalls;
use weir::{Engine, Query, Session, Workload};
use weir_files::{Destination, Location, OutputFile, Replay, Results, Source};
use weir_testbenches::harness::simulated;

use crate::id;

const STREAM: &str = "CREATE STREAM s (t INT, x VARCHAR, n INT, WATERMARK FOR t AS t);";

fn session(statements: &str) -> Session {
    Session::simulate(&Query::new(&format!("{STREAM} {statements}")), &Engine::SMALL).unwrap()
}

fn push(session: &mut Session, time: u64, text: u64, n: u64) {
    session.push("s", [&*time.to_string(), &id(text), &n.to_string()]).unwrap();
}

fn taken(session: &mut Session) -> Vec<String> {
    session.flush().unwrap();
    session.take().into_iter().map(|row| Vec::from_iter(row.cells.into_iter().flatten()).join(" ")).collect()
}

#[test]
fn a_session_is_flat_over_ten_times_the_rows() {
    let mut session = session("SELECT x FROM s WHERE n = 0;");
    let mut peaks = vec![];
    for rows in [0..40_000, 40_000..400_000] {
        for row in rows.clone() {
            push(&mut session, row, row, row % 4000);
            assert!(row % 10 > 0 || session.push("s", ["0", &id(row + (1 << 30)), "no number"]).is_err());
        }
        // A result that is not taken keeps its own text, and no other.
        assert_eq!(taken(&mut session), Vec::from_iter(rows.step_by(4000).map(id)));
        peaks.push(session.peak_long_texts());
    }
    assert!(peaks[1] < peaks[0] + 200, "{peaks:?}");
}

#[test]
fn keys_that_the_engine_frees_leave_the_host_too() {
    for select in [
        "SELECT x FROM s QUALIFY COUNT(*) OVER (PARTITION BY x ORDER BY t RANGE 50 PRECEDING) = 2 AND n = 9",
        "SELECT x FROM s MATCH_RECOGNIZE (PARTITION BY x ORDER BY t PATTERN (A B) WITHIN 50 DEFINE A AS n = 0, B AS n = 9)",
        "SELECT x FROM s MATCH_RECOGNIZE (PARTITION BY x ORDER BY t PATTERN (A B) DEFINE A AS n = 0, B AS n = 9)",
        "SELECT x FROM s [PARTITION BY x UNTIL n > 0] HAVING COUNT(*) = 2 AND MAX(n) = 9",
    ] {
        let query = Query::new(&format!("{STREAM} {select};"));
        let (mut session, mut peaks) = (Session::simulate(&query, &Engine::STANDARD).unwrap(), vec![]);
        for orders in [0..30_000, 30_000..100_000] {
            for order in orders.clone() {
                push(&mut session, order, order, 0);
                push(&mut session, order, order, if order % 5000 == 0 { 9 } else { 1 });
            }
            assert_eq!(taken(&mut session), Vec::from_iter(orders.step_by(5000).map(id)), "{select}");
            peaks.push(session.peak_long_texts());
        }
        assert!(peaks[1] < peaks[0] + 200, "{peaks:?}: {select}");
    }
}

#[test]
fn a_session_follows_its_changes() {
    let mut session = session("CREATE PARAMETER p VARCHAR DEFAULT ''; SELECT t FROM s WHERE x = p;");
    let mut time = 0;
    let mut pass = |session: &mut Session, rows: u64, then: u64| {
        (time..time + rows).for_each(|row| push(session, row, 100 + row, 0));
        time += rows;
        push(session, time, then, 1);
        taken(session)
    };
    assert!(pass(&mut session, 0, 1).is_empty() && pass(&mut session, 40_000, 2).is_empty());
    session.set("p", &id(2)).unwrap();
    assert_eq!(pass(&mut session, 40_000, 2), ["80000"]);

    let seen = "INSERT INTO seen SELECT x, ROW_NUMBER() OVER (PARTITION BY x ORDER BY t) AS r FROM s WHERE n = 1;";
    session.add(&Query::new(seen)).unwrap();
    assert_eq!(pass(&mut session, 0, 1), [format!("{} 1", id(1))]);
    assert_eq!(pass(&mut session, 40_000, 1), [format!("{} 2", id(1))]);

    session.drop_output("seen").unwrap();
    pass(&mut session, 40_000, 3);
    let peak = session.peak_long_texts();
    pass(&mut session, 40_000, 3);
    assert_eq!(session.peak_long_texts(), peak);
}

/// How far the threads are ahead and behind varies, so the peak is only bounded.
#[test]
fn a_replay_frees_what_it_has_written() {
    const ROWS: u64 = 400_000;
    let (folder, engine) = (tempfile::tempdir().unwrap(), Engine::SMALL);
    let (mut rows, mut expected) = ("t,x,n\n".to_owned(), "x,z\n".to_owned());
    for row in 0..ROWS {
        writeln!(rows, "{row},{},0", id(row)).unwrap();
        writeln!(expected, "{},{}", id(row), row.checked_sub(100).map_or(String::new(), id)).unwrap();
    }
    let [input, output] = ["s.csv", "result.csv"].map(|name| folder.path().join(name));
    std::fs::write(&input, rows).unwrap();
    let query = Query::new(&format!("{STREAM} SELECT x, LAG(x, 100) OVER (ORDER BY t) AS z FROM s;"));
    let mut transport = simulated(&engine, Stalls { share: 0.3, seed: 1 });
    for is_reference in [false, true] {
        let workload = Workload::compile(&query, &[], &engine).unwrap();
        let source = Source { stream: workload.streams()[0].clone(), location: Some(Location::new(&input)) };
        let columns = workload.plans[0].outputs[0].columns.clone();
        let mut replay = Replay::start(&[source], &workload.texts, false).unwrap();
        let destination = Destination::new(&columns, Location::new(&output));
        let mut results = Results::create(&[destination], &workload.texts, false).unwrap();
        let mut run = match is_reference {
            true => Run::reference(&workload),
            false => Run::load(&workload, workload.map(&engine).unwrap(), &mut transport).unwrap(),
        };
        assert!(run.replay(&mut replay, &mut results, |_| ControlFlow::Continue(())).unwrap().is_continue());
        OutputFile::commit(results.finish().unwrap()).unwrap();
        assert!(std::fs::read_to_string(&output).unwrap() == expected);
        let peak = workload.texts.dictionary().peak();
        assert!(peak < 110_000, "{peak}");
    }
}
