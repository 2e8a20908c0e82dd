//! A simulated engine that takes frames and live changes.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use arrow_array::{RecordBatch, RecordBatchReader};
use pyo3::prelude::*;

use crate::error::{attached, detached, signal_watch};
use crate::frame;
use crate::job::{Job, Sql};
use crate::router::Router;
use crate::table::{Table, Tables};
use crate::types::InputTypes;

#[pyclass(module = "weir._weir", frozen)]
pub struct Session(Mutex<(weir::Session, InputTypes)>);

impl Session {
    /// Calls from several threads take turns.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut weir::Session, &mut InputTypes) -> Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, || {
            let (session, types) =
                &mut *self.0.lock().map_err(|_| anyhow!("an earlier fault has ended the session"))?;
            work(session, types)
        })
    }
}

#[pymethods]
impl Session {
    #[new]
    fn new(py: Python<'_>, job: &Job) -> PyResult<Self> {
        detached(py, || Ok(Session(Mutex::new((weir::Session::simulate(&job.query, &job.engine)?, job.types.clone())))))
    }

    #[staticmethod]
    fn resume(py: Python<'_>, snapshot: &[u8], frames: Vec<(String, Bound<'_, PyAny>)>) -> PyResult<Self> {
        let schema =
            |(name, frame): (String, Bound<'_, PyAny>)| Ok((name.clone(), frame::batches(&name, &frame)?.schema()));
        let types = InputTypes(attached(py, || frames.into_iter().map(schema).collect())?);
        detached(py, || Ok(Session(Mutex::new((weir::Session::resume(snapshot)?, types)))))
    }

    fn push(&self, py: Python<'_>, stream: &str, frame: &Bound<'_, PyAny>) -> PyResult<()> {
        let batches = attached(py, || frame::batches(stream, frame))?;
        self.with(py, |session, types| {
            types.keep_alike(stream, &batches.schema());
            session.push_batches(stream, &batches.collect::<Result<Vec<_>, _>>()?, signal_watch())
        })
    }

    /// Each row is a stream and its cells as text.
    fn push_cells(&self, py: Python<'_>, rows: Vec<(String, Vec<Option<String>>)>) -> PyResult<()> {
        self.with(py, |session, _| {
            rows.iter().try_for_each(|(stream, cells)| session.push(stream, cells.iter().map(Option::as_deref)))
        })
    }

    fn advance(&self, py: Python<'_>, time: i128) -> PyResult<()> {
        self.with(py, |session, _| session.advance(time))
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |session, _| session.flush())
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |session, _| session.finish())
    }

    fn take(&self, py: Python<'_>) -> PyResult<Tables> {
        self.with(py, |session, types| {
            let (statistics, taken) = (serde_json::to_string(&session.statistics())?, session.take_batches()?);
            let names = Vec::from_iter(session.workload().outputs().map(|output| &output.name));
            let table = |(output, batch): (usize, RecordBatch)| {
                // The rows have been taken, and so must not be lost if they outgrow a type, such as a dictionary's keys.
                let batches = types.restore(session.workload(), output, vec![batch.clone()]).unwrap_or(vec![batch]);
                (names[output].clone(), Table { batches, statistics: statistics.clone() })
            };
            let mut tables: Tables = taken.into_iter().map(table).collect();
            // An added output may have taken the name of a dropped one whose last rows are here.
            for at in (0..tables.len()).rev() {
                while tables[at + 1..].iter().any(|(later, _)| *later == tables[at].0) {
                    tables[at].0 += " (dropped)";
                }
            }
            Ok(tables)
        })
    }

    fn set(&self, py: Python<'_>, parameter: &str, value: &str) -> PyResult<()> {
        self.with(py, |session, _| session.set(parameter, value))
    }

    fn add(&self, py: Python<'_>, sql: Sql) -> PyResult<()> {
        self.with(py, |session, _| session.add(&sql.query()?))
    }

    fn drop(&self, py: Python<'_>, output: &str) -> PyResult<()> {
        self.with(py, |session, _| session.drop_output(output))
    }

    fn router(&self, py: Python<'_>, shards: NonZeroUsize) -> PyResult<Router> {
        self.with(py, |session, _| Router::of(session, shards))
    }

    fn snapshot(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.with(py, |session, _| session.snapshot())
    }
}
