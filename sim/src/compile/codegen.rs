//! Turns scheduled instructions into machine code with Cranelift.
//!
//! A value stays in a processor register for only a few instructions; later readers load it from a scratch word. That
//! and short functions keep the register allocator's work in proportion to the model, with no optimiser needed.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use rustc_hash::FxHashMap;
use weir_rtl::netlist::{NodeId, Op};

use super::blocks::Update;
use super::layout::{Layout, Place};
use super::live_ranges::{LiveRanges, NEAR_BYTES, RANGE_AFTER_DEFINITION, RANGE_AFTER_USE, Spill};
use super::native::{Code, Division, cached_division};
use super::operations;
use super::schedule::Instruction;
use crate::memories::Memories;
use crate::model::{Model, Source, Storage};
use crate::{Error, Result};

/// For how many instructions a pointer to a record stays in a register.
const POINTER_RANGE: usize = 128;

/// The arguments of every function, as [`super::native`] passes them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Base {
    Local,
    Rotating,
    Memories,
    /// The inputs for the edge, and the outputs after it.
    Ports,
    /// The middle of the near block.
    Near,
}

/// The users of scratch space.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scratch {
    Node(NodeId),
    Flag(usize),
    Division([NodeId; 3]),
}

pub(super) fn generate(
    model: &Model,
    layout: &Layout,
    memories: &Memories,
    edge: &[Instruction],
    outputs: &[Instruction],
) -> Result<Code> {
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    let flags = [("opt_level", "none"), ("enable_verifier", verify), ("unwind_info", "false")];
    let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).map_err(failed)?);
    let mut generator = Generator {
        model,
        layout,
        memories,
        scratch: FxHashMap::default(),
        spills: vec![Spill::Nowhere; model.nodes.len()],
        local_bytes: layout.local_bytes,
        code_bytes: 0,
        module,
    };
    let (edge, outputs) = (generator.functions(edge)?, generator.functions(outputs)?);
    let Generator { mut module, local_bytes, code_bytes, .. } = generator;
    if local_bytes.max(layout.rotating_words * 8) > i32::MAX as usize {
        return Err(failed("its registers must take under 2 GiB"));
    }
    module.finalize_definitions().map_err(failed)?;
    Ok(Code::new(module, &edge, &outputs, local_bytes, code_bytes))
}

fn failed(cause: impl ToString) -> Error {
    Error::Codegen(cause.to_string())
}

struct Generator<'a> {
    model: &'a Model,
    layout: &'a Layout,
    memories: &'a Memories,
    /// Offsets in the local block.
    scratch: FxHashMap<Scratch, usize>,
    /// For each node, where its latest value waits.
    spills: Vec<Spill>,
    local_bytes: usize,
    code_bytes: usize,
    module: JITModule,
}

impl Generator<'_> {
    fn functions(&mut self, instructions: &[Instruction]) -> Result<Vec<FuncId>> {
        let live_ranges = LiveRanges::new(self.model, instructions);
        let (mut context, mut builder_context) = (self.module.make_context(), FunctionBuilderContext::new());
        let (target, mut functions) = (self.module.target_config(), Vec::new());
        for range in live_ranges.functions.clone() {
            context.func.signature = self.signature(5);
            let mut f = FunctionBuilder::new(&mut context.func, &mut builder_context);
            let entry = f.create_block();
            f.append_block_params_for_function_params(entry);
            f.switch_to_block(entry);
            let bases = f.block_params(entry).to_vec();
            let (values, pointers, joins) = Default::default();
            let mut writer =
                Writer { generator: self, live_ranges: &live_ranges, f, bases, values, pointers, joins, now: 0 };
            for index in range {
                writer.now = index;
                writer.instruction(instructions[index]);
            }
            let mut f = writer.f;
            f.ins().return_(&[]);
            f.seal_all_blocks();
            f.finalize(target);

            let id = self.module.declare_anonymous_function(&context.func.signature).map_err(failed)?;
            self.module.define_function(id, &mut context).map_err(failed)?;
            self.code_bytes += context.compiled_code().map_or(0, |code| code.code_buffer().len());
            self.module.clear_context(&mut context);
            functions.push(id);
        }
        Ok(functions)
    }

    fn signature(&self, words: usize) -> Signature {
        Signature { params: vec![AbiParam::new(I64); words], ..self.module.make_signature() }
    }

    fn scratch(&mut self, user: Scratch) -> usize {
        let bytes = if matches!(user, Scratch::Division(_)) { size_of::<Division>() } else { 8 };
        let end = &mut self.local_bytes;
        *self.scratch.entry(user).or_insert_with(|| std::mem::replace(end, *end + bytes))
    }
}

