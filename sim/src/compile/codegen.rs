//! Turns scheduled instructions into machine code with Cranelift, whose optimiser is off.

mod accesses;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, InstBuilder, Value};
use cranelift_frontend::FunctionBuilder;
use memmap2::MmapMut;
use rustc_hash::{FxHashMap, FxHashSet};
use weir_rtl::netlist::{NodeId, Op};

use super::jit::{Arguments, Base, Jit, failed};
use super::layout::{Layout, Place};
use super::live_ranges::{LiveRanges, NEAR_BYTES, Spill, Temporary};
use super::native::Code;
use super::operations;
use super::schedule::Instruction;
use super::updates::{Target, Update};
use crate::Result;
use crate::memories::Array;
use crate::model::{Model, Source};

/// The users of scratch space.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scratch {
    Node(NodeId),
    Flag(usize),
}

pub(super) fn generate(model: &Model, layout: &Layout, arrays: &[Array], instructions: &[Instruction]) -> Result<Code> {
    let (scratch, spills) = (FxHashMap::default(), vec![Spill::Nowhere; model.nodes.len()]);
    let local_bytes = layout.local_bytes;
    // Each node and each flag may need a scratch word.
    let most = NEAR_BYTES + local_bytes + 8 * (model.nodes.len() + instructions.len());
    if most.max(layout.rotating_words * 8) > i32::MAX as usize {
        return Err(failed("its registers must take under 2 GiB"));
    }
    let blocks = MmapMut::map_anon(most).map_err(failed)?;
    let local = blocks.as_ptr().addr() + NEAR_BYTES / 2;
    let mut generator = Generator { model, layout, arrays, local, scratch, spills, local_bytes, is_past_edge: false };
    let live_ranges = LiveRanges::new(model, instructions, |ram| generator.stride(ram));
    let mut jit = Jit::new(instructions.len())?;
    let cycle = jit.add_chain(&live_ranges.functions, |f, arguments, range| {
        let (held, deferred, joins, fallback) = Default::default();
        let mut writer = Writer { generator: &mut generator, f, arguments, held, deferred, joins, fallback };
        for index in range.clone() {
            writer.instruction(instructions[index], live_ranges.spills[index]);
            live_ranges.evictions[index].iter().for_each(|temporary| _ = writer.held.remove(temporary));
        }
    })?;
    let (module, bytes) = jit.finish()?;
    Ok(Code::new(module, cycle, blocks, bytes))
}

struct Generator<'a> {
    model: &'a Model,
    layout: &'a Layout,
    /// The [addresses](crate::memories::Memories::addresses) of the netlist's memories.
    arrays: &'a [Array],
    /// The address of [`Base::Local`].
    local: usize,
    /// Offsets in the local block.
    scratch: FxHashMap<Scratch, usize>,
    /// For each node, where its latest value waits.
    spills: Vec<Spill>,
    local_bytes: usize,
    /// The rotating registers have moved on by a word.
    is_past_edge: bool,
}

impl Generator<'_> {
    fn scratch(&mut self, user: Scratch) -> usize {
        let end = &mut self.local_bytes;
        *self.scratch.entry(user).or_insert_with(|| std::mem::replace(end, *end + 8))
    }
}

/// Writes one function.
struct Writer<'a, 'b, 'c> {
    generator: &'a mut Generator<'b>,
    f: &'a mut FunctionBuilder<'c>,
    arguments: Arguments,
    /// What is in the processor's registers.
    held: FxHashMap<Temporary, Value>,
    /// What the present run of `Defer`s has saved.
    deferred: FxHashSet<NodeId>,
    /// Where each open condition ends.
    joins: Vec<ir::Block>,
    /// Where a failed `Require` goes on.
    fallback: Option<ir::Block>,
}

