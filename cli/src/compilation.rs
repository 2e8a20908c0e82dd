//! The queries that a command names, compiled for its engine, and the way out when they do not fit it.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use weir::{Change, Engine, Full, Query, Workload, fit};
use weir_files::{Location, Source, parquet_columns};
use weir_query_mapper::{MapError, Mapping};

use crate::flags::{EngineFlag, InputFlags, LateFlag, Route};

pub struct Compilation {
    pub query: Query,
    pub engine: Engine,
    pub workload: Workload,
    /// The arguments that give `weir fit` the same queries and engine.
    fit_arguments: Vec<String>,
    /// Those that give it the same rows, if they can be read again.
    sample_arguments: Option<Vec<String>>,
    /// Those that stand in their place otherwise.
    no_sample_arguments: Vec<String>,
    /// The columns that those queries read of each stream, before any flag adds more.
    fit_link_columns: Vec<Option<Vec<usize>>>,
}

impl Compilation {
    /// Each of the `added` queries starts after so many input rows.
    pub fn new(path: &Path, added: &[(String, u64)], engine: &EngineFlag, late: &LateFlag) -> Result<Self> {
        Self::with_inputs(path, added, engine, late, &[])
    }

    /// Likewise, but the query need not declare a stream whose input is a Parquet file.
    pub fn with_inputs(
        path: &Path,
        added: &[(String, u64)],
        engine: &EngineFlag,
        late: &LateFlag,
        inputs: &[Route],
    ) -> Result<Self> {
        let paths = [path.display().to_string()].into_iter().chain(added.iter().map(|(path, _)| path.clone()));
        let together = (!added.is_empty()).then(|| "--together".to_owned());
        let fit_arguments = paths.chain(together).chain(engine.arguments()).chain(late.arguments()).collect();

        let (query, declaring) = open(path, inputs)?;
        let query = late.apply(query);
        let declaring = InputFlags { input: declaring, sort: false }.arguments();
        let no_sample_arguments = [vec!["--no-sample".to_owned()], declaring].concat();
        let added = added.iter().map(|(path, row)| Ok((Query::open(path)?, *row))).collect::<Result<Vec<_>>>()?;
        let engine = engine.for_query(&query)?;
        let workload = Workload::compile(&query, &added, &engine)?;
        let fit_link_columns = link_columns(&workload);
        Ok(Compilation {
            query,
            engine,
            workload,
            fit_arguments,
            fit_link_columns,
            sample_arguments: None,
            no_sample_arguments,
        })
    }

    /// One query, with the late policy that it has.
    pub fn of(path: &Path, engine: &EngineFlag) -> Result<Self> {
        Self::new(path, &[], engine, &LateFlag::default())
    }

    /// Notes the command's inputs, which `weir fit` can run too if they are stored files.
    pub fn reads(&mut self, inputs: &InputFlags, sources: &[Source]) {
        let is_stored = |location: &Location| location.expand().is_ok_and(|all| all.iter().all(|l| l.file().is_some()));
        let are_stored = sources.iter().flat_map(|source| &source.location).all(is_stored);
        self.sample_arguments = are_stored.then(|| inputs.arguments());
    }

    pub fn map(&self) -> Result<Mapping> {
        self.workload.map(&self.engine).map_err(|error| self.advise(error))
    }

    /// Adds the `weir fit` command to an error, if that command solves it.
    pub fn advise(&self, error: anyhow::Error) -> anyhow::Error {
        // `weir fit` runs the queries side by side from the first row, and sets no parameter.
        let mut together = self.workload.clone();
        together.changes.retain(|(_, change)| matches!(change, Change::Add(_)));
        let is_solved = match error.downcast_ref::<Full>() {
            Some(full) => {
                let sets = self.workload.changes.iter().any(|(_, change)| matches!(change, Change::Set { .. }));
                full.larger_engine.is_some() && self.sample_arguments.is_some() && !sets
            }
            None => error.downcast_ref().and_then(MapError::larger_engine).is_some(),
        };
        if !is_solved || !self.maps_as_fit_would() || !fit::is_possible(&[together], &self.engine) {
            return error;
        }
        let file = unused_name();
        let arguments =
            self.fit_arguments.iter().chain(self.sample_arguments.as_ref().unwrap_or(&self.no_sample_arguments));
        let Ok(arguments) = shlex::try_join(arguments.map(String::as_str)) else { return error };
        let file = file.display();
        anyhow!(
            "{error:#}\n  = help: for an engine that holds it, to use with --engine {file}, run\n    weir fit {arguments} -o {file}"
        )
    }

    /// An engine from `weir fit` has no unit to spare. It is sure to do only if the queries are placed in the same order,
    /// with none dropped first, and with the same columns on the link.
    fn maps_as_fit_would(&self) -> bool {
        let changes = self.workload.changes.iter().map(|&(_, change)| change);
        let placed = changes.filter(|change| !matches!(change, Change::Set { .. }));
        let adds = self.workload.plans.len() - 1;
        placed.take(adds).eq((1..=adds).map(Change::Add)) && link_columns(&self.workload) == self.fit_link_columns
    }
}

/// A query, and those of the `inputs` that are Parquet files and declare a stream for it.
pub fn open(path: &Path, inputs: &[Route]) -> Result<(Query, Vec<Route>)> {
    let (mut query, mut declaring) = (Query::open(path)?, vec![]);
    for input in inputs {
        query.infer(&input.name, || parquet_columns(&input.location).inspect(|_| declaring.push(input.clone())))?;
    }
    Ok((query, declaring))
}

fn link_columns(workload: &Workload) -> Vec<Option<Vec<usize>>> {
    workload.streams().iter().map(|stream| stream.read.then(|| stream.used.clone())).collect()
}

fn unused_name() -> PathBuf {
    let names =
        (1..).map(|number| if number == 1 { "fitted.toml".to_owned() } else { format!("fitted-{number}.toml") });
    names.map(PathBuf::from).find(|path| !path.exists()).unwrap_or_default()
}
