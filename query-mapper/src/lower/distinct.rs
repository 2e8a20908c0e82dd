//! Aggregates with DISTINCT. A further key table has the distinct words as further keys, and tells each row whether it is the
//! first of its group with them. That becomes the aggregate's filter.

use weir_bitstreams::Opcode;
use weir_sql::{Aggregate, Expr};

use super::builder::Builder;
use super::expression::lower_expression;
use super::partition::{key_words, new_key_table};
use super::relation::Relation;
use super::state::state_operation;
use crate::ir::{KeyTable, Mask, NodeKind, Operand, Storage, Windows};
use crate::refusal::Result;

/// How a key's rows fall into groups.
#[derive(Clone, Copy)]
pub enum Groups<'a> {
    One,
    /// Windows like these, which do not overlap.
    Windows(&'a Windows),
    /// Runs of rows in which this word is the same, and is that of no other run.
    Runs(Operand),
}

/// The aggregate with no DISTINCT, and with a filter that is a new column of the `rows`.
pub fn as_filter(
    builder: &mut Builder,
    rows: &mut Relation,
    keys: &[Expr],
    aggregate: &Aggregate,
    groups: Groups,
) -> Result<Aggregate> {
    if aggregate.distinct.is_empty() {
        return Ok(aggregate.clone());
    }
    let keys = key_words(builder, rows, &[keys, &aggregate.distinct].concat())?;
    let known = builder.distinct_tables.iter().find(|(own, ..)| *own == keys).map(|(_, storage)| storage.clone());
    let storage = known.unwrap_or_else(|| {
        let windows = match groups {
            Groups::Windows(windows) => {
                Some(Windows { partial: builder.new_tag(), result: builder.new_tag(), ..windows.clone() })
            }
            _ => None,
        };
        let table = KeyTable { windows, ..new_key_table(builder, &rows.rows, keys.clone()) };
        let clears = Mask::from([table.fresh]);
        let storage = Storage { table: Some(builder.add(NodeKind::KeyTable(table))), clears, ..Storage::default() };
        builder.distinct_tables.push_mut((keys, storage)).1.clone()
    });
    let is_first = builder.at(aggregate.span, |builder| {
        let (one, on) = (Operand::Constant(1), &*rows);
        let filter = aggregate.filter.as_ref().map(|filter| lower_expression(builder, on, filter));
        let seen =
            |builder: &mut Builder, word| filter.map_or(word, |filter| builder.select(on, filter, word, Operand::Null));
        let keep = |builder: &mut Builder, opcode, word, stores_operand| {
            state_operation(
                builder,
                on,
                &on.rows,
                opcode,
                [word, Operand::Null],
                Storage { stores_operand, ..storage.clone() },
            )
        };
        let is_first = match (groups, filter) {
            (Groups::Runs(run), _) => {
                let run_seen = seen(builder, run);
                let latest = keep(builder, Opcode::Last, run_seen, false);
                let earlier = keep(builder, Opcode::Earlier, latest, true);
                let differs = builder.compute(on, Opcode::NotEqual, earlier, run);
                builder.compute(on, Opcode::Coalesce, differs, one)
            }
            (_, None) => builder.pick(on, &storage.clears, one, Operand::Null),
            (_, Some(_)) => {
                let counted = seen(builder, one);
                let count = keep(builder, Opcode::Count, counted, false);
                builder.compute(on, Opcode::Equal, count, one)
            }
        };
        seen(builder, is_first)
    });
    rows.columns.push(is_first);
    Ok(Aggregate {
        filter: Some(Expr::column(rows.columns.len() - 1, aggregate.span)),
        distinct: Vec::new(),
        ..aggregate.clone()
    })
}

/// The same for several.
pub fn as_filters(
    builder: &mut Builder,
    rows: &mut Relation,
    keys: &[Expr],
    aggregates: &[Aggregate],
    groups: Groups,
) -> Result<Vec<Aggregate>> {
    aggregates.iter().map(|aggregate| as_filter(builder, rows, keys, aggregate, groups)).collect()
}