impl Writer<'_, '_, '_> {
    fn instruction(&mut self, instruction: Instruction, spill: Spill) {
        let model = self.generator.model;
        if !matches!(instruction, Instruction::Defer(_)) {
            self.deferred.clear();
        }
        match instruction {
            Instruction::Compute(id) => {
                let node = model.nodes[id.index()];
                let operands: Vec<_> = node.op.operands().map(|operand| self.value(operand)).collect();
                let value = match node.op {
                    Op::Read { memory, address } => self.read(memory as usize, address, operands[0]),
                    _ => operations::pure(self.f, model, node, &operands),
                };
                self.held.insert(Temporary::Node(id), value);
                self.generator.spills[id.index()] = spill;
                self.spill(id, value);
            }
            Instruction::Store(update) => {
                let operands: Vec<_> = update.operands().map(|id| self.value(id)).collect();
                self.update(update, &operands);
            }
            Instruction::If(condition) => {
                let bit = self.value(condition.bit);
                self.branch(bit, condition.set);
            }
            Instruction::IfSeldom(condition) => {
                let bit = self.value(condition.bit);
                let body = self.branch(bit, condition.set);
                self.f.set_cold_block(body);
            }
            Instruction::Try => {
                let (join, fallback) = (self.block(), self.f.create_block());
                self.f.set_cold_block(fallback);
                self.joins.push(join);
                self.fallback = Some(fallback);
            }
            Instruction::Require(condition) => {
                let (bit, fallback) = (self.value(condition.bit), self.fallback.expect("every check has its `Try`"));
                self.go_on_if(bit, condition.set, fallback);
            }
            Instruction::Else => {
                self.f.ins().jump(self.joins[self.joins.len() - 1], &[]);
                self.f.switch_to_block(self.fallback.take().expect("every `Else` has its `Try`"));
            }
            Instruction::End => {
                let join = self.joins.pop().expect("every end has its condition");
                self.f.ins().jump(join, &[]);
                self.f.switch_to_block(join);
            }
            Instruction::Defer(update) => {
                for id in update.operands().filter(|&id| !matches!(model.op(id), Op::Const(_))) {
                    if self.deferred.insert(id) {
                        let value = self.value(id);
                        self.save(Scratch::Node(id), value);
                    }
                }
            }
            Instruction::Edge => self.generator.is_past_edge = true,
            Instruction::SetFlag(flag) => self.set_flag(flag, 1),
            Instruction::IfFlag(flag) => {
                let is_set = self.restore(Scratch::Flag(flag));
                self.branch(is_set, true);
                self.set_flag(flag, 0);
            }
            Instruction::Commit(update) => {
                let operands = update.operands().map(|id| match model.op(id) {
                    Op::Const(_) => self.value(id),
                    _ => self.restore(Scratch::Node(id)),
                });
                let operands: Vec<_> = operands.collect();
                self.update(update, &operands);
            }
        }
    }

    /// A temporary from its register, or else as `make` gives it.
    fn hold(&mut self, temporary: Temporary, make: impl FnOnce(&mut Self) -> Value) -> Value {
        let value = self.held.get(&temporary).copied().unwrap_or_else(|| make(self));
        self.held.insert(temporary, value);
        value
    }

    fn value(&mut self, id: NodeId) -> Value {
        let node = self.generator.model.nodes[id.index()];
        if let Op::Const(constant) = node.op {
            return self.f.ins().iconst(I64, constant as i64);
        }
        self.hold(Temporary::Node(id), |this| match node.op {
            Op::Input { word, .. } => {
                let word = this.load(Base::Inputs, word as usize * 8);
                operations::truncate(this.f, word, node.width)
            }
            Op::Register(line) => match this.generator.layout.places[line as usize] {
                Place::Fixed(offset) => this.load(Base::Local, offset),
                Place::Rotating(word) => this.load(Base::Rotating, word * 8),
            },
            _ => this.reload(id),
        })
    }

    fn update(&mut self, update: Update, operands: &[Value]) {
        let model = self.generator.model;
        match update.target {
            Target::Line(index) => {
                let line = &model.lines[index];
                let value = match update.source {
                    Source::Node(_) => operands[0],
                    Source::Product { high, .. } => {
                        operations::product(self.f, [operands[0], operands[1]], line.width, high)
                    }
                    Source::Division { operands: nodes, remainder } => {
                        self.divide(nodes, operands, line.width, remainder)
                    }
                };
                match self.generator.layout.places[index] {
                    Place::Fixed(offset) => self.store(Base::Local, offset, value),
                    Place::Rotating(word) => self.store(Base::Rotating, (word - 1) * 8, value),
                }
            }
            Target::Ram { ram, address } => self.write(ram, address, operands[1], operands[0]),
            Target::Output(slot) => self.store(Base::Outputs, slot * 8, operands[0]),
        }
    }

    /// The dividend's high word is mostly 0, and then one of the processor's divisions does.
    fn divide(&mut self, [high, low, by]: [NodeId; 3], operands: &[Value], width: u32, remainder: bool) -> Value {
        let (dividend, divisor) = (operands[1], operands[2]);
        let quotient = self.hold(Temporary::Quotient(low, by), |this| operations::quotient(this.f, dividend, divisor));
        let narrow = operations::narrow_division(self.f, [dividend, divisor, quotient], remainder);
        if self.generator.model.op(high) == Op::Const(0) {
            return narrow;
        }
        let (wide, join) = (self.f.create_block(), self.block());
        let result = self.f.append_block_param(join, I64);
        self.f.ins().brif(operands[0], wide, &[], join, &[narrow.into()]);
        self.f.set_cold_block(wide);
        self.f.switch_to_block(wide);
        let slow = operations::wide_division(self.f, [operands[0], dividend, divisor], width, remainder);
        self.f.ins().jump(join, &[slow.into()]);
        self.f.switch_to_block(join);
        result
    }

    /// A new block, which lies out of the way if the present one does.
    fn block(&mut self) -> ir::Block {
        let block = self.f.create_block();
        if self.f.current_block().is_some_and(|present| self.f.func.layout.is_cold(present)) {
            self.f.set_cold_block(block);
        }
        block
    }

    /// Opens a condition, and returns its first block.
    fn branch(&mut self, bit: Value, set: bool) -> ir::Block {
        let join = self.block();
        self.joins.push(join);
        self.go_on_if(bit, set, join)
    }

    fn go_on_if(&mut self, bit: Value, set: bool, otherwise: ir::Block) -> ir::Block {
        let next = self.block();
        let (if_set, if_clear) = if set { (next, otherwise) } else { (otherwise, next) };
        self.f.ins().brif(bit, if_set, &[], if_clear, &[]);
        self.f.switch_to_block(next);
        next
    }
}
