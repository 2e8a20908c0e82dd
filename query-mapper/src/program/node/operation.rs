//! An operation as an instruction. A test takes two more, to give its tag.

use weir_bitstreams::Opcode;
use weir_bitstreams::settings::sequencer::StateAddress;

use super::state;
use crate::ir::{Argument, Instruction, NodeId, NodeKind};
use crate::program::code::{Array, ONE, ZERO};
use crate::program::translator::{Initial, Translator};

/// The tokens that it runs on must be active. Its `owner` is itself, or the routine whose body it is in.
pub fn translate(translator: &mut Translator, node: NodeId, owner: NodeId) {
    let graph = translator.placed.graph;
    let NodeKind::Operation(operation, value, tag) = &graph[node].kind else {
        unreachable!("{node:?} is no operation")
    };
    let [a, b] = [operation.a, operation.b].map(|operand| translator.operand(operand));
    let target = translator.value(*value);
    if let Some(&common) = operation.table.iter().min() {
        let array = translator.words(owner, operation.table.len());
        translator.initially(owner, Initial::Words(array, operation.table.len(), Argument::Constant(common)));
        for (index, &word) in operation.table.iter().enumerate().filter(|(_, word)| **word != common) {
            translator.initially(owner, Initial::Word(Array(array.0 + index), Argument::Constant(word)));
        }
        return translator.load_into(target, array, a);
    }
    // What only the tokens of `when` are judged by.
    let on_when = |translator: &mut Translator, word, otherwise| match translator.flag(&operation.when) {
        ONE => word,
        flag => translator.select(flag, word, otherwise),
    };
    if let Some(storage) = &operation.storage {
        if operation.a.value().is_some_and(|value| graph[value].may_fault) {
            // The access needs this flag anyway.
            match translator.flagged(&operation.when, 1 << StateAddress::WRITES) {
                Argument::Constant(0) => {}
                Argument::Constant(_) => translator.raise(a),
                flag => {
                    let operands = [a, Argument::Null, flag];
                    translator.push(Instruction {
                        opcode: Opcode::Select,
                        operands,
                        raises: true,
                        ..Instruction::default()
                    });
                }
            }
        }
        return state::translate(translator, node, operation, storage, [a, b], target);
    }

    let (opcode, c) = match operation.opcode {
        Opcode::Pick => (Opcode::Select, translator.flag(&operation.when)),
        opcode if opcode.divides() => (opcode, Argument::Constant(operation.factor)),
        opcode => (opcode, operation.c.map_or(Argument::Null, |value| translator.value(value))),
    };
    // `c` cannot be a slot, and several operations may have one condition.
    let c = if let Argument::Slot(..) = c {
        translator.shared(Opcode::Move, [c, Argument::Null, Argument::Null])
    } else {
        c
    };
    let raises = operation.raises && translator.flag(&operation.when) == ONE;
    translator.push(Instruction { opcode, operands: [a, b, c], target, raises, ..Instruction::default() });
    let bits = translator.bits([tag]);
    let gives_tag = bits.iter().position(|&bits| bits != 0);
    if gives_tag.is_some() || operation.raises && !raises {
        let judged = on_when(translator, target, ZERO);
        if operation.raises && !raises {
            translator.raise(judged);
        }
        if let Some(index) = gives_tag {
            let (word, bit) =
                (translator.tags.words[index], translator.select(judged, Argument::Constant(bits[index] as i64), ZERO));
            translator.set(word, Opcode::BitOr, word, bit);
        }
    }
}
