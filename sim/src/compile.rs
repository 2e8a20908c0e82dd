//! From a folded design to native code, one pass a module.

mod blocks;
mod codegen;
mod enables;
mod frames;
mod gating;
mod layout;
mod machine;
mod merge;
mod operations;
mod schedule;

pub(crate) use machine::Machine;
use rustc_hash::FxHashMap;
use weir_rtl::netlist::{Builder, NodeId, Op};

use self::blocks::Update;
use self::layout::Layout;
use crate::Result;
use crate::design::{Design, Line, Source};
use crate::memories::Memories;

/// The size of a circuit once it is specialised and compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// What is left after folding the constants. Each stage of a delay counts as a register.
    pub nodes: usize,
    pub registers: usize,
    pub memories: usize,
    /// Operations, stores and branches in the generated code, and those of them that run on every cycle.
    pub steps: usize,
    pub unconditional_steps: usize,
    pub code_bytes: usize,
}

pub(crate) fn compile(mut design: Design, inputs: &[u64], memories: &Memories) -> Result<Machine> {
    let (nodes, rams) = (design.nodes.len(), design.rams.len());
    split_lines(&mut design);
    let registers = design.lines.len();
    merge::merge_equal_registers(&mut design);
    enables::extract_enables(&mut design);
    gating::infer_enables(&mut design, inputs, memories);
    frames::pass_rows_by_pointer(&mut design);
    let layout = Layout::new(&design);

    let written_lines = (0..design.lines.len()).filter(|&line| layout.is_written(line));
    let edge = written_lines.map(Update::Line).chain((0..design.rams.len()).map(Update::Ram));
    let outputs =
        (0..design.outputs.len()).filter(|&index| !matches!(design.op(design.outputs[index].node), Op::Const(_)));
    let edge = schedule::schedule(&design, &layout, edge.collect());
    let outputs = schedule::schedule(&design, &layout, outputs.map(Update::Output).collect());

    let code = codegen::generate(&design, &layout, memories, &edge, &outputs)?;
    let statistics = Statistics {
        nodes,
        registers,
        memories: rams,
        steps: edge.len() + outputs.len(),
        unconditional_steps: schedule::unconditional(&edge) + schedule::unconditional(&outputs),
        code_bytes: code.bytes,
    };
    Ok(Machine::new(design, layout, code, statistics))
}

/// Makes every cell a line of its own, a plain register, and keeps them all for the interpreter's return.
///
/// The later passes find the chains again, whether they were written as delays or as registers.
fn split_lines(design: &mut Design) {
    let mut builder = design.open(|_, _, _| None);
    design.kept.clear();
    for index in 0..design.lines.len() {
        let Line { mut source, width, cells, .. } = design.lines[index].clone();
        for cell in cells.clone() {
            let line = Line { source, enable: None, width, cells: cell..cell + 1 };
            let position = if cell + 1 == cells.end {
                design.lines[index] = line;
                index
            } else {
                design.lines.push(line);
                design.lines.len() - 1
            };
            let node = register(design, &mut builder, position);
            design.kept.push((cell, node));
            source = Source::Node(node);
        }
    }
    design.close(builder);
}

/// The node that reads a line of an open design.
fn register(design: &Design, builder: &mut Builder, line: usize) -> NodeId {
    builder.add(Op::Register(line as u32), design.lines[line].width)
}

/// For each bit that a register copies on every edge, that register's node.
fn delayed_bits(design: &Design, builder: &mut Builder) -> FxHashMap<NodeId, NodeId> {
    let copies = design.lines.iter().enumerate().filter_map(|(index, line)| match line {
        Line { source: Source::Node(source), enable: None, width: 1, .. } => {
            Some((*source, register(design, builder, index)))
        }
        _ => None,
    });
    copies.collect()
}
