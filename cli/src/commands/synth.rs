//! `weir synth`.

use std::fmt::Write as _;
use std::path::PathBuf;

use clap::Args;
use indicatif::{HumanCount, ProgressBar, ProgressFinish};
use serde_json::{Value, json};
use weir_boards::Board;
use weir_boards::synthesis::{Area, PathCell, Synthesis, Timing, default_cache};
use weir_files::Location;

use super::verilog::frozen;
use crate::flags::EngineFlag;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  weir synth --engine small
  weir synth --engine mine.toml --json area.json
  weir synth --freeze large.sql

It needs `yosys` on PATH. The first run on an engine takes minutes; each mapped module is then cached.";

const REPORT_VERSION: u32 = 1;

/// The parts that `small` and `standard` are made for.
const PARTS: [(&str, Area); 2] = [("XC7A100T", Board::Arty.capacity()), ("XC7VX690T", Board::Vc709.capacity())];

/// Each figure's key in JSON and its heading.
const FIGURES: [(&str, &str); 5] = [
    ("luts", "LUTs"),
    ("memory_luts", "as memory"),
    ("registers", "Registers"),
    ("ramb36", "RAMB36"),
    ("dsp48", "DSP48"),
];

/// Estimate an engine's area and logic delay with Yosys
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Synth {
    #[command(flatten)]
    engine: EngineFlag,
    /// Estimate the circuit of this query alone, as `weir verilog --freeze` writes it
    #[arg(long, value_name = "QUERY")]
    freeze: Option<PathBuf>,
    /// Estimate the engine's feed decoder alone
    #[arg(long, conflicts_with = "freeze")]
    feed: bool,
    /// Leave out the logic delay, which takes long on a large engine
    #[arg(long)]
    no_delay: bool,
    /// Also write the report as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

impl Synth {
    pub fn execute(self) -> anyhow::Result<()> {
        let verilog = match &self.freeze {
            Some(query) => frozen(query, &self.engine)?.1.verilog,
            None if self.feed => weir_hdl::feed_design(&self.engine.load()?)?.verilog(weir_hdl::TOP),
            None => weir_hdl::design(&self.engine.load()?)?.verilog(weir_hdl::TOP),
        };
        let (cache, bar) = (default_cache(), ProgressBar::no_length().with_finish(ProgressFinish::AndClear));
        let synthesis = Synthesis::new(&verilog, weir_hdl::TOP, cache.as_deref(), &|done, all| {
            // The timing is one job more.
            bar.set_length(all as u64 + 1);
            bar.set_position(done as u64);
        })?;
        bar.suspend(|| output::print(&area_table(&synthesis)?))?;
        let timing = (!self.no_delay).then(|| synthesis.timing()).transpose()?;
        timing.iter().try_for_each(|timing| bar.suspend(|| output::print(&path_table(timing)?)))?;
        let Some(path) = self.json else { return Ok(()) };
        output::save(&Location::new(path), format!("{:#}\n", report(&synthesis, timing.as_ref())).as_bytes())
    }
}

fn figures(area: Area) -> [f64; 5] {
    [area.luts as f64, area.memory_luts as f64, area.registers as f64, area.ramb36, area.dsp48 as f64]
}

fn percentages(area: Area, part: Area) -> [f64; 5] {
    std::array::from_fn(|i| (1000.0 * figures(area)[i] / figures(part)[i]).round() / 10.0)
}

fn area_table(synthesis: &Synthesis) -> Result<String, std::fmt::Error> {
    let mut text = format!("Estimates for the Xilinx 7 series, from {}\n\n", synthesis.version);
    let mut line = |name: &str, copies: &str, cells: [String; 5]| {
        writeln!(text, "{name:<20}{copies:>7}{}", cells.map(|cell| format!("{cell:>11}")).concat())
    };
    let counts = |area| {
        figures(area)
            .map(|count| format!("{}{}", HumanCount(count as u64), if count.fract() > 0.0 { ".5" } else { "" }))
    };
    line("Module", "Copies", FIGURES.map(|(_, heading)| heading.to_owned()))?;
    for module in &synthesis.modules {
        line(&module.name, &module.instances.to_string(), counts(module.area))?;
    }
    line("Total", "", counts(synthesis.total()))?;
    for (name, part) in PARTS {
        line(&format!("of an {name}"), "", percentages(synthesis.total(), part).map(|share| format!("{share:.1}%")))?;
    }
    Ok(text)
}

fn path_table(timing: &Timing) -> Result<String, std::fmt::Error> {
    let mut text = format!("\nLongest logic delay: {:.2} ns, an estimate without routing\n\n", timing.nanoseconds);
    for cell in &timing.path {
        writeln!(text, "{}", format!("{:>6.2} ns  {:<30}{}", cell.nanoseconds, cell.cell, cell.place).trim_end())?;
    }
    Ok(text)
}

fn report(synthesis: &Synthesis, timing: Option<&Timing>) -> Value {
    // Whole numbers are written without a fraction.
    let number = |figure: f64| if figure.fract() == 0.0 { json!(figure as u64) } else { json!(figure) };
    let keyed = |figures: [f64; 5]| Value::from_iter(FIGURES.map(|(key, _)| key).into_iter().zip(figures.map(number)));
    let modules = synthesis.modules.iter().map(|module| {
        let mut entry = keyed(figures(module.area));
        (entry["name"], entry["instances"]) = (json!(module.name), json!(module.instances));
        entry
    });
    let mut report = keyed(figures(synthesis.total()));
    report["version"] = json!(REPORT_VERSION);
    report["method"] = json!(format!("an estimate without routing, from {}", synthesis.version));
    report["percent_of"] =
        PARTS.into_iter().map(|(name, part)| (name, keyed(percentages(synthesis.total(), part)))).collect();
    report["modules"] = modules.collect();
    if let Some(Timing { nanoseconds, path }) = timing {
        let cell = |cell: &PathCell| json!({"ns": cell.nanoseconds, "cell": cell.cell, "place": cell.place});
        (report["logic_delay_ns"], report["path"]) = (json!(nanoseconds), path.iter().map(cell).collect());
    }
    report
}
