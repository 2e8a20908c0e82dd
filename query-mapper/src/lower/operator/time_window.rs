//! TUMBLE and HOP.
//!
//! A key table gives each row the context of its key and pane, and a state unit for each aggregate takes the row in
//! there. When a window ends, the table sends a token for each of a key's panes, and the same state units add those up.
//! Where each key can have a ring of panes, the same units keep running totals there, and a few tokens are enough.

use weir_bitstreams::Opcode;
use weir_sql::{self as sql, TimeWindow};

use crate::ir::{KeyTable, Mask, NodeKind, Operand, SlotConstraint, Storage, Windows};
use crate::lower::aggregate::running_aggregate;
use crate::lower::builder::Builder;
use crate::lower::partition::{key_words, new_key_table};
use crate::lower::relation::{EventTime, Relation};
use crate::refusal::Result;

pub fn lower(builder: &mut Builder, node: &sql::Node, window: &TimeWindow, input: &Relation) -> Result<Relation> {
    let input = &builder.checked_columns(input);
    let clock = builder.clock(input)?;
    let factor = builder.clock_ticks_per_tick(node.inputs[0], clock)?;
    let size = builder.duration(i128::from(window.size) * i128::from(factor))?;
    let slide = builder.duration(i128::from(window.slide) * i128::from(factor))?;
    let keys = key_words(builder, input, &window.keys)?;

    let classes = builder.graph.token_class();
    let time = builder.block_result(&classes, SlotConstraint::Time);
    let key_columns: Vec<_> =
        (1..=keys.len()).map(|slot| builder.block_result(&classes, SlotConstraint::Fixed(slot))).collect();
    let (partial, result) = (builder.new_tag(), builder.new_tag());
    let offset =
        (i128::from(clock.lag) + i128::from(window.offset) * i128::from(factor)).rem_euclid(slide.into()) as i64;
    let windows = Windows { clock: clock.tag, offset, size, slide, partial, result };
    let folds = windows.panes() > 1;
    let table = KeyTable { windows: Some(windows), ..new_key_table(builder, &input.rows, keys) };
    let writers = if slide > size { Mask::from([table.known]) } else { input.rows.clone() };
    let mut storage = Storage { clears: Mask::from([table.fresh]), reads: Mask::from([result]), ..Storage::default() };
    if folds {
        // Where keys have rings of panes, they are also scanned at the edges that end no window.
        let silent = (size % slide != 0).then_some(table.found);
        let closes = silent.into_iter().chain([result]).collect();
        storage = Storage { folds, closes, reads: Mask::from([partial, result]), ..storage };
    }
    storage.table = Some(builder.add(NodeKind::KeyTable(table)));

    let lag = builder.duration(i128::from(clock.lag) + if node.time == Some(0) { size.into() } else { 0 })?;
    let mut closed = Relation::of(result, classes, vec![], Some(EventTime { lag, ..clock }));
    let mut end = Operand::Value(time);
    if clock.lag != 0 {
        end = builder.compute(&closed, Opcode::Subtract, end, Operand::Constant(clock.lag));
    }
    if factor != 1 {
        end = builder.divide(&closed, Opcode::Divide, end, 1, Operand::Constant(factor));
    }
    closed.columns = vec![builder.compute(&closed, Opcode::Subtract, end, Operand::Constant(window.size)), end];
    closed.columns.extend(key_columns.into_iter().map(Operand::Value));
    for aggregate in &window.aggregates {
        let words = running_aggregate(builder, [&closed, input], &writers, aggregate, storage.clone());
        closed.columns.push(words[aggregate.kind.word()]);
    }
    Ok(closed)
}
