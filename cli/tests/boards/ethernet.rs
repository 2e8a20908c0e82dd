//! The UDP driver against a simulated `weir_ethernet`, on a wire that loses, doubles, delays and damages frames.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use etherparse::{PacketBuilder, SlicedPacket, TransportSlice};
use weir::run::Run;
use weir::transport::Device;
use weir::{Change, Engine};
use weir_boards::Wrapper;
use weir_boards::bus::{Datagrams, Udp};
use weir_boards::datagram::PORT;
use weir_sim::{Circuit, Simulator};

use crate::Folder;

const IP: [u8; 4] = [192, 168, 1, 50];
/// From a reply until the host's next request starts: 100 microseconds at 50 MHz.
const TURNAROUND_CYCLES: u64 = 5000;
/// The board has answered all that it will, once its wire has been idle for so long.
const SILENCE_CYCLES: u64 = 2500;

/// A board at 50 MHz, so a nibble takes two cycles.
pub struct Arty {
    circuit: Simulator,
    pub cycles: u64,
    /// Each request's nibbles, and the cycle from which they may go. `None` is idle.
    requests: VecDeque<(u64, VecDeque<Option<u8>>)>,
    reply: Vec<u8>,
    replies: VecDeque<Vec<u8>>,
    /// How often a frame has each kind of mishap.
    mishaps: f32,
    random: fastrand::Rng,
    turnaround: u64,
}

impl Arty {
    pub fn new(engine: &Engine, mishaps: f32) -> Self {
        let mut circuit = Simulator::new(Arc::new(Wrapper::Ethernet.design(engine).unwrap().into_netlist())).unwrap();
        circuit.step().unwrap();
        for (name, value) in [("aresetn", 1), ("rx", 1), ("ip_address", u32::from_be_bytes(IP).into())] {
            let slot = circuit.ports().input(name).unwrap().start;
            circuit.inputs()[slot] = value;
        }
        let (requests, reply, replies) = Default::default();
        let turnaround = if mishaps == 0.0 { TURNAROUND_CYCLES } else { 0 };
        Arty { circuit, cycles: 0, requests, reply, replies, mishaps, random: fastrand::Rng::with_seed(6), turnaround }
    }

    /// What the network makes of a frame or a datagram.
    fn travel(&mut self, mut bytes: Vec<u8>) -> Vec<Vec<u8>> {
        let [is_lost, is_doubled, is_damaged] = [(); 3].map(|()| self.random.f32() < self.mishaps);
        let place = self.random.usize(..bytes.len());
        bytes[place] ^= u8::from(is_damaged);
        vec![bytes; usize::from(!is_lost) + usize::from(is_doubled)]
    }

    /// Two cycles. False if the wire was idle both ways.
    fn nibble(&mut self) -> bool {
        let ports = self.circuit.ports();
        let inputs = ["rx_strobe", "tx_strobe", "rx_dv", "rxd"].map(|name| ports.input(name).unwrap().start);
        let [is_sent, sent] =
            ["tx_en", "txd"].map(|name| self.circuit.outputs()[ports.output(name).unwrap().start] as u8);
        let nibble = self
            .requests
            .front_mut()
            .filter(|(due, _)| *due <= self.cycles)
            .and_then(|(_, own)| own.pop_front())
            .flatten();
        self.requests.pop_front_if(|(_, own)| own.is_empty());
        for strobe in [1, 0] {
            let values = [strobe, strobe, nibble.is_some().into(), nibble.unwrap_or(0).into()];
            inputs.into_iter().zip(values).for_each(|(slot, value)| self.circuit.inputs()[slot] = value);
            self.circuit.step().unwrap();
        }
        self.cycles += 2;
        if is_sent == 1 {
            self.reply.push(sent);
        } else if !self.reply.is_empty() {
            let bytes: Vec<u8> = std::mem::take(&mut self.reply).chunks(2).map(|pair| pair[1] << 4 | pair[0]).collect();
            let (frame, fcs) = bytes[8..].split_last_chunk().unwrap();
            assert_eq!(crc32fast::hash(frame), u32::from_le_bytes(*fcs));
            let Some(TransportSlice::Udp(udp)) = SlicedPacket::from_ethernet(frame).unwrap().transport else {
                panic!("{frame:x?}")
            };
            let copies = self.travel(udp.payload().to_vec());
            self.replies.extend(copies);
        }
        is_sent == 1 || !self.requests.is_empty()
    }
}

