//! Value change dumps.

use std::collections::HashMap;
use std::io::BufReader;
use std::sync::Arc;

use vcd::{Command, Value};
use weir_rtl::RoleKind;
use weir_rtl::netlist::{NodeId, Scope, Signal};
use weir_sim::{Circuit, Simulator};

use crate::lockstep::Lockstep;
use crate::random::{self, HELD};

#[test]
fn every_signal_is_exact_even_while_ports_are_held() {
    let mut netlist = Arc::unwrap_or_clone(random::netlist(3, 20, false));
    let nodes: Vec<_> = (0..netlist.nodes.len() as u32).map(NodeId).collect();
    let signals: Vec<_> =
        nodes.iter().map(|&node| Signal { name: format!("n{}", node.0).into(), role: RoleKind::Local, node }).collect();
    let module =
        |name: &str, children| Scope { name: name.into(), signals: signals.clone(), memories: Vec::new(), children };
    netlist.scope = module("top", vec![module("outer", vec![module("inner", vec![])])]);
    let netlist = Arc::new(netlist);

    let file = tempfile::NamedTempFile::new().unwrap();
    let mut run = Lockstep::new(Simulator::new(netlist.clone()).unwrap(), &netlist, 3);
    run.configure();
    run.circuit.trace(file.reopen().unwrap(), 0..u64::MAX, |path| path != "outer").unwrap();
    run.circuit.hold(&HELD).unwrap();
    let after_edge = |_| {
        run.run(1);
        nodes.iter().map(|&node| run.reference.get(node)).collect::<Vec<_>>()
    };
    let expected: Vec<_> = (0..100).map(after_edge).collect();
    run.circuit.flush().unwrap();

    let mut parser = vcd::Parser::new(BufReader::new(file));
    let header = parser.parse_header().unwrap();
    assert!(header.find_var(&["top", "outer", "n0"]).is_none());
    let clock = header.find_var(&["top", "aclk"]).unwrap().code;
    let code = |signal: &Signal| header.find_var(&["top", "outer", "inner", &signal.name]).unwrap().code;
    let codes: Vec<_> = signals.iter().map(code).collect();
    let (mut values, mut seen) = (HashMap::new(), Vec::new());
    for command in parser.map(Result::unwrap).chain([Command::Timestamp(u64::MAX)]) {
        match command {
            Command::ChangeScalar(code, bit) => drop(values.insert(code, u64::from(bit == Value::V1))),
            Command::ChangeVector(code, bits) => {
                values.insert(code, bits.iter().fold(0, |word, bit| word << 1 | u64::from(bit == Value::V1)));
            }
            Command::Timestamp(_) if values.get(&clock) == Some(&1) => {
                seen.push(codes.iter().map(|code| values[code]).collect::<Vec<_>>());
            }
            _ => {}
        }
    }
    assert_eq!(seen, expected);
}

#[test]
fn only_the_traced_cycles_leave_the_compiled_code() {
    let netlist = random::netlist(3, 20, false);
    let mut simulator = Simulator::new(netlist).unwrap();
    simulator.compile_after(0);
    simulator.hold(&HELD).unwrap();
    let mut is_compiled = Vec::new();
    for cycle in 0..400 {
        if cycle == 200 {
            simulator.trace(std::io::sink(), 300..310, |_| true).unwrap();
        }
        simulator.step().unwrap();
        is_compiled.push(simulator.statistics().is_some());
    }
    assert!((200..400).filter(|&cycle| !is_compiled[cycle]).eq(300..310), "{is_compiled:?}");
}
