//! The code that a profile gives.

use std::num::NonZeroU64;
use std::sync::Arc;

use weir_rtl::netlist::{Netlist, NodeId, Op};
use weir_sim::{Circuit, Simulator};

use crate::builder::NetlistBuilder;
use crate::lockstep::Lockstep;
use crate::random::{self, HELD};

/// Ample for the first profile, with a sample on nearly every cycle. The second is over after four times as many.
const CYCLES: usize = 1200;

fn start(netlist: &Arc<Netlist>, seed: u64) -> Lockstep<'_, Simulator> {
    let mut run = Lockstep::new(Simulator::new(netlist.clone()).unwrap(), netlist, seed);
    run.circuit.sample_every(NonZeroU64::MIN);
    run.configure();
    run.circuit.hold(&HELD).unwrap();
    run
}

fn fast_paths(run: &Lockstep<Simulator>) -> usize {
    run.circuit.statistics().map_or(0, |statistics| statistics.fast_paths)
}

#[test]
fn random_circuits_are_exact_on_fast_paths_and_off_them() {
    let mut with_paths = 0;
    for seed in 0..120 {
        let netlist = random::netlist(seed, 10 + seed as usize % 60, true);
        let mut run = start(&netlist, seed);
        // These set the rare flags, each of which ends the code.
        run.run(CYCLES);
        run.circuit.hold(&HELD).unwrap();
        run.run_steadily(4 * CYCLES);
        with_paths += usize::from(fast_paths(&run) > 0);
        run.run(100);
        run.run_steadily(300);
        run.circuit.release();
        run.run(20);
    }
    assert!(with_paths > 60, "only {with_paths} had fast paths");
}

/// Stages in a row, `delay` cycles apart. Each mixes a word in one of two ways, as a flag that travels with it says.
fn stages(delay: usize) -> Arc<Netlist> {
    let mut builder = NetlistBuilder::new();
    builder.input("settings", [1, 1]);
    let [mut flag, mut word] = builder.input("data", [1, 64]);
    for _ in 0..4 {
        [flag, word] = [flag, word].map(|node| builder.delay(node, delay));
        let mut flags = flag;
        for _ in 0..20 {
            let (before, sum) = (builder.stage(None, flags), builder.nodes.add(Op::Add(word, word), 64));
            let (either, other) = (builder.nodes.or(flag, before), builder.nodes.add(Op::Xor(sum, word), 64));
            let inverse = builder.nodes.not(word);
            let mixed = builder.nodes.mux(either, other, inverse);
            (flags, word) = (builder.nodes.and(either, flag), builder.stage(None, mixed));
        }
        flag = builder.stage(None, flags);
    }
    builder.output("word", &[word]);
    builder.finish()
}

fn run_with_flag(run: &mut Lockstep<Simulator>, cycles: usize, mut flag: impl FnMut(usize) -> bool) {
    for cycle in 0..cycles {
        let word = run.rng.u64(..);
        run.set("data", &[flag(cycle).into(), word]);
        run.step();
    }
}

#[test]
fn a_disturbance_arrives_through_a_delay_of_any_length() {
    for delay in [1, 3, 30, 31, 32, 33, 62, 63, 64, 65, 66, 130] {
        let netlist = stages(delay);
        let mut run = start(&netlist, 0);
        run_with_flag(&mut run, CYCLES, |cycle| cycle % 211 == 0);
        assert!(fast_paths(&run) > 0);
        run_with_flag(&mut run, CYCLES, |cycle| cycle % 149 < 2);
    }
}

/// One region stores some settings, and is often disturbed. Another reads them.
#[test]
fn a_path_that_leaves_a_register_alone_vouches_only_for_its_old_value() {
    let mut builder = NetlistBuilder::new();
    builder.input("settings", [1, 1]);
    let [writes, is_busy, word] = builder.input("data", [1, 1, 64]);
    let is_free = builder.nodes.not(is_busy);
    let enable = builder.nodes.and(writes, is_free);
    let settings = [0, 1, 2, 3].map(|place| {
        let bit = builder.nodes.bits(word, place, 1);
        builder.stage(Some(enable), bit)
    });
    let mut chain = |flags: &[NodeId], operation: fn(NodeId, NodeId) -> Op| {
        let steps = flags.iter().cycle().take(80);
        let (_, mixed) = steps.fold((flags[0], word), |(before, mixed), &flag| {
            let (flag, sum) =
                (builder.nodes.add(Op::Xor(before, flag), 1), builder.nodes.add(operation(mixed, word), 64));
            (flag, builder.nodes.mux(flag, sum, mixed))
        });
        builder.stage(None, mixed)
    };
    let results = [chain(&[writes, enable, is_busy], Op::Sub), chain(&settings, Op::Add)];
    builder.output("results", &results);
    let netlist = builder.finish();
    let mut run = start(&netlist, 0);
    run.circuit.release();
    run.set("data", &[1, 0, 0]);
    run.step();
    run.circuit.hold(&HELD).unwrap();
    for cycle in 0..2 * CYCLES {
        let word = run.rng.u64(..);
        run.set("data", &[(cycle > CYCLES && cycle % 50 == 0).into(), (cycle % 100 > 70).into(), word]);
        run.step();
        assert!(cycle != CYCLES || fast_paths(&run) > 1);
    }
}

