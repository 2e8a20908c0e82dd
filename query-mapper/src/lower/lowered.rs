//! What lowering tells of a plan, beside the nodes that it has added to the graph.

use std::ops::Range;
use std::sync::Arc;

use weir_sql::Expr;

use super::relation::Relation;
use crate::ir::{Mask, NodeId, RowOrder};

pub struct LoweredPlan {
    /// For each of the plan's outputs, its ports.
    pub ports: Vec<Vec<NodeId>>,
    /// For each of the plan's nodes.
    pub operators: Vec<LoweredOperator>,
    /// Likewise, for its subscribers.
    pub relations: Arc<[Relation]>,
    /// What the order of its rows asks of the nodes that it shares, which cannot move.
    pub order_of_running: Vec<(NodeId, RowOrder)>,
}

/// What one of a plan's nodes has become.
#[derive(Clone, Debug)]
pub struct LoweredOperator {
    /// The tokens that are its rows.
    pub rows: Mask,
    /// The nodes that were made for it.
    pub nodes: Range<NodeId>,
    pub expiry: Option<Expiry>,
}

/// An operator's keys are freed, if this key table frees any.
#[derive(Clone, Debug)]
pub struct Expiry {
    /// `None` if all rows share one context.
    pub table: Option<NodeId>,
    /// See [`weir_sql::KeyExpiry`].
    pub closes: Option<Expr>,
}
