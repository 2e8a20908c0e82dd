//! The hardware that decodes binary feeds: its configuration words, and its simulation.

mod compared;
mod program;
mod simulated;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use compared::Compared;
use program::Route;
pub use simulated::SimulatedDecoder;
use weir_bitstreams::{Engine, feed};
use weir_files::feed::{Decoders, FeedDecoder, Protocol};
use weir_query_mapper::{LinkWord, Mapping};
use weir_sql::MessageLayout;

use crate::Workload;
use crate::transport::{Simulator, Stalls};

const _: () = assert!(
    feed::MAX_FRAME_BYTES == weir_files::feed::MAX_FRAME_BYTES && MessageLayout::MAX_BYTES == 1 << feed::OFFSET_BITS
);

/// For [`Replay::start_with`](weir_files::Replay::start_with): each feed goes through a simulation of the engine's decoder.
pub fn simulated(engine: &Engine, simulator: Simulator, stalls: Stalls) -> Decoders {
    let engine = engine.clone();
    Arc::new(move |protocol: &Protocol| {
        let decoder =
            SimulatedDecoder::new(&engine, simulator, stalls, protocol).map_err(|error| format!("{error:#}"))?;
        Ok(Box::new(decoder) as Box<dyn FeedDecoder>)
    })
}

/// These decoders, each beside the one in software. The first difference is a failure.
pub fn compared(decoders: Decoders) -> Decoders {
    Arc::new(move |protocol: &Protocol| {
        Ok(Box::new(Compared::new(decoders(protocol)?, protocol)) as Box<dyn FeedDecoder>)
    })
}

/// The words that load a decoder whose beats go straight into the engine, with the workload's binary streams.
pub fn words(workload: &Workload, mapping: &Mapping) -> Result<Vec<u64>> {
    let (mut routes, bits) = (Vec::<Route>::new(), mapping.engine().width());
    for (stream, input) in workload.streams().iter().zip(mapping.input_layouts()) {
        let layout = MessageLayout::of(stream).map_err(|(_, problem)| anyhow!(problem))?;
        let Some((layout, input)) = layout.zip(input) else { continue };
        let name = &stream.name;
        ensure!(!stream.is_lookup_table(), "the lookup table {name} must be filled by a host, before the feed starts");
        ensure!(
            routes.iter().all(|route| route.layout.feed == layout.feed),
            "one decoder takes one feed, but stream {name} has another 'framing', 'address', 'port', 'gaps' or 'checksums'"
        );
        let field = |&LinkWord { column, factor }: &LinkWord| {
            let (column, field) = (&stream.columns[stream.used[column]], layout.fields.get(stream.used[column]));
            let why = match field {
                _ if factor == 0 => return Ok(None),
                None => "it is computed",
                Some(_) if factor != 1 => "another stream's time has finer ticks",
                Some(field) if field.is_direct(bits) => return Ok(Some(*field)),
                Some(field) if field.is_text() => "it is text that is longer than a word",
                Some(_) => "it is a DOUBLE or a DECIMAL of over 18 digits",
            };
            Err(anyhow!("column {} of stream {name} needs a host, as `weir run` is, since {why}", column.name))
        };
        let beats = input.beats().map(|words| words.iter().map(field).collect()).collect::<Result<_>>()?;
        routes.push(Route { tid: input.tid, beats, layout });
    }
    routes.first().context("the query reads no stream with 'format' = 'binary'")?;
    program::load(mapping.engine(), &routes)
}
