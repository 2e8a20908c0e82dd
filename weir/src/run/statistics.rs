//! A run's figures, under the names that `weir run --stats` gives them.

use serde::Serialize;

use crate::transport::OperatorFigures;

/// What a run has done so far.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The hardware's fingerprint, or `reference`.
    pub engine: String,
    /// Over all streams.
    pub rows_in: u64,
    /// Those that were dropped, up to the latest flush, error or end.
    pub late_rows: u64,
    /// The reference evaluator has none.
    #[serde(flatten)]
    pub hardware: Option<HardwareStatistics>,
    /// Only a simulation that [has probes](crate::transport::Simulation::has_probes) counts these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operators: Option<Vec<OperatorStatistics>>,
}

/// The cycles and the units that a run took.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HardwareStatistics {
    /// From the first input beat until the engine has drained.
    pub cycles: u64,
    /// The most from a row's input beat to its output beat, for queries with no windows, joins or patterns.
    pub latency_cycles: Option<u64>,
    /// In the load.
    pub config_words: u64,
    /// From the first word of the load until the engine took rows.
    pub config_cycles: u64,
    /// To assemble the words and send them.
    pub load_seconds: f64,
    /// For which live changes kept the input waiting.
    pub change_cycles: u64,
    /// The most operation units that were in use at once.
    pub units_used: u64,
    /// Those that the engine has.
    pub units_total: u64,
    /// From a simulated engine's external memory.
    pub memory_read_bytes: u64,
    /// To it.
    pub memory_written_bytes: u64,
    /// The part of it that has been written, in pages of 4 KiB.
    pub memory_peak_bytes: u64,
    /// The times that a key's state was not on the chip, if the simulation has probes.
    pub cache_misses: Option<u64>,
    /// Spent stepping the hardware, without builds and files.
    pub simulation_seconds: f64,
}

/// What one operator of a plan has done.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OperatorStatistics {
    /// 0 for the first query, and then those that were added.
    pub query: usize,
    /// Its number in `weir explain`.
    pub number: usize,
    /// Its text there.
    pub operator: String,
    /// Its rows, stalls and state.
    #[serde(flatten)]
    pub figures: OperatorFigures,
}
