//! The aggregate of a RANGE frame that cannot take a row out again. Each key's rows are a queue of two stacks, in one ring for
//! all keys. When a row leaves and the older stack is empty, the newer one becomes it: each of its rows then holds the
//! aggregate of those after it. So a row is combined twice, however long the frame.

use weir_bitstreams::{Cause, Opcode};

use super::hash::Ring;
use super::{body, state};
use crate::ir::{Argument, Body, NodeId, Operand, Operation, Storage};
use crate::program::code::{Array, is_true};
use crate::program::translator::Translator;

/// The registers that then hold the aggregate, for a token that reads.
pub fn translate(
    translator: &mut Translator,
    node: NodeId,
    (operation, storage): (&Operation, &Storage),
    combine: &Body,
    row: &[Operand],
) -> Vec<Argument> {
    let ring = Ring::new(translator, node, translator.room(node));
    let each = |translator: &mut Translator, make: &dyn Fn(&mut Translator) -> Array| {
        Vec::from_iter(row.iter().map(|_| make(translator)))
    };
    // For each row: its words, and the place of its key's row before it.
    let (rows, earlier) = (each(translator, &|own| own.array(node, node, 1)), translator.array(node, node, 1));
    // For each key: the aggregates of its stacks, and the place of the last row of each. The older stack's is NULL if it is empty.
    let [older, newer] = [(); 2].map(|()| each(translator, &|own| state::array(own, node, storage)));
    let [boundary, last] = [(); 2].map(|()| state::array(translator, node, storage));
    let (context, nothing) = (state::context(translator, operation, storage), vec![Argument::Null; row.len()]);
    let context = translator.copy(context);
    let row: Vec<Argument> = row.iter().map(|&word| translator.operand(word)).collect();
    let total: Vec<Argument> = row.iter().map(|_| translator.register()).collect();
    let [is_fresh, enters, leaves, reads] =
        [&storage.clears, &operation.when, &storage.closes, &storage.reads].map(|mask| is_true(translator.flag(mask)));

    let load =
        |own: &mut Translator, arrays: &[Array], at| Vec::from_iter(arrays.iter().map(|&array| own.load(array, at)));
    let store = |own: &mut Translator, arrays: &[Array], at, words: &[Argument]| {
        arrays.iter().zip(words).for_each(|(&array, &word)| own.store(array, at, word));
    };
    let together = |own: &mut Translator, older: &[Argument], newer: &[Argument]| {
        body::run(own, node, combine, &[older, newer].concat(), older.len())
    };
    let assign = |own: &mut Translator, words: &[Argument]| {
        total.iter().zip(words).for_each(|(&to, &word)| own.assign(to, word))
    };

    translator.when(is_fresh, |own| {
        store(own, &[&older[..], &newer, &[boundary]].concat(), context, &vec![Argument::Null; 2 * row.len() + 1]);
    });
    translator.when(enters, |own| {
        let is_full = ring.holds(own, ring.places);
        own.fail_if(is_full, Cause::MergeDepth, node);
        let (place, before) = (ring.place(own, ring.next), own.load(last, context));
        own.increment(ring.next);
        let row: Vec<Argument> = row.iter().map(|&word| own.copy(word)).collect();
        store(own, &[&rows[..], &[earlier]].concat(), place, &[&row[..], &[before]].concat());
        own.store(last, context, place);
        let stack = load(own, &newer, context);
        let stack = together(own, &stack, &row);
        store(own, &newer, context, &stack);
    });
    translator.when(leaves, |own| {
        let (oldest, end) = (ring.place(own, ring.oldest), own.load(boundary, context));
        own.increment(ring.oldest);
        own.when((Opcode::IsNull, end, Argument::Null), |own| {
            own.load_into(end, last, context);
            let place = own.copy(end);
            assign(own, &nothing);
            own.repeat(
                |_| (Opcode::NotEqual, place, oldest),
                |own| {
                    let words = load(own, &rows, place);
                    store(own, &rows, place, &total);
                    let longer = together(own, &words, &total);
                    assign(own, &longer);
                    own.load_into(place, earlier, place);
                },
            );
            store(own, &rows, oldest, &total);
            store(own, &newer, context, &nothing);
        });
        let (rest, is_last) = (load(own, &rows, oldest), own.compute(Opcode::Equal, oldest, end));
        store(own, &older, context, &rest);
        let end = own.select(is_last, Argument::Null, end);
        own.store(boundary, context, end);
    });
    translator.when(reads, |own| {
        let stacks = [load(own, &older, context), load(own, &newer, context)];
        let both = together(own, &stacks[0], &stacks[1]);
        assign(own, &both);
    });
    total
}
