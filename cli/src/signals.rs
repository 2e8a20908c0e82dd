//! Ctrl-C and its kin.

use std::io::IsTerminal;

use anyhow::Context;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// Makes a signal remove unfinished files and end the process, with the status that a shell would report.
/// A thread of its own does so, since the others may be waiting on a pipe.
pub fn watch() -> anyhow::Result<()> {
    // Away from a terminal the hang-up is left alone, so that `nohup` works.
    let hang_up = std::io::stderr().is_terminal().then_some(SIGHUP);
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up)).context("cannot watch signals")?;
    std::thread::spawn(move || {
        // Once SIGXFSZ is caught, a write past the limit on file size fails like any other.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            // Standard error may be a pipe that is full.
            let (said, wait) = std::sync::mpsc::channel();
            std::thread::spawn(move || {
                crate::terminal::say("error: interrupted");
                said.send(()).ok();
            });
            wait.recv_timeout(std::time::Duration::from_millis(200)).ok();
            weir_files::discard_and_exit(128 + signal);
        }
    });
    Ok(())
}
