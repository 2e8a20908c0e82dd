//! The kinds of node, and what the passes that treat them all alike ask of each.

use std::collections::BTreeSet;

use weir_bitstreams::Block;
use weir_sql::Span;

use super::ids::{NodeId, TagId, ValueId};
use super::join::Join;
use super::key_table::KeyTable;
use super::merge::Merge;
use super::operation::Operation;
use super::pattern::{Advance, Recall};
use super::port::Port;
use super::routine::Routine;
use super::sorter::Sorter;
use super::split::Split;
use super::uses::Uses;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub origin: Origin,
    pub row_order: RowOrder,
}

/// What a node that makes tokens needs so that they get their defined place among the query's other rows.
#[derive(Clone, Debug, Default)]
pub struct RowOrder {
    /// Nodes that must be upstream for as long as they run. Unlike what it reads, it does not keep them running.
    pub after: BTreeSet<NodeId>,
    /// No merge upstream may swallow a token of its clock, or a row with no time could overtake its own.
    pub needs_every_tick: bool,
    /// For a split: another at the same lane entry could take the first copy's place.
    pub needs_own_entry: bool,
}

/// The piece of SQL that a node is for, in one of the plans that have been mapped.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub plan: usize,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    /// With its result, and the tag that it gives to the tokens on which that is true.
    Operation(Operation, ValueId, TagId),
    Split(Split),
    Sorter(Sorter),
    KeyTable(KeyTable),
    Recall(Recall),
    Advance(Box<Advance>),
    Merge(Merge),
    Join(Join),
    Port(Port),
    /// Runs nowhere. It only lends its origin to some of another node's errors.
    ErrorSite,
}

impl NodeKind {
    pub fn uses(&self) -> Uses {
        match self {
            NodeKind::Operation(operation, ..) => operation.uses(),
            NodeKind::Split(split) => split.uses(),
            NodeKind::Sorter(sorter) => sorter.uses(),
            NodeKind::KeyTable(table) => table.uses(),
            NodeKind::Recall(recall) => recall.uses(),
            NodeKind::Advance(advance) => advance.uses(),
            NodeKind::Merge(merge) => merge.uses(),
            NodeKind::Join(join) => join.uses(),
            NodeKind::Port(port) => port.uses(),
            NodeKind::ErrorSite => Uses::default(),
        }
    }

    /// The values that it writes to slots that the scheduler chooses.
    pub fn results(&self) -> &[ValueId] {
        match self {
            NodeKind::Operation(_, value, _) => std::slice::from_ref(value),
            NodeKind::Recall(recall) => &recall.shown,
            _ => &[],
        }
    }

    /// Whether the node takes a whole block, and this one will do.
    pub fn runs_on(&self, block: Block) -> bool {
        matches!(
            (self, block),
            (NodeKind::Sorter(_), Block::Sorter(_))
                | (NodeKind::Recall(_), Block::Recall(_))
                | (NodeKind::Advance(_), Block::Advance(_))
                | (NodeKind::KeyTable(_), Block::KeyTable(_))
                | (NodeKind::Merge(_), Block::Merge(_))
                | (NodeKind::Join(_), Block::Join(_))
        )
    }

    /// For a node that takes a whole block: what such blocks are called, and the engine parameter that counts them.
    pub fn block_kind(&self) -> Option<(&'static str, &'static str)> {
        match self {
            NodeKind::Sorter(_) => Some(("sorters", "sorters")),
            NodeKind::Recall(_) | NodeKind::Advance(_) => Some(("pattern pipelines", "patterns")),
            NodeKind::KeyTable(_) => Some(("key tables", "key_tables")),
            NodeKind::Merge(_) => Some(("merges", "merges")),
            NodeKind::Join(_) => Some(("join arrays", "joins")),
            NodeKind::Operation(..) | NodeKind::Split(_) | NodeKind::ErrorSite | NodeKind::Port(_) => None,
        }
    }

    /// The nodes with no place of their own that its errors may name.
    pub fn error_sites(&self) -> Vec<NodeId> {
        match self {
            NodeKind::Advance(advance) => advance.error_sites(),
            _ => self.routine().and_then(Routine::body).map_or(Vec::new(), |body| body.sites.clone()),
        }
    }

    pub fn routine(&self) -> Option<&Routine> {
        self.operation()?.routine.as_deref()
    }

    /// Whether the sequencer can run it on a batch of tokens at once.
    pub fn is_vector(&self) -> bool {
        self.operation().is_some() && !matches!(self.routine(), Some(Routine::Frame { .. }))
    }

    /// Whether an error may arise in it, and not only pass through.
    pub fn may_fail(&self) -> bool {
        !self.is_vector() || self.operation().is_some_and(Operation::may_fail)
    }

    pub fn operation(&self) -> Option<&Operation> {
        if let NodeKind::Operation(operation, ..) = self { Some(operation) } else { None }
    }

    /// The output that it feeds, if it is a port.
    pub fn output(&self) -> Option<usize> {
        if let NodeKind::Port(port) = self { Some(port.output) } else { None }
    }

    pub fn key_table(&self) -> Option<&KeyTable> {
        if let NodeKind::KeyTable(table) = self { Some(table) } else { None }
    }
}
