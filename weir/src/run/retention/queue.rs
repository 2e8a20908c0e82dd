//! Holds on texts, on their way through a series of waits.
//!
//! Each wait has two generations: one that waits, and one that gathers meanwhile. A hold may thus stay twice as long
//! as it must, but a text that comes in a million rows of a long window takes one entry, and not a million.

use std::mem::take;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::progress::{Milestone, Progress};

/// How many holds each word has.
type Generation = FxHashMap<i64, u64>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Queue {
    /// At least one.
    stages: Vec<Stage>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stage {
    milestone: Milestone,
    gathering: Generation,
    waiting: Generation,
    deadline: i128,
}

impl Queue {
    pub fn new(milestones: impl Iterator<Item = Milestone>) -> Self {
        let stage = |milestone| Stage {
            milestone,
            gathering: Generation::default(),
            waiting: Generation::default(),
            deadline: 0,
        };
        Queue { stages: milestones.map(stage).collect() }
    }

    pub fn push(&mut self, word: i64) {
        *self.stages[0].gathering.entry(word).or_default() += 1;
    }

    /// Puts all of another's holds at the start.
    pub fn take_over(&mut self, other: Queue) {
        let generations = other.stages.into_iter().flat_map(|stage| [stage.gathering, stage.waiting]);
        generations.for_each(|generation| merge(&mut self.stages[0].gathering, generation));
    }

    /// Gives the holds that have passed the last wait.
    pub fn advance(&mut self, progress: &Progress) -> Generation {
        let mut passed = Generation::default();
        for stage in &mut self.stages {
            merge(&mut stage.gathering, take(&mut passed));
            if progress.position(stage.milestone) >= stage.deadline {
                passed = take(&mut stage.waiting);
            }
            if stage.waiting.is_empty() {
                (stage.waiting, stage.deadline) = (take(&mut stage.gathering), progress.deadline(stage.milestone));
            }
        }
        passed
    }
}

fn merge(into: &mut Generation, mut other: Generation) {
    if into.len() < other.len() {
        std::mem::swap(into, &mut other);
    }
    other.into_iter().for_each(|(word, holds)| *into.entry(word).or_default() += holds);
}
