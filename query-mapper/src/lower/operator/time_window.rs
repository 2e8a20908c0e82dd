//! TUMBLE and HOP, and grouping with no window.
//!
//! A key table gives each row the context of its key and pane, and a state unit for each aggregate takes the row in
//! there. When a window ends, the table sends a token for each of a key's panes, and the same state units add those up.
//! Where each key can have a ring of panes, the same units keep running totals there, and a few tokens are enough.

use weir_bitstreams::Opcode;
use weir_sql::{self as sql, TimeExtent, TimeWindow};

use crate::ir::{KeyTable, Mask, NodeKind, Operand, SlotConstraint, Storage, ValueId, Windows};
use crate::lower::aggregate::running_aggregate;
use crate::lower::builder::Builder;
use crate::lower::distinct::{self, Groups};
use crate::lower::partition::{key_words, new_key_table};
use crate::lower::relation::{EventTime, Relation};
use crate::lower::state::state_operation;
use crate::refusal::Result;

/// A key table with windows.
pub struct Grouping {
    /// The rows that lie in a window.
    pub writers: Mask,
    /// A word for each key and pane.
    pub storage: Storage,
    /// A token for each key of a closing window. Columns: its start and end, and the keys.
    pub closed: Relation,
    pub windows: Windows,
}

pub fn lower(builder: &mut Builder, node: &sql::Node, window: &TimeWindow, input: &Relation) -> Result<Relation> {
    let input = &mut builder.checked_columns(input);
    let keys = key_words(builder, input, &window.keys)?;
    let Grouping { writers, storage, mut closed, windows } =
        group(builder, node, window.extent, input, keys, node.time == Some(0))?;
    let groups = if window.extent == TimeExtent::Whole { Groups::One } else { Groups::Windows(&windows) };
    for aggregate in distinct::as_filters(builder, input, &window.keys, &window.aggregates, groups)? {
        let words = running_aggregate(builder, [&closed, input], &writers, &aggregate, storage.clone());
        closed.columns.push(words[aggregate.kind.word()]);
    }
    Ok(if window.extent == TimeExtent::Whole && window.keys.is_empty() {
        even_of_no_rows(builder, &closed, window)
    } else {
        closed
    })
}

/// With `starts_are_time`, the results' time column is their window's start. The extent is no session.
pub fn group(
    builder: &mut Builder,
    node: &sql::Node,
    extent: TimeExtent,
    input: &Relation,
    keys: Vec<ValueId>,
    starts_are_time: bool,
) -> Result<Grouping> {
    let classes = builder.graph.token_class();
    let time = builder.block_result(&classes, SlotConstraint::Time);
    let key_columns: Vec<_> =
        (1..=keys.len()).map(|slot| builder.block_result(&classes, SlotConstraint::Fixed(slot))).collect();
    let mut windows = whole_input(builder);
    let mut closed = Relation::of(windows.result, classes, vec![Operand::Null; 2], None);
    let mut timing = None;
    if let TimeExtent::Fixed { size, slide, offset } = extent {
        let clock = builder.clock(input)?;
        let factor = builder.clock_ticks_per_tick(node.inputs[0], clock)?;
        let scaled = |ticks: i64| i128::from(ticks) * i128::from(factor);
        (windows.clock, windows.size, windows.slide) =
            (Some(clock.tag), builder.duration(scaled(size))?, builder.duration(scaled(slide))?);
        windows.offset = (i128::from(clock.lag) + scaled(offset)).rem_euclid(windows.slide.into()) as i64;
        let lag = builder.duration(i128::from(clock.lag) + if starts_are_time { scaled(size) } else { 0 })?;
        (closed.clock, timing) = (Some(EventTime { lag, ..clock }), Some((clock.lag, factor, size)));
    }

    let Windows { size, slide, partial, result, .. } = windows;
    let table = KeyTable { windows: Some(windows.clone()), ..new_key_table(builder, &input.rows, keys) };
    let writers = if slide > size { Mask::from([table.known]) } else { input.rows.clone() };
    let mut storage = Storage { clears: Mask::from([table.fresh]), reads: Mask::from([result]), ..Storage::default() };
    if windows.panes() > 1 {
        // Where keys have rings of panes, they are also scanned at the edges that end no window.
        let silent = (size % slide != 0).then_some(table.found);
        let closes = silent.into_iter().chain([result]).collect();
        storage = Storage { folds: true, closes, reads: Mask::from([partial, result]), ..storage };
    }
    storage.table = Some(builder.add(NodeKind::KeyTable(table)));

    if let Some((lag, factor, size)) = timing {
        let mut end = Operand::Value(time);
        if lag != 0 {
            end = builder.compute(&closed, Opcode::Subtract, end, Operand::Constant(lag));
        }
        if factor != 1 {
            end = builder.divide(&closed, Opcode::Divide, end, 1, Operand::Constant(factor));
        }
        closed.columns = vec![builder.compute(&closed, Opcode::Subtract, end, Operand::Constant(size)), end];
    }
    closed.columns.extend(key_columns.into_iter().map(Operand::Value));
    Ok(Grouping { writers, storage, closed, windows })
}

/// For the next node.
fn whole_input(builder: &mut Builder) -> Windows {
    Windows {
        clock: None,
        offset: 0,
        size: 1,
        slide: 1,
        partial: builder.new_tag(),
        result: builder.new_tag(),
        closes_empty: false,
    }
}

/// No block can make a token of nothing. So the sequencer keeps the one result, if there is any, and sends a token of its own.
fn even_of_no_rows(builder: &mut Builder, totals: &Relation, window: &TimeWindow) -> Relation {
    let (totals, classes) = (builder.checked_columns(totals), builder.graph.token_class());
    builder.block_result(&classes, SlotConstraint::Time);
    let windows = Windows { closes_empty: true, ..whole_input(builder) };
    let mut result = Relation::of(windows.result, classes, vec![Operand::Null; 2], None);
    let table = KeyTable { windows: Some(windows), ..new_key_table(builder, &totals.rows, Vec::new()) };
    builder.add(NodeKind::KeyTable(table));
    for (aggregate, &total) in window.aggregates.iter().zip(&totals.columns[2..]) {
        let storage = Storage { reads: result.rows.clone(), ..Storage::default() };
        let kept = state_operation(builder, &result, &totals.rows, Opcode::Last, [total, Operand::Null], storage);
        let is_count = aggregate.kind == sql::AggregateKind::Count;
        let column =
            if is_count { builder.compute(&result, Opcode::Coalesce, kept, Operand::Constant(0)) } else { kept };
        result.columns.push(column);
    }
    result
}
