//! Registers that Linux's UIO maps into memory.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, ensure};
use memmap2::{MmapOptions, MmapRaw};
use weir_bitstreams::register::{ADDRESS_BITS, Register};

use super::{Bus, claim};

const BYTES: usize = 1 << ADDRESS_BITS;

pub struct Mapped {
    map: MmapRaw,
    _claim: File,
}

impl Mapped {
    /// Maps the device's first region.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        let metadata = file.metadata()?;
        ensure!(!metadata.is_file() || metadata.len() >= BYTES as u64, "it must map at least {BYTES} bytes");
        claim(&file)?;
        Ok(Mapped { map: MmapOptions::new().len(BYTES).map_raw(&file)?, _claim: file })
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
