//! Finds the engine that a user names.

use std::fs::File;
use std::io::Read;

use anyhow::{Context, Result};

use crate::{Engine, Usage};

/// Reading stops here, well past the limit on an engine file.
const MAX_ENGINE_BYTES: u64 = 1 << 20;

/// The preset of this name, or else the engine in the file at this path.
pub fn open_engine(name: &str) -> Result<Engine> {
    if let Some(preset) = Engine::preset(name) {
        return Ok(preset);
    }
    let text = File::open(name).and_then(|file| std::io::read_to_string(file.take(MAX_ENGINE_BYTES)));
    let text = text.map_err(|error| {
        Usage(format!("the engine must be standard, medium, small, paper or a TOML file, not {name}: {error}"))
    })?;
    text.parse().with_context(|| name.to_owned())
}
