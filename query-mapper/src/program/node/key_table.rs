//! A key table: a ring of contexts, which are found by their keys.

use weir_bitstreams::{Cause, Opcode};

use super::hash::Ring;
use super::windows::{self, Panes};
use crate::ir::{Argument, KeyTable, NodeId};
use crate::program::code::{Array, is_known, is_true};
use crate::program::translator::Translator;

pub fn translate(translator: &mut Translator, node: NodeId, table: &KeyTable, rest: Argument) {
    let ring = Ring::new(translator, node, translator.room(node));
    let [buckets, older] = [(); 2].map(|()| translator.array(node, node, 1));
    let keys: Vec<Array> = table.keys.iter().map(|_| translator.array(node, node, 1)).collect();
    let context = translator.context(node);
    let panes = table.windows.as_ref().map(|windows| windows::close(translator, node, windows, ring, &keys, rest));

    let test = translator.meets(&translator.bits(table.rows.iter().chain(&table.probes)));
    translator.unless(test, rest);
    if let Some(in_window) = panes.and_then(|panes| panes.in_window) {
        translator.unless(is_true(in_window), rest);
    }
    let mut key: Vec<Argument> = table.keys.iter().map(|&value| translator.value(value)).collect();
    let is_row = (!table.probes.is_empty()).then(|| {
        let test = translator.meets(&translator.bits(&table.rows));
        translator.truth(test)
    });
    if let Some(is_row) = is_row {
        for (word, &probe) in key.iter_mut().zip(&table.probe_keys) {
            let probe = translator.value(probe);
            *word = translator.select(is_row, *word, probe);
        }
    }

    // Find the key's latest context, or NULL.
    let bucket = ring.bucket(translator, &key);
    let newest = translator.load(buckets, bucket);
    let (latest, missing, searched) = (translator.copy(newest), translator.label(), translator.label());
    let (top, different) = (translator.here(), translator.label());
    let is_live = ring.has(translator, latest);
    translator.unless(is_live, missing);
    ring.place_into(translator, context, latest);
    for (&array, &word) in keys.iter().zip(&key) {
        let stored = translator.load(array, context);
        let is_same = translator.not_distinct(stored, word);
        translator.unless(is_true(is_same), different);
    }
    translator.jump(searched);
    translator.bind(different);
    translator.load_into(latest, older, context);
    translator.jump(top);
    translator.bind(missing);
    translator.assign(latest, Argument::Null);
    translator.bind(searched);

    if let Some(is_row) = is_row {
        translator.when((Opcode::Less, is_row, Argument::Constant(1)), |translator| {
            translator.when(is_known(latest), |translator| translator.add_tags(&translator.bits([&table.found])));
            translator.jump(rest);
        });
    }
    translator.add_tags(&translator.bits([&table.known]));
    let is_current = match panes {
        Some(Panes { first, .. }) => ring.has_since(translator, first, latest),
        None => is_known(latest),
    };
    translator.when(is_current, |translator| translator.jump(rest));

    let is_full = ring.holds(translator, ring.places);
    translator.fail_if(is_full, Cause::Keys, node);
    translator.add_tags(&translator.bits([&table.fresh]));
    ring.place_into(translator, context, ring.next);
    keys.iter().zip(&key).for_each(|(&array, &word)| translator.store(array, context, word));
    // A number that is not live now may be so later, and must not close a loop.
    translator.store(older, context, Argument::Null);
    let is_live = ring.has(translator, newest);
    translator.when(is_live, |translator| translator.store(older, context, newest));
    translator.store(buckets, bucket, ring.next);
    if let Some(panes) = panes {
        panes.record(translator, ring, context, latest);
    }
    translator.increment(ring.next);
}
