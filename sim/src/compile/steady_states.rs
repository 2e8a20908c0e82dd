//! Picks, from a profile, the states of some stores' control logic that repay a fast path.

use weir_rtl::netlist::Op;

use super::profile::{SAMPLES, Samples};
use super::updates::Update;
use super::versions::{Original, Version};

/// [`find`] looks for a first and a second.
pub(super) const MAX_STATES: usize = 2;
const MIN_SAMPLES: usize = SAMPLES / 8;
/// A state that comes and goes more often follows the data, and the processor would mispredict its guard.
const MAX_SWITCHES: usize = SAMPLES / 40;
/// The search gives up so many samples to avoid a switch.
const SAMPLES_PER_SWITCH: isize = 30;
/// In instructions: what a path's history and branch take, and a mispredicted branch.
const PATH_COST: usize = 5;
const SWITCH_COST: usize = 60;

#[derive(Clone, Copy)]
pub(super) struct SteadyState {
    /// Whatever had one value in all of these is taken to have it.
    pub samples: Samples,
    /// The instructions that the general code takes in them, and those that a fast path saves.
    size: usize,
    pub gain: usize,
}

impl SteadyState {
    /// The instructions saved over all the samples. It may be negative.
    pub fn total(self) -> isize {
        let (count, switches) = (self.samples.count(), self.samples.switches());
        // After a switch the code is cold and the guards check the registers. A guard that fails has done some work.
        let lost = switches * (SWITCH_COST + self.size / 2) + (SAMPLES - count) * self.size / 20;
        (self.gain * count) as isize - (lost + PATH_COST * SAMPLES) as isize
    }

    /// The state of two groups of stores together, if it is common.
    pub fn joined(self, other: Self) -> Option<Self> {
        let samples = self.samples & other.samples;
        (samples.count() >= MIN_SAMPLES).then_some(Self {
            samples,
            size: self.size + other.size,
            gain: self.gain + other.gain,
        })
    }
}

pub(super) fn total(states: &[SteadyState]) -> isize {
    states.iter().map(|state| state.total()).sum()
}

/// The best that was found. The first may be too small to repay a path of its own.
pub(super) fn find(original: &Original, updates: &[Update]) -> Vec<SteadyState> {
    let (general, candidates) = (Version::new(original, updates, None), candidates(original, updates));
    let estimate = |samples| {
        let size = general.cost(samples);
        let gain = size.saturating_sub(Version::new(original, updates, Some(samples)).cost(samples));
        SteadyState { samples, size, gain }
    };
    let firsts = Vec::from_iter(narrowing(&candidates, Samples::ALL).map(estimate));
    let best = |most| firsts.iter().filter(|state| state.samples.count() <= most).max_by_key(|state| state.total());
    // The best one may cover two modes, of which each would be better by itself.
    let mut firsts =
        Vec::from_iter([SAMPLES, SAMPLES * 4 / 5].into_iter().filter_map(best).filter(|state| state.gain > 0));
    firsts.dedup_by_key(|state| state.samples);
    let with_second = |&first: &SteadyState| {
        let second = narrowing(&candidates, !first.samples).map(estimate).max_by_key(|state| state.total());
        Vec::from_iter([first].into_iter().chain(second.filter(|state| state.total() > 0)))
    };
    firsts.into_iter().map(with_second).max_by_key(|states| total(states)).unwrap_or_default()
}

/// For each value that the stores' logic might be assumed to have, the samples in which it did.
fn candidates(Original { model, profile, .. }: &Original, updates: &[Update]) -> Vec<Samples> {
    let roots = updates.iter().flat_map(|update| update.operands().chain(update.enable));
    let nodes = model.cone(roots.collect(), |id| !matches!(model.op(id), Op::Const(_)));
    let seen = nodes.into_iter().filter(|&id| profile.feeds_logic(id)).flat_map(|id| profile.common(id));
    let mut candidates =
        Vec::from_iter(seen.map(|(_, samples)| samples).filter(|samples| samples.count() >= MIN_SAMPLES));
    candidates.sort_unstable();
    candidates.dedup();
    candidates
}

/// Ever smaller parts of `samples`. Each assumes one more value: that which keeps the most samples, in the longest runs.
fn narrowing(candidates: &[Samples], mut samples: Samples) -> impl Iterator<Item = Samples> {
    let mut candidates = candidates.to_vec();
    std::iter::from_fn(move || {
        candidates.retain(|&seen| (seen & samples).count() >= MIN_SAMPLES);
        let score = |left: &Samples| left.count() as isize - SAMPLES_PER_SWITCH * left.switches() as isize;
        samples = candidates.iter().map(|&seen| seen & samples).max_by_key(score)?;
        candidates.retain(|seen| !seen.contains(samples));
        Some(samples)
    })
    .filter(|samples| samples.switches() <= MAX_SWITCHES)
}
