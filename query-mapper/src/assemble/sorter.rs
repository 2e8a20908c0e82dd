//! The settings of a sorter.

use weir_bitstreams::memory::BEAT_BYTES;
use weir_bitstreams::{Engine, settings};

use super::record::{Record, site};
use crate::ir::{MemoryMap, NodeId, PlacedGraph, Sorter};

pub fn record(placed: PlacedGraph, node: NodeId, sorter: &Sorter) -> Record {
    let fields = settings::Sorting::new(placed.engine);
    let mut record = vec![
        (fields.site, site(placed, node)),
        (fields.clock, placed.mask([&sorter.clock])),
        (fields.delay, sorter.delay as u64),
    ];
    if let Some(region) = MemoryMap(placed).row_region(node) {
        let (fields, beats) =
            (settings::SortingSpill::new(placed.engine), Engine::sorted_beats(MemoryMap(placed).sorted_words(node)));
        let stride_bits = beats.next_power_of_two().ilog2();
        record.extend([
            (fields.room, region.rows),
            (fields.last_beat, beats as u64 - 1),
            (fields.stride_bits, stride_bits.into()),
            (fields.page_bits, (region.page_bits + stride_bits).into()),
            (fields.base, region.base / BEAT_BYTES),
        ]);
    }
    record
}
