//! Generated code with its state: runs a cycle, and gives the state back.
#![allow(unsafe_code)]

use cranelift_jit::JITModule;
use cranelift_module::FuncId;
use weir_rtl::netlist::{NodeId, Op, divide};

use super::Statistics;
use super::layout::{Layout, Place};
use super::live_ranges::NEAR_BYTES;
use crate::memories::{Array, Memories};
use crate::model::{Model, Storage};

/// The edges for which the rotating registers can move down before they are copied back up.
const ROTATIONS: usize = 256;
/// The fixed words of the local block, addressed in bytes.
const FIXED: Array = Array { record: 0, offset: 0, word_bytes: 8, stride: 1 };

type Function =
    unsafe extern "C" fn(local: *mut u8, rotating: *mut u64, memories: *mut u8, ports: *mut u64, near: *mut u64);

pub(super) struct Code {
    /// Owns the functions' memory until the drop.
    module: Option<JITModule>,
    edge: Vec<Function>,
    outputs: Vec<Function>,
    local_bytes: usize,
    pub bytes: usize,
}

impl Code {
    /// From a finalised module.
    pub fn new(module: JITModule, edge: &[FuncId], outputs: &[FuncId], local_bytes: usize, bytes: usize) -> Self {
        // SAFETY: every function was declared with five pointer arguments in the host's C convention.
        let function = |&id| unsafe { std::mem::transmute::<*const u8, Function>(module.get_finalized_function(id)) };
        let (edge, outputs) = (edge.iter().map(function).collect(), outputs.iter().map(function).collect());
        Self { module: Some(module), edge, outputs, local_bytes, bytes }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: the only pointers to the functions go with `self`.
            unsafe { module.free_memory() }
        }
    }
}

/// A divider's last operands and results. All zeros is a true entry.
#[repr(C, packed)]
pub(super) struct Division {
    operands: [u64; 3],
    pub results: [u64; 2],
}

/// Called by generated code, once for the quotient and once for the remainder.
pub(super) extern "C" fn cached_division(last: &mut Division, high: u64, low: u64, divisor: u64, width: u64) {
    let operands = [high, low, divisor];
    if { last.operands } != operands {
        let results = match high {
            0 if divisor != 0 => [low / divisor, low % divisor],
            _ => divide(high, low, divisor, width as u32).into(),
        };
        *last = Division { operands, results };
    }
}

pub(crate) struct NativeCircuit {
    model: Model,
    layout: Layout,
    code: Code,
    local: Vec<u8>,
    near: [u64; NEAR_BYTES / 8],
    rotating: Vec<u64>,
    /// The base of the rotating registers.
    position: usize,
    pub statistics: Statistics,
}

impl NativeCircuit {
    pub(super) fn new(model: Model, layout: Layout, code: Code, statistics: Statistics) -> Self {
        let mut local = model.ring_buffers.clone();
        local.resize(code.local_bytes, 0);
        let mut rotating = vec![0; ROTATIONS + layout.rotating_words];
        for (line, place) in layout.places.iter().enumerate() {
            match *place {
                Place::Fixed(offset) => FIXED.write(&mut local, offset as u64, model.line_output(line)),
                Place::Rotating { word, .. } => rotating[ROTATIONS + word] = model.line_output(line),
            }
        }
        Self { model, layout, code, local, near: [0; _], rotating, position: ROTATIONS, statistics }
    }

    /// One edge. The ports and the memories must be those of the circuit that was compiled.
    #[inline]
    pub fn step(&mut self, inputs: &[u64], outputs: &mut [u64], memories: &mut Memories) {
        if self.position == 0 {
            self.rotating.copy_within(..self.layout.rotating_words, ROTATIONS);
            self.position = ROTATIONS;
        }
        self.position -= 1;
        let (local, memories) = (self.local.as_mut_ptr(), memories.bytes.as_mut_ptr());
        let rotating = self.rotating[self.position..].as_mut_ptr();
        let near = self.near.as_mut_ptr().wrapping_byte_add(NEAR_BYTES / 2);
        // SAFETY: the code reaches these blocks at offsets from the layouts that sized them, and the rotating
        // registers have room from either base. Addresses have just the bits of their memory's depth, and pointers wrap
        // within their ring buffer. The edge only reads the inputs.
        unsafe {
            self.code
                .edge
                .iter()
                .for_each(|run| run(local, rotating.add(1), memories, inputs.as_ptr().cast_mut(), near));
            self.code.outputs.iter().for_each(|run| run(local, rotating, memories, outputs.as_mut_ptr(), near));
        }
    }

    /// The present value of each of the interpreter's cells that the code keeps up to date.
    pub fn cells(&self) -> impl Iterator<Item = (usize, u64)> {
        self.model.kept.iter().map(|&(cell, node)| (cell, self.value(node)))
    }

    fn value(&self, id: NodeId) -> u64 {
        match self.model.op(id) {
            Op::Register(line) => match self.layout.places[line as usize] {
                Place::Fixed(offset) => FIXED.read(&self.local, offset as u64),
                Place::Rotating { word, .. } => self.rotating[self.position + word],
            },
            Op::Read { memory, address }
                if let Storage::RingBuffer(array) = self.model.rams[memory as usize].storage =>
            {
                array.read(&self.local, self.value(address))
            }
            op => unreachable!("{op:?} holds no cell"),
        }
    }
}
