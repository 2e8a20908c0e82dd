//! What comes out while the input stays open.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::*;

const BACKENDS: [&str; 2] = ["--backend reference", "--backend sim"];

/// A query whose result time alone makes certain, and that result for key `a`'s lone row at second 0.
const DUE_AFTER_A_SECOND: [(&str, &str); 3] = [
    (
        "SELECT k, COUNT(*) FROM TABLE(SESSION(TABLE e PARTITION BY k, DESCRIPTOR(ts), INTERVAL '1' SECOND))
         GROUP BY k, window_start, window_end",
        "a,1",
    ),
    (
        "SELECT o.k, f.n FROM (SELECT * FROM e WHERE n = 1) o LEFT JOIN (SELECT * FROM e WHERE n = 2) f
         ON o.k = f.k AND f.ts BETWEEN o.ts AND o.ts + INTERVAL '1' SECOND",
        "a,",
    ),
    (
        "SELECT * FROM e MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES COUNT(*) AS c
         PATTERN (A B?) WITHIN INTERVAL '1' SECOND DEFINE A AS n = 1, B AS n = 2)",
        "a,1",
    ),
];

fn declared(name: &str, options: &str) -> String {
    format!("CREATE STREAM {name} (ts TIMESTAMP(3), k VARCHAR, n INT, WATERMARK FOR ts AS ts) {options};")
}

struct Lines(Receiver<String>);

impl Lines {
    fn of(pipe: impl Read + Send + 'static) -> Self {
        let (sender, lines) = channel();
        std::thread::spawn(move || BufReader::new(pipe).lines().try_for_each(|line| sender.send(line.unwrap())));
        Self(lines)
    }

    /// The wait only keeps a failure from hanging.
    #[track_caller]
    fn next(&self) -> String {
        self.0.recv_timeout(Duration::from_secs(300)).expect("a line")
    }
}

/// A run whose standard input has had `rows`, and stays open.
fn start(folder: &Folder, flags: &str, rows: &str) -> (Child, Lines) {
    let mut child = folder.weir(&format!("run q.sql --input e=- {flags}")).spawn().unwrap();
    write!(child.stdin.as_mut().unwrap(), "ts,k,n\n{rows}").unwrap();
    let lines = Lines::of(child.stdout.take().unwrap());
    (child, lines)
}

fn assert_due(options: &str, rows: &str) {
    for (query, result) in DUE_AFTER_A_SECOND {
        let folder = Folder::new(&format!("{} {query}", declared("e", options)), "");
        for backend in BACKENDS {
            let (child, lines) = start(&folder, backend, rows);
            assert_eq!([lines.next(), lines.next()][1], result, "{backend}: {query}");
            ended(child.wait_with_output().unwrap(), 0, &[]);
        }
    }
}

#[test]
fn a_row_of_another_key_brings_what_is_due() {
    assert_due("", "2026-01-05 00:00:00,a,1\n2026-01-05 00:00:01.001,b,0\n");
}

#[test]
fn the_wall_clock_brings_what_is_due_on_an_idle_input() {
    assert_due("WITH ('idle-timeout' = '100 ms')", "2026-01-05 00:00:00,a,1\n");
}

#[test]
fn an_idle_input_holds_up_no_other_and_may_come_back() {
    let query = "SELECT ts, n FROM e UNION ALL SELECT ts, n FROM f ORDER BY ts";
    let streams = ["e", "f"].map(|name| declared(name, "WITH ('idle-timeout' = '100 ms')")).concat();
    let folder = Folder::new(&(streams + query), "");
    for backend in BACKENDS {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let flags = format!("{backend} --input f=tcp://{}", listener.local_addr().unwrap());
        // The rows are days apart, so that the wall clock makes none of them late.
        let (mut child, lines) = start(&folder, &flags, "2026-01-05 00:00:00,a,1\n");
        let mut other = listener.accept().unwrap().0;
        assert_eq!([lines.next(), lines.next()], ["ts,n", "2026-01-05 00:00:00.000,1"]);
        other.write_all(b"ts,k,n\n2026-01-06 00:00:00,a,2\n").unwrap();
        assert_eq!(lines.next(), "2026-01-06 00:00:00.000,2");
        writeln!(child.stdin.as_mut().unwrap(), "2026-01-07 00:00:00,a,3").unwrap();
        assert_eq!(lines.next(), "2026-01-07 00:00:00.000,3");
        drop(other);
        ended(child.wait_with_output().unwrap(), 0, &["3 rows in"]);
    }
}

#[test]
fn results_that_wait_for_the_end_are_announced_at_once() {
    let query = "SELECT k, SUM(n) AS total FROM e GROUP BY k";
    let (folder, rows) = (Folder::new(&(declared("e", "") + query), ""), "2026-01-05 00:00:00,a,1\n");
    let (mut child, lines) = start(&folder, BACKENDS[0], rows);
    let said = Lines::of(child.stderr.take().unwrap());
    let warning = said.next();
    assert!(warning.contains("until the input ends") && warning.contains("EMIT CHANGES"), "{warning}");
    assert!(child.wait().unwrap().success());
    assert_eq!([lines.next(), lines.next()], ["k,total", "a,1"]);

    folder.put("q.sql", &format!("{} {query} EMIT CHANGES", declared("e", "")));
    let (child, lines) = start(&folder, BACKENDS[0], &rows.repeat(2));
    assert_eq!([lines.next(), lines.next(), lines.next()], ["k,total", "a,1", "a,2"]);
    let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(!said.contains("warning"), "{said}");
}
