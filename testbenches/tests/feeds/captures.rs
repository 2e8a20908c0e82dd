//! Captures and files of messages, as they are saved and as they are damaged.

use std::time::Duration;

use fastrand::Rng;
use weir::{Engine, Query, Workload};
use weir_files::{Location, Next, Replay, Source, cells};
use weir_sql::Framing;

use crate::traffic::{Headers, mangle, payload};

/// The rows of each stream as text, up to any error.
fn read(streams: &str, engine: &Engine, bytes: &[u8]) -> (Vec<String>, Option<String>) {
    let (file, query) = (tempfile::NamedTempFile::new().unwrap(), Query::new(&format!("{streams}; SELECT * FROM s;")));
    std::fs::write(&file, bytes).unwrap();
    let mut workload = Workload::compile(&query, &[], engine).unwrap();
    workload.carry_all_columns();
    let source =
        |stream: &weir_sql::Stream| Source { stream: stream.clone(), location: Some(Location::new(file.path())) };
    let mut replay =
        Replay::start(&Vec::from_iter(workload.streams().iter().map(source)), &workload.texts, false).unwrap();
    let mut rows = vec![];
    loop {
        match replay.receive(Duration::MAX) {
            Ok(Next::Rows(batch)) => rows.extend(batch.iter().map(|(stream, row)| {
                let cells = cells(&workload.streams()[stream].columns, row, &workload.texts);
                cells.into_iter().map(|cell| cell.unwrap_or("NULL".to_owned())).collect::<Vec<_>>().join(",")
            })),
            other => return (rows, other.err().map(|error| error.to_string())),
        }
    }
}

const STREAM: &str = "CREATE STREAM s (n INT) WITH ('format' = 'binary', 'framing' = 'moldudp64', 'layout' = 'n 1:1')";

fn frames() -> Vec<Vec<u8>> {
    frames_with(Headers::default())
}

fn frames_with(headers: Headers) -> Vec<Vec<u8>> {
    let frame = |n: u8| headers.round(&payload(Framing::MoldUdp64, 1, n.into(), &[vec![b'A', n]]));
    (1..=5).map(frame).collect()
}

fn pcap(frames: &[Vec<u8>], magic: u32, link: u32, word: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let version = if word(1)[0] == 1 { 0x4_0002 } else { 0x2_0004 };
    let packet =
        |frame: &Vec<u8>| [&[0, 0, frame.len() as u32, frame.len() as u32].map(word).concat()[..], frame].concat();
    [[magic, version, 0, 0, 65535, link].map(word).concat(), frames.iter().flat_map(packet).collect()].concat()
}

fn pcapng(frames: &[Vec<u8>]) -> Vec<u8> {
    let block = |kind: u32, words: &[u32], data: &[u8]| {
        let length = 12 + 4 * words.len() + data.len().next_multiple_of(4);
        let mut bytes: Vec<u8> =
            [kind, length as u32].iter().chain(words).flat_map(|word| word.to_le_bytes()).collect();
        bytes.extend(data);
        bytes.resize(length - 4, 0);
        [bytes, (length as u32).to_le_bytes().to_vec()].concat()
    };
    let packets = frames.iter().flat_map(|frame| block(6, &[0, 0, 0, frame.len() as u32, frame.len() as u32], frame));
    [
        block(0x0a0d_0d0a, &[0x1a2b_3c4d, 1, !0, !0], &[]),
        block(1, &[1, 65535], &[]),
        block(0x7777, &[5], &[]),
        packets.collect(),
    ]
    .concat()
}

#[test]
fn every_kind_of_capture_gives_the_same_rows() {
    let behind = |header: &[u8]| frames().iter().map(|frame| [header, &frame[14..]].concat()).collect::<Vec<_>>();
    let (little, usual) = (u32::to_le_bytes, 0xa1b2_c3d4);
    for capture in [
        pcap(&frames(), usual, 1, little),
        pcap(&frames(), 0xa1b2_3c4d, 1, u32::to_be_bytes),
        pcap(&behind(&[&[0; 14][..], &[8, 0]].concat()), usual, 113, little),
        pcap(&behind(&[&[8, 0][..], &[0; 18]].concat()), usual, 276, little),
        pcap(&behind(&[]), usual, 101, little),
        pcap(&behind(&[2, 0, 0, 0]), usual, 0, little),
        pcapng(&frames()),
        [pcapng(&frames()[..2]), pcapng(&frames()[1..])].concat(),
    ] {
        assert_eq!(
            read(STREAM, &Engine::PAPER, &capture),
            (["1", "2", "3", "4", "5"].map(str::to_owned).to_vec(), None)
        );
    }
}

