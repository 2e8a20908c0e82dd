//! Engines that are so small that most of their state lies in external memory.

mod backends;
mod keys;
mod merges;
mod sorter;

use weir::run::Run;
use weir::transport::{Beat, Memory, Receiver, Simulated, Simulation, Stalls, Timing, Transport};
use weir_bitstreams::Engine;
use weir_sql::Word;
use weir_testbenches::random::Trial;

const STREAM: &str = "CREATE STREAM s (t BIGINT, k BIGINT, v BIGINT, WATERMARK FOR t AS t);";

fn start(engine: &Engine, share: f64, bytes: u64, latency: u64) -> Simulated {
    let (stalls, memory) = (Stalls { share, seed: latency }, Memory { bytes, latency });
    Simulation { stalls, memory, ..Simulation::default() }.start(engine).unwrap()
}

/// The rows that came out, and why the run stopped.
fn run(trial: &Trial, engine: &Engine, transport: &mut dyn Transport) -> (Vec<Vec<Word>>, Option<anyhow::Error>) {
    let (workload, mut rows) = (trial.workload(64), Vec::new());
    let mut run = Run::load(&workload, workload.map(engine).unwrap(), transport).unwrap();
    let mut sink = |_, row: &[Word]| rows.push(row.to_vec());
    let input: Vec<_> = trial.rows.iter().map(|(stream, row)| (*stream, &row[..])).collect();
    let error = run.push(&input, &mut sink).and_then(|()| run.finish(&mut sink)).err();
    (rows, error)
}

/// Claims more memory than the simulation has.
struct Overstated(Simulated);

impl Transport for Overstated {
    fn configure(&mut self, words: &[u64], receiver: &mut Receiver) -> anyhow::Result<()> {
        self.0.configure(words, receiver)
    }

    fn send(&mut self, next: &mut dyn FnMut(&mut Beat) -> bool, receiver: &mut Receiver) -> anyhow::Result<()> {
        self.0.send(next, receiver)
    }

    fn flush(&mut self, receiver: &mut Receiver) -> anyhow::Result<()> {
        self.0.flush(receiver)
    }

    fn finish(&mut self, receiver: &mut Receiver) -> anyhow::Result<()> {
        self.0.finish(receiver)
    }

    fn timing(&self) -> Timing {
        self.0.timing()
    }

    fn memory(&self) -> u64 {
        1 << 20
    }
}
