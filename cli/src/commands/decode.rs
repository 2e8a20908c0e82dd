//! `weir decode`.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueHint};
use weir::Usage;
use weir::run::{Decoder, Finisher};
use weir::transport::HexLayout;
use weir_bitstreams::Link;
use weir_files::{Location, OutputFile, Results};
use weir_sql::{Column, Word};

use crate::compilation::Compilation;
use crate::dictionary::TextDecoder;
use crate::flags::{self, EngineFlag, Route};
use crate::routing;
use crate::terminal::{count_rows, say};

const EXAMPLES: &str = "\
Examples:
  weir decode large.sql out.hex
  weir decode alerts.sql out.hex --output alerts=alerts.parquet

A line is {tlast, tdest, tuser, tdata} in hexadecimal, with all its digits.";

/// Far more than the widest beat and a comment.
const MAX_LINE_BYTES: u64 = 1 << 16;

/// Read the beats that came out of your own testbench as results
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Decode {
    /// The query's .sql or .weir file
    #[arg(value_hint = ValueHint::FilePath)]
    query: PathBuf,
    /// The output beats, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    beats: PathBuf,
    /// Where an output goes; `result` goes to standard output otherwise
    #[arg(long, value_name = "NAME=PATH", value_parser = flags::route)]
    output: Vec<Route>,
    /// The long texts that encode wrote [default: this query's, in the folder of BEATS]
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineFlag,
}

impl Decode {
    pub fn execute(self) -> Result<()> {
        let compilation = Compilation::of(&self.query, &self.engine)?;
        let (mapping, Compilation { engine, mut workload, .. }) = (compilation.map()?, compilation);
        workload.files.extend(self.dictionary.iter().chain([&self.beats]).cloned());
        let destinations = routing::destinations(&workload, &self.output)?;
        routing::refuse_clashes(&workload, &[], destinations.iter().map(|destination| &destination.location))?;
        let (name, mut lines) = self.open()?;
        let texts = TextDecoder::open(&workload, self.dictionary.as_deref(), &self.beats.with_file_name(""))?;
        let mut results = Results::create(&destinations, &workload.texts, false)?;

        let (layout, mut decoder) = (HexLayout::output(Link::new(&engine)), Decoder::new(&mapping));
        let mut finisher = Finisher::new(&workload);
        let columns: Vec<_> = workload.outputs().map(|output| &output.columns).collect();
        let mut take_line = || -> Result<bool> {
            let mut line = String::new();
            let length = lines.by_ref().take(MAX_LINE_BYTES).read_line(&mut line)? as u64;
            ensure!(length > 0, "the beats are cut off before the one with tlast that ends them");
            ensure!(length < MAX_LINE_BYTES, "a line must be shorter than {MAX_LINE_BYTES} bytes");
            let digits = line.split("//").next().unwrap_or("").trim();
            if digits.is_empty() {
                return Ok(false);
            }
            let mut known = Ok(());
            decoder.take(&layout.parse(digits)?, &mut |output, row| {
                let sink = &mut |output, row: &[Word]| results.push(output, row);
                known = with_texts(&texts, columns[output], row)
                    .and_then(|row| finisher.take(output, &row, &workload, sink));
            });
            known?;
            results.check()?;
            decoder.has_ended(&workload, &mapping)
        };
        let mut number = 1u64;
        while !take_line().with_context(|| format!("{name}, line {number}"))? {
            number += 1;
        }
        finisher.end(&mut |output, row| results.push(output, row));
        let late_rows = decoder.late_rows();
        let rows = count_rows(results.counts().iter().sum());
        OutputFile::commit(results.finish()?)?;
        let late = if late_rows > 0 { format!(", {} late and dropped", count_rows(late_rows)) } else { String::new() };
        say(format_args!("{rows} out{late}"));
        Ok(())
    }

    fn open(&self) -> Result<(String, Box<dyn BufRead>)> {
        Ok(match Location::new(&self.beats) {
            Location::Standard => ("standard input".to_owned(), Box::new(std::io::stdin().lock())),
            Location::Path(path) => {
                let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
                (path.display().to_string(), Box::new(BufReader::new(file)))
            }
            _ => {
                bail!(Usage("BEATS must be a file or -, not a connection".to_owned()))
            }
        })
    }
}

fn with_texts(texts: &TextDecoder, columns: &[Column], row: &[Word]) -> Result<Vec<Word>> {
    let own = |(column, &word): (&Column, &Word)| match word {
        Some(word) if column.ty.is_text() => texts.word(word).map(Some).with_context(|| {
            format!(
                "column {} holds a text that is not in the dictionary, which is missing or from another run\n  \
                 = help: name the file that encode wrote beside this run's input beats with --dictionary",
                column.name
            )
        }),
        _ => Ok(word),
    };
    columns.iter().zip(row).map(own).collect()
}