/// Writes one function.
struct Writer<'a, 'b> {
    generator: &'a mut Generator<'b>,
    live_ranges: &'a LiveRanges,
    f: FunctionBuilder<'a>,
    bases: Vec<Value>,
    /// The nodes in registers, each with the instruction that made it and its expiry.
    values: FxHashMap<NodeId, (Value, usize, usize)>,
    /// The pointers into records, by base, offset and address, each with its expiry.
    pointers: FxHashMap<(Base, usize, NodeId), (Value, usize)>,
    /// Where each open condition ends.
    joins: Vec<ir::Block>,
    now: usize,
}

impl Writer<'_, '_> {
    fn instruction(&mut self, instruction: Instruction) {
        let model = self.generator.model;
        match instruction {
            Instruction::Compute(id) => {
                let node = model.nodes[id.index()];
                let operands: Vec<_> = node.op.operands().map(|operand| self.value(operand)).collect();
                let value = match node.op {
                    Op::Read { memory, address } => self.read(memory as usize, address, operands[0]),
                    _ => operations::pure(&mut self.f, model, node, &operands),
                };
                self.values.insert(id, (value, self.now, self.live_ranges.expiry(self.now, RANGE_AFTER_DEFINITION)));
                self.generator.spills[id.index()] = self.live_ranges.spills[self.now];
                self.spill(id, value);
            }
            Instruction::Store(update) => {
                let operands: Vec<_> = update.operands(model).into_iter().map(|id| self.value(id)).collect();
                self.update(update, &operands);
            }
            Instruction::If(condition) => {
                let bit = self.value(condition.bit);
                self.branch(bit, condition.set);
            }
            Instruction::End => {
                let join = self.joins.pop().expect("every end has its condition");
                self.f.ins().jump(join, &[]);
                self.f.switch_to_block(join);
            }
            Instruction::Defer(update) => {
                for id in update.operands(model) {
                    let value = self.value(id);
                    self.save(Scratch::Node(id), value);
                }
            }
            Instruction::SetFlag(flag) => self.set_flag(flag, 1),
            Instruction::IfFlag(flag) => {
                let is_set = self.restore(Scratch::Flag(flag));
                self.branch(is_set, true);
                self.set_flag(flag, 0);
            }
            Instruction::Commit(update) => {
                let operands = update.operands(model).into_iter().map(|id| self.restore(Scratch::Node(id)));
                let operands: Vec<_> = operands.collect();
                self.update(update, &operands);
            }
        }
    }

    fn value(&mut self, id: NodeId) -> Value {
        if let Some((value, made, expiry)) = self.values.get_mut(&id)
            && self.now < *expiry
        {
            *expiry = self.live_ranges.expiry(*made, self.now - *made + RANGE_AFTER_USE).max(*expiry);
            return *value;
        }
        let node = self.generator.model.nodes[id.index()];
        let value = match node.op {
            Op::Const(constant) => return self.f.ins().iconst(I64, constant as i64),
            Op::Input { word, .. } => {
                let word = self.load(Base::Ports, word as usize * 8);
                operations::truncate(&mut self.f, word, node.width)
            }
            Op::Register(line) => match self.generator.layout.places[line as usize] {
                Place::Fixed(offset) => self.load(Base::Local, offset),
                Place::Rotating { word, .. } => self.load(Base::Rotating, word * 8),
            },
            _ => self.reload(id),
        };
        self.values.insert(id, (value, self.now, self.live_ranges.expiry(self.now, RANGE_AFTER_USE)));
        value
    }

    fn update(&mut self, update: Update, operands: &[Value]) {
        let model = self.generator.model;
        match update {
            Update::Line(index) => {
                let line = &model.lines[index];
                let value = match line.source {
                    Source::Node(_) => operands[0],
                    Source::Product { high, .. } => {
                        operations::product(&mut self.f, [operands[0], operands[1]], line.width, high)
                    }
                    Source::Division { operands: nodes, remainder } => {
                        self.divide(nodes, operands, line.width, remainder)
                    }
                };
                match self.generator.layout.places[index] {
                    Place::Fixed(offset) => self.store(Base::Local, offset, value),
                    Place::Rotating { word, .. } => self.store(Base::Rotating, (word - 1) * 8, value),
                }
            }
            Update::Ram(ram) => self.write(ram, operands[0], operands[1]),
            Update::Output(output) => self.store(Base::Ports, model.outputs[output].slot * 8, operands[0]),
        }
    }

    fn divide(&mut self, nodes: [NodeId; 3], operands: &[Value], width: u32, remainder: bool) -> Value {
        let offset = self.generator.scratch(Scratch::Division(nodes));
        let signature = self.f.import_signature(self.generator.signature(5));
        let function = self.f.ins().iconst(I64, cached_division as *const () as i64);
        let last = self.f.ins().iadd_imm_u(self.bases[Base::Local as usize], offset as i64);
        let width = self.f.ins().iconst(I64, i64::from(width));
        self.f.ins().call_indirect(signature, function, &[last, operands[0], operands[1], operands[2], width]);
        self.load(Base::Local, offset + std::mem::offset_of!(Division, results) + usize::from(remainder) * 8)
    }

