//! The settings of a key table and its windows.

use weir_bitstreams::settings;

use super::record::{Record, site, slot_fields};
use crate::ir::{KeyTable, MemoryMap, NodeId, PaneRings, PlacedGraph};

pub fn record(placed: PlacedGraph, node: NodeId, table: &KeyTable) -> Record {
    let fields = settings::Grouping::new(placed.engine);
    let in_memory = MemoryMap(placed).context_region(node).map(|region| region.chip_keys);
    let contexts = in_memory.unwrap_or(placed.contexts(node) as u64);
    let mut record = vec![
        (fields.site, site(placed, node)),
        (fields.last_context, contexts - 1),
        (fields.used, (1 << table.keys.len()) - 1),
        (fields.rows, placed.mask(&table.rows)),
        (fields.probes, placed.mask(&table.probes)),
        (fields.known, placed.mask([&table.known])),
        (fields.found, placed.mask([&table.found])),
        (fields.fresh, placed.mask([&table.fresh])),
    ];
    record.extend(slot_fields(placed, &fields.slots, &table.keys));
    record.extend(slot_fields(placed, &fields.probe_slots, &table.probe_keys));
    if let Some(ticks) = table.life {
        // Stamps are rounded down, so two may differ by one more than their times.
        let shift = (i64::BITS - ticks.leading_zeros()).saturating_sub(settings::LIFE_BITS - 1);
        record.extend([(fields.stamp_shift, shift.into()), (fields.life, (ticks >> shift) as u64 + 1)]);
    }
    if let Some(windows) = &table.windows {
        // The hardware steps from one pane's edge to the next, starting at the earliest that a word can hold.
        let (origin, origin_ends) = windows.origin(placed.engine.width());
        // Shares close in the order of their edges.
        let origin = origin + if windows.clock.is_none() { placed.placement.share(node) as i64 } else { 0 };
        record.extend([
            // Without a clock the end would close nothing, and no token that comes here has the tag of its results.
            (fields.clock, placed.mask([&windows.clock.unwrap_or(windows.result)])),
            (fields.partial, placed.mask([&windows.partial])),
            (fields.result, placed.mask(windows.result_tags())),
            (fields.overlap, windows.overlap() as u64),
            (fields.origin_ends, origin_ends.into()),
            (fields.origin, origin as u64),
            (fields.reach, windows.reach() as u64),
            (fields.slide, windows.slide as u64),
        ]);
    }
    record
}

/// The records of the share's second part.
pub fn further_record(placed: PlacedGraph, node: NodeId, table: &KeyTable) -> Record {
    let mut record = vec![(settings::Closing::new(placed.engine).rows, placed.mask(&table.closes))];
    if let Some(PaneRings { panes, step, spread, .. }) = MemoryMap(placed).pane_rings(node) {
        let fields = settings::Sliding::new(placed.engine);
        record.extend([
            (fields.step, step as u64),
            (fields.prefix, (step * panes) as u64),
            (fields.spread, spread.into()),
        ]);
    }
    let fields = settings::Paging::new(placed.engine);
    let Some(region) = MemoryMap(placed).context_region(node) else { return record };
    record.extend([
        (fields.enabled, 1),
        (fields.line_bits, placed.contexts(node).ilog2().into()),
        (fields.last_beat, placed.placement.record_beats[&node] as u64 - 1),
        (fields.stride_bits, region.stride_bits.into()),
        (fields.records, region.records),
        (fields.memory_keys, region.memory_keys),
        (fields.entries, region.entries),
        (fields.last_bucket, region.bucket_count - 1),
        (fields.buckets, region.buckets),
    ]);
    record
}
