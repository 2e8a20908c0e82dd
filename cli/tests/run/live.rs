use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Child, ChildStdin};

use super::*;

fn next_lines(from: impl Read, count: usize) -> Vec<String> {
    BufReader::new(from).lines().take(count).map(Result::unwrap).collect()
}

/// Starts a run on standard input, and waits for the result of one row. The input stays open.
fn start(desk: &Desk, flags: &str) -> (Child, ChildStdin) {
    let mut child = desk.command(&format!("--input s=- {flags}")).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"t,name,n\n1,a,10\n").unwrap();
    assert_eq!(next_lines(child.stdout.as_mut().unwrap(), 2), ["n", "10"]);
    (child, input)
}

#[test]
fn a_signal_ends_the_run_and_leaves_no_file() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let desk = Desk::new("SELECT n FROM s; INSERT INTO kept SELECT t FROM s;", "");
        let (child, _input) = start(&desk, "--output kept=out.csv --stats stats.json");
        assert!(Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id())).status().unwrap().success());
        ended(child.wait_with_output().unwrap(), status, &["interrupted"]);
        assert_eq!(desk.count_files(), 2);
    }
}

#[test]
fn a_closed_pipe_ends_even_an_idle_run() {
    let desk = Desk::new("SELECT n FROM s; INSERT INTO kept SELECT t FROM s;", "");
    let (mut child, _input) = start(&desk, "--output kept=out.csv");
    child.stdout = None;
    ended(child.wait_with_output().unwrap(), 1, &["standard output was closed"]);
    assert_eq!(desk.count_files(), 2);
}

#[test]
fn rows_flow_from_one_connection_to_another() {
    let desk = Desk::new("SELECT n FROM s;", "");
    for (last, status, words) in
        [("2,b,20\n", 0, "2 rows in"), ("2,b,2", 1, "line 3: the connection closed in mid-row")]
    {
        let [source, sink] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let (from, to) = (source.local_addr().unwrap(), sink.local_addr().unwrap());
        let child = desk.command(&format!("--input s=tcp://{from} --output result=tcp://{to}")).spawn().unwrap();
        let (mut source, sink) = (source.accept().unwrap().0, sink.accept().unwrap().0);
        source.write_all(b"t,name,n\n1,a,10\n").unwrap();
        assert_eq!(next_lines(&sink, 2), ["n", "10"]);
        source.write_all(last.as_bytes()).unwrap();
        drop(source);
        ended(child.wait_with_output().unwrap(), status, &[words]);
        assert_eq!(next_lines(&sink, 9), ["20"][..usize::from(status == 0)]);
    }
}
