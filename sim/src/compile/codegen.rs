//! Turns steps into machine code with Cranelift.
//!
//! A value stays in a processor register for only a few steps; later readers load it from a scratch word. That and
//! short functions keep the register allocator's work in proportion to the design, with no optimiser needed.

use std::ops::Range;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use rustc_hash::FxHashMap;
use weir_rtl::netlist::{NodeId, Op};

use super::blocks::{Update, is_leaf};
use super::layout::{Layout, Place};
use super::machine::{Code, Division, cached_division};
use super::operations;
use super::schedule::{Step, depths};
use crate::design::{Design, Home, Source};
use crate::memories::{Array, Memories};
use crate::{Error, Result};

/// A function ends at the first step outside all conditions after this many.
const FUNCTION_STEPS: usize = 1024;
/// For how many steps a value stays in a register: once computed, and after each use.
const COMPUTED_LIFE: usize = 32;
const USED_LIFE: usize = 6;

/// The arguments of every function, as [`super::machine`] passes them.
#[derive(Clone, Copy)]
enum Base {
    Local,
    Window,
    Memories,
    /// The inputs for the edge, and the outputs after it.
    Ports,
}

/// The users of scratch space.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scratch {
    Node(NodeId),
    Flag(usize),
    Division([NodeId; 3]),
}

pub(super) fn generate(
    design: &Design,
    layout: &Layout,
    memories: &Memories,
    edge: &[Step],
    outputs: &[Step],
) -> Result<Code> {
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    let flags = [("opt_level", "none"), ("enable_verifier", verify), ("unwind_info", "false")];
    let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).map_err(failed)?);
    let mut generator = Generator {
        design,
        layout,
        memories,
        scratch: FxHashMap::default(),
        local_bytes: layout.local_bytes,
        code_bytes: 0,
        module,
    };
    let (edge, outputs) = (generator.functions(edge)?, generator.functions(outputs)?);
    let Generator { mut module, local_bytes, code_bytes, .. } = generator;
    if local_bytes.max(memories.bytes.len()).max(layout.window_words * 8) > i32::MAX as usize {
        return Err(failed("its state must be under 2 GiB"));
    }
    module.finalize_definitions().map_err(failed)?;
    Ok(Code::new(module, &edge, &outputs, local_bytes, code_bytes))
}

fn failed(cause: impl ToString) -> Error {
    Error::Codegen(cause.to_string())
}

/// How a list of steps is cut into functions, and how long its values last.
struct Lifetimes {
    functions: Vec<Range<usize>>,
    /// For each step, the end of the innermost condition or function around it.
    scope_ends: Vec<usize>,
    /// For each step, whether what it computes is read after it has left its register.
    saved: Vec<bool>,
}

impl Lifetimes {
    fn new(design: &Design, steps: &[Step]) -> Self {
        let (mut functions, mut start) = (Vec::new(), 0);
        for (index, depth) in depths(steps).enumerate() {
            if depth == 0 && index - start >= FUNCTION_STEPS && !matches!(steps[index], Step::End) {
                functions.push(std::mem::replace(&mut start, index)..index);
            }
        }
        functions.extend((start < steps.len()).then_some(start..steps.len()));

        let mut scope_ends = vec![0; steps.len()];
        for function in &functions {
            let mut ends = vec![function.end];
            for index in function.clone().rev() {
                match steps[index] {
                    Step::End => ends.push(index),
                    Step::If(_) | Step::IfRaised(_) => ends.truncate(ends.len() - 1),
                    _ => {}
                }
                scope_ends[index] = ends[ends.len() - 1];
            }
        }

        let mut lifetimes = Self { functions, scope_ends, saved: vec![false; steps.len()] };
        let mut computed_at = vec![0; design.nodes.len()];
        for (index, &step) in steps.iter().enumerate() {
            let reads = match step {
                Step::Compute(id) => {
                    computed_at[id.index()] = index;
                    design.op(id).operands().collect()
                }
                Step::Store(update) | Step::Stage(update) => update.operands(design),
                Step::If(condition) => vec![condition.bit],
                _ => Vec::new(),
            };
            for id in reads.into_iter().filter(|&id| !is_leaf(design.op(id))) {
                let source = computed_at[id.index()];
                lifetimes.saved[source] |= index >= lifetimes.expiry(source, COMPUTED_LIFE);
            }
        }
        lifetimes
    }

    /// The first step that may no longer use a value from this one.
    fn expiry(&self, step: usize, life: usize) -> usize {
        self.scope_ends[step].min(step + life)
    }
}

struct Generator<'a> {
    design: &'a Design,
    layout: &'a Layout,
    memories: &'a Memories,
    /// Offsets in the local block.
    scratch: FxHashMap<Scratch, usize>,
    local_bytes: usize,
    code_bytes: usize,
    module: JITModule,
}

