//! The host driver: runs a workload on an engine, through any transport.

use std::ops::DerefMut;
use std::time::{Duration, Instant};

use weir_bitstreams::Link;
use weir_query_mapper::{InputLayout, Mapping};
use weir_sql::Operator;

use super::{Backend, Decoder, HardwareStatistics, InputRow, OperatorStatistics, Reason, Sink, Statistics, Stop};
use crate::transport::{Beat, Beats, SavedEngine, Transport};
use crate::{Change, Workload, explain};

/// So many rows become beats at a time, however many the caller has.
const BATCH_ROWS: usize = 4096;

/// `T` borrows or owns the transport.
pub struct Driver<T> {
    pub workload: Workload,
    pub transport: T,
    mapping: Mapping,
    /// No change alters them.
    input_layouts: Vec<Option<InputLayout>>,
    /// Kept for its room.
    beats: Beats,
    decoder: Decoder,
    config_words: usize,
    load_time: Duration,
    units_used: usize,
    rows: u64,
}

impl<T: DerefMut<Target: Transport>> Driver<T> {
    /// Loads the mapping, in place of whatever the engine ran before.
    pub fn load(workload: Workload, mut mapping: Mapping, mut transport: T) -> anyhow::Result<Self> {
        let started = Instant::now();
        mapping.set_memory(transport.memory(), &workload.plans)?;
        if workload.plans.len() > 1 {
            workload.rehearse(&mapping)?;
        }
        let words = mapping.image().load(mapping.engine());
        // Whatever comes out now is left over from before.
        transport.configure(&words, &mut |_| {})?;
        let load_time = started.elapsed();
        transport.watch(&mapping);
        let (decoder, units_used) = (Decoder::new(&mapping), mapping.units_used());
        Ok(Driver {
            workload,
            transport,
            input_layouts: mapping.input_layouts(),
            mapping,
            beats: Beats::default(),
            decoder,
            config_words: words.len(),
            load_time,
            units_used,
            rows: 0,
        })
    }

    /// Those sent so far.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Goes on from the state of an engine that ran the same mapping, and had taken so many rows.
    pub fn restore(&mut self, state: SavedEngine, rows: u64) -> anyhow::Result<()> {
        self.rows = rows;
        self.transport.restore(state)
    }

    fn check(&self) -> Result<(), Stop> {
        self.decoder.outcome(&self.mapping, &self.workload.plans, self.rows).map(drop)
    }

    fn operators(&self) -> Option<Vec<OperatorStatistics>> {
        let operator = |((query, node), figures): ((usize, usize), _)| {
            let plan = &self.workload.plans[query];
            OperatorStatistics {
                query,
                number: node + 1,
                operator: explain::describe(plan, &plan.nodes[node]),
                figures,
            }
        };
        Some(self.transport.operators()?.into_iter().map(operator).collect())
    }
}

impl<T: DerefMut<Target: Transport>> Backend for Driver<T> {
    fn mapping(&self) -> Option<&Mapping> {
        Some(&self.mapping)
    }

    fn push(&mut self, rows: &[InputRow], sink: &mut Sink) -> Result<(), Stop> {
        let link = Link::new(self.mapping.engine());
        for batch in rows.chunks(BATCH_ROWS) {
            self.beats.clear();
            let encoded = batch.chunk_by(|a, b| a.0 == b.0).try_for_each(|run| {
                let Some(layout) = &self.input_layouts[run[0].0] else { return Ok(()) };
                let (count, outcome) = self.beats.push_rows(link, layout, run.iter().map(|&(_, row)| row));
                self.rows += count as u64;
                outcome
            });
            self.transport.send(&self.beats, &mut |beat| self.decoder.take(beat, sink))?;
            self.check()?;
            encoded.map_err(|error| Stop { reason: Reason::Engine(error), row: Some(self.rows) })?;
        }
        Ok(())
    }

    fn tick(&mut self, stream: usize, time: i64, sink: &mut Sink) -> Result<(), Stop> {
        let layout = self.input_layouts[stream].as_ref();
        let tick = layout.map(|layout| Beats::tick(Link::new(self.mapping.engine()), layout, time));
        self.transport.send(&tick.unwrap_or_default(), &mut |beat| self.decoder.take(beat, sink))?;
        self.check()
    }

    fn change(&mut self, change: Change, sink: &mut Sink) -> Result<(), Stop> {
        let changed = self.workload.in_step(self.workload.changed(self.mapping.clone(), change)?);
        let words = changed.image().amend(&[self.mapping.image()], changed.engine());
        self.transport.configure(&words, &mut |beat| self.decoder.take(beat, sink))?;
        self.check()?;
        self.transport.watch(&changed);
        self.units_used = self.units_used.max(changed.units_used());
        self.decoder.route(&changed);
        self.mapping = changed;
        Ok(())
    }

    fn wait_until(&mut self, cycle: u64, sink: &mut Sink) -> Result<(), Stop> {
        self.transport.wait_until(cycle, &mut |beat| self.decoder.take(beat, sink))?;
        self.check()
    }

    fn flush(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        self.transport.flush(&mut |beat| self.decoder.take(beat, sink))?;
        self.check()
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        let end = Beat::end(Link::new(self.mapping.engine()));
        let receiver = &mut |beat: &Beat| self.decoder.take(beat, sink);
        self.transport.send(&Beats::from_iter([end]), receiver)?;
        self.transport.finish(receiver)?;
        self.check()
    }

    fn statistics(&self) -> Statistics {
        let (engine, timing) = (self.mapping.engine(), self.transport.timing());
        let mut operators = self.workload.plans.iter().flat_map(|plan| &plan.nodes).map(|node| &node.operator);
        let is_plain = |operator| {
            matches!(operator, &Operator::Scan(_) | &Operator::Filter(_) | &Operator::Project(_) | &Operator::Union)
        };
        let hardware = HardwareStatistics {
            cycles: timing.cycles,
            latency_cycles: operators.all(is_plain).then_some(timing.latency_cycles),
            config_words: self.config_words as u64,
            config_cycles: timing.config_cycles,
            load_seconds: self.load_time.as_secs_f64(),
            change_cycles: timing.change_cycles,
            units_used: self.units_used as u64,
            units_total: engine.units() as u64,
            memory_read_bytes: timing.memory.read_bytes,
            memory_written_bytes: timing.memory.written_bytes,
            memory_peak_bytes: timing.memory.peak_bytes,
            cache_misses: timing.cache_misses,
            simulation_seconds: timing.stepping.as_secs_f64(),
        };
        Statistics {
            engine: format!("{:011x}", engine.fingerprint()),
            rows_in: self.rows,
            late_rows: self.decoder.late_rows(),
            hardware: Some(hardware),
            operators: self.operators(),
        }
    }
}
