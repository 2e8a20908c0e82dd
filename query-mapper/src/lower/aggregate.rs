//! Aggregate functions on state units, as every kind of window computes them.

use weir_bitstreams::Opcode;
use weir_sql::{Aggregate, AggregateKind};

use super::builder::Builder;
use super::expression::lower_expression;
use super::partition::Partitioned;
use super::relation::Relation;
use super::state::{MAX_COUNTER, combine_with_earlier, delayed, row_position, running_total};
use crate::ir::{Mask, Operand};
use crate::refusal::Result;

/// The opcode that combines a row's operand with the aggregate so far.
pub fn aggregate_opcode(kind: AggregateKind) -> Opcode {
    match kind {
        AggregateKind::Count => Opcode::Count,
        AggregateKind::Sum => Opcode::Sum,
        AggregateKind::Min => Opcode::Least,
        AggregateKind::Max => Opcode::Greatest,
        AggregateKind::First => Opcode::First,
        AggregateKind::Last => Opcode::Last,
    }
}

/// What an aggregate sees of a row: NULL if its filter does not hold.
pub fn aggregate_argument(builder: &mut Builder, on: &Relation, aggregate: &Aggregate) -> Operand {
    let argument = lower_expression(builder, on, &aggregate.argument);
    let filter = aggregate.filter.as_ref().map(|filter| lower_expression(builder, on, filter));
    filter.map_or(argument, |filter| builder.select(on, filter, argument, Operand::Null))
}

/// The aggregate of the key's latest `rows` rows.
pub fn sliding_aggregate(
    builder: &mut Builder,
    partitioned: &Partitioned,
    kind: AggregateKind,
    operand: Operand,
    rows: usize,
) -> Result<Operand> {
    let on = &partitioned.relation;
    match (kind, operand) {
        (AggregateKind::Count, Operand::Constant(_)) if rows <= MAX_COUNTER / 2 => {
            let position = row_position(builder, partitioned);
            Ok(builder.compute(on, Opcode::Min, position, Operand::Constant(rows as i64)))
        }
        (AggregateKind::Count, _) => sliding_total(builder, partitioned, Opcode::Count, operand, rows),
        (AggregateKind::Sum, _) if rows > 1 => {
            let sum = sliding_total(builder, partitioned, Opcode::Sum, operand, rows)?;
            let count = sliding_aggregate(builder, partitioned, AggregateKind::Count, operand, rows)?;
            Ok(builder.compute(on, Opcode::IfPositive, sum, count))
        }
        _ => {
            // Each unit doubles the span. The last two spans overlap, so a row that is seen twice must do no harm.
            let (mut span, mut value) = (1, builder.checked(on, operand));
            while span < rows {
                let step = span.min(rows - span);
                value = combine_with_earlier(builder, partitioned, aggregate_opcode(kind), value, step)?;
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
