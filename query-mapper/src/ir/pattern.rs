//! The jobs for the two halves of a pattern pipeline, which runs MATCH_RECOGNIZE. `docs/patterns.md` has the method.
//!
//! A *partial match* is a thread of the pattern's automaton: a state, and a few registers. Lanes before the [`Recall`]
//! compute all that depends on the row alone. Lanes between it and its [`Advance`], the *loop*, compute what depends on
//! a partial match's registers. Lanes after that compute the measures.

use std::collections::BTreeSet;

use weir_bitstreams::Engine;
use weir_bitstreams::settings::{Update, Way};

use super::ids::{Mask, NodeId, TagId, ValueId};
use super::uses::Uses;

/// Copies a row once for each partial match of its key. The copies are called *steps*.
#[derive(Clone, Debug)]
pub struct Recall {
    /// The key table that gives a row's context.
    pub table: Option<NodeId>,
    pub rows: Mask,
    /// The rows at which a match may start.
    pub starts: Mask,
    /// The tokens that come for each of those when its WITHIN is over.
    pub timers: Mask,
    /// The row's words that its steps need.
    pub carries: Vec<ValueId>,
    pub steps: TagId,
    /// Each register as a word of a step. Only those that something reads get a slot.
    pub shown: Vec<ValueId>,
}

/// Turns steps into partial matches and matches.
#[derive(Clone, Debug)]
pub struct Advance {
    pub recall: NodeId,
    pub steps: TagId,
    pub matches: TagId,
    pub automaton: Automaton,
    pub variables: Vec<Variable>,
    pub registers: Vec<MatchRegister>,
    /// A match leaves alive the partial matches that started within it.
    pub overlaps: bool,
    pub skip: Option<SkipTo>,
    pub within: Option<Within>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// `None` if it takes any row.
    pub condition: Option<ValueId>,
    /// What its rows do to each register, and with which operand.
    pub updates: Vec<(Update, Option<ValueId>)>,
}

#[derive(Clone, Debug)]
pub struct MatchRegister {
    /// It starts as 0, not as NULL.
    pub zeroed: bool,
    /// A fault in it fails the partial match.
    pub strict: bool,
    /// The future of a partial match depends on it.
    pub deciding: bool,
    pub site: NodeId,
}

/// The registers that number a match's first row and the row where the next may start.
#[derive(Clone, Copy, Debug)]
pub struct SkipTo {
    pub origin: usize,
    pub target: usize,
    pub site: NodeId,
}

#[derive(Clone, Copy, Debug)]
pub struct Within {
    /// The register with the first row's time.
    pub began: usize,
    /// A partial match takes the row only if it began after this time.
    pub horizon: ValueId,
    /// The same for a timer, if it has any.
    pub timer_horizon: Option<ValueId>,
}

/// A non-deterministic automaton that takes one row at each move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automaton {
    /// The transitions out of each state, the most preferred first. State 0 has none: it is a finished match.
    pub states: Vec<Vec<Way>>,
    pub start: usize,
    /// A match may be empty.
    pub start_accepts: bool,
}

impl Recall {
    pub(super) fn uses(&self) -> Uses {
        let tags = self.rows.iter().chain(&self.starts).chain(&self.timers).copied().collect();
        Uses { values: self.carries.clone(), tags, nodes: self.table.into_iter().collect(), ..Uses::default() }
    }
}

impl Advance {
    pub(super) fn uses(&self) -> Uses {
        let conditions = self.variables.iter().filter_map(|variable| variable.condition);
        let operands = self.variables.iter().flat_map(|variable| &variable.updates).filter_map(|update| update.1);
        let horizons = self.within.iter().flat_map(|within| [Some(within.horizon), within.timer_horizon]).flatten();
        let values = conditions.chain(operands).chain(horizons).collect();
        Uses { values, tags: vec![self.steps], ..Uses::default() }
    }

    /// Whether all that decides a partial match's future is its state and its first row's time.
    pub fn follows_its_state(&self) -> bool {
        let began = self.within.map(|within| within.began);
        self.registers
            .iter()
            .enumerate()
            .all(|(number, register)| !register.strict && (!register.deciding || began == Some(number)))
    }

    /// The nodes that only name a place in the query for its errors.
    pub(super) fn error_sites(&self) -> Vec<NodeId> {
        self.registers.iter().map(|register| register.site).chain(self.skip.map(|skip| skip.site)).collect()
    }
}

impl Automaton {
    fn ways(&self) -> impl Iterator<Item = &Way> {
        self.states.iter().flatten()
    }

    /// Whether a pattern pipeline's table holds it.
    pub fn fits(&self, engine: &Engine) -> bool {
        self.states.len() <= engine.pattern_states && self.states.iter().all(|ways| ways.len() <= engine.pattern_ways)
    }

    /// Whether the variable may take a match's first row.
    pub fn may_open(&self, variable: usize) -> bool {
        self.states[self.start].iter().any(|way| way.variable == variable)
    }

    /// Whether it may take any other.
    pub fn may_continue(&self, variable: usize) -> bool {
        self.ways().flat_map(|way| &self.states[way.target]).any(|way| way.variable == variable)
    }

    /// The fewest rows of a match that lie before one that the variable takes.
    pub fn rows_before(&self, variable: usize) -> usize {
        let (mut states, mut seen) = (vec![self.start], BTreeSet::from([self.start]));
        for rows in 0.. {
            let ways: Vec<&Way> = states.iter().flat_map(|&state| &self.states[state]).collect();
            if ways.is_empty() || ways.iter().any(|way| way.variable == variable) {
                return if ways.is_empty() { usize::MAX } else { rows };
            }
            states = ways.iter().map(|way| way.target).filter(|&target| seen.insert(target)).collect();
        }
        unreachable!("there are only so many states")
    }

    /// Whether a partial match may be left after the variable has taken a row.
    pub fn may_go_on(&self, variable: usize) -> bool {
        self.ways().any(|way| way.variable == variable && way.target != 0)
    }

    /// Whether it may take a match's last row.
    pub fn may_close(&self, variable: usize) -> bool {
        self.ways().any(|way| way.variable == variable && way.accepts)
    }
}
