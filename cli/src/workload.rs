//! The queries of one run, and the changes that are made while rows flow.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use weir_files::Texts;
use weir_sql::{Output, Plan, Stream, Word};

use crate::Usage;

/// Reading stops here, well past the compiler's own limit.
const MAX_TEXT_BYTES: u64 = 16 << 20;

pub struct Workload {
    /// The first runs from the start, and each other from its [`Change::Add`].
    /// All have the same streams, parameters and dictionary, and so read the same rows.
    pub plans: Vec<Plan>,
    /// For each stream, the query's file that first declares it.
    pub declared_in: Vec<PathBuf>,
    /// Each with the number of input rows before it, in order of that number.
    pub changes: Vec<(u64, Change)>,
    /// The plans' dictionary, which grows as the run goes on.
    pub texts: Texts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Set {
        parameter: usize,
        value: Word,
    },
    /// Starts a plan.
    Add(usize),
    /// Ends one of the workload's [`outputs`](Workload::outputs).
    Drop(usize),
}

/// Reads a query, a C file or an engine file. An endless one does not fill the memory.
pub fn read_text(path: &Path) -> io::Result<String> {
    io::read_to_string(File::open(path)?.take(MAX_TEXT_BYTES))
}

/// Where `name` is among `names`, or an error that lists them.
fn find<'a>(kind: &str, name: &str, names: impl Iterator<Item = &'a String>) -> Result<usize, Usage> {
    let names: Vec<&str> = names.map(String::as_str).collect();
    names.iter().position(|known| known.to_lowercase() == name.to_lowercase()).ok_or_else(|| {
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Usage(format!("the query has no {kind} named {name}; it has {known}"))
    })
}

impl Workload {
    /// Compiles `query`, and the `added` ones that each start after some input rows.
    pub fn new(query: &Path, added: &[(&Path, u64)], word_bits: u32) -> Result<Self> {
        let read = |path: &Path| read_text(path).with_context(|| format!("cannot read {}", path.display()));
        let mut plans = vec![weir_sql::compile_with(query, &read(query)?, word_bits, &mut read_text)?];
        for &(path, _) in added {
            let plan = weir_sql::compile_added(path, &read(path)?, &plans[plans.len() - 1], &mut read_text)?;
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
        let mut declared_in = vec![];
        plans.iter().for_each(|plan| declared_in.resize(plan.streams.len(), plan.sources.path(0).to_owned()));
        weir_sql::share_link(&mut plans);
        let mut workload =
            Self { declared_in, changes: vec![], texts: Texts::new(plans[0].dictionary.clone(), word_bits), plans };
        added.iter().zip(1..).for_each(|(&(_, row), plan)| workload.schedule(row, Change::Add(plan)));
        Ok(workload)
    }

    pub fn streams(&self) -> &[Stream] {
        &self.plans[0].streams
    }

    /// Those of every plan, in order.
    pub fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.plans.iter().flat_map(|plan| &plan.outputs)
    }

    pub fn stream(&self, name: &str) -> Result<usize, Usage> {
        find("stream", name, self.streams().iter().map(|stream| &stream.name))
    }

    pub fn output(&self, name: &str) -> Result<usize, Usage> {
        find("output", name, self.outputs().map(|output| &output.name))
    }

    /// Sets a parameter after `row` input rows.
    pub fn set(&mut self, name: &str, value: &str, row: u64) -> Result<(), Usage> {
        let Plan { parameters, word_bits, .. } = &self.plans[0];
        let parameter = find("parameter", name, parameters.iter().map(|parameter| &parameter.name))?;
        let value = parameters[parameter].parse(value, *word_bits, &mut self.texts.dictionary());
        let value = value.map_err(|problem| Usage(problem.to_string()))?;
        self.schedule(row, Change::Set { parameter, value });
        Ok(())
    }

    /// Ends an output after `row` input rows.
    pub fn drop_output(&mut self, name: &str, row: u64) -> Result<(), Usage> {
        self.schedule(row, Change::Drop(self.output(name)?));
        Ok(())
    }

    fn schedule(&mut self, row: u64, change: Change) {
        let after = self.changes.partition_point(|&(earlier, _)| earlier <= row);
        self.changes.insert(after, (row, change));
    }
}
