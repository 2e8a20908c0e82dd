//! Reads what comes out of an engine.

use anyhow::anyhow;
use weir_bitstreams::{Cause, Link, Signal};
use weir_query_mapper::{Culprit, Mapping, Outlet};
use weir_sql::reference::Cause as QueryCause;
use weir_sql::{Fault, FaultKind, Plan, Word};

use super::{Reason, Sink, Stop};
use crate::Beat;

/// Turns output beats into rows, up to the end or the first error.
pub struct Decoder {
    link: Link,
    /// By `tdest`.
    outlets: Vec<Option<Outlet>>,
    row: Vec<Word>,
    /// The first beat that was no row.
    last: Option<Beat>,
}

impl Decoder {
    pub fn new(mapping: &Mapping) -> Self {
        let mut outlets = vec![None; mapping.engine().outputs];
        mapping.outlets().into_iter().for_each(|outlet| outlets[outlet.tdest] = Some(outlet));
        Decoder { link: Link::new(mapping.engine()), outlets, row: Vec::new(), last: None }
    }

    pub fn take(&mut self, beat: &Beat, sink: &mut Sink) {
        match self.outlets.get(beat.route as usize) {
            _ if self.last.is_some() => {}
            Some(Some(outlet)) if matches!(beat.signal(self.link), Ok(None)) => {
                self.row.clear();
                self.row.extend(beat.row(self.link, outlet.columns));
                sink(outlet.output, &self.row);
            }
            _ => self.last = Some(beat.clone()),
        }
    }

    /// Once the end has come out, the late rows that were dropped. `rows` have gone in.
    pub fn outcome(&self, mapping: &Mapping, plans: &[Plan], rows: u64) -> Result<Option<u64>, Stop> {
        let Some(beat) = &self.last else { return Ok(None) };
        let signal =
            beat.signal(self.link)?.ok_or_else(|| anyhow!("a row came out with the unused tdest {}", beat.route))?;
        let reason = match signal.cause {
            Cause::End => return Ok(Some(beat.tdata[1])),
            Cause::BadLoad => {
                return Err(
                    anyhow!("the engine refused its configuration: it is damaged, or for another engine").into()
                );
            }
            Cause::Late => Reason::Query(0, QueryCause::LateRow),
            Cause::BadBeat => Reason::Query(0, QueryCause::NullTime),
            _ => mapping.culprit(signal).map_or_else(|| unexpected(signal), |culprit| blame(culprit, signal, plans)),
        };
        Err(Stop { reason, row: (rows > 0).then(|| beat.input_row(self.link, rows)) })
    }
}

fn unexpected(signal: Signal) -> Reason {
    Reason::Engine(anyhow!("the engine sent {signal:?}, which no part of this query can cause"))
}

fn blame(Culprit { cause, plan, span, limit }: Culprit, signal: Signal, plans: &[Plan]) -> Reason {
    let fault = |kind| Reason::Query(plan, QueryCause::Fault(Fault { kind, span }));
    let resource = match cause {
        Cause::Overflow => return fault(FaultKind::Overflow),
        Cause::DivisionByZero => return fault(FaultKind::DivisionByZero),
        Cause::OutOfRange => return fault(FaultKind::OutOfRange),
        Cause::BadSkip => return Reason::Query(plan, QueryCause::BadSkip(span)),
        Cause::Keys => "keys",
        Cause::MergeDepth => "merge depth",
        Cause::Sorter => "places in the sorter",
        Cause::PartialMatches => "partial matches",
        Cause::JoinWindow => "room in the join window",
        Cause::Row | Cause::End | Cause::Mark | Cause::Late | Cause::BadBeat | Cause::BadLoad => "",
    };
    let Some((room, parameter)) = limit else { return unexpected(signal) };
    let message = format!("the engine ran out of {resource}: here it holds {room}");
    let help = format!("raise `{parameter}` in an engine file; the rows before this error are right");
    Reason::Capacity(parameter, plans[plan].sources.diagnostic(span, message).help(help))
}
