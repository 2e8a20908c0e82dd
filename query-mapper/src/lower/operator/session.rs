//! SESSION.
//!
//! Each row sets a timer: a merge gives a copy back once the gap is over. A state unit counts each key's timers that are still
//! running. The one that brings the count to 0 reads the totals, and the next row starts them again.

use weir_bitstreams::Opcode;
use weir_sql::{self as sql, TimeWindow};

use crate::ir::{KeyTable, Mask, NodeKind, Operand, Storage};
use crate::lower::aggregate::running_aggregate;
use crate::lower::builder::Builder;
use crate::lower::delay::delay;
use crate::lower::distinct::{self, Groups};
use crate::lower::partition::{key_words, new_key_table};
use crate::lower::relation::Relation;
use crate::lower::state::state_operation;
use crate::refusal::Result;

pub fn lower(
    builder: &mut Builder,
    node: &sql::Node,
    window: &TimeWindow,
    gap: i64,
    input: &Relation,
) -> Result<Relation> {
    let input = &mut builder.checked_columns(input);
    let (clock, keys) = (builder.clock(input)?, key_words(builder, input, &window.keys)?);
    let wait = builder.duration(i128::from(gap) * i128::from(builder.clock_ticks_per_tick(node.inputs[0], clock)?))?;
    let time = input.columns[builder.plan.nodes[node.inputs[0]].time.expect("a session has a time column")];
    let columns = [time].into_iter().chain(keys.iter().copied().map(Operand::Value)).collect();
    let (timers, _) = delay(builder, &Relation { columns, ..input.clone() }, wait, vec![])?;

    // A timer looks its key up again, so the key's state may have been in memory meanwhile.
    let mut storage = Storage::default();
    if !keys.is_empty() {
        let probe_keys = timers.columns[1..].iter().map(|&key| builder.in_slot(&timers, key)).collect();
        let table = KeyTable {
            probes: timers.rows.clone(),
            probe_keys,
            life: Some(wait),
            ..new_key_table(builder, &input.rows, keys)
        };
        storage.clears = Mask::from([table.fresh]);
        storage.table = Some(builder.add(NodeKind::KeyTable(table)));
    }
    let (both, one) = (Relation::together(&[input, &timers]), Operand::Constant(1));
    let changes = [&*input, &timers].map(|own| builder.pick(&both, &own.rows, one, Operand::Null));
    let running = state_operation(builder, &both, &both.rows, Opcode::Count, changes, storage.clone());
    let [first, mut closed] = [(&*input, 1), (&timers, 0)].map(|(own, count)| {
        let is_edge = builder.compute(own, Opcode::Equal, running, Operand::Constant(count));
        builder.filter(own, is_edge)
    });

    let storage = Storage { clears: first.rows, reads: closed.rows.clone(), ..storage };
    let start = state_operation(
        builder,
        &Relation::together(&[input, &closed]),
        &input.rows,
        Opcode::First,
        [time, Operand::Null],
        storage.clone(),
    );
    let end = builder.compute(&closed, Opcode::Add, closed.columns[0], Operand::Constant(gap));
    closed.columns.splice(..1, [start, end]);
    for aggregate in distinct::as_filters(builder, input, &window.keys, &window.aggregates, Groups::Runs(start))? {
        let words = running_aggregate(builder, [&closed, input], &input.rows, &aggregate, storage.clone());
        closed.columns.push(words[aggregate.kind.word()]);
    }
    Ok(Relation { clock: Some(clock), ..closed })
}
