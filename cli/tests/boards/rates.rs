//! The rows a second that the manual gives for each board.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use weir::run::Run;
use weir::transport::Device;
use weir::{Engine, Query, Workload};
use weir_bitstreams::register::Register;
use weir_boards::bus::{Bus, Udp};
use weir_boards::{Board, Wrapper};

use crate::lite::Lite;
use crate::{beside, ethernet, rings};

/// Counts what a serial line would carry: 50 bits a word, and a head and a checksum each way.
struct SerialLine(Lite, Arc<AtomicU64>);

impl SerialLine {
    fn count(&self, words: usize) {
        self.1.fetch_add(50 * (words + 4 * words.div_ceil(1024)) as u64, Ordering::Relaxed);
    }
}

impl Bus for SerialLine {
    fn read(&mut self, register: Register, count: usize) -> Result<Vec<u32>> {
        self.count(count);
        self.0.read(register, count)
    }

    fn write(&mut self, register: Register, values: &[u32]) -> Result<()> {
        self.count(values.len());
        self.0.write(register, values)
    }
}

/// Sends trades that all give a result, and checks the manual's figure against the `seconds` from the first to the end.
fn measure(board: Board, link: &str, bus: Box<dyn Bus>, count: i64, seconds: impl Fn() -> f64) -> f64 {
    let engine = Engine::preset(board.engine()).unwrap();
    let ty = if engine.word_bits == 32 { "INT" } else { "BIGINT" };
    let query = Query::new(&format!(
        "CREATE STREAM trades (t {ty}, stock {ty}, price INT, volume INT); SELECT t, stock, price * volume AS paid FROM trades WHERE volume > 0"
    ));
    let (workload, mut device) =
        (Workload::compile(&query, &[], &engine).unwrap(), Device::new("board", bus, &engine).unwrap());
    let mut run = Run::load(&workload, workload.map(&engine).unwrap(), &mut device).unwrap();
    let rows: Vec<_> = (1..=count).map(|t| [t, 1 + t % 7, 4200 + t % 50, 100 + t % 900].map(Some)).collect();
    let (started, mut results) = (seconds(), vec![]);
    let mut sink = |_, row: &[Option<i64>]| results.push(row.to_vec());
    for batch in rows.chunks(4096) {
        run.push(&Vec::from_iter(batch.iter().map(|row| (0, &row[..]))), &mut sink).unwrap();
    }
    run.finish(&mut sink).unwrap();
    let rate = count as f64 / (seconds() - started);
    assert!(results.into_iter().eq(rows.iter().map(|&[t, stock, price, volume]| vec![
        t,
        stock,
        price.zip(volume).map(|(a, b)| a * b)
    ])));

    // Rounded down to three digits.
    let unit = 10_f64.powf(rate.log10().floor() - 2.0);
    let shown = indicatif::HumanCount(((rate / unit).floor() * unit) as u64);
    let row = format!("| `{}` | {link} | {} | {shown} |", board.name(), board.clock());
    assert!(std::fs::read_to_string(beside("../../../docs/boards.md")).unwrap().contains(&row), "{row}");
    rate
}

#[test]
#[ignore = "slow"]
fn the_arty_carries_a_quarter_of_a_million_rows_a_second() {
    let wire = ethernet::Wire(Arc::new(Mutex::new(ethernet::Arty::new(&Engine::SMALL, 0.0))));
    let bus = Box::new(Udp::new(wire.clone(), std::time::Duration::from_secs(60)));
    let seconds = || wire.0.lock().unwrap().cycles as f64 / 1e6 / Board::Arty.clock();
    assert!(measure(Board::Arty, "Ethernet", bus, 4096, seconds) > 250e3);
}

#[test]
#[ignore = "slow"]
fn the_kv260_carries_twenty_million_rows_a_second() {
    let [_, rate] = [Board::Zc706, Board::Kv260].map(|board| {
        let lite = rings::board(board, &Engine::MEDIUM, 0.0);
        lite.board().access_cycles = 30;
        measure(board, "Rings", rings::bus(&lite, board), 20_000, || lite.board().cycles as f64 / 1e6 / board.clock())
    });
    assert!(rate > 20e6);
}

#[test]
#[ignore = "slow"]
fn a_serial_line_carries_far_fewer() {
    for board in [Board::Vc709, Board::Arty] {
        let (lite, bits) = (
            Lite::boxed(Wrapper::Dma.design(&Engine::preset(board.engine()).unwrap()).unwrap()),
            Arc::<AtomicU64>::default(),
        );
        measure(board, "Serial", Box::new(SerialLine(*lite, bits.clone())), 1000, || {
            bits.load(Ordering::Relaxed) as f64 / 921_600.0
        });
    }
}
