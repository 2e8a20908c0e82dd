//! Top-N.
//!
//! Each key's best rows lie in a [`sorted_list`] of state units. When its window closes, the key's token is copied once for each
//! rank. Where those units would be too many for a key's state to move to memory, the rows are first [`gather`]ed key by key, so
//! that one list serves all keys.

mod gather;
mod sorted_list;
mod threshold;

use weir_bitstreams::Opcode;
use weir_sql::{self as sql, Top};

use super::time_window::{Grouping, group};
use crate::ir::{Operand, Storage};
use crate::lower::builder::Builder;
use crate::lower::copies::copies;
use crate::lower::expression::lower_expressions;
use crate::lower::intern::intern;
use crate::lower::partition::key_words;
use crate::lower::relation::Relation;
use crate::lower::state::state_operation;
use crate::refusal::{Refusal, Result};

/// Even the plainest list of so many rows outgrows the largest sequencer. A longer one would take minutes to show that.
const MAX_ROWS: usize = 160;

/// Where a column of the result comes from.
enum Supply {
    /// This column of the closing key's token.
    Closed(usize),
    /// This word of the list.
    Listed(usize),
    Constant(Operand),
}

pub fn lower(builder: &mut Builder, id: sql::NodeId, top: &Top, input: &Relation) -> Result<Relation> {
    let (node, input) = (&builder.plan.nodes[id], builder.checked_columns(input));
    if top.limit > MAX_ROWS {
        let what = format_args!("the sequencer lacks the instructions for a top {}", top.limit);
        return Err(Refusal::beyond_any_engine(node.span, what));
    }
    let keys = key_words(builder, &input, &top.keys)?;
    let Grouping { mut storage, mut closed, windows, .. } =
        group(builder, node, top.extent, &input, keys.clone(), true)?;

    // The list has the words that rank a row, and then those of its columns that only the row itself can tell.
    let order = lower_expressions(builder, &input, &top.order);
    let mut words: Vec<Operand> = order.into_iter().map(|word| builder.checked(&input, word)).collect();
    let (live, time) = (builder.plan.live_columns(id), builder.plan.nodes[node.inputs[0]].time);
    let supply =
        |(column, &operand): (usize, &Operand)| match keys.iter().position(|&key| Operand::Value(key) == operand) {
            Some(key) => Supply::Closed(2 + key),
            None if top.extent.reach() == Some(1) && time == Some(column) => Supply::Closed(0),
            None if !live.contains(&column) => Supply::Constant(Operand::Null),
            None if matches!(operand, Operand::Null | Operand::Constant(_)) => Supply::Constant(operand),
            None => Supply::Listed(intern(&mut words, operand)),
        };
    let supplies: Vec<Supply> = input.columns.iter().enumerate().map(supply).collect();
    let mut rows = Relation { columns: words, ..input };
    for (index, column) in closed.columns.iter_mut().enumerate() {
        let is_read = supplies.iter().any(|supply| matches!(supply, Supply::Closed(own) if *own == index));
        *column = if is_read { *column } else { Operand::Null };
    }

    let gathers = builder.choices.gathers_rows && top.limit > 1 && !keys.is_empty();
    if gathers {
        (rows, closed) = gather::by_key(builder, &rows, &closed, &storage, &windows);
    }
    let (readers, rank) = copies(builder, &mut rows, &closed, top.limit);
    if gathers {
        let ordinal = rows.columns.pop().expect("gathered rows are numbered");
        let is_first = builder.compute(&rows, Opcode::Equal, ordinal, Operand::Constant(1));
        storage = Storage { clears: builder.filter(&rows, is_first).rows, ..Storage::default() };
    }
    storage.reads.clear();
    if top.limit > 1 && (gathers || keys.is_empty()) {
        rows = threshold::candidates(builder, &rows, &storage, top.limit);
    }

    storage.reads.clone_from(&readers.rows);
    let (both, one) = (Relation::together(&[&rows, &readers]), Operand::Constant(1));
    let (place, kept) = if top.limit == 1 {
        (builder.pick(&rows, &storage.clears, one, Operand::Constant(0)), readers.clone())
    } else {
        let count = state_operation(builder, &both, &rows.rows, Opcode::Count, [one, Operand::Null], storage.clone());
        let exists = builder.compute(&readers, Opcode::LessOrEqual, rank, count);
        (builder.pick(&both, &rows.rows, count, rank), builder.filter(&readers, exists))
    };
    let listed = sorted_list::lower(builder, [&rows, &both], top, &storage, place);
    let column = |supply: Supply| match supply {
        Supply::Closed(column) => readers.columns[column],
        Supply::Listed(word) => listed[word],
        Supply::Constant(operand) => operand,
    };
    Ok(Relation { columns: supplies.into_iter().map(column).chain([rank]).collect(), ..kept })
}
