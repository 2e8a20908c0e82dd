//! An operation on state. It is one instruction, so that the tokens of a batch meet their words in order. The
//! instructions that work out its address are shared by all that have the same.

use weir_bitstreams::Opcode;
use weir_bitstreams::settings::sequencer::StateAddress;

use crate::ir::{Argument, Instruction, Mask, NodeId, Operation, Storage};
use crate::program::code::{Array, ONE, ZERO, constant};
use crate::program::translator::{Initial, Translator};

pub fn translate(
    translator: &mut Translator,
    node: NodeId,
    operation: &Operation,
    storage: &Storage,
    [a, mut b]: [Argument; 2],
    target: Argument,
) {
    let (array, mut address) = (array(translator, node, storage), context(translator, operation, storage));
    if storage.positioned {
        let (position, distance) = (b, constant(storage.distance));
        let mut shared = |opcode, a, b| translator.shared(opcode, [a, b, Argument::Null]);
        let first =
            if address == ZERO { ZERO } else { shared(Opcode::ShiftLeft, address, constant(storage.ring as usize)) };
        let [to, from] = [position, shared(Opcode::WrappingSubtract, position, distance)].map(|position| {
            let offset = shared(Opcode::BitAnd, position, constant((1 << storage.ring) - 1));
            if first == ZERO { offset } else { shared(Opcode::BitOr, first, offset) }
        });
        let exists = shared(Opcode::Less, distance, position);
        // A token that neither reads nor writes may have no position.
        (address, b) =
            (shared(Opcode::Coalesce, to, ZERO), translator.shared(Opcode::Select, [from, Argument::Null, exists]));
        // With a position, only the address to read can say that the word counts as empty.
        if !storage.clears.is_empty() {
            let clears = translator.flag(&storage.clears);
            b = translator.shared(Opcode::Select, [Argument::Null, b, clears]);
        }
    } else if operation.opcode == Opcode::Cycle {
        b = constant(storage.distance);
    }

    let acting: Mask = operation.when.union(&storage.reads).copied().collect();
    let mut masks = vec![
        (StateAddress::WRITES, &operation.when),
        // A write goes before a read, so where no token does neither, all may be told to read.
        (
            StateAddress::READS,
            if storage.reads.is_empty() || !translator.covers_section(&acting) { &storage.reads } else { &acting },
        ),
        (StateAddress::CLEARS, &storage.clears),
    ];
    masks.extend((!storage.folds).then_some((StateAddress::CLOSES, &storage.closes)));
    let (c, base) = access(translator, array, address, &masks);
    let Storage { stores_operand, positioned, folds: partial, .. } = *storage;
    let access_target = if partial { translator.register() } else { target };
    let raises = operation.opcode == Opcode::FloatSum;
    let instruction =
        Instruction { opcode: operation.opcode, stores_operand, positioned, partial, raises, ..Instruction::default() };
    translator.push(Instruction { operands: [a, b, c], target: access_target, base, ..instruction });

    // The panes of a window are added up in a word of their own.
    if storage.folds {
        let total = empty_word(translator, node);
        let (c, base) = access(
            translator,
            total,
            ZERO,
            &[(StateAddress::WRITES, &storage.reads), (StateAddress::CLOSES, &storage.closes)],
        );
        let opcode = if operation.opcode == Opcode::Count { Opcode::Sum } else { operation.opcode };
        translator.push(Instruction {
            opcode,
            operands: [access_target, Argument::Null, c],
            target,
            base,
            raises,
            ..Instruction::default()
        });
    }
}

/// One more word, or ring, for each context.
pub fn array(translator: &mut Translator, node: NodeId, storage: &Storage) -> Array {
    match storage.table {
        Some(table) => translator.array(node, table, 1 << storage.ring),
        None if storage.positioned => translator.words(node, 1 << storage.ring),
        None => empty_word(translator, node),
    }
}

/// A token that leaves the state alone may have no context, and what stands in its place must not reach an access's bits.
pub fn context(translator: &mut Translator, operation: &Operation, storage: &Storage) -> Argument {
    let Some(table) = storage.table else { return ZERO };
    let masks = [&operation.when, &storage.reads, &storage.clears, &storage.closes];
    let context = translator.context(table);
    match translator.flag(&masks.into_iter().flatten().copied().collect()) {
        ONE => context,
        has_context => translator.shared(Opcode::Select, [context, ZERO, has_context]),
    }
}

fn empty_word(translator: &mut Translator, node: NodeId) -> Array {
    let word = translator.words(node, 1);
    translator.initially(node, Initial::Word(word, Argument::Null));
    word
}

/// The `c` and the `base` of an access that has each bit on the tokens of its mask.
pub fn access(
    translator: &mut Translator,
    array: Array,
    address: Argument,
    masks: &[(u32, &Mask)],
) -> (Argument, usize) {
    let (mut c, mut base) = (address, array.0);
    for &(bit, mask) in masks {
        match translator.flagged(mask, 1 << bit) {
            ZERO => {}
            Argument::Constant(_) => base |= 1 << bit,
            set if c == ZERO => c = set,
            set => c = translator.shared(Opcode::BitOr, [c, set, Argument::Null]),
        }
    }
    if matches!(c, Argument::Slot(..)) {
        c = translator.shared(Opcode::Move, [c, Argument::Null, Argument::Null]);
    }
    (c, base)
}
