//! Whether a node is small enough for its kind of block. Only a sequencer can run one that is not.

use weir_bitstreams::Engine;

use super::node::NodeKind;

/// It goes by the node's own size, and not by which blocks are free or where its words lie. A pattern fits only if its
/// [`Recall`](super::Recall) and its [`Advance`](super::Advance) both do.
pub fn fits_block(kind: &NodeKind, engine: &Engine) -> bool {
    match kind {
        NodeKind::KeyTable(table) => {
            engine.key_tables > 0
                && table.fits(engine, 0)
                && table.windows.as_ref().is_none_or(|windows| !windows.closes_empty)
        }
        NodeKind::Recall(recall) => engine.patterns > 0 && recall.shown.len() <= engine.match_registers,
        NodeKind::Advance(advance) => {
            engine.patterns > 0
                && advance.registers.len() <= engine.match_registers
                && advance.variables.len() <= engine.pattern_variables
                && advance.automaton.fits(engine)
        }
        NodeKind::Join(join) => {
            engine.joins > 0
                && join.interval.is_none_or(|interval| interval.has_times)
                && join.sides.len() <= engine.join_ways
                && join.words.len() < engine.row_words
                && join.sides.iter().all(|side| side.kept.len() <= engine.join_words)
                && (join.fits_chip(engine) || join.memory_sizes(engine).is_some())
        }
        NodeKind::Port(port) => port.columns.len() <= engine.link_words,
        NodeKind::Operation(operation, ..) => !operation.needs_sequencer(),
        _ => true,
    }
}
