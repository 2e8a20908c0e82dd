//! Running the outside programs that Weir finds on PATH.

use std::io;
use std::process::{Child, Command, Stdio};

use crate::{Error, Result};

/// How many of a failed tool's last lines its error shows.
const SHOWN_LINES: usize = 30;

/// An outside program, and the command that installs it.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub program: &'static str,
    pub install: &'static str,
}

pub const YOSYS: Tool = Tool { program: "yosys", install: "conda install -c conda-forge yosys" };

impl Tool {
    /// Runs the tool to its end, after `prepare` has given it its arguments, and returns what it printed.
    pub fn run(self, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Result<String> {
        let child = self.spawn(|command| prepare(command.stdin(Stdio::null())).stderr(Stdio::piped()))?;
        let output = child.wait_with_output().map_err(|cause| self.failed(cause))?;
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        if output.status.success() {
            return Ok(printed);
        }
        let complaints = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<_> = printed.lines().chain(complaints.lines()).collect();
        let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
        Err(self.failed(format!("{}\n{last}", output.status)))
    }

    /// Starts the tool with a pipe from its standard output.
    pub fn spawn(self, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Result<Child> {
        prepare(Command::new(self.program).stdout(Stdio::piped())).spawn().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::Missing { program: self.program, install: self.install },
            _ => self.failed(cause),
        })
    }

    /// The error for a run that went wrong.
    pub fn failed(self, reason: impl ToString) -> Error {
        Error::Failed { program: self.program, reason: reason.to_string() }
    }
}
