//! The border between Rust's errors and Python's exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use weir_sql::Diagnostic;

/// Taking the GIL more often would hold up other threads.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pyo3::create_exception!(weir, Error, PyException, "A query, an input or a snapshot was refused, or a run stopped.");

/// Does `work` without the GIL. Its error or its panic becomes an exception.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| caught(work)).map_err(|error| exception(py, error))
}

/// Likewise with the GIL, for work that takes less time than getting it back would.
pub fn attached<T>(py: Python<'_>, work: impl FnOnce() -> Result<T>) -> PyResult<T> {
    caught(work).map_err(|error| exception(py, error))
}

fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("Weir has met a fault of its own; please report it")))
}

fn exception(py: Python<'_>, error: anyhow::Error) -> PyErr {
    error.downcast().unwrap_or_else(|error| {
        let (line, column) = error.downcast_ref::<Diagnostic>().map(Diagnostic::place).unzip();
        let exception = Error::new_err(format!("{error:#}"));
        let value = exception.value(py);
        value.setattr("line", line).and_then(|()| value.setattr("column", column)).err().unwrap_or(exception)
    })
}

/// To be called often. It fails with what a signal's handler raises, such as `KeyboardInterrupt`.
pub fn signal_watch() -> impl FnMut() -> Result<()> {
    let mut looked = Instant::now();
    move || {
        if looked.elapsed() > SIGNAL_INTERVAL {
            Python::attach(|py| py.check_signals())?;
            looked = Instant::now();
        }
        Ok(())
    }
}
