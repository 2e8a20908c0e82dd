//! Cuts a cycle's stores into regions, each with the states in which a profile mostly found its control logic.
//!
//! Some part of a long pipeline is nearly always doing something unusual, but each part seldom is. So stores that share
//! logic stay together, and those that are disturbed in the same cycles join them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use weir_rtl::netlist::{NodeId, Op};

use super::blocks::is_leaf;
use super::profile::Profile;
use super::steady_states::{self, MAX_STATES, SteadyState, total};
use super::updates::Update;
use super::versions::Original;
use crate::model::Model;

pub(super) struct Region {
    pub updates: Vec<Update>,
    /// The commonest first.
    pub steady_states: Vec<SteadyState>,
}

/// The last region has no steady state.
pub(super) fn find(model: &Model, profile: &Profile, updates: &[Update]) -> Vec<Region> {
    let original = Original::new(model, profile);
    let region = |updates: Vec<Update>| Region { steady_states: steady_states::find(&original, &updates), updates };
    let mut components = Vec::from_iter(components(model, updates).into_iter().map(region));
    components.sort_by_key(|component| Reverse(total(&component.steady_states)));
    // With whether each has grown.
    let mut joined = Vec::<(Region, bool)>::new();
    for component in components {
        let own = total(&component.steady_states).max(0);
        let offers = joined.iter_mut().filter_map(|other| {
            let states = joint_states(&other.0.steady_states, &component.steady_states)?;
            Some((total(&states) - total(&other.0.steady_states) - own, states, other))
        });
        match offers.max_by_key(|&(gain, ..)| gain).filter(|&(gain, ..)| gain > 0) {
            Some((_, states, (other, has_grown))) => {
                (other.steady_states, *has_grown) = (states, true);
                other.updates.extend(component.updates);
            }
            None => joined.push((component, false)),
        }
    }
    // The whole may repay a state that none of its parts did.
    let mut regions =
        Vec::from_iter(joined.into_iter().map(|(one, has_grown)| if has_grown { region(one.updates) } else { one }));
    for Region { steady_states, .. } in &mut regions {
        steady_states.retain(|state| state.total() > 0);
        steady_states.sort_by_key(|state| Reverse(state.samples.count()));
    }
    let plain = regions.extract_if(.., |region| region.steady_states.is_empty()).flat_map(|region| region.updates);
    let plain = Region { updates: plain.collect(), steady_states: Vec::new() };
    regions.push(plain);
    regions
}

/// Gives the regions the stores of a model whose registers have changed places. Any that is new goes to the last.
pub(super) fn refill(regions: &mut [Region], updates: Vec<Update>) {
    let mut updates = FxHashMap::from_iter(updates.into_iter().map(|update| (update.target.state(), update)));
    for region in regions.iter_mut() {
        region.updates = region.updates.iter().filter_map(|old| updates.remove(&old.target.state())).collect();
    }
    regions.last_mut().into_iter().for_each(|last| last.updates.extend(updates.values()));
}

fn joint_states(ours: &[SteadyState], theirs: &[SteadyState]) -> Option<Vec<SteadyState>> {
    let mut states = Vec::from_iter(ours.iter().flat_map(|a| theirs.iter().filter_map(|&b| a.joined(b))));
    states.sort_by_key(|state| Reverse(state.total()));
    let repaying = states.iter().filter(|state| state.total() > 0).count();
    states.truncate(repaying.clamp(1, MAX_STATES));
    (!states.is_empty()).then_some(states)
}

/// The updates in groups that share no logic and no enable.
fn components(model: &Model, updates: &[Update]) -> Vec<Vec<Update>> {
    let (mut sets, mut reader) = (UnionFind::new(updates.len()), vec![None; model.nodes.len()]);
    for (index, update) in updates.iter().enumerate() {
        let is_logic = |id: &NodeId| !is_leaf(model.op(*id));
        let mut work = Vec::from_iter(
            update
                .operands()
                .filter(is_logic)
                .chain(update.enable.filter(|&bit| !matches!(model.op(bit), Op::Const(_)))),
        );
        while let Some(id) = work.pop() {
            match reader[id.index()].replace(index) {
                Some(other) => _ = sets.union(index, other),
                None => work.extend(model.op(id).operands().filter(is_logic)),
            }
        }
    }
    let mut components = BTreeMap::<_, Vec<_>>::new();
    sets.into_labeling()
        .into_iter()
        .zip(updates)
        .for_each(|(set, &update)| components.entry(set).or_default().push(update));
    components.into_values().collect()
}
