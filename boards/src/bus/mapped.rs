//! Registers and rings that Linux's UIO maps into memory.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{Ordering, fence};

use anyhow::{Context, Result, ensure};
use memmap2::{MmapOptions, MmapRaw};
use weir_bitstreams::register::{ADDRESS_BITS, Register};

use super::{Bus, SharedMemory, claim};
use crate::record::halves;
use crate::ring::RING_BYTES;

const BYTES: usize = 1 << ADDRESS_BITS;
/// UIO picks a region by an offset of so many pages. Both Zynqs have pages of this size.
const PAGE_BYTES: u64 = 4096;

pub struct Mapped {
    map: MmapRaw,
    file: File,
}

impl Mapped {
    /// Maps the device's first region.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        let metadata = file.metadata()?;
        ensure!(!metadata.is_file() || metadata.len() >= BYTES as u64, "it must map at least {BYTES} bytes");
        claim(&file)?;
        Ok(Mapped { map: MmapOptions::new().len(BYTES).map_raw(&file)?, file })
    }

    /// Maps the start of its second region. Only a device tree that keeps Linux out of the engine's memory has one.
    pub fn rings(&self) -> Result<MappedRings> {
        let map = MmapOptions::new().offset(PAGE_BYTES).len(2 * RING_BYTES).map_raw(&self.file);
        map.map(MappedRings).context("it has no region for its rings; boot with the weir.dtsi of its package")
    }

    fn place(&self, register: Register) -> *mut u32 {
        self.map.as_mut_ptr().wrapping_add(register.address() as usize).cast()
    }
}

#[allow(unsafe_code, reason = "a device's registers need volatile access")]
impl Bus for Mapped {
    fn read(&mut self, register: Register, count: usize) -> Result<Vec<u32>> {
        // SAFETY: every register is an aligned word inside the map, which lives as long as `self`.
        Ok((0..count).map(|_| unsafe { self.place(register).read_volatile() }).collect())
    }

    fn write(&mut self, register: Register, values: &[u32]) -> Result<()> {
        for &value in values {
            // SAFETY: as for `read`, and the map is writable.
            unsafe { self.place(register).write_volatile(value) };
        }
        Ok(())
    }
}

pub struct MappedRings(MmapRaw);

impl MappedRings {
    /// The pairs of words in a part of the rings.
    fn pairs(&self, word: usize, count: usize) -> impl Iterator<Item = *mut u64> {
        assert!(word.is_multiple_of(2) && count.is_multiple_of(2) && 4 * (word + count) <= self.0.len());
        (word / 2..(word + count) / 2).map(|pair| self.0.as_mut_ptr().cast::<u64>().wrapping_add(pair))
    }
}

#[allow(unsafe_code, reason = "UIO maps memory as a device's, which needs aligned, volatile access")]
impl SharedMemory for MappedRings {
    fn read(&mut self, word: usize, count: usize, words: &mut Vec<u32>) {
        fence(Ordering::SeqCst);
        // SAFETY: `pairs` gives aligned places inside the map, which lives as long as `self`.
        let pairs = self.pairs(word, count).map(|place| unsafe { place.read_volatile() });
        words.extend(pairs.flat_map(halves));
    }

    fn write(&mut self, word: usize, words: &[u32]) {
        for (place, pair) in self.pairs(word, words.len()).zip(words.chunks(2)) {
            // SAFETY: as for `read`, and the map is writable.
            unsafe { place.write_volatile(u64::from(pair[1]) << 32 | u64::from(pair[0])) };
        }
        // A fence alone need not order this before a write to another device. Reading the last pair back does.
        if let Some(last) = self.pairs(word, words.len()).last() {
            // SAFETY: as for `read`.
            unsafe { last.read_volatile() };
        }
        fence(Ordering::SeqCst);
    }
}
