//! A job for a lane's entry: it copies a token that is in several branches of a union, once for each.

use super::ids::{Mask, NodeId, ValueId};
use super::uses::Uses;

#[derive(Clone, Debug)]
pub struct Split {
    /// A tag for each branch. Each copy has just one of them.
    pub apart: Mask,
    /// The branches' columns. They must be ready by now, because only one copy keeps the token's other tags.
    pub carries: Vec<ValueId>,
    /// A node that must see the tokens first.
    pub after: Option<NodeId>,
}

impl Split {
    pub(super) fn uses(&self) -> Uses {
        Uses {
            values: self.carries.clone(),
            tags: self.apart.iter().copied().collect(),
            nodes: Vec::from_iter(self.after),
            ..Uses::default()
        }
    }
}