    fn branch(&mut self, bit: Value, set: bool) {
        let (body, join) = (self.f.create_block(), self.f.create_block());
        let (if_set, if_clear) = if set { (body, join) } else { (join, body) };
        self.f.ins().brif(bit, if_set, &[], if_clear, &[]);
        self.f.switch_to_block(body);
        self.joins.push(join);
    }

    /// A word of a RAM, as a pointer, an offset from it and a size in bytes. The words of a record share the pointer,
    /// and so have short offsets.
    fn word_of(&mut self, ram: usize, id: NodeId, address: Value) -> (Value, i32, usize) {
        let (base, array) = match self.generator.model.rams[ram].storage {
            Storage::Memory(memory) => (Base::Memories, self.generator.memories.arrays[memory]),
            Storage::RingBuffer(array) => (Base::Local, array),
        };
        let scaled = |f: &mut FunctionBuilder| {
            let shift = i64::from(array.stride.ilog2());
            let bytes = if shift == 0 { address } else { f.ins().ishl_imm_u(address, shift) };
            f.ins().iadd(self.bases[base as usize], bytes)
        };
        if let Ok(offset) = i32::try_from(array.record + array.offset)
            && array.stride == array.word_bytes
        {
            return (scaled(&mut self.f), offset, array.word_bytes);
        }
        let middle = array.record + array.offset / NEAR_BYTES * NEAR_BYTES + NEAR_BYTES / 2;
        let known = self.pointers.get(&(base, middle, id)).filter(|&&(_, end)| self.now < end);
        let pointer = known.map(|&(pointer, _)| pointer).unwrap_or_else(|| {
            let start = scaled(&mut self.f);
            // Cranelift would fold an addition back into each long offset.
            let negative = self.f.ins().iconst(I64, -(middle as i64));
            let pointer = self.f.ins().isub(start, negative);
            self.pointers.insert((base, middle, id), (pointer, self.live_ranges.expiry(self.now, POINTER_RANGE)));
            pointer
        });
        (pointer, from_middle(array.offset % NEAR_BYTES), array.word_bytes)
    }

    fn read(&mut self, ram: usize, id: NodeId, address: Value) -> Value {
        let (pointer, offset, bytes) = self.word_of(ram, id, address);
        let ins = self.f.ins();
        match bytes {
            1 => ins.uload8(I64, access(), pointer, offset),
            2 => ins.uload16(I64, access(), pointer, offset),
            4 => ins.uload32(access(), pointer, offset),
            _ => ins.load(I64, access(), pointer, offset),
        }
    }

    fn write(&mut self, ram: usize, address: Value, data: Value) {
        let (pointer, offset, bytes) = self.word_of(ram, self.generator.model.rams[ram].address, address);
        let ins = self.f.ins();
        match bytes {
            1 => ins.istore8(access(), data, pointer, offset),
            2 => ins.istore16(access(), data, pointer, offset),
            4 => ins.istore32(access(), data, pointer, offset),
            _ => ins.store(access(), data, pointer, offset),
        };
    }

    fn set_flag(&mut self, flag: usize, value: i64) {
        let value = self.f.ins().iconst(I64, value);
        self.save(Scratch::Flag(flag), value);
    }

    fn spill(&mut self, id: NodeId, value: Value) {
        let (near, width) = (self.bases[Base::Near as usize], self.generator.model.nodes[id.index()].width);
        match self.generator.spills[id.index()] {
            Spill::Nowhere => {}
            Spill::Near(offset) if width == 1 => _ = self.f.ins().istore8(access(), value, near, from_middle(offset)),
            Spill::Near(offset) => _ = self.f.ins().store(access(), value, near, from_middle(offset)),
            Spill::Far => self.save(Scratch::Node(id), value),
        }
    }

    fn reload(&mut self, id: NodeId) -> Value {
        let (near, width) = (self.bases[Base::Near as usize], self.generator.model.nodes[id.index()].width);
        match self.generator.spills[id.index()] {
            Spill::Near(offset) if width == 1 => self.f.ins().uload8(I64, access(), near, from_middle(offset)),
            Spill::Near(offset) => self.f.ins().load(I64, access(), near, from_middle(offset)),
            _ => self.restore(Scratch::Node(id)),
        }
    }

    fn save(&mut self, user: Scratch, value: Value) {
        let offset = self.generator.scratch(user);
        self.store(Base::Local, offset, value);
    }

    fn restore(&mut self, user: Scratch) -> Value {
        let offset = self.generator.scratch(user);
        self.load(Base::Local, offset)
    }

    fn load(&mut self, base: Base, offset: usize) -> Value {
        self.f.ins().load(I64, access(), self.bases[base as usize], offset as i32)
    }

    fn store(&mut self, base: Base, offset: usize, value: Value) {
        self.f.ins().store(access(), value, self.bases[base as usize], offset as i32);
    }
}

fn from_middle(offset: usize) -> i32 {
    offset as i32 - NEAR_BYTES as i32 / 2
}

fn access() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}
