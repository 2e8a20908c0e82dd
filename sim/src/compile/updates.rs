//! The stores that a cycle makes.

use std::mem::{Discriminant, discriminant};

use weir_rtl::netlist::{NodeId, Op};

use super::chains::Chains;
use crate::model::{Model, Source};

#[derive(Clone, Copy, Debug)]
pub(super) struct Update {
    pub target: Target,
    pub source: Source,
    pub enable: Option<NodeId>,
}

/// A position among the model's lines or RAMs, or an output's slot.
#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    Line(usize),
    Ram { ram: usize, address: NodeId },
    Output(usize),
}

impl Target {
    /// What tells it from the others, whatever its address.
    pub fn state(self) -> (Discriminant<Self>, usize) {
        let (Self::Line(index) | Self::Ram { ram: index, .. } | Self::Output(index)) = self;
        (discriminant(&self), index)
    }
}

impl Update {
    /// The nodes that it reads, once enabled. An address is the last.
    pub fn operands(&self) -> impl Iterator<Item = NodeId> {
        let address = if let Target::Ram { address, .. } = self.target { Some(address) } else { None };
        self.source.operands().iter().copied().chain(address)
    }

    /// The same store from other nodes.
    pub fn map(mut self, mut new: impl FnMut(NodeId) -> NodeId) -> Self {
        let address = if let Target::Ram { address, .. } = &mut self.target { Some(address) } else { None };
        self.source.operands_mut().iter_mut().chain(address).chain(&mut self.enable).for_each(|id| *id = new(*id));
        self
    }
}

pub(super) fn of_edge(model: &Model, chains: &Chains) -> Vec<Update> {
    let lines = model.lines.iter().enumerate().filter(|&(index, _)| chains.head(index).0 == index);
    let lines =
        lines.map(|(index, line)| Update { target: Target::Line(index), source: line.source, enable: line.enable });
    let rams = model.rams.iter().enumerate().map(|(index, ram)| Update {
        target: Target::Ram { ram: index, address: ram.address },
        source: Source::Node(ram.data),
        enable: Some(ram.write),
    });
    lines.chain(rams).filter(|update| update.enable.is_none_or(|bit| model.op(bit) != Op::Const(0))).collect()
}

pub(super) fn of_outputs(model: &Model) -> Vec<Update> {
    let varying = model.outputs.iter().filter(|output| !matches!(model.op(output.node), Op::Const(_)));
    varying
        .map(|output| Update {
            target: Target::Output(output.slot),
            source: Source::Node(output.node),
            enable: output.enable,
        })
        .collect()
}
