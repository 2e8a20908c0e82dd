//! Joins over windows, on a join array.
//!
//! The array finds candidates: by a hash of the key if the sides have one, and otherwise by scanning for bands. It may
//! find too many, so the lanes after it test the join's conditions on each.

mod bands;
mod double_bands;
mod late_columns;

use std::ops::Range;

use weir_bitstreams::Opcode;
use weir_bitstreams::memory::JOIN_ROWS;
use weir_sql::{self as sql, Binary, Comparison, Expr, JoinWindow, Op, Program};

use crate::ir::{
    Bound, Interval, Join, JoinMethod, JoinSide, JoinedWord, NodeKind, Operand, Operation, SlotConstraint, ValueId,
    hash_multiplier,
};
use crate::lower::builder::Builder;
use crate::lower::delay::align_in_time;
use crate::lower::expression::{lower_expression, lower_expressions};
use crate::lower::intern::intern;
use crate::lower::lasting::for_good;
use crate::lower::partition::Partitioned;
use crate::lower::relation::Relation;
use crate::lower::shared_tags::bare_stream;
use crate::lower::state::row_number;
use crate::refusal::{Refusal, Result};

/// The rows of each side of a join of three or more ways with no window. An array can keep those only as windows of rows.
const MULTIWAY_ROWS: usize = 1 << 21;

/// A word that the lanes after the join may read, and the side that brings it.
type Column = (usize, Operand);

