//! Aggregate functions on state units, as every kind of window computes them.

use weir_bitstreams::Opcode;
use weir_sql::{Aggregate, AggregateKind};

use super::builder::Builder;
use super::expression::{lower_expression, lower_expressions};
use super::monoid;
use super::partition::Partitioned;
use super::relation::Relation;
use super::state::{MAX_COUNTER, combine_with_earlier, delayed, row_position, running_total, state_operation};
use crate::ir::{Mask, Operand, Storage};
use crate::refusal::Result;

/// The opcode that combines a row's operand with the aggregate so far, if one does.
pub fn aggregate_opcode(kind: AggregateKind) -> Option<Opcode> {
    Some(match kind {
        AggregateKind::Count => Opcode::Count,
        AggregateKind::Sum => Opcode::Sum,
        AggregateKind::Min => Opcode::Least,
        AggregateKind::Max => Opcode::Greatest,
        AggregateKind::First => Opcode::First,
        AggregateKind::Last => Opcode::Last,
        AggregateKind::FloatSum => Opcode::FloatSum,
        AggregateKind::Greatest { .. } | AggregateKind::Moments { .. } => return None,
    })
}

/// What an aggregate sees of a row: NULL if its filter does not hold. Only its first word says so, if the others are constants.
pub fn aggregate_arguments(builder: &mut Builder, on: &Relation, aggregate: &Aggregate) -> Vec<Operand> {
    let arguments = lower_expressions(builder, on, aggregate.arguments());
    let Some(filter) = aggregate.filter.as_ref().map(|filter| lower_expression(builder, on, filter)) else {
        return arguments;
    };
    let is_fixed = |index: usize, word| {
        index > 0 && matches!((aggregate.kind, word), (AggregateKind::Moments { .. }, Operand::Constant(_)))
    };
    let seen =
        |(index, word)| if is_fixed(index, word) { word } else { builder.select(on, filter, word, Operand::Null) };
    arguments.into_iter().enumerate().map(seen).collect()
}

/// The words of the aggregate of the `rows` so far, for the tokens of `on`. The `writers` are all of `rows`, or some.
pub fn running_aggregate(
    builder: &mut Builder,
    [on, rows]: [&Relation; 2],
    writers: &Mask,
    aggregate: &Aggregate,
    storage: Storage,
) -> Vec<Operand> {
    builder.at(aggregate.span, |builder| {
        let row = aggregate_arguments(builder, rows, aggregate);
        match aggregate_opcode(aggregate.kind) {
            Some(opcode) => vec![state_operation(builder, on, writers, opcode, [row[0], Operand::Null], storage)],
            None => monoid::running(builder, [on, rows], writers, aggregate.kind, &row, storage),
        }
    })
}

/// The aggregate of the key's latest `rows` rows, each of which has these words.
pub fn sliding_aggregate(
    builder: &mut Builder,
    partitioned: &Partitioned,
    kind: AggregateKind,
    row: &[Operand],
    rows: usize,
) -> Result<Operand> {
    let Some(opcode) = aggregate_opcode(kind).filter(|_| kind.is_plain()) else {
        return Ok(monoid::sliding(builder, partitioned, kind, row, rows)?[kind.word()]);
    };
    let operand = row[0];
    let on = &partitioned.relation;
    match (kind, operand) {
        (AggregateKind::Count, Operand::Constant(_)) if rows <= MAX_COUNTER / 2 => {
            let position = row_position(builder, partitioned);
            Ok(builder.compute(on, Opcode::Min, position, Operand::Constant(rows as i64)))
        }
        (AggregateKind::Count, _) => sliding_total(builder, partitioned, Opcode::Count, operand, rows),
        (AggregateKind::Sum, _) if rows > 1 => {
            let sum = sliding_total(builder, partitioned, Opcode::Sum, operand, rows)?;
            let count = sliding_aggregate(builder, partitioned, AggregateKind::Count, row, rows)?;
            Ok(builder.compute(on, Opcode::IfPositive, sum, count))
        }
        _ => {
            // Each unit doubles the span. The last two spans overlap, so a row that is seen twice must do no harm.
            let (mut span, mut value) = (1, builder.checked(on, operand));
            while span < rows {
                let step = span.min(rows - span);
                value = combine_with_earlier(builder, partitioned, opcode, value, step)?;
                span += step;
            }
            Ok(value)
        }
    }
}

/// A sum or a count that the operand enters, and leaves `rows` rows later.
pub fn sliding_total(
    builder: &mut Builder,
    partitioned: &Partitioned,
    opcode: Opcode,
    operand: Operand,
    rows: usize,
) -> Result<Operand> {
    let leaving = delayed(builder, partitioned, operand, rows)?;
    Ok(running_total(builder, partitioned, opcode, [operand, leaving], &Mask::new()))
}
