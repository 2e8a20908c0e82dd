//! Takes frames from Python, through Arrow's C stream.

use std::path::PathBuf;

use anyhow::{Context, Result};
use arrow_array::ffi_stream::RecordBatchStreamReader;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use weir_files::Location;

pub const STREAM_CAPSULE: &std::ffi::CStr = c"arrow_array_stream";

/// What a stream's rows are given as.
pub enum Input {
    Batches(RecordBatchStreamReader),
    Location(Location),
}

impl Input {
    pub fn new(stream: &str, value: &Bound<'_, PyAny>) -> Result<Self> {
        match value.extract::<PathBuf>() {
            Ok(path) => Ok(Input::Location(Location::new(path))),
            Err(_) => batches(stream, value).map(Input::Batches),
        }
    }
}

pub fn batches(stream: &str, frame: &Bound<'_, PyAny>) -> Result<RecordBatchStreamReader> {
    let export = frame.getattr_opt("__arrow_c_stream__")?;
    let export = export
        .with_context(|| format!("{stream} must be a frame with __arrow_c_stream__, not {}", frame.get_type()))?;
    let capsule = export.call0()?.cast_into::<PyCapsule>().map_err(PyErr::from)?;
    let pointer = capsule.pointer_checked(Some(STREAM_CAPSULE))?;
    #[allow(unsafe_code)]
    // SAFETY: a capsule of this name holds an ArrowArrayStream. This moves it out, and leaves a released one behind.
    let batches = unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr().cast()) };
    batches.with_context(|| format!("cannot read {stream} as a table"))
}
