//! A query with its engine and its inputs.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;
use arrow_array::RecordBatchReader;
use pyo3::prelude::*;
use weir::run::Run;
use weir::transport::{Memory, Simulation};
use weir::{Engine, Query, Workload, explain};
use weir_boards::{Target, package};
use weir_files::arrow::{Batches, input_column};
use weir_files::{Frame, Location, Replay, Source, parquet_columns};
use weir_query_mapper::Mapping;

use crate::error::{attached, detached, signal_watch};
use crate::frame::Input;
use crate::table::{Table, Tables};
use crate::types::InputTypes;

/// SQL, or the path of a `.sql` or `.weir` file.
#[derive(FromPyObject)]
pub enum Sql {
    Text(String),
    Path(PathBuf),
}

impl Sql {
    pub fn query(&self) -> Result<Query> {
        match self {
            Sql::Text(text) => Ok(Query::new(text)),
            Sql::Path(path) => Query::open(path),
        }
    }
}

#[pyclass(module = "weir._weir")]
pub struct Job {
    pub query: Query,
    pub engine: Engine,
    pub types: InputTypes,
    inputs: Vec<(String, Location)>,
}

#[pymethods]
impl Job {
    #[new]
    fn new(
        py: Python<'_>,
        sql: Sql,
        engine: Option<String>,
        drop_late: bool,
        inputs: Vec<(String, Bound<'_, PyAny>)>,
    ) -> PyResult<Self> {
        attached(py, || {
            let mut query = sql.query()?;
            if drop_late {
                query = query.drop_late_rows(true);
            }
            let engine = match engine {
                Some(name) => weir::open_engine(&name)?,
                None => query.engine()?.unwrap_or(Engine::STANDARD),
            };
            let mut job = Job { query, engine, types: InputTypes::default(), inputs: vec![] };
            inputs.into_iter().try_for_each(|(name, value)| job.add_input(Input::new(&name, &value)?, name))?;
            Ok(job)
        })
    }

    /// Gives each output's table, and the warnings.
    fn run(&self, py: Python<'_>, parameters: Vec<(String, String)>, sort: bool) -> PyResult<(Tables, Vec<String>)> {
        detached(py, || {
            let workload = &self.workload(&parameters)?;
            let (mapping, sources) = (workload.map(&self.engine)?, self.sources(workload)?);
            let mut replay = Replay::start(&sources, &workload.texts, sort)?;
            let mut transport = Simulation::default().start(&self.engine)?;
            let mut run = Run::load(workload, mapping, transport.as_mut())?;
            let mut results = Batches::new(workload.outputs().map(|output| output.result_columns()), &workload.texts);
            let (mut watch, mut signalled) = (signal_watch(), Ok(()));
            let outcome = run.replay(&mut replay, &mut results, |_| {
                signalled = watch();
                if signalled.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            _ = signalled.and(outcome)?;
            let statistics = serde_json::to_string(&run.statistics())?;
            let tables = workload.outputs().zip(results.finish()?).enumerate().map(|(index, (output, batches))| {
                let batches = self.types.restore(workload, index, batches)?;
                Ok((output.name.clone(), Table { batches, statistics: statistics.clone() }))
            });
            Ok((tables.collect::<Result<_>>()?, replay.warnings()))
        })
    }

    /// Gives the text and the picture.
    fn explain(&self, py: Python<'_>) -> PyResult<(String, String)> {
        detached(py, || {
            let (workload, mapping) = self.mapped(Memory::default().bytes)?;
            Ok((explain::text(&workload, &mapping), explain::svg(&workload, &mapping)))
        })
    }

    fn configuration(&self, py: Python<'_>, memory: u64) -> PyResult<Vec<u64>> {
        detached(py, || Ok(self.mapped(memory)?.1.image().load(&self.engine)))
    }
}

impl Job {
    fn add_input(&mut self, input: Input, name: String) -> Result<()> {
        let location = match input {
            Input::Batches(batches) => {
                let schema = batches.schema();
                self.query.infer(&name, || {
                    anyhow::Ok(Some(schema.fields().iter().map(|field| input_column(field)).collect()))
                })?;
                self.types.0.push((name.clone(), schema));
                Location::Frame(Frame::new(&name, Box::new(batches)))
            }
            Input::Location(location) => {
                self.query.infer(&name, || parquet_columns(&location))?;
                location
            }
        };
        self.inputs.push((name, location));
        Ok(())
    }

    fn workload(&self, parameters: &[(String, String)]) -> Result<Workload> {
        let mut workload = Workload::compile(&self.query, &[], &self.engine)?;
        parameters.iter().try_for_each(|(name, value)| workload.set(name, value, 0))?;
        Ok(workload)
    }

    fn mapped(&self, memory: u64) -> Result<(Workload, Mapping)> {
        let workload = self.workload(&[])?;
        let mut mapping = workload.map(&self.engine)?;
        mapping.set_memory(memory, &workload.plans)?;
        Ok((workload, mapping))
    }

    fn sources(&self, workload: &Workload) -> Result<Vec<Source>> {
        let given = self.inputs.iter().map(|(name, location)| (name.as_str(), location));
        Ok(workload.sources(given, |_| true, |name| format!("pass a frame or a path as {name}=..."))?)
    }
}

/// The files that `weir verilog` writes, each after its name.
#[pyfunction]
pub fn verilog(py: Python<'_>, engine: &str) -> PyResult<Vec<(String, String)>> {
    detached(py, || package(&weir::open_engine(engine)?, &Target::default(), None))
}
