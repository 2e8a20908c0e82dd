//! The aggregates that no state unit keeps alone, in each kind of window.

use weir_bitstreams::Opcode;
use weir_sql::{AggregateKind, Expr};

use super::builder::{Builder, MonoidKey};
use super::expression::lower_expressions;
use super::partition::Partitioned;
use super::relation::Relation;
use super::routine::{self, parameters};
use super::state::{delayed, state_operation};
use crate::ir::{Mask, Operand, Routine, Storage};
use crate::refusal::Result;

/// `older` and `newer` together.
fn combine(builder: &mut Builder, on: &Relation, kind: AggregateKind, [older, newer]: [&[Operand]; 2]) -> Vec<Operand> {
    let (columns, span) = ([older, newer].concat(), builder.span);
    let word = |(index, operand): (usize, &Operand)| match *operand {
        Operand::Constant(word) => Expr::constant(Some(word), span),
        _ => Expr::column(index, span),
    };
    let words: Vec<Expr> = columns.iter().enumerate().map(word).collect();
    let combined = kind.combine(&words[..older.len()], &words[older.len()..], span);
    lower_expressions(builder, &Relation { columns, ..on.clone() }, &combined)
}

/// Its words are made once, whichever of them is asked for.
fn once(builder: &mut Builder, key: MonoidKey, make: impl FnOnce(&mut Builder) -> Vec<Operand>) -> Vec<Operand> {
    let key = (key.0.with_word(0), key.1, key.2, key.3);
    let words = builder.monoids.get(&key).cloned().unwrap_or_else(|| make(builder));
    builder.monoids.entry(key).or_insert(words).clone()
}

/// The aggregate of the `rows` so far, for the tokens of `on`. The `writers` are all of `rows`, or some.
pub fn running(
    builder: &mut Builder,
    [on, rows]: [&Relation; 2],
    writers: &Mask,
    kind: AggregateKind,
    row: &[Operand],
    storage: Storage,
) -> Vec<Operand> {
    if matches!(kind, AggregateKind::Greatest { keys: 1, .. }) && !storage.folds {
        return greatest(builder, [on, rows], writers, row, storage);
    }
    once(builder, (kind, row.to_vec(), writers.clone(), storage.clone()), |builder| {
        let row: Vec<Operand> = row.iter().map(|&word| builder.checked(rows, word)).collect();
        if !storage.folds {
            return recurrence(builder, [on, rows], writers, kind, &row, storage);
        }
        // The panes of a window are combined in words of their own.
        let scans = Relation { rows: storage.reads.clone(), scope: storage.reads.clone(), ..on.clone() };
        let folding = Storage { closes: storage.closes.clone(), ..Storage::default() };
        let of_panes = Storage { folds: false, closes: Mask::new(), ..storage };
        let pane = recurrence(builder, [&scans, rows], writers, kind, &row, of_panes);
        recurrence(builder, [on, &scans], &scans.rows, kind, &pane, folding)
    })
}

fn recurrence(
    builder: &mut Builder,
    [on, rows]: [&Relation; 2],
    writers: &Mask,
    kind: AggregateKind,
    row: &[Operand],
    storage: Storage,
) -> Vec<Operand> {
    let given = parameters(builder, rows, row.len() + 1);
    let next = combine(builder, rows, kind, [&given[..row.len()], &[&given[row.len()..], &row[1..]].concat()]);
    let (body, never) = (routine::body(builder, &given, next), vec![false; row.len()]);
    let routine = Routine::Recurrence { body, zeroed: never.clone(), first_argument: row[0] };
    routine::run(builder, on, writers, storage, routine, &never)
}

/// With a key of one word, state units do it at a row a cycle: a row's other words count if it has changed the greatest.
fn greatest(
    builder: &mut Builder,
    [on, rows]: [&Relation; 2],
    writers: &Mask,
    row: &[Operand],
    storage: Storage,
) -> Vec<Operand> {
    let unread = Storage { reads: Mask::new(), ..storage.clone() };
    let best = state_operation(builder, rows, writers, Opcode::Greatest, [row[0], Operand::Null], unread.clone());
    let earlier = Storage { stores_operand: true, ..unread };
    let before = state_operation(builder, rows, writers, Opcode::Earlier, [best, Operand::Null], earlier);
    let is_same = builder.compute(rows, Opcode::Equal, best, before);
    let word = |(index, &word): (usize, &Operand)| {
        let (opcode, word) = if index == 0 {
            (Opcode::Greatest, word)
        } else {
            (Opcode::Last, builder.select(rows, is_same, Operand::Null, word))
        };
        state_operation(builder, on, writers, opcode, [word, Operand::Null], storage.clone())
    };
    row.iter().enumerate().map(word).collect()
}

/// The aggregate of the key's latest `size` rows: an even number in two halves, and of an odd number the last apart.
pub fn sliding(
    builder: &mut Builder,
    partitioned: &Partitioned,
    kind: AggregateKind,
    row: &[Operand],
    size: usize,
) -> Result<Vec<Operand>> {
    let on = &partitioned.relation;
    let row: Vec<Operand> = row.iter().map(|&word| builder.checked(on, word)).collect();
    let (mut total, mut span) = (row.clone(), 1);
    let grow = |builder: &mut Builder, total: &[Operand], newer: &[Operand], rows: usize| {
        let older = total.iter().map(|&word| delayed(builder, partitioned, word, rows)).collect::<Result<Vec<_>>>()?;
        let combined = combine(builder, on, kind, [&older, newer]);
        Ok(combined.into_iter().map(|word| builder.checked(on, word)).collect::<Vec<_>>())
    };
    for bit in (0..size.ilog2()).rev() {
        total = grow(builder, &total, &total, span)?;
        if size >> bit & 1 == 1 {
            total = grow(builder, &total, &row, 1)?;
        }
        span = size >> bit;
    }
    Ok(emptied(builder, on, total))
}

/// A row that is not seen may still have constant words.
fn emptied(builder: &mut Builder, on: &Relation, words: Vec<Operand>) -> Vec<Operand> {
    let (first, is_empty) = (words[0], builder.compute(on, Opcode::IsNull, words[0], Operand::Null));
    let word = |word: Operand| if word == first { word } else { builder.select(on, is_empty, Operand::Null, word) };
    words.into_iter().map(word).collect()
}

/// The aggregate of a RANGE frame, for the `readers`. The tokens that `storage` closes on take the `rows` out again.
pub fn range(
    builder: &mut Builder,
    [readers, rows]: [&Relation; 2],
    kind: AggregateKind,
    row: &[Operand],
    storage: Storage,
) -> Vec<Operand> {
    once(builder, (kind, row.to_vec(), rows.rows.clone(), storage.clone()), |builder| {
        let row: Vec<Operand> = row.iter().map(|&word| builder.checked(rows, word)).collect();
        let given = parameters(builder, rows, 2 * row.len());
        let combined = combine(builder, rows, kind, [&given[..row.len()], &given[row.len()..]]);
        let (combine, never) = (routine::body(builder, &given, combined), vec![false; row.len()]);
        let words = routine::run(builder, readers, &rows.rows, storage, Routine::Frame { combine, row }, &never);
        emptied(builder, readers, words)
    })
}
