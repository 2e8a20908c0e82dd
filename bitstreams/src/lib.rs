//! The contract between Weir's software and its hardware. Each field, code and size is defined here once.

mod beat;
mod compiled;
mod engine;
pub mod feed;
mod floorplan;
mod image;
pub mod memory;
mod opcode;
pub mod register;
mod routing;
pub mod settings;
mod sharing;
mod signal;
pub mod word;

pub use beat::{Beat, BeatKind, Link, UnknownSignal};
pub use compiled::{Compiled, CompiledError};
pub use engine::{Engine, EngineError, GRID, PARAMETERS, PRESETS, Parameter};
pub use floorplan::{Block, Column, Extra, Unit};
pub use image::{Address, Image};
pub use opcode::Opcode;
pub use routing::{Hop, SWITCH_RADIX};
pub use sharing::{MAX_SHARES, share_of, share_start};
pub use signal::{Cause, Signal};

/// The bits that hold every number from 0 to `largest`, and at least one.
pub fn bits_for(largest: usize) -> u32 {
    (usize::BITS - largest.leading_zeros()).max(1)
}

/// The lowest `bits` bits.
#[inline]
pub fn mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

/// The lowest `bits` bits, 1 to 64 of them, as a signed number.
#[inline]
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}
