//! Rows a second in each format, beside `csv-core` alone cutting the same CSV file into cells.
//! Run with `cargo bench -p weir-files`.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use weir_files::{Destination, Location, Next, Replay, Results, Source, Texts};
use weir_sql::{Column, Dictionary, Span, Stream, Type};

const ROWS: usize = 2_000_000;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Millions of rows a second, at the best of five tries.
fn rate(mut work: impl FnMut() -> Outcome<usize>) -> Outcome<f64> {
    (0..5).try_fold(0.0, |best: f64, _| {
        let started = Instant::now();
        assert_eq!(work()?, ROWS);
        Ok(best.max(ROWS as f64 / started.elapsed().as_secs_f64() / 1e6))
    })
}

fn trades() -> Stream {
    let (ts, symbol) = (Type::Timestamp { precision: 3 }, Type::Text { length: None });
    let types = [
        ("ts", ts),
        ("symbol", symbol),
        ("price", Type::Decimal { precision: 10, scale: 4 }),
        ("volume", Type::BigInt),
    ];
    let columns = types.map(|(name, ty)| Column::new(name, ty)).to_vec();
    let (name, used, span) = ("trades".to_owned(), (0..4).collect(), Span::default());
    Stream {
        name,
        columns,
        view: vec![],
        computed: vec![],
        is_table: false,
        key: vec![],
        time: Some(0),
        delay: 0,
        options: Default::default(),
        read: true,
        used,
        span,
    }
}

fn write(path: &Path, texts: &Texts) -> Outcome<Vec<weir_files::OutputFile>> {
    let mut results = Results::create(&[Destination::new(&trades().columns, Location::new(path))], texts, false)?;
    let symbols = ["IBM", "AAPL", "MSFT", "F"].map(|symbol| texts.dictionary().encode(symbol));
    let mut random = fastrand::Rng::with_seed(1);
    for row in 0..ROWS as i64 {
        let (time, symbol) = (1_700_000_000_000 + 7 * row, symbols[random.usize(..4)]);
        results.push(0, &[time, symbol, random.i64(100_000..2_000_000), random.i64(1..5000)].map(Some));
    }
    Ok(results.finish()?)
}

fn read(path: &Path, texts: &Texts) -> Outcome<usize> {
    let mut replay = Replay::start(&[Source { stream: trades(), location: Some(Location::new(path)) }], texts, false)?;
    let mut count = 0;
    while let Next::Rows(rows) = replay.receive(Duration::from_secs(60))? {
        count += rows.len();
    }
    Ok(count)
}

fn peer(path: &Path) -> Outcome<usize> {
    let (text, mut reader, mut count) = (std::fs::read(path)?, csv_core::Reader::new(), 0);
    let (mut rest, mut cells, mut ends) = (&text[..], [0; 256], [0; 8]);
    while let (csv_core::ReadRecordResult::Record, read, ..) = reader.read_record(rest, &mut cells, &mut ends) {
        (rest, count) = (&rest[read..], count + 1);
    }
    // The header is no row.
    Ok(count - 1)
}

fn main() -> Outcome<()> {
    let (directory, texts) = (tempfile::tempdir()?, Texts::new(Dictionary::new(64), 64));
    let csv = directory.path().join("trades.csv");
    weir_files::OutputFile::commit(write(&csv, &texts)?)?;
    let peer = rate(|| peer(&csv))?;
    println!("million rows a second, and the ratio to csv-core's {peer:.1}");
    for ending in ["csv", "csv.gz", "jsonl", "parquet"] {
        let path = directory.path().join(format!("trades.{ending}"));
        let written = rate(|| write(&path, &texts).map(|_| ROWS))?;
        weir_files::OutputFile::commit(write(&path, &texts)?)?;
        let read = rate(|| read(&path, &texts))?;
        println!("{ending:8} read {read:5.1} ({:.2})  write {written:5.1} ({:.2})", read / peer, written / peer);
    }
    Ok(())
}
