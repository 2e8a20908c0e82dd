//! Splits each register's next value into an enable and the data that it then loads.

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{Builder, NodeId, Op};

use super::blocks::Condition;
use super::register;
use crate::model::{Model, Source};

/// How many multiplexers deep to look for the register's own value.
const MAX_DEPTH: usize = 64;

pub(super) fn extract_enables(model: &mut Model) {
    let mut builder = model.open(|_, _, _| None);
    for index in 0..model.lines.len() {
        let Source::Node(next) = model.lines[index].source else { continue };
        let own = register(model, &mut builder, index);
        let mut search = Search { builder: &mut builder, own, known: FxHashMap::default() };
        let Load { enable, data } = search.load(next, MAX_DEPTH);
        if builder.value(enable).is_none() {
            model.lines[index].enable = Some(enable);
            model.lines[index].source = Source::Node(data);
        }
    }
    model.close(builder);
}

/// The value `enable ? data : own`.
#[derive(Clone, Copy)]
struct Load {
    enable: NodeId,
    data: NodeId,
}

struct Search<'a> {
    builder: &'a mut Builder,
    own: NodeId,
    known: FxHashMap<NodeId, Load>,
}

impl Search<'_> {
    /// For a flag that stays set: when it is set anew, with the terms that all its causes share taken out.
    fn setting(&mut self, next: NodeId) -> Option<NodeId> {
        let terms = |bit, set| Condition { bit, set }.terms(self.builder.nodes());
        let mut causes = terms(next, false);
        causes.remove(
            causes
                .iter()
                .position(|&cause| cause == Condition { bit: self.own, set: false })
                .filter(|_| self.builder.width(next) == 1)?,
        );
        let causes = Vec::from_iter(causes.into_iter().map(|cause| terms(cause.bit, !cause.set)));
        let is_shared = |term: &&Condition| causes.iter().all(|cause| cause.contains(term));
        let mut any = self.builder.constant(0, 1);
        for cause in &causes {
            let own = self.all(cause.iter().filter(|term| !is_shared(term)));
            any = self.builder.or(any, own);
        }
        let shared = self.all(causes.first()?.iter().filter(is_shared));
        Some(self.builder.and(shared, any))
    }

    fn all<'c>(&mut self, terms: impl Iterator<Item = &'c Condition>) -> NodeId {
        terms.fold(self.builder.constant(1, 1), |all, &Condition { bit, set }| {
            let term = if set { bit } else { self.builder.not(bit) };
            self.builder.and(all, term)
        })
    }

    fn load(&mut self, next: NodeId, depth: usize) -> Load {
        let (condition, set, clear) = match self.builder.op(next) {
            Op::Or(..) if let Some(enable) = self.setting(next) => {
                return Load { enable, data: self.builder.constant(1, 1) };
            }
            Op::Mux(condition, set, clear) if next > self.own && depth > 0 => (condition, set, clear),
            _ => return Load { enable: self.builder.constant((next != self.own).into(), 1), data: next },
        };
        if let Some(&load) = self.known.get(&next) {
            return load;
        }
        let (set, clear) = (self.load(set, depth - 1), self.load(clear, depth - 1));
        let data = match (self.builder.value(set.enable), self.builder.value(clear.enable)) {
            (Some(0), _) => clear.data,
            (_, Some(0)) => set.data,
            _ => self.builder.mux(condition, set.data, clear.data),
        };
        let load = Load { enable: self.builder.mux(condition, set.enable, clear.enable), data };
        self.known.insert(next, load);
        load
    }
}
