//! Generated code with its state: runs a cycle, and gives the state back.
#![allow(unsafe_code)]

use cranelift_jit::JITModule;
use cranelift_module::FuncId;
use weir_rtl::netlist::{NodeId, Op};

use super::Statistics;
use super::layout::{Layout, Place};
use super::live_ranges::NEAR_BYTES;
use super::regions::SteadyState;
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
    local_bytes: usize,
    pub bytes: usize,
}

impl Code {
    /// From a finalised module.
    pub fn new(module: JITModule, cycle: FuncId, local_bytes: usize, bytes: usize) -> Self {
        // SAFETY: it was declared with four pointer arguments in the host's C convention.
        let cycle = unsafe { std::mem::transmute::<*const u8, Cycle>(module.get_finalized_function(cycle)) };
        Self { module: Some(module), cycle, local_bytes, bytes }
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
    /// After the model's lines it has a history for each fast path.
    pub layout: Layout,
    pub code: Code,
    /// The model's, and after them any lookup tables.
    pub ring_buffers: Vec<u8>,
    /// That of each fast path.
    pub steady_states: Vec<SteadyState>,
    pub statistics: Statistics,
}

pub(crate) struct NativeCircuit {
    /// Its cells are those from before the first edge.
    pub(super) model: Model,
    program: Program,
    /// The near block and then the local block, so that one pointer serves both.
    blocks: Vec<u8>,
    rotating: Vec<u64>,
    /// The base of the rotating registers.
    position: usize,
}

impl NativeCircuit {
    pub(super) fn new(model: Model, program: Program) -> Self {
        let lines = Vec::from_iter((0..model.lines.len()).map(|line| model.line_output(line)));
        let blocks = [&[0; NEAR_BYTES], &model.ring_buffers[..]].concat();
        let mut native = Self { model, program, blocks, rotating: Vec::new(), position: 0 };
        native.load(&lines);
        native
    }

    /// Goes on with other code for the same model.
    pub(super) fn replace(&mut self, program: Program) {
        let lines = Vec::from_iter((0..self.model.lines.len()).map(|line| self.line(line)));
        self.program = program;
        self.load(&lines);
    }

    /// Keeps the ring buffers, and gives the lines these values. No fast path has run.
    fn load(&mut self, lines: &[u64]) {
        let Program { layout, code, ring_buffers, .. } = &self.program;
        let kept = self.model.ring_buffers.len();
        self.blocks.truncate(NEAR_BYTES + kept);
        self.blocks.extend(&ring_buffers[kept..]);
        self.blocks.resize(NEAR_BYTES + code.local_bytes, 0);
        (self.rotating, self.position) = (vec![0; ROTATIONS + layout.rotating_words], ROTATIONS);
        for (place, &value) in layout.places.iter().zip(lines.iter().chain(std::iter::repeat(&u64::MAX))) {
            match *place {
                Place::Fixed(offset) => FIXED.write(&mut self.blocks[NEAR_BYTES..], offset as u64, value),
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
        let local = self.blocks.as_mut_ptr().wrapping_add(NEAR_BYTES / 2);
        let rotating = self.rotating[self.position..].as_mut_ptr();
        // SAFETY: the code reaches these blocks at offsets from the layouts that sized them, and the rotating
        // registers have room from either base. Addresses have just the bits of their memory's depth, and pointers wrap
        // within their ring buffer.
        unsafe { (self.program.code.cycle)(local, rotating, inputs.as_ptr(), outputs.as_mut_ptr()) };
        self.blocks[NEAR_BYTES + ALARM.record] != 0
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

    /// The operations that fast paths saved on the last edge.
    pub(super) fn last_gain(&self) -> usize {
        let paths = (self.model.lines.len()..).zip(&self.program.steady_states);
        paths.filter(|&(history, _)| self.line(history) & 1 == 0).map(|(_, state)| state.gain).sum()
    }

    /// The same over all the samples of their profile.
    pub(super) fn profiled_gain(&self) -> usize {
        self.program.steady_states.iter().map(|state| state.gain * state.samples.count()).sum()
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
                Some(array.read(&self.blocks[NEAR_BYTES..], value(address)))
            }
            _ => None,
        }
    }

    fn line(&self, line: usize) -> u64 {
        match self.program.layout.places[line] {
            Place::Fixed(offset) => FIXED.read(&self.blocks[NEAR_BYTES..], offset as u64),
            Place::Rotating(word) => self.rotating[self.position + word],
        }
    }
}