#[derive(Clone)]
pub struct Wire(pub Arc<Mutex<Arty>>);

impl Datagrams for Wire {
    fn send(&mut self, datagram: &[u8]) -> io::Result<()> {
        let (board, mut frame) = (&mut *self.0.lock().unwrap(), vec![]);
        let headers = PacketBuilder::ethernet2([2; 6], [0xff; 6]).ipv4([192, 168, 1, 1], IP, 9).udp(5000, PORT);
        headers.write_to_vec(&mut frame, datagram).unwrap();
        frame.resize(frame.len().max(60), 0);
        // Damage before the FCS is made is a switch's, which only the datagram's own CRC shows.
        for frame in board.travel(frame) {
            let bytes = [&[0x55; 7][..], &[0xd5], &frame, &crc32fast::hash(&frame).to_le_bytes()].concat();
            let nibbles =
                bytes.into_iter().flat_map(|byte| [Some(byte & 15), Some(byte >> 4)]).chain([None; 24]).collect();
            let overtakes = board.requests.len() > 1 && board.random.f32() < board.mishaps;
            board
                .requests
                .insert(board.requests.len() - usize::from(overtakes), (board.cycles + board.turnaround, nibbles));
        }
        Ok(())
    }

    fn receive(&mut self, _: Duration) -> io::Result<Option<Vec<u8>>> {
        let (board, mut silence) = (&mut *self.0.lock().unwrap(), 0);
        while board.replies.is_empty() && silence < SILENCE_CYCLES {
            silence = if board.nibble() { 0 } else { silence + 2 };
        }
        Ok(board.replies.pop_front())
    }
}

fn open(wire: &Wire, engine: &Engine, timeout: Duration) -> weir::Result<Device> {
    Device::new("board", Box::new(Udp::new(wire.clone(), timeout)), engine)
}

#[test]
fn every_row_comes_once_and_in_order_on_a_bad_network() {
    let folder = Folder::new(0);
    let engine = folder.engine("plain.toml");
    let (workload, wire) = (folder.workload("limit.sql", &engine), Wire(Arc::new(Mutex::new(Arty::new(&engine, 0.1)))));
    let rows: Vec<_> = (0..1500).map(|t| [Some(t), Some(t % 100 - 90)]).collect();
    for _host in 0..2 {
        let (mut device, mut results) = (open(&wire, &engine, Duration::from_secs(60)).unwrap(), vec![]);
        let mut run = Run::load(&workload, workload.map(&engine).unwrap(), &mut device).unwrap();
        let mut sink = |_, row: &[Option<i64>]| results.push(row.to_vec());
        run.push(&Vec::from_iter(rows[..1000].iter().map(|row| (0, &row[..]))), &mut sink).unwrap();
        run.change(Change::Set { parameter: 0, value: Some(0) }, &mut sink).unwrap();
        run.push(&Vec::from_iter(rows[1000..].iter().map(|row| (0, &row[..]))), &mut sink).unwrap();
        run.finish(&mut sink).unwrap();
        let expected = rows.iter().filter(|[t, n]| *n > Some(if *t < Some(1000) { -80 } else { 0 }));
        assert!(results.iter().eq(expected));
    }
}

#[test]
fn a_second_host_is_refused_and_a_silent_board_is_a_time_out() {
    let (folder, timeout) = (Folder::new(1), Duration::from_secs(1));
    let engine = folder.engine("plain.toml");
    let wire = Wire(Arc::new(Mutex::new(Arty::new(&engine, 0.0))));
    let _first = open(&wire, &engine, 60 * timeout).unwrap();
    assert!(format!("{:#}", open(&wire, &engine, timeout).err().unwrap()).contains("another program is using it"));

    let silent = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let device = format!("udp://{}", silent.local_addr().unwrap());
    folder.refuses(&format!("weir load filter.sql --device {device}"), &[&device, "timed out"]);
}
