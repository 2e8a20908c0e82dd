//! Register allocation: which words of the row are taken as a token goes along.

use std::collections::BTreeMap;

use crate::graph::{Graph, Home, NodeId, ValueId};
use crate::link::Sources;
use crate::placement::{Placement, Position};
use crate::refusal::{Refusal, Result, raise};

#[derive(Clone, Copy, Debug)]
struct Tenant {
    slot: Option<usize>,
    /// Its users that have yet to be placed.
    users: usize,
    /// Its last user among those that were placed before.
    last_use: Position,
}

#[derive(Clone, Debug)]
pub struct Slots(BTreeMap<ValueId, Tenant>);

impl Slots {
    pub fn new(graph: &Graph, sources: &Sources, running: &Placement, new: &[NodeId]) -> Result<Self> {
        let vacant = |value| Tenant { slot: running.slot(graph, value), users: 0, last_use: (0, 0) };
        let mut tenants: BTreeMap<_, _> = sources.values().map(|value| (value, vacant(value))).collect();
        for (&node, &spot) in &running.spots {
            for value in graph[node].work.needs().values {
                let tenant = tenants.entry(value).or_insert(vacant(value));
                tenant.last_use = tenant.last_use.max(running.position(spot));
            }
        }
        for &node in new {
            for value in graph[node].work.needs().values {
                let tenant = tenants.entry(value).or_insert(vacant(value));
                tenant.users += 1;
                let overwrites = |(&other, &slot)| Some(slot) == tenant.slot && graph.interfere(value, other);
                if running.slots.iter().any(overwrites) {
                    let message = "the running queries have taken the word of the row that brings this column";
                    return Err(Refusal::new(graph[node].origin.span, message, raise("row_words")));
                }
            }
        }
        Ok(Slots(tenants))
    }

    pub fn is_wanted(&self, value: ValueId) -> bool {
        self.0.contains_key(&value)
    }

    /// Notes that a node has read these.
    pub fn release(&mut self, values: &[ValueId]) {
        for value in values {
            self.0.entry(*value).and_modify(|tenant| tenant.users -= 1);
        }
    }

    /// A slot for the value that an operation makes at `position` from `operands`. A word that came over the link is
    /// given up last, so that a query that is added later can still read it.
    pub fn find(
        &self,
        graph: &Graph,
        count: usize,
        value: ValueId,
        operands: &[ValueId],
        position: Position,
    ) -> Option<usize> {
        let (mut taken, mut from_link) = (0_u64, 0_u64);
        for (&other, tenant) in &self.0 {
            let Some(slot) = tenant.slot.filter(|_| graph.interfere(value, other)) else { continue };
            let is_read_later = tenant.users > operands.iter().filter(|&&operand| operand == other).count();
            taken |= u64::from(is_read_later || tenant.last_use > position) << slot;
            from_link |= u64::from(graph[other].producer.is_none()) << slot;
        }
        taken |= u64::from(graph.keeps_time(&graph[value].families));
        let lowest_free = |taken: u64| Some(taken.trailing_ones() as usize).filter(|&slot| slot < count);
        lowest_free(taken | from_link).or(lowest_free(taken))
    }

    pub fn take(&mut self, value: ValueId, slot: usize) {
        self.0.entry(value).and_modify(|tenant| tenant.slot = Some(slot));
    }

    pub fn chosen(&self, graph: &Graph) -> impl Iterator<Item = (ValueId, usize)> {
        let homeless = self.0.iter().filter(|(value, _)| graph[**value].home == Home::Anywhere);
        homeless.filter_map(|(&value, tenant)| Some((value, tenant.slot?)))
    }
}
