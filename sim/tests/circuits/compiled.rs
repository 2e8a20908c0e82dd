//! The compiled simulator.

use std::sync::Arc;

use weir_rtl::netlist::{Divider, Netlist, NodeId, Op};
use weir_sim::{Circuit, Simulator, Statistics};

use crate::builder::NetlistBuilder;
use crate::lockstep::Lockstep;
use crate::random::{self, HELD};

fn start(netlist: &Arc<Netlist>, seed: u64) -> Lockstep<'_, Simulator> {
    Lockstep::new(Simulator::new(netlist.clone()).unwrap(), netlist, seed)
}

fn hold_and_run(run: &mut Lockstep<Simulator>, cycles: usize) {
    let warm_up = run.rng.u64(..12);
    run.circuit.compile_after(warm_up);
    run.circuit.hold(&HELD).unwrap();
    run.run(warm_up as usize + 1 + cycles);
    // Rare flags may have ended the code, each once.
    for _ in 0..20_000 {
        run.run(usize::from(run.circuit.statistics().is_none()));
    }
    assert!(run.circuit.statistics().is_some());
}

#[test]
fn random_circuits_are_exact_through_holds_and_releases() {
    for seed in 0..200 {
        let netlist = random::netlist(seed, 4 + seed as usize % 40, true);
        let mut run = start(&netlist, seed);
        for _ in 0..3 {
            run.configure();
            let cycles = [0, 3, 40, 300][run.rng.usize(..4)];
            hold_and_run(&mut run, cycles);
            run.circuit.release();
        }
        run.run(20);
    }
}

#[test]
fn random_circuits_are_exact_with_dead_state_dropped() {
    for seed in 1000..1200 {
        let netlist = random::netlist(seed, if seed % 50 == 0 { 600 } else { 25 }, false);
        let mut run = start(&netlist, seed);
        run.configure();
        hold_and_run(&mut run, 100);
    }
}

/// Two pipelines that only copy rows of 16 words, one of which a setting admits rows to.
fn pipelines(stages: usize) -> Arc<Netlist> {
    let mut builder = NetlistBuilder::new();
    let [write, setting] = builder.input("settings", [1, 1]);
    let data = builder.input("data", [64; 17]);
    let first = builder.stage(Some(write), setting);
    for (name, admitted) in [("first", first), ("second", builder.nodes.not(first))] {
        let offered = builder.nodes.resize(data[16], 1);
        let (mut valid, mut row) = (builder.nodes.and(offered, admitted), data[..16].to_vec());
        for _ in 0..stages {
            row.iter_mut().for_each(|word| *word = builder.stage(Some(valid), *word));
            valid = builder.stage(None, valid);
        }
        row.push(valid);
        builder.output(name, &row);
    }
    builder.finish()
}

fn statistics_when_held(netlist: &Arc<Netlist>) -> Statistics {
    let mut run = start(netlist, 0);
    run.circuit.hold(&HELD).unwrap();
    run.run(200);
    run.circuit.statistics().unwrap()
}

#[test]
fn idle_units_vanish_and_copies_cost_nothing() {
    let [short, long] = [3, 30].map(|stages| statistics_when_held(&pipelines(stages)));
    assert_eq!((short.registers, long.registers), (3 * 17, 30 * 17));
    assert_eq!(short.instructions, long.instructions);
    assert!(long.unconditional_instructions < 16, "{long:?}");
}

#[test]
fn a_memory_that_only_gets_zeros_folds_away() {
    let mut builder = NetlistBuilder::new();
    let [setting] = builder.input("settings", [64]);
    let [write, address, word] = builder.input("data", [1, 4, 64]);
    let (masked, last) = (builder.nodes.and(word, setting), builder.stage(None, address));
    let memories = [masked, word].map(|data| builder.memory(write, address, data));
    let words = memories.map(|memory| builder.read(memory, last));
    builder.output("words", &words);
    assert_eq!(statistics_when_held(&builder.finish()).memories, 1);
}

/// A counter whose value `keep` must keep, and that a setting shows only after a hold.
fn assert_kept(keep: impl FnOnce(&mut NetlistBuilder, [NodeId; 2]) -> NodeId) {
    let mut builder = NetlistBuilder::new();
    let [show] = builder.input("settings", [1]);
    builder.input("data", [1]);
    let (count, one) = (builder.register(16, 0), builder.nodes.constant(1, 16));
    let next = builder.nodes.add(Op::Add(count, one), 16);
    builder.drive(count, next);
    let kept = keep(&mut builder, [count, next]);
    let shown = builder.stage(Some(show), kept);
    builder.output("shown", &[shown]);
    let netlist = builder.finish();
    let mut run = start(&netlist, 0);
    run.circuit.hold(&HELD).unwrap();
    run.run(500);
    run.circuit.release();
    run.set("settings", &[1]);
    run.step();
    assert_eq!(run.circuit.outputs(), [500]);
}

#[test]
fn a_kept_memory_is_written_while_no_output_shows_it() {
    assert_kept(|builder, [_, next]| {
        let always = builder.nodes.constant(1, 1);
        let memory = builder.memory(always, always, next);
        builder.netlist.memories[0].kept = true;
        builder.read(memory, always)
    });
}

