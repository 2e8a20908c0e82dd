//! Circuits whose memories are larger than the host's.

use std::sync::Arc;

use memmap2::MmapOptions;
use weir_rtl::netlist::Netlist;
use weir_sim::{Circuit, Error, Simulator};

use crate::builder::NetlistBuilder;
use crate::lockstep::Lockstep;
use crate::random::{self, HELD};

/// Two memories of 64-bit words. `state` shows what each held at the last address, from before that cycle's write.
fn memories(address_bits: u32) -> Arc<Netlist> {
    let mut builder = NetlistBuilder::new();
    let [write, address, first, second] = builder.input("data", [1, address_bits, 64, 64]);
    let words = [first, second].map(|data| {
        let memory = builder.memory(write, address, data);
        let word = builder.read(memory, address);
        builder.stage(None, word)
    });
    builder.output("state", &words);
    builder.finish()
}

#[test]
fn memories_of_a_terabyte_take_only_what_is_written() {
    let mut simulator = Simulator::new(memories(36)).unwrap();
    let mut cycle = |inputs: [u64; 4]| {
        simulator.inputs()[1..].copy_from_slice(&inputs);
        simulator.step().unwrap();
        (simulator.outputs().to_vec(), simulator.statistics().is_some())
    };
    let last = (1 << 36) - 1;
    cycle([1, last, 3, 4]);
    assert_eq!(cycle([0, last, 0, 0]), (vec![3, 4], false));

    simulator.compile_after(0);
    simulator.hold(&["aresetn"]).unwrap();
    let seen = [[0, 0, 0, 0], [1, last, 5, 6], [0, last, 0, 0]].map(|inputs| {
        simulator.inputs()[1..].copy_from_slice(&inputs);
        simulator.step().unwrap();
        assert!(simulator.statistics().is_some());
        simulator.outputs().to_vec()
    });
    assert_eq!(seen, [[0, 0], [3, 4], [5, 6]]);
}

#[test]
fn code_runs_when_the_free_address_space_lies_on_both_sides_of_large_memories() {
    const GAP_BYTES: usize = 8 << 10;
    let netlist = random::netlist(0, 16_000, true);
    let mut run = Lockstep::new(Simulator::new(netlist.clone()).unwrap(), &netlist, 0);
    run.configure();
    run.circuit.compile_after(0);
    run.circuit.hold(&HELD).unwrap();

    // Linux maps from the top down. This leaves one gap above the large mapping, too small for all the code.
    let map = |bytes: usize| MmapOptions::new().len(bytes).no_reserve_swap().map_anon().unwrap();
    let (gap, large) = (map(GAP_BYTES), map(4 << 30));
    let plugs = (0..1 << 15).map(|_| map(gap.len())).take_while(|plug| plug.as_ptr() > large.as_ptr());
    let _plugs = Vec::from_iter(plugs);
    drop(gap);
    run.run(1);
    let statistics = run.circuit.statistics().unwrap();
    // Enough for several functions, which call each other.
    assert!(statistics.instructions > 20_000, "{statistics:?}");
    run.run(20);
}

#[test]
fn memories_beyond_the_address_space_are_refused_with_their_size() {
    let Err(Error::OutOfMemory(error)) = Simulator::new(memories(58)) else { panic!("it must be refused") };
    assert_eq!(error.bytes >> 30, (2 * 8) << (58 - 30));
}
