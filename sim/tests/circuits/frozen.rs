//! Frozen circuits.

use std::sync::Arc;

use weir_rtl::netlist::Netlist;
use weir_sim::{Circuit, Error, Simulator};

use crate::lockstep::Lockstep;
use crate::random::{self, HELD};

/// A random circuit, stopped some cycles after its configuration, and its frozen form.
pub fn freeze(netlist: &Arc<Netlist>, seed: u64) -> (Simulator, Arc<Netlist>) {
    let mut run = Lockstep::new(Simulator::new(netlist.clone()).unwrap(), netlist, seed);
    run.configure();
    run.circuit.compile_after(5);
    run.circuit.hold(&HELD).unwrap();
    run.run(seed as usize % 9);
    let frozen = run.circuit.frozen(&["state"]).unwrap();
    (run.circuit, Arc::new(frozen))
}

/// The outputs of 40 cycles of random data.
fn respond(circuit: &mut Simulator, seed: u64) -> Vec<Vec<u64>> {
    let (data, state) = (circuit.ports().input("data").unwrap(), circuit.ports().output("state").unwrap());
    let mut rng = fastrand::Rng::with_seed(seed);
    circuit.inputs()[0] = 1;
    let cycle = |_| {
        let outputs = circuit.outputs()[state.clone()].to_vec();
        circuit.inputs()[data.clone()].fill_with(|| random::word(&mut rng));
        circuit.step().unwrap();
        outputs
    };
    (0..40).map(cycle).collect()
}

#[test]
fn a_frozen_circuit_goes_on_as_the_original_does_and_its_reset_brings_it_back() {
    let mut resets = 0;
    for seed in 0..150 {
        let (mut original, netlist) = freeze(&random::netlist(seed, 4 + seed as usize % 20, false), seed);
        let names: Vec<_> = netlist.inputs.iter().chain(&netlist.outputs).map(|port| &port.name).collect();
        assert_eq!(names, ["aresetn", "data", "state"]);
        let (mut frozen, expected) = (Simulator::new(netlist.clone()).unwrap(), respond(&mut original, seed));
        assert_eq!(respond(&mut frozen, seed), expected, "seed {seed}");
        if netlist.memories.is_empty() {
            frozen.inputs()[0] = 0;
            frozen.step().unwrap();
            assert_eq!(respond(&mut frozen, seed), expected, "seed {seed}, after a reset");
            resets += 1;
        }
    }
    assert!(resets > 20);
}

#[test]
fn freezing_needs_an_inactive_reset_and_real_outputs() {
    let mut simulator = Simulator::new(random::netlist(0, 5, false)).unwrap();
    simulator.hold(&HELD).unwrap();
    assert!(matches!(simulator.frozen(&["state"]), Err(Error::ResetNotHeld)));
    simulator.release();
    simulator.inputs()[0] = 1;
    assert!(matches!(simulator.frozen(&["state"]), Err(Error::ResetNotHeld)));
    simulator.hold(&HELD).unwrap();
    assert!(matches!(simulator.frozen(&["data"]), Err(Error::NoSuchPort { .. })));
}
