//! The search for a small engine that the mapper accepts.

use anyhow::Result;
use weir_bitstreams::{Engine, GRID, PARAMETERS, Parameter};
use weir_query_mapper::{MapError, Mapping};
use weir_sql::Operator;

use crate::Workload;

/// The parameters that rows use up, so that only a run can tell whether they suffice.
pub const CAPACITIES: [&str; 8] = [
    "keys",
    "minor_keys",
    "state_words",
    "sorter_depth",
    "partial_matches",
    "merge_depth",
    "join_window",
    "sequencer_words",
];
const SPECIAL_UNITS: [&str; 4] = ["multipliers", "shifters", "dividers", "states"];
/// Less of these only slows a join that has no key.
const SCANNING: [&str; 2] = ["compare_lanes", "join_bands"];

/// These trade cycles for area, so they rise only for a query that no engine holds otherwise.
const TIME_SHARING: [&str; 4] = ["table_operators", "pipeline_patterns", "merge_taps", "sequencers"];

pub fn named<'a>(names: &'a [&str]) -> impl Iterator<Item = &'static Parameter> + 'a {
    PARAMETERS.iter().filter(|parameter| names.contains(&parameter.name))
}

fn with_most<'a>(engine: &Engine, parameters: impl Iterator<Item = &'a Parameter>) -> Engine {
    let mut engine = parameters.fold(engine.clone(), |engine, parameter| engine.with(parameter, parameter.most));
    engine.shrink(|_| false);
    engine
}

fn values(parameter: &Parameter) -> impl Iterator<Item = usize> {
    let next = |&value: &usize| Some(if parameter.power_of_two { 2 * value } else { value + 1 });
    std::iter::successors(Some(parameter.least), next).take_while(|&value| value <= parameter.most)
}

/// The engine, with whatever the mapper says to raise until each workload maps with all its changes.
pub fn enlarged(workloads: &[Workload], mut engine: Engine) -> Result<Engine> {
    while let Some(error) = workloads.iter().find_map(|workload| workload.map(&engine).err()) {
        match error.downcast_ref().and_then(MapError::larger_engine) {
            Some(larger) => engine = larger.engine.clone(),
            None => return Err(error),
        }
    }
    Ok(engine)
}

pub struct Search<'a> {
    pub workloads: &'a [Workload],
    /// None of the [`CAPACITIES`] goes below this engine's.
    pub floor: Option<&'a Engine>,
    /// The bytes of external memory, which only a join that no chip holds may count on.
    pub memory: u64,
}

impl Search<'_> {
    fn holds(&self, engine: &Engine) -> bool {
        self.paces(engine).all(|pace| pace.is_some())
    }

    /// Whether `engine` holds each workload, and gives the sequencer no more to do than an engine with these `paces`.
    fn keeps_up(&self, engine: &Engine, paces: &[Option<f64>]) -> bool {
        self.paces(engine).zip(paces).all(|(pace, &most)| pace.is_some() && (engine.sequencers == 0 || pace <= most))
    }

    /// Each workload's cycles a row, or `None` if it is refused.
    fn paces(&self, engine: &Engine) -> impl Iterator<Item = Option<f64>> {
        self.workloads
            .iter()
            .map(|workload| engine.check().ok().and_then(|()| Mapping::cycles_a_row(engine, &workload.plans)))
    }

    /// The parameters that the search may change.
    fn free(&self) -> impl Iterator<Item = &'static Parameter> {
        let mut nodes = self.workloads.iter().flat_map(|workload| &workload.plans).flat_map(|plan| &plan.nodes);
        let scans =
            nodes.any(|node| matches!(&node.operator, Operator::Join(join) if join.keys.iter().all(Vec::is_empty)));
        let is_fixed = move |name| {
            ["word_bits", "memory_ports"].contains(&name)
                || TIME_SHARING.contains(&name)
                || scans && SCANNING.contains(&name)
        };
        PARAMETERS.iter().filter(move |parameter| !is_fixed(parameter.name))
    }

    /// Where the search starts: an engine with the word of `base` that holds each workload, if any does.
    pub fn roomy(&self, base: &Engine) -> Result<Engine> {
        let with_ports = |ports| {
            let mut base = base.clone();
            base.memory_ports = ports;
            self.roomy_with_ports_of(&base)
        };
        with_ports(0).or_else(|error| if self.memory > 0 { with_ports(1) } else { Err(error) })
    }

    fn roomy_with_ports_of(&self, base: &Engine) -> Result<Engine> {
        let base =
            &named(&TIME_SHARING).fold(base.clone(), |engine, parameter| engine.with(parameter, parameter.least));
        // All state units are made as deep, so that one parameter is enough to raise.
        let mut engine = with_most(base, named(&["state_words"]));
        if !self.holds(&engine) {
            // Scheduling is heuristic, so the largest engine may refuse what a smaller one holds.
            engine = Some(with_most(base, self.free())).filter(|largest| self.holds(largest)).unwrap_or(engine);
        }
        engine.deep_states = 0;
        enlarged(self.workloads, engine)
    }

    /// An engine with the word of `base` that holds each workload, and of which no one parameter could be lower.
    pub fn smallest(&self, base: &Engine) -> Result<Engine> {
        let mut engine = self.roomy(base)?;
        engine = self.lowered(engine, named(&CAPACITIES));
        // With a sequencer any grid would do, however slowly.
        if engine.sequencers == 0 {
            engine = self.cheapest_grid(engine);
        }
        loop {
            let lowered = self.lowered(engine.clone(), self.free());
            if lowered == engine {
                return enlarged(self.workloads, engine);
            }
            engine = lowered;
        }
    }

    /// Takes each parameter in turn to the least that will do. More of one need not help, so it tries every value.
    fn lowered<'p>(&self, engine: Engine, parameters: impl Iterator<Item = &'p Parameter>) -> Engine {
        parameters.fold(engine, |engine, parameter| {
            let floor = self.floor.filter(|_| CAPACITIES.contains(&parameter.name)).map_or(0, parameter.get);
            let lower = values(parameter).filter(|value| (floor..(parameter.get)(&engine)).contains(value));
            let candidate = |value| {
                let mut candidate = engine.with(parameter, value);
                candidate.shrink(|name| SCANNING.contains(&name));
                candidate
            };
            let paces: Vec<_> = self.paces(&engine).collect();
            let found = lower.map(candidate).find(|candidate| self.keeps_up(candidate, &paces));
            found.unwrap_or(engine)
        })
    }

    /// Tries the grids in order of cost, each with as many special units as it holds.
    fn cheapest_grid(&self, engine: Engine) -> Engine {
        // A column's registers cost about as much as a unit, and a lane's controllers as two.
        let cost = |engine: &Engine| engine.lanes * (engine.columns * (engine.column_units + 1) + 2);
        let mut grids = named(&GRID).fold(vec![engine.clone()], |grids, parameter| {
            grids.iter().flat_map(|grid| values(parameter).map(move |value| grid.with(parameter, value))).collect()
        });
        grids.retain(|grid| cost(grid) < cost(&engine));
        grids.sort_by_key(cost);
        let mut equipped = grids.iter().map(|grid| with_most(grid, named(&SPECIAL_UNITS)));
        equipped.find(|grid| self.holds(grid)).unwrap_or(engine)
    }
}
