//! Rows in bulk, through the rings of a `weir_soc`.

use anyhow::{Result, bail, ensure};
use weir_bitstreams::register::Register;

use super::Bus;
use crate::ring::{SLOT_WORDS, SLOTS};

/// Far more reads than the bursts in flight can last.
const MAX_POLLS: usize = 1 << 20;
const RING_WORDS: usize = SLOTS * SLOT_WORDS;

/// The two rings, as the processor sees them. Places count words, and parts are whole slots.
pub trait SharedMemory: Send {
    fn read(&mut self, word: usize, count: usize, words: &mut Vec<u32>);

    /// The words are in memory when it returns.
    fn write(&mut self, word: usize, words: &[u32]);
}

pub struct Rings<B, M> {
    registers: B,
    shared: M,
    memory: u64,
    /// The host's two counts of slots.
    written: u16,
    read: u16,
}

impl<B: Bus, M: SharedMemory> Rings<B, M> {
    pub fn new(mut registers: B, shared: M) -> Result<Self> {
        let memory = u64::from(registers.read(Register::MemoryMib, 1)?[0]) << 20;
        Ok(Rings { registers, shared, memory, written: 0, read: 0 })
    }

    fn get(&mut self, register: Register) -> Result<u16> {
        Ok(self.registers.read(register, 1)?[0] as u16)
    }
}

/// The one or two parts of a ring that so many slots take from this count on, each as its first word and its words.
fn parts(first: u16, slots: usize) -> [(usize, usize); 2] {
    let (start, words) = (usize::from(first) % SLOTS * SLOT_WORDS, slots * SLOT_WORDS);
    let before_the_end = words.min(RING_WORDS - start);
    [(start, before_the_end), (0, words - before_the_end)]
}

impl<B: Bus, M: SharedMemory> Bus for Rings<B, M> {
    fn read(&mut self, register: Register, count: usize) -> Result<Vec<u32>> {
        self.registers.read(register, count)
    }

    fn write(&mut self, register: Register, values: &[u32]) -> Result<()> {
        self.registers.write(register, values)
    }

    fn open_rows(&mut self) -> Result<()> {
        self.close_rows()?;
        (self.written, self.read) = (0, 0);
        self.write(Register::Rings, &[1])
    }

    fn close_rows(&mut self) -> Result<()> {
        self.registers.close_rows()?;
        self.write(Register::Rings, &[0])?;
        for _ in 0..MAX_POLLS {
            if self.get(Register::Rings)? == 0 {
                return Ok(());
            }
        }
        bail!("its memory does not answer")
    }

    fn exchange(&mut self, rows: &[u32], results: &mut Vec<u32>) -> Result<usize> {
        // In this order, no result is left that is older than the rows in the ring.
        let waiting = usize::from(self.written.wrapping_sub(self.get(Register::InputRead)?));
        let ready = usize::from(self.get(Register::OutputWritten)?.wrapping_sub(self.read));
        ensure!(waiting.max(ready) <= SLOTS, "its rings have lost their place; was it reset?");
        if ready > 0 {
            parts(self.read, ready)
                .into_iter()
                .for_each(|(word, count)| self.shared.read(RING_WORDS + word, count, results));
            self.read = self.read.wrapping_add(ready as u16);
            self.write(Register::OutputRead, &[self.read.into()])?;
        }
        let slots = (rows.len() / SLOT_WORDS).min(SLOTS - waiting);
        if slots > 0 {
            let [(word, first), (start, second)] = parts(self.written, slots);
            self.shared.write(word, &rows[..first]);
            self.shared.write(start, &rows[first..][..second]);
            self.written = self.written.wrapping_add(slots as u16);
            self.write(Register::InputWritten, &[self.written.into()])?;
        } else if ready == 0 {
            ensure!(self.get(Register::Rings)? & 2 == 0, "the memory of its rings answered with an error");
        }
        Ok(slots * SLOT_WORDS)
    }

    fn alignment(&self) -> usize {
        SLOT_WORDS
    }

    fn memory(&self) -> u64 {
        self.memory
    }
}
