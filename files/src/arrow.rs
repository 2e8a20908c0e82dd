//! Arrow's record batches as rows of words, and back.

mod read;
mod write;

pub use arrow_array::RecordBatch;
pub use write::write_batch;
