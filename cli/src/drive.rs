//! The replay loop, which is the same for every backend.

use std::time::Duration;

use weir_files::{Next, Replay, Results, Rows};

use crate::backend::{Backend, Stop};
use crate::failure::describe;
use crate::{Change, Workload};

/// How long the loop waits for input before it looks at the outputs again.
const PATIENCE: Duration = Duration::from_millis(50);

/// Runs all of the replay through the backend, and returns the number of input rows. It leaves `results` unfinished.
/// `watch` hears of the rows so far after every batch.
pub fn drive(
    workload: &Workload,
    replay: &mut Replay,
    backend: &mut dyn Backend,
    results: &mut Results,
    mut watch: impl FnMut(&Replay, u64),
) -> anyhow::Result<u64> {
    let mut driver = Driver { backend, results, changes: &workload.changes, rows: 0 };
    let is_live = replay.is_live();
    // Whether the backend may hold results that a reader of a live run is waiting for.
    let mut owes_results = is_live;
    loop {
        let next = replay.receive(if owes_results { Duration::ZERO } else { PATIENCE });
        let is_end = matches!(next, Ok(Next::End));
        let stepped = match next {
            Ok(Next::Rows(rows)) => {
                owes_results = is_live;
                driver.push(rows)
            }
            Ok(Next::Waiting) if std::mem::take(&mut owes_results) => driver.drain().map(|()| driver.results.flush()),
            Ok(Next::Waiting) => Ok(()),
            Ok(Next::End) => driver.finish(),
            // A failure among the rows before the bad one comes first.
            Err(error) => Err(driver.drain().err().ok_or(error)?),
        };
        stepped.map_err(|stop| describe(stop, workload, |row| replay.place(row)))?;
        if is_end {
            return Ok(driver.rows);
        }
        driver.results.check()?;
        watch(replay, driver.rows);
    }
}

struct Driver<'a> {
    backend: &'a mut dyn Backend,
    results: &'a mut Results,
    /// Those still to be made.
    changes: &'a [(u64, Change)],
    rows: u64,
}

impl Driver<'_> {
    /// Cuts the batch wherever a change is due.
    fn push(&mut self, mut rows: Rows) -> Result<(), Stop> {
        while !rows.is_empty() {
            self.make_changes()?;
            let until_change = self.changes.first().map_or(u64::MAX, |(row, _)| row - self.rows);
            let rest = rows.split_off(until_change.min(rows.len() as u64) as usize);
            self.backend.push(&rows, &mut |output, row| self.results.push(output, row))?;
            self.rows += rows.len() as u64;
            rows = rest;
        }
        self.results.flush();
        Ok(())
    }

    fn make_changes(&mut self) -> Result<(), Stop> {
        while let Some((&(_, change), later)) = self.changes.split_first().filter(|((row, _), _)| *row == self.rows) {
            self.changes = later;
            self.backend.change(change, &mut |output, row| self.results.push(output, row))?;
        }
        Ok(())
    }

    fn drain(&mut self) -> Result<(), Stop> {
        self.backend.drain(&mut |output, row| self.results.push(output, row))
    }

    fn finish(&mut self) -> Result<(), Stop> {
        self.make_changes()?;
        self.backend.finish(&mut |output, row| self.results.push(output, row))
    }
}
