//! Cuts a list of instructions into functions, and decides which values wait in the processor's registers, and where the
//! others do.
//!
//! Cranelift could decide that, but once registers run out it may spill a base pointer, and load it again for every use.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use weir_rtl::netlist::{NodeId, Op};

use super::blocks::is_leaf;
use super::schedule::{Instruction, depths};
use super::updates::{Target, Update};
use crate::model::Model;

/// A function ends at the first instruction outside all conditions after this many. That keeps Cranelift's work in
/// proportion to the model.
const FUNCTION_LENGTH: usize = 8192;
/// What x86-64 has left, beside the bases and what one instruction needs.
const REGISTERS: usize = 10;

/// The near block is what an offset of one byte reaches from its middle. It has words, and then a byte for each bit.
pub(super) const NEAR_BYTES: usize = 256;
const NEAR_WORDS: usize = 20;

/// What may wait in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Temporary {
    Node(NodeId),
    /// An address times the bytes of a record.
    Scaled(NodeId, usize),
    /// Of a dividend and a divisor, since a divider's remainder is stored apart from it.
    Quotient(NodeId, NodeId),
    /// The pointer to them.
    Inputs,
    Outputs,
}

/// Where a computed value waits for its later readers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spill {
    /// It has none.
    Nowhere,
    /// So many bytes into the near block. A skipped instruction leaves another value there, so bits share only with bits.
    Near(usize),
    /// In a word of its own.
    Far,
}

pub(super) struct LiveRanges {
    pub functions: Vec<Range<usize>>,
    /// For each instruction.
    pub spills: Vec<Spill>,
    /// For each instruction, what leaves its register after it.
    pub evictions: Vec<Vec<Temporary>>,
}

/// A temporary in a register.
struct Held {
    temporary: Temporary,
    /// The next instruction to use it, and the first that may not.
    next: usize,
    end: usize,
}

/// For each instruction whose value is read after it has left its register: how often, and the last to read it.
type Reloads = BTreeMap<usize, (usize, usize)>;

impl LiveRanges {
    /// `stride` gives the bytes by which a RAM's address is scaled, if that takes a register.
    pub fn new(model: &Model, instructions: &[Instruction], stride: impl Fn(usize) -> Option<usize>) -> Self {
        let functions = functions(instructions);
        let (uses, ends) = (uses(model, instructions, stride), scope_ends(instructions, &functions));
        let (evictions, reloads) = allocate(model, instructions, uses, &ends);
        Self { functions, spills: spill(model, instructions, reloads), evictions }
    }
}

fn functions(instructions: &[Instruction]) -> Vec<Range<usize>> {
    let (mut functions, mut start) = (Vec::new(), 0);
    for (index, depth) in depths(instructions).enumerate() {
        if depth == 0 && index - start >= FUNCTION_LENGTH && !matches!(instructions[index], Instruction::End) {
            functions.push(std::mem::replace(&mut start, index)..index);
        }
    }
    functions.push(start..instructions.len());
    functions
}

/// For each instruction, the end of the innermost condition or function around it, or else the clock edge.
fn scope_ends(instructions: &[Instruction], functions: &[Range<usize>]) -> Vec<usize> {
    let mut scope_ends = vec![0; instructions.len()];
    for function in functions {
        let mut ends = vec![function.end];
        for index in function.clone().rev() {
            match instructions[index] {
                Instruction::End => ends.push(index),
                Instruction::Else | Instruction::Edge => _ = ends.splice(ends.len() - 1.., [index]),
                instruction if instruction.opens() => ends.truncate(ends.len() - 1),
                _ => {}
            }
            scope_ends[index] = ends[ends.len() - 1];
        }
    }
    scope_ends
}

