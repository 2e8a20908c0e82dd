//! The Verilog of a frozen circuit.

use std::sync::Arc;

use weir::freeze::{freeze, frozen};
use weir::{Engine, Query, Workload};
use weir_sim::{Circuit, Simulator};

const ENGINE: &str = "base = 'paper'\nlanes = 1\nkey_tables = 0\nstates = 0\nmultipliers = 0";

/// The time comes first in a beat, though it is declared last, and `unused` is in none.
const QUERY: &str = "CREATE STREAM idle (n INT);
CREATE STREAM s (price DECIMAL(6,2), unused INT, venue VARCHAR, t INT, WATERMARK FOR t AS t);
INSERT INTO early SELECT t FROM s WHERE t < 3;
INSERT INTO paid SELECT price + 1 AS dearer, t FROM s WHERE venue = 'Frankfurt';";

fn workload(sql: &str) -> (Workload, Engine) {
    let engine = ENGINE.parse().unwrap();
    (Workload::compile(&Query::new(sql), &[], &engine).unwrap(), engine)
}

fn verilog(sql: &str) -> String {
    let (workload, engine) = workload(sql);
    frozen(&workload, &workload.map(&engine).unwrap()).unwrap().verilog
}

/// The number between `before` and `after` in the first line that has `key`.
fn stated(text: &str, key: &str, before: &str, after: char, radix: u32) -> u64 {
    let line = text.lines().find(|line| line.contains(key)).unwrap_or_else(|| panic!("no line has {key}"));
    u64::from_str_radix(line.split_once(before).unwrap().1.split_once(after).unwrap().0, radix).unwrap()
}

#[test]
fn a_beat_made_as_the_header_says_gives_the_row_where_it_says() {
    let verilog = verilog(QUERY);
    let inputs = verilog.split_once("Input beats").unwrap().1;
    let outputs = verilog.split_once(": output paid").unwrap().1;
    let word = |section, column| stated(section, column, ":", ']', 10) as usize / 32;
    assert!(!inputs.contains("unused INT") && !inputs.contains("stream idle"));

    let (workload, engine) = workload(QUERY);
    let mut circuit = Simulator::new(Arc::new(freeze(&workload.map(&engine).unwrap()).unwrap())).unwrap();
    let ports = circuit.ports().clone();
    for (port, index, value) in [
        ("aresetn", 0, 1),
        ("m_axis_tready", 0, 1),
        ("s_axis_tvalid", 0, 1),
        ("s_axis_tid", 0, stated(inputs, "stream s", "tid = ", ':', 10)),
        ("s_axis_tdata", word(inputs, " t INT"), 7),
        ("s_axis_tdata", word(inputs, " price DECIMAL(6,2), in units of 1e-2"), 1250),
        ("s_axis_tdata", word(inputs, " venue VARCHAR"), stated(inputs, "'Frankfurt' is", "'h", '.', 16)),
    ] {
        circuit.inputs()[ports.input(port).unwrap()][index] = value;
    }
    let shown = |circuit: &Simulator, port| circuit.outputs()[ports.output(port).unwrap()].to_vec();
    assert!((0..200).any(|_| circuit.step().is_ok() && shown(&circuit, "m_axis_tvalid") == [1]));
    assert_eq!(shown(&circuit, "m_axis_tdest"), [stated(&verilog, "output paid", "tdest = ", ':', 10)]);
    let row = shown(&circuit, "m_axis_tdata");
    assert_eq!([row[word(outputs, " dearer DECIMAL")], row[word(outputs, " t INT")]], [1350, 7]);
}

#[test]
fn it_states_its_engine_and_query_and_keeps_the_designs_names() {
    let (verilog, engine) = (verilog(QUERY), workload(QUERY).1);
    assert!(verilog.starts_with(&weir_boards::banner(&engine)));
    assert!(QUERY.lines().all(|line| verilog.contains(&format!("//   | {line}\n"))));
    let registers =
        verilog.lines().filter_map(|line| line.strip_prefix("    reg ")?.split(';').next()?.rsplit(' ').next());
    let unnamed =
        registers.clone().filter(|name| name.strip_prefix('r').is_some_and(|rest| rest.parse::<u32>().is_ok()));
    // Only the counters of the reset and of the time since power-up are not the engine's.
    assert_eq!(unnamed.count(), 2);
    assert!(registers.filter(|name| name.starts_with("lanes_0_")).count() > 10);
}

#[test]
fn the_users_text_changes_only_comments() {
    let query = |remark: &str, name: &str, text: &str| {
        verilog(&format!(
            "/* {remark} */ CREATE STREAM s (\"{name}\" VARCHAR); SELECT * FROM s WHERE \"{name}\" = '{text}';"
        ))
    };
    let plain = query("", "name", "some text");
    let odd = query(
        "\nverilator lint_off\r`define x\\\nsynthesis translate_off",
        "caf\u{e9}\nendmodule",
        "*/\npragma protect",
    );
    let code = |verilog: &str| verilog.lines().filter(|line| !line.starts_with("//")).collect::<String>();
    assert_eq!(code(&odd), code(&plain));
    assert!(odd.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)));
    for directive in ["*/", "translate_off", "// verilator", "// pragma", "\\\n"] {
        assert!(!odd.contains(directive), "{directive}");
    }
}