#[test]
fn a_cut_off_file_is_an_error_after_its_whole_rows() {
    let messages = (1..=5).flat_map(|n| [0, 2, b'A', n]).collect();
    let of_messages = STREAM.replace("moldudp64", "length");
    for (stream, bytes, place) in [
        (STREAM, pcap(&frames(), 0xa1b2_c3d4, 1, u32::to_le_bytes), "packet 5"),
        (STREAM, pcapng(&frames()), "packet 5"),
        (&of_messages, messages, "message 5"),
    ] {
        for missing in 1..4 {
            let (rows, error) = read(stream, &Engine::PAPER, &bytes[..bytes.len() - missing]);
            assert!(
                rows.len() == 4 && error.as_ref().unwrap().ends_with(&format!("{place}: it is cut off")),
                "{error:?}"
            );
        }
    }
    let mut snapped = pcap(&frames(), 0xa1b2_c3d4, 1, u32::to_le_bytes);
    snapped[36] += 1;
    assert!(
        read(STREAM, &Engine::PAPER, &snapped).1.unwrap().contains("packet 1: the capture has only 66 of its 67 bytes")
    );
}

#[test]
fn a_mangled_capture_gives_some_of_its_rows_in_order_and_no_other() {
    let (random, frames) =
        (&mut Rng::with_seed(3), frames_with(Headers { has_udp_checksum: true, ..Headers::default() }));
    let mut errors = 0;
    for round in 0..1500 {
        let mut bytes = if round % 2 == 0 { pcapng(&frames) } else { pcap(&frames, 0xa1b2_c3d4, 1, u32::to_le_bytes) };
        mangle(&mut bytes, random);
        let (rows, error) = read(STREAM, &Engine::PAPER, &bytes);
        assert!("12345".contains(&rows.concat()), "round {round}: {rows:?}");
        assert!(error.as_ref().is_none_or(|error| error.contains("packet")), "round {round}: {error:?}");
        errors += usize::from(error.is_some());
    }
    assert!((300..1400).contains(&errors), "{errors}");
}

#[test]
fn the_host_finishes_long_text_doubles_and_wide_decimals() {
    let stream = "CREATE STREAM s (name VARCHAR, x DOUBLE, y DOUBLE, big DECIMAL(30,2), day DATE, b BOOLEAN)
        WITH ('format' = 'binary', 'layout' = 'name 0:12, x 12:4, y 16:8, big 24:12s, day 36:2, b 38:1')";
    let message = |y: f64| {
        let big = &(-10_i128.pow(25)).to_be_bytes()[4..];
        [&[0, 39][..], b"a long name ", &1.5_f32.to_be_bytes(), &y.to_be_bytes(), big, &[0, 31, 1]].concat()
    };
    let (rows, error) = read(stream, &Engine::MEDIUM, &[-0.1, f64::NAN, f64::INFINITY].map(message).concat());
    let row = |y| format!("a long name,1.5,{y},-100000000000000000000000.00,1970-02-01,true");
    assert_eq!(rows, ["-0.1", "NULL"].map(row));
    assert!(error.unwrap().contains("message 3: column y of stream s must be finite"));
}

#[test]
fn streams_that_share_a_file_keep_its_order_whatever_their_times() {
    let stream = |name: &str, first: char| {
        format!(
            "CREATE STREAM {name} (t INT, WATERMARK FOR t AS t) WITH ('format' = 'binary', 'message' = '{first}', 'layout' = 't 1:1')"
        )
    };
    let bytes = [(b'B', 5), (b'A', 1), (b'C', 9), (b'B', 6), (b'A', 2)].map(|(first, t)| [0, 2, first, t]).concat();
    assert_eq!(read(&[stream("s", 'A'), stream("r", 'B')].join(";"), &Engine::PAPER, &bytes).0, ["5", "1", "6", "2"]);
}
