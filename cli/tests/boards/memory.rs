//! A processor's memory behind one AXI4 port of a simulated board.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use weir_sim::Circuit;

const LATENCY: u64 = 40;
const SLVERR: u64 = 2;

struct Burst {
    bytes: Range<u64>,
    due: u64,
}

pub struct AxiMemory {
    port: &'static str,
    /// The only addresses that may be used. Those from `broken` on answer with an error.
    region: Range<u64>,
    pub broken: u64,
    /// Words of 32 bits, by their address. The others are garbage.
    pub words: HashMap<u64, u32>,
    stalls: f32,
    random: fastrand::Rng,
    reads: VecDeque<Burst>,
    writes: VecDeque<Burst>,
    answers: VecDeque<Burst>,
}

impl AxiMemory {
    pub fn new(port: &'static str, region: Range<u64>, stalls: f32) -> Self {
        let (words, reads, writes, answers) = Default::default();
        AxiMemory {
            port,
            broken: region.end,
            region,
            words,
            stalls,
            random: fastrand::Rng::with_seed(4),
            reads,
            writes,
            answers,
        }
    }

    pub fn word(&self, address: u64) -> u32 {
        self.words.get(&address).copied().unwrap_or(!address as u32)
    }

    /// Answers this cycle's outputs. The master must be always ready for an answer.
    pub fn serve(&mut self, circuit: &mut dyn Circuit, now: u64) {
        let port = self.port;
        let get = |circuit: &dyn Circuit, name: &str| {
            circuit.outputs()[circuit.ports().output(&format!("{port}_{name}")).unwrap()].to_vec()
        };
        let set = |circuit: &mut dyn Circuit, name: &str, words: &[u64]| {
            let slots = circuit.ports().input(&format!("{port}_{name}")).unwrap();
            circuit.inputs()[slots].copy_from_slice(words);
        };
        let (beat_bytes, slot_words) = if port == "m_axi" { (64, 2) } else { (16, 1) };
        let [reads, answers, takes, takes_read, takes_write] = [(); 5].map(|()| self.random.f32() >= self.stalls);

        let burst = self.reads.pop_front_if(|burst| reads && burst.due <= now);
        set(circuit, "rvalid", &[burst.is_some().into()]);
        if let Some(Burst { bytes, due }) = burst {
            let (first, rest) = (bytes.start / beat_bytes * beat_bytes, bytes.start + beat_bytes..bytes.end);
            let words: Vec<u32> = (first..first + beat_bytes).step_by(4).map(|address| self.word(address)).collect();
            let slot = |words: &[u32]| words.iter().rfold(0, |slot, &word| slot << 32 | u64::from(word));
            set(circuit, "rdata", &Vec::from_iter(words.chunks(slot_words).map(slot)));
            set(circuit, "rlast", &[rest.is_empty().into()]);
            set(circuit, "rresp", &[if first >= self.broken { SLVERR } else { 0 }]);
            if !rest.is_empty() {
                self.reads.push_front(Burst { bytes: rest, due });
            }
        }

        let burst = self.answers.pop_front_if(|burst| answers && burst.due <= now);
        set(circuit, "bvalid", &[burst.is_some().into()]);
        set(circuit, "bresp", &[if burst.is_some_and(|burst| burst.bytes.end > self.broken) { SLVERR } else { 0 }]);

        let burst = self.writes.pop_front_if(|_| takes && get(circuit, "wvalid") == [1]);
        set(circuit, "wready", &[burst.is_some().into()]);
        if let Some(Burst { bytes, .. }) = burst {
            let (data, strobes, rest) =
                (get(circuit, "wdata"), get(circuit, "wstrb")[0], bytes.start + beat_bytes..bytes.end);
            for index in (0..beat_bytes as usize / 4).filter(|index| strobes >> (4 * index) & 1 == 1) {
                let word = data[index / slot_words] >> (32 * (index % slot_words));
                self.words.insert(bytes.start / beat_bytes * beat_bytes + 4 * index as u64, word as u32);
            }
            assert_eq!(get(circuit, "wlast"), [u64::from(rest.is_empty())]);
            let burst = Burst { bytes: rest, due: now + LATENCY };
            if burst.bytes.is_empty() { self.answers.push_back(burst) } else { self.writes.push_front(burst) }
        }

        for (channel, takes, queue) in [("ar", takes_read, &mut self.reads), ("aw", takes_write, &mut self.writes)] {
            set(circuit, &format!("{channel}ready"), &[takes.into()]);
            if takes && get(circuit, &format!("{channel}valid")) == [1] {
                let [first, length, size] =
                    ["addr", "len", "size"].map(|name| get(circuit, &format!("{channel}{name}"))[0]);
                let bytes = first..first + ((length + 1) << size);
                assert!(self.region.contains(&first) && first / 4096 == (bytes.end - 1) / 4096, "{bytes:x?}");
                queue.push_back(Burst { bytes, due: now + LATENCY });
            }
        }
    }
}
