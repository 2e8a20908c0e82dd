//! The memory behind a simulated engine: a plain AXI4 slave, which knows bytes and addresses and nothing of streams.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use weir_bitstreams::memory::{BEAT_BYTES, BEAT_WORDS, BOUNDARY_BYTES};
use weir_sim::{Circuit, Ports};

use super::stalls::{Staller, Stalls};

const READS_IN_FLIGHT: usize = 32;
/// From one burst's address to the next's, in each direction.
const BURST_CYCLES: u64 = 2;
/// AXI's answer to an address at which there is nothing.
const DECERR: u64 = 3;
const PAGE_WORDS: usize = BOUNDARY_BYTES as usize / 8;

/// The external memory of a simulated engine. The host holds only the pages that are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    /// Its size. With 0, all state must fit the chip.
    pub bytes: u64,
    /// The cycles from a read's address to its first beat, and from a write's last beat to its answer. At least 1.
    pub latency: u64,
}

impl Default for Memory {
    fn default() -> Self {
        Memory { bytes: 4 << 30, latency: 40 }
    }
}

/// What has crossed the memory port since the latest load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// In whole beats.
    pub read_bytes: u64,
    /// Likewise.
    pub written_bytes: u64,
    /// The pages of 4 KiB that have been written.
    pub peak_bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Burst {
    /// Those that have yet to cross.
    bytes: Range<u64>,
    first: u64,
    due: u64,
}

/// The slots of an address channel.
struct AddressPins {
    address: usize,
    length: usize,
    size: usize,
    valid: usize,
    ready: usize,
    /// The first cycle in which it takes another burst.
    free_at: u64,
}

/// The slots of a channel of data or of answers.
struct Pins {
    data: Range<usize>,
    valid: usize,
    ready: usize,
}

pub struct MemoryModel {
    pub memory: Memory,
    pub traffic: Traffic,
    pages: HashMap<u64, Box<[u64; PAGE_WORDS]>>,
    staller: Staller,
    now: u64,
    /// An input is set, or a burst is in flight.
    is_busy: bool,
    read_address: AddressPins,
    write_address: AddressPins,
    read: Pins,
    write: Pins,
    /// Its data is the response.
    answer: Pins,
    write_strobes: usize,
    read_last: usize,
    read_response: usize,
    reads: VecDeque<Burst>,
    writes: VecDeque<Burst>,
    unanswered: VecDeque<Burst>,
}

/// A memory's contents, and the bursts in flight.
#[derive(Serialize, Deserialize)]
pub struct SavedMemory {
    pub memory: Memory,
    traffic: Traffic,
    /// Each word is XORed with its garbage, so that those never written take little room.
    pages: Vec<(u64, Vec<u64>)>,
    now: u64,
    free_at: [u64; 2],
    bursts: [VecDeque<Burst>; 3],
}

impl MemoryModel {
    pub fn new(memory: Memory, ports: &Ports, stalls: Stalls) -> Result<Self> {
        let input = |name: &str| ports.input(&format!("m_axi_{name}"));
        let output = |name: &str| ports.output(&format!("m_axi_{name}"));
        let address = |channel: &str| {
            let [address, length, size, valid] =
                ["addr", "len", "size", "valid"].map(|name| output(&format!("{channel}{name}")));
            let ready = input(&format!("{channel}ready"))?.start;
            anyhow::Ok(AddressPins {
                address: address?.start,
                length: length?.start,
                size: size?.start,
                valid: valid?.start,
                ready,
                free_at: 0,
            })
        };
        Ok(MemoryModel {
            memory,
            traffic: Traffic::default(),
            pages: HashMap::new(),
            staller: Staller::new(Stalls { seed: !stalls.seed, ..stalls }),
            now: 0,
            is_busy: false,
            read_address: address("ar")?,
            write_address: address("aw")?,
            read: Pins { data: input("rdata")?, valid: input("rvalid")?.start, ready: output("rready")?.start },
            write: Pins { data: output("wdata")?, valid: output("wvalid")?.start, ready: input("wready")?.start },
            answer: Pins { data: input("bresp")?, valid: input("bvalid")?.start, ready: output("bready")?.start },
            write_strobes: output("wstrb")?.start,
            read_last: input("rlast")?.start,
            read_response: input("rresp")?.start,
            reads: VecDeque::new(),
            writes: VecDeque::new(),
            unanswered: VecDeque::new(),
        })
    }

