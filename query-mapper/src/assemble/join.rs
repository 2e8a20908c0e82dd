//! The settings of a join array.

use weir_bitstreams::memory::{JOIN_PAGES, JoinRegion};
use weir_bitstreams::settings::BAND_BITS;
use weir_bitstreams::{mask, settings};

use super::record::{Record, site, slot_fields};
use crate::ir::{Join, JoinMethod, JoinSide, JoinedWord, MemoryMap, NodeId, PlacedGraph};

/// The record of the block's own part.
pub fn record(placed: PlacedGraph, node: NodeId, join: &Join) -> Record {
    let fields = settings::Joining::new(placed.engine);
    let mut record = vec![
        (fields.site, site(placed, node)),
        (fields.last_side, join.sides.len() as u64 - 1),
        (fields.keyed, matches!(join.method, JoinMethod::Keyed).into()),
        (fields.timed, join.interval.is_some().into()),
        (fields.joined, placed.mask(join.joined_tags())),
    ];
    let lifetimes = join.interval.iter().flat_map(|interval| interval.lifetimes).map(|ticks| ticks as u64);
    record.extend(fields.lifetimes.into_iter().zip(lifetimes));
    record
}

/// The records of its further parts.
pub fn further_records(placed: PlacedGraph, node: NodeId, join: &Join) -> Vec<(usize, Record)> {
    let (fields, region) = (settings::JoinSide::new(placed.engine), MemoryMap(placed).join_region(node));
    let mut records = vec![
        (settings::Bands::PART, bands_record(placed, &join.method)),
        (settings::Assembly::PART, assembly_record(placed, join)),
    ];
    records.extend(region.iter().map(|region| (settings::JoinSpill::PART, spill_record(placed, region))));
    for (index, side) in join.sides.iter().enumerate() {
        let mut record = side_record(placed, side);
        if join.fits_chip(placed.engine) {
            record.extend([(fields.first, side.places.start as u64), (fields.last, side.places.end as u64 - 1)]);
        }
        record.extend(region.iter().map(|region| (fields.last_spilled, region.rooms[index] - 1)));
        records.push((settings::JoinSide::FIRST_PART + index, record));
    }
    records
}

fn spill_record(placed: PlacedGraph, region: &JoinRegion) -> Record {
    let (fields, side_bits) = (settings::JoinSpill::new(placed.engine), region.rooms.len().next_power_of_two().ilog2());
    vec![
        (fields.enabled, 1),
        (fields.has_halves, region.has_halves.into()),
        (fields.page_bits, region.page_bits.into()),
        (fields.last_page, (JOIN_PAGES as u64 >> side_bits) - 1),
        (fields.side_bits, side_bits.into()),
        (fields.last_bucket, region.bucket_count - 1),
        (fields.rows, region.rows),
        (fields.index, region.index),
        (fields.stack, region.stack),
    ]
}

fn bands_record(placed: PlacedGraph, method: &JoinMethod) -> Record {
    let JoinMethod::Scan { bands, nulls_match } = method else { return Record::new() };
    let fields = settings::Bands::new(placed.engine);
    let mut record = vec![(fields.used, (1 << bands.len()) - 1), (fields.nulls_match, (*nulls_match).into())];
    for (index, &[low, high]) in bands.iter().enumerate() {
        let settings = [(&fields.left_offsets, low), (&fields.right_offsets, -high), (&fields.spans, high - low)];
        record.extend(settings.map(|(list, value)| (list[index], value as u64 & mask(BAND_BITS))));
    }
    record
}

fn assembly_record(placed: PlacedGraph, join: &Join) -> Record {
    let fields = settings::Assembly::new(placed.engine);
    let (mut record, mut keys) = (Record::new(), 0);
    for (slot, &word) in (1..).zip(&join.words) {
        match word {
            JoinedWord::Key => keys |= 1 << slot,
            JoinedWord::Kept { side, index } => {
                record.extend([(fields.sides[slot], side as u64), (fields.words[slot], index as u64)]);
            }
        }
    }
    record.push((fields.keys, keys));
    record
}

fn side_record(placed: PlacedGraph, side: &JoinSide) -> Record {
    let fields = settings::JoinSide::new(placed.engine);
    let mut record = vec![
        (fields.rows, placed.mask(&side.rows)),
        (fields.numbered, side.stream.is_some().into()),
        (fields.stream, side.stream.unwrap_or(0) as u64),
    ];
    record.extend(slot_fields(placed, &fields.operands, &side.operands));
    record.extend(slot_fields(placed, &fields.kept, &side.kept));
    record
}
