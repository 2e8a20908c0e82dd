//! Refusals as the user reads them.

use weir_sql::{Diagnostic, Plan};

use crate::ir::{MemoryMap, NodeKind, PlacedGraph};
use crate::refusal::{Refusal, Remedy};
use crate::sizing::LargerEngine;

#[derive(Debug, thiserror::Error)]
pub enum MapError {
    /// The query does not fit, or asks for what the hardware cannot do.
    #[error(transparent)]
    Refused(Box<RefusedQuery>),
    #[error("the mapper's own check refused its placement, which is a fault in Weir: {0}")]
    Unsound(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{diagnostic}")]
pub struct RefusedQuery {
    pub diagnostic: Diagnostic,
    /// An engine with the same word on which the query has been mapped, after the same loads, adds and drops. `None` if
    /// the refusal is not for size, or if not even the largest engine holds the query.
    pub larger_engine: Option<LargerEngine>,
}

impl MapError {
    /// The engine that solves it, if a larger one does.
    pub fn larger_engine(&self) -> Option<&LargerEngine> {
        if let MapError::Refused(refused) = self { refused.larger_engine.as_ref() } else { None }
    }

    /// A refusal for size that `larger` solves.
    pub(crate) fn too_large(plan: &Plan, refusal: Refusal, larger: LargerEngine) -> Self {
        let message = format!("the query is too large for the engine: {}", refusal.message);
        let diagnostic = plan.sources.diagnostic(refusal.span, message).help(larger.to_string());
        MapError::Refused(Box::new(RefusedQuery { diagnostic, larger_engine: Some(larger) }))
    }

    /// Refuses a join whose windows fit neither the chip nor its part of the memory.
    pub(crate) fn unless_memory_holds(placed: PlacedGraph, plans: &[Plan]) -> Result<(), Self> {
        for &node in placed.placement.locations.keys() {
            let (NodeKind::Join(join), Some(bytes)) = (&placed.graph[node].kind, MemoryMap(placed).lacking(node))
            else {
                continue;
            };
            let (origin, rows) = (placed.graph[node].origin, join.window_rows());
            let message = format!(
                "the query is too large for the engine: it needs {rows} rows in the join window, and {} are free",
                placed.engine.join_window
            );
            let larger_engine =
                LargerEngine::with_at_least(placed.engine, &[("join_window", rows.next_power_of_two())])
                    .filter(|larger| larger.engine.join_window >= rows);
            let in_memory = format!("keep them in external memory with --memory {}MiB", bytes.div_ceil(1 << 20));
            let help = larger_engine.as_ref().map_or(in_memory.clone(), |larger| format!("{in_memory}, or {larger}"));
            let diagnostic = plans[origin.plan].sources.diagnostic(origin.span, message).help(help);
            return Err(MapError::Refused(Box::new(RefusedQuery { diagnostic, larger_engine })));
        }
        Ok(())
    }

    /// A refusal that no larger engine solves. If it is for size, it must be the largest engine's.
    pub(crate) fn refused(plan: &Plan, Refusal { span, message, remedy }: Refusal) -> Self {
        let diagnostic = match remedy {
            Remedy::None => plan.sources.diagnostic(span, message),
            Remedy::Hint(hint) => plan.sources.diagnostic(span, message).help(hint),
            Remedy::Raise(_) => plan
                .sources
                .diagnostic(span, format!("the query is too large for any engine: on the largest, {message}")),
        };
        MapError::Refused(Box::new(RefusedQuery { diagnostic, larger_engine: None }))
    }
}