/// For each instruction, all that it may use or make, each with the next instruction to use it.
fn uses(
    model: &Model,
    instructions: &[Instruction],
    stride: impl Fn(usize) -> Option<usize>,
) -> Vec<Vec<(Temporary, usize)>> {
    let (mut next, mut uses) = (FxHashMap::default(), vec![Vec::new(); instructions.len()]);
    let scaled = |ram: usize, address| Some(Temporary::Scaled(address, stride(ram)?));
    for (index, &instruction) in instructions.iter().enumerate().rev() {
        let other = match instruction {
            Instruction::Compute(id) if let Op::Read { memory, address } = model.op(id) => {
                scaled(memory as usize, address)
            }
            Instruction::Store(Update { target, source, .. }) | Instruction::Commit(Update { target, source, .. }) => {
                match (target, source.operands()) {
                    (Target::Ram { ram, address }, _) => scaled(ram, address),
                    (Target::Output(_), _) => Some(Temporary::Outputs),
                    (_, &[_, dividend, divisor]) => Some(Temporary::Quotient(dividend, divisor)),
                    _ => None,
                }
            }
            _ => None,
        };
        let nodes = instruction
            .operands(model)
            .into_iter()
            .filter(|&id| !matches!(model.op(id), Op::Const(_)))
            .map(Temporary::Node);
        let reads_input = instruction.operands(model).into_iter().any(|id| matches!(model.op(id), Op::Input { .. }));
        let used = nodes.chain(other).chain(reads_input.then_some(Temporary::Inputs));
        uses[index].extend(used.map(|one| (one, next.get(&one).copied().unwrap_or(usize::MAX))));
        next.extend(uses[index].iter().map(|&(one, _)| (one, index)));
        if let Instruction::Compute(id) = instruction {
            uses[index].push((Temporary::Node(id), next.remove(&Temporary::Node(id)).unwrap_or(usize::MAX)));
        }
    }
    uses
}

/// By Belady's rule: what is needed last gives up its register.
fn allocate(
    model: &Model,
    instructions: &[Instruction],
    uses: Vec<Vec<(Temporary, usize)>>,
    scope_ends: &[usize],
) -> (Vec<Vec<Temporary>>, Reloads) {
    let (mut evictions, mut reloads) = (Vec::new(), Reloads::new());
    let (mut held, mut computed_at) = (Vec::<Held>::new(), vec![0; model.nodes.len()]);
    for (index, uses) in uses.into_iter().enumerate() {
        for (temporary, next) in uses {
            if let Some(one) = held.iter_mut().find(|one| one.temporary == temporary) {
                one.next = next;
                continue;
            }
            match temporary {
                Temporary::Node(id) if matches!(instructions[index], Instruction::Compute(made) if made == id) => {
                    computed_at[id.index()] = index;
                }
                Temporary::Node(id) if !is_leaf(model.op(id)) => {
                    let (count, last) = reloads.entry(computed_at[id.index()]).or_default();
                    (*count, *last) = (*count + 1, index);
                }
                _ => {}
            }
            held.push(Held { temporary, next, end: scope_ends[index] });
        }
        let mut evicted = Vec::from_iter(held.extract_if(.., |one| one.next >= one.end));
        // One load brings a leaf back, with no store before it.
        let is_cheap = |one: &Held| matches!(one.temporary, Temporary::Node(id) if is_leaf(model.op(id)));
        held.sort_by_key(|one| (one.next - index) << u32::from(is_cheap(one)));
        evicted.extend(held.drain(held.len().min(REGISTERS)..));
        evictions.push(evicted.into_iter().map(|one| one.temporary).collect());
    }
    (evictions, reloads)
}

/// A short offset saves three of a load's seven bytes. The values that are read most for their lifetime get those.
fn spill(model: &Model, instructions: &[Instruction], reloads: Reloads) -> Vec<Spill> {
    let (mut spills, mut reloads) = (vec![Spill::Nowhere; instructions.len()], Vec::from_iter(reloads));
    reloads.sort_by_key(|&(source, (count, last))| (last - source) / (count + 1));
    // For each offset, the first and the last instruction of each value that lies there.
    let mut taken = vec![BTreeMap::<usize, usize>::new(); NEAR_BYTES];
    for (source, (_, last)) in reloads {
        let is_bit = matches!(instructions[source], Instruction::Compute(id) if model.nodes[id.index()].width == 1);
        let mut offsets = if is_bit { (8 * NEAR_WORDS..NEAR_BYTES).step_by(1) } else { (0..8 * NEAR_WORDS).step_by(8) };
        let is_free = |&offset: &usize| taken[offset].range(..last).next_back().is_none_or(|(_, &end)| end <= source);
        spills[source] = offsets.find(is_free).map_or(Spill::Far, |offset| {
            taken[offset].insert(source, last);
            Spill::Near(offset)
        });
    }
    spills
}
