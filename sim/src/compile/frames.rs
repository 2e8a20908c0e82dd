//! Moves a pointer down a pipeline in place of the words of a row.
//!
//! A *pipeline* is a list of enables, each the last one delayed by an edge. A *column* is a chain of registers in
//! successive stages, each copying the one before. Every row that enters takes the next *frame* of a ring, with a
//! word for each column. A column's first register stores into the row's frame, and the others become reads through
//! their stage's pointer, so that the copies vanish. The pointers form a plain chain, which [`super::layout`] makes free.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{Builder, NodeId, Op};

use super::{delayed_bits, register};
use crate::design::{Design, Home, Ram, Source};
use crate::memories::Array;

/// A pipeline with fewer copies than this does not repay its pointer.
const FEWEST_COPIES: usize = 8;
const POINTER_WIDTH: u32 = 64;

struct Column {
    first_stage: usize,
    lines: Vec<usize>,
}

pub(super) fn pass_rows_by_pointer(design: &mut Design) {
    let mut builder = design.open(|_, _, _| None);
    let delayed = delayed_bits(design, &mut builder);
    // For each register in a frame, the column's RAM and the line that holds its pointer.
    let mut reads = FxHashMap::default();
    for (entry, columns) in pipelines(design, &builder, &delayed) {
        if columns.iter().map(|column| column.lines.len() - 1).sum::<usize>() >= FEWEST_COPIES {
            let stages = columns.iter().map(|column| column.first_stage + column.lines.len()).max().unwrap_or(0);
            let enables: Vec<_> =
                std::iter::successors(Some(entry), |bit| delayed.get(bit).copied()).take(stages).collect();
            add_ring(design, &mut builder, &enables, columns, &mut reads);
        }
    }
    design.nodes = builder.finish();
    let builder = design.open(|builder, _, node| {
        let Op::Register(line) = node.op else { return None };
        let &(memory, pointer) = reads.get(&(line as usize))?;
        let address = builder.add(pointer, POINTER_WIDTH);
        Some(builder.add(Op::Read { memory, address }, node.width))
    });
    design.close(builder);
}

/// The columns of each pipeline, by its first enable.
fn pipelines(design: &Design, builder: &Builder, delayed: &FxHashMap<NodeId, NodeId>) -> BTreeMap<NodeId, Vec<Column>> {
    let (mut copy_of, mut is_copy) = (vec![None; design.lines.len()], vec![false; design.lines.len()]);
    let mut earlier = FxHashMap::default();
    for (index, line) in design.lines.iter().enumerate() {
        if let (Source::Node(source), Some(enable)) = (line.source, line.enable)
            && let Op::Register(original) = builder.op(source)
            && let original = original as usize
            && let Source::Node(_) = design.lines[original].source
            && let Some(previous) = design.lines[original].enable
            && delayed.get(&previous) == Some(&enable)
            && copy_of[original].is_none()
            // With no row between them the two share a frame, so they must agree already.
            && (is_set(design, builder, enable) || design.shown(original) == design.shown(index))
        {
            (copy_of[original], is_copy[index]) = (Some(index), true);
            earlier.insert(enable, previous);
        }
    }
    let mut pipelines = BTreeMap::<_, Vec<_>>::new();
    for (first, line) in design.lines.iter().enumerate() {
        if is_copy[first] || copy_of[first].is_none() {
            continue;
        }
        let back = std::iter::successors(line.enable, |bit| earlier.get(bit).copied());
        // Enables that run in a circle have no first.
        let last = back.take(earlier.len() + 1).enumerate().last();
        if let Some((first_stage, entry)) = last.filter(|(_, entry)| !earlier.contains_key(entry)) {
            let lines = std::iter::successors(Some(first), |&line| copy_of[line]).collect();
            pipelines.entry(entry).or_default().push(Column { first_stage, lines });
        }
    }
    pipelines
}

fn is_set(design: &Design, builder: &Builder, bit: NodeId) -> bool {
    matches!(builder.op(bit), Op::Register(line) if design.shown(line as usize) != 0)
}

fn add_ring(
    design: &mut Design,
    builder: &mut Builder,
    enables: &[NodeId],
    mut columns: Vec<Column>,
    reads: &mut FxHashMap<usize, (u32, Op)>,
) {
    let word_bytes = |design: &Design, column: &Column| Array::word_bytes(design.lines[column.lines[0]].width);
    // The widest first, so that every word is aligned.
    columns.sort_by_key(|column| std::cmp::Reverse(word_bytes(design, column)));
    let frame = columns.iter().map(|column| word_bytes(design, column)).sum::<usize>().next_multiple_of(8) as u64;
    let last_frame = enables.len() as u64 * frame;
    let mut offset = design.frames.len();
    design.frames.resize(offset + (last_frame + frame) as usize, 0);

    // Stage `s` writes through `pointers[s]`, and its registers are read through `pointers[s + 1]`.
    let newest = builder.add(Op::Register(design.lines.len() as u32), POINTER_WIDTH);
    let [zero, step, last] = [0, frame, last_frame].map(|value| builder.constant(value, POINTER_WIDTH));
    let (at_end, following) = (builder.equal(newest, last), builder.add(Op::Add(newest, step), POINTER_WIDTH));
    let fresh = builder.mux(at_end, zero, following);
    let mut pointers = vec![builder.mux(enables[0], fresh, newest)];
    let mut positions = vec![last_frame];
    for (stage, &enable) in enables.iter().enumerate() {
        let row_between = stage > 0 && is_set(design, builder, enable);
        positions.push(positions[stage] - u64::from(row_between) * frame);
        design.add_line(Source::Node(pointers[stage]), POINTER_WIDTH, &positions[stage + 1..]);
        pointers.push(register(design, builder, design.lines.len() - 1));
    }

    for column in columns {
        let array = Array { offset, word_bytes: word_bytes(design, &column), stride: 1 };
        offset += array.word_bytes;
        for (stage, &line) in (column.first_stage..).zip(&column.lines) {
            let value = design.shown(line);
            array.write(&mut design.frames, positions[stage + 1], value);
            reads.insert(line, (design.rams.len() as u32, builder.op(pointers[stage + 1])));
        }
        design.rams.push(Ram {
            write: enables[column.first_stage],
            address: pointers[column.first_stage],
            data: design.lines[column.lines[0]].source.operands()[0],
            home: Home::Frames(array),
        });
    }
}
