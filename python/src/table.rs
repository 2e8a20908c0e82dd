//! Gives results to Python, through Arrow's C stream.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::frame::STREAM_CAPSULE;

/// Each after the name of its output.
pub type Tables = Vec<(String, Table)>;

/// The rows of one output. `pyarrow.table`, `polars.DataFrame` and `pandas.DataFrame.from_arrow` take it.
#[pyclass(module = "weir", frozen)]
pub struct Table {
    /// At least one, all with one schema.
    pub batches: Vec<RecordBatch>,
    /// As JSON.
    pub statistics: String,
}

#[pymethods]
impl Table {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The protocol leaves any conversion to the consumer.
        drop(requested_schema);
        let batches = RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.batches[0].schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM_CAPSULE)
    }

    fn __len__(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    fn __repr__(&self) -> String {
        format!("<weir.Table of {} rows: {}>", self.__len__(), self.column_names().join(", "))
    }

    #[getter]
    fn column_names(&self) -> Vec<String> {
        self.batches[0].schema_ref().fields().iter().map(|field| field.name().clone()).collect()
    }

    /// The run's figures so far, under the names that `weir run --stats` gives them.
    #[getter]
    fn statistics<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("json")?.call_method1("loads", (&self.statistics,))
    }
}
