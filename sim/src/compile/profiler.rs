//! Decides when to sample running code, and when to compile it again with fast paths.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use super::native::Program;
use super::profile::{Profile, SAMPLES};
use super::{NativeCircuit, recompile};
use crate::Result;
use crate::memories::Memories;

/// The mean cycles between samples, as multiples of the first profile's: while watching, and at most while profiling.
const WATCH_INTERVAL: u64 = 4;
const MAX_INTERVAL: u64 = 256;
/// In the same multiples, about the cycles that run while the next code is compiled: without fast paths, and with them.
const COMPILE_CYCLES: [u64; 2] = [1536, 6144];

/// Profiles, compiles and watches, in turn.
pub(crate) struct Profiler {
    round: Round,
    sample: usize,
    /// The mean cycles between samples in the first round, and in this.
    first_interval: u64,
    interval: u64,
    /// The cycle in which the code began.
    start: u64,
    pub next_sample: u64,
    /// The first profile sees tables that are nearly empty, so it is always followed by a second.
    has_second_profile: bool,
    /// An even interval could fall in step with the circuit.
    jitter: fastrand::Rng,
}

enum Round {
    Profiling(Profile),
    /// It has one sample. The new code always starts then, so that a run can be repeated exactly.
    Compiling(JoinHandle<Result<Program>>),
    /// With the instructions that fast paths have saved in this round's samples.
    Watching(usize),
}

impl Profiler {
    pub fn new(native: &NativeCircuit, start: u64, interval: u64) -> Self {
        Self {
            round: Round::Profiling(Profile::new(&native.model)),
            sample: 0,
            first_interval: interval,
            interval,
            start,
            next_sample: start + interval,
            has_second_profile: false,
            jitter: fastrand::Rng::with_seed(0),
        }
    }

    /// Takes a sample before an edge. It may replace the code.
    pub fn sample(&mut self, native: &mut NativeCircuit, inputs: &[u64], memories: &mut Memories) -> Result<()> {
        match &mut self.round {
            Round::Profiling(profile) => profile.note(self.sample, &native.values(inputs, memories)),
            Round::Compiling(_) => self.sample = SAMPLES - 1,
            Round::Watching(saved) => *saved += native.last_gain(),
        }
        self.sample = (self.sample + 1) % SAMPLES;
        if self.sample == 0 {
            self.next_round(native, memories)?;
        }
        self.next_sample += match self.round {
            Round::Compiling(_) => 1 + COMPILE_CYCLES[usize::from(self.has_second_profile)] * (self.first_interval - 1),
            _ if self.sample % 2 == 1 => 1,
            _ => self.jitter.u64(1..4 * self.interval),
        };
        Ok(())
    }

    fn next_round(&mut self, native: &mut NativeCircuit, memories: &mut Memories) -> Result<()> {
        self.interval = WATCH_INTERVAL * self.first_interval;
        match std::mem::replace(&mut self.round, Round::Watching(0)) {
            Round::Profiling(profile) => {
                let (model, arrays, statistics) = (native.model.clone(), memories.addresses(), native.statistics());
                // The present code serves if the host refuses a thread.
                if let Ok(thread) =
                    thread::Builder::new().spawn(move || recompile(model, &profile, &arrays, statistics))
                {
                    self.round = Round::Compiling(thread);
                }
            }
            Round::Compiling(thread) => native.replace(thread.join().unwrap_or_else(|panic| resume_unwind(panic))?),
            // Each profile is as long as the run before it, so that few are taken even if the traffic keeps changing.
            Round::Watching(saved) if !self.has_second_profile || 4 * saved < 3 * native.profiled_gain() => {
                let interval = (self.next_sample - self.start) / SAMPLES as u64;
                self.interval = interval.min(MAX_INTERVAL * self.first_interval);
                (self.round, self.has_second_profile) = (Round::Profiling(Profile::new(&native.model)), true);
            }
            Round::Watching(_) => {}
        }
        Ok(())
    }
}
