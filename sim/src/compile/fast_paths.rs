//! Gives each steady state of a region a fast path: its [version](super::versions) of the stores, behind a guard.
//!
//! A guard checks all that its path assumes, so a bad profile costs only time. Most assumptions are about registers, and
//! follow from the paths that ran before: one that stores a constant has put it there. So each region keeps a history,
//! with a bit for each of its paths and each of the last cycles, which is set if the path did not run. While those are
//! clear the registers need no check.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{Node, NodeId, Op, mask};

use super::blocks::{Checks, Choice};
use super::chains::Chains;
use super::checks::{conditions, is_zero};
use super::profile::Profile;
use super::regions::Region;
use super::steady_states::SteadyState;
use super::updates::{Target, Update};
use super::versions::{Original, Version};
use crate::model::{Model, Source};

const HISTORY_BITS: u32 = 64;
/// Fewer registers take no longer to check than a history.
const MIN_VOUCHED: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct FastPath {
    pub state: SteadyState,
    /// The line that has its region's history.
    pub history: usize,
    /// Its place among its region's paths, and their number.
    place: usize,
    paths: usize,
}

impl FastPath {
    /// Its bit in the history for the cycle that lies so many before the last, if the history reaches that far.
    pub fn bit(self, delay: usize) -> Option<u64> {
        1_u64.checked_shl((delay * self.paths + self.place).try_into().ok()?)
    }
}

/// Appends a history for each region that has a path to the model's lines.
pub(super) fn add(model: &mut Model, regions: &[Region]) -> Vec<FastPath> {
    // The versions have their own stores for the histories, so these need no true source.
    let unused = Source::Node(model.push(Op::Const(0)));
    let mut all = Vec::new();
    for states in regions.iter().map(|region| &region.steady_states).filter(|states| !states.is_empty()) {
        let (history, paths) = (model.lines.len(), states.len());
        model.add_line(unused, HISTORY_BITS, &[u64::MAX]);
        all.extend(states.iter().enumerate().map(|(place, &state)| FastPath { state, history, place, paths }));
    }
    all
}

/// Appends the nodes of every version to the model. `paths` are those that were [added](add) for the regions.
pub(super) fn choices(
    model: &mut Model,
    chains: &Chains,
    profile: &Profile,
    regions: &[Region],
    paths: &[FastPath],
) -> Vec<Choice> {
    let original = Original::new(model, profile);
    let states = regions.iter().flat_map(|region| region.steady_states.iter().map(move |state| (region, state)));
    let mut versions =
        Vec::from_iter(states.map(|(region, state)| Version::new(&original, &region.updates, Some(state.samples))));
    let providers = providers(chains, paths, &mut versions);

    let mut nodes = model.nodes.clone();
    let mut paths = paths.iter().zip(versions);
    let choice = |region: &Region| {
        let (mut general, mut fast_paths) = (Version::new(&original, &region.updates, None), Vec::new());
        for (&path, mut version) in paths.by_ref().take(region.steady_states.len()) {
            let mut guard = guard(model, chains, &mut version, &providers);
            let conditions =
                guard.iter_mut().flat_map(|checks| checks.only_if.iter_mut().chain(&mut checks.conditions));
            conditions.for_each(|condition| condition.bit.0 += nodes.len() as u32);
            record(&mut version, path, true);
            fast_paths.push((guard, append(version, &mut nodes)));
            if path.place == 0 {
                record(&mut general, path, false);
            }
        }
        Choice { fast_paths, otherwise: append(general, &mut nodes) }
    };
    let choices = regions.iter().map(choice).collect();
    model.nodes = nodes;
    choices
}

/// For a line and a value, a path that leaves it there.
type Providers = FxHashMap<(usize, u64), FastPath>;

fn providers(chains: &Chains, paths: &[FastPath], versions: &mut [Version]) -> Providers {
    // A path that leaves a register alone vouches for it only by assuming it too.
    let assumed = versions.iter().flat_map(|version| version.assumed.keys().map(|&line| chains.head(line).0));
    let mut assumed = Vec::from_iter(assumed);
    assumed.sort_unstable();
    let mut providers = Providers::default();
    for (&path, version) in paths.iter().zip(versions) {
        for &(line, value, is_held) in &version.left {
            if assumed.binary_search(&line).is_ok() {
                version.assumed.extend(is_held.then_some((line, value)));
                providers.entry((line, value)).or_insert(path);
            }
        }
    }
    providers
}

fn guard(model: &Model, chains: &Chains, version: &mut Version, providers: &Providers) -> Vec<Checks> {
    let Version { builder, assumed, expected: checked, .. } = version;
    // For each history, the bits that matter, and what those vouch for.
    let mut vouched = BTreeMap::<usize, (u64, Vec<_>)>::new();
    for (&line, &value) in &*assumed {
        let (head, delay) = chains.head(line);
        let register = builder.add(Op::Register(line as u32), model.lines[line].width);
        match providers.get(&(head, value)).and_then(|path| Some((path.history, path.bit(delay)?))) {
            Some((history, bit)) => {
                let (bits, registers) = vouched.entry(history).or_default();
                *bits |= bit;
                registers.push((register, value));
            }
            None => checked.push((register, value)),
        }
    }
    let mut guard = Vec::new();
    for (history, (bits, registers)) in vouched {
        if registers.len() < MIN_VOUCHED {
            checked.extend(registers);
            continue;
        }
        let history = builder.add(Op::Register(history as u32), HISTORY_BITS);
        let bits = builder.constant(bits, HISTORY_BITS);
        let missed = builder.and(history, bits);
        let only_if = Some(is_zero(builder, missed, false));
        guard.push(Checks { only_if, conditions: conditions(builder, &registers) });
    }
    guard.push(Checks { only_if: None, conditions: conditions(builder, checked) });
    guard
}

/// Notes this cycle in a path's history. No other path of its region has run.
fn record(version: &mut Version, path: FastPath, has_run: bool) {
    let builder = &mut version.builder;
    let history = builder.add(Op::Register(path.history as u32), HISTORY_BITS);
    let missed = mask(path.paths as u32) & !(u64::from(has_run) << path.place);
    let [shift, missed] = [path.paths as u64, missed].map(|word| builder.constant(word, HISTORY_BITS));
    let older = builder.add(Op::Shl(history, shift), HISTORY_BITS);
    let source = Source::Node(builder.add(Op::Add(older, missed), HISTORY_BITS));
    version.updates.push(Update { target: Target::Line(path.history), source, enable: None });
}

/// Returns its updates.
fn append(version: Version, nodes: &mut Vec<Node>) -> Vec<Update> {
    let offset = nodes.len() as u32;
    let moved = |id: NodeId| NodeId(id.0 + offset);
    nodes.extend(version.builder.finish().into_iter().map(|node| Node { op: node.op.map(moved), ..node }));
    version.updates.into_iter().map(|update| update.map(moved)).collect()
}
