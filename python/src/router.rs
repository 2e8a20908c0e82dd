//! Deals rows out to shards, for the Flink operator.

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use pyo3::prelude::*;
use weir_sql::{Operator, Stream};

use crate::error::attached;

/// A stream's name, its stored columns, whether it is a lookup table, and whether any time column is of the calendar.
type Declaration = (String, Vec<String>, bool, Option<bool>);

#[pyclass(module = "weir._weir", frozen)]
pub struct Router {
    router: Mutex<weir::Router>,
    /// Those that the query reads.
    #[pyo3(get)]
    streams: Vec<Declaration>,
}

impl Router {
    pub fn of(session: &weir::Session, shards: NonZeroUsize) -> Result<Self> {
        let plan = &session.workload().plans[0];
        let declaration = |stream: &Stream| {
            let cells = stream.stored().iter().filter(|column| column.word == 0).map(|column| column.name.clone());
            let is_calendar = stream.time.map(|time| stream.columns[time].ty.is_time());
            (stream.name.clone(), cells.collect(), stream.is_lookup_table(), is_calendar)
        };
        let is_read = |&stream: &usize| plan.nodes.iter().any(|node| node.operator == Operator::Scan(stream));
        let streams =
            (0..plan.streams.len()).filter(is_read).map(|stream| declaration(&plan.streams[stream])).collect();
        Ok(Router { router: Mutex::new(session.router(shards)?), streams })
    }
}

#[pymethods]
impl Router {
    /// Gives the row's shard and its time.
    fn route(
        &self,
        py: Python<'_>,
        stream: &str,
        cells: Vec<Option<String>>,
    ) -> PyResult<(Option<usize>, Option<i128>)> {
        attached(py, || {
            let mut router = self.router.lock().unwrap_or_else(PoisonError::into_inner);
            let route = router.route(stream, &Vec::from_iter(cells.iter().map(Option::as_deref)))?;
            Ok((route.shard, route.time))
        })
    }
}
