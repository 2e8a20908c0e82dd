//! Outside tools, which run or synthesise the emitted Verilog.

mod cache;
mod icarus;
mod verilator;
mod yosys;

use std::fs;
use std::path::{Path, PathBuf};

pub use icarus::Icarus;
use tempfile::TempDir;
pub use verilator::{Verilator, lint};
pub use yosys::{Area, ModuleArea, Step, Synthesis, Timing};

use crate::circuit::CLOCK_PORT;
use crate::{Error, Port, Ports, Result, Tool};

/// A design as Verilog.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub verilog: &'a str,
    /// The name of the top module.
    pub top: &'a str,
    /// Its ports, besides the clock `aclk`.
    pub ports: &'a Ports,
}

impl Source<'_> {
    /// An instance of the top module, clocked by `clock`, with its slots on the nets `in_N` and `out_N`.
    fn instance(&self) -> String {
        let connect = |prefix: &str, port: &Port| {
            let words: Vec<_> = port.slots.clone().rev().map(|slot| format!("{prefix}_{slot}")).collect();
            format!(",\n    .{}({{{}}})", port.name, words.join(", "))
        };
        let inputs: String = self.ports.inputs.iter().map(|port| connect("in", port)).collect();
        let outputs: String = self.ports.outputs.iter().map(|port| connect("out", port)).collect();
        format!("  {} circuit(\n    .{CLOCK_PORT}(clock){inputs}{outputs});\n", self.top)
    }
}

/// Each slot of these ports, with its width.
fn slots(ports: &[Port]) -> impl Iterator<Item = (usize, u32)> {
    ports.iter().flat_map(|port| port.slots.clone().zip(port.widths.iter().copied()))
}

/// Where builds are kept, and who hears that one starts.
pub struct Builds<'a> {
    /// By default `WEIR_CACHE`, or else `weir` in the user's cache directory. `None` keeps nothing.
    pub cache: Option<PathBuf>,
    /// Called with the tool's name before a build that the cache could not spare.
    pub on_build: &'a dyn Fn(&str),
}

impl Default for Builds<'_> {
    fn default() -> Self {
        Self { cache: cache::default_directory(), on_build: &|_| {} }
    }
}

/// How a tool turns some files into one.
struct Recipe<'a> {
    tool: Tool,
    /// What the tool needs on PATH in turn.
    helpers: &'a [Tool],
    version: &'a str,
    /// Names and texts. The names follow the flags on the command line.
    files: &'a [(&'a str, &'a str)],
    flags: &'a str,
    product: &'a str,
}

impl Builds<'_> {
    /// A private directory that holds the recipe's product, so that nothing done to the cache can disturb a run.
    fn make(&self, recipe: &Recipe) -> Result<TempDir> {
        let mut ingredients = vec![std::env::consts::ARCH, recipe.version, recipe.flags];
        ingredients.extend(recipe.files.iter().map(|(_, text)| text));
        let product = cache::fetch(self.cache.as_deref(), &ingredients, || {
            (self.on_build)(recipe.tool.program);
            recipe.build()
        })?;
        let directory = temporary_directory()?;
        write(directory.path(), recipe.product, &product)?;
        Ok(directory)
    }
}

impl Recipe<'_> {
    fn build(&self) -> Result<Vec<u8>> {
        for helper in self.helpers {
            helper.run(|command| command.arg("--version"))?;
        }
        let directory = temporary_directory()?;
        for (name, text) in self.files {
            write(directory.path(), name, text.as_bytes())?;
        }
        let names = self.files.iter().map(|(name, _)| name);
        self.tool.run(|command| command.current_dir(&directory).args(self.flags.split_whitespace()).args(names))?;
        fs::read(directory.path().join(self.product)).map_err(|cause| self.tool.failed(cause))
    }
}

fn temporary_directory() -> Result<TempDir> {
    TempDir::with_prefix("weir-").map_err(Error::io("make a temporary directory"))
}

fn write(directory: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let path = directory.join(name);
    fs::write(&path, bytes).map_err(Error::io(format!("write {}", path.display())))
}
