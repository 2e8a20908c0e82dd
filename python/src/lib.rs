//! The module `weir._weir`. `weir/_weir.pyi` has its types, and `weir/__init__.py` what users call.

mod error;
mod frame;
mod job;
mod router;
mod session;
mod table;
mod types;

#[pyo3::pymodule]
mod _weir {
    #[pymodule_export]
    use super::error::Error;
    #[pymodule_export]
    use super::job::{Job, verilog};
    #[pymodule_export]
    use super::router::Router;
    #[pymodule_export]
    use super::session::Session;
    #[pymodule_export]
    use super::table::Table;

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        weir_files::hide_caught_panics();
        Ok(())
    }
}
