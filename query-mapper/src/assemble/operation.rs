//! The settings of a unit.

use weir_bitstreams::settings;
use weir_sql::Word;

use super::record::{Record, site, slot_or_zero, table_number};
use crate::ir::{MemoryMap, NodeId, Operand, Operation, PlacedGraph, Storage, TagId, ValueId};

pub fn record(
    placed: PlacedGraph,
    parameters: &[Word],
    node: NodeId,
    operation: &Operation,
    value: ValueId,
    tag: TagId,
) -> Record {
    let fields = settings::Operation::new(placed.engine);
    let is_written = placed.placement.slots.contains_key(&value);
    let way = |value| {
        let way = placed.column(node).and_then(|column| column.way(placed.slot(value)?));
        way.expect("the check has seen that the unit can read it") as u64
    };
    let mut record = vec![
        (fields.opcode, operation.opcode as u64),
        (fields.c, operation.c.map_or(0, way)),
        (fields.target, slot_or_zero(placed, Some(value))),
        (fields.raises, operation.raises.into()),
        (fields.site, site(placed, node)),
        (fields.scope, if is_written { placed.mask(&operation.scope) } else { 0 }),
        (fields.when, placed.mask(&operation.when)),
        (fields.sets, placed.mask([&tag])),
    ];
    let a = (operation.a, fields.a, fields.a_constant, fields.a_null);
    for (operand, slot, is_constant, is_null) in [a, (operation.b, fields.b, fields.b_constant, fields.b_null)] {
        let constant = match operand {
            Operand::Value(value) => {
                record.push((slot, way(value)));
                continue;
            }
            Operand::Null => None,
            Operand::Constant(constant) => Some(constant),
            Operand::Parameter(index) => parameters[index],
        };
        record.extend([(is_constant, 1), constant.map_or((is_null, 1), |word| (fields.constant, word as u64))]);
    }
    if operation.opcode.divides() {
        record.push((settings::Division::new(placed.engine).factor, operation.factor as u64));
    }
    record.extend(operation.storage.iter().flat_map(|storage| storage_record(placed, storage)));
    let table = operation.storage.as_ref().and_then(|storage| storage.table);
    if let Some(table) = table.filter(|&table| MemoryMap(placed).context_region(table).is_some()) {
        let (fields, place) = (settings::Storage::new(placed.engine), placed.placement.swaps[&node]);
        let code = settings::Paging::swap_code(placed.placement.share(table), place.first_beat);
        record.extend([(fields.swap_slot, place.slot as u64), (fields.swap_code, code)]);
    }
    record
}

fn storage_record(placed: PlacedGraph, storage: &Storage) -> Record {
    let fields = settings::Storage::new(placed.engine);
    vec![
        (fields.table, table_number(placed, storage.table)),
        (fields.ring, storage.ring.into()),
        (fields.positioned, storage.positioned.into()),
        (fields.stores_operand, storage.stores_operand.into()),
        (fields.folds, storage.folds.into()),
        (fields.scans, storage.table.is_some_and(|table| MemoryMap(placed).pane_rings(table).is_some()).into()),
        (fields.distance, storage.distance as u64),
        (fields.reads, placed.mask(&storage.reads)),
        (fields.clears, placed.mask(&storage.clears)),
        (fields.closes, placed.mask(&storage.closes)),
    ]
}
