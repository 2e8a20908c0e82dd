//! Traces an error that came out of the engine back to the piece of SQL, and to the limit, that it is about.

use weir_bitstreams::memory::TAIL_BITS;
use weir_bitstreams::{Cause, Signal, mask};
use weir_sql::Span;

use crate::ir::{Bound, MemoryMap, NodeId, NodeKind, Operand, Operation, PlacedGraph};
use crate::lower::{block_rows, longest_ring};
use crate::sizing::LargerEngine;

/// What an error that came out of the engine is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorOrigin {
    pub cause: Cause,
    pub plan: usize,
    pub span: Span,
    /// Set if the cause is a lack of room.
    pub limit: Option<Limit>,
}

/// Room that the rows have used up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    /// How many keys, rows or partial matches there was room for.
    pub room: usize,
    /// The engine parameter that bounds it, or [`Limit::MEMORY`]. Others may bound it just as tightly.
    pub parameter: &'static str,
    /// An engine with twice the room, or else the most there can be. `None` if no engine has more.
    pub larger_engine: Option<LargerEngine>,
}

impl Limit {
    /// In place of a parameter: the size of external memory.
    pub const MEMORY: &str = "memory";
}

/// `None` if no node has the signal's site.
pub fn error_origin(placed: PlacedGraph, signal: Signal) -> Option<ErrorOrigin> {
    let (&node, _) = placed.placement.sites.iter().find(|(_, site)| **site == signal.site)?;
    let (origin, operation) = (placed.graph[node].origin, placed.graph[node].kind.operation());
    let cause = operation.and_then(|operation| operation.stands_for).map_or(signal.cause, Bound::cause);
    Some(ErrorOrigin { cause, plan: origin.plan, span: origin.span, limit: limit(placed, node, cause) })
}

fn limit(placed: PlacedGraph, node: NodeId, cause: Cause) -> Option<Limit> {
    let engine = placed.engine;
    let of = |room, parameter| Limit { room, parameter, larger_engine: LargerEngine::doubling(engine, parameter) };
    let is_capacity = matches!(cause, Cause::Keys | Cause::MergeDepth | Cause::PartialMatches | Cause::JoinWindow);
    if let Some(room) = placed.room_in_sequencer(node).filter(|_| is_capacity)
        && (placed.is_in_sequencer(node) || placed.context_parameter(node) == "sequencer_words")
    {
        return Some(of(room, "sequencer_words"));
    }
    if let Some(room) = room_in_memory(placed, node, cause) {
        return Some(Limit { room, parameter: Limit::MEMORY, larger_engine: None });
    }
    Some(match (cause, &placed.graph[node].kind) {
        (Cause::Keys, NodeKind::KeyTable(_)) if MemoryMap(placed).pane_rings(node).is_some() => {
            of(MemoryMap(placed).context_room(node), "keys")
        }
        (Cause::Keys, NodeKind::KeyTable(_)) => {
            let (room, parameter) = (placed.contexts(node), placed.context_parameter(node));
            Limit { room, parameter, larger_engine: engine_with_contexts(placed, node, 2 * room) }
        }
        // A POSITIONAL join keeps its waiting rows in state units.
        (Cause::MergeDepth, NodeKind::Operation(operation, ..)) if operation.stands_for == Some(Bound::Lead) => {
            let room = longest_ring(engine);
            if let Operand::Constant(shorter) = operation.b
                && shorter < room as i64
            {
                return Some(of(shorter as usize, "sequencer_words"));
            }
            let parameter = if room < engine.merge_depth { "state_words" } else { "merge_depth" };
            let both = [("merge_depth", 2 * room), ("state_words", 2 * room)];
            Limit { room, parameter, larger_engine: LargerEngine::with_at_least(engine, &both) }
        }
        (_, NodeKind::Operation(Operation { stands_for: Some(Bound::BlockRows), .. }, ..)) => {
            of(block_rows(engine), "state_words")
        }
        // With memory, a join of many ways has the same room on every engine.
        (Cause::JoinWindow, NodeKind::Operation(Operation { b: Operand::Constant(room), .. }, ..)) => {
            let limit = of(*room as usize, "join_window");
            Limit { larger_engine: limit.larger_engine.filter(|_| engine.memory_ports == 0), ..limit }
        }
        (Cause::MergeDepth, NodeKind::Merge(_)) => of(MemoryMap(placed).row_room(node), "merge_depth"),
        (Cause::PartialMatches, NodeKind::Advance(_)) => of(engine.partial_matches, "partial_matches"),
        (Cause::JoinWindow, NodeKind::Join(join)) => of(join.largest_window(), "join_window"),
        (Cause::Sorter, NodeKind::Sorter(_)) => of(engine.sorter_depth, "sorter_depth"),
        _ => return None,
    })
}

/// The room that has run out, if more memory would give more.
fn room_in_memory(placed: PlacedGraph, node: NodeId, cause: Cause) -> Option<usize> {
    let map = MemoryMap(placed);
    let bytes = map.bytes(node)?;
    match (cause, &placed.graph[node].kind) {
        (Cause::Keys, NodeKind::KeyTable(table)) => {
            let ring = (table.contexts_per_key() + 1).next_power_of_two();
            let may_grow = map.context_room(node) < placed.contexts_in_blocks(node) && ring <= placed.contexts(node);
            (table.contexts_per_key() == 1 || may_grow).then(|| map.context_room(node))
        }
        (Cause::MergeDepth | Cause::Sorter, _) => Some(map.row_room(node)),
        (Cause::JoinWindow, NodeKind::Join(join)) => Some(map.join_room(node, join)),
        (Cause::PartialMatches, _) => {
            let may_grow = placed.engine.tail_room(bytes.end - bytes.start) < mask(TAIL_BITS);
            may_grow.then_some(placed.engine.partial_matches)
        }
        _ => None,
    }
}

/// A key table has as many contexts as its block and the shallowest of its state units hold, so all must grow.
fn engine_with_contexts(placed: PlacedGraph, table: NodeId, contexts: usize) -> Option<LargerEngine> {
    let mut values = vec![("keys", contexts)];
    if placed.placement.table(table)? > 0 {
        values.push(("minor_keys", contexts));
    }
    // Shares are fractions of `keys`. All tables grow alike, so that the same nodes share in the same way.
    let divides_keys = |&node: &NodeId| !matches!(placed.graph[node].kind, NodeKind::Merge(_));
    if placed.placement.shares.keys().any(divides_keys) && placed.contexts_in_blocks(table) < contexts {
        values = vec![("keys", 2 * placed.engine.keys)];
        values.extend((placed.engine.key_tables > 1).then(|| ("minor_keys", 2 * placed.engine.table_keys(1))));
    }
    // The deep state units grow with `keys`.
    let engine = LargerEngine::with_at_least(placed.engine, &values)?.engine;
    let grown = PlacedGraph { engine: &engine, ..placed };
    let wanted = grown.state_of(table).map(|(node, ring)| (node, contexts << ring));
    let lacking = wanted.filter(|&(node, words)| grown.state_words(node) < Some(words)).map(|(_, words)| words);
    values.extend(lacking.max().map(|words| ("state_words", words)));
    LargerEngine::with_at_least(placed.engine, &values)
}
