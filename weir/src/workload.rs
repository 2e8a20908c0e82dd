//! The queries of one run, and the changes that are made while rows flow.

mod locations;

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use weir_bitstreams::Engine;
use weir_files::Texts;
use weir_query_mapper::Mapping;
use weir_sql::{Output, Plan, Stream, Word};

use crate::{Query, Usage};

/// Queries that are compiled for one width of word, and the changes that are to be made while rows flow.
#[derive(Clone)]
pub struct Workload {
    /// The first runs from the start, and each other from its [`Change::Add`].
    /// All have the same streams, parameters and dictionary, and so read the same rows.
    pub plans: Vec<Plan>,
    /// For each stream, the folder of the query that first declares it.
    pub declared_in: Vec<PathBuf>,
    /// Those that were read for it, and that no output may replace.
    pub files: Vec<PathBuf>,
    /// Whether late rows are dropped, as the first query has it.
    pub drops_late: bool,
    /// Each with the number of input rows before it, in order of that number.
    pub changes: Vec<(u64, Change)>,
    /// The plans' dictionary, to which a run adds its rows' long texts.
    pub texts: Texts,
}

/// A change to the queries that an engine runs, which falls between two rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// Gives a parameter a value.
    Set {
        /// Its index among the plans' parameters.
        parameter: usize,
        /// As a word of its type.
        value: Word,
    },
    /// Starts a plan.
    Add(usize),
    /// Ends one of the workload's [`outputs`](Workload::outputs).
    Drop(usize),
}

/// Where `name` is among `names`, or an error that lists them.
pub(crate) fn find<'a>(kind: &str, name: &str, names: impl Iterator<Item = &'a String>) -> Result<usize, Usage> {
    let names: Vec<&str> = names.map(String::as_str).collect();
    names.iter().position(|known| known.to_lowercase() == name.to_lowercase()).ok_or_else(|| {
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Usage(format!("the query has no {kind} named {name}; it has {known}"))
    })
}

/// Makes the plans read all the columns that `streams` use.
pub(crate) fn widen(plans: &mut Vec<Plan>, streams: Vec<Stream>) {
    plans.insert(0, Plan { streams, nodes: vec![], outputs: vec![], kept: vec![], ..plans[0].clone() });
    weir_sql::share_link(plans);
    plans.remove(0);
}

impl Workload {
    /// Plans that share their link, and that no file stands behind.
    pub fn of(plans: Vec<Plan>, changes: Vec<(u64, Change)>) -> Self {
        let texts = Texts::new(plans[0].dictionary.clone(), plans[0].word_bits);
        let declared_in = vec![PathBuf::new(); plans[0].streams.len()];
        Self { plans, declared_in, files: vec![], drops_late: false, changes, texts }
    }

    /// Compiles `query`, and the `added` ones that each start after some input rows.
    pub fn compile(query: &Query, added: &[(Query, u64)], engine: &Engine) -> Result<Self> {
        let mut plans = vec![query.plan(engine, None)?];
        for (query, _) in added {
            let (path, plan) = (&query.path, query.plan(engine, plans.last())?);
            let running = || plans.iter().flat_map(|plan| &plan.outputs).map(|output| &output.name);
            if let Some(Output { name, .. }) =
                plan.outputs.iter().find(|new| find("output", &new.name, running()).is_ok())
            {
                bail!(
                    "cannot add {}: the output name {name} is taken; give it another with INSERT INTO",
                    path.display()
                );
            }
            plans.push(plan);
        }
        let (mut declared_in, mut files) = (vec![], vec![]);
        for (query, plan) in [query].into_iter().chain(added.iter().map(|(query, _)| query)).zip(&plans) {
            declared_in.resize(plan.streams.len(), query.folder());
            files.push(query.path.clone());
            files.extend(plan.sources.files().map(|(path, _)| path.to_owned()));
        }
        weir_sql::keep_for_subscribers(&mut plans)?;
        weir_sql::share_link(&mut plans);
        let mut workload = Self { declared_in, files, drops_late: query.drops_late, ..Self::of(plans, vec![]) };
        added.iter().zip(1..).for_each(|(&(_, row), plan)| workload.schedule(row, Change::Add(plan)));
        Ok(workload)
    }

    /// Maps the first plan, and makes sure that each change will fit when its time comes.
    pub fn map(&self, engine: &Engine) -> Result<Mapping> {
        self.map_first(engine, |mapping| {
            let mapping = self.in_step(mapping);
            self.rehearse(&mapping).map(|_| mapping)
        })
    }

