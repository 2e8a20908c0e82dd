//! The loop from files to files, which is the same for every backend.

use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::Result;
use weir_files::{Next, Outputs, Replay};

use super::{Backend, InputRow, Retention, Sink, Stop};
use crate::error::describe;
use crate::{Change, Workload};

/// How long the loop waits for input before it looks at the outputs again.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A signal may show this much later than the end of a pipe that it has caused.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);

/// How far a replay has got.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Sent so far.
    pub rows: u64,
    /// Read so far.
    pub bytes: u64,
    /// Unknown if an input is live.
    pub total_bytes: Option<u64>,
}

/// See [`Run::replay`](super::Run::replay). With no `retention`, every text is kept.
///
/// It is not generic, so that it is optimised here, whichever crate calls it.
pub fn replay(
    workload: &Workload,
    backend: &mut dyn Backend,
    mut retention: Option<&mut Retention>,
    input: &mut Replay,
    results: &mut dyn Outputs,
    watch: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<ControlFlow<()>> {
    let (is_live, mut changes, mut rows) = (input.is_live(), &workload.changes[..], 0);
    // Whether the backend may hold results that the reader of a live run is waiting for.
    let mut owes_results = is_live;
    loop {
        let next = input.receive(if owes_results { Duration::ZERO } else { POLL_INTERVAL });
        // Ctrl-C also kills the program that feeds a pipe. What came after it, a cut-off row or the end, is no data.
        let is_end = matches!(next, Ok(Next::End));
        if is_live && (is_end || next.is_err()) {
            std::thread::sleep(SIGNAL_DELAY);
        }
        let (bytes, total_bytes) = input.progress();
        let is_stopped = watch(Progress { rows, bytes, total_bytes }).is_break();
        let sink: &mut Sink = &mut |output, row| results.push(output, row);
        let stepped = match next {
            _ if is_stopped => backend.flush(sink),
            Ok(Next::Rows(read)) => {
                let (before, pending, batch) = (rows, changes, read.iter().collect::<Vec<_>>());
                (owes_results, rows) = (is_live, rows + batch.len() as u64);
                // Each row of a simulated feed decoder starts a run, which waits for its cycle.
                let starts: Vec<_> =
                    [0].into_iter().chain(read.arrived().filter(|&at| at > 0)).chain([batch.len()]).collect();
                let sent = starts.array_windows().try_for_each(|&[start, end]| {
                    backend.wait_until(read.arrival(start), sink)?;
                    change_and_push(backend, &mut changes, before + start as u64, &batch[start..end], sink)
                });
                if let Some(retention) = &mut retention {
                    retention.adopt(&batch);
                    let made = &pending[..pending.len() - changes.len()];
                    made.iter().for_each(|&(_, change)| retention.change(workload, change, backend.mapping()));
                }
                sent
            }
            Ok(Next::Tick { stream, time }) => {
                owes_results = true;
                retention.iter_mut().for_each(|retention| retention.tick(stream, time));
                backend.tick(stream, time, sink)
            }
            Ok(Next::Waiting) if std::mem::take(&mut owes_results) => backend.flush(sink),
            Ok(Next::Waiting) => Ok(()),
            Ok(Next::End) => {
                let last = input.feeds().iter().map(|(_, figures)| figures.cycles).max().unwrap_or(0);
                change_and_push(backend, &mut changes, rows, &[], sink)
                    .and_then(|()| backend.wait_until(last, sink))
                    .and_then(|()| backend.finish(sink))
            }
            // A failure among the rows before the bad one comes first.
            Err(error) => Err(backend.flush(sink).err().ok_or(error)?),
        };
        stepped.map_err(|stop| describe(stop, workload, |row| input.place(row)))?;
        if is_stopped || is_end {
            return Ok(if is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) });
        }
        results.settle()?;
        backend.release();
        if let Some(retention) = &mut retention {
            retention.release();
        }
    }
}

/// Sends `rows`, which follow `before` others, and takes from `changes` each that falls due among or right after them.
pub fn change_and_push(
    backend: &mut dyn Backend,
    changes: &mut &[(u64, Change)],
    before: u64,
    rows: &[InputRow],
    sink: &mut Sink,
) -> Result<(), Stop> {
    let mut sent = 0;
    while let [(row, change), later @ ..] = *changes
        && row - before <= rows.len() as u64
    {
        let due = (row - before) as usize;
        backend.push(&rows[sent..due], sink)?;
        backend.change(*change, sink)?;
        (sent, *changes) = (due, later);
    }
    backend.push(&rows[sent..], sink)
}
