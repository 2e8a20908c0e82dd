//! `weir encode`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};
use weir_bitstreams::Link;
use weir_cli::{Beat, HexLayout, Query, Usage, Workload};
use weir_files::{Location, Next, OutputFile, Replay};

use super::dictionary::DictionaryFile;
use super::flags::{EngineFlag, InputFlags};
use super::routing;
use crate::terminal::{Progress, count_rows, say};

const EXAMPLES: &str = "\
Examples:
  weir compile large.sql --format hex -o words.hex
  weir encode large.sql --input trades=trades.csv -o in.hex

A line is {tlast, tid, tuser, tdata} in hexadecimal, and the last beat ends the input.";

/// Write input rows as beats, for your own testbench's $readmemh
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Encode {
    /// The query's .sql or .weir file
    #[arg(value_hint = ValueHint::FilePath)]
    query: PathBuf,
    #[command(flatten)]
    inputs: InputFlags,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "BEATS")]
    output: PathBuf,
    /// Where the long texts go, for decode [default: BEATS.dictionary.json]
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineFlag,
}

impl Encode {
    pub fn execute(self) -> Result<()> {
        let engine = self.engine.load()?;
        let workload = Workload::compile(&Query::open(&self.query)?, &[], &engine)?;
        let (link, inlets) = (Link::new(&engine), workload.map(&engine, false)?.inlets());
        let (sources, location) = (routing::sources(&workload, &self.inputs.input)?, Location::new(&self.output));
        let beside = location.file().map(|_| DictionaryFile::beside(&self.output));
        let dictionary = self.dictionary.or(beside).map(Location::new);
        routing::refuse_clashes(&workload, &sources, dictionary.iter().chain([&location]))?;
        let mut replay = Replay::start(&sources, &workload.texts, self.inputs.sort)?;
        let mut files = vec![OutputFile::create(&location)?];

        let (layout, progress) = (HexLayout::input(link), Progress::new(replay.progress().1, true));
        let (mut beat, mut count, mut has_ended) = (Beat::new(link), 0, false);
        while !has_ended {
            let mut text = vec![];
            match replay.receive(Duration::from_secs(1))? {
                Next::Rows(rows) => {
                    for (inlet, row) in rows.iter().filter_map(|(stream, row)| Some((inlets[stream].as_ref()?, row))) {
                        let place = || replay.place(count).map(|place| place.to_string()).unwrap_or_default();
                        beat.encode(link, inlet, row).with_context(place)?;
                        layout.write(&beat, &mut text);
                        count += 1;
                    }
                }
                Next::Waiting => {}
                Next::End => {
                    layout.write(&Beat::end(link), &mut text);
                    has_ended = true;
                }
            }
            files[0].write_all(&text).map_err(|error| files[0].failure(error))?;
            progress.show(replay.progress().0, count);
        }
        drop(progress);

        if let Some(location) = &dictionary {
            files.push(routing::written(location, &serde_json::to_vec_pretty(&DictionaryFile::of(&workload))?)?);
        } else if *workload.texts.dictionary() != workload.plans[0].dictionary {
            bail!(Usage("the rows hold long texts, which decode will need; keep them with --dictionary".to_owned()));
        }
        OutputFile::commit(files)?;
        replay.warnings().iter().for_each(|warning| say(format_args!("warning: {warning}")));
        say(format_args!("{} and the end: {} beats of {} bits", count_rows(count), count + 1, layout.bits()));
        Ok(())
    }
}
