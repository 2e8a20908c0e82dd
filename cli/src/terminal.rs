//! What goes to standard error: messages, progress and the summary.

use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use weir_cli::backend::Statistics;

/// Unlike `eprintln!`, it does not panic when nobody reads.
pub fn say(line: impl Display) {
    writeln!(std::io::stderr(), "{line}").ok();
}

/// A bar that shows on a terminal only, once the work has taken a while, and clears itself.
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    const QUIET_START: Duration = Duration::from_millis(500);

    /// Without a `total` it only counts.
    pub fn new(total: Option<u64>, visible: bool) -> Self {
        let template = if total.is_some() { "{wide_bar} {percent:>3}%  {msg}, {eta} left" } else { "{spinner} {msg}" };
        let style = ProgressStyle::with_template(template).expect("the templates are well formed");
        let target = if visible { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let bar = ProgressBar::with_draw_target(total, target).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, started: Instant::now() }
    }

    pub fn show(&self, done: u64, rows: u64) {
        if !self.bar.is_hidden() && self.started.elapsed() >= Self::QUIET_START {
            self.bar.set_message(count_rows(rows));
            self.bar.set_position(done);
        }
    }
}

pub fn announce_build(tool: &str) {
    say(format_args!("building the engine with {tool}; this may take minutes, and is kept for the next run"));
}

pub fn count_rows(rows: u64) -> String {
    format!("{} row{}", HumanCount(rows), if rows == 1 { "" } else { "s" })
}

pub fn summary(rows_in: u64, rows_out: u64, statistics: &Statistics, elapsed: Duration) -> String {
    let mut text = format!("{} in, {} out", count_rows(rows_in), count_rows(rows_out));
    if statistics.late_rows > 0 {
        text += &format!(", {} late and dropped", count_rows(statistics.late_rows));
    }
    text += &format!(", in {:.2} s", elapsed.as_secs_f64());
    if let Some(hardware) = statistics.hardware.as_ref().filter(|_| rows_in > 0) {
        let (cycles, clock) = (HumanCount(hardware.cycles), hardware.clock_mhz);
        let each = hardware.cycles as f64 / rows_in as f64;
        text +=
            &format!("\n{cycles} cycles, {each:.3} a row: {:.1} million rows a second at {clock} MHz", clock / each);
    }
    text
}
