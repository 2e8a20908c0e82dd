//! Replaces logic that is a function of one narrow word, such as a decoder or a count of bits, with a lookup table.

use std::collections::BTreeMap;

use weir_rtl::netlist::{NodeId, Op};

use super::blocks::is_leaf;
use crate::memories::Array;
use crate::model::{Model, Ram, Storage};

const MAX_INDEX_BITS: u32 = 12;
/// Fewer operations take no longer than a load.
const MIN_OPERATIONS: usize = 4;

pub(super) fn tabulate(model: &mut Model) {
    let indexes = indexes(model);
    // For each index, the nodes that become reads, each with its RAM and its table.
    let mut tables = BTreeMap::<NodeId, Vec<(NodeId, u32, Array)>>::new();
    let never = model.push(Op::Const(0));
    for id in results(model, &indexes) {
        let Some(index) = indexes[id.index()] else { continue };
        let is_operation = |&id: &NodeId| !matches!(model.op(id), Op::Const(_) | Op::ZeroExtend(_));
        if model.cone(vec![id], |id| id != index).into_iter().filter(is_operation).count() < MIN_OPERATIONS {
            continue;
        }
        let word_bytes = Array::word_bytes(model.nodes[id.index()].width);
        let bytes = word_bytes << model.nodes[index.index()].width;
        let array = Array { record: model.ring_buffers.len(), offset: 0, word_bytes, stride: word_bytes };
        model.ring_buffers.resize((array.record + bytes).next_multiple_of(8), 0);
        tables.entry(index).or_default().push((id, model.rams.len() as u32, array));
        model.rams.push(Ram {
            write: never,
            address: never,
            data: never,
            storage: Storage::RingBuffer(array),
            kept: false,
        });
    }
    let mut values = vec![0; model.nodes.len()];
    for (index, tables) in tables {
        let cone = model.cone(tables.iter().map(|&(id, ..)| id).collect(), |id| id != index);
        for entry in 0..1_u64 << model.nodes[index.index()].width {
            values[index.index()] = entry;
            for node in &cone {
                let value = model.nodes[node.index()].evaluate(&model.nodes, |id| Some(values[id.index()]));
                values[node.index()] = value.expect("the cone is pure");
            }
            tables.iter().for_each(|&(id, _, array)| array.write(&mut model.ring_buffers, entry, values[id.index()]));
        }
        for (id, memory, _) in tables {
            model.nodes[id.index()].op = Op::Read { memory, address: index };
        }
    }
}

/// For each node, the earliest narrow word on which alone it depends, if there is one.
fn indexes(model: &Model) -> Vec<Option<NodeId>> {
    let mut indexes = Vec::<Option<NodeId>>::with_capacity(model.nodes.len());
    for node in &model.nodes {
        let varying = node.op.operands().filter(|&id| !matches!(model.op(id), Op::Const(_)));
        let mut words = varying.map(|id| indexes[id.index()].unwrap_or(id));
        let only = words.next().filter(|&first| words.all(|other| other == first));
        let is_pure = !is_leaf(node.op) && !matches!(node.op, Op::Read { .. });
        indexes.push(only.filter(|word| is_pure && model.nodes[word.index()].width <= MAX_INDEX_BITS));
    }
    indexes
}

/// The nodes that state, an output, or logic of some other word reads.
fn results(model: &Model, indexes: &[Option<NodeId>]) -> Vec<NodeId> {
    let by_logic =
        model.nodes.iter().zip(indexes).filter(|(_, index)| index.is_none()).flat_map(|(node, _)| node.op.operands());
    let by_state = model.lines.iter().flat_map(|line| line.operands()).chain(model.rams.iter().flat_map(Ram::operands));
    let mut results = Vec::from_iter(by_logic.chain(by_state).chain(model.outputs.iter().map(|output| output.node)));
    results.sort_unstable();
    results.dedup();
    results
}
