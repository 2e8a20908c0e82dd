//! Generated code with its state: runs a cycle, and gives the state back.
#![allow(unsafe_code)]

use cranelift_jit::JITModule;
use cranelift_module::FuncId;
use memmap2::MmapMut;
use weir_rtl::netlist::{NodeId, Op};

use super::Statistics;
use super::fast_paths::FastPath;
use super::layout::{Layout, Place};
use super::live_ranges::NEAR_BYTES;
use crate::memories::{Array, Memories};
use crate::model::{ALARM, Model, Storage};

/// The edges for which the rotating registers can move down before they are copied back up.
const ROTATIONS: usize = 1024;
/// The fixed words of the local block, addressed in bytes.
const FIXED: Array = Array { record: 0, offset: 0, word_bytes: 8, stride: 1 };

type Cycle = unsafe extern "C" fn(local: *mut u8, rotating: *mut u64, inputs: *const u64, outputs: *mut u64);

pub(super) struct Code {
    /// Owns the functions' memory until the drop.
    module: Option<JITModule>,
    cycle: Cycle,
    /// The near block and then the local block, so that one pointer serves both. The code relies on their address.
    blocks: MmapMut,
    pub bytes: usize,
}

impl Code {
    /// From a finalised module.
    pub fn new(module: JITModule, cycle: FuncId, blocks: MmapMut, bytes: usize) -> Self {
        // SAFETY: it was declared with four pointer arguments in the host's C convention.
        let cycle = unsafe { std::mem::transmute::<*const u8, Cycle>(module.get_finalized_function(cycle)) };
        Self { module: Some(module), cycle, blocks, bytes }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: the only pointer to a function goes with `self`.
            unsafe { module.free_memory() }
        }
    }
}

pub(super) struct Program {
    /// After the model's lines it has the histories of the fast paths.
    pub layout: Layout,
    pub code: Code,
    /// The model's, and after them any lookup tables.
    pub ring_buffers: Vec<u8>,
    pub fast_paths: Vec<FastPath>,
    pub statistics: Statistics,
}

pub(crate) struct NativeCircuit {
    /// Its cells are those from before the first edge.
    pub(super) model: Model,
    program: Program,
    rotating: Vec<u64>,
    /// The base of the rotating registers.
    position: usize,
}

impl NativeCircuit {
    pub(super) fn new(model: Model, program: Program) -> Self {
        let lines = Vec::from_iter((0..model.lines.len()).map(|line| model.line_output(line)));
        let kept = model.ring_buffers.clone();
        let mut native = Self { model, program, rotating: Vec::new(), position: 0 };
        native.load(&lines, &kept);
        native
    }

    /// Goes on with other code for the same model.
    pub(super) fn replace(&mut self, program: Program) {
        let lines = Vec::from_iter((0..self.model.lines.len()).map(|line| self.line(line)));
        let old = std::mem::replace(&mut self.program, program);
        self.load(&lines, &old.code.blocks[NEAR_BYTES..][..self.model.ring_buffers.len()]);
    }

    /// Gives the lines these values, and the model's own ring buffers these bytes. No fast path has run.
    fn load(&mut self, lines: &[u64], kept: &[u8]) {
        let Program { layout, code, ring_buffers, .. } = &mut self.program;
        let local = &mut code.blocks[NEAR_BYTES..];
        local[..ring_buffers.len()].copy_from_slice(ring_buffers);
        local[..kept.len()].copy_from_slice(kept);
        (self.rotating, self.position) = (vec![0; ROTATIONS + layout.rotating_words], ROTATIONS);
        for (place, &value) in layout.places.iter().zip(lines.iter().chain(std::iter::repeat(&u64::MAX))) {
            match *place {
                Place::Fixed(offset) => FIXED.write(local, offset as u64, value),
                Place::Rotating(word) => self.rotating[ROTATIONS + word] = value,
            }
        }
    }

    pub fn statistics(&self) -> Statistics {
        self.program.statistics
    }

    /// One edge. The ports and the memories must be those of the circuit that was compiled: the code has the latter's
    /// addresses. Tells whether a rare flag is now set.
    #[inline]
    pub fn step(&mut self, inputs: &[u64], outputs: &mut [u64], _memories: &mut Memories) -> bool {
        if self.position == 0 {
            self.rotating.copy_within(..self.program.layout.rotating_words, ROTATIONS);
            self.position = ROTATIONS;
        }
        self.position -= 1;
        let local = self.program.code.blocks.as_mut_ptr().wrapping_add(NEAR_BYTES / 2);
        let rotating = self.rotating[self.position..].as_mut_ptr();
        // SAFETY: the code reaches these blocks at offsets from the layouts that sized them, and the rotating
        // registers have room from either base. Addresses have just the bits of their memory's depth, and pointers wrap
        // within their ring buffer.
        unsafe { (self.program.code.cycle)(local, rotating, inputs.as_ptr(), outputs.as_mut_ptr()) };
        self.program.code.blocks[NEAR_BYTES + ALARM.record] != 0
    }

    /// The present value of each of the interpreter's cells that the code keeps up to date.
    pub fn cells(&self) -> impl Iterator<Item = (usize, u64)> {
        self.model.kept.iter().map(|&(cell, node)| (cell, self.value(node)))
    }

    /// The value of every node before the next edge.
    pub(super) fn values(&self, inputs: &[u64], memories: &Memories) -> Vec<u64> {
        let mut values = Vec::<u64>::with_capacity(self.model.nodes.len());
        for &node in &self.model.nodes {
            let state = self.state(node.op, |address| values[address.index()]);
            values.push(state.unwrap_or_else(|| self.model.evaluate(node, &values, inputs, memories)));
        }
        values
    }

    /// The instructions that fast paths saved on the last edge.
    pub(super) fn last_gain(&self) -> usize {
        let has_run = |path: &&FastPath| path.bit(0).is_some_and(|bit| self.line(path.history) & bit == 0);
        self.program.fast_paths.iter().filter(has_run).map(|path| path.state.gain).sum()
    }

    /// The same over all the samples of their profile.
    pub(super) fn profiled_gain(&self) -> usize {
        self.program.fast_paths.iter().map(|path| path.state.gain * path.state.samples.count()).sum()
    }

    fn value(&self, id: NodeId) -> u64 {
        self.state(self.model.op(id), |address| self.value(address)).expect("a cell is in a line or a ring buffer")
    }

    /// What an operation reads, if that is kept here.
    fn state(&self, op: Op, value: impl Fn(NodeId) -> u64) -> Option<u64> {
        match op {
            Op::Register(line) => Some(self.line(line as usize)),
            Op::Read { memory, address }
                if let Storage::RingBuffer(array) = self.model.rams[memory as usize].storage =>
            {
                Some(array.read(&self.program.code.blocks[NEAR_BYTES..], value(address)))
            }
            _ => None,
        }
    }

    #[inline]
    fn line(&self, line: usize) -> u64 {
        match self.program.layout.places[line] {
            Place::Fixed(offset) => FIXED.read(&self.program.code.blocks[NEAR_BYTES..], offset as u64),
            Place::Rotating(word) => self.rotating[self.position + word],
        }
    }
}
