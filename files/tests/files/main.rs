//! The readers and writers, through their public interface.

mod cells;
mod compression;
mod connections;
mod delimited;
mod hints;
mod json;
mod live;
mod parquet_files;
mod partial;
mod reading;
mod replay;
mod round_trip;
mod writing;

use std::net::TcpListener;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use weir_files::{Destination, Error, Location, Next, OutputFile, Replay, Results, Source, Texts};
use weir_sql::{Column, Dictionary, Span, Stream, Type, Word};

const TEXT: Type = Type::Text { length: None };
const MONEY: Type = Type::Decimal { precision: 10, scale: 2 };
const MILLIS: Type = Type::Timestamp { precision: 3 };
const TIMEOUT: Duration = Duration::from_secs(60);

type Row = (usize, Vec<Word>);

/// A stream with every column used.
fn stream(columns: &[(&str, Type)], options: &[(&str, &str)]) -> Stream {
    Stream {
        view: vec![],
        computed: vec![],
        is_table: false,
        key: vec![],
        name: "s".to_owned(),
        columns: columns.iter().map(|&(name, ty)| Column::new(name, ty)).collect(),
        time: None,
        delay: 0,
        options: options.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect(),
        read: true,
        used: (0..columns.len()).collect(),
        span: Span::default(),
    }
}

/// The rows up to the end or the first error.
fn collect(replay: &mut Replay) -> (Vec<Row>, Option<String>) {
    let mut all = vec![];
    loop {
        match replay.receive(TIMEOUT) {
            Ok(Next::Rows(rows)) => all.extend(rows.iter().map(|(stream, row)| (stream, row.to_vec()))),
            Ok(Next::End) => return (all, None),
            Ok(Next::Waiting | Next::Tick { .. }) => panic!("the replay hangs"),
            Err(error) => return (all, Some(error.to_string())),
        }
    }
}

#[track_caller]
fn assert_names(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} must name {words:?}");
}

/// A file's rows as clean CSV, without the header.
fn clean(stream: &Stream, name: &str, bytes: impl AsRef<[u8]>) -> Result<String, String> {
    Fixture::new(64).clean(stream, name, bytes)
}

fn warnings(stream: &Stream, name: &str, text: &str) -> Vec<String> {
    let fixture = Fixture::new(64);
    fixture.put(name, text);
    let mut replay = fixture.replay(&[(stream, name)], false).unwrap();
    assert_eq!(collect(&mut replay).1, None);
    replay.warnings()
}

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", listener.local_addr().unwrap());
    (listener, address)
}

/// A stream of one column, `x`.
fn integers() -> Stream {
    stream(&[("x", Type::Int)], &[])
}

fn count_to(end: i64) -> Vec<Row> {
    (0..end).map(|x| (0, vec![Some(x)])).collect()
}

struct Fixture {
    directory: TempDir,
    texts: Texts,
}

impl Fixture {
    fn new(word_bits: u32) -> Self {
        Self { directory: TempDir::new().unwrap(), texts: Texts::new(Dictionary::new(word_bits), word_bits) }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn make_pipe(&self, name: &str) {
        assert!(std::process::Command::new("mkfifo").arg(self.path(name)).status().unwrap().success());
    }

    fn get(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = self.directory.path().read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn replay(&self, streams: &[(&Stream, &str)], sort: bool) -> Result<Replay, Error> {
        let source = |&(stream, name): &(&Stream, &str)| Source {
            stream: stream.clone(),
            location: Some(Location::new(name).relative_to(self.directory.path())),
        };
        Replay::start(&streams.iter().map(source).collect::<Vec<_>>(), &self.texts, sort)
    }

    fn results(&self, stream: &Stream, name: &str) -> Result<Results, Error> {
        self.outputs(stream, &[name], false)
    }

    fn outputs(&self, stream: &Stream, names: &[&str], is_live: bool) -> Result<Results, Error> {
        let destination =
            |name| Destination::new(&stream.columns, Location::new(name).relative_to(self.directory.path()));
        Results::create(&names.iter().map(destination).collect::<Vec<_>>(), &self.texts, is_live)
    }

    fn write(&self, stream: &Stream, name: &str, rows: &[Row]) -> Result<(), Error> {
        let mut results = self.results(stream, name)?;
        rows.iter().for_each(|(_, row)| results.push(0, row));
        OutputFile::commit(results.finish()?)
    }

    fn read(&self, stream: &Stream, name: &str) -> Result<Vec<Row>, String> {
        let (rows, error) = collect(&mut self.replay(&[(stream, name)], false).map_err(|error| error.to_string())?);
        error.map_or(Ok(rows), Err)
    }

    /// A file's rows as clean CSV, without the header.
    fn clean(&self, stream: &Stream, name: &str, bytes: impl AsRef<[u8]>) -> Result<String, String> {
        self.put(name, bytes);
        self.write(stream, "clean.csv", &self.read(stream, name)?).unwrap();
        Ok(self.get("clean.csv").split_once('\n').unwrap().1.to_owned())
    }
}
