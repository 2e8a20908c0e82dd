//! Each kind of node has a file here. Its translation gives the tokens that its block would, in the same order.

mod body;
mod frame;
mod hash;
mod join;
mod key_table;
mod merge;
mod operation;
mod partial_match;
mod pattern;
mod port;
mod routine;
mod split;
mod state;
mod windows;

use super::order::Order;
use super::translator::Translator;
use crate::ir::{NodeId, NodeKind};

pub fn translate(translator: &mut Translator, order: &Order, node: NodeId) {
    let kind = &translator.placed.graph[node].kind;
    translator.node = Some(node);
    match kind {
        NodeKind::Operation(..) => {
            translator.run_on(&order.demands[&node]);
            return match kind.routine() {
                Some(_) => routine::translate(translator, node),
                None => operation::translate(translator, node, node),
            };
        }
        NodeKind::Port(port) => return port::translate(translator, node, port),
        _ => translator.forget(),
    }
    let rest = translator.label();
    match kind {
        NodeKind::Split(split) => split::translate(translator, split, rest),
        NodeKind::KeyTable(table) => key_table::translate(translator, node, table, rest),
        NodeKind::Merge(merge) => merge::translate(translator, node, merge, rest),
        NodeKind::Join(join) => join::translate(translator, node, join, rest),
        NodeKind::Advance(advance) => {
            pattern::translate(translator, node, advance, &order.loops[&advance.recall], rest)
        }
        _ => unreachable!("{kind:?} has no translation of its own"),
    }
    translator.forget();
    translator.bind(rest);
}

/// Whether the node has tokens to send at the end of the input.
pub fn waits_for_the_end(kind: &NodeKind) -> bool {
    matches!(kind, NodeKind::Merge(_) | NodeKind::Advance(_))
        || kind.key_table().is_some_and(|table| table.windows.is_some())
}
