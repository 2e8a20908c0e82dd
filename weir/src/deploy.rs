//! Brings a device whose rows come from the board itself to the queries that a workload ends with.
//!
//! The host keeps nothing between commands. Mapping is deterministic, so a device's label tells which of the workload's
//! adds and drops it has had.

use std::iter::once;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use weir_bitstreams::word::checksum;
use weir_bitstreams::{Engine, Image, Link};
use weir_files::{Next, Replay};
use weir_query_mapper::Mapping;
use weir_sql::Word;

use crate::transport::{Beat, Beats, Device, Transport};
use crate::{Change, Workload};

/// The configuration of a workload at each of its adds and drops.
pub struct Deployment {
    /// The first query alone, and then after each add or drop.
    stages: Vec<Stage>,
}

struct Stage {
    label: u32,
    /// With the parameters as they are wanted.
    mapping: Mapping,
}

impl Deployment {
    /// Maps them all, for a device with so much [memory](Transport::memory). A parameter that the workload never sets has
    /// its default.
    pub fn new(workload: &Workload, engine: &Engine, memory: u64) -> Result<Self> {
        let (settings, steps): (Vec<Change>, Vec<Change>) =
            workload.changes.iter().map(|&(_, change)| change).partition(|change| matches!(change, Change::Set { .. }));
        let mappings = workload.map_first(engine, |mut first| {
            first.set_memory(memory, &workload.plans)?;
            workload.after_each(first, steps.iter().copied())
        })?;
        let stage = |mapping: Mapping| {
            let label = label(workload, &mapping);
            let mapping = settings.iter().try_fold(mapping, |mapping, &setting| workload.changed(mapping, setting))?;
            Ok(Stage { label, mapping })
        };
        Ok(Deployment { stages: mappings.into_iter().map(stage).collect::<Result<_>>()? })
    }

    /// Replaces whatever the device runs. Returns the number of words written.
    pub fn load(&self, device: &mut Device) -> Result<usize> {
        let last = &self.stages[self.stages.len() - 1];
        last.send(device, &last.mapping.image().load(last.mapping.engine()))
    }

    /// A [`load`](Self::load), and then the rows of the lookup tables, which no other row can overtake. Returns the number of
    /// words and of rows.
    pub fn load_with_tables(&self, device: &mut Device, mut tables: Replay) -> Result<(usize, u64)> {
        device.take_over_rows()?;
        let words = self.load(device)?;
        let mapping = &self.stages[self.stages.len() - 1].mapping;
        let (link, layouts, mut count) = (Link::new(mapping.engine()), mapping.input_layouts(), 0);
        let mut has_stopped = false;
        let receiver = &mut |beat: &Beat| has_stopped |= beat.is_signal(link) && !beat.is_flushed(link);
        loop {
            let mut beats = Beats::default();
            match tables.receive(Duration::from_secs(1))? {
                Next::Rows(rows) => {
                    for (layout, row) in rows.iter().filter_map(|(table, row)| Some((layouts[table].as_ref()?, row))) {
                        beats.push_row(link, layout, row)?;
                        count += 1;
                    }
                }
                Next::End => break,
                Next::Tick { .. } | Next::Waiting => {}
            }
            device.send(&beats, receiver)?;
        }
        device.flush(receiver)?;
        ensure!(
            !has_stopped,
            "the engine has stopped, as it has no room for the lookup tables; `weir run` on them names the limit"
        );
        Ok((words, count))
    }

    /// Sets the parameters, and makes the adds and drops that the device has yet to have. Its state stays.
    pub fn change(&self, device: &mut Device) -> Result<usize> {
        let label = device.label()?;
        let reached = self.stages.iter().rposition(|stage| stage.label == label).context(
            "the device does not run this query with the first of these adds and drops, on the same columns; nothing \
             was written\n  = help: name all that it has had since it was loaded, in order, and load it with \
             --all-columns if added queries read more. One that reads state which no running output needs, or a \
             column whose word the running queries have taken, must be named when the device is loaded, without --live",
        )?;
        let (stages, running) = (&self.stages[reached..], &self.stages[reached].mapping);
        // The parameters may have any value now, so every word that holds one is written.
        let unknown = [with_parameters(running, |_| None), with_parameters(running, |word| Some(!word.unwrap_or(0)))];
        let befores = once(unknown.to_vec()).chain(stages.iter().map(|stage| vec![stage.mapping.image()]));
        let amend = |(stage, before): (&Stage, Vec<Image>)| {
            stage.send(device, &stage.mapping.image().amend(&before, running.engine()))
        };
        stages.iter().zip(befores).map(amend).sum()
    }
}

impl Stage {
    fn send(&self, device: &mut Device, words: &[u64]) -> Result<usize> {
        device.load(words)?;
        device.set_label(self.label)?;
        Ok(words.len())
    }
}

fn with_parameters(mapping: &Mapping, value: fn(Word) -> Word) -> Image {
    let mut changed = mapping.clone();
    mapping.parameters().iter().enumerate().for_each(|(index, &word)| changed.set_parameter(index, value(word)));
    changed.image()
}

/// A checksum of the settings and of the columns on the link. It is never 0, which an unlabelled engine reads.
fn label(workload: &Workload, mapping: &Mapping) -> u32 {
    let mut words = mapping.image().load(mapping.engine());
    // A checksum of words that end in their own would say nothing about them.
    words.pop();
    for (stream, layout) in workload.streams().iter().zip(mapping.input_layouts()) {
        let carried = layout.iter().flat_map(|layout| layout.beats().flatten());
        words.extend(carried.flat_map(|word| [stream.used[word.column] as u64, word.factor as u64]));
        words.push(layout.map_or(u64::MAX, |layout| layout.tid as u64));
    }
    checksum(&words).max(1)
}
