//! Circuits for one query.

use std::sync::Arc;

use weir_bitstreams::Link;
use weir_cli::{Beat, Engine, HexLayout, freeze};
use weir_rtl::netlist::Netlist;
use weir_sim::{Builds, Circuit, Icarus, Ports, Simulator, Source, Verilator};

use crate::{Desk, beside};

/// One query's frozen circuit, and the beats of `s.csv`.
struct Frozen<'a> {
    desk: &'a Desk,
    flags: String,
    link: Link,
    netlist: Netlist,
    beats: Vec<Beat>,
}

impl<'a> Frozen<'a> {
    fn new(desk: &'a Desk, query: &str, engine_name: &str, stream: &str) -> Self {
        let engine = Engine::preset(engine_name).unwrap_or_else(|| desk.engine(engine_name));
        let (flags, link) = (format!("{query} --engine {engine_name}"), Link::new(&engine));
        desk.run(&format!("weir verilog -o . --freeze {flags}"));
        desk.run(&format!("weir encode {flags} --input {stream}=s.csv -o in.hex"));
        let beats = desk.get("in.hex").lines().map(|line| HexLayout::input(link).parse(line).unwrap()).collect();
        let netlist = freeze(&desk.workload(query, &engine).map(&engine, false).unwrap()).unwrap();
        Frozen { desk, flags, link, netlist, beats }
    }

    fn outside<C>(&self, build: fn(&Source, &Builds) -> weir_sim::Result<C>) -> C {
        let (verilog, ports) = (self.desk.get("weir_engine.v"), Ports::of(&self.netlist));
        build(&Source { verilog: &verilog, top: weir_hdl::TOP, ports: &ports }, &Builds::default()).unwrap()
    }

    /// Resets the circuit for a cycle and sends the beats, for `cycles` or up to the end. Returns the beats that came.
    fn send(&self, circuit: &mut dyn Circuit, cycles: usize) -> Vec<u8> {
        let ports = circuit.ports().clone();
        let set = |circuit: &mut dyn Circuit, name, words: &[u64]| {
            circuit.inputs()[ports.input(name).unwrap()].copy_from_slice(words);
        };
        set(circuit, "aresetn", &[0]);
        circuit.step().unwrap();
        set(circuit, "aresetn", &[1]);
        let (mut sent, mut text) = (0, vec![]);
        for cycle in 0..cycles {
            let (beat, takes) = (&self.beats[sent.min(self.beats.len() - 1)], cycle % 3 > 0);
            set(circuit, "s_axis_tdata", &beat.tdata);
            set(circuit, "s_axis_tuser", &[beat.tuser]);
            set(circuit, "s_axis_tvalid", &[(sent < self.beats.len()).into()]);
            set(circuit, "m_axis_tready", &[takes.into()]);
            let words = |name| &circuit.outputs()[ports.output(name).unwrap()];
            sent += words("s_axis_tready")[0] as usize;
            if takes && words("m_axis_tvalid") == [1] {
                let [tuser, route, tlast] = ["m_axis_tuser", "m_axis_tdest", "m_axis_tlast"].map(|name| words(name)[0]);
                let beat = Beat { tdata: words("m_axis_tdata").to_vec(), tuser, route, tlast: tlast == 1 };
                HexLayout::output(self.link).write(&beat, &mut text);
                if beat.tlast {
                    break;
                }
            }
            circuit.step().unwrap();
        }
        text
    }

    fn rows(&self, circuit: &mut dyn Circuit) -> String {
        std::fs::write(self.desk.path("out.hex"), self.send(circuit, 100_000)).unwrap();
        self.desk.run(&format!("weir decode {} out.hex", self.flags))
    }
}

#[test]
fn a_frozen_circuit_has_only_the_row_streams_and_a_reset_empties_it() {
    let desk = Desk::new(60);
    for query in ["window.sql", "pattern.sql", "total.sql"] {
        let frozen = Frozen::new(&desk, query, "tiny.toml", "s");
        assert_eq!(frozen.netlist.inputs.len() + frozen.netlist.outputs.len(), 13);
        let expected = desk.expected(&frozen.flags);
        assert_eq!(frozen.rows(&mut frozen.outside(Icarus::new)), expected);
        let mut circuit = Simulator::new(Arc::new(frozen.netlist.clone())).unwrap();
        for cycles in (20..200).step_by(23) {
            frozen.send(&mut circuit, cycles);
            assert_eq!(frozen.rows(&mut circuit), expected, "{query}, reset after {cycles} cycles");
        }
    }
}

#[test]
fn q1_to_q4_are_right_in_verilator_and_smaller_than_their_units_on_dr_spe() {
    let desk = Desk::new(0);
    let row = |t: usize| format!("{},{},{},{}\n", 3 * t, ["ACME", "BOLT"][t % 3 / 2], 900 + t * 7 % 50, t * 37 % 1500);
    std::fs::write(desk.path("s.csv"), format!("t,symbol,price,volume\n{}", (0..500).map(row).collect::<String>()))
        .unwrap();
    for (query, most_luts) in [("q1.sql", 966), ("q2.sql", 1932), ("q3.sql", 5313), ("q4.sql", 7254)] {
        std::fs::copy(beside("../../../testbenches/benchmark/queries").join(query), desk.path(query)).unwrap();
        let frozen = Frozen::new(&desk, query, "paper", "trades");
        let expected = desk.run(&format!("weir run {} --input trades=s.csv --backend reference", frozen.flags));
        assert!(expected.lines().count() > 20);
        assert_eq!(frozen.rows(&mut frozen.outside(Verilator::new)), expected);

        desk.run(&format!("weir synth --no-delay --json area.json --freeze {}", frozen.flags));
        let area: serde_json::Value = serde_json::from_str(&desk.get("area.json")).unwrap();
        assert!((1..most_luts).contains(&area["luts"].as_u64().unwrap()), "{query}: {area:#}");
    }
}
