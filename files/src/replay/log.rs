//! What the reading thread notes down for the thread that runs the query.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::places::Places;
use crate::feed::Figures;

pub(super) struct Log {
    pub places: Places,
    /// For each stream.
    pub warnings: Vec<Vec<String>>,
    /// For each binary feed, by its first stream.
    pub feeds: BTreeMap<usize, Figures>,
    /// Takes the early warnings.
    pub listener: Option<Arc<dyn Fn(String) + Send + Sync>>,
    /// The `Replay` has gone, so a silent live source need not be waited for.
    pub is_abandoned: bool,
}

#[derive(Clone)]
pub(super) struct SharedLog(Arc<Mutex<Log>>);

impl SharedLog {
    pub fn new(streams: usize) -> Self {
        let (places, warnings) = (Places::new(streams), vec![vec![]; streams]);
        Self(Arc::new(Mutex::new(Log {
            places,
            warnings,
            feeds: BTreeMap::new(),
            listener: None,
            is_abandoned: false,
        })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
