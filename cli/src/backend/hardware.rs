//! The host driver: runs a workload on an engine, through any transport.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use weir_bitstreams::{Engine, Link};
use weir_files::Rows;
use weir_query_mapper::Mapping;
use weir_sql::{Operator, Word};

use super::{Backend, Decoder, HardwareStatistics, Reason, Sink, Statistics, Stop, Transport};
use crate::{Beat, Change, Workload};

/// The clock at which rates are stated: that of NEC's event processor. No board has confirmed it.
const ASSUMED_MHZ: f64 = 156.0;

pub struct Hardware<'a> {
    workload: Cow<'a, Workload>,
    transport: &'a mut dyn Transport,
    mapping: Mapping,
    decoder: Decoder,
    config_words: usize,
    load_time: Duration,
    units_used: usize,
    rows: u64,
    late_rows: u64,
}

impl Workload {
    /// Maps the first plan, and makes sure that each change will fit when its time comes.
    pub fn map(&self, engine: &Engine, drops_late: bool) -> anyhow::Result<Mapping> {
        let mapping = Mapping::new(engine, &self.plans, drops_late)?;
        self.changes.iter().try_fold(mapping.clone(), |mapping, &(_, change)| self.changed(mapping, change))?;
        Ok(mapping)
    }

    pub(crate) fn changed(&self, mut mapping: Mapping, change: Change) -> anyhow::Result<Mapping> {
        match change {
            Change::Set { parameter, value } => mapping.set_parameter(parameter, value),
            Change::Add(plan) => mapping.add(plan, &self.plans)?,
            Change::Drop(output) => mapping.drop_output(output),
        }
        Ok(mapping)
    }
}

impl<'a> Hardware<'a> {
    /// Loads the mapping, in place of whatever the engine ran before.
    pub fn load(
        workload: impl Into<Cow<'a, Workload>>,
        mapping: Mapping,
        transport: &'a mut dyn Transport,
    ) -> anyhow::Result<Self> {
        let started = Instant::now();
        let words = mapping.image().load(mapping.engine());
        // Whatever comes out now is left over from before.
        transport.configure(&words, &mut |_| {})?;
        let load_time = started.elapsed();
        if let Some(monitor) = transport.monitor() {
            monitor.forget();
            monitor.watch(mapping.footprints());
        }
        let (decoder, units_used) = (Decoder::new(&mapping), mapping.units_used());
        Ok(Hardware {
            workload: workload.into(),
            transport,
            mapping,
            decoder,
            config_words: words.len(),
            load_time,
            units_used,
            rows: 0,
            late_rows: 0,
        })
    }

    pub(crate) fn workload(&self) -> &Workload {
        &self.workload
    }

    /// For a plan that was not known at the load.
    pub(crate) fn workload_mut(&mut self) -> &mut Workload {
        self.workload.to_mut()
    }

    /// Takes rows of the workload's streams.
    pub fn send<'r>(
        &mut self,
        mut rows: impl Iterator<Item = (usize, &'r [Word])>,
        sink: &mut Sink,
    ) -> Result<(), Stop> {
        let (link, inlets, mut refused) = (Link::new(self.mapping.engine()), self.mapping.inlets(), None);
        let mut next = |beat: &mut Beat| {
            let Some((inlet, row)) = rows.find_map(|(stream, row)| Some((inlets[stream].as_ref()?, row))) else {
                return false;
            };
            refused = beat.encode(link, inlet, row).err();
            self.rows += u64::from(refused.is_none());
            refused.is_none()
        };
        self.transport.send(&mut next, &mut |beat| self.decoder.take(beat, sink))?;
        self.check()?;
        refused.map_or(Ok(()), |error| Err(Stop { reason: Reason::Engine(error), row: Some(self.rows) }))
    }

    fn check(&mut self) -> Result<(), Stop> {
        self.late_rows = self.decoder.outcome(&self.mapping, &self.workload.plans, self.rows)?.unwrap_or(0);
        Ok(())
    }
}

impl Backend for Hardware<'_> {
    fn push(&mut self, rows: &Rows, sink: &mut Sink) -> Result<(), Stop> {
        self.send(rows.iter(), sink)
    }

    fn change(&mut self, change: Change, sink: &mut Sink) -> Result<(), Stop> {
        let changed = self.workload.changed(self.mapping.clone(), change)?;
        let words = changed.image().amend(&[self.mapping.image()], changed.engine());
        self.transport.configure(&words, &mut |beat| self.decoder.take(beat, sink))?;
        self.check()?;
        if let Some(monitor) = self.transport.monitor() {
            monitor.watch(changed.footprints());
        }
        self.units_used = self.units_used.max(changed.units_used());
        (self.decoder, self.mapping) = (Decoder::new(&changed), changed);
        Ok(())
    }

    fn drain(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        self.transport.settle(&mut |beat| self.decoder.take(beat, sink))?;
        self.check()
    }

    fn finish(&mut self, sink: &mut Sink) -> Result<(), Stop> {
        let mut end = Some(Beat::end(Link::new(self.mapping.engine())));
        let receiver = &mut |beat: &Beat| self.decoder.take(beat, sink);
        self.transport.send(&mut |beat| end.take().map(|end| *beat = end).is_some(), receiver)?;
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
            simulation_seconds: timing.stepping.as_secs_f64(),
            clock_mhz: ASSUMED_MHZ,
        };
        Statistics {
            engine: format!("{:011x}", engine.fingerprint()),
            late_rows: self.late_rows,
            hardware: Some(hardware),
        }
    }
}