/// A guard widens the registers that it checks, and so does this circuit.
#[test]
fn a_path_may_read_a_node_of_a_check_that_is_skipped() {
    let mut builder = NetlistBuilder::new();
    builder.input("settings", [1, 1]);
    let [flags, word] = builder.input("data", [64, 64]);
    let flag = (0..16).fold(builder.nodes.constant(0, 1), |any, place| {
        let bit = builder.nodes.bits(flags, place, 1);
        builder.nodes.or(any, bit)
    });
    let widened = [0, 8, 16].map(|low| {
        let (byte, zero) = (builder.nodes.bits(word, low, 8), builder.nodes.constant(0, 8));
        let next = builder.nodes.mux(flag, byte, zero);
        let narrow = builder.stage(None, next);
        let wide = builder.nodes.resize(narrow, 64);
        let next = builder.nodes.mux(flag, word, wide);
        builder.stage(None, next)
    });
    builder.output("widened", &widened);
    // This sum is computed behind a branch, and so overwrites a scratch word that the path uses too.
    let last = builder.stage(None, word);
    let sum = (0..16).fold(last, |sum, _| builder.nodes.add(Op::Add(sum, last), 64));
    let is_odd = builder.nodes.resize(last, 1);
    let chosen = builder.nodes.mux(is_odd, sum, last);
    builder.output("chosen", &[chosen]);
    let netlist = builder.finish();
    let mut run = start(&netlist, 0);
    run_with_flag(&mut run, CYCLES, |_| false);
    assert!(fast_paths(&run) > 0);
    run_with_flag(&mut run, CYCLES, |cycle| cycle % 149 < 2);
}

#[test]
fn fast_paths_that_no_longer_run_are_dropped() {
    let netlist = stages(1);
    let mut run = start(&netlist, 0);
    run_with_flag(&mut run, 4 * CYCLES, |_| false);
    assert!(fast_paths(&run) > 0);
    let mut rng = fastrand::Rng::with_seed(1);
    run_with_flag(&mut run, 8 * CYCLES, |_| rng.bool());
    assert_eq!(fast_paths(&run), 0);
}

#[test]
fn a_second_profile_finds_what_the_first_could_not() {
    let netlist = stages(1);
    let mut run = start(&netlist, 0);
    let mut rng = fastrand::Rng::with_seed(1);
    run_with_flag(&mut run, CYCLES, |_| rng.bool());
    assert_eq!(fast_paths(&run), 0);
    run_with_flag(&mut run, 4 * CYCLES, |_| false);
    assert!(fast_paths(&run) > 0);
}

/// One path for both would fold nothing that depends on the mode.
#[test]
fn two_modes_get_a_path_each_only_if_they_last() {
    let mut builder = NetlistBuilder::new();
    builder.input("settings", [1, 1]);
    let [mode, word] = builder.input("data", [1, 64]);
    let mixed = (0..40).fold(word, |mixed, _| {
        let [sum, difference] = [Op::Add, Op::Sub].map(|operation| builder.nodes.add(operation(mixed, word), 64));
        builder.nodes.mux(mode, sum, difference)
    });
    let shown = builder.stage(None, mixed);
    builder.output("mixed", &[shown]);
    let netlist = builder.finish();
    let paths = [100, 2].map(|length| {
        let mut run = start(&netlist, 0);
        run_with_flag(&mut run, CYCLES, |cycle| cycle / length % 2 == 0);
        fast_paths(&run)
    });
    assert_eq!(paths, [2, 0]);
}

#[test]
fn a_function_of_a_narrow_word_is_one_lookup() {
    let instructions = [4, 12, 13].map(|width| {
        let mut builder = NetlistBuilder::new();
        builder.input("settings", [1, 1]);
        let [word] = builder.input("data", [width]);
        let ones = (0..width).fold(builder.nodes.constant(0, 4), |ones, place| {
            let bit = builder.nodes.bits(word, place, 1);
            let bit = builder.nodes.resize(bit, 4);
            builder.nodes.add(Op::Add(ones, bit), 4)
        });
        let shown = builder.stage(None, ones);
        builder.output("ones", &[shown]);
        let netlist = builder.finish();
        let mut run = start(&netlist, 0);
        run.run(CYCLES);
        run.circuit.statistics().unwrap().instructions
    });
    assert!(instructions[0] == instructions[1] && instructions[1] + 30 < instructions[2], "{instructions:?}");
}
