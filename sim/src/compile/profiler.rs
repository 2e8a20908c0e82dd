//! Decides when to sample running code, and when to compile it again with fast paths.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use super::native::Program;
use super::profile::{Profile, SAMPLES};
use super::{NativeCircuit, recompile};
use crate::Result;
use crate::memories::Memories;

/// The mean cycles between samples double after each round, up to this.
const MAX_INTERVAL: u64 = 1 << 14;

/// Works in rounds of [`SAMPLES`] samples.
pub(crate) struct Profiler {
    round: Round,
    sample: usize,
    interval: u64,
    /// The cycles until the next sample.
    countdown: u64,
    /// An even interval could fall in step with the circuit.
    jitter: fastrand::Rng,
}

enum Round {
    Profiling(Profile),
    /// The new code always starts after this round, so that a run can be repeated exactly.
    Compiling(JoinHandle<Result<Program>>),
    /// With the operations that fast paths have saved in this round's samples.
    Watching(usize),
}

impl Profiler {
    pub fn new(native: &NativeCircuit, interval: u64) -> Self {
        let (round, jitter) = (Round::Profiling(Profile::new(&native.model)), fastrand::Rng::with_seed(0));
        Self { round, sample: 0, interval, countdown: interval, jitter }
    }

    /// Counts a cycle.
    #[inline]
    pub fn is_due(&mut self) -> bool {
        self.countdown -= 1;
        self.countdown == 0
    }

    /// Takes a sample before an edge. It may replace the code.
    pub fn sample(&mut self, native: &mut NativeCircuit, inputs: &[u64], memories: &mut Memories) -> Result<()> {
        match &mut self.round {
            Round::Profiling(profile) => profile.note(self.sample, &native.values(inputs, memories)),
            Round::Compiling(_) => {}
            Round::Watching(saved) => *saved += native.last_gain(),
        }
        self.countdown = if self.sample.is_multiple_of(2) { 1 } else { self.jitter.u64(1..4 * self.interval) };
        self.sample = (self.sample + 1) % SAMPLES;
        if self.sample == 0 {
            self.interval = MAX_INTERVAL.min(2 * self.interval);
            self.next_round(native, memories)?;
        }
        Ok(())
    }

    fn next_round(&mut self, native: &mut NativeCircuit, memories: &mut Memories) -> Result<()> {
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
            // The traffic has changed.
            Round::Watching(saved) if 4 * saved < 3 * native.profiled_gain() => {
                self.round = Round::Profiling(Profile::new(&native.model));
            }
            Round::Watching(_) => {}
        }
        Ok(())
    }
}
