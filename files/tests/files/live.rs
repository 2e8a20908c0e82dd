use std::io::{BufRead, BufReader, Write};

use super::*;

#[test]
fn rows_come_as_they_arrive_and_half_a_row_is_an_error() {
    let (fixture, (listener, address)) = (Fixture::new(64), listen());
    let mut replay = fixture.replay(&[(&integers(), &address)], false).unwrap();
    let mut peer = listener.accept().unwrap().0;
    assert_eq!((replay.is_live(), replay.receive(Duration::ZERO)), (true, Ok(Next::Waiting)));
    peer.write_all(b"x\r\n1\r\n2").unwrap();
    let Ok(Next::Rows(rows)) = replay.receive(TIMEOUT) else { panic!("no rows came") };
    assert_eq!(rows.iter().collect::<Vec<_>>(), [(0, &[Some(1)][..])]);
    drop(peer);
    assert_names(&replay.receive(TIMEOUT).unwrap_err().to_string(), &[&address, "line 3", "mid-row"]);
}

#[test]
fn one_program_may_feed_named_pipes_in_any_order() {
    let (fixture, stream) = (Fixture::new(64), integers());
    ["a", "b"].into_iter().for_each(|name| fixture.make_pipe(name));
    let mut replay = fixture.replay(&[(&stream, "a"), (&stream, "b")], false).unwrap();
    fixture.put("b", "x\n2\n");
    fixture.put("a", "x\n1\n3");
    assert_eq!(collect(&mut replay), (vec![(0, vec![Some(1)]), (1, vec![Some(2)]), (0, vec![Some(3)])], None));
}

#[test]
fn results_reach_a_connection_when_flushed_and_its_closing_is_noticed() {
    let (fixture, (listener, address)) = (Fixture::new(64), listen());
    let mut results = fixture.results(&integers(), &address).unwrap();
    let peer = BufReader::new(listener.accept().unwrap().0);
    results.push(0, &[Some(7)]);
    results.flush();
    assert_eq!(peer.lines().take(2).map(Result::unwrap).collect::<Vec<_>>(), ["x", "7"]);
    while results.check().map_err(|error| assert_eq!(error, Error::Closed(address.clone()))).is_ok() {
        results.push(0, &[Some(8)]);
        results.flush();
    }
}

/// A replay of a connection that has sent `text`, and stays open.
fn open_feed(stream: &Stream, text: &str) -> (Replay, std::net::TcpStream) {
    let (listener, address) = listen();
    let replay = Fixture::new(64).replay(&[(stream, &address)], false).unwrap();
    let mut peer = listener.accept().unwrap().0;
    peer.write_all(text.as_bytes()).unwrap();
    (replay, peer)
}

fn early_warning(replay: &Replay) -> String {
    let (sender, warnings) = std::sync::mpsc::channel();
    replay.on_early_warning(move |warning| drop(sender.send(warning)));
    warnings.recv_timeout(TIMEOUT).unwrap()
}

#[test]
fn a_wrong_header_is_an_error_while_the_feed_is_open() {
    let stream = stream(&[("t", Type::Int), ("price", MONEY)], &[]);
    for (mut replay, _peer) in ["t,prize\n", "a,b\n1,2\n", "1;2\n3;4\n"].map(|text| open_feed(&stream, text)) {
        assert_names(&replay.receive(TIMEOUT).unwrap_err().to_string(), &["line 1", "lacks", "price"]);
    }
}

#[test]
fn a_wrong_header_is_found_while_another_feed_is_silent() {
    let (fixture, (_silent, address)) = (Fixture::new(64), listen());
    fixture.put("b.csv", "y\n1\n");
    let mut replay = fixture.replay(&[(&integers(), &address), (&integers(), "b.csv")], false).unwrap();
    assert_names(&replay.receive(TIMEOUT).unwrap_err().to_string(), &["b.csv", "lacks x"]);
}

#[test]
fn a_header_may_come_long_after_a_title() {
    let (mut replay, mut peer) = open_feed(&integers(), "Welcome\n");
    assert_names(&early_warning(&replay), &["waiting for a header", "Welcome"]);
    peer.write_all(b"x,y\n0,0\n").unwrap();
    drop(peer);
    assert_eq!(collect(&mut replay), (count_to(1), None));
}

#[test]
fn a_misspelt_key_is_reported_while_the_feed_is_open() {
    let stream = stream(&[("price", MONEY)], &[("format", "jsonl")]);
    let (replay, _peer) = open_feed(&stream, "{\"prize\":1}\n");
    assert_names(&early_warning(&replay), &["key price"]);
    assert_names(&replay.warnings()[0], &["key price"]);
}

#[test]
fn the_objects_of_an_array_come_as_they_arrive() {
    let (mut replay, _peer) = open_feed(&stream(&[("x", Type::Int)], &[("format", "json")]), "[{\"x\":1},{\"x\"");
    assert!(matches!(replay.receive(TIMEOUT), Ok(Next::Rows(rows)) if rows.len() == 1));
}
