//! The settings of a merge block.

use weir_bitstreams::settings;

use super::record::{Record, site, tags_used_after};
use crate::ir::{Location, MemoryMap, Merge, NodeId, PlacedGraph};

/// What is the same for all the taps of a block. Each writes it, so that any may be dropped.
pub fn queue_record(placed: PlacedGraph, node: NodeId, merge: &Merge, location: Location) -> Record {
    let fields = settings::Wait::new(placed.engine);
    let mut record = vec![
        (fields.rows, placed.mask(&merge.rows)),
        (fields.keeps, tags_used_after(placed, location)),
        (fields.clock, placed.mask([&merge.clock])),
    ];
    if let Some(region) = MemoryMap(placed).row_region(node) {
        let fields = settings::Spill::new(placed.engine);
        record.extend([(fields.enabled, 1), (fields.page_bits, region.page_bits.into()), (fields.base, region.base)]);
    }
    record
}

pub fn tap_record(placed: PlacedGraph, node: NodeId, merge: &Merge) -> Record {
    let fields = settings::Wait::new(placed.engine);
    vec![
        (fields.site, site(placed, node)),
        (fields.released, placed.mask([&merge.released, &merge.clock])),
        (fields.wait, merge.wait as u64),
        (fields.last_place, placed.merge_places(node) as u64 - 1),
        (fields.room, MemoryMap(placed).row_room(node) as u64),
    ]
}
