//! Finds the smallest engine that holds some queries.
//!
//! A search finds the fewest units on which the mapper places each workload. How much state the rows need only a run
//! can tell, so a sample is then run, and whatever runs out is doubled.

mod search;

use std::ops::ControlFlow;

use anyhow::{Result, bail};
use search::{CAPACITIES, Search, enlarged, named};
use weir_bitstreams::Engine;
use weir_files::{Destination, Location, Replay, Results, Source};

use crate::run::{Progress, Run, Statistics};
use crate::transport::{Memory, Simulation, Transport};
use crate::{Full, Usage, Workload};

/// Rows that stand for those that the engine will meet.
pub struct Sample<'a> {
    /// For each workload, the stored files of its streams.
    pub sources: &'a [Vec<Source>],
    /// Whether each stream is first sorted by time.
    pub sort: bool,
    /// The power of two by which the room that the sample needs is multiplied.
    pub headroom: usize,
    /// The bytes of external memory that the engine will have.
    pub memory: u64,
    /// Is told how far each run of the sample has got.
    pub watch: &'a dyn Fn(Progress),
}

/// Whether any engine with the word of `base` holds each workload.
pub fn is_possible(workloads: &[Workload], base: &Engine) -> bool {
    Search { workloads, floor: None, memory: 0 }.roomy(base).is_ok()
}

/// The smallest engine that holds each workload, and has the word of `base` and at least its room for state.
pub fn without_sample(workloads: &[Workload], base: &Engine, memory: u64) -> Result<Engine> {
    // The result has no deep state units, so the others must be as deep.
    let floor = named(&["state_words"]).fold(base.clone(), |e, p| e.with(p, base.keys.max(base.state_words)));
    Ok(with_port(Search { workloads, floor: Some(&floor), memory }.smallest(base)?, memory))
}

/// The engine with a memory port if there is memory, and a block that can use it.
fn with_port(mut engine: Engine, memory: u64) -> Engine {
    engine.memory_ports = usize::from(memory > 0 && engine.memory_users() > 0);
    engine
}

/// The smallest engine with the word of `base` that holds each workload and runs the sample, and each one's run on it.
pub fn to_sample(workloads: &[Workload], base: &Engine, sample: &Sample) -> Result<(Engine, Vec<Statistics>)> {
    let least = sample.grow(workloads, Search { workloads, floor: None, memory: sample.memory }.smallest(base)?)?.0;
    let roomy = named(&CAPACITIES).fold(least, |engine, p| engine.with(p, (p.get)(&engine) * sample.headroom));
    // More room can change where the mapper puts things, so the result itself is run too.
    let (engine, runs) = sample.grow(workloads, roomy)?;
    Ok((with_port(engine, sample.memory), runs))
}

impl Sample<'_> {
    /// Doubles whatever runs out until every workload runs. It turns to memory only for what no engine holds on its chip.
    fn grow(&self, workloads: &[Workload], mut engine: Engine) -> Result<(Engine, Vec<Statistics>)> {
        loop {
            engine = enlarged(workloads, engine)?;
            let memory = Memory { bytes: self.memory, ..Memory::default() };
            let mut transport =
                Simulation { has_probes: true, memory, ..Simulation::default() }.start_compiled(&engine)?;
            let run = |(workload, sources): (_, &Vec<_>)| self.run(workload, sources, &engine, &mut transport);
            let error: anyhow::Error = match workloads.iter().zip(self.sources).map(run).collect() {
                Ok(runs) => return Ok((engine, runs)),
                Err(error) => error,
            };
            match error.downcast_ref().and_then(|full: &Full| full.larger_engine.clone()) {
                Some(larger) => engine = *larger,
                None if error.is::<Full>() && with_port(engine.clone(), self.memory) != engine => {
                    engine.memory_ports = 1
                }
                None => return Err(error),
            }
        }
    }

    fn run(
        &self,
        workload: &Workload,
        sources: &[Source],
        engine: &Engine,
        to: &mut dyn Transport,
    ) -> Result<Statistics> {
        let mut replay = Replay::start(sources, &workload.texts, self.sort)?;
        if replay.is_live() {
            let message = "the sample is run several times, so it must be stored files, not a pipe; or use --no-sample";
            bail!(Usage(message.to_owned()));
        }
        let mut run = Run::load(workload, workload.map(engine)?, to)?;
        let discard = |output: &weir_sql::Output| Destination::new(output.result_columns(), Location::new("/dev/null"));
        let mut results =
            Results::create(&workload.outputs().map(discard).collect::<Vec<_>>(), &workload.texts, false)?;
        let watch = |progress| {
            (self.watch)(progress);
            ControlFlow::Continue(())
        };
        run.replay(&mut replay, &mut results, watch).map(|_| run.statistics())
    }
}
