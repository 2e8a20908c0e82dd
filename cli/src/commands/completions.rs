//! `weir completions`.

use std::io::Write;

use anyhow::Context;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  source <(weir completions bash)
  weir completions fish > ~/.config/fish/completions/weir.fish";

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> anyhow::Result<()> {
        // The generator panics if a write fails, so it writes to memory.
        let mut script = vec![];
        clap_complete::generate(self.shell, &mut super::Cli::command(), "weir", &mut script);
        std::io::stdout().write_all(&script).context("cannot write standard output")
    }
}
