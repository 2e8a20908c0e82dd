//! The host's end of an engine's three links.

use std::time::Duration;

use anyhow::Result;

use super::Monitor;
use crate::Beat;

/// Takes each beat that comes out of the engine, in order.
pub type Receiver<'a> = dyn FnMut(&Beat) + 'a;

/// A way to an engine, simulated or real. Whatever a call waits for, it goes on taking results meanwhile.
pub trait Transport {
    /// Sends one load or change behind the beats so far. It returns once the results of those beats are all out.
    fn configure(&mut self, words: &[u64], receiver: &mut Receiver) -> Result<()>;

    /// Sends the beats that `next` writes, until it returns false.
    fn send(&mut self, next: &mut dyn FnMut(&mut Beat) -> bool, receiver: &mut Receiver) -> Result<()>;

    /// Takes results until the engine falls quiet.
    fn settle(&mut self, receiver: &mut Receiver) -> Result<()>;

    /// Takes results up to one with `tlast`: the end, or an error.
    fn finish(&mut self, receiver: &mut Receiver) -> Result<()>;

    fn timing(&self) -> Timing;

    /// What watches the blocks, if anything can.
    #[doc(hidden)]
    fn monitor(&mut self) -> Option<&mut Monitor> {
        None
    }
}

/// What a transport has counted on the ports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// From the first input beat of the latest load.
    pub cycles: u64,
    /// The most from a row's input beat to an output beat that it caused.
    pub latency_cycles: u64,
    /// From the first word of the latest load until the engine took rows.
    pub config_cycles: u64,
    /// For which changes have kept the input waiting.
    pub change_cycles: u64,
    /// Spent stepping a simulator.
    pub stepping: Duration,
}
