//! Runs a [`Trial`] on the reference evaluator and on an engine, and compares the two.

use std::path::Path;

use weir::transport::{Memory, Simulated, Simulation, Stalls, Transport};
use weir::verify::{Agreement, Ending, Verifier};
use weir::{Full, Query, Workload};
use weir_bitstreams::Engine;
use weir_query_mapper::MapError;
use weir_sql::Word;

use crate::random::{Family, Trial, meeting_and_another};

/// How a trial ended, given that the engine agreed with the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// With this many rows.
    Finished(usize),
    /// Both stopped on an error in the query or the rows.
    Stopped,
    /// The engine ran out of what this parameter gives, after a right prefix, and the rows did need more.
    RanOut(&'static str),
    /// The mapper refused the query.
    TooLarge,
}

impl Trial {
    /// # Panics
    /// If the query does not compile.
    pub fn workload(&self, word_bits: u32) -> Workload {
        let mut load = |_: &Path| Ok(self.c.clone().unwrap_or_default());
        let plan = weir_sql::compile_with(Path::new("trial.sql"), &self.sql, word_bits, &mut load);
        Workload::of(vec![plan.unwrap_or_else(|error| panic!("{error}\n{}", self.sql))], vec![])
    }

    /// The rows as they cross the link: of the streams that are read, the columns that are used.
    pub fn link_rows(&self, workload: &Workload) -> Vec<(usize, Vec<Word>)> {
        let used = |(stream, row): &(usize, Vec<Word>)| {
            let declared = &workload.streams()[*stream];
            declared.read.then(|| (*stream, declared.used.iter().map(|&column| row[column]).collect()))
        };
        self.rows.iter().filter_map(used).collect()
    }
}

/// A freshly reset engine on the compiled simulator, with no external memory.
pub fn simulated(engine: &Engine, stalls: Stalls) -> Simulated {
    Simulation { stalls, memory: Memory { bytes: 0, latency: 1 }, ..Simulation::default() }
        .start_compiled(engine)
        .expect("the engine must elaborate")
}

/// Loads the trial into an engine that may have run others.
///
/// # Panics
/// If the engine and the reference evaluator disagree, or the engine runs out of room that the rows do not need.
pub fn compare(trial: &Trial, engine: &Engine, transport: &mut dyn Transport) -> Verdict {
    compare_workload(trial, &trial.workload(engine.width()), engine, transport)
}

/// Likewise, with an `added` query that is placed round the trial's before the first row.
fn compare_beside(trial: &Trial, added: &str, engine: &Engine, transport: &mut dyn Transport) -> Verdict {
    println!("added:\n{added}");
    let workload = Workload::compile(&Query::new(&trial.sql), &[(Query::new(added), 0)], engine);
    compare_workload(trial, &workload.unwrap_or_else(|error| panic!("{error}\n{}", trial.sql)), engine, transport)
}

/// Likewise, with any changes.
pub fn compare_workload(trial: &Trial, workload: &Workload, engine: &Engine, transport: &mut dyn Transport) -> Verdict {
    let mapping = match workload.map(engine).map_err(|error| error.downcast()) {
        Ok(mapping) => mapping,
        Err(Ok(MapError::Refused(_))) => return Verdict::TooLarge,
        Err(error) => panic!("{error:?}\n{}", trial.sql),
    };
    let verifier = Verifier::load(workload, mapping, transport).expect("the engine must take its words");
    match verifier.on_rows(&trial.link_rows(workload)) {
        Ok(Agreement { ending: Ending::Complete, rows_out, .. }) => Verdict::Finished(rows_out as usize),
        Ok(Agreement { ending: Ending::Failure(_), .. }) => Verdict::Stopped,
        Ok(Agreement { ending: Ending::Capacity(error), .. }) => {
            Verdict::RanOut(error.downcast_ref::<Full>().expect("a lack of room must be named").parameter)
        }
        Err(difference) => panic!("{difference:#}\n{}", trial.sql),
    }
}

/// The first `count` seeds, or as many as `WEIR_SEEDS` says. A test that fails shows the last that it took.
pub fn seeds(count: u64) -> impl Iterator<Item = u64> {
    let count = std::env::var("WEIR_SEEDS").map_or(count, |count| count.parse().expect("WEIR_SEEDS must be a number"));
    (0..count).inspect(|seed| println!("seed {seed}"))
}

/// Compares a family's trials on one engine, one after another with no reset.
pub fn compare_family(family: Family, count: u64, engine: &Engine, stall: f64) -> Vec<Verdict> {
    let mut transport = simulated(engine, Stalls { share: stall, seed: count });
    seeds(count).map(|seed| compare(&family(seed, engine.width()), engine, &mut transport)).collect()
}

/// Likewise for meetings, each with another query added beside it.
pub fn compare_meetings_beside_others(count: u64, engine: &Engine) -> Vec<Verdict> {
    let mut transport = simulated(engine, Stalls::default());
    let compare = |seed: u64| {
        let (trial, other) = meeting_and_another(1000 + seed, engine.width());
        compare_beside(&trial, &other, engine, &mut transport)
    };
    seeds(count).map(compare).collect()
}

/// The share of the trials that ran to the end and gave rows.
pub fn share_with_rows(verdicts: &[Verdict]) -> f64 {
    verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Finished(1..))).count() as f64 / verdicts.len() as f64
}
