//! Puts the three parts of a program together from the translations of its nodes.

use std::collections::{BTreeMap, BTreeSet};

use weir_bitstreams::settings::sequencer::{Action, Slot};
use weir_bitstreams::{Cause, Opcode, Signal, mask};

use super::code::{Code, NEVER, ZERO, constant};
use super::memory::Request;
use super::node;
use super::order::Order;
use super::translator::{Initial, SIGNAL, Translator};
use crate::ir::{Argument, Instruction, Mask, NodeId, NodeKind, PlacedGraph, Program, TagId};

const TAGS: Argument = Argument::Slot(0, Slot::Tags);

pub struct Translation {
    pub code: Code,
    /// It has no instructions yet.
    pub program: Program,
    pub requests: BTreeMap<NodeId, Request>,
}

/// State lies where `allocated` says.
pub fn translate(placed: PlacedGraph, order: &Order, allocated: &Program) -> Translation {
    let mut translator = Translator::new(placed, allocated);
    let acts_on = |node: &NodeId| match (order.demands.get(node), &placed.graph[*node].kind) {
        (Some(demand), _) => demand.clone(),
        (None, NodeKind::Advance(advance)) => placed.graph[advance.recall].kind.uses().tags.into_iter().collect(),
        (None, NodeKind::Join(join)) => join.sides.iter().flat_map(|side| side.rows.clone()).collect(),
        (None, kind) => kind.uses().tags.into_iter().chain(kind.uses().clocks).collect(),
    };
    let from_outside = |nodes: &[NodeId], makers: &dyn Fn(NodeId) -> bool| {
        let is_made = |tag: &TagId| placed.graph[*tag].producer.is_some_and(makers);
        placed.graph.simplified(&nodes.iter().flat_map(acts_on).filter(|tag| !is_made(tag)).collect())
    };
    let scalar = from_outside(&order.scalar, &|node| placed.is_in_sequencer(node) && !order.vector.contains(&node));
    let rows = from_outside(&[&order.vector[..], &order.scalar].concat(), &|node| placed.is_in_sequencer(node));
    translator.program.rows = placed.mask(&rows);
    translator.program.ends = order.scalar.iter().any(|&node| node::waits_for_the_end(&placed.graph[node].kind));

    vector_part(&mut translator, order, &rows);
    let test = translator.meets(&translator.bits(&scalar));
    translator.done(test);
    translator.is_vector = false;
    translator.program.scalar = translator.instructions.len();
    if !order.scalar.is_empty() {
        scalar_part(&mut translator, order);
    }
    translator.program.setup = translator.instructions.len();
    setup(&mut translator, allocated);
    let Translator { code, program, requests, .. } = translator;
    Translation { code, program, requests }
}

