//! Every engine that its description allows has hardware, and probes.

use fastrand::Rng;
use weir_bitstreams::{Block, Engine, PARAMETERS, Parameter};
use weir_hdl::{PROBE_PORT, Probe, add_probes, design, instances_outside};

fn engine(mut value: impl FnMut(&Parameter) -> usize) -> Engine {
    let mut engine = Engine::STANDARD;
    PARAMETERS.iter().for_each(|parameter| engine.set(parameter.name, value(parameter) as i64).unwrap());
    engine.shrink(|_| false);
    engine.check().unwrap();
    engine
}

fn build(engine: &Engine) {
    let mut netlist = design(engine).unwrap_or_else(|error| panic!("{error}\n{engine}")).into_netlist();
    add_probes(engine, &mut netlist);
    let probes = &netlist.outputs[netlist.output(PROBE_PORT).unwrap()];
    assert_eq!(probes.words.len(), Probe::WORDS * engine.blocks().len() + usize::from(engine.has_pager()));
}

fn counts_blocks(parameter: &Parameter) -> bool {
    ["sorters", "lanes", "key_tables", "patterns", "merges", "joins"].contains(&parameter.name)
}

#[test]
fn the_smallest_engines_build() {
    build(&engine(|parameter| parameter.least));
    build(&engine(|parameter| if counts_blocks(parameter) { 1 } else { parameter.least }));
}

#[test]
fn the_deepest_memories_cost_nothing_to_build() {
    let deepest = PARAMETERS.iter().map(|parameter| parameter.most).max().unwrap();
    build(&engine(|parameter| if parameter.most == deepest { deepest } else { parameter.least.max(1) }));
}

#[test]
#[ignore = "slow"]
fn the_largest_engine_builds() {
    build(&engine(|parameter| parameter.most));
}

#[test]
#[ignore = "slow"]
fn engines_that_mix_the_extremes_build() {
    let mut random = Rng::with_seed(1);
    for _ in 0..12 {
        build(&engine(|parameter| match random.bool() {
            true if counts_blocks(parameter) => 1,
            true => parameter.most,
            false => parameter.least,
        }));
    }
}

#[test]
fn the_instances_outside_a_chain_are_the_top_modules_own() {
    let engine = engine(|parameter| if counts_blocks(parameter) { 1 } else { parameter.least });
    let outside = instances_outside(&engine, &[Block::Lane(0), Block::Merge(0)]);
    assert_eq!(outside, ["sorters_0", "key_tables_0", "patterns_0", "joins_0"]);
    let netlist = design(&engine).unwrap().into_netlist();
    assert!(outside.iter().all(|name| netlist.scope.children.iter().any(|child| *child.name == **name)));
}
