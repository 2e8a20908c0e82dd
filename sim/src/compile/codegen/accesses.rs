//! The loads and stores of generated code: words of RAMs, spilled values and scratch words.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use cranelift_frontend::FunctionBuilder;
use weir_rtl::netlist::NodeId;

use super::{Base, Generator, Scratch, Writer};
use crate::compile::live_ranges::{NEAR_BYTES, Spill, Temporary};
use crate::memories::Array;
use crate::model::Storage;

impl Generator<'_> {
    /// A RAM's words, counted from the local pointer if it is a ring buffer, and otherwise from address 0.
    fn array(&self, ram: usize) -> Array {
        match self.model.rams[ram].storage {
            Storage::Memory(memory) => self.arrays[memory],
            Storage::RingBuffer(array) => Array { record: self.start(Base::Local) + array.record, ..array },
        }
    }

    /// The words of a record share a pointer to its middle, and so have short offsets. This is that pointer for address 0.
    pub(super) fn record(&self, ram: usize) -> Option<usize> {
        let array = self.array(ram);
        let is_direct = array.stride == array.word_bytes && i32::try_from(array.record + array.offset).is_ok();
        (!is_direct).then_some(array.record + array.offset / NEAR_BYTES * NEAR_BYTES + NEAR_BYTES / 2)
    }

    /// How far past its pointer a block starts.
    fn start(&self, base: Base) -> usize {
        match base {
            Base::Local => NEAR_BYTES / 2,
            Base::Rotating if !self.is_past_edge => 8,
            _ => 0,
        }
    }
}

impl Writer<'_, '_, '_> {
    /// A word of a RAM, as a pointer, an offset from it and a size in bytes.
    fn word_of(&mut self, ram: usize, id: NodeId, address: Value) -> (Value, i32, usize) {
        let array = self.generator.array(ram);
        let base = self.generator.model.rams[ram].memory().is_none().then(|| self.base(Base::Local));
        let scaled = |f: &mut FunctionBuilder| {
            let bytes = match array.stride {
                1 => address,
                stride if stride.is_power_of_two() => f.ins().ishl_imm_u(address, i64::from(stride.ilog2())),
                stride => f.ins().imul_imm_u(address, stride as i64),
            };
            base.map_or(bytes, |base| f.ins().iadd(base, bytes))
        };
        let Some(middle) = self.generator.record(ram) else {
            return (scaled(self.f), (array.record + array.offset) as i32, array.word_bytes);
        };
        let pointer = self.hold(Temporary::Pointer(middle, id), |this| {
            let start = scaled(this.f);
            // Cranelift would fold an addition back into each long offset.
            let negative = this.f.ins().iconst(I64, -(middle as i64));
            this.f.ins().isub(start, negative)
        });
        (pointer, from_middle(array.offset % NEAR_BYTES), array.word_bytes)
    }

    pub(super) fn read(&mut self, ram: usize, id: NodeId, address: Value) -> Value {
        let (pointer, offset, bytes) = self.word_of(ram, id, address);
        let ins = self.f.ins();
        match bytes {
            1 => ins.uload8(I64, access(), pointer, offset),
            2 => ins.uload16(I64, access(), pointer, offset),
            4 => ins.uload32(access(), pointer, offset),
            _ => ins.load(I64, access(), pointer, offset),
        }
    }

    pub(super) fn write(&mut self, ram: usize, id: NodeId, address: Value, data: Value) {
        let (pointer, offset, bytes) = self.word_of(ram, id, address);
        let ins = self.f.ins();
        match bytes {
            1 => ins.istore8(access(), data, pointer, offset),
            2 => ins.istore16(access(), data, pointer, offset),
            4 => ins.istore32(access(), data, pointer, offset),
            _ => ins.store(access(), data, pointer, offset),
        };
    }

    pub(super) fn set_flag(&mut self, flag: usize, value: i64) {
        let value = self.f.ins().iconst(I64, value);
        self.save(Scratch::Flag(flag), value);
    }

    pub(super) fn spill(&mut self, id: NodeId, value: Value) {
        let (near, width) = (self.base(Base::Local), self.generator.model.nodes[id.index()].width);
        match self.generator.spills[id.index()] {
            Spill::Nowhere => {}
            Spill::Near(offset) if width == 1 => _ = self.f.ins().istore8(access(), value, near, from_middle(offset)),
            Spill::Near(offset) => _ = self.f.ins().store(access(), value, near, from_middle(offset)),
            Spill::Far => self.save(Scratch::Node(id), value),
        }
    }

    pub(super) fn reload(&mut self, id: NodeId) -> Value {
        let (near, width) = (self.base(Base::Local), self.generator.model.nodes[id.index()].width);
        match self.generator.spills[id.index()] {
            Spill::Near(offset) if width == 1 => self.f.ins().uload8(I64, access(), near, from_middle(offset)),
            Spill::Near(offset) => self.f.ins().load(I64, access(), near, from_middle(offset)),
            _ => self.restore(Scratch::Node(id)),
        }
    }

    pub(super) fn save(&mut self, user: Scratch, value: Value) {
        let offset = self.generator.scratch(user);
        self.store(Base::Local, offset, value);
    }

    pub(super) fn restore(&mut self, user: Scratch) -> Value {
        let offset = self.generator.scratch(user);
        self.load(Base::Local, offset)
    }

    pub(super) fn load(&mut self, base: Base, offset: usize) -> Value {
        let (pointer, offset) = (self.base(base), self.generator.start(base) + offset);
        self.f.ins().load(I64, access(), pointer, offset as i32)
    }

    pub(super) fn store(&mut self, base: Base, offset: usize, value: Value) {
        let (pointer, offset) = (self.base(base), self.generator.start(base) + offset);
        self.f.ins().store(access(), value, pointer, offset as i32);
    }

    /// The ports are used too seldom to keep a register each.
    fn base(&mut self, base: Base) -> Value {
        match base {
            Base::Local | Base::Rotating => self.arguments.words[base as usize],
            Base::Inputs => self.arguments.reload(self.f, base as usize),
            Base::Outputs => self.hold(Temporary::Outputs, |this| this.arguments.reload(this.f, base as usize)),
        }
    }
}

fn from_middle(offset: usize) -> i32 {
    offset as i32 - NEAR_BYTES as i32 / 2
}

fn access() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}
