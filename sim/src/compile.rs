//! Compiles a model, once its constants are folded, to native code. Each pass is a module.

mod blocks;
mod chains;
mod checks;
mod codegen;
mod enables;
mod fast_paths;
mod gating;
mod jit;
mod layout;
mod live_ranges;
mod merge;
mod native;
mod negations;
mod operations;
mod placement;
mod profile;
mod profiler;
mod regions;
mod ring_buffers;
mod schedule;
mod steady_states;
mod tables;
mod updates;
mod versions;

pub(crate) use native::NativeCircuit;
pub(crate) use profiler::Profiler;
use rustc_hash::FxHashMap;
use weir_rtl::netlist::{Builder, NodeId, Op};

use self::chains::Chains;
use self::fast_paths::FastPath;
use self::layout::Layout;
use self::native::Program;
use self::profile::Profile;
use self::regions::Region;
use self::schedule::{Instruction, schedule, unconditional};
use crate::Result;
use crate::memories::{Array, Memories};
use crate::model::{DelayLine, Model, Ram, Source};

/// The size of a circuit once it is specialised and compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// What is left after folding the constants. Each stage of a delay counts as a register.
    pub nodes: usize,
    pub registers: usize,
    pub memories: usize,
    /// Scheduled steps, such as operations, stores and branches, and those of them that run on every cycle.
    pub instructions: usize,
    pub unconditional_instructions: usize,
    pub code_bytes: usize,
    /// The versions of parts of the circuit that a profile has added.
    pub fast_paths: usize,
}

pub(crate) fn compile(mut model: Model, inputs: &[u64], memories: &mut Memories) -> Result<NativeCircuit> {
    let (nodes, rams) = (model.nodes.len(), model.rams.iter().filter_map(Ram::memory).count());
    split_lines(&mut model);
    let registers = model.lines.len();
    merge::merge_equal_registers(&mut model);
    enables::extract_enables(&mut model);
    gating::infer_enables(&mut model, inputs, memories);
    ring_buffers::replace_pipeline_copies(&mut model);
    negations::remove_negations(&mut model);
    memories.pack(&model.rams.iter().filter_map(Ram::memory).collect());
    let chains = Chains::new(&model);
    let instructions = schedule(&model, vec![updates::of_edge(&model, &chains).into()]);
    let edge = Edge { chains, instructions, fast_paths: Vec::new() };
    let statistics = Statistics { nodes, registers, memories: rams, ..Statistics::default() };
    let program = program(&model, edge, &memories.addresses(), statistics)?;
    Ok(NativeCircuit::new(model, program))
}

/// Code for the same model that has fast paths.
fn recompile(mut model: Model, profile: &Profile, arrays: &[Array], statistics: Statistics) -> Result<Program> {
    tables::tabulate(&mut model);
    placement::place_by_profile(&mut model, profile);
    let stores = |model: &Model| updates::of_edge(model, &Chains::new(model));
    let mut regions = regions::find(&model, profile, &stores(&model));
    let trial = with_fast_paths(&mut model.clone(), profile, &regions);
    placement::rotate_deferred(&mut model, &trial.instructions);
    regions::refill(&mut regions, stores(&model));
    let edge = with_fast_paths(&mut model, profile, &regions);
    program(&model, edge, arrays, statistics)
}

/// What the code does on a clock edge.
struct Edge {
    chains: Chains,
    instructions: Vec<Instruction>,
    fast_paths: Vec<FastPath>,
}

fn with_fast_paths(model: &mut Model, profile: &Profile, regions: &[Region]) -> Edge {
    let fast_paths = fast_paths::add(model, regions);
    let chains = Chains::new(model);
    let choices = fast_paths::choices(model, &chains, profile, regions, &fast_paths);
    Edge { instructions: schedule(model, choices), chains, fast_paths }
}

fn program(model: &Model, edge: Edge, arrays: &[Array], statistics: Statistics) -> Result<Program> {
    let Edge { chains, mut instructions, fast_paths } = edge;
    let layout = Layout::new(model, &chains, &instructions);
    instructions.push(Instruction::Edge);
    instructions.extend(schedule(model, vec![updates::of_outputs(model).into()]));
    let code = codegen::generate(model, &layout, arrays, &instructions)?;
    let statistics = Statistics {
        instructions: instructions.len(),
        unconditional_instructions: unconditional(&instructions),
        code_bytes: code.bytes,
        fast_paths: fast_paths.len(),
        ..statistics
    };
    Ok(Program { ring_buffers: model.ring_buffers.clone(), layout, code, fast_paths, statistics })
}

/// Makes every cell a line of its own, a plain register, and keeps them all for the interpreter's return.
///
/// The later passes find the chains again, whether they were written as delays or as registers.
fn split_lines(model: &mut Model) {
    let mut builder = model.open(|_, _, _| None);
    model.kept.clear();
    for index in 0..model.lines.len() {
        let DelayLine { mut source, width, cells, .. } = model.lines[index].clone();
        for cell in cells.clone() {
            let line = DelayLine { source, enable: None, width, cells: cell..cell + 1, is_rare: false };
            let position = if cell + 1 == cells.end {
                model.lines[index] = line;
                index
            } else {
                model.lines.push(line);
                model.lines.len() - 1
            };
            let node = register(model, &mut builder, position);
            model.kept.push((cell, node));
            source = Source::Node(node);
        }
    }
    model.close(builder);
}

/// The node that reads a line of an open model.
fn register(model: &Model, builder: &mut Builder, line: usize) -> NodeId {
    builder.add(Op::Register(line as u32), model.lines[line].width)
}

/// For each bit that a register copies on every edge, that register's node.
fn delayed_bits(model: &Model, builder: &mut Builder) -> FxHashMap<NodeId, NodeId> {
    let copies = model.lines.iter().enumerate().filter_map(|(index, line)| match line {
        DelayLine { source: Source::Node(source), enable: None, width: 1, .. } => {
            Some((*source, register(model, builder, index)))
        }
        _ => None,
    });
    copies.collect()
}
