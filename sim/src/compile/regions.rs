//! Cuts a cycle's stores into regions, each with the states in which a profile mostly found its control logic.
//!
//! Some part of a long pipeline is nearly always doing something unusual, but each part seldom is. So stores that share
//! logic stay together, and those that are disturbed in the same cycles join them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use weir_rtl::netlist::{NodeId, Op};

use super::blocks::is_leaf;
use super::profile::{Profile, SAMPLES, Samples};
use super::updates::Update;
use crate::model::Model;

/// What a guard takes, and a mispredicted branch with the colder code behind it, in operations.
const GUARD_COST: usize = 2;
const SWITCH_COST: usize = 60;
const MAX_STATES: usize = 2;
const MIN_SAMPLES: usize = SAMPLES / 8;

pub(super) struct Region {
    pub updates: Vec<Update>,
    /// The commonest first.
    pub steady_states: Vec<SteadyState>,
}

#[derive(Clone, Copy)]
pub(super) struct SteadyState {
    /// Whatever had one value in all of these is taken to have it.
    pub samples: Samples,
    /// The nodes that then fold.
    pub gain: usize,
}

impl SteadyState {
    /// The operations saved over all the samples. After each switch the guards check the registers one by one.
    fn total(self) -> usize {
        (self.gain * self.samples.count()).saturating_sub(self.samples.switches() * (SWITCH_COST + self.gain / 2))
    }
}

pub(super) fn find(model: &Model, profile: &Profile, updates: &[Update]) -> Vec<Region> {
    let with_state = |updates: Vec<Update>| (steady_state(profile, &cone(model, &updates), Samples::ALL), updates);
    let mut components = Vec::from_iter(components(model, updates).into_iter().map(with_state));
    components.sort_by_key(|(state, _)| Reverse(state.gain));
    // No version would differ for these.
    let plain =
        Vec::from_iter(components.extract_if(.., |(state, _)| state.gain == 0).flat_map(|(_, updates)| updates));
    let mut joined = Vec::<(SteadyState, Vec<Update>)>::new();
    for (state, updates) in components {
        let both =
            |other: SteadyState| SteadyState { samples: state.samples & other.samples, gain: state.gain + other.gain };
        let loss = |other: SteadyState| (state.total() + other.total()).saturating_sub(both(other).total());
        let nearest = joined.iter_mut().min_by_key(|(other, _)| loss(*other));
        match nearest.filter(|(other, _)| loss(*other) < GUARD_COST * SAMPLES) {
            Some((other, others)) => {
                *other = both(*other);
                others.extend(updates);
            }
            None => joined.push((state, updates)),
        }
    }
    let region = |(first, updates): (SteadyState, Vec<Update>)| {
        let (nodes, mut left) = (cone(model, &updates), Samples::ALL);
        let states = std::iter::successors(Some(first), |last| {
            left = left & !last.samples;
            Some(steady_state(profile, &nodes, left))
        });
        let repays = |state: &SteadyState| state.total() > GUARD_COST * SAMPLES && state.samples.count() >= MIN_SAMPLES;
        let steady_states: Vec<_> = states.take(MAX_STATES).take_while(repays).collect();
        Region { steady_states, updates }
    };
    joined.into_iter().map(region).chain([Region { updates: plain, steady_states: Vec::new() }]).collect()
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

/// The nodes that these updates read within a cycle, but for constants.
fn cone(model: &Model, updates: &[Update]) -> Vec<NodeId> {
    let roots = updates.iter().flat_map(|update| update.operands().chain(update.enable));
    model.cone(roots.collect(), |id| !matches!(model.op(id), Op::Const(_)))
}

/// The part of `samples` in which most is to be saved. It assumes ever more, each time what excludes fewest samples.
fn steady_state(profile: &Profile, nodes: &[NodeId], samples: Samples) -> SteadyState {
    let mut nodes_by_samples = BTreeMap::<Samples, usize>::new();
    for (_, seen) in nodes.iter().filter(|&&id| profile.feeds_logic(id)).flat_map(|&id| profile.common(id)) {
        *nodes_by_samples.entry(seen & samples).or_default() += 1;
    }
    let mut candidates = Vec::from_iter(nodes_by_samples);
    let mut state = SteadyState { samples, gain: 0 };
    let mut best = state;
    while let Some(samples) = candidates.iter().map(|&(seen, _)| seen & state.samples).max_by_key(|left| left.count()) {
        if samples.count() < MIN_SAMPLES {
            break;
        }
        let assumed = candidates.extract_if(.., |(seen, _)| seen.contains(samples));
        state = SteadyState { samples, gain: state.gain + assumed.map(|(_, nodes)| nodes).sum::<usize>() };
        best = std::cmp::max_by_key(best, state, |state| state.total());
    }
    best
}
