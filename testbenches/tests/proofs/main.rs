//! Proofs, for all time and all inputs, of the parts that move tokens. Each also fails on broken copies.
//!
//! Yosys turns a part and its harness in `harnesses.v` into gates, and its ABC proves that `bad` is never set.

use weir_hdl::{CreditFifo, LitePort};
use weir_rtl::netlist::{Netlist, Op};
use weir_rtl::prelude::*;
use weir_tools::{Tool, YOSYS, directory_with};

const ABC: Tool = Tool { program: "yosys-abc", ..YOSYS };

fn holds(harness: &str, part: &Netlist) -> bool {
    let directory = directory_with(&[("all.v", part.verilog("part") + include_str!("harnesses.v"))]).unwrap();
    let gates = format!(
        "read_verilog all.v; prep -flatten -top {harness}; memory_map; techmap; opt -fast -keepdc; dffunmap; aigmap; \
         setundef -zero; opt_clean; write_aiger -zinit all.aig"
    );
    YOSYS.run(|command| command.current_dir(&directory).args(["-q", "-p", &gates])).unwrap();
    let said = ABC.run(|command| command.current_dir(&directory).args(["-c", "read all.aig; strash; pdr"])).unwrap();
    assert_ne!(said.contains("Property proved"), said.contains("was asserted"), "{said}");
    said.contains("Property proved")
}

/// A copy in which the register at `path` never changes.
fn with_stuck(part: &Netlist, path: &str) -> Netlist {
    let node = part.scope.find(path).unwrap();
    let Op::Register(register) = part.node(node).op else { panic!("{path} must be a register") };
    let mut broken = part.clone();
    broken.registers[register as usize].next = node;
    broken
}

fn prove(harness: &str, part: &dyn Module, vital_registers: &[&str]) {
    let part = elaborate(part).unwrap().into_netlist();
    assert!(holds(harness, &part));
    for path in vital_registers {
        assert!(!holds(harness, &with_stuck(&part, path)), "{harness} must fail when {path} is stuck");
    }
}

fn credit_fifo() -> CreditFifo<Word<In>, Word<Out>> {
    CreditFifo::new(4, Word::new(1), Word::new(1))
}

#[test]
fn a_fifo_loses_doubles_and_reorders_nothing() {
    for depth in [3, 4] {
        let fifo = Fifo::<Word<In>, Word<Out>>::new(depth, Word::new(1), Word::new(1));
        prove("fifo", &fifo, &["count", "read_address", "write_address"]);
    }
}

#[test]
fn credits_keep_a_place_for_every_token_and_all_come_back() {
    prove("credits", &credit_fifo(), &["credits.reserved", "fifo.write_address"]);
}

#[test]
fn tokens_cross_a_handshake_between_blocks_once_and_in_order() {
    prove("handshake", &credit_fifo(), &["credits.reserved", "fifo.read_address"]);
}

#[test]
fn the_register_port_answers_each_transaction_once_and_steadily() {
    prove("registers", &LitePort::new(), &["responding", "showing"]);
}
