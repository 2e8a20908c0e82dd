//! The loads and stores of generated code: words of RAMs, spilled values and scratch words.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use weir_rtl::netlist::NodeId;

use super::{Base, Generator, Scratch, Writer};
use crate::compile::live_ranges::{NEAR_BYTES, Spill, Temporary};
use crate::compile::operations;
use crate::memories::Array;
use crate::model::Storage;

impl Generator<'_> {
    /// A RAM's words, and how far the first lies from [`Base::Local`] if an instruction can reach that far.
    fn array(&self, ram: usize) -> (Array, Option<i32>) {
        let array = match self.model.rams[ram].storage {
            Storage::Memory(memory) => self.arrays[memory],
            Storage::RingBuffer(array) => {
                Array { record: self.local + self.start(Base::Local) + array.record, ..array }
            }
        };
        (array, i32::try_from((array.record + array.offset).wrapping_sub(self.local) as isize).ok())
    }

    /// The bytes by which a RAM's address is scaled, unless an instruction can do that by itself.
    pub(super) fn stride(&self, ram: usize) -> Option<usize> {
        Some(self.array(ram).0.stride).filter(|stride| ![1, 2, 4, 8].contains(stride))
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
        let (array, near) = self.generator.array(ram);
        let index = match self.generator.stride(ram) {
            Some(by) => self.hold(Temporary::Scaled(id, by), |this| this.f.ins().imul_imm_u(address, by as i64)),
            None if array.stride == 1 => address,
            None => self.f.ins().ishl_imm_u(address, i64::from(array.stride.ilog2())),
        };
        let base = match near {
            Some(_) => self.base(Base::Local),
            None => self.f.ins().iconst(I64, (array.record + array.offset) as i64),
        };
        (self.f.ins().iadd(base, index), near.unwrap_or(0), array.word_bytes)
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
        let word = operations::narrow(self.f, data, bytes);
        self.f.ins().store(access(), word, pointer, offset);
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

    fn base(&mut self, base: Base) -> Value {
        match base {
            Base::Inputs => self.hold(Temporary::Inputs, |this| this.arguments.get(this.f, base)),
            Base::Outputs => self.hold(Temporary::Outputs, |this| this.arguments.get(this.f, base)),
            _ => self.arguments.get(self.f, base),
        }
    }
}

fn from_middle(offset: usize) -> i32 {
    offset as i32 - NEAR_BYTES as i32 / 2
}

fn access() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}