    /// Gives `then` a mapping of the first plan. If it fails, as when a later plan lacks a column, it gets one that keeps
    /// the input's columns.
    pub(crate) fn map_first<T>(&self, engine: &Engine, then: impl Fn(Mapping) -> Result<T>) -> Result<T> {
        then(Mapping::new(engine, &self.plans, self.drops_late)?).or_else(|error| {
            let roomier = Mapping::keeping_columns(engine, &self.plans, self.drops_late);
            roomier.and_then(|mapping| then(mapping).ok()).ok_or(error)
        })
    }

    /// The mapping as it is, and after each change.
    pub(crate) fn rehearse(&self, mapping: &Mapping) -> Result<Vec<Mapping>> {
        self.after_each(mapping.clone(), self.changes.iter().map(|&(_, change)| change))
    }

    /// Likewise for these changes.
    pub(crate) fn after_each(&self, mapping: Mapping, changes: impl Iterator<Item = Change>) -> Result<Vec<Mapping>> {
        let mut mappings = vec![mapping];
        for change in changes {
            mappings.push(self.changed(mappings[mappings.len() - 1].clone(), change)?);
        }
        Ok(mappings)
    }

    /// A drop or a subscription cuts through a running operator's rows, which must then come as soon as they are due.
    pub(crate) fn in_step(&self, mut mapping: Mapping) -> Mapping {
        let subscribes = |plan: &Plan| (0..plan.nodes.len()).any(|node| plan.publisher(node).is_some());
        if self.changes.iter().any(|(_, change)| matches!(change, Change::Drop(_))) || self.plans.iter().any(subscribes)
        {
            mapping.keep_every_tick();
        }
        mapping
    }

    /// The mapping after a change.
    pub fn changed(&self, mut mapping: Mapping, change: Change) -> Result<Mapping> {
        match change {
            Change::Set { parameter, value } => mapping.set_parameter(parameter, value),
            Change::Add(plan) => mapping.add(plan, &self.plans)?,
            Change::Drop(output) => mapping.drop_output(output),
        }
        Ok(mapping)
    }

    /// Makes the link carry every declared column, so that queries that are added later can use any of them.
    pub fn carry_all_columns(&mut self) {
        let whole = |s: &Stream| Stream { read: true, used: (0..s.columns.len()).collect(), ..s.clone() };
        let streams = self.streams().iter().map(whole).collect();
        widen(&mut self.plans, streams);
    }

    /// All that are declared.
    pub fn streams(&self) -> &[Stream] {
        &self.plans[0].streams
    }

    /// Those of every plan, in order.
    pub fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.plans.iter().flat_map(|plan| &plan.outputs)
    }

    /// The index of a stream, whatever the letter case of its name.
    pub fn stream(&self, name: &str) -> Result<usize, Usage> {
        find("stream", name, self.streams().iter().map(|stream| &stream.name))
    }

    /// Likewise of an output.
    pub fn output(&self, name: &str) -> Result<usize, Usage> {
        find("output", name, self.outputs().map(|output| &output.name))
    }

    /// Sets a parameter after `row` input rows.
    pub fn set(&mut self, name: &str, value: &str, row: u64) -> Result<(), Usage> {
        self.schedule(row, self.setting(name, value)?);
        Ok(())
    }

    pub(crate) fn setting(&self, name: &str, value: &str) -> Result<Change, Usage> {
        let Plan { parameters, word_bits, .. } = &self.plans[self.plans.len() - 1];
        let parameter = find("parameter", name, parameters.iter().map(|parameter| &parameter.name))?;
        let value = parameters[parameter].parse(value, *word_bits, &mut self.texts.dictionary());
        Ok(Change::Set { parameter, value: value.map_err(|problem| Usage(problem.to_string()))? })
    }

    /// Ends an output after `row` input rows. Its query must have started by then.
    pub fn drop_output(&mut self, name: &str, row: u64) -> Result<(), Usage> {
        let output = self.output(name)?;
        let add =
            (0..self.plans.len()).flat_map(|plan| vec![Change::Add(plan); self.plans[plan].outputs.len()]).nth(output);
        if self.changes.iter().any(|&(at, change)| at > row && Some(change) == add) {
            return Err(Usage(format!("output {name} cannot be dropped before its query is added")));
        }
        self.schedule(row, Change::Drop(output));
        Ok(())
    }

    fn schedule(&mut self, row: u64, change: Change) {
        let after = self.changes.partition_point(|&(earlier, _)| earlier <= row);
        self.changes.insert(after, (row, change));
    }
}