impl Generator<'_> {
    fn functions(&mut self, steps: &[Step]) -> Result<Vec<FuncId>> {
        let lifetimes = Lifetimes::new(self.design, steps);
        let (mut context, mut builder_context) = (self.module.make_context(), FunctionBuilderContext::new());
        let (target, mut functions) = (self.module.target_config(), Vec::new());
        for range in lifetimes.functions.clone() {
            context.func.signature = self.signature(4);
            let mut f = FunctionBuilder::new(&mut context.func, &mut builder_context);
            let entry = f.create_block();
            f.append_block_params_for_function_params(entry);
            f.switch_to_block(entry);
            let bases = f.block_params(entry).to_vec();
            let (values, joins) = (FxHashMap::default(), Vec::new());
            let mut writer = Writer { generator: self, lifetimes: &lifetimes, f, bases, values, joins, now: 0 };
            for index in range {
                writer.now = index;
                writer.step(steps[index]);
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
    lifetimes: &'a Lifetimes,
    f: FunctionBuilder<'a>,
    bases: Vec<Value>,
    /// The nodes in registers, each with the step that made it and its expiry.
    values: FxHashMap<NodeId, (Value, usize, usize)>,
    /// Where each open condition ends.
    joins: Vec<ir::Block>,
    now: usize,
}

impl Writer<'_, '_> {
    fn step(&mut self, step: Step) {
        let design = self.generator.design;
        match step {
            Step::Compute(id) => {
                let node = design.nodes[id.index()];
                let operands: Vec<_> = node.op.operands().map(|operand| self.value(operand)).collect();
                let value = match node.op {
                    Op::Read { memory, .. } => self.read(memory as usize, operands[0]),
                    _ => operations::pure(&mut self.f, design, node, &operands),
                };
                self.values.insert(id, (value, self.now, self.lifetimes.expiry(self.now, COMPUTED_LIFE)));
                if self.lifetimes.saved[self.now] {
                    self.save(Scratch::Node(id), value);
                }
            }
            Step::Store(update) => {
                let operands: Vec<_> = update.operands(design).into_iter().map(|id| self.value(id)).collect();
                self.update(update, &operands);
            }
            Step::If(condition) => {
                let bit = self.value(condition.bit);
                self.branch(bit, condition.set);
            }
            Step::End => {
                let join = self.joins.pop().expect("every end has its condition");
                self.f.ins().jump(join, &[]);
                self.f.switch_to_block(join);
            }
            Step::Stage(update) => {
                for id in update.operands(design) {
                    let value = self.value(id);
                    self.save(Scratch::Node(id), value);
                }
            }
            Step::Raise(flag) => self.set_flag(flag, 1),
            Step::IfRaised(flag) => {
                let raised = self.restore(Scratch::Flag(flag));
                self.branch(raised, true);
                self.set_flag(flag, 0);
            }
            Step::Commit(update) => {
                let operands = update.operands(design).into_iter().map(|id| self.restore(Scratch::Node(id)));
                let operands: Vec<_> = operands.collect();
                self.update(update, &operands);
            }
        }
    }

    fn value(&mut self, id: NodeId) -> Value {
        if let Some((value, made, expiry)) = self.values.get_mut(&id)
            && self.now < *expiry
        {
            *expiry = self.lifetimes.expiry(*made, self.now - *made + USED_LIFE).max(*expiry);
            return *value;
        }
        let node = self.generator.design.nodes[id.index()];
        let value = match node.op {
            Op::Const(constant) => return self.f.ins().iconst(I64, constant as i64),
            Op::Input { word, .. } => {
                let word = self.load(Base::Ports, word as usize * 8);
                operations::truncate(&mut self.f, word, node.width)
            }
            Op::Register(line) => match self.generator.layout.places[line as usize] {
                Place::Fixed(offset) => self.load(Base::Local, offset),
                Place::Window { word, .. } => self.load(Base::Window, word * 8),
            },
            _ => self.restore(Scratch::Node(id)),
        };
        self.values.insert(id, (value, self.now, self.lifetimes.expiry(self.now, USED_LIFE)));
        value
    }

    fn update(&mut self, update: Update, operands: &[Value]) {
        let design = self.generator.design;
        match update {
            Update::Line(index) => {
                let line = &design.lines[index];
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
                    Place::Window { word, .. } => self.store(Base::Window, (word - 1) * 8, value),
                }
            }
            Update::Ram(ram) => self.write(ram, operands[0], operands[1]),
            Update::Output(output) => self.store(Base::Ports, design.outputs[output].slot * 8, operands[0]),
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

    /// The pointer to which a RAM's offset is added, and its array.
    fn word_of(&mut self, ram: usize, address: Value) -> (Value, Array) {
        let (base, array) = match self.generator.design.rams[ram].home {
            Home::Memory(memory) => (Base::Memories, self.generator.memories.arrays[memory]),
            Home::Frames(array) => (Base::Local, array),
        };
        let shift = i64::from(array.stride.ilog2());
        let bytes = if shift == 0 { address } else { self.f.ins().ishl_imm_u(address, shift) };
        (self.f.ins().iadd(self.bases[base as usize], bytes), array)
    }

    fn read(&mut self, ram: usize, address: Value) -> Value {
        let (pointer, array) = self.word_of(ram, address);
        let (ins, offset) = (self.f.ins(), array.offset as i32);
        match array.word_bytes {
            1 => ins.uload8(I64, access(), pointer, offset),
            2 => ins.uload16(I64, access(), pointer, offset),
            4 => ins.uload32(access(), pointer, offset),
            _ => ins.load(I64, access(), pointer, offset),
        }
    }

    fn write(&mut self, ram: usize, address: Value, data: Value) {
        let (pointer, array) = self.word_of(ram, address);
        let (ins, offset) = (self.f.ins(), array.offset as i32);
        match array.word_bytes {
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

fn access() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}
