//! The ring driver against a simulated `weir_soc` and its memory.

use weir::transport::Device;
use weir::{Engine, Query, Session};
use weir_boards::bus::{Bus, Rings, SharedMemory};
use weir_boards::ring::{RING_BYTES, Region, STATE_OFFSET};
use weir_boards::{Board, Wrapper};

use crate::beside;
use crate::lite::Lite;
use crate::memory::AxiMemory;

fn region(board: Board) -> Region {
    let Wrapper::Soc(region) = board.wrapper() else { panic!("{board:?} has no processor") };
    region
}

/// Its first memory is that of the rings, and its second that of the state.
pub fn board(board: Board, engine: &Engine, stalls: f32) -> Lite {
    let (lite, Region { address, bytes }) = (*Lite::boxed(board.wrapper().design(engine).unwrap()), region(board));
    let regions =
        [("m_ring", address..address + 2 * RING_BYTES as u64), ("m_axi", address + STATE_OFFSET..address + bytes)];
    lite.board().memories = regions.map(|(port, region)| AxiMemory::new(port, region, stalls)).into();
    lite
}

struct Shared(Lite, u64);

impl SharedMemory for Shared {
    fn read(&mut self, word: usize, count: usize, words: &mut Vec<u32>) {
        let board = self.0.board();
        words.extend((word..word + count).map(|word| board.memories[0].word(self.1 + 4 * word as u64)));
    }

    fn write(&mut self, word: usize, words: &[u32]) {
        self.0.board().memories[0]
            .words
            .extend((word..).map(|word| self.1 + 4 * word as u64).zip(words.iter().copied()));
    }
}

pub fn bus(lite: &Lite, board: Board) -> Box<dyn Bus> {
    Box::new(Rings::new(lite.clone(), Shared(lite.clone(), region(board).address)).unwrap())
}

fn spilling() -> Engine {
    std::fs::read_to_string(beside("../../../testbenches/cocotb/spilling.toml")).unwrap().parse().unwrap()
}

fn load(lite: &Lite, select: &str) -> Session {
    let query = format!(
        "CREATE STREAM s (t INT, n INT, WATERMARK FOR t AS t); CREATE PARAMETER lowest INT DEFAULT 0; {select}"
    );
    Session::load(&Query::new(&query), &spilling(), Device::new("board", bus(lite, Board::Kv260), &spilling()).unwrap())
        .unwrap()
}

fn push(session: &mut Session, t: usize, n: usize) -> weir::Result<()> {
    session.push("s", [&*t.to_string(), &*n.to_string()])
}

fn numbers(session: &mut Session) -> Vec<usize> {
    session.take().into_iter().flat_map(|row| row.cells).map(|cell| cell.unwrap().parse().unwrap()).collect()
}

#[test]
fn rows_go_round_the_rings_under_stalls_through_a_change_and_after_a_killed_host() {
    let lite = board(Board::Kv260, &spilling(), 0.4);
    let mut killed = load(&lite, "SELECT n FROM s");
    (0..50).for_each(|t| push(&mut killed, t, 7).unwrap());
    std::mem::forget(killed);

    let mut session = load(&lite, "SELECT t, n FROM s WHERE n >= lowest");
    for t in 0..3000 {
        if t == 2500 {
            session.set("lowest", "90").unwrap();
        }
        push(&mut session, t, t % 100).unwrap();
    }
    session.flush().unwrap();
    assert!(
        numbers(&mut session)
            .into_iter()
            .eq((0..3000).filter(|t| *t < 2500 || t % 100 >= 90).flat_map(|t| [t, t % 100]))
    );
}

#[test]
fn state_that_outgrows_the_chip_lies_in_the_processors_memory() {
    let lite = board(Board::Kv260, &spilling(), 0.2);
    let mut session = load(&lite, "SELECT n, SUM(t) AS total FROM s [SIZE 1000 ADVANCE 1000 TIME] GROUP BY n");
    (0..400).for_each(|t| push(&mut session, t, t % 200).unwrap());
    session.finish().unwrap();
    assert!(numbers(&mut session).into_iter().eq((0..200).flat_map(|n| [n, 2 * n + 200])));
    assert!(!lite.board().memories[1].words.is_empty());
}

#[test]
fn an_error_from_the_memory_of_a_ring_ends_the_run_after_right_rows() {
    for ring in [0, RING_BYTES as u64] {
        let lite = board(Board::Kv260, &spilling(), 0.0);
        let mut session = load(&lite, "SELECT t FROM s");
        (0..4).try_for_each(|t| push(&mut session, t, 1)).and_then(|()| session.flush()).unwrap();
        lite.board().memories[0].broken = region(Board::Kv260).address + ring + 1024;
        let error = (4..200).try_for_each(|t| push(&mut session, t, 1)).and_then(|()| session.finish()).unwrap_err();
        assert!(format!("{error:#}").contains("answered with an error"), "{error:#}");
        let rows = numbers(&mut session);
        assert!((4..200).contains(&rows.len()) && rows.iter().enumerate().all(|(row, &t)| row == t), "{rows:?}");
    }
}