pub fn lower(builder: &mut Builder, id: sql::NodeId, join: &sql::Join, inputs: &[&Relation]) -> Result<Relation> {
    let node = &builder.plan.nodes[id];
    Refusal::within(builder.span, "join arrays", 1, builder.bounds.joins, "joins")?;
    Refusal::within(builder.span, "sides in a join", inputs.len(), builder.bounds.join_ways, "join_ways")?;
    let places = divide_store(builder, &join.window, inputs.len())?;
    let mut inputs: Vec<Relation> = inputs.iter().map(|input| builder.checked_columns(input)).collect();
    let mut conditions = join.conditions.clone();
    let mut timing = None;
    if let JoinWindow::Interval { low, high } = join.window {
        inputs = align_in_time(builder, inputs)?;
        let clock = builder.clock(&inputs[0])?;
        let tick = i128::from(builder.clock_ticks_per_tick(node.inputs[0], clock)?);
        let lifetime = |ticks: i128| builder.duration(ticks.max(0) * tick);
        timing = Some((clock, [lifetime(high.into())?, lifetime(-i128::from(low))?]));
        conditions.extend(minimum_age_condition(builder, node, low, high));
    }

    let is_counted = join.window == JoinWindow::Unbounded && inputs.len() > 2;
    let lasting = (join.window == JoinWindow::Unbounded && !is_counted).then(|| for_good(builder, &mut inputs));
    for (input, places) in inputs.iter_mut().zip(&places).filter(|_| is_counted) {
        *input = at_most(builder, input, places.len());
    }

    let of_side = |(side, input): (usize, &Relation)| input.columns.iter().map(|&c| (side, c)).collect::<Vec<_>>();
    let mut columns: Vec<Column> = inputs.iter().enumerate().flat_map(of_side).collect();
    let (method, operands) = match join.keys.first() {
        Some(keys) if !keys.is_empty() => {
            (JoinMethod::Keyed, lower_keys(builder, join, &inputs, &mut columns, &mut conditions))
        }
        _ => lower_bands(builder, join, &inputs),
    };
    let mut sides: Vec<JoinSide> = (inputs.iter().zip(&node.inputs).zip(places).zip(operands))
        .map(|(((input, &id), places), operands)| {
            let source = bare_stream(builder.plan, id).and_then(|stream| builder.inputs.streams[stream].as_ref());
            let stream = source.filter(|source| source.shares_tag).map(|source| source.layout.tid);
            JoinSide { rows: input.rows.clone(), stream, places, operands, kept: Vec::new() }
        })
        .collect();

    let mut read = builder.plan.live_columns(id);
    read.extend(Program::new(&conditions).columns());
    // For each column that is read and no constant, its side and its word there.
    let mut sources: Vec<Option<(usize, ValueId)>> = vec![None; columns.len()];
    let is_key = |side: &JoinSide, value| matches!(method, JoinMethod::Keyed) && side.operands == [value];
    for column in read.into_iter().filter(|&c| !matches!(columns[c].1, Operand::Constant(_) | Operand::Null)) {
        let (side, operand) = columns[column];
        let value = builder.in_slot(&inputs[side], operand);
        if !is_key(&sides[side], value) {
            intern(&mut sides[side].kept, value);
        }
        sources[column] = Some((side, value));
    }
    let late = late_columns::split_off(
        builder,
        &inputs,
        &mut sides,
        !matches!(join.window, JoinWindow::Rows(_)) && !is_counted,
    );
    let mut words: Vec<JoinedWord> = Vec::new();
    let mut position = |(side, value): (usize, ValueId)| {
        let kept =
            sides[side].kept.iter().position(|&kept| kept == value).map(|index| JoinedWord::Kept { side, index });
        kept.or(is_key(&sides[side], value).then_some(JoinedWord::Key)).map(|word| intern(&mut words, word))
    };
    let positions: Vec<Option<usize>> = sources.iter().map(|source| source.and_then(&mut position)).collect();
    let late_positions: Vec<usize> = late.iter().filter_map(|late| position((late.side, late.position))).collect();
    let widest = sides.iter().map(|side| side.kept.len()).max().unwrap_or(0);
    Refusal::within(builder.span, "columns from one side of a join", widest, builder.bounds.join_words, "join_words")?;
    Refusal::within(builder.span, "words in a joined row", 1 + words.len(), builder.bounds.row_words, "row_words")?;

    let (classes, joined) = (builder.graph.token_class(), builder.new_tag());
    let values: Vec<ValueId> =
        (1..=words.len()).map(|slot| builder.block_result(&classes, SlotConstraint::Fixed(slot))).collect();
    let clock = timing.map(|(clock, _)| clock);
    if clock.is_some() || lasting.is_some_and(|interval| interval.has_times) {
        // Keeps word 0 for the time.
        builder.block_result(&classes, SlotConstraint::Time);
    }
    let interval =
        timing.map(|(clock, lifetimes)| Interval { clock: Some(clock.tag), lifetimes, has_times: true }).or(lasting);
    let job = Join { method, interval, sides, joined, words, has_late_columns: !late.is_empty(), is_counted };
    if job.memory_sizes(builder.engine).is_none() {
        let rows = job.sides.iter().map(|side| side.places.end).max().unwrap_or(0);
        Refusal::within(builder.span, "rows in the join window", rows, builder.bounds.join_window, "join_window")?;
    }
    builder.add(NodeKind::Join(job));

    let columns = columns.iter().zip(positions).map(|(&(_, operand), position)| match (position, operand) {
        (Some(position), _) => Operand::Value(values[position]),
        (None, Operand::Constant(_)) => operand,
        (None, _) => Operand::Null,
    });
    let mut pairs = Relation::of(joined, classes, columns.collect(), clock);
    for (late, position) in late.iter().zip(late_positions) {
        let fetched = late.fetch(builder, &inputs[late.side], &pairs, Operand::Value(values[position]));
        for (&value, fetched) in late.values.iter().zip(fetched) {
            let places = pairs.columns.iter_mut().zip(&sources);
            places.filter(|(_, source)| **source == Some((late.side, value))).for_each(|(column, _)| *column = fetched);
        }
    }
    if let Some(all) = conditions.into_iter().reduce(|a, b| Expr::new(Op::Binary(Binary::And, a, b), node.span)) {
        let holds = lower_expression(builder, &pairs, &all);
        pairs = builder.filter(&pairs, holds);
    }
    pairs.columns.truncate(node.columns.len());
    Ok(pairs)
}

/// The rows, of which one more than `most` stops the run.
fn at_most(builder: &mut Builder, rows: &Relation, most: usize) -> Relation {
    let count = row_number(builder, &Partitioned::without_keys(rows));
    let (opcode, b, scope) = (Opcode::AtMost, Operand::Constant(most as i64), rows.scope.clone());
    let bounded = Operation { opcode, a: count, b, scope, stands_for: Some(Bound::JoinRows), ..Operation::default() };
    let count = Operand::Value(builder.operation(rows, bounded).0);
    let fits = builder.compute(rows, Opcode::Equal, count, count);
    builder.filter(rows, fits)
}