#[test]
fn a_kept_register_counts_while_no_output_shows_it() {
    assert_kept(|builder, [count, _]| {
        builder.netlist.registers[0].kept = true;
        count
    });
}

#[test]
fn what_a_rare_flag_switches_on_is_left_out_until_the_cycle_that_sets_it() {
    let mut builder = NetlistBuilder::new();
    builder.input("settings", [1]);
    let [word] = builder.input("data", [64]);
    let (flag, count, total) = (builder.register(1, 0), builder.register(16, 0), builder.register(64, 0));
    builder.netlist.registers[0].rare = true;
    let [one, last] = [1, 300].map(|value| builder.nodes.constant(value, 16));
    let (counted, is_time) = (builder.nodes.add(Op::Add(count, one), 16), builder.nodes.equal(count, last));
    let (is_set, sum) = (builder.nodes.or(flag, is_time), builder.nodes.add(Op::Add(total, word), 64));
    let summed = builder.nodes.mux(flag, sum, total);
    [(count, counted), (flag, is_set), (total, summed)]
        .into_iter()
        .for_each(|(register, next)| builder.drive(register, next));
    let memory = builder.memory(flag, flag, summed);
    let stored = builder.read(memory, flag);
    builder.output("shown", &[flag, total, stored]);
    let netlist = builder.finish();
    let mut run = start(&netlist, 0);
    run.circuit.hold(&HELD).unwrap();
    let [before, after] = [250, 1250].map(|cycles| {
        run.run(cycles);
        run.circuit.statistics().unwrap().memories
    });
    assert_eq!([before, after], [0, 1]);
}

#[test]
fn a_rare_flag_that_was_set_is_never_left_out_again_and_the_others_still_are() {
    let mut builder = NetlistBuilder::new();
    builder.input("settings", [1]);
    let [word] = builder.input("data", [64]);
    let (count, one) = (builder.register(16, 0), builder.nodes.constant(1, 16));
    let counted = builder.nodes.add(Op::Add(count, one), 16);
    builder.drive(count, counted);
    let stored = [300, 2000].map(|cycle| {
        let cycle = builder.nodes.constant(cycle, 16);
        let is_time = builder.nodes.equal(count, cycle);
        let pulse = builder.stage(None, is_time);
        builder.netlist.registers.last_mut().unwrap().rare = true;
        let memory = builder.memory(pulse, pulse, word);
        let always = builder.nodes.constant(1, 1);
        builder.read(memory, always)
    });
    builder.output("stored", &stored);
    let netlist = builder.finish();
    let mut run = start(&netlist, 0);
    run.circuit.hold(&HELD).unwrap();
    let memories = [250, 1250, 2000].map(|cycles| {
        run.run(cycles);
        run.circuit.statistics().unwrap().memories
    });
    assert_eq!(memories, [0, 1, 2]);
}

#[test]
fn short_holds_soon_stop_compiling() {
    let netlist = pipelines(2);
    let mut run = start(&netlist, 0);
    let compiled = [(); 5].map(|()| {
        run.circuit.hold(&HELD).unwrap();
        run.run(500);
        run.circuit.statistics().is_some()
    });
    assert_eq!(compiled, [true, true, false, false, false]);
}

#[test]
fn wrong_ports_are_refused() {
    let message = Simulator::new(pipelines(1)).unwrap().hold(&["first"]).unwrap_err().to_string();
    assert_eq!(message, "the circuit has no input port named `first`");
    let mut builder = NetlistBuilder::new();
    let inverted = builder.nodes.not(builder.reset);
    builder.output("busy", &[inverted]);
    let message = Simulator::new(builder.finish()).err().unwrap().to_string();
    assert_eq!(message, "output `busy` follows an input within a cycle; put a register between them");
}

/// Random words hardly ever make an estimated digit 2 too large.
#[test]
fn a_dividend_of_two_words_is_exact_on_extreme_digits() {
    const DIGITS: [u64; 8] = [0, 1, 2, 0x7fff_ffff, 0x8000_0000, 0x8000_0001, 0xffff_fffe, 0xffff_ffff];
    for width in [1, 31, 32, 33, 63, 64] {
        let mut builder = NetlistBuilder::new();
        let [dividend_high, dividend_low, divisor] = builder.input("data", [width; 3]);
        builder.netlist.dividers.push(Divider { dividend_high, dividend_low, divisor, latency: 1 });
        let results = [Op::Quotient(0), Op::Remainder(0)].map(|op| builder.nodes.add(op, width));
        builder.output("results", &results);
        let netlist = builder.finish();
        let mut run = start(&netlist, 0);
        run.circuit.compile_after(0);
        run.circuit.hold(&["aresetn"]).unwrap();
        for _ in 0..20_000 {
            let words =
                [(); 3].map(|()| (DIGITS[run.rng.usize(..8)] << 32 | DIGITS[run.rng.usize(..8)]) >> (64 - width));
            run.set("data", &words);
            run.step();
        }
        assert!(run.circuit.statistics().is_some());
    }
}
