//! Arrow's record batches as rows of words, and back.

mod batches;
mod frame;
mod read;
mod write;

pub use arrow_array::RecordBatch;
pub use batches::Batches;
pub use frame::input_column;
pub use write::write_batch;
