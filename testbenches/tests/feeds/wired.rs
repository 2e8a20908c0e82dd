//! The decoder wired straight to an engine, behind a MAC that cannot wait.

use std::sync::Arc;

use weir::transport::Simulation;
use weir::{Engine, Query, Workload};
use weir_bitstreams::Cause;
use weir_bitstreams::feed::FeedError;
use weir_sim::{Circuit, Simulator};
use weir_sql::Framing;

use crate::traffic::{Headers, payload};

const QUERY: &str = "
    CREATE STREAM adds (ns BIGINT, ref BIGINT, side CHAR(1), shares BIGINT, stock CHAR(8), price DECIMAL(10,4), WATERMARK FOR ns AS ns)
    WITH ('format' = 'binary', 'framing' = 'moldudp64', 'message' = 'A|F',
          'layout' = 'ns 5:6, ref 11:8, side 19:1, shares 20:4, stock 24:8, price 32:4');
    SELECT shares, ns, ref, side, stock, price FROM adds WHERE shares >= 500;";

fn set(circuit: &mut dyn Circuit, name: &str, words: &[u64]) {
    let slots = circuit.ports().input(name).unwrap();
    circuit.inputs()[slots].copy_from_slice(words);
}

fn get(circuit: &dyn Circuit, name: &str) -> Vec<u64> {
    circuit.outputs()[circuit.ports().output(name).unwrap()].to_vec()
}

struct Wired {
    decoder: Box<dyn Circuit>,
    engine: Box<dyn Circuit>,
    now: u64,
    /// Word 0 of each output beat, with its cycle.
    results: Vec<(u64, u64)>,
}

impl Wired {
    fn new(engine: &Engine) -> Self {
        let workload = Workload::compile(&Query::new(QUERY), &[], engine).unwrap();
        let mapping = workload.map(engine).unwrap();
        let decoder =
            Box::new(Simulator::new(Arc::new(weir_hdl::feed_design(engine).unwrap().into_netlist())).unwrap());
        let mut wired =
            Wired { decoder, engine: Simulation::default().circuit(engine).unwrap(), now: 0, results: vec![] };
        let loads = [weir::feed::words(&workload, &mapping).unwrap(), mapping.image().load(engine)];
        for (circuit, words) in [wired.decoder.as_mut(), wired.engine.as_mut()].into_iter().zip(loads) {
            for is_running in [0, 1] {
                set(circuit, "aresetn", &[is_running]);
                circuit.step().unwrap();
            }
            set(circuit, "s_axis_cfg_tvalid", &[1]);
            for word in words {
                set(circuit, "s_axis_cfg_tdata", &[word]);
                circuit.step().unwrap();
            }
            set(circuit, "s_axis_cfg_tvalid", &[0]);
        }
        set(wired.engine.as_mut(), "m_axis_tready", &[1]);
        wired.idle(10);
        wired
    }

    fn idle(&mut self, cycles: usize) {
        let (decoder, engine) = (self.decoder.as_mut(), self.engine.as_mut());
        for _ in 0..cycles {
            for name in ["tdata", "tuser", "tid", "tvalid"] {
                set(engine, &format!("s_axis_{name}"), &get(decoder, &format!("m_axis_{name}")));
            }
            set(decoder, "m_axis_tready", &get(engine, "s_axis_tready"));
            if get(engine, "m_axis_tvalid") == [1] {
                self.results.push((get(engine, "m_axis_tdata")[0], self.now));
            }
            decoder.step().and_then(|()| engine.step()).unwrap();
            self.now += 1;
        }
    }

    /// Sends orders for so many shares, and then rests as briefly as a wire can. Gives the cycle of the last word.
    fn send(&mut self, first: u64, shares: &[u32], is_damaged: bool) -> u64 {
        let add = |shares: &u32| [&b"A"[..], &[0; 18], b"B", &shares.to_be_bytes(), b"ACME    ", &[0; 4]].concat();
        let messages: Vec<_> = shares.iter().map(add).collect();
        let frame = Headers { tags: 1, ..Headers::default() }.round(&payload(Framing::MoldUdp64, 1, first, &messages));
        for (index, bytes) in frame.chunks(8).enumerate() {
            let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            let (keep, is_last) = ((1 << bytes.len()) - 1, u64::from(8 * index + 8 >= frame.len()));
            for (name, value) in
                [("tdata", word), ("tkeep", keep), ("tlast", is_last), ("tuser", is_damaged.into()), ("tvalid", 1)]
            {
                set(self.decoder.as_mut(), &format!("s_axis_{name}"), &[value]);
            }
            self.idle(1);
        }
        set(self.decoder.as_mut(), "s_axis_tvalid", &[0]);
        self.idle(2);
        self.now - 3
    }
}

#[test]
fn a_message_becomes_a_result_in_the_cycles_that_the_manual_gives() {
    let manual = include_str!("../../../docs/feeds.md");
    for name in ["standard", "medium"] {
        let (mut wired, mut first) = (Wired::new(&Engine::preset(name).unwrap()), 1);
        let latencies = [1, 10, 36].map(|count| {
            let last_word = wired.send(first, &vec![600; count], false);
            wired.idle(300);
            first += count as u64;
            assert_eq!(wired.results.len() as u64, first - 1);
            (wired.results[wired.results.len() - 1].1 - last_word).to_string()
        });
        let row = format!("| `{name}` | {} |", latencies.join(" | "));
        assert!(manual.contains(&row), "{row}");
    }
}

#[test]
fn it_keeps_up_with_the_wire_and_a_gap_stops_the_engine_after_the_rows_before_it() {
    let (mut wired, mut shares) = (Wired::new(&Engine::MEDIUM), vec![]);
    for count in [36, 1, 36, 36, 2, 200].repeat(20) {
        let own: Vec<u32> = (0..count).map(|at| 490 + at + shares.len() as u32).collect();
        wired.send(1 + shares.len() as u64, &own, false);
        shares.extend(own);
    }
    wired.send(1 + shares.len() as u64, &[700], true);
    wired.send(2 + shares.len() as u64, &[800], false);
    wired.idle(2000);
    let (signal, _) = wired.results.pop().unwrap();
    assert!(wired.results.iter().map(|(word, _)| *word as u32).eq(shares[10..].iter().copied()));
    assert_eq!(signal & 15, Cause::BadBeat as u64);
    let said = ["error", "expected", "count_bad_checksums"].map(|name| get(wired.decoder.as_ref(), name)[0]);
    assert_eq!(said, [FeedError::Gap as u64, 1 + shares.len() as u64, 1]);
}

#[test]
fn a_decoder_that_cannot_keep_up_says_so() {
    let mut wired = Wired::new(&Engine::MEDIUM);
    set(wired.engine.as_mut(), "m_axis_tready", &[0]);
    (0..60).for_each(|frame| {
        _ = wired.send(1 + 30 * frame, &Vec::from_iter((0..30).map(|at| 500 + 30 * frame as u32 + at)), false)
    });
    assert_eq!(get(wired.decoder.as_ref(), "error"), [FeedError::Overrun as u64]);
    wired.results.clear();
    set(wired.engine.as_mut(), "m_axis_tready", &[1]);
    wired.idle(8000);
    assert_eq!(wired.results.pop().unwrap().0 & 15, Cause::BadBeat as u64);
    assert!(wired.results.len() > 500 && wired.results.iter().zip(500..).all(|((word, _), shares)| *word == shares));
}
