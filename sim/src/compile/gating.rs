//! Gives an enable to outputs, and to registers that load on every edge, when their operands seldom change.
//!
//! If every operand is a register with the enable `e`, then the result is new only on the cycle after `e`. Loading
//! it on other cycles changes nothing, so `e` delayed by one edge serves as an enable. This is what lets delay lines,
//! multipliers and dividers rest between rows.

use rustc_hash::{FxHashMap, FxHashSet};
use weir_rtl::netlist::{Builder, NodeId, Op};

use super::{delayed_bits, register};
use crate::design::{Design, Source};
use crate::memories::Memories;

/// An output may wait on this many enables: say, a FIFO's write and its read.
const MOST_CAUSES: usize = 3;

/// The enables, in order, one of which must be set for an edge to change a value. `None` if any edge may.
type Causes = Option<[Option<NodeId>; MOST_CAUSES]>;

pub(super) fn infer_enables(design: &mut Design, inputs: &[u64], memories: &Memories) {
    let mut builder = design.open(|_, _, _| None);
    let mut delayed = delayed_bits(design, &mut builder);
    let valid_bits = valid_bits(design, &builder, &delayed);
    design.nodes = builder.nodes().to_vec();
    let values = design.values(inputs, memories);
    let mut candidates: Vec<_> = (0..design.lines.len())
        .filter(|&line| design.lines[line].enable.is_none())
        .filter(|&line| !valid_bits.contains(&register(design, &mut builder, line)))
        .collect();
    let causes = loop {
        let (causes, before) = (causes(design), candidates.len());
        candidates.retain(|&index| {
            let line = &design.lines[index];
            let causes = union(line.operands().map(|id| leaf_causes(design, id).unwrap_or(causes[id.index()])));
            let Some([Some(cause), None, ..]) = causes else { return true };
            // The induction needs a start: the register is up to date already, or about to load.
            let at_rest = delayed.get(&cause).is_some_and(|enable| values.get(enable.index()) == Some(&0));
            if at_rest && line.next(&values) != design.shown(index) {
                return true;
            }
            design.lines[index].enable = Some(delay(design, &mut builder, &mut delayed, cause));
            false
        });
        if candidates.len() == before {
            break causes;
        }
    };

    let causes: Vec<_> = design.outputs.iter().map(|output| causes[output.node.index()]).collect();
    for (index, shared) in causes.iter().enumerate() {
        let any = shared.iter().flatten().flatten().copied().reduce(|a, b| builder.or(a, b));
        // A branch around one output would cost more than it saves.
        if let Some(any) = any.filter(|_| causes.iter().filter(|other| *other == shared).count() > 1) {
            design.outputs[index].enable = Some(delay(design, &mut builder, &mut delayed, any));
        }
    }
    design.close(builder);
}

/// The enables, with their earlier and later copies. These chains must stay plain for frames to be found along them.
fn valid_bits(design: &Design, builder: &Builder, delayed: &FxHashMap<NodeId, NodeId>) -> FxHashSet<NodeId> {
    let mut found = FxHashSet::default();
    let mut work: Vec<_> = design.lines.iter().filter_map(|line| line.enable).collect();
    while let Some(bit) = work.pop() {
        if found.insert(bit) {
            work.extend(delayed.get(&bit));
            if let Op::Register(line) = builder.op(bit) {
                let line = &design.lines[line as usize];
                work.extend(line.operands().filter(|_| line.enable.is_none()));
            }
        }
    }
    found
}

/// A register that copies `bit` on every edge. A new one starts set, since the last edge is unknown.
fn delay(design: &mut Design, builder: &mut Builder, delayed: &mut FxHashMap<NodeId, NodeId>, bit: NodeId) -> NodeId {
    *delayed.entry(bit).or_insert_with(|| builder.add(design.add_line(Source::Node(bit), 1, &[1]), 1))
}

fn causes(design: &Design) -> Vec<Causes> {
    let mut causes = Vec::<Causes>::with_capacity(design.nodes.len());
    for (id, node) in (0..).map(NodeId).zip(&design.nodes) {
        causes.push(leaf_causes(design, id).unwrap_or_else(|| match node.op {
            Op::Read { memory, address } => {
                union([only(design.rams[memory as usize].write), causes[address.index()]].into_iter())
            }
            op => union(op.operands().map(|id| causes[id.index()])),
        }));
    }
    causes
}

/// The causes of an input or a register, or `None` for any other node.
fn leaf_causes(design: &Design, id: NodeId) -> Option<Causes> {
    match design.op(id) {
        Op::Input { .. } => Some(None),
        Op::Register(line) => Some(design.lines[line as usize].enable.and_then(only)),
        _ => None,
    }
}

fn only(enable: NodeId) -> Causes {
    Some(std::array::from_fn(|place| (place == 0).then_some(enable)))
}

fn union(parts: impl Iterator<Item = Causes>) -> Causes {
    let (mut all, mut count) = ([None; MOST_CAUSES], 0);
    for part in parts {
        for cause in part?.into_iter().flatten() {
            if !all.contains(&Some(cause)) {
                *all.get_mut(count)? = Some(cause);
                count += 1;
            }
        }
    }
    all[..count].sort_unstable();
    Some(all)
}
