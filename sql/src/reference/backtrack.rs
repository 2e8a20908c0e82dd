//! The search for the preferred match from one row: depth first, with an explicit stack, so that it can stop to wait
//! for a row and a long match cannot overflow the call stack.

use std::collections::HashSet;

use super::stage::Context;
use super::terms::{Definitions, Memory, Place, Rows};
use crate::{Fault, Pattern};

pub struct Search<'a> {
    start: usize,
    /// The ways still to try, the most preferred last.
    paths: Vec<Path<'a>>,
    /// The variable of each row on the path last tried.
    variables: Vec<usize>,
    /// The forks met so far. To meet one again is to know that all its ways have failed, and without that nested
    /// quantifiers take exponential time.
    forks: HashSet<Fork>,
}

#[derive(Clone)]
struct Path<'a> {
    /// What is left to match, the next last.
    goals: Vec<Goal<'a>>,
    /// The rows taken.
    length: usize,
    memory: Memory,
}

#[derive(Clone, Copy)]
struct Goal<'a> {
    pattern: &'a Pattern,
    /// For a Repeat, the rounds begun. Past the minimum, an open one stops counting.
    rounds: u32,
    /// For a Repeat, whether the last of them has taken a row.
    took_row: bool,
}

/// A [`Path`], with each pattern as its address.
type Fork = (Vec<(usize, u32, bool)>, usize, Memory);

pub enum Outcome {
    /// The variable of each of the match's rows.
    Found(Vec<usize>),
    Failed,
    NeedsRow,
}

impl<'a> Goal<'a> {
    fn new(pattern: &'a Pattern) -> Self {
        Goal { pattern, rounds: 0, took_row: false }
    }
}

impl<'a> Path<'a> {
    fn with(mut self, goals: impl IntoIterator<Item = Goal<'a>>) -> Self {
        self.goals.extend(goals);
        self
    }

    fn fork(&self, next: Goal) -> Fork {
        let address = |goal: &Goal| (std::ptr::from_ref(goal.pattern).addr(), goal.rounds, goal.took_row);
        (self.goals.iter().map(address).chain([address(&next)]).collect(), self.length, self.memory.clone())
    }
}

impl<'a> Search<'a> {
    pub fn new(pattern: &'a Pattern, start: usize, memory: Memory) -> Self {
        let paths = vec![Path { goals: vec![Goal::new(pattern)], length: 0, memory }];
        Search { start, paths, variables: Vec::new(), forks: HashSet::new() }
    }

    /// Goes on from where it stopped. Once the input has `ended`, it never needs a row.
    pub fn resume(
        &mut self,
        definitions: &Definitions,
        rows: &Rows,
        ended: bool,
        context: &Context,
    ) -> Result<Outcome, Fault> {
        while let Some(mut path) = self.paths.pop() {
            self.variables.truncate(path.length);
            let Some(goal) = path.goals.pop() else { return Ok(Outcome::Found(std::mem::take(&mut self.variables))) };
            match goal.pattern {
                &Pattern::Variable(variable) => {
                    let place = Place { position: self.start + path.length, variable };
                    if !ended && rows.get(place.position).is_none() {
                        self.paths.push(path.with([goal]));
                        return Ok(Outcome::NeedsRow);
                    }
                    if definitions.admit(&mut path.memory, self.start, place, rows, context)? {
                        self.variables.push(variable);
                        path.length += 1;
                        path.goals.iter_mut().for_each(|goal| goal.took_row = goal.rounds > 0);
                        self.paths.push(path);
                    }
                }
                Pattern::Sequence(parts) => self.paths.push(path.with(parts.iter().rev().map(Goal::new))),
                // With no other way left to try, nothing can lead back to this fork.
                _ if !self.paths.is_empty() && !self.forks.insert(path.fork(goal)) => {}
                Pattern::Alternation(ways) => {
                    self.paths.extend(ways.iter().rev().map(|way| path.clone().with([Goal::new(way)])));
                }
                Pattern::Repeat { body, min, max, greedy } => {
                    let may_go_on = Some(goal.rounds) != *max && (goal.rounds <= *min || goal.took_row);
                    let rounds = (goal.rounds + 1).min(max.unwrap_or(min.saturating_add(1)));
                    let next_round = [Goal { rounds, took_row: false, ..goal }, Goal::new(body)];
                    let again = may_go_on.then(|| path.clone().with(next_round));
                    let leave = (goal.rounds >= *min).then_some(path);
                    self.paths.extend(if *greedy { [leave, again] } else { [again, leave] }.into_iter().flatten());
                }
            }
        }
        Ok(Outcome::Failed)
    }
}
