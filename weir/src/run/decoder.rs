//! Reads what comes out of an engine.

use anyhow::anyhow;
use weir_bitstreams::{Cause, Link, Signal};
use weir_query_mapper::{ErrorOrigin, Limit, Mapping, OutputLayout};
use weir_sql::reference::{Cause as QueryCause, State};
use weir_sql::{Fault, FaultKind, Plan, Word};

use super::{Reason, Sink, Stop};
use crate::error::{Capacity, describe};
use crate::transport::Beat;
use crate::{Full, Workload};

/// Turns output beats into rows, up to the end or the first error.
pub struct Decoder {
    link: Link,
    /// By `tdest`.
    output_layouts: Vec<Option<OutputLayout>>,
    row: Vec<Word>,
    /// The words so far of a row of several beats, and its `tdest`.
    gathered: Vec<Word>,
    gathering: u64,
    late_rows: u64,
    /// The first beat that was neither of a row nor the answer to a flush, or that came amid another row.
    last: Option<Beat>,
}

impl Decoder {
    /// For an engine that runs this mapping.
    pub fn new(mapping: &Mapping) -> Self {
        let link = Link::new(mapping.engine());
        let (output_layouts, row, gathered) = Default::default();
        let mut decoder = Decoder { link, output_layouts, row, gathered, gathering: 0, late_rows: 0, last: None };
        decoder.route(mapping);
        decoder
    }

    pub(super) fn route(&mut self, mapping: &Mapping) {
        self.output_layouts = vec![None; mapping.engine().outputs];
        for layout in mapping.output_layouts() {
            let tdest = layout.tdest;
            self.output_layouts[tdest] = Some(layout);
        }
    }

    /// Gives a row to `sink` if this is its last beat. One that an error cuts short is dropped.
    pub fn take(&mut self, beat: &Beat, sink: &mut Sink) {
        match self.output_layouts.get(beat.route as usize) {
            _ if self.last.is_some() => {}
            _ if beat.is_signal(self.link) => {
                self.late_rows = self.late_rows.max(beat.tdata[1]);
                self.last = (!beat.is_flushed(self.link) || !self.gathered.is_empty()).then(|| beat.clone());
            }
            _ if !self.gathered.is_empty() && beat.route != self.gathering => self.last = Some(beat.clone()),
            Some(Some(layout)) if layout.beats == 1 => {
                self.row.clear();
                self.row.extend(layout.words.iter().map(|&word| beat.word(self.link, word)));
                sink(layout.output, &self.row);
            }
            Some(Some(layout)) => {
                self.gathering = beat.route;
                self.gathered.extend((0..self.link.words).map(|word| beat.word(self.link, word)));
                if self.gathered.len() == layout.beats * self.link.words {
                    self.row.clear();
                    self.row.extend(layout.words.iter().map(|&word| self.gathered[word]));
                    self.gathered.clear();
                    sink(layout.output, &self.row);
                }
            }
            _ => self.last = Some(beat.clone()),
        }
    }

    /// The late rows that the engine had dropped when it sent its latest signal.
    pub fn late_rows(&self) -> u64 {
        self.late_rows
    }

    /// Whether the end has come out, or else the error that has.
    pub fn has_ended(&self, workload: &Workload, mapping: &Mapping) -> anyhow::Result<bool> {
        // How many rows went in is not known here, so an error's row is taken as the engine numbered it.
        self.outcome(mapping, &workload.plans, u32::MAX.into()).map_err(|stop| match stop.reason {
            Reason::Query(_, QueryCause::NullTime) => {
                anyhow!("the engine refused an input beat: its tid or its kind is unknown, or its time is NULL")
            }
            _ => describe(stop, workload, |_| None),
        })
    }

    /// Likewise, once `rows` have gone in.
    pub(super) fn outcome(&self, mapping: &Mapping, plans: &[Plan], rows: u64) -> Result<bool, Stop> {
        let Some(beat) = &self.last else { return Ok(false) };
        let signal = beat.signal(self.link).map_err(anyhow::Error::from)?;
        if !self.gathered.is_empty() && signal.is_none_or(|signal| matches!(signal.cause, Cause::End | Cause::Mark)) {
            let (beats, tdest) = (self.gathered.len() / self.link.words, self.gathering);
            return Err(anyhow!("a row with the tdest {tdest} breaks off after {beats} of its beats").into());
        }
        let signal = signal.ok_or_else(|| anyhow!("a row came out with the unused tdest {}", beat.route))?;
        let reason = match signal.cause {
            Cause::End => return Ok(true),
            Cause::BadLoad => {
                return Err(
                    anyhow!("the engine refused its configuration: it is damaged, or for another engine").into()
                );
            }
            Cause::Memory => {
                Reason::Engine(anyhow!("external memory answered with an error; the rows before this error are right"))
            }
            Cause::Late => Reason::Query(0, QueryCause::LateRow),
            Cause::BadBeat => Reason::Query(0, QueryCause::NullTime),
            _ => match mapping.error_origin(signal) {
                Some(origin) => blame(origin, signal, plans),
                None => unexpected(signal),
            },
        };
        Err(Stop { reason, row: (rows > 0).then(|| beat.input_row(self.link, rows)) })
    }
}

fn unexpected(signal: Signal) -> Reason {
    Reason::Engine(anyhow!("the engine sent {signal:?}, which no part of this query can cause"))
}

fn blame(ErrorOrigin { cause, plan, span, limit }: ErrorOrigin, signal: Signal, plans: &[Plan]) -> Reason {
    let fault = |kind| Reason::Query(plan, QueryCause::Fault(Fault { kind, span }));
    let (state, resource) = match cause {
        Cause::Overflow => return fault(FaultKind::Overflow),
        Cause::DivisionByZero => return fault(FaultKind::DivisionByZero),
        Cause::OutOfRange => return fault(FaultKind::OutOfRange),
        Cause::BadSkip => return Reason::Query(plan, QueryCause::BadSkip(span)),
        Cause::Keys => (State::Keys, "keys"),
        Cause::MergeDepth => (State::WaitingRows, "merge depth"),
        Cause::Sorter => (State::SorterRows, "places in the sorter"),
        Cause::PartialMatches => (State::PartialMatches, "partial matches"),
        Cause::JoinWindow => (State::JoinRows, "room in the join window"),
        Cause::Row | Cause::End | Cause::Mark | Cause::Late | Cause::BadBeat | Cause::BadLoad | Cause::Memory => {
            return unexpected(signal);
        }
    };
    let Some(Limit { room, parameter, larger_engine }) = limit else { return unexpected(signal) };
    let message = format!("the engine ran out of {resource}: here it holds {room}");
    let unit = if cause == Cause::Keys { resource } else { "rows" };
    let (diagnostic, assurance) =
        (|message| plans[plan].sources.diagnostic(span, message), "the rows before this error are right");
    let diagnostic = match &larger_engine {
        Some(larger) => diagnostic(message).help(format!("for more room, {larger}; {assurance}")),
        None if parameter == Limit::MEMORY => {
            diagnostic(format!("external memory is full: here it holds {room} {unit}"))
                .help(format!("for more room, raise --memory; {assurance}"))
        }
        None => diagnostic(format!("{message}, and no engine holds more; {assurance}")),
    };
    let larger_engine = larger_engine.map(|larger| Box::new(larger.engine));
    Reason::Capacity(Full { parameter, larger_engine, capacity: Capacity { plan, span, state, room }, diagnostic })
}
