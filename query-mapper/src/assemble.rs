//! Assembly: encodes a placed graph as the engine's settings.
//!
//! Every choice has been made by now, and this pass cannot fail. It writes a record of `weir_bitstreams::settings` for
//! each node, with slots in place of values and bits in place of tags. Each kind of node has a file here.

mod inputs;
mod join;
mod key_table;
mod merge;
mod operation;
mod pattern;
mod port;
mod record;
mod sequencer;
mod sorter;
mod split;

use std::collections::BTreeMap;

use record::Record;
use weir_bitstreams::{Address, Block, Hop, Image, settings};
use weir_sql::Word;

use crate::ir::{Location, NodeId, NodeKind, PlacedGraph};

/// What the settings hold beside the placed graph. A change of these needs no scheduling.
#[derive(Clone, Debug)]
pub struct Bindings {
    /// The values of the queries' parameters.
    pub parameters: Vec<Word>,
    /// The `tdest` of each output.
    pub destinations: BTreeMap<usize, usize>,
    pub drops_late: bool,
}

pub fn assemble(placed: PlacedGraph, bindings: &Bindings) -> Image {
    let (engine, mut image) = (placed.engine, Image::default());
    let mut write = |address, record: Record| {
        record.into_iter().for_each(|(field, value)| image.set(address, field, value));
    };
    // The input has no entry; its route only switches it on.
    let fields = settings::Route::new(engine);
    write(Address::route(engine, Block::Input), vec![(fields.source, engine.block_number(Block::Input) as u64)]);
    for Hop { source, sink, middle } in
        engine.hops(&[&[Block::Input], &placed.placement.chain[..], &[Block::Output]].concat())
    {
        let entry = vec![(fields.source, engine.block_number(source) as u64), (fields.entry_middle, middle as u64)];
        write(Address::route(engine, sink), entry);
        write(Address::route(engine, source), vec![(fields.exit_middle, middle as u64)]);
    }
    for (tid, record) in inputs::records(placed, bindings.drops_late) {
        write(Address::new(engine, Block::Input, tid), record);
    }
    for (part, record) in
        placed.placement.program.iter().flat_map(|program| sequencer::records(placed, &bindings.parameters, program))
    {
        write(Address::new(engine, Block::Sequencer, part), record);
    }
    for (output, &exit) in &placed.placement.exits {
        let columns = placed.placement.program.as_ref().map_or(0, |program| program.layouts[output].words.len());
        write(
            Address::new(engine, Block::Output, exit.port),
            sequencer::exit_record(placed, exit, columns, bindings.destinations[output]),
        );
    }
    for (&node, &location) in placed.placement.locations.iter().filter(|(node, _)| !placed.is_in_sequencer(**node)) {
        for (part, record) in records(placed, bindings, node, location) {
            write(Address::new(engine, location.block(), part), record);
        }
    }
    image
}

/// A node's records, each with the part of its block that holds it.
fn records(placed: PlacedGraph, bindings: &Bindings, node: NodeId, location: Location) -> Vec<(usize, Record)> {
    let part = match location {
        Location::Unit { lane, column, unit } => placed.engine.lane(lane)[column].units[unit].part,
        Location::Port(port) => port,
        Location::LaneEntry { .. } => 0,
        Location::Block(_) => placed.placement.share(node),
    };
    let one = |record| vec![(part, record)];
    match &placed.graph[node].kind {
        NodeKind::Operation(operation, value, tag) => {
            one(operation::record(placed, &bindings.parameters, node, operation, *value, *tag))
        }
        NodeKind::Split(_) => one(split::record(placed, location)),
        NodeKind::Sorter(sorter) => one(sorter::record(placed, node, sorter)),
        NodeKind::KeyTable(table) => {
            vec![
                (part, key_table::record(placed, node, table)),
                (settings::Paging::FIRST_PART + part, key_table::further_record(placed, node, table)),
            ]
        }
        NodeKind::Recall(recall) => one(pattern::recall_record(placed, node, recall, location)),
        NodeKind::Advance(advance) => [
            one(pattern::advance_record(placed, node, advance)),
            vec![pattern::pipeline_record(placed, node)],
            pattern::table_records(placed, node, advance),
        ]
        .concat(),
        NodeKind::Merge(merge) => {
            vec![
                (0, merge::queue_record(placed, node, merge, location)),
                (part, merge::tap_record(placed, node, merge)),
            ]
        }
        NodeKind::Join(join) => {
            [one(join::record(placed, node, join)), join::further_records(placed, node, join)].concat()
        }
        NodeKind::Port(port) => one(port::record(placed, port, bindings.destinations[&port.output])),
        NodeKind::ErrorSite => Vec::new(),
    }
}
