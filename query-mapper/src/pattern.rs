//! MATCH_RECOGNIZE on the pattern pipeline. `docs/patterns.md` explains the method.
//!
//! Lanes before a [`Recall`] compute all that depends on the row alone. Lanes between it and its [`Advance`], the
//! *loop*, compute what depends on a partial match's registers. Lanes after that compute the measures.

mod assemble;
mod automaton;
mod design;
mod explain;
mod lower;
mod positions;
mod registers;
#[cfg(test)]
mod tests;

use weir_bitstreams::settings::Update;

use crate::graph::{Mask, NodeId, TagId, ValueId};
use crate::work::Needs;
use automaton::Automaton;

/// Makes a *step* of a row for each partial match of its key.
#[derive(Clone, Debug)]
pub struct Recall {
    /// A Group.
    pub table: Option<NodeId>,
    pub rows: Mask,
    pub starts: Mask,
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
    pub registers: Vec<Register>,
    pub overlaps: bool,
    pub skip: Option<SkipTo>,
    pub within: Option<Within>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// `None` if it takes any row.
    pub condition: Option<ValueId>,
    /// For each register.
    pub updates: Vec<(Update, Option<ValueId>)>,
}

#[derive(Clone, Debug)]
pub struct Register {
    pub zeroed: bool,
    pub strict: bool,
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
    pub horizon: ValueId,
}

impl Recall {
    pub fn needs(&self) -> Needs {
        let tags = self.rows.iter().chain(&self.starts).copied().collect();
        Needs { values: self.carries.clone(), tags, nodes: self.table.into_iter().collect(), ..Needs::default() }
    }
}

impl Advance {
    pub fn needs(&self) -> Needs {
        let conditions = self.variables.iter().filter_map(|variable| variable.condition);
        let operands = self.variables.iter().flat_map(|variable| &variable.updates).filter_map(|update| update.1);
        let values = conditions.chain(operands).chain(self.within.map(|within| within.horizon)).collect();
        Needs { values, tags: vec![self.steps], ..Needs::default() }
    }

    /// The nodes that only name a place in the query for its errors.
    pub fn sites(&self) -> Vec<NodeId> {
        self.registers.iter().map(|register| register.site).chain(self.skip.map(|skip| skip.site)).collect()
    }
}
