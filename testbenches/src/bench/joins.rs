//! How joins scale: band joins with the compare lanes, and multiway joins with the streams.

use std::fmt::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};
use fastrand::Rng;
use weir_bitstreams::Engine;
use weir_cli::backend::{Stalls, Transport};
use weir_rtl::netlist::{MemoryStyle, Netlist};
use weir_sim::{Circuit, Simulator};

use crate::harness::{Verdict, compare, simulated};
use crate::random::Trial;

const BAND_WINDOW: usize = 2048;
/// The rows in each stream's window of a multiway join. Each stream brings three windows of them.
const MULTIWAY_WINDOW: usize = 64;
/// Enough for the last configuration word to reach its register.
const SETTLING_CYCLES: usize = 16;

/// A run that agreed with the reference evaluator.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub rows_in: usize,
    pub rows_out: usize,
    pub cycles: u64,
}

/// Two Markdown tables.
pub fn joins() -> Result<String> {
    let mut text = "| Compare lanes | Comparisons a cycle |\n|---|---|\n".to_owned();
    for lanes in [8, 16, 32, 64, 128] {
        let rate = comparisons_a_cycle(lanes)?;
        writeln!(text, "| {lanes} | {rate:.1} |")?;
    }
    text +=
        "\n| Streams | Rows in | Rows out | Cycles a row | Bytes of state | Bytes a row |\n|---|---|---|---|---|---|\n";
    for ways in [2, 8, 16, 64, 256] {
        let (Run { rows_in, rows_out, cycles }, (bytes, each)) = (multiway(ways)?, state_bytes(ways)?);
        let rate = cycles as f64 / rows_in as f64;
        writeln!(text, "| {ways} | {rows_in} | {rows_out} | {rate:.2} | {bytes} | {each:.1} |")?;
    }
    Ok(text)
}

/// A small engine of 32-bit words with one join array.
fn engine(sizes: &str) -> Result<Engine> {
    Ok(format!("base = \"small\"\njoins = 1\nkey_tables = 0\nstates = 0\nsorters = 0\n{sizes}").parse()?)
}

fn run(trial: &Trial, engine: &Engine) -> Result<Run> {
    let mut transport = simulated(engine, Stalls::default());
    let verdict = compare(trial, engine, &mut transport);
    let Verdict::Finished(rows_out) = verdict else { anyhow::bail!("the benchmark's join ended as {verdict:?}") };
    Ok(Run { rows_in: trial.rows.len(), rows_out, cycles: transport.timing().cycles })
}

fn band_engine(lanes: usize) -> Result<Engine> {
    engine(&format!("compare_lanes = {lanes}\njoin_window = {}", 2 * BAND_WINDOW))
}

/// The pairs in the windows of a join on two bands, over all the cycles of its run.
pub fn comparisons_a_cycle(lanes: usize) -> Result<f64> {
    let sql = format!(
        "CREATE STREAM r (x INT, y INT); CREATE STREAM s (x INT, y INT);
         SELECT r.x, s.y FROM r [ROWS {BAND_WINDOW}] JOIN s [ROWS {BAND_WINDOW}]
           ON ABS(r.x - s.x) <= 10 AND ABS(r.y - s.y) <= 10;"
    );
    let (mut rng, count) = (Rng::with_seed(1), 3 * BAND_WINDOW);
    let rows = (0..count).map(|index| (index % 2, vec![Some(rng.i64(0..1000)), Some(rng.i64(0..1000))])).collect();
    let pairs: usize = (0..count).map(|index| index.div_ceil(2).min(BAND_WINDOW)).sum();
    Ok(pairs as f64 / run(&Trial { sql, c: None, rows }, &band_engine(lanes)?)?.cycles as f64)
}

fn multiway_engine(ways: usize) -> Result<Engine> {
    let window = (ways * MULTIWAY_WINDOW).next_power_of_two();
    let sizes = format!("streams = {ways}\njoin_ways = {ways}\njoin_window = {window}\n");
    engine(&(sizes + "lanes = 1\njoin_words = 1\njoin_bands = 0\ncompare_lanes = 2"))
}

/// Streams of a key and a value. In each round all take a turn; every other round they have one key, and else each its
/// own, so that the windows hold many keys that never join.
fn multiway_trial(ways: usize) -> Trial {
    let streams: String = (0..ways).map(|way| format!("CREATE STREAM s{way} (k INT, v INT);\n")).collect();
    let joins: String =
        (1..ways).map(|way| format!(" JOIN s{way} [ROWS {MULTIWAY_WINDOW}] ON s0.k = s{way}.k")).collect();
    let sql = format!("{streams}SELECT s0.k, s0.v, s{}.v AS w FROM s0 [ROWS {MULTIWAY_WINDOW}]{joins};", ways - 1);
    let row = |index: usize| {
        let (round, way) = (index / ways, index % ways);
        let key = if round % 2 == 0 { round * ways } else { index };
        (way, vec![Some(key as i64), Some(index as i64)])
    };
    Trial { sql, c: None, rows: (0..3 * MULTIWAY_WINDOW * ways).map(row).collect() }
}

pub fn multiway(ways: usize) -> Result<Run> {
    run(&multiway_trial(ways), &multiway_engine(ways)?)
}

/// The block RAM on which the results of the loaded query depend: in all, and for each row that its windows hold.
pub fn state_bytes(ways: usize) -> Result<(usize, f64)> {
    let engine = multiway_engine(ways)?;
    let image = multiway_trial(ways).workload(engine.width()).map(&engine, false)?.image();
    let netlist = frozen(&engine, &image.load(&engine))?;
    let blocks = netlist.memories.iter().filter(|memory| memory.style == MemoryStyle::Block);
    let bytes = blocks.map(|memory| memory.depth * netlist.width(memory.data) as usize).sum::<usize>() / 8;
    ensure!(bytes > 0, "the frozen circuit has no block RAM");
    Ok((bytes, bytes as f64 / (ways * MULTIWAY_WINDOW) as f64))
}

fn frozen(engine: &Engine, words: &[u64]) -> Result<Netlist> {
    let mut circuit = Simulator::new(Arc::new(weir_hdl::design(engine)?.into_netlist()))?;
    let ports = circuit.ports().clone();
    let [reset, data, valid, last] = ["aresetn", "s_axis_cfg_tdata", "s_axis_cfg_tvalid", "s_axis_cfg_tlast"];
    let set =
        |circuit: &mut Simulator, port, value| ports.input(port).map(|slots| circuit.inputs()[slots.start] = value);
    circuit.step()?;
    set(&mut circuit, reset, 1)?;
    for (index, &word) in words.iter().enumerate() {
        while circuit.outputs()[ports.output("s_axis_cfg_tready")?.start] == 0 {
            circuit.step()?;
        }
        for (port, value) in [(data, word), (last, (index + 1 == words.len()).into()), (valid, 1)] {
            set(&mut circuit, port, value)?;
        }
        circuit.step()?;
        set(&mut circuit, valid, 0)?;
    }
    (0..SETTLING_CYCLES).try_for_each(|_| circuit.step())?;
    let is_row_link = |name: &str| name.starts_with("s_axis_t") || name.starts_with("m_axis_t");
    let held: Vec<&str> =
        ports.inputs.iter().map(|port| port.name.as_str()).filter(|name| !is_row_link(name)).collect();
    circuit.hold(&held)?;
    Ok(circuit.frozen(&["m_axis_tdata", "m_axis_tuser", "m_axis_tvalid", "s_axis_tready"])?)
}
