//! A simulated board, as a processor reaches it.

use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use weir_bitstreams::register::Register;
use weir_boards::bus::Bus;
use weir_rtl::Design;
use weir_sim::{Circuit, Simulator};

use crate::memory::AxiMemory;

/// A manager on a circuit's `s_axil`.
#[derive(Clone)]
pub struct Lite(Arc<Mutex<Board>>);

pub struct Board {
    circuit: Simulator,
    pub cycles: u64,
    /// What a processor's access to a register takes beyond the port's own cycles.
    pub access_cycles: u64,
    pub memories: Vec<AxiMemory>,
}

impl Lite {
    pub fn boxed(design: Design) -> Box<Self> {
        let circuit = Simulator::new(Arc::new(design.into_netlist())).unwrap();
        let lite = Lite(Arc::new(Mutex::new(Board { circuit, cycles: 0, access_cycles: 0, memories: vec![] })));
        lite.step();
        lite.set(&[
            ("aresetn", 1),
            ("s_axil_bready", 1),
            ("s_axil_rready", 1),
            ("s_axil_wstrb", 15),
            ("m_axis_tready", 1),
        ]);
        Box::new(lite)
    }

    pub fn board(&self) -> MutexGuard<'_, Board> {
        self.0.lock().unwrap()
    }

    fn step(&self) {
        let Board { circuit, cycles, memories, .. } = &mut *self.board();
        memories.iter_mut().for_each(|memory| memory.serve(circuit, *cycles));
        circuit.step().unwrap();
        *cycles += 1;
    }

    fn travel(&self) {
        let cycles = self.board().access_cycles;
        (0..cycles).for_each(|_| self.step());
    }

    fn set(&self, inputs: &[(&str, u32)]) {
        inputs.iter().for_each(|&(name, value)| self.set_words(name, &[value.into()]));
    }

    fn set_words(&self, name: &str, words: &[u64]) {
        let circuit = &mut self.board().circuit;
        let slot = circuit.ports().input(name).unwrap().start;
        circuit.inputs()[slot..][..words.len()].copy_from_slice(words);
    }

    fn words(&self, name: &str) -> Vec<u64> {
        let circuit = &self.board().circuit;
        circuit.outputs()[circuit.ports().output(name).unwrap()].to_vec()
    }

    fn get(&self, name: &str) -> u32 {
        self.words(name)[0] as u32
    }

    /// Steps through the first cycle in which `flag` is set, and returns its `rdata`.
    fn pass(&self, flag: &str) -> u32 {
        let cycles = std::iter::repeat_with(|| {
            let data = (self.get(flag) == 1).then(|| self.get("s_axil_rdata"));
            self.step();
            data
        });
        cycles.take(4).flatten().next().expect(flag)
    }

    /// Sends a row as the board's own stream would. Returns the `tdest` and the first two words of each result.
    pub fn stream(&self, row: &[u64]) -> Vec<(u32, Vec<u64>)> {
        self.set_words("s_axis_tdata", row);
        self.set(&[("s_axis_tvalid", 1)]);
        self.pass("s_axis_tready");
        self.set(&[("s_axis_tvalid", 0)]);
        let cycle = |_| {
            self.step();
            (self.get("m_axis_tvalid") == 1)
                .then(|| (self.get("m_axis_tdest"), self.words("m_axis_tdata")[..2].to_vec()))
        };
        (0..100).filter_map(cycle).collect()
    }
}

impl Bus for Lite {
    fn read(&mut self, register: Register, count: usize) -> Result<Vec<u32>> {
        let read = |_| {
            self.travel();
            self.set(&[("s_axil_araddr", register.address()), ("s_axil_arvalid", 1)]);
            self.pass("s_axil_arready");
            self.set(&[("s_axil_arvalid", 0)]);
            self.pass("s_axil_rvalid")
        };
        Ok((0..count).map(read).collect())
    }

    fn write(&mut self, register: Register, values: &[u32]) -> Result<()> {
        for &value in values {
            self.travel();
            self.set(&[("s_axil_awaddr", register.address()), ("s_axil_wdata", value)]);
            self.set(&[("s_axil_awvalid", 1), ("s_axil_wvalid", 1)]);
            self.pass("s_axil_wready");
            self.set(&[("s_axil_awvalid", 0), ("s_axil_wvalid", 0)]);
            self.pass("s_axil_bvalid");
        }
        Ok(())
    }
}