    /// A load needs nothing that is stored.
    pub fn forget(&mut self) {
        (self.pages, self.traffic) = Default::default();
    }

    pub fn save(&self) -> SavedMemory {
        let words = |page, words: &[u64]| words.iter().enumerate().map(|(at, word)| word ^ garbage(page, at)).collect();
        SavedMemory {
            memory: self.memory,
            traffic: self.traffic,
            pages: self.pages.iter().map(|(&page, own)| (page, words(page, &own[..]))).collect(),
            now: self.now,
            free_at: [self.read_address.free_at, self.write_address.free_at],
            bursts: [&self.reads, &self.writes, &self.unanswered].map(Clone::clone),
        }
    }

    pub fn restore(&mut self, saved: SavedMemory) {
        let page = |(page, words): (u64, Vec<u64>)| {
            (page, Box::new(std::array::from_fn(|at| words.get(at).unwrap_or(&0) ^ garbage(page, at))))
        };
        self.pages = saved.pages.into_iter().map(page).collect();
        (self.memory, self.traffic, self.now, self.is_busy) = (saved.memory, saved.traffic, saved.now, true);
        [self.read_address.free_at, self.write_address.free_at] = saved.free_at;
        [self.reads, self.writes, self.unanswered] = saved.bursts;
    }

    /// Whether [`serve`](Self::serve) has anything to do.
    #[inline]
    pub fn is_needed(&self, outputs: &[u64]) -> bool {
        self.is_busy || outputs[self.read_address.valid] | outputs[self.write_address.valid] != 0
    }

    /// Answers this cycle's outputs. It fails if the engine breaks a rule of the port.
    pub fn serve(&mut self, circuit: &mut (impl Circuit + ?Sized)) -> Result<()> {
        self.now += 1;
        self.send_beat(circuit)?;
        self.send_answer(circuit)?;
        self.take_beat(circuit);
        if let Some(burst) = self.take_address(circuit, false)? {
            let overlaps = |write: &Burst| write.first < burst.bytes.end && burst.first < write.bytes.end;
            let is_early = self.writes.iter().chain(&self.unanswered).any(overlaps);
            ensure!(!is_early, "the engine read {:#x} before its write was answered", burst.first);
            self.reads.push_back(burst);
        }
        let burst = self.take_address(circuit, true)?;
        self.writes.extend(burst);
        let pins = [self.read.valid, self.answer.valid, self.read_address.ready];
        let is_driving = pins.into_iter().any(|slot| circuit.inputs()[slot] != 0);
        self.is_busy =
            is_driving || [&self.reads, &self.writes, &self.unanswered].iter().any(|queue| !queue.is_empty());
        Ok(())
    }

    fn take_address(&mut self, circuit: &mut (impl Circuit + ?Sized), writes: bool) -> Result<Option<Burst>> {
        let pins = if writes { &mut self.write_address } else { &mut self.read_address };
        let [first, length, size, valid] =
            [pins.address, pins.length, pins.size, pins.valid].map(|slot| circuit.outputs()[slot]);
        let has_room = self.now >= pins.free_at && (writes || self.reads.len() < READS_IN_FLIGHT);
        let takes = valid != 0 && has_room && !self.staller.stalls();
        circuit.inputs()[pins.ready] = takes.into();
        if !takes {
            return Ok(None);
        }
        pins.free_at = self.now + BURST_CYCLES;
        let bytes = first..first + ((length + 1) << size);
        let is_legal = first % (1 << size) == 0
            && (length == 0 || 1 << size == BEAT_BYTES)
            && first / BOUNDARY_BYTES == (bytes.end - 1) / BOUNDARY_BYTES;
        ensure!(is_legal, "the engine's burst {bytes:#x?} is unaligned, or crosses a boundary of 4 KiB");
        Ok(Some(Burst { bytes, first, due: self.now + self.memory.latency }))
    }

