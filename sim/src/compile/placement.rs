//! Moves registers between the fixed and the rotating places of [`super::layout`], as a profile suggests.

use rustc_hash::FxHashSet;
use weir_rtl::netlist::{Node, NodeId, Op};

use super::chains::Chains;
use super::profile::{Profile, SAMPLES};
use super::schedule::{Instruction, usual};
use super::updates::{Target, Update};
use crate::model::{Model, Source};

pub(super) fn place_by_profile(model: &mut Model, profile: &Profile) {
    let (chains, always) = (Chains::new(model), model.push(Op::Const(1)));
    let lengths = chains.lengths();
    for id in (0..always.0).map(NodeId) {
        let Op::Register(index) = model.op(id) else { continue };
        let (index, line) = (index as usize, &mut model.lines[index as usize]);
        let is_steady = profile.common(id).any(|(_, samples)| samples.count() > SAMPLES * 2 / 3);
        match line.enable {
            // A fast path need not store it at all. A longer chain would cost the general code a store for each register.
            None if is_steady && lengths[chains.head(index).0] == 1 => line.enable = Some(always),
            // It needs no branch, and no reader holds up its store.
            Some(enable) if !is_steady && profile.set(enable).count() > SAMPLES / 4 => rotate(model, index, id),
            _ => {}
        }
    }
}

/// Lets the registers rotate whose stores these instructions usually have to put off.
pub(super) fn rotate_deferred(model: &mut Model, instructions: &[Instruction]) {
    let deferred = FxHashSet::from_iter(usual(instructions).filter_map(|instruction| match instruction {
        Instruction::Defer(Update { target: Target::Line(line), .. }) => Some(line),
        _ => None,
    }));
    for id in (0..model.nodes.len() as u32).map(NodeId) {
        if let Op::Register(line) = model.op(id)
            && deferred.contains(&(line as usize))
        {
            rotate(model, line as usize, id);
        }
    }
}

/// Turns the enable of a line, which `register` reads, into a multiplexer. A product or a quotient keeps its own.
fn rotate(model: &mut Model, line: usize, register: NodeId) {
    let line = &mut model.lines[line];
    if let (Source::Node(data), Some(enable)) = (line.source, line.enable) {
        line.enable = None;
        if model.nodes[enable.index()].op != Op::Const(1) {
            line.source = Source::Node(NodeId(model.nodes.len() as u32));
            model.nodes.push(Node { op: Op::Mux(enable, data, register), width: line.width });
        }
    }
}
