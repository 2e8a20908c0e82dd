//! `weir encode`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};
use weir::Usage;
use weir::run::Progress;
use weir::transport::{Beat, Beats, HexLayout};
use weir_bitstreams::Link;
use weir_files::{Location, Next, OutputFile, Replay};
use weir_sql::Word;

use crate::compilation::Compilation;
use crate::dictionary::{self, TextEncoder};
use crate::flags::{EngineFlag, InputFlags};
use crate::output;
use crate::routing;
use crate::terminal::{Bar, count_rows, say, warn};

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
        let compilation = Compilation::of(&self.query, &self.engine)?;
        let (link, input_layouts, workload) =
            (Link::new(&compilation.engine), compilation.map()?.input_layouts(), compilation.workload);
        let (sources, location) = (routing::sources(&workload, &self.inputs.input)?, Location::new(&self.output));
        let beside = location.file().map(|_| dictionary::beside(&self.output));
        let dictionary = self.dictionary.or(beside).map(Location::new);
        routing::refuse_clashes(&workload, &sources, dictionary.iter().chain([&location]))?;
        let mut replay = Replay::start(&sources, &workload.texts, self.inputs.sort)?;
        replay.on_early_warning(|warning| warn([warning]));
        let mut files = vec![OutputFile::create(&location)?];

        let (layout, bar) = (HexLayout::input(link), Bar::new(replay.is_live(), true));
        let mut texts = TextEncoder::new(&workload);
        let (mut count, mut beats, mut has_ended) = (0, 0, false);
        while !has_ended {
            let (mut batch, mut text) = (Beats::default(), vec![]);
            match replay.receive(Duration::from_secs(1))? {
                Next::Rows(rows) => {
                    for (stream, row) in rows.iter() {
                        let (Some(input), stream) = (&input_layouts[stream], &workload.streams()[stream]) else {
                            continue;
                        };
                        let in_beat = |(&column, &word): (&usize, &Word)| {
                            word.map(|word| if stream.columns[column].ty.is_text() { texts.word(word) } else { word })
                        };
                        let row: Vec<Word> = stream.used.iter().zip(row).map(in_beat).collect();
                        let place = || replay.place(count).map(|place| place.to_string()).unwrap_or_default();
                        batch.push_row(link, input, &row).with_context(place)?;
                        count += 1;
                    }
                }
                Next::Tick { .. } | Next::Waiting => {}
                Next::End => (batch, has_ended) = (Beats::from_iter([Beat::end(link)]), true),
            }
            batch.iter().for_each(|beat| layout.write(&beat, &mut text));
            beats += batch.iter().len();
            files[0].write_all(&text).map_err(|error| files[0].failure(error))?;
            let (bytes, total_bytes) = replay.progress();
            bar.show(Progress { rows: count, bytes, total_bytes });
        }
        drop(bar);

        if let Some(location) = &dictionary {
            files.push(output::written(location, &texts.to_json()?)?);
        } else if texts.is_needed() {
            bail!(Usage("the rows hold long texts, which decode will need; keep them with --dictionary".to_owned()));
        }
        OutputFile::commit(files)?;
        warn(replay.warnings());
        say(format_args!("{} and the end: {beats} beats of {} bits", count_rows(count), layout.bits()));
        Ok(())
    }
}
