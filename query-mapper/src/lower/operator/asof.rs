//! ASOF JOIN: each left row meets the latest right row of its key.
//!
//! A merge puts the two sides into time order. Right rows store their columns in state units, and left rows read them.
//! A lookup table's rows come first, and so need no merge.

use weir_bitstreams::Opcode;
use weir_sql::{self as sql, AsOf};

use crate::ir::{KeyTable, Mask, NodeKind, Operand, Storage};
use crate::lower::builder::Builder;
use crate::lower::delay::delay;
use crate::lower::partition::{key_words, new_key_table};
use crate::lower::relation::Relation;
use crate::lower::state::state_operation;
use crate::refusal::Result;

pub fn lower(
    builder: &mut Builder,
    node: &sql::Node,
    join: &AsOf,
    left: &Relation,
    right: &Relation,
) -> Result<Relation> {
    let (mut left, mut right) = (builder.checked_columns(left), builder.checked_columns(right));
    let (mut life, mut tick) = (None, 1);
    if let Some(offset) = join.offset {
        // The side that would come too early waits.
        tick = i128::from(builder.clock_ticks_per_tick(node.inputs[0], builder.clock(&left)?)?);
        let lead = i128::from(builder.clock(&left)?.lag) - i128::from(builder.clock(&right)?.lag);
        let lead = builder.duration(lead - i128::from(offset) * tick)?;
        if lead <= 0 {
            left = delay(builder, &left, builder.duration(-i128::from(lead))?, vec![])?.0;
        } else {
            right = delay(builder, &right, lead - 1, vec![])?.0;
        }
    }
    if let Some(ticks) = join.life {
        life = Some(builder.duration(i128::from(ticks) * tick)?);
    }

    let mut storage = Storage { stores_operand: true, reads: left.rows.clone(), ..Storage::default() };
    let mut matched = left.clone();
    if join.keys[0].is_empty() {
        let any = [Operand::Constant(1), Operand::Null];
        let any = state_operation(builder, &left, &right.rows, Opcode::Last, any, storage.clone());
        matched = builder.filter(&left, any);
    } else {
        let (probe_keys, keys) =
            (key_words(builder, &left, &join.keys[0])?, key_words(builder, &right, &join.keys[1])?);
        let table = KeyTable {
            probes: left.rows.clone(),
            probe_keys: probe_keys.clone(),
            life,
            ..new_key_table(builder, &right.rows, keys)
        };
        matched.rows = Mask::from([table.found]);
        storage.table = Some(builder.add(NodeKind::KeyTable(table)));
        // The table takes NULL for a key like any other, but it equals nothing.
        // Keys that expire are numbers of rows.
        for key in probe_keys.into_iter().map(Operand::Value).filter(|_| life.is_none()) {
            let is_known = builder.compute(&matched, Opcode::Equal, key, key);
            matched = builder.filter(&matched, is_known);
        }
        storage.reads = matched.rows.clone();
    }
    let (found, mut joined) = (matched.rows.clone(), if join.outer { left } else { matched });
    for &column in &right.columns {
        let latest = match column {
            Operand::Constant(_) => builder.pick(&joined, &found, column, Operand::Null),
            _ => state_operation(builder, &joined, &right.rows, Opcode::Last, [column, Operand::Null], storage.clone()),
        };
        joined.columns.push(latest);
    }
    Ok(joined)
}
