//! Assembles a feed decoder's configuration words.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use weir_bitstreams::feed::{PASSES, Table};
use weir_bitstreams::settings::feed::{Cut, Filter, MessageType, Pass};
use weir_bitstreams::{Address, Engine, Image};
use weir_sql::{FeedOptions, Field, Framing, MessageLayout};

/// The beats that one stream's messages give.
pub struct Route {
    pub layout: MessageLayout,
    pub tid: usize,
    /// Each word is a direct field, or 0.
    pub beats: Vec<Vec<Option<Field>>>,
}

/// There must be a route, and all must be of one feed.
pub fn load(engine: &Engine, routes: &[Route]) -> Result<Vec<u64>> {
    let (mut image, record) = (Image::default(), MessageType::new(engine));
    set_filter(&mut image, engine, routes[0].layout.feed);
    // Types that go to the same streams share their passes.
    let (mut first_passes, mut count) = (BTreeMap::<Vec<usize>, usize>::new(), 0);
    for byte in 0..=u8::MAX {
        let takers: Vec<usize> = (0..routes.len()).filter(|&route| routes[route].layout.takes(byte)).collect();
        let least_bytes = takers.iter().map(|&route| routes[route].layout.least_bytes).max().unwrap_or(0);
        if !first_passes.contains_key(&takers) {
            let beats = |&route: &usize| (0..routes[route].beats.len()).map(move |beat| (&routes[route], beat));
            let (passes, first): (Vec<_>, _) = (takers.iter().flat_map(beats).collect(), count);
            count += passes.len();
            ensure!(
                count <= PASSES,
                "a feed decoder holds {PASSES} beats for all its kinds of message, and these streams need more"
            );
            for ((route, beat), pass) in passes.into_iter().zip(first..) {
                set_pass(&mut image, engine, pass, route, beat, pass + 1 == count);
            }
            first_passes.insert(takers.clone(), first % PASSES);
        }
        let address = Address::in_decoder(Table::Types, byte.into());
        image.set(address, record.least_bytes, least_bytes as u64);
        image.set(address, record.first_pass, first_passes[&takers] as u64);
    }
    Ok(image.load_decoder(engine))
}

fn set_filter(image: &mut Image, engine: &Engine, feed: FeedOptions) {
    let record = Filter::new(engine);
    for (field, value) in [
        (record.address, feed.address.map_or(0, |address| address.to_bits().into())),
        (record.port, feed.port.map_or(0, u64::from)),
        (record.prefixed, (feed.framing != Framing::Datagram).into()),
        (record.sequenced, feed.framing.is_sequenced().into()),
        (record.iex, (feed.framing == Framing::IexTp).into()),
        (record.counts_gaps, feed.counts_gaps.into()),
        (record.ignores_checksums, feed.ignores_checksums.into()),
    ] {
        image.set(Address::in_decoder(Table::Filter, 0), field, value);
    }
}

fn set_pass(image: &mut Image, engine: &Engine, pass: usize, route: &Route, beat: usize, is_last: bool) {
    let (fields, record, cut) = (&route.beats[beat], Pass::new(engine), Cut::new(engine));
    let spans = || fields.iter().flatten().map(|field| field.span());
    let first = spans().map(|span| span.start).min().unwrap_or(0);
    for (field, value) in [
        (record.first_byte, first),
        (record.last_step, spans().map(|span| (span.end - 1 - first) / 8).max().unwrap_or(0)),
        (record.tid, route.tid),
        (record.is_tick, (beat + 1 < route.beats.len()).into()),
        (record.is_last, is_last.into()),
    ] {
        image.set(Address::in_decoder(Table::Passes, pass), field, value as u64);
    }
    for word in 0..engine.link_words {
        let address = Address::in_decoder(Table::Cuts, word * PASSES + pass);
        let nothing = Field { offset: first, bytes: 0, is_signed: false, is_little: false, ty: None };
        let own = fields.get(word).copied().flatten().unwrap_or(nothing);
        let range = own.range(engine.width());
        for (field, value) in [
            (cut.offset, (own.offset - first) as u64),
            (cut.bytes, own.bytes as u64),
            (cut.is_signed, own.is_signed.into()),
            (cut.is_little, own.is_little.into()),
            (cut.is_text, own.is_text().into()),
            (cut.is_symmetric, range.as_ref().is_some_and(|range| *range.start() == -range.end()).into()),
            (cut.largest, range.map_or(u64::MAX, |range| *range.end() as u64)),
        ] {
            image.set(address, field, value);
        }
    }
}