    fn take_beat(&mut self, circuit: &mut (impl Circuit + ?Sized)) {
        let takes = circuit.outputs()[self.write.valid] != 0 && !self.writes.is_empty() && !self.staller.stalls();
        circuit.inputs()[self.write.ready] = takes.into();
        let Some(burst) = self.writes.front_mut().filter(|_| takes) else { return };
        let address = burst.bytes.start;
        burst.bytes.start += BEAT_BYTES;
        if burst.bytes.is_empty() {
            burst.due = self.now + self.memory.latency;
            self.unanswered.extend(self.writes.pop_front());
        }
        if address < self.memory.bytes {
            let garbage = || Box::new(std::array::from_fn(|word| garbage(address / BOUNDARY_BYTES, word)));
            let page = self.pages.entry(address / BOUNDARY_BYTES).or_insert_with(garbage);
            let (outputs, words) = (circuit.outputs(), &mut page[offset(address)..][..BEAT_WORDS]);
            let strobes = outputs[self.write_strobes].to_le_bytes();
            for ((word, new), strobes) in words.iter_mut().zip(&outputs[self.write.data.clone()]).zip(strobes) {
                let written = u64::from_le_bytes(std::array::from_fn(|byte| (strobes >> byte & 1) * u8::MAX));
                *word = *word & !written | new & written;
            }
            self.traffic.written_bytes += BEAT_BYTES;
            self.traffic.peak_bytes = self.pages.len() as u64 * BOUNDARY_BYTES;
        }
    }

    fn send_beat(&mut self, circuit: &mut (impl Circuit + ?Sized)) -> Result<()> {
        let burst = self.reads.front_mut().filter(|burst| burst.due <= self.now && !self.staller.stalls());
        circuit.inputs()[self.read.valid] = burst.is_some().into();
        let Some(burst) = burst else { return Ok(()) };
        ensure!(circuit.outputs()[self.read.ready] != 0, "the engine held up a read");
        let (address, inputs) = (burst.bytes.start, circuit.inputs());
        let page = self.pages.get(&(address / BOUNDARY_BYTES));
        for (slot, word) in self.read.data.clone().zip(offset(address)..) {
            // A narrow read leaves the other byte lanes undefined.
            let is_wanted = burst.bytes.contains(&(address - address % BOUNDARY_BYTES + 8 * word as u64));
            inputs[slot] =
                page.filter(|_| is_wanted).map_or_else(|| garbage(address / BOUNDARY_BYTES, word), |page| page[word]);
        }
        burst.bytes.start += BEAT_BYTES;
        inputs[self.read_last] = burst.bytes.is_empty().into();
        inputs[self.read_response] = if address < self.memory.bytes { 0 } else { DECERR };
        self.traffic.read_bytes += BEAT_BYTES;
        self.reads.pop_front_if(|burst| burst.bytes.is_empty());
        Ok(())
    }

    fn send_answer(&mut self, circuit: &mut (impl Circuit + ?Sized)) -> Result<()> {
        let burst = self.unanswered.pop_front_if(|burst| burst.due <= self.now && !self.staller.stalls());
        circuit.inputs()[self.answer.valid] = burst.is_some().into();
        let Some(burst) = burst else { return Ok(()) };
        ensure!(circuit.outputs()[self.answer.ready] != 0, "the engine held up the answer to a write");
        circuit.inputs()[self.answer.data.start] = if burst.bytes.end <= self.memory.bytes { 0 } else { DECERR };
        Ok(())
    }
}

/// The word of its page at which the beat of an address starts.
fn offset(address: u64) -> usize {
    (address % BOUNDARY_BYTES / BEAT_BYTES) as usize * BEAT_WORDS
}

/// What a word holds before it is written, so that nothing can come to rely on zeros.
fn garbage(page: u64, word: usize) -> u64 {
    !(page << 9 | word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
