//! Routines. A recurrence runs in a loop over groups of tokens that have different keys, so that each finds the words that the
//! one before it has left.

use weir_bitstreams::Opcode;
use weir_bitstreams::settings::sequencer::{Action, StateAddress};

use super::{body, frame, state};
use crate::ir::{Argument, Body, Instruction, NodeId, NodeKind, Operation, Routine, Storage};
use crate::program::code::{Array, ONE};
use crate::program::translator::Translator;

pub fn translate(translator: &mut Translator, node: NodeId) {
    let graph = translator.placed.graph;
    let NodeKind::Operation(operation, value, _) = &graph[node].kind else { unreachable!("{node:?} is no operation") };
    let results = match (operation.routine.as_deref(), &operation.storage) {
        (Some(Routine::Recurrence { body, zeroed, first_argument }), Some(storage)) => {
            let mut first = translator.operand(*first_argument);
            if first != Argument::Null
                && let is_row = translator.flag(&operation.when)
                && is_row != ONE
            {
                first = translator.select(is_row, first, Argument::Null);
            }
            recurrence(translator, node, (operation, storage), body, zeroed, first)
        }
        (Some(Routine::Frame { combine, row }), Some(storage)) => {
            frame::translate(translator, node, (operation, storage), combine, row)
        }
        (Some(&Routine::Result(index)), _) => {
            let whole = operation.a.value().and_then(|whole| graph[whole].producer).expect("a result has its routine");
            let result = translator.routines[&whole][index];
            // One that leaves in a slot has its target already, and a slot may be written before this is read.
            match (translator.values.get(value), result) {
                (None, Argument::Virtual(_)) => drop(translator.values.insert(*value, result)),
                _ => {
                    let target = translator.value(*value);
                    translator.assign(target, result);
                }
            }
            return;
        }
        _ => unreachable!("{node:?} is no routine"),
    };
    translator.routines.insert(node, results);
}

fn recurrence(
    translator: &mut Translator,
    node: NodeId,
    (operation, storage): (&Operation, &Storage),
    body: &Body,
    zeroed: &[bool],
    first_argument: Argument,
) -> Vec<Argument> {
    let arrays: Vec<Array> = zeroed.iter().map(|_| state::array(translator, node, storage)).collect();
    let context = state::context(translator, operation, storage);
    let masks = [(StateAddress::CLEARS, &storage.clears), (StateAddress::CLOSES, &storage.closes)];
    let (address, bits) = state::access(translator, Array(0), context, &masks);
    let (top, next) = (translator.label(), translator.label());
    let control =
        |action, a, label| Instruction { action, operands: [a, Argument::Null, label], ..Instruction::default() };
    if translator.is_vector {
        translator.push(control(Action::Group, address, next));
    }
    translator.bind(top);
    let mut words = Vec::new();
    for (array, &is_zeroed) in arrays.iter().zip(zeroed) {
        let (opcode, target) =
            (if is_zeroed { Opcode::Count } else { Opcode::Last }, *words.push_mut(translator.register()));
        let (operands, base) = ([Argument::Null, Argument::Null, address], array.0 | bits | 1 << StateAddress::READS);
        translator.push(Instruction { opcode, operands, target, base, ..Instruction::default() });
    }
    let results = body::run(translator, node, body, &[&words[..], &[first_argument]].concat(), words.len());
    for (array, &word) in arrays.iter().zip(&results) {
        translator.store(Array(array.0 | bits), address, word);
    }
    translator.bind(next);
    if translator.is_vector {
        translator.push(control(Action::Next, Argument::Null, top));
    }
    results
}
