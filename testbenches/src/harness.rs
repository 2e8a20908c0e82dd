//! Runs a [`Trial`] on the reference evaluator and on an engine, and compares the two.

use std::path::Path;

use weir_bitstreams::Engine;
use weir_cli::backend::{Backend, Hardware, Reason, Simulated, Simulation, Stalls, Stop, Transport};
use weir_cli::{Change, Workload};
use weir_query_mapper::MapError;
use weir_sql::reference::Evaluator;
use weir_sql::{Operator, Plan, Word};

use crate::random::Trial;

/// The rows of each output.
pub type Results = Vec<Vec<Vec<Word>>>;

/// How a trial ended, given that the engine agreed with the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// With this many rows.
    Finished(usize),
    /// Both stopped on an error in the query or the rows.
    Stopped,
    /// The engine ran out of what this parameter gives, after a right prefix.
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
        workload(vec![plan.unwrap_or_else(|error| panic!("{error}\n{}", self.sql))], vec![])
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

pub fn workload(plans: Vec<Plan>, changes: Vec<(u64, Change)>) -> Workload {
    Workload::of(plans, changes)
}

/// A freshly reset engine on the compiled simulator.
pub fn simulated(engine: &Engine, stalls: Stalls) -> Simulated {
    let circuit = Simulation::Compiled.circuit(engine, &Default::default()).expect("the engine must elaborate");
    Simulated::new(engine, circuit, stalls).expect("the engine must have its ports")
}

/// What the reference evaluator gives, and whether it reaches the end.
pub fn expected(plan: &Plan, rows: &[(usize, Vec<Word>)]) -> (Results, bool) {
    let mut results = vec![vec![]; plan.outputs.len()];
    let mut evaluator = Evaluator::new(plan, false);
    let mut sink = |output: usize, row: &[Word]| results[output].push(row.to_vec());
    let pushed = rows.iter().try_for_each(|(stream, row)| evaluator.push(*stream, row, &mut sink));
    let finished = pushed.and_then(|()| evaluator.finish(&mut sink)).is_ok();
    (results, finished)
}

/// Loads the trial into an engine that may have run others.
///
/// # Panics
/// If the engine and the reference evaluator disagree.
pub fn compare(trial: &Trial, engine: &Engine, transport: &mut dyn Transport) -> Verdict {
    let workload = trial.workload(engine.width());
    let (plan, rows) = (&workload.plans[0], trial.link_rows(&workload));
    let mapping = match workload.map(engine, false).map_err(|error| error.downcast()) {
        Ok(mapping) => mapping,
        Err(Ok(MapError::Refused(_))) => return Verdict::TooLarge,
        Err(error) => panic!("{error:?}\n{}", trial.sql),
    };
    let mut got: Results = vec![vec![]; plan.outputs.len()];
    let mut hardware = Hardware::load(&workload, mapping, transport).expect("the engine must take its words");
    let mut sink = |output: usize, row: &[Word]| got[output].push(row.to_vec());
    let sent = hardware.send(rows.iter().map(|(stream, row)| (*stream, &row[..])), &mut sink);
    let outcome = sent.and_then(|()| hardware.finish(&mut sink));

    let (mut wanted, finishes) = expected(plan, &rows);
    let verdict = match outcome {
        Ok(()) if finishes => Verdict::Finished(got.iter().map(Vec::len).sum()),
        Err(Stop { reason: Reason::Query(..), .. }) if !finishes => Verdict::Stopped,
        Err(Stop { reason: Reason::Capacity(parameter, _), .. }) => Verdict::RanOut(parameter),
        outcome => panic!("the engine ends with {outcome:?}, but the reference finishes: {finishes}\n{}", trial.sql),
    };
    // The language leaves open the order of joined rows, of matches across keys, and of a union's branches.
    let is_ordered = !plan.nodes.iter().any(|node| match node.operator {
        Operator::Union => plan.nodes.iter().any(|node| node.inputs.len() == 1 && node.time.is_some()),
        _ => matches!(node.operator, Operator::Join(_) | Operator::Match(_)),
    });
    for (output, (got, wanted)) in got.iter_mut().zip(&mut wanted).enumerate() {
        if !matches!(verdict, Verdict::Finished(_)) {
            // Either may have got further with the rows that were waiting when the error came.
            let (shorter, longer) =
                if got.len() <= wanted.len() || finishes { (&*got, &*wanted) } else { (&*wanted, &*got) };
            let agree = if is_ordered {
                longer.starts_with(shorter)
            } else {
                !finishes || shorter.iter().all(|row| longer.contains(row))
            };
            assert!(agree, "output {output} is wrong before the error: {got:?}, not {wanted:?}\n{}", trial.sql);
            continue;
        }
        if !is_ordered {
            got.sort();
            wanted.sort();
        }
        if let Some(at) = (0..got.len().max(wanted.len())).find(|&at| got.get(at) != wanted.get(at)) {
            panic!("row {at} of output {output} is {:?}, not {:?}\n{}", got.get(at), wanted.get(at), trial.sql);
        }
    }
    verdict
}

/// Compares a family's first `seeds` trials (or `WEIR_SEEDS`) on one engine, one after another with no reset.
pub fn compare_family(family: fn(u64) -> Trial, seeds: u64, engine: &Engine, stall: f64) -> Vec<Verdict> {
    let seeds = std::env::var("WEIR_SEEDS").ok().and_then(|seeds| seeds.parse().ok()).unwrap_or(seeds);
    let mut transport = simulated(engine, Stalls { share: stall, seed: seeds });
    let compare_seed = |seed| {
        println!("seed {seed}");
        compare(&family(seed), engine, &mut transport)
    };
    (0..seeds).map(compare_seed).collect()
}

/// The share of the trials that ran to the end and gave rows.
pub fn share_with_rows(verdicts: &[Verdict]) -> f64 {
    verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Finished(1..))).count() as f64 / verdicts.len() as f64
}