/// Each side's part of the store.
fn divide_store(builder: &Builder, window: &JoinWindow, ways: usize) -> Result<Vec<Range<usize>>> {
    let room = builder.engine.join_window;
    let sizes = match window {
        JoinWindow::Rows(sizes) => sizes.clone(),
        JoinWindow::Unbounded if ways > 2 && builder.engine.memory_ports > 0 && builder.engine.joins > 0 => {
            vec![MULTIWAY_ROWS; ways]
        }
        _ => vec![room / ways; ways],
    };
    let rows = sizes.iter().fold(0, |sum: usize, &size| sum.saturating_add(size));
    let most = if builder.engine.memory_ports > 0 { JOIN_ROWS as usize } else { builder.bounds.join_window };
    Refusal::within(builder.span, "rows in the join window", rows, most, "join_window")?;
    Ok(sizes.into_iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end)).collect())
}

/// Expiry keeps out partners that are too old. An interval that does not hold 0 also has some that are too young.
fn minimum_age_condition(builder: &Builder, node: &sql::Node, low: i64, high: i64) -> Option<Expr> {
    let (comparison, bound) = match (low, high) {
        (1.., _) => (Comparison::GreaterOrEqual, low),
        (_, ..0) => (Comparison::LessOrEqual, high),
        _ => return None,
    };
    let [left, right] = [0, 1].map(|side| &builder.plan.nodes[node.inputs[side]]);
    let [earlier, later] = [left.time?, left.columns.len() + right.time?].map(|time| Expr::column(time, node.span));
    let distance = Expr::new(Op::Binary(Binary::WrappingSubtract, later, earlier), node.span);
    let bound = Expr::constant(Some(bound), node.span);
    Some(Expr::new(Op::Binary(Binary::Compare(comparison), distance, bound), node.span))
}

/// Each side's key, as one word. Equal words have equal first columns if all their other columns are equal, so
/// those are added to `columns` and compared in `conditions`.
fn lower_keys(
    builder: &mut Builder,
    join: &sql::Join,
    inputs: &[Relation],
    columns: &mut Vec<Column>,
    conditions: &mut Vec<Expr>,
) -> Vec<Vec<ValueId>> {
    let (first_added, span) = (columns.len(), builder.span);
    let multiplier = Operand::Constant(hash_multiplier(builder.plan.word_bits));
    let mut operands = Vec::new();
    for (side, (input, keys)) in inputs.iter().zip(&join.keys).enumerate() {
        let keys: Vec<Operand> =
            lower_expressions(builder, input, keys).into_iter().map(|k| builder.checked(input, k)).collect();
        let mut hash = keys[0];
        for (index, &key) in keys[1..].iter().enumerate() {
            hash = builder.compute(input, Opcode::WrappingMultiply, hash, multiplier);
            hash = builder.compute(input, Opcode::WrappingAdd, hash, key);
            if side > 0 {
                let [a, b] = [first_added + index, columns.len()].map(|column| Expr::column(column, span));
                conditions.push(Expr::new(Op::Binary(Binary::Compare(Comparison::Equal), a, b), span));
            }
            columns.push((side, key));
        }
        operands.push(vec![builder.in_slot(input, hash)]);
    }
    operands
}

/// The scan for a join that has no key, and each side's operands for it.
fn lower_bands(builder: &mut Builder, join: &sql::Join, inputs: &[Relation]) -> (JoinMethod, Vec<Vec<ValueId>>) {
    let found = bands::find(&join.conditions, inputs[0].columns.len(), builder.engine);
    let operands = inputs.iter().enumerate().map(|(side, input)| {
        let operands = lower_expressions(builder, input, found.bands.iter().map(|band| &band.operands[side]));
        operands.into_iter().map(|operand| builder.in_slot(input, operand)).collect()
    });
    let bands = found.bands.iter().map(|band| band.range).collect();
    (JoinMethod::Scan { bands, nulls_match: found.nulls_match }, operands.collect())
}
