//! The `weir` command.

mod commands;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use weir_cli::Usage;

fn main() -> ExitCode {
    let command = commands::Cli::parse().command;
    let Err(error) = signals::watch().and_then(|()| command.execute()) else { return ExitCode::SUCCESS };
    if !error.is::<commands::ReaderLeft>() {
        terminal::say(format_args!("error: {error:#}"));
    }
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
