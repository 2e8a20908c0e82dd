//! The loads and stores of generated code: words of RAMs, spilled values and scratch words.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use cranelift_frontend::FunctionBuilder;
use weir_rtl::netlist::NodeId;

use super::{Base, Scratch, Writer};
use crate::compile::live_ranges::{NEAR_BYTES, Spill};
use crate::memories::Array;
use crate::model::Storage;

/// For how many instructions a pointer to a record stays in a register.
const POINTER_RANGE: usize = 128;

impl Writer<'_, '_, '_> {
    /// A word of a RAM, as a pointer, an offset from it and a size in bytes. The words of a record share the pointer,
    /// and so have short offsets.
    fn word_of(&mut self, ram: usize, id: NodeId, address: Value) -> (Value, i32, usize) {
        let (base, array) = match self.generator.model.rams[ram].storage {
            Storage::Memory(memory) => (None, self.generator.arrays[memory]),
            Storage::RingBuffer(array) => {
                (Some(self.bases[Base::Local as usize]), Array { record: Base::Local.start() + array.record, ..array })
            }
        };
        let scaled = |f: &mut FunctionBuilder| {
            let shift = i64::from(array.stride.ilog2());
            let bytes = if shift == 0 { address } else { f.ins().ishl_imm_u(address, shift) };
            base.map_or(bytes, |base| f.ins().iadd(base, bytes))
        };
        if let Ok(offset) = i32::try_from(array.record + array.offset)
            && array.stride == array.word_bytes
        {
            return (scaled(self.f), offset, array.word_bytes);
        }
        let middle = array.record + array.offset / NEAR_BYTES * NEAR_BYTES + NEAR_BYTES / 2;
        let known = self.pointers.get(&(middle, id)).filter(|&&(_, end)| self.now < end);
        let pointer = known.map(|&(pointer, _)| pointer).unwrap_or_else(|| {
            let start = scaled(self.f);
            // Cranelift would fold an addition back into each long offset.
            let negative = self.f.ins().iconst(I64, -(middle as i64));
            let pointer = self.f.ins().isub(start, negative);
            self.pointers.insert((middle, id), (pointer, self.live_ranges.expiry(self.now, POINTER_RANGE)));
            pointer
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
        let (near, width) = (self.bases[Base::Local as usize], self.generator.model.nodes[id.index()].width);
        match self.generator.spills[id.index()] {
            Spill::Nowhere => {}
            Spill::Near(offset) if width == 1 => _ = self.f.ins().istore8(access(), value, near, from_middle(offset)),
            Spill::Near(offset) => _ = self.f.ins().store(access(), value, near, from_middle(offset)),
            Spill::Far => self.save(Scratch::Node(id), value),
        }
    }

    pub(super) fn reload(&mut self, id: NodeId) -> Value {
        let (near, width) = (self.bases[Base::Local as usize], self.generator.model.nodes[id.index()].width);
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
        self.f.ins().load(I64, access(), self.bases[base as usize], (base.start() + offset) as i32)
    }

    pub(super) fn store(&mut self, base: Base, offset: usize, value: Value) {
        self.f.ins().store(access(), value, self.bases[base as usize], (base.start() + offset) as i32);
    }
}

impl Base {
    /// How far past the pointer its block starts.
    fn start(self) -> usize {
        if self == Base::Local { NEAR_BYTES / 2 } else { 0 }
    }
}

fn from_middle(offset: usize) -> i32 {
    offset as i32 - NEAR_BYTES as i32 / 2
}

fn access() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}
