//! What `weir verilog` writes.

use std::sync::Arc;

use weir_cli::{Beat, freeze};
use weir_sim::{Builds, Circuit, Icarus, Ports, Simulator, Source};

use crate::Desk;

#[test]
fn each_script_names_only_files_and_ports_that_exist() {
    let desk = Desk::new(0);
    for board in ["arty", "vc709", "zc706"] {
        desk.run(&format!("weir verilog -o {board} --board {board} --engine plain.toml"));
        assert!(desk.run(&format!("tclsh vivado.tcl {board}/build.tcl")).contains("The bitstream is in"));
    }
    for board in ["arty", "vc709"] {
        let files = ["top", "clock", "uart"].map(|name| format!("{board}/weir_{name}.v")).join(" ");
        desk.run(&format!("iverilog -g2005 -s weir_top xilinx.v {files}"));
    }
    weir_sim::lint(&desk.get("zc706/weir_dma.v"), "weir_dma").unwrap();
    desk.run("gcc -fsyntax-only -Werror -x c zc706/weir_engine.h");

    std::fs::write(desk.path("arty/weir_top.xdc"), desk.get("arty/weir_top.xdc").replace("uart_tx", "tx")).unwrap();
    desk.refuses("tclsh vivado.tcl arty/build.tcl", &["no port tx"]);
}

#[test]
fn a_board_takes_its_own_engine_and_refuses_one_that_is_too_large() {
    let desk = Desk::new(0);
    desk.run("weir verilog -o arty --board arty");
    assert_eq!(desk.engine("arty/engine.toml"), weir_bitstreams::Engine::SMALL);
    std::fs::write(desk.path("big.toml"), desk.get("tiny.toml").replace("keys = 16", "keys = 262144")).unwrap();
    desk.refuses("weir verilog -o big --board arty --engine big.toml", &["too large", "RAMB36 of 135"]);
    assert!(!desk.path("big").exists());
}

#[test]
fn the_example_testbench_runs_a_query() {
    let desk = Desk::new(40);
    desk.run("weir verilog -o . --engine plain.toml");
    desk.run("weir compile filter.sql --engine plain.toml --format hex -o words.hex");
    desk.run("weir encode filter.sql --engine plain.toml --input s=s.csv -o in.hex");
    desk.run("iverilog -g2005 -o testbench example/testbench.v weir_engine.v");
    desk.run("vvp testbench");
    let rows = desk.run("weir decode filter.sql out.hex --engine plain.toml --dictionary in.hex.dictionary.json");
    assert_eq!(rows, desk.expected("filter.sql --engine plain.toml"));
}

/// The first word of each row that a frozen circuit gives for rows that hold only the times `0..rows`.
fn first_words(circuit: &mut dyn Circuit, end: &Beat, rows: u64) -> Vec<u64> {
    let ports = circuit.ports().clone();
    let (input, output) = (|name| ports.input(name).unwrap().start, |name| ports.output(name).unwrap().start);
    circuit.step().unwrap();
    for name in ["aresetn", "m_axis_tready", "s_axis_tvalid"] {
        circuit.inputs()[input(name)] = 1;
    }
    let (mut sent, mut words) = (0, vec![]);
    for _ in 0..1000 {
        circuit.inputs()[input("s_axis_tdata")] = sent;
        circuit.inputs()[input("s_axis_tuser")] = if sent < rows { 0 } else { end.tuser };
        let shown = |name| circuit.outputs()[output(name)];
        sent += shown("s_axis_tready");
        match (shown("m_axis_tvalid"), shown("m_axis_tlast")) {
            (1, 1) => return words,
            (1, _) => words.push(shown("m_axis_tdata")),
            _ => {}
        }
        circuit.step().unwrap();
    }
    panic!("the circuit must end its output");
}

#[test]
fn a_frozen_window_has_only_the_row_streams_and_gives_the_right_rows() {
    let desk = Desk::new(50);
    let engine = desk.engine("tiny.toml");
    desk.run("weir verilog -o frozen --engine tiny.toml --freeze window.sql");
    let workload = desk.workload("window.sql", &engine);
    let netlist = freeze(&workload.map(&engine, false).unwrap()).unwrap();
    let (verilog, ports) = (desk.get("frozen/weir_engine.v"), Ports::of(&netlist));
    assert_eq!(ports.inputs.len() + ports.outputs.len(), 13);
    weir_sim::lint(&verilog, weir_hdl::TOP).unwrap();

    let expected = desk.expected("window.sql --engine tiny.toml");
    let expected: Vec<u64> = expected.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    let end = Beat::end(weir_bitstreams::Link::new(&engine));
    assert_eq!(first_words(&mut Simulator::new(Arc::new(netlist)).unwrap(), &end, 50), expected);
    let source = Source { verilog: &verilog, top: weir_hdl::TOP, ports: &ports };
    assert_eq!(first_words(&mut Icarus::new(&source, &Builds::default()).unwrap(), &end, 50), expected);
}