fn vector_part(translator: &mut Translator, order: &Order, rows: &Mask) {
    let placed = translator.placed;
    let operations = order.vector.iter().filter_map(|&node| match &placed.graph[node].kind {
        NodeKind::Operation(operation, value, tag) => Some((node, operation, *value, *tag)),
        _ => None,
    });
    translator.tags.words[0] = TAGS;
    let has_bit = |tag: TagId| translator.bits([&tag]).iter().any(|&bits| bits != 0);
    let makes_tokens = order.scalar.iter().any(|&node| !matches!(placed.graph[node].kind, NodeKind::Port(_)));

    if makes_tokens || operations.clone().any(|(.., tag)| has_bit(tag)) {
        let tags = translator.tags.words.clone().into_iter().map(|word| translator.copy(word)).collect();
        translator.tags.words = tags;
    }

    // A result that leaves in a slot must not take it from a word that is still to be read.
    let leaving: BTreeSet<usize> = operations.clone().filter_map(|(_, _, value, _)| placed.slot(value)).collect();
    let read_by = |nodes: &[NodeId]| -> BTreeSet<usize> {
        let nodes = nodes.iter().flat_map(|&node| order.members(placed, node));
        let values = nodes.flat_map(|node| placed.graph[node].kind.uses().values);
        let entering =
            values.filter(|&value| placed.graph[value].producer.is_none_or(|node| !order.vector.contains(&node)));
        entering.filter_map(|value| placed.slot(value)).collect()
    };
    for &slot in read_by(&order.scalar).intersection(&leaving) {
        let copy = translator.slot(slot);
        let copy = translator.copy(copy);
        translator.displaced.insert(slot, copy);
    }
    if !translator.program.ends {
        translator.assume(rows);
    }

    let mut moves = Vec::new();
    for (index, (node, operation, value, _)) in operations.clone().enumerate() {
        let demand = &order.demands[&node];
        if let Some(slot) = placed.slot(value) {
            let target = Argument::Slot(0, Slot::Cell(slot));
            let is_safe =
                !read_by(&order.vector[index + 1..]).contains(&slot) && placed.graph.covers(&operation.scope, demand);
            if is_safe {
                translator.values.insert(value, target);
            } else {
                moves.push((&operation.scope, node, target, value));
            }
        }
        node::translate(translator, order, node);
        let result = translator.value(value);
        translator.changes(result);
    }
    moves.sort_by_key(|&(scope, ..)| scope);
    for (scope, node, target, value) in moves {
        translator.node = Some(node);
        translator.run_on(scope);
        let value = translator.value(value);
        translator.assign(target, value);
    }
    translator.node = None;
    if placed.mask(operations.map(|(.., tag)| tag).collect::<Vec<_>>().iter()) != 0 {
        translator.run_on(rows);
        let hardware = Argument::Constant(placed.mask(placed.placement.bits.keys()) as i64);
        translator.code.set(TAGS, Opcode::BitAnd, translator.tags.words[0], hardware);
    }
    translator.forget();
}

fn scalar_part(translator: &mut Translator, order: &Order) {
    let (placed, link, exit) = (translator.placed, translator.link, translator.exit);
    if translator.program.ends {
        let cause = translator.compute(Opcode::BitAnd, SIGNAL, Argument::Constant(mask(Signal::CAUSE_BITS) as i64));
        translator.when((Opcode::Equal, cause, constant(Cause::End as usize)), |translator| {
            translator.set_tags(&translator.tags.end())
        });
    }

    // The scalar part takes a token's place, so one that the output's own ports need is sent on first.
    let outside = placed.placement.locations.keys().filter(|&&node| placed.follows_sequencer(node));
    let tags = placed.mask(&outside.flat_map(|&node| placed.graph[node].kind.uses().tags).collect::<Mask>());
    if tags != 0 {
        translator.when((Opcode::BitAnd, TAGS, Argument::Constant(tags as i64)), |translator| {
            translator.push(Instruction {
                action: Action::Emit,
                operands: [TAGS, ZERO, ZERO],
                ..Instruction::default()
            });
        });
    }

    let has_calls = order
        .scalar
        .iter()
        .any(|&node| !order.demands.contains_key(&node) && !matches!(placed.graph[node].kind, NodeKind::Port(_)));
    if has_calls {
        translator.assign(link, exit);
    }
    order.scalar.iter().for_each(|&node| node::translate(translator, order, node));
    translator.forget();
    translator.node = None;
    if has_calls {
        translator.jump(link);
    }
    translator.bind(exit);
    translator.done(NEVER);
}

/// Clears the state of the nodes that have come since the last set-up.
fn setup(translator: &mut Translator, allocated: &Program) {
    let mut generations: BTreeMap<usize, Vec<Initial>> = BTreeMap::new();
    for (node, initials) in std::mem::take(&mut translator.initials) {
        let generation = allocated.allocations.get(&node).map_or(0, |allocation| allocation.generation);
        generations.entry(generation).or_default().extend(initials);
    }
    for (generation, initials) in generations {
        translator.when((Opcode::Less, Argument::Slot(0, Slot::Generation), constant(generation)), |translator| {
            for initial in initials {
                match initial {
                    Initial::Register(register, value) => translator.assign(register, value),
                    Initial::Word(array, value) => translator.store(array, ZERO, value),
                    Initial::Words(array, count, value) => {
                        let index = translator.copy(ZERO);
                        translator.repeat(
                            |_| (Opcode::Less, index, constant(count)),
                            |translator| {
                                translator.store(array, index, value);
                                translator.increment(index);
                            },
                        );
                    }
                }
            }
        });
    }
    translator.done(NEVER);
}
